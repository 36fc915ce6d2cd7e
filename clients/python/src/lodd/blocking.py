"""The blocking client. It reads only during a call, and belongs to one thread at a time."""

import functools
import ssl
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, Unpack

from . import _failover, _publish, _scenes, _views
from ._address import DEFAULT_ADDRESS
from ._failover import DIAL_TIMEOUT, Attempts, Route
from ._feeds import BaseFollower, BaseView, Changes, Edits
from ._link import Link, open_socket
from ._session import Session, Steps
from .errors import ConnectionLost, LodError
from .shapes import Camera, Hello, ViewOptions

P = ParamSpec("P")
T = TypeVar("T")
F = TypeVar("F", bound=BaseView | BaseFollower)


def connect(
    address: str | Sequence[str] = DEFAULT_ADDRESS,
    *,
    token: str | None = None,
    tls: ssl.SSLContext | None = None,
    token_in_clear: bool = False,
    timeout: float | None = 60,
    retry: float = 0,
) -> "Client":
    """Connects to HOST:PORT, tls://HOST:PORT or unix:PATH, and says hello.

    `tls` replaces the default context, which verifies against the system's authorities. Beyond
    loopback a token needs TLS, or `token_in_clear`. A call raises TimeoutError when the daemon has
    been silent for `timeout` seconds.

    Of several addresses, it takes any that answers. Connecting, resuming and edits keep trying for
    `retry` seconds.
    """
    client = Client(Route(address, token, tls, token_in_clear, retry), timeout)
    client.reconnect()
    return client


def _dial(route: Route, attempts: Attempts, timeout: float | None) -> tuple[str, Link]:
    address, endpoint = route.take_turn()
    patience = min(timeout or DIAL_TIMEOUT, DIAL_TIMEOUT) if route.count > 1 else timeout
    try:
        link = Link(open_socket(endpoint, patience), patience)
    except OSError as error:
        raise ConnectionLost(f"cannot connect to {address}: {error}") from error
    try:
        link.run(attempts.greet(link.session))
    except BaseException:
        link.close()
        raise
    link.set_timeout(timeout)
    return address, link


