"""Variant sets as levels, and triangles as costs."""

import gc
import json

import pytest
from pxr import Usd, UsdGeom

import lodd.usd
import oracle
from lodd.usd import StageError, StageWarning, Variants, check, cli, convert
from lodd.usd._variants import VariantReader
from stages import from_text, in_full
from variant_stages import CAMERA, FRAMES, at, mesh, town, with_set, write

LOD = Variants("lod")
BOTH = Variants(["lod", "districtLod"])
CRATE = {"bbox": mesh("m", 12), "lod0": mesh("m", 900), "lod1": mesh("m", 81), "off": ""}
PIXELS = 1920 * 1080


def roots(stage, variants=LOD, **options):
    return {each["path"]: each for each in in_full(convert(stage, variants=variants, **options))}


def test_variants_are_ordered_by_triangles_and_empty_ones_left_out():
    document = convert(from_text(with_set("Crate", CRATE, "lod1", body=at(5))), variants=LOD)
    assert document["roots"] == [
        {
            "path": "/Crate",
            "items": ["lod0", "lod1", "bbox"],
            "costs": [900, 81, 12],
            "heuristics": ["/Crate{lod}"],
            "default_index": 1,
            "position": [5, 0, 0],
        }
    ]
    assert document["heuristics"]["/Crate{lod}"] == {
        "type": "screen_size",
        "domain": "imaging",
        "thresholds": pytest.approx([16 * 81 / PIXELS, 16 * 12 / PIXELS]),
        "projection": "projectedSphere",
        "extent": [[-1, -1, -1], [1, 1, 1]],
    }


def test_named_variants_and_the_knob():
    stage = from_text(with_set("Crate", CRATE) + with_set("Cup", {"lod0": mesh("m", 5)}))
    document = convert(stage, variants=Variants("lod", ["lod0", "bbox", "off"], 100))
    assert [each["items"] for each in document["roots"]] == [["lod0", "bbox", "off"], ["lod0"]]
    thresholds = document["heuristics"]["/Crate{lod}"]["thresholds"]
    assert thresholds == pytest.approx([1200 / PIXELS, 100 / PIXELS])

    with pytest.warns(StageWarning) as heard:
        document = convert(stage, variants=Variants("lod", ["off", "bbox", "lod1"]))
    assert [str(each.message) for each in heard] == [
        "/Crate: the variants are not named with the most triangles first: "
        "off has 0, bbox has 12, lod1 has 81",
        "/Cup: left out: its named variants in lod have no triangles",
    ]
    first, second = document["heuristics"]["/Crate{lod}"]["thresholds"]
    assert first == second


@pytest.mark.parametrize(
    ("variants", "message"),
    [
        (None, r"no LOD roots.*try --variant-set geo\. .* levels: geo \(bbox, lod0, lod1, off\)$"),
        (Variants("Geo"), "has the variant set Geo; try --variant-set geo"),
        (Variants("geo", ["lod0", "lod2"]), "variant lod2: there are bbox, lod0, lod1, off"),
    ],
)
def test_what_is_not_there_is_refused_with_what_is(variants, message):
    paints = {"red": mesh("m", 9), "blue": mesh("m", 9), "lost": ("references = @./no.usda@", "")}
    stage = from_text(with_set("Cup", paints, "red", "paint") + with_set("A", CRATE, None, "geo"))
    with pytest.raises(StageError, match=message) as refused:
        convert(stage, variants=variants)
    assert len(refused.value.problems) == 1


def test_a_variant_whose_payload_is_absent_is_a_warning():
    stage = from_text(with_set("Crate", CRATE | {"lod0": ("payload = @./no.usda@", "")}, "bbox"))
    with pytest.warns(StageWarning, match="no.usda"):
        assert roots(stage)["/Crate"]["items"] == ["lod1", "bbox"]


def instancer(body):
    return f"""def PointInstancer "I" {{
        rel prototypes = </Shapes/Ball>
        int[] protoIndices = [0, 0, 0]
        point3f[] positions = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
        {body}
    }}"""


