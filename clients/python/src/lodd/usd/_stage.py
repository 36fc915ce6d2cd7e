"""Opening a stage."""

import os
from typing import Any, Literal, TypeAlias, get_args

from pxr import Pcp, Sdf, Tf, Usd

from ._problems import Problems, commentary, overhearing, refusal

StageSource: TypeAlias = str | os.PathLike[str] | Any
"""A file's path, or a Usd.Stage."""

Payloads: TypeAlias = Literal["all", "outer", "none"]
"""Which payloads to open. The outer ones are those that lie in no root's item."""


class OpenStage:
    """A stage composed as asked, whatever the caller's own stage has loaded or masked.

    A payload or a mask can add or hide a root's children, and so would renumber its items.
    """

    def __init__(self, source: StageSource, payloads: Payloads, problems: Problems) -> None:
        if payloads not in get_args(Payloads):
            raise ValueError(f"payloads must be one of {', '.join(get_args(Payloads))}")
        with overhearing():  # the composition errors repeat what USD would print
            self.stage = _compose(source, Usd.StagePopulationMask.All(), payloads == "all")
            if payloads == "outer":
                _load_outer(self.stage)
        self._absent: set[Sdf.Path] = set()
        for error in self.stage.GetCompositionErrors():
            path, text = error.rootSite.path, " ".join(str(error).split())
            if isinstance(error, Pcp.ErrorInvalidAssetPath) and "@ for payload " in text:
                self._absent.add(path)
                problems.warn(path, text)
            elif isinstance(error, Pcp.ErrorTargetPathBase):
                problems.warn(path, text)  # the target is dropped, as a dangling one is
            else:
                problems.error(path, text)

    def lacks_payload(self, prim: Usd.Prim) -> bool:
        """Whether the prim has a payload that was not opened, or could not be."""
        if not prim.HasAuthoredPayloads():
            return False
        return not prim.IsLoaded() or prim.GetPrimIndex().rootNode.path in self._absent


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
    layers = source.GetRootLayer(), source.GetSessionLayer()
    stage = Usd.Stage.OpenMasked(*layers, source.GetPathResolverContext(), mask, initial)
    stage.MuteAndUnmuteLayers(source.GetMutedLayers(), [])
    stage.SetInterpolationType(source.GetInterpolationType())
    return stage


def _load_outer(stage: Usd.Stage) -> None:
    """Opens a round of payloads at a time, since each may bring roots and further payloads."""
    seen: set[Sdf.Path] = set()
    while found := set(stage.FindLoadable()) - seen:
        seen |= found
        outer = [path for path in found if not _in_item(stage.GetPrimAtPath(path))]
        stage.LoadAndUnload(outer, [], Usd.LoadWithoutDescendants)


def _in_item(prim: Usd.Prim) -> bool:
    while prim := prim.GetParent():
        if "LODRootAPI" in api_schemas(prim):
            return True
    return False


def api_schemas(prim: Usd.Prim) -> list[str]:
    """Those that this USD library knows, and those that it does not."""
    return [*prim.GetPrimTypeInfo().GetAppliedAPISchemas(), *prim.GetAppliedSchemas()]


def time_code(stage: Usd.Stage, time: float | None) -> Usd.TimeCode:
    """The stage's start by default. USD's own default time would ignore all animation."""
    return Usd.TimeCode(stage.GetStartTimeCode() if time is None else time)


def refuse_to_overwrite(stage: Usd.Stage, output: str | os.PathLike[str]) -> None:
    if os.path.exists(output):
        for layer in stage.GetUsedLayers():
            if os.path.exists(layer.realPath) and os.path.samefile(layer.realPath, output):
                raise refusal(output, "the stage uses this file, so it cannot be the output")
