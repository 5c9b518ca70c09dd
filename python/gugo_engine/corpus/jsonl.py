"""JSON Lines: a sequence a line. One JSON array of the same objects is read too."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ..errors import InputError
from ..text.words import word_offsets
from . import names
from .records import (
    Documents,
    Ids,
    LabelCheck,
    Prediction,
    Reader,
    ReadOptions,
    Record,
    clean_label,
    option,
    shown,
)
from .source import Source

_SURROGATE = re.compile("[\ud800-\udfff]")
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_ARRAY = re.compile(r"\s*\[\s*(\{|\[|\Z)")
_GAP = re.compile(r"[ \t\r\n]*")


def json_line(value: Any) -> str:
    """Readable UTF-8, but for what a terminal would obey or `splitlines` would break at."""
    text = json.dumps(value, ensure_ascii=False)
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text) + "\n"


def prediction_fields(record: Record, prediction: Prediction) -> dict[str, Any]:
    """The object that `gugo label` writes for a sequence."""
    fields: dict[str, Any] = {"fragments": record.fragments, "labels": prediction.labels}
    if prediction.confidence is not None:
        fields["confidences"] = prediction.confidence
    return fields | prediction.details


def text_record(reader: Reader, number: int, text: str) -> Record:
    words = [text[start:stop] for start, stop in word_offsets(text)]
    return Record(reader, number, words, text=text)


class JsonReader(Reader):
    """An object gives a list of fragments or a string of running text; a list is the former."""

    format = "jsonl"

    def __init__(self, source: Source, options: ReadOptions) -> None:
        super().__init__(source, options)
        self.refuse_options("sequence_column", "header")
        self._keys: dict[tuple[str, tuple[str, ...]], list[str]] = {}

    def records(self) -> Iterator[Record]:
        documents, ids = Documents(), Ids(self.source, "document")
        check = LabelCheck(self.source)
        for number, value in self._values():
            row = {"fragments": value} if isinstance(value, list) else value
            if not isinstance(row, dict):
                raise self.source.fault(number, 'not an object such as {"fragments": [...]}')
            record = self._record(number, row)
            if self.options.labels:
                record.labels = self._labels(record, row)
                if record.fragments:
                    check.see(record.labels is not None, number)
            keys = self._find(number, row, "document_column", names.DOCUMENT)
            document = row[keys[0]] if keys else None
            if document is not None and ids.changes(str(document), number):
                documents.mark()
            yield documents.assign(record)

    def _values(self) -> Iterator[tuple[int, Any]]:
        start = next((line for _, line in self.source.head if line.strip()), "")
        if _ARRAY.match(start):
            yield from self._array("".join(line.rstrip("\r\n") + "\n" for _, line in self.source))
            return
        for number, line in self.source:
            # Files joined with `cat` keep each one's byte-order mark.
            if line := line.lstrip("\ufeff").strip():
                try:
                    yield number, json.loads(line)
                except (ValueError, RecursionError) as error:
                    raise self._bad_json(number, error, "; each line must be one object") from None

    def _array(self, text: str) -> Iterator[tuple[int, Any]]:
        """Item by item, so that each knows its line."""
        decoder = json.JSONDecoder()
        number, counted, place = 1, 0, text.index("[")
        while True:
            place = _skip_gap(text, place + 1)
            number, counted = number + text.count("\n", counted, place), place
            if text.startswith("]", place):
                break
            try:
                value, place = decoder.raw_decode(text, place)
            except (ValueError, RecursionError) as error:
                raise self._bad_json(getattr(error, "lineno", number), error) from None
            yield number, value
            place = _skip_gap(text, place)
            if not text.startswith(",", place):
                break
        if text[place:].strip() != "]":
            line = text.rstrip().count("\n", 0, place) + 1
            raise self.source.fault(line, "not valid JSON: the array must go on with , or end in ]")

    def _bad_json(self, number: int, error: Exception, mend: str = "") -> InputError:
        if isinstance(error, json.JSONDecodeError):
            cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        else:
            cause = "nested too deeply, or a number too long"
        return self.source.fault(number, f"not valid JSON ({cause}){mend}")

    def _find(
        self, number: int, row: dict[str, Any], name: str, usual: tuple[str, ...]
    ) -> list[str]:
        """The keys that may play a role, likeliest first."""
        keys = tuple(row)
        if (name, keys) not in self._keys:
            wanted = getattr(self.options, name)
            places = (
                names.matches(keys, usual) if wanted is None else names.named(keys, str(wanted))
            )
            optional = wanted is None or (name == "label_column" and not self.options.labels)
            if not places and not optional:
                raise self.source.fault(number, f"no key {shown(str(wanted))} among {shown(keys)}")
            if len(self._keys) > 100:
                self._keys.clear()
            self._keys[name, keys] = [keys[place] for place in places]
        return self._keys[name, keys]

    def _record(self, number: int, row: dict[str, Any]) -> Record:
        keys = self._find(number, row, "text_column", names.TEXT)
        key = next((key for key in keys if isinstance(row[key], list)), None)
        if key is not None:
            return Record(self, number, self._strings(number, key, row[key]), original=row)
        if not keys:
            raise self.source.fault(
                number,
                f'no "fragments" among the keys ({shown(list(row))}); '
                f"name the one that holds the text with {option('text_column')}",
            )
        if not isinstance(row[keys[0]], str):
            raise self.source.fault(number, f"{shown(keys[0])} is not a list of strings")
        [text] = self._strings(number, keys[0], [row[keys[0]]])
        if self.options.prose == "lines":
            lines = [line for part in text.split("\n") if (line := part.strip(" \t\r"))]
            return Record(self, number, lines, original=row)
        record = text_record(self, number, text)
        record.original = row
        return record

    def _labels(self, record: Record, row: dict[str, Any]) -> list[str] | None:
        keys = self._find(record.line, row, "label_column", names.LABEL)
        key = next((key for key in keys if isinstance(row[key], list)), None)
        if key is None:
            if keys and row[keys[0]] is not None:
                cause = f"{shown(keys[0])} is not a list with a label for each fragment"
                raise self.source.fault(record.line, cause)
            return None
        if not row[key]:
            return None
        if record.text is not None:
            cause = f"{shown(key)} needs a list of fragments beside it, not running text"
            raise self.source.fault(record.line, cause)
        labels = [clean_label(label) for label in self._strings(record.line, key, row[key])]
        if len(labels) != len(record.fragments):
            cause = f"{len(record.fragments)} fragments, but {len(labels)} labels"
            raise self.source.fault(record.line, cause)
        if "" in labels:
            raise self.source.fault(record.line, f"{shown(key)}[{labels.index('')}] is empty")
        return labels

    def _strings(self, number: int, key: str, values: list[Any]) -> list[str]:
        """Whole numbers pass, since data sets give their labels so."""
        values = [int(v) if isinstance(v, float) and v.is_integer() else v for v in values]
        for place, value in enumerate(values):
            if type(value) not in (str, int):
                kind = "null" if value is None else f"a {type(value).__name__}"
                raise self.source.fault(number, f"{shown(key)}[{place}] is {kind}, not a string")
        strings = [str(value) for value in values]
        if _SURROGATE.search("".join(strings)):
            raise self.source.fault(number, f"{shown(key)} holds half of a UTF-16 surrogate pair")
        return strings

    def rewrite(self, record: Record, prediction: Prediction) -> str:
        row, fields = record.original, prediction_fields(record, prediction)
        keys = self._find(record.line, row, "label_column", names.LABEL)
        key = next((key for key in keys if isinstance(row[key], list)), self.options.label_column)
        fields = {str(key or "labels"): fields.pop("labels"), **fields}
        if record.text is None:
            del fields["fragments"]
        return json_line(row | fields)


def _skip_gap(text: str, place: int) -> int:
    gap = _GAP.match(text, place)
    return gap.end() if gap else place
