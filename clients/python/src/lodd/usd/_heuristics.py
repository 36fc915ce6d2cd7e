"""Heuristic prims as the scene document's heuristics. Pixar's queries resolve their values."""

import itertools
import math
from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np
from pxr import Gf, Sdf, Usd, UsdGeom

from ..shapes import Heuristic
from ._problems import Problems, refusal
from ._spelling import HEURISTIC_TYPES, meant, stem
from ._varying import extent_varies, values_vary

try:
    from pxr import UsdLod
except ImportError:
    UsdLod = None

FLOAT_MAX = float(np.finfo(np.float32).max)
MAX_COORDINATE = 1e15  # the daemon's
OWN_TYPES = ("screen_error", "signal")  # lodd's, which UsdLod lacks
LODD_TYPES = ("distance", "screen_size", *OWN_TYPES)
UNUSABLE: Heuristic = {"type": "unusable"}
"""Stands for an animated heuristic while it is unusable. lodd passes over a type it lacks."""


def require_usdlod(prim: Usd.Prim) -> None:
    if UsdLod is None:
        _, year, month = Usd.GetVersion()
        message = f"reading UsdLod needs USD 26.08 or later, and this is {year}.{month:02}"
        raise refusal(prim.GetPath(), message)


def singles(values: Iterable[float]) -> list[float]:
    """32-bit floats as their author wrote them: 0.1, not 0.10000000149."""
    return [value if value.is_integer() else float(str(np.float32(value))) for value in values]


class Heuristics:
    """Names each heuristic after its prim. Equal copies of one prim, as references make, share."""

    def __init__(self, time: Usd.TimeCode, problems: Problems) -> None:
        self.definitions: dict[str, Heuristic] = {}
        self.animated: dict[str, Usd.Prim] = {}
        self.name_of_prim: dict[Usd.Prim, str] = {}  # but for copies of an earlier one
        self.of_variants: set[str] = set()
        self._time = time
        self._problems = problems
        self._by_prim: dict[Usd.Prim, str | None] = {}
        self._by_specs: dict[Hashable, str] = {}
        self._by_value: dict[tuple[str, str], str] = {}
        self._with_volumes: set[Hashable] = set()

    def of_root(self, root: Usd.Prim, under_clips: Callable[[Usd.Prim], bool]) -> list[str]:
        targets = root.GetRelationship("lod:heuristics").GetForwardedTargets()
        return [name for each in targets if (name := self._find(root, each, under_clips))]

    def for_variants(self, prim: Usd.Prim, variant_set: str, definition: Heuristic) -> str:
        name = self._share(f"{prim.GetPath()}{{{variant_set}}}", f"{{{variant_set}}}", definition)
        self.of_variants.add(name)
        return name

    def _find(
        self, root: Usd.Prim, target: Sdf.Path, under_clips: Callable[[Usd.Prim], bool]
    ) -> str | None:
        prim = root.GetPrimAtPath(target)
        if not prim:
            self._problems.warn(root.GetPath(), f"dangling lod:heuristics target <{target}>")
            return None
        # Prims with the same specs have the same values, unless time comes into it.
        specs = prim.GetName(), *prim.GetPrimStack()
        key: Hashable = specs
        prims = [prim]
        if specs in self._with_volumes:
            prims += self._volumes(prim)
            key = specs, *(tuple(volume.GetPrimStack()) for volume in prims[1:])
        may_share = not any(map(under_clips, prims))
        if may_share and (name := self._by_specs.get(key)) is not None:
            return name

        if not _may_be_heuristic(prim):
            message = f"lod:heuristics target <{target}> is not a heuristic"
            self._problems.warn(root.GetPath(), message)
            return None
        source = prim.GetPrimInPrototype() if prim.IsInstanceProxy() else prim
        if source not in self._by_prim:
            self._by_prim[source] = self._add(prim)
        name = self._by_prim[source]
        if key is specs and prim.GetRelationship("boundingVolume").HasAuthoredTargets():
            self._with_volumes.add(specs)
        elif may_share and name is not None and name not in self.animated:
            self._by_specs[key] = name
        return name

    def _add(self, prim: Usd.Prim) -> str | None:
        path, definition = str(prim.GetPath()), self.define(prim, self._time)
        volumes = list(self._volumes(prim))
        if values_vary(prim) or any(map(extent_varies, volumes)):
            name = self._name(path, definition)
            self.animated[name] = prim
        elif definition is UNUSABLE:
            return None
        else:
            name = self._share(path, prim.GetName(), definition)
        self.name_of_prim[prim] = name
        return name

    def _share(self, name: str, kin: str, definition: Heuristic) -> str:
        if (key := (kin, repr(definition))) not in self._by_value:
            self._by_value[key] = self._name(name, definition)
        return self._by_value[key]

    def _name(self, name: str, definition: Heuristic) -> str:
        while name in self.definitions:  # two variants may have different prims at one path
            name += "'"
        self.definitions[name] = definition
        return name

    def _volumes(self, prim: Usd.Prim) -> Iterable[Usd.Prim]:
        relationship = prim.GetRelationship("boundingVolume")
        for target in relationship.GetForwardedTargets() if relationship else ():
            volume = prim.GetPrimAtPath(target)
            if not volume:
                self._problems.warn(prim.GetPath(), f"dangling boundingVolume target <{target}>")
            elif not volume.IsA(UsdGeom.Boundable):
                message = f"boundingVolume target <{target}> is not Boundable"
                self._problems.warn(prim.GetPath(), message)
            else:
                yield volume

    def define(self, prim: Usd.Prim, time: Usd.TimeCode) -> Heuristic:
        if prim.IsA(UsdLod.DistanceHeuristic):
            query = UsdLod.DistanceHeuristic(prim).CreateDistanceHeuristicQuery(time)
            definition = _common("distance", query)
            if any(center := singles(query.center)):
                definition["center"] = center
            if not query.extent.IsEmpty():
                definition["extent"] = _extent(query.extent)
        elif prim.IsA(UsdLod.ScreenSizeHeuristic):
            query = UsdLod.ScreenSizeHeuristic(prim).CreateScreenSizeHeuristicQuery(time)
            definition = _common("screen_size", query)
            definition.update(projection=query.projectionMethod, extent=_extent(query.extent))
        else:
            return self._foreign(prim, time)
        if (fault := _fault(definition)) is not None:
            self._problems.warn(prim.GetPath(), f"ignored: {fault}")
            return UNUSABLE
        return _with_finite_thresholds(definition)

    def _foreign(self, prim: Usd.Prim, time: Usd.TimeCode) -> Heuristic:
        kind = prim.GetTypeName()
        if kind not in LODD_TYPES and (right := meant(kind, (*HEURISTIC_TYPES, *OWN_TYPES))):
            message = f"{kind} is not a type that UsdLod has: did you mean {right}?"
            self._problems.warn(prim.GetPath(), message)
            if stem(kind) == stem(right):  # no plug-in's, and lodd refuses some such names
                return UNUSABLE
        return _unknown(prim, time)


