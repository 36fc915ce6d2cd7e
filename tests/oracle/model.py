"""docs/selection.md in plain Python, with Pixar's metrics and nothing of the engine's.

It takes the protocol's own documents, and walks every root from the top on every step.
"""

import copy
import math
import struct
from dataclasses import dataclass, field

from pxr import Gf, UsdLod

RUNGS = 19


class Invalid(Exception):
    """An edit that the daemon must refuse."""


def single(value):
    return struct.unpack("f", struct.pack("f", value))[0]


def clamp(value, low, high):
    return max(low, min(value, high))


def ancestry(path):
    """The path itself, and then each ancestor up to /."""
    while path:
        yield path
        path = path.rpartition("/")[0]
    yield "/"


def merged(old, new):
    return {name: value for name, value in (old | new).items() if value is not None}


@dataclass
class Root:
    document: dict
    matrix: Gf.Matrix4d
    edition: int
    moved: bool = False

    @property
    def key(self):
        return self.document.get("id", self.document["path"])

    @property
    def item_count(self):
        items = self.document["items"]
        return items if isinstance(items, int) else len(items)


@dataclass
class Scene:
    roots: dict = field(default_factory=dict)
    heuristics: dict = field(default_factory=dict)
    editions: dict = field(default_factory=dict)  # of the named heuristics
    overrides: dict = field(default_factory=dict)
    edits: int = 0

    def find(self, key):
        named = (path for path, root in self.roots.items() if key in (path, root.key))
        return next(named, None)

    def parent(self, path):
        """The nearest root above a path and the name of the item between them, or two Nones."""
        for above in ancestry(path.rpartition("/")[0]):
            if above in self.roots:
                return above, path[len(above) :].split("/")[1]
        return None, None

    def edited(self, remove=(), heuristics=None, roots=(), overrides=None):
        """The scene that an edit leaves. This one is untouched."""
        new = copy.copy(self)
        new.edits += 1
        gone = {self.find(key) for key in remove}
        new.roots = {p: root for p, root in self.roots.items() if gone.isdisjoint(ancestry(p))}
        new.heuristics = merged(self.heuristics, heuristics or {})
        new.editions = {
            name: self.editions[name] if self.heuristics.get(name) == heuristic else new.edits
            for name, heuristic in new.heuristics.items()
        }
        new.overrides = merged(self.overrides, overrides or {})
        for document in roots:
            new.register(document)
        new.check()
        return new

    def register(self, document):
        old = self.roots.get(document["path"])
        if old and old.document.get("id") != document.get("id"):
            raise Invalid("an id cannot change")
        if not old or old.moved or old.document != document:
            matrix = Gf.Matrix4d(*document["transform"])
            self.roots[document["path"]] = Root(document, matrix, self.edits)

    def check(self):
        if len({root.key for root in self.roots.values()}) < len(self.roots):
            raise Invalid("an id is taken")
        for path, root in self.roots.items():
            uses = root.document["heuristics"]
            if any(isinstance(use, str) and use not in self.heuristics for use in uses):
                raise Invalid("a heuristic is missing")
            above, item = self.parent(path)
            items = self.roots[above].document["items"] if above else [None]
            if isinstance(items, int) or item not in items:
                raise Invalid("a root lies in no item")

    def move(self, roots, positions=None, transforms=None):
        before = {path: root.matrix for path, root in self.roots.items()}
        after = {}
        for at, path in enumerate(map(self.find, roots)):
            if path and transforms:
                after[path] = Gf.Matrix4d(*transforms[16 * at : 16 * at + 16])
            elif path:
                place = Gf.Vec3d(*positions[3 * at : 3 * at + 3])
                after[path] = Gf.Matrix4d(before[path]).SetTranslateOnly(place)
        for path, root in self.roots.items():
            if carrier := next((above for above in ancestry(path) if above in after), None):
                root.matrix = before[path] * before[carrier].GetInverse() * after[carrier]
                root.moved = True

    def heuristics_of(self, root):
        """Each one, with a mark that differs whenever it may not carry hysteresis over."""
        for at, use in enumerate(root.document["heuristics"]):
            if isinstance(use, str):
                yield self.heuristics[use], (root.edition, at, self.editions[use])
            else:
                yield use, (root.edition, at)


def frustum_of(eye):
    lens = eye["lens"]
    x, y, z, w = eye["rotation"]
    return Gf.Frustum(
        Gf.Vec3d(*eye["position"]),
        Gf.Rotation(Gf.Quatd(w, x, y, z).GetNormalized()),
        Gf.Range2d(Gf.Vec2d(*lens["window"][:2]), Gf.Vec2d(*lens["window"][2:])),
        Gf.Range1d(lens["near"], lens["far"]),
        Gf.Frustum.Orthographic if lens["orthographic"] else Gf.Frustum.Perspective,
    )


def distance(heuristic, matrix, eye):
    query = UsdLod.DistanceHeuristicQuery()
    query.center = Gf.Vec3f(*heuristic["center"])
    if "extent" in heuristic:
        query.extent = Gf.Range3d(*heuristic["extent"])
    return query.ComputeDistance(Gf.Vec3d(*eye["position"]), matrix)


def size(heuristic, matrix, eye):
    query = UsdLod.ScreenSizeHeuristicQuery()
    query.extent = Gf.Range3d(*heuristic["extent"])
    query.projectionMethod = heuristic["projection"]
    return query.ComputeScreenSize(frustum_of(eye), matrix)


