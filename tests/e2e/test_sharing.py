"""Watching and resuming."""

import pytest
from harness import wait_until
from scenes import at, heap, street

FROM_ORIGIN = {"/a": 0, "/b": 1, "/c": 2}


@pytest.fixture(autouse=True)
def _street(request):
    if "client" in request.fixturenames:
        street(request.getfixturevalue("client"))


def lose(daemon, client):
    """Closes a connection, and waits until the daemon has noticed."""
    admin = daemon.connect()
    connections = admin.call("stats")["connections"]
    client.close()
    wait_until(lambda: admin.call("stats")["connections"] < connections)


def test_watchers_start_with_a_snapshot_and_then_get_what_the_view_gets(daemon, client):
    view = client.open_view("s", name="pilot")
    early, late = daemon.connect(), daemon.connect()
    early_view = early.call("view.watch", name="pilot")["view"]
    client.look(view, at(0), seq=1)
    late.open_view("s")
    watched = late.call("view.watch", name="pilot")
    assert watched["scene"] == "s" and late.notifications == []

    client.call("view.camera", view=view, position=at(30), seq=2)
    (step,) = client.take("changes")
    for watcher, number in ((early, early_view), (late, watched["view"])):
        watcher.call("ping")
        snapshot, second = watcher.take("changes")
        assert (snapshot["reset"], snapshot["seq"]) == (True, 1)
        assert second == step | {"view": number}
        assert watcher.selections[number] == client.selections[view]


def test_a_watcher_can_ask_why_but_cannot_steer(daemon, client):
    view = client.open_view("s", name="pilot")
    client.look(view, at(0))
    watcher = daemon.connect()
    watched = watcher.call("view.watch", name="pilot")["view"]
    assert watcher.refusal("view.camera", view=watched, position=at(9)).code == "forbidden"
    assert watcher.refusal("view.set", view=watched, blend=True).code == "forbidden"
    assert watcher.refusal("view.override", view=watched, overrides={}).code == "forbidden"
    assert watcher.call("view.explain", view=watched, root="/b")["selection"] == 1
    watcher.call("view.close", view=watched)
    assert client.look(view, at(30)) == {"/a": 2, "/c": 0}


def test_a_watchers_ping_takes_in_edits(daemon, client):
    client.look(client.open_view("s", name="pilot"), at(0))
    client.call("scene.register", scene="s", remove=["/a"])
    watcher = daemon.connect()
    watched = watcher.call("view.watch", name="pilot")["view"]
    watcher.call("ping")
    assert watcher.selections[watched] == {"/b": 1, "/c": 2}


def test_watchers_are_told_when_the_view_closes(daemon, client):
    view = client.open_view("s", name="pilot")
    watcher = daemon.connect()
    watched = watcher.call("view.watch", name="pilot")["view"]
    client.call("view.close", view=view)
    assert watcher.wait_for("closed") == {"view": watched, "reason": "closed"}
    assert watcher.refusal("view.watch", name="pilot").code == "not_found"


def test_a_watcher_gets_the_last_step_of_a_view_that_closes_at_once(daemon, client):
    paths = heap(client, 6000, "big", padding=1000)
    views = [client.open_view("big", name=name) for name in "xy"]
    watcher = daemon.connect(receive_buffer=4096)
    watches = [watcher.call("view.watch", name=name)["view"] for name in "xy"]
    for view in views:
        client.look(view, at(0))
        client.call("view.close", view=view)
    for watched in watches:
        assert watcher.wait_for("closed") == {"view": watched, "reason": "closed"}
        assert len(watcher.selections.get(watched, ())) == len(paths)


@pytest.mark.parametrize("ending", ["resumed", "dropped", "unread"])
def test_a_cameras_response_follows_its_changes_though_the_view_ends(daemon, client, ending):
    paths = heap(client, 6000, "big", padding=1000)
    slow = daemon.connect(receive_buffer=4096)
    opened = [slow.call("view.open", scene="big") for _ in range(2)]
    views = [each["view"] for each in opened]
    slow.send(b"".join(slow.request("view.camera", view=view, position=at(0)) for view in views))
    wait_until(lambda: client.call("stats")["cameras"] == 2)
    if ending == "resumed":
        client.call("view.resume", resume=opened[1]["resume"])
    else:
        client.call("scene.drop", scene="big")
    if ending == "unread":
        slow.close()
    else:
        for view in views:
            slow.response()
            assert len(slow.selections.get(view, ())) == len(paths)
        assert slow.wait_for("closed") == {"view": views[1], "reason": ending}
    if ending != "resumed":
        wait_until(lambda: client.call("stats")["view_memory_bytes"] == 0)


