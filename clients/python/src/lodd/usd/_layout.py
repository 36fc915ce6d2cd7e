"""Where a stage's roots, overrides and point instancers lie. None of this depends on time."""

from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from pxr import Sdf, Usd, UsdGeom

from ._heuristics import Heuristics, require_usdlod
from ._problems import Problems
from ._spelling import API_SCHEMAS, meant
from ._stage import OpenStage, api_schemas

ACTIVE = Usd.TraverseInstanceProxies(Usd.PrimIsActive)


class RootSite(NamedTuple):
    path: str  # within its group
    prim: Usd.Prim
    items: list[str]
    heuristics: list[str]


class OverrideSite(NamedTuple):
    path: str
    prim: Usd.Prim


class Prototype(NamedTuple):
    group: "Group"
    overriders: list[Usd.Prim]  # its ancestors that the instancer does not share, nearest first


class InstancerSite(NamedTuple):
    path: str
    prim: Usd.Prim
    prototypes: list[Prototype | None]  # None where the target is missing or inactive


@dataclass
class Group:
    """The stage, or one prototype. Paths in a prototype start with the prototype's own name."""

    top: Usd.Prim
    roots: list[RootSite] = field(default_factory=list)
    overrides: list[OverrideSite] = field(default_factory=list)
    instancers: list[InstancerSite] = field(default_factory=list)

    def has_roots(self) -> bool:
        return bool(self.roots or self.instancers)


Site = TypeVar("Site", RootSite, OverrideSite, InstancerSite)


def ancestors(path: str) -> Iterator[str]:
    """A path's proper ancestors, nearest first."""
    while path := path.rpartition("/")[0]:
        yield path


def lies_under(path: str, others: Container[str]) -> bool:
    return any(ancestor in others for ancestor in ancestors(path))


class Layout:
    """`stage` is the outermost group. Only instancers that lead to roots are kept."""

    def __init__(
        self,
        source: OpenStage,
        heuristics: Heuristics,
        problems: Problems,
        progress: Callable[[int], object] | None,
    ) -> None:
        self.source = source
        self._heuristics = heuristics
        self._problems = problems
        self._progress = progress
        self._prototypes: dict[str, Group] = {}
        self._unfinished: set[str] = set()
        self.stage = self._walk(source.stage.GetPseudoRoot())
        # A prototype is finished before any group that uses it, and so comes first here.
        self.groups = [*self._prototypes.values(), self.stage]
        for group in self.groups:
            self._prune(group)

    def _walk(self, top: Usd.Prim) -> Group:
        group = Group(top)
        skip = len(_above(top))
        pending = [top]
        while pending:
            prim = pending.pop()
            children = list(filter(self._is_present, prim.GetFilteredChildren(ACTIVE)))
            pending += reversed(children)
            schemas = self._schemas(prim)
            if "LODRootAPI" in schemas:
                items = [child.GetName() for child in children]
                heuristics = self._heuristics.of_root(prim)
                group.roots.append(RootSite(str(prim.GetPath())[skip:], prim, items, heuristics))
                if self._progress is not None:
                    self._progress(1)
            elif not prim.IsPseudoRoot() and prim.HasProperty("lod:heuristics"):
                self._problems.warn(prim.GetPath(), "has lod:heuristics but no LODRootAPI")
            if "LODOverrideAPI" in schemas:
                group.overrides.append(OverrideSite(str(prim.GetPath())[skip:], prim))
            if prim.HasAuthoredMetadata("clips"):
                self._check_clips(prim)
            if prim.IsA(UsdGeom.PointInstancer):
                targets = UsdGeom.PointInstancer(prim).GetPrototypesRel().GetForwardedTargets()
                prototypes = [self._prototype(prim, target) for target in targets]
                group.instancers.append(InstancerSite(str(prim.GetPath())[skip:], prim, prototypes))
        return group

    def _is_present(self, prim: Usd.Prim) -> bool:
        """Defined and not abstract, but judged on the prim alone: prototypes are often kept under
        an `over` or a `class`. An item that its payload would define keeps its number."""
        specifier = prim.GetSpecifier()
        if specifier == Sdf.SpecifierOver:
            return self.source.lacks_payload(prim)
        return bool(specifier == Sdf.SpecifierDef)

    def _schemas(self, prim: Usd.Prim) -> list[str]:
        schemas = api_schemas(prim)
        for name in schemas:
            if name in API_SCHEMAS:
                require_usdlod(prim)
            elif "lod" in name.casefold() and (right := meant(name, API_SCHEMAS)):
                message = f"{name} is not a schema that UsdLod has: did you mean {right}?"
                self._problems.warn(prim.GetPath(), message)
        return schemas

    def _check_clips(self, prim: Usd.Prim) -> None:
        """A missing clip is no composition error, but its animation would be lost."""
        clips = Usd.ClipsAPI(prim)
        for name in clips.GetClips():
            for asset in clips.ComputeClipAssetPaths(name):
                if not asset.resolvedPath:
                    self._problems.error(
                        prim.GetPath(), f"the clip @{asset.path}@ does not resolve"
                    )

    def _prototype(self, instancer: Usd.Prim, target: Sdf.Path) -> Prototype | None:
        prim, path = instancer.GetStage().GetPrimAtPath(target), str(target)
        if not prim:
            self._problems.warn(instancer.GetPath(), f"dangling prototypes target <{path}>")
        if not prim or not prim.IsActive():
            return None
        if path in self._unfinished:
            self._problems.error(instancer.GetPath(), f"lies within its own prototype <{path}>")
            return None
        if path not in self._prototypes:
            self._unfinished.add(path)
            self._prototypes[path] = self._walk(prim)
            self._unfinished.remove(path)

        overriders = []
        while not instancer.GetPath().HasPrefix((prim := prim.GetParent()).GetPath()):
            if "LODOverrideAPI" in self._schemas(prim):
                overriders.append(prim)
        return Prototype(self._prototypes[path], overriders)

    def _prune(self, group: Group) -> None:
        """Drops what lies under an instancer. USD draws a prototype elsewhere in its place too."""
        if not group.instancers:
            return
        above, top = _above(group.top), str(group.top.GetPath())
        instancers = {site.path for site in group.instancers}

        def in_prototype(site: Site) -> bool:
            paths = (above + path for path in (site.path, *ancestors(site.path)))
            return any(path in self._prototypes and path != top for path in paths)

        def drawn(sites: list[Site]) -> list[Site]:
            return [s for s in sites if not lies_under(s.path, instancers)]

        for root in group.roots:
            if lies_under(root.path, instancers) and not in_prototype(root):
                message = "left out: it lies under a PointInstancer, but in no prototype"
                self._problems.warn(root.prim.GetPath(), message)
        group.roots = drawn(group.roots)
        group.overrides = drawn(group.overrides)
        group.instancers = [
            site
            for site in drawn(group.instancers)
            if any(prototype and prototype.group.has_roots() for prototype in site.prototypes)
        ]
        for site in group.instancers:
            if "LODRootAPI" in api_schemas(site.prim):
                message = (
                    "a PointInstancer with LOD roots in its prototypes cannot be a root itself"
                )
                self._problems.error(site.prim.GetPath(), message)


def _above(top: Usd.Prim) -> str:
    """What is cut from a prim's path to give its path within the group."""
    return str(top.GetPath()).rpartition("/")[0]
