"""Views, what they are sent, and in what order."""

import socket
import struct
import time

import pytest
from scenes import FAR_AWAY, NEAR, at, heap, register, root, street


def move(client, path, x):
    return client.call("scene.move", scene="s", roots=[path], positions=at(x))["revision"]


def test_a_view_is_silent_until_its_first_camera(client):
    street(client, meta={"up_axis": "Z"})
    opened = client.call("view.open", scene="s")
    assert opened["meta"] == {"up_axis": "Z"}
    revision = move(client, "/c", 31)
    client.call("ping")
    assert client.notifications == []

    client.call("view.camera", view=opened["view"], position=at(0), seq=7)
    (changes,) = client.take("changes")
    assert (changes["seq"], changes["revision"], changes["reset"]) == (7, revision, True)
    assert client.selections[opened["view"]] == {"/a": 0, "/b": 1, "/c": 2}


def test_an_empty_snapshot_is_sent_but_an_empty_step_is_not(client):
    street(client)
    view = client.open_view("s", sparse=True)
    for x in (1000, 2000):
        client.call("view.camera", view=view, position=at(x))
    (changes,) = client.take("changes")
    assert (changes["roots"], changes["reset"], changes["seq"]) == ([], True, None)


def test_every_kind_of_selection(client):
    blended = NEAR | {"blend_thresholds": [20, 30]}
    roots = [root("/half", 15, heuristics=[blended]), root("/whole", id=9), root("/n"), root("/a")]
    register(client, roots, overrides={"/n": {"mode": "noLOD"}, "/a": {"mode": "allLOD"}})
    view = client.open_view("s", blend=True)
    got = client.look(view, at(0))
    assert got == {"/half": 0.5, 9: 0, "/n": "none", "/a": "all"}
    assert type(got[9]) is int
    client.call("scene.register", scene="s", remove=[9])
    assert client.look(view, at(0)) == {9: None}


def test_no_camera_is_skipped(client):
    street(client)
    view = client.open_view("s", hysteresis={"distance": 3})
    # Only the detour past 13 leaves /a at item 1 when the camera ends at 8.
    for _ in range(50):
        path = [client.notification("view.camera", view=view, position=at(x)) for x in (0, 14, 8)]
        client.send(b"".join(path))
    client.call("ping")
    assert client.selections[view]["/a"] == 1
    assert client.call("stats")["cameras"] == 150


def test_view_numbers_belong_to_one_connection(daemon, client):
    street(client)
    view = client.open_view("s")
    assert daemon.connect().refusal("view.camera", view=view, position=at(0)).code == "not_found"
    client.call("view.close", view=view)
    assert client.open_view("s") != view
    assert client.refusal("view.close", view=view).code == "not_found"
    assert client.notifications == []


def test_ping_follows_the_changes_of_other_connections_edits(daemon, client):
    street(client)
    editor = daemon.connect()
    views = [client.open_view("s") for _ in range(3)]
    for view in views:
        client.look(view, at(0))
    for x, item in [(15, 1), (0, 0)] * 10:
        revision = move(editor, "/a", x)
        client.call("ping")
        got = [(each["view"], each["lods"], each["revision"]) for each in client.take("changes")]
        assert sorted(got) == [(view, [item], revision) for view in views]


@pytest.mark.parametrize("edit", ["move", "set", "override"])
def test_a_still_view_sees_an_edit_after_50_ms(client, edit):
    street(client)
    view = client.open_view("s")
    client.look(view, at(0), seq=3)
    before = time.monotonic()
    if edit == "move":
        move(client, "/c", 0)
    elif edit == "set":
        client.call("view.set", view=view, sparse=True)
    else:
        client.call("view.override", view=view, overrides={"/c": {"mode": "noLOD"}})
    changes = client.wait_for("changes")
    assert time.monotonic() - before >= 0.05
    assert (changes["roots"], changes["seq"]) == (["/c"], 3)


def test_each_edit_waits_its_own_50_ms(client):
    street(client)
    view = client.open_view("s")
    client.look(view, at(0))
    move(client, "/b", 16)
    time.sleep(0.03)
    client.look(view, at(0))
    before = time.monotonic()
    move(client, "/c", 0)
    client.wait_for("changes")
    assert time.monotonic() - before >= 0.05


