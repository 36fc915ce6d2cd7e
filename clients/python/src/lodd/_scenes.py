"""Operations on a connection and its scenes, each written once for both clients."""

from collections.abc import Sequence
from typing import Any, TypeVar, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._feeds import BaseFollower, Evaluation
from ._session import Session, Steps
from .shapes import (
    Asset,
    Camera,
    Document,
    Edit,
    Heuristic,
    Keep,
    Key,
    Moved,
    Override,
    Page,
    Registered,
    Root,
    SceneSummary,
    ViewOptions,
)

PROTOCOL = 1
F = TypeVar("F", bound=BaseFollower)


def given(**params: Any) -> dict[str, Any]:
    """The params that are not None."""
    return {name: value for name, value in params.items() if value is not None}


def hello(session: Session, token: str | None) -> Steps[None]:
    session.hello = yield from session.request(
        "hello", given(protocol=PROTOCOL, token=token)
    ).wait()
    session.message_limit = session.hello["limits"].get("message_size", session.message_limit)


def ping(session: Session) -> Steps[None]:
    """Returns once this connection's views have the changes from every edit answered so far."""
    return session.request("ping", {}).wait()


def stats(session: Session) -> Steps[dict[str, Any]]:
    """The daemon's counters."""
    return session.request("stats", {}).wait()


def scenes(session: Session) -> Steps[list[SceneSummary]]:
    """Lists the scenes."""
    return session.request("scene.list", {}).wait()


def register(session: Session, scene: str, **edit: Unpack[Edit]) -> Steps[Registered]:
    """Applies one edit, whole or not at all, creating the scene if need be."""
    session.owns |= edit.get("owned") is True or edit.get("keep") == "connection"
    return session.request("scene.register", {"scene": scene, **edit}).wait()


def replace(
    session: Session,
    scene: str,
    source: str,
    *,
    keep: Keep | None = None,
    edit_id: str | None = None,
) -> Steps[Registered]:
    """Renames `source` to `scene` in one edit. Views of `scene` live on."""
    session.owns |= keep == "connection"
    params = {"from": source} | given(scene=scene, keep=keep, edit_id=edit_id)
    return session.request("scene.replace", params).wait()


def drop(session: Session, scene: str, *, edit_id: str | None = None) -> Steps[None]:
    """Deletes a scene and closes its views."""
    return session.request("scene.drop", given(scene=scene, edit_id=edit_id)).wait()


def move(
    session: Session,
    scene: str,
    roots: Sequence[Key] | NDArray[Any],
    *,
    positions: ArrayLike | None = None,
    transforms: ArrayLike | None = None,
) -> Steps[Moved]:
    """Moves roots, keeping their hysteresis. Arrays of ids and numbers are sent as raw memory.

    Give `positions`, n by 3, or `transforms`, n by 4 by 4 with the translation in the last row.
    """
    params = {"scene": scene, "roots": _keys(roots)}
    if positions is not None:
        params["positions"] = _doubles("positions", positions, len(roots), (3,))
    if transforms is not None:
        params["transforms"] = _doubles("transforms", transforms, len(roots), (4, 4))
    return session.request("scene.move", params).wait()


def _keys(roots: Sequence[Key] | NDArray[Any]) -> Any:
    if not isinstance(roots, np.ndarray) or roots.dtype.kind not in "iu":
        return roots
    if roots.size and not 0 <= roots.min() <= roots.max() < 2**32:
        raise ValueError("roots: an id lies between 0 and 2**32 - 1")
    return roots.astype("<u4", copy=False).tobytes()


def _doubles(name: str, values: ArrayLike, count: int, each: tuple[int, ...]) -> bytes:
    array = np.asarray(values, dtype="<f8")
    size = int(np.prod(each))
    # The size alone would let a 3 by n array through, and scramble it.
    if array.shape not in ((count, *each), (count, size), (count * size,)):
        raise ValueError(f"{name}: expected the shape {(count, *each)}, not {array.shape}")
    return array.tobytes()


def get(
    session: Session,
    scene: str,
    *,
    cursor: int | None = None,
    limit: int | None = None,
    roots: Sequence[Key] | NDArray[Any] | None = None,
) -> Steps[Page]:
    """One page of a scene's document, or the given roots."""
    params = given(scene=scene, cursor=cursor, limit=limit, roots=roots)
    return session.request("scene.get", params).wait()


def export(session: Session, scene: str) -> Steps[Document]:
    """A scene's whole document. A root that is edited meanwhile may be old, new or absent."""
    document: Document = {}
    heuristics: dict[str, Heuristic] = {}
    assets: dict[str, Asset] = {}
    roots: dict[str, Root] = {}
    overrides: dict[str, Override] = {}
    cursor = None
    while True:
        page = yield from get(session, scene, cursor=cursor)
        if page.get("meta") is not None:
            document["meta"] = page["meta"]
        heuristics.update(page.get("heuristics", {}))
        assets.update(page.get("assets", {}))
        roots.update((root["path"], root) for root in page.get("roots", ()))
        overrides.update(page.get("overrides", {}))
        if (cursor := page.get("cursor")) is None:
            break
    document["heuristics"] = heuristics
    if assets:
        document["assets"] = assets
    return document | {"roots": [*roots.values()], "overrides": overrides}


def evaluate(
    session: Session, scene: str, camera: Camera, **options: Unpack[ViewOptions]
) -> Steps[Evaluation]:
    """What a new view would select with this camera. It keeps no state."""
    params = {"scene": scene, "camera": camera, **options}
    return Evaluation((yield from session.request("scene.evaluate", params).wait()))


def follow(follower: F, moves: bool) -> Steps[F]:
    session = follower._session
    reply = session.request("scene.follow", {"scene": follower.scene, "moves": moves})
    reply.on_result = follower._adopt
    page = session.request("scene.get", {"scene": follower.scene, "limit": 1})
    page.on_result = follower._adopt_page
    yield from reply.wait()
    # If the scene has been dropped or replaced meanwhile, the follower hears of that.
    yield page.answered
    return follower


def unfollow(follower: BaseFollower) -> Steps[None]:
    """Stops following. Doing so twice, or after the connection was lost, does nothing."""
    session = follower._session
    if follower.closed is None:
        follower._end("closed by the client")
        del session.followers[follower.scene]
        yield from session.release("scene.follow", {"scene": follower.scene, "stop": True})
