import json

import numpy as np
import pytest
from harness import CHECKOUT

import lodd
from rows import LENS, at, row


@pytest.fixture
def view(client):
    client.publish("row", row(2, costs=[100, 10, 1]) | {"meta": {"up_axis": "Z"}})
    return client.open_view("row", name="player", hysteresis={"distance": 2})


def test_a_view_keeps_its_selections_and_returns_changes(view):
    assert (view.meta, view.selections) == ({"up_axis": "Z"}, {})
    assert view.camera(at(0, seq=1)) == {0: 0, 1: 2}
    assert view.camera(at(11)) == {}
    assert view.camera({"position": np.float32([13, 0, 0]), "seq": 3}) == {0: 1}
    assert (view.selections, view.seq) == ({0: 1, 1: 2}, 3)
    assert view.explain(0)["metric"] == 13


def test_set_and_override(view):
    view.camera(at(0))
    view.set(sparse=True)
    assert view.camera(at(0)) == {1: None}
    view.override({"/Row": {"mode": "allLOD"}})
    assert view.camera(at(0)) == {0: "all", 1: "all"}
    view.override({"/Row": None})
    assert view.camera(at(0)) == {0: 0, 1: None}


def test_a_budget_reports_its_bias_and_cost(view):
    view.camera(at(0))
    assert (view.bias, view.cost, view.over_budget) == (None, None, False)
    view.set(budget=50)
    view.camera(at(8))
    assert (view.selections, view.cost, view.over_budget) == ({0: 1, 1: 2}, 11, False)
    assert view.bias < 1
    view.set(budget=1)
    view.camera(at(8))
    assert view.over_budget
    view.set(budget=None)
    view.camera(at(8))
    assert (view.selections, view.bias, view.cost) == ({0: 0, 1: 2}, None, None)


def test_a_cost_needs_no_budget(client, view):
    view.set(report_cost=True, sparse=True)
    assert view.camera(at(0)) == {0: 0}
    assert (view.cost, view.bias) == (101, None)
    assert client.evaluate("row", at(15), report_cost=True).cost == 11


def test_a_camera_waits_for_a_revision(client, view, other):
    revision = client.move("row", [0], positions=[1, 0, 0])["revision"]
    view.send(at(0, after=revision + 1))
    assert list(view.changes(timeout=0.05)) == []
    other.move("row", [1], positions=[2, 0, 0])
    assert next(view.changes(timeout=10)) == {0: 0, 1: 0}
    assert view.revision == revision + 1


@pytest.mark.parametrize("name", ["stories", "stories_extras"])
def test_conformance_stories(client, name):
    for line in (CHECKOUT / f"tests/data/conformance/{name}.jsonl").read_text().splitlines():
        story = json.loads(line)
        client.publish("story", story["scene"])
        with client.open_view("story", **story["view"]) as view:
            for step in story["steps"]:
                act(client, view, step["method"], step["params"])
                client.ping()
                changes = next(view.changes(timeout=0), {})
                assert changes == pytest.approx(dict(step["changes"]), abs=1e-4)


def act(client, view, method, params):
    match method:
        case "view.camera":
            view.send(params)
        case "view.set" | "view.override":
            getattr(view, method.removeprefix("view."))(**params)
        case _:
            getattr(client, method.removeprefix("scene."))("story", **params)


def test_a_still_viewer_is_told_of_edits(view, other):
    view.camera(at(0))
    other.move("row", [1], positions=[0, 0, 5])
    assert next(view.changes(timeout=10)) == {1: 0}
    assert list(view.changes(timeout=0.01)) == []


def test_step_answers_many_views(client):
    client.publish("row", row(50))
    views = [client.open_view("row", sparse=True, lockstep=True) for _ in range(50)]
    cameras = {view: at(100 * n) for n, view in enumerate(views)}
    assert client.step(cameras) == {view: {n: 0} for n, view in enumerate(views)}
    assert client.step({}) == {}

    with pytest.raises(lodd.RequestError, match="bias"):
        client.step({views[0]: at(0, bias=-1), views[1]: at(115)})
    assert client.step({views[1]: at(115)}) == {views[1]: {1: 1}}


def test_step_reads_while_it_writes(start, tmp_path):
    """Both directions carry more than the socket and the daemon will hold."""
    daemon = start(listen=f"unix:{tmp_path}/s", limits={"unsent_size": 64 << 10})
    with lodd.connect(daemon.address, timeout=20) as client:
        client.publish("row", row(3000, spacing=0))
        views = [client.open_view("row") for _ in range(100)]
        camera = {"cameras": [at(0, lens=LENS)] * 200}
        changes = client.step(dict.fromkeys(views, camera))
    assert [len(each) for each in changes.values()] == [3000] * 100


def test_a_refused_send_is_raised_by_the_views_next_call(client, view):
    with pytest.raises(lodd.RequestError, match="position"):
        view.send(at(float("nan")))
        list(view.changes(timeout=10))
    assert view.camera(at(0)) == {0: 0, 1: 2}


def test_dropping_a_scene_closes_its_views(client, view):
    view.send(at(0))
    client.drop("row")
    assert list(view.changes()) == [{0: 0, 1: 2}]
    with pytest.raises(lodd.ViewClosed, match="dropped"):
        view.camera(at(0))
    view.close()


def test_a_watcher_follows_and_cannot_steer(view, other):
    view.camera(at(0))
    watcher = other.watch("player")
    assert next(watcher.changes(timeout=10)) == {0: 0, 1: 2}
    view.camera(at(100))
    other.ping()
    assert watcher.selections == view.selections == {0: 2, 1: 0}
    with pytest.raises(lodd.RequestError):
        watcher.camera(at(0))
    view.close()
    assert list(watcher.changes()) == [{0: 2, 1: 0}]
    assert watcher.closed == "closed"


def test_resuming_keeps_hysteresis_and_goes_on_from_the_old_selections(client, view, other):
    view.camera(at(0))
    view.camera(at(11))
    client.close()
    resumed = other.resume(view)
    assert resumed.camera(at(11.5)) == {}
    assert resumed.selections == {0: 0, 1: 2}


def test_resuming_by_secret_takes_the_view_over(client, view, other):
    view.camera(at(0))
    resumed = other.resume(view.secret)
    assert next(resumed.changes(timeout=10)) == {0: 0, 1: 2}
    with pytest.raises(lodd.ViewClosed, match="resumed"):
        view.camera(at(0))
    with pytest.raises(ValueError, match="another client"):
        client.step({resumed: at(0)})
