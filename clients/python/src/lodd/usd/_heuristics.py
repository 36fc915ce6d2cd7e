"""Heuristic prims as the scene document's heuristics. Pixar's queries resolve their values."""

import itertools
import math
from collections.abc import Iterable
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
LODD_TYPES = ("distance", "screen_size", "signal")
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

    def __init__(self, stage: Usd.Stage, time: Usd.TimeCode, problems: Problems) -> None:
        self.definitions: dict[str, Heuristic] = {}
        self.animated: dict[str, Usd.Prim] = {}
        self.name_of_prim: dict[str, str] = {}
        self._stage = stage
        self._time = time
        self._problems = problems
        self._by_source: dict[Sdf.Path, str | None] = {}
        self._by_value: dict[tuple[str, str], str] = {}

    def of_root(self, root: Usd.Prim) -> list[str]:
        names = []
        for target in root.GetRelationship("lod:heuristics").GetForwardedTargets():
            if (name := self._by_source.get(target) or self._find(root, target)) is not None:
                names.append(name)
        return names

    def _find(self, root: Usd.Prim, target: Sdf.Path) -> str | None:
        prim = self._stage.GetPrimAtPath(target)
        if not prim:
            self._problems.warn(root.GetPath(), f"dangling lod:heuristics target <{target}>")
            return None
        source = prim.GetPrimInPrototype().GetPath() if prim.IsInstanceProxy() else target
        if source not in self._by_source:
            if not _may_be_heuristic(prim):
                message = f"lod:heuristics target <{target}> is not a heuristic"
                self._problems.warn(root.GetPath(), message)
                return None
            self._by_source[source] = self._add(prim)
        return self._by_source[source]

    def _add(self, prim: Usd.Prim) -> str | None:
        name = path = str(prim.GetPath())
        definition = self.define(prim, self._time)
        volumes = list(self._volumes(prim))
        if values_vary(prim) or any(map(extent_varies, volumes)):
            self.animated[name] = prim
        elif definition is UNUSABLE:
            return None
        else:
            name = self._by_value.setdefault((prim.GetName(), repr(definition)), name)
        self.definitions.setdefault(name, definition)
        self.name_of_prim[path] = name
        return name

    def _volumes(self, prim: Usd.Prim) -> Iterable[Usd.Prim]:
        relationship = prim.GetRelationship("boundingVolume")
        for target in relationship.GetForwardedTargets() if relationship else ():
            volume = self._stage.GetPrimAtPath(target)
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
        if kind not in LODD_TYPES and (right := meant(kind, (*HEURISTIC_TYPES, "signal"))):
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
