"""The public headers and the docs' samples, as C and C++, for each kind of compiler."""

import os
import re
from pathlib import Path

import pytest
from toolchains import CHECKOUT, ZIG, run

INCLUDE = f"-I{CHECKOUT}/include"
STRICT = ["-Wall", "-Wpedantic", "-Werror"]
LANGUAGES = {"c": "-std=c11", "c++": "-std=c++11"}
HEADERS = "".join(f"#include <lod/{path.name}>\n" for path in (CHECKOUT / "include/lod").iterdir())
SAMPLES = {
    f"{page.stem}-{number}": code
    for page in [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
    for number, code in enumerate(re.findall(r"^```c\n(.*?)^```", page.read_text(), re.M | re.S))
}

LENS = """
void far *legacy; /* the macros are as <windows.h> left them */
double depth(lod_lens *lens)
{
    lod_lens_set_planes(lens, 1, 100);
    return lod_lens_far(lens) - lod_lens_near(lens);
}
"""


def clang(target: str, language: str, code: str, folder: Path, *options: str) -> Path:
    source, output = folder / "source", folder / "output"
    source.write_text(code)
    run(ZIG, "clang", "-target", target, "-x", language, LANGUAGES[language], *STRICT, INCLUDE,
        "-isystem", ZIG.parent / "lib/include", *options, source, "-o", output)  # fmt: skip
    return output


def compile_for_windows(language: str, code: str, folder: Path) -> None:
    mingw = ["-isystem", "/usr/share/mingw-w64/include"]
    clang("x86_64-w64-windows-gnu", language, code, folder, "-c", *mingw)


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_headers_on_either_side_of_windows_h(language: str, tmp_path: Path) -> None:
    compile_for_windows(language, "#include <windows.h>\n" + HEADERS + LENS, tmp_path)
    compile_for_windows(language, HEADERS + "#include <windows.h>\n" + LENS, tmp_path)


@pytest.mark.parametrize("language", LANGUAGES)
def test_what_msvc_would_read(language: str, tmp_path: Path) -> None:
    like_msvc = ("x86_64-pc-windows-msvc", language, HEADERS, tmp_path)
    options = ["-ffreestanding", "-U__clang__"]
    clang(*like_msvc, *options, "-c")
    code = clang(*like_msvc, *options, "-E").read_text()
    parts = re.split(r'^# \d+ "(.*)".*', code, flags=re.M)
    ours = "".join(text for file, text in zip(parts[1::2], parts[2::2], strict=True)
                   if "/include/lod/" in file)  # fmt: skip
    assert "lod_client_connect" in ours
    assert re.findall(r"\b__\w+|pragma GCC", ours) == []


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample(name: str, language: str, tmp_path: Path) -> None:
    compile_for_windows(language, "#include <windows.h>\n" + SAMPLES[name], tmp_path)
    source, program = tmp_path / "sample", tmp_path / "a.out"
    source.write_text(SAMPLES[name])
    libraries = Path(os.environ["LOD_BUILD_DIR"]) / "lib"
    build = ["gcc", "-x", language, LANGUAGES[language], *STRICT, INCLUDE, source, "-o", program]
    if "int main(" not in SAMPLES[name]:
        run(*build, "-c")
        return
    run(*build, f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-llodclient", "-llod")
    if name == "library-0":
        lines = [f"at {x}, /Park/Oak shows {item}" for item, x in enumerate([0, 10, 50])]
        assert run(program).splitlines() == lines
