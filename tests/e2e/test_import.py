"""3D Tiles and glTF, through lodctl and lodd. tests/oracle compares them with CesiumJS."""

import base64
import contextlib
import functools
import gzip
import http.server
import json
import math
import os
import pty
import struct
import subprocess
import threading

import pytest
from commands import Lodctl, offline
from harness import CHECKOUT, program
from operating import reload
from tilesets import binary_subtree, box, glb, subtree_parts, tile, tileset, write

# With this lens, an error of 1 is 16 pixels at a distance of 10.
LENS = ["--fov", 90, "--height", 320]
TWO_LEVELS = tileset(tile("far.glb", 1, tile("near.glb")), error=10)
FULL_SUBTREE = {
    "tileAvailability": {"constant": 1},
    "contentAvailability": [{"constant": 1}],
    "childSubtreeAvailability": {"constant": 1},
}


@pytest.fixture
def lodctl(tmp_path):
    return offline(tmp_path)


@pytest.fixture
def draw(tmp_path, lodctl):
    """Looks down at a file, or at a new tileset.json, from that far above the unit box."""

    def run(file, distance, *options):
        path = write(tmp_path / "tileset.json", file) if isinstance(file, dict | bytes) else file
        eye = ["--position", f"0,0,{1 + distance}"]
        return lodctl("eval", path, "--uris", *eye, *LENS, *options).splitlines()

    return run


def all_uris(lodctl, path, *options):
    roots = lodctl.json("import", path, *options)["roots"]
    return sorted({uri for root in roots for uri in root.get("uris", []) if uri})


def implicit(levels, subtree_levels=2, uri="{level}.{x}.{y}.subtree", **more):
    tiling = {
        "subdivisionScheme": "QUADTREE",
        "subtreeLevels": subtree_levels,
        "availableLevels": levels,
        "subtrees": {"uri": uri},
    }
    return tile("{level}/{x}/{y}.glb", 1, implicitTiling=tiling, **more)


def test_replacing_and_the_tilesets_own_error(draw):
    seen = [draw(TWO_LEVELS, distance) for distance in [9.9, 10.1, 99, 101]]
    assert seen == [["near.glb"], ["far.glb"], ["far.glb"], []]
    assert draw(TWO_LEVELS, 19, "--max-error", 8) == ["near.glb"]
    assert draw(TWO_LEVELS, 19, "--height", 640) == ["near.glb"]
    assert draw(TWO_LEVELS, 19, "--aspect", 9) == ["far.glb"]
    assert draw(TWO_LEVELS, 5, "--json") == ['["near.glb"]']


def test_an_added_child_is_measured_where_it_is(draw):
    children = [tile("here.glb"), tile("there.glb", volume=box(z=-8))]
    file = tileset(tile("base.glb", 1, *children, refine="add"))
    assert draw(file, 1) == ["base.glb", "here.glb", "there.glb"]
    assert draw(file, 5) == ["base.glb", "here.glb"]


def test_culling(draw):
    children = [tile("below.glb"), tile("above.glb", volume=box(z=50))]
    file = tileset(tile("both.glb", 1, *children, volume=box(half=60)))
    assert draw(file, 5) == ["below.glb"]
    assert draw(file, 5, "--no-cull") == ["above.glb", "below.glb"]
    assert draw(file, 5, "--look-at", "9,0,6", "--fov", 10) == ["both.glb"]


@pytest.mark.parametrize("volume", [box(half=3), {"sphere": [0, 0, 0, 3]}])
def test_a_request_volume_holds_back_its_siblings_too(draw, volume):
    file = tileset(tile("far.glb", 1, tile("a.glb", viewerRequestVolume=volume), tile("b.glb")))
    assert draw(file, 1.9) == draw(file, 1.9, "--bias", 0.5) == ["a.glb", "b.glb"]
    assert draw(file, 2.1) == ["far.glb"]


def test_a_flat_box_and_a_scale(draw):
    flat = {"box": [0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0]}
    scale = [1, 0, 0, 0, 0, 3, 0, 0, 0, 0, 1, 0, 0, 0, 1, 1]
    file = tileset(tile("far.glb", 1, tile("near.glb"), volume=flat, transform=scale))
    assert [draw(file, 29.9), draw(file, 30.1)] == [["near.glb"], ["far.glb"]]