GEOMETRY = {
    "polygons and holes": (
        mesh("m", 0, "int[] holeIndices = [1]").replace("[]\n", "[4, 9, 5, 2]\n", 1),
        5,
    ),
    "shapes": ('def Sphere "a" {}\ndef Cube "b" {}', 192),
    "curves": ('def BasisCurves "a" {\npoint3f[] points = [(0, 0, 0), (1, 1, 1)]\n}', 4),
    "hidden": (mesh("a", 7) + mesh("b", 50, 'token visibility = "invisible"'), 7),
    "guide": (mesh("a", 7) + mesh("b", 50, 'token purpose = "guide"'), 7),
    "proxy": (
        mesh("a", 7, 'token purpose = "render"') + mesh("b", 3, 'token purpose = "proxy"'),
        7,
    ),
    "proxy alone": (mesh("b", 3, 'token purpose = "proxy"'), 3),
    "point instances": (instancer("int64[] invisibleIds = [1]"), 2 * 180),
    "native instances": (
        "\n".join(f'def "{n}" (references = </Shapes>; instanceable = true) {{}}' for n in "ab"),
        2 * 180,
    ),
}


@pytest.mark.parametrize(("text", "triangles"), GEOMETRY.values(), ids=GEOMETRY)
def test_triangles_are_counted_alike_in_variants_and_in_usdlod(text, triangles):
    stage = from_text(
        f"""class "Shapes" {{\ndef Sphere "Ball" {{}}\n}}
        {with_set("A", {"only": text + mesh("unit", 0)})}
        def "B" (apiSchemas = ["LODRootAPI"]) {{
            def Scope "only" {{\ntoken visibility = "invisible"\n{text}\n}}
        }}""".replace("}def Mesh", "}\ndef Mesh")
    )
    assert [each["costs"] for each in roots(stage).values()] == [[triangles]] * 2


def test_a_model_that_is_drawn_as_a_box_costs_a_box():
    variants = {"full": "", "box": 'uniform token model:drawMode = "bounds"'}
    stage = from_text(with_set("A", variants, body=mesh("m", 99), metadata='kind = "component"'))
    assert roots(stage)["/A"]["costs"] == [99, 12]


def test_a_nested_root_bears_its_own_cost():
    inner = f'def "Inner" (apiSchemas = ["LODRootAPI"]) {{\n{mesh("a", 50)}{mesh("b", 5)}}}\n'
    stage = from_text(with_set("Outer", {"fine": mesh("m", 3) + inner, "coarse": mesh("m", 20)}))
    found = {path: (each["items"], each["costs"]) for path, each in roots(stage).items()}
    assert found == {
        "/Outer": (["fine", "coarse"], [3, 20]),
        "/Outer/fine/Inner": (["a", "b"], [50, 5]),
    }


@pytest.mark.parametrize("payloads", ["all", "outer", "none"])
def test_each_distinct_asset_is_measured_once(tmp_path, monkeypatch, payloads):
    sizes = with_set("Lid", {"small": mesh("m", 1), "large": mesh("m", 2)}, "small", "size")
    write(tmp_path, "crate.usda", with_set("A", CRATE, "lod0"))
    write(tmp_path, "lid.usda", sizes)
    crate = "references = @./crate.usda@</A>"
    uses = {
        "Plain": (crate, ""),
        "Moved": (crate, at(4) + 'int primvars:shade = 1\nstring label = "x"'),
        "Instance": (f"{crate}; instanceable = true", ""),
        "Coarse": (f'{crate}; variants = {{string lod = "bbox"}}', ""),
        "Edited": (crate, mesh("more", 5)),
        "Small": (f"{crate}; payload = @./lid.usda@</Lid>", ""),
        "Large": (
            f'{crate}; payload = @./lid.usda@</Lid>; variants = {{string size = "large"}}',
            "",
        ),
    }
    text = "".join(f'def "{name}" ({arcs}) {{\n{body}\n}}\n' for name, (arcs, body) in uses.items())
    measured, measure = [], VariantReader.measure

    def counting(self, prims):
        measured.extend(prim.GetName() for prim, _ in prims)
        return measure(self, prims)

    monkeypatch.setattr(VariantReader, "measure", counting)
    found = roots(write(tmp_path, "shot.usda", text), payloads=payloads)
    assert measured == ["Plain", "Edited", "Small", "Large"]
    assert [each["costs"][-1] for each in found.values()] == [12, 12, 12, 12, 5, 1, 2]
    assert [each.get("default_index", 0) for each in found.values()] == [0, 0, 0, 2, 0, 0, 0]


