"""Daemons that share their scenes, while they, their links and the database fail."""

import contextlib
import itertools
import os
import random
import select
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from faults import Faults
from harness import Client, Refused, open_socket, wait_until
from postgres import Cluster, Link, Server, run
from shared import BAND, agree, contents, publish, readiness, root, wait_until_back

QUICK = {"database_timeout_ms": 1500}
ROUNDS = int(os.environ.get("LOD_TEST_ROUNDS", 1))


@pytest.fixture(scope="module")
def fragile_server():
    with Server() as server:
        yield server


@pytest.fixture
def fragile(fragile_server, start):
    """A cluster whose server may be stopped."""
    if fragile_server.process is None:
        fragile_server.start()
    return Cluster(fragile_server, start)


def paths(client):
    return list(contents(client)["s"]["roots"])


def compactions(clients):
    return sum(client.call("stats")["store_compactions"] for client in clients)


@pytest.mark.threads
def test_a_log_is_compacted_while_every_kind_of_change_goes_on(cluster):
    daemons = cluster.start(2)
    clients = [daemon.connect() for daemon in daemons]
    owners = [daemon.connect() for daemon in daemons]
    padding = "x" * 300
    publish(clients[0], "s", [root(number, data=padding) for number in range(3000)])
    stop = threading.Event()

    def change(side):
        pick, client = random.Random(side), clients[side]
        for step in itertools.count():
            number, name = pick.randrange(3000), f"n{side}-{step}"
            changes = [
                {"remove": [number]},
                {"roots": [root(number, step, data=padding * 10)]},
                {
                    "roots": [root(number) | {"heuristics": [name]}],
                    "heuristics": {name: BAND["band"]},
                },
                {"roots": [{"path": f"/a{number}", "asset": name}], "assets": {name: {"items": 3}}},
                {"overrides": {f"/r{number}": {"mode": "noLOD"}}, "meta": {"by": name}},
            ]
            client.call("scene.register", scene="s", **pick.choice(changes))
            moved = pick.sample(range(3000), 1500)
            client.call("scene.move", scene="s", roots=moved, positions=[step, side, 0] * 1500)
            owners[side].call("scene.register", scene="s", owned=True, roots=[root(moved[0])])
            if stop.is_set():
                return

    watchers = [daemon.connect() for daemon in daemons]
    with ThreadPoolExecutor(2) as pool:
        changing = [pool.submit(change, side) for side in (0, 1)]
        try:
            for count in 1, 2:
                wait_until(lambda count=count: compactions(watchers) >= count, "a compaction")
                cluster.sql("UPDATE lodd.scenes SET compacting_until = now()")
                watchers.append(cluster.join().connect())
        finally:
            stop.set()
        for each in changing:
            each.result()
    before = agree(watchers)["s"]
    assert all(watcher.call("stats")["database_reloads"] == 0 for watcher in watchers)

    # The late daemons must also know who owns what.
    for daemon in daemons:
        daemon.stop()
    after = agree(watchers[2:])["s"]
    assert 0 < len(after["roots"]) < len(before["roots"])

    cluster.sql("UPDATE lodd.garbage SET due = now()")
    watchers.append(cluster.join(config=QUICK).connect())
    wait_until(lambda: cluster.sql("SELECT count(*) FROM lodd.garbage") == "0")
    live = "SELECT sum(snapshot_rows + next - first) FROM lodd.scenes"
    assert cluster.sql("SELECT count(*) FROM lodd.rows") == cluster.sql(live)
    assert contents(cluster.join().connect())["s"] == after


def test_a_daemon_that_lags_catches_up_from_the_log_or_else_from_a_snapshot(cluster):
    with Link(cluster.server) as link:
        editor = cluster.join().connect()
        laggard = cluster.join(link=link, config=QUICK)
        viewer = laggard.connect()
        for name in "s", "dropped":
            editor.call("scene.register", scene=name, heuristics=BAND, roots=[root(1)])
        viewer.call("ping")
        view = viewer.open_view("s")
        viewer.look(view, [0, 0, 0])
        assert readiness(laggard) == "ok\n"

        link.cut()
        wait_until(lambda: readiness(laggard) == "The database is away.\n")
        editor.call("scene.register", scene="s", roots=[root(2)])
        editor.call("scene.drop", scene="dropped")
        link.mend()
        wait_until(lambda: readiness(laggard) == "ok\n")
        assert [(each["scene"], each["roots"]) for each in viewer.call("scene.list")] == [("s", 2)]
        assert viewer.call("stats")["database_reloads"] == 0

        link.cut()
        roots = [root(number, 50, data="x" * 1000) for number in range(1, 500)]
        editor.call("scene.register", scene="s", roots=roots)
        wait_until(lambda: compactions([editor]) == 1)
        cluster.sql("UPDATE lodd.garbage SET due = now(); SELECT lodd.tidy()")
        wait_until(lambda: cluster.sql("SELECT count(*) FROM lodd.rows WHERE id <> 0") == "0")
        link.mend()
        wait_until_back([viewer])
        assert viewer.selections[view] == dict.fromkeys(range(1, 500), 1)
        assert viewer.call("stats")["database_reloads"] == 1
        agree([editor, viewer])


