"""The C client: against the daemon, over each transport, and against peers that misbehave."""

import json
import subprocess

import msgpack
import pytest
from commands import Lodctl, answer, environment, impostor, offline, save
from harness import TIMEOUT, program
from operating import SECRET
from scenes import NEAR, root
from secure import certify


def tokens(directory):
    (directory / "token").write_text(f"{SECRET}\n")
    return [{"name": "all", "role": "admin", "file": directory / "token"}]


@pytest.fixture
def tls(tmp_path):
    return certify(tmp_path, "lodd")


@pytest.fixture
def guarded(start, tmp_path, tls):
    return start(config={"tls": tls, "tokens": tokens(tmp_path)})


def run_c_tests(*arguments, **variables):
    command = [program("client_test"), *arguments]
    result = subprocess.run(
        command, env=environment(**variables), capture_output=True, text=True, timeout=4 * TIMEOUT
    )
    assert result.returncode == 0, result.stdout + result.stderr


def test_every_call_over_a_unix_socket(start, tmp_path):
    run_c_tests(start(listen=f"unix:{tmp_path}/s").address)


def test_every_call_over_tls_with_a_token(guarded, tls):
    run_c_tests(f"tls://{guarded.address}", tls["certificate"], TEST_TOKEN=SECRET)


def test_certificate_and_name_are_verified(guarded, tls, tmp_path):
    ctl = Lodctl(f"tls://{guarded.address}", LODD_TOKEN=SECRET)
    assert ctl.json("scenes", "--ca-file", tls["certificate"]) == []
    assert "certificate" in ctl.failure("scenes")
    assert "certificate" in ctl.failure(
        "scenes", "--ca-file", certify(tmp_path, "x")["certificate"]
    )
    by_name = f"tls://{guarded.address.replace('127.0.0.1', 'localhost')}"
    assert "mismatch" in ctl.failure("scenes", "-a", by_name, "--ca-file", tls["certificate"])
    assert ctl.json("scenes", "-a", by_name, "--insecure") == []


def test_tls_on_one_side_only_is_named(guarded, daemon, tls):
    assert "tls://" in Lodctl(guarded.address).failure("scenes")
    assert "TLS" in Lodctl(f"tls://{daemon.address}").failure("scenes")
    assert "tls://" in Lodctl(daemon.address).failure("scenes", "--ca-file", tls["certificate"])


def test_where_a_token_comes_from(start, tmp_path):
    address = start(config={"tokens": tokens(tmp_path)}).address
    wrong = Lodctl(address, LODD_TOKEN="not-the-right-secret")
    assert "token" in Lodctl(address).failure("scenes")
    assert "not-the-right" not in wrong.failure("scenes")
    assert wrong.json("scenes", "--token-file", tmp_path / "token") == []
    assert Lodctl(address, LODD_TOKEN_FILE=str(tmp_path / "token")).json("scenes") == []
    for spelling in [f"--token={SECRET}"], ["--token", SECRET], ["--tok", SECRET]:
        message = wrong.failure("scenes", *spelling, status=2)
        assert "--token-file" in message
        assert SECRET not in message


def test_a_token_goes_in_clear_to_loopback_alone(start, tmp_path):
    daemon = start("--http", "127.0.0.1:0", config={"tokens": tokens(tmp_path)})
    # This reaches the same daemon, by an address that is not a loopback one.
    ctl = Lodctl(daemon.address.replace("127.0.0.1", "0.0.0.0"), LODD_TOKEN=SECRET)
    assert "not sent in clear" in ctl.failure("stats")
    assert ctl.json("stats", "--insecure")["accepted_connections"] == 1
    websocket = f"ws://{daemon.http.replace('127.0.0.1', '0.0.0.0')}/ws"
    assert "not sent in clear" in ctl.failure("bench", "s", "--position", "0,0,0", "-a", websocket)


@pytest.mark.parametrize("address", ["7461", ":1", "a:", "a:65536", "::1:1", "http://a:1", "unix:"])
def test_a_malformed_address(tmp_path, address):
    assert "is not an address" in offline(tmp_path).failure("stats", "-a", address)


def test_no_daemon(tmp_path):
    assert f"cannot connect to unix:{tmp_path}" in offline(tmp_path).failure("stats")


def test_it_reads_while_it_writes(tmp_path):
    def serve(peer, requests):
        peer.sendall(answer(next(requests), {"revision": 1}))
        # Neither this nor the batch now on its way fits a socket's buffer.
        peer.sendall(msgpack.packb([2, "news", [{"text": "x" * 4_000_000}]]))
        for request in requests:
            peer.sendall(answer(request, {"revision": 2, "roots": 1}))

    scene = save(tmp_path / "s.json", {"roots": [root("/a", data="x" * 1_000_000)]})
    with impostor(tmp_path, serve) as ctl:
        assert ctl.json("publish", scene, "--timeout", 10)["revision"] == 2


def test_it_ignores_what_it_does_not_know_and_joins_parts(tmp_path):
    def changes(**fields):
        return msgpack.packb([2, "changes", [{"view": 1, "revision": 1, "new": [], **fields}]])

    def serve(peer, requests):
        stream = answer(next(requests), {"view": 1, "new": 1}) + msgpack.packb([2, "news", [1, 2]])
        stream += changes(roots=["/b"], lods=["all"], reset=True, more=True)
        stream += changes(roots=[7, "/a"], lods=[1.5, None], seq=4)
        for at in range(len(stream)):
            peer.sendall(stream[at : at + 1])
        next(requests, None)

    with impostor(tmp_path, serve) as ctl:
        assert json.loads(ctl("watch", "v", "--count", 1, "--json")) == {
            "seq": 4,
            "revision": 1,
            "reset": True,
            "roots": ["/a", "/b", 7],
            "lods": [None, "all", 1.5],
        }


FAREWELL = {"code": "limit", "message": "too much\x1b[0m", "method": None}


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (b"", "the daemon closed the connection"),
        (b"HTTP/1.1 400 Bad Request\r\n", "does not speak lodd's protocol"),
        (b"\x94\x01\x02\xc0\xdd\x10\x00\x00\x00", "at most 16777216 bytes"),
        (msgpack.packb([1, 99, None, []]), "a response to no request"),
        (msgpack.packb([1, 2, None, [{"scene": 1}]]), "[0].scene: expected a string"),
        (msgpack.packb([2, "error", [FAREWELL]]), "too much\\x1b[0m"),
        (msgpack.packb([2, "shutdown", [{}]]), "the daemon shut down"),
        (None, "silent for 0.5 seconds"),
    ],
)
def test_a_broken_peer(tmp_path, reply, message):
    def serve(peer, requests):
        next(requests)
        if reply is None:
            next(requests, None)
        else:
            peer.sendall(reply)

    with impostor(tmp_path, serve) as ctl:
        assert message in ctl.failure("scenes", "--timeout", 0.5 if reply is None else TIMEOUT)


def test_batches_fit_a_lowered_message_size(start, tmp_path):
    ctl = Lodctl(start(config={"limits": {"message_size": 2048}}).address)
    scene = {"heuristics": {"near": NEAR}, "roots": [root(f"/{n}") for n in range(200)]}
    assert ctl.json("publish", save(tmp_path / "s.json", scene))["roots"] == 200
