"""lodctl's command line, and the commands that show selections."""

import json
import os
import pty
import random
import re
import signal

import pytest
from commands import Lodctl, offline, save
from harness import CHECKOUT, TIMEOUT, wait_until
from operating import run
from scenes import NEAR, heap, register, root, street

COMMANDS = (
    "eval import publish scenes export drop fly watch evaluate explain stats bench"
    " clients disconnect backup restore"
)
EXAMPLE = CHECKOUT.parent / "shared" / "usd" / "example.yaml"

# A unit sphere 10 away fills 0.024 of a square 90-degree window, and 20 away 0.006.
SIZE = {"type": "screen_size", "thresholds": [0.01, 0.001]}
SCENE = {
    "heuristics": {"near": NEAR | {"blend_thresholds": [14]}, "size": SIZE},
    "roots": [
        root("/a", items=["hi", "mid", "lo"], costs=[100, 10, 1]),
        root("/a/hi/b", id=7, items=2, heuristics=[], default_index=1),
        root("/seen", heuristics=["size"]),
        root(
            "/fx",
            heuristics=[{"type": "signal", "domain": "fx", "signal": "ms", "thresholds": [9]}],
        ),
    ],
}
LENS = "--fov 90 --aspect 1"


@pytest.fixture
def ctl(daemon):
    return Lodctl(daemon.address)


@pytest.mark.parametrize("command", COMMANDS.split())
def test_help(tmp_path, command):
    assert f"\n  {command} " in offline(tmp_path)("--help")
    text = offline(tmp_path)(command, "--help")
    assert text.startswith(f"Usage: lodctl {command}")
    manual = (CHECKOUT / "docs" / "lodctl.md").read_text()
    assert [o for o in re.findall(r"--[a-z-]+", text) if o not in manual] == []


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "a command is needed"),
        ("evil", 'no command named "evil"'),
        ("stats --bogus", "unknown option --bogus"),
        ("stats -x", "unknown option -x"),
        ("stats --json=1", "--json takes no value"),
        ("stats --blend", "stats takes no --blend"),
        ("drop", "expected: lodctl drop SCENE"),
        ("drop a b", "expected: lodctl drop SCENE"),
        ("eval f", "--position is needed"),
        ("eval f --position", "--position needs a value"),
        ("eval f --position 1,2", "--position: expected three numbers"),
        ("eval f --position 1,2,3,", "--position: expected three numbers"),
        ("eval f --position 1,2,nan", "--position: expected three numbers"),
        ("eval f --position 1,2,1e16", "position: "),
        ("eval f --position 0,0,0 --fov 180", "fov_y: "),
        ("eval f --position 0,0,0 --near 1", "a lens needs --fov or --window"),
        ("eval f --position 0,0,0 --hysteresis size=1", "expected distance, screen_size"),
        ("eval f --position 0,0,0 --budget -1", "--budget: expected a whole number"),
        ("eval f --position 0,0,0 --override /a=none", "--override: expected inherited"),
        ("fly s --from 0,0,0", "--from and --to are needed"),
        ("explain s tower --position 0,0,0", "expected a root's path"),
        ("explain --view v /a --blend", "--view stands in place of"),
        ("bench s --connections 0", "above 0"),
    ],
)
def test_a_mistake_in_the_command_line(tmp_path, line, message):
    assert message in offline(tmp_path).failure(*line.split(), status=2)


@pytest.mark.skipif(not EXAMPLE.exists(), reason=f"{EXAMPLE} is absent")
def test_pixars_example(tmp_path):
    selections = offline(tmp_path).json("eval", EXAMPLE, "--position", "-17.5,0,0", "--blend")
    assert selections["/Scene/Buildings/Building2/Geom"] == 1.5


