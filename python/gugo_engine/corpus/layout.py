"""The one place that decides a file's layout: its format, its delimiter and its header.

`roles` then gives each column its role. Where a second reading is plausible, both are named, with
the option that settles it.
"""

import os
import re
from collections import Counter
from itertools import groupby, islice
from pathlib import PurePath

import regex

from . import conll, conllu, names
from .cells import QUOTED, Row, Splitter, split_line, unquoted
from .jsonl import is_array, json_values
from .records import DOCUMENT_START, Layout, is_span_label, option, shown
from .roles import ROLES, Grid, assign_keys, assign_roles, is_tag
from .source import Source

_EXTENSIONS = {
    **dict.fromkeys((".conll", ".iob", ".iob2", ".bio"), "conll"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    **{f".{format}": format for format in ("conllu", "csv", "tsv")},
}
# An option that a format cannot honour must not pass unnoticed.
_REFUSED = {
    "conllu": ("sequence_column", "document_column", "header"),
    "jsonl": ("sequence_column", "header"),
    "lines": (*ROLES, "feature_columns"),
    "text": (*ROLES, "feature_columns", "header"),
}
# Enough of an opening to tell JSON from a first word that is a bracket: {"a": or [{" or [["a",
_JSON = re.compile(
    r"""\s*(\[\]\s*)*(\{\s*"[^"]*"\s*:|\[\s*\{\s*("|$)|\[\s*\[?"([^"\\\n]|\\.)*" *[,\]])"""
)
_EXCEL_HINT = re.compile(r'"?sep=([,;|\t])"?\s*', re.IGNORECASE)
_DELIMITER = re.compile(r"(?<!\d)[,;|](?=[^\s\"'])|[,;|](?=[^\s\d\"'])")  # Not as prose has them.
# Longer than most words, in the scripts that have no spaces.
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]{4}|\p{LB=Complex_Context}{12}")
_TOP_LINES, _TITLE_ROWS = 2000, 50  # Where a header is looked for, and checked against the rows.


def format_of_name(name: str | os.PathLike[str]) -> str | None:
    """The format that a file's extension stands for."""
    return _EXTENSIONS.get(PurePath(os.fspath(name).lower().removesuffix(".gz")).suffix)


def find_layout(source: Source, layout: Layout) -> None:
    """Fill in the layout from the options and the file."""
    options, grid = layout.options, None
    if not layout.format:
        layout.format, grid = _detect(source, layout)
    for name in _REFUSED.get(layout.format, ()):
        if getattr(options, name) not in (None, ()):
            cause = f"read as {layout.format}, to which {option(name)} does not apply"
            raise layout.fault(None, f"{cause}; if it is something else, give {option('format')}")
    if layout.format == "jsonl":
        layout.array = is_array(source.head)
        if layout.array:
            source.read_rest()
        assign_keys(layout, [row for _, row in json_values(source.head, layout)])
    elif layout.format == "conllu":
        conllu.assign_fields(layout, source.every_line)
    elif layout.format == "text":
        runs = groupby(source.every_line(), key=lambda line: bool(line.strip()))
        layout.marked = len(list(islice((filled for filled, _ in runs if filled), 2))) > 1
    elif layout.format in ("conll", "lines"):
        layout.marked = any(map(conll.NEW_DOCUMENT.match, source.every_line()))
        _settle_columns(layout, grid or _column_grid(source, layout))
    elif grid := _table_grid(source, layout):
        layout.marked = DOCUMENT_START in (cell for _, cells in grid.body for cell in cells)
        assign_roles(layout, grid)
        layout.format = "tsv" if layout.delimiter == "\t" else "csv"
    if layout.width < 2 and layout.format in ("conll", "lines", "text") and not options.format:
        _doubt_delimiter(source, layout)


def _detect(source: Source, layout: Layout) -> tuple[str, Grid | None]:
    options, named = layout.options, format_of_name(layout.name)
    top = [line for line in source.head[:_TOP_LINES] if line[1].strip()]
    if len(top) > 1 and re.fullmatch(r"```\w*\s*", top[0][1]):
        raise layout.fault(top[0][0], "a Markdown code fence; remove it and its closing one")
    if named in ("jsonl", "conllu", "csv"):
        return named, None
    if named is None and _JSON.match("".join(line for _, line in top[:3])):
        return "jsonl", None
    if conllu.is_first_line(next((t for _, t in source.head if t.strip() and t[0] != "#"), "")):
        return "conllu", None
    if (table := _top_grid(source, layout)) is not None:
        rows = [cells for _, cells in table.body]
        ids = (options.sequence_column, options.document_column) != (None, None)
        if table.header is not None:
            sure = _roles_named(table.header[1]) > 1 and _mostly([len(row) > 1 for row in rows])
            if sure or named == "tsv" or _wanted(layout):
                return "csv", None
        spans = _mostly([len(row) > 1 and is_span_label(row[-1]) for row in rows])
        if table.width > 1 and (ids or (spans and table.delimiter != "\t")):
            return "csv", None
    grid = _column_grid(source, layout)
    given = options.feature_columns or any(getattr(options, role) is not None for role in ROLES)
    if grid.delimiter == "\t" or (grid.width > 1 and (named or given)):
        return "conll", grid
    return (format := _spaced_format(layout, grid, named)), grid if format == "conll" else None


