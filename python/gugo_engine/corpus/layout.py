"""The one place that decides a file's format, delimiter and header, and asks `roles` the rest."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, islice, pairwise

import regex

from ..text.spans import SpanLabels, is_span_label
from . import conll, conllu, names
from .cells import QUOTED, Row, split_line, table_rows, unquoted
from .json_keys import assign_keys
from .jsonl import json_values
from .names import format_of_name
from .records import DOCUMENT_START, Layout, option, shown
from .roles import ROLES, assign_roles, is_tag, share
from .source import Source

_REFUSED = {  # An option that a format cannot honour must not pass unnoticed.
    "conllu": ("sequence_column", "document_column", "header"),
    "jsonl": ("sequence_column", "header"),
    "lines": (*ROLES, "feature_columns"),
    "text": (*ROLES, "feature_columns", "header"),
}
# Enough of an opening to tell JSON from a first word that is a bracket: {"a": or [{" or [["a",
_JSON = r"""\s*(\[\]\s*)*(\{\s*"[^"]*"\s*:|\[\s*\{\s*("|$)|\[\s*\[?"([^"\\\n]|\\.)*" *[,\]])"""
_WHOLE_JSON = re.compile(r"\s*(\[\s*(\{|\[|\Z)|\{\s*\Z)")  # One value, not one a line.
_EXCEL_HINT = re.compile(r'"?sep=([,;|\t])"?\s*', re.IGNORECASE)
_DELIMITER = re.compile(r"(?<!\d)[,;|](?=[^\s\"'])|[,;|](?=[^\s\d\"'])")  # Not as prose has them.
# Longer than most words, in the scripts that have no spaces.
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]{4}|\p{LB=Complex_Context}{12}")
_SURE_MARK = re.compile(r"O$|[BI][-_][^\W\d]|.+[-_]B$").match  # Unlike E-mail and I-95.
_NOUN_TAGS = {"N", "NN", "NNP", "NNS", "NOUN", "PROPN"}  # They tell parts of speech from NYC or TX.
_TOP_LINES, _TITLE_ROWS = 2000, 50  # Where a header is checked against the rows, and looked for.


def find_layout(source: Source, layout: Layout) -> Layout:
    """Fill in the layout from the options and the file."""
    layout.format = layout.format or _marked_format(source, layout)
    rows = _column_rows(source, layout) if layout.format in ("", "conll", "lines") else []
    layout.format = layout.format or _plain_format(layout, [cells for _, cells in rows])
    for name in _REFUSED.get(layout.format, ()) + ("offsets",) * (layout.format != "jsonl"):
        if getattr(layout.options, name) not in (None, ()):
            cause = f"read as {layout.format}, to which {option(name)} does not apply"
            raise layout.fault(None, cause, "format")
    if layout.format == "jsonl":
        first = next((line for _, line in source.head if line.strip()), "")
        layout.array = bool(_WHOLE_JSON.match(first))
        source.head += source.rest if layout.array else ()
        assign_keys(layout, json_values(source.head, layout))
    elif layout.format == "conllu":
        conllu.assign_fields(layout, source.every_line)
    elif layout.format == "text":
        runs = groupby(source.every_line(), key=lambda line: bool(line.strip()))
        layout.width, layout.marked = 0, any(islice((filled for filled, _ in runs if filled), 1, 2))
    elif layout.format in ("conll", "lines"):
        layout.marked = any(map(conll.NEW_DOCUMENT.match, source.every_line(*conll.OPENERS)))
        _settle_columns(source, layout, rows)
    else:
        layout = _settle_table(source, layout)
    if layout.format in ("csv", "tsv", "sentences"):
        layout.format = "tsv" if layout.delimiter == "\t" else "csv"
    elif rows and layout.width < 2 and not layout.options.format:
        found = Counter("".join(_DELIMITER.findall(" ".join(cells))) for _, cells in rows)
        [(signs, count)] = found.most_common(1)
        if signs and count >= max(2, 0.9 * len(rows)):
            doubt = f"the {signs[0]!r} in each line is read as text, not as parting columns"
            layout.warn(None, doubt, "format csv")
    return layout


def _marked_format(source: Source, layout: Layout) -> str:
    """The format that an extension, an opening or a header shows; else empty."""
    options, named = layout.options, format_of_name(layout.name)
    top = list(islice((line for line in source.head if line[1].strip()), 3))
    if len(top) > 1 and re.fullmatch(r"```\w*\s*", top[0][1]):
        raise layout.fault(top[0][0], "a Markdown code fence; remove it and its closing one")
    if named in ("jsonl", "conllu", "csv"):
        return named
    if named is None and re.match(_JSON, "".join(line for _, line in top)):
        return "jsonl"
    first = next((line for _, line in source.head if line.strip() and line[0] != "#"), "")
    if conllu.FIRST_LINE.fullmatch(first):
        return "conllu"
    table, rows = _top_of_table(source, layout)
    lasts = [cells[-1] if len(cells) > 1 else None for _, cells in rows]
    sure = _roles_named(table.names or []) > 1 and 2 * lasts.count(None) <= len(lasts)
    if table.names and (sure or named == "tsv" or _wanted(layout)):
        return "csv"
    ids = (options.sequence_column, options.document_column) != (None, None)
    spans = table.delimiter != "\t" and share(is_span_label, (last or "" for last in lasts)) > 0.5
    return "csv" if table.width > 1 and (ids or spans) else ""


