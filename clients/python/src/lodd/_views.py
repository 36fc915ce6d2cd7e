"""Operations on views, each written once for both clients."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar, Unpack

import msgpack

from ._feeds import BaseFeed, BaseView, Changes
from ._scenes import given
from ._session import Event, Reply, Session, Steps
from .errors import RequestError, ViewClosed
from .shapes import Camera, Key, Override, ViewOptions

V = TypeVar("V", bound=BaseView)
K = TypeVar("K", bound=Key)

HANDOVER_BYTES = 1 << 20
ENTRY_BYTES = 48  # more than an override or a selection takes, less its path


def _attach(view: V, method: str, params: Mapping[str, Any]) -> Steps[V]:
    session = view._session
    reply = session.request(method, params)
    reply.on_result = view._adopt
    try:
        yield from reply.wait()
    except GeneratorExit:
        # Timed out or cancelled: nobody will hold the view, so close it when it comes. One that is
        # being resumed is left for the caller's next attempt.
        if method != "view.resume":
            reply.on_result = lambda result: _discard(session, result["view"])
            if view.number in session.views:
                _discard(session, view.number)
        raise
    return view


def _discard(session: Session, number: int) -> None:
    session.views.pop(number, None)
    if session.lost is None:
        session.request("view.close", {"view": number})


def _copy(session: Session, params: Mapping[str, Any]) -> dict[str, Any]:
    """The params as the daemon gets them, safe from later changes to the caller's objects."""
    copy: dict[str, Any] = msgpack.unpackb(session.packer.pack(params), strict_map_key=False)
    return copy


def open_view(view: V, scene: str, name: str | None, options: ViewOptions) -> Steps[V]:
    view._opening = _copy(view._session, {**given(scene=scene, name=name), **options})
    return _attach(view, "view.open", view._opening)


def watch(view: V, name: str, scene: str | None = None) -> Steps[V]:
    view._opening = given(name=name, scene=scene)
    return _attach(view, "view.watch", view._opening)


def resume(view: V, lost: BaseView | str) -> Steps[V]:
    if isinstance(lost, BaseView):
        view._succeed(lost)
    else:
        view.secret = lost
    if view._is_watcher and view._opening is not None:
        return (yield from _attach(view, "view.watch", view._opening))
    try:
        return (yield from _attach(view, "view.resume", {"resume": view.secret}))
    except RequestError as error:
        is_open = isinstance(lost, BaseView) and lost.closed is None
        if error.code != "not_found" or view._opening is None or not is_open:
            raise
    return (yield from _restore(view, view._opening))


def _restore(view: V, opening: Mapping[str, Any]) -> Steps[V]:
    """Opens the view on a daemon that does not have it, and hands over what it holds."""
    session = view._session
    # A daemon that lags catches up first. One that cannot is still better than none.
    yield session.request("ping", {}).answered
    yield from _attach(view, "view.open", opening)
    try:
        for method, params in _handover(view):
            yield from _call(view, method, params)
        if view._camera_request and not opening.get("lockstep"):
            last = msgpack.unpackb(view._camera_request, strict_map_key=False)[3][0]
            try:
                yield from _call(view, "view.camera", last | {"cut": None, "after": None})
            except RequestError as error:
                if error.code != "bad_request":  # as it was the first time
                    raise
    except BaseException:
        _discard(session, view.number)
        raise
    return view


def _handover(view: BaseView) -> Iterator[tuple[str, dict[str, Any]]]:
    size = min(HANDOVER_BYTES, view._session.message_limit // 2)
    for paths in _in_parts(view._overrides, size):
        yield "view.override", {"overrides": {path: view._overrides[path] for path in paths}}
    if view.revision is not None:
        state = view._newest.get("budget_state")
        for roots in [*_in_parts(view._selections, size)] or [[]]:
            lods = [view._selections[key] for key in roots]
            yield "view.restore", {"roots": roots, "lods": lods, "budget_state": state}


def _in_parts(keys: Iterable[K], size: int) -> Iterator[list[K]]:
    part: list[K] = []
    room = size
    for key in keys:
        part.append(key)
        room -= ENTRY_BYTES + (len(key.encode()) if isinstance(key, str) else 0)
        if room <= 0:
            yield part
            part, room = [], size
    if part:
        yield part


def _check(view: BaseView) -> None:
    if view.closed is not None:
        raise ViewClosed(view.closed)
    if (error := view._unawaited.error) is not None:
        view._unawaited.error = None
        raise error


def _call(
    view: BaseView,
    method: str,
    params: Mapping[str, Any],
    on_result: Callable[[Any], None] | None = None,
) -> Steps[Any]:
    _check(view)
    reply = view._session.request(method, {**params, "view": view.number})
    reply.on_result = on_result
    if method == "view.camera":
        view._camera_request = view._session.last_request
    yield reply.answered
    if reply.error is None:
        return reply.result
    raise reply.error if view.closed is None else ViewClosed(view.closed)


def camera(view: BaseView, camera: Camera) -> Steps[Changes]:
    """Takes one step, and returns what has changed since changes were last taken."""
    yield from _call(view, "view.camera", camera)
    return view._take()


def send(view: BaseView, camera: Camera) -> None:
    _check(view)
    view._session.request("view.camera", {**camera, "view": view.number}, view._unawaited)
    view._camera_request = view._session.last_request


def step(session: Session, cameras: Mapping[V, Camera]) -> Steps[dict[V, Changes]]:
    for view in cameras:
        if view._session is not session:
            raise ValueError("a view belongs to another client")
        _check(view)
    if not cameras:
        return {}
    reply = Reply(Event())
    request = session.request
    for view, camera in cameras.items():
        request("view.camera", {**camera, "view": view.number}, reply)
        view._camera_request = session.last_request
    yield reply.answered
    if reply.error is not None:
        for view in cameras:
            _check(view)
        raise reply.error
    return {view: view._take() for view in cameras}


def set_options(view: BaseView, **options: Unpack[ViewOptions]) -> Steps[None]:
    """Changes the given options from the next step on, and restarts hysteresis."""
    sent = _copy(view._session, options)

    def note(_: None) -> None:
        if view._opening is not None:
            view._opening = view._opening | {
                name: value for name, value in sent.items() if value is not None or name == "budget"
            }

    return _call(view, "view.set", sent, note)


def override(view: BaseView, overrides: Mapping[str, Override | None]) -> Steps[None]:
    """Sets overrides by path, for this view alone. None removes one."""
    sent = _copy(view._session, {"overrides": overrides})

    def note(_: None) -> None:
        for path, each in sent["overrides"].items():
            if each is None:
                view._overrides.pop(path, None)
            else:
                view._overrides[path] = each

    return _call(view, "view.override", sent, note)


def explain(view: BaseView, root: Key) -> Steps[dict[str, Any]]:
    """Says which override, heuristic or default decides a root, and with what metric."""
    return _call(view, "view.explain", {"root": root})


def close(view: BaseView) -> Steps[None]:
    """Closes the view. Doing so twice, or after the connection was lost, does nothing."""
    if view.closed is None:
        view._end("closed by the client")
        del view._session.views[view.number]
        yield from view._session.release("view.close", {"view": view.number})


def wait_for_news(feed: BaseFeed) -> Steps[bool]:
    """True once there is something to take, and False if the feed was closed instead."""
    while not feed._has_news:
        if feed.closed is not None:
            return False
        feed._session.check()
        if isinstance(feed, BaseView):
            _check(feed)
        feed._news.is_set = False
        yield feed._news
    return True
