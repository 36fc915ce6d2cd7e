"""Writing a scene document, one entry a line.

Entries are JSON, which is YAML too, and many times faster to write than with a YAML library.
"""

import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TextIO

from ..shapes import Document

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False).encode
STRING_OR_BARE_EXPONENT = re.compile(r'"(?:[^"\\]|\\.)*"|(?<![\d.])(\d)(e[-+])')


def _value(value: object) -> str:
    text = _encode(value)
    if "e-" not in text and "e+" not in text:
        return text
    # To a YAML 1.1 reader 1e-05 is text, and 1.0e-05 a number.
    return STRING_OR_BARE_EXPONENT.sub(lambda m: f"{m[1]}.0{m[2]}" if m[1] else m[0], text)


def _entries(section: Any) -> Iterator[str]:
    if isinstance(section, Mapping):
        return (f"{_value(key)}: {_value(value)}" for key, value in section.items())
    return map(_value, section)


def write_yaml(document: Document, file: TextIO) -> None:
    for name, section in document.items():
        if section:
            file.write(f"{name}:\n")
            indent = "  " if isinstance(section, Mapping) else "  - "
            file.writelines(f"{indent}{entry}\n" for entry in _entries(section))


def write_json(document: Document, file: TextIO) -> None:
    sections = []
    for name, section in document.items():
        if section:
            opening, closing = "{}" if isinstance(section, Mapping) else "[]"
            entries = ",\n    ".join(_entries(section))
            sections.append(f'  "{name}": {opening}\n    {entries}\n  {closing}')
    file.write("{\n" + ",\n".join(sections) + "\n}\n")


def save(document: Document, path: Path) -> None:
    """JSON if the name ends in .json, else YAML. A daemon that reloads never sees half a file."""
    write = write_json if path.suffix.lower() == ".json" else write_yaml
    in_place = path.exists() and not path.is_file()  # such as a pipe
    path = path if in_place else path.resolve()
    draft = path if in_place else path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("w", encoding="utf-8") as file:
            write(document, file)
        draft.replace(path)
    finally:
        if not in_place:
            draft.unlink(missing_ok=True)
