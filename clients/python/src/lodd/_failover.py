"""Which daemon to try next, and when. It does no I/O."""

import random
import secrets
import ssl
import time
from collections.abc import Callable, Sequence
from typing import Any

from ._address import Endpoint, check_fit_for_token, parse_address, split_addresses
from ._scenes import hello, ping
from ._session import Session, Steps
from .errors import ConnectionLost, RequestError

FIRST_PAUSE = 0.1
LONGEST_PAUSE = 5.0
DIAL_TIMEOUT = 5.0  # where there is another address to try

_dice = random.SystemRandom()  # Seeded or forked processes must not all choose alike.


class Route:
    """The daemons that a client may use, in an order of its own."""

    def __init__(
        self,
        address: str | Sequence[str],
        token: str | None,
        tls: ssl.SSLContext | None,
        token_in_clear: bool,
        retry: float,
    ) -> None:
        names = split_addresses(address) if isinstance(address, str) else list(address)
        if not names:
            raise ValueError("there is no address")
        if not retry >= 0:
            raise ValueError("retry: must be 0 or more seconds")
        self._turns = [(name, parse_address(name, tls)) for name in names]
        if token is not None and not token_in_clear:
            for _, endpoint in self._turns:
                check_fit_for_token(endpoint)
        _dice.shuffle(self._turns)
        self.token = token
        self.retry = retry
        self.count = len(names)
        self.is_closed = False

    def take_turn(self) -> tuple[str, Endpoint]:
        self._turns.append(self._turns.pop(0))
        return self._turns[-1]

    def reconnects(self, session: Session) -> bool:
        """Whether a call may replace this connection unasked. Nobody would miss what it owns."""
        return self.retry > 0 and not self.is_closed and not session.owns


class Attempts:
    """The tries of one call. Each round has every address once, and a pause follows it."""

    def __init__(self, route: Route, seconds: float, repeats: Callable[[Exception], bool]) -> None:
        self._route = route
        self._deadline = time.monotonic() + seconds
        self._repeats = repeats
        self._failures = 0
        self._longest = FIRST_PAUSE
        self._refusal: RequestError | None = None
        self._dials = 0
        self.moves = False
        """The daemon has refused, and nothing ties the client to it."""

    def greet(self, session: Session) -> Steps[None]:
        """Says hello. The first round passes over a daemon that is cut off from its database."""
        yield from hello(session, self._route.token)
        if self._is_picky:
            yield from ping(session)

    @property
    def _is_picky(self) -> bool:
        return self._route.count > 1 and self._dials < self._route.count

    def after_dialing(self, error: Exception) -> float:
        """The seconds to pause before the next try. Raises if there is to be none."""
        if isinstance(error, RequestError) and error.code not in ("limit", "unavailable"):
            raise error
        is_passed_over = self._is_picky and _has_code(error, "unavailable")
        self._dials += 1
        if is_passed_over:
            self._failures = 0  # so that its turn comes again
            return 0
        return self._pause(self._refusal or error, 1)

    def after_calling(self, error: Exception, session: Session) -> float:
        """Likewise."""
        if not self._repeats(error):
            raise error
        self._refusal = error if isinstance(error, RequestError) else None
        self.moves = self._refusal is not None and self._route.count > 1 and session.is_idle
        stays = self._refusal is not None and not self.moves
        return self._pause(error, self._route.count if stays else 1)

    def _pause(self, error: Exception, failures: int) -> float:
        if self._route.is_closed:
            raise error
        self._failures += failures
        if self._failures < self._route.count:
            return 0
        if (left := self._deadline - time.monotonic()) <= 0:
            raise error
        pause = _dice.uniform(self._longest / 2, self._longest)
        self._failures, self._longest = 0, min(2 * self._longest, LONGEST_PAUSE)
        return min(pause, left)


def _has_code(error: Exception, code: str) -> bool:
    return isinstance(error, RequestError) and error.code == code


def for_call(route: Route) -> Attempts:
    """It connects, and is then sent once."""
    return Attempts(route, route.retry, lambda _: False)


def for_edit(route: Route, session: Session, params: dict[str, Any]) -> Attempts | None:
    """Gives the edit an id, so that it can be sent again. None if it is to be sent only once."""
    memory = session.hello.get("edit_id_ms")
    if memory is None or not route.reconnects(session):
        return None
    if params.get("owned") or params.get("keep") == "connection":
        return None
    params["edit_id"] = params.get("edit_id") or secrets.token_hex(16)
    return Attempts(
        route,
        min(route.retry, memory / 2000),
        lambda error: isinstance(error, ConnectionLost) or _has_code(error, "unavailable"),
    )


def for_watch(route: Route) -> Attempts:
    """A view's name is known only to its own daemon, so each is asked."""
    return Attempts(route, 0, lambda error: _has_code(error, "not_found"))


def for_resume(route: Route, is_watcher: bool) -> Attempts:
    """A watcher also waits for the view's owner to return."""
    return Attempts(
        route,
        route.retry,
        lambda error: (
            isinstance(error, ConnectionLost) or (is_watcher and _has_code(error, "not_found"))
        ),
    )
