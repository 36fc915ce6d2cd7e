"""Worker threads change nothing that a client can see."""

import random

import pytest
from harness import wait_until
from scenes import at, heap, register, root, street

pytestmark = pytest.mark.threads

ROOTS = 1500


def populate(client, rng):
    roots = [root(f"/r{n}", rng.uniform(0, 200), id=n if n % 2 else None) for n in range(ROOTS)]
    register(client, roots)


def simulate(daemon):
    """Runs many lockstep views on one connection, and returns all that it was sent, in order."""
    rng = random.Random(7)
    client = daemon.connect()
    populate(client, rng)
    views = [
        client.open_view("s", lockstep=True, sparse=True, hysteresis={"distance": 1})
        for _ in range(60)
    ]
    record = []
    for _ in range(8):
        moved = [2 * rng.randrange(ROOTS // 2) + 1 for _ in range(50)]
        positions = [each for _ in moved for each in at(rng.uniform(0, 200))]
        client.call("scene.move", scene="s", roots=moved, positions=positions)
        # One camera in twenty is out of range.
        cameras = [at(rng.uniform(0, 200) if rng.random() > 0.05 else 2e15) for _ in views]
        client.send(
            b"".join(
                client.request("view.camera", view=view, position=position)
                for view, position in zip(views, cameras, strict=True)
            )
        )
        for _ in views:
            while (message := client.receive())[0] != 1:
                record.append((message[2][0]["view"], client.changed()))
            record.append(message)
    return record, client.call("stats")["parallel_steps"]


def test_many_views_on_one_connection_give_the_same_results_in_the_same_order(start):
    alone, _ = simulate(start(config={"threads": 1}))

    def shared_out():
        record, parallel_steps = simulate(start(config={"threads": 4}))
        assert record == alone
        return parallel_steps

    wait_until(shared_out, "a worker to take a step")


def test_many_connections_with_edits_and_watchers_end_where_a_fresh_view_does(start):
    rng = random.Random(8)
    daemon = start(config={"threads": 3})
    editor = daemon.connect()
    populate(editor, rng)
    pilots = [daemon.connect() for _ in range(12)]
    views = [pilot.open_view("s", sparse=True, name=f"p{n}") for n, pilot in enumerate(pilots)]
    watched = [editor.call("view.watch", name=f"p{n}")["view"] for n in range(len(pilots))]
    for tick in range(15):
        places = [at(rng.uniform(0, 200)) for _ in pilots]
        for pilot, view, place in zip(pilots, views, places, strict=True):
            pilot.notify("view.camera", view=view, position=place)
        register(editor, [root(f"/new{tick}", rng.uniform(0, 200))], remove=[f"/r{tick}"])

    for pilot, view, number, place in zip(pilots, views, watched, places, strict=True):
        fresh = pilot.call("scene.evaluate", scene="s", camera={"position": place}, sparse=True)
        pilot.call("ping")
        editor.call("ping")
        expected = dict(zip(fresh["roots"], fresh["lods"], strict=True))
        assert pilot.selections[view] == editor.selections[number] == expected


def test_small_work_stays_on_the_loop(start):
    client = start(config={"threads": 4}).connect()
    street(client)
    view = client.open_view("s")
    client.send(
        b"".join(client.notification("view.camera", view=view, position=at(x)) for x in range(500))
    )
    stats = client.call("stats")
    assert (stats["threads"], stats["cameras"], stats["parallel_steps"]) == (4, 500, 0)


def test_a_large_scene_is_freed_off_the_loop_while_its_keys_are_still_being_sent(daemon, client):
    paths = heap(client, 2000, padding=4000)
    sleeper = daemon.connect(receive_buffer=4096)
    view = sleeper.open_view("s")
    sleeper.notify("view.camera", view=view, position=at(0))
    assert sleeper.wait_for("changes")["more"]
    client.call("scene.drop", scene="s")
    assert sleeper.wait_for("closed") == {"view": view, "reason": "dropped"}
    assert sleeper.selections[view] == dict.fromkeys(paths, 0)