def _may_be_heuristic(prim: Usd.Prim) -> bool:
    """A heuristic, or of a type whose plug-in this process does not have."""
    if prim.IsA(UsdLod.Heuristic):
        return True
    return bool(prim.GetTypeName()) and not prim.IsA(Usd.Typed)


def _common(kind: str, query: Any) -> dict[str, Any]:
    definition: dict[str, Any] = {"type": kind}
    if query.lodDomain:
        definition["domain"] = query.lodDomain
    definition["thresholds"] = singles(query.thresholds)
    if query.blendThresholds:
        definition["blend_thresholds"] = singles(query.blendThresholds)
    return definition


def _extent(extent: Gf.Range3d) -> list[list[float]]:
    # USD's empty range reaches to FLT_MAX, beyond any coordinate that lodd takes.
    return [[1, 1, 1], [-1, -1, -1]] if extent.IsEmpty() else [[*extent.min], [*extent.max]]


def _fault(definition: Heuristic) -> str | None:
    thresholds = definition["thresholds"]
    descends = definition["type"] == "screen_size"
    coordinates = itertools.chain(definition.get("center", ()), *definition.get("extent", ()))
    if any(map(math.isnan, [*thresholds, *definition.get("blend_thresholds", ())])):
        return "a threshold is not a number"
    if not all(abs(value) <= MAX_COORDINATE for value in coordinates):
        return "the center or the extent is not a number, or lies beyond 1e15"
    if thresholds != sorted(thresholds, reverse=descends):
        return f"unsorted thresholds {thresholds}: they must {'descend' if descends else 'ascend'}"
    if descends and definition["projection"] not in ("projectedSphere", "projectedExtent"):
        return f"unknown projectionMethod {definition['projection']!r}"
    return None


def _with_finite_thresholds(definition: dict[str, Any]) -> Heuristic:
    """lodd takes no infinity. Thresholds that are never reached go, and the others are clamped."""
    never = -math.inf if definition["type"] == "screen_size" else math.inf
    definition["thresholds"] = [each for each in definition["thresholds"] if each != never]
    for key in {"thresholds", "blend_thresholds"} & definition.keys():
        definition[key] = [min(max(each, -FLOAT_MAX), FLOAT_MAX) for each in definition[key]]
    return definition


def _unknown(prim: Usd.Prim, time: Usd.TimeCode) -> Heuristic:
    """Keeps the attributes that are text or finite numbers, for a plug-in or a client to read."""
    definition: dict[str, Any] = {"type": prim.GetTypeName()}
    for attribute in prim.GetAttributes():
        name, value = attribute.GetName(), attribute.Get(time)
        array = np.asarray(value)
        if array.dtype.kind in "biuU" or (array.dtype.kind == "f" and np.isfinite(array).all()):
            definition.setdefault("domain" if name == "lod:domain" else name, array.tolist())
    return definition
