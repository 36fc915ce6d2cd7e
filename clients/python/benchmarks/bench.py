"""Times the client against bare msgpack on a socket, and `lodd-usd convert` at three sizes.

python bench.py path/to/lodd
"""

import argparse
import contextlib
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import client_speed
import convert_speed
import describe_speed


@contextlib.contextmanager
def daemon(program: Path, folder: Path) -> Iterator[str]:
    """Runs lodd on a free loopback port, and gives its address."""
    log = folder / "lodd.log"
    with log.open("w") as file:
        process = subprocess.Popen([program, "--listen", "127.0.0.1:0", "--in-memory"], stderr=file)
    try:
        while "info: ready" not in (said := log.read_text()):
            if process.poll() is not None:
                raise SystemExit(log.read_text())
            time.sleep(0.01)
        yield said.partition("listening on ")[2].split()[0]
    finally:
        process.terminate()
        process.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description="Benchmarks the Python package.")
    parser.add_argument("lodd", type=Path, help="the daemon's program")
    parser.add_argument("--only", choices=["client", "convert"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.only != "convert":
            with daemon(options.lodd.resolve(), Path(folder)) as address:
                client_speed.report(address)
                describe_speed.report(address)
        if options.only != "client":
            convert_speed.report(Path(folder))


if __name__ == "__main__":
    main()
