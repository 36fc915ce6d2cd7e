"""Assets, through the protocol, files and the store."""

import json

import jsonschema
import pytest
from commands import Lodctl, offline
from harness import CHECKOUT
from operating import reload, write
from stored import read_scene

SCHEMA = json.loads((CHECKOUT / "proto" / "scene.schema.json").read_text())
ORIGIN = [0, 0, 0]
NEAR = {"type": "distance", "thresholds": [10]}
FAR = {"type": "distance", "thresholds": [50], "vanish": True}
TREE = {
    "items": ["full", "card"],
    "costs": [900, 2],
    "uris": [["trunk.glb", "crown.glb"], None],
    "heuristics": ["near"],
    "default_index": 1,
}
ROCK = {"items": 1, "heuristics": [FAR]}
OAK = {"path": "/oak", "asset": "tree", "position": [5, 0, 0], "data": {"age": 90}}
ELM = {"path": "/elm", "asset": "tree", "position": [20, 0, 0]}
STONE = {"path": "/oak/full/stone", "id": 7, "asset": "rock", "position": [5, 0, 0]}
PARK = {
    "heuristics": {"near": NEAR},
    "assets": {"tree": TREE, "rock": ROCK, "spare": {"items": 3}},
    "roots": [OAK, ELM, STONE],
}


@pytest.fixture
def park(client):
    client.call("scene.register", scene="s", **PARK)


def assert_holds(client, document, name="s"):
    scene = read_scene(client, name)
    assert (scene["heuristics"], scene["assets"]) == (document["heuristics"], document["assets"])
    assert scene["roots"] == {root["path"]: root for root in document["roots"]}


def test_they_come_back_as_given(client, park):
    assert_holds(client, PARK)
    revision = read_scene(client, "s")["revision"]
    assert client.call("scene.register", scene="s", **PARK)["revision"] == revision


def test_roots_by_key_come_with_what_they_use(client, park):
    page = client.call("scene.get", scene="s", roots=["/elm", "/oak"])
    assert (page["assets"], page["heuristics"]) == ({"tree": TREE}, {"near": NEAR})
    page = client.call("scene.get", scene="s", roots=[7, "/absent"])
    assert (page["roots"], page["assets"], page["heuristics"]) == ([STONE], {"rock": ROCK}, {})


def test_a_cursor_gives_each_untouched_asset_once_and_before_the_roots(client):
    assets = {f"a{at}": {"items": 1, "uris": [f"{at:010000}"]} for at in range(100)}
    client.call("scene.register", scene="s", assets=assets, roots=[{"path": "/r", "asset": "a0"}])
    pages = [client.call("scene.get", scene="s")]
    first = next(name for name in pages[0]["assets"] if name != "a0")
    client.call("scene.register", scene="s", assets={first: None, "new": ROCK})
    while pages[-1]["cursor"] is not None:
        pages.append(client.call("scene.get", scene="s", cursor=pages[-1]["cursor"]))
    names = [name for page in pages for name in page.get("assets", {}) if name != "new"]
    assert len(pages) > 3 and sorted(names) == sorted(assets)
    assert not any(page["roots"] for page in pages[:-1])


def test_changing_one_changes_its_roots(client, park):
    view = client.open_view("s", lockstep=True)
    assert client.look(view, ORIGIN) == {"/oak": 0, "/elm": 1, 7: 0}
    client.call("scene.register", scene="s", assets={"tree": TREE | {"heuristics": [FAR]}})
    assert client.look(view, ORIGIN) == {"/elm": 0}
    client.call("scene.register", scene="s", assets={"tree": TREE | {"items": ["card", "full"]}})
    assert client.look(view, ORIGIN) == {"/elm": 1, 7: None}


def test_only_a_real_change_restarts_hysteresis(client, park):
    view = client.open_view("s", lockstep=True, hysteresis={"distance": 3})
    client.look(view, ORIGIN)
    client.call("scene.register", scene="s", assets={"tree": TREE})
    assert client.look(view, [-6, 0, 0]) == {}
    client.call("scene.register", scene="s", assets={"tree": TREE | {"costs": [800, 2]}})
    assert client.look(view, [-6, 0, 0]) == {"/oak": 1, 7: None}


def test_a_follower_hears_of_it(client, park):
    client.call("scene.follow", scene="s")
    revision = client.call("scene.register", scene="s", assets={"rock": {"items": 2}})["revision"]
    edited = {"scene": "s", "revision": revision, "roots": [], "removed": [], "assets": True}
    assert client.wait_for("edited") == edited


