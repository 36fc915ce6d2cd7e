"""The blocking driver: it runs operations over a socket, reading while it writes."""

import selectors
import socket
import ssl
import time
from typing import TypeVar

from ._address import Endpoint
from ._session import Session, Steps

T = TypeVar("T")
CHUNK = 256 << 10
WOULD_BLOCK = (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError)


def open_socket(endpoint: Endpoint, timeout: float | None) -> socket.socket:
    if endpoint.port is None:
        sock = socket.socket(socket.AF_UNIX)
    else:
        sock = socket.create_connection((endpoint.host, endpoint.port), timeout)
    try:
        if endpoint.port is None:
            sock.settimeout(timeout)
            sock.connect(endpoint.host)
        else:
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
        if endpoint.tls is not None:
            return endpoint.tls.wrap_socket(sock, server_hostname=endpoint.host)
    except BaseException:
        sock.close()
        raise
    return sock


class Link:
    def __init__(self, sock: socket.socket, timeout: float | None) -> None:
        self.session = Session()
        self._timeout = timeout
        self._socket = sock
        self._buffer = memoryview(bytearray(CHUNK))
        self._selector = selectors.DefaultSelector()
        self._selector.register(sock, selectors.EVENT_READ)
        sock.setblocking(False)

    def set_timeout(self, timeout: float | None) -> None:
        self._timeout = timeout

    def close(self) -> None:
        self.session.end("the client is closed")
        self._selector.close()
        self._socket.close()

    def run(self, steps: Steps[T]) -> T:
        """Runs an operation. TimeoutError if the daemon is silent for the client's timeout."""
        try:
            while True:
                event = next(steps)
                self.flush()
                while not event.is_set:
                    if not self._read(self._timeout):
                        raise TimeoutError(f"no answer from the daemon in {self._timeout} s")
        except StopIteration as done:
            result: T = done.value
            return result
        except BaseException:
            steps.close()
            self._write()  # what the operation queued to tidy up
            raise

    def run_for(self, steps: Steps[bool], timeout: float | None) -> bool:
        """Runs an operation that may wait for ever. False if `timeout` passes first."""
        start = time.monotonic()
        try:
            while True:
                event = next(steps)
                while not event.is_set:
                    left = None if timeout is None else start + timeout - time.monotonic()
                    if left is None or left > 0:
                        self._read(left)
                        continue
                    self.poll()
                    if not event.is_set:
                        return False
        except StopIteration as done:
            return bool(done.value)

    def poll(self) -> None:
        """Takes in what has arrived, without waiting."""
        while self.session.lost is None and self._receive():
            pass

    def flush(self) -> None:
        """Sends all that is queued. The daemon stops reading a client that does not read."""
        self._write()
        if not self.session.outgoing:
            return
        self._selector.modify(self._socket, selectors.EVENT_READ | selectors.EVENT_WRITE)
        try:
            while self.session.outgoing:
                if not self._read(self._timeout):
                    raise TimeoutError(f"the daemon took nothing in {self._timeout} s")
                self._write()
        finally:
            self._selector.modify(self._socket, selectors.EVENT_READ)

    def _write(self) -> None:
        outgoing = self.session.outgoing
        try:
            while outgoing:
                del outgoing[: self._socket.send(outgoing)]
        except WOULD_BLOCK:
            pass
        except OSError as error:
            self.poll()  # the daemon may have said why
            self.session.end(f"the connection failed: {error}")

    def _read(self, timeout: float | None) -> bool:
        """Waits for the socket, and reads what it has. False if the time ran out."""
        if not self._selector.select(timeout):
            return False
        self._receive()
        return True

    def _receive(self) -> int:
        try:
            size = self._socket.recv_into(self._buffer)
        except WOULD_BLOCK:
            return 0
        except OSError as error:
            self.session.end(f"the connection failed: {error}")
            return 0
        if size:
            self.session.receive(self._buffer[:size])
        else:
            self.session.end("the daemon closed the connection")
        return size
