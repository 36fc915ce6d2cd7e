"""The package as its users get it. Nothing here reaches a package index."""

import os
import re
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
    assert crowd(daemon, 1, 1, **outside)


def crowd(daemon, processes, ticks, **options):
    """The tick, pairs in sight and close pairs of each line."""
    sizes = f"--agents 90 --processes {processes} --ticks {ticks}".split()
    said = call(sys.executable, PACKAGE / "examples/crowd.py", daemon.address, *sizes, **options)
    return [[int(w) for w in re.findall(r"\d+", line)[:3]] for line in said.splitlines()[1:]]


def test_the_crowd_goes_alike_in_one_process_and_in_several(start):
    daemon = start(limits={"after_ms": 60_000})  # a busy machine starts processes slowly
    first, *_, last = lines = crowd(daemon, 3, 61)
    assert lines == crowd(daemon, 1, 61)
    assert (last[0], last[1] > 90, last[2] < first[2]) == (60, True, True)


def test_lodd_usd_without_its_extra_says_what_to_install():
    script = "import sys; sys.modules['pxr'] = None; import lodd._usd_main as m; m.main()"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, "lodd[usd]" in done.stderr) == (1, True)
