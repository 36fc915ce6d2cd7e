"""lodd's command line, its choice of listeners and of a state directory, and --check."""

import os
import re
import signal
import socket
import subprocess

import pytest
from harness import TIMEOUT, Daemon
from operating import CITY, failure, lodd, token, trees, write


def test_help_and_version():
    result = lodd("--help", "--nonsense")
    assert (result.returncode, result.stderr) == (0, "")
    assert "--scene NAME=FILE" in result.stdout
    assert re.fullmatch(r"lodd \d+\.\d+\.\d+\n", lodd("--version").stdout)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--lissen", "x"], 'unknown option "--lissen"'),
        (["-xy"], 'unknown option "-xy"'),
        (["--config"], 'a value must follow "--config"'),
        (["--config", "a", "--config", "b"], "--config takes one path"),
        (["--state-dir", ""], "--state-dir takes one path"),
        (["city.yaml"], 'unexpected argument "city.yaml"'),
        (["--scene", "city.yaml"], "--scene takes NAME=FILE"),
        (["--scene", "a=x", "--scene", "a=y"], "--scene repeats a name"),
        (["--in-memory", "--state-dir", "d"], "cannot go with"),
        (["--log-level", "loud\x1b[2J"], r'not "loud\x1b[2J"'),
    ],
)
def test_bad_command_line(arguments, message):
    result = lodd("--check", *arguments)
    assert result.returncode == 2
    assert message in result.stderr


def test_default_listeners(start):
    for port in (7461, 7462):
        try:
            socket.create_server(("127.0.0.1", port)).close()
        except OSError:
            pytest.skip(f"port {port} is in use")
    daemon = start(listen=None)
    assert (daemon.addresses, daemon.http) == (["127.0.0.1:7461"], "127.0.0.1:7462")


def test_any_listener_turns_both_defaults_off(start):
    assert start().http is None
    assert start("--http", "127.0.0.1:0", listen=None).addresses == []


def test_options_prevail_over_the_file(start, tmp_path):
    one, two = write(tmp_path / "1.yaml", trees(a=0)), write(tmp_path / "2.yaml", trees(a=0, b=0))
    config = {
        "listen": "unix:unused.sock",
        "state_dir": "unused",
        "scenes": {"kept": one, "replaced": "absent.yaml"},
    }
    daemon = start("--scene", f"replaced={two}", "--scene", f"added={one}", config=config)
    scenes = {each["scene"]: each["roots"] for each in daemon.connect().call("scene.list")}
    assert scenes == {"kept": 1, "replaced": 2, "added": 1}
    assert not list(tmp_path.glob("unused*"))


def test_port_in_use():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        log = failure("--in-memory", "--http", "127.0.0.1:0", "--listen", address)
        assert address in log and "in use" in log
        assert lodd("--check", "--listen", address).stdout == "ok\n"


