"""The libraries alone on Linux: static, with TLS, and as a part of another project."""

from pathlib import Path

import pytest
from harness import Daemon
from toolchains import CHECKOUT, Toolchain, run

LINUX = Toolchain("linux", "cc")

PARENT = """
cmake_minimum_required(VERSION 3.22)
project(game LANGUAGES C)
set(LOD_LIBRARIES_ONLY ON)
add_subdirectory("{checkout}" lodd)
add_executable(game "{checkout}/tests/consumer/consumer.c")
target_link_libraries(game PRIVATE lod::client)
"""


@pytest.fixture(scope="module")
def game() -> Path:
    source = LINUX.folder / "parent"
    source.mkdir(parents=True, exist_ok=True)
    (source / "CMakeLists.txt").write_text(PARENT.format(checkout=CHECKOUT))
    return LINUX.build(source, "game")


@pytest.fixture(scope="module")
def prefix(game: Path) -> Path:
    run("cmake", "--install", game, "--prefix", LINUX.folder / "static")
    return LINUX.folder / "static"


def test_as_a_subdirectory(game: Path, daemon: Daemon) -> None:
    assert run(game / "game", daemon.address) == "level 1\nping ok\n"
    assert "does not speak TLS" in run(game / "game", f"tls://{daemon.address}", status=1)


def test_installed(prefix: Path, daemon: Daemon) -> None:
    assert run(LINUX.build_consumer(prefix) / "consumer", daemon.address) == "level 1\nping ok\n"


@pytest.mark.parametrize("name", ["liblod.a", "liblodclient.a"])
def test_a_static_library_takes_no_name_from_the_program(prefix: Path, name: str) -> None:
    names = run("nm", "--extern-only", "--defined-only", "-j", prefix / "lib" / name).split()
    assert names and [name for name in names if not name.startswith("lod_")] == []
