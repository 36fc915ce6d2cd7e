"""scene.register's `update`, `remove_below` and `if_revision`."""

import pytest
from scenes import NEAR, at, register, root, street
from stored import read_scene

TURNED = [0, 1, 0, 0, -1, 0, 0, 0, 0, 0, 1, 0, 1, 2, 3, 1]
FULL = {
    "path": "/full",
    "id": 7,
    "items": ["x", "y"],
    "heuristics": ["near", {"type": "distance", "thresholds": [5]}],
    "default_index": 1,
    "costs": [9, 1],
    "uris": ["x.glb", None],
    "transform": TURNED,
    "data": {"k": 1},
}
CAR = {"items": 3, "heuristics": ["near"], "costs": [3, 2, 1]}


def edit(client, **fields):
    return client.call("scene.register", scene="s", **fields)


def roots_of(client):
    return read_scene(client, "s")["roots"]


@pytest.fixture
def scene(client):
    roots = [FULL, root("/full/x/in"), {"path": "/car", "asset": "car", "data": 1}]
    register(client, roots, assets={"car": CAR, "bus": CAR | {"costs": [6, 5, 4]}})
    return read_scene(client, "s")


@pytest.mark.usefixtures("scene")
@pytest.mark.parametrize(
    "fields",
    [
        {"data": [2]},
        {"data": None},
        {"costs": [5, 4]},
        {"costs": None, "uris": None},
        {"uris": [None, ["a", "b"]]},
        {"items": ["y", "x"]},
        {"items": ["x"], "costs": [1], "uris": None},
        {"heuristics": ["near"], "default_index": -1},
        {"transform": [2, *TURNED[1:]]},
    ],
)
def test_an_update_changes_only_what_it_names(client, fields):
    before = roots_of(client)
    edit(client, update=[{"id": 7} | fields])
    changed = {key: value for key, value in (before["/full"] | fields).items() if value is not None}
    assert roots_of(client) == before | {"/full": changed}


def test_a_position_changes_the_translation_of_that_root_alone(client, scene):
    edit(client, update=[{"path": "/full", "position": [4, 5, 6]}])
    scene["roots"]["/full"]["transform"][12:15] = [4, 5, 6]
    assert roots_of(client) == scene["roots"]


def test_an_update_keeps_another_clients_move(daemon, client, scene):
    daemon.connect().call("scene.move", scene="s", roots=["/car"], positions=at(8))
    client.call("scene.follow", scene="s")
    edit(client, update=[{"path": "/car", "data": 2}])
    assert roots_of(client)["/car"] == scene["roots"]["/car"] | {"position": at(8), "data": 2}
    assert client.wait_for("edited")["roots"] == ["/car"]


@pytest.mark.usefixtures("scene")
def test_an_update_changes_takes_and_removes_an_asset(client):
    edit(client, update=[{"path": "/car", "asset": "bus"}, {"path": "/full/x/in", "asset": "car"}])
    assert roots_of(client)["/full/x/in"] == {
        "path": "/full/x/in",
        "asset": "car",
        "position": at(0),
    }
    edit(client, update=[{"path": "/car", "asset": None, "default_index": 2}], assets={"bus": None})
    assert roots_of(client)["/car"] == root("/car", costs=[6, 5, 4], default_index=2, data=1)


def test_an_update_of_nothing_keeps_the_revision(client, scene):
    same = [{"id": 7, "data": {"k": 1}}, {"path": "/car"}]
    assert edit(client, update=same)["revision"] == scene["revision"]


