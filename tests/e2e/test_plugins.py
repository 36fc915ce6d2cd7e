"""Loading custom heuristic types. test_install.py builds the shipped example."""

import re

import pytest
from harness import CHECKOUT
from operating import failure, reload, run, write

HEIGHT = {"type": "height", "factor": 2, "thresholds": [10, 20]}
SCENE = {
    "heuristics": {"height": HEIGHT, "near": {"type": "distance", "thresholds": [1000]}},
    "roots": [{"path": "/A", "items": 3, "heuristics": ["height", "near"]}],
}


def build(folder, *macros, name="plugin.so"):
    source = CHECKOUT / "tests" / "consumer" / "plugin.c"
    defines = [f"-D{macro}" for macro in macros]
    run("cc", "-shared", "-fPIC", f"-I{CHECKOUT}/include", *defines, source, "-o", folder / name)
    return name


def selection(daemon):
    client = daemon.connect()
    return client.look(client.open_view("s"), [0, 7, 0])["/A"]


def test_a_stored_scene_with_and_without_its_plugin(start, tmp_path):
    state = tmp_path / "state"
    daemon = start(state_dir=state)
    daemon.connect().call("scene.register", scene="s", **SCENE)
    assert selection(daemon) == 0
    daemon.stop()

    daemon = start(state_dir=state, config={"plugins": [build(tmp_path)]})
    assert selection(daemon) == 1
    daemon.stop()

    daemon = start(state_dir=state)
    assert selection(daemon) == 0
    assert daemon.connect().call("scene.get", scene="s")["heuristics"]["height"] == HEIGHT


def test_a_file_scene_keeps_its_plugin_over_a_reload(start, tmp_path):
    scene = write(tmp_path / "s.yaml", SCENE)
    daemon = start("--scene", f"s={scene}", config={"plugins": build(tmp_path)})
    write(daemon.config_path, {})
    write(scene, scene.read_text().replace('"factor": 2', '"factor": 3'))
    assert '"plugins" waits for a restart' in reload(daemon)
    assert selection(daemon) == 2


def test_check_asks_the_plugin(tmp_path):
    write(tmp_path / "s.yaml", "heuristics:\n  h:\n    type: height\n    factor: [1, 2]\n")
    write(tmp_path / "lodd.yaml", {"plugins": build(tmp_path), "scenes": {"s": "s.yaml"}})
    log = failure("--check", "--config", "lodd.yaml", cwd=tmp_path)
    assert re.search(r"s\.yaml:4:5: heuristics\S+factor: expected one number", log)


@pytest.mark.parametrize(
    ("macro", "message"),
    [
        ("VERSION=99", "version"),
        ('NAME="distance"', "distance"),
        ('NAME="height"', 'the type "height" is already defined'),
        ("FIRST=NULL", "defines no types"),
        ("lod_plugin_types=misspelt", "does not export lod_plugin_types()"),
    ],
)
def test_a_bad_plugin_stops_the_start(tmp_path, macro, message):
    text = f"plugins:\n  - {build(tmp_path)}\n  - {build(tmp_path, macro, name='bad.so')}\n"
    log = failure("--check", "--config", write(tmp_path / "lodd.yaml", text))
    assert message in log.partition("lodd.yaml:3:5: plugins[1]")[2]


def test_a_bare_name_is_not_sought_among_the_systems_libraries(tmp_path):
    write(tmp_path / "lodd.yaml", "plugins: libm.so.6\n")
    assert "No such file" in failure("--check", "--config", "lodd.yaml", cwd=tmp_path)
