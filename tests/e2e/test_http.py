import contextlib
import itertools
import os
import resource
import socket
import ssl
import subprocess

import pytest
import trustme
from faults import Faults
from harness import CHECKOUT, Refused, open_socket, program
from secure import reload
from web import HTTP, connect, fetch, metrics, token_config, upgrade_status
from websocket import WebSocketException


@pytest.fixture
def daemon(start):
    return start(*HTTP)


def exchange(daemon, data):
    """All that the daemon answers to some bytes, up to its closing of the connection."""
    answer = b""
    with open_socket(daemon.http) as sock, contextlib.suppress(ConnectionError):
        sock.sendall(data)
        while part := sock.recv(1 << 16):
            answer += part
    return answer


def test_health(daemon):
    response = fetch(daemon, "/healthz?probe=1")
    assert (response.status, response.text) == (200, "ok\n")
    assert exchange(daemon, b"GET /healthz HTTP/1.0\r\n\r\n").endswith(b"\r\n\r\nok\n")
    head = exchange(daemon, b"HEAD /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
    assert b"Content-Length: 3\r\n" in head
    assert head.endswith(b"\r\n\r\n")
    assert fetch(daemon, "/healthz", Connection="Upgrade", Upgrade="h2c").text == "ok\n"
    assert fetch(daemon, "/healthz", Cookie="a=" + "b" * 8000).text == "ok\n"


def test_promtool_accepts_the_metrics(daemon):
    response = fetch(daemon, "/metrics")
    assert response.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    command = ["promtool", "check", "metrics"]
    check = subprocess.run(command, input=response.text, text=True, capture_output=True)
    assert (check.returncode, check.stdout + check.stderr) == (0, "")


def test_metrics_count_what_happens(daemon):
    client = connect(daemon)
    client.call("scene.register", scene="s", roots=[{"path": f"/{i}", "items": 2} for i in "abc"])
    view = client.open_view("s")
    client.look(view, [0, 0, 0])
    client.look(view, [1, 0, 0])
    client.refusal("view.open", scene="missing")
    daemon.connect().call("ping")

    now = metrics(daemon)
    assert now["lodd_cameras_total"] == 2
    assert now["lodd_changes_total"] == 3
    assert now["lodd_refused_not_found_total"] == 1
    assert (now["lodd_connections"], now["lodd_websockets"]) == (2, 1)
    assert 0 < now["lodd_evaluation_seconds_total"] < 10
    assert 0 <= now["lodd_loop_lag_seconds"] < 10
    assert 0 < now["lodd_memory_bytes"] < now["lodd_resident_memory_bytes"]


def test_with_tokens_metrics_need_an_admins(start, tmp_path):
    tokens = token_config(tmp_path, admin="a" * 1024, viewer="v" * 16)
    daemon = start(*HTTP, config={"tokens": tokens})
    assert fetch(daemon, "/metrics").status == 401
    for secret, status in {"a" * 1024: 200, "v" * 16: 403, "a" * 16: 401, "a" * 3000: 401}.items():
        assert fetch(daemon, "/metrics", Authorization=f"Bearer {secret}").status == status
    assert fetch(daemon, "/healthz").status == 200


def test_the_map_is_served_as_written(daemon):
    page = fetch(daemon, "/")
    if page.status == 501:
        assert "@msgpack/msgpack" in page.text
        pytest.skip("this lodd was built without the live map")
    sources = CHECKOUT / "clients/js"
    assert page.text == (sources / "map/index.html").read_text()
    script = fetch(daemon, "/src/core/view.js")
    assert script.text == (sources / "src/core/view.js").read_text()
    assert script.headers["Content-Type"].startswith("text/javascript")


def test_wrong_requests_are_told_so(daemon):
    assert fetch(daemon, "/nothing").status == 404
    assert fetch(daemon, "/map/../../CMakeLists.txt").status in (403, 404)
    assert fetch(daemon, "/healthz" + "z" * 1000).status == 404
    assert fetch(daemon, "/healthz", "POST").status == 405
    assert fetch(daemon, "/ws").status == 426
    assert upgrade_status(daemon, path="/other") == 404


@pytest.mark.parametrize(
    "data",
    [
        b"\x94\x00\x01\xa4ping\x90" * 100,
        b"CONNECT localhost:1 HTTP/1.1\r\nHost: localhost\r\n\r\n",
        b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n",
        b"GET /ws HTTP/1.1\r\nUpgrade: other\r\nConnection: Upgrade\r\n\r\n",
        b"GET /ws HTTP/1.1\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n",
        b"GET / HTTP/1.1\r\nCookie: " + b"c" * 100_000 + b"\r\n\r\n",
        b"POST / HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\nbody",
    ],
    ids=["msgpack", "connect", "http2", "upgrade", "keyless", "headers", "body"],
)
def test_nonsense_closes_that_connection_alone(daemon, data):
    bystander = connect(daemon)
    assert not exchange(daemon, data).startswith((b"HTTP/1.1 1", b"HTTP/1.1 2"))
    assert bystander.call("stats")["connections"] == 1


def test_a_loopback_listener_refuses_a_foreign_host(start):
    daemon = start(*HTTP, config={"allowed_hosts": ["Proxy.example"]})
    for host in ["localhost:1", "LOCALHOST", "a.localhost", "127.9.0.1:80", "[::1]:7"]:
        assert fetch(daemon, "/healthz", Host=host).status == 200, host
    assert upgrade_status(daemon, host="proxy.example:8", origin="https://proxy.example:8") == 101

    foreign = ["a.example", "localhost.a.example", "127.0.0.1.a.example", "alocalhost", "[::1"]
    foreign += ["10.0.0.1", ":80", "a" * 400 + ".localhost"]
    for host in foreign:
        assert "allowed_hosts" in fetch(daemon, "/metrics", Host=host).text, host
        assert upgrade_status(daemon, host=host, origin=f"http://{host}") == 403, host
    assert metrics(daemon)["lodd_refused_http_total"] == 2 * len(foreign)


def test_only_its_own_pages_and_allowed_ones_may_connect(start):
    allowed = ["https://App.example:443/", "http://127.0.0.1:3000"]
    daemon = start(*HTTP, config={"allowed_origins": allowed})
    for origin, status in {
        None: 101,
        "http://localhost:9": 101,
        "https://app.example": 101,
        "http://127.0.0.1:3000": 101,
        "http://localhost:90": 403,
        "http://localhost": 403,
        "http://app.example": 403,
        "https://app.example.other": 403,
        "http://127.0.0.1:300": 403,
        "null": 403,
        "https://" + "a" * 400: 403,
    }.items():
        assert upgrade_status(daemon, host="localhost:9", origin=origin) == status, origin

    daemon.config_path.write_text('allowed_origins: ["*"]')
    assert reload(daemon)
    assert upgrade_status(daemon, origin="null") == 101


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("allowed_origins", "app.example"),
        ("allowed_origins", "https://app.example/viewer"),
        ("allowed_origins", "https://*.example"),
        ("allowed_hosts", "proxy.example:443"),
        ("allowed_hosts", "https://proxy.example"),
    ],
)
def test_a_rule_that_could_never_match_is_refused(tmp_path, key, value):
    config = tmp_path / "lodd.yaml"
    config.write_text(f'{key}: ["{value}"]')
    command = [program("lodd"), "--check", "--config", config]
    check = subprocess.run(command, text=True, capture_output=True)
    assert check.returncode == 1
    assert f'{key}[0]: "{value}" is not' in check.stderr


