"""Builds for Windows and macOS from Linux, with what `./dev test portable` installs."""

import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
TOOLBOX = CHECKOUT / "build-tools"
WORK = CHECKOUT / "build-portable"  # kept, so that a second run is quick
ZIG = TOOLBOX / "zig" / "ziglang" / "zig"
MINGW = "x86_64-w64-mingw32"

# Debian's source packages, and how to build no more of each than the library.
SOURCES = {
    "msgpack-c": "-DMSGPACK_BUILD_TESTS=OFF -DMSGPACK_BUILD_EXAMPLES=OFF -DBUILD_SHARED_LIBS=OFF "
    "-DMSGPACK_ENABLE_SHARED=OFF -DCMAKE_CXX_COMPILER_FORCED=ON",  # only its tests are C++
    "cmocka": "-DWITH_EXAMPLES=OFF -DCMAKE_SHARED_LINKER_FLAGS=-static-libgcc",
    "jansson": "-DJANSSON_WITHOUT_TESTS=ON -DJANSSON_EXAMPLES=OFF -DJANSSON_BUILD_DOCS=OFF",
}


def run(*command: object, env: dict[str, str] | None = None, status: int = 0) -> str:
    """Gives what a command printed, on either stream."""
    result = subprocess.run(
        list(map(str, command)),
        env=os.environ | {"ZIG_GLOBAL_CACHE_DIR": str(WORK / "zig-cache")} | (env or {}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
    )
    assert result.returncode == status, f"{result.args} gave {result.returncode}:\n{result.stdout}"
    return result.stdout


def link(path: Path, target: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.is_symlink():
        path.symlink_to(target)


@dataclass
class Toolchain:
    name: str
    compiler: str
    options: list[str] = field(default_factory=list)
    sources: tuple[str, ...] = ()

    @property
    def folder(self) -> Path:
        return WORK / self.name

    @property
    def dependencies(self) -> Path:
        return self.folder / "dependencies"

    def environment(self, *prefixes: Path) -> dict[str, str]:
        """For pkg-config, which must not offer Linux's libraries to another system."""
        folders = ":".join(f"{prefix}/lib/pkgconfig" for prefix in (*prefixes, self.dependencies))
        return {"PKG_CONFIG_LIBDIR" if self.options else "PKG_CONFIG_PATH": folders}

    def build(self, source: Path, name: str, *options: str, flags: str = "-O0") -> Path:
        build = self.folder / name
        common = [
            "-GNinja",
            f"-DCMAKE_C_COMPILER={self.compiler}",
            "-DCMAKE_BUILD_TYPE=None",
            f"-DCMAKE_C_FLAGS={flags}",
            f"-DCMAKE_PREFIX_PATH={self.dependencies}",
        ]
        run("cmake", "-S", source, "-B", build, *common, *self.options, *options,
            env=self.environment())  # fmt: skip
        run("cmake", "--build", build, "--parallel", os.cpu_count(), "--", "-k0", "--quiet")
        return build

    def build_dependencies(self) -> None:
        prefix = self.dependencies
        link(prefix / "include" / "xxhash.h", Path("/usr/include/xxhash.h"))
        # Some of their .pc files are right only if these are absolute.
        places = {"PREFIX": prefix, "LIBDIR": prefix / "lib", "INCLUDEDIR": prefix / "include"}
        options = [f"-DCMAKE_INSTALL_{name}={path}" for name, path in places.items()]
        for name in self.sources:
            (source,) = (TOOLBOX / "sources").glob(f"{name}-*/")
            build = self.build(source, name, *options, *SOURCES[name].split())
            run("cmake", "--install", build)

    def install_lod(self, kind: str, *options: str, flags: str = "-O0") -> Path:
        """Gives the prefix. Both kinds of library are made from the same objects."""
        shared = f"-DBUILD_SHARED_LIBS={kind == 'shared'}"
        build = self.build(CHECKOUT, "lod", "-DLOD_WERROR=ON", shared, *options, flags=flags)
        prefix = self.folder / kind
        run("cmake", "-E", "rm", "-rf", prefix)
        run("cmake", "--install", build, "--prefix", prefix)
        return prefix

    def build_consumer(self, prefix: Path) -> Path:
        source = CHECKOUT / "tests" / "consumer"
        return self.build(source, f"{prefix.name}-consumer", f"-Dlod_DIR={prefix}/lib/cmake/lod")


def windows() -> Toolchain:
    options = ["-DCMAKE_SYSTEM_NAME=Windows", "-DCMAKE_SYSTEM_PROCESSOR=AMD64"]
    return Toolchain("windows", f"{MINGW}-gcc-win32", options, tuple(SOURCES))


def macos(processor: str, *sources: str) -> Toolchain:
    name = f"macos-{processor}"
    target = processor.replace("arm64", "aarch64") + "-macos"
    tools = WORK / name / "tools"
    tools.mkdir(parents=True, exist_ok=True)
    commands = {"cc": f"cc -target {target} -fno-sanitize=all -g0", "ar": "ar", "ranlib": "ranlib"}
    if processor == "x86_64":
        commands["cc"] += " -mevex512"  # to Zig, -mavx512f does not imply it
    for tool, command in commands.items():
        (tools / tool).write_text(f'#!/bin/sh\nexec "{ZIG}" {command} "$@"\n')
        (tools / tool).chmod(0o755)
    options = [
        "-DCMAKE_SYSTEM_NAME=Darwin",
        f"-DCMAKE_SYSTEM_PROCESSOR={processor}",
        f"-DCMAKE_AR={tools}/ar",
        f"-DCMAKE_RANLIB={tools}/ranlib",
        # Apple's tool is not needed if a library is built as it will be installed.
        "-DCMAKE_INSTALL_NAME_TOOL=/bin/false",
        "-DCMAKE_BUILD_WITH_INSTALL_RPATH=ON",
    ]
    return Toolchain(name, str(tools / "cc"), options, sources)


def check_tls_compiles(toolchain: Toolchain) -> None:
    """Debian has no OpenSSL for other systems, so this is against the headers of Linux's."""
    headers = toolchain.folder / "openssl-headers"
    for header in Path("/usr/include").glob("openssl/*.h"):
        link(headers / "openssl" / header.name, header)
    for header in Path("/usr/include").glob("*/openssl/*.h"):
        if "-linux-" in header.parts[3]:
            link(headers / "openssl" / header.name, header)
    for name in "tls.c", "tls_context.c":
        run(toolchain.compiler, "-std=c17", "-Wall", "-Werror", "-isystem", headers,
            f"-I{CHECKOUT}/include", f"-I{CHECKOUT}/src", "-c", CHECKOUT / "src" / "access" / name,
            "-o", headers / "ignored.o")  # fmt: skip
