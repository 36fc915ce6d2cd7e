"""The backup file, as docs/backup.md describes it, with no code of lodd's."""

import ctypes
import struct

import msgpack

HEADER = b"lodd backup\n" + struct.pack("<I", 1)
SECTIONS = ("heuristics", "assets", "overrides", "roots")
META = 4

_xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
_xxh3.argtypes, _xxh3.restype = (ctypes.c_char_p, ctypes.c_size_t), ctypes.c_uint64


def seal(body):
    return body + struct.pack("<Q", _xxh3(body, len(body)))


def pack_file(pages):
    packed = map(msgpack.packb, pages)
    return seal(HEADER + b"".join(struct.pack("<I", len(each)) + each for each in packed))


def unpack_file(data):
    assert data.startswith(HEADER) and seal(data[:-8]) == data
    pages, at = [], len(HEADER)
    while at < len(data) - 8:
        (size,) = struct.unpack_from("<I", data, at)
        pages.append(msgpack.unpackb(data[at + 4 : at + 4 + size]))
        at += 4 + size
    return pages


def add_up(pages):
    """One scene's pages, in the shape that stored.read_scene() gives."""
    values = {}
    for page in pages:
        flat = page.get("entries", []) + page.get("changes", [])
        for kind, key, value in zip(flat[::3], flat[1::3], flat[2::3], strict=True):
            values[kind, key] = value
    scene = {section: {} for section in SECTIONS} | {"revision": pages[-1]["revision"]}
    for (kind, key), packed in values.items():
        value = packed and msgpack.unpackb(packed, strict_map_key=False)
        if packed and kind == META:
            scene["meta"] = value
        elif packed:
            name = value["path"] if SECTIONS[kind] == "roots" else key
            assert name not in scene[SECTIONS[kind]]
            scene[SECTIONS[kind]][name] = value
    return scene
