import contextlib
import itertools
import json

import pytest
from harness import CHECKOUT, Daemon

import lodd


@pytest.fixture(autouse=True)
def no_settings_from_the_environment(monkeypatch):
    for name in ("LODD_ADDRESS", "LODD_TOKEN", "LODD_TOKEN_FILE", "LODD_CA_FILE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def start(tmp_path):
    """Starts daemons, each with these lodd.yaml settings, and stops them after the test."""
    numbers = itertools.count()
    with contextlib.ExitStack() as stack:

        def start_daemon(*arguments, **settings):
            config = tmp_path / f"lodd{next(numbers)}.yaml"
            defaults = {"listen": "127.0.0.1:0", "in_memory": True}
            config.write_text(json.dumps(defaults | settings, default=str))
            daemon = Daemon(["--config", config, *arguments], config.with_suffix(".log"))
            stack.callback(daemon.close)
            daemon.wait_until_ready()
            return daemon

        yield start_daemon


@pytest.fixture
def daemon(start):
    return start()


@pytest.fixture
def client(daemon):
    with lodd.connect(daemon.address) as client:
        yield client


@pytest.fixture
def other(daemon):
    """A second connection to the same daemon."""
    with lodd.connect(daemon.address) as client:
        yield client


@pytest.fixture
def pixar_example():
    folder = CHECKOUT.parent / "shared" / "usd"
    if not folder.is_dir():
        pytest.skip(f"Pixar's example scene is not at {folder}")
    return folder
