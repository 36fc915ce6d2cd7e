"""lodd.yaml: what it accepts, how it refuses, and that its schema and examples agree."""

import json
import re

import jsonschema
import pytest
import yaml
from harness import CHECKOUT
from operating import SECRET, failure, lodd, trees, write

SCHEMA = json.loads((CHECKOUT / "proto" / "config.schema.json").read_text())
EXAMPLE = CHECKOUT / "config" / "lodd.yaml"

WRONG_SHAPES = [
    ("# a comment\nlissen: 127.0.0.1:0\n", r"2:\d+: .*lissen"),
    ("listen: 7461\n", r"1:1: listen: expected a string"),
    ("state_dir: ''\n", r"1:1: state_dir: must not be empty"),
    ("state_dir: a\nin_memory: true\n", r"2:1: in_memory: cannot go with"),
    ("threads: 257\n", r"1:1: threads: must be at most 256"),
    ("log_level: loud\n", r"1:1: log_level: "),
    ("scenes: [city.yaml]\n", r"1:1: scenes: "),
    ("limits:\n  rots: 5\n", r"2:\d+: .*rots"),
    ("limits:\n  views: many\n", r"2:3: limits.views: "),
    ("limits:\n  views: -1\n", r"2:3: limits.views: "),
    ("limits:\n  connections: 0\n", r"2:3: limits.connections: must be at least"),
    ("limits:\n  memory: 64 M\n", r"2:3: limits.memory: expected a number and B, kB"),
    ("limits:\n  memory: 1,5 GiB\n", r"2:3: limits.memory: .* has a comma"),
    ("limits:\n  memory: . GiB\n", r"2:3: limits.memory: expected a number"),
    ("limits:\n  memory: 1.5\n", r"2:3: limits.memory: "),
    ("limits:\n  memory:\n", r"2:3: limits.memory: has no value"),
    *[
        (f"{key}:\n", rf"1:1: {key}: expected ")
        for key in ("listen", "http", "state_dir", "in_memory", "tls_proxy", "threads", "log_level")
    ],
    ("limits:\n  resume_ms: 3 MiB\n", r"2:3: limits.resume_ms: .* ms, s, min or h"),
    ("tokens:\n  - {name: a, role: root, file: t}\n", r"2:15: tokens\[0\].role: "),
    ("tokens:\n  - {name: a, role: admin}\n", r"2:5: tokens\[0\]: give either"),
    ("tls: {certificate: c.pem}\n", r'1:1: tls: give either "key" or "key_credential"'),
    # Commenting out the lines below these keys must not open the daemon up.
    ("tokens:\n#  - {name: a}\n", r"1:\d+: tokens: expected a list"),
    ("tls:\n#  key: k.pem\n", r"1:\d+: tls: expected a map"),
    ("tokens: [{name: a, role: admin, file: t, scenes: }]\n", r"1:\d+: tokens\[0\].scenes: "),
]

WRONG_MEANINGS = [
    ("listen: [127.0.0.1:0, '127.0.0.1']\n", r"1:23: listen\[1\]: "),
    ("\nhttp: 127.0.0.1:99999\n", r"2:1: http: "),
    ("allowed_origins: [app.example]\n", r"1:19: allowed_origins\[0\]: "),
    ("limits: {memory: 99999999999999 GiB}\n", r"1:10: limits.memory: .* is too large"),
    ("limits: {items: 99999999999999}\n", r"1:10: limits.items: must be at most"),
    ("tokens: [{name: a, role: admin, file: t}]\n", r"1:33: tokens\[0\].file: .*does not exist"),
    ("tls: {certificate: c.pem, key: k.pem}\n", r"1:27: tls.key: .*k\.pem"),
    ("tls: {certificate_credential: c, key: k}\n", r"1:7: tls.certificate_credential: "),
    ("threads: 1\nthreads: 2\n", r"\d:\d+: .*threads"),
    ("listen: [\n", r"2:1: "),
]


@pytest.mark.parametrize(("text", "message"), WRONG_SHAPES + WRONG_MEANINGS)
def test_refusal_names_the_place(tmp_path, text, message):
    log = failure("--check", "--config", write(tmp_path / "lodd.yaml", text))
    assert re.search(r"lodd\.yaml:" + message, log)


@pytest.mark.parametrize("text", [text for text, _ in WRONG_SHAPES])
def test_the_schema_refuses_it_too(text):
    assert not jsonschema.Draft202012Validator(SCHEMA).is_valid(yaml.safe_load(text))


def test_missing_file(tmp_path):
    assert re.search("absent.yaml.*No such file", failure("--config", tmp_path / "absent.yaml"))


