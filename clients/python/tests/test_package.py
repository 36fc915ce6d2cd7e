"""The package as its users get it. Nothing here reaches a package index."""

import os
import shutil
import subprocess
import sys

import pytest
from harness import CHECKOUT

PACKAGE = CHECKOUT / "clients/python"


def call(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def pip(command, *arguments):
    offline = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation"]
    call(sys.executable, "-m", "pip", command, *offline, *arguments)


def built_wheel(folder):
    pip("wheel", "--wheel-dir", folder, PACKAGE)
    return next(folder.glob("lodd-*.whl"))


def git_url(folder):
    ignored = shutil.ignore_patterns("__pycache__", ".*")
    shutil.copytree(PACKAGE, folder / "clients/python", ignore=ignored)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-C", folder]
    for command in (["init", "-q"], ["add", "."], ["commit", "-q", "--no-gpg-sign", "-m", "Test"]):
        call(*git, *command)
    return f"git+{folder.as_uri()}#subdirectory=clients/python"


@pytest.mark.parametrize("source", [built_wheel, git_url])
def test_an_installed_copy_runs(source, daemon, tmp_path):
    site = tmp_path / "site"
    pip("install", "--target", site, source(tmp_path / "source"))
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    origin = call(sys.executable, "-c", "import lodd; print(lodd.__file__)", **outside)
    assert origin.startswith(str(site))
    assert (site / "lodd/py.typed").exists()

    examples = PACKAGE / "examples"
    assert "/Street/Car" in call(
        site / "bin/lodd-usd", "convert", examples / "street.usda", **outside
    )
    crowd = call(sys.executable, examples / "crowd.py", daemon.address, "--ticks", "61", **outside)
    last = [int(word) for word in crowd.splitlines()[-1].split() if word.isdecimal()]
    updated, physics, imaging = last[0], last[1:4], last[4:]
    assert sum(physics) == sum(imaging) == 1000
    assert 0 < physics[0] <= updated < 500


def test_lodd_usd_without_its_extra_says_what_to_install():
    script = "import sys; sys.modules['pxr'] = None; import lodd._usd_main as m; m.main()"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, "lodd[usd]" in done.stderr) == (1, True)
