"""The commands of lodd-usd."""

import json
import os
import ssl
import sys
import time
import warnings
from argparse import Namespace
from collections.abc import Sequence
from contextlib import closing
from typing import NoReturn

from tqdm import tqdm

from ..blocking import Client, connect
from ..errors import LodError
from ..shapes import Document, ViewOptions
from ._arguments import parse
from ._author import author
from ._bake import BakedFrame, bake
from ._check import check
from ._output import save, write_yaml
from ._play import Frame, frame_range, play
from ._problems import StageWarning
from ._reader import Reader
from ._stage import refuse_to_overwrite, without_prims


def run(arguments: Sequence[str]) -> int:
    """Returns the exit status: 1 for a failure or a problem found, 2 for a bad command line."""
    options = parse(arguments)
    try:
        with warnings.catch_warnings(action="always", category=StageWarning):
            warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
            return COMMANDS[options.command](options) or 0
    except BrokenPipeError:
        # Python flushes standard output again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (LodError, OSError, ValueError) as error:
        for line in str(error).splitlines():
            _say(f"error: {line}")
        return 1
    except KeyboardInterrupt:
        return 130


def _printable(text: str) -> str:
    """A stage's text may hold escapes that a terminal would obey."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _say(line: str) -> None:
    tqdm.write(f"lodd-usd: {_printable(line)}", file=sys.stderr)


def _bar(doing: str, unit: str, total: int | None = None) -> "tqdm[NoReturn]":
    """It shows on a terminal alone."""
    return tqdm(desc=doing, unit=f" {unit}", total=total, disable=None, leave=False)


def _connect(options: Namespace) -> Client:
    token, tls = os.environ.get("LODD_TOKEN") or None, None
    if options.token_file is not None:
        token = options.token_file.read_text(encoding="utf-8-sig").strip()
    if options.ca_file is not None and options.address.startswith("tls://"):
        try:
            tls = ssl.create_default_context(cafile=options.ca_file)
        except OSError as error:
            raise LodError(f"{options.ca_file}: {error.strerror}") from None
    return connect(options.address, token=token, tls=tls)


def _view_options(options: Namespace) -> ViewOptions:
    return {
        "domains": options.domain or ["imaging"],
        "hysteresis": {
            "distance": options.hysteresis,
            "screen_size": options.screen_hysteresis,
            "relative": options.relative_hysteresis,
        },
        "cull": not options.no_cull,
        "budget": options.budget,
    }


def _read(options: Namespace) -> tuple[Reader, Document, int]:
    with _bar("reading", "roots") as bar:
        reader = Reader(options.stage, options.time, options.payloads, options.variants, bar.update)
        document = reader.whole_document()
    if options.base_uri is not None:
        document["meta"] = {**document["meta"], "base_uri": options.base_uri}
    return reader, document, sum(1 for _ in document["roots"])


def _convert(options: Namespace) -> None:
    if options.output is not None and options.output.suffix.lower().startswith(".usd"):
        raise LodError(
            f"{options.output}: the output is a scene file, in YAML or JSON, and not USD"
        )
    reader, document, count = _read(options)
    if options.output is None or str(options.output) == "-":
        write_yaml(document, sys.stdout)
        sys.stdout.flush()
        return
    refuse_to_overwrite(reader.stage, options.output)
    try:
        save(document, options.output)
    except OSError as error:
        raise LodError(f"{options.output}: {error.strerror}") from None
    _say(f"wrote {count} roots to {options.output}")


def _publish(options: Namespace) -> None:
    with _connect(options) as client:
        _, document, count = _read(options)
        with _bar("publishing", "roots", count) as bar:
            result = client.publish(options.scene, document, keep=options.keep, progress=bar.update)
    _say(f"published {result['roots']} roots as {options.scene}")


def _play(options: Namespace) -> None:
    stage = without_prims(options.stage)
    view = _view_options(options) | {"blend": options.blend, "sparse": options.sparse}
    with _connect(options) as client:
        frames = play(
            client,
            options.stage,
            options.camera,
            options.frames,
            variants=options.variants,
            payloads=options.payloads,
            scene=options.scene,
            name=options.name,
            bias=options.bias,
            **view,
        )
        with closing(frames):
            origin = None  # the clock's reading at time code 0
            for frame in frames:
                due = frame.time / stage.GetTimeCodesPerSecond()
                if origin is None:
                    origin = time.monotonic() - due
                elif not options.fast:
                    time.sleep(max(0, origin + due - time.monotonic()))
                _print_frame(frame, options.json, "left out" if options.sparse else "inactive")


def _print_frame(frame: Frame, as_json: bool, absent: str) -> None:
    if as_json:
        fields = ("time", "changes", "triangles", "finest", "over_budget")
        print(json.dumps({name: getattr(frame, name) for name in fields}))
    else:
        for path in sorted(frame.changes, key=str):
            selection = frame.changes[path]
            shown = f"{selection:.4g}" if isinstance(selection, float) else selection
            print(f"{frame.time:g}\t{path}\t{absent if shown is None else shown}")
    sys.stdout.flush()
    if frame.finest and not as_json:
        over = ", over the budget" if frame.over_budget else ""
        shown = _triangles(frame.triangles, frame.finest)
        _say(f"frame {frame.time:g}: {shown}{over}; changes: {len(frame.changes):,}")


def _triangles(count: int, finest: int) -> str:
    return f"{count:,} triangles, {count / finest:.1%} of {finest:,} at the finest"


def _bake(options: Namespace) -> None:
    stage = without_prims(options.stage)
    frames = options.frames or frame_range(stage)
    total = len(frames) if options.variants is None else None
    with _connect(options) as client, _bar("baking", "frames", total) as bar:
        report = bake(
            client,
            options.stage,
            options.camera,
            options.output,
            frames,
            sublayer=not options.opinions_only,
            variants=options.variants,
            payloads=options.payloads,
            scene=options.scene,
            bias=options.bias,
            progress=bar.update,
            **_view_options(options),
        )
    print(*BakedFrame._fields, sep="\t")
    for time_code, *counts in report:
        print(f"{time_code:g}", *counts, sep="\t")
    sys.stdout.flush()
    most = max(report, key=lambda frame: frame.baked)
    shown = f", with at most {_triangles(most.baked, most.finest)}" if most.finest else ""
    _say(f"wrote frames {frames[0]:g} to {frames[-1]:g} to {options.output}{shown}")


def _author(options: Namespace) -> None:
    if options.variants is None:
        Reader(options.stage, options.time, "all", None).problems.report()  # names the likely sets
        raise LodError("author needs --variant-set")
    with _bar("reading", "roots") as bar:
        author(options.stage, options.output, options.variants, options.time, progress=bar.update)
    _say(f"wrote {options.output}")


def _check(options: Namespace) -> int:
    with _bar("reading", "roots") as bar:
        problems = check(
            options.stage,
            options.time,
            variants=options.variants,
            payloads=options.payloads,
            progress=bar.update,
        )
    if options.json:
        print(json.dumps([problem._asdict() for problem in problems]))
    else:
        for problem in problems:
            print(_printable(f"{problem.severity}: {problem}"))
        _say(f"problems found: {len(problems) or 'none'}")
    return 1 if problems else 0


COMMANDS = {
    "convert": _convert,
    "publish": _publish,
    "play": _play,
    "bake": _bake,
    "author": _author,
    "check": _check,
}
