"""What the client raises."""

from collections.abc import Iterable


class LodError(Exception):
    """The base of every error in this package."""


class RequestError(LodError):
    """A request was refused, and changed nothing.

    `code` is one of the protocol's, such as "not_found". `message` names the place and the cause.
    `place` has the keys and indices that lead there, such as ("roots", 3, "path"), or is empty.
    """

    def __init__(self, code: str, message: str, place: Iterable[str | int] = ()) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.place = tuple(place)

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


class ConnectionLost(LodError, ConnectionError):
    """The connection could not be made, or has ended."""


class ViewClosed(LodError):
    """The view is gone: closed here, dropped with its scene, or resumed elsewhere."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason

    def __str__(self) -> str:
        return f"the view is closed: {self.reason}"