def _spaced_format(layout: Layout, grid: Grid, named: str | None) -> str:
    """Whether spaces part columns or words. Input to be labeled loses no word on a guess."""
    rows, options = [cells for _, cells in grid.body], layout.options
    if grid.width == 1:
        spaced = [row for row in rows if len(row) > 1]
        if not named and rows and _mostly([bool(_UNSPACED.search(row[0])) for row in rows]):
            return options.prose
        if not spaced or any(is_span_label(row[-1]) for row in spaced if len(row) == 2):
            return "conll"
        # Mostly single words are a word a line, `San Remo` among them.
        return "lines" if named or 2 * len(spaced) < len(rows) else options.prose
    if options.prose == "lines":  # Clauses hold spaces, so only tabs could part them from labels.
        return "lines"
    full = [row for row in rows if len(row) == grid.width]
    spans = [any(is_span_label(cell) and cell not in "BI" for cell in row[1:]) for row in full]
    if _mostly(spans) and 4 * sum(spans) >= len(rows):
        return "conll"
    if len(rows) == 1 or 2 * len(full) < len(rows):
        return "text"
    tags = 2 * sum(bool(is_tag(row[-1])) for row in full) > len(full)
    words = [row[-1] for row in full if row[-1][-1].isalnum()]
    regular = 10 * len(full) >= 9 * len(rows) and 2 * len(words) > len(full)
    repeats = regular and 2 * len(set(words)) <= len(words)
    if options.labels and (tags or repeats or (regular and grid.width == 2)):
        if not tags and not (repeats and grid.breaks):
            layout.warn(
                None, f"read as columns; if it is running text, give {option('format')} text"
            )
        return "conll"
    if tags and grid.breaks:
        return "conll"
    if tags or (repeats and grid.breaks):
        layout.warn(None, f"read as running text; if it is columns, give {option('format')} conll")
    return "text"


def _doubt_delimiter(source: Source, layout: Layout) -> None:
    lines = [line for _, line in source.head if line.strip()]
    found = Counter("".join(_DELIMITER.findall(line)) for line in lines)
    for delimiters, count in found.most_common(1):
        if delimiters and count > 1 and 10 * count >= 9 * len(lines):
            mend = f"if it parts columns, give {option('format')} csv"
            layout.warn(None, f"the {delimiters[0]!r} in each line is read as text; {mend}")


def _column_grid(source: Source, layout: Layout) -> Grid:
    """The lines that surely hold words, parted by tabs if most have them, or else by spaces."""
    lines = [(number, line.rstrip("\r\n")) for number, line in source.head]
    counts = Counter(line for _, line in lines if line.strip())
    filled = [line for line in counts if not conll.METADATA.match(line)]
    filled = [line for line in filled if not line.startswith("#")] or filled
    tabbed = sum(counts[line] for line in filled if _has_tabs(line))
    tabs = 2 * tabbed >= max(sum(map(counts.__getitem__, filled)), 1)
    cells = {
        line: [line] if layout.format == "lines" else split_line(line, tabs) for line in filled
    }
    body = [(number, cells[line]) for number, line in lines if line in cells]
    # Rows that end in a span label outvote the others.
    labeled = [len(row) for _, row in body if len(row) > 1 and is_span_label(row[-1])]
    widths = labeled if 4 * len(labeled) >= len(body) else [len(row) for _, row in body]
    blank = {number for number, line in lines if not line.strip()}
    width = Counter(widths).most_common(1)[0][0] if widths else 1
    return Grid("\t" if tabs else " ", width, None, body, blank)


def _has_tabs(line: str) -> bool:
    """A leading tab follows an empty word if a label comes next, and else indents a paragraph."""
    return "\t" in line.strip(" \t") or ("\t" in line.rstrip(" \t") and line.strip().count(" ") < 2)


