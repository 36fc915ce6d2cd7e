"""Whether what we read from a prim might differ from frame to frame. In doubt, it might."""

from pxr import Usd, UsdGeom

RATES = ("velocities", "angularVelocities")


def values_vary(prim: Usd.Prim) -> bool:
    # Not only the authored attributes: one that a value clip gives does not count as authored.
    if any(attribute.ValueMightBeTimeVarying() for attribute in prim.GetAttributes()):
        return True
    # A single sample of positions moves too, if there are velocities to go with it.
    return any(prim.HasAttribute(name) and prim.GetAttribute(name).HasValue() for name in RATES)


def extent_varies(boundable: Usd.Prim) -> bool:
    # Unless it is authored, that of an instancer or a skeleton's root comes from other prims.
    is_its_own = boundable.IsA(UsdGeom.Gprim) or boundable.GetAttribute("extent").HasAuthoredValue()
    return not is_its_own or values_vary(boundable)
