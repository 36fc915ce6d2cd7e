"""The roots, assets and heuristics that a describing view has been sent."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from operator import setitem
from typing import Any, NamedTuple

from .shapes import Asset, Heuristic, Key

MESSAGE_KEYS = frozenset({"described", "moved", "assets", "heuristics"})
PLACES = {3: "position", 16: "transform"}  # by their count of numbers


class Differences(NamedTuple):
    added: set[Key]
    moved: set[Key]
    changed: set[Key]
    removed: set[Key]


class Described:
    """A move changes a root's dict in place, and anything else replaces it."""

    def __init__(self) -> None:
        self.roots: dict[Key, Any] = {}
        self.assets: dict[str, Asset] = {}
        self.heuristics: dict[str, Heuristic] = {}
        self.is_used = False
        self._has_transforms = False  # Otherwise no root has had one.
        self._moved: set[Key] = set()
        self._was: dict[Key, Any] = {}  # each replaced root when last taken, or None

    def succeed(self, lost: "Described") -> None:
        self.roots.update((key, root.copy()) for key, root in lost.roots.items())
        self.assets.update(lost.assets)
        self.heuristics.update(lost.heuristics)
        self.is_used = lost.is_used
        self._has_transforms = lost._has_transforms
        self._moved.update(lost._moved)
        self._was.update(lost._was)

    def apply(self, parts: Sequence[Mapping[str, Any]]) -> None:
        """Takes all the parts of one message."""
        self.is_used = True
        if parts[0].get("reset"):
            self._drop([*self.roots])
            self.assets.clear()
            self.heuristics.clear()
        for part in parts:
            if "heuristics" in part:
                self.heuristics.update(part["heuristics"])
            if "assets" in part:
                self._set_assets(part["assets"])
        for part in parts:
            for entry in part.get("described", ()):
                self._describe(entry)
        for part in parts:
            if "moved" in part:
                self._move(part["moved"][::2], part["moved"][1::2])
            if None in part["lods"]:
                pairs = zip(part["roots"], part["lods"], strict=True)
                self._drop([key for key, selection in pairs if selection is None])

    def take(self) -> Differences:
        """What differs from when this was last called. No key is in two of the sets."""
        found = Differences(set(), self._moved, set(), set())
        for key, was in self._was.items():
            if (now := self.roots.get(key)) is None:
                found.removed.add(key)
            elif was is None:
                found.added.add(key)
            elif _without(was, PLACES.values()) != _without(now, PLACES.values()):
                found.changed.add(key)
            else:
                if was != now:
                    found.moved.add(key)
                continue
            found.moved.discard(key)
        self._moved = set()
        self._was.clear()
        return found

    def _set_assets(self, assets: Mapping[str, Asset]) -> None:
        changed = assets.keys() & self.assets.keys()
        self.assets.update(assets)
        if changed:
            for root in [root for root in self.roots.values() if root.get("asset") in changed]:
                self._describe(_without(root, Asset.__annotations__))

    def _describe(self, entry: Any) -> None:
        if isinstance(entry, list):
            path, number, asset, place = entry
            root: dict[str, Any] = {"path": path, "asset": asset, PLACES[len(place)]: place}
            if number is not None:
                root["id"] = number
        else:
            root = entry
        if "asset" in root:
            root.update(self.assets[root["asset"]])
        self._has_transforms |= "transform" in root
        key: Key = root.get("id", root["path"])
        self._was.setdefault(key, self.roots.get(key))
        self.roots[key] = root

    def _move(self, keys: list[Key], places: list[list[float]]) -> None:
        roots = map(self.roots.__getitem__, keys)
        if not self._has_transforms and sum(map(len, places)) == 3 * len(keys):
            # Nearly all moves. This loop runs in C.
            deque(map(setitem, roots, repeat("position"), places), maxlen=0)
        else:
            self._has_transforms = True
            for root, place in zip(roots, places, strict=True):
                if (name := PLACES[len(place)]) not in root:
                    root.pop("position", None)
                    root.pop("transform", None)
                root[name] = place
        self._moved.update(keys)

    def _drop(self, keys: Iterable[Key]) -> None:
        for key in keys:
            root = self.roots.pop(key, None)
            if root is not None and self._was.setdefault(key, root) is None:
                # It came and went unseen, and must leave nothing in a view that is never read.
                del self._was[key]
                self._moved.discard(key)


def _without(root: Mapping[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    rest = dict(root)
    for key in keys:
        rest.pop(key, None)
    return rest
