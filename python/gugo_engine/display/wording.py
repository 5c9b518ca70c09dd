"""The phrases that the terminal, the notebook and the page share. All are plain text."""

import math
import re
from collections.abc import Iterator, Sequence

from .shown import Explanation, Labeling, Reason, Square

# Controls, line breaks, direction overrides, characters with no width, and lone surrogates.
_UNSEEN = re.compile("[\x00-\x1f\x7f-\x9f\xad\u200b\u2028-\u202e\u2066-\u2069\ufeff\ud800-\udfff]")


def visible(text: str) -> str:
    """`text`, with each character that would act or hide written as its escape."""
    return _UNSEEN.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def probability(value: float) -> str:
    """Two decimals, but never a rounded 0 or 1: those would claim a ban or a certainty."""
    text = f"{value:.2f}"
    if value in (0, 1):
        return text
    return {"0.00": "<0.01", "1.00": ">0.99"}.get(text, text)


def weight(value: float) -> str:
    return "ban" if value == -math.inf else f"{value:+.2f}"


def verdict(labeling: Labeling) -> str:
    if labeling.optimal:
        return f"score {labeling.score:.2f}, proved best"
    if math.isinf(labeling.bound):
        return f"score {labeling.score:.2f}, not proved best"
    return f"score {labeling.score:.2f}, none scores above {labeling.bound:.2f}"


def title(explanation: Explanation) -> str:
    """People count sequences, fragments and moves from 1."""
    numbers = [index + 1 for index in explanation.sequences]
    if len(numbers) == 1:
        return f"Sequence {numbers[0]}"
    if numbers[-1] - numbers[0] == len(numbers) - 1:
        return f"Sequences {numbers[0]} to {numbers[-1]}"
    return f"Sequences {', '.join(map(str, numbers))}"


def summary(explanation: Explanation) -> str:
    size = plural(len(explanation.squares), "fragment")
    return f"{size}, {len(explanation.overturned)} overturned; {verdict(explanation.labeling)}"


def baseline(square: Square) -> str:
    return "the chain" if square.against == "chain" else "argmax"


def overturn(square: Square) -> str:
    if square.against == "chain":
        return f"overturns the chain's {square.argmax}"
    return f"overturns {square.argmax} ({probability(square.argmax_prior)})"


def clue_lines(reasons: Sequence[Reason], position: int, limit: int) -> Iterator[tuple[str, str]]:
    """The weight and the words of the first `limit` clues on a square, then the sum of the rest."""
    for reason in reasons[:limit]:
        others = [str(square + 1) for square in reason.squares[:6] if square != position]
        partners = ", ".join(others) + (", ..." if len(reason.squares) > 6 else "")
        yield weight(reason.weight), reason.text + (f" (with {partners})" if others else "")
    if rest := reasons[limit:]:
        yield weight(sum(reason.weight for reason in rest)), plural(len(rest), "weaker clue")


def why(square: Square, limit: int) -> Iterator[tuple[str, str]]:
    """What the baseline would have triggered on a square, then what did fire there."""
    for amount, text in clue_lines(square.avoided, square.position, limit):
        verb = "is banned:" if amount == "ban" else f"gets {amount}"
        yield "", f"{baseline(square)} {verb} {text}"
    yield from clue_lines(square.clues, square.position, limit)
