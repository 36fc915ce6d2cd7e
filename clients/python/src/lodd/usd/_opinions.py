"""Selections as opinions in a layer, for renderers that know nothing of UsdLod.

An item takes `visibility`, and a variant is selected. USD allows no opinion on one instance of a
point instancer, so that gains a copy of a prototype for each look that it needs.
"""

from collections import deque
from collections.abc import Hashable, Iterator, Mapping
from typing import NamedTuple, TypeAlias

from pxr import Sdf, Usd, UsdGeom, Vt

from ..shapes import Key, Selection
from ._copies import Copies
from ._instances import read_instances
from ._layout import Layout
from ._overlay import Attribute, Overlay, Spec
from ._play import Frame
from ._problems import Problems, refusal
from ._sites import Group, InstancerSite, RootSite, ancestors, lies_under
from ._tally import shown_items

Trail: TypeAlias = tuple[tuple[Usd.Prim, Usd.Prim], ...]
"""The way down to a site: a group's top and a prim in it, for each variant that is entered."""


class Baked(NamedTuple):
    """What the baked layer shows at one frame."""

    selections: Mapping[Key, Selection]
    variants: Mapping[Key, Selection]  # which hold for the whole shot

    def selection(self, path: str, count: int, is_variant: bool) -> Selection:
        """An inactive root shows its coarsest item, since a finer variant may bring it out."""
        return (self.variants if is_variant else self.selections).get(path, count - 1)

    def shown(self, path: str, site: RootSite) -> range:
        count = len(site.items)
        return shown_items(
            count, self.selection(path, count, site.levels is not None) if count else "none"
        )

    def sites(
        self, group: Group, prefix: str, above: Trail = ()
    ) -> Iterator[tuple[str, RootSite | InstancerSite, Trail]]:
        """The group's sites, and those in its selected variants, with their paths in the scene."""
        for root in group.roots:
            path, trail = prefix + root.path, (*above, (group.top, root.prim))
            yield path, root, trail
            for item, inner in root.inner():
                if root.items.index(item) in self.shown(path, root):
                    yield from self.sites(inner, f"{path}/{item}", trail)
        for site in group.instancers:
            yield prefix + site.path, site, (*above, (group.top, site.prim))