def test_check_leaves_nothing_behind(tmp_path):
    arguments = ["--listen", "unix:s", "--state-dir", "state", "--scene", f"city={CITY}"]
    result = lodd("--check", *arguments, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (0, "ok\n")
    assert not list(tmp_path.iterdir())


def test_it_ends_with_a_scene_that_takes_long_to_free(tmp_path):
    """No worker thread has started in either case."""
    write(tmp_path / "a.yaml", trees(**{f"tree{i}": i for i in range(5000)}))
    assert lodd("--check", "--scene", "a=a.yaml", cwd=tmp_path).stdout == "ok\n"
    scenes = ["--scene", "a=a.yaml", "--scene", "b=b.yaml"]
    write(tmp_path / "b.yaml", "roots: [{path: /A, items: 2, heuristics: [tre]}]")
    assert "no heuristic" in failure("--in-memory", "--listen", "unix:s", *scenes, cwd=tmp_path)


def test_check_names_line_and_column_in_each_scene(tmp_path):
    write(tmp_path / "a.yaml", "roots:\n  - path: /A\n    items: 2\n    positon: [0, 0, 0]\n")
    write(tmp_path / "b.yaml", "roots:\n  - {path: /A, items: 2, position: [0, .nan, 0]}\n")
    log = failure("--check", "--scene", "a=a.yaml", "--scene", "b=b.yaml", cwd=tmp_path)
    assert re.search(r"a\.yaml:4:\d+: .*positon", log)
    assert "b.yaml:2:40: roots[0].position[1]" in log


def test_check_finds_what_only_the_engine_can(tmp_path):
    write(tmp_path / "a.yaml", "roots:\n  - path: /A\n    items: 2\n    heuristics: [tre]\n")
    log = failure("--check", "--scene", f"city={CITY}", "--scene", "a=a.yaml", cwd=tmp_path)
    assert 'a.yaml:4:18: roots[0].heuristics[0]: no heuristic named "tre"' in log


@pytest.mark.parametrize("mode", ["--check", "--in-memory"])
@pytest.mark.parametrize("listener", [("--listen", "0.0.0.0:0"), ("--http", "[::]:0")])
def test_unsafe_listener(tmp_path, mode, listener):
    for config, lacking in [
        ({}, 'needs "tokens" and "tls"'),
        ({"tokens": [token(tmp_path)]}, 'needs "tls"'),
        ({"tls_proxy": True}, 'needs "tokens"\n'),
    ]:
        log = failure(mode, *listener, "--config", write(tmp_path / "lodd.yaml", config))
        assert f"{listener[1]} reaches beyond loopback" in log and lacking in log


def test_a_proxy_and_tokens_make_a_listener_safe(tmp_path):
    config = {"listen": "0.0.0.0:0", "tokens": [token(tmp_path)], "tls_proxy": True}
    assert lodd("--check", "--config", write(tmp_path / "lodd.yaml", config)).stdout == "ok\n"


@pytest.mark.parametrize(
    ("arguments", "variables", "expected"),
    [
        (["--state-dir", "flag"], {"STATE_DIRECTORY": "@/unit"}, "flag"),
        ([], {"STATE_DIRECTORY": "@/unit:@/second", "XDG_STATE_HOME": "@/xdg"}, "unit"),
        ([], {"XDG_STATE_HOME": "@/xdg"}, "xdg/lodd"),
        ([], {"XDG_STATE_HOME": "relative"}, "home/.local/state/lodd"),
        (["--in-memory"], {"STATE_DIRECTORY": "@/unit"}, None),
    ],
)
def test_state_directory(tmp_path, arguments, variables, expected):
    top = tmp_path / "top"
    top.mkdir()
    variables = {"HOME": "@/home", "STATE_DIRECTORY": "", "XDG_STATE_HOME": ""} | variables
    env = os.environ | {name: value.replace("@", str(top)) for name, value in variables.items()}
    daemon = Daemon([*arguments, "--listen", "127.0.0.1:0"], tmp_path / "log", env=env, cwd=top)
    try:
        daemon.wait_until_ready()
        daemon.connect().call("scene.register", scene="s", **trees(a=0))
    finally:
        daemon.close()
    folders = {path.parent for path in top.rglob("*") if path.is_file()}
    assert folders == ({top / expected} if expected else set())


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_signals_stop_it_cleanly(start, tmp_path, number):
    path = tmp_path / "lodd.sock"
    daemon = start("--http", "127.0.0.1:0", listen=f"unix:{path}")
    client = daemon.connect()
    client.call("ping")
    daemon.process.send_signal(number)
    daemon.process.send_signal(number)
    assert [message[1] for message in client.read_to_end()] == ["shutdown"]
    client.close()
    assert daemon.process.wait(TIMEOUT) == 0
    assert not path.exists()


def test_closed_standard_streams(start):
    daemon = start(prefix=["sh", "-c", 'exec "$@" <&- >&-', "sh"])
    assert os.readlink(f"/proc/{daemon.process.pid}/fd/1") == "/dev/null"
    assert daemon.connect().call("scene.list") == []


def test_the_example_city(start):
    client = start("--scene", f"city={CITY}").connect()
    view = client.open_view("city")
    near = client.look(view, [-210, 2, -105])
    assert (near["/Mills"], near["/Mills/streets/B3"], near["/Market"]) == (0, 0, 1)
    assert "/Market/streets/B3" not in near
    assert client.look(view, [300, 2, 0])["/Mills/streets/B3"] is None


@pytest.mark.parametrize("keep", [None, "disk", "memory"])
def test_a_daemon_in_memory_lists_no_scene_as_on_disk(client, keep):
    client.call("scene.register", scene="registered", keep=keep)
    for again in ("disk", "memory"):
        client.call("scene.register", scene="registered", keep=again)
    client.call("scene.register", scene="staged", keep="connection")
    client.call("scene.replace", scene="replaced", keep=keep, **{"from": "staged"})
    assert [each["keep"] for each in client.call("scene.list")] == ["memory", "memory"]


UNIT = "0::/a.slice/lodd.service\n"
LEGACY = "5:cpu:/other\n4:memory:/box\n0::/box\n"


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        (UNIT, {"a.slice/lodd.service/memory.max": 400 << 20, "a.slice/memory.max": "max"}),
        (UNIT, {"a.slice/lodd.service/memory.max": 800 << 20, "a.slice/memory.max": 400 << 20}),
        (UNIT, {"a.slice/lodd.service/memory.high": 400 << 20, "b.slice/memory.max": 1 << 20}),
        ("0::/\n", {"memory.max": 400 << 20}),
        (LEGACY, {"memory/box/memory.limit_in_bytes": 400 << 20}),
        (LEGACY, {"memory/memory.limit_in_bytes": 400 << 20}),
    ],
)
def test_the_memory_limit_follows_the_cgroup(start, tmp_path, groups, files):
    for name, limit in files.items():
        write(tmp_path / "cgroup" / name, f"{limit}\n")
    write(tmp_path / "groups", groups)
    mount = 'mount --bind "$0/cgroup" /sys/fs/cgroup && mount --bind "$0/groups" /proc/$$/cgroup'
    prefix = [
        "unshare",
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        f'{mount} && exec "$@"',
        tmp_path,
    ]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode != 0:
        pytest.skip("a made-up cgroup needs a mount namespace")
    client = start(prefix=prefix).connect()
    assert client.call("hello", protocol=1)["limits"]["memory"] == 300 << 20
