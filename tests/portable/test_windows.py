"""The libraries as MinGW builds them, run under Wine against a daemon on Linux."""

import os
import platform
import re
import shlex
import socket
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from harness import Daemon
from toolchains import CHECKOUT, MINGW, WORK, check_tls_compiles, run, windows

WINDOWS = windows()
BUILD = WINDOWS.folder / "lod"
Wine = Callable[..., str]


@pytest.fixture(scope="module")
def prefixes() -> dict[str, Path]:
    WINDOWS.build_dependencies()
    return {
        "static": WINDOWS.install_lod(
            "static", "-DLOD_TLS=OFF", "-DBUILD_TESTING=OFF", flags="-O1"
        ),
        "shared": WINDOWS.install_lod("shared", "-DLOD_TLS=OFF", "-DBUILD_TESTING=ON", flags="-O1"),
    }


@pytest.fixture(scope="module")
def wine(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Wine]:
    if platform.machine() != "x86_64":
        pytest.skip("Wine runs these programs only on x86-64")
    folders = [WINDOWS.folder / "shared/bin", WINDOWS.dependencies / "bin", f"/usr/{MINGW}/lib"]
    env = {
        "WINEPREFIX": str(WORK / "wine"),
        "WINEPATH": ";".join(map(str, folders)),
        "WINEDEBUG": "-all",
        # No offer to download .NET or a browser, no menu entries, and no debugger after a crash.
        "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=",
        "DISPLAY": "",
    }
    (WORK / "wine").mkdir(exist_ok=True)
    # Wine's services would hold the output of whichever program started them.
    log = tmp_path_factory.mktemp("wine") / "boot.log"
    try:
        with log.open("w") as output:
            for command in ["wineserver", "--persistent=600"], ["wine", "wineboot"]:
                subprocess.run(
                    command, env=os.environ | env, stdout=output, stderr=output, check=True
                )
        yield lambda *command, status=0: run("wine", *command, env=env, status=status)
    finally:
        run("wineserver", "--kill", env=env)  # that of our own prefix


ENGINE_TESTS = sorted(path.stem for path in (CHECKOUT / "tests/unit/engine").glob("*_test.c"))


@pytest.mark.parametrize("name", ENGINE_TESTS)
def test_the_engine(prefixes: dict[str, Path], wine: Wine, name: str) -> None:
    assert "PASSED" in wine(BUILD / "bin" / f"{name}.exe")


def test_every_call_of_the_client(prefixes: dict[str, Path], wine: Wine, daemon: Daemon) -> None:
    assert "PASSED" in wine(BUILD / "bin" / "client_test.exe", daemon.address)


@pytest.mark.parametrize("kind", ["static", "shared"])
def test_linking_by_cmake(prefixes: dict[str, Path], wine: Wine, daemon: Daemon, kind: str) -> None:
    consumer = WINDOWS.build_consumer(prefixes[kind]) / "consumer.exe"
    assert wine(consumer, daemon.address) == "level 1\nping ok\n"


@pytest.fixture(scope="module")
def consumer(prefixes: dict[str, Path]) -> Path:
    env = WINDOWS.environment(prefixes["static"])
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "lodclient", env=env))
    program = WINDOWS.folder / "consumer.exe"
    run(WINDOWS.compiler, CHECKOUT / "tests/consumer/consumer.c", *flags, "-o", program)
    return program


def test_linking_by_pkg_config(consumer: Path, wine: Wine, daemon: Daemon) -> None:
    assert wine(consumer, daemon.address.replace("127.0.0.1", "localhost")).endswith("ping ok\n")


def test_a_refused_connection(consumer: Path, wine: Wine) -> None:
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        output = wine(consumer, address, status=1)
    assert re.search(f"cannot connect to {address}: .*(refused|10061)", output)


def test_tls_is_refused_by_a_build_without_it(consumer: Path, wine: Wine, daemon: Daemon) -> None:
    assert "built without TLS" in wine(consumer, f"tls://{daemon.address}", status=1)


def test_tls_compiles() -> None:
    check_tls_compiles(WINDOWS)


@pytest.mark.parametrize("name", ["liblod", "liblodclient"])
def test_a_dll_exports_what_linux_does_and_needs_only_windows(
    prefixes: dict[str, Path], name: str
) -> None:
    dump = run(f"{MINGW}-objdump", "-p", prefixes["shared"] / "bin" / f"{name}.dll")
    linux = Path(os.environ["LOD_BUILD_DIR"]) / "lib" / f"{name}.so"
    exports = re.findall(
        r"\] .*?(\w+)$", dump.split("Name Pointer] Table")[1].split("\n\n")[0], re.M
    )
    assert set(exports) == set(run("nm", "-D", "--defined-only", "-j", linux).split())
    needed = set(re.findall(r"DLL Name: (\S+)\.dll", dump))
    assert {dll.lower() for dll in needed} <= {"kernel32", "msvcrt", "ws2_32", "bcrypt", "liblod"}
