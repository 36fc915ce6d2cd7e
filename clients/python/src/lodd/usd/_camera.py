"""USD's cameras as lodd's."""

from typing import Any

from pxr import Gf, Usd, UsdGeom

from ..shapes import Camera, Lens
from ._problems import refusal
from ._stage import time_code


def camera_from(source: Any, time: float | None = None) -> Camera:
    """The camera of a UsdGeom.Camera (or its prim), a Gf.Camera or a Gf.Frustum.

    A prim is read at `time`, by default its stage's start.
    """
    if isinstance(source, Usd.Prim | UsdGeom.Camera):
        prim = source.GetPrim()
        if not prim or not prim.IsA(UsdGeom.Camera):
            raise refusal(source.GetPath(), "not a Camera")
        source = UsdGeom.Camera(prim).GetCamera(time_code(prim.GetStage(), time))
    frustum = source.frustum if isinstance(source, Gf.Camera) else source

    lens: Lens = {
        "window": [*frustum.window.min, *frustum.window.max],
        "near": frustum.nearFar.min,
        "far": frustum.nearFar.max,
    }
    if frustum.projectionType == Gf.Frustum.Orthographic:
        lens["orthographic"] = True
    rotation = frustum.rotation.GetQuat()
    return {
        "position": [*frustum.position],
        "rotation": [*rotation.imaginary, rotation.real],
        "lens": lens,
    }
