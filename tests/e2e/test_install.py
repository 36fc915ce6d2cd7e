"""What `cmake --install` and the .deb put in place, used from outside the checkout."""

import gzip
import json
import os
import re
import shlex
import shutil
import subprocess

import pytest
from harness import CHECKOUT, program, wait_until
from operating import run, write

pytestmark = pytest.mark.plain

BUILD = program("lodd").parents[1]
CONSUMER = CHECKOUT / "tests" / "consumer"
PIXAR_EXAMPLE = CHECKOUT.parent / "shared" / "usd" / "example.yaml"
UNITS = ["lodd.service", "lodd.socket", "lodd-http.socket"]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    path = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", path)
    return path


@pytest.fixture
def start_installed(start, prefix, monkeypatch):
    monkeypatch.setenv("LOD_BUILD_DIR", str(prefix))
    return start


def test_linking_by_pkg_config(prefix, start_installed, tmp_path):
    folder = next(prefix.rglob("lod.pc")).parent
    flags = run("pkg-config", "--cflags", "--libs", "lodclient", env={"PKG_CONFIG_PATH": folder})
    run("cc", CONSUMER / "consumer.c", *shlex.split(flags), cwd=tmp_path)
    env = {"LD_LIBRARY_PATH": folder.parent}
    assert run(tmp_path / "a.out", start_installed().address, env=env) == "level 1\nping ok\n"


