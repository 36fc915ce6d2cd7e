"""Operations on views, each written once for both clients."""

from collections.abc import Mapping
from typing import Any, TypeVar, Unpack

from ._feeds import BaseFeed, BaseView, Changes
from ._scenes import given
from ._session import Event, Reply, Session, Steps
from .errors import ViewClosed
from .shapes import Camera, Key, Override, ViewOptions

V = TypeVar("V", bound=BaseView)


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


def open_view(view: V, scene: str, name: str | None, options: ViewOptions) -> Steps[V]:
    return _attach(view, "view.open", {**given(scene=scene, name=name), **options})


def watch(view: V, name: str, scene: str | None = None) -> Steps[V]:
    return _attach(view, "view.watch", given(name=name, scene=scene))


def resume(view: V, lost: BaseView | str) -> Steps[V]:
    if isinstance(lost, BaseView):
        view._succeed(lost)
    else:
        view.secret = lost
    if view.secret is None:
        raise ValueError("a watcher cannot be resumed: watch again")
    return _attach(view, "view.resume", {"resume": view.secret})


def _check(view: BaseView) -> None:
    if view.closed is not None:
        raise ViewClosed(view.closed)
    if (error := view._unawaited.error) is not None:
        view._unawaited.error = None
        raise error


def _call(view: BaseView, method: str, params: Mapping[str, Any]) -> Steps[Any]:
    _check(view)
    reply = view._session.request(method, {**params, "view": view.number})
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
    yield reply.answered
    if reply.error is not None:
        for view in cameras:
            _check(view)
        raise reply.error
    return {view: view._take() for view in cameras}


def set_options(view: BaseView, **options: Unpack[ViewOptions]) -> Steps[None]:
    """Changes the given options from the next step on, and restarts hysteresis."""
    return _call(view, "view.set", options)


def override(view: BaseView, overrides: Mapping[str, Override | None]) -> Steps[None]:
    """Sets overrides by path, for this view alone. None removes one."""
    return _call(view, "view.override", {"overrides": overrides})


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
