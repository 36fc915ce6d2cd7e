"""A point instancer's instances at one time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pxr import Usd, UsdGeom

from ._problems import Problems
from ._sites import InstancerSite


class Instances(NamedTuple):
    """Each array has one entry an instance, masked or not."""

    prototypes: NDArray[np.int64]
    ids: NDArray[np.int64]
    unmasked: NDArray[np.bool_]
    transforms: NDArray[np.float64]  # from the space above the prototype to the instancer's


def read_instances(site: InstancerSite, time: Usd.TimeCode, problems: Problems) -> Instances | None:
    """None if there are none, or if they make no sense, which is an error."""
    instancer = UsdGeom.PointInstancer(site.prim)
    prototypes = np.array(instancer.GetProtoIndicesAttr().Get(time) or (), dtype=np.int64)
    count = len(prototypes)
    if count == 0:
        return None
    ids = np.array(instancer.GetIdsAttr().Get(time) or range(count), dtype=np.int64)
    if len(ids) != count or len(np.unique(ids)) != count:
        problems.error(site.prim.GetPath(), f"ids must hold {count} different numbers")
        return None
    if not 0 <= prototypes.min() <= prototypes.max() < len(site.prototypes):
        problems.error(site.prim.GetPath(), "protoIndices names a prototype that is not listed")
        return None
    transforms = instancer.ComputeInstanceTransformsAtTime(
        time, time, UsdGeom.PointInstancer.ExcludeProtoXform, UsdGeom.PointInstancer.IgnoreMask
    )
    if len(transforms) != count:
        message = f"positions, and any orientations and scales, must have {count} entries"
        problems.error(site.prim.GetPath(), message)
        return None
    unmasked = np.array(instancer.ComputeMaskAtTime(time) or [True] * count, dtype=np.bool_)
    return Instances(prototypes, ids, unmasked, np.array(transforms).reshape(count, 4, 4))
