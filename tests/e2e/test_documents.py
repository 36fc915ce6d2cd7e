"""Scene files: their schema, and lodctl's publish, export and drop."""

import itertools
import json
import math
import random

import jsonschema
import msgpack
import pytest
import yaml
from commands import Lodctl, answer, impostor, offline, save
from faults import Faults
from harness import CHECKOUT, TIMEOUT
from operating import CITY
from scenes import NEAR, register, root, street

SCHEMA = json.loads((CHECKOUT / "proto" / "scene.schema.json").read_text())
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)
ORIGIN = ["--position", "0,0,0"]
ODD_TEXT = [
    "",
    "null",
    "no",
    "1e3",
    "0x10",
    "<<",
    "a: b",
    "#",
    " x ",
    "\0\n\x85\u2028",
    "😀",
    "é" * 200,
]


@pytest.fixture
def ctl(daemon):
    return Lodctl(daemon.address)


def read_scene(client, name):
    scene = {"heuristics": {}, "overrides": {}, "roots": []}
    page = {"cursor": 0}
    while page["cursor"] is not None:
        page = client.call("scene.get", scene=name, cursor=page["cursor"] or None)
        scene.setdefault("meta", page.get("meta"))
        scene["heuristics"] |= page["heuristics"]
        scene["overrides"] |= page["overrides"]
        scene["roots"] += page["roots"]
    scene["roots"].sort(key=lambda each: each["path"])
    return scene


def examples():
    yield yaml.safe_load(CITY.read_text()) | {"$schema": "scene.schema.json"}
    for path in (CHECKOUT / "examples").glob("*/*.yaml"):
        yield yaml.safe_load(path.read_text())
    for path in (CHECKOUT / "tests" / "data" / "conformance").glob("stories*.jsonl"):
        yield json.loads(path.read_text().splitlines()[0])["scene"]
    yield yaml.safe_load((CHECKOUT / "proto" / "scene.md").read_text().split("```")[1][4:])


def test_the_schema_and_lodd_accept_the_examples(tmp_path):
    VALIDATOR.check_schema(SCHEMA)
    for scene in examples():
        VALIDATOR.validate(scene)
        assert offline(tmp_path).json("eval", save(tmp_path / "s.json", scene), *ORIGIN)


@pytest.mark.parametrize(
    "text",
    [
        "root: []",
        "meta: []",
        "roots: [{path: /a}]",
        "roots: [{path: a, items: 1}]",
        "roots: [{path: /a/, items: 1}]",
        "roots: [{path: /a, items: [x, x]}]",
        "roots: [{path: /a, items: 1, id: -1}]",
        "roots: [{path: /a, items: 1, costs: [0.5]}]",
        "roots: [{path: /a, items: 1, position: [0, 0, 1.0e+16]}]",
        "roots: [{path: /a, items: 1, transform: [1]}]",
        "roots: [{path: /a, items: 1, heuristics: [{thresholds: []}]}]",
        "heuristics: {h: {type: distance, treshold: []}}",
        "heuristics: {h: {type: screen_size, center: [0, 0, 0]}}",
        "heuristics: {h: {type: screen_size, projection: sphere}}",
        "heuristics: {h: {type: signal}}",
        "overrides: {/a: {mode: off}}",
        "overrides: {a: {mode: noLOD}}",
    ],
)
def test_the_schema_and_lodd_refuse_alike(tmp_path, text):
    assert not VALIDATOR.is_valid(yaml.safe_load(text))
    path = tmp_path / "s.yaml"
    path.write_text(text)
    assert f"{path}:1:" in offline(tmp_path).failure("eval", path, *ORIGIN)


def test_publish_replaces_a_scene_in_one_edit(ctl, client, tmp_path):
    street(client, "town")
    view = client.open_view("town")
    client.look(view, [0, 0, 0])
    scene = {"heuristics": {"near": NEAR}, "roots": [root(f"/{n}", n) for n in range(4100)]}
    result = ctl.json("publish", save(tmp_path / "town.json", scene))
    client.call("ping")
    assert [part.get("reset") for part in client.take("changes")].count(True) == 1
    assert len(client.selections[view]) == result["roots"] == 4100
    assert ctl.json("scenes") == client.call("scene.list")
    assert ctl("scenes").splitlines()[1].split()[:4] == [
        "town",
        "4100",
        "1",
        str(result["revision"]),
    ]

    assert ctl("drop", "town") == "Dropped town\n"
    assert ctl("scenes") == "No scenes\n"
    assert 'no scene named "town"' in ctl.failure("drop", "town")


@pytest.mark.parametrize(
    ("last", "message"),
    [
        (
            "{path: /z, items: 1, heuristics: [tre]}",
            ':2102:37: roots[2100].heuristics[0]: no heuristic named "tre"',
        ),
        ("{path: /3, items: 1}", ':2102:4: roots[2100].path: "/3" is also the path of '),
        ("{path: /z, items: 1, id: 5}", ":2102:24: roots[2100].id: "),
        ("{path: /3/x/y, items: 1}", ":2102:4: roots[2100].path: "),
    ],
)
def test_an_error_in_a_late_batch_has_its_line(ctl, client, tmp_path, last, message):
    street(client)
    path = tmp_path / "s.yaml"
    lines = [f"- {{path: /{n}, id: {n}, items: 1}}\n" for n in range(2100)]
    path.write_text(f"roots:\n{''.join(lines)}- {last}\n")
    assert f"{path}{message}" in ctl.failure("publish", path)
    assert f"{path}{message}" in ctl.failure("eval", path, *ORIGIN)
    assert [(each["scene"], each["roots"]) for each in client.call("scene.list")] == [("s", 3)]


