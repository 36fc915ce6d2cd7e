import sys
from collections.abc import Iterator
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[1] / "e2e"))

from harness import Daemon


@pytest.fixture
def daemon(tmp_path: Path) -> Iterator[Daemon]:
    started = Daemon(("--in-memory", "--listen", "127.0.0.1:0"), tmp_path / "lodd.log")
    try:
        started.wait_until_ready()
        yield started
    finally:
        started.close()
