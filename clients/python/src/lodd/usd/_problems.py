"""What is wrong with a stage, by prim path."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal, NamedTuple

from pxr import Tf, UsdUtils

from ..errors import LodError

MOST_SHOWN = 20


class Problem(NamedTuple):
    """An error stops a conversion. After a warning it goes on, by USD's own rules."""

    severity: Literal["error", "warning"]
    path: str
    message: str

    def __str__(self) -> str:
        return f"{self.path}: {self.message}"


class StageError(LodError):
    """The stage cannot be read whole. `problems` has every cause."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        super().__init__(problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(_abridged(self.problems))


class StageWarning(UserWarning):
    """The stage was read, but may not mean what its author intended."""


def refusal(path: object, message: str) -> StageError:
    return StageError([Problem("error", str(path), message)])


def _abridged(problems: Sequence[Problem]) -> Iterator[str]:
    yield from map(str, problems[:MOST_SHOWN])
    if len(problems) > MOST_SHOWN:
        yield f"and {len(problems) - MOST_SHOWN} more, which `lodd-usd check` lists"


def commentary(error: Tf.ErrorException) -> str:
    """What USD said, without the places in its own source."""
    return "; ".join(" ".join(cause.commentary.split()) for cause in error.args)


@contextmanager
def overhearing() -> Iterator[list[str]]:
    """Keeps USD from printing its warnings. The list has them once the block ends."""
    heard: list[str] = []
    delegate = UsdUtils.CoalescingDiagnosticDelegate()
    try:
        yield heard
    finally:
        heard += (
            " ".join(each.commentary.split()) for each in delegate.TakeUncoalescedDiagnostics()
        )
        del delegate  # it listens for as long as it lives, and a traceback would keep it alive


class Problems:
    """Collects problems, each once, however many instances or frames repeat it."""

    def __init__(self) -> None:
        self._seen: set[Problem] = set()
        self._new: list[Problem] = []

    def error(self, path: object, message: str) -> None:
        self._add(Problem("error", str(path), message))

    def warn(self, path: object, message: str) -> None:
        self._add(Problem("warning", str(path), message))

    def _add(self, problem: Problem) -> None:
        if problem not in self._seen:
            self._seen.add(problem)
            self._new.append(problem)

    def escalate(self) -> None:
        """Makes errors of the new warnings, so that they are reported with the error to come."""
        self._new = [problem._replace(severity="error") for problem in self._new]

    def has_errors(self) -> bool:
        return any(problem.severity == "error" for problem in self._new)

    def take(self) -> list[Problem]:
        new, self._new = self._new, []
        return new

    def report(self) -> None:
        """Raises the new errors or, if there are none, issues the new warnings."""
        new = self.take()
        if errors := [problem for problem in new if problem.severity == "error"]:
            raise StageError(errors)
        for line in _abridged(new):
            warnings.warn(line, StageWarning, stacklevel=3)

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Turns the warnings that USD would print into problems."""
        with overhearing() as heard:
            yield
        for text in heard:
            self._hear(text)

    @contextmanager
    def ignoring(self) -> Iterator[None]:
        kept = list(self._new)
        with overhearing():
            yield
        self._new = kept

    def _hear(self, text: str) -> None:
        if text.startswith("Unable to get lodDomain"):
            return  # such a heuristic serves every view, and `check` mentions it
        path = found[1] if (found := re.search(r"<(/[^>.]*)", text)) else "/"
        if text.startswith("Unable to get"):
            text += " Is it blocked, or of another type than the schema's?"
        # A value clip is opened only when it is read, and may turn out to be damaged.
        (self.error if text.startswith("Unable to open clip") else self.warn)(path, text)