def test_each_of_many_still_views_sees_an_edit_once_and_a_drop_ends_the_rest(daemon, client):
    editor = daemon.connect()
    street(editor)
    views = [client.open_view("s") for _ in range(2000)]
    for view in views:
        client.look(view, at(0))
    move(editor, "/c", 0)
    seen = [client.wait_for("changes")]
    for view in views[::-50]:
        client.notify("view.camera", view=view, position=at(0))
    while len(seen) < len(views):
        seen.append(client.wait_for("changes"))
    assert sorted((each["view"], each["roots"]) for each in seen) == [(it, ["/c"]) for it in views]

    move(editor, "/c", 100)
    client.wait_for("changes")
    editor.call("scene.drop", scene="s")
    assert sorted(client.wait_for("closed")["view"] for _ in views) == views


def test_a_stream_of_edits_does_not_put_a_still_view_off(daemon, client):
    street(client)
    view = client.open_view("s")
    client.look(view, at(0))
    steps = client.call("stats")["steps"]
    deadline = time.monotonic() + 10
    while client.call("stats")["steps"] < steps + 2:
        move(client, "/c", 0)
        assert time.monotonic() < deadline
    assert client.changed() == {"/c": 0}


def test_a_car_and_its_camera_move_as_one(client):
    register(client, [root("/car")])
    view = client.open_view("s")
    client.look(view, at(0))
    drive = client.notification("scene.move", scene="s", roots=["/car"], positions=at(100))
    client.send(drive + client.request("view.camera", view=view, position=at(100)))
    client.response()
    client.call("ping")
    assert client.notifications == []


def test_a_lockstep_view_steps_on_cameras_alone(client):
    street(client)
    view = client.open_view("s", lockstep=True)
    client.look(view, at(0))
    move(client, "/c", 0)
    time.sleep(0.08)
    client.call("ping")
    assert client.notifications == []
    assert client.look(view, at(0)) == {"/c": 0}

    move(client, "/c", 15)
    client.call("view.set", view=view, lockstep=False)
    assert client.wait_for("changes")["lods"] == [1]


def test_set_changes_only_what_it_names(client):
    street(client)
    view = client.open_view("s", sparse=True)
    assert client.look(view, at(0)) == {"/a": 0, "/b": 1}
    client.call("view.set", view=view, blend=True)
    assert client.look(view, at(0)) == {}
    client.call("view.set", view=view, domains=["physics"], matched_only=True)
    assert client.look(view, at(0)) == {"/a": None, "/b": None}


def test_an_override_is_one_views_own(client):
    street(client)
    mine, other = client.open_view("s"), client.open_view("s")
    client.call("view.override", view=mine, overrides={"/": {"mode": "indexedLOD", "index": 1}})
    assert client.look(mine, at(0)) == {"/a": 1, "/b": 1, "/c": 1}
    assert client.look(other, at(0)) == {"/a": 0, "/b": 1, "/c": 2}
    client.call("view.override", view=mine, overrides={"/": None})
    assert client.look(mine, at(0)) == {"/a": 0, "/c": 2}


def test_explain_gives_the_metric_before_hysteresis(client):
    street(client)
    view = client.open_view("s", hysteresis={"distance": 5})
    assert client.refusal("view.explain", view=view, root="/a").code == "conflict"
    client.look(view, at(0))
    client.look(view, at(12))
    why = client.call("view.explain", view=view, root="/a")
    assert (why["reason"], why["heuristic"]["name"]) == ("heuristic", "near")
    assert (why["metric"], why["selection"]) == (12, 0)


