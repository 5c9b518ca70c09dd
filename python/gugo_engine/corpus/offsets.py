"""Spans by character offsets, as doccano and Label Studio keep them."""

from bisect import bisect_left, bisect_right
from itertools import pairwise
from typing import Any

from ..text.spans import SpanLabels
from .records import Prediction, Record, shown

_OVERLAP = "spans that overlap a longer one are left out"
_SHIFTED = "spans whose offsets do not give their own text"


def flattened(row: dict[str, Any]) -> dict[str, Any]:
    """Label Studio keeps a task's keys under "data", where early doccano kept the text."""
    data = row.get("data")
    return (
        data if isinstance(data, dict) else {"text": data} if isinstance(data, str) else {}
    ) | row


def is_span(item: Any) -> bool:
    """A triple, an object with offsets, or a Label Studio annotation."""
    keys = {"start", "start_offset", "result"}
    return isinstance(item, list) or (isinstance(item, dict) and not keys.isdisjoint(item))


def label_by_spans(record: Record, items: list[Any] | None) -> None:
    """Give a record of running text IOB2 labels, cutting its words at the edges of the spans."""
    text, layout = record.text or "", record.reader.layout
    if isinstance(layout.span_example, dict) and "result" in layout.span_example:
        done = [item for item in items or () if not item.get("was_cancelled")]
        if len(done) > 1:
            record.doubts.append(("of several annotations, the first is read", shown(text)))
        results = done[0].get("result") if done else None
        values = (r.get("value") for r in results or () if isinstance(r, dict))
        items = results and [value for value in values if is_span(value)]
    if items is None:  # Nobody has annotated it.
        record.labels = [None] * len(record.fragments)
        return
    kept: list[tuple[int, int, str]] = []
    covered = bytearray(len(text))
    for start, stop, kind in sorted(
        dict.fromkeys(_read(record, i) for i in items), key=lambda s: s[0] - s[1]
    ):
        if any(covered[start:stop]):
            record.doubts.append((_OVERLAP, f"{shown(kind)} over {shown(text[start:stop])}"))
        else:
            covered[start:stop] = b"\1" * (stop - start)
            kept.append((start, stop, kind))
    edges = sorted({edge for span in kept for edge in span[:2]})
    record.offsets = [
        piece
        for start, stop in record.offsets
        for piece in pairwise(
            [start, *edges[bisect_right(edges, start) : bisect_left(edges, stop)], stop]
        )
    ]
    record.fragments = [text[start:stop] for start, stop in record.offsets]
    record.labels = ["O"] * len(record.offsets)
    for start, stop, kind in kept:
        first, last = (bisect_left(record.offsets, (edge,)) for edge in (start, stop))
        record.labels[first:last] = [f"{'BI'[i > first]}-{kind}" for i in range(first, last)]


def _read(record: Record, item: Any) -> tuple[int, int, str]:
    text, layout = record.text or "", record.reader.layout
    span = (
        item if isinstance(item, dict) else dict(zip(("start", "end", "label"), item, strict=False))
    )
    start, stop = (span.get(key, span.get(f"{key}_offset")) for key in ("start", "end"))
    kinds = span.get("labels") or [span.get("label")]
    kind = kinds[0] if isinstance(kinds, list) else kinds
    if {type(start), type(stop)} != {int} or type(kind) not in (str, int) or kind == "":
        raise layout.fault(record.line, f"{shown(str(item))} is not a start, an end and a label")
    if not 0 <= start < stop <= len(text):
        cause = f"the span {start} to {stop} does not lie in the text's {len(text)} characters"
        raise layout.fault(record.line, cause)
    if (
        isinstance(own := span.get("text"), str)
        and own.replace("\\n", "\n").strip() != text[start:stop].strip()
    ):
        record.doubts.append((_SHIFTED, f"{shown(text[start:stop])} for {shown(own)}"))
    if isinstance(kinds, list) and len(kinds) > 1:
        record.doubts.append(("of a span's several labels, the first is read", shown(str(kinds))))
    return start, stop, str(kind).strip()


def with_spans(record: Record, prediction: Prediction) -> dict[str, Any]:
    """The record's row, with the predicted spans in the shape of the file's own."""
    row, layout = record.raw, record.reader.layout
    key, example = layout.span_key or "", layout.span_example
    found = [(s["start"], s["stop"], s["type"]) for s in prediction.details.get("spans", ())]
    found = found or SpanLabels(set(prediction.labels)).spans(prediction.labels)
    spans = [(record.offsets[i][0], record.offsets[j - 1][1], kind) for i, j, kind in found]
    values = [
        {"start": i, "end": j, "text": (record.text or "")[i:j], "labels": [k]} for i, j, k in spans
    ]
    if isinstance(row.get("data"), dict):
        seen = example["result"] if isinstance(example, dict) and example.get("result") else [{}]
        tags = {"from_name": "label", "to_name": "text", "type": "labels"}
        tags |= {name: seen[0][name] for name in ("from_name", "to_name") if name in seen[0]}
        task = {name: value for name, value in row.items() if name != "annotations"}
        return task | {"predictions": [{"result": [tags | {"value": value} for value in values]}]}
    if isinstance(example, list) or (example is None and key.startswith("label")):
        return {**row, key: spans}
    if example and "labels" in example:
        return {**row, key: values}
    fields = ("start", "end") if "start" in (example or ()) else ("start_offset", "end_offset")
    return {**row, key: [dict(zip((*fields, "label"), span, strict=True)) for span in spans]}
