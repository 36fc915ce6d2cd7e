"""What the client raises."""


class LodError(Exception):
    """The base of every error in this package."""


class RequestError(LodError):
    """A request was refused, and changed nothing.

    `code` is one of the protocol's, such as "not_found". `message` names the place and the cause.
    """

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


class ConnectionLost(LodError, ConnectionError):
    """The connection could not be made, or has ended. The client is of no further use."""


class ViewClosed(LodError):
    """The view is gone: closed here, dropped with its scene, or resumed elsewhere."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason

    def __str__(self) -> str:
        return f"the view is closed: {self.reason}"