def test_owned_roots_go_when_their_daemon_dies_or_is_cut_off(cluster):
    with Link(cluster.server) as link:
        survivor = cluster.join(config=QUICK).connect()
        doomed, cut_off = cluster.join(config=QUICK), cluster.join(link=link, config=QUICK)
        survivor.call("scene.register", scene="s", heuristics=BAND, roots=[root(0)])
        owners = [doomed.connect(), cut_off.connect()]
        for number, owner in enumerate(owners, 1):
            owner.call("scene.register", scene="s", owned=True, roots=[root(number)])
        bystander = cut_off.connect()
        assert paths(survivor) == ["/r0", "/r1", "/r2"]
        doomed.kill()
        link.drops_answers = True
        assert bystander.refusal("ping").code == "unavailable"
        wait_until(lambda: paths(survivor) == ["/r0"])
        link.cut()
        link.mend()
        assert "owned roots were removed" in owners[1].wait_for("error")["message"]
        wait_until_back([bystander])
        bystander.call("scene.register", scene="s", owned=True, roots=[root(3)])
        assert list(agree([survivor, bystander])["s"]["roots"]) == ["/r0", "/r3"]


def test_an_edit_whose_answer_is_lost_can_be_sent_again(cluster):
    with Link(cluster.server) as link:
        other = cluster.join().connect()
        client = cluster.join(link=link).connect()
        client.call("scene.register", scene="s", heuristics=BAND)
        edit = {"scene": "s", "roots": [root(1)], "edit_id": "once"}
        link.drops_answers = True
        client.send(client.request("scene.register", **edit))
        wait_until(lambda: paths(other) == ["/r1"])
        link.cut()
        with pytest.raises(Refused, match=r"unavailable.*may or may not"):
            client.response()
        removed = other.call("scene.register", scene="s", remove=[1])
        link.mend()
        wait_until_back([client])
        assert client.call("scene.register", **edit)["revision"] == removed["revision"] - 1
        assert agree([client, other])["s"]["roots"] == {}


def test_views_go_on_while_the_database_is_away(fragile):
    daemons = fragile.start(2)
    a, b = clients = [daemon.connect() for daemon in daemons]
    a.call("scene.register", scene="s", heuristics=BAND, roots=[root(1)])
    a.call("scene.register", scene="s", owned=True, roots=[root(2)])
    before = agree(clients)
    fragile.server.stop()
    for daemon in daemons:
        wait_until(lambda daemon=daemon: readiness(daemon) == "The database is away.\n")
    view = b.open_view("s")
    assert b.look(view, [50, 0, 0]) == {1: 1, 2: 1}
    a.call("scene.register", scene="mine", keep="connection")
    for method, params in [
        ("scene.register", {"scene": "s", "roots": [root(3)]}),
        ("scene.register", {"scene": "new"}),
        ("scene.move", {"scene": "s", "roots": [1], "positions": [1, 2, 3]}),
        ("scene.replace", {"scene": "s", "from": "mine"}),
        ("scene.drop", {"scene": "s"}),
        ("ping", {}),
    ]:
        assert a.refusal(method, **params).code == "unavailable", method
    a.call("scene.drop", scene="mine")
    assert a.call("stats")["database_away"] == 1

    with ThreadPoolExecutor(1) as pool:
        late = pool.submit(fragile.join)
        log = daemons[0].log_path.with_name("lodd2.log")
        wait_until(lambda: log.exists() and "the database is away" in log.read_text())
        assert "ready" not in log.read_text()
        fragile.server.start()
        clients.append(late.result().connect())
    wait_until_back(clients)
    assert agree(clients) == before

    # A crash may lose moves, and so their revisions are never used again.
    moved = a.call("scene.move", scene="s", roots=[1], positions=[50, 0, 0])
    fragile.server.crash()
    fragile.server.start()
    wait_until_back(clients)
    assert agree(clients)["s"]["revision"] > moved["revision"]
    assert paths(b) == ["/r1", "/r2"]