def _plain_format(layout: Layout, rows: list[Sequence[str]]) -> str:
    """Whether spaces part columns or words. Input to be labeled loses no word on a guess."""
    options, named = layout.options, format_of_name(layout.name)
    asked = options.feature_columns and not options.classes  # A model's say nothing of this file.
    given = asked or any(getattr(options, role) is not None for role in ROLES)
    if layout.delimiter == "\t" or (layout.width > 1 and (named or given)):
        return "conll"
    if layout.width == 1:
        spaced = [row for row in rows if len(row) > 1]
        if not named and share(_UNSPACED.search, (row[0] for row in rows)) >= 0.5:
            return options.prose
        if not spaced or any(is_span_label(row[-1]) for row in spaced if len(row) == 2):
            return "conll"
        # Mostly single words are a word a line, `San Remo` among them.
        return "lines" if named or 2 * len(spaced) < len(rows) else options.prose
    full = [row for row in rows if len(row) == layout.width]
    lasts, counts = [row[-1] for row in full], Counter(full)
    marks = {cell for row in counts for cell in row[1:]}
    marks = {*filter(is_span_label, marks)} - {"B", "I"} if any(map(_SURE_MARK, marks)) else set()
    spans = sum(n for row, n in counts.items() if not marks.isdisjoint(row[1:])) / len(full)
    spans = max(spans, share({*options.classes}.__contains__, lasts) >= 0.9)
    # Clauses hold spaces, so only tabs could part them from labels.
    if options.prose == "text" and spans >= 0.5 and 4 * spans * len(full) >= len(rows):
        return "conll"
    if options.prose != "text" or len(rows) == 1 or 2 * len(full) < len(rows):
        return options.prose
    tags, words = share(is_tag, lasts) > 0.5, [last for last in lasts if last[-1].isalnum()]
    regular = len(full) >= 0.9 * len(rows) and 2 * len(words) > len(full)
    repeats = regular and 2 * len(set(words)) <= len(words)
    if options.labels and (tags or repeats or (regular and layout.width == 2)):
        if not tags and not (repeats and layout.parted):
            layout.warn(None, "read as columns, not as running text", "format text")
        return "conll"
    if tags and layout.parted and (_NOUN_TAGS & {*lasts} or SpanLabels({*lasts}).marked):
        return "conll"
    if tags or (repeats and layout.parted) or (regular and options.labels):
        layout.warn(None, "read as running text, not as columns", "format conll")
    return "text"


def _column_rows(source: Source, layout: Layout) -> list[Row]:
    """The lines that surely hold words, parted by tabs if most have them, or else by spaces."""
    counts = Counter(line for _, line in source.head)
    filled = [line for line in counts if line.strip() and not conll.METADATA.match(line)]
    bare = {t: t.rstrip("\r\n") for t in [t for t in filled if t[0] != "#"] or filled}
    # A leading tab follows an empty word if a label comes next, and else indents a paragraph.
    tabbed = (t for t in bare if "\t" in t.strip() or ("\t" in t.rstrip() and t.count(" ") < 2))
    tabs = 2 * sum(counts[t] for t in tabbed) >= max(sum(counts[t] for t in bare), 1)
    cells = {line: tuple(split_line(text, tabs)) for line, text in bare.items()}
    rows: list[Row] = [(number, cells[line]) for number, line in source.head if line in cells]
    # Rows that end in a span label outvote the others.
    labeled = [len(row) for _, row in rows if len(row) > 1 and is_span_label(row[-1])]
    widths = Counter(labeled if 4 * len(labeled) >= len(rows) else (len(row) for _, row in rows))
    layout.delimiter = "\t" if tabs else " "
    layout.width = max(widths, key=widths.__getitem__, default=1)
    layout.parted = any(after - before > 1 for (before, _), (after, _) in pairwise(rows))
    tops = [t for (_, above), (_, t) in pairwise(source.head) if above.isspace() and t.strip()]
    layout.commented = 2 * sum(top.startswith(("# ", "#\t")) for top in tops) > max(len(tops), 2)
    return rows


