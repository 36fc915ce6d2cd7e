"""A slow disk, a full disk, and each write and each allocation failed in turn."""

import contextlib
import errno
import itertools
import json
import os
import resource
import select
import shutil
import signal
import ssl
import subprocess

import pytest
from faults import Faults
from harness import TIMEOUT, Daemon, Refused, program, wait_until
from secure import certify, connect_tls, reloads
from stored import after, read_scenes, read_world, root

pytestmark = pytest.mark.plain

NEAR = {"near": {"type": "distance", "thresholds": [10]}}
TOWER = [root("/tower", heuristics=["near"]), root("/tower/near/flag", 1, id=1)]


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state"


@pytest.fixture
def faults(tmp_path):
    return Faults.create(tmp_path)


@pytest.fixture
def daemon(start, state, faults):
    daemon = start(state_dir=state, env=faults.env)
    yield daemon
    faults.disarm()


def assert_viewers_carry_on(viewer):
    view = viewer.open_view("city")
    assert viewer.look(view, [0, 0, 0])["/tower"] == 0
    viewer.call("scene.move", scene="city", roots=["/tower"], positions=[50, 0, 0])
    assert viewer.look(view, [0, 0, 0])["/tower"] == 1


def test_only_an_edit_waits_for_the_disk(daemon, client, faults):
    faults.writes_on_loop = 0
    client.call("scene.register", scene="city", heuristics=NEAR, roots=TOWER)
    faults.hold_syncs = 1
    client.send(client.request("scene.register", scene="other", roots=[root("/a")]))
    wait_until(lambda: faults.syncs_held)

    viewer = daemon.connect()
    assert_viewers_carry_on(viewer)
    viewer.call("scene.register", scene="scratch", keep="memory")
    assert read_world(viewer).keys() == {"city", "scratch"}
    assert select.select([client.sock], [], [], 0)[0] == []
    faults.disarm()
    assert client.response()["roots"] == 1
    assert faults.writes_on_loop == 0


def test_a_full_disk_refuses_edits_until_there_is_room(start, state, daemon, client, faults):
    client.call("scene.register", scene="city", heuristics=NEAR, roots=TOWER)
    client.call("scene.register", scene="next", keep="connection")
    faults.arm("write", 1, lasting=True)
    for method, params in [
        ("scene.register", {"scene": "city", "remove": ["/tower"]}),
        ("scene.register", {"scene": "new"}),
        ("scene.replace", {"scene": "city", "from": "next"}),
        ("scene.drop", {"scene": "city"}),
    ]:
        refused = client.refusal(method, **params)
        assert refused.code == "unavailable" and "the disk is full" in refused.message
    assert_viewers_carry_on(daemon.connect())
    wait_until(lambda: client.call("stats")["store_failures"] > 4, "the move to fail too")
    assert daemon.log.count("the disk is full") == 1

    faults.disarm()
    wait_until(lambda: "can be written to again" in daemon.log)
    daemon.kill()
    world = read_world(start(state_dir=state).connect())
    assert world == {"city": {"/tower": (50, None), "/tower/near/flag": (51, None)}}


def test_a_daemon_starts_on_a_full_disk(start, state, daemon, client, faults):
    client.call("scene.register", scene="city", heuristics=NEAR, roots=TOWER)
    daemon.stop()
    faults.arm("write", 1, lasting=True)
    daemon = start(state_dir=state, env=faults.env)
    assert_viewers_carry_on(daemon.connect())
    daemon.process.send_signal(signal.SIGTERM)
    daemon.process.wait()
    assert 'moves in the scene "city" are lost' in daemon.log


def test_a_real_limit_on_file_size_is_a_full_disk(start, state):
    daemon = start(state_dir=state)
    client = daemon.connect()
    unlimited = resource.RLIM_INFINITY
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (1 << 20, unlimited))
    with pytest.raises(Refused, match="unavailable: cannot write to the store"):
        for count in range(1000):
            client.call("scene.register", scene="s", roots=[root(f"/{count}", data=bytes(4000))])
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    assert client.call("scene.register", scene="s", roots=[root("/last")])["roots"] == count + 1
    before = read_scenes(client)
    daemon.kill()
    assert read_scenes(start(state_dir=state).connect()) == before


