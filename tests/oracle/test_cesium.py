"""lodctl beside CesiumJS, on seeded random tilesets and on public ones.

LOD_TEST_ROUNDS=N runs N times as many seeds. LOD_TILES names a folder of public tilesets, with
CesiumJS's selections in expected.jsonl.
"""

import itertools
import json
import math
import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
from commands import offline
from harness import CHECKOUT
from tilesets import binary_subtree, drawn, subtree_parts, tileset, write

SEEDS = 16 * int(os.environ.get("LOD_TEST_ROUNDS", "1"))
CAMERAS = 10
PUBLIC = Path(os.environ.get("LOD_TILES", CHECKOUT.parent / "shared" / "tiles"))


def rotation_matrix(quaternion):
    *pivot, w = np.array(quaternion) / np.linalg.norm(quaternion)
    cross = np.cross(np.eye(3), pivot)
    return np.eye(3) + 2 * w * cross + 2 * cross @ cross


def on_earth(longitude, latitude, height):
    e2 = 6.69437999014e-3
    normal = 6378137 / math.sqrt(1 - e2 * math.sin(latitude) ** 2)
    radius = (normal + height) * math.cos(latitude)
    z = (normal * (1 - e2) + height) * math.sin(latitude)
    return np.array([radius * math.cos(longitude), radius * math.sin(longitude), z])


