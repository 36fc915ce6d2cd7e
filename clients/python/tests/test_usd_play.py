"""Each way in which a stage can be animated is followed."""

import math

import pytest
from pxr import Usd, UsdGeom

import lodd.usd
import oracle
from lodd.usd import StageError, StageWarning

FRAMES = [1, 2, 3]
TREE = """def Xform "Tree" (apiSchemas = ["LODRootAPI", "LODOverrideAPI"]) {{
    rel lod:heuristics = </World/H>
    {}
    def Cube "high" {{}}
    def Cube "low" {{}}
}}
"""
HEURISTIC = 'def LODDistanceHeuristic "H" {{\nfloat[] thresholds = [10]\n{}\n}}\n'
INSTANCER = """def PointInstancer "I" {{
    rel prototypes = </World/I/{}>
    int[] protoIndices = [0]
    {}
}}
"""
H, T = HEURISTIC.format(""), TREE.format("")
IN_VOLUME = T + HEURISTIC.format("rel boundingVolume = </World/I>")
MOVED_BY_X = 'uniform token[] xformOpOrder = ["xformOp:translateX"]\ndouble xformOp:translateX'
FLYING = """point3f[] positions.timeSamples = {1: [(0, 0, 0)]}
    vector3f[] velocities.timeSamples = {1: [(1200, 0, 0)]}
"""
CLIPS = """clips = {dictionary default = {
    asset[] assetPaths = [@./clip.usda@]
    string primPath = "/World"
    double2[] active = [(1, 0)]
}}"""

# The stage, and a clip's prim and attribute. Each goes from item 0 to item 1 at the second frame.
ANIMATED = {
    "positions in a clip": (
        H + INSTANCER.format("Tree", T),
        ("I", "point3f[] positions.timeSamples = {1: [(0, 0, 0)], 2: [(50, 0, 0)]}"),
    ),
    "a center in a clip": (
        H + T,
        ("H", "point3f center.timeSamples = {1: (0, 0, 0), 2: (50, 0, 0)}"),
    ),
    "an override in a clip": (
        H + TREE.format("float lod:override:index = 1"),
        ("Tree", 'token lod:override:mode.timeSamples = {1: "inherited", 2: "indexedLOD"}'),
    ),
    "a default in a clip": (
        T + 'def Other "H" {}',
        ("Tree", "int lod:default:index.timeSamples = {1: 0, 2: 1}"),
    ),
    "a transform in a clip": (
        H + TREE.format(MOVED_BY_X),
        ("Tree", "double xformOp:translateX.timeSamples = {1: 0, 2: 50}"),
    ),
    "a volume in a clip": (
        IN_VOLUME + 'def Cube "I" {}',
        ("I", "float3[] extent.timeSamples = {1: [(0,0,0), (1,1,1)], 2: [(50,0,0), (51,1,1)]}"),
    ),
    "a spline": (H + TREE.format(MOVED_BY_X + ".spline = {1: 0; post linear, 2: 50}"), None),
    "velocities": (H + INSTANCER.format("Tree", FLYING + T), None),
    "a volume's velocities": (IN_VOLUME + INSTANCER.format("C", FLYING + 'def Cube "C" {}'), None),
    "a volume's prototype": (
        IN_VOLUME
        + INSTANCER.format(
            "C",
            f"""point3f[] positions = [(0, 0, 0)]
            def Cube "C" {{\n{MOVED_BY_X}.timeSamples = {{1: 0, 2: 50}}\n}}""",
        ),
        None,
    ),
}


def write(folder, text, clip=None):
    if clip:
        (folder / "clip.usda").write_text(
            f'#usda 1.0\ndef "World" {{\ndef "{clip[0]}" {{\n{clip[1]}\n}}\n}}\n'
        )
    (path := folder / "shot.usda").write_text(
        f'#usda 1.0\ndef Camera "Camera" {{}}\ndef "World" ({CLIPS if clip else ""}) {{\n{text}\n}}'
    )
    return str(path)