@pytest.mark.parametrize("roots_per_edit", [1, 20])
def test_dropping_a_scene_makes_room_on_a_really_full_disk(start, state, roots_per_edit):
    state.mkdir()
    mount = 'mount -t tmpfs -o size=12m small "$0" && exec "$@"'
    prefix = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, state]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode != 0:
        pytest.skip("a small disk needs a mount namespace")
    daemon = start(state_dir=state, prefix=prefix)
    client = daemon.connect()
    client.call("scene.register", scene="city", heuristics=NEAR, roots=TOWER)

    def fill(scene):
        paths = (f"/{n}" for n in range(100000))
        with pytest.raises(Refused, match="the disk is full"):
            while True:
                roots = [root(next(paths), data=bytes(4000)) for _ in range(roots_per_edit)]
                count = client.call("scene.register", scene=scene, roots=roots)["roots"]
        return count

    count = fill("first")
    for _ in range(200):  # use up every last page
        with contextlib.suppress(Refused):
            client.call("scene.register", scene="first", meta={"crumb": bytes(3000)})
    assert_viewers_carry_on(client)
    client.call("scene.drop", scene="first")
    assert fill("second") > count / 2
    assert daemon.log.count("the disk is full") == 1
    client.call("scene.drop", scene="second")


STORY = [
    ("scene.register", {"scene": "city", "heuristics": NEAR, "roots": TOWER}),
    ("scene.move", {"scene": "city", "roots": ["/tower"], "positions": [50, 0, 0]}),
    ("scene.register", {"scene": "city", "roots": [root("/shed", data="x" * 4000)]}),
    ("scene.register", {"scene": "a", "keep": "connection", "roots": [root("/a")]}),
    ("scene.replace", {"scene": "b", "from": "a"}),
    ("scene.register", {"scene": "c", "roots": [root("/c")]}),
    ("scene.replace", {"scene": "c", "from": "b"}),
    ("scene.register", {"scene": "d"}),
    ("scene.drop", {"scene": "d"}),
    ("scene.register", {"scene": "city", "remove": ["/shed"]}),
]


def tell(client, story, world):
    """Makes the calls, of which any may be refused. Returns the worlds that there may now be."""
    for method, params in story:
        try:
            client.call(method, **params)
            world = after(world, method, params)
        except Refused as refused:
            names_what_is_missing = refused.code == "not_found" and method != "scene.register"
            assert refused.code == "unavailable" or names_what_is_missing, refused
        except ConnectionError:
            with contextlib.suppress(KeyError):
                return [world, after(world, method, params)]
            break
    return [world]


def on_disk(world):
    return {name: roots for name, roots in world.items() if not name.endswith("a")}


@pytest.mark.parametrize(("failure", "lasting"), [(errno.EIO, False), (errno.ENOSPC, True)])
def test_each_write_may_fail(start, state, faults, failure, lasting):
    for countdown in itertools.count(1):
        daemon = start(state_dir=state, env=faults.env)
        client = daemon.connect()
        faults.arm("write", countdown, lasting, failure)
        (world,) = tell(client, STORY, {})
        assert read_world(client) == world, countdown
        struck = faults.disarm()
        if lasting:  # only a later write can wipe out one that failed in nothing but its sync
            (world,) = tell(client, [("scene.register", {"scene": "city"})], world)
        daemon.kill()
        daemon = start(state_dir=state, env=faults.env)
        assert read_world(daemon.connect()) == on_disk(world), countdown
        daemon.kill()
        shutil.rmtree(state)
        if not struck:
            break
    assert countdown > 50


