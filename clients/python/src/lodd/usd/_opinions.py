"""Selections as opinions in a layer, for renderers that know nothing of UsdLod.

An item takes `visibility`. USD allows no opinion on one instance of a point instancer, so that
gains a copy of a prototype for each look that it needs.
"""

import math
from collections import deque
from collections.abc import Mapping
from typing import TypeAlias

from pxr import Sdf, Usd, UsdGeom, Vt

from ..shapes import Key, Selection
from ._copies import Copies
from ._instances import read_instances
from ._layout import Group, InstancerSite, Layout, RootSite
from ._overlay import Overlay, Spec
from ._problems import Problems, refusal

Shown: TypeAlias = tuple[bool, ...]
"""For each item of a root."""

Look: TypeAlias = tuple[tuple[Shown, ...], tuple["Looks", ...]]
"""How one instance of a prototype looks: its roots, and then its own instancers."""

Looks: TypeAlias = tuple[tuple[int, int, Look], ...]
"""For each unmasked instance that has roots: its id, its prototype's index, and its look."""


def shown_items(site: RootSite, selection: Selection | None) -> Shown:
    if selection is None or isinstance(selection, str):
        return (selection == "all",) * len(site.items)
    both = (math.floor(selection), math.ceil(selection))
    return tuple(at in both for at in range(len(site.items)))


class LookReader:
    """Works out how instances look, from one frame's selections."""

    def __init__(
        self, selections: Mapping[Key, Selection], time: float, problems: Problems
    ) -> None:
        self._selections = selections
        self._time = Usd.TimeCode(time)
        self._problems = problems
        self._instances: dict[Usd.Prim, list[tuple[int, int, bool]]] = {}

    def looks(self, site: InstancerSite, prefix: str = "") -> Looks:
        looks = []
        for index, number, unmasked in self._instances_of(site):
            prototype = site.prototypes[index]
            if unmasked and prototype is not None and prototype.group.has_roots():
                look = self._look(prototype.group, f"{prefix}{site.path}/{number}")
                looks.append((number, index, look))
        return tuple(looks)

    def _look(self, group: Group, prefix: str) -> Look:
        get = self._selections.get
        roots = tuple(shown_items(site, get(prefix + site.path)) for site in group.roots)
        return roots, tuple(self.looks(site, prefix) for site in group.instancers)

    def _instances_of(self, site: InstancerSite) -> list[tuple[int, int, bool]]:
        if site.prim not in self._instances:
            found = read_instances(site, self._time, self._problems)
            columns = () if found is None else (found.prototypes, found.ids, found.unmasked)
            self._instances[site.prim] = list(zip(*(c.tolist() for c in columns), strict=True))
        return self._instances[site.prim]


