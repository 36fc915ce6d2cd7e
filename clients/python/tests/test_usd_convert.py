"""Converting and checking, which need no daemon."""

import pytest
import yaml
from pxr import Gf, Usd, UsdGeom, UsdLod

import lodd.usd
from lodd.usd import StageError, StageWarning, check, convert
from stages import from_text, in_full


def root(name="Root", body="", items=("high", "low")):
    children = "".join(
        f'def Scope "{item}" {{\n token visibility = "{"invisible" if at else "inherited"}"\n}}\n'
        for at, item in enumerate(items)
    )
    return f'def Xform "{name}" (apiSchemas = ["LODRootAPI"]) {{\n{body}\n{children}}}\n'


def using(body, kind="LODDistanceHeuristic", domain='uniform token lod:domain = "imaging"'):
    """A root with one heuristic."""
    return root(body="rel lod:heuristics = </H>") + f'def {kind} "H" {{\n{domain}\n{body}\n}}\n'


def instancer(body="", indices="[0, 0]", prototypes="</Forest/Tree>"):
    return f"""def PointInstancer "Forest" {{
        rel prototypes = {prototypes}
        int[] protoIndices = {indices}
        point3f[] positions = [(1, 0, 0), (2, 0, 0)]
        {body}
        {root("Tree")}
    }}
    """


def test_pixars_example(pixar_example):
    document = convert(pixar_example / "example.usda")
    expected = yaml.safe_load((pixar_example / "example.yaml").read_text())
    [(name, heuristic)] = document["heuristics"].items()
    assert {"center": [0, 0, 0]} | heuristic == expected["heuristics"]["distance"]
    assert in_full(document) == [each | {"heuristics": [name]} for each in expected["roots"]]
    assert document["overrides"] == {}


def test_fallback_values_units_and_shortest_floats():
    stage = from_text(
        '(\nupAxis = "Z"\nmetersPerUnit = 2\n)\n'
        + using("float[] thresholds = [0.1]", "LODScreenSizeHeuristic")
    )
    assert convert(stage) == {
        "meta": {"meters_per_unit": 2, "up_axis": "Z"},
        "heuristics": {
            "/H": {
                "type": "screen_size",
                "domain": "imaging",
                "thresholds": [0.1],
                "projection": "projectedSphere",
                "extent": [[-1, -1, -1], [1, 1, 1]],
            }
        },
        "roots": [{"path": "/Root", "items": ["high", "low"], "heuristics": ["/H"]}],
        "overrides": {},
    }
    assert check(stage) == []


def test_the_default_time_is_the_stages_start():
    moving = """double3 xformOp:translate.timeSamples = {10: (1, 0, 0), 20: (3, 0, 0)}
        uniform token[] xformOpOrder = ["xformOp:translate"]"""
    stage = from_text("(\nstartTimeCode = 15\n)\n" + root(body=moving))
    assert convert(stage)["roots"][0]["position"] == [2, 0, 0]
    assert convert(stage, 20)["roots"][0]["position"] == [3, 0, 0]


def test_copies_of_a_heuristic_are_shared_until_they_differ():
    stage = from_text(f"""class "Asset" {{
        {root(body="rel lod:heuristics = <../H>")}
        def LODDistanceHeuristic "H" {{
            float[] thresholds = [5]
        }}
    }}""")
    for name in ("Copy", "Instance1", "Instance2", "Changed"):
        prim = stage.DefinePrim(f"/{name}")
        prim.GetReferences().AddInternalReference("/Asset")
        prim.SetInstanceable(name.startswith("Instance"))
    UsdLod.DistanceHeuristic.Get(stage, "/Changed/H").CreateThresholdsAttr([6])
    names = [each["heuristics"] for each in in_full(convert(stage))]
    assert names == [["/Copy/H"]] * 3 + [["/Changed/H"]]