CASES = [
    ("--position 0,0,5", {"/a": 0, "/a/hi/b": 1, "/seen": 0, "/fx": 0}),
    ("--position 0,0,13", {"/a": 1, "/a/hi/b": None}),
    ("--position 0,0,11 --blend", {"/a": 0.25, "/a/hi/b": 1}),
    ("--position 0,0,11.5 --blend --blend-steps 2", {"/a": 0.5}),
    ("--position 0,0,99 --position 0,0,15", {"/a": 1}),
    ("--position 0,0,30 --bias 2", {"/a": 1}),
    ("--position 0,0,30 --sparse", {"/a": None, "/fx": 0}),
    ("--position 0,0,5 --budget 10", {"/a": 1}),
    ("--position 0,0,5 --domains x,fx --signal ms=10 --matched-only", {"/a": None, "/fx": 1}),
    (f"--position 0,0,20 {LENS}", {"/seen": 1}),
    (f"--position 0,0,20 {LENS} --far 10", {"/seen": 2}),
    (f"--position 0,0,20 {LENS} --rotation 0,1,0,0", {"/seen": 2}),
    (f"--position 0,0,20 {LENS} --rotation 0,1,0,0 --no-cull", {"/seen": 1}),
    (f"--position 12,12,-10 {LENS} --look-at 0,0,0", {"/seen": 1}),
    ("--position 0,0,500 --window -5,-5,5,5 --orthographic", {"/seen": 0}),
]


def test_eval_and_evaluate_take_every_option(tmp_path, ctl):
    path = save(tmp_path / "s.json", SCENE)
    ctl("publish", path)
    for line, expected in CASES:
        local = offline(tmp_path).json("eval", path, *line.split())
        assert {key: local.get(key) for key in expected} == expected, line
        by_key = {"#7" if key == "/a/hi/b" else key: value for key, value in local.items()}
        assert ctl.json("evaluate", "s", *line.split()) == by_key, line


@pytest.mark.parametrize(("up_axis", "beside", "above"), [("Y", "/z", "/y"), ("Z", "/y", "/z")])
def test_a_camera_stands_upright(tmp_path, up_axis, beside, above):
    places = {"/y": [50, 30, 0], "/z": [50, 0, 30]}
    size = {"type": "screen_size", "thresholds": [0]}
    roots = [root(path, items=2, heuristics=[size], position=at) for path, at in places.items()]
    path = save(tmp_path / "s.json", {"meta": {"up_axis": up_axis}, "roots": roots})
    wide = "--position 0,0,0 --look-at 1,0,0 --window -1,0,1,0.1"
    tall = "--position 0,0,0 --look-at 1,0,0 --window -0.1,0.2,0.1,1"
    assert offline(tmp_path).json("eval", path, *wide.split()) == {beside: 0, above: 1}
    assert offline(tmp_path).json("eval", path, *tall.split()) == {beside: 1, above: 0}


def test_eval_for_people(tmp_path):
    path = save(tmp_path / "s.json", SCENE)
    options = "--position 0,0,11 --blend --override /fx=noLOD --override /seen=2 --budget 500"
    assert offline(tmp_path)("eval", path, *options.split()).splitlines() == [
        "/a       0.25  hi + mid",
        "/a/hi/b  1",
        "/fx      none",
        "/seen    2",
        "bias 1, cost 110",
    ]
    options = options.replace("--budget 500", "--report-cost")
    assert offline(tmp_path)("eval", path, *options.split()).splitlines()[-1] == "cost 110"


def test_eval_with_a_plugin(tmp_path):
    source, plugin = CHECKOUT / "tests" / "consumer" / "plugin.c", tmp_path / "height.so"
    run("cc", "-shared", "-fPIC", f"-I{CHECKOUT}/include", source, "-o", plugin)
    height = {"type": "height", "factor": 2, "thresholds": [10]}
    path = save(tmp_path / "s.json", {"roots": [root("/a", heuristics=[height])]})
    command = ["eval", path, "--position", "0,7,0"]
    output, note = offline(tmp_path).run(*command)
    assert (output, '"height" is not built in' in note) == ("/a  0\n", True)
    assert offline(tmp_path).run(*command, "--plugin", plugin) == ("/a  1\n", "")


def test_text_stays_text(tmp_path):
    name = "/" + "é" * 200 + "\x1b[2J\x9b"
    path = save(tmp_path / "s.json", {"roots": [{"path": name, "items": ["\a"]}]})
    command = ["eval", path, "--position", "0,0,0"]
    assert offline(tmp_path)(*command) == f"/{'é' * 200}\\x1b[2J\\x9b  0  \\x07\n"
    assert offline(tmp_path).json(*command) == {name: 0}


