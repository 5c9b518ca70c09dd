"""CoNLL columns: a word a line, its label last, and a blank line after each sequence."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from ..errors import InputError
from ..files.decoding import Line
from ..files.spreadsheets import defused, defused_word
from ..text.spans import is_span_label
from .cells import respaced, split_line, unquoted
from .names import format_of_name
from .records import DOCUMENT_START, Block, Documents, Prediction, Reader, Record, shown

OPENERS = "# newdoc", "#begin document", DOCUMENT_START
NEW_DOCUMENT = re.compile(r"{}\b|{}\b|{}(?![^ \t\r\n])".format(*OPENERS))
_MARKER = re.compile(rf"{NEW_DOCUMENT.pattern}|#end document")
METADATA = re.compile(rf"# ?[\w.]+( id)? = |# newpar\b|{_MARKER.pattern}")


class ConllReader(Reader):
    """Also reads headerless TSV, and as "lines", a fragment a line, spaces and all."""

    def blocks(self, lines: Iterable[Line]) -> Iterator[Block]:
        layout, documents = self.layout, Documents(self.layout)
        ids = (layout.sequence, layout.document) != (None, None)
        header = layout.start if layout.names else 0
        block = Block(self, 0, None, 0)  # The sequence at hand.
        before, rows = list[str](), list[str]()  # Markers and comments above it, and its lines.
        for number, raw in chain(lines, [(-1, "\n")]):
            line = raw.rstrip("\r\n")
            if rows and raw[0].isalnum() and not ids and number != header:  # Most lines.
                rows.append(line)
                continue
            blank = not line or (line.isspace() and (layout.width > 1 or not line.strip(" \t")))
            marker = raw[:1] in "#-" and _MARKER.match(line)
            comment = not rows and raw[:1] == "#" and self._is_comment(line)
            row = not (blank or marker or comment or number == header)
            if (not row or (ids and documents.row_starts(self._split(line), number))) and rows:
                block.raw, block.size, rows = (block.raw, "\n".join(rows)), len(rows), []
                yield block
            if marker or comment:
                before.append(line + ("\n\n" if line.startswith(DOCUMENT_START) else "\n"))
                if NEW_DOCUMENT.match(line):
                    documents.mark(number)
            elif row:
                if not rows:
                    block, before = documents.assign(Block(self, number, "".join(before), 0)), []
                rows.append(line)

    def _split(self, line: str) -> list[str]:
        if self.layout.format == "lines":
            return [line.strip(" \t")]
        cells = split_line(line, self.layout.delimiter == "\t")
        if len(cells) != self.layout.width:
            cells = respaced(line, self.layout) or cells
        return unquoted(cells) if self.layout.quoted else cells

    def _is_comment(self, line: str) -> bool:
        """`#oslo` and `#` are words; a comment cannot be taken for a row of the file."""
        cells = self._split(line)
        fits = len(cells) == self.layout.width
        if is_span_label(cells[-1]) and (fits or len(cells) < 4):
            return False
        if METADATA.match(line) and not (fits and "\t" in line):
            return True
        if fits:
            return cells[0] == "#" and (self.layout.commented or (len(cells) > 2 and "://" in line))
        return self.layout.text > 0 or line.startswith(("# ", "#\t", "##"))

    def parse(self, record: Record) -> None:
        layout, rows = self.layout, list(map(self._split, record.raw[1].split("\n")))
        label = layout.label if layout.options.labels else None
        record.lines = range(record.line, record.line + len(rows))
        for number, cells in zip(record.lines, rows, strict=True):
            if len(cells) == layout.width:
                continue
            if not len(cells) == layout.label == layout.width - 1:
                cause = f"{len(cells)} columns ({shown(cells)}), but the file has {layout.width}"
                mend = "; a word may hold spaces only if tabs part the columns"
                raise layout.fault(number, cause + mend * (layout.delimiter == " "))
            if label is not None:
                raise layout.fault(number, f"a label or column is missing: {shown(cells)}")
        record.fragments = [cells[layout.text] for cells in rows]
        record.labels = None if label is None else [cells[label] for cells in rows]
        record.features = {key: [row[i] for row in rows] for key, i in layout.features.items()}

    def rewrite(self, record: Record, prediction: Prediction) -> str:
        """Every column stays, and the prediction comes last, as the CoNLL scorer wants it."""
        (before, lines), width = record.raw, self.layout.width
        rows = [row + ["_"] * (width - len(row)) for row in map(self._split, lines.split("\n"))]
        tabs = self.layout.delimiter == "\t" or width == 1
        if (named := format_of_name(self.layout.name)) in ("tsv", None) and tabs:
            safe = defused if named else defused_word
            rows = [list(map(safe, row)) for row in rows]
            prediction = replace(prediction, labels=list(map(safe, prediction.labels)))
        return str(before) + conll_lines(rows, prediction, tabs)

    def heading(self, confidence: bool) -> str:
        if (names := self.layout.names) is None:
            return ""
        names = [*map(defused, names), *["confidence"] * confidence, "prediction"]
        return ("\t" if self.layout.width == 1 else self.layout.delimiter).join(names) + "\n"


def conll_lines(rows: list[list[str]], prediction: Prediction, tabs: bool) -> str:
    """The rows with their confidence, if any, and label, then a blank line."""
    lines, confidence = [], prediction.confidence
    for place, (row, label) in enumerate(zip(rows, prediction.labels, strict=True)):
        cells = [*row, *([] if confidence is None else [str(confidence[place])]), label]
        line = ("\t" if tabs or " " in label else " ").join(cells)
        if _MARKER.match(line) or "\n" in line or "\r" in line or split_line(line, tabs) != cells:
            raise InputError(f"CoNLL columns cannot hold {shown(cells)}; write JSON Lines or CSV")
        lines.append(line + "\n")
    return "".join(lines) + "\n"
