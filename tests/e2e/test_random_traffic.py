"""Seeded traffic from many clients at once, which pipeline, collide, pass limits and hang up."""

import contextlib
import random

import pytest
from harness import Refused, wait_until
from scenes import NEAR, at, root

pytestmark = pytest.mark.threads

SCENES = ["a", "b", "c"]
NAMES = ["x", "y", "z"]
KEEPS = [None, None, None, "memory", "connection"]
LIMITS = {
    "views": 24,
    "views_per_connection": 6,
    "resume_ms": 40,
    "unsent_size": 4096,
    "after_ms": 2,
}


class Player:
    def __init__(self, daemon, rng, secrets):
        self.client = daemon.connect()
        self.rng = rng
        self.secrets = secrets
        self.views = []
        self.unanswered = 0

    def choose(self):
        """A method and its params, which may well be refused."""
        rng = self.rng
        scene, place = rng.choice(SCENES), at(rng.uniform(0, 40))
        view = rng.choice(self.views[-4:] or [1])
        paths = [f"/r{rng.randrange(400)}" for _ in range(rng.choice([1, 200]))]
        roots = [root(path, rng.uniform(0, 40)) for path in dict.fromkeys(paths)]
        edit = {"scene": scene, "heuristics": {"near": NEAR}, "roots": roots}
        calls = [
            (30, "view.camera", {"view": view, "position": place}),
            (1, "view.camera", {"view": view, "position": place, "after": 2**53}),
            (6, "ping", {}),
            (5, "scene.register", edit | {"keep": rng.choice(KEEPS)}),
            (2, "scene.register", {"scene": scene, "remove": paths}),
            (3, "scene.register", {"scene": scene, "roots": roots, "owned": True}),
            (1, "scene.register", {"scene": scene, "update": [{"path": paths[0], "data": 1}]}),
            (4, "scene.move", {"scene": scene, "roots": paths, "positions": place * len(paths)}),
            (1, "scene.replace", {"scene": scene, "from": "c", "keep": rng.choice(KEEPS)}),
            (0.3, "scene.drop", {"scene": scene}),
            (1, "scene.get", {"scene": scene}),
            (1, "scene.follow", {"scene": scene, "moves": True, "stop": rng.random() < 0.3}),
            (6, "view.open", {"scene": scene, "name": rng.choice([*NAMES, None, None])}),
            (2, "view.set", {"view": view, "lockstep": rng.random() < 0.3}),
            (2, "view.watch", {"name": rng.choice(NAMES)}),
            (2, "view.resume", {"resume": rng.choice(self.secrets[-8:])}),
            (2, "view.close", {"view": view}),
        ]
        return rng.choices(calls, [weight for weight, _, _ in calls])[0][1:]

    def send_burst(self):
        calls = [self.choose() for _ in range(self.rng.randrange(1, 8))]
        self.client.send(b"".join(self.client.request(name, **params) for name, params in calls))
        self.unanswered += len(calls)

    def read_answers(self):
        for _ in range(self.unanswered):
            try:
                result = self.client.response()
            except Refused as refused:
                assert refused.code in (
                    "not_found",
                    "conflict",
                    "limit",
                    "forbidden",
                    "bad_request",
                )
                continue
            if isinstance(result, dict) and "view" in result:
                assert result["view"] not in self.client.selections
                self.views.append(result["view"])
                self.secrets.append(result.get("resume", self.secrets[-1]))
        self.unanswered = 0

    def check_views(self):
        """Returns how many of its views it could steer, and found to hold what a new one would."""
        checked = 0
        for view in self.views:
            try:
                self.client.look(view, at(7))
            except Refused:
                continue
            fresh = [
                self.client.call("scene.evaluate", scene=each["scene"], camera={"position": at(7)})
                for each in self.client.call("scene.list")
            ]
            held = self.client.selections[view]
            assert held in [dict(zip(each["roots"], each["lods"], strict=True)) for each in fresh]
            checked += 1
        return checked


def play_round(daemon, players, rng):
    for player in players:
        player.send_burst()
    for number, player in enumerate(players):
        if rng.random() < 0.05:
            player.client.close()
            players[number] = Player(daemon, rng, player.secrets)
        elif rng.random() < 0.8:
            player.read_answers()


def wait_for_sweeps(admin):
    """A move queues behind the removal of departed owners' roots, which may bring on one more."""
    for scene in 2 * SCENES:
        with contextlib.suppress(Refused):
            admin.call("scene.move", scene=scene, roots=[], positions=[])


@pytest.mark.parametrize("seed", range(3))
def test_views_end_right_and_everything_is_given_back(start, tmp_path, seed):
    rng = random.Random(seed)
    daemon = start(config={"limits": LIMITS, "threads": 3}, state_dir=tmp_path / "state")
    secrets = ["none yet"]
    players = [Player(daemon, rng, secrets) for _ in range(8)]
    admin = daemon.connect()
    checked = 0
    for _ in range(5):
        for _ in range(10):
            play_round(daemon, players, rng)
        for player in players:
            player.read_answers()
        wait_until(lambda: admin.call("stats")["connections"] == len(players) + 1)
        wait_for_sweeps(admin)
        checked += sum(player.check_views() for player in players)
    assert checked > 0

    for player in players:
        player.client.close()
    wait_until(lambda: admin.call("stats")["connections"] == 1)
    wait_until(lambda: admin.call("stats")["lost_views"] == 0)
    for each in admin.call("scene.list"):
        assert each["keep"] != "connection"
        admin.call("scene.drop", scene=each["scene"])
    stats = admin.call("stats")
    gauges = ["views", "watchers", "followers", "roots", "scene_memory_bytes", "view_memory_bytes"]
    assert {name: stats[name] for name in gauges} == dict.fromkeys(gauges, 0)