def _settle_columns(layout: Layout, grid: Grid) -> None:
    options, body = layout.options, grid.body
    # A spreadsheet quotes the words " and , or every cell, and leaves no bare quotation mark.
    cells = {cell for _, row in body for cell in row} if grid.delimiter == "\t" else set()
    quoted = {cell for cell in cells if '"' in cell}
    telling = quoted & {'""""', '","'} or (quoted and quoted == cells)
    if telling and options.format is None and all(map(QUOTED.fullmatch, quoted)):
        layout.quoted, body = True, [(number, unquoted(row)) for number, row in body]
        mend = f"to keep the quotation marks, give {option('format')} conll"
        layout.warn(None, f"a spreadsheet's quoting is undone; {mend}")
    body, header = [row for row in body if len(row[1]) == grid.width], None
    if body and options.header is not False:
        number, first = body[0]
        usual = names.matches(first[:1], names.TEXT) and names.matches(first[1:], names.LABEL)
        if options.header or any(names.named(first, name) for name in _wanted(layout)):
            header = body.pop(0)
        # Lower case or capitalised, since `text POS` and `word NER` could be a word and its label.
        elif usual and (first[0].isupper() or not first[-1].isupper()):
            header = body.pop(0)
            layout.warn(number, f"read as a header; {option('header')} settles it")
    assign_roles(layout, Grid(grid.delimiter, grid.width, header, body, grid.blank))


def _table_grid(source: Source, layout: Layout) -> Grid | None:
    if (top := _top_grid(source, layout)) is None:
        return None
    first = (top.header or top.body[0])[0]
    above = (line.strip() for number, line in source.head[:_TOP_LINES] if number < first)
    if title := [t for t in above if t.strip(' ,;|\t"') and not _EXCEL_HINT.fullmatch(t)]:
        layout.warn(None, f"skipped above the header: {shown(title)}")
    rows = list(Splitter(layout, top.delimiter).rows(t for t in source.head if t[0] >= first))
    blank = {number for number, cells in rows if not "".join(cells).strip()}
    body = [row for row in rows[top.header is not None :] if row[0] not in blank]
    return Grid(top.delimiter, top.width, top.header, body, blank)


def _top_grid(source: Source, layout: Layout) -> Grid | None:
    """The reading with the most telling header, or else the most regular; None if empty."""
    lines, delimiters = source.head[:_TOP_LINES], ",\t;|"
    if lines and (hint := _EXCEL_HINT.fullmatch(lines[0][1])):
        lines, delimiters = lines[1:], hint[1]
    elif layout.container or layout.options.format == "tsv":
        delimiters = "," if layout.container else "\t"
    grids = []
    for delimiter in [d for d in delimiters if any(d in t for _, t in lines)] or delimiters[0]:
        rows = [row for row in Splitter(layout, delimiter).rows(lines) if "".join(row[1]).strip()]
        if not rows:
            return None
        score, place = _find_header(rows, layout)
        widths = Counter(len(cells) for _, cells in rows)
        width = widths.most_common(1)[0][0] if place < 0 else len(rows[place][1])
        grid = Grid(delimiter, width, None if place < 0 else rows[place], rows[place + 1 :], set())
        grids.append(((score, widths[width] * (2 if width > 1 else 1)), grid))
    return max(grids, key=lambda ranked: ranked[0])[1]


def _wanted(layout: Layout) -> list[str]:
    """The columns that the options name. Input to be labeled may lack the labels'."""
    options = layout.options
    given = [getattr(options, r) for r in ROLES if options.labels or r != "label_column"]
    return [name for name in (*given, *options.feature_columns) if isinstance(name, str)]


def _find_header(rows: list[Row], layout: Layout) -> tuple[int, int]:
    """How many roles the best header names, and its place among the rows, or -1."""
    if layout.container or layout.options.header is False:
        return 0, 0 if layout.container else -1
    wanted, best = _wanted(layout), (0, 0 if layout.options.header else -1)
    for place, (_, cells) in enumerate(rows[:_TITLE_ROWS]):
        score = _roles_named(cells)
        if wanted and all(names.named(cells, name) for name in wanted):
            score = len(cells) + 1
        elif score == 1 and not _stands_out(rows, place):
            score = 0
        best = (score, place) if score > best[0] else best
    return best


def _roles_named(cells: list[str]) -> int:
    if not names.matches(cells, names.TEXT) or any(map(is_span_label, cells)):
        return 0
    ids = names.SEQUENCE + names.SENTENCE + names.DOCUMENT
    return len(set(names.matches(cells, names.TEXT + names.LABEL + ids)))


def _stands_out(rows: list[Row], place: int) -> bool:
    """One usual name could be a word of the data: `text,NOUN`. A header tops the full rows."""
    cells = rows[place][1]
    if any(sum(map(bool, above)) >= sum(map(bool, cells)) for _, above in rows[:place]):
        return False
    return not any(
        name and name == value and not names.matches([name], names.TEXT)
        for _, below in rows[place + 1 :]
        for name, value in zip(cells, below, strict=False)
        if below != cells
    )


def _mostly(flags: list[bool]) -> bool:
    return 2 * sum(flags) >= len(flags)
