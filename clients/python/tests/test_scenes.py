import numpy as np
import pytest

import lodd
from rows import LENS, at, row


def names(client):
    return [entry["scene"] for entry in client.scenes()]


def position(client, key):
    return client.get("row", roots=[key])["roots"][0].get("position", [0, 0, 0])


def test_register_get_list_and_drop(client):
    first = client.register("row", **row(3), meta={"up_axis": "Z"})
    second = client.register("row", remove=[0, "/Row/Thing1"])
    assert (first["roots"], second["roots"]) == (3, 1)
    assert second["revision"] > first["revision"]
    page = client.get("row")
    assert (page["meta"], page["roots"]) == ({"up_axis": "Z"}, row(3)["roots"][2:])
    client.replace("renamed", "row")
    assert names(client) == ["renamed"]
    client.drop("renamed")
    assert names(client) == []
    assert client.stats()["connections"] == 1


def test_an_error_carries_the_code_and_message_and_the_connection_goes_on(client):
    with pytest.raises(lodd.RequestError) as refused:
        client.register("row", roots=[{"path": "/a", "items": 2, "heuristics": ["tre"]}])
    assert refused.value.code == "bad_request"
    assert refused.value.message == 'roots[0].heuristics[0]: no heuristic named "tre"'
    assert refused.value.place == ("roots", 0, "heuristics", 0)
    with pytest.raises(TypeError, match="cannot send"):
        client.register("row", meta={"when": object()})
    assert names(client) == []


def test_a_scene_larger_than_a_message_is_published_and_exported(start):
    document = row(5000, data="x" * 50)
    document["meta"] = {"up_axis": "Y"}
    document["heuristics"] |= {f"h{n}": document["heuristics"]["near"] for n in range(2500)}
    document["overrides"] = {f"/Row/Thing{n}": {"mode": "noLOD"} for n in range(2500)}
    document["assets"] = {f"a{n}": {"items": 1, "heuristics": [f"h{n}"]} for n in range(2500)}
    document["roots"][0] = {"path": "/Row/Thing0", "id": 0, "asset": "a2499", "position": [1, 2, 3]}
    counts = []
    with lodd.connect(start(limits={"message_size": 64 << 10}).address) as client:
        streamed = document | {"roots": iter(document["roots"])}
        assert client.publish("row", streamed, progress=counts.append)["roots"] == 5000
        exported = client.export("row")
        with pytest.raises(lodd.RequestError, match=r"limit: scene\.register: \d+ bytes"):
            client.register("row", **document)
        assert names(client) == ["row"]
    exported["roots"].sort(key=lambda root: root["id"])
    assert exported == document
    assert sum(counts) == 5000


def test_a_viewer_sees_nothing_of_a_scene_until_all_is_published(client, other):
    client.publish("row", row(2))
    view = other.open_view("row")
    view.camera(at(0))
    seen = []
    client.publish("row", row(4500), progress=lambda _: seen.append(view.camera(at(0))))
    assert seen == [{}, {}, {}]
    changes = view.camera(at(0))
    assert changes.reset
    assert changes == dict.fromkeys(range(2, 4500), 2)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"heuristics": ["nothing"]}, r"roots\[4321\]\.heuristics\[0\]"),
        (
            {"path": "/Row/Thing5", "id": 5},
            r"roots\[4321\]\.path: .* is also the path of an earlier root",
        ),
    ],
)
def test_a_failed_publish_names_the_place_and_leaves_the_old_scene(client, fault, message):
    client.publish("row", row(2))
    document = row(7000)
    document["roots"][4321] |= fault
    with pytest.raises(lodd.RequestError, match=message):
        client.publish("row", document)
    assert [(entry["scene"], entry["roots"]) for entry in client.scenes()] == [("row", 2)]


def test_publish_passes_over_a_files_schema_and_refuses_a_misspelt_section(client):
    assert client.publish("row", row(1) | {"$schema": "scene.schema.json"})["roots"] == 1
    with pytest.raises(lodd.RequestError, match='unknown key "root"'):
        client.publish("row", {"root": []})


def test_move_takes_arrays_of_any_type_and_layout(client):
    client.publish("row", row(3))
    columns = np.arange(9, dtype=">f4").reshape(3, 3).T
    assert client.move("row", np.array([2, 9, 0]), positions=columns)["missing"] == [9]
    assert (position(client, 2), position(client, 0)) == ([0, 3, 6], [2, 5, 8])

    transform = np.identity(4)
    transform[3, :3] = 7, 8, 9
    client.move("row", np.array(["/Row/Thing1"]), transforms=[transform])
    assert position(client, 1) == [7, 8, 9]
    client.move("row", [np.int64(1)], positions=[1, 2, 3])
    assert position(client, 1) == [1, 2, 3]
    assert client.move("row", np.arange(0), positions=np.empty((0, 3)))["missing"] == []


