"""One self-contained page that steps through the moves, after Figure 7 of the GuGo paper.

Everything is written here as markup; the script only shows and hides it, and so reads no text.
"""

import math
from collections.abc import Sequence

from markupsafe import Markup

from ..text.spans import type_of, usual
from . import wording
from .marked import marked_html, nested_marks
from .markup import hue, tag, whole_page
from .notebook import squares_table
from .shown import Explanation, Square


def explanation_page(explanations: Sequence[Explanation], title: str, clues: int = 8) -> str:
    """The page's HTML, with each square's `clues` strongest clues. It asks for no other file."""
    overturned = " or the ".join(sorted({each.against for each in explanations})) or "priors"
    guide = (
        "Each fragment is a square, and a move puts a label on it. The two players' stones are "
        f"black and white. An amber square is one where the search overturned the {overturned}. "
        "Step with the buttons or the slider, or choose a square."
    )
    games = (_game(explanation, clues) for explanation in explanations if explanation.squares)
    return whole_page(title, [tag("p", guide, class_="guide"), *games], "page.js")


def _game(explanation: Explanation, clues: int) -> Markup:
    squares, count = explanation.squares, len(explanation.squares)
    types = dict(zip(explanation.classes, map(type_of, usual(explanation.classes)), strict=True))
    names = dict.fromkeys([*types.values(), *(kind for _, _, kind in explanation.nested_spans)])
    colours = {name: index for index, name in enumerate(names)}
    nested = marked_html(*nested_marks(explanation), colours)
    slider = f'<input type="range" min="0" max="{count}" value="{count}" aria-label="Move">'
    controls = [
        tag("button", "Start", data_go="start"),
        tag("button", "Back", data_go="back"),
        tag("button", "Next", data_go="next"),
        tag("button", "End", data_go="end"),
        tag("button", "Next overturned", data_go="overturned") if explanation.overturned else "",
        Markup(slider),
        tag("output"),
    ]
    board = tag(
        "div",
        [_square(square, hue(colours[types[square.label]])) for square in squares],
        tag("svg", aria_hidden="true"),
        class_="board",
        style=f"--columns:{math.ceil(math.sqrt(count))}",
    )
    accounts = [
        tag("div", "The board is empty.", class_="account", hidden=""),
        *(_account(square, squares, clues) for square in explanation.moves),
    ]
    return tag(
        "section",
        tag("h2", wording.title(explanation), " ", tag("small", wording.summary(explanation))),
        tag("p", nested) if nested else "",
        tag("div", controls, class_="controls", hidden=""),
        tag("div", board, tag("aside", accounts, aria_live="polite"), class_="play"),
        tag("details", tag("summary", "All fragments and clues"), squares_table(squares, clues)),
        class_="game",
    )


def _square(square: Square, colour: int) -> Markup:
    stone = "stone white" if square.move % 2 else "stone black"
    return tag(
        "button",
        tag("span", str(square.position + 1), class_="position"),
        tag("bdi", square.text, class_="text"),
        tag(
            "span",
            tag("span", str(square.move + 1), class_=stone),
            tag("span", square.label, class_="label"),
            "" if square.argmax is None else tag("s", square.argmax),
            class_="piece",
        ),
        class_="square" if square.argmax is None else "square overturned",
        style=f"--hue:{colour}",
        data_move=square.move + 1,
    )


def _account(square: Square, squares: Sequence[Square], clues: int) -> Markup:
    """What one move did. A clue fires when the last of its squares is played."""
    complete = [
        all(squares[other].move <= square.move for other in reason.squares)
        for reason in square.clues
    ]
    fired = [reason for reason, done in zip(square.clues, complete, strict=True) if done]
    later = [reason for reason, done in zip(square.clues, complete, strict=True) if not done]
    parts = [
        tag("h3", f"Move {square.move + 1}: {square.label} on square {square.position + 1}"),
        tag("blockquote", tag("bdi", square.text)),
        _prior(square.label, square.prior),
    ]
    if square.argmax is not None:
        parts.append(_prior(square.argmax, square.argmax_prior))
        parts.append(tag("p", f"The search overturned {square.argmax}.", class_="notice"))
    for heading, reasons in (
        (f"{wording.baseline(square).capitalize()} would have triggered", square.avoided),
        ("Clues that this move fires", fired),
        ("Clues that a later move completes", later),
    ):
        lines = wording.clue_lines(reasons, square.position, clues)
        items = [tag("li", tag("b", amount), tag("span", text)) for amount, text in lines]
        parts += [tag("h4", heading), tag("ul", items)] if items else []
    if not square.clues:
        parts.append(tag("p", "No clue fires on this square.", class_="guide"))
    partners = {other for reason in fired[:clues] for other in reason.squares[:6]}
    return tag(
        "div",
        parts,
        class_="account",
        hidden="",
        data_partners=" ".join(map(str, sorted(partners - {square.position}))),
    )


def _prior(label: str, value: float) -> Markup:
    return tag(
        "div",
        tag("span", f"Prior of {label}"),
        tag("meter", value=f"{value:.3f}"),
        tag("span", wording.probability(value)),
        class_="prior",
    )
