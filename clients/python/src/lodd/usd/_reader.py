"""A stage as a scene document."""

from collections.abc import Callable

from pxr import Usd, UsdGeom

from ..shapes import Document
from ._heuristics import Heuristics
from ._layout import Group, Layout
from ._problems import Problems
from ._sample import Sample
from ._stage import OpenStage, Payloads, StageSource, time_code


class Reader:
    """Walks a stage once, and can then sample it at any time. Faults gather in `problems`."""

    def __init__(
        self,
        source: StageSource,
        time: float | None,
        payloads: Payloads,
        progress: Callable[[int], object] | None = None,
    ) -> None:
        self.problems = Problems()
        opened = OpenStage(source, payloads, self.problems)
        self.stage = opened.stage
        self.time = time_code(self.stage, time)
        self.heuristics = Heuristics(self.stage, self.time, self.problems)
        with self.problems.listening():
            self.layout = Layout(opened, self.heuristics, self.problems, progress)
        if not self.layout.stage.has_roots() and not self.problems.has_errors():
            cause = "no active, defined prim has LODRootAPI"
            if payloads == "none":
                cause += ", outside the payloads"
            self.problems.escalate()  # an absent payload or a misspelt schema may be why
            self.complain(f"the stage has no LOD roots: {cause}")

    def complain(self, message: str) -> None:
        """Records an error of the whole stage."""
        self.problems.error(self.stage.GetRootLayer().GetDisplayName() or "/", message)

    def sample(self, group: Group, time: Usd.TimeCode) -> Sample:
        with self.problems.listening():
            return Sample(group, time, self.problems)

    def document(self, *, may_be_empty: bool = False) -> Document:
        sample = self.sample(self.layout.stage, self.time)
        if not (sample.roots or may_be_empty or self.problems.has_errors()):
            self.complain(f"the stage has no LOD roots at time {self.time}: no instance has any")
        return {
            "meta": {
                "meters_per_unit": UsdGeom.GetStageMetersPerUnit(self.stage),
                "up_axis": UsdGeom.GetStageUpAxis(self.stage),
            },
            "heuristics": self.heuristics.definitions,
            "roots": list(sample.roots.values()),
            "overrides": sample.overrides,
        }

    def whole_document(self) -> Document:
        """The document, or StageError if it would be wrong, partial or empty."""
        document = self.document()
        self.problems.report()
        return document


def convert(
    stage: StageSource,
    time: float | None = None,
    *,
    payloads: Payloads = "all",
    progress: Callable[[int], object] | None = None,
) -> Document:
    """The stage's scene document at `time`, by default its start.

    It raises StageError rather than return part of a scene, and issues a StageWarning for what USD
    passes over. `progress` is given 1 for each root prim.
    """
    return Reader(stage, time, payloads, progress).whole_document()
