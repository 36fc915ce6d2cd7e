"""Names that are slips for UsdLod's. USD takes any name in silence, and then ignores it."""

import difflib
import functools
import re

HEURISTIC_TYPES = ("LODDistanceHeuristic", "LODScreenSizeHeuristic")
API_SCHEMAS = ("LODRootAPI", "LODOverrideAPI")
DOMAINS = ("imaging", "physics", "audio")
LEAST_LIKENESS = 0.85  # passes two swapped letters in "distance", and not "acmedistance"


def stem(name: str) -> str:
    """What tells a name from the others, without case, punctuation or the parts that all share."""
    letters = re.sub(r"[\W_]", "", name.casefold())
    return re.sub(r"^(usd)?(lod)?|(heuristics?|api)$", "", letters)


@functools.cache
def meant(name: str, known: tuple[str, ...]) -> str | None:
    """The known name that `name` is a slip for, if it is one."""
    if name in known:
        return None
    for reduce, likeness in ((stem, LEAST_LIKENESS), (str.casefold, 0.92)):
        reduced = {reduce(each): each for each in known}
        if close := difflib.get_close_matches(reduce(name), reduced, 1, likeness):
            return reduced[close[0]]
    return None
