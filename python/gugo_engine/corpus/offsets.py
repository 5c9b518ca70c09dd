"""Spans by character offsets, as doccano and Label Studio keep them."""

from typing import Any

from ..text.spans import SpanLabels
from ..text.words import label_words
from .records import Prediction, Record, shown

_KIND_KEYS = ("labels", "label", "type", "entity")


def flattened(row: dict[str, Any]) -> dict[str, Any]:
    """Label Studio keeps the text in "data", under any key; early doccano kept it as that."""
    data = {"text": row["data"]} if isinstance(row.get("data"), str) else row.get("data")
    if not isinstance(data, dict):
        return row
    strings = [value for value in data.values() if isinstance(value, str)]
    return ({"text": strings[0]} if len(strings) == 1 else {}) | data | row


def is_span(item: Any) -> bool:
    """A triple, an object with offsets, or a Label Studio annotation."""
    keys = {"start", "start_offset", "result"}
    return isinstance(item, list) or (isinstance(item, dict) and not keys.isdisjoint(item))


def label_by_spans(record: Record, items: Any) -> None:
    """Give a record of running text IOB2 labels, which are unknown if nobody has annotated it."""
    text, example = record.text or "", record.reader.layout.span_example
    if isinstance(example, dict) and "result" in example:
        done = [item for item in _objects(items) if not item.get("was_cancelled")]
        record.doubts += [("annotations after the first are unread", shown(text)) for _ in done[1:]]
        results = done[0].get("result") if done else None
        items = results and [r["value"] for r in _objects(results) if is_span(r.get("value"))]
    if not isinstance(items, list):
        record.labels = [None] * len(record.fragments)
        return
    spans = [_read(record, item if is_span(item) else [item], text) for item in items]
    record.offsets, record.labels, lost = label_words(record.offsets, spans)
    record.fragments = [text[start:stop] for start, stop in record.offsets]
    cases = (f"{shown(kind)} over {shown(text[start:stop])}" for start, stop, kind in lost)
    record.doubts += [("spans that overlap a longer one are left out", case) for case in cases]


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _read(record: Record, item: Any, text: str) -> tuple[int, int, str]:
    keys = ("start", "end", "label")
    span: Any = item if isinstance(item, dict) else dict(zip(keys, item, strict=False))
    start, stop = (span.get(key, span.get(f"{key}_offset", -1)) for key in keys[:2])
    kinds = next((span[key] for key in _KIND_KEYS if key in span), None)
    kind, *more = kinds if isinstance(kinds, list) and kinds else [kinds]
    record.doubts += [("a span's labels after the first are unread", shown(str(y))) for y in more]
    sound = type(start) is type(stop) is int and type(kind) in (str, int) and kind != ""
    if not (sound and 0 <= start < stop <= len(text)):
        cause = f"{shown(str(item))} is not a start, an end and a label in {len(text)} characters"
        raise record.reader.layout.fault(record.line, cause)
    own, found = str(span.get("text") or "").replace("\\n", "\n").strip(), text[start:stop].strip()
    # JavaScript counts an emoji as two characters, which shifts a later span into a word.
    shifted = text[start - 1 : start + 1].isalpha() and max(text[:start], default="") > "\uffff"
    if own != found and (own or (shifted and found.isascii())):
        record.doubts.append(("offsets do not give their own text", shown(found)))
    return start, stop, str(kind).strip()


def with_spans(record: Record, prediction: Prediction) -> dict[str, Any]:
    """The record's row, with the predicted spans in the shape of the file's own."""
    row, text, layout = record.raw, record.text or "", record.reader.layout
    key, example = layout.span_key or "", layout.span_example or {}
    found = [(s["start"], s["stop"], s["type"]) for s in prediction.details.get("spans", ())]
    found = found or SpanLabels(set(prediction.labels)).spans(prediction.labels)
    spans = [(record.offsets[i][0], record.offsets[j - 1][1], kind) for i, j, kind in found]
    values = [{"start": i, "end": j, "text": text[i:j], "labels": [kind]} for i, j, kind in spans]
    if isinstance(row.get("data"), dict):
        seen, *_ = *_objects(example.get("result") if isinstance(example, dict) else None), {}
        tags = {"from_name": seen.get("from_name", "label"), "to_name": seen.get("to_name", "text")}
        results = [tags | {"type": "labels", "value": value} for value in values]
        return {**row, "predictions": [{"result": results}, *_objects(row.get("predictions"))]}
    if isinstance(example, list) or (not example and key.startswith("label")):
        return {**row, key: spans}
    start, end = ("start", "end") if "start" in example else ("start_offset", "end_offset")
    name = next((name for name in _KIND_KEYS if name in example), "label")
    named = [{start: i, end: j, name: kind} for i, j, kind in spans]
    return {**row, key: values if name == "labels" else named}
