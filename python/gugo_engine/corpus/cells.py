"""Lines into cells and back: CoNLL columns, and CSV with the spreadsheet formula guard."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from ..files.decoding import Line
from .records import Layout, is_span_label

Row = tuple[int, list[str]]  # The number of its first line, and its cells.

_MAX_CELL_LINES = 10_000
# Text that already starts with the guard gets one more, so that `unguard` is an exact inverse.
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
QUOTED = re.compile(r'"(?:[^"]|"")+"')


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


def unquoted(cells: list[str]) -> list[str]:
    return [cell[1:-1].replace('""', '"') if QUOTED.fullmatch(cell) else cell for cell in cells]


def guard(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    return "'" + text if _FORMULA.match(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def row_line(cells: Sequence[str], delimiter: str) -> str:
    """One row. Outer spaces and line breaks get quotes, which tell the reader that they count."""
    delicate = any(cell != cell.strip() or "\n" in cell or "\r" in cell for cell in cells)
    line = io.StringIO()
    csv.writer(
        line,
        delimiter=delimiter,
        lineterminator="\n",
        quoting=csv.QUOTE_ALL if delicate else csv.QUOTE_MINIMAL,
    ).writerow(cells)
    return line.getvalue()


class Splitter:
    """Reads standard CSV, and also files that were joined with no quoting, where `"` is a word.

    `width` is the table's number of columns, or None while that is being found out.
    """

    def __init__(self, layout: Layout, delimiter: str, width: int | None = None) -> None:
        self._layout = layout
        self._delimiter = delimiter
        self._width = width
        self._warned = width is None

    def rows(self, lines: Iterable[Line]) -> Iterator[Row]:
        lines = iter(lines)
        pending: deque[Line] = deque()
        while line := (pending.popleft() if pending else next(lines, None)):
            number, text = line
            if '"' not in text:
                yield number, self._literal(text)
                continue
            used = [line]
            cells = self._quoted(used, pending, lines)
            if cells is None or self._is_unquoted(used, cells):
                pending.extendleft(reversed(used[1:]))
                if self._delimiter != "\t":
                    self._warn(number, "a quotation mark that quotes no cell is read as text")
                cells = self._literal(text)
            yield number, cells

    def _literal(self, text: str) -> list[str]:
        return [cell.strip(" ") for cell in text.rstrip("\r\n").split(self._delimiter)]

    def _quoted(
        self, used: list[Line], pending: deque[Line], lines: Iterator[Line]
    ) -> list[str] | None:
        """The row by the standard, or None if it breaks it. `used` gains the lines read."""

        def feed() -> Iterator[str]:
            line: Line | None = used[0]
            size = 0
            while line is not None:
                size += len(line[1])
                if size > csv.field_size_limit():
                    csv.field_size_limit(size)  # Process-wide, so it is only ever raised.
                yield line[1]
                if len(used) == _MAX_CELL_LINES:
                    return
                if line := (pending.popleft() if pending else next(lines, None)):
                    used.append(line)

        try:
            cells = next(
                csv.reader(feed(), delimiter=self._delimiter, strict=True, skipinitialspace=True)
            )
        except csv.Error:
            return None
        raw = "".join(text for _, text in used)
        return [
            cell if (bare := cell.strip(" ")) == cell or _in_quotes(cell) in raw else bare
            for cell in cells
        ]

    def _is_unquoted(self, used: list[Line], cells: list[str]) -> bool:
        """Whether a pair of quotation marks spans rows only by accident."""
        if len(used) == 1:
            return False
        rows = [row for _, text in used if any(row := self._literal(text))]
        width = self._width or len(rows[0])
        if any(len(row) != width for row in rows) or used[0][1].count('"') > 1:
            return False
        if len(cells) == width and cells[-1] and not rows[0][-1]:
            return False  # Only the standard reading fills the row.
        if self._delimiter == "\t" or '"' in rows[0] or len(cells) != width:
            return True
        if width > 1:
            self._warn(used[0][0], f"the quoted cell that opens here runs to line {used[-1][0]}")
        return False

    def _warn(self, number: int, message: str) -> None:
        if not self._warned:
            self._warned = True
            self._layout.warn(number, message)


def _in_quotes(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'
