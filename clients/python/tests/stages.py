"""Seeded stages that use every feature that lodd-usd reads."""

import itertools
import random

from pxr import Gf, Sdf, Usd, UsdGeom, UsdLod

FRAMES = range(1, 25)
CAMERAS = ["/Rig/Perspective", "/Rig/Orthographic"]


class Builder:
    def __init__(self, seed, folder):
        self.random = random.Random(seed)
        self.folder = folder
        self.numbers = itertools.count()

    def vector(self, low, high):
        return Gf.Vec3d(*(self.random.uniform(low, high) for _ in range(3)))

    def chance(self, share):
        return self.random.random() < share

    def animate(self, attribute, value, share):
        """Gives `value()` to the attribute: once or, in `share` of cases, at a few frames."""
        for time in FRAMES[::7] if self.chance(share) else [Usd.TimeCode.Default()]:
            attribute.Set(value(), time)

    def place(self, prim, reach):
        xform = UsdGeom.Xformable(prim)
        xform.ClearXformOpOrder()
        suffix = f"op{next(self.numbers)}"
        self.animate(xform.AddTranslateOp(opSuffix=suffix), lambda: self.vector(-reach, reach), 0.2)
        if self.chance(0.7):
            # Scaling after turning shears.
            xform.AddScaleOp(opSuffix=suffix).Set(Gf.Vec3f(self.vector(0.6, 1.6)))
            xform.AddRotateXYZOp(opSuffix=suffix).Set(Gf.Vec3f(self.vector(-180, 180)))

    def heuristic(self, stage, path):
        levels = self.random.randint(1, 3)
        if self.chance(0.5):
            schema = UsdLod.DistanceHeuristic.Define(stage, path)
            thresholds = sorted(self.random.uniform(10, 70) for _ in range(levels))
            blends = [threshold * 1.2 for threshold in thresholds]
            if self.chance(0.5):
                self.animate(schema.CreateCenterAttr(), lambda: Gf.Vec3f(self.vector(-4, 4)), 0.3)
        else:
            schema = UsdLod.ScreenSizeHeuristic.Define(stage, path)
            thresholds = sorted(10 ** self.random.uniform(-3, -1) for _ in range(levels))[::-1]
            blends = [threshold * 0.7 for threshold in thresholds]
            if self.chance(0.5):
                schema.CreateProjectionMethodAttr("projectedExtent")
            if self.chance(0.5):
                schema.CreateExtentAttr(
                    [Gf.Vec3f(self.vector(-3, -1)), Gf.Vec3f(self.vector(1, 3))]
                )
        schema.CreateThresholdsAttr(thresholds)
        if self.chance(0.5):
            schema.CreateBlendThresholdsAttr(blends)
        if domain := self.random.choice(["imaging", "imaging", "imaging", "physics", None]):
            schema.CreateLodDomainAttr(domain)
        if self.chance(0.4):
            volume = UsdGeom.Cube.Define(stage, f"{path}/Volume")
            self.animate(volume.CreateSizeAttr(), lambda: self.random.uniform(1, 9), 0.3)
            schema.CreateBoundingVolumeRel().AddTarget(self.reach(volume.GetPrim()))
        return schema.GetPrim()

    def reach(self, prim):
        """A target that leads to the prim, directly or by forwarding."""
        if self.chance(0.6):
            return prim.GetPath()
        relationship = prim.CreateRelationship("forward")
        relationship.SetTargets([prim.GetPath()])
        return relationship.GetPath()

    def override(self, prim, share):
        if self.chance(share):
            api = UsdLod.OverrideAPI.Apply(prim)
            modes = ["inherited", "noOverride", "indexedLOD", "noLOD", "allLOD"]
            self.animate(api.CreateLodOverrideModeAttr(), lambda: self.random.choice(modes), 0.5)
            if self.chance(0.8):
                api.CreateLodOverrideIndexAttr(self.random.uniform(-1, 4))

    def root(self, stage, path, heuristics, depth=2):
        prim = UsdGeom.Xform.Define(stage, path).GetPrim()
        self.place(prim, 5)
        self.override(prim, 0.15)
        api = UsdLod.RootAPI.Apply(prim)
        if self.chance(0.5):
            self.animate(api.CreateLodDefaultIndexAttr(), lambda: self.random.randint(-1, 4), 0.2)
        for heuristic in self.random.sample(heuristics, self.random.choice([0, 1, 2, 2, 3])):
            api.CreateLodHeuristicsRel().AddTarget(self.reach(heuristic))

        stage.CreateClassPrim(f"{path}/abstract")
        for at in range(self.random.choice([0, 2, 3, 3, 4, 4])):
            item = stage.DefinePrim(f"{path}/lod{at}", self.random.choice(["Xform", "Scope", ""]))
            if self.chance(0.3):
                stage.OverridePrim(f"{path}/undefined{at}")
                inactive = stage.DefinePrim(f"{path}/inactive{at}", "Xform")
                UsdLod.RootAPI.Apply(inactive)
                inactive.SetActive(False)
            if depth and self.chance(0.35):
                nested = self.root(stage, f"{item.GetPath()}/group/Part", heuristics, depth - 1)
                stage.DefinePrim(nested.GetPath().GetParentPath(), "Scope")
        return prim

    def asset(self, name):
        """A file with a root in each of two variants, and heuristics of its own."""
        stage = Usd.Stage.CreateNew(str(self.folder / name))
        top = UsdGeom.Xform.Define(stage, "/Asset").GetPrim()
        stage.SetDefaultPrim(top)
        heuristics = [self.heuristic(stage, f"/Asset/Heuristics/H{n}") for n in range(3)]
        variants = top.GetVariantSets().AddVariantSet("look")
        for look in ("plain", "ornate"):
            variants.AddVariant(look)
            variants.SetVariantSelection(look)
            with variants.GetVariantEditContext():
                self.root(stage, "/Asset/Geom", heuristics)
        stage.Save()
        return f"./{name}"

    def use(self, stage, path, assets, reach):
        prim = UsdGeom.Xform.Define(stage, path).GetPrim()
        asset = self.random.choice(assets)
        if self.chance(0.5):
            prim.GetReferences().AddReference(asset)
        else:
            prim.GetPayloads().AddPayload(asset)
        prim.GetVariantSet("look").SetVariantSelection(self.random.choice(["plain", "ornate"]))
        prim.SetInstanceable(self.chance(0.5))
        self.place(prim, reach)
        self.override(prim, 0.15)
        return prim

    def instancer(self, stage, path, prototypes, count, reach):
        instancer = UsdGeom.PointInstancer.Define(stage, path)
        self.place(instancer.GetPrim(), 5)
        self.override(instancer.GetPrim(), 0.1)
        instancer.CreatePrototypesRel().SetTargets([prim.GetPath() for prim in prototypes])

        def each(value):
            return lambda: [value() for _ in range(count)]

        def turn():
            return Gf.Quath(Gf.Rotation(self.vector(-1, 1), self.random.uniform(0, 360)).GetQuat())

        ids = list(range(count))
        if self.chance(0.5):
            instancer.CreateIdsAttr(ids := self.random.sample(range(1000), count))
        which = each(lambda: self.random.randrange(len(prototypes)))
        self.animate(instancer.CreateProtoIndicesAttr(), which, 0.4)
        where = each(lambda: Gf.Vec3f(self.vector(-reach, reach)))
        self.animate(instancer.CreatePositionsAttr(), where, 0.4)
        instancer.CreateOrientationsAttr(each(turn)())
        instancer.CreateScalesAttr(each(lambda: Gf.Vec3f(self.vector(0.7, 1.5)))())
        self.animate(instancer.CreateInvisibleIdsAttr(), lambda: self.random.sample(ids, 1), 0.5)
        instancer.DeactivateId(ids[0])
        return instancer.GetPrim()

    def forest(self, stage, assets, heuristics):
        """Prototypes under an `over`, outside their instancer, and with an instancer inside."""
        tree = self.use(stage, "/World/Forest/Prototypes/Tree", assets, 2)
        rock = self.root(stage, "/World/Rock", heuristics)  # drawn in its own place too
        self.use(stage, "/World/Rock/moss", assets, 2)
        leaf = self.root(stage, "/World/Forest/Prototypes/Bush/Leaves/Leaf", heuristics, 0)
        self.instancer(stage, "/World/Forest/Prototypes/Bush/Leaves", [leaf], 4, 5)
        bush = UsdGeom.Xform.Define(stage, "/World/Forest/Prototypes/Bush").GetPrim()
        self.place(bush, 2)
        ball = UsdGeom.Sphere.Define(stage, "/World/Forest/Prototypes/Ball").GetPrim()
        self.instancer(stage, "/World/Forest", [tree, rock, bush, ball], 12, 30)
        scope = stage.GetPrimAtPath("/World/Forest/Prototypes")
        self.override(scope, 0.3)
        UsdGeom.PrimvarsAPI(scope).CreatePrimvar("age", Sdf.ValueTypeNames.Int).Set(7)
        scope.SetSpecifier(Sdf.SpecifierOver)

    def cameras(self, stage):
        rig = UsdGeom.Xform.Define(stage, "/Rig")
        translate, rotate = rig.AddTranslateOp(), rig.AddRotateYOp()
        for time in (*FRAMES[::6], FRAMES[-1]):
            translate.Set(self.vector(-25, 25), time)
            rotate.Set(self.random.uniform(-180, 180), time)
        perspective = UsdGeom.Camera.Define(stage, CAMERAS[0])
        perspective.AddRotateXOp().Set(-10)
        perspective.CreateHorizontalApertureOffsetAttr(2)
        self.animate(perspective.CreateFocalLengthAttr(), lambda: self.random.uniform(8, 20), 1)
        orthographic = UsdGeom.Camera.Define(stage, CAMERAS[1])
        orthographic.CreateProjectionAttr("orthographic")
        orthographic.CreateHorizontalApertureAttr(600)
        orthographic.CreateVerticalApertureAttr(400)


