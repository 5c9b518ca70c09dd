"""An explanation as a table. Every cell is a `Text`, so Rich reads no markup from users' words."""

from rich import box
from rich.console import Group
from rich.table import Column, Table
from rich.text import Text

from . import wording
from .marked import marked_text, nested_marks
from .shown import Explanation, Square
from .wording import visible


def explanation_view(explanation: Explanation, clues: int, only_overturned: bool = False) -> Group:
    heading = Text.assemble(
        (wording.title(explanation), "bold"), ": ", wording.summary(explanation)
    )
    squares = explanation.overturned if only_overturned else explanation.squares
    nested = [Text(visible(text))] if (text := marked_text(*nested_marks(explanation))) else []
    return Group(heading, *nested, squares_table(squares, clues))


def squares_table(squares: list[Square], clues: int) -> Table:
    """A row for each square, with its `clues` strongest clues."""
    table = Table(
        Column("Move", justify="right", no_wrap=True),
        Column("#", justify="right", no_wrap=True),
        Column("Fragment", overflow="fold", max_width=36),
        Column("Label", overflow="fold"),
        Column("Prior", justify="right", no_wrap=True),
        Column("Clues", overflow="fold"),
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        collapse_padding=True,
    )
    for square in squares:
        style = "" if square.argmax is None else "bold yellow"
        lines = [] if square.argmax is None else [Text(visible(wording.overturn(square)), style)]
        for amount, text in wording.why(square, clues):
            lines.append(Text.assemble((amount and f"{amount} ", "cyan"), visible(text)))
        table.add_row(
            Text(str(square.move + 1)),
            Text(str(square.position + 1)),
            Text(visible(square.text)),
            Text(visible(square.label), style),
            Text(wording.probability(square.prior)),
            Text("\n").join(lines),
        )
    return table
