"""Envelopes, errors, and bytes that are not messages."""

import math
import resource
import socket

import msgpack
import pytest
from scenes import at, heap, street


def test_hello_gives_the_version_and_limits(client):
    hello = client.call("hello", protocol=1)
    assert hello["protocol"] == 1
    assert hello["version"].count(".") == 2
    assert hello["limits"]["message_size"] == 16 << 20
    assert hello["limits"]["path_size"] == 4096


def test_another_protocol_is_refused(client):
    refused = client.refusal("hello", protocol=2)
    assert (refused.code, refused.message.split(":")[0]) == ("bad_request", "protocol")


@pytest.mark.parametrize("method", ["ping", b"ping"])
@pytest.mark.parametrize("params", [[], [{}]])
@pytest.mark.parametrize("number", [0, 2**32 - 1])
def test_every_spelling_of_a_request(client, method, params, number):
    client.send(msgpack.packb([0, number, method, params]))
    assert client.receive() == [1, number, None, None]


def test_a_message_survives_a_pause_at_any_byte(daemon, client):
    street(client)
    view = client.open_view("s")
    witness = daemon.connect()
    size = len(client.request("view.camera", view=view, position=at(0.0)))
    for cut in range(1, size):
        data = client.request("view.camera", view=view, position=at(30.0 * (cut % 2)))
        client.send(data[:cut])
        witness.call("ping")  # by now the first piece has been read on its own
        client.send(data[cut:])
        client.response()
        assert client.changed()["/c"] == (0 if cut % 2 else 2)


def test_unix_and_tcp_reach_the_same_scenes(start, tmp_path):
    path = tmp_path / "s"
    daemon = start("--listen", f"unix:{path}")
    street(daemon.connect(f"unix:{path}"))
    for address in daemon.addresses:
        client = daemon.connect(address)
        assert client.look(client.open_view("s"), at(0)) == {"/a": 0, "/b": 1, "/c": 2}
    assert len(daemon.addresses) == 2
    daemon.stop()
    assert not path.exists()


def test_ipv6(start):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    assert start(listen="[::1]:0").connect().call("ping") is None


def test_an_abandoned_unix_socket_is_replaced(start, tmp_path):
    address = f"unix:{tmp_path / 's'}"
    start(listen=address).kill()
    assert start(listen=address).connect().call("ping") is None


BAD_CALLS = [
    ("view.fly", {}, "bad_request", "view.fly"),
    ("ping", {"pong": 1}, "bad_request", "pong"),
    ("scene.register", {}, "bad_request", "scene"),
    ("scene.get", {"scene": "t"}, "not_found", '"t"'),
    ("scene.drop", {"scene": "t"}, "not_found", '"t"'),
    ("scene.follow", {"scene": "t"}, "not_found", '"t"'),
    ("scene.move", {"scene": "t", "roots": [], "positions": []}, "not_found", '"t"'),
    ("scene.move", {"scene": "s", "roots": ["/a"], "positions": [1]}, "bad_request", "positions"),
    ("scene.replace", {"scene": "s", "from": "t"}, "not_found", "from"),
    ("scene.replace", {"scene": "s", "from": "s"}, "bad_request", "from"),
    ("scene.evaluate", {"scene": "t", "camera": {"position": at(0)}}, "not_found", '"t"'),
    ("view.open", {"scene": "t"}, "not_found", '"t"'),
    ("view.open", {"scene": "s", "hysteresis": {"distance": -1}}, "bad_request", "hysteresis"),
    ("view.set", {"view": 1, "hysteresis": {"relative": 1}}, "bad_request", "relative"),
    ("view.camera", {"view": 9, "position": at(0)}, "not_found", "9"),
    ("view.camera", {"view": 1, "position": at(math.nan)}, "bad_request", "position"),
    ("view.camera", {"view": 1, "position": at(2e15)}, "bad_request", "position"),
    ("view.camera", {"view": 1, "position": at(0), "bias": 0}, "bad_request", "bias"),
    ("view.camera", {"view": 1, "position": at(0), "rotation": [0] * 4}, "bad_request", "rotation"),
    ("view.camera", {"view": 1, "cameras": []}, "bad_request", "cameras"),
    ("view.override", {"view": 1, "overrides": {"a": {"mode": "noLOD"}}}, "bad_request", "overr"),
    ("view.explain", {"view": 1, "root": "/z"}, "not_found", "/z"),
    ("view.watch", {"name": "nobody"}, "not_found", "nobody"),
    ("view.resume", {"resume": "0" * 32}, "not_found", "secret"),
    ("view.close", {"view": 9}, "not_found", "9"),
]


def test_a_bad_call_is_named_and_changes_nothing(client):
    revision = street(client)["revision"]
    view = client.open_view("s")
    client.look(view, at(0))
    for method, params, code, word in BAD_CALLS:
        refused = client.refusal(method, **params)
        assert refused.code == code and word in refused.message, (method, params)
        client.notify(method, **params)
        error = client.wait_for("error")
        place, cause = error.pop("place", []), error.pop("cause", refused.message)
        assert error == {"code": code, "message": refused.message, "method": method}
        steps = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place)
        assert refused.message == (f"{steps[1:]}: {cause}" if place else cause)
    assert client.look(view, at(0)) == {}
    assert [(each["revision"], each["views"]) for each in client.call("scene.list")] == [
        (revision, 1)
    ]
    stats = client.call("stats")
    assert stats["refused_bad_request"] + stats["refused_not_found"] == 2 * len(BAD_CALLS)