def test_a_long_list_comes_in_parts_before_the_response(client):
    paths = heap(client, 4000, padding=100)
    view = client.open_view("s")
    for x in (0, 15):
        client.send(client.request("view.camera", view=view, position=at(x), seq=x))
    client.send(client.request("view.close", view=view))
    for x, item in ((0, 0), (15, 1)):
        client.response()
        parts = client.take("changes")
        rest = len(parts) - 1
        assert rest > 0
        assert [part.get("more", False) for part in parts] == [True] * rest + [False]
        assert [part.get("reset", False) for part in parts] == [x == 0] + [False] * rest
        assert {part["seq"] for part in parts} == {x}
        assert client.selections[view] == dict.fromkeys(paths, item)
    assert client.response() is None


def test_a_budget_is_reported_even_without_changes(client):
    register(client, [root("/a", costs=[100, 10, 1])])
    view = client.open_view("s", budget=1000, sparse=True)

    def step(position):
        client.call("view.camera", view=view, position=position)
        return [
            (each["roots"], each["cost"], each["over_budget"]) for each in client.take("changes")
        ]

    assert step(FAR_AWAY) == [([], 1, False)]
    assert step(FAR_AWAY) == []
    client.call("view.set", view=view, budget=0)
    assert step(FAR_AWAY) == [([], 1, True)]
    client.call("view.set", view=view, budget=None)
    client.call("view.camera", view=view, position=at(0))
    assert "bias" not in client.wait_for("changes")

    result = client.call("scene.evaluate", scene="s", camera={"position": at(9)}, budget=50)
    assert (result["lods"], result["cost"]) == ([1], 10) and result["bias"] < 1


def test_a_view_with_no_budget_reports_its_cost_if_asked(client):
    root = {"path": "/a", "items": ["near", "far"], "costs": [30, 4]}
    heuristic = {"type": "distance", "thresholds": [10]}
    client.call("scene.register", scene="s", roots=[root | {"heuristics": [heuristic]}])
    view = client.open_view("s", report_cost=True, sparse=True)

    def costs(distance):
        client.call("view.camera", view=view, position=at(distance))
        parts = client.take("changes")
        assert not any("bias" in part or "over_budget" in part for part in parts)
        return [part.get("cost") for part in parts]

    assert (costs(50), costs(5), costs(6)) == ([4], [30], [])
    client.call("view.set", view=view, report_cost=False)
    assert costs(6) == []
    client.call("view.set", view=view, report_cost=True)
    assert costs(6) == [30]
    result = client.call("scene.evaluate", scene="s", camera={"position": at(50)}, report_cost=True)
    assert result == {"roots": ["/a"], "lods": [1], "cost": 4}


def test_a_budget_shows_the_nearest_of_a_crowd(client):
    avatar = {"items": 2, "costs": [1, 0], "heuristics": [{"type": "distance", "thresholds": [60]}]}
    roots = [avatar | {"path": f"/{n}", "position": [10 + n / 100, 0, 0]} for n in range(30)]
    client.call("scene.register", scene="s", roots=roots)
    view = client.open_view("s", budget=20, sparse=True)
    client.call("view.camera", view=view, position=[0, 0, 0])
    assert [each["cost"] for each in client.take("changes")] == [20]
    assert client.selections[view] == {f"/{n}": 0 for n in range(20)}
    assert client.call("view.explain", view=view, root="/19")["from_leftover"]
    assert "from_leftover" not in client.call("view.explain", view=view, root="/20")


def test_a_budget_that_is_set_again_is_reported_again(client):
    street(client)
    view = client.open_view("s", budget=5)
    client.look(view, at(0))
    for budget in (None, 5):
        client.call("view.set", view=view, budget=budget)
        client.call("ping")
    assert [(each["roots"], each["cost"]) for each in client.take("changes")] == [([], 0)]


def test_a_camera_costs_one_read_and_one_write(daemon, client):
    def calls():
        with open(f"/proc/{daemon.process.pid}/io") as io:
            counts = dict(line.split(": ") for line in io)
        # That leaves out send(), each of which makes a packet: tcp_info's tcpi_data_segs_in.
        info = client.sock.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 156)
        return int(counts["syscr"]) + int(counts["syscw"]) + struct.unpack_from("I", info, 152)[0]

    street(client)
    view = client.open_view("s")
    before = calls()
    for step in range(200):
        assert client.look(view, at(30 * (step % 2)))
    assert 398 <= calls() - before <= 405
