"""JSON Lines, a sequence a line, or one JSON array of the same objects; and running text."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from ..errors import InputError
from ..files.decoding import Line
from . import exports, names
from .exports import JsonObject
from .exports_out import with_spans
from .offsets import Marked, placed
from .records import Block, Documents, Layout, Prediction, Reader, Record, shown

_SURROGATE = re.compile("[\ud800-\udfff]")
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_BETWEEN = re.compile(r"\s*(?:(?P<end>\]\s*\Z)|(?P<comma>,?)\s*)")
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
    if prediction.confidence is not None:
        fields["confidences"] = prediction.confidence
    return fields | prediction.details


def json_values(lines: Iterable[Line], layout: Layout) -> Iterator[tuple[int, Any]]:
    """Each line's value, or each item of the array, with its line."""
    try:
        for number, value in _items(lines, layout) if layout.array else _lines(lines, layout):
            # Annotators for spaCy wrap its pairs in an object, with null for a text passed over.
            wrapped = isinstance(value, dict) and value.keys() == {"classes", "annotations"}
            if wrapped and isinstance(value["annotations"], list):
                yield from ((number, pair) for pair in value["annotations"] if pair)
            else:
                yield number, value
    except InputError:
        raise
    except (ValueError, RecursionError):
        raise layout.fault(None, "not valid JSON (too deep, or a number too long)") from None


def _lines(lines: Iterable[Line], layout: Layout) -> Iterator[tuple[int, Any]]:
    for number, line in lines:
        if line := line.lstrip("\ufeff").strip():  # `cat` keeps each file's byte-order mark.
            try:
                yield number, json.loads(line)
            except (json.JSONDecodeError, RecursionError) as error:
                cause = f"{_invalid(error)}; each line must be one object"
                raise layout.fault(number, cause) from None


def _items(lines: Iterable[Line], layout: Layout) -> Iterator[tuple[int, Any]]:
    """The items of an array, or a lone object that is spread over many lines."""
    text = "".join(line.rstrip("\r\n") + "\n" for _, line in lines).rstrip()
    number, counted, decode = 1, 0, json.JSONDecoder().raw_decode
    try:
        if text.lstrip().startswith("{"):
            yield 1, json.loads(text)
            return
        place = first = text.index("[") + 1
        while (gap := _BETWEEN.match(text, place)) and not gap["end"]:
            if place != first and not gap["comma"]:
                raise json.JSONDecodeError("a , or the last ] is due", text, gap.end())
            number, counted = number + text.count("\n", counted, gap.end()), gap.end()
            value, place = decode(text, counted)
            yield number, value
    except json.JSONDecodeError as error:
        raise layout.fault(error.lineno, _invalid(error)) from None