@pytest.mark.parametrize(
    ("bad", "place", "cause"),
    [
        (root("/e", typo=1), "typo", "unknown key"),
        (root("/e", id=1), "id", "id"),
        (root("/a/x/y"), "path", "lies in"),
        (root("/a"), "path", '"/a" is also the path of an earlier root'),
        (root("/d"), "path", '"/d" is also the path of roots[3]'),
    ],
)
def test_the_daemon_numbers_a_parts_roots_from_first_root(client, bad, place, cause):
    register(client, [root("/a", id=1), root("/b"), root("/c")])
    client.notify("scene.register", scene="s", roots=[root("/d"), bad], first_root=3)
    error = client.wait_for("error")
    assert error["place"] == ["roots", 4, place] and cause in error["cause"]
    assert error["message"] == f"roots[4].{place}: {error['cause']}"
    assert client.call("scene.register", scene="s", roots=[root("/d")], first_root=3)["roots"] == 4


def awkward_scene():
    rng = random.Random(1)

    def numbers(count):
        return [rng.uniform(-1, 1) * 10 ** rng.randint(-12, 12) for _ in range(count)]

    def transform():
        return [*numbers(3), 0, *numbers(3), 0, *numbers(3), 0, *numbers(3), 1]

    heuristics = {
        name: {"type": "distance", "thresholds": sorted(numbers(4)), "center": numbers(3)}
        for name in ODD_TEXT[1:]
    }
    heuristics["other"] = {"type": "fog", "thresholds": numbers(2), "deep": {"a": [None, 1.0]}}
    roots = [
        root(f"/{n}", heuristics=[rng.choice(list(heuristics))], position=numbers(3))
        for n in range(2100)
    ]
    roots += [
        {
            "path": f"/t/{text}",
            "items": [text],
            "transform": transform(),
            "data": {text: numbers(2)},
        }
        for text in ODD_TEXT[1:]
    ]
    return {
        "meta": {"text": ODD_TEXT, "whole": [2**64 - 1, -(2**63)], "floats": [0.5, 1e22, 5e-324]},
        "heuristics": heuristics,
        "roots": roots,
        "overrides": {"/" + "x" * 2000: {"mode": "indexedLOD", "index": 0.1}},
    }


@pytest.mark.parametrize(
    ("name", "parse"), [("copy.yaml", yaml.safe_load), ("copy.json", json.loads)]
)
def test_what_export_writes_reads_back_identically(ctl, client, tmp_path, name, parse):
    scene = awkward_scene()
    client.call("scene.register", scene="s", **scene)
    ctl("export", "s", "-o", tmp_path / name)
    ctl("publish", tmp_path / name)
    original, copy = read_scene(client, "s"), read_scene(client, "copy")
    assert copy == original
    assert repr(copy["meta"]) == repr(scene["meta"])

    text = (tmp_path / name).read_text()
    assert ctl("export", "copy", *["--json"] * name.endswith("json")) == text
    assert parse(text.partition("\nroots:")[0])["meta"] == scene["meta"]


def test_yaml_holds_what_json_cannot(ctl, client, tmp_path):
    data = [b"\0\xff", msgpack.ExtType(5, b"x"), msgpack.Timestamp(1), {1: math.inf}]
    register(client, [root("/a", data=data)])
    ctl("export", "s", "-o", tmp_path / "copy.yaml")
    ctl("publish", tmp_path / "copy.yaml")
    assert read_scene(client, "copy")["roots"][0]["data"] == data

    old = save(tmp_path / "old.json", {})
    assert 'roots["/a"].data[0]: JSON cannot hold binary' in ctl.failure("export", "s", "-o", old)
    assert [(each, each.read_text()) for each in tmp_path.glob("old*")] == [(old, "{}")]


def test_an_empty_scene_comes_back(ctl, tmp_path):
    ctl("publish", save(tmp_path / "s.json", {}))
    assert yaml.safe_load(ctl("export", "s")) == ctl.json("export", "s") == {}


@pytest.mark.parametrize(("edits", "status"), [(2, 0), (99, 1)])
def test_export_reads_again_after_an_edit(tmp_path, edits, status):
    def serve(peer, requests):
        pages = itertools.count(1)
        for request in requests:
            page = next(pages) if request[2] == "scene.get" else 0
            if 0 < page <= edits:
                peer.sendall(msgpack.packb([2, "edited", [{"scene": "s", "revision": page}]]))
            peer.sendall(answer(request, {"revision": 1, "meta": {"page": page}}))

    with impostor(tmp_path, serve) as ctl:
        output, errors = ctl.run("export", "s", status=status)
    assert output == "meta: {page: 3}\n" if status == 0 else "--live" in errors


@pytest.mark.plain
@pytest.mark.parametrize(
    "line", ["eval s.yaml --position 0,0,0 --json", "publish s.json", "export s"]
)
def test_each_allocation_may_fail(daemon, tmp_path, line):
    text = "heuristics: {h: &h {type: x}}\nroots: [{path: /a, items: 2, heuristics: [{<<: *h}]}]"
    (tmp_path / "s.yaml").write_text(text)
    Lodctl(daemon.address)("publish", save(tmp_path / "s.json", yaml.safe_load(text)))
    faults = Faults.create(tmp_path)
    ctl = Lodctl(daemon.address, **faults.env)
    expected = ctl.run(*line.split(), cwd=tmp_path)[0].partition("revision")[0]
    for countdown in itertools.count(1):
        faults.arm("allocation", countdown)
        with ctl.spawn(*line.split(), cwd=tmp_path) as process:
            output, errors = process.communicate(timeout=TIMEOUT)
        if process.returncode == 0:
            assert output.partition("revision")[0] == expected
        else:
            assert (process.returncode, "memory" in errors.lower()) == (1, True), (
                countdown,
                errors,
            )
        if not faults.disarm():
            break
    assert countdown > 10
