"""Variant sets as levels: each distinct asset's are measured, ordered and given thresholds."""

import itertools
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from pxr import Gf, Usd, UsdGeom

from ._heuristics import MAX_COORDINATE, Heuristics, singles
from ._identity import identity, identity_but_for
from ._problems import Problems
from ._sites import Group, Levels
from ._stage import Choice, OpenStage
from ._triangles import Count
from ._uris import variant_uris

WINDOW_PIXELS = 1920 * 1080  # a screen size is a share of the window, so one has to be assumed
PURPOSES = [UsdGeom.Tokens.default_, UsdGeom.Tokens.render, UsdGeom.Tokens.proxy]


@dataclass(frozen=True)
class Variants:
    """Makes a root of each prim that has one of the variant `sets`.

    Its items are those of `names` that it has, or else its variants that are not empty, with the
    most triangles first. The coarsest is shown whose triangles average at most `triangle_pixels`.
    A root that covers no more than `vanish_pixels`, if that is given, shows nothing.
    """

    sets: str | Sequence[str]
    names: Sequence[str] = ()
    triangle_pixels: float = 16
    vanish_pixels: float | None = None

    def __post_init__(self) -> None:
        if isinstance(self.names, str) or len(set(self.names)) != len(self.names):
            raise ValueError("the variants must be a list of different names")
        if not 0 < self.triangle_pixels <= WINDOW_PIXELS:
            raise ValueError(f"the pixels a triangle must be above 0, and at most {WINDOW_PIXELS}")
        if self.vanish_pixels is not None and not 0 < self.vanish_pixels <= WINDOW_PIXELS:
            raise ValueError(
                f"the pixels to vanish at must be above 0, and at most {WINDOW_PIXELS}"
            )

    @property
    def set_names(self) -> tuple[str, ...]:
        return (self.sets,) if isinstance(self.sets, str) else tuple(self.sets)


class Measure(NamedTuple):
    variant: str
    own: int
    total: int
    bounds: Gf.Range3d
    uris: str | list[str] | None
    inner: Group | None


