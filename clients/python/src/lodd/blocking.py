"""The blocking client. It reads only during a call, and belongs to one thread at a time."""

import functools
import ssl
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, Unpack

from . import _publish, _scenes, _views
from ._address import DEFAULT_ADDRESS, check_fit_for_token, parse_address
from ._feeds import BaseFollower, BaseView, Changes, Edits
from ._link import Link, open_socket
from ._session import Session, Steps
from .errors import ConnectionLost
from .shapes import Camera, Hello, ViewOptions

P = ParamSpec("P")
T = TypeVar("T")
F = TypeVar("F", bound=BaseView | BaseFollower)


def connect(
    address: str = DEFAULT_ADDRESS,
    *,
    token: str | None = None,
    tls: ssl.SSLContext | None = None,
    token_in_clear: bool = False,
    timeout: float | None = 60,
) -> "Client":
    """Connects to HOST:PORT, tls://HOST:PORT or unix:PATH, and says hello.

    `tls` replaces the default context, which verifies against the system's authorities. Beyond
    loopback a token needs TLS, or `token_in_clear`. A call raises TimeoutError when the daemon has
    been silent for `timeout` seconds.
    """
    endpoint = parse_address(address, tls)
    if token is not None and not token_in_clear:
        check_fit_for_token(endpoint)
    try:
        link = Link(open_socket(endpoint, timeout), timeout)
    except OSError as error:
        raise ConnectionLost(f"cannot connect to {address}: {error}") from error
    try:
        link.run(_scenes.hello(link.session, token))
    except BaseException:
        link.close()
        raise
    return Client(link)


def _on_session(
    operation: Callable[Concatenate[Session, P], Steps[T]],
) -> Callable[Concatenate["Client", P], T]:
    @functools.wraps(operation)
    def method(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self._link.run(operation(self._link.session, *args, **kwargs))

    return method


def _on_feed(operation: Callable[Concatenate[F, P], Steps[T]]) -> Callable[Concatenate[F, P], T]:
    @functools.wraps(operation)
    def method(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        link: Link = self._link
        return link.run(operation(self, *args, **kwargs))

    return method


class Client:
    """One connection to the daemon, made by `connect`."""

    def __init__(self, link: Link) -> None:
        self._link = link

    @property
    def hello(self) -> Hello:
        """The daemon's protocol, version and limits."""
        return self._link.session.hello

    ping = _on_session(_scenes.ping)
    stats = _on_session(_scenes.stats)
    scenes = _on_session(_scenes.scenes)
    publish = _on_session(_publish.publish)
    register = _on_session(_scenes.register)
    move = _on_session(_scenes.move)
    replace = _on_session(_scenes.replace)
    get = _on_session(_scenes.get)
    export = _on_session(_scenes.export)
    drop = _on_session(_scenes.drop)
    evaluate = _on_session(_scenes.evaluate)

    def follow(self, scene: str, *, moves: bool = False) -> "Follower":
        """Hears of a scene's edits and, with `moves`, of its moves."""
        return self._link.run(_scenes.follow(Follower(self._link, scene), moves))

    def open_view(
        self, scene: str, *, name: str | None = None, **options: Unpack[ViewOptions]
    ) -> "View":
        """Opens a view, which is empty until its first camera. A `name` lets others watch it."""
        return self._link.run(_views.open_view(View(self._link), scene, name, options))

    def watch(self, name: str, *, scene: str | None = None) -> "View":
        """Receives what the named view receives, and cannot steer it."""
        return self._link.run(_views.watch(View(self._link), name, scene))

    def resume(self, lost: BaseView | str) -> "View":
        """Takes over another connection's view, given it or its `secret`, hysteresis intact."""
        return self._link.run(_views.resume(View(self._link), lost))

    def step(self, cameras: Mapping["View", Camera]) -> dict["View", Changes]:
        """Sends each view its camera at once, and returns their changes when all are answered.

        If one is refused the rest still step, and keep their changes for the next call.
        """
        return self._link.run(_views.step(self._link.session, cameras))

    def close(self) -> None:
        self._link.close()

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
