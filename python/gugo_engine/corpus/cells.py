"""Lines into cells: CoNLL columns and CSV."""

import contextlib
import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice

from ..files.decoding import MAX_LINE, Line
from ..text.spans import is_span_label
from .records import Layout

Row = tuple[int, Sequence[str]]  # The number of its first line, and its cells.

_MAX_CELL_LINES = 10_000
QUOTED = re.compile(r'"(?:[^"]|"")+"')


class Cells(list[str]):
    """A table's row. `spelled` has its cells as the file does, with their quotes and padding."""

    __slots__ = ("spelled",)
    spelled: list[str]


@lru_cache(maxsize=1 << 16)  # Lines repeat as words do. Callers leave the list as it is.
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


def respaced(line: str, layout: Layout) -> list[str] | None:
    """The cells of a line in which an editor has turned tabs into spaces. A single space parts
    two cells only before a label that other lines have, since a word may hold one."""
    cells = re.split(r" *\t *| {2,}", line.strip(" \r\n"))
    if len(cells) == 1:
        cells = cells[0].rsplit(" ", layout.width - 1)
        cells = cells if cells[-1] in layout.last_cells or is_span_label(cells[-1]) else []
    return cells if len(cells) == layout.width and layout.delimiter == "\t" else None


def unquoted(cells: Sequence[str]) -> list[str]:
    return [cell[1:-1].replace('""', '"') if QUOTED.fullmatch(cell) else cell for cell in cells]


def table_rows(
    lines: Iterable[Line], layout: Layout, warn: bool = False
) -> Iterator[tuple[int, Cells]]:
    """Standard CSV, and also files that were joined with no quoting, where `"` is a word."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))  # Process-wide, so only raised.
    delimiter, rest, pending = layout.delimiter, iter(lines), deque[Line]()
    standard = partial(csv.reader, delimiter=delimiter, strict=True, skipinitialspace=True)

    cell = re.compile(rf'[{delimiter}]( *"(?:[^"]|"")*"|[^{delimiter}]*)')

    def feed(used: list[Line]) -> Iterator[str]:
        yield used[0][1]
        while line := pending.popleft() if pending else next(rest, None):
            used.append(line)
            yield line[1]

    while line := pending.popleft() if pending else next(rest, None):
        used, cells, doubt = [line], list[str](), ""
        if '"' in line[1]:
            with contextlib.suppress(csv.Error):
                cells = next(standard(islice(feed(used), _MAX_CELL_LINES)))
            raw = "".join(text for _, text in used)
            cells = [c if '"' + c.replace('"', '""') + '"' in raw else c.strip(" ") for c in cells]
        if len(used) > 1 and cells and line[1].count('"') == 1:
            # If each line is a full row, two quotation marks may have met by accident.
            rows = [row for _, text in used if any(row := _literal(text, delimiter))]
            width = layout.width or len(rows[0])
            if {width} == set(map(len, rows)) and (rows[0][-1] or not cells[-1]):
                cells = [] if delimiter == "\t" or '"' in rows[0] or len(cells) != width else cells
                doubt = f"the quoted cell there runs to line {used[-1][0]}" if width > 1 else ""
        if '"' in line[1] and not cells:
            pending.extendleft(reversed(used[1:]))
            doubt = "" if delimiter == "\t" else "a quotation mark that quotes no cell is kept"
        if doubt and warn:
            layout.warn(line[0], doubt)
            warn = False
        row = Cells(cells or _literal(line[1], delimiter))
        row.spelled = (
            cell.findall(delimiter + raw.rstrip("\r\n"))
            if cells
            else line[1].rstrip("\r\n").split(delimiter)
        )
        if len(row) < layout.width and (mended := respaced(line[1], layout)):
            row[:] = row.spelled = mended
        yield line[0], row


def _literal(line: str, delimiter: str) -> list[str]:
    return [cell.strip(" ") for cell in line.rstrip("\r\n").split(delimiter)]
