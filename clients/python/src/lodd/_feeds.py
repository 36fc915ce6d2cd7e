"""What the daemon's notifications keep up to date: views and followers.

News that nobody has taken merges, so a feed that is never read does not grow with time.
"""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any

from ._described import MESSAGE_KEYS, Described
from ._session import Event, Reply, Session
from .shapes import Asset, Heuristic, Key, Root, Selection

MAX_EDITED_KEYS = 100_000


class Changes(dict[Key, Selection | None]):
    """Each root whose selection differs from when changes were last taken; None if it has none now.

    Applying each in turn always gives the view's `selections`, across snapshots too.
    """

    reset = False
    """The view started afresh, as it does at its first camera and when its scene is replaced."""

    added: Set[Key] = frozenset()
    """With `describe`, the keys that are new in the view's `roots`."""
    moved: Set[Key] = frozenset()
    """Those that have another place, and are otherwise the same."""
    changed: Set[Key] = frozenset()
    """Those that differ in more than their place, or whose asset does."""
    removed: Set[Key] = frozenset()
    """Those that it has no longer."""


class Evaluation(dict[Key, Selection]):
    """What a new view would select. Its attributes are those of that view."""

    def __init__(self, result: Mapping[str, Any]) -> None:
        super().__init__(zip(result["roots"], result["lods"], strict=True))
        described = Described()
        described.apply([result])
        self.roots: Mapping[Key, Root] = described.roots
        self.assets: Mapping[str, Asset] = described.assets
        self.heuristics: Mapping[str, Heuristic] = described.heuristics
        self.bias: float | None = result.get("bias")
        self.cost: int | None = result.get("cost")
        self.over_budget = bool(result.get("over_budget"))


@dataclass
class Edits:
    """The roots touched since edits were last taken. With `reset`, read the whole scene again."""

    revision: int
    changed: set[Key] = field(default_factory=set)
    removed: set[Key] = field(default_factory=set)
    reset: bool = False


class BaseFeed:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._news = Event()
        self._has_news = False
        self.closed: str | None = None
        """Why it was closed, or None while it is open."""

    def _wake(self) -> None:
        self._news.set()

    def _end(self, reason: str) -> None:
        self.closed = self.closed or reason
        self._wake()


