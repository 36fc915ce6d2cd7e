"""The entry point of lodd-usd, which is installed with or without the extra that it needs."""

import sys


def main() -> None:
    try:
        from .usd.cli import run
    except ModuleNotFoundError as error:
        sys.exit(f"lodd-usd: {error}: install this package with its extra, as lodd[usd]")
    sys.exit(run(sys.argv[1:]))
