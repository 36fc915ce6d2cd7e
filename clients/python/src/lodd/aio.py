"""The asyncio client. Any number of tasks may share one; bound a call with asyncio.timeout."""

import functools
import ssl
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, Unpack

from . import _publish, _scenes, _views
from ._address import DEFAULT_ADDRESS, check_fit_for_token, parse_address
from ._async_link import AsyncLink
from ._feeds import BaseFollower, BaseView, Changes, Edits
from ._session import Session, Steps
from .errors import ConnectionLost
from .shapes import Camera, Hello, ViewOptions

P = ParamSpec("P")
T = TypeVar("T")
F = TypeVar("F", bound=BaseView | BaseFollower)


async def connect_async(
    address: str = DEFAULT_ADDRESS,
    *,
    token: str | None = None,
    tls: ssl.SSLContext | None = None,
    token_in_clear: bool = False,
) -> "AsyncClient":
    """As `lodd.connect`, but with no timeout of its own."""
    endpoint = parse_address(address, tls)
    if token is not None and not token_in_clear:
        check_fit_for_token(endpoint)
    try:
        link = await AsyncLink.open(endpoint)
    except OSError as error:
        raise ConnectionLost(f"cannot connect to {address}: {error}") from error
    try:
        await link.run(_scenes.hello(link.session, token))
    except BaseException:
        await link.close()
        raise
    return AsyncClient(link)


def _on_session(
    operation: Callable[Concatenate[Session, P], Steps[T]],
) -> Callable[Concatenate["AsyncClient", P], Coroutine[Any, Any, T]]:
    @functools.wraps(operation)
    async def method(self: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._link.run(operation(self._link.session, *args, **kwargs))

    return method


def _on_feed(
    operation: Callable[Concatenate[F, P], Steps[T]],
) -> Callable[Concatenate[F, P], Coroutine[Any, Any, T]]:
    @functools.wraps(operation)
    async def method(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        link: AsyncLink = self._link
        return await link.run(operation(self, *args, **kwargs))

    return method


class AsyncClient:
    """One connection to the daemon, made by `connect_async`. Its methods are those of `Client`."""

    def __init__(self, link: AsyncLink) -> None:
        self._link = link

    @property
    def hello(self) -> Hello:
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

    async def follow(self, scene: str, *, moves: bool = False) -> "AsyncFollower":
        return await self._link.run(_scenes.follow(AsyncFollower(self._link, scene), moves))

    async def open_view(
        self, scene: str, *, name: str | None = None, **options: Unpack[ViewOptions]
    ) -> "AsyncView":
        return await self._link.run(_views.open_view(AsyncView(self._link), scene, name, options))

    async def watch(self, name: str, *, scene: str | None = None) -> "AsyncView":
        return await self._link.run(_views.watch(AsyncView(self._link), name, scene))

    async def resume(self, lost: BaseView | str) -> "AsyncView":
        return await self._link.run(_views.resume(AsyncView(self._link), lost))

    async def step(self, cameras: Mapping["AsyncView", Camera]) -> dict["AsyncView", Changes]:
        return await self._link.run(_views.step(self._link.session, cameras))

    async def close(self) -> None:
        await self._link.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class AsyncView(BaseView):
    """One viewer's selections of a scene. Its methods are those of `View`."""

    def __init__(self, link: AsyncLink) -> None:
        super().__init__(link.session)
        self._link = link

    camera = _on_feed(_views.camera)
    set = _on_feed(_views.set_options)
    override = _on_feed(_views.override)
    explain = _on_feed(_views.explain)
    close = _on_feed(_views.close)

    async def send(self, camera: Camera) -> None:
        _views.send(self, camera)
        await self._link.flush()

    async def changes(self) -> AsyncIterator[Changes]:
        """Yields changes as they come, until the view closes."""
        while await self._link.run(_views.wait_for_news(self)):
            yield self._take()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class AsyncFollower(BaseFollower):
    """News of one scene's edits."""

    def __init__(self, link: AsyncLink, scene: str) -> None:
        super().__init__(link.session, scene)
        self._link = link

    close = _on_feed(_scenes.unfollow)

    async def edits(self) -> AsyncIterator[Edits]:
        """Yields edits as they come, until it is closed."""
        while await self._link.run(_views.wait_for_news(self)):
            yield self._take()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
