import json
import re
import socket
import struct
import subprocess
import threading

import pytest
from harness import CHECKOUT, TIMEOUT, program, wait_until
from secure import certify, connect_tls
from web import HTTP, connect, metrics, token_config
from websocket import ABNF


@pytest.fixture
def daemon(start):
    return start(*HTTP)


def register_line(client, count):
    """Every root shows item 0 from the origin, and item 1 from far away."""
    near = {"type": "distance", "thresholds": [10]}
    roots = [{"path": f"/{i:0100}", "items": 2, "heuristics": ["near"]} for i in range(count)]
    client.call("scene.register", scene="s", heuristics={"near": near}, roots=roots)


@pytest.mark.parametrize("file", ["stories.jsonl", "stories_extras.jsonl"])
def test_stories(daemon, file):
    client = connect(daemon)
    lines = (CHECKOUT / "tests/data/conformance" / file).read_text().splitlines()
    for number, story in enumerate(map(json.loads, lines)):
        scene = f"story{number}"
        client.call("scene.register", scene=scene, **story["scene"])
        view = client.open_view(scene, **story["view"])
        for step in story["steps"]:
            target = {"view": view} if step["method"].startswith("view.") else {"scene": scene}
            client.call(step["method"], **target, **step["params"])
            client.call("ping")
            assert client.changed() == pytest.approx(dict(step["changes"]), abs=1e-4)


def test_frames_carry_a_stream(daemon):
    client = connect(daemon)
    ws = client.sock.ws
    ping = client.request("ping")
    for byte in ping:
        ws.send_binary(bytes([byte]))
    ws.send_binary(b"")
    ws.send_binary(ping * 3 + ping[:2])
    ws.send_frame(ABNF.create_frame(ping[2:4], ABNF.OPCODE_BINARY, fin=0))
    ws.ping("between fragments")
    ws.send_frame(ABNF.create_frame(ping[4:], ABNF.OPCODE_CONT))
    assert [client.receive() for _ in range(5)] == [[1, 1, None, None]] * 5


def test_a_text_frame_is_refused(daemon):
    client = connect(daemon)
    client.sock.ws.send_text('{"method": "ping"}')
    assert client.read_to_end() == []
    assert client.sock.status == 1003


@pytest.mark.parametrize(
    ("data", "code"), [(b"\xc1", "bad_request"), (b"\x94\x00\x01\xdb\x7f\x00\x00\x00", "limit")]
)
def test_garbage_gets_an_error_and_a_close(daemon, data, code):
    client = connect(daemon)
    client.send(data)
    client.read_to_end()
    assert [error["code"] for error in client.take("error")] == [code]
    assert client.sock.status == 1000
    wait_until(lambda: metrics(daemon)["lodd_websockets"] == 0, "the socket to close")


def test_tokens_are_as_over_tcp(start, tmp_path):
    secret = "v" * 16
    config = {"tokens": token_config(tmp_path, viewer=secret), "limits": {"hello_ms": 500}}
    daemon = start(*HTTP, config=config)
    silent, viewer = connect(daemon), connect(daemon)
    viewer.call("hello", protocol=1, token=secret)
    assert viewer.refusal("scene.register", scene="s").code == "forbidden"
    assert connect(daemon).refusal("scene.list").code == "unauthorized"
    silent.read_to_end()
    assert viewer.call("scene.list") == []


def test_both_transports_share_one_limit_on_connections(start):
    daemon = start(*HTTP, config={"limits": {"connections": 2}})
    daemon.connect().call("ping")
    connect(daemon).call("ping")
    third = connect(daemon)
    third.read_to_end()
    assert [error["code"] for error in third.take("error")] == ["limit"]
    assert metrics(daemon)["lodd_limit_connections_total"] == 1


