"""Opening a stage whole."""

import os
from typing import Any, TypeAlias

from pxr import Pcp, Tf, Usd

from ._problems import Problems, commentary, refusal

StageSource: TypeAlias = str | os.PathLike[str] | Any
"""A file's path, or a Usd.Stage."""


def open_stage(source: StageSource, problems: Problems) -> Usd.Stage:
    """Composes all of a stage, whatever the caller's own stage has loaded or masked.

    A payload or a mask can add or hide a root's children, and so would renumber its items.
    """
    # The composition errors below repeat what USD would print.
    with Tf.DiagnosticTrap() as trap:
        try:
            stage = _whole(source) if isinstance(source, Usd.Stage) else _open(os.fspath(source))
        finally:
            trap.ClearWarnings()
    for error in stage.GetCompositionErrors():
        # A target that lies outside its reference is dropped, as a dangling one is.
        record = problems.warn if isinstance(error, Pcp.ErrorTargetPathBase) else problems.error
        record(error.rootSite.path, " ".join(str(error).split()))
    return stage


def _open(path: str) -> Usd.Stage:
    try:
        return Usd.Stage.Open(path, Usd.Stage.LoadAll)
    except Tf.ErrorException as error:
        raise refusal(path, commentary(error)) from None


def _whole(stage: Usd.Stage) -> Usd.Stage:
    loads_all = stage.GetLoadRules() == Usd.StageLoadRules.LoadAll()
    everything = Usd.StagePopulationMask.All()
    if loads_all and stage.GetPopulationMask() == everything:
        return stage
    # OpenMasked never hands back a cached stage, which might be the caller's.
    whole = Usd.Stage.OpenMasked(
        stage.GetRootLayer(),
        stage.GetSessionLayer(),
        stage.GetPathResolverContext(),
        everything,
        Usd.Stage.LoadAll,
    )
    whole.MuteAndUnmuteLayers(stage.GetMutedLayers(), [])
    whole.SetInterpolationType(stage.GetInterpolationType())
    return whole


def time_code(stage: Usd.Stage, time: float | None) -> Usd.TimeCode:
    """The stage's start by default. USD's own default time would ignore all animation."""
    return Usd.TimeCode(stage.GetStartTimeCode() if time is None else time)


def refuse_to_overwrite(stage: Usd.Stage, output: str | os.PathLike[str]) -> None:
    if os.path.exists(output):
        for layer in stage.GetUsedLayers():
            if os.path.exists(layer.realPath) and os.path.samefile(layer.realPath, output):
                raise refusal(output, "the stage uses this file, so it cannot be the output")
