"""What a restart keeps, and which state directories a daemon refuses."""

import contextlib
import json
import random
import shutil
import sqlite3

import pytest
from commands import Lodctl
from harness import CHECKOUT, wait_until
from operating import failure, reload
from stored import files_in, read_scene, read_scenes, read_world, root

FIXTURES = CHECKOUT / "tests/data/store"


@pytest.fixture
def state(tmp_path):
    return tmp_path / "not" / "yet" / "made"


@pytest.fixture
def daemon(start, state):
    return start(state_dir=state)


def refusal(state, *arguments):
    """The daemon must refuse `state`, and leave every byte of it alone."""
    before = files_in(state)
    message = failure("--listen", "127.0.0.1:0", "--state-dir", state, *arguments)
    assert files_in(state) == before
    return message


def count_writes(client):
    return client.call("stats")["store_writes"]


def without_revisions(scenes):
    return {name: scene | {"revision": None} for name, scene in scenes.items()}


@pytest.mark.threads
@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_every_field_comes_back(start, state, daemon, client, ending):
    for method, params in json.loads((FIXTURES / "calls.json").read_text()):
        client.call(method, **params)
    before = read_scenes(client)
    assert len(before) == 3
    getattr(daemon, ending)()
    assert read_scenes(start(state_dir=state).connect()) == before