class BaseView(BaseFeed):
    """What the blocking and asyncio views have in common."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.number = -1
        self.meta: Mapping[str, Any] = {}
        """The scene's `meta`, as of the newest changes."""
        self.secret: str | None = None
        """Resumes the view on another connection to the same daemon. None for a watcher."""
        # What opens the view again. One that was resumed by a secret alone has no `_opening`.
        self._opening: dict[str, Any] | None = None
        self._overrides: dict[str, Any] = {}
        self._camera_request = b""
        self._selections: dict[Key, Selection] = {}
        self._changes = Changes()
        self._was: dict[Key, Selection | None] = {}  # of the roots in _changes, when last taken
        self._described = Described()
        self._parts: list[dict[str, Any]] = []
        self._newest: dict[str, Any] = {}
        self._unawaited = Reply(self._news)  # collects the answers to send()

    @property
    def selections(self) -> Mapping[Key, Selection]:
        """Every reported root's selection. Live and read-only; it never shows half a step."""
        return MappingProxyType(self._selections)

    @property
    def roots(self) -> Mapping[Key, Root]:
        """With `describe`, every reported root, with its asset's fields. Live and read-only."""
        return MappingProxyType(self._described.roots)

    @property
    def assets(self) -> Mapping[str, Asset]:
        """With `describe`, at least those that `roots` name."""
        return MappingProxyType(self._described.assets)

    @property
    def heuristics(self) -> Mapping[str, Heuristic]:
        """With `describe`, at least those that `roots` name."""
        return MappingProxyType(self._described.heuristics)

    @property
    def seq(self) -> int | None:
        """The `seq` of the camera behind the newest changes."""
        return self._newest.get("seq")

    @property
    def revision(self) -> int | None:
        """The scene's revision at the newest changes."""
        return self._newest.get("revision")

    @property
    def bias(self) -> float | None:
        """The bias that the budget allows, or None with no budget."""
        return self._newest.get("bias")

    @property
    def cost(self) -> int | None:
        """The cost of all that is shown, or None without `budget` or `report_cost`."""
        return self._newest.get("cost")

    @property
    def over_budget(self) -> bool:
        """Whether even the lowest bias costs more than the budget."""
        return bool(self._newest.get("over_budget"))

    @property
    def _is_watcher(self) -> bool:
        return self.secret is None

    def _adopt(self, result: Mapping[str, Any]) -> None:
        self.number = result["view"]
        self.meta = result.get("meta", {})
        self.secret = result.get("resume", self.secret)
        self._session.views[self.number] = self

    def _succeed(self, lost: "BaseView") -> None:
        """Takes over what a lost connection's view held, so that changes go on from there."""
        self.secret, self.meta, self._newest = lost.secret, lost.meta, lost._newest
        self._opening, self._overrides = lost._opening, dict(lost._overrides)
        self._camera_request = lost._camera_request
        self._selections.update(lost._selections)
        self._changes.update(lost._changes)
        self._was.update(lost._was)
        self._described.succeed(lost._described)

    def _receive(self, message: dict[str, Any]) -> None:
        if message.get("more"):
            self._parts.append(message)
            return
        self.meta = (self._parts[0] if self._parts else message).get("meta", self.meta)
        if self._parts or message.get("reset"):
            self._apply_parts([*self._parts, message])
            self._parts.clear()
        else:
            self._apply(zip(message["roots"], message["lods"], strict=True))
            if self._described.is_used or not MESSAGE_KEYS.isdisjoint(message):
                self._described.apply((message,))
        self._newest = message
        self._has_news = True
        self._news.set()

    def _apply_parts(self, parts: list[dict[str, Any]]) -> None:
        step: dict[Key, Selection | None] = {}
        if parts[0].get("reset"):
            step = dict.fromkeys(self._selections)
            self._changes.reset = True
        for part in parts:
            step.update(zip(part["roots"], part["lods"], strict=True))
        self._apply(step.items())
        if self._described.is_used or not all(map(MESSAGE_KEYS.isdisjoint, parts)):
            self._described.apply(parts)

    def _apply(self, step: Iterable[tuple[Key, Selection | None]]) -> None:
        selections, changes, was = self._selections, self._changes, self._was
        for key, now in step:
            if was.setdefault(key, selections.get(key)) == now:
                del was[key]
                changes.pop(key, None)
            else:
                changes[key] = now
            if now is None:
                selections.pop(key, None)
            else:
                selections[key] = now

    def _take(self) -> Changes:
        changes, self._changes = self._changes, Changes()
        self._was.clear()
        if self._described.is_used:
            changes.added, changes.moved, changes.changed, changes.removed = self._described.take()
        self._has_news = False
        return changes


class BaseFollower(BaseFeed):
    """What the blocking and asyncio followers have in common."""

    def __init__(self, session: Session, scene: str) -> None:
        super().__init__(session)
        self.scene = scene
        self._edits = Edits(0)
        self._meta: Mapping[str, Any] | None = None

    @property
    def meta(self) -> Mapping[str, Any]:
        """The scene's newest `meta`."""
        return self._meta or {}

    @property
    def revision(self) -> int:
        """The newest revision heard of."""
        return self._edits.revision

    def _adopt(self, result: Mapping[str, Any]) -> None:
        self._edits.revision = result["revision"]
        if (earlier := self._session.followers.get(self.scene)) is not None:
            earlier._end("the scene was followed again")
        self._session.followers[self.scene] = self

    def _adopt_page(self, page: Mapping[str, Any]) -> None:
        if self._meta is None:  # Otherwise an edit has brought one, and later edits will too.
            self._meta = page.get("meta")

    def _receive(self, message: dict[str, Any]) -> None:
        self._meta = message.get("meta", self._meta)
        edits = self._edits
        edits.revision = message["revision"]
        edits.changed.difference_update(message["removed"])
        edits.removed.update(message["removed"])
        edits.removed.difference_update(message["roots"])
        edits.changed.update(message["roots"])
        # Only removals can outgrow the scene.
        edits.reset |= bool(message.get("reset")) or len(edits.removed) > MAX_EDITED_KEYS
        if edits.reset:
            edits.changed.clear()
            edits.removed.clear()
        self._has_news = True
        self._news.set()

    def _take(self) -> Edits:
        edits, self._edits = self._edits, Edits(self.revision)
        self._has_news = False
        return edits