class Maker(random.Random):
    """Makes a tileset. Its volumes are made in the world, as (centre, half axes or a radius)."""

    def __init__(self, seed, folder, kind):
        super().__init__(f"{kind}{seed}")
        self.folder, self.kind = folder, kind
        self.names = itertools.count()
        self.places = []
        # While request volumes or empty tiles keep a tile from being replaced, CesiumJS still draws
        # the ADD tiles below it, and lodd does not. A tileset has the one or the other.
        self.has_conditions = self.chance(0.5)

    def chance(self, share):
        return self.random() < share

    def vector(self, low, high):
        return np.array([self.uniform(low, high) for _ in range(3)])

    def quaternion(self):
        return [self.gauss(0, 1) for _ in range(4)]

    def first_volume(self):
        if self.kind == "regions":
            size = 10 ** self.uniform(-5, -1.5)
            west = math.pi - size / 2 if self.chance(0.2) else self.uniform(-3, 3)
            south = self.uniform(-1.3, 1.2)
            return [west, south, west + size, south + size, 0, self.uniform(10, 300)]
        return self.vector(-1, 1) * self.choice([10, 5e6]), self.uniform(100, 1000)

    def volume_in(self, outer):
        if self.kind == "regions":
            low, high = np.array(outer)[[0, 1, 4]], np.array(outer)[[2, 3, 5]]
            start = low + (high - low) * self.vector(0, 0.5)
            end = start + (high - low) / 2
            return [*start[:2], *end[:2], start[2], end[2]]
        centre, size = outer
        if np.ndim(size) and self.chance(0.7):
            return centre + size @ self.vector(-0.5, 0.5), size * self.vector(0.3, 0.5)
        radius = np.linalg.norm(size, axis=0).min() if np.ndim(size) else size
        centre = centre + self.vector(-0.25, 0.25) * radius * (4 if self.kind == "loose" else 1)
        if self.chance(0.3):
            return centre, radius / 2
        axes = rotation_matrix(self.quaternion())
        if self.kind == "loose":
            axes = axes + np.array([self.vector(-0.3, 0.3) for _ in range(3)])
        return centre, axes * self.vector(0.15, 0.32) * radius

    def measure(self, volume):
        if self.kind == "regions":
            west, south, east, north, bottom, top = volume
            centre = on_earth((west + east) / 2, (south + north) / 2, (bottom + top) / 2)
            return centre, np.linalg.norm(on_earth(west, south, bottom) - centre)
        return volume[0], np.linalg.norm(volume[1])

    def written(self, volume, transform):
        if self.kind == "regions":
            west, south, east, *rest = volume
            return {
                "region": [
                    math.remainder(west, math.tau),
                    south,
                    math.remainder(east, math.tau),
                    *rest,
                ]
            }
        inverse = np.linalg.inv(transform[:3, :3])
        centre = inverse @ (volume[0] - transform[:3, 3])
        if np.ndim(volume[1]):
            return {"box": [*centre, *(inverse @ volume[1]).T.flat]}
        return {"sphere": [*centre, volume[1] / self.scale_of(transform)]}

    @staticmethod
    def scale_of(transform):
        return np.linalg.norm(transform[:3, :3], axis=0).max()

    def content(self):
        return {"uri": f"{next(self.names)}.b3dm"}

    def subtree(self, folder, axes, cell, levels_left):
        """Writes a subtree of two levels, and those below it."""
        corners = range(2**axes)
        tiles = [True] + [levels_left > 1 and self.chance(0.6) for _ in corners]
        below = [
            has and levels_left > 2 and self.chance(0.15) for has in tiles[1:] for _ in corners
        ]
        contents = [has and (not self.has_conditions or self.chance(0.8)) for has in tiles]
        document, buffer = subtree_parts(tiles, [contents], below)
        name = ".".join(map(str, cell))
        if self.chance(0.5):
            write(folder / f"{name}.subtree", binary_subtree(document, buffer))
        else:
            document["buffers"][0]["uri"] = write(folder / f"{name}.bin", buffer).name
            write(folder / f"{name}.subtree", document)
        for index in itertools.compress(itertools.count(), below):
            high, low = divmod(index, 2**axes)
            position = [
                4 * at + 2 * (high >> i & 1) + (low >> i & 1) for i, at in enumerate(cell[1:])
            ]
            self.subtree(folder, axes, [cell[0] + 2, *position], levels_left - 2)

    def implicit(self, folder):
        name, axes, levels = next(self.names), self.choice([2, 3]), self.randint(2, 4)
        self.subtree(folder / f"i{name}", axes, [0] * (axes + 1), levels)
        template = f"i{name}/" + ".".join(["{level}", "{x}", "{y}", "{z}"][: axes + 1])
        tiling = {
            "subdivisionScheme": ["QUADTREE", "OCTREE"][axes - 2],
            "subtreeLevels": 2,
            "availableLevels": levels,
            "subtrees": {"uri": f"{template}.subtree"},
        }
        return {"implicitTiling": tiling, "content": {"uri": f"{template}.b3dm"}}

    def tile(self, folder, volume, transform, depth, refine, is_top=False):
        made = {}
        if self.chance(0.3):
            own = np.eye(4)
            own[:3, :3] = rotation_matrix(self.quaternion()) * self.vector(0.5, 2)
            own[:3, 3] = self.vector(-50, 50)
            made["transform"], transform = list(own.T.flat), transform @ own
        centre, size = self.measure(volume)
        self.places.append((centre, size))
        made["boundingVolume"] = self.written(volume, transform)
        made["geometricError"] = size * self.uniform(0.02, 0.15) / self.scale_of(transform)
        if is_top or self.chance(0.25):
            may_add = not self.has_conditions or refine != "REPLACE"
            made["refine"] = refine = self.choice(["REPLACE", "ADD" if may_add else "REPLACE"])
        if self.has_conditions and self.kind != "regions" and self.chance(0.1):
            reach = size * self.uniform(2, 8)
            request = centre, self.choice([reach, np.eye(3) * reach])
            made["viewerRequestVolume"] = self.written(request, transform)

        if "sphere" not in made["boundingVolume"] and self.chance(0.15):
            return made | self.implicit(folder)
        if depth > 0 and self.chance(0.15):
            inner = folder / f"e{next(self.names)}"
            top = self.tile(inner, volume, transform, depth - 1, refine, is_top=True)
            write(inner / "tileset.json", tileset(top, 1))
            return made | {"content": {"uri": f"{inner.name}/tileset.json"}}
        if self.chance(0.1):
            made["contents"] = [self.content(), self.content()]
        elif self.chance(0.85) or (is_top and not self.has_conditions):
            made["content"] = self.content()
        if not is_top and self.chance(0.05):
            del made["geometricError"]
        count = self.randint(1, 4) if depth > 0 else 0
        volumes = [self.volume_in(volume) for _ in range(count)]
        children = [self.tile(folder, each, transform, depth - 1, refine) for each in volumes]
        return made | ({"children": children} if children else {})

    def camera(self):
        centre, size = self.choice(self.places)
        rotation = self.quaternion()
        away = rotation_matrix(rotation)[:, 2] + self.vector(-0.7, 0.7)
        return {
            "position": list(centre + away * size * 10 ** self.uniform(-0.5, 1.3)),
            "rotation": rotation,
            "fov_y": self.choice([20, 45, 60, 90]),
            "height": self.choice([480, 1080, 2160]),
        }

    def make(self):
        top = self.tile(self.folder, self.first_volume(), np.eye(4), 4, None, is_top=True)
        error = top["geometricError"] * self.uniform(0.8, 4)
        path = write(self.folder / "tileset.json", tileset(top, error))
        return {"path": str(path), "cameras": [self.camera() for _ in range(CAMERAS)]}


