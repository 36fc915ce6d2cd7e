"""The scene methods, with the store on so that edits take their longer road."""

import struct

import pytest
from harness import wait_until
from scenes import NEAR, at, heap, register, root, street


@pytest.fixture
def daemon(start, tmp_path):
    return start(state_dir=tmp_path / "state")


def pages(client, cursor=None, **params):
    while True:
        page = client.call("scene.get", scene="s", cursor=cursor, **params)
        yield page
        if (cursor := page["cursor"]) is None:
            return


def positions(client):
    roots = (each for page in pages(client) for each in page["roots"])
    return {each["path"]: each.get("position", [0, 0, 0])[0] for each in roots}


def names(client):
    return [each["scene"] for each in client.call("scene.list")]


def test_register_adds_replaces_and_removes(client):
    first = street(client)
    assert first["roots"] == 3
    second = register(client, [root("/b", 5), root("/d", 7)], remove=["/a", "/absent"])
    assert second["roots"] == 3
    assert first["revision"] < second["revision"] < 2**53
    assert positions(client) == {"/b": 5, "/c": 30, "/d": 7}


def test_registering_what_is_there_changes_nothing(client):
    first = street(client)
    client.call("scene.follow", scene="s")
    assert street(client) == first
    assert client.take("edited") == []


TRANSPOSED = [1, 0, 0, 5, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]


@pytest.mark.parametrize(
    ("edit", "code", "place"),
    [
        ({"roots": [root("/d"), root("/e", heuristics=["tre"])]}, None, "roots[1].heuristics[0]"),
        (
            {"roots": [root("/d", position=None, transform=TRANSPOSED)]},
            "bad_request",
            "roots[0].transform",
        ),
        ({"heuristics": {"h": NEAR | {"thresholds": [2, 1]}}}, "bad_request", "thresholds"),
        ({"heuristics": {"near": None}}, "conflict", "near"),
        ({"roots": [root("/b", id=4)]}, "conflict", "roots[0]"),
        ({"keep": "memory"}, "conflict", "keep"),
    ],
)
def test_a_bad_edit_applies_none_of_itself(client, edit, code, place):
    street(client)
    before = list(pages(client))
    refused = client.refusal("scene.register", scene="s", remove=["/a"], **edit)
    assert place in refused.message and code in (None, refused.code)
    assert list(pages(client)) == before


def test_a_failed_first_edit_creates_no_scene(client):
    client.refusal("scene.register", scene="s", roots=[root("/a")])
    assert names(client) == []
    assert client.call("stats")["scenes"] == 0


def test_revisions_never_repeat_for_a_name(start):
    revisions = []
    for _ in range(2):
        daemon = start()
        client = daemon.connect()
        revisions.append(street(client)["revision"])
        client.call("scene.drop", scene="s")
        revisions.append(street(client)["revision"])
        daemon.kill()
    assert revisions == sorted(set(revisions))


def test_editors_of_one_scene_take_turns(daemon, client):
    street(client)
    client.call("scene.follow", scene="s", moves=True)
    editors = [daemon.connect() for _ in range(5)]
    for number, editor in enumerate(editors):
        for path in (f"/e{number}/{step}" for step in range(8)):
            editor.send(editor.request("scene.register", scene="s", roots=[root(path)]))
            editor.send(editor.request("scene.move", scene="s", roots=[path], positions=at(3)))
    results = [editor.response() for editor in editors for _ in range(16)]
    assert not any(result.get("missing") for result in results)
    assert list(positions(client).values()).count(3) == 40
    heard = [edited["revision"] for edited in client.take("edited")]
    assert heard == sorted(result["revision"] for result in results)
    assert len(set(heard)) == 80


def test_move_takes_lists_or_binary_and_names_the_missing(client):
    register(client, [root("/a", id=7), root("/b")])
    moved = client.call("scene.move", scene="s", roots=["/b", "/z", 8], positions=at(4) * 3)
    assert moved["missing"] == ["/z", 8]
    matrix = struct.pack("<16d", 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 9, 0, 0, 1)
    again = client.call("scene.move", scene="s", roots=struct.pack("<I", 7), transforms=matrix)
    assert again["missing"] == [] and again["revision"] > moved["revision"]
    assert positions(client) == {"/a": 9, "/b": 4}
    idle = client.call("scene.move", scene="s", roots=["/z"], positions=at(1))
    assert idle == {"revision": again["revision"], "missing": ["/z"]}


