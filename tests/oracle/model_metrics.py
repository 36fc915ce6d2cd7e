"""The metrics of docs/selection.md, for model.py: Pixar's own, and plain Python for the others."""

import itertools
import math
import struct
from dataclasses import dataclass

from pxr import Gf, UsdLod

OUT_OF_VIEW = 1e300


def single(value):
    return struct.unpack("f", struct.pack("f", value))[0]


def frustum_of(eye):
    lens = eye["lens"]
    x, y, z, w = eye["rotation"]
    return Gf.Frustum(
        Gf.Vec3d(*eye["position"]),
        Gf.Rotation(Gf.Quatd(w, x, y, z).GetNormalized()),
        Gf.Range2d(Gf.Vec2d(*lens["window"][:2]), Gf.Vec2d(*lens["window"][2:])),
        Gf.Range1d(lens["near"], lens["far"]),
        Gf.Frustum.Orthographic if lens["orthographic"] else Gf.Frustum.Perspective,
    )


def distance(heuristic, matrix, eye):
    query = UsdLod.DistanceHeuristicQuery()
    query.center = Gf.Vec3f(*heuristic["center"])
    if "extent" in heuristic:
        query.extent = Gf.Range3d(*heuristic["extent"])
    return query.ComputeDistance(Gf.Vec3d(*eye["position"]), matrix)


def size(heuristic, matrix, eye):
    query = UsdLod.ScreenSizeHeuristicQuery()
    query.extent = Gf.Range3d(*heuristic["extent"])
    query.projectionMethod = heuristic["projection"]
    return query.ComputeScreenSize(frustum_of(eye), matrix)


def unculled_size(heuristic, matrix, eye):
    low, high = (matrix.Transform(Gf.Vec3d(*corner)) for corner in heuristic["extent"])
    radius = (high - low).GetLength() / 2
    if not eye["lens"]["orthographic"]:
        radius /= ((low + high) / 2 - Gf.Vec3d(*eye["position"])).GetLength()
    left, bottom, right, top = eye["lens"]["window"]
    return math.pi * radius**2 / ((right - left) * (top - bottom))


def planes_of(eye):
    """Each as a point on it and its inward normal."""
    corners = frustum_of(eye).ComputeCorners()
    middle = sum(corners, Gf.Vec3d()) / 8
    for face in [(0, 1, 2), (4, 5, 6), (0, 2, 4), (1, 3, 5), (0, 1, 4), (2, 3, 6)]:
        a, b, c = (corners[at] for at in face)
        normal = Gf.Cross(b - a, c - a).GetNormalized()
        yield a, normal * math.copysign(1, normal * (middle - a))


@dataclass
class Volume:
    """A box in the world, with a radius around it."""

    centre: Gf.Vec3d
    halves: list
    radius: float

    def depths(self, plane):
        """Its least and its greatest, inside a plane."""
        point, normal = plane
        depths = [
            normal
            * sum((h * s for h, s in zip(self.halves, signs, strict=True)), self.centre - point)
            for signs in itertools.product([-1, 1], repeat=len(self.halves))
        ]
        return min(depths) - self.radius, max(depths) + self.radius

    def is_outside(self, planes):
        return any(self.depths(plane)[1] < 0 for plane in planes)

    def distance(self, point):
        offset = point - self.centre
        overhangs = [max(abs(offset * h.GetNormalized()) - h.GetLength(), 0) for h in self.halves]
        return max(math.hypot(*(overhangs or offset)) - self.radius, 0)


def tolerated_error(heuristic, matrix, eye, pixels, cull):
    """The error before bias, and the least that it can be after."""
    scale = max(matrix.GetRow3(axis).GetLength() for axis in range(3))

    def placed(centre, halves, radius):
        halves = [matrix.TransformDir(Gf.Vec3d(*half)) for half in halves]
        return Volume(matrix.Transform(Gf.Vec3d(*centre)), halves, radius * scale)

    def part(numbers):
        centre, rest = numbers[:3], numbers[3:]
        if len(rest) == 1:
            return placed(centre, [], rest[0])
        return placed(centre, [rest[:3], rest[3:6], rest[6:]], 0)

    whole = placed(heuristic["center"], [], heuristic["radius"])
    if "extent" in heuristic:
        box = Gf.Range3d(*heuristic["extent"])
        whole = placed(box.GetMidpoint(), Gf.Matrix3d(box.GetSize() / 2), heuristic["radius"])
    planes = list(planes_of(eye)) if cull and heuristic["outside"] != "measure" else []
    if whole.is_outside(planes):
        return 0, OUT_OF_VIEW

    lens = eye["lens"]
    away = 1 if lens["orthographic"] else whole.distance(Gf.Vec3d(*eye["position"]))
    error = pixels * away * (lens["window"][3] - lens["window"][1]) / (scale * lens["height"])
    cutting = [plane for plane in planes if whole.depths(plane)[0] < 0]
    parts = [part(numbers) for numbers in heuristic["parts"]]
    if parts and all(each.is_outside(cutting) for each in parts):
        return error, single([*heuristic["thresholds"], 0][0])
    return error, 0


def measure(heuristic, matrix, camera, options):
    """The metric as a function of the bias, or None if the heuristic is unusable."""
    eyes, cull = camera["cameras"], options["cull"]
    with_lens = [eye for eye in eyes if "lens" in eye]
    match heuristic["type"]:
        case "distance":
            least = min(distance(heuristic, matrix, eye) for eye in eyes)
            return lambda bias: least / bias
        case "screen_size" if with_lens:
            one = size if cull else unculled_size
            greatest = max(one(heuristic, matrix, eye) for eye in with_lens)
            return lambda bias: greatest * bias**2
        case "screen_error" if with_lens:
            pixels = options["max_error"]
            errors = [tolerated_error(heuristic, matrix, eye, pixels, cull) for eye in with_lens]
            return lambda bias: min(max(error / bias, floor) for error, floor in errors)
        case "signal" if heuristic["signal"] in camera["signals"]:
            return lambda _: camera["signals"][heuristic["signal"]]
    return None