def test_instances_are_named_by_id_or_else_by_index():
    def paths(body):
        return {
            each["path"]: each["position"] for each in convert(from_text(instancer(body)))["roots"]
        }

    assert paths("") == {"/Forest/0/Tree": [1, 0, 0], "/Forest/1/Tree": [2, 0, 0]}
    assert paths("int64[] invisibleIds = [0]") == {"/Forest/1/Tree": [2, 0, 0]}
    assert paths("int64[] ids = [70, 8]\nint64[] invisibleIds = [8]") == {
        "/Forest/70/Tree": [1, 0, 0]
    }


def test_a_heuristic_of_an_unknown_type_is_kept():
    body = 'float[] levels = [1, 2]\nstring label = "x"\nasset file = @a@\nfloat3 axis = (0, 1, 0)'
    assert convert(from_text(using(body, "AcmeHeuristic")))["heuristics"]["/H"] == {
        "type": "AcmeHeuristic",
        "domain": "imaging",
        "levels": [1, 2],
        "label": "x",
        "axis": [0, 1, 0],
    }


TRANSPOSED = """matrix4d xformOp:transform = ((1,0,0,5), (0,1,0,0), (0,0,1,0), (0,0,0,1))
    uniform token[] xformOpOrder = ["xformOp:transform"]"""
OVERRIDE = 'def "O" (apiSchemas = ["LODOverrideAPI"]) {\ntoken lod:override:mode = "some"\n}\n'
CLIPS = """clips = {dictionary default = {
    asset[] assetPaths = [@./missing.usda@]
    string primPath = "/Root"
    double2[] active = [(0, 0)]
}}
"""

ERRORS = [
    ("", "no LOD roots"),
    (instancer(indices="[]"), "no LOD roots at time"),
    ("(\nsubLayers = [@./missing.usda@]\n)\n" + root(), "missing.usda"),
    (root() + 'def "A" (references = @./missing.usda@) {}', "/A: .*missing.usda"),
    ('def "A" (payload = @./missing.usda@) {}', "(?s)/A: .*missing.usda.*no LOD roots"),
    (root().replace("LODRoot", "LodRoot"), "(?s)did you mean LODRootAPI.*no LOD roots"),
    (root() + 'def "A" (references = </Nothing>) {}', "/A: .*Nothing"),
    (
        root()
        + 'class "C" {\ndef "B" (references = @./missing.usda@) {}\n}\n'
        + 'def "A" (references = </C>; instanceable = true) {}',
        "missing.usda",
    ),
    (root().replace("apiSchemas", CLIPS + "apiSchemas"), "missing.usda"),
    (root(body=TRANSPOSED), "/Root: its transform is not finite and affine"),
    (instancer(indices="[0, 1]"), "/Forest: protoIndices"),
    (instancer(indices="[0, 0, 0]"), "/Forest: positions"),
    (instancer("int64[] ids = [4, 4]"), "/Forest: ids"),
    (instancer(prototypes="[</Forest/Tree>, </Forest>]"), "within its own prototype"),
    (instancer().replace('"Forest"', '"Forest" (apiSchemas = ["LODRootAPI"])'), "cannot be a root"),
]


@pytest.mark.parametrize(("text", "message"), ERRORS, ids=[case[1] for case in ERRORS])
def test_what_would_give_a_wrong_scene_is_refused(text, message):
    stage = from_text(text)
    with pytest.raises(StageError, match=message) as refused:
        convert(stage)
    assert set(refused.value.problems) <= set(check(stage))


