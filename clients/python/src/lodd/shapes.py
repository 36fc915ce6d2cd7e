"""The protocol's maps, as types. They are plain dicts, sent as they are and checked by lodd."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NotRequired, Required, TypeAlias, TypedDict

from numpy.typing import NDArray

Key: TypeAlias = str | int
"""A root's id if it has one, else its path."""

Selection: TypeAlias = int | float | Literal["none", "all"]
"""An item's index, with a fraction while it blends into the next."""

Numbers: TypeAlias = Sequence[float] | NDArray[Any]
Keep: TypeAlias = Literal["disk", "memory", "connection"]

Heuristic: TypeAlias = Mapping[str, Any]
"""Its fields depend on its `type`, and the types are open-ended."""


class Lens(TypedDict, total=False):
    """Either `fov_y` (degrees) and `aspect`, or `window` (left, bottom, right, top)."""

    fov_y: float
    aspect: float
    window: Numbers
    orthographic: bool
    height: float  # of the window, in pixels
    near: Required[float]
    far: Required[float]


class Eye(TypedDict, total=False):
    position: Numbers
    rotation: Numbers  # x, y, z, w
    lens: Lens


class Camera(Eye, total=False):
    """One eye, or several in `cameras`. Nothing carries over from one camera to the next."""

    cameras: Sequence[Eye]
    cut: bool
    bias: float
    signals: Mapping[str, float]
    seq: int
    after: int  # a revision to wait for


class Hysteresis(TypedDict, total=False):
    distance: float
    screen_size: float
    screen_error: float
    signal: float
    relative: float


class ViewOptions(TypedDict, total=False):
    domains: Sequence[str]
    hysteresis: Hysteresis
    max_error: float
    blend: bool
    blend_steps: int
    cull: bool
    sparse: bool
    matched_only: bool
    lockstep: bool
    budget: int | None
    report_cost: bool
    describe: bool
    move_every: Sequence[int]


class _Levels(TypedDict, total=False):
    heuristics: Sequence[str | Heuristic]
    default_index: int
    costs: Sequence[int]
    uris: Sequence[str | Sequence[str] | None]


class Asset(_Levels):
    """What many roots share."""

    items: int | Sequence[str]


class Root(_Levels, total=False):
    """It has either an `asset`, or `items` and what goes with them."""

    path: Required[str]
    id: int
    asset: str
    items: int | Sequence[str]
    position: Numbers
    transform: Numbers
    data: Any


class Update(TypedDict, total=False):
    """Either the `path` or the `id` of a root, and the keys to change. None removes one."""

    path: str
    id: int
    asset: str | None
    items: int | Sequence[str]
    heuristics: Sequence[str | Heuristic]
    default_index: int
    costs: Sequence[int] | None
    uris: Sequence[str | Sequence[str] | None] | None
    position: Numbers
    transform: Numbers
    data: Any


class Override(TypedDict):
    mode: Literal["inherited", "noOverride", "indexedLOD", "noLOD", "allLOD"]
    index: NotRequired[float]


class Document(TypedDict, total=False):
    """A whole scene, as in a scene file."""

    meta: Mapping[str, Any]
    heuristics: Mapping[str, Heuristic]
    assets: Mapping[str, Asset]
    roots: Iterable[Root]
    overrides: Mapping[str, Override]


class Edit(TypedDict, total=False):
    """Removals go first. The rest adds, replaces or updates; None removes what has that name."""

    remove: Sequence[Key] | NDArray[Any]
    remove_below: Sequence[str]
    meta: Mapping[str, Any]
    heuristics: Mapping[str, Heuristic | None]
    assets: Mapping[str, Asset | None]
    roots: Sequence[Root]
    update: Sequence[Update]
    overrides: Mapping[str, Override | None]
    keep: Keep
    owned: bool  # `roots` go when this connection does
    if_revision: int
    edit_id: str  # an edit with the id of an earlier one is not applied again


class Hello(TypedDict):
    protocol: int
    version: str
    limits: dict[str, int]
    edit_id_ms: NotRequired[int]


class Registered(TypedDict):
    revision: int
    roots: int  # in the whole scene


class Moved(TypedDict):
    revision: int
    missing: list[Key]


class SceneSummary(TypedDict):
    scene: str
    roots: int
    views: int
    revision: int
    keep: Keep | Literal["file"]
    names: list[str]  # of the views that can be watched
    domains: list[str]  # of the heuristics that its roots use


class Page(TypedDict, total=False):
    revision: Required[int]
    cursor: Required[int | None]  # None on the last page
    meta: dict[str, Any]
    heuristics: dict[str, Heuristic]
    assets: dict[str, Asset]
    roots: list[Root]
    overrides: dict[str, Override]
