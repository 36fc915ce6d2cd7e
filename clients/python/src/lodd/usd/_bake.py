"""Baking the daemon's selections into a layer."""

import bisect
import math
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, Unpack

from ..blocking import Client
from ..shapes import Key, Root, Selection, ViewOptions
from ._layer import NewLayer, require_layer_name
from ._opinions import Baked, Opinions
from ._play import Frame, Playback, frame_range
from ._problems import StageWarning
from ._reader import Reader
from ._stage import Payloads, StageSource
from ._tally import triangles
from ._variants import Variants

LADDER = [2 ** (-rung / 3) for rung in range(19)]  # of biases, as for the daemon's budgets


class BakedFrame(NamedTuple):
    time: float
    changes: int
    triangles: int  # that the frame needs
    baked: int  # that the layer shows, which is more where another frame needs a finer variant
    finest: int


def bake(
    client: Client,
    stage: StageSource,
    camera: str,
    output: str | os.PathLike[str],
    frames: Sequence[float] | None = None,
    *,
    variants: Variants | None = None,
    payloads: Payloads = "all",
    sublayer: bool = True,
    scene: str = "usd",
    bias: float = 1,
    progress: Callable[[int], object] | None = None,
    **options: Unpack[ViewOptions],
) -> list[BakedFrame]:
    """Plays the stage, and writes a layer in which only the selected items are visible.

    With `sublayer`, the stage lies under it, so it opens alone. `progress` is given 1 a frame; with
    `variants`, the frames are played more than once.
    """
    require_layer_name(output)
    if options.get("sparse") or options.get("matched_only"):
        raise ValueError("baking needs every root: leave out sparse and matched_only")
    if frames is not None and (not frames or list(frames) != sorted(frames)):
        raise ValueError("baking needs one or more frames, in ascending order")
    reader = Reader(stage, frames[0] if frames else None, payloads, variants)
    with Playback(client, reader, camera, scene) as playback:
        new = NewLayer(reader.stage, output, sublayer)
        shot = _Shot(reader, playback, frames or frame_range(reader.stage), options, progress)
        budget = options.get("budget")
        if variants is not None and budget is not None:
            bias = shot.bias_within(budget, bias)
        needed = shot.needed_variants(bias) if variants is not None else {}
        opinions = Opinions(reader.layout, playback.animation.varying, needed, reader.problems)
        report = shot.report(bias, needed, opinions)
    opinions.write(new.layer)
    new.save()
    if budget is not None and (most := max(frame.baked for frame in report)) > budget:
        message = f"over the budget even at the lowest bias, with {most:,} triangles"
        warnings.warn(message, StageWarning, stacklevel=2)
    return report


class _Shot:
    """Frames that can be played again, with the same result."""

    def __init__(
        self,
        reader: Reader,
        playback: Playback,
        times: Sequence[float],
        options: ViewOptions,
        progress: Callable[[int], object] | None,
    ) -> None:
        self._variant_heuristics = reader.heuristics.of_variants
        self._playback = playback
        self._times = times
        self._options = options
        self._progress = progress

    def _play(self, bias: float) -> Iterator[Frame]:
        for frame in self._playback.frames(self._times, None, bias, self._options):
            yield frame
            if self._progress is not None:
                self._progress(1)

    def _is_variant(self, root: Root) -> bool:
        return any(name in self._variant_heuristics for name in root.get("heuristics", ()))

    def needed_variants(self, bias: float) -> dict[Key, Selection]:
        """A variant selection cannot be animated, so it is the finest that any frame needs.

        It is "none" for a root that no frame shows.
        """
        finest: dict[Key, int] = {}
        hidden: dict[Key, Selection] = {}
        for frame in self._play(bias):
            for path, selection in frame.changes.items():
                if selection == "none":
                    hidden[path] = selection
                elif selection is not None:
                    item = 0 if isinstance(selection, str) else math.floor(selection)
                    finest[path] = min(item, finest.get(path, item))
        return {**hidden, **finest}

    def bias_within(self, budget: int, bias: float) -> float:
        """The variants that different frames need add up, though each frame keeps to it."""

        def fits(factor: float) -> bool:
            report = self.report(bias * factor, self.needed_variants(bias * factor), None)
            return all(frame.baked <= budget for frame in report)

        if fits(1):
            return bias
        return bias * LADDER[bisect.bisect_left(LADDER, True, 1, len(LADDER) - 1, key=fits)]

    def report(
        self, bias: float, needed: Mapping[Key, Selection], opinions: Opinions | None
    ) -> list[BakedFrame]:
        animation = self._playback.animation
        report, baked, edits = [], 0, None
        for frame in self._play(bias):
            if opinions is not None:
                opinions.add(frame)
            if not self._variant_heuristics:
                baked = frame.triangles
            elif edits != animation.edits or not self._only_variants(frame.changes):
                baked = self._triangles(Baked(frame.selections, needed))
            edits = animation.edits
            report.append(
                BakedFrame(frame.time, len(frame.changes), frame.triangles, baked, frame.finest)
            )
        return report

    def _only_variants(self, paths: Iterable[Key]) -> bool:
        return all(self._is_variant(self._playback.animation.roots[str(path)]) for path in paths)

    def _triangles(self, baked: Baked) -> int:
        def select(root: Root) -> Selection:
            assert not isinstance(root["items"], int)
            return baked.selection(root["path"], len(root["items"]), self._is_variant(root))

        return triangles(self._playback.animation.roots, select)
