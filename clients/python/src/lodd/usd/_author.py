"""Writing variant sets as UsdLod roots, in a layer over their stage.

UsdLod's items are children, all composed at once. So each item is a reference to the root's own
prim in the source's file, with one variant selected, and the former children are deactivated.
Only names are written, so this needs no UsdLod in the library.
"""

import os
from collections import ChainMap
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from pxr import Gf, Sdf, Tf, Usd, UsdGeom, Vt

from ..shapes import Heuristic
from ._layer import NewLayer, require_layer_name
from ._overlay import Overlay, Spec, refuse_ignored_opinions
from ._reader import Reader
from ._sites import Group, Levels, RootSite
from ._stage import ACTIVE, Choice, StageSource
from ._variants import Variants

Types = Sdf.ValueTypeNames
ALL = Usd.TraverseInstanceProxies(Usd.PrimAllPrimsPredicate)


def author(
    stage: StageSource,
    output: str | os.PathLike[str],
    variants: Variants,
    time: float | None = None,
    *,
    progress: Callable[[int], object] | None = None,
) -> None:
    """Writes a layer over the stage, with the levels and thresholds that `convert` would give.

    `progress` is given 1 for each root prim that is read.
    """
    require_layer_name(output)
    reader = Reader(stage, time, "all", variants, progress)
    reader.problems.report()
    new = NewLayer(reader.stage, output, sublayer=True)
    overlay = Overlay(reader.stage, "LodRoots")
    top = reader.stage.GetPseudoRoot()
    whole = Region(
        top, overlay.over(top), Sdf.Reference(new.layer.subLayerPaths[0], "/"), ChainMap()
    )
    with reader.problems.listening():
        _Writer(reader, overlay).write(whole, reader.layout.stage)
    reader.problems.report()
    overlay.write(new.layer)
    new.save()


class Region(NamedTuple):
    """The stage, or a root's prim with one variant selected, which becomes an item."""

    top: Usd.Prim
    spec: Spec
    source: Sdf.Reference  # to the top
    moved: ChainMap[Sdf.Path, Sdf.Path]  # the item that now holds the children of each root

    def new_path(self, path: Sdf.Path) -> Sdf.Path:
        for root in reversed(path.GetPrimPath().GetPrefixes()):
            is_inside = root != path.GetPrimPath() or self.top.GetPath().HasPrefix(root)
            if root in self.moved and is_inside:
                return path.ReplacePrefix(root, self.moved[root])
        return path

    def new_instance_path(self, prim: Usd.Prim) -> Sdf.Path:
        """That of the nearest native instance at or above the prim, or the empty path."""
        while prim and not prim.IsInstance():
            prim = prim.GetParent()
        if not prim:
            return Sdf.Path.emptyPath
        return self.new_path(prim.GetPath().GetParentPath()).AppendChild(prim.GetName())


class Root(NamedTuple):
    site: RootSite
    levels: Levels
    spec: Spec
    names: list[str]  # of its items' prims


