"""lodd under a service manager, which these tests play: passed sockets, notices and the journal."""

import os
import re
import socket
import sys
import urllib.request

import pytest
from harness import TIMEOUT, Daemon, open_socket, wait_until
from operating import SECRET, failure, reload, run, token, trees, write

# Moves the sockets to 3, 4 and so on, and addresses them to the process that it becomes.
PASS_SOCKETS = """
import fcntl, os, sys
sockets = [fcntl.fcntl(int(n), fcntl.F_DUPFD_CLOEXEC, 100) for n in sys.argv[1].split(",")]
for number, socket in enumerate(sockets, 3):
    os.dup2(socket, number)
os.environ.update(LISTEN_PID=str(os.getpid()), LISTEN_FDS=str(len(sockets)))
os.execv(sys.argv[2], sys.argv[2:])
"""


def passing(*sockets):
    numbers = [each.fileno() for each in sockets]
    prefix = [sys.executable, "-I", "-c", PASS_SOCKETS, ",".join(map(str, numbers))]
    return {"prefix": prefix, "pass_fds": numbers}


def tcp(host="127.0.0.1"):
    return socket.create_server((host, 0))


def address_of(listener):
    return f"127.0.0.1:{listener.getsockname()[1]}"


class Manager:
    """The other end of $NOTIFY_SOCKET."""

    def __init__(self, sock):
        self.sock = sock
        self.env = {"NOTIFY_SOCKET": sock.getsockname()}

    def wait_for(self, key):
        for _ in range(1000):
            state = dict(line.split("=", 1) for line in self.sock.recv(4096).decode().splitlines())
            if key in state:
                return state
        raise AssertionError(f"no {key} came")


@pytest.fixture
def manager(tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sock:
        sock.bind(str(tmp_path / "notify"))
        sock.settimeout(TIMEOUT)
        yield Manager(sock)


def test_unnamed_sockets_replace_the_defaults(start, tmp_path):
    path = tmp_path / "lodd.sock"
    with tcp() as first, socket.create_server(str(path), family=socket.AF_UNIX) as second:
        daemon = start(listen=None, **passing(first, second))
        assert (daemon.addresses, daemon.http) == ([address_of(first), f"unix:{path}"], None)
        for address in daemon.addresses:
            assert daemon.connect(address).call("scene.list") == []
        daemon.close()
    assert path.exists(), "the socket is the manager's to remove"


def test_named_sockets_join_configured_ones(start):
    with tcp() as rpc, tcp() as http:
        daemon = start(env={"LISTEN_FDNAMES": "lodd.socket:http"}, **passing(rpc, http))
        assert (len(daemon.addresses), daemon.http) == (2, address_of(http))
        assert daemon.connect(address_of(rpc)).call("scene.list") == []
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{daemon.http}/healthz", timeout=TIMEOUT) as response:
            assert response.status == 200


def test_the_first_client_starts_it_through_systemd(tmp_path):
    path = tmp_path / "lodd.sock"
    daemon = Daemon(["--in-memory"], tmp_path / "log", ["systemd-socket-activate", "-l", path])
    try:
        wait_until(lambda: "Listening" in daemon.log, "the socket")
        assert daemon.connect(f"unix:{path}").call("scene.list") == []
    finally:
        daemon.close()


@pytest.mark.parametrize("mode", ["--check", "--in-memory"])
def test_a_passed_socket_beyond_loopback_is_refused(mode):
    with tcp("0.0.0.0") as listener:
        assert re.search("passed socket 0.0.0.0:.* loopback", failure(mode, **passing(listener)))


def test_a_reload_cannot_unprotect_a_listener(start, tmp_path):
    config = {"tokens": [token(tmp_path)], "tls_proxy": True}
    with tcp("0.0.0.0") as listener:
        daemon = start(config=config, listen=None, **passing(listener))
        write(daemon.config_path, {"tls_proxy": True})
        assert "beyond loopback" in reload(daemon)
        assert daemon.connect(address_of(listener)).refusal("scene.list").code == "unauthorized"


def test_a_passed_socket_of_the_wrong_kind():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as datagrams:
        assert "passed socket 3: " in failure("--in-memory", **passing(datagrams))


def test_readiness_reloading_and_stopping(start, manager, tmp_path):
    scene = write(tmp_path / "wood.yaml", trees(a=0, b=0))
    daemon = start("--scene", f"wood={scene}", env=manager.env)
    assert manager.wait_for("READY")["STATUS"].startswith("Scenes: 1, roots: 2,")
    open_socket(daemon.address).close()

    write(scene, "roots: 5")
    reload(daemon)
    assert int(manager.wait_for("RELOADING")["MONOTONIC_USEC"]) > 0
    assert "reload failed" in manager.wait_for("READY")["STATUS"]
    write(scene, trees(a=0))
    reload(daemon)
    assert manager.wait_for("READY")["STATUS"].startswith("Scenes: 1, roots: 1,")

    daemon.stop()
    assert manager.wait_for("STOPPING")["STOPPING"] == "1"


def test_the_watchdog_is_fed(start, manager):
    daemon = start(env=manager.env | {"WATCHDOG_USEC": "60000"})
    daemon.connect().call("ping")
    beats = [manager.wait_for("WATCHDOG") for _ in range(15)]
    assert "connections: 1" in beats[-1]["STATUS"]


def test_a_failed_start_is_never_ready(manager):
    failure("--in-memory", "--scene", "a=absent.yaml", env=os.environ | manager.env)
    manager.sock.setblocking(False)
    with pytest.raises(BlockingIOError):
        manager.sock.recv(4096)


def test_credentials(start, tmp_path):
    store = tmp_path / "credentials"
    write(store / "ops", SECRET)
    run(
        *("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=localhost"),
        *("-keyout", store / "key", "-out", store / "certificate"),
    )
    config = {
        "tokens": [{"name": "ops", "role": "admin", "credential": "ops"}],
        "tls": {"certificate_credential": "certificate", "key_credential": "key"},
    }
    env = {"CREDENTIALS_DIRECTORY": str(store)}
    client = start(config=config, listen=f"unix:{tmp_path}/s", env=env).connect()
    assert client.call("hello", protocol=1, token=SECRET)["protocol"] == 1
