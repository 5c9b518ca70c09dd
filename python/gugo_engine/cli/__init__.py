"""The `gugo` command."""

import signal
import sys
from collections.abc import Sequence


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line and exit with its status."""
    # Unwinding on a polite kill removes a half-written temporary file and stops local workers.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        from .app import app  # Here, because cluster workers import this package without Typer.
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    app(args=arguments, prog_name="gugo")
