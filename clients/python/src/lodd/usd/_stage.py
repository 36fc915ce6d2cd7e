"""Opening a stage."""

import os
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from pxr import Pcp, Sdf, Tf, Usd, UsdGeom

from ._overlay import Overlay
from ._problems import Problems, commentary, overhearing, refusal

ACTIVE = Usd.TraverseInstanceProxies(Usd.PrimIsActive)
# Opening a stage takes time for each sibling of a prim, and memory for each variant that is open.
ASSETS_AT_ONCE = 500
# USD reads a stage's other metadata, such as its units and frame rate, from the top layer alone.
NOT_COPIED = {"subLayers", "subLayerOffsets", "layerRelocates", "comment", "documentation"}
FOLLOWED = ("prototypes", "lod:heuristics", "boundingVolume")

StageSource: TypeAlias = str | os.PathLike[str] | Any
"""A file's path, or a Usd.Stage."""

Payloads: TypeAlias = Literal["all", "outer", "none"]
"""Which payloads to open. The outer ones are those that lie in no root's item."""


class Choice(NamedTuple):
    prim: Usd.Prim
    variant_set: str
    variants: Sequence[str]


class OpenStage:
    """A stage composed as asked, whatever the caller's own stage has loaded or masked.

    A payload or a mask can add or hide a root's children, and so would renumber its items.
    """

    def __init__(
        self,
        source: StageSource,
        payloads: Payloads,
        variant_sets: Sequence[str],
        problems: Problems,
    ) -> None:
        if payloads not in get_args(Payloads):
            raise ValueError(f"payloads must be one of {', '.join(get_args(Payloads))}")
        self._problems = problems
        self._absent: set[tuple[str, Sdf.Path]] = set()
        with overhearing():  # the composition errors repeat what USD would print
            self.stage = _compose(source, Usd.StagePopulationMask.All(), payloads == "all")
            if payloads == "outer":
                _load_outer(self.stage, variant_sets)
        self._open = [self.stage]
        self._opened_all = payloads == "all"
        self._note_errors(self.stage)

    @property
    def has_every_payload(self) -> bool:
        return self._opened_all and not self._absent

    def lacks_payload(self, prim: Usd.Prim) -> bool:
        """Whether the prim has a payload that was not opened, or could not be."""
        if not prim.HasAuthoredPayloads():
            return False
        place = repr(prim.GetStage()), prim.GetPrimIndex().rootNode.path
        return not prim.IsLoaded() or place in self._absent

    def owner(self, prim: Usd.Prim) -> Usd.Stage:
        """The prim's stage, as a reference that keeps it open, which `GetStage` does not give."""
        return next(stage for stage in self._open if stage == prim.GetStage())

    def in_each_variant(self, choices: Sequence[Choice]) -> Iterator[tuple[int, str, Usd.Prim]]:
        """Yields a choice's number, each of its variants in turn, and its prim with that selected.

        The prim is on a small stage of its own, which closes unless its `owner` is kept.
        """
        for start in range(0, len(choices), ASSETS_AT_ONCE):
            batch = choices[start : start + ASSETS_AT_ONCE]
            for turn in range(max(len(choice.variants) for choice in batch)):
                due = {at: c for at, c in enumerate(batch, start) if turn < len(c.variants)}
                with overhearing():
                    stage = _with_variants([*due.values()], turn)
                self._note_errors(stage)
                self._open.append(stage)
                for at, (prim, _, variants) in due.items():
                    yield at, variants[turn], stage.GetPrimAtPath(prim.GetPath())
                self._open.remove(stage)

    def _note_errors(self, stage: Usd.Stage) -> None:
        for error in stage.GetCompositionErrors():
            path, text = error.rootSite.path, " ".join(str(error).split())
            if isinstance(error, Pcp.ErrorInvalidAssetPath) and "@ for payload " in text:
                self._absent.add((repr(stage), path))
                self._problems.warn(path, text)
            elif isinstance(error, Pcp.ErrorTargetPathBase):
                self._problems.warn(path, text)  # the target is dropped, as a dangling one is
            else:
                self._problems.error(path, text)


def without_prims(source: StageSource) -> Usd.Stage:
    """A stage that is quick to open, for its metadata."""
    with overhearing():
        return _compose(source, Usd.StagePopulationMask(), load=False)