def ask_cesium(cases):
    """Adds `all` and `in_view` to each camera."""
    folder = CHECKOUT / "tests" / "cesium"
    assert (folder / "node_modules").is_dir(), "run `npm ci` in tests/cesium first"
    command = ["node", folder / "select.js"]
    output = subprocess.run(
        command, input=json.dumps(cases), stdout=subprocess.PIPE, text=True, check=True
    ).stdout
    for case, answers in zip(cases, json.loads(output), strict=True):
        for camera, answer in zip(case["cameras"], answers, strict=True):
            camera.update(answer)


def compare(lodctl, cases, least_share, culls=True):
    """`least_share` of the cameras must agree. Gives the contents that CesiumJS has in all."""
    unequal, lacking, ours, theirs = [], [], 0, 0
    cameras = [(case["path"], camera) for case in cases for camera in case["cameras"]]
    for path, camera in cameras:
        if drawn(lodctl, path, camera, "--no-cull") != sorted(camera["all"]):
            unequal.append((path, camera))
        if culls:
            in_view = drawn(lodctl, path, camera)
            if set(camera["in_view"]) - set(in_view):
                lacking.append((path, camera))
            ours, theirs = ours + len(in_view), theirs + len(camera["in_view"])
    allowed = len(cameras) * (1 - least_share)
    assert len(unequal) <= allowed, unequal[0]
    assert len(lacking) <= allowed, lacking[0]
    assert ours <= 1.2 * theirs
    return sum(len(camera["all"]) for _, camera in cameras)


@pytest.mark.parametrize("kind", ["nested", "loose", "regions"])
def test_random_tilesets(tmp_path, kind):
    """Loose ones have sheared boxes, and children outside their parents, which defeats culling."""
    cases = [Maker(seed, tmp_path / str(seed), kind).make() for seed in range(SEEDS)]
    ask_cesium(cases)
    share = 0.97 if kind == "regions" else 1
    assert compare(offline(tmp_path), cases, share, culls=kind != "loose") > 3 * SEEDS * CAMERAS


@pytest.mark.skipif(not PUBLIC.is_dir(), reason="no public tilesets: LOD_TILES names their folder")
@pytest.mark.parametrize("has_regions", [False, True])
def test_public_tilesets(tmp_path, has_regions):
    cases = map(json.loads, (PUBLIC / "expected.jsonl").read_text().splitlines())
    cases = [
        case | {"path": PUBLIC / case["tileset"]}
        for case in cases
        if ("region" in case["has"]) == has_regions
    ]
    # CesiumJS gives this one answer only if it culls by children's bounds, so it is asked again.
    for case in cases:
        if case["tileset"] == "3DTilesRendererJS/tileset.json":
            ask_cesium([{"path": str(case["path"]), "cameras": case["cameras"][9:10]}])
    assert compare(offline(tmp_path), cases, 0.97 if has_regions else 1) > 0
