"""The libraries compile and link for macOS. Nothing here can run them."""

import pytest
from toolchains import check_tls_compiles, macos

MACH_O = bytes.fromhex("cffaedfe")


@pytest.mark.parametrize("processor", ["arm64", "x86_64"])
def test_a_program_links_with_each_kind_of_library(processor: str) -> None:
    toolchain = macos(processor)
    toolchain.build_dependencies()
    for kind in "static", "shared":
        build = toolchain.build_consumer(toolchain.install_lod(kind, "-DLOD_TLS=OFF"))
        assert (build / "consumer").read_bytes().startswith(MACH_O)


def test_tls_compiles() -> None:
    check_tls_compiles(macos("arm64"))
