"""Adding up a scene's triangles, for selections other than a view's."""

import math
from collections.abc import Callable, Mapping

from ..shapes import Root, Selection
from ._sites import ancestors


def shown_items(count: int, selection: Selection) -> range:
    if isinstance(selection, str):
        return range(count if selection == "all" else 0)
    return range(math.floor(selection), min(math.ceil(selection) + 1, count))  # the last may fade


def triangles(roots: Mapping[str, Root], select: Callable[[Root], Selection]) -> int:
    """A root must come after its parent, and counts only if the item that holds it is shown."""
    total = 0
    shown: dict[str, list[str]] = {}
    for path, root in roots.items():
        parent = next((above for above in ancestors(path) if above in roots), None)
        if parent and path[len(parent) + 1 :].partition("/")[0] not in shown.get(parent, ()):
            continue
        items, costs = root["items"], root.get("costs")
        assert not isinstance(items, int)
        chosen = shown_items(len(items), select(root)) if items else ()
        shown[path] = [items[at] for at in chosen]
        total += sum(costs[at] for at in chosen) if costs else 0
    return total
