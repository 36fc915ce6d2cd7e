"""Copies of point instancers' prototypes, on which all resolves as it does on the originals.

A copy is a reference, under the same parent and with the same name, two scopes down. So it inherits
the same bindings, primvars, purpose and clips. What names the original by its path is extended.
"""

from collections.abc import Container, Iterator

from pxr import Sdf, Usd, UsdGeom

from ._collections import collections_of, extend_expression, extend_targets
from ._overlay import Overlay, Spec, refuse_ignored_opinions
from ._stage import api_schemas


class Copies:
    def __init__(self, stage: Usd.Stage, overlay: Overlay, prototypes: Container[Usd.Prim]) -> None:
        self._stage = stage
        self._overlay = overlay
        self._prototypes = prototypes
        self._copies: dict[Usd.Prim, dict[Sdf.Path, Spec]] = {}  # by original

    def add(self, original: Usd.Prim) -> tuple[Sdf.Path, Spec]:
        if original not in self._copies:
            refuse_ignored_opinions(original)
        parent = original.GetParent()
        self._overlay.end_instances(parent)
        folder_name = self._overlay.free_name(parent)
        folder = self._overlay.over(parent).child(folder_name)
        scope = folder.child(scope_name := f"Look{len(folder.children)}")
        for spec in (folder, scope):
            spec.info.update(specifier=Sdf.SpecifierDef, typeName="Scope")
            if parent.IsGroup():
                spec.info["kind"] = "group"  # or the copy would not be a model
        if not _hidden_by_instancer(parent, self._prototypes):
            folder.info["specifier"] = Sdf.SpecifierOver

        copy = scope.child(original.GetName()).lies_over(original)
        copy.info["specifier"] = Sdf.SpecifierDef
        copy.refer_to(Sdf.Reference(primPath=original.GetPath()))
        path = parent.GetPath().AppendPath(f"{folder_name}/{scope_name}/{original.GetName()}")
        self._copies.setdefault(original, {})[path] = copy
        return path, copy

    def finish(self) -> None:
        if not self._copies:
            return
        self._leave_out_inner_copies()
        copies = {original.GetPath(): [*paths] for original, paths in self._copies.items()}
        # What a variant holds is on a stage of its own.
        for stage in dict.fromkeys([self._stage, *(each.GetStage() for each in self._copies)]):
            for collection in collections_of(stage):
                if collection.IsInExpressionMode():
                    extend_expression(self._overlay, collection, copies)
                else:
                    extend_targets(self._overlay, collection, copies)

    def _leave_out_inner_copies(self) -> None:
        """A reference would bring along the copies of the prototypes that lie in its own."""
        for parent in {original.GetParent() for original in self._copies}:
            for outer in _up_from(parent):
                for copy in self._copies.get(outer, {}).values():
                    folder = copy.over(outer, parent).child(self._overlay.free_name(parent))
                    folder.info["active"] = False


def _up_from(prim: Usd.Prim) -> Iterator[Usd.Prim]:
    while prim:
        yield prim
        prim = prim.GetParent()


def _hidden_by_instancer(parent: Usd.Prim, prototypes: Container[Usd.Prim]) -> bool:
    """Whether a defined child would be neither drawn nor an item. If so it is better than an over,
    under which USD computes no bounds."""
    for prim in _up_from(parent):
        if prim.IsA(UsdGeom.PointInstancer):
            return True
        if prim in prototypes or "LODRootAPI" in api_schemas(prim):
            break
    return False
