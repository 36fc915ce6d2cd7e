"""Walks a stage as a renderer would, asking pxr.UsdLod. It shares no code with lodd.usd."""

import math
import re

from pxr import Gf, Tf, Usd, UsdGeom, UsdLod, UsdShade


def children(prim):
    """The default predicate, which under an `over` has to be judged on each prim itself."""
    if prim.IsDefined():
        return prim.GetFilteredChildren(Usd.TraverseInstanceProxies())
    every = prim.GetFilteredChildren(Usd.TraverseInstanceProxies(Usd.PrimIsActive))
    return [c for c in every if c.HasDefiningSpecifier() and not c.IsAbstract()]


class Walk:
    """Visits what is drawn, instance by instance. Subclasses say which items of a root are."""

    def __init__(self, stage):
        self.stage = stage

    def walk(self, time):
        self.time = time
        self.found = {}
        self.drawn = {}
        with Tf.DiagnosticTrap() as trap:
            for prim in children(self.stage.GetPseudoRoot()):
                self.visit(prim, str(prim.GetPath()), self.local(prim), [])
            trap.ClearWarnings()
        return self.found

    def local(self, prim):
        xformable = UsdGeom.Xformable(prim)
        return xformable.GetLocalTransformation(self.time) if xformable else Gf.Matrix4d(1)

    def visit(self, prim, path, world, instancers):
        self.drawn[path] = prim, world
        if instancer := UsdGeom.PointInstancer(prim):
            self.visit_instances(instancer, path, world, [prim, *instancers])
            return
        below = children(prim)
        if prim.HasAPI(UsdLod.RootAPI):
            below = [below[at] for at in self.choose(prim, below, path, world, instancers)]
        for child in below:
            self.visit(child, f"{path}/{child.GetName()}", self.local(child) * world, instancers)

    def visit_instances(self, instancer, path, world, instancers):
        targets = instancer.GetPrototypesRel().GetTargets()
        indices = instancer.GetProtoIndicesAttr().Get(self.time)
        ids = instancer.GetIdsAttr().Get(self.time) or range(len(indices))
        mask = instancer.ComputeMaskAtTime(self.time) or [True] * len(indices)
        unmasked = [
            pair for pair, kept in zip(zip(ids, indices, strict=True), mask, strict=True) if kept
        ]
        transforms = instancer.ComputeInstanceTransformsAtTime(self.time, self.time)
        for (number, index), transform in zip(unmasked, transforms, strict=True):
            prototype = self.stage.GetPrimAtPath(targets[index])
            below = f"{path}/{number}/{prototype.GetName()}"
            self.visit(prototype, below, transform * world, instancers)

    def resolved(self):
        """All that resolves on each prim that the last walk drew, but for what a bake is to set."""
        collections = {}
        for owner in self.stage.Traverse(Usd.TraverseInstanceProxies(Usd.PrimIsActive)):
            for collection in Usd.CollectionAPI.GetAllCollections(owner):
                query = collection.ComputeMembershipQuery()
                every = Usd.TraverseInstanceProxies(Usd.PrimIsActive)
                for member in Usd.ComputeIncludedPathsFromCollection(query, self.stage, every):
                    collections.setdefault(member, set()).add(collection.GetName())
        return {
            path: resolve(prim, self.time) | {"world": world, "in": collections.get(prim.GetPath())}
            for path, (prim, world) in self.drawn.items()
        }


def original(thing):
    """Its path or, if it lies in a baked copy of a prototype, that of its original."""
    return re.sub(r"/LodBake/Look\d+", "", str(thing.GetPath())) if thing else None


