"""What the rows of doccano, Label Studio, Prodigy and spaCy mean."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from ..text.nesting import layers
from ..text.spans import Span, spans
from .offsets import Mark
from .records import Layout, shown

JsonObject = dict[str, Any]

TYPE_KEYS = ("labels", "label", "type", "entity", "entity_group", "tag")
_QUOTE_KEYS = ("text", "word")
_WHOLE_NUMBER = re.compile(r"([0-9]{1,12})(\.0)?")  # As pandas and spreadsheets save one too.
_VERDICTS = {"reject": "rejected and left out", "ignore": "ignored and left out"}


class Annotation(NamedTuple):
    """What one row says of its text."""

    marks: list[Mark]
    complete: bool  # Whether the rest of the text is known to hold no span.
    disputed: bool = False  # Whether another annotator marked it otherwise.


def flattened(value: Any) -> Any:
    """A row as one object, whose keys hold its text and its spans.

    spaCy pairs a text with its spans or an object, and groups spans by name. Label Studio keeps the
    text in "data", under any key; early doccano kept it as that. Any other list holds fragments.
    """
    if is_pair(value):
        text, annotation = value
        value = {"text": text} | (
            annotation if type(annotation) is dict else {"entities": annotation}
        )
    if not isinstance(value, dict):
        return {"fragments": value} if isinstance(value, list) else value
    if isinstance(value.get("spans"), dict):
        value = value | {f"spans.{name}": group for name, group in value["spans"].items()}
    data = {"text": value["data"]} if isinstance(value.get("data"), str) else value.get("data")
    if not isinstance(data, dict):
        return value
    strings = [item for item in data.values() if isinstance(item, str)]
    return ({"text": strings[0]} if len(strings) == 1 else {}) | data | value


def is_pair(value: Any) -> bool:
    return isinstance(value, list) and [*map(type, value)] in ([str, dict], [str, list])


def is_task(value: Any) -> bool:
    """Whether a row is in Label Studio's full form."""
    return isinstance(value, dict) and isinstance(value.get("data"), dict)


def is_span(item: Any) -> bool:
    """A triple, an object with offsets, or a Label Studio annotation."""
    keys = {"start", "start_offset", "token_start", "result"}
    return isinstance(item, list) or (isinstance(item, dict) and not keys.isdisjoint(item))


def is_labeled_span(item: Any) -> bool:
    """Stricter, for a key whose name says nothing: tokens and sentences have offsets too."""
    if isinstance(item, list):
        return [type(part) for part in item] == [int, int, str]
    return is_span(item) and not item.keys().isdisjoint(TYPE_KEYS)


def counts_characters(value: Any) -> bool:
    """Whether a row is spaCy's or Prodigy's."""
    return is_pair(value) or (isinstance(value, dict) and not {"ents", "answer"}.isdisjoint(value))


def accepted(rows: Iterable[tuple[int, Any]]) -> tuple[list[tuple[int, Any]], Counter[str]]:
    """The numbered rows that are gold, and how many others there are of each kind.

    As when Prodigy trains, answers that mark different spans of one text become one row.
    """
    by_text: dict[object, list[tuple[int, Any]]] = {}
    others: Counter[str] = Counter()
    for place, (line, row) in enumerate(rows):
        answer = str(row.get("answer")) if isinstance(row, dict) else None
        if answer in _VERDICTS:
            others[_VERDICTS[answer]] += 1
        elif answer == "accept" and "_input_hash" in row:
            by_text.setdefault(str([row["_input_hash"], row.get("text")]), []).append((line, row))
        else:
            by_text[place] = [(line, row)]
    kept = []
    for answers in by_text.values():
        line, first = answers[0]
        if any(row.get("spans") != first.get("spans") for _, row in answers[1:]):
            others["merged with an earlier answer"] += len(answers) - 1
            fullest = min((row for _, row in answers), key=_shows_fixed_spans)
            marked = [span for _, row in answers for span in objects_in(row.get("spans"))]
            answers = [(line, fullest | {"spans": marked})]
        kept += answers
    return sorted(kept, key=lambda numbered: numbered[0]), others


def _shows_fixed_spans(row: JsonObject) -> bool:
    """Whether Prodigy showed the task in a way that let the annotator add no span."""
    return row.get("_view_id") in ("ner", "spans", "classification", "choice", "text", "html")


def annotation_of(row: JsonObject, line: int, layout: Layout) -> Annotation:
    """Of a flattened row."""
    items = row.get(layout.span_key or "")
    of_task = is_task(row) and layout.span_key not in row["data"]
    if of_task or any("result" in item for item in objects_in(items)):
        return _task_annotation(objects_in(items), line, layout)
    if items is None:
        # Prodigy and Label Studio's JSON-MIN leave the key out where an annotator marked nothing.
        if not (row.get("annotation_id") or row.get("answer") == "accept"):
            return Annotation([], False)
        items = []
    if not isinstance(items, list):
        raise layout.fault(line, f"{shown(str(layout.span_key))} is not a list of spans")
    kept = [s for s in items if not (isinstance(s, dict) and str(s.get("answer")) in _VERDICTS)]
    marks = [mark for item in kept for mark in _marks(item, row, line, layout)]
    outer = marks
    if row.get("_view_id") in ("ner", "ner_manual"):  # Here only two answers' spans can overlap.
        first = next(iter(layers((start, end, str(y)) for start, end, y, _ in marks)[0]), ())
        outer = [mark for mark in marks if mark[:3] in first]
    return Annotation(outer, not _shows_fixed_spans(row), len(outer) < len(marks))