def test_an_edit_is_answered_only_once_it_is_safe_and_moves_do_not_wait_for_that(fragile):
    first, second = fragile.start(2)
    editor, mover, viewer = first.connect(), first.connect(), second.connect()
    revision = editor.call("scene.register", scene="s", heuristics=BAND, roots=[root(1)])[
        "revision"
    ]
    viewer.call("ping")
    view = viewer.open_view("s")

    def wait_for_standby(name):
        fragile.sql(f"ALTER SYSTEM SET synchronous_standby_names = '{name}'")
        fragile.sql("SELECT pg_reload_conf()")

    def is_stuck():
        return (
            fragile.sql("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep'") != "0"
        )

    wait_for_standby("absent")
    try:
        # The server takes a moment to heed the setting.
        for number in itertools.count(2):
            editor.send(editor.request("scene.register", scene="s", roots=[root(number)]))
            wait_until(lambda: is_stuck() or select.select([editor.sock], [], [], 0)[0])
            if not select.select([editor.sock], [], [], 0.1)[0]:
                break
            editor.response()
        moved = mover.call("scene.move", scene="s", roots=[1], positions=[50, 0, 0])
        assert moved["revision"] == revision + number
        assert viewer.look(view, [0, 0, 0], after=moved["revision"])[1] == 1
        assert not select.select([editor.sock], [], [], 0)[0]
    finally:
        wait_for_standby("")
    assert editor.response()["revision"] == moved["revision"] - 1


def test_a_promoted_standby_takes_over_and_what_it_lacks_is_given_up(fragile, start):
    primary = fragile.server
    with Server(standby_of=primary) as standby, Link(standby) as link:
        url = "postgresql://lodd@127.0.0.1:{},127.0.0.1:{}/postgres?sslmode=disable"
        early = start("--database", url.format(standby.port, primary.port))
        late = start("--database", url.format(link.port, primary.port))
        a, b = clients = [early.connect(), late.connect()]
        for name in "s", "dropped", "same":
            a.call("scene.register", scene=name, heuristics=BAND, roots=[root(1)])
        copied = "SELECT count(*) FROM lodd.scenes WHERE log <> 0"
        wait_until(lambda: standby.sql(copied) == "3")
        standby.stop()
        lost = [a.call("scene.register", scene="s", roots=[root(n)])["revision"] for n in (2, 3)]
        a.call("scene.drop", scene="dropped")
        a.call("scene.register", scene="new")
        b.call("ping")
        view = b.open_view("s")
        assert b.look(view, [0, 0, 0]) == {1: 0, 2: 0, 3: 0}

        link.cut()
        primary.crash()
        standby.start()
        standby.promote()
        wait_until_back([a])
        # The new history outgrows the old before the second daemon hears of it.
        for number in range(10, 15):
            assert a.call("scene.register", scene="s", roots=[root(number)])["revision"] > max(lost)
        assert b.refusal("ping").code == "unavailable"
        link.mend()
        wait_until_back([b])
        assert b.selections[view] == dict.fromkeys([1, *range(10, 15)], 0)
        assert list(agree(clients)) == ["dropped", "s", "same"]
        assert "lost its latest writes" in early.log
        assert "another history" in late.log
        assert b.call("stats")["database_reloads"] == 1
        early.stop()
        late.stop()


def test_a_restored_dump_gives_no_revision_out_again(cluster):
    daemon = cluster.join()
    client = daemon.connect()
    client.call("scene.register", scene="s", heuristics=BAND, roots=[root(1)])
    dump = cluster.server.directory / "dump"
    run("pg_dump", "-Fc", "-nlodd", "-f", dump, cluster.url)
    lost = client.call("scene.register", scene="s", roots=[root(2)])["revision"]
    daemon.stop()
    cluster.sql("DROP SCHEMA lodd CASCADE")
    run("pg_restore", "-1", "-d", cluster.url, dump)
    scene = contents(cluster.join().connect())["s"]
    assert list(scene["roots"]) == ["/r1"]
    assert scene["revision"] > lost