def played(client, path, **options):
    frames = lodd.usd.play(client, path, "/Camera", FRAMES, **options)
    return [dict(frame.selections) for frame in frames]


def by_usdlod(path, **options):
    stage = Usd.Stage.Open(path)
    frustum = UsdGeom.Camera.Get(stage, "/Camera").GetCamera(1).frustum
    return [oracle.Renderer(stage, **options).select(frustum, time) for time in FRAMES]


@pytest.mark.parametrize(("text", "clip"), ANIMATED.values(), ids=ANIMATED)
def test_animation_is_followed(client, tmp_path, text, clip):
    frames = played(client, path := write(tmp_path, text, clip))
    assert frames == by_usdlod(path)
    assert [[*frame.values()] for frame in frames] == [[0], [1], [1]]


def test_copies_of_a_heuristic_differ_by_their_clips_and_volumes(client, tmp_path):
    asset = (T + HEURISTIC.format("rel boundingVolume = </World/V>")).replace("/World", "/World/A")
    copies = "".join(f'def "{name}" (references = </World/A>) {{}}\n' for name in "BCDE")
    text = f'def "A" {{\n{asset}def Cube "V" {{}}\n}}\n{copies}'
    path = write(tmp_path, text, ("V", "float3[] extent.timeSamples = {1: [(50,0,0), (51,1,1)]}"))
    stage = Usd.Stage.Open(path)
    world = stage.GetPrimAtPath("/World")
    stage.GetPrimAtPath("/World/D").SetMetadata("clips", world.GetMetadata("clips"))
    world.ClearMetadata("clips")
    UsdGeom.Cube.Get(stage, "/World/E/V").CreateExtentAttr([(70, 0, 0), (71, 1, 1)])
    frames = played(client, stage)
    assert frames == by_usdlod(path)
    assert [frames[0][f"/World/{name}/Tree"] for name in "ABCDE"] == [0, 0, 0, 1, 1]


def test_a_heuristic_is_passed_over_only_while_it_is_unusable(client, tmp_path):
    center = "point3f center.timeSamples = {1: (nan, 0, 0), 2: (50, 0, 0), 3: (inf, 0, 0)}"
    with pytest.warns(StageWarning, match="/World/H: ignored"):
        frames = played(client, write(tmp_path, T + HEURISTIC.format(center)))
    assert [frame["/World/Tree"] for frame in frames] == [0, 1, 0]


@pytest.mark.parametrize("kind", ["Distance", "ScreenSize"])
@pytest.mark.parametrize(
    ("thresholds", "blends"),
    [([10, math.inf], []), ([10, math.inf], [math.inf]), ([-math.inf, 10], []), ([math.inf], [])],
)
def test_infinite_thresholds_select_as_in_usdlod(client, tmp_path, kind, thresholds, blends):
    if kind == "ScreenSize":
        thresholds, blends = ([1 - each / 11 for each in row] for row in (thresholds, blends))
    text = TREE.format(
        """double3 xformOp:translate.timeSamples = {1: (0, 0, -3), 2: (0, 0, -90), 3: (0, 0, -9e5)}
        uniform token[] xformOpOrder = ["xformOp:translate"]
        def Cube "highest" {}"""
    )
    text += f"""def LOD{kind}Heuristic "H" {{
        float[] thresholds = {thresholds}
        float[] blendThresholds = {blends}
    }}"""
    path = write(tmp_path, text)
    expected = by_usdlod(path, blend=True)
    assert played(client, path, blend=True) == [pytest.approx(frame) for frame in expected]


def test_a_budget_without_costs_is_an_error(client, tmp_path):
    path = write(tmp_path, H + T.replace("Cube", "Scope"))
    with pytest.raises(StageError, match="a budget needs costs"):
        played(client, path, budget=10)
    with pytest.raises(StageError, match="a budget needs costs"):
        lodd.usd.bake(client, path, "/Camera", tmp_path / "baked.usda", FRAMES, budget=10)