def test_many_paths_come_out_in_the_order_of_their_bytes(tmp_path):
    dice = random.Random(1)
    starts = ["/", "/World_Tile", "/" + "x" * 1100]
    names = (dice.choices("ab\0é", k=dice.randint(1, 12)) for _ in range(2000))
    paths = list(dict.fromkeys(dice.choice(starts) + "".join(name) for name in names))
    file = save(tmp_path / "s.json", {"roots": [{"path": path, "items": 1} for path in paths]})
    paths.sort(key=str.encode)
    assert list(offline(tmp_path).json("eval", file, "--position", "0,0,0")) == paths
    assert [each["path"] for each in offline(tmp_path).json("import", file)["roots"]] == paths


def test_output_that_cannot_be_written_is_a_failure(tmp_path):
    command = ["eval", save(tmp_path / "s.json", SCENE), "--position", "0,0,0"]
    with open("/dev/full", "w") as full:
        assert "No space left" in offline(tmp_path).failure(*command, stdout=full)


def test_progress_shows_on_a_terminal_alone(ctl, tmp_path):
    path = save(tmp_path / "s.json", SCENE)
    assert ctl.run("publish", path)[1] == ""
    screen, terminal = pty.openpty()
    ctl.run("publish", path, stderr=terminal)
    os.close(terminal)
    with os.fdopen(screen, "rb", buffering=0) as shown:
        assert shown.read(4096).endswith(b"Publishing: 100%\x1b[K\r\x1b[K")


def test_fly(ctl, client):
    register(client, [root("/a")])
    flight = ["fly", "s", "--from", "0,0,0", "--to", "30,0,0", "--steps", 6, "--rate", 0]
    assert ctl(*flight).splitlines() == [
        "camera 0 at 0,0,0: snapshot of 1 root",
        "  /a  0",
        "camera 2 at 10,0,0: 1 change",
        "  /a  1",
        "camera 4 at 20,0,0: 1 change",
        "  /a  2",
    ]
    lines = ctl(*flight, "--json", "--hysteresis", "distance=1,relative=0.3").splitlines()
    steps = [(each["seq"], each["position"], each["lods"]) for each in map(json.loads, lines)]
    assert steps == [(0, [0, 0, 0], [0]), (4, [20, 0, 0], [1]), (6, [30, 0, 0], [2])]
    assert client.call("scene.list")[0]["views"] == 0


def test_a_flight_ends_with_its_scene(ctl, client):
    street(client)
    with ctl.spawn("fly", "s", "--from", "0,0,0", "--to", "1,0,0", "--steps", 900) as flight:
        assert "snapshot of 3 roots" in flight.stdout.readline()
        client.call("scene.drop", scene="s")
        assert flight.wait(TIMEOUT) == 1
        assert "the view was closed (dropped)" in flight.stderr.read()


