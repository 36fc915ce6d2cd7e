"""A crowd that many processes simulate in one scene, with nothing but lodd between them.

Each process owns some agents, and steers them clear of their neighbours. It learns of those from a
describing view, and keeps in step with the other processes by waiting for revisions. The result is
the same for any number of processes.

    python crowd.py [ADDRESS] [--processes 8] [--agents 1000] [--ticks 300]
"""

import argparse
import secrets
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import lodd

SIGHT, CLOSE, PACE = 3.0, 0.5, 0.1  # metres, and metres a tick
GRID = 1024  # positions are multiples of 1/GRID, so that sums are exact in any order
MOST_EYES = 1024  # in one camera
FLAT = np.array([1, 0, 1])

# Out of sight an agent vanishes, so a sparse view holds only the neighbours of its eyes.
IN_SIGHT = {"type": "distance", "domain": "physics", "thresholds": [SIGHT], "vanish": True}
AGENT: lodd.Asset = {"items": 1, "heuristics": [IN_SIGHT]}


class Run(NamedTuple):
    address: str
    scene: str
    revision: int  # before any process has joined
    processes: int
    agents: int
    ticks: int


def on_grid(vectors: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(np.round(vectors * GRID) / GRID)


def journeys(agents: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Starts in a square, from west to east so that each process has a strip; and goals nearby."""
    random = np.random.default_rng(1)
    starts = random.uniform(0, 1.5 * agents**0.5, (agents, 3)) * FLAT
    starts = starts[starts[:, 0].argsort()]
    return on_grid(starts), on_grid(starts + random.uniform(-10, 10, (agents, 3)) * FLAT)


def steer(
    positions: NDArray[Any], goals: NDArray[Any], seen: NDArray[Any]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each agent's next stride, and the distances from all of them to their neighbours."""
    east, south = (positions[:, np.newaxis, axis] - seen[:, axis] for axis in (0, 2))
    squares = east**2 + south**2
    agent, neighbour = np.nonzero((squares > 0) & (squares < SIGHT**2))
    offsets = positions[agent] - seen[neighbour]
    gaps = np.linalg.norm(offsets, axis=1, keepdims=True)
    pushes = np.zeros_like(positions)
    np.add.at(pushes, agent, on_grid(offsets / gaps**3))
    return on_grid(PACE * unit(unit(goals - positions) + pushes)), gaps


def simulate(run: Run, number: int) -> list[tuple[int, int]]:
    """One process's part. Returns its agents' neighbours, and close ones, at each tick."""
    ids = np.array_split(np.arange(run.agents), run.processes)[number]
    positions, goals = (each[ids] for each in journeys(run.agents))
    clock, revision, counts = f"/Clocks/{number}", run.revision, []

    with lodd.connect(run.address) as client:
        view = client.open_view(
            run.scene,
            domains=["physics"],
            describe=True,
            sparse=True,
            matched_only=True,
            lockstep=True,
        )

        def wait_for_all() -> None:
            """Steps the view once every process has changed the scene once more."""
            nonlocal revision
            revision += run.processes
            eyes: list[lodd.Eye] = [{"position": at} for at in positions.tolist()]
            view.camera({"cameras": eyes, "after": revision})

        agents: list[lodd.Root] = [
            {"path": f"/Agents/{n}", "id": n, "asset": "agent", "position": at}
            for n, at in zip(ids.tolist(), positions, strict=True)
        ]
        client.register(run.scene, roots=[*agents, {"path": clock, "items": 0}], owned=True)
        for tick in range(run.ticks):
            wait_for_all()
            seen = np.array([root["position"] for root in view.roots.values()])

            # Nobody may move on, or leave, until everyone has seen this tick.
            client.register(run.scene, update=[{"path": clock, "data": tick}])
            wait_for_all()

            strides, gaps = steer(positions, goals, seen)
            counts.append((len(gaps), int((gaps < CLOSE).sum())))
            positions += strides
            client.move(run.scene, ids, positions=positions)
    return counts


def unit(vectors: NDArray[Any]) -> NDArray[Any]:
    """Never zero: a move that changed nothing would bring no revision."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.where(lengths > 0, vectors / np.maximum(lengths, 1e-9), (1, 0, 0))


def main() -> None:
    parser = argparse.ArgumentParser(description="Simulates a crowd against a running lodd.")
    parser.add_argument("address", nargs="?", default=lodd.DEFAULT_ADDRESS)
    parser.add_argument("--processes", type=int, default=8)
    parser.add_argument("--agents", type=int, default=1000)
    parser.add_argument("--ticks", type=int, default=300)
    options = parser.parse_args()
    count = options.processes
    if not (1 <= count <= options.agents <= MOST_EYES * count and options.ticks >= 1):
        parser.error(f"it takes a tick, a process, and 1 to {MOST_EYES} agents for each process")

    with lodd.connect(options.address) as client:
        scene = f"crowd-{secrets.token_hex(2)}"
        made = client.register(scene, assets={"agent": AGENT}, keep="connection")
        print(f"{options.agents} agents in {count} processes, in the scene {scene}", flush=True)
        run = Run(options.address, scene, made["revision"], count, options.agents, options.ticks)
        with ProcessPoolExecutor(count, get_context("spawn")) as pool:
            totals = np.sum([*pool.map(simulate, [run] * count, range(count))], axis=0)
    for tick in sorted({*range(0, run.ticks, 30), run.ticks - 1}):
        near, close = totals[tick] // 2
        print(f"tick {tick:4}: {near:6} pairs in sight, {close:4} closer than {CLOSE} m")


if __name__ == "__main__":
    main()
