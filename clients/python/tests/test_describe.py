"""Describing views, held to the scene."""

import asyncio
import contextlib
import copy
import random

import pytest

import lodd
from rows import at, row

LONGEST_PERIOD = 4


class World:
    """Random edits of the scene "world". Places are exact in any binary format."""

    def __init__(self, client, seed):
        self.client, self.draw = client, random.Random(seed)
        self.publish()

    def publish(self):
        self.client.publish(
            "world",
            {
                "heuristics": {name: self.heuristic() for name in "gh"},
                "assets": {name: self.asset() for name in "abc"},
                "roots": [self.root(number) for number in range(50)],
            },
        )

    def heuristic(self):
        thresholds = sorted(self.draw.sample(range(10, 70), 3))
        return {"type": "distance", "thresholds": thresholds, "vanish": True}

    def asset(self):
        draw = self.draw
        heuristic = draw.choice(["g", "h", self.heuristic()])
        extras = draw.choice([{}, {"costs": [9, 5, 1]}, {"uris": [f"{draw.random()}", None, "c"]}])
        return {"items": ["near", "middle", "far"], "heuristics": [heuristic], **extras}

    def position(self):
        return [self.draw.randrange(-200, 200) / 4 for _ in range(3)]

    def transform(self):
        scale = self.draw.choice([1, 2])
        return [scale, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, *self.position(), 1]

    def path(self, number):
        return f"/R{number}" if number < 40 else f"/R{number - 40}/near/N"

    def root(self, number):
        draw = self.draw
        root = {"path": self.path(number)} | ({"id": number} if number % 3 else {})
        root |= {"asset": draw.choice("abc")} if draw.random() < 0.7 else self.asset()
        root |= draw.choice([{}, {"position": self.position()}, {"transform": self.transform()}])
        return root | ({"data": f"{draw.random():.3000f}"} if draw.random() < 0.4 else {})

    def edit(self):
        draw, client = self.draw, self.client
        numbers = draw.sample(range(50), draw.randrange(1, 20))
        paths = [self.path(number) for number in numbers]
        match draw.randrange(16):
            case 0 | 1 | 2:
                client.register("world", roots=[self.root(number) for number in numbers])
            case 3:
                client.register("world", remove=paths[:3])
            case 4:
                client.register("world", assets={draw.choice("abc"): self.asset()})
            case 5:
                client.register("world", heuristics={draw.choice("gh"): self.heuristic()})
            case 6:
                client.register("world", meta={"weather": draw.random()})
            case 7 if draw.random() < 0.2:
                self.publish()
            case 10:
                present = [root["path"] for root in client.get("world", roots=paths)["roots"]]
                fields = [{"data": draw.random()}, {"position": self.position()}, {"asset": "a"}]
                client.register(
                    "world", update=[{"path": p} | draw.choice(fields) for p in present]
                )
            case 8 | 9:
                client.move("world", paths, transforms=[self.transform() for _ in paths])
            case _:
                client.move("world", paths, positions=[self.position() for _ in paths])


def unplaced(root):
    return {key: root[key] for key in root.keys() - {"position", "transform"}}


class Observer:
    """A view, and a copy of its roots that is kept by its changes alone."""

    def __init__(self, client, view):
        self.client, self.view, self.copy = client, view, {}

    def take(self, changes):
        now, was = copy.deepcopy(dict(self.view.roots)), self.copy
        both = now.keys() & was.keys()
        assert (changes.added, changes.removed) == (now.keys() - both, was.keys() - both)
        assert changes.changed == {key for key in both if unplaced(now[key]) != unplaced(was[key])}
        others = both - changes.changed
        assert {key for key in others if now[key] != was[key]} <= changes.moved <= others
        self.copy = now

    def catch_up(self):
        self.client.ping()
        self.take(next(self.view.changes(timeout=0), lodd.Changes()))

    def check(self, scene, selections, may_lag):
        view, assets = self.view, scene.get("assets", {})
        roots = {root.get("id", root["path"]): root for root in scene["roots"]}
        assert view.selections == selections
        assert view.roots.keys() == selections.keys()
        assert view.meta == scene.get("meta", {})
        for key, root in view.roots.items():
            expected = assets.get(roots[key].get("asset"), {}) | roots[key]
            if may_lag and selections[key] != 0:
                assert unplaced(root) == unplaced(expected)
            else:
                assert root == expected
            if "asset" in root:
                assert view.assets[root["asset"]] == assets[root["asset"]]
            if isinstance(name := root["heuristics"][0], str):
                assert view.heuristics[name] == scene["heuristics"][name]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("options", [{}, {"move_every": [1, 2, LONGEST_PERIOD]}], ids=str)