def resolve(prim, time):
    values = {
        "model": prim.IsModel(),
        "material": original(UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial()[0]),
        "primvars": {
            primvar.GetName(): primvar.Get(time)
            for primvar in UsdGeom.PrimvarsAPI(prim).FindPrimvarsWithInheritance()
        },
    }
    if prim.IsA(UsdGeom.Gprim):
        values["computed purpose"] = UsdGeom.Imageable(prim).ComputePurpose()
        values |= {each.GetName(): each.Get(time) for each in prim.GetAttributes()}
        del values["visibility"]
        for each in prim.GetRelationships():
            targets = map(prim.GetStage().GetObjectAtPath, each.GetTargets())
            values[each.GetName()] = [original(target) for target in targets]
    return values


class Renderer(Walk):
    """Selects by UsdLod, with hysteresis."""

    def __init__(self, stage, domains=("imaging",), hysteresis=None, blend=False):
        super().__init__(stage)
        self.domains = domains
        self.widths = {"distance": 0, "screen_size": 0} | (hysteresis or {})
        self.blend = blend
        self.kept = {}

    def select(self, frustum, time):
        self.frustum = frustum
        self.previous, self.kept = self.kept, {}
        return self.walk(time)

    def choose(self, prim, items, path, world, instancers):
        mode, index = self.override(prim, instancers)
        if not items or mode in ("noLOD", "allLOD"):
            self.found[path] = "all" if items and mode == "allLOD" else "none"
            return range(len(items)) if mode == "allLOD" else []
        level = index if mode == "indexedLOD" else self.level(prim, path, world)
        level = min(max(level, 0), len(items) - 1)
        self.found[path] = level = level if self.blend else math.floor(level + 0.5)
        return {math.floor(level), math.ceil(level)}

    def override(self, prim, instancers):
        """Pixar's answer for the prim or, if it lies outside its instancer and says nothing itself,
        for that instancer."""
        for instancer in instancers:
            above = prim
            while not instancer.GetPath().HasPrefix(above.GetPath()):
                api = UsdLod.OverrideAPI(above)
                if api and api.GetLodOverrideModeAttr().Get(self.time) != "inherited":
                    return api.ComputeLODOverride(self.time)
                above = above.GetParent()
            prim = instancer
        return UsdLod.OverrideAPI(prim).ComputeLODOverride(self.time)

    def level(self, prim, path, world):
        api = UsdLod.RootAPI(prim)
        default = api.GetLodDefaultIndexAttr().Get(self.time)
        targets = api.GetLodHeuristicsRel().GetForwardedTargets()
        queries = list(filter(None, (self.query(self.stage.GetPrimAtPath(t)) for t in targets)))
        query = next((q for d in (*self.domains, "") for q in queries if q.lodDomain == d), None)
        if query is None:
            return default

        if isinstance(query, UsdLod.DistanceHeuristicQuery):
            viewer, width = self.frustum.position, self.widths["distance"]
            metric, shape = query.ComputeDistance(viewer, world), query.center
        else:
            viewer, width = self.frustum, self.widths["screen_size"]
            metric, shape = query.ComputeScreenSize(viewer, world), None
        # Hysteresis starts afresh when the root or its heuristic has changed.
        identity = str((prim, default, shape, query.extent))
        was, previous = self.previous.get(path, (None, None))
        level, metric = query.ComputeLOD(
            viewer, world, previous if was == identity else metric, width
        )
        self.kept[path] = identity, metric
        return level

    def query(self, prim):
        if prim.IsA(UsdLod.DistanceHeuristic):
            return UsdLod.DistanceHeuristic(prim).CreateDistanceHeuristicQuery(self.time)
        if prim.IsA(UsdLod.ScreenSizeHeuristic):
            return UsdLod.ScreenSizeHeuristic(prim).CreateScreenSizeHeuristicQuery(self.time)
        return None


class LegacyRenderer(Walk):
    """Knows only visibility. For each root that it reaches it finds the visible items' numbers."""

    def choose(self, prim, items, path, world, instancers):
        def is_visible(item):
            imageable = UsdGeom.Imageable(item)
            return not imageable or imageable.GetVisibilityAttr().Get(self.time) != "invisible"

        self.found[path] = [at for at, item in enumerate(items) if is_visible(item)], len(items)
        return self.found[path][0]