def test_get_gives_back_a_document_that_registers_the_same(client):
    overrides = {"/b": {"mode": "indexedLOD", "index": 1.5}}
    roots = [root("/a", 2, id=3, data={"asset": "oak"}), root("/b", 4, heuristics=[NEAR])]
    revision = register(client, roots, meta={"up_axis": "Y"}, overrides=overrides)["revision"]
    (page,) = pages(client)
    assert (page.pop("revision"), page.pop("cursor")) == (revision, None)
    assert page["meta"] == {"up_axis": "Y"} and page["overrides"] == overrides
    assert sorted(page["roots"], key=lambda each: each["path"]) == roots
    assert client.call("scene.register", scene="s", **page)["revision"] == revision


def test_get_of_named_roots_brings_their_heuristics(client):
    register(client, [root("/a", id=3), root("/b")])
    client.call("scene.register", scene="s", heuristics={"unused": NEAR})
    page = client.call("scene.get", scene="s", roots=[3, "/absent"])
    assert [each["path"] for each in page["roots"]] == ["/a"]
    assert (page["heuristics"], page["cursor"]) == ({"near": NEAR}, None)


def test_a_cursor_yields_each_untouched_root_once_through_edits(client):
    paths = heap(client, 100)
    seen = []
    for number, page in enumerate(pages(client, limit=7)):
        assert len(page["roots"]) <= 7
        seen += [each["path"] for each in page["roots"]]
        if number < 10:
            register(client, [root(f"/new{number}")], remove=[paths.pop(number * 5)])
    assert sorted(path for path in seen if path in paths) == sorted(paths)


def test_pages_are_bounded_in_size_whatever_they_hold(client):
    heuristics = {f"{'h' * 1000}{number}": NEAR for number in range(600)}
    overrides = {f"/{'o' * 1000}{number}": {"mode": "noLOD"} for number in range(600)}
    client.call("scene.register", scene="s", heuristics=heuristics, overrides=overrides)
    paths = heap(client, 600, padding=1000)
    got = list(pages(client, limit=10**6))
    assert max(len(repr(page)) for page in got) < 300_000
    assert sorted(name for page in got for name in page["heuristics"]) == [
        *sorted(heuristics),
        "near",
    ]
    assert sorted(path for page in got for path in page["overrides"]) == sorted(overrides)
    assert sorted(each["path"] for page in got for each in page["roots"]) == sorted(paths)


def test_a_cursor_does_not_survive_a_replace(client):
    street(client)
    cursor = client.call("scene.get", scene="s", limit=1)["cursor"]
    assert cursor < 2**53
    street(client, "t")
    client.call("scene.replace", **{"scene": "s", "from": "t"})
    assert client.refusal("scene.get", scene="s", cursor=cursor).code == "conflict"
    assert client.refusal("scene.get", scene="s", cursor=5).code == "bad_request"


def test_replace_gives_views_a_snapshot_and_followers_a_reset(daemon, client):
    street(client)
    view = client.open_view("s")
    client.look(view, at(0), seq=4)
    client.call("scene.follow", scene="s")
    publisher = daemon.connect()
    register(publisher, [root("/new", 15)], "staged", keep="connection")
    staged_view = publisher.open_view("staged")
    result = publisher.call("scene.replace", **{"scene": "s", "from": "staged"})
    assert result["roots"] == 1
    assert publisher.wait_for("closed") == {"view": staged_view, "reason": "dropped"}
    publisher.close()

    client.call("ping")
    (first, edited), (second, changes) = client.notifications
    assert (first, edited["reset"], edited["revision"]) == ("edited", True, result["revision"])
    assert (second, changes["reset"], changes["seq"]) == ("changes", True, 4)
    assert client.selections[view] == {"/new": 1}
    wait_until(lambda: client.call("stats")["connections"] == 1)
    assert names(client) == ["s"]


@pytest.mark.parametrize(
    ("old", "given", "result"),
    [
        (None, None, "disk"),
        (None, "connection", "connection"),
        ("memory", None, "memory"),
        ("connection", None, "connection"),
        ("connection", "disk", "disk"),
        ("disk", "memory", "memory"),
    ],
)
def test_what_a_replacement_keeps(start, daemon, client, tmp_path, old, given, result):
    if old:
        street(client, keep=old)
    register(client, [root("/new")], "t", keep="connection")
    client.call("scene.replace", **{"scene": "s", "from": "t", "keep": given})
    assert [each["keep"] for each in client.call("scene.list")] == [result]
    daemon.kill()
    after = start(state_dir=tmp_path / "state").connect().call("scene.list")
    assert [each["roots"] for each in after] == ([1] if result == "disk" else [])


