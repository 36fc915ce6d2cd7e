"""A layout at one time: the roots and overrides of a scene document."""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pxr import Usd, UsdGeom, Vt

from ..shapes import Override, Root
from ._heuristics import singles
from ._instances import read_instances
from ._problems import Problems
from ._sites import Group, InstancerSite, RootSite

Matrices = NDArray[np.float64]
IDENTITY = np.identity(4)
AFFINE_TOLERANCE = 1e-9  # an inverted op leaves rounding in the last column


class Sample:
    """`roots` and `overrides`, by path. A root always comes before those nested in it."""

    def __init__(self, stage: Group, time: Usd.TimeCode, problems: Problems) -> None:
        self.roots: dict[str, Root] = {}
        self.overrides: dict[str, Override] = {}
        self._time = time
        self._problems = problems
        self._transforms = UsdGeom.XformCache(time)
        self._place(stage, [""], IDENTITY[np.newaxis])

    def _place(self, group: Group, prefixes: list[str], spaces: Matrices) -> None:
        """Adds a copy of the group for each prefix, in the space that goes with it."""
        self._place_roots(group, prefixes, spaces)
        for path, prim in group.overrides:
            self._place_override([prim], [prefix + path for prefix in prefixes])
        for site in group.instancers:
            paths = [prefix + site.path for prefix in prefixes]
            self._place_instances(site, paths, self._within(group, [site.prim]) @ spaces)

    def _within(self, group: Group, prims: Sequence[Usd.Prim]) -> Matrices:
        """Each prim's transform to the space of the group's origin."""
        cache = self._transforms
        if group.origin.IsPseudoRoot():
            found = [cache.GetLocalToWorldTransform(prim) for prim in prims]
        else:
            found = [cache.ComputeRelativeTransform(prim, group.origin)[0] for prim in prims]
        return np.array(Vt.Matrix4dArray(found), dtype=np.float64).reshape(-1, 4, 4)

    def _place_roots(self, group: Group, prefixes: list[str], spaces: Matrices) -> None:
        local = self._within(group, [site.prim for site in group.roots])
        by_site = local[:, np.newaxis] @ spaces
        world = by_site.reshape(-1, 4, 4)
        affine = (abs(world[:, :, 3] - IDENTITY[3]) <= AFFINE_TOLERANCE).all(axis=1)
        sound = affine & np.isfinite(world).all(axis=(1, 2))
        world[:, :, 3] = IDENTITY[3]
        unturned = (world[:, :3] == IDENTITY[:3]).all(axis=(1, 2))
        placements = zip(world.reshape(-1, 16), sound.tolist(), unturned.tolist(), strict=True)

        of_firsts: dict[int, Root] = {}
        for at, site in enumerate(group.roots):
            shared = of_firsts.get(id(site.first)) or self._unplaced(site)
            if site.first is not None:
                of_firsts[id(site.first)] = shared
            # The prefixes run out first, and leave the rest for the next site.
            for prefix, (matrix, is_sound, is_unturned) in zip(prefixes, placements, strict=False):
                root = shared.copy()
                root["path"] = prefix + site.path
                if not is_unturned:
                    root["transform"] = matrix.tolist()
                elif any(position := matrix[12:15].tolist()):
                    root["position"] = position
                if not is_sound:
                    self._problems.error(root["path"], "its transform is not finite and affine")
                self.roots[root["path"]] = root
            for item, inner in site.inner():
                self._place(inner, [f"{each}{site.path}/{item}" for each in prefixes], by_site[at])

    def _unplaced(self, site: RootSite) -> Root:
        root: Root = {"path": site.path, "items": site.items}
        if site.costs and any(site.costs):
            root["costs"] = site.costs
        if site.heuristics:
            root["heuristics"] = site.heuristics
        if site.levels is not None and any(site.levels.uris):
            root["uris"] = site.levels.uris
        default = site.selected
        if site.levels is None:
            default = site.prim.GetAttribute("lod:default:index").Get(self._time)
        if not isinstance(default, int | None):
            self._problems.warn(site.prim.GetPath(), "ignored: lod:default:index is not an int")
        elif default:
            root["default_index"] = default
        return root

    def _place_override(self, prims: list[Usd.Prim], paths: list[str]) -> None:
        """The first of `prims` that has something to say overrides every one of `paths`."""
        for prim in prims:
            if (override := self._override(prim)) is not None:
                self.overrides.update(dict.fromkeys(paths, override))
                return

    def _override(self, prim: Usd.Prim) -> Override | None:
        mode = prim.GetAttribute("lod:override:mode").Get(self._time)
        if mode in ("noOverride", "noLOD", "allLOD"):
            return {"mode": mode}
        if mode == "indexedLOD":
            index = prim.GetAttribute("lod:override:index").Get(self._time)
            if isinstance(index, float) and np.isfinite(index):
                return {"mode": mode, "index": singles([index])[0]}
            if index is not None:
                message = "ignored: lod:override:index is not a finite float"
                self._problems.warn(prim.GetPath(), message)
        elif mode not in (None, "inherited"):
            self._problems.warn(prim.GetPath(), f"ignored: unknown lod:override:mode {mode!r}")
            return {"mode": "noOverride"}  # UsdLod's search ends here too
        return None

    def _place_instances(self, site: InstancerSite, paths: list[str], spaces: Matrices) -> None:
        instances = read_instances(site, self._time, self._problems)
        if instances is None:
            return
        for index, prototype in enumerate(site.prototypes):
            if prototype is None or not prototype.group.has_roots():
                continue
            chosen = instances.unmasked & (instances.prototypes == index)
            pairs = itertools.product(paths, instances.ids[chosen].tolist())
            prefixes = [f"{path}/{number}" for path, number in pairs]
            placed = instances.transforms[chosen] @ spaces[:, np.newaxis]
            self._place_override(prototype.overriders, prefixes)
            self._place(prototype.group, prefixes, placed.reshape(-1, 4, 4))
