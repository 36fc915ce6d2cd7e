"""The client's processor time for a tick of describing views, in which every root moves.

It is set against that of only unpacking the same moves, and of a bare loop that also keeps them.
Whoever keeps new lists pays for the garbage collector's first look at them.
"""

import gc
import math
import statistics
import time

import msgpack
import numpy as np

import lodd

ROOTS, VIEWS, SEEN, TICKS = 20_000, 200, 300, 30
SIDE = 1000


def report(address: str) -> None:
    random, flat = np.random.default_rng(1), np.array([1, 0, 1])
    sight = SIDE * math.sqrt(SEEN / ROOTS / math.pi)
    ids, positions = np.arange(ROOTS), random.uniform(0, SIDE, (ROOTS, 3)) * flat
    eyes = random.uniform(sight, SIDE - sight, (VIEWS, 3)) * flat
    near = {"type": "distance", "thresholds": [sight], "vanish": True}
    roots: list[lodd.Root] = [{"path": f"/A{n}", "id": n, "asset": "agent"} for n in range(ROOTS)]
    with lodd.connect(address) as client:
        client.publish(
            "agents",
            {"assets": {"agent": {"items": 1, "heuristics": [near]}}, "roots": roots},
            keep="connection",
        )
        cameras: dict[lodd.View, lodd.Camera] = {
            client.open_view("agents", describe=True, sparse=True, lockstep=True): {"position": eye}
            for eye in eyes.tolist()
        }
        stepping, unpacking, keeping = [], [], []
        kept: dict[lodd.View, dict[lodd.Key, dict[str, object]]] = {view: {} for view in cameras}
        for _ in range(TICKS):
            positions += random.normal(0, 0.1, (ROOTS, 3)) * flat
            client.move("agents", ids, positions=positions)
            start = time.process_time()
            changes = client.step(cameras)
            gc.collect(0)
            stepping.append(time.process_time() - start)

            messages = [
                msgpack.packb([x for key in each.moved for x in (key, view.roots[key]["position"])])
                for view, each in changes.items()
            ]
            start = time.process_time()
            for message in messages:
                msgpack.unpackb(message)
            unpacking.append(time.process_time() - start)

            for view, held in kept.items():
                held.update((key, dict(view.roots[key])) for key in changes[view].added)
            start = time.process_time()
            for message, held in zip(messages, kept.values(), strict=True):
                moved = msgpack.unpackb(message)
                for key, position in zip(moved[::2], moved[1::2], strict=True):
                    held[key]["position"] = position
            gc.collect(0)
            keeping.append(time.process_time() - start)
    tick, bare, loop = map(statistics.median, (stepping, unpacking, keeping))
    moves = sum(len(each.moved) for each in changes.values())
    print(
        f"\n{VIEWS} describing views, {moves:,} moves a tick: {tick * 1e3:.1f} ms,"
        f" {tick / bare:.1f}x unpacking them, {tick / loop:.2f}x a bare loop that keeps them"
    )
