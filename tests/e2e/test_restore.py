"""Taking a view to a daemon that does not have it: by hand, with the C client, and with lodctl."""

import contextlib
import json
import subprocess

import pytest
from commands import Lodctl, environment
from harness import TIMEOUT, program
from restarts import Relay, Restartable, crowd

STICKY = {"hysteresis": {"distance": 4}}


@pytest.fixture
def site(start, tmp_path):
    config = {"limits": {"message_size": 1 << 17}}
    return Restartable(lambda at, state: start(listen=at, state_dir=state, config=config), tmp_path)


def restore(client, view, held, **more):
    client.call("view.restore", view=view, roots=[*held], lods=[*held.values()], **more)


@pytest.mark.parametrize(
    "options", [{}, {"sparse": True, "describe": True}, {"blend": True}, {"budget": 700}]
)
def test_a_restored_view_goes_on_as_the_first_does(client, options):
    client.call("scene.register", scene="s", **crowd(300))
    first, second, fresh = (client.open_view("s", **STICKY, **options) for _ in range(3))
    for x in (40, 46):
        client.call("view.camera", view=first, position=[x, 0, 0])
    state = client.take("changes")[-1].get("budget_state")
    assert (state is not None) == ("budget" in options)

    held = [*client.selections[first].items()]
    for part in (held[:100], [("/gone", 1), (7, "all")], held[100:]):
        restore(client, second, dict(part), budget_state=state)
    client.look(fresh, [46, 0, 0])
    assert client.selections[fresh] != client.selections[first]
    for x in (46, 47, 44, 50, 49):
        client.look(first, [x, 0, 0])
        client.look(second, [x, 0, 0])
        assert client.selections[second] == client.selections[first]


def test_a_watcher_sees_nothing_until_the_restored_snapshot(daemon, client):
    client.call("scene.register", scene="s", **crowd(1))
    view = client.open_view("s", name="player", **STICKY)
    restore(client, view, {"/0": 0})
    watcher = daemon.connect()
    watch = watcher.call("view.watch", name="player")["view"]
    watcher.call("ping")
    assert watcher.take("changes") == []
    assert watcher.refusal("view.restore", view=watch, roots=[], lods=[]).code == "forbidden"
    assert client.look(view, [17, 0, 0]) == {"/0": 0}
    assert watcher.wait_for("changes")["lods"] == [0]


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"roots": ["/0"], "lods": []}, "lods: expected one selection for each root"),
        ({"roots": ["/0", "/1"], "lods": [0, None]}, "lods[1]: "),
        ({"roots": ["/0"], "lods": [-1]}, "lods[0]: "),
        ({"roots": [1.5], "lods": [0]}, "roots[0]: "),
        ({"roots": ["/0"]}, "lods: missing"),
        ({"roots": ["/0"], "lods": [0], "budget_state": 1 << 16}, "budget_state: "),
    ],
)
def test_a_bad_list_is_refused_whole(client, params, message):
    client.call("scene.register", scene="s", **crowd(1))
    view = client.open_view("s", **STICKY)
    refused = client.refusal("view.restore", view=view, **params)
    assert (refused.code, refused.message[: len(message)]) == ("bad_request", message)
    assert client.look(view, [17, 0, 0]) == {"/0": 1}
    assert client.refusal("view.restore", view=view, roots=[], lods=[]).code == "conflict"


def test_the_list_counts_as_the_views_memory_until_its_first_step(start):
    client = start(config={"limits": {"view_memory_per_connection": 1 << 20}}).connect()
    client.call("scene.register", scene="s", **crowd(1))
    big = {"roots": [*range(40_000)], "lods": [0] * 40_000}
    first, second = client.open_view("s"), client.open_view("s")
    client.call("view.restore", view=first, **big)
    assert client.refusal("view.restore", view=second, **big).code == "limit"
    client.call("view.close", view=first)
    client.call("view.restore", view=second, roots=[*range(15_000)], lods=[0] * 15_000)
    client.look(second, [0, 0, 0])
    client.call("view.restore", view=client.open_view("s"), **big)


def test_the_c_client_rides_through(site):
    with contextlib.closing(Relay(site.address)) as relay:
        deeds = {"restart": site.restart, "kill": site.kill, "nothing": lambda: None}
        deeds["lose an answer"] = relay.lose_an_answer
        command = [program("failover_test"), f"{relay.address},{site.address}.absent"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, env=environment(), text=True, **pipes) as tests:
            for line in tests.stdout:
                if line.startswith("do: "):
                    deeds[line[4:].strip()]()
                    print(file=tests.stdin, flush=True)
    assert tests.returncode == 0


@contextlib.contextmanager
def streaming(address, *words):
    command = [program("lodctl"), *words, "--address", address, "--json", "--retry", str(TIMEOUT)]
    with subprocess.Popen(command, env=environment(), stdout=subprocess.PIPE) as process:
        try:
            yield process, map(json.loads, process.stdout)
        finally:
            process.kill()


def follow_flight(address, interruption):
    """What is shown after each camera. Lodctl cannot finish until its output is read."""
    flight = ["fly", "s", "--from", "0,0,0", "--to", "90,0,0", "--steps", "90", "--rate", "0"]
    held, shown, snapshots = {}, {}, 0
    with streaming(address, *flight, "--hysteresis", "distance=4", "--sparse") as (lodctl, steps):
        for step in steps:
            held = {} if step["reset"] else held
            held |= zip(step["roots"], step["lods"], strict=True)
            shown[step["seq"]] = {key: lod for key, lod in held.items() if lod is not None}
            snapshots += step["reset"]
            if len(shown) == 10 and snapshots == 1:
                interruption()
        assert lodctl.wait() == 0
    return shown, snapshots


@pytest.mark.parametrize("trouble", ["restart", "kill"])
def test_a_flight_through_a_restart_is_the_same_as_one_without(site, trouble):
    client = site.daemon.connect()
    scene = crowd(10_000)
    client.call("scene.register", scene="s", heuristics=scene["heuristics"])
    for first in range(0, 10_000, 1000):
        client.call("scene.register", scene="s", roots=scene["roots"][first : first + 1000])
    calm, _ = follow_flight(site.address, lambda: None)
    assert follow_flight(site.address, getattr(site, trouble)) == (calm, 2)


def test_lodctl_finds_a_watched_view_on_any_daemon(start):
    daemons = [start() for _ in range(3)]
    addresses = ",".join(daemon.address for daemon in daemons)

    def show(daemon, x):
        client = daemon.connect()
        client.call("scene.register", scene="s", **crowd(1))
        client.look(client.open_view("s", name="player"), [x, 0, 0])

    assert 'no view named "player"' in Lodctl(addresses).failure("watch", "player")
    show(daemons[0], 0)
    with streaming(addresses, "watch", "player") as (_, steps):
        assert next(steps)["lods"] == [0]
        daemons[0].stop()
        show(daemons[2], 20)
        assert next(steps)["lods"] == [1]
    assert Lodctl(addresses).json("scenes") is not None
    assert "nonsense" in Lodctl(f"{addresses},nonsense").failure("scenes")
