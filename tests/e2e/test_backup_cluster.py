"""Backups of daemons that share PostgreSQL."""

import backups
from commands import Lodctl
from editing import Editor, contents, fill, make_fixture_calls, read_while_editing
from harness import wait_until
from postgres import Link
from shared import agree
from stored import root


def test_scenes_move_from_sqlite_to_postgresql_and_back(start, cluster, tmp_path):
    old = start(state_dir=tmp_path / "old")
    make_fixture_calls(old.connect())
    expected = contents(old.connect())
    Lodctl(old.address)("backup", tmp_path / "there")

    a, b = cluster.start(2)
    viewer = b.connect()
    fill(viewer, "empty", 1)
    view = viewer.open_view("empty")
    assert viewer.look(view, [0, 0, 0]) == {"/r0": 0}
    restored = Lodctl(a.address).json("restore", tmp_path / "there")
    held = agree([a.connect(), viewer, cluster.join().connect()])
    assert viewer.selections[view] == {} and contents(viewer) == expected
    assert [(x["scene"], x["roots"], x["revision"]) for x in restored] == [
        (name, len(scene["roots"]), scene["revision"]) for name, scene in held.items()
    ]

    a.connect().call("scene.register", scene="city", owned=True, roots=[root("/guest")])
    Lodctl(b.address)("backup", tmp_path / "back")
    new = start(state_dir=tmp_path / "new")
    Lodctl(new.address)("restore", tmp_path / "back")
    assert contents(new.connect()) == expected


def test_pages_add_up_while_another_daemon_takes_the_edits(cluster):
    a, b = cluster.start(2, config={"limits": {"message_size": 200_000}})
    editor, reader = Editor(a.connect(), seed=5), b.connect()
    for _ in range(2):
        pages, expected = read_while_editing(reader, editor)
        assert backups.add_up(pages) == expected


def test_a_restore_that_the_database_refuses_in_part_changes_nothing(cluster, tmp_path):
    a, b = cluster.start(2)
    client, ctl = a.connect(), Lodctl(a.address)
    for name in "abc":
        fill(client, name, 3)
    expected = contents(client)
    ctl("backup", tmp_path / "backup")
    fill(client, "a", 5)
    fill(client, "c", 5)
    client.call("scene.drop", scene="b")
    before = agree([client, b.connect()])

    cluster.sql("ALTER TABLE lodd.scenes ADD CONSTRAINT no_b CHECK (name <> 'b') NOT VALID")
    assert "no_b" in ctl.failure("restore", tmp_path / "backup") + a.log
    a.kill()
    assert agree([b.connect(), cluster.join().connect()]) == before
    cluster.sql("ALTER TABLE lodd.scenes DROP CONSTRAINT no_b")
    Lodctl(b.address)("restore", tmp_path / "backup")
    assert contents(b.connect()) == expected


def test_without_its_database_a_daemon_is_backed_up_only_on_request(start, cluster, tmp_path):
    with Link(cluster.server) as link:
        daemon = cluster.join(link=link)
        client, ctl = daemon.connect(), Lodctl(daemon.address)
        fill(client, "s", 3)
        expected = contents(client)
        link.cut()
        wait_until(lambda: client.call("stats")["database_away"])
        assert "--stale" in ctl.failure("backup", tmp_path / "backup")
        ctl("backup", tmp_path / "backup", "--stale")
        daemon.stop()
    rescue = start()
    Lodctl(rescue.address)("restore", tmp_path / "backup")
    assert contents(rescue.connect()) == expected