def test_tls_follows_a_reload_and_keeps_its_connections(start, tmp_path):
    files = {"certificate": tmp_path / "chain.pem", "key": tmp_path / "key.pem"}
    files["key"].touch(0o600)

    def issue(key_type):
        root = trustme.CA()
        leaf = root.create_child_ca().issue_cert("localhost", key_type=key_type)
        files["certificate"].write_bytes(b"".join(pem.bytes() for pem in leaf.cert_chain_pems))
        leaf.private_key_pem.write_to_path(files["key"])
        context = ssl.create_default_context(cadata=root.cert_pem.bytes().decode())
        context.set_alpn_protocols(["h2", "http/1.1"])
        return context

    old = issue(trustme.KeyType.ECDSA)
    daemon = start(*HTTP, config={"tls": files})
    client = connect(daemon, tls=old, host="localhost", origin="https://localhost")
    assert upgrade_status(daemon, tls=old, host="localhost", origin="http://localhost") == 403
    assert b"ok" not in exchange(daemon, b"GET /healthz HTTP/1.0\r\n\r\n")

    new = issue(trustme.KeyType.RSA)
    assert reload(daemon)
    assert fetch(daemon, "/healthz", tls=new).text == "ok\n"
    with pytest.raises(ssl.SSLCertVerificationError):
        fetch(daemon, "/healthz", tls=old)

    roots = [{"path": f"/{i:0200}", "items": 2} for i in range(5000)]
    client.call("scene.register", scene="s", roots=roots)
    assert len(client.look(client.open_view("s"), [0, 0, 0])) == len(roots)


def test_a_unix_socket_takes_any_host(start, tmp_path):
    daemon = start("--http", f"unix:{tmp_path}/http")
    assert fetch(daemon, "/healthz", Host="behind.proxy.example").status == 200
    assert upgrade_status(daemon) == 101
    assert upgrade_status(daemon, origin="https://other.example") == 403


def test_a_passed_socket_has_the_same_rules(start):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        daemon = start(
            listen=None,
            prefix=["sh", "-c", 'LISTEN_PID=$$ exec "$@" 3<&0 </dev/null', "sh"],
            env={"LISTEN_FDS": "1", "LISTEN_FDNAMES": "http"},
            stdin=listener.fileno(),
        )
        assert daemon.http == f"127.0.0.1:{listener.getsockname()[1]}"
    assert upgrade_status(daemon) == 101
    assert upgrade_status(daemon, host="other.example") == 403


def test_idle_sockets_make_way_and_do_not_hold_up_a_stop(daemon):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    viewer = connect(daemon)
    files = f"/proc/{daemon.process.pid}/fd"
    before = len(os.listdir(files))
    with contextlib.ExitStack() as stack:
        idle = [stack.enter_context(open_socket(daemon.http)) for _ in range(2200)]
        assert fetch(daemon, "/healthz").status == 200
        idle[0].settimeout(1)
        assert idle[0].recv(1) == b""
        viewer.call("ping")
        assert len(os.listdir(files)) - before <= 2048
        daemon.stop()


@pytest.mark.plain
def test_each_allocation_may_fail(start, tmp_path):
    """Afterwards the daemon must serve, and must stop: a socket that leaked would prevent that."""
    faults = Faults.create(tmp_path)
    daemon = start(*HTTP, env=faults.env)
    connect(daemon).call("ping")
    for countdown in itertools.count(1):
        faults.arm("allocation", countdown)
        # A socket with no room for its headers waits for another's, so a short wait is given up.
        with contextlib.suppress(OSError, WebSocketException, Refused):
            assert fetch(daemon, "/metrics", timeout=0.3).status in (200, 503)
            connect(daemon, timeout=0.3).call("ping")
        if not faults.disarm():
            break
        assert fetch(daemon, "/healthz").status == 200
    daemon.stop()
