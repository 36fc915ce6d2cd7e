import asyncio
import contextlib
import threading

import pytest
from restarts import Relay, Restartable, crowd

import lodd
from lodd._address import split_addresses
from lodd._failover import Attempts, Route
from rows import at

STICKY = {"hysteresis": {"distance": 4}}
TROUBLES = ["restart", "kill"]


@pytest.fixture
def site(start, tmp_path):
    def launch(address, state):
        limits = {"message_size": 1 << 16}
        return start(listen=address, in_memory=False, state_dir=state, limits=limits)

    site = Restartable(launch, tmp_path)
    with lodd.connect(site.address) as client:
        client.publish("crowd", crowd(4000))
    return site


@pytest.fixture
def relay(site):
    with contextlib.closing(Relay(site.address)) as relay:
        yield relay


@pytest.mark.parametrize("trouble", TROUBLES)
def test_a_restart_changes_nothing_under_a_still_camera(site, trouble):
    with lodd.connect(site.address) as client:
        views = []
        for options in ({"sparse": True, "describe": True}, {"budget": 9000}, {"lockstep": True}):
            view = client.open_view("crowd")
            view.set(**STICKY, **options)
            view.override({"/7": {"mode": "allLOD"}, "/8": {"mode": "noLOD"}})
            view.override({"/8": None})
            view.camera(at(40, cut=True))
            position = [46, 0, 0]
            view.camera({"position": position, "after": 1})
            position[0] = 0
            views.append(view)

        getattr(site, trouble)()
        for lost in views:
            with pytest.raises(lodd.ConnectionLost):
                lost.camera(at(46))
            view = client.resume(lost)
            changes = view.camera(at(46))
            assert changes.reset
            assert not (changes or changes.added or changes.changed or changes.removed)
            assert view.camera(at(46, cut=True)), "a fresh view would have shown the same"


def flight(seq):
    return at(2 * seq + 3 * (seq % 3))


@pytest.mark.parametrize("trouble", TROUBLES)
def test_a_flight_through_a_restart_is_the_same_as_one_without(site, trouble):
    with lodd.connect(site.address) as client:
        view = client.open_view("crowd", sparse=True, **STICKY)
        calm = [view.camera(flight(seq)) for seq in range(30)]

    async def fly(client, view, seqs):
        steps = []
        for seq in seqs:
            try:
                steps.append(await view.camera(flight(seq)))
            except lodd.ConnectionLost:
                view = await client.resume(view)
                steps.append(await view.camera(flight(seq)))
        return steps

    async def main():
        async with asyncio.timeout(60), await lodd.connect_async(site.address, retry=60) as client:
            views = [await client.open_view("crowd", sparse=True, **STICKY) for _ in range(2)]
            for view in views:
                assert await fly(client, view, range(10)) == calm[:10]
            site.daemon.stop() if trouble == "restart" else site.daemon.kill()
            rest = [fly(client, view, range(10, 30)) for view in views]
            assert await asyncio.gather(*rest, asyncio.to_thread(site.start)) == [
                calm[10:],
                calm[10:],
                None,
            ]
            assert (await client.stats())["connections"] == 1

    asyncio.run(main())


def test_a_blocking_client_waits_for_its_daemon(site):
    with lodd.connect(site.address, retry=60) as client:
        view, twin = (client.open_view("crowd", **STICKY) for _ in range(2))
        view.camera(flight(0))
        twin.camera(flight(0))
        calm = [twin.camera(flight(seq)) for seq in range(1, 5)]
        site.daemon.kill()
        with pytest.raises(lodd.ConnectionLost):
            view.camera(flight(1))
        (starting := threading.Thread(target=site.start)).start()
        view = client.resume(view)
        starting.join()
        assert [view.camera(flight(seq)) for seq in range(1, 5)] == calm
    with pytest.raises(lodd.ConnectionLost, match="closed"):
        client.resume(view)


