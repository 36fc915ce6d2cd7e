"""Cameras that wait for a revision."""

import socket

import pytest
from harness import Refused
from scenes import at, street

PATIENT = {"limits": {"after_ms": "1 h"}}


def move(client, path, x, scene="s"):
    return client.call("scene.move", scene=scene, roots=[path], positions=at(x))["revision"]


def begin_waiting(daemon, method, revision):
    """Returns a client whose camera the daemon has read, and which is followed by a ping."""
    client = daemon.connect()
    camera = {"position": at(0), "after": revision}
    if method == "view.camera":
        params = camera | {"view": client.open_view("s", lockstep=True)}
    else:
        params = {"scene": "s", "camera": camera}
    observer = daemon.connect()
    seen = observer.call("stats")["messages"]
    client.send(client.request(method, **params) + client.request("ping"))
    while observer.call("stats")["messages"] == (seen := seen + 1):
        pass
    return client


def refusal_of(client):
    with pytest.raises(Refused) as caught:
        client.response()
    return caught.value


@pytest.fixture
def daemon(start):
    return start(config=PATIENT)


@pytest.fixture(params=["view.camera", "scene.evaluate"])
def method(request):
    return request.param


def test_revisions_count_up_whatever_else_happens(client):
    first = street(client)["revision"]
    street(client, "other")
    assert move(client, "/a", 1) == first + 1
    move(client, "/a", 1, "other")
    assert move(client, "/absent", 1) == first + 1
    client.refusal("scene.register", scene="s", roots=[{"path": "bad", "items": 1}])
    assert client.call("scene.register", scene="s", remove=["/b"])["revision"] == first + 2


def test_a_camera_waits_for_its_revision(daemon, client, method):
    revision = street(client)["revision"]
    later = begin_waiting(daemon, method, revision + 3)
    sooner = begin_waiting(daemon, method, revision + 2)
    for waiter, moves, shown in ((sooner, [0, 15], 1), (later, [30], 2)):
        for x in moves:
            move(client, "/a", x)
        result = waiter.response()
        selections = dict(zip(result["roots"], result["lods"], strict=True)) if result else None
        assert (selections or waiter.changed())["/a"] == shown
        assert waiter.response() is None


def test_a_revision_that_has_come_is_not_waited_for(client):
    revision = street(client)["revision"]
    view = client.open_view("s", name="v")
    watch = client.call("view.watch", name="v", cameras=True)["view"]
    client.look(view, at(0), after=revision)
    client.call("ping")
    assert client.selections[view] == client.selections[watch] == {"/a": 0, "/b": 1, "/c": 2}
    assert "after" not in client.take("camera")[-1]["camera"]


def test_later_cameras_stay_behind_one_that_waits(daemon, client):
    revision = street(client)["revision"]
    viewer = daemon.connect()
    view = viewer.open_view("s", lockstep=True)
    cameras = [(0, None), (15, revision + 1), (30, None)]
    viewer.send(
        b"".join(
            viewer.request("view.camera", view=view, seq=x, position=at(x), after=after)
            for x, after in cameras
        )
    )
    viewer.response()
    move(client, "/c", 31)
    viewer.response()
    viewer.response()
    steps = [(each["seq"], each["revision"] - revision) for each in viewer.take("changes")]
    assert steps == [(0, 0), (15, 1), (30, 1)]


def test_a_lockstep_simulation_needs_no_barrier(daemon, client):
    """Each connection sends all of its ticks at once, and none gets ahead of the others' moves."""
    first = street(client)["revision"]
    agents = {path: daemon.connect() for path in ("/a", "/b", "/c")}
    ticks = range(1, 51)
    for path, agent in agents.items():
        for tick in ticks:
            camera = {"position": at(0), "after": first + len(agents) * tick}
            agent.send(agent.request("scene.move", scene="s", roots=[path], positions=at(tick)))
            agent.send(agent.request("scene.evaluate", scene="s", camera=camera))
    for agent in agents.values():
        for tick in ticks:
            assert 0 < agent.response()["revision"] - first - len(agents) * (tick - 1) <= 3
            agent.response()


def test_waiting_for_an_edit_that_is_sent_afterwards_times_out_and_says_why(start):
    client = start(config={"limits": {"after_ms": 20}}).connect()
    revision = street(client)["revision"]
    view = client.open_view("s")
    client.send(
        client.request("view.camera", view=view, position=at(0), after=revision + 1)
        + client.request("scene.move", scene="s", roots=["/a"], positions=at(1))
    )
    refused = refusal_of(client)
    assert refused.code == "limit"
    assert refused.message.startswith(f"after: the scene is at revision {revision}, and did not")
    assert refused.message.endswith("send its own edits first")
    assert client.response()["revision"] == revision + 1
    assert client.changed() == {}
    assert client.call("stats")["limit_after"] == 1


def test_a_drop_ends_the_wait(daemon, client, method):
    waiter = begin_waiting(daemon, method, street(client)["revision"] + 1)
    client.call("scene.drop", scene="s")
    refused = refusal_of(waiter)
    assert refused.code == "not_found" and "dropped before revision" in refused.message
    assert waiter.response() is None


def test_a_replace_brings_a_later_revision(daemon, client, method):
    waiter = begin_waiting(daemon, method, street(client)["revision"] + 1)
    street(client, "next")
    client.call("scene.replace", **{"scene": "s", "from": "next"})
    waiter.response()


def test_a_hang_up_ends_the_wait(daemon, client, method):
    waiter = begin_waiting(daemon, method, street(client)["revision"] + 1)
    waiter.sock.shutdown(socket.SHUT_WR)
    assert refusal_of(waiter).code == "unavailable"
    assert waiter.read_to_end() == [[1, waiter._last_id, None, None]]


def test_the_daemon_stops_while_a_camera_waits(daemon, client, method):
    waiter = begin_waiting(daemon, method, street(client)["revision"] + 1)
    daemon.stop()
    assert "the daemon stopped" in refusal_of(waiter).message
