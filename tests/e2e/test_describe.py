"""Describing views, as the protocol shows them. tests/session holds them to random scenes."""

import msgpack
import pytest
from harness import Refused, wait_until

TREE = {"items": 3, "heuristics": ["near"]}
NEAR = {"type": "distance", "thresholds": [10, 20]}
HERE = {"position": [0, 0, 0]}


def tree(number, x):
    return {"path": f"/W/T{number}", "id": number, "asset": "tree", "position": [x, 0, 0]}


def register(client, **edit):
    client.call("scene.register", scene="s", **edit)


@pytest.fixture
def wood(client):
    roots = [tree(1, 5), tree(2, 15), tree(3, 25)]
    register(client, heuristics={"near": NEAR, "idle": NEAR}, assets={"tree": TREE}, roots=roots)


def told(client):
    """What `changes` have said since the last call, but for the keys that they always have."""
    heard = [params for name, params in client.notifications if name == "changes"]
    client.notifications.clear()
    usual = {"view", "seq", "revision"}
    return [{key: each[key] for key in each.keys() - usual if each[key]} for each in heard]


def step(client, view):
    client.call("view.camera", view=view, **HERE)
    return told(client)


def move(client, number, x):
    client.call("scene.move", scene="s", roots=[number], positions=[x, 0, 0])


def test_a_view_tells_of_what_it_reports_and_of_nothing_else(client, wood):
    view = client.open_view("s", describe=True, sparse=True, lockstep=True)
    (first,) = step(client, view)
    assert (first["heuristics"], first["assets"]) == ({"near": NEAR}, {"tree": TREE})
    assert sorted(first["described"]) == [
        [f"/W/T{n}", n, "tree", [n * 10 - 5, 0, 0]] for n in (1, 2)
    ]

    move(client, 1, 6)
    move(client, 3, 26)
    assert step(client, view) == [{"moved": [1, [6, 0, 0]]}]
    move(client, 3, 7)
    assert step(client, view) == [
        {"roots": [3], "lods": [0], "described": [["/W/T3", 3, "tree", [7, 0, 0]]]}
    ]
    register(client, roots=[tree(2, 15) | {"data": 1}], overrides={"/W": {"mode": "noOverride"}})
    assert step(client, view) == [{"described": [tree(2, 15) | {"data": 1}]}]
    register(client, assets={"tree": TREE | {"costs": [3, 2, 1]}}, heuristics={"idle": None})
    assert step(client, view) == [{"assets": {"tree": TREE | {"costs": [3, 2, 1]}}}]


def test_turning_it_on_or_off_brings_a_snapshot(client, wood):
    view = client.open_view("s", lockstep=True)
    step(client, view)
    for describe in (True, False):
        client.call("view.set", view=view, describe=describe)
        (snapshot,) = step(client, view)
        assert snapshot["reset"]
        assert len(snapshot.get("described", [])) == 3 * describe


def test_an_evaluation(client, wood):
    result = client.call("scene.evaluate", scene="s", camera=HERE, describe=True, sparse=True)
    assert (len(result["described"]), result["assets"]) == (2, {"tree": TREE})


def test_a_root_takes_at_most_80_bytes(client, wood):
    count = 5000
    register(client, roots=[tree(100_000 + n, 6378137.123 + n) for n in range(count)])
    parts = step(client, client.open_view("s", describe=True))
    assert sum(len(part.get("described", [])) for part in parts) == count + 3
    assert len(msgpack.packb(parts)) < 80 * count


def test_coarser_roots_move_less_often(client, wood):
    view = client.open_view("s", describe=True, move_every=[1, 4], lockstep=True)
    step(client, view)
    keys = []
    for tick in range(1, 9):
        for number in (1, 2, 3):
            move(client, number, number * 10 - 5 + tick / 8)
        keys += step(client, view)[0]["moved"][::2]
    assert [keys.count(number) for number in (1, 2, 3)] == [8, 2, 2]


def test_the_last_move_comes_without_a_camera(client, wood):
    view = client.open_view("s", describe=True, move_every=[1_000_000])
    step(client, view)
    move(client, 3, 26)

    def has_come():
        client.call("ping")
        return told(client) == [{"moved": [3, [26, 0, 0]]}]

    wait_until(has_come)


@pytest.mark.parametrize(
    ("move_every", "message"),
    [([1, 0], r"move_every\[1\]: must be 1 or more"), ([1] * 17, "17 levels is past the limit")],
)
def test_a_bad_list(client, wood, move_every, message):
    with pytest.raises(Refused, match=message):
        client.open_view("s", describe=True, move_every=move_every)