def test_the_ways_of_naming_content(tmp_path, lodctl):
    old = {"3DTILES_multiple_contents": {"content": [{"uri": "e.glb"}]}}
    children = [
        tile(None, content={}),
        tile(None, content={"url": "b.glb"}),
        tile(None, contents=[{"uri": "in here/more.JSON?v=1"}, {"uri": "c.glb"}], refine="ADD"),
        tile(None, extensions=old),
    ]
    names = ["./d.glb", "../../up.glb", "x\\..\\y\\é.glb", "/top.glb", "https://host/a/../b?c"]
    write(tmp_path / "in here/more.JSON", tileset(tile("deep%20er/last.json", 1)))
    write(
        tmp_path / "in here/deep er/last.json",
        tileset(tile("../../../a.glb", 1, *map(tile, names))),
    )
    assert all_uris(lodctl, write(tmp_path / "t.json", tileset(tile(None, 1, *children)))) == [
        "../a.glb",
        "/top.glb",
        "b.glb",
        "c.glb",
        "e.glb",
        "https://host/a/../b?c",
        "in here/deep%20er/d.glb",
        "in here/deep%20er/y/é.glb",
        "up.glb",
    ]


def test_files_as_they_are_saved(draw):
    text = json.dumps(TWO_LEVELS, indent=2, sort_keys=True).replace("\n", "\r\n").encode()
    backwards = dict(reversed(TWO_LEVELS.items()))
    for file in [b"\xef\xbb\xbf" + text, gzip.compress(text), backwards]:
        assert draw(file, 5) == ["near.glb"]


def test_a_deep_tree(draw):
    root = functools.reduce(lambda inner, _: tile("a.glb", 1, inner), range(199), tile("z.glb"))
    assert draw(tileset(root), 5) == ["z.glb"]


def test_implicit_tiling_in_each_form(tmp_path, lodctl):
    below = [at == 6 for at in range(16)]
    document, buffer = subtree_parts([1, 0, 1, 0, 0], [[0, 0, 1, 0, 0]], below)
    write(tmp_path / "0.0.0.subtree", gzip.compress(binary_subtree(document, buffer)))
    document, buffer = subtree_parts([1, 0, 0, 0, 1], [[1, 0, 0, 0, 1]], [0] * 16)
    document["buffers"][0]["uri"] = write(tmp_path / "bits.bin", buffer).name
    document["contentAvailability"] = {"bufferView": 2}
    write(tmp_path / "2.2.1.subtree", document)
    root = implicit(4)
    expected = ["1/1/0.glb", "2/2/1.glb", "3/5/3.glb"]
    assert all_uris(lodctl, write(tmp_path / "t.json", tileset(root))) == expected

    tiling = root.pop("implicitTiling")
    tiling["maximumLevel"] = tiling.pop("availableLevels") - 1
    root["extensions"] = {"3DTILES_implicit_tiling": tiling}
    assert all_uris(lodctl, write(tmp_path / "t.json", tileset(root))) == expected


def test_a_planet_stops_at_a_depth_or_an_area(tmp_path, lodctl):
    write(tmp_path / "full", FULL_SUBTREE)
    earth = {"region": [-math.pi, -math.pi / 2, math.pi, math.pi / 2, 0, 9000]}
    path = write(tmp_path / "t.json", tileset(implicit(25, 13, "full", volume=earth)))
    assert "at most 5000000 tiles" in lodctl.failure("import", path)
    assert len(all_uris(lodctl, path, "--depth", 3)) == 1 + 4 + 16
    uris = all_uris(lodctl, path, "--area", "10,50,10,50")
    assert len(uris) == 1 + 4 * 24
    assert f"24/{2**24 * 190 // 360}/{2**24 * 140 // 180}.glb" in uris
    uris = all_uris(lodctl, path, "--area", "179,1,-179,2", "--depth", 5)
    assert {uri.split("/")[1] for uri in uris if uri[0] == "4"} == {"0", "1", "14", "15"}