@pytest.mark.parametrize(
    ("fixture", "calls"),
    [("format-1", ["calls.json"]), ("format-2", ["calls.json", "calls-2.json"])],
)
def test_a_store_of_each_format_opens(start, state, fixture, calls):
    shutil.copytree(FIXTURES / fixture, state)
    fresh = start().connect()
    for name in calls:
        for method, params in json.loads((FIXTURES / name).read_text()):
            fresh.call(method, **params)
    daemon = start(state_dir=state)
    stored = daemon.connect()
    assert without_revisions(read_scenes(stored)) == without_revisions(read_scenes(fresh))
    assert stored.call("scene.register", scene="city", roots=[root("/new")])["roots"] > 1
    daemon.stop()
    with contextlib.closing(sqlite3.connect(state / "scenes.db")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (2,)


def test_custom_types_named_screen_error_stay_custom(start, state):
    shutil.copytree(FIXTURES / "format-1-screen-error", state)
    named = {
        "camel": {"type": "screenError", "thresholds": [1]},
        "fields": {"type": "screen_error", "pixels": 4, "thresholds": [1]},
        "values": {"type": "screen_error", "thresholds": [2, 1]},
    }
    daemon = start(state_dir=state)
    lodctl = Lodctl(daemon.address)
    for scene in [daemon.connect().call("scene.get", scene="s"), lodctl.json("export", "s")]:
        assert scene["heuristics"] == named
        assert scene["roots"][0]["heuristics"] == [*named, {"type": "screen_error", "outside": 7}]
    assert lodctl.json("evaluate", "s", "--position", "0,0,0", "--fov", 60) == {"/a": 1}


def test_only_scenes_kept_on_disk_are_stored(start, state, daemon, client):
    for keep in ("disk", "memory", "connection"):
        client.call("scene.register", scene=keep, keep=keep, roots=[root(f"/kept-in-{keep}")])
    daemon.kill()
    written = b"".join(files_in(state).values())
    assert b"/kept-in-disk" in written
    assert b"/kept-in-memory" not in written and b"/kept-in-connection" not in written
    assert list(read_scenes(start(state_dir=state).connect())) == ["disk"]


@pytest.mark.parametrize("target", [None, "disk", "memory"])
@pytest.mark.parametrize("source", ["disk", "connection"])
@pytest.mark.parametrize("keep", [None, "disk", "memory"])
def test_a_replacement_is_stored_as_its_keep_says(start, state, daemon, target, source, keep):
    client = daemon.connect()
    if target:
        client.call("scene.register", scene="city", keep=target, roots=[root("/old")])
    client.call("scene.register", scene="next", keep=source, roots=[root("/new")])
    client.call("scene.move", scene="next", roots=["/new"], positions=[7, 0, 0])
    client.call("scene.replace", scene="city", keep=keep, **{"from": "next"})
    client.call("scene.register", scene="city", roots=[root("/later")])
    daemon.kill()
    expected = {"city": {"/new": (7, None), "/later": (0, None)}}
    is_stored = (keep or target or "disk") == "disk"
    assert read_world(start(state_dir=state).connect()) == (expected if is_stored else {})


@pytest.mark.parametrize("ending", ["stop", "nothing", "an edit"])
def test_moves_reach_the_disk(start, state, daemon, client, ending):
    client.call("scene.register", scene="s", roots=[root("/bus"), root("/bus/near/rider", 1)])
    files, writes = files_in(state), count_writes(client)
    client.call("scene.move", scene="s", roots=["/bus"], positions=[10, 0, 0])
    if ending == "stop":
        daemon.stop()
    elif ending == "nothing":
        # The files first, since a request might be what prompts the write.
        wait_until(lambda: files_in(state) != files, "the write to begin")
        wait_until(lambda: count_writes(client) > writes, "the write to end")
    else:  # one that the move has made needless
        client.call("scene.register", scene="s", roots=[root("/bus", 10)])
    daemon.kill()
    world = read_world(start(state_dir=state).connect())
    assert world == {"s": {"/bus": (10, None), "/bus/near/rider": (11, None)}}


def test_a_move_of_nothing_leaves_the_revision_as_it_was_answered(start, state, daemon, client):
    client.call("scene.register", scene="s", roots=[root("/a")])
    revision = client.call("scene.move", scene="s", roots=["/b"], positions=[1, 2, 3])["revision"]
    daemon.stop()
    assert read_scene(start(state_dir=state).connect(), "s")["revision"] == revision


@pytest.mark.threads
def test_a_crash_leaves_a_crowd_as_it_was_at_one_tick(start, state, daemon, client):
    ids = list(range(10000))
    client.call("scene.register", scene="s", roots=[root(f"/{n}", id=n) for n in ids])
    ticks = {}
    writes = count_writes(client)

    def move_and_see_two_writes():
        tick = len(ticks) + 1
        moved = client.call("scene.move", scene="s", roots=ids, positions=[tick, 0, 0] * len(ids))
        ticks[moved["revision"]] = tick
        return count_writes(client) >= writes + 2

    wait_until(move_and_see_two_writes, "moves to be written while more keep coming")
    daemon.kill()
    scene = read_scene(start(state_dir=state).connect(), "s")
    assert {each["position"][0] for each in scene["roots"].values()} == {ticks[scene["revision"]]}


def test_a_publisher_may_hang_up_on_its_replacement(start, state, daemon, client):
    publisher = daemon.connect()
    roots = [root(f"/{n}", data=bytes(1000)) for n in range(8000)]
    publisher.call("scene.register", scene="s~1", keep="connection", roots=roots)
    publisher.notify("scene.replace", scene="s", **{"from": "s~1"})
    publisher.close()
    wait_until(lambda: [each["scene"] for each in client.call("scene.list")] == ["s"])
    daemon.kill()
    assert start(state_dir=state).connect().call("scene.list")[0]["roots"] == len(roots)


def test_revisions_grow_even_if_the_clock_goes_back(start, state, daemon):
    daemon.stop()
    far_ahead = 2**52
    with contextlib.closing(sqlite3.connect(state / "scenes.db")) as database, database:
        database.execute("UPDATE state SET revision_bound = ?", [far_ahead])
    revisions = [far_ahead]
    for ending in ("kill", "stop", "kill", "stop"):
        daemon = start(state_dir=state)
        client = daemon.connect()
        for edit in range(3):
            result = client.call("scene.register", scene="s", keep="memory", meta={"n": edit})
            revisions.append(result["revision"])
        getattr(daemon, ending)()
    assert revisions == sorted(set(revisions)) and revisions[-1] < 2**53


def test_lowered_limits_refuse_nothing_that_is_stored(start, state, daemon, client):
    for name in "abc":
        client.call("scene.register", scene=name, roots=[root("/one"), root("/one/near/two")])
    before = read_scenes(client)
    daemon.stop()
    limits = {"scenes": 1, "roots": 1, "depth": 1, "items": 1}
    client = start(state_dir=state, config={"limits": limits}).connect()
    assert read_scenes(client) == before
    assert client.refusal("scene.register", scene="a", roots=[root("/three")]).code == "limit"
    assert client.call("scene.register", scene="a", remove=["/one"])["roots"] == 0


def test_a_second_daemon_is_refused(state, daemon, client):
    client.call("scene.register", scene="s", roots=[root("/a")])
    with daemon.paused():  # or its own upkeep of the store might change the files meanwhile
        message = refusal(state)
    assert str(state)[:80] in message and "in use by another lodd" in message
    client.call("scene.register", scene="s", roots=[root("/b")])


def test_state_is_for_its_owner_alone(state, client):
    client.call("scene.register", scene="s")
    assert [path.stat().st_mode & 0o077 for path in (state, *state.iterdir())] == [0] * 4


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("PRAGMA user_version = 3", "format 3, from a newer lodd"),
        ("PRAGMA application_id = 7", "not lodd's"),
        ("DROP TABLE records", "damaged"),
        ("DELETE FROM state", "damaged"),
        ("DELETE FROM scenes", "a scene is missing"),
        ("UPDATE scenes SET name = 't'", "wrong checksum"),
        ("DELETE FROM records WHERE number = 0", 'scene "s" is missing or altered'),
        ("DELETE FROM records WHERE number = 1", 'scene "s" is missing or altered'),
        ("UPDATE records SET body = x'80'", 'scene "s" is missing or altered'),
    ],
)
def test_a_store_with_wrong_contents_is_refused(state, daemon, client, statement, cause):
    for path in ("/a", "/b"):
        client.call("scene.register", scene="s", roots=[root(path)])
    daemon.stop()
    with contextlib.closing(sqlite3.connect(state / "scenes.db")) as database, database:
        database.execute(statement)
    assert cause in refusal(state)


