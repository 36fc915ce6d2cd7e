"""`lodd-usd convert`, from opening the stage to the file, against only opening and traversing it.

Times are the processor's, summed over USD's threads.
"""

import contextlib
import io
import time
from pathlib import Path

from pxr import Gf, Sdf, Usd, UsdGeom, UsdLod

from lodd.usd import cli

SIZES = (1000, 10_000, 100_000)
KINDS = ("references", "variant references", "native instances", "point instances")
ITEMS = {"high": "Sphere", "medium": "Cylinder", "low": "Cube"}


def define_asset(stage: Usd.Stage, with_variants: bool) -> None:
    """One root with three items: variants, or children with a heuristic of the asset's own."""
    asset = stage.CreateClassPrim("/Asset")
    asset.SetTypeName("Xform")
    if with_variants:
        variants = asset.GetVariantSets().AddVariantSet("lod")
        for item, shape in ITEMS.items():
            variants.AddVariant(item)
            variants.SetVariantSelection(item)
            with variants.GetVariantEditContext():
                stage.DefinePrim("/Asset/Geom", shape)
        return
    heuristic = UsdLod.DistanceHeuristic.Define(stage, "/Asset/Heuristic")
    heuristic.CreateLodDomainAttr("imaging")
    heuristic.CreateThresholdsAttr([50, 150])
    root = UsdLod.RootAPI.Apply(stage.DefinePrim("/Asset/Geom", "Xform"))
    root.CreateLodHeuristicsRel().AddTarget(heuristic.GetPath())
    for item, shape in ITEMS.items():
        stage.DefinePrim(f"/Asset/Geom/{item}", shape)


def write_stage(path: Path, kind: str, count: int) -> None:
    layer = Sdf.Layer.CreateAnonymous()
    stage = Usd.Stage.Open(layer)
    define_asset(stage, kind == "variant references")
    positions = [Gf.Vec3f(n % 300 * 10, 0, n // 300 * 10) for n in range(count)]

    if kind == "point instances":
        instancer = UsdGeom.PointInstancer.Define(stage, "/World")
        stage.DefinePrim("/World/Thing").GetReferences().AddInternalReference("/Asset")
        instancer.CreatePrototypesRel().AddTarget("/World/Thing")
        instancer.CreateProtoIndicesAttr([0] * count)
        instancer.CreatePositionsAttr(positions)
        layer.Export(str(path))
        return

    UsdGeom.Xform.Get(stage, "/Asset").AddTranslateOp()
    del stage  # so that nothing is composed as the copies are written
    world = Sdf.PrimSpec(layer, "World", Sdf.SpecifierDef)
    for n, position in enumerate(positions):
        prim = Sdf.PrimSpec(world, f"Thing{n}", Sdf.SpecifierDef)
        prim.referenceList.Prepend(Sdf.Reference(primPath="/Asset"))
        prim.instanceable = kind == "native instances"
        translate = Sdf.AttributeSpec(prim, "xformOp:translate", Sdf.ValueTypeNames.Double3)
        translate.default = Gf.Vec3d(position)
    layer.Export(str(path))


def seconds_to_traverse(path: Path) -> float:
    start = time.process_time()
    stage = Usd.Stage.Open(str(path))
    for _ in stage.Traverse():
        pass
    return time.process_time() - start


def seconds_to_convert(stage: Path, kind: str, count: int) -> float:
    options = ["--variant-set", "lod"] if kind == "variant references" else []
    start = time.process_time()
    with contextlib.redirect_stderr(io.StringIO()) as said:
        cli.run(["convert", str(stage), "-o", str(stage.with_suffix(".yaml")), *options])
    seconds = time.process_time() - start
    if f"wrote {count} roots" not in said.getvalue():
        raise SystemExit(said.getvalue())
    return seconds


def report(folder: Path) -> None:
    print(f"\n{'convert':18}", *(f"{size:>10,}" for size in SIZES), " 100k / 10k", " / traverse")
    for kind in KINDS:
        seconds = []
        for count in SIZES:
            write_stage(stage := folder / f"{kind} {count}.usdc", kind, count)
            seconds.append(seconds_to_convert(stage, kind, count))
        times = [f"{each:8.3f} s" for each in seconds]
        ratios = [seconds[-1] / seconds[-2]]
        if kind != "point instances":  # which are not prims, so that there is nothing to traverse
            ratios.append(seconds[-1] / seconds_to_traverse(stage))
        print(f"{kind:18}", *times, *(f"{ratio:10.1f}x" for ratio in ratios), flush=True)
