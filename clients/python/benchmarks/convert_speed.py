"""How `lodd-usd convert` grows with the number of roots, from opening the stage to the file."""

import contextlib
import io
import time
from pathlib import Path

from pxr import Gf, Sdf, Usd, UsdGeom, UsdLod

from lodd.usd import cli

SIZES = (1000, 10_000, 100_000)
KINDS = ("references", "native instances", "point instances")


def write_stage(path: Path, kind: str, count: int) -> None:
    """Copies of an asset that has one root, three items and a heuristic of its own."""
    layer = Sdf.Layer.CreateAnonymous()
    stage = Usd.Stage.Open(layer)
    stage.CreateClassPrim("/Asset").SetTypeName("Xform")
    heuristic = UsdLod.DistanceHeuristic.Define(stage, "/Asset/Heuristic")
    heuristic.CreateLodDomainAttr("imaging")
    heuristic.CreateThresholdsAttr([50, 150])
    root = UsdLod.RootAPI.Apply(stage.DefinePrim("/Asset/Geom", "Xform"))
    root.CreateLodHeuristicsRel().AddTarget(heuristic.GetPath())
    for item in ("high", "medium", "low"):
        stage.DefinePrim(f"/Asset/Geom/{item}", "Cube")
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


def seconds_to_convert(stage: Path, count: int) -> float:
    start = time.perf_counter()
    with contextlib.redirect_stderr(io.StringIO()) as said:
        cli.run(["convert", str(stage), "-o", str(stage.with_suffix(".yaml"))])
    seconds = time.perf_counter() - start
    if f"wrote {count} roots" not in said.getvalue():
        raise SystemExit(said.getvalue())
    return seconds


def report(folder: Path) -> None:
    print(f"\n{'convert':18}", *(f"{size:>10,}" for size in SIZES), " 100k / 10k")
    for kind in KINDS:
        seconds = []
        for count in SIZES:
            write_stage(stage := folder / f"{kind} {count}.usdc", kind, count)
            seconds.append(seconds_to_convert(stage, count))
        times = (f"{each:8.3f} s" for each in seconds)
        print(f"{kind:18}", *times, f"{seconds[-1] / seconds[-2]:10.1f}x", flush=True)
