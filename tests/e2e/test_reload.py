"""SIGHUP: all of the new files take effect, or none."""

import errno
import os
import re
import signal

import pytest
from harness import TIMEOUT, wait_until
from operating import SECRET, reload, token, trees, write

pytestmark = pytest.mark.threads
ORIGIN = [0, 0, 0]


@pytest.fixture
def scene(tmp_path):
    return write(tmp_path / "wood.yaml", trees(same=5, moved=15, gone=25))


@pytest.fixture
def serving(start, scene):
    """A daemon with the scene, and a client that has seen all of it."""
    daemon = start(config={"scenes": {"wood": scene}})
    client = daemon.connect()
    assert client.look(client.open_view("wood"), ORIGIN) == {"/same": 0, "/moved": 1, "/gone": 2}
    return daemon, client


def test_viewers_get_only_the_differences(serving, scene):
    daemon, client = serving
    write(scene, trees(same=5, moved=25, new=15))
    assert "reloaded" in reload(daemon)
    client.call("ping")
    assert not any(params.get("reset") for _, params in client.notifications)
    assert client.changed() == {"/moved": 2, "/gone": None, "/new": 1}


def test_each_dropped_scene_is_logged(start, scene):
    daemon = start(config={"scenes": {"kept": scene, "one": scene, "two": scene}})
    write(daemon.config_path, {"scenes": {"kept": scene, "bad": "absent.yaml"}})
    assert "dropped scene" not in reload(daemon)
    write(daemon.config_path, {"scenes": {"kept": scene}})
    assert sorted(re.findall(r'warning: dropped scene "(\w+)"', reload(daemon))) == ["one", "two"]


@pytest.mark.parametrize("text", ["", "\n", "\N{BYTE ORDER MARK}", "# scenes:\n", "---\n"])
def test_an_emptied_configuration_is_refused(serving, text):
    daemon, client = serving
    daemon.config_path.write_text(text)
    assert "now empty" in reload(daemon)
    assert len(client.call("scene.list")) == 1
    write(daemon.config_path, "{}")
    assert "reloaded" in reload(daemon)
    assert client.call("scene.list") == []


def test_a_configuration_that_was_always_empty_reloads(start, tmp_path):
    assert "reloaded" in reload(start("--config", write(tmp_path / "empty.yaml", "# nothing\n")))


@pytest.mark.parametrize("text", ["", "# roots:\n"])
def test_an_emptied_scene_file_is_refused(serving, scene, text):
    daemon, client = serving
    write(scene, text)
    assert "reload failed" in reload(daemon)
    assert client.call("scene.list")[0]["roots"] == 3


def test_unchanged_files_change_nothing(serving):
    daemon, client = serving
    before = client.call("scene.list")
    assert "reloaded" in reload(daemon)
    assert client.call("scene.list") == before
    assert client.notifications == []


def test_full_memory_does_not_fail_the_reload_that_raises_the_limit(start, scene):
    config = {"scenes": {"wood": scene}, "limits": {"memory": 8 << 20}}
    daemon = start(config=config)
    client = daemon.connect()
    client.call("scene.register", scene="big", meta={"a": "x" * 900_000})
    for memory in (1 << 19, 8 << 20):
        write(daemon.config_path, config | {"limits": {"memory": memory}})
        assert "reloaded" in reload(daemon)
    client.open_view("wood")


def test_a_file_that_does_not_fit_is_refused_until_the_limit_is_raised(start, scene):
    config = {"scenes": {"wood": scene}, "limits": {"memory": 4 << 20}}
    daemon = start(config=config)
    client = daemon.connect()
    write(scene, trees(**{f"tree{i}": i for i in range(20_000)}))
    full = "bytes of memory in use"
    for memory, outcome, roots in [(4, full, 3), (5, full, 3), (256, "reloaded", 20_000)]:
        write(daemon.config_path, config | {"limits": {"memory": memory << 20}})
        assert outcome in reload(daemon)
        assert client.call("scene.list")[0]["roots"] == roots


def test_only_new_names_and_changed_files_are_loaded(start, scene):
    daemon = start(config={"scenes": {"wood": scene}})

    def loaded():
        return re.findall(r'scene "(\w+)" has', reload(daemon))

    assert loaded() == []
    write(daemon.config_path, {"scenes": {"wood": scene, "copy": scene}})
    assert loaded() == ["copy"]
    write(scene, trees(same=5, moved=16, gone=25))
    assert loaded() == ["wood", "copy"]
    write(scene, trees(same=5, moved=15, gone=25))
    assert loaded() == ["wood", "copy"]


