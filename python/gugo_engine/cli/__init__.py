"""The `gugo` command."""

import atexit
import gc
import signal
import sys
from collections.abc import Sequence

from ..jobs import YOUNG_OBJECTS


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line and exit with its status."""
    # Unwinding on a polite kill removes a half-written temporary file and stops local workers.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # What imports make lives to the end, so the collector need not walk it, then or at exit.
    gc.disable()
    atexit.register(gc.freeze)
    try:
        from .commands import gugo
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    finally:
        gc.freeze()
        gc.set_threshold(YOUNG_OBJECTS)
        gc.enable()
    gugo.main(arguments, prog_name="gugo")
