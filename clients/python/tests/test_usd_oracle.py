"""Seeded stages through the daemon, against pxr.UsdLod."""

import pytest
from pxr import Usd, UsdGeom, UsdUtils

import lodd.usd
import oracle
import stages

VIEWS = [
    {},
    {"hysteresis": {"distance": 3, "screen_size": 0.002}},
    {"blend": True, "domains": ["physics", "imaging"], "hysteresis": {"distance": 1}},
]


def frustum(stage, camera, time):
    return UsdGeom.Camera(stage.GetPrimAtPath(camera)).GetCamera(time).frustum


@pytest.mark.parametrize("seed", range(18))
def test_play_selects_as_usdlod_does(seed, client, tmp_path):
    path = stages.build(seed, tmp_path)
    stage = Usd.Stage.Open(str(path))
    camera, options = stages.CAMERAS[seed % 2], VIEWS[seed % 3]
    renderer = oracle.Renderer(stage, **options)
    times, changed = [], 0
    for frame in lodd.usd.play(client, path, camera, **options):
        expected = renderer.select(frustum(stage, camera, frame.time), frame.time)
        assert dict(frame.selections) == pytest.approx(expected, abs=1e-4), f"at {frame.time}"
        times.append(frame.time)
        changed += 0 if frame.changes.reset else len(frame.changes)
    assert times == list(stages.FRAMES)
    assert changed > 20
    assert client.scenes() == []


def test_a_nested_root_that_resets_its_transform_stays_behind(client):
    stage = stages.from_text("""
        def Camera "Camera" {}
        def LODDistanceHeuristic "H" {
            float[] thresholds = [10]
        }
        def Xform "Ship" (apiSchemas = ["LODRootAPI"]) {
            double3 xformOp:translate.timeSamples = {1: (0, 0, 0), 2: (50, 0, 0)}
            uniform token[] xformOpOrder = ["xformOp:translate"]
            def Xform "Anchor" (apiSchemas = ["LODRootAPI"]) {
                uniform token[] xformOpOrder = ["!resetXformStack!"]
                rel lod:heuristics = </H>
                def "high" {}
                def "low" {}
            }
        }""")
    changes = [frame.changes for frame in lodd.usd.play(client, stage, "/Camera", [1, 2])]
    assert changes == [{"/Ship": 0, "/Ship/Anchor": 0}, {}]


@pytest.mark.parametrize("form", ["usdc", "usdz", "unloaded", "masked"])
def test_every_form_of_a_stage_selects_as_usdlod_does(form, client, tmp_path):
    path = str(stages.build(10, tmp_path))
    if form == "usdc":
        Usd.Stage.Open(path).Export(source := str(tmp_path / "flat.usdc"))
    elif form == "usdz":
        assert UsdUtils.CreateNewUsdzPackage(path, source := str(tmp_path / "packed.usdz"))
    elif form == "unloaded":
        source = Usd.Stage.Open(path, Usd.Stage.LoadNone)
    else:
        source = Usd.Stage.OpenMasked(path, Usd.StagePopulationMask(["/World/Local0/lod1"]))

    stage = Usd.Stage.Open(path)
    for time in (1, 9.5, 20):
        client.publish("shot", lodd.usd.convert(source, time))
        for camera in stages.CAMERAS:
            seen = frustum(stage, camera, time)
            expected = oracle.Renderer(stage, blend=True).select(seen, time)
            selections = client.evaluate("shot", lodd.usd.camera_from(seen), blend=True)
            assert selections == pytest.approx(expected, abs=1e-4)
    if form == "unloaded":
        assert source.GetLoadSet() == []


@pytest.mark.parametrize("seed", range(30, 36))
def test_a_renderer_without_usdlod_shows_the_baked_selections(seed, client, tmp_path):
    path = stages.build(seed, tmp_path)
    sources = {file: file.read_bytes() for file in tmp_path.glob("*.usd*")}
    output = tmp_path / "out" / "baked.usda"
    output.parent.mkdir()
    camera = stages.CAMERAS[0]
    lodd.usd.bake(client, path, camera, output)

    stage, baked = Usd.Stage.Open(str(path)), Usd.Stage.Open(str(output))
    assert baked.GetCompositionErrors() == []
    assert (baked.GetStartTimeCode(), baked.GetEndTimeCode()) == (1, 24)
    assert UsdGeom.GetStageUpAxis(baked) == "Z"
    for time in stages.FRAMES:
        renderer, legacy = oracle.Renderer(stage), oracle.LegacyRenderer(baked)
        expected = renderer.select(frustum(stage, camera, time), time)
        drawn = legacy.walk(time)
        if time % 8 == 0:
            assert legacy.resolved() == renderer.resolved()
        assert drawn.keys() == expected.keys()
        for root, (visible, count) in drawn.items():
            selection = expected[root]
            assert visible == {"none": [], "all": [*range(count)]}.get(selection, [selection])
    assert {file: file.read_bytes() for file in sources} == sources
    assert not any(layer.dirty for layer in stage.GetUsedLayers())
