"""Telling the user which of a stage's variant sets may be its levels."""

from collections import defaultdict
from collections.abc import Container

from pxr import Usd

from ._layout import Layout
from ._variants import Measure

SAMPLES = 3  # of the prims with each set
MOST_SETS = 30
MOST_NAMED = 5


def likely_sets(layout: Layout, tried: Container[str], may_measure: bool) -> str | None:
    """No name is standard, so a set is likely if its variants differ in their triangles."""
    holders: defaultdict[str, list[Usd.Prim]] = defaultdict(list)
    for prim in layout.source.stage.Traverse(Usd.TraverseInstanceProxies(Usd.PrimIsActive)):
        for name in prim.GetVariantSets().GetNames():
            holders[name].append(prim)
    names = [name for name in holders if name not in tried]
    names = sorted(names, key=lambda name: -len(holders[name]))[:MOST_SETS]

    def spread(measures: list[Measure]) -> float:
        totals = [each.total for each in measures if each.total] or [1]
        return max(totals) / min(totals)

    def spread_of(name: str) -> float:
        prims = holders[name][:: max(len(holders[name]) // SAMPLES, 1)][:SAMPLES]
        return max(map(spread, layout.variants.measure([(prim, name) for prim in prims])))

    def describe(name: str) -> str:
        return f"{name} ({', '.join(holders[name][0].GetVariantSet(name).GetVariantNames())})"

    spreads = {name: spread_of(name) for name in names} if may_measure else {}
    if likely := sorted((n for n in spreads if spreads[n] > 1), key=lambda n: -spreads[n]):
        sets = "; ".join(map(describe, likely[:MOST_NAMED]))
        return f"try --variant-set {likely[0]}. These sets look like levels: {sets}"
    return f"its variant sets are {'; '.join(map(describe, names[:MOST_NAMED]))}" if names else None
