"""Walking a stage once, for its roots, overrides and point instancers."""

import weakref
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from pxr import Sdf, Usd, UsdGeom

from ._heuristics import Heuristics
from ._identity import identity
from ._problems import Problems
from ._search import Role, Search
from ._sites import Group, InstancerSite, OverrideSite, Prototype, RootSite, lies_under
from ._stage import OpenStage
from ._triangles import Count, Triangles
from ._variants import VariantReader, Variants

MAX_COSTS = 1 << 36  # the daemon's, for the sum of one root's

Site = TypeVar("Site", RootSite, OverrideSite, InstancerSite)


class Layout:
    """`stage` is the outermost group. Only instancers that lead to roots are kept."""

    def __init__(
        self,
        source: OpenStage,
        time: Usd.TimeCode,
        variants: Variants,
        heuristics: Heuristics,
        problems: Problems,
        progress: Callable[[int], object] | None,
    ) -> None:
        self.source = source
        self.groups: list[Group] = []  # every one that has roots
        self.prototypes: dict[Usd.Prim, Group] = {}
        # A cycle would keep the files open, and USD does not read again what is open.
        this: Layout = weakref.proxy(self)
        self.variants = VariantReader(
            variants, source, time, heuristics, problems, lambda prim: this.look_into(prim)
        )
        self.search = Search(source, variants.set_names, problems)
        self._triangles = Triangles(source, self.search, time, lambda prim: this._finest(prim))
        self._heuristics = heuristics
        self._problems = problems
        self._progress = progress
        self._costs: dict[Hashable, list[int] | None] = {}
        self._in_instances: dict[Usd.Prim, RootSite] = {}
        self._unfinished: set[Usd.Prim] = set()
        top = source.stage.GetPseudoRoot()
        self.stage = self._group(top, top, self.search.below(top))

    def look_into(self, prim: Usd.Prim) -> tuple[Group, Count]:
        """What a root holds in the variant that is selected on its stage."""
        found = [*self.search.below(prim)]
        if self.search.inspect(prim).is_instancer:
            found.insert(0, (prim, Role(False, False, True, None)))
        return self._group(prim, prim, found), self._triangles.within(prim)

    def _group(
        self, top: Usd.Prim, origin: Usd.Prim, found: Iterable[tuple[Usd.Prim, Role]]
    ) -> Group:
        group = Group(self.source.owner(top), top, origin)
        found, skip = list(found), len(origin.GetPath().pathString.rstrip("/"))
        with_sets = [(prim, role.variant_set) for prim, role in found if role.variant_set]
        read = iter(self.variants.read(with_sets))
        for prim, role in found:
            path = prim.GetPath().pathString[skip:]
            if role.is_root:
                group.roots.append(self._root(path, prim))
            elif role.variant_set:
                levels, selected = next(read)
                if levels is not None:
                    costs = self._usable(prim, levels.costs)
                    items, heuristics = levels.items, levels.heuristics
                    group.roots.append(
                        RootSite(path, prim, items, heuristics, costs, levels, selected)
                    )
            if self._progress is not None and (role.is_root or role.variant_set):
                self._progress(1)
            if role.is_override:
                group.overrides.append(OverrideSite(path, prim))
            if role.is_instancer and not role.variant_set:
                targets = UsdGeom.PointInstancer(prim).GetPrototypesRel().GetForwardedTargets()
                prototypes = [self._prototype(prim, target) for target in targets]
                group.instancers.append(InstancerSite(path, prim, prototypes))
        if group.instancers:
            self._prune(group)
        if group.has_roots():
            self.groups.append(group)
        return group

    def _root(self, path: str, prim: Usd.Prim) -> RootSite:
        if not prim.IsInstanceProxy():
            return self._new_root(path, prim)
        if (first := self._in_instances.get(shared := prim.GetPrimInPrototype())) is None:
            first = self._in_instances[shared] = self._new_root(path, prim)
        return RootSite(path, prim, first.items, first.heuristics, first.costs, None, 0, first)

    def _new_root(self, path: str, prim: Usd.Prim) -> RootSite:
        items = self.search.child_names(prim)
        key = identity(prim), *items
        if (costs := self._costs.get(key)) is None and key not in self._costs:
            counts = [self._triangles.of(child) for child in self.search.children(prim)]
            is_known = all(count.is_whole for count in counts)
            costs = self._usable(prim, [count.own for count in counts]) if is_known else None
            self._costs[key] = costs
        heuristics = self._heuristics.of_root(prim, self.search.under_clips)
        return RootSite(path, prim, items, heuristics, costs)

    def _usable(self, prim: Usd.Prim, costs: list[int]) -> list[int] | None:
        if (total := sum(costs)) > MAX_COSTS:
            self._problems.warn(prim.GetPath(), f"has no costs: {total} triangles is above 2^36")
        return costs if total <= MAX_COSTS else None

    def _finest(self, prim: Usd.Prim) -> int | None:
        role = self.search.role(prim)
        if role.variant_set:
            levels = self.variants.of_asset(prim, role.variant_set)
            return None if levels is None else levels.finest
        if not role.is_root:
            return None
        counts = map(self._triangles.of, self.search.children(prim)[:1])
        return sum(count.own + count.nested for count in counts)

    def _prototype(self, instancer: Usd.Prim, target: Sdf.Path) -> Prototype | None:
        prim = instancer.GetStage().GetPrimAtPath(target)
        if not prim:
            self._problems.warn(instancer.GetPath(), f"dangling prototypes target <{target}>")
        if not prim or not prim.IsActive():
            return None
        if prim in self._unfinished or instancer.GetPath().HasPrefix(target):
            self._problems.error(instancer.GetPath(), f"lies within its own prototype <{target}>")
            return None
        if prim not in self.prototypes:
            self._unfinished.add(prim)
            found = self.search.at_and_below(prim)
            self.prototypes[prim] = self._group(prim, prim.GetParent(), found)
            self._unfinished.remove(prim)

        group, overriders = self.prototypes[prim], []
        while not instancer.GetPath().HasPrefix((prim := prim.GetParent()).GetPath()):
            if self.search.role(prim).is_override:
                overriders.append(prim)
        return Prototype(group, overriders)

    def _prune(self, group: Group) -> None:
        """Drops what lies under an instancer. USD draws a prototype elsewhere in its place too."""
        instancers = {site.path for site in group.instancers}

        def is_drawn(site: Site) -> bool:
            # An instancer whose variant this group is has the empty path.
            return not (lies_under(site.path, instancers) or (site.path and "" in instancers))

        for root in group.roots:
            if not is_drawn(root) and not self._in_prototype(root.prim, group.top):
                message = "left out: it lies under a PointInstancer, but in no prototype"
                self._problems.warn(root.prim.GetPath(), message)
        group.roots = [site for site in group.roots if is_drawn(site)]
        group.overrides = [site for site in group.overrides if is_drawn(site)]
        group.instancers = [
            site
            for site in group.instancers
            if is_drawn(site) and any(each and each.group.has_roots() for each in site.prototypes)
        ]
        for site in group.instancers:
            if self.search.role(site.prim).is_root:
                message = (
                    "a PointInstancer with LOD roots in its prototypes cannot be a root itself"
                )
                self._problems.error(site.prim.GetPath(), message)

    def _in_prototype(self, prim: Usd.Prim, top: Usd.Prim) -> bool:
        while prim != top and prim not in self.prototypes:
            prim = prim.GetParent()
        return bool(prim != top)