def test_every_reader_holds_the_scenes_roots(start, tmp_path, options, seed):
    daemon = start(listen=f"unix:{tmp_path}/s", limits={"unsent_size": 64 << 10})
    with contextlib.ExitStack() as stack:

        def connect():
            return stack.enter_context(lodd.connect(daemon.address))

        world, client = World(connect(), seed), connect()
        view = client.open_view(
            "world", name="eye", describe=True, sparse=True, lockstep=True, **options
        )
        owner = Observer(client, view)
        watcher, slow = (Observer(each, each.watch("eye")) for each in (connect(), connect()))
        heard, receive = set(), slow.view._receive
        slow.view._receive = lambda message: (heard.add(message["seq"]), receive(message))
        sent = set()

        def step(seq, eye, observers, may_lag):
            owner.take(owner.view.camera({"position": eye, "seq": seq}))
            sent.add(owner.view.seq)
            scene = world.client.export("world")
            selections = world.client.evaluate("world", {"position": eye}, sparse=True)
            for observer in observers:
                observer.catch_up()
                observer.check(scene, selections, may_lag)

        eye = world.position()
        for seq in range(1, 161):
            for _ in range(world.draw.randrange(4)):
                world.edit()
            if world.draw.random() < 0.4:
                eye = world.position()
            if world.draw.random() < 0.05:
                owner.client.close()
                owner.client = connect()
                owner.view = owner.client.resume(owner.view)
            step(seq, eye, [owner, watcher], may_lag=bool(options))
            if seq % 80 == 0:
                for _ in range(LONGEST_PERIOD):
                    owner.take(owner.view.camera({"position": eye, "seq": seq}))
                step(seq, eye, [owner, watcher, slow], may_lag=False)
        assert sent - heard, "the slow reader's steps never merged"


def test_resuming_counts_only_what_differs(client, other):
    client.publish("row", row(4, spacing=1))
    view = client.open_view("row", describe=True, lockstep=True)
    assert view.camera(at(0)).added == {0, 1, 2, 3}
    client.close()
    other.move("row", [1], positions=[0, 1, 0])
    other.register("row", remove=[3], roots=[row(3, data="new")["roots"][2]])
    changes = other.resume(view).camera(at(0))
    assert (changes.added, changes.moved, changes.changed, changes.removed) == (
        set(),
        {1},
        {2},
        {3},
    )


def test_describing_can_be_turned_on_and_off(client):
    client.publish("row", row(2))
    view = client.open_view("row")
    assert (view.camera(at(0)).added, view.roots) == (set(), {})
    view.set(describe=True)
    assert view.camera(at(0)).added == {0, 1}
    assert [view.roots[0], view.roots[1]] == row(2)["roots"]
    view.set(describe=False)
    assert view.camera(at(0)).removed == {0, 1}
    assert (view.roots, view.heuristics, view.selections) == ({}, {}, {0: 0, 1: 2})


def test_evaluate_describes(client):
    root = {"path": "/a", "asset": "box", "position": [1, 2, 3]}
    client.publish("one", {"assets": {"box": {"items": 2}}, "roots": [root]})
    found = client.evaluate("one", at(0), describe=True)
    assert (found, found.roots) == ({"/a": 0}, {"/a": root | {"items": 2}})


def test_a_long_snapshot_and_a_move_under_asyncio(daemon, other):
    other.publish("row", document := row(3000))

    async def follow():
        async with asyncio.timeout(30), await lodd.connect_async(daemon.address) as client:
            view = await client.open_view("row", describe=True)
            assert len((await view.camera(at(0))).added) == 3000
            assert view.roots == dict(enumerate(document["roots"]))
            other.move("row", [7], positions=[1, 200, 3])
            changes = await anext(view.changes())
            assert (changes, changes.moved, view.roots[7]["position"]) == ({}, {7}, [1, 200, 3])

    asyncio.run(follow())
