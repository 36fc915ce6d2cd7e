"""A crowd simulation: 1,000 agents in one moving scene, with a physics view and an imaging view.

Agents near a player are updated on every tick, and those further off less and less often.

    python crowd.py [ADDRESS]
"""

import argparse
from collections import Counter

import numpy as np

import lodd

AGENTS, PLAYERS, FIELD = 1000, 4, 200.0
ITEMS = ["high", "medium", "low"]
THINK_EVERY = np.array([1, 4, 16])  # ticks between an agent's updates, for each physics level

HEURISTICS = {
    "body": {"type": "distance", "domain": "physics", "thresholds": [15, 60]},
    "looks": {
        "type": "screen_size",
        "domain": "imaging",
        "thresholds": [0.004, 0.0004],
        "extent": [[-0.4, 0, -0.4], [0.4, 1.8, 0.4]],
    },
}
LENS: lodd.Lens = {"fov_y": 60, "aspect": 16 / 9, "near": 0.1, "far": 1000}


def simulate(client: lodd.Client, ticks: int) -> None:
    roots: list[lodd.Root] = [
        {"path": f"/Crowd/Agent{n}", "id": n, "items": ITEMS, "heuristics": ["body", "looks"]}
        for n in range(AGENTS)
    ]
    client.publish("crowd", {"heuristics": HEURISTICS, "roots": roots}, keep="connection")
    physics = client.open_view(
        "crowd", domains=["physics"], hysteresis={"distance": 1}, lockstep=True
    )
    imaging = client.open_view("crowd", hysteresis={"relative": 0.1}, lockstep=True)

    random = np.random.default_rng(1)
    flat = np.array([1.0, 0.0, 1.0])
    ids = np.arange(AGENTS)
    positions = random.uniform(-FIELD / 2, FIELD / 2, (AGENTS, 3)) * flat
    velocities = random.normal(0, 0.1, (AGENTS, 3)) * flat
    levels = np.zeros(AGENTS, dtype=int)  # so that the first tick places everyone

    for tick in range(ticks):
        # The physics level decides how often an agent is updated, and so how far it then goes.
        period = THINK_EVERY[levels]
        due = (tick + ids) % period == 0
        positions[due] += velocities[due] * period[due, np.newaxis]
        velocities[(abs(positions) > FIELD / 2) & (positions * velocities > 0)] *= -1
        client.move("crowd", ids[due], positions=positions[due])

        # The first few agents are the players, and the screen shows what the first one sees.
        players: list[lodd.Eye] = [{"position": position} for position in positions[:PLAYERS]]
        eye: lodd.Camera = {"position": positions[0] + (0, 1.7, 3), "lens": LENS}
        changes = client.step({physics: {"cameras": players}, imaging: eye})
        for agent, level in changes[physics].items():
            levels[int(agent)] = level

        if tick % 60 == 0:
            tallies = tally("physics", physics), tally("imaging", imaging)
            print(f"tick {tick:4}: updated {due.sum():4}", *tallies)


def tally(name: str, view: lodd.View) -> str:
    counts = Counter(view.selections.values())
    return f"| {name} " + " ".join(f"{counts[at]:4} {item}" for at, item in enumerate(ITEMS))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Simulates a crowd against a running lodd.")
    parser.add_argument("address", nargs="?", default=lodd.DEFAULT_ADDRESS)
    parser.add_argument("--ticks", type=int, default=600)
    options = parser.parse_args()
    with lodd.connect(options.address) as connection:
        simulate(connection, options.ticks)