DAMAGE = {
    "missing": lambda data: None,
    "empty": lambda data: b"",
    "noise": lambda data: random.Random(1).randbytes(len(data)),
    "cut short": lambda data: data[: len(data.rstrip(b"\0")) // 2],
    "one letter": lambda data: data.replace(b"/tower-50", b"/tower-5o"),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize(("ending", "file"), [("stop", "scenes.db"), ("kill", "scenes.db-wal")])
def test_a_damaged_file_is_refused(state, daemon, client, ending, file, damage):
    roots = [root(f"/tower-{n}", data=bytes(1000)) for n in range(100)]
    client.call("scene.register", scene="s", roots=roots)
    getattr(daemon, ending)()
    damaged = DAMAGE[damage]((state / file).read_bytes())
    (state / file).unlink()
    if damaged is not None:
        (state / file).write_bytes(damaged)
    assert "the store is damaged" in refusal(state)


def test_an_operator_may_accept_the_loss_of_the_latest_writes(start, state, daemon, client):
    client.call("scene.register", scene="old")
    daemon.stop()
    daemon = start(state_dir=state)
    daemon.connect().call("scene.register", scene="new")
    daemon.kill()
    (state / "scenes.db-wal").unlink()
    assert 'delete the file "lock"' in refusal(state)
    (state / "lock").unlink()
    assert list(read_scenes(start(state_dir=state).connect())) == ["old"]


def test_a_file_where_the_directory_belongs_is_refused(tmp_path):
    (tmp_path / "file").write_text("mine")
    message = failure("--listen", "127.0.0.1:0", "--state-dir", tmp_path / "file")
    assert "Not a directory" in message


@pytest.fixture
def scene_file(tmp_path):
    path = tmp_path / "city.json"
    path.write_text(json.dumps({"roots": [root("/from-file")]}))
    return path


def test_a_scene_from_a_file_takes_no_edits_and_is_not_stored(start, state, scene_file):
    daemon = start("--scene", f"city={scene_file}", state_dir=state)
    client = daemon.connect()
    client.call("scene.register", scene="other")
    before = read_scenes(client)
    for method, params in [
        ("scene.register", {"scene": "city", "roots": [root("/a")]}),
        ("scene.move", {"scene": "city", "roots": ["/from-file"], "positions": [1, 2, 3]}),
        ("scene.replace", {"scene": "city", "from": "other"}),
        ("scene.replace", {"scene": "other", "from": "city"}),
        ("scene.drop", {"scene": "city"}),
    ]:
        refused = client.refusal(method, **params)
        assert refused.code == "conflict" and "comes from a file" in refused.message
    assert read_scenes(client) == before
    daemon.stop()
    assert list(read_scenes(start(state_dir=state).connect())) == ["other"]


def test_a_file_never_takes_the_place_of_a_stored_scene(start, state, scene_file):
    daemon = start(state_dir=state, config={})
    client = daemon.connect()
    client.call("scene.register", scene="city", roots=[root("/from-client")])
    before = read_scenes(client)

    daemon.config_path.write_text(json.dumps({"scenes": {"city": str(scene_file)}}))
    assert "reload failed" in reload(daemon)
    assert read_scenes(client) == before
    daemon.stop()

    arguments = ("--listen", "127.0.0.1:0", "--state-dir", state, "--scene", f"city={scene_file}")
    assert '"city"' in failure(*arguments)
    assert read_scenes(start(state_dir=state).connect()) == before
