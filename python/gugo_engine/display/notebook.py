"""What results show in a notebook. Styles are inline and there is no script: hosts strip those."""

from collections.abc import Iterable, Sequence

from markupsafe import Markup

from . import wording
from .marked import Mark, marked_html, nested_marks
from .markup import CHIP, tag, tint
from .shown import Explanation, Labeling, Marginals, Square

# A notebook stalls on a table of a million rows, so views are cut, and say so.
MAX_ROWS = 200
MAX_COLUMNS = 30
MAX_CHIPS = 1000

_LEFT = "text-align:left;vertical-align:top"


def labeling_html(labeling: Labeling) -> str:
    labels, names = labeling.labels[:MAX_CHIPS].tolist(), labeling.names
    chips = [
        tag(
            "span",
            str(label) if names is None else names[position],
            style=CHIP + tint(label),
            title=f"position {position}",
        )
        for position, label in enumerate(labels)
    ]
    size = len(labeling.labels)
    heading = f"Labeling of {wording.plural(size, 'fragment')}: {wording.verdict(labeling)}"
    return _view(heading, tag("div", chips), _cut(size, MAX_CHIPS, "fragments"))


def marginals_html(marginals: Marginals) -> str:
    size, width = marginals.probabilities.shape
    shown = marginals.probabilities[:MAX_ROWS]
    columns = sorted((-shown.sum(axis=0)).argsort(kind="stable")[:MAX_COLUMNS].tolist())
    names = marginals.names or [str(column) for column in range(width)]
    rows = (
        [
            tag("th", str(position)),
            *(tag("td", wording.probability(p), style=tint(0, 0.6 * p)) for p in row),
        ]
        for position, row in enumerate(shown[:, columns].tolist())
    )
    return _view(
        f"Marginals, {'exact' if marginals.exact else 'estimated'}",
        _table(["", *(names[column] for column in columns)], rows),
        _cut(size, MAX_ROWS, "fragments"),
        _cut(width, MAX_COLUMNS, "labels", "likeliest"),
    )


def tagged_html(fragments: Sequence[str], marks: Sequence[Mark]) -> str:
    """The text with its marks, which may nest."""
    colours = {name: index for index, name in enumerate(sorted({mark[2] for mark in marks}))}
    shown = marked_html(fragments[:MAX_CHIPS], marks, colours)
    return str(tag("div", shown, _cut(len(fragments), MAX_CHIPS, "fragments")))


def explanation_html(explanation: Explanation) -> str:
    return _view(
        f"{wording.title(explanation)}: {wording.summary(explanation)}",
        Markup(tagged_html(*nested_marks(explanation))) if explanation.nested_spans else "",
        squares_table(explanation.squares[:MAX_ROWS], clues=3),
        _cut(len(explanation.squares), MAX_ROWS, "fragments"),
    )


def squares_table(squares: Sequence[Square], clues: int) -> Markup:
    def cells(square: Square) -> list[Markup]:
        lines = [] if square.argmax is None else [tag("div", tag("b", wording.overturn(square)))]
        lines += [tag("div", f"{amount} {text}") for amount, text in wording.why(square, clues)]
        style = _LEFT + ("" if square.argmax is None else ";background:rgba(240,170,20,.22)")
        values = (
            str(square.move + 1),
            str(square.position + 1),
            tag("bdi", square.text),
            square.label,
            wording.probability(square.prior),
            lines,
        )
        return [tag("td", value, style=style) for value in values]

    headers = ["Move", "#", "Fragment", "Label", "Prior", "Clues"]
    return _table(headers, map(cells, squares), _LEFT)


def _table(headers: list[str], rows: Iterable[list[Markup]], style: str | None = None) -> Markup:
    head = tag("thead", tag("tr", [tag("th", header, style=style) for header in headers]))
    return tag("table", head, tag("tbody", [tag("tr", row) for row in rows]))


def _view(heading: str, *parts: str) -> str:
    return str(tag("div", tag("div", tag("b", heading)), parts))


def _cut(total: int, shown: int, noun: str, which: str = "first") -> str:
    if total <= shown:
        return ""
    return tag("div", tag("i", f"The {which} {shown:,} of {total:,} {noun} are shown."))
