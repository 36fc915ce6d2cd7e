"""A new layer to go over a stage."""

import os
from collections.abc import Iterator
from pathlib import Path

from pxr import Ar, Sdf, Tf, Usd, UsdUtils

from ._problems import commentary, overhearing, refusal
from ._stage import copy_metadata, refuse_to_overwrite


def require_layer_name(output: str | os.PathLike[str]) -> None:
    if Path(output).suffix.lower() not in (".usda", ".usdc", ".usd"):
        raise refusal(output, "the output must be a .usda, .usdc or .usd file")


class NewLayer:
    """With `sublayer`, the stage lies under it. Nothing is written before `save`."""

    def __init__(self, stage: Usd.Stage, output: str | os.PathLike[str], sublayer: bool) -> None:
        refuse_to_overwrite(stage, output)
        self._output = output
        self._folder = os.path.dirname(os.path.abspath(output))
        self.layer, source = Sdf.Layer.CreateAnonymous(), stage.GetRootLayer()
        copy_metadata(source, self.layer)
        if source.anonymous:
            if sublayer:
                raise ValueError(
                    "the stage has no file to sublayer: save it, or pass sublayer=False"
                )
            return
        UsdUtils.ModifyAssetPaths(self.layer, lambda path: self._moved(source, path))
        if sublayer:
            _require_same_assets(stage, output)
            self.layer.subLayerPaths.append(self._relative(source.realPath))

    def save(self) -> None:
        try:
            self.layer.Export(os.fspath(self._output))
        except Tf.ErrorException as error:
            raise refusal(self._output, commentary(error)) from None

    def _moved(self, source: Sdf.Layer, asset: str) -> str:
        """An asset path of the source's metadata, as the new layer has to spell it."""
        anchored = source.ComputeAbsolutePath(asset)
        return self._relative(anchored) if anchored != asset else asset

    def _relative(self, file: str) -> str:
        relative = os.path.relpath(file, self._folder)
        # Without a leading dot it would be looked up on the resolver's search path too.
        anchor = "" if relative.startswith(os.pardir + os.sep) else "./"
        return anchor + Path(relative).as_posix()


def _require_same_assets(stage: Usd.Stage, output: str | os.PathLike[str]) -> None:
    """USD looks up a path such as @lib/tree.usda@ in the folder of the top layer, which changes."""
    resolver, top = Ar.GetResolver(), stage.GetRootLayer().realPath
    contexts = [resolver.CreateDefaultContextForAsset(os.path.abspath(f)) for f in (top, output)]
    if contexts[0] == contexts[1]:
        return
    # The working folder is searched first, which hides the loss only until the user leaves it.
    is_at_top = os.path.samefile(os.curdir, os.path.dirname(top))
    for layer, asset in _searched_assets(stage):
        found = []
        for context in contexts:
            with Ar.ResolverContextBinder(context):
                found.append(resolver.Resolve(asset).GetPathString())
        if found[0] and (found[0] != found[1] or (is_at_top and os.path.exists(asset))):
            raise refusal(
                output,
                f"@{asset}@ in {layer.GetDisplayName()} is looked up in the top layer's folder, and"
                f" would be lost from here: put the output in {os.path.dirname(top)}, or write the"
                " opinions only",
            )


def _searched_assets(stage: Usd.Stage) -> Iterator[tuple[Sdf.Layer, str]]:
    """The layers, clips and textures whose paths are not anchored to the layer that names them."""
    variables = stage.GetRootLayer().expressionVariables
    for layer in stage.GetUsedLayers():
        with overhearing(), Ar.ResolverContextBinder(stage.GetPathResolverContext()):
            named = UsdUtils.ExtractExternalReferences(layer.identifier)
        for path in (path for paths in named for path in paths):
            if Sdf.VariableExpression.IsExpression(path):
                path = Sdf.VariableExpression(path).Evaluate(variables).value
            if isinstance(path, str) and path:
                asset = layer.ComputeAbsolutePath(path.replace("<UDIM>", "1001"))
                if not os.path.isabs(asset):
                    yield layer, asset