def build(seed, folder):
    """Writes a stage's files into `folder`, and returns the path of the topmost."""
    builder = Builder(seed, folder)
    assets = [builder.asset(name) for name in ("house.usda", "tree.usdc", "car.usd")]

    stage = Usd.Stage.CreateNew(str(folder / "layout.usdc"))
    builder.place(UsdGeom.Xform.Define(stage, "/World").GetPrim(), 5)
    stage.CreateClassPrim("/Library")
    heuristics = [builder.heuristic(stage, f"/Library/H{n}") for n in range(5)]
    heuristics.append(stage.DefinePrim("/Library/Custom", "AcmeLoudnessHeuristic"))
    builder.root(stage, "/Library/Unused", heuristics)
    for n in range(8):
        builder.use(stage, f"/World/Things/Thing{n}", assets, 30)
    for n in range(4):
        builder.place(builder.root(stage, f"/World/Local{n}", heuristics), 30)
    # An item that is defined only once its payload is loaded.
    stage.OverridePrim("/World/Local0/streamed").GetPayloads().AddPayload(assets[0])
    builder.forest(stage, assets, heuristics)
    stage.Save()

    shot = Usd.Stage.CreateNew(str(folder / "shot.usda"))
    shot.GetRootLayer().subLayerPaths.append("./layout.usdc")
    shot.SetStartTimeCode(FRAMES[0])
    shot.SetEndTimeCode(FRAMES[-1])
    shot.SetTimeCodesPerSecond(24)
    UsdGeom.SetStageUpAxis(shot, "Z")
    UsdGeom.SetStageMetersPerUnit(shot, 0.5)
    builder.cameras(shot)
    builder.override(shot.GetPrimAtPath("/World/Local1"), 1)
    shot.Save()
    return folder / "shot.usda"


def from_text(text):
    """A stage in memory, from the body of a .usda file."""
    layer = Sdf.Layer.CreateAnonymous(".usda")
    layer.ImportFromString(f"#usda 1.0\n{text}")
    return Usd.Stage.Open(layer)


def in_full(document):
    """The roots, with each one's asset written out."""
    assets = document.get("assets", {})
    return [
        assets.get(root.get("asset"), {}) | {key: root[key] for key in root.keys() - {"asset"}}
        for root in document["roots"]
    ]
