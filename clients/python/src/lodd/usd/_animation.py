"""Keeping a published scene in step with an animated stage, by sending only what changed."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

import numpy as np
from pxr import Usd, UsdGeom

from .._publish import BATCH_ENTRIES
from ..blocking import Client
from ..shapes import Document, Root
from ._assets import levels_of
from ._reader import Reader
from ._sites import Group, InstancerSite, RootSite, lies_under
from ._varying import values_vary

T = TypeVar("T")


class Animation:
    """Follows a scene that was published from the reader's `document`.

    A frame may take several edits, so only a lockstep view is sure to see them as one.
    """

    def __init__(self, reader: Reader, client: Client, scene: str, document: Document) -> None:
        self._reader = reader
        self._client = client
        self._scene = scene
        self.roots = {root["path"]: root for root in document["roots"]}
        """All that are in the scene now, though not where they have moved to."""
        self.edits = 0
        """Counts the frames at which `roots` changed."""
        self.varying = _Variation().varying_part(reader.layout.stage)
        self._sample = reader.sample(self.varying, reader.time)
        self._heuristics = {n: reader.heuristics.definitions[n] for n in reader.heuristics.animated}

    def go_to(self, time: Usd.TimeCode) -> None:
        reader = self._reader
        sample = reader.sample(self.varying, time)
        with reader.problems.listening():
            animated = reader.heuristics.animated.items()
            heuristics = {name: reader.heuristics.define(prim, time) for name, prim in animated}
        reader.problems.report()

        self._update_roots(self._sample.roots, sample.roots)
        for definitions in _batches(_difference(self._heuristics, heuristics)):
            self._client.register(self._scene, heuristics=dict(definitions))
        for overrides in _batches(_difference(self._sample.overrides, sample.overrides)):
            self._client.register(self._scene, overrides=dict(overrides))
        self._sample, self._heuristics = sample, heuristics

    def _update_roots(self, old: Mapping[str, Root], new: Mapping[str, Root]) -> None:
        gone = old.keys() - new.keys()
        moved: dict[str, Root] = {}
        fresh: list[Root] = []
        for path, root in new.items():
            was = old.get(path)
            # A move keeps hysteresis, and registering anew does not.
            if was is None or levels_of(was) != levels_of(root) or lies_under(path, gone):
                fresh.append(root)
            elif was != root or lies_under(path, moved):  # or the daemon would carry it along
                moved[path] = root

        for path in gone:
            del self.roots[path]
        self.roots.update((root["path"], root) for root in fresh)
        self.edits += bool(gone or fresh)

        for paths in _batches(sorted(gone)):
            self._client.register(self._scene, remove=paths)
        for paths in _batches(list(moved)):
            transforms = np.array([_matrix(moved[path]) for path in paths])
            self._client.move(self._scene, paths, transforms=transforms)
        for roots in _batches(fresh):
            self._client.register(self._scene, roots=roots)


def _matrix(root: Root) -> Sequence[float]:
    if "transform" in root:
        return list(root["transform"])
    return [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, *root.get("position", (0, 0, 0)), 1]


def _difference(old: Mapping[str, T], new: Mapping[str, T]) -> list[tuple[str, T | None]]:
    return [(key, new.get(key)) for key in {**old, **new} if old.get(key) != new.get(key)]


def _batches(entries: Sequence[T]) -> Iterator[Sequence[T]]:
    return (entries[at : at + BATCH_ENTRIES] for at in range(0, len(entries), BATCH_ENTRIES))


class _Variation:
    """Finds what might differ from frame to frame, so that the rest is read only once."""

    def __init__(self) -> None:
        self._moves: dict[Usd.Prim, bool] = {}
        self._groups: dict[Group, bool] = {}

    def varying_part(self, group: Group) -> Group:
        return Group(
            group.stage,
            group.top,
            group.origin,
            [site for site in group.roots if self._root_varies(site)],
            [site for site in group.overrides if values_vary(site.prim)],
            [site for site in group.instancers if self._instancer_varies(site)],
        )

    def _root_varies(self, site: RootSite) -> bool:
        if self._might_move(site.prim):
            return True
        if site.levels is not None:
            return any(self._group_varies(inner) for _, inner in site.inner())
        return bool(site.prim.GetAttribute("lod:default:index").ValueMightBeTimeVarying())

    def _group_varies(self, group: Group) -> bool:
        if group not in self._groups:
            part = self.varying_part(group)
            self._groups[group] = part.has_roots() or bool(part.overrides)
        return self._groups[group]

    def _instancer_varies(self, site: InstancerSite) -> bool:
        if self._might_move(site.prim) or values_vary(site.prim):
            return True
        for group, overriders in filter(None, site.prototypes):
            if self._group_varies(group) or any(map(values_vary, overriders)):
                return True
        return False

    def _might_move(self, prim: Usd.Prim) -> bool:
        if prim.IsPseudoRoot():
            return False
        if prim not in self._moves:
            xformable = UsdGeom.Xformable(prim)
            moves = bool(xformable) and xformable.TransformMightBeTimeVarying()
            self._moves[prim] = moves or self._might_move(prim.GetParent())
        return self._moves[prim]