class VariantReader:
    """`look_into` gives the roots and the triangles below a prim, on a stage with its variant."""

    def __init__(
        self,
        options: Variants,
        source: OpenStage,
        time: Usd.TimeCode,
        heuristics: Heuristics,
        problems: Problems,
        look_into: Callable[[Usd.Prim], tuple[Group, Count]],
    ) -> None:
        self._options = options
        self._source = source
        self._time = time
        self._heuristics = heuristics
        self._problems = problems
        self._look_into = look_into
        self._assets: dict[Hashable, Levels | None] = {}
        self._known: dict[Hashable, tuple[Hashable, str]] = {}  # asset and selection, by identity
        self.names_found: set[str] = set()
        self.has_uris = False

    def read(self, prims: Sequence[tuple[Usd.Prim, str]]) -> list[tuple[Levels | None, int]]:
        """For each prim of one stage and its set: its levels, if any, and its authored item."""
        known = [self._identify(*pair) for pair in prims]
        firsts: dict[Hashable, tuple[Usd.Prim, str]] = {}
        for pair, (asset, _) in zip(prims, known, strict=True):
            if asset not in self._assets:
                firsts.setdefault(asset, pair)
        self._assets.update(zip(firsts, self._read_anew([*firsts.values()]), strict=True))
        found = [self._assets[asset] for asset, _ in known]

        # Baking copies an instancer's prototypes by their paths, so each prim needs its own.
        unshared = {levels for levels in set(found) if levels and _has_instancers(levels)}
        read_first = set(firsts.values())
        again = [
            at for at, each in enumerate(found) if each in unshared and prims[at] not in read_first
        ]
        for at, levels in zip(again, self._read_anew([prims[at] for at in again]), strict=True):
            found[at] = levels
        return [
            (levels, levels.items.index(name) if levels and name in levels.items else 0)
            for levels, (_, name) in zip(found, known, strict=True)
        ]

    def of_asset(self, prim: Usd.Prim, variant_set: str) -> Levels | None:
        asset, _ = self._identify(prim, variant_set)
        if asset not in self._assets:
            self._assets[asset] = None  # for an instancer that lies in its own prototype
            [self._assets[asset]] = self._read_anew([(prim, variant_set)])
        return self._assets[asset]

    def _identify(self, prim: Usd.Prim, name: str) -> tuple[Hashable, str]:
        if (known := self._known.get(key := (name, identity(prim)))) is None:
            selection = prim.GetVariantSet(name).GetVariantSelection()
            known = self._known[key] = (name, identity_but_for(prim, name)), selection
        return known

    def _read_anew(self, prims: list[tuple[Usd.Prim, str]]) -> Iterator[Levels | None]:
        for (prim, name), measures in zip(prims, self.measure(prims), strict=True):
            yield self._levels(prim, name, measures)

    def measure(self, prims: Sequence[tuple[Usd.Prim, str]]) -> list[list[Measure]]:
        measures: list[list[Measure]] = [[] for _ in prims]
        choices = [Choice(prim, name, self._candidates(prim, name)) for prim, name in prims]
        for at, variant, prim in self._source.in_each_variant(choices):
            inner, count = self._look_into(prim)
            cache = UsdGeom.BBoxCache(self._time, PURPOSES)
            bounds = cache.ComputeUntransformedBound(prim).ComputeAlignedRange()
            kept = inner if inner.has_roots() else None
            total, uris = count.own + count.nested, variant_uris(prim, choices[at].variant_set)
            measures[at].append(Measure(variant, count.own, total, bounds, uris, kept))
        return measures

    def _candidates(self, prim: Usd.Prim, name: str) -> list[str]:
        offered: list[str] = prim.GetVariantSet(name).GetVariantNames()
        self.names_found.update(offered)
        return [each for each in self._options.names or offered if each in offered]

    def _levels(self, prim: Usd.Prim, name: str, measures: list[Measure]) -> Levels | None:
        if not self._options.names:
            measures = sorted((each for each in measures if each.total), key=lambda m: -m.total)
        totals = [each.total for each in measures]
        bounds = Gf.Range3d()
        for each in measures:
            bounds.UnionWith(each.bounds)
        corners = np.array([bounds.min, bounds.max])
        if not any(totals) or not (abs(corners) <= MAX_COORDINATE).all():
            which = "named variants" if self._options.names else "variants"
            lack = "finite bounds" if any(totals) else "triangles"
            self._problems.warn(prim.GetPath(), f"left out: its {which} in {name} have no {lack}")
            return None
        if totals != sorted(totals, reverse=True):
            counts = ", ".join(f"{each.variant} has {each.total}" for each in measures)
            message = f"the variants are not named with the most triangles first: {counts}"
            self._problems.warn(prim.GetPath(), message)

        heuristic: dict[str, object] = {
            "type": "screen_size",
            "domain": "imaging",
            "thresholds": self._thresholds(totals),
            "projection": "projectedSphere",
            "extent": corners.astype(np.float32).tolist(),  # all that a UsdLod layer can hold
        }
        if self._options.vanish_pixels is not None:
            heuristic["vanish"] = True
        self.has_uris |= any(each.uris for each in measures)
        return Levels(
            name,
            [each.variant for each in measures],
            [each.own for each in measures],
            totals[0],
            [self._heuristics.for_variants(prim, name, heuristic)],
            [each.uris for each in measures],
            [each.inner for each in measures],
        )

    def _thresholds(self, totals: list[int]) -> list[float]:
        # An empty variant counts as one triangle, so that it is reached.
        per_triangle = self._options.triangle_pixels
        areas = [*itertools.accumulate((max(n, 1) * per_triangle for n in totals[1:]), min)]
        if (least := self._options.vanish_pixels) is not None:
            areas = [*(max(area, least) for area in areas), least]
        return singles(np.array([area / WINDOW_PIXELS for area in areas], np.float32).tolist())


def _has_instancers(levels: Levels) -> bool:
    return any(group.has_instancers() for group in levels.inner if group is not None)