def test_nothing_follows_the_error_that_closes_a_watchers_connection(daemon, client):
    view = client.open_view("s", name="pilot")
    watcher = daemon.connect()
    watcher.call("view.watch", name="pilot")
    watcher.call("scene.follow", scene="s")
    with daemon.paused():
        watcher.send(b"\xc1")
        client.notify("view.camera", view=view, position=at(0))
        client.notify("scene.register", scene="s", remove=["/a"])
    assert watcher.read_to_end()[-1][1] == "error"


def test_a_name_is_taken_only_from_a_view_with_no_connection(daemon, client):
    holder = daemon.connect()
    secret = holder.call("view.open", scene="s", name="pilot")["resume"]
    assert client.refusal("view.open", scene="s", name="pilot").code == "conflict"
    watched = client.call("view.watch", name="pilot")["view"]
    lose(daemon, holder)
    client.open_view("s", name="pilot")
    assert client.take("closed") == [{"view": watched, "reason": "closed"}]
    assert client.refusal("view.resume", resume=secret).code == "not_found"
    assert client.call("scene.list")[0]["names"] == ["pilot"]


def test_resuming_keeps_hysteresis_and_takes_in_what_was_missed(daemon, client):
    first = daemon.connect()
    opened = first.call("view.open", scene="s", hysteresis={"distance": 5})
    first.look(opened["view"], at(0))
    first.look(opened["view"], at(12), seq=8)
    lose(daemon, first)
    client.call("scene.register", scene="s", remove=["/c"])
    assert client.call("stats")["lost_views"] == 1

    view = client.call("view.resume", resume=opened["resume"])["view"]
    snapshot = client.wait_for("changes")
    assert (snapshot["reset"], snapshot["seq"]) == (True, 8)
    while "/c" in client.selections[view]:
        client.wait_for("changes")
    assert client.selections[view] == {"/a": 0, "/b": 0}
    assert client.look(view, at(13)) == {}


def test_resuming_takes_over_from_a_live_connection(daemon, client):
    opened = client.call("view.open", scene="s")
    holder, view = client, opened["view"]
    holder.look(view, at(0))
    for taker in (daemon.connect(), client, client):
        taken = taker.call("view.resume", resume=opened["resume"])["view"]
        assert holder.wait_for("closed") == {"view": view, "reason": "resumed"}
        assert holder.refusal("view.camera", view=view, position=at(0)).code == "not_found"
        taker.call("ping")
        assert taker.selections[taken] == FROM_ORIGIN
        holder, view = taker, taken
    assert client.call("stats")["views"] == 1


def test_a_lost_view_goes_on_telling_its_watchers_of_edits(daemon, client):
    pilot = daemon.connect()
    pilot.look(pilot.open_view("s", name="pilot"), at(0))
    client.call("view.watch", name="pilot")
    client.wait_for("changes")
    lose(daemon, pilot)
    client.call("scene.register", scene="s", remove=["/a"])
    assert client.wait_for("changes")["roots"] == ["/a"]


@pytest.mark.parametrize("resume_ms", [0, 100])
def test_a_lost_view_expires(start, resume_ms):
    daemon = start(config={"limits": {"resume_ms": resume_ms}})
    pilot, watcher = daemon.connect(), daemon.connect()
    street(pilot)
    secret = pilot.call("view.open", scene="s", name="pilot")["resume"]
    watcher.call("view.watch", name="pilot")
    pilot.close()
    assert watcher.wait_for("closed")["reason"] == "closed"
    assert watcher.refusal("view.resume", resume=secret).code == "not_found"
    assert watcher.call("stats")["view_memory_bytes"] == 0


def test_lost_views_make_way_for_new_ones_oldest_first(start):
    daemon = start(config={"limits": {"views": 2}})
    newcomer = daemon.connect()
    street(newcomer)
    secrets = []
    for _ in range(2):
        leaver = daemon.connect()
        secrets.append(leaver.call("view.open", scene="s")["resume"])
        lose(daemon, leaver)
    newcomer.open_view("s")
    assert newcomer.refusal("view.resume", resume=secrets[0]).code == "not_found"
    newcomer.call("view.resume", resume=secrets[1])
    # Taking over adds no view, so the limit does not stand in its way.
    assert daemon.connect().call("view.resume", resume=secrets[1])["scene"] == "s"
