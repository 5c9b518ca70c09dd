"""A table's delimiter, its header, and the role of each column, found from its first lines."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from ..errors import InputError
from . import names
from .cells import Row, Splitter
from .records import Column, ReadOptions, column_index, is_span_label, option, shown
from .source import Source

_DELIMITERS = ",\t;|"
_EXCEL_HINT = re.compile(r'"?sep=([,;|\t])"?\s*', re.IGNORECASE)
_TITLE_ROWS = 50
_ROLES = ("text_column", "label_column", "sequence_column", "document_column")
_LIST = re.compile(r"""\[\s*['"].*['"]\s*\]""", re.DOTALL)


@dataclass
class Grid:
    """The first rows under one delimiter."""

    delimiter: str
    title: list[Row]
    header: Row | None
    body: list[Row]

    @property
    def width(self) -> int:
        if self.header is not None:
            return len(self.header[1])
        return Counter(len(cells) for _, cells in self.body).most_common(1)[0][0]

    def column(self, index: int) -> list[str]:
        return [cells[index] if index < len(cells) else "" for _, cells in self.body]


@dataclass
class Layout:
    """Which column holds what."""

    text: int
    label: int | None
    sequence: int | None = None
    document: int | None = None


def find_grid(source: Source, options: ReadOptions) -> Grid | None:
    """The reading with the most telling header, or else the most regular; None if empty."""
    lines, delimiters = source.head, _DELIMITERS
    if lines and (hint := _EXCEL_HINT.fullmatch(lines[0][1])):
        lines, delimiters = lines[1:], hint[1]
    elif options.format == "tsv":
        delimiters = "\t"
    present = [d for d in delimiters if any(d in line for _, line in lines)] or [delimiters[0]]
    best: tuple[tuple[int, int], Grid] | None = None
    for delimiter in present:
        rows = [row for row in Splitter(source, delimiter).rows(lines) if "".join(row[1]).strip()]
        if not rows:
            return None
        score, place = _find_header(rows, options)
        if place is None:
            grid = Grid(delimiter, [], None, rows)
        else:
            grid = Grid(delimiter, rows[:place], rows[place], rows[place + 1 :])
        width = grid.width
        rank = score, sum(len(cells) == width for _, cells in rows) * (2 if width > 1 else 1)
        if best is None or rank > best[0]:
            best = rank, grid
    return best[1] if best else None


def _find_header(rows: list[Row], options: ReadOptions) -> tuple[int, int | None]:
    """How many roles the best header names, and its place among the rows."""
    if options.header is False:
        return 0, None
    given = [getattr(options, role) for role in _ROLES]
    if not options.labels:
        given[1] = None
    wanted = [name for name in given if isinstance(name, str)]
    best, best_place = 0, None
    for place, (_, cells) in enumerate(rows[:_TITLE_ROWS]):
        if wanted:
            score = sum(bool(names.named(cells, name)) for name in wanted)
            score = score if score == len(wanted) else 0
        else:
            score = _roles_named(cells)
            if score == 1 and not _stands_out(rows, place):
                score = 0
        if score > best:
            best, best_place = score, place
    return (0, 0) if best_place is None and options.header else (best, best_place)


def _roles_named(cells: list[str]) -> int:
    if not names.matches(cells, names.TEXT) or any(map(is_span_label, cells)):
        return 0
    ids = names.SEQUENCE + names.SENTENCE + names.DOCUMENT
    return len(set(names.matches(cells, names.TEXT + names.LABEL + ids)))


def _stands_out(rows: list[Row], place: int) -> bool:
    """One usual name could be a word of the data: `text,NOUN`. A header tops the full rows."""
    cells = rows[place][1]
    filled = sum(map(bool, cells))
    if any(sum(map(bool, above)) >= filled for _, above in rows[:place]):
        return False
    return not any(
        name and name == value and not names.matches([name], names.TEXT)
        for _, below in rows[place + 1 :]
        for name, value in zip(cells, below, strict=False)
        if below != cells
    )


def names_two_roles(grid: Grid | None) -> bool:
    """Whether a header is beyond doubt, whatever the file is called."""
    if grid is None or grid.header is None or _roles_named(grid.header[1]) < 2:
        return False
    return 2 * sum(len(cells) > 1 for _, cells in grid.body) >= len(grid.body)


def find_layout(source: Source, options: ReadOptions, grid: Grid) -> Layout:
    """The columns that the options name; for the rest, those with the usual names."""
    text, label, sequence, document = (
        _given(source, options, grid, role, getattr(options, role)) for role in _ROLES
    )
    taken = {text, label, sequence, document}
    if grid.header is None:
        if text is None:
            text, label = _guess_unnamed(source, options, grid, label, taken)
        _check_first_row(source, options, grid, label)
    else:

        def pick(given: int | None, usual: tuple[str, ...]) -> int | None:
            found = given if given is not None else _usual(source, grid, usual, taken)
            taken.add(found)
            return found

        text = pick(text, names.TEXT)
        if text is None:
            raise _unclear(source, grid)
        label = pick(label, names.LABEL)
        document = pick(document, names.DOCUMENT)
        sequence = pick(sequence, names.SEQUENCE + _grouping_names(grid, text))
    if text in (label, sequence, document):
        raise InputError(f"{source.name}: column {text} cannot hold the text and something else")
    if len(grid.body) > 1 and not any(grid.column(text)):
        raise source.fault(grid.body[0][0], f"column {text} should hold the text, but is empty")
    if grid.body and all(_LIST.fullmatch(cell) for cell in grid.column(text)):
        raise source.fault(
            grid.body[0][0], "a cell holds a whole list; save such data as JSON Lines"
        )
    return Layout(text, label, sequence, document)


def _given(
    source: Source, options: ReadOptions, grid: Grid, role: str, column: Column | None
) -> int | None:
    if column is None:
        return None
    if isinstance(column, int):
        return column_index(source, role, column, grid.width)
    number, cells = grid.header or grid.body[0]
    places = names.named(cells, column)
    if not places and role == "label_column" and not options.labels:
        return None
    if len(places) > 1:
        raise source.fault(number, f"two columns are {shown(column)}; give a number, from 0")
    if not places:
        raise source.fault(number, f"no column {shown(column)} among {shown(cells)}")
    return places[0]


def _usual(
    source: Source, grid: Grid, usual: tuple[str, ...], taken: set[int | None]
) -> int | None:
    assert grid.header is not None
    number, cells = grid.header
    places = [place for place in names.matches(cells, usual) if place not in taken]
    if len(places) > 1 and places[0] != places[1]:
        first, second = (cells[place] for place in places[:2])
        if names.plain(first) == names.plain(second):
            raise source.fault(
                number, f"two columns are {shown(first)}; name one by its number, counting from 0"
            )
    return places[0] if places else None


def _grouping_names(grid: Grid, text: int) -> tuple[str, ...]:
    """Beside words, a sentence is the sequence. Any other id must group rows to count as one."""
    assert grid.header is not None
    plain = [names.plain(name) for name in grid.header[1]]
    candidates = [name for name in names.SENTENCE if name in plain]
    if plain[text] in names.WORDS and candidates:
        return tuple(candidates)
    candidates += [name for name in plain if name.endswith("id") and name not in names.DOCUMENT]
    return tuple(
        name
        for name in candidates
        if not name.startswith(("label", "tag", "class", "word", "token"))
        and _groups_rows(grid.column(plain.index(name)))
    )


def _groups_rows(ids: list[str]) -> bool:
    """Some ids cover several rows in a stretch, and few come back later."""
    filled = [value for value in ids if value]
    changes = sum(before != after for before, after in pairwise(filled))
    return bool(filled) and changes + 1 < len(ids) and changes < 1.5 * len(set(filled))


def possible_ids(grid: Grid, layout: Layout) -> int | None:
    """An unused column that looks as if it told sequences apart."""
    for index in range(grid.width):
        values = grid.column(index)
        several = len(set(values) - {""}) > 1
        if index not in (layout.text, layout.label) and several and _groups_rows(values):
            return index
    return None


def _guess_unnamed(
    source: Source, options: ReadOptions, grid: Grid, label: int | None, taken: set[int | None]
) -> tuple[int, int | None]:
    """Without a header, the text is the only column left, or the one beside the obvious labels."""
    free = [index for index in range(grid.width) if index not in taken and any(grid.column(index))]
    if len(free) == 1:
        return free[0], label
    if len(free) == 2 and label is None:
        values = {index: set(grid.column(index)) - {""} for index in free}
        for text, label in (free, free[::-1]):
            spans = [all(map(is_span_label, values[index])) for index in (label, text)]
            few = 3 * len(values[label]) <= len(values[text])
            counts = all(value.isdigit() for value in values[label])  # It may be an id.
            if spans == [True, False] or (few and not counts and not spans[1]):
                return text, label
    raise _unclear(source, grid)


def _check_first_row(source: Source, options: ReadOptions, grid: Grid, label: int | None) -> None:
    """A header with unusual names, or a title, must not become a fragment."""
    if options.header is not None or label is None:
        return
    first, *rest = grid.column(label)
    unique = first and rest and first not in rest and not is_span_label(first)
    if unique and (all(map(is_span_label, filter(None, rest))) or len(rest) >= 5 * len(set(rest))):
        raise source.fault(
            grid.body[0][0],
            f"no other row has the label {shown(first)}; say whether this row is a header, "
            "with --header or --no-header (header=)",
        )


def _unclear(source: Source, grid: Grid) -> InputError:
    number, cells = grid.header or grid.body[0]
    return source.fault(
        number,
        f"cannot tell the columns from {shown(cells)}; give {option('text_column')} and "
        f"{option('label_column')} a name, or a number counting from 0",
    )
