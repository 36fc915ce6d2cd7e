"""Failing over among daemons that share a database."""

import itertools
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from commands import Lodctl
from harness import wait_until
from postgres import Cluster, Link, Server
from restarts import crowd
from shared import is_back

import lodd
from rows import at

STICKY = {"hysteresis": {"distance": 4}}
CROWD = 1000
ASIDE = 5000  # where the roots stand that nobody edits

# It changes on every camera, so that each step says which revision it saw.
TICKER = {
    "path": "/ticker",
    "items": 2,
    "heuristics": [{"type": "signal", "signal": "tick", "thresholds": [1]}],
}


@pytest.fixture(scope="module")
def postgres():
    with Server() as server:
        yield server


@pytest.fixture
def cluster(postgres, start):
    def start_daemon(*arguments, config=None, **_):
        return start(*arguments, in_memory=False, **(config or {}))

    return Cluster(postgres, start_daemon)


def world():
    scene = crowd(CROWD)
    still = [
        root | {"path": f"/still{n}", "position": [ASIDE + n, 0, 0]}
        for n, root in enumerate(scene["roots"][:100])
    ]
    return scene | {"roots": [*scene["roots"], *still, TICKER]}


def edit_for_ever(client, log, stop):
    """Each edit needs the revision of the last, so one that applied twice would be refused."""
    dice = random.Random(0)
    revision = client.get("s", limit=1)["revision"]
    for n in itertools.count():
        moved = dice.sample(range(CROWD), 20)
        edit = {
            "update": [{"path": f"/{m}", "position": [dice.uniform(0, 100), 0, 0]} for m in moved],
            "roots": [{"path": f"/new{n}", "items": 1}],
            "remove": [f"/new{n - 3}"],
        }
        revision = client.register("s", if_revision=revision, **edit)["revision"]
        log.append((revision, edit))
        if stop.is_set():
            return


def connect_to(daemon, addresses):
    while (client := lodd.connect(addresses, retry=60)).address != daemon:
        client.close()
    return client


@pytest.mark.parametrize("sparse", [False, True])
def test_a_viewer_sees_no_wrong_change_as_its_daemon_is_killed(cluster, start, sparse):
    daemons = {daemon.address: daemon for daemon in cluster.start(3)}
    options = {"lockstep": True, "sparse": sparse, **STICKY}
    log, steps, stop = [], [], threading.Event()
    with (
        lodd.connect([*daemons], retry=60) as viewer,
        connect_to(viewer.address, [*daemons]) as editor,
        ThreadPoolExecutor() as pool,
    ):
        editor.publish("s", world())
        viewer.ping()
        flying = viewer.open_view("s", **options)
        standing = viewer.open_view("s", sparse=True, matched_only=True, **STICKY)
        for x in (40, 46):
            standing.camera(at(ASIDE + x))
        editing = pool.submit(edit_for_ever, editor, log, stop)
        try:
            for tick in range(60):
                wanted = len(log) + 2  # so that one is sent after the last camera
                wait_until(lambda wanted=wanted: len(log) >= wanted or editing.done(), "an edit")
                if tick in (20, 40):
                    daemons.pop(viewer.address).kill()
                camera = at(1.5 * tick + 3 * (tick % 3), signals={"tick": 2 * (tick % 2)})
                try:
                    flying.camera(camera)
                except lodd.ConnectionLost:
                    flying, standing = viewer.resume(flying), viewer.resume(standing)
                    flying.camera(camera)
                steps.append((camera, flying.revision, dict(flying.selections)))
                assert standing.camera(at(ASIDE + 46)) == {}
        finally:
            stop.set()
        editing.result()
        assert [viewer.address] == [*daemons]
        assert standing.camera(at(ASIDE + 46, cut=True))

    # The same cameras and edits, on a daemon that never fails.
    revisions = [revision for _, revision, _ in steps]
    assert revisions == sorted(revisions)
    assert revisions[0] < revisions[20] < revisions[40]
    with lodd.connect(start().address) as calm:
        calm.publish("s", world())
        view = calm.open_view("s", **options)
        for tick, (camera, revision, shown) in enumerate(steps):
            while log and log[0][0] <= revision:
                calm.register("s", **log.pop(0)[1])
            view.camera(camera)
            assert view.selections == shown, f"at camera {tick}"
            assert tick not in (20, 40) or calm.evaluate("s", camera, sparse=sparse) != shown


def test_a_daemon_that_lags_is_passed_over_while_there_is_another(cluster, postgres):
    with Link(postgres) as link:
        first, second = cluster.start(2)
        lagging = cluster.join(link=link)
        addresses = [first.address, lagging.address, second.address]
        with connect_to(first.address, addresses) as client:
            client.publish("s", crowd(100))
            probe = lagging.connect()
            probe.call("ping")
            link.cut()
            wait_until(lambda: not is_back(probe), "the daemon to miss its database")
            revision = client.register("s", remove=["/40"])["revision"]
            view = client.open_view("s", **STICKY)
            view.camera(at(40))
            first.kill()
            for _ in range(8):
                client.reconnect()
                assert client.address == second.address
                assert Lodctl(",".join(addresses)).json("scenes")[0]["revision"] == revision
            view = client.resume(view)
            assert (view.camera(at(40)), view.revision) == ({}, revision)

            second.kill()
            with pytest.raises(lodd.ConnectionLost):
                client.ping()
            assert client.resume(view).camera(at(40)) == {"/40": 0}
            for _ in range(8):
                lodd.connect(addresses).close()
                assert Lodctl(",".join(addresses)).json("scenes")[0]["revision"] < revision
