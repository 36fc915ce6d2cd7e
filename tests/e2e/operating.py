"""For tests that act as an operator does: run programs, write files, send signals."""

import json
import os
import re
import signal
import subprocess

from harness import CHECKOUT, TIMEOUT, program, wait_until

CITY = CHECKOUT / "config" / "city.yaml"
SECRET = "correct-horse-battery-staple"


def run(*command, env=None, **options):
    """Runs a command that must succeed, and returns its output."""
    result = subprocess.run(
        list(map(str, command)),
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        timeout=4 * TIMEOUT,
        **options,
    )
    assert result.returncode == 0, f"{command} failed:\n{result.stdout}{result.stderr}"
    return result.stdout


def lodd(*arguments, prefix=(), **options):
    """Runs a lodd that should end by itself."""
    command = [*prefix, program("lodd"), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT, **options)


def failure(*arguments, **options):
    """The log of a lodd that must refuse to start. A sanitizer exits with 1 too."""
    result = lodd(*arguments, **options)
    assert result.returncode == 1, result.stderr
    assert not re.search("Sanitizer|runtime error", result.stderr), result.stderr
    return result.stderr


def write(path, content):
    """Writes text as it is, and anything else as JSON, which is also YAML."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, default=str))
    return path


def token(folder, secret=SECRET, name="ops", role="admin"):
    """Writes a secret, and returns its entry for `tokens`."""
    return {"name": name, "role": role, "file": write(folder / f"{name}.token", secret)}


def reload(daemon):
    """Sends SIGHUP, and returns the log from there to the outcome."""
    before = len(daemon.log)
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: re.search("info: reloaded|reload failed", daemon.log[before:]), "the reload")
    return daemon.log[before:]


def trees(**positions):
    """A scene of roots on the X axis, each with levels that change at 10 and at 20."""
    return {
        "heuristics": {"tree": {"type": "distance", "thresholds": [10, 20]}},
        "roots": [
            {"path": f"/{name}", "items": 3, "heuristics": ["tree"], "position": [x, 0, 0]}
            for name, x in positions.items()
        ],
    }
