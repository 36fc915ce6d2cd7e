"""The asyncio client. Any number of tasks may share one; bound a call with asyncio.timeout."""

import asyncio
import functools
import ssl
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping, Sequence
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, Unpack

from . import _failover, _publish, _scenes, _views
from ._address import DEFAULT_ADDRESS
from ._async_link import AsyncLink
from ._failover import DIAL_TIMEOUT, Attempts, Route
from ._feeds import BaseFollower, BaseView, Changes, Edits
from ._session import Session, Steps
from .errors import ConnectionLost, LodError
from .shapes import Camera, Hello, ViewOptions

P = ParamSpec("P")
T = TypeVar("T")
F = TypeVar("F", bound=BaseView | BaseFollower)


async def connect_async(
    address: str | Sequence[str] = DEFAULT_ADDRESS,
    *,
    token: str | None = None,
    tls: ssl.SSLContext | None = None,
    token_in_clear: bool = False,
    retry: float = 0,
) -> "AsyncClient":
    """As `lodd.connect`, but with no timeout of its own."""
    client = AsyncClient(Route(address, token, tls, token_in_clear, retry))
    await client.reconnect()
    return client


async def _dial(route: Route, attempts: Attempts) -> tuple[str, AsyncLink]:
    address, endpoint = route.take_turn()
    try:
        async with asyncio.timeout(DIAL_TIMEOUT if route.count > 1 else None):
            link = await AsyncLink.open(endpoint)
            try:
                await link.run(attempts.greet(link.session))
            except BaseException:
                await link.close()
                raise
    except ConnectionLost:
        raise
    except OSError as error:
        raise ConnectionLost(f"cannot connect to {address}: {str(error) or 'timed out'}") from error
    return address, link


def _on_session(
    operation: Callable[Concatenate[Session, P], Steps[T]], is_edit: bool = False
) -> Callable[Concatenate["AsyncClient", P], Coroutine[Any, Any, T]]:
    @functools.wraps(operation)
    async def method(self: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs) -> T:
        attempts = _failover.for_edit(self._route, self._link.session, kwargs) if is_edit else None
        return await self._run(lambda link: operation(link.session, *args, **kwargs), attempts)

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

    _link: AsyncLink
    address: str
    """Of the daemon that it is connected to, or was last."""

    def __init__(self, route: Route) -> None:
        self._route = route
        self._connecting = asyncio.Lock()

    @property
    def hello(self) -> Hello:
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

    async def follow(self, scene: str, *, moves: bool = False) -> "AsyncFollower":
        return await self._run(lambda link: _scenes.follow(AsyncFollower(link, scene), moves))

    async def open_view(
        self, scene: str, *, name: str | None = None, **options: Unpack[ViewOptions]
    ) -> "AsyncView":
        return await self._run(lambda link: _views.open_view(AsyncView(link), scene, name, options))

    async def watch(self, name: str, *, scene: str | None = None) -> "AsyncView":
        return await self._run(
            lambda link: _views.watch(AsyncView(link), name, scene),
            _failover.for_watch(self._route),
        )

    async def resume(self, lost: BaseView | str) -> "AsyncView":
        attempts = _failover.for_resume(self._route, not isinstance(lost, str) and lost._is_watcher)
        return await self._persist(lambda link: _views.resume(AsyncView(link), lost), attempts)

    async def step(self, cameras: Mapping["AsyncView", Camera]) -> dict["AsyncView", Changes]:
        return await self._link.run(_views.step(self._link.session, cameras))

    async def reconnect(self) -> None:
        if hasattr(self, "_link"):
            await self._link.close()
        await self._connect(_failover.for_call(self._route))

    async def close(self) -> None:
        self._route.is_closed = True
        await self._link.close()

    async def _run(
        self, start: Callable[[AsyncLink], Steps[T]], attempts: Attempts | None = None
    ) -> T:
        session = self._link.session
        if session.lost is not None and self._route.reconnects(session):
            await self._connect(_failover.for_call(self._route))
        elif session.lost is not None:
            attempts = None
        if attempts is None:
            return await self._link.run(start(self._link))
        return await self._persist(start, attempts)

    async def _persist(self, start: Callable[[AsyncLink], Steps[T]], attempts: Attempts) -> T:
        while True:
            if attempts.moves or self._link.session.lost is not None:
                await self._connect(attempts)
            link = self._link
            try:
                return await link.run(start(link))
            except LodError as error:
                await asyncio.sleep(attempts.after_calling(error, link.session))

    async def _connect(self, attempts: Attempts) -> None:
        old = getattr(self, "_link", None)
        async with self._connecting:
            while getattr(self, "_link", None) is old:  # Another task may have done it.
                if self._route.is_closed:
                    raise ConnectionLost("the client is closed")
                try:
                    address, link = await _dial(self._route, attempts)
                except LodError as error:
                    await asyncio.sleep(attempts.after_dialing(error))
                    continue
                # Meanwhile another task may have closed the client, or begun to use the old link.
                if self._route.is_closed or (
                    old and not old.session.lost and not old.session.is_idle
                ):
                    return await link.close()
                self.address, self._link = address, link
                if old is not None:
                    await old.close()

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
