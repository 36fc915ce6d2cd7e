"""Roots of variants that are asked to vanish."""

import pytest
from pxr import Usd, UsdGeom

import lodd.usd
import oracle
from lodd.usd import Variants, check, cli, convert
from stages import from_text
from variant_stages import CAMERA, at, mesh, town, with_set, write

CRATE = {"fine": mesh("m", 900), "medium": mesh("m", 81), "box": mesh("m", 12)}
VANISHING = Variants(["lod", "districtLod"], vanish_pixels=400)


@pytest.mark.parametrize(
    ("pixels", "areas"), [(4, [16 * 81, 16 * 12, 4]), (500, [16 * 81, 500, 500])]
)
def test_the_last_threshold_is_the_area_asked_for(pixels, areas):
    variants = Variants("lod", vanish_pixels=pixels)
    document = convert(from_text(with_set("Crate", CRATE)), variants=variants)
    [heuristic] = document["heuristics"].values()
    assert heuristic["vanish"]
    assert [size * 1920 * 1080 for size in heuristic["thresholds"]] == pytest.approx(areas)


def visible_triangles(walk):
    meshes = [prim for prim, _ in walk.drawn.values() if prim.IsA(UsdGeom.Mesh)]
    shown = [m for m in meshes if UsdGeom.Mesh(m).ComputeVisibility(walk.time) != "invisible"]
    return sum(len(each.GetAttribute("faceVertexCounts").Get()) for each in shown)


def test_an_authored_layer_has_an_empty_item_where_a_root_vanishes(client, tmp_path):
    path, output = town(tmp_path, 2), tmp_path / "lod.usda"
    lodd.usd.author(path, output, VANISHING)
    assert check(output) == []
    stage, seen = Usd.Stage.Open(str(output)), set()
    renderer = oracle.Renderer(stage)
    for frame in lodd.usd.play(client, path, "/Camera", variants=VANISHING):
        frustum = UsdGeom.Camera.Get(stage, "/Camera").GetCamera(frame.time).frustum
        selections = renderer.select(frustum, frame.time)
        for root in selections:
            if f"{root}/vanished" in renderer.drawn:
                selections[root] = "none"
        assert selections == frame.selections
        seen |= set(selections.values())
    assert seen == {0, 1, "none"}


@pytest.mark.parametrize("seed", range(2))
def test_a_bake_hides_only_what_no_frame_shows(client, tmp_path, seed):
    path, output = town(tmp_path, seed), tmp_path / "baked.usda"
    options = {"frames": [1, 2, 3], "variants": VANISHING, "cull": False}
    history = {}
    for frame in lodd.usd.play(client, path, "/Camera", **options):
        for root, selection in frame.selections.items():
            history.setdefault(root, set()).add(selection)
    hidden = {root for root, selections in history.items() if selections == {"none"}}
    assert any("/Wood/" in root for root in hidden)
    assert any("none" in history[root] for root in history.keys() - hidden)

    report = lodd.usd.bake(client, path, "/Camera", output, **options)
    (walk := oracle.Walk(Usd.Stage.Open(str(output)))).walk(1)
    assert visible_triangles(walk) == report[0].baked
    for root in history.keys() & walk.drawn.keys():
        visibility = UsdGeom.Imageable(walk.drawn[root][0]).GetVisibilityAttr().Get(1)
        assert (visibility == "invisible") == (root in hidden)


def test_a_bake_hides_variants_under_a_nolod_override(client, tmp_path):
    override = 'apiSchemas = ["LODOverrideAPI"]'
    crate = with_set(
        "Crate", CRATE, "fine", body='token lod:override:mode = "noLOD"', metadata=override
    )
    path, output = write(tmp_path, "a.usda", CAMERA + crate), tmp_path / "baked.usda"
    [frame] = lodd.usd.bake(client, path, "/Camera", output, [4], variants=Variants("lod"))
    (walk := oracle.Walk(Usd.Stage.Open(str(output)))).walk(4)
    assert frame.baked == frame.triangles == visible_triangles(walk) == 0


def test_playing_from_the_command_line(daemon, tmp_path, capfd):
    path = write(tmp_path, "a.usda", CAMERA + with_set("Crate", CRATE, body=at(0, -20)))

    def play(*more):
        arguments = "--variant-set lod --vanish-pixels 2000 --camera /Camera --fast --frames 1:8"
        assert (
            cli.run(["play", str(path), *arguments.split(), "--address", daemon.address, *more])
            == 0
        )
        out, err = capfd.readouterr()
        return [line.split("\t")[2] for line in out.splitlines()], err.splitlines()[-1]

    last = "lodd-usd: frame 8: 0 triangles, 0.0% of 900 at the finest; changes: 0"
    assert play() == (["none", "0", "none"], last)
    assert play("--sparse") == (["0", "left out"], last)
    with pytest.raises(SystemExit, match="2"):
        play("--vanish-pixels", "0")
