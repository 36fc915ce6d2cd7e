"""With USD 25.05, which has no UsdLod. Applications bundle the version that they were built on."""

import os
import subprocess
import sys

import pytest
from harness import CHECKOUT

from lodd.usd import cli
from variant_stages import town

STREET = CHECKOUT / "clients/python/examples/street.usda"


@pytest.fixture
def python():
    """Runs a script with the older library in front of the usual one."""
    folder = os.environ.get("LOD_OLD_USD") or f"{CHECKOUT}/build-tools/old-usd"
    if not os.path.isdir(f"{folder}/pxr"):
        pytest.skip(f"usd-core 25.5 is not in {folder}")
    env = os.environ | {"PYTHONPATH": os.pathsep.join([folder, *sys.path])}

    def run(script, *arguments):
        command = [sys.executable, "-c", script, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, env=env)
        return done.returncode, done.stdout, done.stderr

    return run


@pytest.fixture
def run(python):
    return lambda *arguments: python("import lodd._usd_main as m; m.main()", *arguments)


def test_cameras_need_no_usdlod(python):
    script = """import sys, lodd.usd; from pxr import Usd
stage = Usd.Stage.Open(sys.argv[1])
print(Usd.GetVersion(), lodd.usd.camera_from(stage.GetPrimAtPath("/Camera"), 96)["position"])"""
    assert python(script, STREET) == (0, "(0, 25, 5) [0.0, 2.0, -95.0]\n", "")


def test_a_usdlod_stage_says_which_version_it_needs(run):
    cause = "/Street/House1/Geom: reading UsdLod needs USD 26.08 or later, and this is 25.05"
    assert run("convert", STREET) == (1, "", f"lodd-usd: error: {cause}\n")


def test_variants_need_no_usdlod(run, daemon, tmp_path, capfd):
    stage = [town(tmp_path, 0), "--variant-set", "lod,districtLod"]
    playing = [*stage, "--camera", "/Camera", "--address", daemon.address]
    output = tmp_path / "out.usda"
    for arguments in [
        ["convert", stage[0]],
        ["convert", *stage],
        ["check", *stage],
        ["bake", *playing, "-o", output],
        ["author", *stage, "-o", output],
    ]:
        output.write_text("")
        now = cli.run([str(each) for each in arguments]), *capfd.readouterr(), output.read_text()
        assert (*run(*arguments), output.read_text()) == now
    assert now[0] == 0
