"""What keeps a client current besides selections: meta, a watched view's camera, and domains."""

import pytest
from scenes import NEAR, at, heap, register, root, street

BULK = "x" * 500_000  # A few of these fill every buffer between the daemon and a reader.


def set_meta(client, meta):
    client.call("scene.register", scene="s", meta=meta)


def metas(client, method):
    client.call("ping")
    return [params["meta"] for params in client.take(method) if "meta" in params]


@pytest.fixture
def audience(daemon, client):
    """The owner of a view, its watcher and a follower, each with the notification that it gets."""
    street(client, meta={"v": 1})
    owner, watcher, follower = (daemon.connect(receive_buffer=4096) for _ in range(3))
    owner.view = owner.open_view("s", name="pilot")
    owner.look(owner.view, at(0))
    watcher.call("view.watch", name="pilot")
    follower.call("scene.follow", scene="s")
    return [(owner, "changes"), (watcher, "changes"), (follower, "edited")]


def test_meta_is_sent_when_it_differs_and_only_then(client, audience):
    def told():
        return [metas(*each) for each in audience]

    assert told() == [[]] * 3
    set_meta(client, {"v": 2})
    assert told() == [[{"v": 2}]] * 3
    register(client, [root("/d")], meta={"v": 2})
    assert told() == [[]] * 3

    for fields, expected in [
        ({"meta": {"v": 2}}, []),
        ({"meta": {"v": 3}}, [{"v": 3}]),
        ({}, [{}]),
    ]:
        street(client, "s~new", **fields)
        client.call("scene.replace", scene="s", **{"from": "s~new"})
        assert told() == [expected] * 3


def test_meta_that_changes_back_between_steps_is_no_news(client):
    street(client, meta={"v": 1})
    view = client.open_view("s", lockstep=True)
    set_meta(client, {"v": 2})
    client.call("view.camera", view=view, position=at(0))
    assert metas(client, "changes") == [{"v": 2}]
    set_meta(client, {"v": 3})
    set_meta(client, {"v": 2})
    client.call("view.camera", view=view, position=at(30))
    assert metas(client, "changes") == []


def test_a_long_list_carries_meta_on_its_first_part(client):
    heap(client, 2000, padding=100)
    view = client.open_view("s")
    set_meta(client, {"v": 1})
    client.call("view.camera", view=view, position=at(0))
    first, *rest = client.take("changes")
    assert first["meta"] == {"v": 1}
    assert rest and not any("meta" in part for part in rest)


def test_slow_readers_end_with_the_newest_meta(client, audience):
    watched = client.call("view.watch", name="pilot")["view"]
    for version in range(60):
        set_meta(client, {"v": version, "bulk": BULK})
        client.call("ping")  # Steps the view.
        assert client.take("changes")[-1]["view"] == watched
    for reader, method in audience:
        versions = [meta["v"] for meta in metas(reader, method)]
        assert versions == sorted(set(versions)) and versions[-1] == 59
        assert len(versions) < 60


def cameras(watcher):
    watcher.call("ping")
    return [(params["camera"], params["connected"]) for params in watcher.take("camera")]


def test_a_watcher_may_ask_for_cameras(daemon, client):
    street(client)
    opened = client.call("view.open", scene="s", name="pilot")
    early, late, plain = daemon.connect(), daemon.connect(), daemon.connect()
    number = early.call("view.watch", name="pilot", cameras=True)["view"]
    plain.call("view.watch", name="pilot")
    assert early.wait_for("camera") == {"view": number, "camera": None, "connected": True}

    lens = {"window": [-1, -1, 1, 1], "near": 1, "far": 9}
    first = {"position": at(1), "rotation": [0, 1, 0, 0], "lens": lens, "signals": {"wind": 2}}
    second = {"cameras": [{"position": at(1)}, {"position": at(2)}], "bias": 1.01}
    for camera in (first, second):
        client.call("view.camera", view=opened["view"], seq=1, **camera)
    client.refusal("view.camera", view=opened["view"], position=at(3), bias=-1)
    assert cameras(early) == [(first, True), (second, True)]

    client.close()
    assert early.wait_for("camera") == {"view": number, "camera": second, "connected": False}
    late.call("view.watch", name="pilot", cameras=True)
    assert cameras(late) == [(second, False)]
    daemon.connect().call("view.resume", resume=opened["resume"])
    assert cameras(early) == cameras(late) == [(second, True)]
    assert cameras(plain) == []


def test_a_slow_watcher_gets_only_the_latest_camera(daemon, client):
    street(client)
    view = client.open_view("s", name="pilot")
    watcher = daemon.connect(receive_buffer=4096)
    watcher.call("view.watch", name="pilot", cameras=True)
    signals = {f"{number}{'x' * 1000}": 0 for number in range(60)}
    for x in range(200):
        client.look(view, at(x), signals=signals)
    seen = [camera["position"][0] for camera, _ in cameras(watcher)[1:]]
    assert seen == sorted(set(seen)) and seen[-1] == 199
    assert len(seen) < 200


def test_the_list_gives_the_domains_that_roots_use(client):
    def domains():
        return client.call("scene.list")[0]["domains"]

    client.call("scene.register", scene="s", heuristics={"idle": NEAR | {"domain": "idle"}})
    assert domains() == []
    in_place = [NEAR | {"domain": "physics"}, NEAR | {"domain": ""}, NEAR | {"domain": "audio"}]
    register(client, [root("/a", heuristics=in_place), root("/b")])
    assert domains() == ["audio", "imaging", "physics"]
    client.call("scene.register", scene="s", remove=["/a"])
    assert domains() == ["imaging"]