class _Writer:
    def __init__(self, reader: Reader, overlay: Overlay) -> None:
        self._reader = reader
        self._overlay = overlay

    def write(self, region: Region, group: Group) -> None:
        roots = {
            site.prim.GetPath(): _root(site, site.levels, region)
            for site in _variant_sites(group, set())
            if site.levels is not None and site.prim.GetPath().HasPrefix(region.top.GetPath())
        }
        for path in [
            path for path in roots if not roots.keys().isdisjoint(path.GetPrefixes()[:-1])
        ]:
            del roots[path]  # a prototype in a variant, which is written with that variant
        places = {path: region.new_path(path) for path in roots}
        items = {path: [*map(places[path].AppendChild, root.names)] for path, root in roots.items()}
        defaults = {path: items[path][root.site.selected] for path, root in roots.items()}
        region = region._replace(moved=region.moved.new_child(defaults))

        firsts: dict[Hashable, Root] = {}
        pairs = [(root, firsts.setdefault(_sharing(root), root)) for root in roots.values()]
        self._write_roots([*firsts.values()], region, items)
        for root, first in pairs:
            root.spec.repeat(first.spec)
        self._retarget(region, items)

    def _write_roots(
        self, roots: list[Root], region: Region, items: Mapping[Sdf.Path, Sequence[Sdf.Path]]
    ) -> None:
        choices = [Choice(r.site.prim, r.levels.variant_set, ["", *r.site.items]) for r in roots]
        for at, variant, prim in self._reader.layout.source.in_each_variant(choices):
            root = roots[at]
            if not variant:
                self._write_root(root, prim)
                continue
            number, path = root.site.items.index(variant), prim.GetPath()
            source = _reference_below(region, path)
            item = self._write_item(root, number, prim, source)
            inner, _ = self._reader.layout.look_into(prim)
            if inner.has_roots():
                source = self._selecting(source, item)
            moved = region.moved.new_child({path: items[path][number]})
            self.write(Region(prim, item, source, moved), inner)
        for root in roots:
            if self._heuristic(root).get("vanish"):
                _write_empty_item(root)

    def _heuristic(self, root: Root) -> Heuristic:
        return self._reader.heuristics.definitions[root.levels.heuristics[0]]

    def _write_root(self, root: Root, with_no_variant: Usd.Prim) -> None:
        spec, prim = root.spec, root.site.prim
        refuse_ignored_opinions(prim)
        spec.info["apiSchemas"] = Sdf.TokenListOp.Create(prependedItems=["LODRootAPI"])
        if prim.IsA(UsdGeom.Xformable):
            spec.info["typeName"] = "Xform"  # geometry of its own would be drawn with every item
        if self._transform(with_no_variant) == self._transform(prim):
            spec.variants[root.levels.variant_set] = ""  # or all items would inherit from one
        spec.attribute("lod:default:index", Types.Int).default = root.site.selected
        for name in prim.GetFilteredChildrenNames(ALL):
            spec.child(name).info["active"] = False

        name = _unused("LodHeuristic", [*spec.children, *root.names])
        spec.targets["lod:heuristics"] = [Sdf.Path(name)]
        heuristic = spec.child(name)
        # As a class it is no item, and it goes along wherever the root is referenced.
        heuristic.info.update(specifier=Sdf.SpecifierClass, typeName="LODScreenSizeHeuristic")
        values = self._heuristic(root)
        heuristic.attribute("extent", Types.Float3Array).default = Vt.Vec3fArray(values["extent"])
        heuristic.uniform("lod:domain", Types.Token, values["domain"])
        heuristic.uniform("thresholds", Types.FloatArray, Vt.FloatArray(values["thresholds"]))

    def _write_item(self, root: Root, number: int, prim: Usd.Prim, source: Sdf.Reference) -> Spec:
        item = root.spec.child(root.names[number])
        item.info.update(specifier=Sdf.SpecifierDef, instanceable=False)
        item.refer_to(source)
        item.variants[root.levels.variant_set] = root.site.items[number]
        if not prim.IsA(UsdGeom.Xformable):
            item.info["typeName"] = "Xform"
        if prim.IsComponent():
            item.info["kind"] = "subcomponent"
        is_default = number == root.site.selected
        token = UsdGeom.Tokens.inherited if is_default else UsdGeom.Tokens.invisible
        item.attribute("visibility", Types.Token).default = token

        # The root has the transform already, unless the variant gives another.
        ops, own, roots = [], self._transform(prim), self._transform(root.site.prim)
        if own != roots:
            ops.append("xformOp:transform:lod")
            item.attribute(ops[0], Types.Matrix4d).default = own * roots.GetInverse()
        item.uniform("xformOpOrder", Types.TokenArray, Vt.TokenArray(ops))
        return item

    def _transform(self, prim: Usd.Prim) -> Gf.Matrix4d:
        xformable = UsdGeom.Xformable(prim)
        return xformable.GetLocalTransformation(self._reader.time) if xformable else Gf.Matrix4d(1)

    def _selecting(self, source: Sdf.Reference, item: Spec) -> Sdf.Reference:
        """A reference cannot name a variant, so nested roots refer to a class that selects it."""
        path, spec = self._overlay.new_class()
        spec.refer_to(source)
        spec.variants.update(item.variants)
        return Sdf.Reference(primPath=path)

    def _retarget(self, region: Region, items: Mapping[Sdf.Path, Sequence[Sdf.Path]]) -> None:
        """Writes again the targets that have moved into an item, and those that a reference drops
        because they lie outside it."""
        top = region.top.GetPath()
        prims = iter(Usd.PrimRange(region.top, ACTIVE))
        for prim in prims:
            if prim.GetPath() in items:
                prims.PruneChildren()
            for each, targets in _targets(prim):
                if any(not t.HasPrefix(top) or any(_in_each_item(t, items)) for t in targets):
                    new = [region.new_path(target) for target in targets]
                    if each.GetName().startswith("collection:"):
                        new += (path for t in targets for path in _in_each_item(t, items))
                    place = region.new_path(prim.GetPath())
                    bounds = region.new_instance_path(prim)
                    # A class can name its instance's prims only by relative paths.
                    new = [t.MakeRelativePath(place) if t.HasPrefix(bounds) else t for t in new]
                    region.spec.over(region.top, prim).point(each, [*dict.fromkeys(new)])


