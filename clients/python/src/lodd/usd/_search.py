"""Finding the prims that matter to us, at little cost for each that does not."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pxr import Sdf, Usd, UsdGeom

from ._heuristics import require_usdlod
from ._problems import Problems
from ._spelling import API_SCHEMAS, meant
from ._stage import ACTIVE, OpenStage, api_schemas, level_set


class Role(NamedTuple):
    is_root: bool  # by UsdLod
    is_override: bool
    is_instancer: bool
    variant_set: str | None  # that makes it a root


PRESENT = Usd.TraverseInstanceProxies(Usd.PrimIsActive & Usd.PrimIsDefined & ~Usd.PrimIsAbstract)
NO_ROLE = Role(False, False, False, None)


def _is_concrete(prim: Usd.Prim) -> bool:
    return bool(prim.IsDefined() and not prim.IsAbstract())


def _is_authored_item(prim: Usd.Prim, variant_set: str) -> bool:
    """An item that `author` made has its root's variant set, but stands for one variant."""
    parent = prim.GetParent()
    return "LODRootAPI" in api_schemas(parent) and level_set(parent, [variant_set]) is not None


class Search:
    def __init__(self, source: OpenStage, variant_sets: Sequence[str], problems: Problems) -> None:
        self.sets_found: set[str] = set()
        self._source = source
        self._variant_sets = variant_sets
        self._problems = problems
        self._role_of_type: dict[tuple[str, ...], Role] = {}
        self._in_prototype: dict[Usd.Prim, list[tuple[Sdf.Path, Role]]] = {}
        self._has_usdlod = False
        self._with_clips: set[Sdf.Path] = set()

    def under_clips(self, prim: Usd.Prim) -> bool:
        """Whether clips might give it values, once the stage has been searched."""
        if not _is_concrete(prim):
            return True
        return bool(self._with_clips) and not self._with_clips.isdisjoint(
            prim.GetPath().GetPrefixes()
        )

    def child_names(self, prim: Usd.Prim) -> list[str]:
        if self._usd_can_filter(prim):
            return list(prim.GetFilteredChildrenNames(PRESENT))
        return [child.GetName() for child in self.children(prim)]

    def children(self, prim: Usd.Prim) -> list[Usd.Prim]:
        return list(filter(self._is_present, prim.GetFilteredChildren(ACTIVE)))

    def role(self, prim: Usd.Prim) -> Role:
        info = prim.GetPrimTypeInfo()
        key = (info.GetTypeName(), *info.GetAppliedAPISchemas())
        if (role := self._role_of_type.get(key)) is None:
            role = self._role_by_type(prim)
            if not self._has_misspelt_schema(prim):  # each such prim is to be named
                self._role_of_type[key] = role
            self._has_usdlod |= role.is_root
        name = level_set(prim, self._variant_sets) if self._variant_sets else None
        if name is None:
            return role
        self.sets_found.add(name)
        if role.is_root or (self._has_usdlod and _is_authored_item(prim, name)):
            return role
        return Role(False, role.is_override, role.is_instancer, name)

    def below(self, top: Usd.Prim) -> Iterator[tuple[Usd.Prim, Role]]:
        """The descendants that have a role, in order, but for those in a root's variants."""
        if top.IsInstance():
            yield from self._in_instance(top)
            return
        is_filtered = self._usd_can_filter(top)
        prims = iter(Usd.PrimRange(top, PRESENT if is_filtered else ACTIVE))
        next(prims)
        for prim in prims:
            if not (is_filtered or self._is_present(prim)):
                prims.PruneChildren()
                continue
            if (role := self.inspect(prim)) != NO_ROLE:
                yield prim, role
            if role.variant_set:
                prims.PruneChildren()
            elif prim.IsInstance():
                prims.PruneChildren()
                yield from self._in_instance(prim)

    def inspect(self, prim: Usd.Prim) -> Role:
        """The prim's role, once its faults are noted."""
        role = self.role(prim)
        if not role.is_root and prim.HasProperty("lod:heuristics"):
            self._problems.warn(prim.GetPath(), "has lod:heuristics but no LODRootAPI")
        if prim.HasAuthoredMetadata("clips"):
            self._check_clips(prim)
        return role

    def _in_instance(self, instance: Usd.Prim) -> Iterator[tuple[Usd.Prim, Role]]:
        """Only the first instance of a prototype is searched."""
        if (prototype := instance.GetPrototype()) not in self._in_prototype:
            found = self._in_prototype[prototype] = []
            for child in self.children(instance):
                for prim, role in self.at_and_below(child):
                    found.append((prim.GetPath().MakeRelativePath(instance.GetPath()), role))
        for path, role in self._in_prototype[prototype]:
            yield instance.GetPrimAtPath(path), role

    def at_and_below(self, top: Usd.Prim) -> Iterator[tuple[Usd.Prim, Role]]:
        if (role := self.inspect(top)) != NO_ROLE:
            yield top, role
        if not role.variant_set:
            yield from self.below(top)

    def _usd_can_filter(self, top: Usd.Prim) -> bool:
        """Whether USD's own predicate, which is quicker, agrees with `_is_present` below here."""
        return self._source.has_every_payload and _is_concrete(top)

    def _is_present(self, prim: Usd.Prim) -> bool:
        """Defined and not abstract, but judged on the prim alone: prototypes are often kept under
        an `over` or a `class`. An item that its payload would define keeps its number."""
        specifier = prim.GetSpecifier()
        if specifier == Sdf.SpecifierDef:
            return True
        return specifier == Sdf.SpecifierOver and self._source.lacks_payload(prim)

    def _role_by_type(self, prim: Usd.Prim) -> Role:
        schemas = api_schemas(prim)
        is_root, is_override = (name in schemas for name in API_SCHEMAS)
        if is_root or is_override:
            require_usdlod(prim)
        return Role(is_root, is_override, prim.IsA(UsdGeom.PointInstancer), None)

    def _has_misspelt_schema(self, prim: Usd.Prim) -> bool:
        slips = [
            f"{name} is not a schema that UsdLod has: did you mean {right}?"
            for name in api_schemas(prim)
            if "lod" in name.casefold() and (right := meant(name, API_SCHEMAS))
        ]
        for message in slips:
            self._problems.warn(prim.GetPath(), message)
        return bool(slips)

    def _check_clips(self, prim: Usd.Prim) -> None:
        """A missing clip is no composition error, but its animation would be lost."""
        self._with_clips.add(prim.GetPath())
        clips = Usd.ClipsAPI(prim)
        for name in clips.GetClips():
            for asset in clips.ComputeClipAssetPaths(name):
                if not asset.resolvedPath:
                    self._problems.error(
                        prim.GetPath(), f"the clip @{asset.path}@ does not resolve"
                    )
