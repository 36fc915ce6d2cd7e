"""A stored daemon that comes back at the same address, and a relay that loses answers."""

import contextlib
import select
import socket
import threading

from harness import open_socket


def crowd(count):
    """Roots a metre apart, so that many lie within the width of hysteresis."""
    levels = {"items": 3, "costs": [9, 3, 1], "heuristics": ["near"]}
    return {
        "heuristics": {"near": {"type": "distance", "thresholds": [15, 35]}},
        "roots": [{"path": f"/{n}", "position": [n % 100, 0, 0], **levels} for n in range(count)],
    }


class Restartable:
    """`launch(address, state_dir)` starts a Daemon."""

    def __init__(self, launch, folder):
        self.address = f"unix:{folder}/lodd.sock"
        self._launch = lambda: launch(self.address, folder / "state")
        self.start()

    def start(self):
        self.daemon = self._launch()

    def restart(self):
        self.daemon.stop()
        self.start()

    def kill(self):
        self.daemon.kill()
        self.start()


class Relay:
    """Passes connections on to an address. After `lose_an_answer()`, the next bytes that come back
    end their connection instead."""

    def __init__(self, target):
        self._target = target
        self._loses = False
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def lose_an_answer(self):
        self._loses = True

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._pass, args=[client], daemon=True).start()

    def _pass(self, client):
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with client, contextlib.suppress(OSError), open_socket(self._target) as daemon:
            while True:
                source = select.select([daemon, client], [], [])[0][0]
                data = source.recv(1 << 16)
                if data and source is daemon and self._loses:
                    self._loses = False
                    return
                if not data:
                    return
                (client if source is daemon else daemon).sendall(data)
