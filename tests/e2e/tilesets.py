"""Parts of tilesets and glTF files for tests, and what lodctl draws of them."""

import json
import struct


def box(x=0, y=0, z=0, half=1):
    return {"box": [x, y, z, half, 0, 0, 0, half, 0, 0, 0, half]}


def tile(uri, error=0, *children, volume=None, **more):
    made = {"boundingVolume": volume or box(), "geometricError": error}
    made |= {"content": {"uri": uri}} if uri else {}
    return made | ({"children": list(children)} if children else {}) | more


def tileset(root, error=1e9):
    return {"asset": {"version": "1.1"}, "geometricError": error, "root": root}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return path


def padded(data, size, filler):
    return data + filler * (-len(data) % size)


def bitstream(bits):
    return sum(bit << at for at, bit in enumerate(bits)).to_bytes((len(bits) + 7) // 8, "little")


def subtree_parts(tiles, contents, children):
    """The JSON and the buffer of a subtree, from lists of bits."""
    buffer, views = b"", []
    for bits in [tiles, children, *contents]:
        data = bitstream(bits)
        views.append({"buffer": 0, "byteOffset": len(buffer), "byteLength": len(data)})
        buffer += padded(data, 8, b"\0")
    document = {
        "buffers": [{"byteLength": len(buffer)}],
        "bufferViews": views,
        "tileAvailability": {"bitstream": 0},
        "childSubtreeAvailability": {"bitstream": 1},
        "contentAvailability": [{"bitstream": 2 + at} for at in range(len(contents))],
    }
    return document, buffer


def binary_subtree(document, buffer=b""):
    text = padded(json.dumps(document).encode(), 8, b" ")
    return struct.pack("<4sIQQ", b"subt", 1, len(text), len(buffer)) + text + buffer


def glb(document, buffer):
    text, buffer = padded(json.dumps(document).encode(), 4, b" "), padded(buffer, 4, b"\0")
    body = struct.pack("<I4s", len(text), b"JSON") + text
    body += struct.pack("<I4s", len(buffer), b"BIN\0") + buffer
    return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body


def drawn(lodctl, path, camera, *options):
    """`camera` is {position, rotation, fov_y, height}, at 16:9."""
    position, rotation = (",".join(map(str, camera[key])) for key in ["position", "rotation"])
    lens = ["--fov", camera["fov_y"], "--height", camera["height"], "--near", 0.01, "--far", 1e10]
    eye = ["--position", position, "--rotation", rotation]
    return lodctl("eval", path, "--uris", *eye, *lens, *options).splitlines()
