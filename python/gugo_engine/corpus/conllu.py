"""CoNLL-U, the format of Universal Dependencies."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from ..errors import InputError
from ..files.decoding import Line
from .records import Block, Column, Documents, Layout, Prediction, Reader, Record, shown

FIELDS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_FORM, _FEATS, _MISC = 1, 5, 9
FIRST_LINE = re.compile(r"(1|1-\S*|0\.\S*)(\t[^\t]*){8}\t[^\t]*\S\s*")
_NOT_A_WORD = re.compile(r"[0-9]+[-.][0-9]+")  # A multiword token's range, or an empty node.
_NEW_DOCUMENT = re.compile(r"# ?newdoc\b")
_UNIVERSAL = re.compile(
    r"(Abbr|Animacy|Aspect|Case|Clusivity|Definite|Degree|Deixis|DeixisRef|Evident|ExtPos|Foreign"
    r"|Gender|Mood|NounClass|Number|NumForm|NumType|Person|Polarity|Polite|Poss|PronType|Reflex"
    r"|Style|Tense|Typo|VerbForm|Voice)(\[\w+\])?"
)


def assign_fields(layout: Layout, lines: Callable[[], Iterator[str]]) -> None:
    """A column is a field, or a key of FEATS or MISC."""
    options, layout.width = layout.options, len(FIELDS)

    def field(role: str, column: Column) -> int:
        if isinstance(column, int) or column.lower() in FIELDS:
            number = column if isinstance(column, int) else FIELDS.index(column.lower())
            return layout.column(role, number)
        rows = (line.split("\t") for line in lines() if f"{column}=" in line)
        seen = {place for row in rows for place, cell in enumerate(row) if _value(cell, column)}
        if not (seen or _UNIVERSAL.fullmatch(column) or (column and role == "label_column")):
            raise layout.fault(None, f"no field or key is called {shown(column)}", role)
        return _FEATS if _FEATS in seen or _UNIVERSAL.fullmatch(column) else _MISC

    text = "form" if options.text_column is None else options.text_column
    label = "upos" if options.label_column is None else options.label_column
    layout.text, layout.label = field("text_column", text), field("label_column", label)
    layout.features = {str(c): field("feature_columns", c) for c in options.feature_columns}
    layout.marked = any(map(_NEW_DOCUMENT.match, lines()))
    layout.describe({"text": text, "labels": label}, options.feature_columns, ())


class ConlluReader(Reader):
    """The fragments are the syntactic words."""

    def blocks(self, lines: Iterable[Line]) -> Iterator[Block]:
        documents, size = Documents(self.layout), 0
        rows: list[Line] = []
        for number, raw in chain(lines, [(0, "")]):
            if raw.strip():
                rows.append((number, raw.rstrip("\r\n").rstrip(" \t")))
                size += raw[0] != "#"
                if _NEW_DOCUMENT.match(raw):
                    documents.mark(number)
            elif size:
                first = next(number for number, line in rows if line[0] != "#")
                yield documents.assign(Block(self, first, rows, size))
                rows, size = [], 0

    def parse(self, record: Record) -> None:
        """`_` is a label like another; only a file that has nothing else is unlabeled."""
        layout, options, words = self.layout, self.layout.options, dict[int, list[str]]()
        for number, cells in ((n, line.split("\t")) for n, line in record.raw if line[0] != "#"):
            if len(cells) != len(FIELDS):
                raise layout.fault(number, f"CoNLL-U has 10 tab-separated fields, not {len(cells)}")
            if cells[0] == str(len(words) + 1):
                words[number] = cells
            elif not _NOT_A_WORD.fullmatch(cells[0]):
                lost = "a blank line" if cells[0] == "1" else "a word"
                cause = f"word {len(words) + 1} is due, not {shown(cells[0])}; is {lost} missing?"
                raise layout.fault(number, cause)

        def values(field: int, column: Column | None) -> list[str]:
            key = _key(column)
            return [_value(row[field], key) or "_" if key else row[field] for row in words.values()]

        record.lines, record.fragments = list(words), values(layout.text, options.text_column)
        record.labels = values(layout.label or 0, options.label_column) if options.labels else None
        for column in options.feature_columns:
            record.features[str(column)] = values(layout.features[str(column)], column)

    def rewrite(self, record: Record, prediction: Prediction) -> str:
        rows = [[line] if line[0] == "#" else line.split("\t") for _, line in record.raw]
        key = _key(self.layout.options.label_column)
        return conllu_lines(rows, prediction, self.layout.label or 0, key)


def conllu_lines(rows: list[list[str]], prediction: Prediction, field: int, key: str = "") -> str:
    """A sentence's lines, with the labels put in `field` and any confidence in MISC."""
    for position, cells in enumerate(row for row in rows if row[0].isdigit()):
        label = prediction.labels[position]
        cells[field] = _with_value(cells[field], key, label, field == _FEATS) if key else label
        if prediction.confidence is not None:
            confidence = str(prediction.confidence[position])
            cells[_MISC] = _with_value(cells[_MISC], "Confidence", confidence, False)
        if re.search(r"[\t\r\n]", "".join(cells)) or (key and "|" in label):
            cause = f"CoNLL-U cannot hold {shown([cells[_FORM], label])}"
            raise InputError(f"{cause}; write JSON Lines or CSV")
    return "".join("\t".join(cells) + "\n" for cells in rows) + "\n"


def _key(column: Column | None) -> str:
    return column if isinstance(column, str) and column.lower() not in FIELDS else ""


def _value(field: str, key: str) -> str:
    pairs = (item.partition("=") for item in field.split("|"))
    return next((value for name, _, value in pairs if name == key), "")


def _with_value(field: str, key: str, value: str, ordered: bool) -> str:
    """UD wants FEATS in order, whatever their case."""
    items = [item for item in field.split("|") if item != "_" and item.partition("=")[0] != key]
    items += [f"{key}={value}"] * (value != "_")
    return "|".join(sorted(items, key=str.lower) if ordered else items) or "_"
