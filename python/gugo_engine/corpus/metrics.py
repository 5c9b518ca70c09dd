"""F1 over fragments and over spans."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from ..errors import InputError
from ..text.spans import detect_scheme, spans

Labels = Sequence[Sequence[str]]


def evaluate(gold: Labels, predicted: Labels, scheme: str | None = None) -> dict[str, Any]:
    """Compare two labelings of the same sequences. Every figure lies in 0..1.

    `micro_f1` and `macro_f1` count fragments, over every label that either side uses, and
    `per_label` holds each label's `precision`, `recall`, `f1` and `support`. `span_f1` is the
    CoNLL measure; `strict_span_f1` leaves out spans that are malformed under `scheme`, which is
    by default the gold labels'. Both are None where the labels do not mark spans.
    """
    if len(gold) != len(predicted):
        raise InputError(f"gold has {len(gold)} sequences, but predicted has {len(predicted)}")
    pairs: Counter[tuple[str, str]] = Counter()
    for index, (truth, guess) in enumerate(zip(gold, predicted, strict=True)):
        if isinstance(truth, str) or isinstance(guess, str):
            raise InputError(f"sequence {index} is a string; give a list of labels for each")
        if len(truth) != len(guess):
            raise InputError(
                f"sequence {index} has {len(truth)} gold labels, but {len(guess)} predicted"
            )
        pairs.update(zip(truth, guess, strict=True))
    support: Counter[str] = Counter()
    chosen: Counter[str] = Counter()
    for (true_label, chosen_label), count in pairs.items():
        support[true_label] += count
        chosen[chosen_label] += count
    per_label = {
        str(label): _scores(pairs[label, label], chosen[label], support[label])
        for label in sorted(support + chosen)
    }
    if scheme is None:
        # Gold labels that are all O show no scheme, but spans predicted there are still wrong.
        scheme = detect_scheme(predicted if set(support) == {"O"} else gold)
    return {
        "micro_f1": _ratio(sum(pairs[label, label] for label in support), support.total()),
        "macro_f1": _ratio(sum(row["f1"] for row in per_label.values()), len(per_label)),
        "span_f1": _span_f1(gold, predicted, scheme, strict=False) if scheme else None,
        "strict_span_f1": _span_f1(gold, predicted, scheme, strict=True) if scheme else None,
        "per_label": per_label,
    }


def _span_f1(gold: Labels, predicted: Labels, scheme: str, strict: bool) -> float:
    right = total = 0
    for truth, guess in zip(gold, predicted, strict=True):
        wanted, found = spans(truth, scheme, strict), spans(guess, scheme, strict)
        right += len(set(wanted).intersection(found))
        total += len(wanted) + len(found)
    return _ratio(2 * right, total)


def _scores(right: int, chosen: int, support: int) -> dict[str, float]:
    return {
        "precision": _ratio(right, chosen),
        "recall": _ratio(right, support),
        "f1": _ratio(2 * right, chosen + support),
        "support": support,
    }


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