def test_linking_by_cmake(prefix, start_installed, tmp_path):
    run("cmake", "-S", CONSUMER, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    assert run(tmp_path / "consumer", start_installed().address) == "level 1\nping ok\n"


def test_the_example_plugin(prefix, start_installed, tmp_path):
    source = shutil.copytree(CHECKOUT / "examples" / "plugin", tmp_path / "plugin")
    run("cmake", "-S", source, "-B", source / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", source / "build")
    for plugins, upstairs in [(["plugin/build/weighted_distance.so"], 1), ([], 0)]:
        config = {"plugins": plugins, "scenes": {"floors": "plugin/floors.yaml"}}
        client = start_installed(config=config).connect()
        selections = client.look(client.open_view("floors"), [0, 0, 0])
        assert selections == {"/Office/Ground/Desk": 0, "/Office/Upstairs/Desk": upstairs}
        kept = client.call("scene.get", scene="floors")["heuristics"]["indoors"]
        assert (kept["type"], kept["weights"]) == ("weighted_distance", [1, 5, 1])


@pytest.mark.parametrize("language", ["c", "c++"])
def test_each_header_stands_alone(prefix, language):
    headers = sorted((prefix / "include" / "lod").iterdir())
    assert len(headers) == len(list((CHECKOUT / "include" / "lod").iterdir()))
    run("gcc", "-fsyntax-only", "-Wall", "-Werror", f"-I{prefix}/include", "-x", language, *headers)


def test_the_libraries_export_only_their_api(prefix):
    headers = "".join(path.read_text() for path in (prefix / "include" / "lod").iterdir())
    libraries = list(prefix.rglob("liblod*.so"))
    assert len(libraries) == 2
    for library in libraries:
        symbols = run("nm", "-D", "--defined-only", "-j", library).split()
        assert symbols and [name for name in symbols if f"{name}(" not in headers] == []


@pytest.mark.skipif(not PIXAR_EXAMPLE.exists(), reason="Pixar's example is not beside the checkout")
def test_pixars_example(start_installed):
    client = start_installed("--scene", f"example={PIXAR_EXAMPLE}").connect()
    selections = client.look(client.open_view("example", blend=True), [-17.5, 0, 0])
    assert selections["/Scene/Buildings/Building2/Geom"] == 1.5


def test_installing_again_keeps_the_configuration(prefix):
    config = write(prefix / "etc" / "lodd" / "lodd.yaml", "threads: 1\n")
    run("cmake", "--install", BUILD, "--prefix", prefix)
    assert config.read_text() == "threads: 1\n"


def test_the_units_verify(prefix):
    paths = [prefix / "lib" / "systemd" / "system" / unit for unit in UNITS]
    assert f"ExecStart={prefix}/bin/lodd --config {prefix}/etc/" in paths[0].read_text()
    verify = shlex.join(["systemd-analyze", "verify", *map(str, paths)])
    assert run("sh", "-c", f"{verify} 2>&1", env={"MANPATH": prefix / "share" / "man"}) == ""


def test_the_service_is_confined(prefix):
    unit = prefix / "lib" / "systemd" / "system" / "lodd.service"
    report = run("systemd-analyze", "security", "--offline=true", unit)
    assert float(re.search(r"exposure level for lodd.service: ([\d.]+)", report)[1]) <= 1.5


@pytest.mark.parametrize(("name", "page"), [("lodd", "lodd.8"), ("lodctl", "lodctl.1")])
def test_the_manual_has_every_option(name, page):
    usage = run(program(name), "--help")
    for command in re.findall(r"(?m)^  ([a-z]+)  ", usage):
        usage += f"\n{command} " + run(program(name), command, "--help")
    manual = (CHECKOUT / "packaging" / "man" / page).read_text().replace("\\-", "-")
    assert {word for word in re.findall(r"--[a-z-]+", usage) if word not in manual} == set()


def test_a_build_without_tests_needs_only_c_libraries(tmp_path):
    options = ["-DBUILD_TESTING=OFF", "-DLOD_SYSTEMD=OFF", "-DLOD_MAP=OFF", "-DLOD_WERROR=ON"]
    run("cmake", "-S", CHECKOUT, "-B", tmp_path, "-G", "Ninja", *options)
    cache = (tmp_path / "CMakeCache.txt").read_text()
    assert not re.search("(?im)^(cmocka|python|node|npm|systemd_|cmake_cxx_compiler)", cache)
    commands = json.loads((tmp_path / "compile_commands.json").read_text())
    (entry,) = [each for each in commands if each["file"].endswith("lodd/systemd.c")]
    run(*shlex.split(entry["command"]), cwd=entry["directory"])


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deb")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder, cwd=folder, umask=0o077)
    (path,) = folder.glob("lodd_*.deb")
    run("dpkg-deb", "--raw-extract", path, folder / "root")
    return path, folder / "root"


def test_the_package_is_whole(deb):
    path, root = deb
    depends = run("dpkg-deb", "--field", path, "Depends")
    for library in ["uv1", "msgpack", "yaml", "sqlite3", "ssl", "systemd", "websockets-evlib-uv"]:
        assert f"lib{library}" in depends
    assert "libcurl4" in depends and "zlib1g" in depends and "libpq5" in depends
    assert "-dev" not in depends

    for line in run("dpkg-deb", "--contents", path).splitlines():
        assert re.match(r"(-rw-r--r--|[-d]rwxr-xr-x|lrwxrwxrwx) root/root .* \./(usr|etc)/", line)
    assert (root / "DEBIAN" / "conffiles").read_text() == "/etc/lodd/lodd.yaml\n"
    run("promtool", "check", "rules", root / "usr/share/lodd/alerts.yaml")
    units = [(root / "usr/lib/systemd/system" / unit).read_text() for unit in UNITS]
    assert "ExecStart=/usr/bin/lodd --config /etc/lodd/lodd.yaml " in units[0]
    for page in ["man1/lodctl.1.gz", "man5/lodd.yaml.5.gz", "man8/lodd.8.gz"]:
        assert b".TH" in gzip.decompress((root / "usr/share/man" / page).read_bytes())


def test_lintian_finds_no_error(deb):
    run("lintian", "--allow-root", "--fail-on", "error", deb[0])


def settings_of(unit):
    return dict(re.findall(r"(?m)^(\w+)=(.*)", unit.read_text()))


def test_the_service_has_a_real_state_directory_and_needs_no_free_space(deb):
    service = settings_of(deb[1] / "usr/lib/systemd/system/lodd.service")
    assert service["User"] == "lodd" and not service.keys() & {"DynamicUser", "PrivateDevices"}


def test_the_scripts_leave_starting_and_stopping_to_the_policy(deb):
    scripts = "".join(path.read_text() for path in (deb[1] / "DEBIAN").glob("p*"))
    assert set(re.findall(r"systemctl (.*) \|\|", scripts)) == {
        "--system daemon-reload",
        "--system disable lodd.service",
    }
    assert re.findall(r"deb-systemd-invoke (\S+)", scripts) != []


@pytest.fixture
def sandbox(deb, tmp_path):
    """A prefix for commands that gives them their own /etc and /run, and the package's files."""
    etc = shutil.copytree(deb[1] / "etc", tmp_path / "etc")
    write(etc / "passwd", "root:x:0:0::/root:/bin/sh\n")
    write(etc / "group", "root:x:0:\n")
    mounts = [
        f"mount --bind {etc} /etc",
        "mount -t tmpfs none /run",
        f"mount --bind {deb[1]}/usr/lib/sysusers.d /usr/lib/sysusers.d",
    ]
    prefix = ["unshare", "--mount", "sh", "-c", " && ".join([*mounts, 'exec "$@"']), "sh"]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode != 0:
        pytest.skip("making a user in a mount namespace needs root")
    return prefix


def test_the_installed_service_is_closed(deb, sandbox, start, monkeypatch, tmp_path):
    units = deb[1] / "usr/lib/systemd/system"
    run(*sandbox, deb[1] / "usr/libexec/lodd/setup")
    token = tmp_path / "etc/lodd/admin.token"
    secret = token.read_text().strip()
    assert re.fullmatch("[0-9a-f]{64}", secret)
    assert run(*sandbox, "stat", "-c", "%U:%G %a", "/etc/lodd/admin.token") == "root:lodd 640\n"
    socket = settings_of(units / "lodd.socket")
    assert (socket["SocketGroup"], socket["SocketMode"]) == ("lodd", "0660")
    run(*sandbox, deb[1] / "usr/libexec/lodd/setup")
    assert token.read_text().strip() == secret

    monkeypatch.setenv("LOD_BUILD_DIR", str(deb[1] / "usr"))
    service = settings_of(units / "lodd.service")
    daemon = start(*shlex.split(service["ExecStart"])[1:], prefix=sandbox)
    client = daemon.connect()
    assert client.refusal("scene.list").code == "unauthorized"
    client.call("hello", protocol=1, token=secret)
    client.call("stats")

    run(*shlex.split(service["ExecReload"]), env={"MAINPID": str(daemon.process.pid), "PATH": ""})
    wait_until(lambda: "reloaded" in daemon.log)


@pytest.mark.parametrize(("module", "old"), [("libuv", "1.43.0"), ("libwebsockets", "4.0.20")])
def test_a_library_that_is_too_old_is_named(tmp_path, module, old):
    write(tmp_path / f"{module}.pc", f"Name: {module}\nDescription: old\nVersion: {old}\n")
    options = ["-DBUILD_TESTING=OFF", "-DLOD_MAP=OFF"]
    command = ["cmake", "-S", CHECKOUT, "-B", tmp_path / "build", *options]
    env = os.environ | {"PKG_CONFIG_PATH": str(tmp_path)}
    result = subprocess.run(command, env=env, capture_output=True, text=True)
    assert result.returncode != 0
    assert re.search(f"needs {module} [0-9.]+ or later, and this system has {old}", result.stderr)


def test_the_main_job_from_the_package(deb, start, monkeypatch, tmp_path):
    root = deb[1]
    monkeypatch.setenv("LOD_BUILD_DIR", str(root / "usr"))
    city = root / "usr/share/lodd/city.yaml"
    arguments = ("--config", root / "etc/lodd/lodd.yaml")
    daemon = start(*arguments, state_dir=tmp_path / "state")
    run(program("lodctl"), "publish", city, "--scene", "city", "--address", daemon.address)
    daemon.stop()

    client = start(*arguments, state_dir=tmp_path / "state").connect()
    selections = client.look(client.open_view("city"), [-200, 2, 0])
    expected = run(program("lodctl"), "eval", city, "--position", "-200,2,0", "--json")
    assert len(selections) > 100 and selections == json.loads(expected)