def unculled_size(heuristic, matrix, eye):
    low, high = (matrix.Transform(Gf.Vec3d(*corner)) for corner in heuristic["extent"])
    radius = (high - low).GetLength() / 2
    if not eye["lens"]["orthographic"]:
        radius /= ((low + high) / 2 - Gf.Vec3d(*eye["position"])).GetLength()
    left, bottom, right, top = eye["lens"]["window"]
    return math.pi * radius**2 / ((right - left) * (top - bottom))


def measure(heuristic, matrix, camera, cull):
    """The metric before bias, or None if the heuristic is unusable."""
    eyes = camera["cameras"]
    match heuristic["type"]:
        case "distance":
            return min(distance(heuristic, matrix, eye) for eye in eyes)
        case "screen_size":
            one = size if cull else unculled_size
            return max((one(heuristic, matrix, e) for e in eyes if "lens" in e), default=None)
        case "signal":
            return camera["signals"].get(heuristic["signal"])
    return None


def level_of(heuristic, metric):
    sign = -1 if heuristic["type"] == "screen_size" else 1
    starts = [sign * single(each) for each in heuristic["thresholds"]]
    ends = [sign * single(each) for each in heuristic["blend_thresholds"]]
    compared = -single(metric) if sign < 0 else metric
    reached = sum(compared >= start for start in starts)
    if 0 < reached <= len(ends):
        start = starts[reached - 1]
        end = clamp(ends[reached - 1], start, [*starts, math.inf][reached])
        if compared < end:
            return single(reached - 1 + (sign * metric - start) / (end - start))
    return reached


def shown_items(selection, count):
    if selection in (None, "none"):
        return ()
    return range(count) if selection == "all" else {math.floor(selection), math.ceil(selection)}


class Step:
    """Every root decided once: `reported`, `cost`, and the `previous` metrics for the next step."""

    def __init__(self, view, scene, metric_of, bias, carried):
        self.options, self.overrides = view.options, view.overrides
        self.scene, self.metric_of, self.bias, self.carried = scene, metric_of, bias, carried
        self.reported, self.previous, self.cost = {}, {}, 0
        shown = {}
        for path in sorted(scene.roots):
            root = scene.roots[path]
            above, item = scene.parent(path)
            if above and scene.roots[above].document["items"].index(item) not in shown[above]:
                shown[path] = ()
                continue
            selection = self.select(path, root)
            shown[path] = shown_items(selection, root.item_count)
            if costs := root.document.get("costs"):
                self.cost += sum(costs[at] for at in shown[path])
            hidden = self.options["sparse"] and not above and selection == root.item_count - 1
            if not hidden and (self.candidates(root) or not self.options["matched_only"]):
                self.reported[root.key] = selection

    def candidates(self, root):
        return [
            (heuristic, mark)
            for domain in [*self.options["domains"], None]
            for heuristic, mark in self.scene.heuristics_of(root)
            if heuristic.get("domain") == domain
        ]

    def override(self, path):
        for above in ancestry(path):
            for overrides in (self.overrides, self.scene.overrides):
                if above in overrides and overrides[above]["mode"] != "inherited":
                    return overrides[above]
        return {"mode": "noOverride"}

    def select(self, path, root):
        override = self.override(path)
        if root.item_count == 0 or override["mode"] == "noLOD":
            return "none"
        if override["mode"] == "allLOD":
            return "all"
        indexed = override["mode"] == "indexedLOD"
        level = single(override["index"]) if indexed else self.level(path, root)
        level = clamp(level, 0, root.item_count - 1)
        steps = self.options["blend_steps"] if self.options["blend"] else 1
        return math.floor(level * steps + 0.5) / steps if steps else level

    def level(self, path, root):
        for heuristic, mark in self.candidates(root):
            if (metric := self.metric_of(heuristic, mark, root)) is None:
                continue
            kind = heuristic["type"]
            metric *= {"distance": 1 / self.bias, "screen_size": self.bias**2, "signal": 1}[kind]
            widths = self.options["hysteresis"]
            width = widths[kind] + widths["relative"] * abs(metric)
            metric = clamp(self.carried.get((path, mark), metric), metric - width, metric + width)
            self.previous[path, mark] = metric
            return level_of(heuristic, metric)
        return root.document["default_index"]


class View:
    def __init__(self, options):
        self.options, self.overrides = {}, {}
        self.set(options)

    def set(self, options):
        self.options = self.options | options
        self.start_afresh()

    def override(self, overrides):
        self.overrides = merged(self.overrides, overrides)

    def start_afresh(self):
        self.previous, self.rung = {}, 0

    def step(self, scene, camera):
        if camera["cut"]:
            self.start_afresh()
        known = {}

        def metric_of(heuristic, mark, root):
            if (root.key, mark) not in known:
                cull = self.options["cull"]
                known[root.key, mark] = measure(heuristic, root.matrix, camera, cull)
            return known[root.key, mark]

        def attempt(rung, carried):
            return Step(self, scene, metric_of, camera["bias"] * 2 ** (-rung / 3), carried)

        budget = self.options["budget"]
        fits = budget is not None and self.choose_rung(lambda rung: attempt(rung, {}).cost, budget)
        step = attempt(self.rung, self.previous)
        if fits and step.cost > budget:
            step = attempt(self.rung, {})
        step.over_budget = budget is not None and not fits
        self.previous = step.previous
        return step

    def choose_rung(self, cost_at, budget):
        """False if none fits."""
        in_use = self.rung
        held = cost_at(in_use) <= budget
        for rung in range(RUNGS):
            self.rung = rung
            allowed = budget - budget // 10 if held and rung < in_use else budget
            if cost_at(rung) <= allowed:
                return True
        return False
