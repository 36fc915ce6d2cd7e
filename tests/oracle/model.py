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


def reachable_items(root, heuristic):
    if heuristic.get("vanish"):
        return min(root.item_count, len(heuristic["thresholds"]))
    return root.item_count


def shown_items(selection, count):
    """`count` is of the items that the root's decision can reach."""
    if selection in (None, "none"):
        return ()
    if selection == "all":
        return range(count)
    return {math.floor(selection), math.ceil(selection)} & set(range(count))


class Step:
    """Every root decided once: `reported`, `cost`, and the `previous` metrics for the next step."""

    def __init__(self, view, scene, metric_of, bias, carried, steadied=False):
        self.options, self.overrides = view.options, view.overrides
        self.scene, self.metric_of, self.bias, self.carried = scene, metric_of, bias, carried
        self.steadied = steadied
        self.decide_all()

    def decide_all(self):
        scene = self.scene
        self.reported, self.previous, self.cost = {}, {}, 0
        self.measured = {}  # by path: (heuristic, mark, level), where "none" is the last level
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
            level = self.level(path, root, heuristic, mark)
            self.measured[path] = heuristic, mark, level
            count = reachable_items(root, heuristic)
            return "none" if level == count else level, count
        return self.rounded(clamp(level, 0, count - 1)), count

    def level(self, path, root, heuristic, mark):
        return self.level_at(root, heuristic, self.held_metric(path, root, heuristic, mark))

    def level_at(self, root, heuristic, metric):
        count, end = reachable_items(root, heuristic), len(heuristic["thresholds"])
        if heuristic.get("outside") == "none" and metric > OUT_OF_VIEW / 1e9:
            return count
        level = level_of(heuristic, metric)
        if heuristic.get("vanish") and level > end - 1:
            return self.rounded(count - (end - level))
        return self.rounded(clamp(level, 0, count - 1))

    def width(self, heuristic, metric):
        kind, widths = heuristic["type"], self.options["hysteresis"]
        fixed, share = widths[kind], widths["relative"]
        if kind == "screen_error":
            fixed, share = 0, share + fixed / self.options["max_error"]
        if self.steadied:
            share = max(share, {"signal": 0, "screen_size": 0.1}.get(kind, 0.05))
        return fixed + share * abs(metric)

    def held_metric(self, path, root, heuristic, mark):
        metric = self.metric_of(heuristic, mark, root)(self.bias)
        width = self.width(heuristic, metric)
        metric = clamp(self.carried.get((path, mark), metric), metric - width, metric + width)
        self.previous[path, mark] = metric
        return metric


class Spending(Step):
    """A step at the chosen rung, with its leftover spent. Each price is found by deciding all the
    roots again."""

    def __init__(self, view, rung, ceiling, top_bias):
        self.rung, self.ceiling, self.shown_before = rung, ceiling, view.shown
        self.given = {}
        super().__init__(view, rung.scene, rung.metric_of, rung.bias, {}, steadied=True)
        passed_over = set()
        while ranks := [
            (rank, path.encode(), path)
            for path in self.measured.keys() - passed_over
            if (rank := self.rank(path, top_bias / ceiling.bias)) is not None
        ]:
            path = min(ranks)[2]
            given, cost = self.given, self.cost
            self.given = given | {path: math.ceil(self.measured[path][2]) - 1}
            self.decide_all()
            is_idle = self.cost == cost and not self.scene.roots[path].document.get("costs")
            if self.cost > self.options["budget"] or is_idle:
                passed_over.add(path)
                self.given = given
                self.decide_all()

    def level(self, path, root, heuristic, mark):
        if path in self.given:
            return self.given[path]
        if path in self.rung.measured:
            return self.rung.measured[path][2]
        metric = self.metric_of(heuristic, mark, root)(self.bias)
        if (path, mark) not in self.shown_before:
            return self.level_at(root, heuristic, metric)
        width = self.width(heuristic, metric)
        ends = [self.level_at(root, heuristic, metric + way) for way in (-width, width)]
        return clamp(self.shown_before[path, mark], min(ends), max(ends))

    def rank(self, path, top):
        """The bias, over the ceiling's, that would show the next item; None if it may not."""
        root, (heuristic, mark, level) = self.scene.roots[path], self.measured[path]
        item = math.ceil(level) - 1
        if item < 0 or heuristic["type"] == "signal":
            return None
        is_last = can_vanish(heuristic) and item == reachable_items(root, heuristic) - 1
        at = len(heuristic["thresholds"]) - bool(heuristic.get("vanish")) if is_last else item
        if at >= len(heuristic["thresholds"]) or (edge := self.edge(heuristic, at)) <= 0:
            return None
        metric = self.metric_of(heuristic, mark, root)(self.ceiling.bias)
        is_size = heuristic["type"] == "screen_size"
        was_shown = self.shown_before.get((path, mark), math.inf) <= item
        for _ in range(2 * was_shown):
            metric = max(0, metric + self.width(heuristic, metric) * (1 if is_size else -1))
        rank = (math.sqrt(edge / metric) if metric else math.inf) if is_size else metric / edge
        allowed = path in self.ceiling.measured and self.ceiling.measured[path][2] < item + 1
        return rank if allowed or (was_shown and rank < top) else None

    def edge(self, heuristic, at):
        sign = -1 if heuristic["type"] == "screen_size" else 1
        start, limit, *_ = *(sign * single(t) for t in heuristic["thresholds"][at:]), math.inf
        ends = heuristic["blend_thresholds"]
        end = clamp(sign * single(ends[at]), start, limit) if at < len(ends) else start
        return sign * (end if self.options["blend"] else (start + end) / 2)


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
        self.previous, self.shown, self.rung, self.ceiling = {}, {}, 0, 0

    def step(self, scene, camera):
        if camera["cut"]:
            self.start_afresh()
        known = {}

        def metric_of(heuristic, mark, root):
            if (key := (root.key, mark)) not in known:
                known[key] = measure(heuristic, root.matrix, camera, self.options)
            return known[key]

        def attempt(rung, carried):
            bias = camera["bias"] * 2 ** (-rung / 3)
            return Step(self, scene, metric_of, bias, carried, steadied=rung > 0)

        budget, in_use = self.options["budget"], self.rung
        fits = budget is not None and self.choose_rung(lambda rung: attempt(rung, {}).cost, budget)
        step = attempt(self.rung, self.previous)
        if fits and step.cost > budget:
            step = attempt(self.rung, {})
        self.previous = step.previous
        too_dear = [rung for rung in range(self.rung) if attempt(rung, {}).cost > budget]
        nearest = max(too_dear, default=0)
        self.ceiling = min(self.ceiling, nearest) if self.rung == in_use else nearest
        if fits and self.rung > 0:
            step = Spending(self, step, attempt(self.ceiling, {}), camera["bias"])
        step.over_budget = budget is not None and not fits
        self.shown = {
            (path, mark): level
            for path, root in scene.roots.items()
            if isinstance(level := step.reported.get(root.key), int | float)
            for _, mark in scene.heuristics_of(root)
        }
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