@pytest.mark.parametrize(
    ("edit", "code", "message"),
    [
        (
            {"roots": [ELM | {"asset": "bush"}]},
            "bad_request",
            'roots[0].asset: no asset named "bush"',
        ),
        ({"roots": [ELM | {"items": 2}]}, "bad_request", "roots[0].items"),
        ({"roots": [ELM | {"costs": [1, 1]}]}, "bad_request", "roots[0].costs"),
        ({"assets": {"tree": None}}, "conflict", "assets.tree"),
        ({"heuristics": {"near": None}}, "conflict", "heuristics.near"),
        ({"assets": {"tree": {"items": ["card"]}}}, "bad_request", "/oak/full/stone"),
        ({"assets": {"new": {}}}, "bad_request", "assets.new.items: missing"),
        ({"assets": {"": ROCK}}, "bad_request", "assets"),
        ({"assets": {"new": ROCK | {"position": ORIGIN}}}, "bad_request", "assets.new.position"),
        ({"assets": {"new": ROCK | {"asset": "tree"}}}, "bad_request", "assets.new.asset"),
        ({"assets": {"new": TREE | {"costs": [1]}}}, "bad_request", "assets.new.costs"),
        (
            {"assets": {"new": ROCK | {"heuristics": ["x"]}}},
            "bad_request",
            "assets.new.heuristics[0]",
        ),
    ],
)
def test_a_bad_edit_changes_nothing(client, park, edit, code, message):
    edit = edit | {"assets": {"spare": None} | edit.get("assets", {})}
    refusal = client.refusal("scene.register", scene="s", **edit)
    assert refusal.code == code and message in refusal.message
    assert_holds(client, PARK)


def test_one_goes_in_the_same_edit_as_its_last_root(client, park):
    client.call("scene.register", scene="s", remove=[7], assets={"rock": None, "spare": None})
    assert_holds(client, PARK | {"assets": {"tree": TREE}, "roots": [OAK, ELM]})


def test_the_schema_agrees():
    validator = jsonschema.Draft202012Validator(SCHEMA)
    validator.validate(PARK)
    assert not validator.is_valid({"roots": [ELM | {"items": 2}]})
    assert not validator.is_valid({"assets": {"a": {}}})
    assert not validator.is_valid({"assets": {"a": ROCK | {"position": ORIGIN}}})


@pytest.mark.parametrize("name", ["park.yaml", "park.json"])
def test_export_and_publish(tmp_path, daemon, client, park, name):
    lodctl = Lodctl(daemon.address)
    lodctl("export", "s", "-o", tmp_path / name)
    lodctl("publish", tmp_path / name)
    assert_holds(client, PARK, "park")
    drawn = offline(tmp_path)("eval", tmp_path / name, "--position", "0,0,0", "--uris")
    assert drawn.split() == ["crown.glb", "trunk.glb"]


def test_more_assets_than_fit_a_message_are_published(tmp_path, daemon, client):
    assets = {f"a{at}": TREE | {"uris": [None, f"{at:0500000}"]} for at in range(36)}
    document = {"heuristics": {"near": NEAR}, "assets": assets, "roots": [ELM | {"asset": "a35"}]}
    Lodctl(daemon.address)("publish", write(tmp_path / "s.json", document))
    assert_holds(client, document)


def test_a_reload_changes_and_removes_them(tmp_path, start):
    path = write(tmp_path / "park.yaml", PARK)
    daemon = start(config={"scenes": {"s": path}})
    client = daemon.connect()
    view = client.open_view("s", lockstep=True)
    client.look(view, ORIGIN)
    changed = {"heuristics": {}, "assets": {"tree": {"items": 1}}, "roots": [OAK, ELM]}
    write(path, changed)
    assert "reloaded" in reload(daemon)
    assert client.look(view, ORIGIN) == {"/elm": 0, 7: None}
    assert_holds(client, changed)

    write(path, changed | {"assets": {}})
    assert 'roots[0].asset: this edit removes the asset "tree"' in reload(daemon)
    assert_holds(client, changed)


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_they_outlast_a_restart(tmp_path, start, ending):
    daemon = start(state_dir=tmp_path / "state")
    client = daemon.connect()
    client.call("scene.register", scene="s", **PARK)
    client.call("scene.register", scene="s", assets={"rock": TREE, "spare": None})
    getattr(daemon, ending)()
    client = start(state_dir=tmp_path / "state").connect()
    assert_holds(client, PARK | {"assets": {"tree": TREE, "rock": TREE}})
    assert client.look(client.open_view("s"), [-4, 0, 0]) == {"/oak": 0, "/elm": 1, 7: 0}
