"""Messages, tables and progress bars, in which users' text stays text."""

import contextlib
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # Rich is slow to import, and labels that go to a pipe need none of it.
    from rich.console import Console

Report = Callable[[str, int, int], None]  # The stage, how much is done, and of how much (or 0).

# Control characters but tab and newline, and the marks that reorder the text around them.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with whatever a terminal would obey spelled out."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def _one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n").replace("\t", "\\t")


def percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.2f}"


def console(stderr: bool = False) -> "Console":
    """It reads no markup, and output to a file or a pipe is never wrapped."""
    from rich.console import Console

    class Quiet(Console):
        def on_broken_pipe(self) -> None:
            """Rich would exit by itself; every command ends in one way."""
            self.quiet = True
            raise BrokenPipeError

    width = None if (sys.stderr if stderr else sys.stdout).isatty() else 1000
    return Quiet(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def print_table(
    headers: Sequence[str],
    rows: Iterable[Sequence[str]],
    words: int = 0,
    totals: Sequence[Sequence[str]] = (),
) -> None:
    """Column number `words` holds text, and the others figures. `totals` stand apart, in bold."""
    from rich import box
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for index, header in enumerate(headers):
        table.add_column(header, justify="left" if index == words else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(_one_line(cell)) for cell in row))
    for row in ([], *totals) if totals else ():
        table.add_row(*row, style="bold")
    console().print(table)


def say(message: str) -> None:
    """One line on standard error."""
    with contextlib.suppress(OSError):
        print(_one_line(message), file=sys.stderr, flush=True)


def tell(message: str) -> None:
    say(f"gugo: {message}")


def note(message: str) -> None:
    tell(f"note: {message}")


@contextlib.contextmanager
def progress(log: bool = False, hidden: bool = False) -> Iterator[Report]:
    """Bars on standard error if it is a terminal; otherwise, with `log`, a line a stage."""
    if hidden or not sys.stderr.isatty():
        seen: set[str] = set()

        def line(stage: str, done: int, total: int) -> None:
            if log and stage not in seen:
                seen.add(stage)
                tell(stage)

        yield line
        return
    from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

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