def test_move_refuses_arrays_that_would_be_misread(client):
    client.publish("row", row(2))
    with pytest.raises(ValueError, match=r"expected the shape \(2, 3\), not \(3, 2\)"):
        client.move("row", [0, 1], positions=np.zeros((3, 2)))
    for wraps in (-1, 2**32):
        with pytest.raises(ValueError, match="an id lies between"):
            client.move("row", np.array([wraps]), positions=[0, 0, 0])


def test_assets_are_registered_read_followed_and_removed(client, other):
    far = {"type": "distance", "thresholds": [10, 30], "vanish": True}
    buoy = {"items": 2, "uris": [["hull.glb", "lamp.glb"], None], "heuristics": [far]}
    client.register("sea", assets={"buoy": buoy}, roots=[{"path": "/Buoy", "asset": "buoy"}])
    assert client.get("sea", roots=["/Buoy"])["assets"] == {"buoy": buoy}
    assert client.evaluate("sea", at(50)) == {"/Buoy": "none"}
    with other.follow("sea") as follower:
        revision = client.register("sea", assets={"buoy": {"items": 1}})["revision"]
        assert next(follower.edits(timeout=10)) == lodd.Edits(revision)
    assert client.evaluate("sea", at(50)) == {"/Buoy": 0}
    client.register("sea", remove=["/Buoy"], assets={"buoy": None})
    assert "assets" not in client.export("sea")


def test_screen_error_follows_the_lens_and_the_view(client):
    error = {"type": "screen_error", "thresholds": [1]}
    client.register("tile", roots=[{"path": "/Tile", "items": 2, "heuristics": [error]}])

    def level(height, **options):
        camera = {"position": (0, 0, 50), "lens": LENS | {"height": height}}
        return client.evaluate("tile", camera, **options)["/Tile"]

    assert [level(900), level(1000), level(1000, max_error=18)] == [1, 0, 1]


def test_owned_roots_go_with_their_connection(client, other):
    client.publish("row", row(1))
    other.register("row", roots=[{"path": "/Guest", "items": 1}], owned=True)
    with client.follow("row") as follower:
        other.close()
        assert next(follower.edits(timeout=10)).removed == {"/Guest"}
    assert client.export("row")["roots"] == row(1)["roots"]


def test_an_update_keeps_another_clients_move(client, other):
    client.publish("row", row(1, costs=[3, 2, 1]))
    other.move("row", [0], positions=[4, 5, 6])
    client.register("row", update=[{"id": np.uint32(0), "data": "wet", "costs": None}])
    assert client.get("row")["roots"] == row(1, position=[4, 5, 6], data="wet")["roots"]


def test_an_edit_can_require_a_revision(client):
    revision = client.register("row", **row(2), if_revision=0)["revision"]
    client.register("row", remove=[0], if_revision=revision)
    with pytest.raises(lodd.RequestError, match="conflict"):
        client.register("row", remove=[1], if_revision=revision)
    assert client.scenes()[0]["roots"] == 1


def test_remove_below_takes_a_path_that_is_no_root(client):
    client.publish("row", {"roots": [{"path": p, "items": 1} for p in ("/A/x", "/A/y/z", "/AB")]})
    client.register("row", remove_below=["/A"])
    assert [root["path"] for root in client.export("row")["roots"]] == ["/AB"]


def test_evaluate_leaves_no_view(client):
    client.publish("row", row(3))
    assert client.evaluate("row", at(115)) == {0: 2, 1: 1, 2: 2}
    assert client.evaluate("row", at(115, bias=2), sparse=True) == {1: 0}
    assert client.scenes()[0]["views"] == 0


def test_a_follower_hears_of_edits_merged(client, other):
    client.publish("row", row(3))
    with other.follow("row", moves=True) as follower:
        client.move("row", [0, 1], positions=np.ones((2, 3)))
        revision = client.register("row", remove=[1])["revision"]
        other.ping()
        assert list(follower.edits(timeout=0)) == [lodd.Edits(revision, {0}, {1})]
        client.publish("row", row(1))
        assert next(follower.edits(timeout=10)).reset
    assert list(follower.edits()) == []


def test_views_and_followers_keep_meta_current(client, other):
    client.publish("row", row(1) | {"meta": {"v": 1}})
    view = other.open_view("row", name="player")
    view.camera(at(0))
    feeds = [view, other.watch("player", scene="row"), other.follow("row")]

    def metas():
        other.ping()
        return [feed.meta for feed in feeds]

    assert metas() == [{"v": 1}] * 3
    client.register("row", meta={"v": 2})
    assert metas() == [{"v": 2}] * 3
    client.register("row", remove=[0])
    assert metas() == [{"v": 2}] * 3
    client.publish("row", row(20_000) | {"meta": {"v": 3}})  # Its snapshot comes in parts.
    assert metas() == [{"v": 3}] * 3
    client.publish("row", row(1))
    assert client.resume(view).meta == {}
    assert metas()[1:] == [{}] * 2
