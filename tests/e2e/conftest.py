import contextlib
import itertools
import json
import os

import pytest
from harness import Daemon
from postgres import Cluster, Server


@pytest.fixture
def start(tmp_path):
    """Starts daemons, and stops them after the test.

    start(*arguments, config=None, listen="127.0.0.1:0", state_dir=None, env=None, **popen)

    `config` is a dict to pass as lodd.yaml. Without `state_dir`, scenes are kept in memory.
    """
    numbers = itertools.count()
    with contextlib.ExitStack() as stack:

        def start_daemon(
            *arguments, config=None, listen="127.0.0.1:0", state_dir=None, env=None, **popen
        ):
            stem = tmp_path / f"lodd{next(numbers)}"
            if "--database" not in arguments and "database" not in (config or {}):
                arguments += ("--state-dir", state_dir) if state_dir else ("--in-memory",)
            if listen:
                arguments += ("--listen", listen)
            config_path = stem.with_suffix(".yaml")
            if config is not None:
                config_path.write_text(json.dumps(config, default=str))
                arguments += ("--config", config_path)
            daemon = Daemon(
                arguments, stem.with_suffix(".log"), env=os.environ | (env or {}), **popen
            )
            daemon.config_path = config_path
            stack.callback(daemon.close)
            daemon.wait_until_ready()
            return daemon

        yield start_daemon


@pytest.fixture
def daemon(start):
    return start()


@pytest.fixture
def client(daemon):
    return daemon.connect()


@pytest.fixture(scope="session")
def postgres():
    """A scratch PostgreSQL for the tests that leave it running. The others make a Server."""
    with Server() as server:
        yield server


@pytest.fixture
def cluster(postgres, start):
    """An empty database. `a, b, c = cluster.start(3)` gives daemons that share it."""
    return Cluster(postgres, start)