def test_the_callers_stage_is_unchanged_and_its_session_layer_counts():
    stage = from_text(with_set("Crate", CRATE, "lod1"))
    stage.SetEditTarget(stage.GetSessionLayer())
    UsdGeom.Cube.Define(stage, "/Crate/lid")
    before = stage.ExportToString()
    assert roots(stage)["/Crate"]["costs"] == [912, 93, 24, 12]
    assert stage.ExportToString() == before


def test_a_file_that_has_changed_is_read_again(tmp_path):
    gc.disable()
    try:
        for count in (5, 6):
            path = write(tmp_path, "a.usda", with_set("A", {"only": mesh("m", count)}))
            assert roots(path)["/A"]["costs"] == [count]
    finally:
        gc.enable()


def drawn_meshes(walk):
    """The triangles, place, material and primvars of each, however the prims are named."""
    meshes = [each for each in walk.resolved().values() if "faceVertexCounts" in each]
    return sorted(
        (
            len(each["faceVertexCounts"]),
            [round(value, 6) for value in each["world"].ExtractTranslation()],
            str(each["material"]).rpartition("/")[2],
            each["primvars"].get("primvars:shade"),
        )
        for each in meshes
    )


def legacy_meshes(path, time=1):
    stage = Usd.Stage.Open(str(path))
    assert stage.GetCompositionErrors() == []
    (walk := oracle.LegacyRenderer(stage)).walk(time)
    return drawn_meshes(walk)


@pytest.mark.parametrize("seed", range(3))
def test_pixars_queries_read_an_authored_layer_alike(client, tmp_path, capfd, seed):
    path, output = town(tmp_path, seed), tmp_path / "out/lod.usda"
    output.parent.mkdir()
    lodd.usd.author(path, output, BOTH)
    assert legacy_meshes(output) == legacy_meshes(path)
    assert check(output) == []

    stage, seen = Usd.Stage.Open(str(output)), set()
    renderer = oracle.Renderer(stage)
    for frame in lodd.usd.play(client, path, "/Camera", variants=BOTH):
        frustum = UsdGeom.Camera.Get(stage, "/Camera").GetCamera(frame.time).frustum
        assert renderer.select(frustum, frame.time) == frame.selections
        meshes = drawn_meshes(renderer)
        assert sum(count for count, *_ in meshes) == frame.triangles
        seen |= {(count, material) for count, _, material, _ in meshes}
    trees, houses = [(n, "Green") for n in (3000, 400, 12)], [(2000, "Brick"), (60, "Brick")]
    assert seen == {*trees, *houses, (100, "None")}
    assert capfd.readouterr().err == ""


def test_authoring_keeps_instances_shared_and_targets_whole(tmp_path):
    variants = {
        name: mesh("m", count, "rel material:binding = </Paint>") + f'def Scope "{name}" {{}}'
        for name, count in [("0", 90), ("low", 9)]
    }
    variants["0"] = variants["0"].replace('"0"', '"zero"')
    asset = with_set("Asset", variants, "low").replace("def Xform", "class Xform")
    uses = "".join(
        f'def "C{n}" (references = </Asset>; instanceable = true) {{\n{at(n)}}}\n' for n in range(4)
    )
    others = """def Material "Paint" {}
        def "Set" (apiSchemas = ["CollectionAPI:lit"]) {
            rel collection:lit:includes = </C1/m>
            rel focus = </C2/m>
        }"""
    path = write(tmp_path, "a.usda", asset + uses + others)
    lodd.usd.author(path, output := tmp_path / "lod.usda", LOD)
    stage = Usd.Stage.Open(str(output))
    assert [len(each.GetInstances()) for each in stage.GetPrototypes()] == [4]
    assert roots(stage, None)["/C3"]["items"] == ["_0", "low_"]
    for relationship, targets in [
        ("/C3/_0/m.material:binding", ["/Paint"]),
        ("/Set.collection:lit:includes", ["/C1/low_/m", "/C1/_0/m"]),
        ("/Set.focus", ["/C2/low_/m"]),
    ]:
        assert stage.GetRelationshipAtPath(relationship).GetTargets() == targets


