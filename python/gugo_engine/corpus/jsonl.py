"""JSON Lines, a sequence a line, or one JSON array of the same objects; and running text."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain
from typing import Any

from ..errors import InputError
from ..files.decoding import Line
from . import names
from .offsets import flattened, is_span, label_by_spans, with_spans
from .records import Block, Documents, Layout, Prediction, Reader, Record, shown
from .roles import best_labels

_SURROGATE = re.compile("[\ud800-\udfff]")
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_BETWEEN = re.compile(r"\s*(?:(\]\s*\Z)|(,?)\s*)")
_USUAL = {"text_column": names.TEXT, "label_column": names.LABEL, "document_column": names.DOCUMENT}
_keys_for = lru_cache(maxsize=256)(names.keys_for)


def json_line(value: Any) -> str:
    """Readable UTF-8, but for what a terminal would obey or `splitlines` would break at."""
    text = json.dumps(value, ensure_ascii=False)
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text) + "\n"


def prediction_fields(record: Record, prediction: Prediction) -> dict[str, Any]:
    """The object that `gugo label` writes for a sequence."""
    fields: dict[str, Any] = {} if record.text is None else {"text": record.text}
    fields |= {"fragments": record.fragments, "labels": prediction.labels}
    fields |= {} if prediction.confidence is None else {"confidences": prediction.confidence}
    return fields | prediction.details


def json_values(lines: Iterable[Line], layout: Layout) -> Iterator[tuple[int, Any]]:
    """Each line's value, or each item of the array, with its line."""
    number, array = 1, layout.array
    try:
        if not array:
            for number, line in lines:
                if line := line.lstrip("\ufeff").strip():  # `cat` keeps each file's mark.
                    yield number, json.loads(line)
            return
        text = "".join(line.rstrip("\r\n") + "\n" for _, line in lines).rstrip()
        decode, counted, place, first = json.JSONDecoder().raw_decode, 0, text.index("[") + 1, True
        while (gap := _BETWEEN.match(text, place)) and not gap[1]:
            if not (first or gap[2]):
                raise json.JSONDecodeError("a , or the last ] is due", text, gap.end())
            number, counted, first = number + text.count("\n", counted, gap.end()), gap.end(), False
            value, place = decode(text, counted)
            yield number, value
    except json.JSONDecodeError as error:
        cause = f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
        cause += "" if array else "; each line must be one object"
        raise layout.fault(error.lineno if array else number, cause) from None
    except InputError:
        raise
    except (ValueError, RecursionError):
        raise layout.fault(number, "not valid JSON (too deep, or a number too long)") from None


def assign_keys(layout: Layout, values: Iterable[Any]) -> None:
    """JSON rows name their own keys. The file as a whole shows its spans, and any rival labels."""
    options, rows = layout.options, [flattened(row) for row in values if isinstance(row, dict)]
    keys, lists = list(dict.fromkeys(key for row in rows for key in row)), dict[str, list[Any]]()
    for key, value in (item for row in rows for item in row.items() if isinstance(item[1], list)):
        lists.setdefault(key, []).extend(value)
    texts = names.keys_for(keys, options.text_column, names.TEXT)
    text = next((key for key in texts if key in lists), texts[0] if texts else None)
    labels = names.keys_for(keys, options.label_column, names.LABEL)
    label = next((key for key in labels if lists.get(key) and not is_span(lists[key][0])), None)
    spans = names.keys_for(list(lists), options.label_column, names.SPANS + names.LABEL)
    spans = [key for key in spans if lists[key]] or [key for key in spans if key != "labels"]
    running = [key for key in texts if key not in lists]
    worded = str in map(type, lists.get(text or "", ()))  # Spans beside words may count words.
    if label is None and running and spans and not worded and all(map(is_span, lists[spans[0]])):
        text, label = running[0], spans[0]
        telling = (item for item in lists[label] if type(item) is list or item.get("result", 1))
        layout.span_key, layout.span_example = label, next(chain(telling, lists[label]), None)
    elif label is not None and options.label_column is None:
        strings = {k: [v for v in lists[k] if isinstance(v, str)] for k in lists if k != text}
        best_labels(layout, {label: [], **strings}, label)
    document = names.keys_for(keys, options.document_column, names.DOCUMENT)
    roles = {"text": text, "labels": label or next(iter(labels), None)}
    features = [key for name in options.feature_columns for key in names.keys_for(keys, name, ())]
    layout.describe(roles | {"documents": next(iter(document), None)}, features, lists)


