"""The asyncio driver: it runs operations over a transport, which reads all the time."""

import asyncio
import socket
from typing import TypeVar, cast

from ._address import Endpoint
from ._session import Session, Steps

T = TypeVar("T")
CHUNK = 256 << 10


class AsyncLink(asyncio.BufferedProtocol):
    _transport: asyncio.Transport

    def __init__(self) -> None:
        self.session = Session()
        self._new_future = asyncio.get_running_loop().create_future
        self._buffer = memoryview(bytearray(CHUNK))
        self._writable = asyncio.Event()
        self._writable.set()
        self._closed = asyncio.Event()

    @classmethod
    async def open(cls, endpoint: Endpoint) -> "AsyncLink":
        loop = asyncio.get_running_loop()
        if endpoint.port is None:
            return (await loop.create_unix_connection(cls, endpoint.host))[1]
        transport, link = await loop.create_connection(
            cls, endpoint.host, endpoint.port, ssl=endpoint.tls
        )
        transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
        return link

    async def close(self) -> None:
        self.session.end("the client is closed")
        self._transport.abort()
        await self._closed.wait()

    async def run(self, steps: Steps[T]) -> T:
        try:
            while True:
                event = next(steps)
                self._write()
                if not event.is_set:
                    event.waiters.append(waiter := self._new_future())
                    try:
                        await waiter
                    finally:
                        event.waiters.remove(waiter)
        except StopIteration as done:
            result: T = done.value
            return result
        except BaseException:
            steps.close()
            self._write()  # what the operation queued to tidy up
            raise

    async def flush(self) -> None:
        """Sends all that is queued, and lets the loop read, even under a tight loop of calls."""
        self._write()
        await asyncio.sleep(0)
        await self._writable.wait()

    def _write(self) -> None:
        if outgoing := self.session.outgoing:
            self.session.outgoing = bytearray()  # the transport may hold on to the old one
            self._transport.write(outgoing)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._buffer

    def buffer_updated(self, nbytes: int) -> None:
        self.session.receive(self._buffer[:nbytes])
        if self.session.lost is not None:
            self._transport.abort()
        self._write()

    def pause_writing(self) -> None:
        self._writable.clear()

    def resume_writing(self) -> None:
        self._writable.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.session.end(
            "the daemon closed the connection" if exc is None else f"the connection failed: {exc}"
        )
        self._writable.set()
        self._closed.set()
