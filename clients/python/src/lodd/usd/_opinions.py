"""Selections as opinions in a layer, for renderers that know nothing of UsdLod.

A plain item takes `visibility`. USD allows no opinion inside one instance, so a native instance
stops being one, and a point instancer gains a copy of a prototype for each look that it needs.
"""

import math
from collections.abc import Mapping
from typing import Any, TypeAlias

from pxr import Sdf, Usd, UsdGeom, Vt

from ..shapes import Key, Selection
from ._instances import read_instances
from ._layout import Group, InstancerSite, RootSite
from ._problems import Problems

Shown: TypeAlias = tuple[bool, ...]
"""For each item of a root."""

Look: TypeAlias = tuple[tuple[Shown, ...], tuple["Looks", ...]]
"""How one instance of a prototype looks: its roots, and then its own instancers."""

Looks: TypeAlias = tuple[tuple[int, Look | None], ...]
"""For each instance: its prototype's index, and its look unless the original will do."""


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
            prototype, look = site.prototypes[index], None
            if unmasked and prototype is not None and prototype.group.has_roots():
                look = self._look(prototype.group, f"{prefix}{site.path}/{number}")
            looks.append((index, look))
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
    """Writes over the prims of `group`, or of a copy of it at `target`."""

    def __init__(self, layer: Sdf.Layer, group: Group, target: Sdf.Path) -> None:
        self._layer = layer
        self._group = group
        self._target = target
        self._values: dict[Sdf.Path, Any] = {}
        self._opened: set[Usd.Prim] = set()
        self._copies: dict[str, dict[tuple[int, Look], int]] = {}

    def show(self, site: RootSite, shown: Shown, time: float | None) -> None:
        self._open(site.prim)
        for name, visible in zip(site.items, shown, strict=True):
            item = site.prim.GetChild(name)
            if not item.GetTypeName():
                self._over(item).typeName = "Scope"  # a prim with no type has no visibility
            elif not item.IsA(UsdGeom.Imageable):
                continue
            token = UsdGeom.Tokens.inherited if visible else UsdGeom.Tokens.invisible
            self._set(item, "visibility", Sdf.ValueTypeNames.Token, token, time)

    def instance(self, site: InstancerSite, looks: Looks, time: float | None) -> None:
        self._open(site.prim)
        copies = self._copies.setdefault(site.path, {})
        indices = []
        for index, look in looks:
            if look is not None and (index, look) not in copies:
                self._copy(site, index, look, len(copies))
                copies[index, look] = len(site.prototypes) + len(copies)
            indices.append(index if look is None else copies[index, look])
        self._set(
            site.prim, "protoIndices", Sdf.ValueTypeNames.IntArray, Vt.IntArray(indices), time
        )

    def _copy(self, site: InstancerSite, index: int, look: Look, number: int) -> None:
        prototype = site.prototypes[index]
        assert prototype is not None
        group = prototype.group
        instancer = self._over(site.prim)
        folder = "LodBake"
        while site.prim.GetChild(folder):
            folder += "_"
        path = instancer.path.AppendChild(folder).AppendChild(f"{group.top.GetName()}_{number}")
        copy = Sdf.CreatePrimInLayer(self._layer, path)
        copy.specifier = copy.nameParent.specifier = Sdf.SpecifierDef
        copy.referenceList.Prepend(Sdf.Reference(primPath=group.top.GetPath()))
        targets = instancer.relationships.get("prototypes")
        (targets or Sdf.RelationshipSpec(instancer, "prototypes", False)).targetPathList.Append(
            path
        )

        inner = Opinions(self._layer, group, path)
        for root, shown in zip(group.roots, look[0], strict=True):
            inner.show(root, shown, None)
        for nested, looks in zip(group.instancers, look[1], strict=True):
            inner.instance(nested, looks, None)

    def _path(self, prim: Usd.Prim) -> Sdf.Path:
        return prim.GetPath().ReplacePrefix(self._group.top.GetPath(), self._target)

    def _over(self, prim: Usd.Prim) -> Sdf.PrimSpec:
        return Sdf.CreatePrimInLayer(self._layer, self._path(prim))

    def _open(self, prim: Usd.Prim) -> None:
        """Lets opinions reach the prim's children, by ending the native instances around them."""
        top = self._group.top.GetPath()
        while prim and prim not in self._opened and prim.GetPath().HasPrefix(top):
            self._opened.add(prim)
            if prim.IsInstance():
                self._over(prim).instanceable = False
            prim = prim.GetParent()

    def _set(
        self, prim: Usd.Prim, name: str, kind: Sdf.ValueTypeName, value: Any, time: float | None
    ) -> None:
        """Tokens and integers are held between samples, so only a change needs one."""
        path = self._path(prim).AppendProperty(name)
        if path not in self._values:
            Sdf.AttributeSpec(self._over(prim), name, kind).default = value
        elif self._values[path] == value:
            return
        self._values[path] = value
        if time is not None:
            self._layer.SetTimeSample(path, time, value)