def _invalid(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
    return "not valid JSON (too deep)"


class JsonReader(Reader):
    """An object gives a list of fragments or a string of running text; a list is the former."""

    def blocks(self, lines: Iterable[Line]) -> Iterator[Block]:
        documents, values = Documents(self.layout), json_values(lines, self.layout)
        for number, value in exports.accepted(values)[0] if self.layout.options.labels else values:
            row = exports.flattened(value)
            if not isinstance(row, dict):
                raise self.layout.fault(number, 'not an object such as {"fragments": [...]}')
            for key in self._find(number, row, "document_column")[:1]:
                documents.changes("document", "" if row[key] is None else str(row[key]), number)
            text = row[self._text_key(number, row)]
            size = len(text) if isinstance(text, list) else text.count(" ") + 1
            yield documents.assign(Block(self, number, value, size))

    def _find(self, line: int, row: JsonObject, role: str, given: Any = None) -> list[str]:
        """The row's keys that may play a role. One that the user named must be there."""
        options = self.layout.options
        given = getattr(options, role) if given is None else given
        keys = _keys_for(tuple(row), given, _USUAL.get(role, ()))
        if not keys and given is not None and (role != "label_column" or options.labels):
            raise self.layout.fault(line, f"no key {shown(str(given))} among {shown([*row])}", role)
        return keys

    def _text_key(self, line: int, row: JsonObject) -> str:
        counted = self.layout.text_key  # The one that the file's spans count, if it has any.
        keys = [counted] if counted in row else self._find(line, row, "text_column")
        # Prodigy and spaCy list their tokens as objects, beside the text.
        lists = [key for key in keys if isinstance(row[key], list)]
        words = [key for key in lists if not any(type(item) is dict for item in row[key][:1])]
        for key in [*words, *(key for key in keys if isinstance(row[key], str)), *lists]:
            return str(key)
        if keys:
            raise self.layout.fault(line, f"{shown(str(keys[0]))} is not a list of strings")
        raise self.layout.fault(line, f'no "fragments" among {shown([*row])}', "text_column")

    def parse(self, record: Record) -> None:
        layout, options, row = self.layout, self.layout.options, exports.flattened(record.raw)
        key = self._text_key(record.line, row)
        text = row[key] if isinstance(row[key], str) else None
        record.fragments = self._strings(record, key, row[key] if text is None else [text])
        if options.labels and layout.span_key is None:
            record.labels = self._labels(record, row, text)
            record.spans = exports.spans_beside_labels(row, record.labels or [])
        if text is not None:
            if record.labels or layout.offsets.startswith("tokens"):
                record.fragments = text.split()
            elif options.prose == "lines" and layout.span_key is None:
                lines = (line.strip(" \t\r") for line in text.split("\n"))
                record.fragments = list(filter(None, lines))
            else:
                record.cut(text)
        if options.labels and layout.span_example is not None:
            marks, record.complete, disputed = exports.annotation_of(row, record.line, layout)
            tokens = record.fragments if record.text is None else None
            record.annotated = placed(Marked(record.line, marks, record.text, tokens), layout)
            if disputed:
                doubt = "the annotations of a text disagree, so the first or the longest is read"
                record.doubts.append((doubt, shown(text or "")))
        for column in options.feature_columns:
            values = row[self._find(record.line, row, "feature_columns", column)[0]]
            if not isinstance(values, list) or len(values) != len(record.fragments):
                raise layout.fault(record.line, f"{column!r} is not a list, one for each fragment")
            record.features[str(column)] = values

    def _labels(self, record: Record, row: JsonObject, text: str | None) -> list[str] | None:
        """A list of labels or, beside running text, a string with one for each word."""
        own = self.layout.label_key
        keys = [str(own)] if own in row else self._find(record.line, row, "label_column")
        keys = [key for key in keys if row[key] is not None]
        if key := next((key for key in keys if isinstance(row[key], list)), None):
            unknown = (None, "-") if key == "entities" else (None,)  # The second is spaCy's.
            labels = self._strings(record, key, [-100 if y in unknown else y for y in row[key]])
            if blank := [place for place, label in enumerate(labels) if not label.strip()]:
                raise self.layout.fault(record.line, f"{shown(key)}[{blank[0]}] is empty")
            return labels or None
        if not keys:
            return None
        labels = str(row[keys[0]]).split()
        if text is None or len(labels) != len(text.split()):
            cause = f"{shown(keys[0])} is not a list with a label for each fragment"
            raise self.layout.fault(record.line, cause)
        return labels

    def _strings(self, record: Record, key: str, values: list[Any]) -> list[str]:
        """Whole numbers pass, since data sets give their labels so."""
        for place, value in enumerate(values if set(map(type, values)) - {str, int} else ()):
            if type(value) not in (str, int) and not (type(value) is float and value.is_integer()):
                kind = "null" if value is None else f"a {type(value).__name__}"
                if exports.is_span(value):
                    kind += ", but the file holds fragments, not running text"
                raise self.layout.fault(record.line, f"{shown(key)}[{place}] is {kind}")
        strings = [value if type(value) is str else str(int(value)) for value in values]
        if _SURROGATE.search("".join(strings)):
            raise self.layout.fault(record.line, f"{shown(key)} holds half of a surrogate pair")
        return strings

    def rewrite(self, record: Record, prediction: Prediction) -> str:
        layout, value = self.layout, record.raw
        tools = exports.is_task(value) or exports.is_pair(value)
        if (tools and record.text is not None) or (layout.span_key and type(value) is dict):
            return json_line(with_spans(record, prediction))
        row = value if isinstance(value, dict) else exports.flattened(value)
        fields = prediction_fields(record, prediction)
        key = layout.label_key or layout.options.label_column or "labels"
        fields = {str(key): fields.pop("labels"), **fields}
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
