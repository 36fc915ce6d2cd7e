"""Starts the real lodd, and speaks to it with nothing but a socket and the msgpack package."""

import contextlib
import os
import re
import signal
import socket
import subprocess
import time
from pathlib import Path

import msgpack

CHECKOUT = Path(__file__).resolve().parents[2]
TIMEOUT = 30


def program(name):
    return Path(os.environ.get("LOD_BUILD_DIR", CHECKOUT / "build")).resolve() / "bin" / name


def wait_until(condition, what="the condition"):
    """Polls until `condition` gives something true, and returns that."""
    deadline = time.monotonic() + TIMEOUT
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.005)
    return value


def open_socket(address, receive_buffer=None):
    """Connects to HOST:PORT or unix:PATH."""
    if address.startswith("unix:"):
        sock, target = socket.socket(socket.AF_UNIX), address.removeprefix("unix:")
    else:
        host, _, port = address.rpartition(":")
        sock = socket.socket(socket.AF_INET6 if host.startswith("[") else socket.AF_INET)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        target = (host.strip("[]"), int(port))
    if receive_buffer:
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
    sock.settimeout(TIMEOUT)
    try:
        sock.connect(target)
    except OSError:
        sock.close()
        raise
    return sock


class Refused(Exception):
    def __init__(self, code, message):
        super().__init__(f"{code}: {message}")
        self.code = code
        self.message = message


class Client:
    """One connection, over anything that has sendall(), recv() and close().

    `notifications` collects (method, params) pairs, and `selections[view]` is what the view holds
    after the `changes` read so far.
    """

    def __init__(self, sock):
        self.sock = sock
        self.notifications = []
        self.selections = {}
        self._unpacker = msgpack.Unpacker(strict_map_key=False)
        self._last_id = 0

    def close(self):
        self.sock.close()

    def request(self, method, /, **params):
        """The bytes of a request, with the next id."""
        self._last_id += 1
        return msgpack.packb([0, self._last_id, method, [params]])

    @staticmethod
    def notification(method, /, **params):
        return msgpack.packb([2, method, [params]])

    def send(self, data):
        self.sock.sendall(data)

    def notify(self, method, /, **params):
        self.send(self.notification(method, **params))

    def receive(self):
        """The next message as it came, or None once the daemon has closed the connection."""
        while (message := next(self._unpacker, None)) is None:
            try:
                data = self.sock.recv(1 << 16)
            except ConnectionResetError:
                return None
            if not data:
                return None
            self._unpacker.feed(data)
        if message[0] == 2:
            self._note(message[1], *message[2])
        return message

    def _note(self, method, params=None):
        self.notifications.append((method, params))
        if method != "changes":
            return
        held = self.selections.setdefault(params["view"], {})
        if params.get("reset"):
            held.clear()
        for key, selection in zip(params["roots"], params["lods"], strict=True):
            assert held.get(key) != selection, f"{key} was sent again as {selection}"
            if selection is None:
                del held[key]
            else:
                held[key] = selection

    def response(self):
        """Reads up to the next response, and returns its result or raises Refused."""
        while (message := self.receive()) is not None:
            if message[0] == 1:
                if message[2] is not None:
                    raise Refused(message[2]["code"], message[2]["message"])
                return message[3]
        raise ConnectionError(f"closed by the daemon, after {self.notifications[-1:]}")

    def call(self, method, /, **params):
        self.send(self.request(method, **params))
        return self.response()

    def refusal(self, method, /, **params):
        """Makes a call that must fail, and returns the Refused."""
        try:
            result = self.call(method, **params)
        except Refused as refused:
            return refused
        raise AssertionError(f"{method} succeeded, with {result!r}")

    def take(self, method):
        """Removes and returns the params of each such notification read so far."""
        taken = [params for name, params in self.notifications if name == method]
        self.notifications = [each for each in self.notifications if each[0] != method]
        return taken

    def wait_for(self, method):
        """Removes and returns the params of the first such notification, waiting if need be."""
        while True:
            for at, (name, params) in enumerate(self.notifications):
                if name == method:
                    del self.notifications[at]
                    return params
            assert self.receive() is not None, f"closed before any {method}"

    def changed(self):
        """Takes the `changes` read so far, as one dict from key to newest selection."""
        return {
            key: selection
            for part in self.take("changes")
            for key, selection in zip(part["roots"], part["lods"], strict=True)
        }

    def open_view(self, scene, **options):
        return self.call("view.open", scene=scene, **options)["view"]

    def look(self, view, position, **fields):
        """Sends a camera, and returns changed()."""
        self.call("view.camera", view=view, position=position, **fields)
        return self.changed()

    def read_to_end(self):
        """Every message up to the daemon's closing of the connection."""
        return list(iter(self.receive, None))


class Daemon:
    """A running lodd. `addresses` and `http` are where it listens, as its log says."""

    def __init__(self, arguments, log_path, prefix=(), **popen):
        self.log_path = log_path
        self.clients = []
        with log_path.open("wb") as log:
            self.process = subprocess.Popen(
                [*prefix, program("lodd"), *map(str, arguments)], stderr=log, **popen
            )

    def wait_until_ready(self):
        def is_ready():
            assert self.process.poll() is None, f"lodd exited:\n{self.log}"
            return re.search(r"\bready\b", self.log)

        wait_until(is_ready, "lodd to start")
        self.addresses = re.findall(r"listening on (\S+)", self.log)
        self.address = next(iter(self.addresses), None)
        self.http = next(iter(re.findall(r"http on (\S+)", self.log)), None)

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def connect(self, address=None, receive_buffer=None):
        client = Client(open_socket(address or self.address, receive_buffer))
        self.clients.append(client)
        return client

    @contextlib.contextmanager
    def paused(self):
        """Holds the process still, so that it meets in one turn all that is sent meanwhile."""
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def stop(self):
        """Sends SIGTERM, and requires a clean exit: a sanitizer's finding fails the test."""
        self.process.send_signal(signal.SIGTERM)
        try:
            status = self.process.wait(TIMEOUT)
        finally:
            self.kill()
        assert status == 0, f"lodd exited with {status}:\n{self.log}"

    def kill(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        """Ends what the test left running. A daemon that died unnoticed fails the test."""
        for client in self.clients:
            client.close()
        if self.process.returncode is None:
            self.stop()


def stat(client, name):
    return client.call("stats")[name]