def _on_session(
    operation: Callable[Concatenate[Session, P], Steps[T]], is_edit: bool = False
) -> Callable[Concatenate["Client", P], T]:
    @functools.wraps(operation)
    def method(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        attempts = _failover.for_edit(self._route, self._link.session, kwargs) if is_edit else None
        return self._run(lambda link: operation(link.session, *args, **kwargs), attempts)

    return method


def _on_feed(operation: Callable[Concatenate[F, P], Steps[T]]) -> Callable[Concatenate[F, P], T]:
    @functools.wraps(operation)
    def method(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        link: Link = self._link
        return link.run(operation(self, *args, **kwargs))

    return method


class Client:
    """One connection to the daemon, made by `connect`."""

    _link: Link
    address: str
    """Of the daemon that it is connected to, or was last."""

    def __init__(self, route: Route, timeout: float | None) -> None:
        self._route = route
        self._timeout = timeout

    @property
    def hello(self) -> Hello:
        """The daemon's protocol, version and limits."""
        return self._link.session.hello

    ping = _on_session(_scenes.ping)
    stats = _on_session(_scenes.stats)
    scenes = _on_session(_scenes.scenes)
    publish = _on_session(_publish.publish)
    register = _on_session(_scenes.register, is_edit=True)
    move = _on_session(_scenes.move)
    replace = _on_session(_scenes.replace, is_edit=True)
    get = _on_session(_scenes.get)
    export = _on_session(_scenes.export)
    drop = _on_session(_scenes.drop, is_edit=True)
    evaluate = _on_session(_scenes.evaluate)

    def follow(self, scene: str, *, moves: bool = False) -> "Follower":
        """Hears of a scene's edits and, with `moves`, of its moves."""
        return self._run(lambda link: _scenes.follow(Follower(link, scene), moves))

    def open_view(
        self, scene: str, *, name: str | None = None, **options: Unpack[ViewOptions]
    ) -> "View":
        """Opens a view, which is empty until its first camera. A `name` lets others watch it."""
        return self._run(lambda link: _views.open_view(View(link), scene, name, options))

    def watch(self, name: str, *, scene: str | None = None) -> "View":
        """Receives what the named view receives, and cannot steer it."""
        return self._run(
            lambda link: _views.watch(View(link), name, scene), _failover.for_watch(self._route)
        )

    def resume(self, lost: BaseView | str) -> "View":
        """Carries on another connection's view, hysteresis intact. It reconnects if need be.

        Any daemon that has the scene will do. A `secret` serves only on the view's own daemon.
        """
        attempts = _failover.for_resume(self._route, not isinstance(lost, str) and lost._is_watcher)
        return self._persist(lambda link: _views.resume(View(link), lost), attempts)

    def step(self, cameras: Mapping["View", Camera]) -> dict["View", Changes]:
        """Sends each view its camera at once, and returns their changes when all are answered.

        If one is refused the rest still step, and keep their changes for the next call.
        """
        return self._link.run(_views.step(self._link.session, cameras))

    def reconnect(self) -> None:
        """Ends the connection if it stands, and makes another. Views are left to `resume`."""
        if hasattr(self, "_link"):
            self._link.close()
        self._connect(_failover.for_call(self._route))

    def close(self) -> None:
        self._route.is_closed = True
        self._link.close()

    def _run(self, start: Callable[[Link], Steps[T]], attempts: Attempts | None = None) -> T:
        session = self._link.session
        if session.lost is not None and self._route.reconnects(session):
            self._connect(_failover.for_call(self._route))
        elif session.lost is not None:
            attempts = None
        if attempts is None:
            return self._link.run(start(self._link))
        return self._persist(start, attempts)

    def _persist(self, start: Callable[[Link], Steps[T]], attempts: Attempts) -> T:
        while True:
            if attempts.moves or self._link.session.lost is not None:
                self._connect(attempts)
            link = self._link
            try:
                return link.run(start(link))
            except LodError as error:
                time.sleep(attempts.after_calling(error, link.session))

    def _connect(self, attempts: Attempts) -> None:
        old = getattr(self, "_link", None)
        while getattr(self, "_link", None) is old:
            if self._route.is_closed:
                raise ConnectionLost("the client is closed")
            try:
                self.address, self._link = _dial(self._route, attempts, self._timeout)
            except (LodError, TimeoutError) as error:
                time.sleep(attempts.after_dialing(error))
        if old is not None:
            old.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class View(BaseView):
    """One viewer's selections of a scene."""

    def __init__(self, link: Link) -> None:
        super().__init__(link.session)
        self._link = link

    camera = _on_feed(_views.camera)
    set = _on_feed(_views.set_options)
    override = _on_feed(_views.override)
    explain = _on_feed(_views.explain)
    close = _on_feed(_views.close)

    def send(self, camera: Camera) -> None:
        """Sends a camera without waiting. If it is refused, the view's next call raises."""
        _views.send(self, camera)
        self._link.flush()
        self._link.poll()

    def changes(self, timeout: float | None = None) -> Iterator[Changes]:
        """Yields changes as they come, until the view closes or none come for `timeout` seconds."""
        while self._link.run_for(_views.wait_for_news(self), timeout):
            yield self._take()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Follower(BaseFollower):
    """News of one scene's edits."""

    def __init__(self, link: Link, scene: str) -> None:
        super().__init__(link.session, scene)
        self._link = link

    close = _on_feed(_scenes.unfollow)

    def edits(self, timeout: float | None = None) -> Iterator[Edits]:
        """Yields edits as they come, until it is closed or none come for `timeout` seconds."""
        while self._link.run_for(_views.wait_for_news(self), timeout):
            yield self._take()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
