"""The protocol core: requests become bytes, and bytes become replies. It does no I/O.

An operation is a generator that queues requests here and yields the events that it waits for. A
driver, blocking or asyncio, moves bytes until each event is set.
"""

from asyncio import Future
from collections.abc import Callable, Generator, Mapping
from typing import Any, Protocol, TypeAlias, TypeVar

import msgpack

from .errors import ConnectionLost, RequestError
from .shapes import Hello

REQUEST, RESPONSE, NOTIFICATION = 0, 1, 2
LAST_ID = 2**32 - 1
DEFAULT_MESSAGE_LIMIT = 16 << 20
MAX_INCOMING = 256 << 20


class Event:
    """Something to wait for, under either driver."""

    __slots__ = ("is_set", "waiters")

    def __init__(self) -> None:
        self.is_set = False
        self.waiters: list[Future[None]] = []  # of tasks; the blocking driver reads `is_set`

    def set(self) -> None:
        self.is_set = True
        for waiter in self.waiters:
            if not waiter.done():
                waiter.set_result(None)


T = TypeVar("T")
Steps: TypeAlias = Generator[Event, None, T]


class Feed(Protocol):
    """A view or a follower: what a stream of notifications is for."""

    def _receive(self, message: dict[str, Any]) -> None: ...
    def _end(self, reason: str) -> None: ...
    def _wake(self) -> None: ...


class Reply:
    """The answer to one request, or to several: then the last result, and the first error."""

    __slots__ = ("answered", "error", "on_result", "outstanding", "result")

    def __init__(self, answered: Event) -> None:
        self.answered = answered
        self.outstanding = 0
        self.result: Any = None
        self.error: Exception | None = None
        # Runs before the next message is read, which may be for a view that the result names.
        self.on_result: Callable[[Any], None] | None = None

    def wait(self) -> Steps[Any]:
        yield self.answered
        if self.error is not None:
            raise self.error
        return self.result


def _plain(value: Any) -> Any:
    """Stands in for what msgpack does not know: NumPy's and Gf's types, and other containers."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "__len__"):
        return list(value)
    if isinstance(value, int):
        raise OverflowError(f"{value} does not fit in 64 bits")
    raise TypeError(f"cannot send a {type(value).__name__}")


class Session:
    """One connection's state. The driver sends and empties `outgoing`."""

    hello: Hello

    def __init__(self) -> None:
        self.outgoing = bytearray()
        self.views: dict[int, Feed] = {}
        self.followers: dict[str, Feed] = {}
        self.message_limit = DEFAULT_MESSAGE_LIMIT
        self.lost: str | None = None
        self.owns = False  # roots or scenes, which end with it
        self.last_request = b""
        self.packer = msgpack.Packer(default=_plain)
        self._unpacker = msgpack.Unpacker(strict_map_key=False, max_buffer_size=MAX_INCOMING)
        self._replies: dict[int, Reply] = {}
        self._last_id = 0
        self._close_reason: str | None = None

    @property
    def is_idle(self) -> bool:
        """Whether another connection would serve as well."""
        return not (self.views or self.followers or self.owns or self._replies)

    def check(self) -> None:
        if self.lost is not None:
            raise ConnectionLost(self.lost)

    def request(
        self,
        method: str,
        params: Mapping[str, Any],
        reply: Reply | None = None,
        *,
        packed: bytes | None = None,
    ) -> Reply:
        """Queues a request. Its answer goes to `reply`, if one is given.

        `packed` is a value that is packed already. It stands in for a None that ends `params`.
        """
        if self.lost is not None:
            raise ConnectionLost(self.lost)
        number = self._last_id = self._last_id % LAST_ID + 1
        message = self.packer.pack((REQUEST, number, method, (params,)))
        if packed is not None:
            message = message[:-1] + packed
        if len(message) > self.message_limit:
            # The daemon would close the connection, and every view on it.
            sizes = f"{len(message)} bytes is more than the {self.message_limit} of one message"
            raise RequestError("limit", f"{method}: {sizes}")
        if reply is None:
            reply = Reply(Event())
        reply.outstanding += 1
        self._replies[number] = reply
        self.outgoing += message
        self.last_request = message
        return reply

    def release(self, method: str, params: Mapping[str, Any]) -> Steps[None]:
        """Asks the daemon to let go of something. That it has gone already is no error."""
        try:
            yield from self.request(method, params).wait()
        except ConnectionLost:
            pass
        except RequestError as error:
            if error.code != "not_found":
                raise

    def receive(self, data: bytes | memoryview) -> None:
        """Takes bytes from the daemon. Any that make no sense end the session."""
        try:
            self._unpacker.feed(data)
            for message in self._unpacker:
                if message[0] == RESPONSE:
                    _, number, error, result = message
                    reply = self._replies[number]
                    if error is not None:
                        reply.error = reply.error or RequestError(
                            error["code"], error["message"], error.get("place", ())
                        )
                    elif reply.on_result is not None:
                        reply.on_result(result)
                    del self._replies[number]
                    reply.result = result
                    reply.outstanding -= 1
                    if not reply.outstanding:
                        reply.answered.set()
                else:
                    _, method, params = message
                    self._notify(method, params[0] if params else {})
        except (msgpack.UnpackException, ValueError, TypeError, LookupError) as error:
            self.end(f"the peer does not speak lodd's protocol ({error!r})")

    def _notify(self, method: str, params: dict[str, Any]) -> None:
        if method == "changes":
            if (view := self.views.get(params["view"])) is not None:
                view._receive(params)
        elif method == "edited":
            if (follower := self.followers.get(params["scene"])) is not None:
                follower._receive(params)
        elif method == "closed":
            if (view := self.views.pop(params["view"], None)) is not None:
                view._end(params["reason"])
        elif method == "error":
            # This client sends only requests, so the error is about the connection itself.
            self._close_reason = f"the daemon closed the connection: {params['message']}"
        elif method == "shutdown":
            self._close_reason = "the daemon shut down"

    def end(self, reason: str) -> None:
        """Fails all that waits. A reason that the daemon gave first counts for more."""
        if self.lost is not None:
            return
        self.lost = self._close_reason or reason
        self.outgoing.clear()
        for reply in self._replies.values():
            reply.error = reply.error or ConnectionLost(self.lost)
            reply.answered.set()
        self._replies.clear()
        for feed in (*self.views.values(), *self.followers.values()):
            feed._wake()
