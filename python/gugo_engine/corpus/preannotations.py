"""A labeled sequence as a row that an annotation tool imports, for a person to correct."""

from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import Any, NamedTuple

from .records import Prediction, Record


class _Region(NamedTuple):
    start: int  # In characters.
    end: int
    type: str
    score: float | None


def label_studio_task(record: Record, prediction: Prediction) -> dict[str, Any]:
    """For the stock template of named entities, whose tags are named "label" and "text".

    Label Studio counts code points, as Python does.
    """
    text, regions = _text_and_regions(record, prediction)
    results = [
        {
            "id": f"span{number}",
            "from_name": "label",
            "to_name": "text",
            "type": "labels",
            "value": {"start": start, "end": end, "text": text[start:end], "labels": [kind]},
            **({} if score is None else {"score": score}),
        }
        for number, (start, end, kind, score) in enumerate(regions)
    ]
    probability = prediction.details.get("probability")
    score = {} if probability is None else {"score": probability}
    return {
        "data": {"text": text, **_notes(record, prediction)},
        "predictions": [{"model_version": "gugo", **score, "result": results}],
    }


def doccano_example(record: Record, prediction: Prediction) -> dict[str, Any]:
    """doccano counts UTF-16 units. Its spans have no scores, but it shows a row's other keys
    beside the text, and exports them again."""
    text, regions = _text_and_regions(record, prediction)
    units = [0, *accumulate(1 + (character > "\uffff") for character in text)]
    scores = [f"{text[r.start : r.end]}: {r.score}" for r in regions if r.score is not None]
    return {
        "text": text,
        "label": [[units[region.start], units[region.end], region.type] for region in regions],
        "offsets": "utf-16",
        **_notes(record, prediction),
        "scores": "; ".join(scores),
    }


TOOLS: dict[str, Callable[[Record, Prediction], dict[str, Any]]] = {
    "label-studio": label_studio_task,
    "doccano": doccano_example,
}


def _notes(record: Record, prediction: Prediction) -> dict[str, Any]:
    """What a person sorts and filters by, and finds the sequence again by."""
    details = prediction.details
    kept = {key: details[key] for key in ("probability", "accepted", "error") if key in details}
    return kept | {"source": record.where}


def _text_and_regions(record: Record, prediction: Prediction) -> tuple[str, list[_Region]]:
    """Input that came already cut is joined by spaces."""
    text, offsets = record.text, prediction.details.get("offsets")
    if text is None or offsets is None:
        text = " ".join(record.fragments)
        starts = accumulate((len(fragment) + 1 for fragment in record.fragments), initial=0)
        offsets = [(at, at + len(word)) for at, word in zip(starts, record.fragments, strict=False)]
    return text, [
        _Region(offsets[start][0], offsets[stop - 1][1], kind, score)
        for start, stop, kind, score in _stretches(prediction)
    ]


def _stretches(prediction: Prediction) -> Iterator[tuple[int, int, str, float | None]]:
    """The spans of every depth or, where labels are whole classes, the runs of one class."""
    details = prediction.details
    scores = {kind: iter(each) for kind, each in details.get("field_confidences", {}).items()}
    for start, stop, kind in () if "error" in details else prediction.spans:
        yield start, stop, kind, next(scores[kind]) if kind in scores else None
