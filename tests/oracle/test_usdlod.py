"""Our queries beside Pixar's own pxr.UsdLod, on seeded random inputs, through liblod.so.

Three kinds of input are left out, where Pixar's result is an accident of its arithmetic:
docs/selection.md lists them.
"""

import ctypes
import math
import os
import random
from ctypes import POINTER, Structure, byref, c_char_p, c_double, c_float, c_int, c_size_t, c_void_p
from pathlib import Path

import pytest
from pxr import Gf, UsdLod

DISTANCE, SCREEN_SIZE = 0, 1
PERSPECTIVE, ORTHOGRAPHIC = 1, 2
PROJECTIONS = ["projectedSphere", "projectedExtent"]
CASES = 4000


class Vec3(Structure):
    _fields_ = [("x", c_double), ("y", c_double), ("z", c_double)]


class Text(Structure):
    _fields_ = [("data", c_char_p), ("size", c_size_t)]


class Heuristic(Structure):
    _fields_ = [
        ("type", c_int),
        ("domain", Text),
        ("thresholds", POINTER(c_float)),
        ("threshold_count", c_size_t),
        ("blend_thresholds", POINTER(c_float)),
        ("blend_threshold_count", c_size_t),
        ("center", c_float * 3),
        ("extent", Vec3 * 2),
        ("projection", c_int),
        ("signal", Text),
        ("type_name", Text),
        ("fields", c_void_p),
        ("field_count", c_size_t),
        ("source", Text),
    ]


class Eye(Structure):
    _fields_ = [
        ("position", Vec3),
        ("rotation", c_double * 4),
        ("lens_type", c_int),
        ("window", c_double * 4),
        ("near", c_double),
        ("far", c_double),
    ]


@pytest.fixture(scope="module")
def lod():
    library = ctypes.CDLL(Path(os.environ.get("LOD_BUILD_DIR", "build")) / "lib" / "liblod.so")
    library.lod_heuristic_default.restype = Heuristic
    library.lod_distance.restype = library.lod_screen_size.restype = c_double
    library.lod_level.restype = c_float
    library.lod_distance_level.restype = library.lod_screen_size_level.restype = c_float
    return library


def point(rng, reach):
    return Gf.Vec3d(*(rng.uniform(-reach, reach) for _ in range(3)))


def rotation(rng):
    return Gf.Quatd(rng.gauss(0, 1), point(rng, 1)).GetNormalized()


def transform(rng, origin, heuristic):
    """A matrix for Pixar, and the same for us."""
    matrix = Gf.Matrix4d().SetScale(Gf.Vec3d(*(rng.uniform(0.3, 3) for _ in range(3))))
    if rng.random() < 0.4:
        matrix[0, 1] = rng.uniform(-2, 2)
    if rng.random() < 0.05 and PROJECTIONS[heuristic.projection] != "projectedExtent":
        matrix[2, 2] = 0
    matrix *= Gf.Matrix4d().SetRotate(rotation(rng))
    matrix.SetTranslateOnly(origin + point(rng, 12))
    return matrix, (c_double * 12)(
        *(matrix[row, column] for row in range(4) for column in range(3))
    )


def heuristics(lod, rng, kind):
    """A query for Pixar, and the same for us."""
    sized = kind == SCREEN_SIZE
    query = UsdLod.ScreenSizeHeuristicQuery() if sized else UsdLod.DistanceHeuristicQuery()
    ours = lod.lod_heuristic_default(kind)
    values = [10 ** rng.uniform(-3, 0.5) if sized else rng.uniform(0, 30) for _ in range(4)]
    thresholds = sorted(rng.choices(values, k=rng.randrange(5)), reverse=sized)
    blends = [t * (rng.uniform(0.2, 1.1) if sized else rng.uniform(0.9, 2)) for t in thresholds]
    blends.sort(reverse=sized)
    del blends[rng.randrange(6) :]
    query.thresholds, query.blendThresholds = thresholds, blends
    ours.thresholds, ours.threshold_count = (c_float * 4)(*thresholds), len(thresholds)
    ours.blend_thresholds, ours.blend_threshold_count = (c_float * 4)(*blends), len(blends)

    if sized or rng.random() < 0.6:
        low = point(rng, 2)
        high = low + Gf.Vec3d(*(rng.choice([0, 1, 1, 1, 1]) * rng.uniform(0, 4) for _ in range(3)))
        query.extent = Gf.Range3d(low, high)
        ours.extent[:] = Vec3(*low), Vec3(*high)
    if sized:
        ours.projection = rng.randrange(2)
        query.projectionMethod = PROJECTIONS[ours.projection]
    else:
        query.center = Gf.Vec3f(point(rng, 3))
        ours.center[:] = list(query.center)
    return query, ours