def _settle_columns(source: Source, layout: Layout, rows: list[Row]) -> None:
    options = layout.options
    if layout.format == "lines":
        layout.width, rows = 1, [(number, (" ".join(cells),)) for number, cells in rows]
    # A spreadsheet quotes the words " and , or every cell, and leaves no bare quotation mark.
    cells = set().union(*{row for _, row in rows}) if layout.delimiter == "\t" else set()
    quoted = {cell for cell in cells if '"' in cell}
    telling = quoted & {'""""', '","'} or (quoted and quoted == cells)
    if telling and options.format is None and all(map(QUOTED.fullmatch, quoted)):
        layout.quoted, rows = True, [(number, unquoted(row)) for number, row in rows]
        layout.warn(None, "a spreadsheet's quoting is undone, not read as text", "format conll")
    if not (rows := [row for row in rows if len(row[1]) == layout.width]):
        return
    layout.start, first = rows[0]
    told = options.header or any(names.named(first, name) for name in _wanted(layout))
    # Lower case or capitalised, since `text POS` and `word NER` could be a word and its label.
    usual = names.matches(first[:1], names.TEXT) and names.matches(first[1:], names.LABEL)
    cased = first[0].isupper() or not first[-1].isupper()
    if options.header is not False and (told or (usual and cased)):
        layout.names = list(rows.pop(0)[1])
        if not told:
            layout.warn(layout.start, "read as a header, not as a word", "header")
    assign_roles(layout, rows, {number for number, line in source.head if line.isspace()})


def _settle_table(source: Source, layout: Layout) -> Layout:
    layout, _ = _top_of_table(source, layout)
    above = (line.strip() for number, line in source.head[:_TOP_LINES] if number < layout.start)
    if title := [t for t in above if t.strip(' ,;|\t"') and not _EXCEL_HINT.fullmatch(t)]:
        layout.warn(None, f"skipped above the header: {shown(title)}")
    rows = list(table_rows((line for line in source.head if line[0] >= layout.start), layout))
    blank = {number for number, cells in rows if not "".join(cells).strip()}
    layout.marked = any(DOCUMENT_START in cells for _, cells in rows)
    if layout.width:
        assign_roles(layout, [r for r in rows[bool(layout.names) :] if r[0] not in blank], blank)
    return layout


def _top_of_table(source: Source, layout: Layout) -> tuple[Layout, list[Row]]:
    """The delimiter with the most telling header, or else the most regular, and its first rows."""
    lines, delimiters = source.head[:_TOP_LINES], ",\t;|"
    if lines and (hint := _EXCEL_HINT.fullmatch(lines[0][1])):
        lines, delimiters = lines[1:], hint[1]
    elif layout.container or layout.options.format == "tsv":
        delimiters = "," if layout.container else "\t"
    readings = []
    for delimiter in [d for d in delimiters if any(d in t for _, t in lines)] or delimiters[0]:
        table = replace(layout, delimiter=delimiter, width=0)
        rows: list[Row] = [row for row in table_rows(lines, table) if "".join(row[1]).strip()]
        if not rows:
            return table, []
        score, place = _find_header(rows, layout)
        widths = Counter(len(cells) for _, cells in rows)
        table.start, table.names = rows[max(place, 0)][0], None if place < 0 else [*rows[place][1]]
        table.width = len(table.names or ()) or widths.most_common(1)[0][0]
        rank = score, widths[table.width] * min(table.width, 2)
        readings.append((rank, table, rows[place + 1 :]))
    return max(readings, key=lambda reading: reading[0])[1:]


def _wanted(layout: Layout) -> list[str]:
    """The columns that the options name. Input to be labeled may lack the labels'."""
    options = layout.options
    given = [getattr(options, role) for role in ROLES if options.labels or role != "label_column"]
    return [name for name in (*given, *options.feature_columns) if isinstance(name, str)]


def _find_header(rows: list[Row], layout: Layout) -> tuple[int, int]:
    """How many roles the best header names, and its place among the rows, or -1."""
    wanted, best = _wanted(layout), (0, 0 if layout.options.header or layout.container else -1)
    sought = _TITLE_ROWS * (layout.options.header is not False and not layout.container)
    for place, (_, cells) in enumerate(rows[:sought]):
        score = _roles_named(cells)
        if wanted and all(names.named(cells, name) for name in wanted):
            score = len(cells) + 1
        elif score == 1:  # One usual name could be a word, as in `text,NOUN`.
            fuller = any(sum(map(bool, row)) >= sum(map(bool, cells)) for _, row in rows[:place])
            own = {(i, c) for i, c in enumerate(cells) if c and names.plain(c) not in names.TEXT}
            below = (cell for _, row in rows[place:] if row != cells for cell in enumerate(row))
            score = not fuller and own.isdisjoint(below)
        best = (score, place) if score > best[0] else best
    return best


def _roles_named(cells: Sequence[str]) -> int:
    usual = names.TEXT + names.LABEL + names.SEQUENCE + names.SENTENCE + names.DOCUMENT
    possible = names.matches(cells, names.TEXT) and not any(map(is_span_label, cells))
    return len(set(names.matches(cells, usual))) if possible else 0
