"""Streaming a stage's camera and moving roots through a daemon."""

import contextlib
import math
import secrets
import warnings
from collections.abc import Generator, Mapping, Sequence
from typing import NamedTuple, Unpack

from pxr import Sdf, Usd, UsdGeom

from .._feeds import Changes
from ..blocking import Client
from ..errors import LodError
from ..shapes import Key, Selection, ViewOptions
from ._animation import Animation
from ._assets import with_assets
from ._camera import camera_from
from ._problems import StageWarning, refusal
from ._reader import Reader
from ._stage import Payloads, StageSource
from ._tally import triangles
from ._variants import Variants


class Frame(NamedTuple):
    time: float
    changes: Changes
    selections: Mapping[Key, Selection]  # live: copy it to keep it past the next frame
    triangles: int = 0  # of the items that are shown
    finest: int = 0  # with every root on its first item
    over_budget: bool = False


def play(
    client: Client,
    stage: StageSource,
    camera: str,
    frames: Sequence[float] | None = None,
    *,
    variants: Variants | None = None,
    payloads: Payloads = "all",
    scene: str = "usd",
    name: str | None = None,
    bias: float = 1,
    **options: Unpack[ViewOptions],
) -> Generator[Frame, None, None]:
    """Yields the daemon's selections for the camera prim, at each time code in `frames`.

    `frames` defaults to the stage's range. The stage is published as "<scene>~<random>" and dropped
    at the end, so no scene is replaced. With a `name`, others can watch the view.
    """
    reader = Reader(stage, frames[0] if frames else None, payloads, variants)
    with Playback(client, reader, camera, scene) as playback:
        yield from playback.frames(frames, name, bias, options)


def frame_range(stage: Usd.Stage) -> list[float]:
    if not stage.HasAuthoredTimeCodeRange():
        message = "the stage's top layer has no startTimeCode and endTimeCode: give the frames"
        warnings.warn(message, StageWarning, stacklevel=2)
    start, end = stage.GetStartTimeCode(), stage.GetEndTimeCode()
    return [start + step for step in range(max(math.floor(end - start), 0) + 1)]


def _find_camera(stage: Usd.Stage, path: str) -> Usd.Prim:
    prim = stage.GetPrimAtPath(path) if Sdf.Path.IsValidPathString(path) else None
    if prim and prim.IsA(UsdGeom.Camera):
        return prim
    prims = stage.Traverse(Usd.TraverseInstanceProxies())
    cameras = [str(prim.GetPath()) for prim in prims if prim.IsA(UsdGeom.Camera)]
    raise refusal(path, f"not a camera; the stage has {', '.join(cameras[:10]) or 'none'}")


class Playback:
    """A stage on a daemon, for the length of a `with` block."""

    def __init__(self, client: Client, reader: Reader, camera: str, scene: str) -> None:
        self._client = client
        self._reader = reader
        self._scene = f"{scene}~{secrets.token_hex(4)}"
        self._document = reader.document(may_be_empty=True)  # instances may come later
        reader.problems.report()
        self._camera = _find_camera(reader.stage, camera)
        self.animation = Animation(reader, client, self._scene, self._document)
        self._finest = (-1, 0)  # as of which edit, and the count

    def __enter__(self) -> "Playback":
        self._client.publish(self._scene, with_assets(self._document), keep="connection")
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(LodError):  # it goes with the connection in any case
            self._client.drop(self._scene)

    def _check_domains(self, domains: Sequence[str]) -> None:
        offered = {each.get("domain") for each in self._reader.heuristics.definitions.values()}
        if offered and offered.isdisjoint([*domains, None]):
            others = ", ".join(sorted(map(str, offered)))
            message = f"no heuristic is for {', '.join(domains)}; the stage has {others}"
            warnings.warn(message, StageWarning, stacklevel=2)

    def _check_costs(self) -> None:
        reader = self._reader
        sites = [site for group in reader.layout.groups for site in group.roots]
        if not any(any(site.costs or ()) for site in sites):
            cause = "its items have no triangles, or lack their payloads"
            reader.complain(f"a budget needs costs, and no root of this stage has any: {cause}")
        for site in sites:
            if site.costs is None:
                message = "the budget leaves it out, since its triangles could not be counted"
                reader.problems.warn(site.prim.GetPath(), message)
        reader.problems.report()

    def _at_finest(self) -> int:
        if self._finest[0] != self.animation.edits:
            self._finest = self.animation.edits, triangles(self.animation.roots, lambda _: 0)
        return self._finest[1]

    def frames(
        self, frames: Sequence[float] | None, name: str | None, bias: float, options: ViewOptions
    ) -> Generator[Frame, None, None]:
        self._check_domains(options.get("domains", ["imaging"]))
        if options.get("budget") is not None:
            self._check_costs()
        options = options | {"lockstep": True, "report_cost": True}
        with self._client.open_view(self._scene, name=name, **options) as view:
            times = frame_range(self._reader.stage) if frames is None else frames
            for seq, time in enumerate(times):
                self.animation.go_to(Usd.TimeCode(time))
                camera = camera_from(self._camera, time) | {"seq": seq, "bias": bias}
                changes = view.camera(camera)
                counts = view.cost or 0, self._at_finest(), view.over_budget
                yield Frame(time, changes, view.selections, *counts)
