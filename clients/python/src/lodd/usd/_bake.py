"""Baking the daemon's selections into a layer."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Unpack

from ..blocking import Client
from ..shapes import ViewOptions
from ._layer import NewLayer, require_layer_name
from ._layout import ancestors
from ._opinions import LookReader, Opinions, shown_items
from ._play import Frame, Playback
from ._reader import Reader
from ._stage import Payloads, StageSource


def bake(
    client: Client,
    stage: StageSource,
    camera: str,
    output: str | os.PathLike[str],
    frames: Sequence[float] | None = None,
    *,
    payloads: Payloads = "all",
    sublayer: bool = True,
    scene: str = "usd",
    bias: float = 1,
    progress: Callable[[int], object] | None = None,
    **options: Unpack[ViewOptions],
) -> None:
    """Plays the stage, and writes a layer in which only the selected items are visible.

    With `sublayer`, the stage lies under it, so it opens alone. `progress` is given 1 a frame.
    """
    require_layer_name(output)
    if options.get("sparse") or options.get("matched_only"):
        raise ValueError("baking needs every root: leave out sparse and matched_only")
    if frames is not None and (not frames or list(frames) != sorted(frames)):
        raise ValueError("baking needs one or more frames, in ascending order")
    reader = Reader(stage, frames[0] if frames else None, payloads)
    with Playback(client, reader, camera, scene) as playback:
        new = NewLayer(reader.stage, output, sublayer)
        opinions = Opinions(reader.layout)
        varying = {site.path for site in playback.animation.varying.instancers}
        _record(opinions, reader, playback.frames(frames, None, bias, options), varying, progress)
    opinions.write(new.layer)
    new.save()


def _record(
    opinions: Opinions,
    reader: Reader,
    frames: Iterable[Frame],
    varying_instancers: set[str],
    progress: Callable[[int], object] | None,
) -> None:
    group = reader.layout.stage
    roots = {site.path: site for site in group.roots}
    instancers = {site.path: site for site in group.instancers}
    for frame in frames:
        # The first frame also hides the items of roots that are inactive, and so not reported.
        paths = [*roots] if frame.changes.reset else [str(key) for key in frame.changes]
        touched = set(instancers if frame.changes.reset else varying_instancers)
        for path in paths:
            if (site := roots.get(path)) is not None:
                opinions.show(site, shown_items(site, frame.selections.get(path)), frame.time)
            else:
                touched.update(above for above in ancestors(path) if above in instancers)
        looks = LookReader(frame.selections, frame.time, reader.problems)
        for path in sorted(touched):
            opinions.instance(instancers[path], looks.looks(instancers[path]), frame.time)
        if progress is not None:
            progress(1)
