"""Predicted spans, put back into the row of an annotation tool's export."""

from typing import Any

from .exports import TYPE_KEYS, JsonObject, is_pair, is_task, objects_in
from .offsets import Counting, Mark
from .records import Prediction, Record


def with_spans(record: Record, prediction: Prediction) -> Any:
    """The record's row with the predicted spans, shaped and counted as the file's own are."""
    value, text, layout = record.raw, record.text, record.reader.layout
    counting = Counting.parse(layout.offsets)
    offsets = counting.offsets(text or "")
    marks = []
    for start, stop, kind in prediction.spans:
        quote = " ".join(record.fragments[start:stop])
        if text is not None:
            start, stop = record.offsets[start][0], record.offsets[stop - 1][1]
            start, stop, quote = offsets[start], offsets[stop], text[start:stop]
        marks.append(Mark(start, stop - counting.inclusive, kind, quote))
    key, example = layout.span_key or "entities", layout.span_example
    if is_task(value):
        found = _task_prediction(marks, prediction.details, example)
        return value | {"predictions": [found, *objects_in(value.get("predictions"))]}
    if example is None:
        triples = key.startswith("label") or is_pair(value) or text is None
        example = [] if triples else {"start_offset": 0} if key == "entities" else {}
    items = [_shaped(mark, example) for mark in marks]
    row = value[1] if is_pair(value) else value
    if isinstance(row, list):
        return [value[0], items]
    if key.startswith("spans.") and isinstance(row.get("spans"), dict):
        row = row | {"spans": row["spans"] | {key.removeprefix("spans."): items}}
    else:
        row = row | {key: items}
    return [value[0], row] if is_pair(value) else row


def _task_prediction(marks: list[Mark], details: JsonObject, example: Any) -> JsonObject:
    """Label Studio shows a prediction only under the names of the project's own controls."""
    names = {"from_name": "label", "to_name": "text"}
    names |= {key: example[key] for key in names if isinstance(example, dict) and key in example}
    results = [names | {"type": "labels", "value": _region(mark)} for mark in marks]
    for result, span in zip(results, details.get("spans", ()), strict=False):
        if "confidence" in span:
            result["score"] = span["confidence"]
    score = {"score": details["probability"]} if "probability" in details else {}
    return {"result": results} | score


def _shaped(mark: Mark, example: Any) -> Any:
    if isinstance(example, list):
        return mark[:3]
    if "labels" in example:
        return _region(mark)
    start, end = ("start_offset", "end_offset") if "start_offset" in example else ("start", "end")
    end = "stop" if "stop" in example else end
    name = next((key for key in TYPE_KEYS if key in example), "label")
    return {start: mark.start, end: mark.end, name: mark.kind}


def _region(mark: Mark) -> JsonObject:
    return {"start": mark.start, "end": mark.end, "text": mark.quote, "labels": [mark.kind]}