def test_a_shorter_time_to_resume_applies_at_once(start, scene):
    config = {"scenes": {"wood": scene}, "limits": {"resume_ms": 3_600_000}}
    daemon = start(config=config)
    admin, leaver = daemon.connect(), daemon.connect()
    leaver.open_view("wood")
    leaver.close()
    wait_until(lambda: admin.call("stats")["lost_views"] == 1)
    write(daemon.config_path, config | {"limits": {"resume_ms": 10}})
    reload(daemon)
    wait_until(lambda: admin.call("stats")["lost_views"] == 0)


def test_scenes_come_and_go(serving, scene):
    daemon, client = serving
    write(daemon.config_path, {"scenes": {"forest": scene}})
    reload(daemon)
    assert [each["scene"] for each in client.call("scene.list")] == ["forest"]
    assert len(client.take("closed")) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"scenes": {"wood": "wood.yaml", "z": "unsorted.yaml"}}, "unsorted.yaml:1:"),
        ({"scenes": {"wood": "wood.yaml", "z": "absent.yaml"}}, "absent.yaml"),
        ({"tokens": [{"name": "a", "role": "admin", "file": "absent"}]}, "tokens[0].file"),
        ({"tls": {"certificate": "wood.yaml", "key": "wood.yaml"}}, ": tls"),
        ({"limits": {"views": 7, "roots": 3}}, "wood.yaml:"),
        ({"lissen": 1}, "lissen"),
    ],
)
def test_a_bad_file_leaves_the_old_state(serving, scene, tmp_path, change, message):
    daemon, client = serving
    before = client.call("scene.list"), client.call("hello", protocol=1)
    write(tmp_path / "unsorted.yaml", "heuristics: {h: {type: distance, thresholds: [2, 1]}}")
    write(scene, trees(a=1, b=2, c=3, d=4))
    good = {"scenes": {"wood": scene}, "limits": {"views": 7}}
    write(daemon.config_path, good | change)
    log = reload(daemon)
    assert message in log and "reload failed" in log
    assert (client.call("scene.list"), client.call("hello", protocol=1)) == before
    assert client.notifications == []

    write(daemon.config_path, good)
    assert "reloaded" in reload(daemon)
    assert client.call("hello", protocol=1)["limits"]["views"] == 7


def test_a_secret_is_replaced(start, tmp_path):
    daemon = start("--log-level", "debug", config={"tokens": [token(tmp_path)]})
    token(tmp_path, "a-brand-new-secret-word")
    reload(daemon)
    assert daemon.connect().refusal("hello", protocol=1, token=SECRET).code == "unauthorized"
    daemon.connect().call("hello", protocol=1, token="a-brand-new-secret-word")
    assert SECRET not in daemon.log and "brand-new" not in daemon.log


def test_an_emptied_file_does_not_turn_tokens_off(start, tmp_path):
    daemon = start(config={"tokens": [token(tmp_path)]})
    write(daemon.config_path, "")
    assert "only a restart turns them off" in reload(daemon)
    assert daemon.connect().refusal("scene.list").code == "unauthorized"


def test_it_says_what_needs_a_restart(start):
    daemon = start(config={"threads": 1})
    write(daemon.config_path, {"threads": 2, "http": "127.0.0.1:0"})
    for _ in range(2):
        log = reload(daemon)
        assert '"threads" waits for a restart' in log and '"http" waits' in log
        assert '"listen"' not in log


def hold_reload(daemon, scene):
    """Makes the scene a pipe, and returns its writing end once a reload is waiting on it."""
    scene.unlink()
    os.mkfifo(scene)
    daemon.process.send_signal(signal.SIGHUP)

    def open_pipe():
        try:
            return os.fdopen(os.open(scene, os.O_WRONLY | os.O_NONBLOCK), "w")
        except OSError as error:
            assert error.errno == errno.ENXIO
            return None

    return wait_until(open_pipe, "lodd to open the scene")


def test_it_serves_while_reading_and_misses_no_signal(serving, scene):
    daemon, client = serving
    with hold_reload(daemon, scene) as pipe:
        scene.unlink()
        write(scene, trees(newest=5))
        daemon.process.send_signal(signal.SIGHUP)
        assert client.call("scene.list")[0]["roots"] == 3
        pipe.write("roots: []")
    wait_until(lambda: daemon.log.count("reloaded") == 2, "both reloads")
    client.call("ping")
    assert list(client.selections.values()) == [{"/newest": 0}]


def test_stopping_during_a_reload(serving, scene):
    daemon, client = serving
    with hold_reload(daemon, scene) as pipe:
        daemon.process.terminate()
        client.wait_for("shutdown")
        client.close()
        pipe.write("roots: []")
    assert daemon.process.wait(TIMEOUT) == 0
