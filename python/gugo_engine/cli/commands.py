"""The group of commands, and how each one ends."""

import contextlib
import io
import os
import signal
import sys
import warnings
from typing import Any

import click

from .. import __version__
from ..errors import GugoError
from .audit import audit
from .bench import bench
from .clues import clues
from .evaluate import evaluate
from .explain import explain
from .label import label
from .terminal import note, tell
from .train import train
from .tune import tune

_CLOSED_PIPE = 141  # What a shell reports for a program that SIGPIPE ended.


@click.command()
def demo() -> None:
    """See it work on bundled data, with no download."""
    from .demo import demo  # It draws with Rich, which other commands need not wait for.

    demo()


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order in which a user meets them, not by the alphabet."""
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        """Warnings become notes, and a fault that the user can mend becomes one line."""
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: note(str(message))
                super().invoke(ctx)
            sys.stdout.flush()
        except KeyboardInterrupt:
            sys.exit(128 + signal.SIGINT)
        except BrokenPipeError:
            _discard_output()
            sys.exit(_CLOSED_PIPE)
        except (GugoError, OSError, MemoryError) as error:
            tell(f"error: {_cause(error)}")
            try:
                sys.stdout.flush()
            except OSError:
                _discard_output()
            sys.exit(1)


@click.group(
    cls=_Commands,
    commands=[demo, train, audit, tune, label, evaluate, explain, clues, bench],
    context_settings={
        "help_option_names": ["-h", "--help"],
        "max_content_width": 100,
        "show_default": True,
    },
)
@click.version_option(__version__, message="gugo %(version)s")
def gugo() -> None:
    """Sequence labeling by tree search: train a labeler, apply it, and see why it chose."""


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, MemoryError) and not isinstance(error, GugoError):
        return "out of memory; cut the input into shorter sequences or smaller files"
    return str(error)


def _discard_output() -> None:
    """Python flushes standard output once more as it exits, and would report the failure again."""
    with contextlib.suppress(OSError, ValueError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
