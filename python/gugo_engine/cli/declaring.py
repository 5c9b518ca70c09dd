"""How a command is declared to Click, how its help reads, and how it ends."""

import contextlib
import io
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import click

from ..errors import GugoError
from .terminal import note, tell

PATH = click.Path(path_type=Path)
SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
_CLOSED_PIPE = 141  # What a shell reports for a program that SIGPIPE ended.


class Argument(click.Argument):
    def __init__(self, name: str, metavar: str, about: str, **settings: Any) -> None:
        super().__init__([name], required=True, metavar=metavar, **settings)
        self.about = about


class Option(click.Option):
    """`declared` is the flag, then any other name that the function takes it by."""

    def __init__(self, declared: str, metavar: str, about: str, **settings: Any) -> None:
        if settings.get("default") is not None:
            about += f" [default: {settings['default']}]"
        super().__init__(declared.split(), metavar=metavar, help=about, **settings)

    def get_help_record(self, ctx: click.Context) -> tuple[str, str]:
        """Click's own would add every numeric bound."""
        typed = ", ".join([*self.opts, *self.secondary_opts])
        return f"{typed} {self.metavar}".strip(), self.help or ""


def flag(declared: str, about: str) -> Option:
    return Option(declared, "", about, is_flag=True)


def number(declared: str, about: str, least: int, most: int | None = None, **more: Any) -> Option:
    kind = click.IntRange(least, most)
    kind.name = "whole number"
    return Option(declared, more.pop("metavar", "N"), about, type=kind, **more)


def choice(declared: str, about: str, names: Iterable[str], default: str | None = None) -> Option:
    listed = list(names)
    about += f" One of {', '.join(listed)}."
    return Option(declared, "NAME", about, type=click.Choice(listed), default=default)


class Bundle(NamedTuple):
    """Parameters that reach a command as one, under `name`: whatever `make` makes of them."""

    name: str
    make: Callable[..., Any]
    parameters: list[click.Parameter]


class _Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        own = [each for each in self.params if isinstance(each, Argument)]
        arguments = [(str(each.metavar), each.about) for each in own]
        options = (each.get_help_record(ctx) for each in self.get_params(ctx) if each not in own)
        for title, rows in (("Arguments", arguments), ("Options", list(filter(None, options)))):
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows, col_max=26)


def command(*declared: click.Parameter | Bundle) -> Callable[[Callable[..., None]], click.Command]:
    """Makes a command of a function, whose first sentence is its summary."""

    def decorate(function: Callable[..., None]) -> click.Command:
        def run(**given: Any) -> None:
            with _reporting():
                for name, make, members in (each for each in declared if isinstance(each, Bundle)):
                    given[name] = make(**{str(m.name): given.pop(str(m.name)) for m in members})
                function(**given)

        lists = (each.parameters if isinstance(each, Bundle) else [each] for each in declared)
        about = function.__doc__ or ""
        return _Command(
            function.__name__,
            SETTINGS,
            callback=run,
            params=[parameter for each in lists for parameter in each],
            help=about,
            short_help=about.partition(". ")[0].removesuffix(".") + ".",
        )

    return decorate


@contextlib.contextmanager
def _reporting() -> Iterator[None]:
    """Warnings become notes, and a fault that the user can mend becomes one line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(str(message))
            yield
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