WARNINGS = [
    (root(body="rel lod:heuristics = </Gone>"), "/Root: dangling lod:heuristics target </Gone>"),
    (using("", "Scope"), "/Root: lod:heuristics target </H> is not a heuristic"),
    (using("rel boundingVolume = </Gone>"), "/H: dangling boundingVolume target </Gone>"),
    (using("rel boundingVolume = </Root>"), "/H: boundingVolume target </Root> is not Boundable"),
    (
        using("double[] thresholds = [5]"),
        "/H: Unable to get thresholds value from </H.thresholds> at time 0."
        " Is it blocked, or of another type than the schema's?",
    ),
    (root() + OVERRIDE, "/O: ignored: unknown lod:override:mode 'some'"),
    (root(body="float lod:default:index = 1.5"), "/Root: ignored: lod:default:index is not an int"),
    (
        root() + 'def "O" (apiSchemas = ["UsdLodOverrideAPI"]) {}',
        "/O: UsdLodOverrideAPI is not a schema that UsdLod has: did you mean LODOverrideAPI?",
    ),
    (instancer(prototypes="[</Forest/Tree>, </X>]"), "/Forest: dangling prototypes target </X>"),
    (root() + 'def "A" {\nrel lod:heuristics\n}', "/A: has lod:heuristics but no LODRootAPI"),
    (
        instancer(root("Stray")),
        "/Forest/Stray: left out: it lies under a PointInstancer, but in no prototype",
    ),
]


@pytest.mark.parametrize(("text", "message"), WARNINGS, ids=[case[1] for case in WARNINGS])
def test_what_usd_passes_over_is_a_warning(text, message):
    stage = from_text(text)
    with pytest.warns(StageWarning) as heard:
        assert convert(stage)["roots"]
    assert [str(each.message) for each in heard] == [message]
    assert [str(problem) for problem in check(stage)] == [message]


UNUSABLE = [
    ("float[] thresholds = [2, 1]", "LODDistanceHeuristic", "unsorted thresholds .* ascend"),
    ("float[] thresholds = [1, 2]", "LODScreenSizeHeuristic", "unsorted thresholds .* descend"),
    ("float[] thresholds = [nan]", "LODDistanceHeuristic", "a threshold is not a number"),
    ("point3f center = (inf, 0, 0)", "LODDistanceHeuristic", "the center or the extent"),
    ("point3f center = (1e20, 0, 0)", "LODDistanceHeuristic", "beyond 1e15"),
    ('token projectionMethod = "flat"', "LODScreenSizeHeuristic", "unknown projection"),
    ("", "LodScreenSizeHeuristic", "did you mean LODScreenSizeHeuristic"),
    ("", "UsdLodDistanceHeuristic", "did you mean LODDistanceHeuristic"),
    ("", "ScreenSize", "did you mean LODScreenSizeHeuristic"),
    ("", "Signal", "did you mean signal"),
]


@pytest.mark.parametrize(("body", "kind", "message"), UNUSABLE)
def test_an_unusable_heuristic_is_left_out_with_a_warning(body, kind, message):
    text = using(body, kind).replace("</H>", "[</H>, </Good>]")
    stage = from_text(text + 'def LODDistanceHeuristic "Good" {\ntoken lod:domain = "audio"\n}')
    with pytest.warns(StageWarning, match=f"/H: .*{message}"):
        document = convert(stage)
    assert [*document["heuristics"]] == document["roots"][0]["heuristics"] == ["/Good"]
    assert [(each.severity, each.path) for each in check(stage)] == [("warning", "/H")]


def test_a_type_that_may_be_a_slip_or_a_plugins_is_kept():
    with pytest.warns(StageWarning, match="did you mean LODDistanceHeuristic"):
        assert convert(from_text(using("", "LODDistnaceHeuristic")))["heuristics"]
    assert check(from_text(using("", "AcmeDistanceHeuristic"))) == []


def test_a_prototype_is_skipped_only_where_usd_skips_it():
    stage = from_text(
        instancer(indices="[0, 1]", prototypes="[</Hero>, </Hidden/Rock>, </Forest/Tree>]")
        + root("Hero")
        + f'over "Hidden" {{\n{root("Rock")}}}'
    )
    paths = [each["path"] for each in convert(stage)["roots"]]
    assert paths == ["/Hero", "/Forest/0/Hero", "/Forest/1/Rock"]


