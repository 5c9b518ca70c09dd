"""The commands, and how each of them ends."""

import contextlib
import functools
import io
import os
import sys
import warnings
from collections.abc import Callable
from typing import Annotated, Any

import typer

from .. import __version__
from ..errors import GugoError
from .bench import bench
from .clues import clues
from .evaluate import evaluate
from .explain import explain
from .help import PlainHelp
from .label import label
from .terminal import note, tell
from .train import train
from .tune import tune

_CLOSED_PIPE = 141  # What a shell reports for a program that SIGPIPE ended.


def _reporting(command: Callable[..., None]) -> Callable[..., None]:
    """Warnings become notes, and a fault that the user can mend becomes one line."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: note(str(message))
                command(**arguments)
            sys.stdout.flush()
        except BrokenPipeError:
            _discard_output()
            raise typer.Exit(_CLOSED_PIPE) from None
        except (GugoError, OSError, MemoryError) as error:
            tell(f"error: {_cause(error)}")
            try:
                sys.stdout.flush()
            except OSError:
                _discard_output()
            raise typer.Exit(1) from None

    return run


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


def _show_version(asked: bool) -> None:
    if asked:
        print(f"gugo {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Typer takes the options that come before a command from this signature."""


def demo() -> None:
    """See it work, on bundled data. Downloads nothing."""
    from .demo import demo  # It draws with Rich, which other commands need not wait for.

    demo()


def make_app(wanted: str | None = None) -> typer.Typer:
    """With the `wanted` command alone, if it is one: Typer reads every signature that it has."""
    app = typer.Typer(
        help="Sequence labeling by tree search: train a labeler, apply it, and see why it chose.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_options)
    commands: list[Callable[..., None]] = [
        demo,
        train,
        tune,
        label,
        evaluate,
        explain,
        clues,
        bench,
    ]
    for command in [each for each in commands if each.__name__ == wanted] or commands:
        summary = (command.__doc__ or "").partition(". ")[0].removesuffix(".") + "."
        app.command(cls=PlainHelp, short_help=summary)(_reporting(command))
    return app


app = make_app()
