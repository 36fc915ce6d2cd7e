"""Baking the daemon's selections into a layer."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Unpack

from pxr import Sdf, Tf, Usd

from ..blocking import Client
from ..shapes import ViewOptions
from ._layout import ancestors
from ._opinions import LookReader, Opinions, shown_items
from ._play import Frame, Playback
from ._problems import commentary, refusal
from ._reader import Reader
from ._stage import StageSource, refuse_to_overwrite

# USD reads a stage's other metadata, such as its units and frame rate, from the top layer alone.
NOT_COPIED = {"subLayers", "subLayerOffsets", "layerRelocates", "comment", "documentation"}


def bake(
    client: Client,
    stage: StageSource,
    camera: str,
    output: str | os.PathLike[str],
    frames: Sequence[float] | None = None,
    *,
    sublayer: bool = True,
    scene: str = "usd",
    bias: float = 1,
    progress: Callable[[int], object] | None = None,
    **options: Unpack[ViewOptions],
) -> None:
    """Plays the stage, and writes a layer in which only the selected items are visible.

    With `sublayer`, the stage lies under it, so it opens alone. `progress` is given 1 a frame.
    """
    if Path(output).suffix.lower() not in (".usda", ".usdc", ".usd"):
        raise refusal(output, "the output must be a .usda, .usdc or .usd file")
    if options.get("sparse") or options.get("matched_only"):
        raise ValueError("baking needs every root: leave out sparse and matched_only")
    if frames is not None and (not frames or list(frames) != sorted(frames)):
        raise ValueError("baking needs one or more frames, in ascending order")
    reader = Reader(stage, frames[0] if frames else None)
    refuse_to_overwrite(reader.stage, output)
    layer = _new_layer(reader.stage, Path(output) if sublayer else None)

    with Playback(client, reader, camera, scene) as playback:
        varying = {site.path for site in playback.animation.varying.instancers}
        _record(layer, reader, playback.frames(frames, None, bias, options), varying, progress)
    try:
        layer.Export(os.fspath(output))
    except Tf.ErrorException as error:
        raise refusal(output, commentary(error)) from None


def _new_layer(stage: Usd.Stage, over_stage_at: Path | None) -> Sdf.Layer:
    layer, source = Sdf.Layer.CreateAnonymous(), stage.GetRootLayer()
    for key in set(source.pseudoRoot.ListInfoKeys()) - NOT_COPIED:
        layer.pseudoRoot.SetInfo(key, source.pseudoRoot.GetInfo(key))
    if over_stage_at is not None:
        if source.anonymous:
            raise ValueError("the stage has no file to sublayer: save it, or pass sublayer=False")
        relative = os.path.relpath(source.realPath, os.path.abspath(over_stage_at.parent))
        # Without a leading dot it would be looked up on the resolver's search path too.
        anchor = "" if relative.startswith(os.pardir + os.sep) else "./"
        layer.subLayerPaths.append(anchor + Path(relative).as_posix())
    return layer


def _record(
    layer: Sdf.Layer,
    reader: Reader,
    frames: Iterable[Frame],
    varying_instancers: set[str],
    progress: Callable[[int], object] | None,
) -> None:
    group = reader.layout.stage
    opinions = Opinions(layer, group, Sdf.Path.absoluteRootPath)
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
