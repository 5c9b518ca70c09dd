"""Text with its spans drawn in, to any depth: as HTML, and as plain text in brackets."""

from collections.abc import Callable, Mapping, Sequence

from markupsafe import Markup

from . import wording
from .markup import CHIP, tag, tint
from .shown import Explanation

Mark = tuple[int, int, str, float | None]  # Start, stop, name and confidence.


def marked_html(
    fragments: Sequence[str], marks: Sequence[Mark], colours: Mapping[str, int]
) -> Markup:
    def chip(inside: list[str], mark: Mark) -> Markup:
        note = tag("small", tag("b", _note(mark)))
        return tag("span", Markup(" ").join([*inside, note]), style=CHIP + tint(colours[mark[2]]))

    return Markup(" ").join(_drawn(fragments, marks, lambda words: tag("bdi", words), chip))


def marked_text(fragments: Sequence[str], marks: Sequence[Mark]) -> str:
    """Such as `[ORG University of [LOC Oslo]]`."""

    def brackets(inside: list[str], mark: Mark) -> str:
        return f"[{' '.join([_note(mark), *inside])}]"

    return " ".join(_drawn(fragments, marks, str, brackets))


def nested_marks(explanation: Explanation) -> tuple[list[str], list[Mark]]:
    """A board's fragments and its spans of every depth, which its squares cannot show."""
    marks: list[Mark] = [(*span, None) for span in explanation.nested_spans]
    return [square.text for square in explanation.squares] if marks else [], marks


def _note(mark: Mark) -> str:
    _, _, name, confidence = mark
    return name if confidence is None else f"{name} {wording.probability(confidence)}"


def _drawn(
    fragments: Sequence[str],
    marks: Sequence[Mark],
    plain: Callable[[str], str],
    marked: Callable[[list[str], Mark], str],
) -> list[str]:
    """The pieces of the outermost level. Of two marks with one extent, the earlier is the outer.

    A mark is cut to fit the text, and any mark that it starts in.
    """
    waiting = sorted(marks, key=lambda mark: (mark[0], -mark[1]))[::-1]

    def pieces(position: int, stop: int) -> list[str]:
        found = []
        while position < stop:
            if waiting and waiting[-1][0] <= position:
                end = min((mark := waiting.pop())[1], stop)
                found += [marked(pieces(position, end), mark)] if end > position else []
            else:
                end = min(waiting[-1][0], stop) if waiting else stop
                found.append(plain(" ".join(fragments[position:end])))
            position = max(position, end)
        return found

    return pieces(0, len(fragments))
