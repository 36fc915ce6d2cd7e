"""Telling that two prims are the same asset, from the specs that compose them.

A spec that only places an asset, and gives it a transform, a colour or a name, is left out.
"""

from collections.abc import Hashable, Iterable, Iterator

from pxr import Pcp, Sdf, Usd, UsdGeom

PLACING = ("xformOp", "primvars:", "material:", "visibility")


def identity(prim: Usd.Prim) -> Hashable:
    """Equal for prims with the same geometry at and below them, in any of their variants."""
    return _identity(prim, prim.GetPrimStack(), None)


def identity_but_for(prim: Usd.Prim, variant_set: str) -> Hashable:
    """Slower, and equal too for prims that differ only in their selection in this set."""
    return _identity(prim, _specs_outside(prim.GetPrimIndex().rootNode, variant_set), variant_set)


def _identity(prim: Usd.Prim, specs: Iterable[Sdf.PrimSpec], ignored: str | None) -> Hashable:
    is_loaded, has_geometry = prim.IsLoaded(), prim.IsA(UsdGeom.Boundable)
    if not (is_loaded or prim.GetParent().IsLoaded()):
        return (prim,)  # an ancestor's payload may add anything to it
    parts: list[Hashable] = [prim.GetTypeName()]
    for spec in specs:
        if spec.nameChildren or spec.variantSets or (has_geometry and _shapes(spec)):
            parts.append(spec)
            continue
        if spec.HasInfo("variantSelection"):
            parts += (pair for pair in spec.variantSelections.items() if pair[0] != ignored)
        if not is_loaded and spec.hasPayloads:
            parts += (spec.layer, str(spec.GetInfo("payload")))
    return tuple(parts)


def _shapes(spec: Sdf.PrimSpec) -> bool:
    return not all(each.name.startswith(PLACING) for each in spec.properties)


def _specs_outside(node: Pcp.NodeRef, variant_set: str) -> Iterator[Sdf.PrimSpec]:
    if node.path.IsPrimVariantSelectionPath() and node.path.GetVariantSelection()[0] == variant_set:
        return
    if node.CanContributeSpecs():
        yield from filter(None, (each.GetPrimAtPath(node.path) for each in node.layerStack.layers))
    for child in node.children:
        yield from _specs_outside(child, variant_set)