def test_an_item_inherits_nothing_from_the_authored_variant(tmp_path):
    variants = {"full": mesh("m", 90), "proxy": 'token purpose = "proxy"\n' + mesh("m", 9)}
    path = write(tmp_path, "a.usda", with_set("A", variants, "proxy"))
    lodd.usd.author(path, output := tmp_path / "lod.usda", LOD)
    stage = Usd.Stage.Open(str(output))
    meshes = filter(None, map(UsdGeom.Mesh, stage.Traverse()))
    assert [each.ComputePurpose() for each in meshes] == ["default", "proxy"]


def test_an_authored_layer_can_be_converted_and_baked(client, tmp_path):
    lodd.usd.author(town(tmp_path, 4), authored := tmp_path / "lod.usda", BOTH)
    expected = {path: each["costs"] for path, each in roots(tmp_path / "town.usda", BOTH).items()}
    for variants in (None, BOTH):
        assert {path: each["costs"] for path, each in roots(authored, variants).items()} == expected
    report = lodd.usd.bake(client, authored, "/Camera", baked := tmp_path / "baked.usda", [1, 8])
    shown = [sum(count for count, *_ in legacy_meshes(baked, time)) for time in (1, 8)]
    assert shown == [frame.triangles for frame in report]


def test_an_instancer_in_a_variant_in_a_prototype_is_not_baked(client, tmp_path):
    town(tmp_path, 0)
    text = f"""{CAMERA}def PointInstancer "City" {{
        rel prototypes = </City/Block>
        int[] protoIndices = [0]
        point3f[] positions = [(0, 0, 0)]
        def "Block" (references = @./block.usda@</A>) {{}}
    }}"""
    path, output = write(tmp_path, "city.usda", text), tmp_path / "baked.usda"
    with pytest.raises(StageError, match=r"/City/Block/Garden: .* use `author`"):
        lodd.usd.bake(client, path, "/Camera", output, [4], variants=BOTH)
    lodd.usd.author(path, authored := tmp_path / "lod.usda", BOTH)
    [frame] = lodd.usd.bake(client, authored, "/Camera", output, [4])
    assert sum(count for count, *_ in legacy_meshes(output)) == frame.triangles > 100


def test_authoring_variants_that_shape_and_move_their_own_prim(tmp_path):
    variants = {"big": "double radius = 3\n" + at(7), "small": "double radius = 1\n" + at(2)}
    path = write(tmp_path, "a.usda", with_set("A", variants, "small").replace("Xform", "Sphere"))
    lodd.usd.author(path, output := tmp_path / "lod.usda", LOD)
    stage = Usd.Stage.Open(str(output))
    spheres = filter(None, map(UsdGeom.Sphere, stage.Traverse()))
    found = [(s.GetRadiusAttr().Get(), s.ComputeLocalToWorldTransform(0)[3][0]) for s in spheres]
    assert found == [(3, 7), (1, 2)]


@pytest.mark.parametrize("seed", range(3))
def test_a_bake_selects_the_finest_variant_that_any_frame_needs(client, tmp_path, capfd, seed):
    path, output = town(tmp_path, seed), tmp_path / "baked.usda"
    needed = {}
    for frame in lodd.usd.play(client, path, "/Camera", variants=BOTH):
        for root, item in frame.selections.items():
            needed[root] = min(item, needed.get(root, item))
    report = lodd.usd.bake(client, path, "/Camera", output, variants=BOTH)
    meshes = legacy_meshes(output)
    assert [frame.baked for frame in report] == [sum(count for count, *_ in meshes)] * len(FRAMES)
    assert max(frame.triangles for frame in report) < report[0].baked < report[0].finest

    # The authored layer has every level, so it can show the same ones by another way.
    lodd.usd.author(path, tmp_path / "lod.usda", BOTH)
    authored = oracle.Walk(Usd.Stage.Open(str(tmp_path / "lod.usda")))
    authored.choose = lambda prim, items, root, *_: [needed[root]]
    authored.walk(1)
    assert meshes == drawn_meshes(authored)
    authored.choose = lambda *_: [0]
    authored.walk(1)
    assert sum(count for count, *_ in drawn_meshes(authored)) == report[0].finest

    source, baked = Usd.Stage.Open(str(path)), Usd.Stage.Open(str(output))
    things = [prim for prim in source.Traverse() if prim.GetName()[:-1] in ("tree", "house")]
    assert all(baked.GetPrimAtPath(p.GetPath()).IsInstance() == p.IsInstance() for p in things)
    assert capfd.readouterr().err == ""


