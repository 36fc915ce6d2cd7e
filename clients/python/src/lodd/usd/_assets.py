"""Writing once, as an asset, the levels that several roots share."""

from collections import Counter
from collections.abc import Hashable
from typing import Any

from ..shapes import Asset, Document, Root

SHARED = tuple(Asset.__annotations__)


def levels_of(root: Root) -> Hashable:
    """Equal for roots that differ only in their paths and places."""
    items, uris = root["items"], root.get("uris")
    assert not isinstance(items, int)
    costs, heuristics = tuple(root.get("costs", ())), tuple(root.get("heuristics", ()))
    return tuple(items), costs, heuristics, root.get("default_index"), uris and repr(uris)


def with_assets(document: Document) -> Document:
    """Each asset is named after the path of its first root."""
    roots: list[Any] = list(document["roots"])
    numbers: dict[Hashable, int] = {}
    firsts = [numbers.setdefault(levels_of(root), at) for at, root in enumerate(roots)]
    names = {first: roots[first]["path"] for first, uses in Counter(firsts).items() if uses > 1}
    if not names:
        return document
    assets: dict[str, Any] = {
        name: {key: value for key, value in roots[first].items() if key in SHARED}
        for first, name in names.items()
    }
    for at, first in enumerate(firsts):
        if first in names:
            root = roots[at]
            roots[at] = {"path": root["path"], "asset": names[first]}
            if (place := "transform" if "transform" in root else "position") in root:
                roots[at][place] = root[place]
    return {
        "meta": document["meta"],
        "heuristics": document["heuristics"],
        "assets": assets,
        "roots": roots,
        "overrides": document["overrides"],
    }
