"""Likely labeling mistakes in their context: as lines for a terminal, and as one page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from . import wording
from .marked import Mark, marked_html, marked_text
from .markup import tag, whole_page

_CONTEXT, _SHORT_CONTEXT = 40, 5  # Fragments on each side: in the page, and in a terminal.


@dataclass(frozen=True)
class Finding:
    """A doubt about `fragments[start:stop]`. The marks are those of the whole sequence.

    `before` and `after` are its neighbours in its document. `elsewhere` counts how the same words
    are labeled in the rest of the file.
    """

    where: str
    probability: float
    fragments: Sequence[str]
    start: int
    stop: int
    given: Sequence[Mark]
    suggested: Sequence[Mark]
    before: Sequence[str]
    after: Sequence[str]
    elsewhere: Sequence[tuple[str, int]]


def audit_lines(finding: Finding) -> list[str]:
    """Only the spans in question are drawn."""
    start, stop = finding.start, finding.stop
    first, last = max(start - _SHORT_CONTEXT, 0), stop + _SHORT_CONTEXT
    lines = [f"{finding.where}: {_chance(finding)}"]
    for name, marks in (("given:    ", finding.given), ("suggested:", finding.suggested)):
        own = _moved([mark for mark in marks if mark[0] < stop and start < mark[1]], first)
        lines.append(f"  {name} {marked_text(finding.fragments[first:last], own)}")
    return list(map(wording.visible, lines))


def audit_page(findings: Sequence[Finding], title: str) -> str:
    names = sorted({mark[2] for each in findings for mark in (*each.given, *each.suggested)})
    colours = {name: index for index, name in enumerate(names)}
    guide = (
        "At each place below, a model that was not trained on it disagrees with the file. The "
        "likeliest mistakes come first, and the words in question are outlined. The model can be "
        "the one that is wrong, so read each place before you mend it in the file."
    )
    search = '<input type="search" placeholder="Filter by word or label" aria-label="Filter">'
    body = [
        tag("p", guide if findings else "No label is in doubt.", class_="guide"),
        tag("div", Markup(search), tag("output"), class_="controls", hidden=""),
        *(_card(number, each, colours) for number, each in enumerate(findings, 1)),
    ]
    return whole_page(title, body, "audit.js")


def _card(number: int, finding: Finding, colours: Mapping[str, int]) -> Markup:
    rows: list[tuple[str, Sequence[str]]] = [
        ("Before", _neighbour(finding.before[-_CONTEXT:])),
        ("Given", _passage(finding, finding.given, colours)),
        ("Suggested", _passage(finding, finding.suggested, colours)),
        ("After", _neighbour(finding.after[:_CONTEXT])),
        ("Elsewhere", [tag("span", f"{count:,} \xd7 {how}") for how, count in finding.elsewhere]),
    ]
    cells = [
        cell
        for name, content in rows
        if content
        for cell in (tag("dt", name), tag("dd", content, class_=name.lower()))
    ]
    heading = tag(
        "h2", f"{number}. ", tag("bdi", finding.where), " ", tag("small", _chance(finding))
    )
    return tag("section", heading, tag("dl", cells), class_="finding")


def _neighbour(fragments: Sequence[str]) -> list[str]:
    return [" ".join(fragments)] if fragments else []


def _passage(finding: Finding, marks: Sequence[Mark], colours: Mapping[str, int]) -> list[str]:
    def drawn(start: int, stop: int) -> Markup:
        return marked_html(finding.fragments[start:stop], _moved(marks, start), colours)

    start, stop = finding.start, finding.stop
    first, last = max(start - _CONTEXT, 0), stop + _CONTEXT
    return [
        "\u2026 " * (first > 0),
        Markup(" ").join([drawn(first, start), tag("mark", drawn(start, stop)), drawn(stop, last)]),
        " \u2026" * (last < len(finding.fragments)),
    ]


def _chance(finding: Finding) -> str:
    return f"a mistake with probability {wording.probability(finding.probability)}"


def _moved(marks: Sequence[Mark], start: int) -> list[Mark]:
    return [(i - start, j - start, name, confidence) for i, j, name, confidence in marks]