def test_a_view_moves_to_another_daemon_and_its_watcher_finds_it(start):
    daemons = {daemon.address: daemon for daemon in (start(), start(), start())}
    for address in daemons:
        with lodd.connect(address) as client:
            client.publish("crowd", crowd(100))
    with lodd.connect([*daemons]) as client, lodd.connect(",".join(daemons)) as other:
        view = client.open_view("crowd", name="player", **STICKY)
        view.camera(at(40))
        view.camera(at(46))
        with pytest.raises(lodd.RequestError, match="no view named"):
            other.watch("nobody")
        watcher = other.watch("player")
        assert next(watcher.changes(timeout=30)) == view.selections
        for _ in range(2):
            daemons.pop(client.address).kill()
            with pytest.raises(lodd.ConnectionLost):
                client.ping()
            with pytest.raises(lodd.ConnectionLost):
                next(watcher.changes(timeout=30))
            view, watcher = client.resume(view), other.resume(watcher)
            assert other.address == client.address
            assert [next(view.changes(timeout=30)), next(watcher.changes(timeout=30))] == [{}, {}]


def test_a_closed_view_or_a_secret_is_not_opened_again(site):
    with lodd.connect(site.address) as client:
        closed, other = client.open_view("crowd"), client.open_view("crowd")
        closed.close()
        site.kill()
        client.reconnect()
        for lost in (closed, other.secret):
            with pytest.raises(lodd.RequestError, match="secret"):
                client.resume(lost)


def test_an_edit_that_is_cut_off_applies_once(site, relay):
    with lodd.connect(relay.address, retry=60) as client:
        revision = client.get("crowd", limit=1)["revision"]
        relay.lose_an_answer()
        result = client.register("crowd", remove=["/0"], if_revision=revision)
        assert result == {"revision": revision + 1, "roots": 3999}
        relay.lose_an_answer()
        assert client.replace("renamed", "crowd")["roots"] == 3999
        site.kill()
        client.drop("renamed")

        # An owner must learn that its roots have gone.
        client.register("mine", roots=[{"path": "/a", "items": 1}], owned=True)
        relay.lose_an_answer()
        for _ in range(2):
            with pytest.raises(lodd.ConnectionLost):
                client.register("mine", meta={"a": 1})


def test_an_edit_is_sent_again_under_asyncio_and_only_with_retry(relay):
    async def remove(path, retry):
        async with await lodd.connect_async(relay.address, retry=retry) as client:
            revision = (await client.get("crowd", limit=1))["revision"]
            relay.lose_an_answer()
            return await client.register("crowd", remove=[path], if_revision=revision)

    with pytest.raises(lodd.ConnectionLost):
        asyncio.run(remove("/0", 0))
    assert asyncio.run(remove("/1", 60))["roots"] == 3998


def test_clients_spread_over_the_addresses_that_answer(start, tmp_path):
    live = [start().address, start().address]
    absent = f"unix:{tmp_path}/absent"
    used = set()
    for _ in range(40):
        with lodd.connect([*live, absent]) as client:
            used.add(client.address)
    assert used == set(live)
    with pytest.raises(lodd.ConnectionLost, match="cannot connect"):
        lodd.connect([absent, absent + "2"], retry=0.01)
    for bad in ([], [live[0], "nonsense"], f"{live[0]},"):
        with pytest.raises(ValueError, match=r"address|HOST:PORT"):
            lodd.connect(bad)
    assert split_addresses("a:1,unix:/b,c") == ["a:1", "unix:/b,c"]


def test_pauses_follow_rounds_and_grow_at_random():
    def pauses():
        attempts = Attempts(Route("a:1,b:1", None, None, False, 1e6), 1e6, lambda _: True)
        return [attempts.after_dialing(lodd.ConnectionLost()) for _ in range(16)]

    longest = [0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 5, 5]
    first = pauses()
    assert first[::2] == [0] * 8
    assert all(most / 2 <= pause <= most for pause, most in zip(first[1::2], longest, strict=True))
    assert first != pauses()