def test_a_connections_scene_goes_with_it(daemon, client):
    creator = daemon.connect()
    street(creator, keep="connection")
    view = client.open_view("s")
    creator.close()
    assert client.wait_for("closed") == {"view": view, "reason": "dropped"}
    assert names(client) == []


def test_drop_closes_views_and_resets_followers(client):
    street(client)
    view = client.open_view("s")
    client.call("scene.follow", scene="s")
    assert client.call("scene.drop", scene="s") is None
    assert client.take("closed") == [{"view": view, "reason": "dropped"}]
    assert [edited["reset"] for edited in client.take("edited")] == [True]
    assert client.refusal("view.camera", view=view, position=at(0)).code == "not_found"
    stats = client.call("stats")
    assert [stats[key] for key in ("roots", "views", "followers", "scene_memory_bytes")] == [0] * 4


def test_list_is_sorted_and_counts_views(client):
    revisions = {name: street(client, name)["revision"] for name in ("b", "ab", "a")}
    client.open_view("b", name="pilot")
    client.open_view("b")
    assert names(client) == ["a", "ab", "b"]
    assert client.call("scene.list")[2] == {
        "scene": "b",
        "roots": 3,
        "views": 2,
        "revision": revisions["b"],
        "keep": "disk",
        "names": ["pilot"],
        "domains": ["imaging"],
    }


def test_followers_hear_of_edits_before_their_changes(daemon, client):
    revision = street(client)["revision"]
    view = client.open_view("s")
    client.look(view, at(0))
    assert client.call("scene.follow", scene="s") == {"revision": revision}
    result = register(daemon.connect(), [root("/d", id=5), root("/b", 15)], remove=["/a"])
    client.call("ping")
    assert [name for name, _ in client.notifications] == ["edited", "changes"]
    assert client.take("edited") == [
        {"scene": "s", "revision": result["revision"], "roots": [5], "removed": ["/a"]}
    ]


def test_followers_hear_of_moves_only_on_request(client):
    register(client, [root("/a", items=["near", "far"]), root("/a/near/b")])

    def heard(x):
        client.call("scene.move", scene="s", roots=["/a"], positions=at(x))
        return [sorted(edited["roots"]) for edited in client.take("edited")]

    client.call("scene.follow", scene="s")
    assert heard(1) == []
    client.call("scene.follow", scene="s", moves=True)
    assert heard(2) == [["/a", "/a/near/b"]]
    client.call("scene.follow", scene="s", stop=True)
    assert heard(3) == []


def test_a_long_report_comes_in_several_notifications(client):
    street(client)
    client.call("scene.follow", scene="s")
    paths = heap(client, 1500, padding=1000)
    reports = client.take("edited")
    assert len(reports) > 1 and len({each["revision"] for each in reports}) == 1
    assert sorted(key for each in reports for key in each["roots"]) == sorted(paths)


def test_evaluate_keeps_no_state(client):
    street(client)
    view = client.open_view("s", hysteresis={"distance": 5})
    client.look(view, at(0))
    result = client.call("scene.evaluate", scene="s", camera={"position": at(28)}, sparse=True)
    assert dict(zip(result["roots"], result["lods"], strict=True)) == {"/b": 1, "/c": 0}
    assert client.look(view, at(0)) == {}
    assert client.call("stats")["views"] == 1


def test_results_that_would_not_fit_a_message_are_refused(start):
    client = start(config={"limits": {"message_size": 4096}}).connect()
    for number in range(10):
        register(client, [root(f"/{'x' * 1000}{number}", id=None)])
    refused = client.refusal("scene.evaluate", scene="s", camera={"position": at(0)})
    assert refused.code == "limit" and "sparse" in refused.message
    assert client.call("scene.evaluate", scene="s", camera={"position": at(99)}, sparse=True) == {
        "roots": [],
        "lods": [],
    }
    register(client, [root("/a", id=1, data="d" * 3000)])
    assert client.refusal("scene.get", scene="s", roots=[1, 1]).code == "limit"