@pytest.mark.parametrize(
    ("update", "others", "code", "message"),
    [
        ({"id": 8}, {}, "not_found", "update[1]: no root has the id 8"),
        ({"path": "/full/x"}, {}, "not_found", 'update[1]: no root at "/full/x"'),
        ({"path": "/car"}, {"remove": ["/car"]}, "not_found", "after this edit's removals"),
        ({"id": 7}, {"roots": [FULL]}, "bad_request", "also the path of roots[0]"),
        ({"path": "/full/x/in"}, {}, "bad_request", "also the path of update[0]"),
        ({"data": 1}, {}, "bad_request", "update[1]: name the root by either"),
        ({"path": "/full", "id": 7}, {}, "bad_request", "update[1]: name the root by either"),
        ({"id": 7, "items": 3}, {}, "conflict", 'update[1].costs: "/full" would have 2 of'),
        ({"id": 7, "uris": ["a"]}, {}, "conflict", "update[1].uris: "),
        ({"id": 7, "costs": [1, 2], "uris": ["a"]}, {}, "bad_request", "update[1].uris: "),
        ({"id": 7, "items": ["p", "q"]}, {}, "bad_request", "has no item of that name"),
        ({"id": 7, "heuristics": ["no"]}, {}, "bad_request", "update[1].heuristics[0]: "),
        ({"id": 7, "position": at(1e16)}, {}, "bad_request", "update[1]."),
        ({"id": 7, "position": at(1), "transform": TURNED}, {}, "bad_request", "not both"),
        ({"id": 7, "asset": "car", "items": 1}, {}, "bad_request", "update[1].asset: "),
        ({"id": 7, "asset": "no"}, {}, "bad_request", "update[1].asset: no asset named"),
        ({"path": "/car", "items": 1}, {}, "conflict", 'takes its levels from the asset "car"'),
        ({"path": "/car", "data": bytes(5000)}, {}, "limit", "update[1].data: "),
    ],
)
def test_a_bad_update_changes_nothing(client, scene, update, others, code, message):
    updates = [{"path": "/full/x/in", "data": 1}, update]
    refused = client.refusal("scene.register", scene="s", update=updates, meta={"a": 1}, **others)
    assert refused.code == code and message in refused.message
    assert read_scene(client, "s") == scene


@pytest.mark.parametrize(
    ("fields", "shown"),
    [
        ({"data": 1}, 0),
        ({"position": at(-1)}, 0),
        ({"costs": [3, 2, 1], "items": ["x", "y", "z"]}, 0),
        ({"asset": "car"}, 0),
        ({"heuristics": [NEAR]}, 1),
        ({"items": 4}, 1),
    ],
)
def test_an_update_keeps_hysteresis_unless_it_changes_the_levels(client, fields, shown):
    street(client, assets={"car": CAR})
    view = client.open_view("s", hysteresis={"distance": 3})
    client.look(view, at(9))
    client.look(view, at(11))
    edit(client, update=[{"path": "/a"} | fields])
    client.look(view, at(11))
    assert client.selections[view]["/a"] == shown


def test_very_many_small_updates_fit_one_edit(client):
    ids = range(50000)
    register(client, [{"path": f"/{n}", "id": n, "items": 1} for n in ids])
    edit(client, update=[{"id": n, "data": 1} for n in ids])
    assert client.call("scene.get", scene="s", roots=[ids[-1]])["roots"][0]["data"] == 1


def test_remove_below_takes_all_at_or_under_a_path(client):
    paths = ["/a/1", "/a/deep/2", "/ab", "/b", "/b/x/in", "/c"]
    register(client, [root(path, items=["x"]) for path in paths])
    edit(client, remove_below=["/a", "/b", "/a", "/absent"], roots=[root("/a/new")])
    assert set(roots_of(client)) == {"/a/new", "/ab", "/c"}
    refused = client.refusal("scene.register", scene="s", remove_below=["/c", "/a/"])
    assert refused.message.startswith("remove_below[1]: ")
    assert len(roots_of(client)) == 3
    assert edit(client, remove_below=["/"])["roots"] == 0


def test_if_revision_lets_one_of_two_rivals_win(daemon, client):
    revision = street(client)["revision"]
    rivals = [daemon.connect(), daemon.connect()]
    for number, rival in enumerate(rivals):
        update = [{"path": "/a", "data": number}]
        rival.send(rival.request("scene.register", scene="s", if_revision=revision, update=update))
    errors = [rival.receive()[2] for rival in rivals]
    winner = errors.index(None)
    assert errors[1 - winner]["code"] == "conflict"
    assert errors[1 - winner]["cause"] == f"the scene is at revision {revision + 1}, not {revision}"
    assert roots_of(client)["/a"]["data"] == winner


def test_if_revision_0_stands_for_no_scene(client):
    assert client.refusal("scene.register", scene="s", if_revision=1).code == "conflict"
    assert client.call("scene.list") == []
    edit(client, if_revision=0)
    assert client.refusal("scene.register", scene="s", if_revision=0).code == "conflict"
