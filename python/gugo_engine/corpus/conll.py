"""CoNLL columns: a word a line, its label last, and a blank line after each sequence."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from ..errors import InputError
from . import names
from .records import (
    DOCUMENT_START,
    Documents,
    LabelCheck,
    Prediction,
    Reader,
    ReadOptions,
    Record,
    clean_label,
    column_index,
    is_span_label,
    option,
    shown,
)
from .source import Source

_METADATA = re.compile(r"# ?[\w.]+( id)? = |# newdoc\b|# newpar\b|#(begin|end) document\b")
_NEW_DOCUMENT = re.compile(r"# newdoc\b|#begin document\b|-DOCSTART-(?![^ \t])")
_END_DOCUMENT = "#end document"
_QUOTED = re.compile(r'"(?:[^"]|"")+"')
_LINE_END = "\r\n"


def split_line(line: str, tabs: bool) -> list[str]:
    """Only tabs and ASCII spaces part columns; where a file uses tabs, a word may hold spaces."""
    if "\t" in line and (tabs or "\t" in line.strip(" \t")):
        first, *rest = line.split("\t")
        cells = [cell for part in rest if (cell := part.strip(" "))]
        word = first.strip(" ")
        # Before a single column, a tab follows an empty word; before more, it is an indent.
        return [word or first, *cells] if word or len(cells) == 1 else cells
    cells = [cell for cell in line.strip("\t").split(" ") if cell]
    if tabs and len(cells) > 1 and not is_span_label(cells[-1]):
        return [line.strip(" ")]
    return cells


def sample_rows(source: Source) -> tuple[list[list[str]], bool]:
    """The cells of the first lines that surely hold words, and whether tabs part them."""
    lines = [line.rstrip(_LINE_END) for _, line in source.head if line.strip()]
    lines = [line for line in lines if not (_METADATA.match(line) or _NEW_DOCUMENT.match(line))]
    lines = [line for line in lines if not line.startswith("#")] or lines
    tabs = 2 * sum(map(_has_tabs, lines)) >= max(len(lines), 1)
    return [cells for line in lines if (cells := split_line(line, tabs))], tabs


def _has_tabs(line: str) -> bool:
    """A leading tab follows an empty word if a label comes next, and else indents a paragraph."""
    return "\t" in line.strip(" \t") or ("\t" in line.rstrip(" \t") and line.strip().count(" ") < 2)


def usual_width(rows: list[list[str]]) -> int:
    """The commonest number of columns; rows that end in a span label outvote the others."""
    labeled = [row for row in rows if len(row) > 1 and is_span_label(row[-1])]
    voters = labeled if 4 * len(labeled) >= len(rows) else rows
    return Counter(map(len, voters)).most_common(1)[0][0] if voters else 1


class ConllReader(Reader):
    """Also reads headerless TSV, and any single column of fragments."""

    format = "conll"

    def __init__(self, source: Source, options: ReadOptions) -> None:
        super().__init__(source, options)
        self.refuse_options("sequence_column", "document_column")
        rows, self._tabs = self._sample()
        self._quoted = options.format is None and self._tabs and _from_spreadsheet(rows)
        if self._quoted:
            warnings.warn(
                f"{source.name}: a spreadsheet's quoting is undone; to keep the quotation marks, "
                "give --input-format conll (format=)",
                stacklevel=1,
            )
            rows = [list(map(_unquoted, row)) for row in rows]
        self.width = usual_width(rows)
        rows = [row for row in rows if len(row) == self.width]
        self._header = bool(rows) and (
            _is_header(rows[0]) if options.header is None else options.header
        )
        self._text, self._label = self._columns(rows[self._header :]) if rows else (0, None)

    def _sample(self) -> tuple[list[list[str]], bool]:
        return sample_rows(self.source)

    def _split(self, line: str) -> list[str]:
        cells = split_line(line, self._tabs)
        return list(map(_unquoted, cells)) if self._quoted else cells

    def _columns(self, rows: list[list[str]]) -> tuple[int, int | None]:
        text, label, source = self.options.text_column, self.options.label_column, self.source
        if text is None and _counts_up(rows) and self.width > 2:
            text = 1
            warnings.warn(f"{source.name}: column 0 counts the words in column 1", stacklevel=1)
        elif text is None and label is None and self.width > 1:
            doubt = (
                f"{source.name}: the first column looks like labels, not text; name the columns "
                f"with {option('text_column')} and {option('label_column')}, counting from 0"
            )
            if _labels_first(rows):
                raise InputError(doubt)
            words, labels = ({row[place] for row in rows} for place in (0, -1))
            if len(labels) > max(20, 3 * len(words), len(rows) / 3):
                warnings.warn(doubt, stacklevel=1)
        last = self.width - 1
        if label is not None:
            label = column_index(source, "label_column", label, self.width)
        if text is None:
            text = min(1, last) if label == 0 else 0
        text = column_index(source, "text_column", text, self.width)
        if label == text:
            raise InputError(f"{source.name}: column {text} cannot be both text and label")
        return text, last if label is None and text != last else label

    def records(self) -> Iterator[Record]:
        documents = Documents(any(_NEW_DOCUMENT.match(line) for _, line in self.source.head))
        check = LabelCheck(self.source)
        header = self._header
        record: Record | None = None
        before: list[str] = []
        for number, raw in self.source:
            line = raw.rstrip(_LINE_END)
            cells = self._split(line)
            blank = not line.strip(" \t") or (self.width > 1 and line.isspace())
            starts_document = line[:1] in "#-" and _NEW_DOCUMENT.match(line)
            if blank or starts_document or line.startswith(_END_DOCUMENT):
                if record is not None:
                    yield record
                record = None
                if starts_document:
                    documents.mark()
                if not blank:
                    before.append(self._marker(line))
            elif record is None and self._is_comment(line, cells):
                before.append(line + "\n")
            elif header:
                header = False
                if self.options.header is None:
                    warnings.warn(f"{self.source.at(number)}: read as a header", stacklevel=1)
            else:
                if record is None:
                    record = documents.assign(Record(self, number, [], original=(before, [])))
                    before = []
                self._add(record, number, line, cells, check)
        if record is not None:
            yield record

    def _marker(self, line: str) -> str:
        return line + ("\n\n" if line.startswith(DOCUMENT_START) else "\n")

    def _is_comment(self, line: str, cells: list[str]) -> bool:
        """`#oslo` and `#` are words; a comment cannot be taken for a row of the file."""
        if not line.startswith("#"):
            return False
        fits = len(cells) == self.width
        if is_span_label(cells[-1]) and (fits or len(cells) < 4):
            return False
        if _METADATA.match(line) and not (fits and "\t" in line):
            return True
        return not fits and line.startswith(("# ", "##"))

    def _add(
        self, record: Record, number: int, line: str, cells: list[str], check: LabelCheck
    ) -> None:
        labeled = self._label is not None and self.options.labels
        if len(cells) != self.width:
            lacks_label = len(cells) == self._label == self.width - 1
            if not lacks_label:
                mend = "; a word may hold spaces only if tabs part the columns" * (not self._tabs)
                raise self.source.fault(
                    number,
                    f"{len(cells)} columns ({shown(cells)}), but the file has {self.width}{mend}",
                )
            if labeled:
                raise self.source.fault(number, f"a label or column is missing: {shown(line)}")
        record.fragments.append(cells[self._text])
        record.original[1].append(cells)
        if labeled and self._label is not None:
            label = clean_label(cells[self._label])
            check.see(bool(label), number)
            if label:
                record.labels = record.labels or []
                record.labels.append(label)

    def rewrite(self, record: Record, prediction: Prediction) -> str:
        """Every column stays, and the prediction comes last, as the CoNLL scorer wants it."""
        before, rows = record.original
        rows = [row + ["_"] * (self.width - len(row)) for row in rows]
        return "".join(before) + conll_lines(rows, prediction, self._tabs or self.width == 1)


class LinesReader(ConllReader):
    """A fragment a line, spaces and all, with a blank line after each sequence."""

    format = "lines"

    def __init__(self, source: Source, options: ReadOptions) -> None:
        super().__init__(source, options)
        self.refuse_options("text_column", "label_column")

    def _sample(self) -> tuple[list[list[str]], bool]:
        return [[""]], True

    def _split(self, line: str) -> list[str]:
        return [line.strip(" \t")]


def conll_lines(rows: list[list[str]], prediction: Prediction, tabs: bool) -> str:
    """The rows with their confidence, if any, and label, then a blank line."""
    lines = []
    for position, (row, label) in enumerate(zip(rows, prediction.labels, strict=True)):
        confidence = [] if prediction.confidence is None else [str(prediction.confidence[position])]
        cells = [*row, *confidence, label]
        separator = "\t" if tabs or " " in label else " "
        line = separator.join(cells)
        marker = line[:1] in "#-" and (_NEW_DOCUMENT.match(line) or line.startswith(_END_DOCUMENT))
        if marker or "\n" in line or "\r" in line or split_line(line, tabs) != cells:
            raise InputError(f"CoNLL columns cannot hold {shown(cells)}; write JSON Lines or CSV")
        lines.append(line + "\n")
    return "".join(lines) + "\n"


def _from_spreadsheet(rows: list[list[str]]) -> bool:
    """A spreadsheet quotes the words `"` and `,`, or every cell, and leaves no bare quote."""
    quoted = [cell for row in rows for cell in row if '"' in cell]
    telling = '""""' in quoted or '","' in quoted or len(quoted) == sum(map(len, rows))
    return telling and all(map(_QUOTED.fullmatch, quoted))


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell


def _is_header(row: list[str]) -> bool:
    # Lower case or capitalised, since `text POS` and `word NER` could be a word and its label.
    return bool(names.matches(row[:1], names.TEXT) and names.matches(row[1:], names.LABEL)) and (
        row[0].isupper() or not row[-1].isupper()
    )


def _counts_up(rows: list[list[str]]) -> bool:
    """Whether the first column numbers the words of each sequence."""
    firsts = [row[0] for row in rows]
    if len(firsts) < 3 or not all(f.isascii() and f.isdigit() and len(f) < 9 for f in firsts):
        return False
    numbers = [int(first) for first in firsts]
    steps = sum(after == before + 1 for before, after in pairwise(numbers))
    restarts = numbers[1:].count(numbers[0])
    only_counts = steps > 0 and steps + restarts == len(numbers) - 1
    return numbers[0] <= 1 and (only_counts or 2 * steps >= len(numbers))


def _labels_first(rows: list[list[str]]) -> bool:
    first, last = {row[0] for row in rows}, {row[-1] for row in rows}
    if all(map(is_span_label, first)) and any("-" in label for label in first):
        return not all(map(is_span_label, last))
    return 2 * sum(row[-1].count(" ") > max(2, row[0].count(" ")) for row in rows) > len(rows)
