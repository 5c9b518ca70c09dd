"""CSV and TSV: a fragment a row, or a sentence a row."""

from collections import Counter
from collections.abc import Iterable, Iterator

from ..errors import InputError
from ..files.decoding import Line
from ..files.spreadsheets import defused, guard, quoted, row_line, unguard
from ..text.spans import is_span_label
from .cells import QUOTED, Cells, table_rows
from .records import DOCUMENT_START, Block, Documents, Prediction, Reader, Record, shown


class TableReader(Reader):
    """A new id starts a sequence; in a table without ids, a blank row does."""

    def _rows(self, lines: Iterable[Line]) -> Iterator[tuple[int, Cells]]:
        """The rows below the header, all of the table's width."""
        layout, width = self.layout, self.layout.width
        lines = (line for line in lines if width and line[0] >= layout.start)
        for number, cells in table_rows(lines, layout, warn=True):
            if any(cell.strip() for cell in cells[width:]):
                cause = f"{len(cells)} cells ({shown(cells)}), but the table has {width} columns"
                mend = f"text that holds {layout.delimiter!r} must be in double quotes"
                raise layout.fault(number, f"{cause}; {mend}")
            if number > layout.start or layout.names is None:
                if len(cells) != width:
                    for row in (cells, cells.spelled):
                        row[:] = [*row, *[""] * width][:width]
                yield number, cells

    def blocks(self, lines: Iterable[Line]) -> Iterator[Block]:
        layout, documents = self.layout, Documents(self.layout)
        block: Block | None = None
        markers: Counter[str] = Counter()  # Rows such as `TEST,,`, by their one cell.
        first_marker, seen = 0, {""}
        split = False  # Whether the next fragment starts a sequence.
        for number, cells in self._rows(lines):
            text, label = cells[layout.text], "" if layout.label is None else cells[layout.label]
            # Files joined with `cat` repeat the header.
            header = len(cells) > 1 and [cells[0].lstrip("\ufeff"), *cells[1:]] == layout.names
            if header or not "".join(cells).strip():
                split |= header or layout.sequence is None
                continue
            split |= documents.row_starts(cells, number) or layout.row != "fragment"
            lone = not text and layout.sequence is None and sum(map(bool, cells)) == 1
            if text == DOCUMENT_START:
                documents.mark(number)
                split = True
            elif lone and not (label and label in seen) and not is_span_label(label):
                markers["".join(cells)] += 1
                first_marker, split = first_marker or number, True
            else:
                seen.add(label if layout.row == "fragment" else "")
                if block is None or split:
                    yield from [block] if block else ()
                    block, split = documents.assign(Block(self, number, [], 0)), False
                block.raw.append((number, cells))
                block.size += 1 if layout.row == "fragment" else text.count(" ") + 1
        if markers:
            cases = f"{shown(list(markers))} ({markers.total()} in all)"
            layout.warn(first_marker, f"skipped rows with no text, which end a sequence: {cases}")
        yield from [block] if block else ()

    def parse(self, record: Record) -> None:
        layout = self.layout

        def values(index: int) -> list[str]:
            cells = [row[index] for _, row in record.raw]
            cells = list(map(unguard, cells)) if layout.own else cells
            return cells if layout.row == "fragment" else cells[0].split()

        record.fragments = values(layout.text)
        if layout.row == "text":
            record.cut(record.raw[0][1][layout.text])
        elif layout.row == "fragment":
            record.lines = [number for number, _ in record.raw]
        if layout.label is not None and layout.options.labels:
            record.labels = values(layout.label) or None
        record.features = {key: values(index) for key, index in layout.features.items()}
        if any(len(column) != len(record.fragments) for column in record.features.values()):
            raise layout.fault(record.line, "a feature column lacks one value for each word")

    def heading(self, confidence: bool) -> str:
        if (layout := self.layout).names is None:
            return ""
        label = layout.options.label_column
        added = [label if isinstance(label, str) else "label"] * (layout.label is None)
        added += ["confidence"] * confidence + ["fragments"] * (layout.row == "text")
        return row_line([*map(defused, layout.names + added)], layout.delimiter)

    def rewrite(self, record: Record, prediction: Prediction) -> str:
        """The prediction takes the label's column, or a new one. Running text gains its words."""
        layout, lines = self.layout, []
        added = [prediction.labels]
        added += [] if prediction.confidence is None else [list(map(str, prediction.confidence))]
        if layout.row != "fragment":
            if len(" ".join(prediction.labels).split()) != len(prediction.labels):
                raise InputError("a sentence's row cannot hold labels with spaces; write JSON")
            added += [record.fragments] if layout.row == "text" else []
            added = [[" ".join(column)] for column in added]
        safe, delimiter = guard if layout.own else defused, layout.delimiter
        for (_, row), *new in zip(record.raw, *added, strict=True):
            cells = [_kept(*each, delimiter) for each in zip(row, row.spelled, strict=True)]
            label, *more = (quoted(safe(cell), delimiter) for cell in new)
            place = len(cells) if layout.label is None else layout.label
            cells[place : place + 1] = [label]
            lines.append(delimiter.join(cells + more) + "\n")
        parted = (layout.sequence, layout.counter, layout.row) != (None, None, "fragment")
        return "".join(lines) + ("" if parted else "\n")


def _kept(cell: str, spelled: str, delimiter: str) -> str:
    """A cell as the file spelled it, unless it is a formula or could open a quotation."""
    unclosed = spelled.lstrip(" ").startswith('"') and not QUOTED.fullmatch(spelled.lstrip(" "))
    changed = defused(cell) != cell or (unclosed and cell)
    return quoted(defused(cell), delimiter) if changed else spelled
