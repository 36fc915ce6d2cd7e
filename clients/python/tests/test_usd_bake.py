"""A baked stage differs from its source in visibility alone."""

import pytest
from pxr import Usd, UsdGeom

import lodd.usd
import oracle
from lodd.usd import StageError

HEAD = """#usda 1.0
(
    startTimeCode = 1
    endTimeCode = 3
)
def LODDistanceHeuristic "H" {
    uniform float[] thresholds = [10]
}
def Camera "Camera" {}
def Material "Bark" {}
"""
TREE = """def Xform "Tree" (apiSchemas = ["LODRootAPI"]; kind = "component") {
    rel lod:heuristics = </H>
    def Cube "high" {}
    def Cube "low" {}
}
"""
TWO = "int[] protoIndices = [0, 0]\npoint3f[] positions = [(0, 0, 0), (50, 0, 0)]"
TREE_PATH = "/Forest/Kinds/Tree"


def forest(on_scope="", on_forest="", scope_metadata="", instances=TWO, tree=TREE):
    schemas = 'apiSchemas = ["MaterialBindingAPI", "CollectionAPI:c"]; kind = "group"'
    return f"""def PointInstancer "Forest" ({schemas}) {{
        rel prototypes = <{TREE_PATH}>
        {instances}
        {on_forest}
        def Scope "Kinds" ({schemas}; {scope_metadata}) {{
            {on_scope}
            {tree}
        }}
    }}
    """


@pytest.fixture
def bake(client, tmp_path):
    """Gives the source and the baked stage."""

    def run(text, frames=None, output="baked.usda", **options):
        (source := tmp_path / "source.usda").write_text(HEAD + text)
        (output := tmp_path / output).parent.mkdir(exist_ok=True)
        lodd.usd.bake(client, source, "/Camera", output, frames, **options)
        return Usd.Stage.Open(str(source)), Usd.Stage.Open(str(output))

    return run


def drawn_alike(source, baked, time=1):
    renderer, legacy = oracle.Renderer(source), oracle.LegacyRenderer(baked)
    renderer.select(UsdGeom.Camera.Get(source, "/Camera").GetCamera(time).frustum, time)
    legacy.walk(time)
    assert baked.GetCompositionErrors() == []
    assert legacy.resolved() == renderer.resolved()
    return legacy.resolved()


BY_COLLECTION = "\nrel material:binding:collection:c = [</Forest.collection:c>, </Bark>]"
LIGHT = 'def SphereLight "Sun" {{\nuniform bool collection:lightLink:includeRoot = {}\n{}\n}}\n'
CLIP = """clips = {dictionary default = {
    asset[] assetPaths = [@./clip.usda@]
    string primPath = "/Kinds"
    double2[] active = [(1, 0)]
}}"""
SURROUNDINGS = {
    "binding": (forest("rel material:binding = </Bark>"), "material", "/Bark"),
    "includes": (
        forest("", f"rel collection:c:includes = <{TREE_PATH}/high>" + BY_COLLECTION),
        "material",
        "/Bark",
    ),
    "excludes": (
        forest(
            on_forest=f"""rel collection:c:includes = </Forest/Kinds>
            rel collection:c:excludes = <{TREE_PATH}/high>{BY_COLLECTION}"""
        ),
        "material",
        None,
    ),
    "primvar": (forest("int primvars:age = 7"), "primvars", {"primvars:age": 7}),
    "purpose": (forest('uniform token purpose = "render"'), "computed purpose", "render"),
    "clip": (forest(scope_metadata=CLIP), "size", 5),
    "light": (
        forest() + LIGHT.format("true", f"rel collection:lightLink:excludes = <{TREE_PATH}>"),
        "in",
        {"shadowLink"},
    ),
    "pattern": (
        forest(on_forest=f'pathExpression collection:c:membershipExpression = "{TREE_PATH}/h*"'),
        "in",
        {"c"},
    ),
    "pattern that matches only a copy": (
        forest(on_forest='pathExpression collection:c:membershipExpression = "/*/*/*/*/*/*"'),
        "in",
        None,
    ),
}


@pytest.mark.parametrize(("text", "key", "value"), SURROUNDINGS.values(), ids=SURROUNDINGS)
def test_a_copy_of_a_prototype_keeps_its_surroundings(bake, tmp_path, text, key, value):
    (tmp_path / "clip.usda").write_text("""#usda 1.0
        def "Kinds" {\ndef "Tree" {\ndef "high" {
            double size.timeSamples = {1: 5, 2: 6}
        }\n}\n}""")
    drawn = drawn_alike(*bake(text))
    assert drawn["/Forest/0/Tree/high"][key] == value
    assert "/Forest/1/Tree/low" in drawn


def test_a_forest_that_comes_from_another_file_keeps_its_materials_and_bounds(bake, tmp_path):
    tree = TREE.replace("</H>", "</Set/H>").replace(
        '"high" {}',
        '"high" (apiSchemas = ["MaterialBindingAPI"]) {rel material:binding = </Set/M>;}',
    )
    (tmp_path / "set.usda").write_text(f"""#usda 1.0
        def "Set" (kind = "group") {{
            def Material "M" {{}}
            def LODDistanceHeuristic "H" {{float[] thresholds = [10];}}
            {forest(tree=tree).replace("</Forest", "</Set/Forest")}
        }}""")
    source, baked = bake('def "A" (instanceable = true; references = @./set.usda@</Set>) {}')
    assert drawn_alike(source, baked)["/A/Forest/0/Tree/high"]["material"] == "/A/M"
    bound = UsdGeom.Imageable.Get(baked, "/A/Forest").ComputeWorldBound(1, "default").GetRange()
    assert (*bound.min, *bound.max) == (-1, -1, -1, 51, 1, 1)


