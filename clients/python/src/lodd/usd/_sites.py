"""Where a stage's roots, overrides and point instancers lie. None of this depends on time."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from pxr import Usd


@dataclass(eq=False)
class Levels:
    """An asset's variants as items, finest first. Each list has one entry an item."""

    variant_set: str
    items: list[str]
    costs: list[int]  # without the triangles of nested roots
    finest: int  # all the triangles of the first item, with nested roots at their finest
    heuristics: list[str]
    uris: list[str | list[str] | None]
    inner: "list[Group | None]"  # the roots that a variant holds


class RootSite(NamedTuple):
    path: str  # within its group
    prim: Usd.Prim
    items: list[str]
    heuristics: list[str]
    costs: list[int] | None  # None if they are not known
    levels: Levels | None = None  # if its items are variants, and not children
    selected: int = 0  # the item that is its authored variant
    first: "RootSite | None" = None  # the same prim in an earlier native instance

    def inner(self) -> "Iterator[tuple[str, Group]]":
        """Each variant that holds roots, and those."""
        if self.levels is not None and any(self.levels.inner):
            pairs = zip(self.items, self.levels.inner, strict=True)
            yield from ((item, group) for item, group in pairs if group is not None)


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


@dataclass(eq=False)
class Group:
    """The stage, one prototype, or what one variant holds.

    Its paths and transforms start from `origin`, which for a prototype is the top's parent.
    """

    stage: Usd.Stage  # a variant's prims are on a stage of their own, which this keeps open
    top: Usd.Prim
    origin: Usd.Prim
    roots: list[RootSite] = field(default_factory=list)
    overrides: list[OverrideSite] = field(default_factory=list)
    instancers: list[InstancerSite] = field(default_factory=list)

    def has_roots(self) -> bool:
        return bool(self.roots or self.instancers)

    def has_instancers(self) -> bool:
        inner = (group for site in self.roots for _, group in site.inner())
        return bool(self.instancers) or any(group.has_instancers() for group in inner)


def ancestors(path: str) -> Iterator[str]:
    """A path's proper ancestors, nearest first."""
    while path := path.rpartition("/")[0]:
        yield path


def lies_under(path: str, others: Container[str]) -> bool:
    return any(ancestor in others for ancestor in ancestors(path))
