"""Labeled sequences as the text of a file that `read_corpus` reads back."""

import warnings
from functools import partial
from typing import NamedTuple

from ..errors import InputError
from ..files.spreadsheets import guard, row_line
from .conll import conll_lines
from .conllu import FIELDS, conllu_lines
from .jsonl import json_line, prediction_fields
from .preannotations import TOOLS
from .records import DOCUMENT_START, OWN_COLUMNS, Block, Prediction, Record
from .spanned import nested

FORMATS = ("jsonl", "conll", "conllu", "csv", "tsv", *TOOLS, "same")
_DELIMITERS = {"csv": ",", "tsv": "\t"}
_APART = "write JSON Lines, or label the files one by one"


class Place(NamedTuple):
    """All that a sequence's text takes from the sequences before it."""

    format: str  # "same" wherever the input is kept.
    before: str
    sequence: int
    document: int | None  # None where the output marks no documents.
    starts_document: bool


class Writer:
    """Places each sequence in the output, in the order given, from one file or several.

    Input that is already in the format asked for keeps its other columns and its comments.
    JSON Lines keep their other keys only under `"same"`, so that the default output has one shape.
    """

    def __init__(self, format: str) -> None:
        if format not in FORMATS:
            raise InputError(f"format: {format!r} is not one of {', '.join(FORMATS)}")
        self._format = format
        self._last: Block | None = None
        self._shape: tuple[object, ...] = ()  # Of the first file.
        self._marked = self._array = False
        self._documents = self._sequences = -1

    def text(self, record: Record, prediction: Prediction) -> str:
        return render(record, prediction, self.place(record, prediction.confidence is not None))

    def place(self, block: Block, confidence: bool) -> Place:
        last = self._last if self._last and self._last.reader is block.reader else None
        before = (None if last else self._open(block, confidence)) or "," * self._array
        starts_document = last is None or last.document != block.document
        self._last = block
        self._documents += starts_document
        self._sequences += 1
        marked = self._marked or (block.marked and self._format not in _DELIMITERS)
        document = self._documents if marked else None
        return Place(self._format, before, self._sequences, document, starts_document)

    def close(self) -> str:
        """What ends the output."""
        return "]\n" if self._array else "[]\n" * (self._format == "label-studio")

    def _open(self, block: Block, confidence: bool) -> str:
        """The heading, which comes once; every file must fit under it."""
        layout, heading = block.reader.layout, block.reader.heading(confidence)
        shape = layout.format, layout.width, heading
        if self._last is not None:
            if self._format == "same" and shape != self._shape:
                cause = "has another format or other columns than the file before it"
                raise InputError(f"{layout.name} {cause}; {_APART}")
            if self._format == "same" and block.ids and block.ids == self._last.ids:
                cause = "starts with the id that ends the file before it, so two sequences"
                raise InputError(f"{layout.name} {cause} would become one; {_APART}")
            return ""
        self._shape, self._marked = shape, block.marked
        if self._format == "same" or self._format == layout.format != "jsonl":
            self._format = "same"
            # Label Studio imports an array, but no JSON Lines.
            self._array = layout.array and bool(layout.span_key or "data" in block.raw)
            return "[" if self._array else heading
        if self._format == "label-studio":
            self._array = True
            return "["
        columns = ["document"] * self._marked + OWN_COLUMNS + ["confidence"] * confidence
        return row_line(columns, _DELIMITERS[self._format]) if self._format in _DELIMITERS else ""


def render(record: Record, prediction: Prediction, place: Place) -> str:
    """A sequence's text in the output. Any process can make it."""
    try:
        write = record.reader.rewrite if place.format == "same" else partial(_fresh, place)
        text = write(record, prediction)
        if "\0" in text:
            raise InputError("only JSON Lines can hold a NUL character")
    except InputError as error:
        raise InputError(f"{record.where}: {error}") from None
    written = record.reader.layout.format if place.format == "same" else place.format
    if (
        written not in ("jsonl", "text", *TOOLS)
        and prediction.details
        and nested([prediction.spans])
    ):
        cause = f"{written} holds one label for each fragment, so only the outer spans are written"
        warnings.warn(f"{cause}; write JSON Lines to keep the spans inside them", stacklevel=1)
    # A reader takes the first U+FEFF of a file for a byte-order mark, not for a word.
    return (place.before or "\ufeff" * (place.sequence == 0 and text[:1] == "\ufeff")) + text


def _fresh(place: Place, record: Record, prediction: Prediction) -> str:
    marked = place.document is not None
    if place.format == "jsonl":
        document = {"document": place.document} if marked else {}
        return json_line(prediction_fields(record, prediction) | document)
    if place.format in TOOLS:
        return json_line(TOOLS[place.format](record, prediction))
    if not record.fragments:
        record.reader.layout.warn(record.line, "an empty sequence has no rows to write")
        return ""
    marker = marked and place.starts_document
    if place.format == "conll":
        rows = [[fragment] for fragment in record.fragments]
        return f"{DOCUMENT_START}\tO\n\n" * marker + conll_lines(rows, prediction, tabs=True)
    if place.format == "conllu":
        blanks = ["_"] * (len(FIELDS) - 2)
        rows = [[str(number), word, *blanks] for number, word in enumerate(record.fragments, 1)]
        return "# newdoc\n" * marker + conllu_lines(rows, prediction, FIELDS.index("upos"))
    ids = [str(place.document)] * marked + [str(place.sequence)]
    delimiter = _DELIMITERS[place.format]
    columns = [list(map(guard, record.fragments)), list(map(guard, prediction.labels))]
    columns += [] if prediction.confidence is None else [list(map(str, prediction.confidence))]
    return "".join(row_line([*ids, *cells], delimiter) for cells in zip(*columns, strict=True))