class Opinions:
    """Takes a shot's frames in ascending order. `write` ends it."""

    def __init__(
        self, layout: Layout, varying: Group, variants: Mapping[Key, Selection], problems: Problems
    ) -> None:
        _refuse_prototypes_as_items(layout)
        self._source, self._problems = layout.source, problems
        self._overlay = Overlay(layout.source.stage, "LodBake")
        self._copies = Copies(layout.source.stage, self._overlay, layout.prototypes)
        self._copy_paths: dict[tuple[Group, Hashable], Sdf.Path] = {}
        self._instances: dict[Usd.Prim, list[tuple[int, int, Group]]] = {}  # at this frame
        self._baked, self._time = Baked({}, variants), 0.0
        self._roots: dict[str, tuple[RootSite, Spec]] = {}
        self._instancers: dict[str, tuple[InstancerSite, _Indices]] = {}
        top = self._overlay.over(layout.stage.top)
        for path, site, trail in self._baked.sites(layout.stage, ""):
            if isinstance(site, RootSite):
                self._roots[path] = site, _follow(top, trail)
            else:
                self._instancers[path] = site, self._indices(_follow(top, trail), site)
        paths = {site.path for site in varying.roots} | {site.path for site in varying.instancers}
        self._animated = {p for p in self._instancers if p in paths or lies_under(p, paths)}

    def add(self, frame: Frame) -> None:
        self._baked, self._time = self._baked._replace(selections=frame.selections), frame.time
        self._instances.clear()
        is_first = frame.changes.reset
        touched = set(self._instancers if is_first else self._animated)
        for path in self._roots if is_first else map(str, frame.changes):
            if path in self._roots:
                self._show(path, *self._roots[path], frame.time)
            else:
                touched.update(above for above in ancestors(path) if above in self._instancers)
        for path in sorted(touched):
            site, indices = self._instancers[path]
            indices.show(self._with_copies(path, site), frame.time)

    def write(self, layer: Sdf.Layer) -> None:
        for _, indices in self._instancers.values():
            indices.finish()
        self._copies.finish()
        self._overlay.write(layer)

    def _show(self, path: str, site: RootSite, spec: Spec, time: float | None) -> None:
        shown = self._baked.shown(path, site)
        if site.levels is not None:
            spec.variants[site.levels.variant_set] = site.items[shown[0] if shown else -1]
            if not shown:
                self._visibility(site.prim, spec).default = UsdGeom.Tokens.invisible
            return
        for at, name in enumerate(site.items):
            item = site.prim.GetChild(name)
            if item.GetTypeName() and not item.IsA(UsdGeom.Imageable):
                continue
            token = UsdGeom.Tokens.inherited if at in shown else UsdGeom.Tokens.invisible
            visibility = self._visibility(item, spec.over(site.prim, item))
            visibility.default = visibility.default or token
            if time is not None:
                visibility.hold(time, token)

    def _visibility(self, prim: Usd.Prim, spec: Spec) -> Attribute:
        if not prim.GetTypeName() and not self._source.lacks_payload(prim):
            spec.info["typeName"] = "Scope"  # a prim with no type has no visibility
        return spec.attribute("visibility", Sdf.ValueTypeNames.Token)

    def _indices(self, spec: Spec, site: InstancerSite) -> "_Indices":
        # A class cannot name the prims of the instance that inherits it by their own paths.
        self._overlay.end_instances(site.prim.GetParent())
        return _Indices(spec, UsdGeom.PointInstancer(site.prim))

    def _instances_of(self, site: InstancerSite) -> list[tuple[int, int, Group]]:
        """The id, index and prototype of each unmasked instance that has roots."""
        if site.prim not in self._instances:
            found = read_instances(site, Usd.TimeCode(self._time), self._problems)
            columns = () if found is None else (found.ids, found.prototypes, found.unmasked)
            self._instances[site.prim] = [
                (number, index, prototype.group)
                for number, index, unmasked in zip(*(c.tolist() for c in columns), strict=True)
                if unmasked
                and (prototype := site.prototypes[index])
                and prototype.group.has_roots()
            ]
        return self._instances[site.prim]

    def _with_copies(self, path: str, site: InstancerSite) -> dict[tuple[int, int], Sdf.Path]:
        return {
            (number, index): self._copy(group, f"{path}/{number}")
            for number, index, group in self._instances_of(site)
        }

    def _copy(self, group: Group, prefix: str) -> Sdf.Path:
        """The copy of the prototype that looks as this instance of it does."""
        sites = list(self._baked.sites(group, prefix))
        look = tuple(
            self._baked.shown(path, site)
            if isinstance(site, RootSite)
            else tuple(self._with_copies(path, site).items())
            for path, site, _ in sites
        )
        if (group, look) not in self._copy_paths:
            self._copy_paths[group, look], copy = self._copies.add(group.top)
            for path, site, trail in sites:
                if isinstance(site, RootSite):
                    self._show(path, site, _follow(copy, trail), None)
                    continue
                if len(trail) > 1:
                    message = "lies in a variant in a prototype, so its own cannot be copied"
                    raise refusal(site.prim.GetPath(), f"{message}: use `author` on this stage")
                indices = self._indices(_follow(copy, trail), site)
                indices.show(self._with_copies(path, site), None)
                indices.finish()
        return self._copy_paths[group, look]


def _follow(spec: Spec, trail: Trail) -> Spec:
    for top, prim in trail:
        spec = spec.over(top, prim)
    return spec


def _refuse_prototypes_as_items(layout: Layout) -> None:
    roots = {site.prim for group in layout.groups for site in group.roots if site.levels is None}
    for prim in layout.prototypes:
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
