"""OpenUSD stages in and out of lodd. It needs the extra `usd`.

A stage may be given as a file's path or as a `Usd.Stage`, which is never changed.
"""

from ._bake import bake
from ._camera import camera_from
from ._check import check
from ._play import Frame, play
from ._problems import Problem, StageError, StageWarning
from ._reader import convert

__all__ = [
    "Frame",
    "Problem",
    "StageError",
    "StageWarning",
    "bake",
    "camera_from",
    "check",
    "convert",
    "play",
]