class Opinions:
    """What is shown, frame by frame in ascending order. `write` ends it."""

    def __init__(self, layout: Layout) -> None:
        self._source, stage = layout.source, layout.source.stage
        self._overlay = Overlay(stage, "LodBake")
        prototypes = {group.top for group in layout.groups}
        _refuse_prototypes_as_items(layout, prototypes)
        self._copies = Copies(stage, self._overlay, prototypes)
        self._copy_paths: dict[tuple[Usd.Prim, Look], Sdf.Path] = {}
        self._instancers: dict[str, _Indices] = {}

    def show(self, site: RootSite, shown: Shown, time: float) -> None:
        self._show(self._overlay.over(site.prim), site, shown, time)

    def instance(self, site: InstancerSite, looks: Looks, time: float) -> None:
        if site.path not in self._instancers:
            self._instancers[site.path] = self._indices(self._overlay.over(site.prim), site)
        self._instancers[site.path].show(self._with_copies(site, looks), time)

    def write(self, layer: Sdf.Layer) -> None:
        for indices in self._instancers.values():
            indices.finish()
        self._copies.finish()
        self._overlay.write(layer)

    def _show(self, spec: Spec, site: RootSite, shown: Shown, time: float | None) -> None:
        for name, visible in zip(site.items, shown, strict=True):
            item = site.prim.GetChild(name)
            if item.GetTypeName() and not item.IsA(UsdGeom.Imageable):
                continue
            over = spec.over(site.prim, item)
            if not item.GetTypeName() and not self._source.lacks_payload(item):
                over.info["typeName"] = "Scope"  # a prim with no type has no visibility
            token = UsdGeom.Tokens.inherited if visible else UsdGeom.Tokens.invisible
            visibility = over.attribute("visibility", Sdf.ValueTypeNames.Token)
            visibility.default = visibility.default or token
            if time is not None:
                visibility.hold(time, token)

    def _indices(self, spec: Spec, site: InstancerSite) -> "_Indices":
        # A class cannot name the prims of the instance that inherits it by their own paths.
        self._overlay.end_instances(site.prim.GetParent())
        return _Indices(spec, UsdGeom.PointInstancer(site.prim))

    def _with_copies(self, site: InstancerSite, looks: Looks) -> dict[tuple[int, int], Sdf.Path]:
        groups = [prototype and prototype.group for prototype in site.prototypes]
        return {(number, index): self._copy(groups[index], look) for number, index, look in looks}

    def _copy(self, group: Group | None, look: Look) -> Sdf.Path:
        assert group is not None
        if (path := self._copy_paths.get((group.top, look))) is None:
            path, copy = self._copies.add(group.top)
            self._copy_paths[group.top, look] = path
            for root, shown in zip(group.roots, look[0], strict=True):
                self._show(copy.over(group.top, root.prim), root, shown, None)
            for site, looks in zip(group.instancers, look[1], strict=True):
                indices = self._indices(copy.over(group.top, site.prim), site)
                indices.show(self._with_copies(site, looks), None)
                indices.finish()
        return path


def _refuse_prototypes_as_items(layout: Layout, prototypes: set[Usd.Prim]) -> None:
    roots = {site.prim for group in layout.groups for site in group.roots}
    for prim in prototypes:
        if prim.GetParent() in roots:
            message = "is both an item and a prototype, so hiding it would hide its instances"
            raise refusal(prim.GetPath(), f"{message}: give the instancer a reference to it")


class _Indices:
    """An instancer's `protoIndices`, turned to the copies.

    They hide all of the source's samples, so each of those is written again, at frames that are
    not baked too. There an instance keeps its last look, or has its prototype's if it had none.
    """

    def __init__(self, spec: Spec, instancer: UsdGeom.PointInstancer) -> None:
        self._indices, self._ids = instancer.GetProtoIndicesAttr(), instancer.GetIdsAttr()
        self._times = deque(sorted({*self._indices.GetTimeSamples(), *self._ids.GetTimeSamples()}))
        self._written = spec.attribute("protoIndices", Sdf.ValueTypeNames.IntArray)
        self._targets = instancer.GetPrototypesRel().GetForwardedTargets()
        spec.targets["prototypes"] = self._targets
        self._index_of_copy: dict[Sdf.Path, int] = {}
        self._turned: dict[tuple[int, int], int] = {}  # by id and the source's index
        self._has_begun = False

    def show(self, copies: Mapping[tuple[int, int], Sdf.Path], time: float | None) -> None:
        if self._has_begun:
            self._catch_up(time)
        for instance, copy in copies.items():
            if copy not in self._index_of_copy:
                self._index_of_copy[copy] = len(self._targets)
                self._targets.append(copy)
            self._turned[instance] = self._index_of_copy[copy]
        if not self._has_begun:
            self._has_begun = True
            self._written.default = self._at(Usd.TimeCode.Default()) or None
            self._catch_up(time)
        if time is not None:
            self._written.hold(time, self._at(time))

    def finish(self) -> None:
        self._catch_up(None)

    def _catch_up(self, before: float | None) -> None:
        while self._times and (before is None or self._times[0] < before):
            time = self._times.popleft()
            self._written.hold(time, self._at(time))

    def _at(self, time: Usd.TimeCode | float) -> Vt.IntArray:
        indices = self._indices.Get(time) or Vt.IntArray()
        ids = self._ids.Get(time) or range(len(indices))
        if len(ids) != len(indices):
            return indices
        return Vt.IntArray(
            [self._turned.get(pair, pair[1]) for pair in zip(ids, indices, strict=True)]
        )
