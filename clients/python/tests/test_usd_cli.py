import json
import shutil
import subprocess
import time

import pytest
import yaml
from harness import CHECKOUT, program
from pxr import Sdf, Usd, UsdGeom, UsdLod

import lodd.usd
import stages
from lodd.usd import cli

STREET = CHECKOUT / "clients/python/examples/street.usda"
HOUSE = "/Street/House1/Geom"


@pytest.fixture
def run(capfd):
    """Runs lodd-usd, and gives its status and all that it, or USD itself, printed."""
    return lambda *arguments: (cli.run([str(each) for each in arguments]), *capfd.readouterr())


@pytest.mark.parametrize("name", ["scene.yaml", "scene.JSON"])
def test_a_converted_file_holds_the_document_and_lodctl_reads_it(run, client, tmp_path, name):
    path, output = stages.build(3, tmp_path), tmp_path / name
    document = lodd.usd.convert(path, 5)
    said = f"lodd-usd: wrote {len(document['roots'])} roots to {output}\n"
    assert run("convert", path, "-o", output, "--time", 5) == (0, "", said)
    assert (json.loads if "JSON" in name else yaml.safe_load)(output.read_text()) == document

    client.publish("shot", document)
    command = [program("lodctl"), "eval", output, "--position", "1,2,3", "--json"]
    expected = client.evaluate("shot", {"position": (1, 2, 3)})
    assert json.loads(subprocess.check_output(command)) == expected


def test_names_and_numbers_survive_yaml(run, tmp_path):
    stage = Usd.Stage.CreateNew(str(tmp_path / "odd.usda"))
    heuristic = UsdLod.DistanceHeuristic.Define(stage, "/H")
    heuristic.CreateThresholdsAttr([1e-5, 2.5e-5])
    heuristic.CreateLodDomainAttr('1e-05: "x"')
    UsdLod.RootAPI.Apply(stage.DefinePrim("/Root")).CreateLodHeuristicsRel().AddTarget("/H")
    for item in ("no", "null", "größe"):
        stage.DefinePrim(f"/Root/{item}")
    stage.Save()
    _, printed, _ = run("convert", tmp_path / "odd.usda")
    assert yaml.safe_load(printed) | {"overrides": {}} == lodd.usd.convert(stage)


def test_failures_are_one_plain_line_and_write_nothing(run, tmp_path):
    (tmp_path / "empty.usda").write_text("#usda 1.0\n")
    (tmp_path / "broken.usda").write_text("#usda 1.0\ndef {\n")
    for name, cause in [("empty", "no LOD roots"), ("broken", "2:"), ("absent", "absent.usda")]:
        status, printed, said = run("convert", tmp_path / f"{name}.usda", "-o", tmp_path / "out")
        assert (status, printed, said.count("\n")) == (1, "", 1)
        assert said.startswith("lodd-usd: error: ")
        assert cause in said
    assert not (tmp_path / "out").exists()


def test_no_command_overwrites_the_stage(run, daemon, tmp_path):
    stage = shutil.copy(STREET, tmp_path)
    (link := tmp_path / "link.yaml").symlink_to(stage)
    bake = ["bake", "--camera", "/Camera", "--address", daemon.address]
    for command, output, cause in [
        (["convert"], link, "cannot be the output"),
        (["convert"], stage, "not USD"),
        (bake, stage, "cannot be the output"),
    ]:
        status, _, said = run(*command, stage, "-o", output)
        assert (status, cause in said) == (1, True)
    assert link.read_bytes() == STREET.read_bytes()


def test_check(run, tmp_path):
    assert run("check", STREET) == (0, "", "lodd-usd: problems found: none\n")
    (stage := tmp_path / "bad.usda").write_text(STREET.read_text().replace("[15, 40]", "[40, 15]"))
    status, printed, _ = run("check", stage, "--json")
    assert status == 1
    assert json.loads(printed)[0] == {
        "severity": "warning",
        "path": "/Heuristics/Near",
        "message": "ignored: unsorted thresholds [40.0, 15.0]: they must ascend",
    }


def test_publish_and_play_with_a_token_for_one_scene(run, start, tmp_path):
    (token := tmp_path / "token").write_text("a-secret-of-enough-bytes\r\n")
    token.chmod(0o600)
    daemon = start(tokens=[{"name": "t", "role": "publisher", "file": token, "scenes": ["street"]}])
    common = [STREET, "--scene", "street", "--address", daemon.address, "--token-file", token]
    assert run("publish", *common) == (0, "", "lodd-usd: published 6 roots as street\n")

    status, printed, _ = run("play", *common, "--camera", "/Camera", "--fast")
    assert status == 0
    assert [line for line in printed.splitlines() if HOUSE in line] == [
        f"1\t{HOUSE}\t1",
        f"9\t{HOUSE}\t0",
        f"34\t{HOUSE}\t1",
        f"61\t{HOUSE}\t2",
    ]
    with lodd.connect(daemon.address, token=token.read_text().strip()) as client:
        assert [(each["scene"], each["roots"]) for each in client.scenes()] == [("street", 6)]


def test_play_keeps_to_the_frame_rate(run, daemon, monkeypatch):
    pauses = []
    with monkeypatch.context() as patch:
        patch.setattr(time, "monotonic", lambda: 100)
        patch.setattr(time, "sleep", pauses.append)
        arguments = ["--camera", "/Camera", "--frames", "24:72x24", "--json"]
        _, printed, _ = run("play", STREET, *arguments, "--address", daemon.address)
    assert [json.loads(line)["time"] for line in printed.splitlines()] == [24, 48, 72]
    assert pauses == [1, 2]


def test_a_wrong_camera_names_the_right_ones(run, daemon):
    status, _, said = run("play", STREET, "--camera", "/Street", "--address", daemon.address)
    assert (status, said) == (1, "lodd-usd: error: /Street: not a camera; the stage has /Camera\n")


def test_playing_in_vain_is_a_warning(run, daemon, tmp_path):
    (stage := tmp_path / "top.usda").write_text(f"#usda 1.0\n(\nsubLayers = [@{STREET}@]\n)\n")
    arguments = ["--camera", "/Camera", "--domain", "imagin", "--address", daemon.address]
    status, _, said = run("play", stage, *arguments)
    assert status == 0
    assert "warning: no heuristic is for imagin; the stage has imaging" in said
    assert "warning: the stage's top layer has no startTimeCode" in said


def test_bake_writes_a_sample_only_where_visibility_changes(run, daemon, tmp_path):
    output = tmp_path / "lod.usdc"
    arguments = ["--camera", "/Camera", "-o", output, "--address", daemon.address]
    assert run("bake", STREET, *arguments, "--opinions-only")[0] == 0
    layer = Sdf.Layer.FindOrOpen(str(output))
    assert not layer.subLayerPaths
    assert layer.ListTimeSamplesForPath(f"{HOUSE}/high.visibility") == [1, 9, 34]

    stage = Usd.Stage.Open(str(STREET))
    stage.GetSessionLayer().subLayerPaths.append(str(output))
    high = UsdGeom.Imageable.Get(stage, f"{HOUSE}/high")
    assert [high.ComputeVisibility(at) for at in (8, 9)] == ["invisible", "inherited"]