@contextlib.contextmanager
def launched(tmp_path, faults, *arguments):
    """A daemon that is either ready or has ended. Gets SIGTERM afterwards."""
    arguments += ("--listen", "127.0.0.1:0")
    daemon = Daemon(arguments, tmp_path / "once.log", env=os.environ | faults.env)
    try:
        wait_until(lambda: daemon.process.poll() is not None or "info: ready" in daemon.log)
        yield daemon
        for client in daemon.clients:
            client.close()
        daemon.process.send_signal(signal.SIGTERM)
        daemon.process.wait(TIMEOUT)
    finally:
        daemon.kill()


def test_each_write_may_fail_in_creating_and_closing_a_store(start, tmp_path, state, faults):
    for countdown in itertools.count(1):
        faults.arm("write", countdown, lasting=countdown % 2)
        with launched(tmp_path, faults, "--state-dir", state) as daemon:
            pass
        assert daemon.process.returncode in (0, 1), daemon.log
        if not faults.disarm():
            break
        start(state_dir=state, env=faults.env).stop()
        shutil.rmtree(state)
    assert countdown > 10


def renamed(story, prefix):
    return [
        (method, params | {key: prefix + params[key] for key in params.keys() & {"scene", "from"}})
        for method, params in story
    ]


@pytest.mark.parametrize("lasting", [False, True])
def test_each_allocation_may_fail_in_editing(start, state, daemon, client, faults, lasting):
    kept = {}
    for countdown in itertools.count(1):
        editor = daemon.connect()
        editor.call("ping")
        faults.arm("allocation", countdown, lasting)
        worlds = tell(editor, renamed(STORY, f"{countdown}-"), {})
        struck = faults.disarm()
        editor.close()

        # A move waits for any edit that is still in flight.
        for name in "city", "b", "c", "d":
            with contextlib.suppress(Refused):
                client.call("scene.move", scene=f"{countdown}-{name}", roots=[], positions=[])
        names = [each["scene"] for each in client.call("scene.list")]
        world = on_disk(read_world(client, [name for name in names if name not in kept]))
        assert world in [on_disk(each) for each in worlds], countdown
        kept |= world
        if not struck:
            break
    assert countdown > 200
    daemon.stop()
    assert read_world(start(state_dir=state).connect()) == kept


def look_around(viewer, other):
    """Uses every method of views. Each answer must be right, or a refusal."""
    viewer.call("scene.follow", scene="city", moves=True)
    opened = viewer.call("view.open", scene="city", name=f"{id(viewer)}", blend=True)
    view = opened["view"]

    def expect(client, view, selections):
        client.call("ping")
        if not client.take("closed") and not client.take("error"):
            assert client.selections[view] == selections

    viewer.look(view, [0, 0, 0])
    expect(viewer, view, {"/tower": 0, 1: 0})
    watch = other.call("view.watch", name=f"{id(viewer)}")["view"]
    viewer.call("view.set", view=view, hysteresis={"distance": 1}, budget=100)
    viewer.call("view.override", view=view, overrides={"/tower/near": {"mode": "allLOD"}})
    viewer.look(view, [1, 0, 0], lens={"fov_y": 60, "aspect": 1, "near": 1, "far": 100})
    expect(other, watch, {"/tower": 0, 1: "all"})
    assert viewer.call("view.explain", view=view, root=1)["selection"] == "all"
    assert viewer.call("scene.evaluate", scene="city", camera={"position": [99, 0, 0]})["lods"] == [
        1
    ]
    assert len(viewer.call("scene.get", scene="city")["roots"]) == 2
    assert len(viewer.call("scene.list")) == 1
    assert viewer.call("stats")["scenes"] == 1
    view = other.call("view.resume", resume=opened["resume"])["view"]
    other.look(view, [99, 0, 0])
    expect(other, view, {"/tower": 1})
    other.call("view.close", view=view)


@pytest.mark.parametrize("lasting", [False, True])
def test_each_allocation_may_fail_in_viewing(daemon, client, faults, lasting):
    client.call("scene.register", scene="city", heuristics=NEAR, roots=TOWER)
    for countdown in itertools.count(1):
        faults.arm("allocation", countdown, lasting)
        viewer, other = daemon.connect(), daemon.connect()
        try:
            look_around(viewer, other)
        except Refused as refused:
            assert refused.code in ("unavailable", "not_found") and faults.injected, refused
        except ConnectionError:
            assert faults.injected
        struck = faults.disarm()
        viewer.close()
        other.close()
        assert daemon.process.poll() is None, countdown
        if not struck:
            break
    assert countdown > 50
    assert_viewers_carry_on(client)


