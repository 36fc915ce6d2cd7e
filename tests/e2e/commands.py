"""Runs lodctl, and stands in for a daemon that misbehaves."""

import contextlib
import json
import os
import re
import socket
import subprocess
import threading

import msgpack
from harness import TIMEOUT, program


def environment(**variables):
    """Without the developer's own settings, which name some other daemon."""
    return {k: v for k, v in os.environ.items() if not k.startswith("LODD_")} | variables


class Lodctl:
    """Called, it runs a command that must succeed and returns its output."""

    def __init__(self, address, **variables):
        self.env = environment(LODD_ADDRESS=address, **variables)

    def spawn(self, *arguments, **options):
        command = [program("lodctl"), *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, env=self.env, text=True, **(pipes | options))

    def run(self, *arguments, status=0, **options):
        with self.spawn(*arguments, **options) as process:
            try:
                output, errors = process.communicate(timeout=TIMEOUT)
            finally:
                process.kill()
        assert process.returncode == status, errors
        assert not re.search("Sanitizer|runtime error", errors or ""), errors
        return output, errors

    def __call__(self, *arguments):
        return self.run(*arguments)[0]

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json"))

    def failure(self, *arguments, status=1, **options):
        return self.run(*arguments, status=status, **options)[1]


def offline(directory):
    """A lodctl that has no daemon to reach."""
    return Lodctl(f"unix:{directory}/absent")


def save(path, document):
    path.write_text(json.dumps(document))
    return path


@contextlib.contextmanager
def impostor(directory, serve):
    """Gives a Lodctl whose one connection is served, after hello, by serve(socket, requests)."""

    def run():
        with contextlib.suppress(ConnectionError), listener.accept()[0] as peer:
            peer.settimeout(TIMEOUT)
            with peer.makefile("rb", buffering=0) as stream:
                requests = msgpack.Unpacker(stream, read_size=4096)
                peer.sendall(answer(next(requests), {"protocol": 1}))
                serve(peer, requests)

    with socket.socket(socket.AF_UNIX) as listener:
        listener.settimeout(TIMEOUT)
        listener.bind(str(directory / "impostor"))
        listener.listen()
        thread = threading.Thread(target=run)
        thread.start()
        try:
            yield Lodctl(f"unix:{directory}/impostor")
        finally:
            thread.join()


def answer(request, result):
    return msgpack.packb([1, request[1], None, result])