def test_sizes_and_times(start):
    limits = {"memory": "3 GiB", "message_size": "2mb", "resume_ms": "2 min", "views": 7}
    jsonschema.validate({"limits": limits}, SCHEMA)
    served = start(config={"limits": limits}).connect().call("hello", protocol=1)["limits"]
    assert [served[name] for name in limits] == [3 << 30, 2_000_000, 120_000, 7]


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("memory", "1.5 GiB", 3 << 29),
        ("memory", "4.35GB", 4_350_000_000),
        ("memory", "0.25\N{NO-BREAK SPACE}TiB", 1 << 38),
        ("data_size", "0.1 KiB", 102),
        ("resume_ms", "0.5 s", 500),
        ("resume_ms", "1.001 s", 1001),
        ("resume_ms", ".5 min", 30_000),
    ],
)
def test_fractions(start, name, text, value):
    config = {"limits": {name: text}}
    jsonschema.validate(config, SCHEMA)
    assert start(config=config).connect().call("hello", protocol=1)["limits"][name] == value


@pytest.mark.parametrize("key", ["allowed_origins", "allowed_hosts", "plugins", "scenes", "limits"])
def test_the_lines_of_a_list_may_all_be_commented_out(tmp_path, key):
    jsonschema.validate({key: None}, SCHEMA)
    assert lodd("--check", "--config", write(tmp_path / "c", f"{key}:\n#  - a\n")).stdout == "ok\n"


@pytest.mark.parametrize("name", ["lodd.json", "lodd.yaml"])
def test_a_file_may_name_its_schema(tmp_path, name):
    config = {"$schema": "/usr/share/lodd/config.schema.json", "threads": 2}
    jsonschema.validate(config, SCHEMA)
    assert lodd("--check", "--config", write(tmp_path / name, config)).stdout == "ok\n"


@pytest.mark.parametrize(
    "text",
    ["threads:_2\n", "threads_: 2\n", "in_memory:_true\nthreads: 2\n", "limits:\n_ views: 2\n"],
)
def test_a_no_break_space_is_named(tmp_path, text):
    text = re.sub(r"_(?!memory)", "\N{NO-BREAK SPACE}", text)
    assert "no-break space" in failure("--check", "--config", write(tmp_path / "lodd.yaml", text))


def test_paths_start_from_the_file(start, tmp_path):
    write(tmp_path / "scenes" / "a.yaml", trees(a=0))
    write(tmp_path / "t", SECRET)
    config = {
        "listen": "unix:lodd.sock",
        "scenes": {"a": "scenes/a.yaml"},
        "tokens": [{"name": "t", "role": "viewer", "file": "t"}],
    }
    client = start(config=config, listen=None, cwd="/").connect(f"unix:{tmp_path}/lodd.sock")
    client.call("hello", protocol=1, token=SECRET)
    assert client.call("scene.list")[0]["roots"] == 1


def test_an_empty_list_of_tokens_admits_nobody(start):
    assert start(config={"tokens": []}).connect().refusal("scene.list").code == "unauthorized"


def test_as_saved_on_windows(tmp_path):
    path = tmp_path / "lodd.yaml"
    path.write_bytes(b"\xef\xbb\xbflog_level: info\r\n\r\nthreads: 999\r\n")
    assert "lodd.yaml:3:1: threads: must be at most" in failure("--check", "--config", path)


def test_the_shipped_file_sets_nothing():
    assert yaml.safe_load(EXAMPLE.read_text()) is None
    assert lodd("--check", "--config", EXAMPLE).stdout == "ok\n"


def test_the_shipped_file_shows_every_key_and_default(start, client):
    """Its settings are the comments with no space after the #."""
    shown = yaml.safe_load(re.sub(r"(?m)^#(?=[a-z]|  )", "", EXAMPLE.read_text()))
    assert shown.keys() == SCHEMA["properties"].keys() - {"$schema"}
    for left_out in "database", "state_dir":  # each excludes the other
        rest = {key: value for key, value in shown.items() if key != left_out}
        jsonschema.validate(rest | {"in_memory": False}, SCHEMA)
    defaults = client.call("hello", protocol=1)["limits"]
    assert shown["limits"].keys() == SCHEMA["properties"]["limits"]["properties"].keys()
    assert shown["limits"].keys() == defaults.keys()
    served = start(config={"limits": shown["limits"]}).connect().call("hello", protocol=1)["limits"]
    assert [
        name for name in served if served[name] != defaults[name] and "memory" not in name
    ] == []
