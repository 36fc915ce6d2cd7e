"""The command line of lodd-usd."""

import argparse
import math
import os
import re
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import get_args

from .._address import DEFAULT_ADDRESS
from ._stage import Payloads
from ._variants import Variants

MAX_FRAMES = 10_000_000
MAX_BUDGET = 1 << 53


def number(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError(text)
    return value


def frames(text: str) -> list[float]:
    """FRAME, START:END or START:ENDxSTRIDE, as usdrecord spells them."""
    span, _, stride_text = text.partition("x")
    start_text, colon, end_text = span.partition(":")
    start = number(start_text)
    end = number(end_text) if colon else start
    stride = number(stride_text or "1")
    if end < start or stride <= 0:
        raise argparse.ArgumentTypeError("the frames must ascend")
    if (steps := round((end - start) / stride, 9)) >= MAX_FRAMES:
        raise argparse.ArgumentTypeError(f"more than {MAX_FRAMES} frames")
    return [round(start + step * stride, 9) for step in range(math.floor(steps) + 1)]


def names(text: str) -> list[str]:
    if not (listed := [name.strip() for name in text.split(",") if name.strip()]):
        raise ValueError(text)
    if len(set(listed)) != len(listed):
        raise argparse.ArgumentTypeError("a name is repeated")
    return listed


def count(text: str) -> int:
    """Such as 2000000, 2,000,000 or 2e6."""
    value = number(re.sub(r",(?=\d{3}(,|$))", "", text))
    if not (value.is_integer() and 0 <= value <= MAX_BUDGET):
        raise ValueError(text)
    return int(value)


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    """Its `variants` is a `Variants`, or None."""
    top = _parser()
    options = top.parse_args(arguments)
    knobs = {
        "names": options.variants,
        "triangle_pixels": options.triangle_pixels,
        "vanish_pixels": options.vanish_pixels,
    }
    given = {key: value for key, value in knobs.items() if value is not None}
    if given and not options.variant_set:
        top.error("--variants, --triangle-pixels and --vanish-pixels need --variant-set")
    try:
        options.variants = Variants(options.variant_set, **given) if options.variant_set else None
    except ValueError as error:
        top.error(str(error))
    return options


def _parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="lodd-usd", description="OpenUSD stages in and out of lodd.")
    top.add_argument("--version", action="version", version=f"%(prog)s {version('lodd')}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        each = commands.add_parser(name, help=summary, description=summary)
        each.add_argument("stage", metavar="STAGE", help="a .usda, .usdc, .usd or .usdz file")
        if name != "author":  # which has to see all of a root's children
            _add_payloads(each)
        _add_variants(each)
        return each

    convert = command("convert", "write a stage's LOD roots as a scene file")
    convert.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="YAML, or JSON if it ends in .json (default: YAML on standard output)",
    )
    _add_time(convert)
    _add_base_uri(convert)

    publish = command("publish", "create or replace a scene on a daemon")
    publish.add_argument("--scene", required=True, metavar="NAME")
    publish.add_argument(
        "--keep", choices=["disk", "memory"], help="default: as the scene it replaces, else disk"
    )
    _add_time(publish)
    _add_base_uri(publish)
    _add_daemon(publish)

    play = command("play", "stream an animated camera and moving roots, printing the changes")
    _add_playback(play)
    play.add_argument("--name", help="name the view, so that others can watch it")
    play.add_argument("--blend", action="store_true", help="report fractions between items")
    play.add_argument(
        "--sparse", action="store_true", help="leave out roots that vanish or show their last item"
    )
    play.add_argument("--fast", action="store_true", help="do not keep to the stage's frame rate")
    play.add_argument("--json", action="store_true", help="print one JSON object a frame")

    bake = command("bake", "write the selections as a layer of visibility and variants")
    _add_playback(bake)
    bake.add_argument(
        "-o", "--output", required=True, metavar="FILE", help="a .usda, .usdc or .usd file"
    )
    bake.add_argument(
        "--opinions-only", action="store_true", help="do not put STAGE under it as a sublayer"
    )

    author = command("author", "write variant sets as UsdLod roots, in a layer over the stage")
    author.add_argument(
        "-o", "--output", required=True, metavar="FILE", help="a .usda, .usdc or .usd file"
    )
    _add_time(author)

    check = command("check", "list what would misbehave; exits with 1 if anything would")
    check.add_argument("--json", action="store_true", help="print one JSON list")
    _add_time(check)
    return top


def _add_payloads(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--payloads",
        choices=get_args(Payloads),
        default="all",
        help="which to open; the outer ones lie in no root's item (default: %(default)s)",
    )


def _add_variants(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("variants as levels")
    group.add_argument(
        "--variant-set",
        type=names,
        action="extend",
        metavar="NAME",
        help="make a root of each prim with this set; repeat it for several",
    )
    group.add_argument(
        "--variants",
        type=names,
        metavar="A,B,C",
        help="the items, finest first (default: all that are not empty, by their triangles)",
    )
    group.add_argument(
        "--triangle-pixels",
        type=number,
        metavar="AREA",
        help="the most that a triangle may cover, on average, at 1920x1080; less gives more detail"
        f" (default: {Variants.triangle_pixels})",
    )
    group.add_argument(
        "--vanish-pixels",
        type=number,
        metavar="AREA",
        help="show nothing for a root that covers no more, at 1920x1080 (default: never)",
    )


def _add_base_uri(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--base-uri",
        metavar="URI",
        help="where clients find the variants' files (default: the stage's folder)",
    )


def _add_time(command: argparse.ArgumentParser) -> None:
    command.add_argument("--time", type=number, help="a time code (default: the stage's start)")


def _add_daemon(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("daemon")
    group.add_argument(
        "--address",
        default=os.environ.get("LODD_ADDRESS") or DEFAULT_ADDRESS,
        help="HOST:PORT, tls://HOST:PORT or unix:PATH (default: %(default)s, or $LODD_ADDRESS)",
    )
    group.add_argument(
        "--token-file",
        type=Path,
        default=os.environ.get("LODD_TOKEN_FILE") or None,
        metavar="FILE",
        help="holds the token (default: $LODD_TOKEN_FILE, or the token in $LODD_TOKEN)",
    )
    group.add_argument(
        "--ca-file",
        default=os.environ.get("LODD_CA_FILE") or None,
        metavar="FILE",
        help="the authorities to trust for tls:// (default: $LODD_CA_FILE, or the system's)",
    )


def _add_playback(command: argparse.ArgumentParser) -> None:
    command.add_argument("--camera", required=True, metavar="PRIM", help="a camera's path")
    command.add_argument(
        "--frames", type=frames, metavar="START:END[xSTRIDE]", help="default: the stage's range"
    )
    command.add_argument(
        "--scene",
        default="usd",
        metavar="NAME",
        help="the temporary scene is NAME~<random> (default: %(default)s)",
    )
    view = command.add_argument_group("view")
    view.add_argument(
        "--domain",
        action="append",
        help="repeat it, in order of preference (default: imaging)",
    )
    for flag, what in (
        ("", "scene units"),
        ("screen-", "screen size"),
        ("relative-", "the metric"),
    ):
        view.add_argument(
            f"--{flag}hysteresis",
            type=number,
            default=0,
            metavar="WIDTH",
            help=f"in terms of {what}",
        )
    view.add_argument("--bias", type=number, default=1, help="above 1 gives more detail")
    view.add_argument(
        "--budget", type=count, metavar="TRIANGLES", help="lower the bias until no more are shown"
    )
    view.add_argument("--no-cull", action="store_true", help="keep detail outside the frustum")
    _add_daemon(command)