def _compose(source: StageSource, mask: Usd.StagePopulationMask, load: bool) -> Usd.Stage:
    initial = Usd.Stage.LoadAll if load else Usd.Stage.LoadNone
    # Unlike Open, OpenMasked never hands back a cached stage, which might be the caller's.
    if not isinstance(source, Usd.Stage):
        try:
            return Usd.Stage.OpenMasked(os.fspath(source), mask, initial)
        except Tf.ErrorException as error:
            raise refusal(source, commentary(error)) from None
    loads_all = source.GetLoadRules() == Usd.StageLoadRules.LoadAll()
    if load and loads_all and source.GetPopulationMask() == mask:
        return source
    return _reopen(source, source.GetSessionLayer(), mask, initial)


def _reopen(
    source: Usd.Stage, session: Sdf.Layer, mask: Usd.StagePopulationMask, load: Any
) -> Usd.Stage:
    context = source.GetPathResolverContext()
    stage = Usd.Stage.OpenMasked(source.GetRootLayer(), session, context, mask, load)
    stage.MuteAndUnmuteLayers(source.GetMutedLayers(), [])
    stage.SetInterpolationType(source.GetInterpolationType())
    return stage


def _with_variants(choices: Sequence[Choice], turn: int) -> Usd.Stage:
    source = choices[0].prim.GetStage()
    overlay = Overlay(source, "LodMeasure")
    for prim, variant_set, variants in choices:
        spec = overlay.over(prim)
        spec.variants[variant_set] = variants[turn]
        # USD computes no bounds for what is invisible, or lies under an `over` or a `class`.
        visibility = spec.attribute("visibility", Sdf.ValueTypeNames.Token)
        visibility.default = UsdGeom.Tokens.inherited
        while not prim.IsDefined() or prim.IsAbstract():
            overlay.over(prim).info["specifier"] = Sdf.SpecifierDef
            prim = prim.GetParent()
    session = Sdf.Layer.CreateAnonymous()
    if beneath := source.GetSessionLayer():
        copy_metadata(beneath, session)
        session.subLayerPaths = [beneath.identifier]
    overlay.write(session)
    mask = Usd.StagePopulationMask([choice.prim.GetPath() for choice in choices])
    stage = _reopen(source, session, mask, Usd.Stage.LoadAll)
    stage.ExpandPopulationMask(lambda each: each.GetName() in FOLLOWED, lambda _: False)
    return stage


def _load_outer(stage: Usd.Stage, variant_sets: Sequence[str]) -> None:
    """Opens a round of payloads at a time, since each may bring roots and further payloads."""
    seen: set[Sdf.Path] = set()
    while found := set(stage.FindLoadable()) - seen:
        seen |= found
        outer = [path for path in found if not _in_item(stage.GetPrimAtPath(path), variant_sets)]
        stage.LoadAndUnload(outer, [], Usd.LoadWithoutDescendants)


def _in_item(prim: Usd.Prim, variant_sets: Sequence[str]) -> bool:
    while parent := prim.GetParent():
        if level_set(prim, variant_sets) or "LODRootAPI" in api_schemas(parent):
            return True
        prim = parent
    return False


def level_set(prim: Usd.Prim, variant_sets: Sequence[str]) -> str | None:
    """The first of these sets that the prim has."""
    names = prim.GetVariantSets().GetNames()
    return next((name for name in variant_sets if name in names), None) if names else None


def api_schemas(prim: Usd.Prim) -> list[str]:
    """Those that this USD library knows, and those that it does not."""
    return [*prim.GetPrimTypeInfo().GetAppliedAPISchemas(), *prim.GetAppliedSchemas()]


def copy_metadata(source: Sdf.Layer, above: Sdf.Layer) -> None:
    for key in set(source.pseudoRoot.ListInfoKeys()) - NOT_COPIED:
        above.pseudoRoot.SetInfo(key, source.pseudoRoot.GetInfo(key))


def time_code(stage: Usd.Stage, time: float | None) -> Usd.TimeCode:
    """The stage's start by default. USD's own default time would ignore all animation."""
    return Usd.TimeCode(stage.GetStartTimeCode() if time is None else time)


def refuse_to_overwrite(stage: Usd.Stage, output: str | os.PathLike[str]) -> None:
    if os.path.exists(output):
        for layer in stage.GetUsedLayers():
            if os.path.exists(layer.realPath) and os.path.samefile(layer.realPath, output):
                raise refusal(output, "the stage uses this file, so it cannot be the output")