def test_an_area_opens_no_tileset_outside_it(tmp_path, lodctl):
    write(tmp_path / "0.json", tileset(tile("africa.glb")))
    children = [tile("0.json", volume=box(x=6378137)), tile("90.json", volume=box(y=6378137))]
    path = write(tmp_path / "t.json", tileset(tile(None, 1, *children, volume=box(half=7e6))))
    assert all_uris(lodctl, path, "--area", "-1,-1,1,1") == ["africa.glb"]
    assert '"90.json" cannot be read' in lodctl.failure("import", path, "--area", "89,-1,91,1")


def test_a_depth_leaves_no_hole(draw):
    file = tileset(tile("0.glb", 1, tile(None, 1, tile("2.glb", 1, tile("3.glb")))))
    assert [draw(file, 5, "--depth", depth) for depth in [1, 2]] == [["0.glb"], ["2.glb"]]


@pytest.mark.parametrize(
    ("root", "message"),
    [
        ({"geometricError": 1}, "t.json:1:52: root.boundingVolume: missing"),
        (tile("a", 1, tile("b", -1)), "root.children[0].geometricError: must not be negative"),
        (tile("a", refine="both"), 'root.refine: expected "REPLACE" or "ADD"'),
        (tile("a", volume={"box": [1]}), "root.boundingVolume.box: expected 12 numbers, not 1"),
        (tile("a", volume={"region": [10, 50, 11, 51, 0, 1]}), "in radians"),
        (tile("a", volume={"extensions": {}}), "S2"),
        (tile("a", volume=box(1e300)), "largest coordinate"),
        (tile("a", transform=[1] * 16), "root.transform: not affine"),
        (tile("absent.json"), 'root.content: "absent.json" cannot be read: No such file'),
        (tile("pipe.json"), "not a regular file"),
        (tile("ftp://host/a.json"), "neither a path nor http(s)"),
        (tile("back.json"), 'back.json:1:147: root.content: a loop of external tilesets: "t.json"'),
        (tile("broken.json"), "broken.json:2:1: not valid JSON"),
        (tile("cut.json"), '"cut.json" cannot be inflated: the gzip data is cut short'),
        (tile("twice0.json"), "the same files are named too often"),
        (functools.reduce(lambda t, _: tile("a", 1, t), range(200), tile("z")), "at most 200 deep"),
        (implicit(2), 'root.implicitTiling: "0.0.0.subtree" cannot be read'),
        (implicit(2, 31), "subtreeLevels: must be from 1 to 30"),
        (implicit(2, volume={"sphere": [0, 0, 0, 1]}), "not a sphere"),
        (implicit(3, 3, "small"), "small:1:150: tileAvailability: its bitstream has 1 bytes"),
        (implicit(2, 2, "short"), "short: the file is shorter than its header says"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_tileset(tmp_path, lodctl, root, message):
    os.mkfifo(tmp_path / "pipe.json")
    write(tmp_path / "back.json", tileset(tile("x/../t.json", 1), error=1))
    write(tmp_path / "broken.json", b'{"asset":\n')
    write(tmp_path / "cut.json", gzip.compress(b"{}")[:-9])
    for at in range(40):
        children = [tile(f"twice{at + 1}.json")] * 2 if at < 39 else []
        write(tmp_path / f"twice{at}.json", tileset(tile("a", 1, *children)))
    small = binary_subtree(*subtree_parts([1] * 5, [], [0] * 16))
    write(tmp_path / "small", small)
    write(tmp_path / "short", small[:-1])
    output = tmp_path / "out.yaml"
    path = write(tmp_path / "t.json", tileset(root, error=1))
    assert message in lodctl.failure("import", path, "-o", output)
    assert not output.exists()


def test_an_imported_file_selects_alike(tmp_path, lodctl, draw):
    path = write(tmp_path / "a b" / "tileset.json", TWO_LEVELS)
    for name in ["scene.yaml", "scene.json"]:
        lodctl("import", path, "-o", tmp_path / name)
        assert [draw(tmp_path / name, far) for far in [9, 11, 101]] == [
            ["near.glb"],
            ["far.glb"],
            [],
        ]
    meta = {"base_uri": path.parent.as_uri() + "/", "meters_per_unit": 1, "up_axis": "Z"}
    assert lodctl.json("import", path)["meta"] == meta
    assert lodctl.json("import", path, "--base-uri", "/cdn/")["meta"]["base_uri"] == "/cdn/"


def test_content_is_placed_by_its_tiles_transforms(tmp_path, lodctl):
    def moved(x):
        return [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, x, 0, 0, 1]

    inner = tile("inner.glb", 1, tile("leaf.glb")) | {"transform": moved(5)}
    top = tile("top.glb", 9, tile("plain.glb"), inner) | {"transform": moved(100)}
    scene = lodctl.json("import", write(tmp_path / "t.json", tileset(top)))
    assert scene["meta"]["content_transform"] == moved(100)
    own = {"content_transform": moved(105)}
    assert {root["uris"][-1]: root.get("data") for root in scene["roots"]} == {
        "top.glb": None,
        "plain.glb": None,
        "inner.glb": own,
        "leaf.glb": own,
    }


def test_up_on_the_earth(tmp_path, lodctl):
    """A wide lens that looks north sees what lies to the east only if it is level."""
    children = [
        tile("east.glb", volume=box(6378137, 50, 60)),
        tile("up.glb", volume=box(6378187, 0, 60)),
    ]
    path = write(
        tmp_path / "t.json", tileset(tile(None, 1e3, *children, volume=box(6378137, half=99)))
    )
    assert lodctl.json("import", path)["meta"]["up"] == [1, 0, 0]
    eye = ["--position", "6378137,0,0", "--look-at", "6378137,0,1", "--fov", 20, "--aspect", 9]
    assert lodctl("eval", path, "--uris", *eye) == "east.glb\n"


def test_hints(tmp_path, lodctl):
    command = ["eval", write(tmp_path / "t.json", TWO_LEVELS), "--position", "0,0,2", "--uris"]
    output, note = lodctl.run(*command)
    assert output == "far.glb\n" and "needs a lens" in note
    assert "takes no --sparse" in lodctl.failure(*command, "--sparse", status=2)
    assert "in degrees" in lodctl.failure(*command, "--area", "0,2,1,1", status=2)
    assert "not placed on the Earth" in lodctl.failure(*command, "--area", "0,0,1,1")
    assert lodctl.run(*command, *LENS) == ("near.glb\n", "")
    write(tmp_path / "t.json", tileset(tile("a.glb", volume=box(6378137, 5))))
    output, note = lodctl.run(*command, *LENS)
    assert output == "" and "its middle is at 6378137,5,0" in note


def test_the_daemon_serves_a_tileset_and_takes_one(tmp_path, start):
    path = write(tmp_path / "tileset.json", TWO_LEVELS)
    lodctl = Lodctl(start("--scene", f"served={path}").address)
    lodctl("publish", path, "--scene", "sent")
    for scene in ["served", "sent"]:
        assert lodctl.json("export", scene) == lodctl.json("import", path)
        seen = lodctl.json("evaluate", scene, "--position", "0,0,5", *LENS)
        assert seen == {"/tiles": 0, "/tiles/c/0": 0}


def test_a_tileset_is_published_under_its_folders_name(tmp_path, daemon):
    lodctl = Lodctl(daemon.address, no_proxy="127.0.0.1")
    lodctl("publish", CHECKOUT / "examples/terrain/tileset.json")
    lodctl("publish", write(tmp_path / "a/tileset.json", {"roots": []}))
    write(tmp_path / "paris/tileset.json", TWO_LEVELS)
    with web_server(tmp_path) as (url, _):
        lodctl("publish", f"{url}/paris/tileset.json?key=a/b")
    sizes = {each["scene"]: each["roots"] for each in lodctl.json("scenes")}
    assert sizes == {"terrain": 1365, "tileset": 0, "paris": 2}


def test_a_reload_reads_external_tilesets_again(tmp_path, start):
    write(tmp_path / "inner.json", tileset(tile("a.glb")))
    daemon = start("--scene", f"s={write(tmp_path / 't.json', tileset(tile('inner.json', 1)))}")
    write(tmp_path / "inner.json", tileset(tile("b.glb")))
    assert "reloaded" in reload(daemon)
    (root,) = daemon.connect().call("scene.get", scene="s", roots=["/tiles/c/0"])["roots"]
    assert root["uris"] == ["b.glb"]


@contextlib.contextmanager
def web_server(folder):
    """Gives its URL, and the list of what it is asked for."""
    asked = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def send_head(self):
            asked.append(self.path)
            if not self.path.startswith("/moved/"):
                return super().send_head()
            self.send_response(302)
            self.send_header("Location", self.path.removeprefix("/moved"))
            return self.end_headers()

        def log_message(self, *_):
            pass

    handler = functools.partial(Handler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", asked
        finally:
            server.shutdown()
            thread.join()


@pytest.fixture
def web(tmp_path, lodctl):
    lodctl.env["no_proxy"] = "127.0.0.1"
    write(tmp_path / "a/tileset.json", tileset(tile("../b c/more.json?v=2", 1)))
    write(tmp_path / "b c/more.json", gzip.compress(json.dumps(TWO_LEVELS).encode()))
    with web_server(tmp_path) as served:
        yield served


def test_a_url(lodctl, draw, web):
    url, asked = web
    location = url.replace("//", "//me:secret@") + "/a/tileset.json?key=secret"
    assert draw(location, 5) == ["../b c/near.glb"]
    assert asked == ["/a/tileset.json?key=secret", "/b%20c/more.json?v=2&key=secret"]
    assert lodctl.json("import", location)["meta"]["base_uri"] == f"{url}/a/"
    assert draw(f"{url}/moved/a/tileset.json", 5) == ["../b c/near.glb"]
    failure = lodctl.failure("import", location.replace("/a/", "/z/"))
    assert failure == f"lodctl: {url}/z/tileset.json: cannot be fetched: the server answered 404\n"


def test_a_remote_tileset_reads_no_local_file(tmp_path, lodctl, web):
    local = tmp_path / "b c/more.json"
    for uri, cause in [(str(local), "answered 404"), (local.as_uri(), "neither a path nor http")]:
        write(tmp_path / "t.json", tileset(tile(uri)))
        assert cause in lodctl.failure("import", f"{web[0]}/t.json")


def test_progress_on_a_terminal(lodctl, web):
    ours, theirs = pty.openpty()
    with open(ours, "rb", buffering=0) as terminal, open(theirs, "wb") as stderr:
        lodctl.run("import", f"{web[0]}/a/tileset.json", stderr=stderr)
        shown = b""
        stderr.write(b"end")
        stderr.flush()
        while not shown.endswith(b"end"):
            shown += terminal.read(4096)
    assert b"Fetching file 2" in shown


def test_the_daemon_fetches_nothing(tmp_path, draw, web):
    url, asked = web
    path = write(tmp_path / "t.json", tileset(tile(f"{url}/a/tileset.json")))
    command = [program("lodd"), "--check", "--scene", f"a={path}"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode != 0 and "only lodctl fetches URLs" in result.stderr
    assert asked == []
    assert draw(path, 5) == [f"{url}/b c/near.glb"]


def model(coverages=None, **positions):
    """A tree with levels of 100, 10 and 1 triangles, below a node that moves, turns and scales."""
    positions = positions or {"min": [-1, 0, -1], "max": [1, 4, 1]}
    tree = {"name": "Tree", "children": [2], "translation": [1, 0, 0]}
    tree["extensions"] = {"MSFT_lod": {"ids": [3, 4]}}
    tree |= {"extras": {"MSFT_screencoverage": coverages}} if coverages else {}
    place = {"translation": [0, 0, -9], "rotation": [0, 0, 1, 1], "scale": [2, 2, 2]}
    meshes = [{"indices": 1}, {"indices": 2, "mode": 5}, {}]
    return {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [place | {"children": [1]}, tree, {"mesh": 0}, {"mesh": 1}, {"mesh": 2}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}} | each]} for each in meshes],
        "accessors": [
            {"componentType": 5126, "count": 3} | positions,
            {"componentType": 5123, "count": 300},
            {"componentType": 5123, "count": 12},
        ],
    }


def test_gltf(tmp_path, lodctl):
    path = write(tmp_path / "a tree.gltf", model([0.5, 0.1, 0.001]))
    (root,) = lodctl.json("import", path)["roots"]
    assert (root["path"], root["costs"]) == ("/Tree_1", [100, 10, 1])
    assert root["transform"] == pytest.approx([0, 2, 0, 0, -2, 0, 0, 0, 0, 0, 2, 0, 0, 2, -9, 1])
    assert root["heuristics"][0]["extent"] == [[-1, 0, -1], [1, 4, 1]]
    # The sphere's radius squared is 24, and the window's area 4.
    eye = ["--fov", 90, "--aspect", 1, "--position"]
    for size, node in [(0.51, 1), (0.49, 3), (0.0011, 4), (0.0009, None)]:
        z = math.sqrt(math.pi * 24 / 4 / size) - 9
        seen = lodctl("eval", path, "--uris", *eye, f"-4,2,{z}")
        assert seen == (f"a%20tree.gltf#/nodes/{node}\n" if node else "")


def test_gltf_thresholds(tmp_path, lodctl):
    def heuristic(document, *options):
        path = write(tmp_path / "a.gltf", document)
        found = lodctl.json("import", path, *options)["roots"][0]["heuristics"][0]
        assert not found.get("vanish")
        return found["thresholds"]

    assert heuristic(model([0.5, 0.25])) == heuristic(model([0.5, 0.25, 0])) == [0.5, 0.25]
    pixels = 1920 * 1080
    assert heuristic(model()) == pytest.approx([160 / pixels, 16 / pixels])
    assert heuristic(model(), "--triangle-pixels", 1) == pytest.approx([10 / pixels, 1 / pixels])


def test_gltf_levels_within_a_level(tmp_path, lodctl):
    document = model()
    del document["scenes"]
    document["nodes"][2]["extensions"] = {"MSFT_lod": {"ids": [4]}}
    outer, inner = lodctl.json("import", write(tmp_path / "a.gltf", document))["roots"]
    assert (inner["path"], inner["costs"]) == ("/Tree_1/lod0/node_2", [100, 1])
    assert outer["costs"] == [0, 10, 1]
    assert outer["heuristics"][0]["extent"] == inner["heuristics"][0]["extent"]


@pytest.mark.parametrize("form", ["glb", "file", "data", "shorts", "absent"])
def test_gltf_without_bounds(tmp_path, lodctl, form):
    document = model(bufferView=0)
    data = struct.pack("<3f4x3f4x3f", 1, 2, 3, -4, 5, 0, 0, 0, 6)
    expected = [[-1] * 3, [1] * 3] if form == "absent" else [[-4, 0, 0], [1, 5, 6]]
    if form == "shorts":
        data = struct.pack("<3h10x3h10x3h", 32767, 0, 0, 0, -32767, 0, 0, 0, 0)
        document["accessors"][0] |= {"componentType": 5122, "normalized": True}
        expected = [[0, -1, 0], [1, 0, 0]]
    document["bufferViews"] = [{"buffer": 0, "byteLength": len(data), "byteStride": 16}]
    uris = {"file": write(tmp_path / "a.bin", data).name}
    uris["data"] = "data:application/gltf-buffer;base64," + base64.b64encode(data).decode()
    document["buffers"] = [{"uri": uris[form]} if form in uris else {}]
    content = glb(document, data) if form in ["glb", "shorts"] else document
    output, note = lodctl.run("import", write(tmp_path / "model", content), "--json")
    heuristic = json.loads(output)["roots"][0]["heuristics"][0]
    assert heuristic.get("extent", [[-1] * 3, [1] * 3]) == expected
    assert ("neither bounds nor positions" in note) == (form == "absent")


@pytest.mark.parametrize(
    ("node", "change", "message"),
    [
        (1, {"extensions": {}}, "no node of its scene has MSFT_lod"),
        (1, {"extensions": {"MSFT_lod": {"ids": [9]}}}, "nodes: entry 9 is named"),
        (1, {"extensions": {"MSFT_lod": {"ids": [1]}}}, "nodes[1]: a loop"),
        (3, {"children": [0]}, "nodes[0]: a loop"),
        (1, {"extras": {"MSFT_screencoverage": [1]}}, "3 levels take 2 or 3 coverages, not 1"),
        (1, {"extras": {"MSFT_screencoverage": [0.1, 0.2]}}, "must descend"),
        (0, {"rotation": [0, 0, 0, 0]}, "nodes[0].rotation: a quaternion cannot be all zero"),
        (0, {"scale": [1e300, 1, 1]}, "nodes[1]: its place or its size"),
    ],
)
def test_a_bad_gltf_file(tmp_path, lodctl, node, change, message):
    document = model()
    document["nodes"][node] |= change
    assert message in lodctl.failure("import", write(tmp_path / "a.gltf", document))