def test_the_copy_of_a_prototype_that_is_drawn_is_not(bake):
    instancer = f'def PointInstancer "Forest" {{\nrel prototypes = </Tree>\n{TWO}\n}}'
    drawn = drawn_alike(*bake(TREE + instancer))
    cubes = [path for path, values in drawn.items() if "size" in values]
    assert cubes == ["/Tree/high", "/Forest/0/Tree/high", "/Forest/1/Tree/low"]


def instance(name, x, body=""):
    return f"""def Xform "{name}" (instanceable = true; references = </Asset>) {{
        double3 xformOp:translate = ({x}, 0, 0)
        uniform token[] xformOpOrder = ["xformOp:translate"]
        {body}
    }}
    """


IGNORED = 'over "Tree" {\nover "high" {double size = 9;}\n}'


def test_native_instances_stay_instances_and_share_by_look(bake):
    instances = [instance("A", 0, IGNORED), instance("B", 1), instance("C", 50), instance("D", 60)]
    source, baked = bake(f'class "Asset" {{\n{TREE}}}\n' + "".join(instances))
    assert drawn_alike(source, baked)["/A/Tree/high"]["size"] == 2
    assert [len(each.GetInstances()) for each in baked.GetPrototypes()] == [2, 2]


def test_what_would_change_more_than_visibility_is_refused(bake, tmp_path):
    asset = f'class "Asset" {{\n{forest().replace("</Forest", "</Asset/Forest")}}}\n'
    with pytest.raises(StageError, match="/A: USD ignores </A/Forest>"):
        bake(asset + instance("A", 0, 'over "Forest" {token purpose = "guide";}'))
    with pytest.raises(StageError, match="/Tree/high: is both an item and a prototype"):
        bake(f'{TREE}def PointInstancer "Forest" {{\nrel prototypes = </Tree/high>\n{TWO}\n}}')
    assert not (tmp_path / "baked.usda").exists()


GROWING = """int[] protoIndices.timeSamples = {0: [], 1: [0], 2: [0, 0], 3: [0, 0, 0], 4: [0]}
    int64[] ids.timeSamples = {0: [], 1: [7], 2: [8, 7], 3: [8, 7, 9], 4: [9]}
    point3f[] positions.timeSamples = {
        0: [],
        1: [(0, 0, 0)],
        2: [(50, 0, 0), (0, 0, 0)],
        3: [(50, 0, 0), (0, 0, 0), (90, 0, 0)],
        4: [(90, 0, 0)],
    }"""


@pytest.mark.parametrize("prefix", ["", "/Outer/0"])
def test_frames_that_were_not_baked_stay_valid(bake, prefix):
    text = forest(instances=GROWING)
    if prefix:
        text = f"""def PointInstancer "Outer" {{
            rel prototypes = </Outer/Park>
            int[] protoIndices = [0]
            point3f[] positions = [(0, 0, 0)]
            def "Park" {{\n{text.replace("</Forest", "</Outer/Park/Forest")}}}
        }}"""
        prefix += "/Park"
    source, baked = bake(text, [1, 3])
    for time in (1, 3, 4):
        drawn_alike(source, baked, time)
    legacy = oracle.LegacyRenderer(baked)
    assert legacy.walk(0) == {}
    # One keeps its look, and the other, which has had none yet, is as the source has it.
    assert legacy.walk(2) == {
        f"{prefix}/Forest/8/Tree": ([0, 1], 2),
        f"{prefix}/Forest/7/Tree": ([0], 2),
    }


@pytest.mark.parametrize("from_the_stages_folder", [False, True])
@pytest.mark.parametrize(
    "use", ["(references = @lib/thing.usda@</A>) {}", "{asset texture = @lib/thing.usda@;}"]
)
def test_an_asset_that_another_folder_would_lose_is_refused(
    bake, tmp_path, monkeypatch, use, from_the_stages_folder
):
    for name, text in [("lib/thing.usda", 'def "A" {}'), ("set/set.usda", f'def "Set" {use}')]:
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(f"#usda 1.0\n{text}\n")
    if from_the_stages_folder:
        monkeypatch.chdir(tmp_path)
    text = TREE + 'def "Set" (references = @./set/set.usda@</Set>) {}'
    with pytest.raises(StageError, match=r"@lib/thing.usda@ in set.usda .* put the output in"):
        bake(text, output="out/baked.usda")
    assert not (tmp_path / "out/baked.usda").exists()
    bake(text, output="out/baked.usda", sublayer=False)
    drawn_alike(*bake(text))


def test_asset_paths_in_the_stages_metadata_follow_the_output(client, tmp_path):
    head = HEAD.replace("(\n", "(\ncolorConfiguration = @./show.ocio@\n", 1)
    (source := tmp_path / "source.usda").write_text(head + TREE)
    (output := tmp_path / "out/baked.usda").parent.mkdir()
    lodd.usd.bake(client, source, "/Camera", output)
    assert Usd.Stage.Open(str(output)).GetColorConfiguration().path == "../show.ocio"


def test_an_item_whose_payload_is_not_opened_keeps_the_payloads_type(bake, tmp_path):
    (tmp_path / "high.usda").write_text('#usda 1.0\ndef Sphere "A" {}\n')
    text = TREE.replace('Cube "high"', '"high" (payload = @./high.usda@</A>)')
    assert "radius" in drawn_alike(*bake(text, payloads="none"))["/Tree/high"]
