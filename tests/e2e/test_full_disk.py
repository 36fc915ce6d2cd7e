"""A small disk that another program fills."""

import contextlib
import subprocess
from pathlib import Path

import pytest
from harness import Refused, wait_until
from stored import read_world, root


@pytest.fixture
def disk(tmp_path):
    """A 32 MiB file system that outlives daemons: it is reached through a process that holds it."""
    mount = 'mount -t tmpfs -o size=32m small "$0" && echo mounted && exec cat'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, tmp_path / "disk"]
    (tmp_path / "disk").mkdir()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("a small disk needs a mount namespace")
        yield holder.pid, Path(f"/proc/{holder.pid}/root{tmp_path}/disk")


@pytest.fixture
def start_on_disk(start, disk, tmp_path):
    enter = ["nsenter", f"--target={disk[0]}", "--user", "--mount", "--preserve-credentials"]
    return lambda: start(state_dir=tmp_path / "disk" / "state", prefix=enter)


def fill(folder):
    with (
        (folder / "filler").open("ab", buffering=0) as filler,
        pytest.raises(OSError, match="space"),
    ):
        while True:
            filler.write(bytes(1 << 16))


def register(client, scene, count):
    for first in range(0, count, 10):
        roots = [root(f"/{first + n}", data=bytes(4000)) for n in range(10)]
        client.call("scene.register", scene=scene, roots=roots)


@pytest.mark.parametrize("ending", [None, "kill", "stop"])
@pytest.mark.parametrize("count", [10, 3000])
def test_lodd_starts_and_drops_on_a_disk_that_another_has_filled(
    start_on_disk, disk, ending, count
):
    _, folder = disk
    daemon = start_on_disk()
    client = daemon.connect()
    register(client, "old", count)
    register(client, "kept", 10)
    daemon.stop()  # so that no room is left over from those writes
    daemon = start_on_disk()
    client = daemon.connect()
    fill(folder)
    with pytest.raises(Refused, match="the disk is full"):
        register(client, "more", 3000)
    for crumb in range(300):  # use up every page of the write-ahead log
        with contextlib.suppress(Refused):
            client.call("scene.register", scene="kept", meta={"crumb": crumb})
    before = client.call("scene.list")
    if ending:
        getattr(daemon, ending)()
        fill(folder)
        daemon = start_on_disk()
        client = daemon.connect()
    assert client.call("scene.list") == before

    for each in before:
        if each["scene"] != "kept":
            client.call("scene.drop", scene=each["scene"])
    wait_until(lambda: (folder / "state" / "scenes.db").stat().st_size < 2 << 20, "it to shrink")
    client.call("scene.register", scene="new", roots=[root("/a")])
    daemon.kill()
    assert list(read_world(start_on_disk().connect())) == ["kept", "new"]
