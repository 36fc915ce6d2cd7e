"""The libraries compile and link for macOS. Nothing here can run them."""

from toolchains import check_tls_compiles, macos

MACH_O = bytes.fromhex("cffaedfe")


def test_a_program_links_with_each_kind_of_library() -> None:
    toolchain = macos("arm64", "msgpack-c")
    toolchain.build_dependencies()
    for kind in "static", "shared":
        build = toolchain.build_consumer(toolchain.install_lod(kind, "-DLOD_TLS=OFF"))
        assert (build / "consumer").read_bytes().startswith(MACH_O)


def test_the_engine_alone_compiles_for_intel() -> None:
    """Zig could not link it, having no run-time support for __builtin_cpu_supports()."""
    toolchain = macos("x86_64")
    toolchain.build_dependencies()
    prefix = toolchain.install_lod("static", "-DLOD_CLIENT=OFF")
    assert [path.name for path in prefix.glob("lib/*.a")] == ["liblod.a"]
    assert b"lod_kernels_avx512.dir" in (toolchain.folder / "lod" / "build.ninja").read_bytes()


def test_tls_compiles() -> None:
    check_tls_compiles(macos("arm64"))
