"""What in a stage would misbehave, in lodd or in a renderer that knows nothing of UsdLod."""

from collections.abc import Callable, Iterator

from pxr import Usd, UsdGeom

from ._problems import Problem, StageError
from ._reader import Reader
from ._sites import RootSite
from ._spelling import DOMAINS, meant
from ._stage import Payloads, StageSource, api_schemas
from ._variants import Variants

SCHEMA_OF_PROPERTY = {
    "lod:heuristics": "LODRootAPI",
    "lod:default:index": "LODRootAPI",
    "lod:override:mode": "LODOverrideAPI",
    "lod:override:index": "LODOverrideAPI",
}


def check(
    stage: StageSource,
    time: float | None = None,
    *,
    variants: Variants | None = None,
    payloads: Payloads = "all",
    progress: Callable[[int], object] | None = None,
) -> list[Problem]:
    """Every problem of the stage at `time`, by default its start, in the order of their paths."""
    try:
        reader = Reader(stage, time, payloads, variants, progress)
    except StageError as error:
        return list(error.problems)
    reader.document()

    warn = reader.problems.warn
    for prim, name in reader.heuristics.name_of_prim.items():
        domain = reader.heuristics.definitions[name].get("domain")
        for message in _heuristic_faults(prim, domain):
            warn(prim.GetPath(), message)
    for prim in reader.stage.Traverse(
        Usd.TraverseInstanceProxies(Usd.PrimIsActive & ~Usd.PrimIsAbstract)
    ):
        for message in _property_faults(prim):
            warn(prim.GetPath(), message)
    for group in reader.layout.groups:
        for site in group.roots:
            for fault in _root_faults(reader, site) if site.levels is None else ():
                warn(*fault)
    return sorted(reader.problems.take(), key=lambda problem: problem.path)


def _heuristic_faults(prim: Usd.Prim, domain: object) -> Iterator[str]:
    if not domain:
        yield "missing lod:domain: lodd uses it for every view, but a renderer may not"
    elif right := meant(str(domain), DOMAINS):
        yield f"its lod:domain is {domain!r}: did you mean {right!r}?"
    if not prim.IsActive():
        yield "this heuristic is inactive, but is still targeted and so still used"
    known = tuple(prim.GetPrimDefinition().GetPropertyNames())
    yield from _slips(prim.GetAuthoredPropertyNames(), known)


def _property_faults(prim: Usd.Prim) -> Iterator[str]:
    names = [name for name in prim.GetAuthoredPropertyNames() if name[:3].casefold() == "lod"]
    yield from _slips(names, tuple(SCHEMA_OF_PROPERTY))
    for name in names:
        if (schema := SCHEMA_OF_PROPERTY.get(name)) and schema not in api_schemas(prim):
            yield f"has {name} but no {schema}"


def _slips(names: list[str], known: tuple[str, ...]) -> Iterator[str]:
    for name in names:
        if right := meant(name, known):
            yield f"{name} is not a property that UsdLod reads: did you mean {right}?"


def _root_faults(reader: Reader, site: RootSite) -> Iterator[tuple[object, str]]:
    path, count = site.prim.GetPath(), len(site.items)
    if count == 0:
        yield path, "has no items"
        return
    for name in site.heuristics:
        thresholds = reader.heuristics.definitions[name].get("thresholds")
        if isinstance(thresholds, list) and (levels := len(thresholds) + 1) > count:
            yield path, f"more levels than items: <{name}> has {levels}, for {count}"

    default = site.prim.GetAttribute("lod:default:index").Get(reader.time) or 0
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