def test_a_budget_holds_for_each_frame_and_for_the_baked_layer(client, tmp_path):
    path, output = town(tmp_path, 1), tmp_path / "baked.usda"
    free = [frame.triangles for frame in lodd.usd.play(client, path, "/Camera", variants=BOTH)]
    budget = max(free) // 2
    frames = lodd.usd.play(client, path, "/Camera", variants=BOTH, budget=budget)
    assert budget // 2 < max(frame.triangles for frame in frames) <= budget

    lodd.usd.bake(client, path, "/Camera", output, variants=BOTH, budget=budget)
    assert budget // 2 < sum(count for count, *_ in legacy_meshes(output)) <= budget
    with pytest.warns(StageWarning, match="over the budget even at the lowest bias"):
        lodd.usd.bake(client, path, "/Camera", tmp_path / "least.usda", variants=BOTH, budget=1)


def test_usdlod_roots_in_a_variant_are_baked_frame_by_frame(client, tmp_path):
    inner = f"""def LODDistanceHeuristic "H" {{\nfloat[] thresholds = [20]\n}}
        def "Door" (apiSchemas = ["LODRootAPI"]) {{
            rel lod:heuristics = </House/H>
            {mesh("a", 5000)}{mesh("b", 700)}
        }}"""
    house = with_set("House", {"fine": inner, "coarse": mesh("m", 600)}, "coarse")
    path, output = write(tmp_path, "a.usda", CAMERA + house), tmp_path / "baked.usda"
    report = lodd.usd.bake(client, path, "/Camera", output, FRAMES, variants=LOD)
    shown = [legacy_meshes(output, time)[0][0] for time in FRAMES]
    assert shown == [frame.baked for frame in report] == [700] * 3 + [5000] * 2 + [700] * 3


def test_the_command_line(daemon, tmp_path, capfd):
    path = write(tmp_path, "a.usda", CAMERA + with_set("Crate", CRATE, "bbox"))

    def run(command, *arguments):
        common = ["--variant-set", "lod", "--variants", "lod0, bbox", "--triangle-pixels", 400]
        if command in ("play", "bake"):
            common += ["--camera", "/Camera", "--frames", "1:4x3", "--address", daemon.address]
        assert cli.run([str(each) for each in (command, path, *common, *arguments)]) == 0
        return capfd.readouterr()

    assert run("play", "--fast") == (
        "1\t/Crate\t1\n4\t/Crate\t0\n",
        "lodd-usd: frame 1: 12 triangles, 1.3% of 900 at the finest; changes: 1\n"
        "lodd-usd: frame 4: 900 triangles, 100.0% of 900 at the finest; changes: 1\n",
    )
    last = json.loads(run("play", "--fast", "--json", "--budget", "1e2").out.splitlines()[-1])
    assert last == {"time": 4, "changes": {}, "triangles": 12, "finest": 900, "over_budget": False}
    table, said = run("bake", "-o", tmp_path / "baked.usda", "--budget", "1,000")
    assert [line.split() for line in table.splitlines()] == [
        ["time", "changes", "triangles", "baked", "finest"],
        ["1", "1", "12", "900", "900"],
        ["4", "1", "900", "900", "900"],
    ]
    assert said.endswith("with at most 900 triangles, 100.0% of 900 at the finest\n")
    run("author", "-o", tmp_path / "lod.usdc")
    assert roots(tmp_path / "lod.usdc", None)["/Crate"]["costs"] == [900, 12]
    with pytest.raises(SystemExit, match="2"):
        cli.run(["convert", str(path), "--variants", "lod0"])
