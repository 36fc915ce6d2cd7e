"""The files that a variant consists of, as URIs."""

import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from pxr import Pcp, Sdf, Usd

FILE_ARCS = (Pcp.ArcTypeReference, Pcp.ArcTypePayload)


def base_uri(stage: Usd.Stage) -> str | None:
    """That of the stage's folder, if it has one."""
    folder = _folder(stage)
    return None if folder is None else folder.as_uri().removesuffix("/") + "/"


def variant_uris(prim: Usd.Prim, variant_set: str) -> str | list[str] | None:
    """What to load for the prim's selected variant. None unless that only brings in files."""
    index = prim.GetPrimIndex()
    arcs: list[Pcp.NodeRef] = []
    for node in _variant_nodes(index.rootNode, variant_set):
        specs = filter(None, (each.GetPrimAtPath(node.path) for each in node.layerStack.layers))
        if any(map(_has_contents, specs)):
            return None
        own = [arc for arc in node.children if arc.origin == node]  # not those that a file implies
        if not all(_is_file(arc, node) for arc in own):
            return None
        arcs += own
    uris = [_uri(arc, _folder(prim.GetStage())) for arc in arcs]
    return uris[0] if len(uris) == 1 else uris or None


def _variant_nodes(node: Pcp.NodeRef, variant_set: str) -> Iterator[Pcp.NodeRef]:
    if node.path.IsPrimVariantSelectionPath() and node.path.GetVariantSelection()[0] == variant_set:
        yield node
        return
    for child in node.children:
        yield from _variant_nodes(child, variant_set)


def _has_contents(spec: Sdf.PrimSpec) -> bool:
    has_values = any(each.name != "extentsHint" for each in spec.properties)
    return bool(spec.nameChildren or spec.HasInfo("variantSelection") or has_values)


def _is_file(arc: Pcp.NodeRef, variant: Pcp.NodeRef) -> bool:
    layer = arc.layerStack.identifier.rootLayer
    is_external = layer != variant.layerStack.identifier.rootLayer
    return arc.arcType in FILE_ARCS and is_external and not layer.anonymous


def _uri(arc: Pcp.NodeRef, folder: Path | None) -> str:
    layer = arc.layerStack.identifier.rootLayer
    uri = str(layer.resolvedPath)
    if os.path.isabs(uri):  # otherwise it is a URI already, from a studio's resolver
        file = Path(uri)
        uri = quote(Path(os.path.relpath(file, folder)).as_posix()) if folder else file.as_uri()
    is_default = arc.path.pathString == "/" + layer.defaultPrim.removeprefix("/")
    return uri if is_default else f"{uri}#{quote(arc.path.pathString)}"


def _folder(stage: Usd.Stage) -> Path | None:
    file = Path(stage.GetRootLayer().realPath)
    return file.parent if file.is_absolute() else None
