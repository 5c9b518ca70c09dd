"""F1 over fragments, spans and fields, and the share of sequences that are wholly right."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from ..errors import InputError
from ..text.labelings import f1
from ..text.spans import Span, SpanLabels, detect_scheme, scheme_name, usual

Predicted = Sequence[Sequence[str]]
Gold = Sequence[Sequence[str | None]]
Rows = list[list[str]]
Spans = Sequence[Sequence[Span]]


def evaluate(gold: Gold, predicted: Predicted, scheme: str | None = None) -> dict[str, Any]:
    """Compare two labelings of the same sequences. Every figure lies in 0..1.

    `micro_f1` and `macro_f1` count fragments, over every label that either side uses, and
    `per_label` holds each label's `precision`, `recall`, `f1` and `support`. `span_f1` is the
    CoNLL measure; `strict_span_f1` leaves out spans that are malformed under `scheme`, which is
    by default each side's own. Where the labels do not mark spans, both are None, and `field_f1`
    scores runs of one label. `sequence_accuracy` is the share of sequences that are wholly right.
    Fragments whose gold label is None are left out of both sides.
    """
    truths, guesses = _known(gold, predicted)
    true_set, guess_set = list(set().union(*truths)), list(set().union(*guesses))
    # B_PER on one side is B-PER on the other.
    spelling = dict(zip(usual(true_set), true_set, strict=True))
    renamed = zip(guess_set, usual(guess_set), strict=True)
    rename = {own: own if own in true_set else spelling.get(mark, own) for own, mark in renamed}
    alike = [[rename[label] for label in row] for row in guesses]
    pairs = Counter(p for rows in zip(truths, alike, strict=True) for p in zip(*rows, strict=True))
    support, chosen = (Counter(label for row in side for label in row) for side in (truths, alike))
    labels = sorted(support + chosen)
    per_label = {y: _scores(pairs[y, y], chosen[y], support[y]) for y in labels}
    true_labels, own_labels = SpanLabels(true_set), SpanLabels(guess_set)
    if not own_labels.marked and set(guess_set) & set(true_set) - {"O"}:  # Too few to tell alone.
        own_labels = SpanLabels({*guess_set, *true_set})
    wanted, found = list(map(true_labels.spans, truths)), list(map(own_labels.spans, guesses))
    # Gold labels that are all O show no scheme, but spans predicted there are still wrong.
    marked = bool(scheme) or true_labels.marked or (true_set == ["O"] and own_labels.marked)
    true_scheme = scheme_name(scheme or _scheme(truths, true_labels) or "iob2")
    # One stray I-X is a slip, not another scheme.
    own_scheme = not scheme and (sum(map(len, found)) > 1 or true_scheme == "iob1")
    guess_scheme = (_scheme(guesses, own_labels) if own_scheme else None) or true_scheme
    sound = [true_labels.spans(row, true_scheme, strict=True) for row in truths]
    strict = evaluate_spans(
        sound, [own_labels.spans(row, guess_scheme, strict=True) for row in guesses]
    )
    compared = (wanted, found) if marked and guess_scheme != true_scheme else (truths, alike)
    right = [a == b for row, a, b in zip(truths, *compared, strict=True) if row]
    return {
        "micro_f1": _ratio(sum(pairs[label, label] for label in support), support.total()),
        "macro_f1": _ratio(sum(row["f1"] for row in per_label.values()), len(per_label)),
        "span_f1": evaluate_spans(wanted, found) if marked else None,
        "strict_span_f1": strict if marked else None,
        "field_f1": None if marked else evaluate_spans(wanted, found),
        "sequence_accuracy": _ratio(sum(right), len(right)),
        "per_label": per_label,
    }


def evaluate_spans(gold: Spans, predicted: Spans) -> float:
    """F1 over each sequence's `(start, stop, type)` triples, which may nest."""
    if len(gold) != len(predicted):
        raise InputError(f"gold has {len(gold)} sequences, but predicted has {len(predicted)}")
    pairs = [({*map(tuple, a)}, {*map(tuple, b)}) for a, b in zip(gold, predicted, strict=True)]
    return f1(sum(len(a & b) for a, b in pairs), sum(len(a) + len(b) for a, b in pairs))


def _known(gold: Gold, predicted: Predicted) -> tuple[Rows, Rows]:
    if len(gold) != len(predicted):
        raise InputError(f"gold has {len(gold)} sequences, but predicted has {len(predicted)}")
    truths, guesses = [], []
    for index, (truth, guess) in enumerate(zip(gold, predicted, strict=True)):
        if isinstance(truth, str) or isinstance(guess, str):
            raise InputError(f"sequence {index} is a string; give a list of labels for each")
        if len(truth) != len(guess):
            raise InputError(f"sequence {index}: {len(truth)} gold labels, {len(guess)} predicted")
        truths.append([str(label) for label in truth if label is not None])
        guesses.append([str(y) for label, y in zip(truth, guess, strict=True) if label is not None])
    return truths, guesses


def _scheme(rows: Rows, labels: SpanLabels) -> str | None:
    marks = dict(zip(labels.labels, labels.marks, strict=True))
    return detect_scheme(([marks[label] for label in row] for row in rows), nearest=True)


def _scores(right: int, chosen: int, support: int) -> dict[str, float]:
    scores = {"precision": _ratio(right, chosen), "recall": _ratio(right, support)}
    return scores | {"f1": f1(right, chosen + support), "support": support}


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