def _task_annotation(annotations: list[JsonObject], line: int, layout: Layout) -> Annotation:
    """Of a task's annotations, the one marked as ground truth counts, or else the first."""
    done = [each for each in annotations if not (each.get("was_cancelled") or each.get("skipped"))]
    done = [each for each in done if each.get("last_action") != "rejected"]  # By a reviewer.
    done = [each for each in done if each.get("ground_truth")] or done
    versions = []
    for annotation in done:
        regions = [r for r in regions_of(annotation) if layout.target in (None, r.get("to_name"))]
        if other := next((r for r in regions if "labels" not in r["value"]), None):
            cause = f"spans of type {shown(str(other['type']))} do not count characters of a text"
            raise layout.fault(line, cause)
        versions.append([mark for r in regions for mark in _marks(r["value"], {}, line, layout)])
    disputed = len({frozenset(mark[:3] for mark in marks) for marks in versions}) > 1
    return Annotation(versions[0] if versions else [], bool(versions), disputed)


def regions_of(annotation: JsonObject) -> list[JsonObject]:
    """The results that label a stretch of text. Choices, ratings and relations are not spans."""
    return [
        result
        for result in objects_in(annotation.get("result"))
        if is_span(value := result.get("value"))
        and isinstance(value, dict)
        and ("labels" in value or str(result.get("type")).endswith("labels"))
    ]


def _marks(item: Any, row: JsonObject, line: int, layout: Layout) -> list[Mark]:
    """One for each label of a span."""
    span = item
    if not isinstance(item, dict):
        parts = item if isinstance(item, list) else ()
        span = dict(zip(("start", "end", "label"), parts, strict=False))
    start = span.get("start", span.get("start_offset"))
    end = span.get("end", span.get("end_offset", span.get("stop")))
    quote = next((span[key] for key in _QUOTE_KEYS if isinstance(span.get(key), str)), "")
    tokens = _tokens_of(span, row)
    if tokens and isinstance(tokens[0], dict) and isinstance(tokens[-1], dict):
        extent = tokens[0].get("start"), tokens[-1].get("end")
        if (start, end) in (extent, (None, None)):
            start, end = extent
            quote = quote or "".join(str(token.get("text", "")) for token in objects_in(tokens))
    elif tokens and start is None:
        start, end, quote = span["token_start"], span["token_end"] + 1, "".join(map(str, tokens))
    kinds = next((span[key] for key in TYPE_KEYS if key in span), None)
    kinds = kinds if isinstance(kinds, list) else [kinds]
    named = all(type(kind) in (str, int) and str(kind).strip() for kind in kinds)
    whole = [_WHOLE_NUMBER.fullmatch(str(offset)) for offset in (start, end)]
    if not (whole[0] and whole[1] and named):
        raise layout.fault(line, f"{shown(str(item))} is not a start, an end and a label")
    start, end = int(whole[0][1]), int(whole[1][1])
    # Label Studio keeps a region whose label was taken off.
    marks = [Mark(start, end, str(kind).strip(), quote) for kind in kinds]
    return marks or [Mark(start, end, None, quote)]


def _tokens_of(span: JsonObject, row: JsonObject) -> list[Any]:
    """Prodigy's "token_end" is the span's last token, though its "end" lies past the span."""
    first, last, tokens = span.get("token_start"), span.get("token_end"), row.get("tokens")
    if type(first) is type(last) is int and isinstance(tokens, list) and last < len(tokens):
        return tokens[first : last + 1]
    return []


def spans_beside_labels(row: JsonObject, labels: list[str]) -> list[Span] | None:
    """The "spans" of a row that has labels too, as `gugo label` writes it. If someone has changed
    the labels since, those win, and a span is kept only inside one that they still mark."""
    items = row.get("spans")
    if not isinstance(items, list):
        return None
    triples = [[*map(s.get, ("start", "stop", "type"))] if type(s) is dict else s for s in items]
    listed = [(s[0], s[1], s[2]) for s in triples if type(s) is list and is_labeled_span(s)]
    outer = spans(labels)
    kept = [span for span in outer if span in listed]
    inner = [s for s in listed if any(start <= s[0] < s[1] <= stop for start, stop, _ in kept)]
    return sorted(dict.fromkeys(outer + inner), key=lambda span: (span[0], -span[1]))


def objects_in(value: Any) -> list[JsonObject]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