@pytest.mark.plain
def test_whichever_allocation_fails_the_daemons_agree(cluster, tmp_path):
    faults = Faults.create(tmp_path)
    sound = cluster.join().connect()
    daemon = cluster.join(env=faults.env, config={"database_timeout_ms": 500})

    def story(client, number):
        publish(sound, "s", [root(1), root(2, number)])
        client.call("scene.move", scene="s", roots=[1], positions=[number, 0, 0])
        sound.call("scene.register", scene="s", roots=[root(3, number)])
        sound.call("scene.move", scene="s", roots=[2], positions=[0, number, 0])
        client.call("scene.register", scene="s", remove=[3], edit_id=str(number))
        publish(client, "t", [root(number)])
        client.call("ping")

    for countdown in itertools.count(1, 1 if ROUNDS > 1 else 29):
        with contextlib.closing(daemon.connect()) as client:
            wait_until_back([client])
            faults.arm("allocation", countdown)
            try:
                story(client, countdown)
            except (Refused, ConnectionError) as error:
                assert getattr(error, "code", "unavailable") == "unavailable", countdown
            struck = faults.disarm()

        def agrees():
            with contextlib.closing(daemon.connect()) as client, contextlib.suppress(Refused):
                # The failed story's staged scene may linger, and its last write may land late.
                return contents(client) == contents(sound)

        wait_until(agrees, f"agreement after allocation {countdown}")
        if not struck:
            break
    assert countdown > 200


class Writer(threading.Thread):
    """Edits through any daemon, and sends each edit again until it has an answer."""

    def __init__(self, number, daemons, stop):
        super().__init__()
        self.number, self.daemons, self.stop = number, daemons, stop
        self.pick = random.Random(number)
        self.client = None
        self.added = {}  # from a root's id to the revision that added it
        self.published = self.failure = None
        self.start()

    def insist(self, act):
        def attempt():
            try:
                self.client = self.client or Client(
                    open_socket(self.pick.choice(self.daemons).address)
                )
                return [act(self.client)]
            except (OSError, Refused) as error:
                if getattr(error, "code", "unavailable") != "unavailable":
                    raise
                if self.client is not None:
                    self.client.close()
                self.client = None

        return wait_until(attempt, "an answer")[0]

    def step(self, key):
        # With `first_root`, an edit that was applied twice would be refused the second time.
        edit = {"roots": [root(key, data="x" * 3000)], "first_root": 1, "edit_id": str(key)}
        answer = self.insist(lambda client: client.call("scene.register", scene="s", **edit))
        self.added[key] = answer["revision"]
        move = {"roots": [self.pick.choice(list(self.added))], "positions": [key, 0, 0]}
        self.insist(lambda client: client.call("scene.move", scene="s", **move))
        if self.pick.random() < 0.1:
            self.insist(lambda client: publish(client, f"w{self.number}", [root(key)]))
            self.published = key

    def run(self):
        try:
            for key in itertools.count(self.number * 100000):
                self.step(key)
                if self.stop.is_set():
                    break
        except BaseException as failure:
            self.failure = failure
        if self.client is not None:
            self.client.close()


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_no_answered_edit_is_lost_or_repeated_whatever_fails(fragile, seed):
    pick = random.Random(seed)
    with Link(fragile.server) as x, Link(fragile.server) as y, Link(fragile.server) as z:
        links = [x, y, z]
        daemons = [fragile.join(link=link) for link in links]
        daemons[0].connect().call("scene.register", scene="s", heuristics=BAND)
        stop = threading.Event()
        writers = [Writer(number, daemons, stop) for number in range(5)]

        def answered():
            for writer in writers:
                assert writer.failure is None
            return sum(len(writer.added) for writer in writers)

        def let_them_write(most):
            wanted = answered() + pick.randrange(1, most)
            wait_until(lambda: answered() >= wanted, "the writers")

        def kill_daemon(at):
            daemons[at].kill()
            let_them_write(20)
            daemons[at] = fragile.join(link=links[at])

        def crash_database(_):
            fragile.server.crash()
            fragile.server.start()

        def cut_link(at):
            links[at].cut()
            let_them_write(20)
            links[at].mend()

        def lose_answers(at):
            links[at].drops_answers = True
            time.sleep(pick.random() / 20)
            cut_link(at)

        faults = [kill_daemon, crash_database, cut_link, lose_answers] * 4
        pick.shuffle(faults)
        try:
            for fault in faults:
                let_them_write(40)
                fault(pick.randrange(3))
        finally:
            stop.set()
            for writer in writers:
                writer.join()

        clients = [daemon.connect() for daemon in [*daemons, fragile.join()]]
        wait_until_back(clients)
        scenes = agree(clients)
        added = {key: revision for writer in writers for key, revision in writer.added.items()}
        assert len(set(added.values())) == answered()
        assert {each["id"] for each in scenes["s"]["roots"].values()} == set(added)
        for writer in writers:
            assert list(writer.added.values()) == sorted(writer.added.values())
            if writer.published is not None:
                assert list(scenes[f"w{writer.number}"]["roots"]) == [f"/r{writer.published}"]
        assert fragile.sql("SELECT count(*) FROM lodd.scenes WHERE first > 0") != "0"
        selections = [client.look(client.open_view("s"), [0, 0, 0]) for client in clients]
        assert all(each == selections[0] for each in selections)
