"""The protocol core, fed bytes that a daemon could send but cannot be made to send on demand."""

import random

import msgpack
import pytest

import lodd
from lodd import _views
from lodd._address import check_fit_for_token, parse_address
from lodd._feeds import MAX_EDITED_KEYS, BaseFollower, BaseView
from lodd._session import LAST_ID, Session


def notification(method, **params):
    return msgpack.packb([2, method, [params]])


def changes(selections, **fields):
    lists = {"roots": list(selections), "lods": list(selections.values())}
    return notification("changes", view=7, **lists, **fields)


@pytest.fixture
def session():
    return Session()


@pytest.fixture
def view(session):
    view = BaseView(session)
    view._adopt({"view": 7})
    return view


def test_parts_apply_together_wherever_the_bytes_are_split(session, view):
    session.receive(changes({"/old": 1, "/same": 0}, reset=True))
    view._take()
    data = changes({"/same": 0}, reset=True, more=True) + changes({3: "all"}, seq=5)
    for byte in data[:-1]:
        session.receive(bytes([byte]))
        assert view.selections == {"/old": 1, "/same": 0}
    session.receive(data[-1:])
    assert view.selections == {"/same": 0, 3: "all"}
    assert view.seq == 5
    taken = view._take()
    assert (taken, taken.reset) == ({"/old": None, 3: "all"}, True)


def test_taken_changes_are_exactly_the_difference(session, view):
    chance = random.Random(1)
    truth, mirror = {}, {}
    for _ in range(2000):
        reset = chance.random() < 0.05
        step = {chance.randrange(12): chance.choice([0, 1, 1.5, "none", None]) for _ in range(3)}
        session.receive(changes(step, reset=reset))
        truth = {k: v for k, v in (step if reset else truth | step).items() if v is not None}
        assert view.selections == truth
        if chance.random() < 0.3:
            keys = truth.keys() | mirror.keys()
            assert view._take() == {k: truth.get(k) for k in keys if truth.get(k) != mirror.get(k)}
            mirror = truth


def kinds(taken):
    return taken.added, taken.moved, taken.changed, taken.removed


def test_descriptions_apply_in_order_whichever_part_has_them(session, view):
    matrix = list(range(16))
    moves = changes({"/gone": None}, reset=True, more=True, moved=[4, matrix])
    short = changes({4: 0}, more=True, described=[["/a", 4, "box", [1, 2, 3]]])
    session.receive(moves + short)
    assert view.roots == {}
    session.receive(changes({}, assets={"box": {"items": 2, "costs": [2, 1]}}))
    root = {"path": "/a", "id": 4, "asset": "box"}
    assert view.roots == {4: root | {"items": 2, "costs": [2, 1], "transform": matrix}}
    assert kinds(view._take()) == ({4}, set(), set(), set())

    session.receive(changes({}, assets={"box": {"items": 1}}, moved=[4, [7, 8, 9]]))
    assert view.roots == {4: root | {"items": 1, "position": [7, 8, 9]}}
    assert kinds(view._take()) == (set(), set(), {4}, set())


def test_an_unread_describing_view_keeps_nothing_of_roots_that_came_and_went(session, view):
    for key in range(100):
        session.receive(changes({key: 0}, described=[{"path": "/a", "id": key, "items": 1}]))
        session.receive(changes({}, moved=[key, [1, 2, 3]]) + changes({key: None}))
    assert not any(vars(view._described)[name] for name in ("roots", "_moved", "_was"))


def test_a_snapshot_in_the_same_read_as_its_view_is_kept(session):
    view = BaseView(session)
    steps = _views.watch(view, "player")
    next(steps)
    session.receive(msgpack.packb([1, 1, None, {"view": 7}]) + changes({"/a": 2}, reset=True))
    assert list(steps) == []
    assert view.selections == {"/a": 2}


def test_unknown_keys_notifications_and_views_are_ignored(session, view):
    session.receive(notification("novelty") + msgpack.packb([2, "bare", []]))
    session.receive(notification("changes", view=8, roots=["/b"], lods=[0]))
    session.receive(changes({"/a": 1}, novelty=True))
    assert (view.selections, session.lost) == ({"/a": 1}, None)


@pytest.mark.parametrize(
    "data",
    [
        b"HTTP/1.1 400 Bad Request\r\n",
        b"\xc1",
        b"\xdd\x7f\xff\xff\xff",
        msgpack.packb([1, 99, None, None]),
        msgpack.packb([1, 1, "oops", None]),
        msgpack.packb([2, "changes", [5]]),
        notification("changes", view=7, roots=[1, 2], lods=[0]),
    ],
)
def test_nonsense_fails_what_waits(session, view, data):
    reply = session.request("ping", {})
    session.receive(data)
    with pytest.raises(lodd.ConnectionLost, match="does not speak"):
        list(reply.wait())


def test_request_ids_wrap_within_32_bits(session):
    session._last_id = LAST_ID
    session.request("ping", {})
    assert msgpack.unpackb(session.outgoing)[1] == 1


def test_an_unread_follower_stays_bounded(session):
    follower = BaseFollower(session, "city")
    follower._adopt({"revision": 1})
    removed = list(range(MAX_EDITED_KEYS + 1))
    session.receive(notification("edited", scene="city", revision=2, roots=[], removed=removed))
    assert follower._take() == lodd.Edits(2, reset=True)


def test_addresses():
    assert parse_address("[::1]:7461", None) == ("::1", 7461, None)
    assert parse_address("unix:/run/a:b", None) == ("/run/a:b", None, None)
    secure = parse_address("tls://lod.example:1", None)
    assert (secure.host, secure.tls.check_hostname) == ("lod.example", True)


@pytest.mark.parametrize("address", ["", "host", ":1", "host:0", "host:65536", "ws://host:1"])
def test_bad_addresses(address):
    with pytest.raises(ValueError, match="is not HOST:PORT"):
        parse_address(address, None)


def test_a_token_needs_tls_beyond_loopback():
    for address in ("127.0.0.2:1", "[::1]:1", "localhost:1", "unix:/s", "tls://lod.example:1"):
        check_fit_for_token(parse_address(address, None))
    for address in ("192.0.2.1:1", "localhost.example:1"):
        with pytest.raises(ValueError, match="not sent in clear"):
            check_fit_for_token(parse_address(address, None))


def test_both_forms_have_the_same_methods():
    pairs = [
        (lodd.Client, lodd.AsyncClient),
        (lodd.View, lodd.AsyncView),
        (lodd.Follower, lodd.AsyncFollower),
    ]
    for blocking, asynchronous in pairs:
        public = [{n for n in dir(form) if n[0] != "_"} for form in (blocking, asynchronous)]
        assert public[0] == public[1]
