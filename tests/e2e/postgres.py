"""A scratch PostgreSQL, daemons that share it, and links to it that can be cut.

As a program, it starts a server, prints its URL, and stops it when its own input ends.
"""

import atexit
import contextlib
import functools
import os
import pwd
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

TIMEOUT = 60
SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "shared_buffers": "32MB",
    "jit": "off",
    "fsync": "off",  # the tests end processes, not the machine
}


@functools.cache
def programs():
    """The system's newest PostgreSQL, or the one that ./dev has unpacked."""
    for root in Path("/"), Path(__file__).resolve().parents[2] / "build-tools/postgresql":
        found = root.glob("usr/lib/postgresql/*/bin/initdb")
        if newest := max(found, key=lambda path: int(path.parents[1].name), default=None):
            break
    else:
        raise FileNotFoundError("there is no PostgreSQL server; ./dev test installs one")
    if root == Path("/") or os.geteuid() != 0:
        return newest.parent
    # It will not run as root, and another user may not be able to enter the checkout.
    copy = scratch_directory()
    atexit.register(shutil.rmtree, copy)
    shutil.copytree(root / "usr", copy / "usr", symlinks=True)
    return copy / newest.parent.relative_to(root)


def as_its_user():
    """Arguments for subprocess."""
    if os.geteuid() != 0:
        return {"cwd": "/"}
    nobody = pwd.getpwnam("nobody")
    return {"cwd": "/", "user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def scratch_directory():
    path = Path(tempfile.mkdtemp(prefix="lodd-postgres-"))
    os.chown(path, as_its_user().get("user", -1), -1)
    return path


def run(program, *arguments):
    done = subprocess.run(
        [programs() / program, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=TIMEOUT,
        check=False,
        **as_its_user(),
    )
    assert done.returncode == 0, f"{program} failed:\n{done.stdout}{done.stderr}"
    return done.stdout.strip()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    """A running server on a loopback port, which trusts the user `lodd`.

    With `standby_of`, it follows that server. `settings` are as in postgresql.conf.
    """

    def __init__(self, standby_of=None, **settings):
        self.directory = scratch_directory()
        self.data = self.directory / "data"
        self.port = free_port()
        self.settings = SETTINGS | settings
        self.process = None
        try:
            if standby_of:
                run("pg_basebackup", "-d", standby_of.url(), "-D", self.data, "-RN", "-cfast")
            else:
                run("initdb", self.data, "-N", "-Ulodd", "-Atrust", "--no-locale", "-EUTF8")
            self.start()
        except BaseException:
            self.close()
            raise

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def url(self, port=None):
        return f"postgresql://lodd@127.0.0.1:{port or self.port}/postgres?sslmode=disable"

    def sql(self, statement):
        return run("psql", "-XAtq", "-vON_ERROR_STOP=1", "-c", statement, self.url())

    def start(self):
        options = [f"--{key}={value}" for key, value in self.settings.items()]
        command = [programs() / "postgres", "-D", self.data, "-p", str(self.port), *options]
        log = self.directory / "log"
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                ["setpriv", "--pdeathsig=QUIT", *command],  # even if this process is killed
                stderr=output,
                process_group=0,
                **as_its_user(),
            )
        deadline = time.monotonic() + TIMEOUT
        while self._state() != [str(self.process.pid), "ready"]:
            assert self.process.poll() is None, f"PostgreSQL exited:\n{log.read_text()}"
            assert time.monotonic() < deadline, f"PostgreSQL did not start:\n{log.read_text()}"
            time.sleep(0.01)

    def _state(self):
        with contextlib.suppress(FileNotFoundError):
            lines = (self.data / "postmaster.pid").read_text().splitlines()
            return [line.strip() for line in lines[::7]]

    def _end(self, number):
        if self.process is not None:
            self.process.send_signal(number)
            self.process.wait(TIMEOUT)
            self.process = None

    def stop(self):
        self._end(signal.SIGINT)

    def crash(self):
        """Every process exits at once, and what was only in memory is lost."""
        self._end(signal.SIGQUIT)

    def promote(self):
        self.sql("SELECT pg_promote()")

    def close(self):
        self.crash()
        shutil.rmtree(self.directory)


class Link:
    """Passes connections on to a server, until it is told to misbehave."""

    def __init__(self, server):
        self.server = server
        self.drops_answers = False  # the server still gets what is sent
        self._is_cut = False
        self._peers = {}
        self._lock = threading.Lock()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._is_closed = False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._is_closed = True
        self._thread.join()
        self.cut()
        self._listener.close()

    def cut(self):
        """Breaks its connections, and those that follow."""
        with self._lock:
            self._is_cut = True
            for sock in list(self._peers):
                self._break(sock)

    def mend(self):
        self._is_cut = self.drops_answers = False

    def _break(self, sock):
        if sock in self._peers:
            other, _ = self._peers.pop(sock)
            del self._peers[other]
            sock.close()
            other.close()

    def _accept(self):
        near, _ = self._listener.accept()
        try:
            if self._is_cut:
                raise ConnectionRefusedError
            far = socket.create_connection(("127.0.0.1", self.server.port))
        except OSError:
            near.close()
            return
        for sock in near, far:
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._peers |= {near: (far, False), far: (near, True)}

    def _pass_on(self, sock):
        other, is_answer = self._peers[sock]
        with contextlib.suppress(OSError):
            if data := sock.recv(1 << 18):
                if not (is_answer and self.drops_answers):
                    other.sendall(data)
                return
        self._break(sock)

    def _run(self):
        while not self._is_closed:
            with self._lock:
                socks = [self._listener, *self._peers]
            try:
                ready, _, _ = select.select(socks, [], [], 0.02)
            except (OSError, ValueError):  # one has been cut meanwhile
                continue
            with self._lock:
                for sock in ready:
                    if sock is self._listener:
                        self._accept()
                    elif sock in self._peers:
                        self._pass_on(sock)


class Cluster:
    """Empties a server, and starts daemons on it. `start` is the fixture of that name."""

    def __init__(self, server, start):
        self.server = server
        self.url = server.url()
        self.sql = server.sql
        self.sql("DROP SCHEMA IF EXISTS lodd CASCADE")
        self._start = start

    def join(self, *arguments, link=None, config=None, **options):
        """One more daemon, once it is ready. It reaches the server through `link`, if given."""
        url = self.server.url(link and link.port)
        config = {"database": url, "database_timeout_ms": 20000} | (config or {})
        return self._start("--http", "127.0.0.1:0", *arguments, config=config, **options)

    def start(self, count, **options):
        return [self.join(**options) for _ in range(count)]


if __name__ == "__main__":
    # Whoever started this gets these too, and may need the server to stop cleanly.
    for number in signal.SIGINT, signal.SIGHUP:
        signal.signal(number, signal.SIG_IGN)
    tempfile.tempdir = "/var/tmp"  # /tmp is often in memory
    with Server(shared_buffers="256MB", fsync="on") as scratch:
        print(scratch.url(), flush=True)
        sys.stdin.read()