FLIGHT = ["fly", "s", "--from", "0,0,0", "--to", "1,0,0", "--steps", 9000, "--name", "pilot"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGPIPE])
def test_an_interrupted_flight_closes_its_view(ctl, client, number):
    street(client)
    with ctl.spawn(*FLIGHT, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as flight:
        flight.stdout.readline()
        if number == signal.SIGPIPE:
            flight.stdout.close()
            client.call("scene.register", scene="s", remove=["/a"])
        else:
            flight.send_signal(number)
        assert (flight.wait(TIMEOUT), flight.stderr.read()) == (-number, "")
    assert client.call("scene.list")[0]["names"] == []


def test_an_interrupted_flight_does_not_wait_for_a_silent_daemon(ctl, daemon, client):
    street(client)
    with ctl.spawn(*FLIGHT, "--timeout", 0) as flight:
        flight.stdout.readline()
        with daemon.paused():
            flight.terminate()
            assert flight.wait(TIMEOUT) == -signal.SIGTERM


def test_an_interrupted_bench_closes_its_views(ctl, client):
    street(client)
    with ctl.spawn("bench", "s", "--connections", 2, "--rate", 50, "--seconds", 60) as bench:
        wait_until(lambda: client.call("stats")["cameras"] > 2)
        bench.terminate()
        assert bench.wait(TIMEOUT) == -signal.SIGTERM
    stats = client.call("stats")
    assert (stats["views"], stats["lost_views"]) == (0, 0)


@pytest.mark.parametrize(
    "line",
    [
        "eval s.json --position 0,0,0",
        "evaluate s --position 0,0,0",
        "explain s /a --position 0,0,0",
        "fly s --from 0,0,0 --to 1,0,0 --steps 1",
        "bench s --connections 1 --seconds 0.01",
        "bench s --connections 1 --seconds 0.01 --position 0,0,0",
    ],
)
def test_a_domain_that_the_scene_lacks_is_noted(ctl, tmp_path, line):
    scene = {"roots": [root("/a", heuristics=[NEAR | {"domain": "physics"}, NEAR])]}
    ctl("publish", save(tmp_path / "s.json", scene))
    notes = ctl.run(*line.split(), "--domains", "physcis,imaging,Physics", cwd=tmp_path)[1]
    assert notes.splitlines() == [
        f'lodctl: note: no heuristic of this scene has the domain "{domain}"; '
        "its domains are imaging, physics"
        for domain in ("physcis", "Physics")
    ]


def test_watch(ctl, client):
    street(client)
    view = client.open_view("s", name="hero")
    client.look(view, [0, 0, 0], seq=1)
    with ctl.spawn("watch", "hero", "--scene", "s", "--json") as watcher:
        assert json.loads(watcher.stdout.readline())["lods"] == [0, 1, 2]
        client.look(view, [-8, 0, 0], seq=2)
        change = json.loads(watcher.stdout.readline())
        client.call("view.close", view=view)
        assert watcher.wait(TIMEOUT) == 0
    assert (change["seq"], change["roots"], change["lods"]) == (2, ["/b"], [2])
    assert 'no view named "hero"' in ctl.failure("watch", "hero")


def test_explain(ctl, client):
    client.call("scene.register", scene="s", **SCENE)
    assert ctl("explain", "s", "/a", "--position", "0,0,30", "--bias", 2).splitlines()[:4] == [
        "/a",
        "  selection  1",
        "  because of the heuristic near",
        "  metric     15, at bias 2 and before hysteresis",
    ]
    assert "its parent" in ctl("explain", "s", 7, "--position", "0,0,30")
    assert "default_index" in ctl("explain", "s", 7, "--position", "0,0,0")
    forced = ctl("explain", "s", "/a", "--position", "0,0,0", "--override", "/=1")
    assert "the view's override at /: indexedLOD 1" in forced

    view = client.open_view("s", name="hero")
    client.look(view, [0, 0, 15])
    expected = client.call("view.explain", view=view, root="/a")
    assert ctl.json("explain", "--view", "hero", "/a") == expected
    assert "/z" in ctl.failure("explain", "--view", "hero", "/z")


def test_stats(ctl, client):
    street(client)
    assert ctl.json("stats").keys() == client.call("stats").keys()
    assert re.search(r"^roots +3$", ctl("stats"), re.MULTILINE)


def test_bench_counts_what_the_daemon_does(ctl, client):
    heap(client, 10)
    result = ctl.json("bench", "s", "--connections", 3, "--views", 2, "--seconds", 0.3)
    stats = client.call("stats")
    assert 0 < result["cameras"] < stats["cameras"]
    assert 0 < result["updates"] <= result["cameras"] + 3
    assert list(result["latency_us"].values()) == sorted(result["latency_us"].values())
    assert (result["views"], stats["views"]) == (6, 0)
    assert 'no scene named "t"' in ctl.failure("bench", "t", "--position", "0,0,0")


def test_bench_at_a_rate_over_websocket(start):
    daemon = start("--http", "127.0.0.1:0")
    street(daemon.connect())
    options = "--position 0,0,0 --connections 4 --rate 50 --seconds 0.3"
    result = Lodctl(f"ws://{daemon.http}").json("bench", "s", *options.split())
    assert 0 < result["cameras"] <= 200 * result["seconds"] + 8
