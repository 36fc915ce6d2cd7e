"""The real daemon beside model.py, over seeded random edits, options and cameras.

The engine's two evaluators share the scene's bookkeeping and the rules that need no measuring, so
comparing them cannot find a fault there. LOD_TEST_ROUNDS=N runs N times as many seeds.
"""

import os
import random
import sys
from pathlib import Path

import model
import pytest
from pxr import Gf

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import Daemon

SEEDS = 12 * int(os.environ.get("LOD_TEST_ROUNDS", "1"))
STEPS = 150
NAMES = ["h0", "h1", "h2", "h3", "h4"]
ASSETS = ["a0", "a1", "a2"]
DOMAINS = ["imaging", "imaging", "imaging", "physics", "audio"]
MODES = ["inherited", "noOverride", "indexedLOD", "indexedLOD", "noLOD", "allLOD"]


class Maker(random.Random):
    """Makes up documents from so few names and paths that they keep meeting."""

    def chance(self, share):
        return self.random() < share

    def numbers(self, count, low, high):
        return [self.uniform(low, high) for _ in range(count)]

    def heuristic(self):
        kind = self.choice(["distance", "screen_size", "screen_error"] * 3 + ["signal", "unknown"])
        sized = kind == "screen_size"
        values = [10**x for x in self.numbers(6, -3, 0)] if sized else self.numbers(6, 0, 30)
        thresholds = sorted(self.choices(values, k=self.randrange(5)), reverse=sized)
        blends = [
            t * (self.uniform(0.3, 1.1) if sized else self.uniform(0.9, 2)) for t in thresholds
        ]
        made = {"type": kind, "thresholds": thresholds}
        made["blend_thresholds"] = blends[: self.randrange(6)]
        if self.chance(0.85):
            made["domain"] = self.choice(DOMAINS)
        if thresholds and self.chance(0.25):
            made["vanish"] = True
        if sized or (kind in ["distance", "screen_error"] and self.chance(0.5)):
            made["extent"] = [self.numbers(3, -3, -0.1), self.numbers(3, 0.1, 3)]
        if sized:
            made["projection"] = self.choice(["projectedSphere", "projectedExtent"])
        elif kind == "distance":
            made["center"] = self.numbers(3, -2, 2)
        elif kind == "screen_error":
            made["center"] = self.numbers(3, -2, 2)
            made["radius"] = self.choice([0, self.uniform(0, 9)])
            made["outside"] = self.choice(["coarsest", "none", "measure"])
            made["parts"] = [
                self.numbers(3, -4, 4) + self.numbers(self.choice([1, 9]), 0, 1)
                for _ in range(self.choice([0, 1, 2]))
            ]
        elif kind == "signal":
            made["signal"] = self.choice("st")
        return made

    def transform(self):
        matrix = Gf.Matrix4d().SetScale(Gf.Vec3d(*self.numbers(3, 0.7, 1.4)))
        matrix[0, 1] = self.choice([0, self.uniform(-0.5, 0.5)])
        matrix *= Gf.Matrix4d().SetRotate(Gf.Quatd(*self.numbers(4, -1, 1)).GetNormalized())
        matrix.SetTranslateOnly(Gf.Vec3d(*self.numbers(3, -15, 15)))
        return [value for row in matrix for value in row]

    def path(self):
        path = f"/{self.choice('xy')}/{self.randrange(7)}"
        while path.count("/") < 6 and self.chance(0.5):
            path += "/" + self.choice("ab")
        return path

    def key(self, scene):
        if not scene.roots or self.chance(0.1):
            return self.choice([self.path(), self.randrange(60)])
        root = self.choice(list(scene.roots.values()))
        return self.choice([root.key, root.document["path"]])

    def asset(self):
        count = self.randrange(2, 6)
        made = {
            "items": self.sample("abcde"[:count], count),
            "heuristics": [
                self.choice(NAMES) if self.chance(0.6) else self.heuristic()
                for _ in range(self.choice([0, 1, 1, 1, 2, 3]))
            ],
            "default_index": self.randrange(-1, 6),
        }
        if self.chance(0.1):
            made["items"] = count = self.randrange(4)
        if self.chance(0.8):
            made["costs"] = [self.randrange(50, 100) // (1 + at) ** 2 for at in range(count)]
        return made

    def root(self, scene):
        path = self.path()
        old = scene.roots.get(path)
        if old and self.chance(0.5):
            return old.given | self.choice([{}, {}, {"data": self.random()}])
        made = {"path": path, "transform": self.transform()}
        made |= {"asset": self.choice(ASSETS)} if self.chance(0.3) else self.asset()
        if old and "id" in old.document and self.chance(0.9):
            made["id"] = old.key
        elif self.chance(0.05 if old else 0.3):
            made["id"] = self.randrange(60)
        return made

    def overrides(self):
        made = {}
        for _ in range(self.randrange(1, 4)):
            paths = list(model.ancestry(self.path()))
            path = self.choice(paths[:-2] * 3 + paths[-2:])
            mode = self.choice(MODES)
            made[path] = {"mode": mode}
            if mode == "indexedLOD":
                made[path]["index"] = self.randrange(-4, 18) / 4
            if self.chance(0.7 if path in paths[-2:] else 0.3):
                made[path] = None
        return made

    def edit(self, scene):
        roots = [self.root(scene) for _ in range(self.randrange(5))]
        made = {"roots": list({root["path"]: root for root in roots}.values())}
        if self.chance(0.25):
            made["remove"] = [self.key(scene) for _ in range(self.randrange(1, 3))]
        if self.chance(0.2):
            name = self.choice(NAMES)
            same = scene.heuristics.get(name)
            made["heuristics"] = {name: self.choice([self.heuristic(), same, None])}
        if self.chance(0.2):
            name = self.choice(ASSETS)
            made["assets"] = {
                name: self.choice([self.asset(), self.asset(), scene.assets.get(name), None])
            }
        if self.chance(0.2):
            made["overrides"] = self.overrides()
        return made

    def move(self, scene):
        keys = [self.key(scene) for _ in range(self.randrange(1, 4))]
        if scene.roots and self.chance(0.5):
            deepest = max(self.choices(list(scene.roots), k=5), key=len)
            keys += [path for path in model.ancestry(deepest) if path != "/" and self.chance(0.6)]
        if self.chance(0.5):
            return {"roots": keys, "positions": self.numbers(3 * len(keys), -15, 15)}
        return {"roots": keys, "transforms": [x for _ in keys for x in self.transform()]}

    def options(self):
        widest = {
            "distance": 5,
            "screen_size": 0.03,
            "screen_error": 4,
            "signal": 5,
            "relative": 0.4,
        }
        return {
            "domains": self.sample(DOMAINS, self.randrange(4)),
            "hysteresis": {k: self.uniform(0, w) * self.chance(0.7) for k, w in widest.items()},
            "blend": self.chance(0.5),
            "blend_steps": self.choice([0, 0, 1, 3, 8]),
            "sparse": self.chance(0.5),
            "matched_only": self.chance(0.3),
            "cull": self.chance(0.7),
            "max_error": self.uniform(8, 30),
            "budget": self.randrange(200, 900) if self.chance(0.3) else None,
        }

    def eye(self):
        made = {"position": self.numbers(3, -15, 15), "rotation": self.numbers(4, -1, 1)}
        if self.chance(0.8):
            flat = self.chance(0.2)
            window = self.numbers(2, -2, -0.5) + self.numbers(2, 0.5, 2)
            window = [edge * (10 if flat else 1) for edge in window]
            made["lens"] = {"window": window, "near": 0.5, "far": 30, "orthographic": flat}
            made["lens"]["height"] = self.randrange(20, 80)
        return made

    def camera(self, last=None):
        if last is None or self.chance(0.05):
            last = {
                "cameras": [self.eye() for _ in range(self.choice([1, 1, 2, 4]))],
                "signals": {name: self.uniform(0, 30) for name in "st" if self.chance(0.7)},
                "bias": self.choice([1, self.uniform(0.5, 3)]),
            }

        def nudged(values, most):
            return [value + self.uniform(-most, most) for value in values]

        eyes = [
            eye | {"position": nudged(eye["position"], 2), "rotation": nudged(eye["rotation"], 0.1)}
            for eye in last["cameras"]
        ]
        signals = dict(zip(last["signals"], nudged(last["signals"].values(), 3), strict=True))
        return last | {"cameras": eyes, "signals": signals, "cut": self.chance(0.03)}


class Viewer:
    """One view in the daemon, and the same in the model."""

    def __init__(self, client, maker):
        self.client, self.maker = client, maker
        options = maker.options()
        self.number = client.open_view("s", lockstep=True, **options)
        self.view = model.View(options)
        self.camera = None
        self.totals = None

    def take_turn(self, scene):
        """Returns how many selections changed."""
        if self.maker.chance(0.06):
            options = dict(self.maker.sample(list(self.maker.options().items()), 3))
            self.client.call("view.set", view=self.number, **options)
            self.view.set(options)
        if self.maker.chance(0.06):
            overrides = self.maker.overrides()
            self.client.call("view.override", view=self.number, overrides=overrides)
            self.view.override(overrides)

        self.camera = self.maker.camera(self.camera)
        self.client.call("view.camera", view=self.number, **self.camera)
        parts = self.client.take("changes")
        wanted = self.view.step(scene, self.camera)
        assert self.client.selections[self.number] == pytest.approx(wanted.reported, abs=1e-5)
        if parts:
            self.totals = [parts[-1].get(name) for name in ("bias", "cost", "over_budget")]
        if self.view.options["budget"] is not None:
            assert self.totals == [pytest.approx(wanted.bias), wanted.cost, wanted.over_budget]
        return sum(len(part["roots"]) for part in parts)


def apply_edit(client, scene, edit):
    try:
        scene = scene.edited(**edit)
    except model.Invalid:
        assert client.refusal("scene.register", scene="s", **edit).code in {
            "bad_request",
            "conflict",
        }
    else:
        assert client.call("scene.register", scene="s", **edit)["roots"] == len(scene.roots)
    return scene


def apply_move(client, scene, move):
    """Deeply nested roots are seldom active, so where they went is read back."""
    client.call("scene.move", scene="s", **move)
    scene.move(**move)
    got = {root["path"]: root["transform"] for root in client.call("scene.get", scene="s")["roots"]}
    for path, root in scene.roots.items():
        assert got[path] == pytest.approx([x for row in root.matrix for x in row], abs=1e-8), path


@pytest.fixture
def client(tmp_path):
    daemon = Daemon(["--in-memory", "--listen", "127.0.0.1:0"], tmp_path / "lodd.log")
    try:
        daemon.wait_until_ready()
        yield daemon.connect()
    finally:
        daemon.close()


@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_daemon_selects_as_the_model_does(client, seed):
    maker = Maker(seed)
    named = {name: maker.heuristic() for name in NAMES}
    assets = {name: maker.asset() for name in ASSETS}
    scene = apply_edit(client, model.Scene(), {"heuristics": named, "assets": assets})
    while len(scene.roots) < 30:
        scene = apply_edit(client, scene, {"roots": [maker.root(scene)]})

    # The last viewer meets many edits at once.
    viewers = {Viewer(client, maker): attention for attention in (1, 0.5, 0.1)}
    changes = 0
    for _ in range(STEPS):
        if maker.chance(0.5):
            scene = apply_edit(client, scene, maker.edit(scene))
        if maker.chance(0.2):
            apply_move(client, scene, maker.move(scene))
        for viewer, attention in viewers.items():
            changes += viewer.take_turn(scene) if maker.chance(attention) else 0
    assert changes > STEPS, "this world is too dull to tell anything"
