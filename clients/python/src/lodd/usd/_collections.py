"""Making copies of prims members of the collections that their originals are in.

A collection that lies in an original is left alone: the reference maps its paths.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

from pxr import Sdf, Usd

from ._overlay import Overlay
from ._stage import ACTIVE

CopyPaths: TypeAlias = Mapping[Sdf.Path, Sequence[Sdf.Path]]
"""By original."""


def collections_of(stage: Usd.Stage) -> Iterator[Usd.CollectionAPI]:
    for prim in stage.Traverse(ACTIVE):
        yield from Usd.CollectionAPI.GetAllCollections(prim)


def _in_copies(path: Sdf.Path, owner: Usd.Prim, copies: CopyPaths) -> Iterator[Sdf.Path]:
    for original in path.GetPrefixes():
        if original in copies and not owner.GetPath().HasPrefix(original):
            yield from (path.ReplacePrefix(original, copy) for copy in copies[original])


def extend_targets(overlay: Overlay, collection: Usd.CollectionAPI, copies: CopyPaths) -> None:
    owner = collection.GetPrim()
    for relationship in (collection.GetIncludesRel(), collection.GetExcludesRel()):
        targets = relationship.GetTargets()
        if more := [path for target in targets for path in _in_copies(target, owner, copies)]:
            overlay.over(owner).targets[relationship.GetName()] = [*targets, *more]


def extend_expression(overlay: Overlay, collection: Usd.CollectionAPI, copies: CopyPaths) -> None:
    """A pattern may match a copy and not its original, or the reverse, so copies are listed."""
    attribute, owner = collection.GetMembershipExpressionAttr(), collection.GetPrim()
    outside = [original for original in copies if not owner.GetPath().HasPrefix(original)]
    if not attribute.Get() or not outside:
        return
    query = collection.ComputeMembershipQuery()
    members = Usd.ComputeIncludedPathsFromCollection(query, owner.GetStage(), ACTIVE)
    whole = " + ".join(f"{copy}//" for original in outside for copy in copies[original])
    terms = [f"(({attribute.Get().GetText()}) - ({whole}))"]
    terms += (str(path) for member in members for path in _in_copies(member, owner, copies))
    written = overlay.over(owner).attribute(attribute.GetName(), attribute.GetTypeName())
    written.default = Sdf.PathExpression(" + ".join(terms))