def test_a_watcher_that_stops_reading_costs_little_and_ends_right(start):
    daemon = start(*HTTP, config={"limits": {"unsent_size": 65536}})
    driver = daemon.connect()
    register_line(driver, 2000)
    view = driver.open_view("s", name="driver")
    slow = connect(daemon, receive_buffer=4096)
    watched = slow.call("view.watch", name="driver")["view"]

    steps = 100  # of 200 kB each
    for step in range(steps):
        driver.look(view, [100 * (step % 2), 0, 0])
    assert driver.call("stats")["buffer_memory_bytes"] < 4 << 20

    slow.call("ping")
    assert slow.selections[watched] == driver.selections[view]
    assert sum(len(part["roots"]) for part in slow.take("changes")) < 2000 * steps / 2


def test_a_flood_is_paused_and_then_answered_in_order(start):
    daemon = start(*HTTP, config={"limits": {"unsent_size": 65536}})
    client, bystander = connect(daemon, receive_buffer=4096), daemon.connect()
    register_line(bystander, 8)
    count = 20_000  # with answers of 1 kB each
    frames = [ABNF.create_frame(client.request("scene.get", scene="s"), 2) for _ in range(count)]
    flood = b"".join(frame.format() for frame in frames)
    sender = threading.Thread(target=client.sock.ws.sock.sendall, args=[flood])
    sender.start()

    wait_until(lambda: bystander.call("stats")["sent_bytes"] > 100_000, "the first answers")
    for _ in range(200):
        bystander.call("ping")
    assert bystander.call("stats")["messages"] < count / 2
    assert [client.receive()[1] for _ in range(count)] == list(range(1, count + 1))
    sender.join()


def test_a_peer_that_vanishes_in_mid_snapshot_can_resume(daemon):
    client = connect(daemon, receive_buffer=4096)
    register_line(client, 60_000)
    opened = client.call("view.open", scene="s")
    client.notify("view.camera", view=opened["view"], position=[0, 0, 0])
    client.wait_for("changes")
    client.sock.ws.sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    client.close()
    wait_until(lambda: metrics(daemon)["lodd_connections"] == 0, "the loss to be noticed")

    client = connect(daemon)
    view = client.call("view.resume", resume=opened["resume"])["view"]
    client.call("ping")
    assert len(client.selections[view]) == 60_000


def test_stopping_says_so_and_waits_for_nobody(daemon):
    polite, deaf = connect(daemon), connect(daemon, receive_buffer=4096)
    register_line(deaf, 60_000)
    deaf.notify("view.camera", view=deaf.open_view("s"), position=[0, 0, 0])
    wait_until(lambda: polite.call("stats")["cameras"], "the snapshot to begin")
    daemon.stop()
    assert [message[1] for message in polite.read_to_end()] == ["shutdown"]
    assert polite.sock.status == 1000


def bench(*arguments):
    command = [program("lodctl"), "bench", "s", "--json", "--seconds", "0.2", "--position", "0,0,0"]
    command += map(str, arguments)
    return subprocess.run(command, text=True, capture_output=True, timeout=TIMEOUT)


def test_lodctl_bench_loads_a_websocket(daemon):
    register_line(daemon.connect(), 10)
    result = bench("--address", f"ws://{daemon.http}", "--connections", 20)
    assert result.returncode == 0, result.stderr
    now = metrics(daemon)
    assert 0 < json.loads(result.stdout)["cameras"] <= now["lodd_cameras_total"]
    assert now["lodd_accepted_connections_total"] > 20

    refused = bench("--address", f"ws://{daemon.http}/elsewhere")
    assert refused.returncode == 1
    assert "WebSocket" in refused.stderr


def test_lodctl_bench_verifies_wss(start, tmp_path):
    tls, other = certify(tmp_path, "ours"), certify(tmp_path, "other")
    daemon = start(*HTTP, config={"tls": tls})
    register_line(connect_tls(daemon, tls), 10)
    address = ("--address", f"wss://{daemon.http}", "--connections", 2)
    assert bench(*address, "--ca-file", tls["certificate"]).returncode == 0
    assert "a WebSocket closed" in bench(*address, "--ca-file", other["certificate"]).stderr
    assert "a WebSocket closed" in bench(*address).stderr

    misnamed = start("--http", "127.0.0.2:0", config={"tls": tls})
    refused = bench("--address", f"wss://{misnamed.http}", "--ca-file", tls["certificate"])
    assert re.search("SSL|X509", refused.stderr)  # the words depend on libwebsockets
