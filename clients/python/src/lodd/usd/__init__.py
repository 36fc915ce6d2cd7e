"""OpenUSD stages in and out of lodd. It needs the extra `usd`.

A stage may be given as a file's path or as a `Usd.Stage`, which is never changed.
"""

from ._author import author
from ._bake import BakedFrame, bake
from ._camera import camera_from
from ._check import check
from ._play import Frame, play
from ._problems import Problem, StageError, StageWarning
from ._reader import convert
from ._variants import Variants

__all__ = [
    "BakedFrame",
    "Frame",
    "Problem",
    "StageError",
    "StageWarning",
    "Variants",
    "author",
    "bake",
    "camera_from",
    "check",
    "convert",
    "play",
]