def first_allocation_of_ours(faults):
    """Before it, libraries set themselves up, libuv's loop among them, and abort if they cannot."""
    for countdown in range(1, 1000):
        faults.arm("allocation", countdown)
        command = [program("lodd"), "--in-memory", "--listen", "no-port"]
        result = subprocess.run(command, env=faults.env, capture_output=True, timeout=TIMEOUT)
        if b"cannot read the configuration: out of memory" in result.stderr:
            return countdown
    raise AssertionError("lodd never reported that memory ran out")


def test_each_allocation_may_fail_in_recovery(start, tmp_path, state, daemon, client, faults):
    """The daemon either starts with all of its scenes, or says why not and harms none."""
    tell(client, STORY, {})
    expected = on_disk(read_world(client))
    daemon.stop()
    aborts = 0
    for countdown in itertools.count(first_allocation_of_ours(faults)):
        faults.arm("allocation", countdown)
        with launched(tmp_path, faults, "--state-dir", state) as daemon:
            struck = faults.disarm()
            if daemon.process.poll() is None:
                daemon.wait_until_ready()
                assert read_world(daemon.connect()) == expected, countdown
            elif daemon.process.returncode == -signal.SIGABRT:
                aborts += 1
                continue
            else:
                assert "error: " in daemon.log and "damaged" not in daemon.log, countdown
        assert daemon.process.returncode in (0, 1), countdown
        if not struck:
            break
    assert countdown > 100
    assert aborts <= 1  # libuv's table of descriptors, grown now so that it cannot fail later


SECRET = "a-secret-for-these-tests"


@pytest.fixture
def guarded(tmp_path):
    """Settings with a token and a scene file."""
    (tmp_path / "token").write_text(SECRET)
    (tmp_path / "city.yaml").write_text(json.dumps({"heuristics": NEAR, "roots": TOWER}))
    tokens = [{"name": "a", "role": "viewer", "file": "token", "scenes": ["city"]}]
    return {"tokens": tokens, "scenes": {"city": "city.yaml"}}


def assert_guarded(client):
    with contextlib.closing(client):
        assert client.refusal("scene.list").code in ("unauthorized", "unavailable")
        client.call("hello", protocol=1, token=SECRET)
        assert client.refusal("scene.get", scene="vault").code in ("forbidden", "unavailable")
        return read_world(client, ["city"])["city"]


def test_each_allocation_may_fail_in_admitting_a_client(start, tmp_path, faults, guarded):
    tls = certify(tmp_path, "lodd")
    daemon = start(config=guarded | {"tls": tls}, env=faults.env)
    city = assert_guarded(connect_tls(daemon, tls))
    for countdown in itertools.count(1):
        faults.arm("allocation", countdown)
        with contextlib.suppress(ConnectionError, ssl.SSLError, Refused):
            assert assert_guarded(connect_tls(daemon, tls)) == city
        if not faults.disarm():
            break
    assert countdown > 100
    assert assert_guarded(connect_tls(daemon, tls)) == city


def test_each_allocation_may_fail_in_reloading(start, tmp_path, faults, guarded):
    daemon = start(config=guarded, env=faults.env)
    city = assert_guarded(daemon.connect())
    for countdown in itertools.count(1):
        roots = [root(f"/{countdown}", countdown), root("/always", countdown)]
        (tmp_path / "city.yaml").write_text(json.dumps({"roots": roots}))
        faults.arm("allocation", countdown)
        if reloads(daemon):
            city = {each["path"]: (countdown, None) for each in roots}
        struck = faults.disarm()
        assert assert_guarded(daemon.connect()) == city, countdown
        if not struck:
            break
    assert countdown > 100
