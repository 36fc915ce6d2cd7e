"""Scenes and edits for the tests of backups, on either store."""

import itertools
import json
import random

from harness import CHECKOUT
from stored import read_scene, read_scenes, root

DATA = CHECKOUT / "tests" / "data"


def contents(client, names=None):
    scenes = read_scenes(client, names)
    return {name: scene | {"revision": None} for name, scene in scenes.items()}


def make_fixture_calls(client):
    for name in ("calls.json", "calls-2.json"):
        for method, params in json.loads((DATA / "store" / name).read_text()):
            client.call(method, **params)


def fill(client, name, count, data=None):
    roots = [root(f"/r{at}", at, data=data) for at in range(count)]
    client.call("scene.register", scene=name, roots=roots)


class Editor:
    """Makes random changes of every kind to the scene "s", whose roots fill many pages."""

    TOWERS = 300

    def __init__(self, client, seed):
        self.client, self.rng = client, random.Random(seed)
        self.owned = set()
        self.ids = itertools.count()
        client.call("scene.register", scene="s", **self.settings(range(4)))

    def refill(self):
        for first in range(0, self.TOWERS, 60):
            self.register(range(first, first + 60))

    def settings(self, numbers):
        far = self.rng.randrange(1, 99)
        return {
            "heuristics": {f"h{n}": {"type": "distance", "thresholds": [far]} for n in numbers},
            "assets": {f"a{n}": {"items": ["near", f"far{far}"]} for n in numbers},
            "overrides": {f"/t{n}": {"mode": "indexedLOD", "index": far} for n in numbers},
            "meta": {"far": far},
        }

    def register(self, numbers, **params):
        rng, roots = self.rng, []
        for number in numbers:
            top = root(f"/t{number}", rng.randrange(99), heuristics=[f"h{rng.randrange(4)}"])
            inner = {"path": f"/t{number}/near/in", "asset": f"a{rng.randrange(4)}"}
            roots += [top | {"data": "x" * 1500}, inner | {"id": next(self.ids)}]
            if rng.random() < 0.5:
                del roots[-1]["id"]
        paths = [each["path"] for each in roots]
        self.client.call("scene.register", scene="s", remove=paths, roots=roots, **params)
        self.owned -= set(paths)

    def change_owner(self, top):
        """Registers a tower again exactly as it is."""
        paths = [top, f"{top}/near/in"]
        roots = self.client.call("scene.get", scene="s", roots=paths)["roots"]
        self.client.call("scene.register", scene="s", roots=roots, owned=top not in self.owned)
        self.owned = self.owned - set(paths) if top in self.owned else self.owned | set(paths)

    def change(self):
        rng = self.rng
        numbers = rng.sample(range(self.TOWERS), rng.choice([1, 1, 5, 60]))
        tops = [f"/t{number}" for number in numbers]
        spare = rng.randrange(4, 8)
        match rng.randrange(7):
            case 0:
                self.register(numbers)
            case 1:
                self.client.call("scene.register", scene="s", remove_below=tops)
            case 2:
                positions = [rng.randrange(99) for _ in range(3 * len(tops))]
                self.client.call("scene.move", scene="s", roots=tops, positions=positions)
            case 3:
                self.client.call("scene.register", scene="s", **self.settings([spare % 4, spare]))
            case 4:
                gone = self.settings([spare])
                del gone["meta"]
                gone = {key: dict.fromkeys(names) for key, names in gone.items()}
                self.client.call("scene.register", scene="s", **gone)
            case 5:
                self.change_owner(tops[0])
            case 6:
                for each in self.client.call("scene.get", scene="s", roots=tops[:1])["roots"]:
                    update = [{"path": each["path"], "data": spare}]
                    self.client.call("scene.register", scene="s", update=update)

    def stored_scene(self):
        scene = read_scene(self.client, "s")
        kept = {path: each for path, each in scene["roots"].items() if path not in self.owned}
        return scene | {"roots": kept}


def read_pages(client, scene, between=lambda: None):
    pages = [client.call("backup.read", scene=scene)]
    while not pages[-1]["last"]:
        between()
        pages.append(client.call("backup.read", scene=scene, page=pages[-1]["page"] + 1))
    return pages


def read_while_editing(reader, editor):
    """The pages of the editor's scene, and what it held at the revision that they give."""
    by_revision = {}

    def edit():
        for _ in range(8):
            editor.change()
        scene = editor.stored_scene()
        by_revision[scene["revision"]] = scene
        reader.call("ping")

    editor.refill()
    reader.call("ping")
    pages = read_pages(reader, "s", edit)
    assert len(pages) > 3
    return pages, by_revision[pages[-1]["revision"]]
