"""A stage as a scene document."""

from collections.abc import Callable

from pxr import Usd, UsdGeom

from ..shapes import Document
from ._assets import with_assets
from ._heuristics import Heuristics
from ._hint import likely_sets
from ._layout import Layout
from ._problems import Problems
from ._sample import Sample
from ._sites import Group
from ._stage import OpenStage, Payloads, StageSource, time_code
from ._uris import base_uri
from ._variants import Variants


class Reader:
    """Walks a stage once, and can then sample it at any time. Faults gather in `problems`."""

    def __init__(
        self,
        source: StageSource,
        time: float | None,
        payloads: Payloads,
        variants: Variants | None,
        progress: Callable[[int], object] | None = None,
    ) -> None:
        variants = variants or Variants(sets=())
        self.problems = Problems()
        source = OpenStage(source, payloads, variants.set_names, self.problems)
        self.stage = source.stage
        self.time = time_code(self.stage, time)
        self.heuristics = Heuristics(self.time, self.problems)
        with self.problems.listening():
            self.layout = Layout(
                source, self.time, variants, self.heuristics, self.problems, progress
            )
        if not self.problems.has_errors() and (lack := self._lack(variants, payloads)):
            self.problems.escalate()  # an absent payload or a misspelt schema may be why
            self.complain(lack)

    def _lack(self, variants: Variants, payloads: Payloads) -> str | None:
        """What was asked for, and is not in the stage."""
        sets_found, names_found = self.layout.search.sets_found, self.layout.variants.names_found
        if sets := [name for name in variants.set_names if name not in sets_found]:
            lack = f"no active, defined prim has the variant set {sets[0]}"
        elif names := [name for name in variants.names if name not in names_found]:
            offered = ", ".join(sorted(names_found))
            return f"no prim has the variant {names[0]}: there are {offered}"
        elif self.layout.stage.has_roots():
            return None
        elif variants.set_names:
            return "the stage has no LOD roots: every prim with the variant set was left out"
        else:
            lack = "the stage has no LOD roots: no active, defined prim has LODRootAPI"
        if payloads == "none":
            lack += ", outside the payloads"
        with self.problems.ignoring():  # those of variants that nobody asked for
            hint = likely_sets(self.layout, variants.set_names, may_measure=payloads != "none")
        return f"{lack}; {hint}" if hint else lack

    def complain(self, message: str) -> None:
        """Records an error of the whole stage."""
        self.problems.error(self.stage.GetRootLayer().GetDisplayName() or "/", message)

    def sample(self, group: Group, time: Usd.TimeCode) -> Sample:
        with self.problems.listening():
            return Sample(group, time, self.problems)

    def document(self, *, may_be_empty: bool = False) -> Document:
        """With each root written in full."""
        sample = self.sample(self.layout.stage, self.time)
        if not (sample.roots or may_be_empty or self.problems.has_errors()):
            self.complain(f"the stage has no LOD roots at time {self.time}: no instance has any")
        meta = {
            "meters_per_unit": UsdGeom.GetStageMetersPerUnit(self.stage),
            "up_axis": UsdGeom.GetStageUpAxis(self.stage),
        }
        if self.layout.variants.has_uris and (base := base_uri(self.stage)):
            meta["base_uri"] = base
        return {
            "meta": meta,
            "heuristics": self.heuristics.definitions,
            "roots": list(sample.roots.values()),
            "overrides": sample.overrides,
        }

    def whole_document(self) -> Document:
        """The document with assets, or StageError if it would be wrong, partial or empty."""
        document = self.document()
        self.problems.report()
        return with_assets(document)


def convert(
    stage: StageSource,
    time: float | None = None,
    *,
    variants: Variants | None = None,
    payloads: Payloads = "all",
    progress: Callable[[int], object] | None = None,
) -> Document:
    """The stage's scene document at `time`, by default its start.

    It raises StageError rather than return part of a scene, and issues a StageWarning for what USD
    passes over. `progress` is given 1 for each root prim.
    """
    return Reader(stage, time, payloads, variants, progress).whole_document()
