"""Kills the daemon at random moments, and finds every answered change after the restart."""

import contextlib
import os
import random
import shutil
import subprocess
import threading
import time

import pytest
from faults import Faults
from harness import Refused, program
from stored import after, read_world, root

pytestmark = pytest.mark.plain

TOWERS = 400
STAGING = "world~next"


def towers(rng, numbers):
    """Three nested roots each, so heavy that a whole scene takes several writes."""
    data = rng.randbytes(8) * 400
    return [
        root(f"/t{number}" + "/near/in" * depth, rng.randrange(1000), data=data)
        for number in numbers
        for depth in range(3)
    ]


def invite_guests(client, rng):
    """Registers, moves and updates owned roots, in the towers and beside them."""
    places = [f"/t{number}/far" for number in rng.sample(range(TOWERS), 3)]
    guests = [f"{place}/guest{rng.randrange(3)}" for place in ["", *places]]
    client.call("scene.register", scene="world", owned=True, roots=[root(path) for path in guests])
    client.call("scene.move", scene="world", roots=guests[:1], positions=[1, 2, 3])
    update = [{"path": guests[1], "data": 1}]
    client.call("scene.register", scene="world", update=update, remove=guests[2:3])


def calls(rng, names):
    """An endless stream of changes. `names()` gives the scenes that there are."""
    while True:
        choice = rng.random()
        tower = f"/t{rng.randrange(TOWERS)}"
        if "world" not in names() or choice < 0.01:
            roots = towers(rng, range(TOWERS))
            yield "scene.register", {"scene": STAGING, "keep": "connection", "roots": roots}
            if STAGING in names():
                yield "scene.replace", {"scene": "world", "from": STAGING}
        elif choice < 0.5:
            roots = towers(rng, rng.sample(range(TOWERS), rng.randrange(1, 40)))
            yield "scene.register", {"scene": "world", "remove": [tower], "roots": roots}
        elif choice < 0.9:
            position = [rng.randrange(1000), 0, 0]
            yield "scene.move", {"scene": "world", "roots": [tower], "positions": position}
        elif "side" not in names():
            yield "scene.register", {"scene": "side", "roots": towers(rng, range(5))}
        elif choice < 0.995:
            yield "scene.drop", {"scene": "side"}
        else:
            yield "scene.replace", {"scene": "world", "from": "side"}


class Expectation:
    """The worlds that a restart may find. There are several while moves may be unwritten."""

    def __init__(self, refusals=()):
        self.refusals = refusals
        self.refused = 0
        self.world = {}
        self.allowed = [{}]
        self.revisions = {}
        self.answered = 0

    def recover(self, client):
        self.world = read_world(client)
        is_allowed = self.world in self.allowed  # too big for pytest to explain
        assert is_allowed, f"after {self.answered} answered calls"
        self.allowed = [self.world]

    def call(self, client, method, params):
        world = after(self.world, method, params)
        touched = {params["scene"], params.get("from")}
        changed = {name: world[name] for name in touched & world.keys() - {STAGING}}
        outcomes = [
            {name: roots for name, roots in old.items() if name not in touched} | changed
            for old in (self.allowed[-1:] if params["scene"] == "world" else self.allowed)
        ]
        self.allowed += outcomes
        try:
            result = client.call(method, **params)
        except Refused as refused:
            assert refused.code in self.refusals, refused
            del self.allowed[-len(outcomes) :]
            self.refused += 1
            return
        self.world = world
        self.answered += 1
        if method != "scene.move":
            self.allowed = outcomes
        if result is not None and not result.get("missing"):
            assert result["revision"] > self.revisions.get(params["scene"], 0)
            self.revisions[params["scene"]] = result["revision"]


def work_until_killed(daemon, expected, rng, meddle=lambda: None):
    """Returns how many compactions it saw."""
    client = daemon.connect()
    expected.recover(client)
    killer = threading.Timer(rng.uniform(0, 0.1), daemon.process.kill)
    killer.start()
    compactions = 0
    try:
        with contextlib.suppress(ConnectionError):
            for method, params in calls(rng, lambda: expected.world):
                meddle()
                expected.call(client, method, params)
                with contextlib.suppress(Refused):
                    compactions = client.call("stats")["store_compactions"]
    finally:
        killer.join()
    assert daemon.process.wait() == -9, daemon.log
    return compactions


def rounds(least, is_enough):
    """A busy machine gets less done before each kill, and so needs more rounds."""
    for count in range(20 * least):
        if count >= least and is_enough():
            return
        yield count
    raise AssertionError("too little happened between the kills")


def kill_while_starting(state, rng):
    command = [program("lodd"), "--listen", "127.0.0.1:0", "--state-dir", state]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        time.sleep(rng.uniform(0, 0.02))
        process.kill()


def test_a_hundred_kills_lose_nothing_that_was_answered(start, tmp_path):
    rng = random.Random(int(os.environ.get("LOD_SEED", 1)))
    expected = Expectation()
    state = tmp_path / "state"
    compactions = []
    for kills in rounds(100, lambda: expected.answered > 100 and any(compactions)):
        if kills % 5 == 0:
            kill_while_starting(state, rng)
        compactions.append(work_until_killed(start(state_dir=state), expected, rng))
    expected.recover(start(state_dir=state).connect())


def test_kills_amid_owners_keep_all_else_and_nothing_of_theirs(start, tmp_path):
    """The model knows nothing of the guests, so any that came back would be a difference."""
    rng = random.Random(int(os.environ.get("LOD_SEED", 4)))
    expected = Expectation()
    compactions, owners = [], []

    def meddle():
        if "world" in expected.world:
            if not owners or rng.random() < 0.3:
                owners.append(daemon.connect())
            invite_guests(owners[-1], rng)
            if rng.random() < 0.2:
                owners.pop(0).close()

    for _ in rounds(20, lambda: expected.answered > 50 and any(compactions)):
        daemon = start(state_dir=tmp_path / "state")
        compactions.append(work_until_killed(daemon, expected, rng, meddle))
        owners.clear()
    expected.recover(start(state_dir=tmp_path / "state").connect())


def test_power_cuts_lose_nothing_that_was_answered(start, tmp_path):
    """Each restart is given only what had been synced."""
    rng = random.Random(int(os.environ.get("LOD_SEED", 2)))
    expected = Expectation()
    state, survivors = tmp_path / "state", tmp_path / "survivors"
    env = Faults.create(tmp_path).env | {"LOD_FAULTS_SURVIVORS": str(survivors)}
    start(state_dir=state).stop()
    for _ in rounds(25, lambda: expected.answered > 25):
        shutil.copytree(state, survivors)
        work_until_killed(start(state_dir=state, env=env), expected, rng)
        shutil.rmtree(state)
        survivors.rename(state)
    expected.recover(start(state_dir=state).connect())


@pytest.mark.parametrize(("kind", "spacing"), [("write", 600), ("allocation", 10000)])
def test_faults_amid_compactions_and_kills_lose_nothing(start, tmp_path, kind, spacing):
    rng = random.Random(int(os.environ.get("LOD_SEED", 3)))
    expected = Expectation(refusals=("unavailable",))
    faults = Faults.create(tmp_path)

    def meddle():
        if getattr(faults, kind) == 0:
            faults.arm(kind, rng.randrange(20, spacing))

    for _ in rounds(20, lambda: expected.answered > 20 and expected.refused > 0):
        work_until_killed(start(state_dir=tmp_path / "s", env=faults.env), expected, rng, meddle)
        faults.disarm()
    expected.recover(start(state_dir=tmp_path / "s").connect())
