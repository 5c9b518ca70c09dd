"""CoNLL-U, the format of Universal Dependencies."""

import re
from collections.abc import Iterator

from ..errors import InputError
from .records import (
    Column,
    Documents,
    Prediction,
    Reader,
    ReadOptions,
    Record,
    clean_label,
    column_index,
    shown,
)
from .source import Source

FIELDS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_FORM, _UPOS, _FEATS, _MISC = 1, 3, 5, 9
_WORD = re.compile(r"[0-9]+")
_NOT_A_WORD = re.compile(r"[0-9]+[-.][0-9]+")  # A multiword token's range, or an empty node.
_NEW_DOCUMENT = re.compile(r"# ?newdoc\b")


def is_conllu_line(line: str) -> bool:
    cells = line.rstrip().split("\t")
    return len(cells) == len(FIELDS) and (cells[0] == "1" or cells[0].startswith(("1-", "0.")))


class ConlluReader(Reader):
    """The fragments are the syntactic words. A label is a field, or a key of FEATS or MISC."""

    format = "conllu"

    def __init__(self, source: Source, options: ReadOptions) -> None:
        super().__init__(source, options)
        self.refuse_options("sequence_column", "document_column", "header")
        self._text = self._field("text_column", options.text_column, _FORM)
        label = options.label_column
        self._key = label if isinstance(label, str) and label.lower() not in FIELDS else None
        if self._key is None:
            self._label = self._field("label_column", label, _UPOS)
        else:
            rows = (line.split("\t") for _, line in source.head)
            feature = any(len(row) > _FEATS and _value(row[_FEATS], self._key) for row in rows)
            self._label = _FEATS if feature else _MISC

    def _field(self, name: str, column: Column | None, default: int) -> int:
        if isinstance(column, str) and column.lower() in FIELDS:
            return FIELDS.index(column.lower())
        return default if column is None else column_index(self.source, name, column, len(FIELDS))

    def records(self) -> Iterator[Record]:
        """`_` is a label like another; only a file that has nothing else is unlabeled."""
        documents = Documents(any(_NEW_DOCUMENT.match(line) for _, line in self.source.head))
        record = Record(self, 0, [], original=[])
        for number, raw in self.source:
            line = raw.rstrip("\r\n").rstrip(" \t")
            if not line.strip():
                if record.fragments:
                    yield record
                    record = Record(self, 0, [], original=[])
            elif line.startswith("#"):
                if _NEW_DOCUMENT.match(line):
                    documents.mark()
                record.original.append([line])
            else:
                cells = self._cells(number, line, len(record.fragments) + 1)
                record.original.append(cells)
                if _WORD.fullmatch(cells[0]):
                    if not record.fragments:
                        record.line = number
                        record.labels = [] if self.options.labels else None
                        documents.assign(record)
                    record.fragments.append(cells[self._text])
                    if record.labels is not None:
                        record.labels.append(self._label_of(cells))
        if record.fragments:
            yield record

    def _cells(self, number: int, line: str, expected: int) -> list[str]:
        cells = line.split("\t")
        if len(cells) != len(FIELDS):
            raise self.source.fault(
                number, f"CoNLL-U has {len(FIELDS)} tab-separated fields, not {len(cells)}"
            )
        if cells[0] != str(expected) and not _NOT_A_WORD.fullmatch(cells[0]):
            lost = "a blank line" if cells[0] == "1" else "a word"
            raise self.source.fault(
                number, f"word {expected} is due, not {shown(cells[0])}; is {lost} missing?"
            )
        return cells

    def _label_of(self, cells: list[str]) -> str:
        field = cells[self._label]
        return clean_label(field if self._key is None else _value(field, self._key)) or "_"

    def rewrite(self, record: Record, prediction: Prediction) -> str:
        return conllu_lines(record.original, prediction, self._label, self._key)


def conllu_lines(
    rows: list[list[str]], prediction: Prediction, field: int = _UPOS, key: str | None = None
) -> str:
    """A sentence's lines, with the labels in `field` and any confidence in MISC."""
    lines = []
    position = 0
    for row in rows:
        cells = list(row)
        if _WORD.fullmatch(cells[0]):
            label = prediction.labels[position]
            cells[field] = label if key is None else _with_value(cells[field], key, label)
            if prediction.confidence is not None:
                confidence = str(prediction.confidence[position])
                cells[_MISC] = _with_value(cells[_MISC], "Confidence", confidence)
            if re.search(r"[\t\r\n]", "".join(cells)) or (key and "|" in label):
                raise InputError(
                    f"CoNLL-U cannot hold {shown([cells[_FORM], label])}; write JSON Lines or CSV"
                )
            position += 1
        lines.append("\t".join(cells) + "\n")
    return "".join(lines) + "\n"


def _value(field: str, key: str) -> str:
    pairs = (item.partition("=") for item in field.split("|"))
    return next((value for name, _, value in pairs if name == key), "")


def _with_value(field: str, key: str, value: str) -> str:
    items = [item for item in field.split("|") if item != "_" and item.partition("=")[0] != key]
    return "|".join(items if value == "_" else [*items, f"{key}={value}"]) or "_"
