"""What in a stage would misbehave, in lodd or in a renderer that knows nothing of UsdLod."""

from collections.abc import Callable, Iterator

from pxr import Usd, UsdGeom, UsdLod

from ._layout import RootSite
from ._problems import Problem, StageError
from ._reader import Reader
from ._stage import StageSource


def check(
    stage: StageSource,
    time: float | None = None,
    *,
    progress: Callable[[int], object] | None = None,
) -> list[Problem]:
    """Every problem of the stage at `time`, by default its start, in the order of their paths."""
    try:
        reader = Reader(stage, time, progress)
    except StageError as error:
        return list(error.problems)
    reader.document()

    warn = reader.problems.warn
    for path, name in reader.heuristics.name_of_prim.items():
        if not reader.heuristics.definitions[name].get("domain"):
            warn(path, "missing lod:domain: lodd uses it for every view, but a renderer may not")
        if not reader.stage.GetPrimAtPath(path).IsActive():
            warn(path, "this heuristic is inactive, but is still targeted and so still used")
    for group in reader.layout.groups:
        for site in group.roots:
            for fault in _root_faults(reader, site):
                warn(*fault)
    return sorted(reader.problems.take(), key=lambda problem: problem.path)


def _root_faults(reader: Reader, site: RootSite) -> Iterator[tuple[object, str]]:
    path, count = site.prim.GetPath(), len(site.items)
    if count == 0:
        yield path, "has no items"
        return
    for name in site.heuristics:
        thresholds = reader.heuristics.definitions[name].get("thresholds")
        if isinstance(thresholds, list) and (levels := len(thresholds) + 1) > count:
            yield path, f"more levels than items: <{name}> has {levels}, for {count}"

    default = UsdLod.RootAPI(site.prim).GetLodDefaultIndexAttr().Get(reader.time) or 0
    if not isinstance(default, int):
        return
    if not 0 <= default < count:
        yield path, f"lod:default:index is {default}, outside 0 to {count - 1}"
    shown = min(max(default, 0), count - 1)
    for at, name in enumerate(site.items):
        item = site.prim.GetChild(name)
        if (fault := _item_fault(item, at == shown, reader.time)) is not None:
            yield item.GetPath(), fault


def _item_fault(item: Usd.Prim, is_default: bool, time: Usd.TimeCode) -> str | None:
    if not item.IsA(UsdGeom.Imageable):
        if item.GetTypeName():
            return f"counts as an item, but a {item.GetTypeName()} cannot be shown"
        return None if is_default else "has no type, so a renderer without UsdLod cannot hide it"
    visible = UsdGeom.Imageable(item).GetVisibilityAttr().Get(time) != UsdGeom.Tokens.invisible
    if visible and not is_default:
        return "visible, but not the default item: a renderer without UsdLod draws it too"
    if is_default and not visible:
        return "the default item, but invisible: a renderer without UsdLod leaves it out"
    return None