class JsonReader(Reader):
    """An object gives a list of fragments or a string of running text; a list is the former."""

    def blocks(self, lines: Iterable[Line]) -> Iterator[Block]:
        documents = Documents(self.layout)
        for number, value in json_values(lines, self.layout):
            row = {"fragments": value} if isinstance(value, list) else value
            if not isinstance(row, dict):
                raise self.layout.fault(number, 'not an object such as {"fragments": [...]}')
            flat = flattened(row)
            for key in self._find(number, flat, "document_column")[:1]:
                documents.changes("document", "" if flat[key] is None else str(flat[key]), number)
            text = flat[self._text_key(number, flat)]
            size = len(text) if isinstance(text, list) else text.count(" ") + 1
            yield documents.assign(Block(self, number, row, size))

    def _find(self, line: int, row: dict[str, Any], role: str, given: Any = None) -> list[str]:
        options = self.layout.options
        given = getattr(options, role) if given is None else given
        keys = _keys_for(tuple(row), given, _USUAL.get(role, ()))
        if not keys and given is not None and (role != "label_column" or options.labels):
            raise self.layout.fault(line, f"no key {shown(str(given))} among {shown([*row])}", role)
        return keys

    def _text_key(self, line: int, row: dict[str, Any]) -> str:
        keys = self._find(line, row, "text_column")
        for kind in (str, list) if self.layout.span_key else (list, str):
            if key := next((key for key in keys if isinstance(row[key], kind)), None):
                return key
        if keys:
            raise self.layout.fault(line, f"{shown(keys[0])} is not a list of strings")
        raise self.layout.fault(line, f'no "fragments" among {shown([*row])}', "text_column")

    def parse(self, record: Record) -> None:
        layout, options, row = self.layout, self.layout.options, flattened(record.raw)
        key = self._text_key(record.line, row)
        running = isinstance(row[key], str)
        record.fragments = self._strings(record, key, [row[key]] if running else row[key])
        spans = running and layout.span_key is not None
        record.labels = self._labels(record, row, running) if options.labels and not spans else None
        if running and record.labels:
            record.fragments = row[key].split()
        elif running and options.prose == "lines" and not spans:
            record.fragments = [t for part in row[key].split("\n") if (t := part.strip(" \t\r"))]
        elif running:
            record.cut(row[key])
        if spans and options.labels and layout.span_example is not None:
            bare: Any = [] if row.get("annotation_id") else None  # JSON-MIN omits an empty list.
            label_by_spans(record, row.get(layout.span_key or "", bare))
        for column in options.feature_columns:
            values = row[self._find(record.line, row, "feature_columns", column)[0]]
            if not isinstance(values, list) or len(values) != len(record.fragments):
                raise layout.fault(record.line, f"{column!r} is not a list, one for each fragment")
            record.features[str(column)] = values

    def _labels(self, record: Record, row: dict[str, Any], running: bool) -> list[Any] | None:
        keys = [key for key in self._find(record.line, row, "label_column") if row[key] is not None]
        if (key := next((key for key in keys if isinstance(row[key], list)), None)) is None:
            labels = str(row[keys[0]]).split() if keys else None
            if labels is None or (running and len(labels) == len(record.fragments[0].split())):
                return labels
            cause = f"{shown(keys[0])} is not a list with a label for each fragment"
            raise self.layout.fault(record.line, cause)
        strings = self._strings(record, key, [-100 if y is None else y for y in row[key]])
        if blank := [place for place, label in enumerate(strings) if not label.strip()]:
            raise self.layout.fault(record.line, f"{shown(key)}[{blank[0]}] is empty")
        return strings or None

    def _strings(self, record: Record, key: str, values: list[Any]) -> list[str]:
        """Whole numbers pass, since data sets give their labels so."""
        for place, value in enumerate(values if set(map(type, values)) - {str, int} else ()):
            if type(value) not in (str, int) and not (type(value) is float and value.is_integer()):
                kind = "null" if value is None else f"a {type(value).__name__}"
                kind += ", but the file holds fragments, not running text" if is_span(value) else ""
                raise self.layout.fault(record.line, f"{shown(key)}[{place}] is {kind}")
        strings = [value if type(value) is str else str(int(value)) for value in values]
        if _SURROGATE.search("".join(strings)):
            raise self.layout.fault(record.line, f"{shown(key)} holds half of a surrogate pair")
        return strings

    def rewrite(self, record: Record, prediction: Prediction) -> str:
        row, fields = record.raw, prediction_fields(record, prediction)
        if record.text is not None and (self.layout.span_key or isinstance(row.get("data"), dict)):
            return json_line(with_spans(record, prediction))
        keys = self._find(record.line, row, "label_column")
        key = next((k for k in keys if isinstance(row[k], list)), self.layout.options.label_column)
        fields = {str(key or "labels"): fields.pop("labels"), **fields}
        del fields["fragments" if record.text is None else "text"]
        return json_line(row | fields)


class TextReader(Reader):
    """A line is a sequence of words, and a blank line ends a document. It is written as JSON."""

    def blocks(self, lines: Iterable[Line]) -> Iterator[Block]:
        documents, last = Documents(self.layout), 0
        for number, line in lines:
            if line.strip():
                if last and number > last + 1:
                    documents.mark(number)
                last = number
                yield documents.assign(Block(self, number, line, line.count(" ") + 1))

    def parse(self, record: Record) -> None:
        record.cut(record.raw.rstrip("\r\n"))

    def rewrite(self, record: Record, prediction: Prediction) -> str:
        return json_line(prediction_fields(record, prediction))
