"""Labeled sequences as the text of a file that `read_corpus` reads back."""

import warnings

from ..errors import InputError
from .cells import guard, row_line
from .conll import conll_lines
from .conllu import FIELDS, conllu_lines
from .jsonl import json_line, prediction_fields
from .records import DOCUMENT_START, Prediction, Record

FORMATS = ("jsonl", "conll", "conllu", "csv", "tsv", "same")
_DELIMITERS = {"csv": ",", "tsv": "\t"}


class Writer:
    """Turns each sequence into text, in the order given, from one file or several.

    Input that is already in the format asked for keeps its other columns and its comments.
    JSON Lines keep their other keys only under `"same"`, so that the default output has one shape.
    """

    def __init__(self, format: str) -> None:
        if format not in FORMATS:
            raise InputError(f"format: {format!r} is not one of {', '.join(FORMATS)}")
        self._format = format
        self._last: Record | None = None
        self._shape: tuple[str, int, str] | None = None  # The first file's format, width, heading.
        self._keeps_input = False
        self._marked = False
        self._documents = self._sequences = 0

    def text(self, record: Record, prediction: Prediction) -> str:
        last = self._last if self._last and self._last.reader is record.reader else None
        heading = "" if last else self._open(record, prediction)
        starts_document = last is None or last.document != record.document
        self._last = record
        self._documents += starts_document
        self._sequences += 1
        try:
            if self._keeps_input:
                text = record.reader.rewrite(record, prediction)
            else:
                text = self._fresh(record, prediction, starts_document)
            if "\0" in text:
                raise InputError("only JSON Lines can hold a NUL character")
        except InputError as error:
            raise record.reader.source.fault(record.line, str(error)) from None
        # A reader takes the first U+FEFF of a file for a byte-order mark, not for a word.
        mark = "\ufeff" * (self._sequences == 1 and not heading and text.startswith("\ufeff"))
        return heading + mark + text

    def _open(self, record: Record, prediction: Prediction) -> str:
        """The heading, which comes once; every file must fit under it."""
        reader = record.reader
        confidence = prediction.confidence is not None
        shape = reader.format, reader.width, reader.heading(confidence)
        if self._shape is not None:
            if self._keeps_input and shape != self._shape:
                raise InputError(
                    f"{reader.source.name} has another format or other columns than the file "
                    "before it; write JSON Lines, or label the files one by one"
                )
            if self._keeps_input and self._last and record.ids and record.ids == self._last.ids:
                raise InputError(
                    f"{reader.source.name} starts with the id that ends the file before it, so two "
                    "sequences would become one; write JSON Lines, or label the files one by one"
                )
            return ""
        self._shape, self._marked = shape, record.marked
        self._keeps_input = self._format == "same" or self._format == reader.format != "jsonl"
        if self._keeps_input:
            return shape[2]
        if self._format in _DELIMITERS:
            columns = ["document"] * self._marked + ["sequence", "fragment", "label"]
            return row_line(columns + ["confidence"] * confidence, _DELIMITERS[self._format])
        return ""

    def _fresh(self, record: Record, prediction: Prediction, starts_document: bool) -> str:
        if self._format == "jsonl":
            text = {} if record.text is None else {"text": record.text}
            document = {"document": self._documents - 1} if record.marked or self._marked else {}
            return json_line(text | prediction_fields(record, prediction) | document)
        if not record.fragments:
            where = record.reader.source.at(record.line)
            warnings.warn(f"{where}: an empty sequence has no rows to write", stacklevel=1)
            return ""
        if self._format in _DELIMITERS:
            return self._table(record, prediction)
        marker = starts_document and (record.marked or self._marked)
        if self._format == "conll":
            rows = [[fragment] for fragment in record.fragments]
            return f"{DOCUMENT_START}\tO\n\n" * marker + conll_lines(rows, prediction, tabs=True)
        blanks = ["_"] * (len(FIELDS) - 2)
        rows = [[str(number), word, *blanks] for number, word in enumerate(record.fragments, 1)]
        return "# newdoc\n" * marker + conllu_lines(rows, prediction)

    def _table(self, record: Record, prediction: Prediction) -> str:
        ids = [str(self._documents - 1)] * self._marked + [str(self._sequences - 1)]
        columns = [list(map(guard, record.fragments)), list(map(guard, prediction.labels))]
        if prediction.confidence is not None:
            columns.append(list(map(str, prediction.confidence)))
        delimiter = _DELIMITERS[self._format]
        return "".join(row_line([*ids, *cells], delimiter) for cells in zip(*columns, strict=True))
