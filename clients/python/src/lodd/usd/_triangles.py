"""Counting the triangles that a renderer draws for a prim and all below it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pxr import Usd, UsdGeom

from ._search import Search
from ._stage import OpenStage

BOX = 12
# Shapes have no triangles until a renderer chooses some. These suit ten segments around.
SHAPES = (
    (UsdGeom.Sphere, 180),
    (UsdGeom.Capsule, 160),
    (UsdGeom.Capsule_1, 160),
    (UsdGeom.Cylinder, 40),
    (UsdGeom.Cylinder_1, 40),
    (UsdGeom.Cone, 30),
    (UsdGeom.Plane, 2),
)


@dataclass
class Count:
    final: int = 0  # of the default and render purposes
    proxy: int = 0
    nested: int = 0  # of the roots below, at their finest
    is_whole: bool = True  # false if a payload is missing

    @property
    def own(self) -> int:
        """A proxy stands in for the final geometry, so it counts only where there is none."""
        return self.final or self.proxy

    def add(self, other: "Count", times: int = 1) -> None:
        self.final += other.final * times
        self.proxy += other.proxy * times
        self.nested += other.nested * times
        self.is_whole &= other.is_whole


class Triangles:
    """`finest` gives a root's triangles at its finest, and None for any other prim."""

    def __init__(
        self,
        source: OpenStage,
        search: Search,
        time: Usd.TimeCode,
        finest: Callable[[Usd.Prim], int | None],
    ) -> None:
        self._source = source
        self._search = search
        self._time = time
        self._finest = finest
        self._shared: dict[Usd.Prim, Count] = {}  # by prototype, of either kind

    def of(self, prim: Usd.Prim) -> Count:
        """As if the prim itself were visible."""
        nested = self._finest(prim)
        return self.within(prim) if nested is None else Count(nested=nested)

    def within(self, prim: Usd.Prim) -> Count:
        """As if, besides, it were no root."""
        purpose = self._value(prim, "purpose")
        if purpose == UsdGeom.Tokens.guide:
            return Count()
        count = Count(self._of_gprim(prim), is_whole=not self._source.lacks_payload(prim))
        if self._has_stand_in(prim):
            count = Count(BOX)
        elif prim.IsA(UsdGeom.PointInstancer):
            self._add_instances(count, UsdGeom.PointInstancer(prim))
        elif prim.IsInstance():
            count.add(self._once(prim.GetPrototype(), lambda: self._of_children(prim)))
        else:
            count.add(self._of_children(prim))
        if purpose == UsdGeom.Tokens.proxy:
            count.final, count.proxy = 0, count.final + count.proxy
        return count

    def _once(self, prototype: Usd.Prim, count: Callable[[], Count]) -> Count:
        if prototype not in self._shared:
            self._shared[prototype] = Count()  # for an instancer that lies in its own prototype
            self._shared[prototype] = count()
        return self._shared[prototype]

    def _of_children(self, prim: Usd.Prim) -> Count:
        count = Count()
        for child in self._search.children(prim):
            if self._value(child, "visibility") != UsdGeom.Tokens.invisible:
                count.add(self.of(child))
        return count

    def _add_instances(self, count: Count, instancer: UsdGeom.PointInstancer) -> None:
        indices = self._integers(instancer.GetPrim(), "protoIndices")
        mask = np.array(instancer.ComputeMaskAtTime(self._time), dtype=np.bool_)
        if len(mask) == len(indices):
            indices = indices[mask]
        stage = instancer.GetPrim().GetStage()
        for index, target in enumerate(instancer.GetPrototypesRel().GetForwardedTargets()):
            prototype, times = stage.GetPrimAtPath(target), int((indices == index).sum())
            if times and prototype and prototype.IsActive():
                count.add(self._once(prototype, partial(self.of, prototype)), times)

    def _has_stand_in(self, prim: Usd.Prim) -> bool:
        """Whether a box or cards are drawn in place of a model."""
        if not (
            prim.IsComponent() or (prim.IsModel() and self._value(prim, "model:applyDrawMode"))
        ):
            return False
        return self._value(prim, "model:drawMode") in ("bounds", "cards", "origin")

    def _of_gprim(self, prim: Usd.Prim) -> int:
        if not prim.IsA(UsdGeom.Gprim):
            return 0
        if prim.IsA(UsdGeom.Mesh):
            faces = np.maximum(self._integers(prim, "faceVertexCounts") - 2, 0)
            is_hole = np.isin(np.arange(len(faces)), self._integers(prim, "holeIndices"))
            return int(faces[~is_hole].sum())
        if prim.IsA(UsdGeom.PointBased):  # a quad for each point of a curve, a patch or a cloud
            return 2 * len(self._value(prim, "points") or ())
        return next((count for schema, count in SHAPES if prim.IsA(schema)), BOX)

    def _integers(self, prim: Usd.Prim, name: str) -> NDArray[np.int64]:
        return np.array(self._value(prim, name) or (), dtype=np.int64).reshape(-1)

    def _value(self, prim: Usd.Prim, name: str) -> Any:
        attribute = prim.GetAttribute(name)
        return attribute.Get(self._time) if attribute else None
