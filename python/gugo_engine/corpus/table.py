"""CSV and TSV: a fragment a row."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator

from .cells import Row, Splitter, guard, row_line, unguard
from .layout import Layout, find_grid, find_layout, possible_ids
from .records import (
    DOCUMENT_START,
    Documents,
    Ids,
    LabelCheck,
    Prediction,
    Reader,
    ReadOptions,
    Record,
    clean_label,
    is_span_label,
    option,
    shown,
)
from .source import Source

_NUMBER = re.compile(r"[-+]?[0-9]+([.,][0-9]+)?([eE][-+]?[0-9]+)?")
_SUSPICIOUS_LENGTH = 1000


class TableReader(Reader):
    """A new id starts a sequence; in a table without ids, a blank row does."""

    format = "csv"

    def __init__(self, source: Source, options: ReadOptions) -> None:
        super().__init__(source, options)
        self._grid = grid = find_grid(source, options)
        self._layout = find_layout(source, options, grid) if grid else Layout(0, None)
        self.width = grid.width if grid else 0
        self._names = grid.header[1] if grid and grid.header else None
        self._delimiter = grid.delimiter if grid else ","
        self.format = "tsv" if self._delimiter == "\t" else "csv"

    def _rows(self) -> Iterator[Row]:
        """The rows below the header, all of the table's width."""
        if (grid := self._grid) is None:
            return
        if grid.title:
            skipped = shown([" ".join(cells).strip() for _, cells in grid.title])
            warnings.warn(f"{self.source.name}: skipped above the header: {skipped}", stacklevel=1)
        first = (grid.header or grid.body[0])[0]
        lines = (line for line in self.source if line[0] >= first)
        for number, cells in Splitter(self.source, self._delimiter, self.width).rows(lines):
            if any(cell.strip() for cell in cells[self.width :]):
                raise self.source.fault(
                    number,
                    f"{len(cells)} cells ({shown(cells)}), but the table has {self.width} "
                    f"columns; text that holds {self._delimiter!r} must be in double quotes",
                )
            if number > first or self._names is None:
                yield number, cells[: self.width] + [""] * (self.width - len(cells))

    def records(self) -> Iterator[Record]:
        layout, source = self._layout, self.source
        documents, check = Documents(), LabelCheck(source)
        sequence_ids, document_ids = Ids(source, "sequence"), Ids(source, "document")
        record: Record | None = None
        markers: Counter[str] = Counter()  # Rows such as `TEST,,`, by their one cell.
        first_marker = 0
        seen: set[str] = set()
        split = False  # Whether the next fragment starts a sequence.
        for number, cells in self._rows():
            text = unguard(cells[layout.text])
            label = "" if layout.label is None else clean_label(unguard(cells[layout.label]))
            if not "".join(cells).strip() or (self._is_header(cells) and len(cells) > 1):
                split |= layout.sequence is None or any(map(str.strip, cells))
                continue
            if layout.document is not None and document_ids.changes(cells[layout.document], number):
                documents.mark()
                sequence_ids.restart()
                split = True
            if layout.sequence is not None:
                split |= sequence_ids.changes(cells[layout.sequence], number)
            if cells[layout.text] == DOCUMENT_START:
                documents.mark()
                split = True
                continue
            lone = not text and layout.sequence is None and sum(map(bool, cells)) == 1
            if lone and label not in seen and not is_span_label(label):
                markers["".join(cells)] += 1
                first_marker, split = first_marker or number, True
                continue
            if label:
                seen.add(label)
            if record is None or split:
                if record is not None:
                    yield record
                record, split = documents.assign(Record(self, number, [], original=[])), False
                if layout.sequence is not None:
                    record.ids = document_ids.current, sequence_ids.current
            record.fragments.append(text)
            record.original.append(cells)
            if self.options.labels:
                check.see(bool(label), number)
                if label:
                    record.labels = record.labels or []
                    record.labels.append(label)
        if markers:
            warnings.warn(
                f"{source.at(first_marker)}: skipped rows with no text, which end a sequence: "
                f"{shown(list(markers))} ({markers.total()} in all)",
                stacklevel=1,
            )
        if record is not None:
            self._check_length(record)
            yield record

    def _is_header(self, cells: list[str]) -> bool:
        """Files joined with `cat` repeat it."""
        if self._names is None or cells[-1] != self._names[-1]:
            return False
        return [cells[0].lstrip("\ufeff"), *cells[1:]] == self._names

    def _check_length(self, last: Record) -> None:
        """A table that is all one sequence may have ids under an unusual name."""
        layout = self._layout
        if last.document > 0 or layout.sequence is not None or self._grid is None:
            return
        column = possible_ids(self._grid, layout)
        if column is not None or len(last.fragments) > _SUSPICIOUS_LENGTH:
            which = "a column" if column is None else f"column {column}"
            warnings.warn(
                f"{self.source.at(last.line)}: {len(last.fragments):,} rows make one sequence; "
                f"if {which} tells sequences apart, name it with {option('sequence_column')}",
                stacklevel=1,
            )

    def heading(self, confidence: bool) -> str:
        if self._names is None:
            return ""
        label = self.options.label_column
        name = label if isinstance(label, str) else "label"
        added = [name] * (self._layout.label is None) + ["confidence"] * confidence
        return row_line([_guarded(name) for name in self._names + added], self._delimiter)

    def rewrite(self, record: Record, prediction: Prediction) -> str:
        """The prediction takes the label's column, or a new one."""
        layout, lines = self._layout, []
        for position, row in enumerate(record.original):
            cells = [_guarded(cell) for cell in row]
            cells[layout.text] = guard(record.fragments[position])
            place = len(cells) if layout.label is None else layout.label
            cells[place : place + 1] = [guard(prediction.labels[position])]
            if prediction.confidence is not None:
                cells.append(str(prediction.confidence[position]))
            lines.append(row_line(cells, self._delimiter))
        return "".join(lines) + "\n" * (layout.sequence is None)


def _guarded(cell: str) -> str:
    """A number in someone's own column stays a number."""
    return cell if _NUMBER.fullmatch(cell) else guard(unguard(cell))
