"""Messages, tables and progress bars, in which users' text stays text."""

import contextlib
import re
import sys
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    TaskID,
    TextColumn,
    TimeElapsedColumn,
)
from rich.text import Text

Report = Callable[[str, int, int], None]  # The stage, how much is done, and of how much (or 0).

# Control characters but tab and newline, and the marks that reorder the text around them.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with whatever a terminal would obey spelled out."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def cell(text: str) -> Text:
    """Users' text for a Rich table, on one line and with no markup."""
    return Text(printable(text).replace("\n", "\\n").replace("\t", "\\t"))


def console(stderr: bool = False) -> Console:
    """Output to a file or a pipe is never wrapped."""
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else 1000
    return _Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit by itself; every command ends in one way."""
        self.quiet = True
        raise BrokenPipeError


def say(message: str) -> None:
    """One line on standard error."""
    with contextlib.suppress(OSError):
        print(cell(message).plain, file=sys.stderr, flush=True)


def note(message: str) -> None:
    say(f"gugo: note: {message}")


@contextlib.contextmanager
def progress(log: bool = False, hidden: bool = False) -> Iterator[Report]:
    """Bars on standard error if it is a terminal; otherwise, with `log`, a line a stage."""
    if hidden or not sys.stderr.isatty():
        seen: set[str] = set()

        def line(stage: str, done: int, total: int) -> None:
            if log and stage not in seen:
                seen.add(stage)
                say(f"gugo: {stage}")

        yield line
        return
    bars = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[count]}", markup=False),
        TimeElapsedColumn(),
        console=console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    tasks: dict[str, TaskID] = {}

    def bar(stage: str, done: int, total: int) -> None:
        if stage not in tasks:
            for task in tasks.values():
                bars.stop_task(task)
            tasks[stage] = bars.add_task(printable(stage), total=None, count="")
        count = f"{done:,}/{total:,}" if total else f"{done:,}"
        bars.update(tasks[stage], completed=done, total=total or None, count=count)

    with bars:
        yield bar