def cameras(rng, position, target):
    """A frustum for Pixar that mostly looks near the target, and the same for us."""
    flat = rng.random() < 0.25
    half = rng.uniform(3, 20) if flat else rng.uniform(0.2, 1.5)
    shift = rng.choice([0, rng.uniform(-1, 1)]) * half
    window = [shift - 1.5 * half, -half, shift + 1.5 * half, half]
    near, far = rng.uniform(0.1, 4), rng.uniform(15, 80)
    turn = Gf.Rotation(Gf.Vec3d(0, 0, -1), target + point(rng, 6) - position)
    frustum = Gf.Frustum(
        position,
        turn,
        Gf.Range2d(Gf.Vec2d(*window[:2]), Gf.Vec2d(*window[2:])),
        Gf.Range1d(near, far),
        Gf.Frustum.Orthographic if flat else Gf.Frustum.Perspective,
    )
    quaternion = (*turn.GetQuat().GetImaginary(), turn.GetQuat().GetReal())
    lens_type = ORTHOGRAPHIC if flat else PERSPECTIVE
    return frustum, Eye(Vec3(*position), quaternion, lens_type, tuple(window), near, far)


def origin_of(case):
    return Gf.Vec3d(6.4e6, -2e6, 5e5) if case % 5 == 0 else Gf.Vec3d(0)


def metric(value):
    return pytest.approx(value, rel=0, abs=1e-7 * (1 + value))


def test_distances(lod):
    rng = random.Random(1)
    for case in range(CASES):
        query, ours = heuristics(lod, rng, DISTANCE)
        matrix, placed = transform(rng, origin_of(case), ours)
        eye = origin_of(case) + point(rng, 15)
        got = lod.lod_distance(byref(ours), placed, Vec3(*eye))
        assert got == metric(query.ComputeDistance(eye, matrix)), case


def test_screen_sizes(lod):
    rng = random.Random(2)
    in_view = 0
    for case in range(CASES):
        query, ours = heuristics(lod, rng, SCREEN_SIZE)
        matrix, placed = transform(rng, origin_of(case), ours)
        frustum, eye = cameras(rng, origin_of(case) + point(rng, 12), matrix.ExtractTranslation())
        wanted = query.ComputeScreenSize(frustum, matrix)
        assert lod.lod_screen_size(byref(ours), placed, byref(eye)) == metric(wanted), case
        in_view += wanted > 0
    assert CASES / 2 < in_view < CASES


@pytest.mark.parametrize("kind", [DISTANCE, SCREEN_SIZE])
def test_levels_on_beside_and_between_thresholds(lod, kind):
    rng = random.Random(3)
    for case in range(CASES // 4):
        query, ours = heuristics(lod, rng, kind)
        edges = [0, *query.thresholds, *query.blendThresholds]
        beside = [math.nextafter(edge, 0) for edge in edges]
        beside += [edge * (1 + (2e-7 if kind == SCREEN_SIZE else 3e-16)) for edge in edges]
        for value in edges + beside + [edge * rng.uniform(0.5, 1.5) for edge in edges]:
            got = lod.lod_level(byref(ours), c_double(value))
            assert got == pytest.approx(query.ComputeLOD(float(value)), rel=0, abs=1e-6), case


@pytest.mark.parametrize("kind", [DISTANCE, SCREEN_SIZE])
def test_hysteresis_along_a_walk(lod, kind):
    rng = random.Random(4)
    for case in range(CASES // 40):
        query, ours = heuristics(lod, rng, kind)
        matrix, placed = transform(rng, Gf.Vec3d(0), ours)
        width = rng.uniform(0, 3 if kind == DISTANCE else 0.02)
        position = point(rng, 12)
        previous, theirs = c_double(math.nan), None
        for _ in range(40):
            position += point(rng, 2)
            if kind == DISTANCE:
                camera, eye = position, Vec3(*position)
                measure, step = query.ComputeDistance, lod.lod_distance_level
            else:
                camera, eye = cameras(rng, position, matrix.ExtractTranslation())
                measure, step, eye = query.ComputeScreenSize, lod.lod_screen_size_level, byref(eye)
            theirs = measure(camera, matrix) if theirs is None else theirs
            level, theirs = query.ComputeLOD(camera, matrix, theirs, width)
            got = step(byref(ours), placed, eye, c_double(width), byref(previous))
            assert previous.value == metric(theirs), case
            assert got == pytest.approx(level, rel=0, abs=1e-4), case