def _root(site: RootSite, levels: Levels, region: Region) -> Root:
    names: list[str] = []
    for variant in site.items:
        name = (
            variant
            if Sdf.Path.IsValidIdentifier(variant)
            else Tf.MakeValidIdentifier(f"_{variant}")
        )
        names.append(_unused(name, [*names, *site.prim.GetFilteredChildrenNames(ALL)]))
    return Root(site, levels, region.spec.over(region.top, site.prim), names)


def _write_empty_item(root: Root) -> None:
    """UsdLod has no vanishing, so the last threshold leads to an item with nothing in it."""
    item = root.spec.child(_unused("vanished", [*root.spec.children]))
    item.info.update(specifier=Sdf.SpecifierDef, typeName="Scope")
    item.attribute("visibility", Types.Token).default = UsdGeom.Tokens.invisible


def _unused(name: str, taken: list[str]) -> str:
    while name in taken:
        name += "_"
    return name


def _variant_sites(group: Group, seen: set[Group]) -> Iterator[RootSite]:
    """Those of the group, and of its instancers' prototypes."""
    seen.add(group)
    yield from group.roots
    for site in group.instancers:
        for prototype in filter(None, site.prototypes):
            if prototype.group not in seen:
                yield from _variant_sites(prototype.group, seen)


def _sharing(root: Root) -> Hashable:
    """Native instances get the same items, so that they go on sharing a prototype."""
    prim = root.site.prim
    if prim.IsInstanceProxy():
        return (prim.GetPrimInPrototype(),)
    if not prim.IsInstance():
        return (prim,)
    # An item takes on all that is authored on the prim which it refers to, but for the transform.
    specs = prim.GetPrimStack()
    telling = (s for s in specs if not all(p.name.startswith("xformOp") for p in s.properties))
    return prim.GetPrototype(), root.levels, *telling


def _reference_below(region: Region, path: Sdf.Path) -> Sdf.Reference:
    below = path.ReplacePrefix(region.top.GetPath(), region.source.primPath)
    return Sdf.Reference(region.source.assetPath, below)


def _targets(prim: Usd.Prim) -> Iterator[tuple[Usd.Property, list[Sdf.Path]]]:
    for each in () if prim.IsPseudoRoot() else prim.GetAuthoredProperties():
        yield (
            each,
            each.GetTargets() if isinstance(each, Usd.Relationship) else each.GetConnections(),
        )


def _in_each_item(
    target: Sdf.Path, items: Mapping[Sdf.Path, Sequence[Sdf.Path]]
) -> Iterator[Sdf.Path]:
    for root in target.GetPrimPath().GetPrefixes()[:-1]:
        yield from (target.ReplacePrefix(root, item) for item in items.get(root, ()))