def test_errors_keep_their_place_among_responses(client):
    street(client)
    views = [client.open_view("s") for _ in range(3)]
    cameras = [(views[0], 0), (99, 0), (views[1], 2e15), (views[2], 0), (views[2], "x")]
    client.send(b"".join(client.request("view.camera", view=v, position=at(x)) for v, x in cameras))
    client.sock.shutdown(socket.SHUT_WR)
    responses = [message for message in client.read_to_end() if message[0] == 1]
    assert [each[1] for each in responses] == sorted(each[1] for each in responses)
    codes = [each[2] and each[2]["code"] for each in responses]
    assert codes == [None, "not_found", "bad_request", None, "bad_request"]


def test_a_stray_response_is_refused_without_a_close(client):
    client.send(msgpack.packb([1, 7, None, None]))
    assert client.wait_for("error")["code"] == "bad_request"
    assert client.call("ping") is None


GARBAGE = {
    "http": (b"GET / HTTP/1.1\r\n\r\n", "bad_request"),
    "reserved byte": (b"\x94\x00\xc1", "bad_request"),
    "map": (msgpack.packb({"method": "ping"}), "bad_request"),
    "short list": (msgpack.packb([0, 1]), "bad_request"),
    "unknown kind": (msgpack.packb([3, 1, "ping", []]), "bad_request"),
    "huge method": (b"\x94\x00\x01\xdb\xff\xff\xff\xff", "limit"),
}


def check_garbage(daemon):
    bystander = daemon.connect()
    street(bystander)
    for name, (data, code) in GARBAGE.items():
        client = daemon.connect()
        view = client.open_view("s")
        client.send(client.request("view.camera", view=view, position=at(0)) + data)
        changes, response, error = client.read_to_end()
        assert (changes[1], response[2]) == ("changes", None), name
        assert (error[1], error[2][0]["code"]) == ("error", code), name
        assert bystander.call("ping") is None


def test_garbage_closes_that_connection_alone(daemon):
    check_garbage(daemon)


OVERSIZE = {
    "long": msgpack.packb("x" * (17 << 20)),
    "many values": b"\xdd\x00\x50\x00\x00" + bytes(5 << 20),
    "deep": b"\x91" * 1000 + b"\xc0",
}


@pytest.mark.parametrize("params", OVERSIZE.values(), ids=OVERSIZE)
def test_a_message_past_a_limit_is_refused_and_the_connection_goes_on(client, params):
    before, after = client.request("ping"), client.request("stats")
    client.send(before + b"\x94\x00\x07\xa4ping" + params + b"\x93\x02\xa4ping" + params + after)
    pong, refusal, error, stats = (client.receive() for _ in range(4))
    assert pong[2] is None
    assert (refusal[1], refusal[2]["code"]) == (7, "limit")
    assert (error[1], error[2][0]["code"], error[2][0]["method"]) == ("error", "limit", "ping")
    assert stats[3]["limit_message_size"] == 2 and stats[3]["buffer_memory_bytes"] < 1 << 20


def test_a_claim_past_a_limit_is_refused_before_the_rest_comes(client):
    client.send(b"\x94\x00\x01\xa4ping\xdd\x10\x00\x00\x00")
    assert client.receive()[2]["code"] == "limit"


@pytest.mark.plain
def test_oversize_input_under_a_memory_cap(start):
    daemon = start(config={"threads": 1})
    resource.prlimit(daemon.process.pid, resource.RLIMIT_AS, (512 << 20, 512 << 20))
    check_garbage(daemon)

    # Together these claim 3 GiB, each within the limit, and send none of it.
    for _ in range(200):
        daemon.connect().send(b"\x94\x00\x01\xa4ping\xc6\x00\xf0\x00\x00")
    client = daemon.connect()
    assert client.call("stats")["memory_bytes"] < 4 << 20

    # The most values that a message can hold, each of which would decode to a whole root.
    refused = client.refusal("scene.register", scene="s", roots=[{}] * ((4 << 20) - 100))
    assert refused.code in ("bad_request", "limit")
    assert client.call("scene.list")[0]["roots"] == 3


def test_a_half_closed_connection_gets_all_its_answers(daemon, client):
    paths = heap(client, 3000, padding=1000)
    reader = daemon.connect(receive_buffer=4096)
    view = reader.open_view("s")
    reader.send(reader.request("view.camera", view=view, position=at(0)))
    reader.sock.shutdown(socket.SHUT_WR)
    assert reader.read_to_end()[-1][0] == 1
    assert reader.selections[view] == dict.fromkeys(paths, 0)


def test_notifications_take_effect_though_their_sender_has_gone(daemon, client):
    sender = daemon.connect()
    street(client)
    client.call("scene.follow", scene="s")
    sender.send(
        b"".join(
            sender.notification("scene.register", scene="s", remove=[path]) for path in ("/a", "/b")
        )
    )
    sender.close()
    assert [client.wait_for("edited")["removed"] for _ in range(2)] == [["/a"], ["/b"]]
