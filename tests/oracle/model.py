"""docs/selection.md in plain Python, with Pixar's metrics and nothing of the engine's.

It takes the protocol's own documents, and walks every root from the top on every step.
"""

import copy
import math
from dataclasses import dataclass, field, replace

from model_metrics import OUT_OF_VIEW, measure, single
from pxr import Gf

RUNGS = 19


class Invalid(Exception):
    """An edit that the daemon must refuse."""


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
    given: dict
    document: dict  # with its asset's keys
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
    assets: dict = field(default_factory=dict)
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

    def edited(self, remove=(), heuristics=None, assets=None, roots=(), overrides=None):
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
        new.assets = merged(self.assets, assets or {})
        for document in roots:
            new.register(document)
        for path, root in new.roots.items():
            if (name := root.given.get("asset")) and name not in new.assets:
                raise Invalid("an asset is missing")
            if name and root.document != (whole := root.given | new.assets[name]):
                new.roots[path] = replace(root, document=whole, edition=new.edits)
        new.check()
        return new

    def register(self, document):
        old = self.roots.get(document["path"])
        if old and old.document.get("id") != document.get("id"):
            raise Invalid("an id cannot change")
        if not old or old.moved or old.given != document:
            matrix = Gf.Matrix4d(*document["transform"])
            self.roots[document["path"]] = Root(document, document, matrix, self.edits)

    def check(self):
        if len({root.key for root in self.roots.values()}) < len(self.roots):
            raise Invalid("an id is taken")
        for user in [*self.assets.values(), *(root.document for root in self.roots.values())]:
            if any(
                isinstance(use, str) and use not in self.heuristics for use in user["heuristics"]
            ):
                raise Invalid("a heuristic is missing")
        for path in self.roots:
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


def can_vanish(heuristic):
    return heuristic.get("vanish") or heuristic.get("outside") == "none"


def shown_items(selection, count):
    """`count` is of the items that the root's decision can reach."""
    if selection in (None, "none"):
        return ()
    if selection == "all":
        return range(count)
    return {math.floor(selection), math.ceil(selection)} & set(range(count))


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
            heuristic, mark = self.usable(root)
            selection, reachable = self.select(path, root, heuristic, mark)
            shown[path] = shown_items(selection, reachable)
            if costs := root.document.get("costs"):
                self.cost += sum(costs[at] for at in shown[path])
            if root.item_count and heuristic and can_vanish(heuristic):
                hidden = self.options["sparse"] and selection == "none"
            else:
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

    def usable(self, root):
        for heuristic, mark in self.candidates(root):
            if self.metric_of(heuristic, mark, root):
                return heuristic, mark
        return None, None

    def rounded(self, level):
        steps = self.options["blend_steps"] if self.options["blend"] else 1
        return math.floor(level * steps + 0.5) / steps if steps else level

    def select(self, path, root, heuristic, mark):
        """The selection, and how many items it can reach."""
        override, count = self.override(path), root.item_count
        if count == 0 or override["mode"] == "noLOD":
            return "none", 0
        if override["mode"] == "allLOD":
            return "all", count
        if override["mode"] == "indexedLOD":
            level = single(override["index"])
        elif heuristic is None:
            level = root.document["default_index"]
        else:
            metric = self.held_metric(path, root, heuristic, mark)
            if heuristic.get("outside") == "none" and metric > OUT_OF_VIEW / 1e9:
                return "none", 0
            level = level_of(heuristic, metric)
            if heuristic.get("vanish"):
                end = len(heuristic["thresholds"])
                count = min(count, end)
                if level > end - 1:
                    level = self.rounded(count - (end - level))
                    return "none" if level == count else level, count
        return self.rounded(clamp(level, 0, count - 1)), count

    def held_metric(self, path, root, heuristic, mark):
        metric = self.metric_of(heuristic, mark, root)(self.bias)
        kind, widths = heuristic["type"], self.options["hysteresis"]
        own = widths[kind] * (metric / self.options["max_error"] if kind == "screen_error" else 1)
        width = own + widths["relative"] * abs(metric)
        metric = clamp(self.carried.get((path, mark), metric), metric - width, metric + width)
        self.previous[path, mark] = metric
        return metric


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
            if (key := (root.key, mark)) not in known:
                known[key] = measure(heuristic, root.matrix, camera, self.options)
            return known[key]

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