@pytest.mark.parametrize("specifier", ["def Xform", "over"])
def test_an_absent_payload_is_a_warning_and_keeps_its_item(specifier):
    fine = f'{specifier} "fine" (payload = @./absent.usdc@) {{}}'
    stage = from_text(root(body=fine, items=["coarse"]))
    with pytest.warns(StageWarning, match="/Root/fine: .*absent.usdc"):
        assert convert(stage)["roots"][0]["items"] == ["fine", "coarse"]
    assert convert(stage, payloads="none")["roots"][0]["items"] == ["fine", "coarse"]


def test_which_payloads_are_opened(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(f'#usda 1.0\n(defaultPrim = "A")\n{text}')

    write("level.usda", f'def "A" {{\n{root("Door")}}}')
    write("house.usda", root("A", 'def "fine" (payload = @./level.usda@) {}'))
    write("block.usda", 'def "A" {\ndef "House" (payload = @./house.usda@) {}\n}')
    write("town.usda", root() + 'def "Block" (instanceable = true; payload = @./block.usda@) {}')
    expected = ["/Root", "/Block/House", "/Block/House/fine/Door"]
    for payloads, count in [("none", 1), ("outer", 2), ("all", 3)]:
        roots = convert(tmp_path / "town.usda", payloads=payloads)["roots"]
        assert [each["path"] for each in roots] == expected[:count]


LINTS = [
    (using("float[] threshold = [1]"), [("/H", "threshold is not a property that UsdLod reads")]),
    (using("").replace('"imaging"', '"Imaging"'), [("/H", "its lod:domain is 'Imaging': did")]),
    (root(body="rel lod:heuristic"), [("/Root", "lod:heuristic is not a property")]),
    (root(body="token lod:override:mode"), [("/Root", "has lod:override:mode but no LODOverr")]),
    (using("", domain=""), [("/H", "missing lod:domain")]),
    (using("float[] thresholds = [1, 2]"), [("/Root", "more levels than items")]),
    (root(items=()), [("/Root", "has no items")]),
    (root(body="int lod:default:index = -1"), [("/Root", "lod:default:index is -1")]),
    (
        root(body="int lod:default:index = 1"),
        [("/Root/high", "visible, but not the default"), ("/Root/low", "the default item, but")],
    ),
    (root().replace('Scope "low"', '"low"'), [("/Root/low", "has no type")]),
    (root().replace('Scope "low"', 'Material "low"'), [("/Root/low", "counts as an item")]),
]


@pytest.mark.parametrize(("text", "expected"), LINTS, ids=[case[1][0][1] for case in LINTS])
def test_check_finds_what_converts_but_would_misbehave(text, expected):
    stage = from_text(text)
    assert convert(stage)["roots"]
    for problem, (path, start) in zip(check(stage), expected, strict=True):
        assert (problem.path, problem.message[: len(start)]) == (path, start)


def test_each_kind_of_camera():
    stage = Usd.Stage.CreateInMemory()
    schema = UsdGeom.Camera.Define(stage, "/Camera")
    schema.AddTranslateOp().Set((1, 2, 3), 0)
    schema.AddRotateYOp().Set(90)
    schema.CreateFocalLengthAttr(10)
    schema.CreateHorizontalApertureAttr(20)
    schema.CreateVerticalApertureAttr(10)
    schema.CreateClippingRangeAttr(Gf.Vec2f(1, 100))
    for source in (schema, schema.GetPrim(), schema.GetCamera(0), schema.GetCamera(0).frustum):
        assert lodd.usd.camera_from(source) == {
            "position": [1, 2, 3],
            "rotation": pytest.approx([0, 0.5**0.5, 0, 0.5**0.5]),
            "lens": {"window": pytest.approx([-1, -0.5, 1, 0.5]), "near": 1, "far": 100},
        }
    with pytest.raises(StageError, match="/Other: not a Camera"):
        lodd.usd.camera_from(stage.DefinePrim("/Other"))
