"""Which column or key holds the text, the labels and the ids, and what casts doubt on that."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

from . import names
from .cells import Row
from .offsets import flattened, is_span
from .records import Column, Layout, is_span_label, option, shown

Values = Sequence[str]

ROLES = ("text_column", "label_column", "sequence_column", "document_column")
_LIST = re.compile(r"""\[\s*(['"].*['"]|-?\d+([, ]+-?\d+)+)\s*\]""", re.DOTALL)
_NAME_BOTH = f"give {option('text_column')} and {option('label_column')} a name, or a number from 0"
_SUSPICIOUS_LENGTH = 1000
is_tag = re.compile(r"[A-Z][A-Z0-9_$|+-]*").fullmatch


@dataclass
class Grid:
    """A file's rows under one delimiter."""

    delimiter: str
    width: int
    header: Row | None
    body: list[Row]
    blank: set[int]  # The blank lines.

    @cached_property
    def columns(self) -> list[list[str]]:
        return [[row[i] if i < len(row) else "" for _, row in self.body] for i in range(self.width)]

    @cached_property
    def breaks(self) -> set[int]:
        """The rows that follow a blank line, the first aside."""
        return {i for i, (line, _) in enumerate(self.body) if i and line - 1 in self.blank}

    def called(self, index: int) -> str:
        return f"column {shown(self.header[1][index]) if self.header else index}"


def assign_roles(layout: Layout, grid: Grid) -> None:
    """The columns that the options name; for the rest, by their names or their values."""
    options, columns = layout.options, grid.columns
    layout.delimiter, layout.width = grid.delimiter, grid.width
    if grid.header is None and not grid.body:
        return
    layout.start, layout.names = (grid.header or grid.body[0])[0], grid.header and grid.header[1]
    text, label, layout.sequence, layout.document = (
        _given(layout, grid, role, getattr(options, role)) for role in ROLES
    )
    for column in options.feature_columns:
        layout.features[str(column)] = _given(layout, grid, "feature_columns", column) or 0
    taken = {text, label, layout.sequence, layout.document, *layout.features.values()}
    free = [index for index in range(grid.width) if index not in taken]
    if layout.format in ("conll", "lines"):
        text, label = _by_place(layout, grid, text, label, free)
    elif grid.header is not None:
        text = _by_name(layout, grid, names.TEXT, free) if text is None else text
        label = _by_name(layout, grid, names.LABEL, free) if label is None else label
        if layout.document is None:
            layout.document = _by_name(layout, grid, names.DOCUMENT, free)
    elif text is None:
        text, label = _by_values(grid, label, free)
    if text is None:
        cells = (grid.header or grid.body[0])[1]
        raise layout.fault(
            layout.start, f"cannot tell the columns from {shown(cells)}; {_NAME_BOTH}"
        )
    if text in (label, layout.sequence, layout.document):
        raise layout.fault(None, f"column {text} cannot hold the text and something else")
    free = [index for index in free if index not in (text, label, layout.sequence)]
    if options.label_column is None:
        label = _best_labels(
            layout, {i: grid.called(i) for i in (*free, label) if i is not None}, columns, label
        )
    layout.text, layout.label = text, label
    if grid.body:
        _check_cells(layout, grid)
    if layout.row == "fragment" and layout.sequence is None and layout.format != "lines":
        _find_sequences(layout, grid, [index for index in free if index != label])
    roles = {"text": text, "labels": label if options.labels else None}
    roles |= {"sequences": layout.sequence, "documents": layout.document}
    used = [(role, index) for role, index in roles.items() if index is not None]
    used += [("a feature", index) for index in layout.features.values()]
    unread = [i for i in range(grid.width) if i not in dict(used).values() and any(columns[i])]
    layout.roles = [f"{role} from {grid.called(index)}" for role, index in used]
    layout.roles += [
        f"{grid.called(i)} unread" for i in unread if i not in layout.features.values()
    ]


def _given(layout: Layout, grid: Grid, role: str, column: Column | None) -> int | None:
    if not isinstance(column, str):
        return None if column is None else column_index(layout, role, column, grid.width)
    cells = (grid.header or grid.body[0])[1]
    places = names.named(cells, column) if grid.header else []
    if len(places) > 1:
        raise layout.fault(layout.start, f"two columns are {shown(column)}; give a number, from 0")
    if not places and (role != "label_column" or layout.options.labels):
        cause = f"no column {shown(column)} among {shown(cells)}, for {option(role)}"
        raise layout.fault(layout.start, cause)
    return places[0] if places else None


def column_index(layout: Layout, role: str, column: int, width: int) -> int:
    """Check a column's number, which counts from 0, or from the end if it is negative."""
    if not -width <= column < width:
        raise layout.fault(None, f"{width} columns, counted from 0, but {option(role)} is {column}")
    return column % width


def _by_name(layout: Layout, grid: Grid, usual: tuple[str, ...], free: list[int]) -> int | None:
    """Take the likeliest column out of `free`. One that numbers the words is not the words."""
    cells = layout.names or []
    places = [place for place in names.matches(cells, usual) if place in free]
    if len(places) > 1 and names.plain(cells[places[0]]) == names.plain(cells[places[1]]):
        cause = f"two columns are {shown(cells[places[0]])}; name one by its number, from 0"
        raise layout.fault(layout.start, cause)
    if usual is names.TEXT:
        places.sort(key=lambda place: all(map(str.isdigit, filter(None, grid.columns[place]))))
    return free.pop(free.index(places[0])) if places else None


def _by_values(grid: Grid, label: int | None, free: list[int]) -> tuple[int | None, int | None]:
    """Without a header, the text is the only column left, or the one beside the obvious labels."""
    free = [index for index in free if any(grid.columns[index])]
    if len(free) == 2 and label is None:
        for text, label in (free, free[::-1]):
            words, labels = (set(grid.columns[index]) - {""} for index in (text, label))
            few = 3 * len(labels) <= len(words) and not all(map(str.isdigit, labels))  # Or ids.
            spans = _are_spans(" ".join(filter(None, grid.columns[label])).split())
            if (spans or few) and not all(map(is_span_label, words)):
                return text, label
    return free[0] if len(free) == 1 else None, label


def _by_place(
    layout: Layout, grid: Grid, text: int | None, label: int | None, free: list[int]
) -> tuple[int | None, int | None]:
    """In CoNLL, the word comes first, after any numbers and ids, and the label last."""
    columns, last = grid.columns, grid.width - 1
    if text is None and label is None and len(free) > 1 and grid.body:
        words, labels = set(columns[free[0]]), set(columns[last])
        doubt = f"the first column looks like labels, not text; {_NAME_BOTH}"
        longer = sum(row[-1].count(" ") > max(2, row[0].count(" ")) for _, row in grid.body)
        spans = all(map(is_span_label, words)) and any("-" in word for word in words)
        if (spans and not _are_spans(columns[last])) or 2 * longer > len(grid.body):
            raise layout.fault(None, doubt)
        if len(labels) > max(20, 3 * len(words), len(grid.body) / 3):
            layout.warn(None, doubt)
    if text is None and free:
        text, others = free[0], [index for index in free[1:] if index != last or label is not None]
        if others and _not_words(columns[text]):
            text = next((index for index in others if not _not_words(columns[index])), others[-1])
            ids = [index for index in free if index < text and len(_runs(columns[index])) > 1]
            ids = [index for index in ids if not grid.breaks and _repeats(columns[index])]
            if ids and layout.sequence is None:
                layout.sequence = max(ids, key=lambda index: len(_runs(columns[index])))
            parted = f", and column {layout.sequence} parts sequences" if ids else ""
            mend = f"{option('text_column')} and {option('sequence_column')} settle it"
            cause = f"column {free[0]} counts or names the rows, so the words are read from column"
            layout.warn(None, f"{cause} {text}{parted}; {mend}")
    return text, last if label is None and last in free and last != text else label


def _best_labels(layout: Layout, called: dict[Any, str], values: Any, label: Any) -> Any:
    """`label`, unless it holds no tags and another holds span labels. A rival is named."""
    chosen = [] if label is None else values[label]
    marks = {key: [v for v in values[key] if v != "O"] for key in called if _are_spans(values[key])}
    rivals = [key for key in marks if key != label and set(marks[key]) - {"B", "I", ""}]
    if label in marks:  # Nested spans stand in a last column that is nearly all O.
        own = set(marks[label])
        rivals = [key for key in rivals if own and own <= set(marks[key])]
        rivals = [key for key in rivals if len(marks[key]) > 3 * len(marks[label])]
    if not rivals or label is None:
        return rivals[-1] if rivals else label
    stays = layout.format != "conll" or 2 * sum(map(bool, map(is_tag, chosen))) > len(chosen)
    label, other = (label, rivals[-1]) if stays else (rivals[-1], label)
    if layout.options.labels:
        cause = f"the labels are read from {called[label]}, but {called[other]} may be meant"
        layout.warn(None, f"{cause}; {option('label_column')} settles it")
    return label


def _check_cells(layout: Layout, grid: Grid) -> None:
    """Whether a row holds a fragment or a sentence, and whether the first could be a header."""
    options, line, table = layout.options, grid.body[0][0], layout.format not in ("conll", "lines")
    texts, labels = (
        grid.columns[layout.text],
        [] if layout.label is None else grid.columns[layout.label],
    )
    if table and len(texts) > 1 and not any(texts):
        raise layout.fault(line, f"column {layout.text} should hold the text, but is empty")
    lists = [sum(map(bool, map(_LIST.fullmatch, cells))) for cells in (texts, labels)]
    if layout.format != "lines" and 2 * max(lists) > len(texts):
        raise layout.fault(line, "a cell holds a whole list; save such data as JSON Lines")
    single = layout.names and names.plain(layout.names[layout.text]) in names.SINGLE
    if options.format == "sentences" or not (options.format or single or grid.delimiter == " "):
        sizes = [(len(t.split()), len(y.split())) for t, y in zip(texts, labels, strict=False) if y]
        several = [words == count for words, count in sizes if max(words, count) > 1]
        prose = table and not options.labels and options.prose == "text"
        if 2 * sum(several) > len(several) or (sizes and options.format):
            layout.row = "words"
        elif options.format or (prose and 2 * sum(t.count(" ") > 1 for t in texts) > len(texts)):
            layout.row = "text"
        if layout.row != "fragment":
            layout.format, layout.sequence = layout.format if table else "tsv", None
            return
    if options.header is None and grid.header is None and len(labels) > 1:
        first, *rest = labels
        odd = first and first not in rest and not is_span_label(first)
        cause = f"no other row has the label {shown(first)}; say whether this row is a header, "
        cause += "with --header or --no-header (header=)"
        if odd and table and (_are_spans(rest) or len(rest) >= 5 * len(set(rest))):
            raise layout.fault(line, cause)
        named = first.istitle() not in map(str.istitle, rest) or names.plain(first) in names.LABEL
        if odd and named and not _are_spans(rest) and len(rest) >= 5 * len(set(rest)):
            layout.warn(line, cause)


def _find_sequences(layout: Layout, grid: Grid, free: list[int]) -> None:
    """A column of ids, by its name or by grouping rows, unless blank rows part them better."""
    plain = [names.plain(name) for name in layout.names or ()]
    runs = {i: _runs(grid.columns[i]) for i in free if _groups_rows(grid.columns[i])}
    sentences = [i for i in names.matches(plain, names.SENTENCE) if i in free]
    usual = [i for i in names.matches(plain, names.SEQUENCE) if i in free]
    # Beside words, a sentence is the sequence. Any other id must group rows to count as one.
    usual += [i for i in sentences if plain[layout.text] in names.WORDS or i in runs]
    not_ids = ("label", "tag", "class", "word", "token")
    others = [
        i for i in runs if plain and plain[i].endswith("id") and not plain[i].startswith(not_ids)
    ]
    settle = f"{option('sequence_column')} settles it"
    if not (usual or others) or layout.format == "conll":
        maybe = [
            i for i in runs if len(runs[i]) > 1 and (layout.format != "conll" or i < layout.text)
        ]
        long = layout.format != "conll" and len(grid.body) > _SUSPICIOUS_LENGTH
        whole = not (grid.breaks or layout.marked or layout.document is not None)
        if whole and (maybe or long) and all(grid.columns[layout.text]):
            which = f"column {maybe[0]}" if maybe else "a column"
            layout.warn(
                None, f"the rows make one sequence; if {which} tells sequences apart, {settle}"
            )
        return
    chosen = usual[0] if usual else max(others, key=lambda index: len(runs[index]))
    starts = _runs(grid.columns[chosen])
    known = starts | (set() if layout.document is None else _runs(grid.columns[layout.document]))
    rivals = [
        i for i in others if runs[i] - known or (not usual and 1 < len(runs[i]) < len(starts))
    ]
    inner = grid.breaks - known if len(grid.breaks) < len(grid.body) - 1 else set()
    by_blanks = inner and starts - {0} <= grid.breaks and (not usual or len(starts) <= 1)
    layout.sequence = None if by_blanks else chosen
    ways = ["blank rows", grid.called(chosen)][:: 1 if by_blanks else -1]
    if rivals or (inner and len(starts) > 1):
        other = grid.called(rivals[0]) if rivals else ways[1]
        line = None if rivals else grid.body[min(inner)][0]
        layout.warn(line, f"sequences are parted by {ways[0]}, not by {other}; {settle}")


def assign_keys(layout: Layout, values: list[Any]) -> None:
    """JSON rows name their own keys. The file as a whole shows its spans, and any rival labels."""
    options, rows = layout.options, [flattened(row) for row in values if isinstance(row, dict)]
    keys = list(dict.fromkeys(key for row in rows for key in row))
    lists = {key: [v for r in rows if isinstance(r.get(key), list) for v in r[key]] for key in keys}

    def find(role: str, usual: tuple[str, ...]) -> list[str]:
        return names.keys_for(keys, getattr(options, role), usual)

    texts = find("text_column", names.TEXT)
    text = next((key for key in texts if lists[key]), texts[0] if texts else None)
    label = next(
        (k for k in find("label_column", names.LABEL) if lists[k][:1] and not is_span(lists[k][0])),
        None,
    )
    if label is None and any(isinstance(row.get(key), str) for key in texts for row in rows):
        text = next(key for key in texts if any(isinstance(row.get(key), str) for row in rows))
        found = [key for key in find("label_column", names.SPANS) if all(map(is_span, lists[key]))]
        found = [key for key in found if any(isinstance(row.get(key), list) for row in rows)]
        label = layout.span_key = next((key for key in found if lists[key]), None) or next(
            (key for key in found if key != "labels"), None
        )
        layout.span_example = max(
            lists.get(label or "", [])[:1000], key=lambda s: len(str(s)), default=None
        )
        if not label:
            text = next((key for key in texts if lists[key]), text)
    elif label is not None and options.label_column is None:
        strings = {key: list(map(str, lists[key])) for key in keys if key != text and lists[key]}
        _best_labels(layout, {key: shown(key) for key in strings}, strings, label)
    used = {
        text: "text",
        label if options.labels else None: "spans" if layout.span_key else "labels",
    }
    used |= dict.fromkeys(find("document_column", names.DOCUMENT)[:1], "documents")
    used |= {
        key: "a feature" for c in options.feature_columns for key in names.keys_for(keys, c, ())
    }
    layout.roles = [f"{role} from {shown(key)}" for key, role in used.items() if key is not None]
    layout.roles += [f"{shown(key)} unread" for key in keys if key not in used and lists[key]]


def _are_spans(values: Values) -> bool:
    """Nine in ten, so that a slip does not hide them."""
    counts = Counter(filter(None, values))
    spans = sum(count for value, count in counts.items() if is_span_label(value))
    return 10 * spans >= 9 * counts.total() > 0


def _runs(ids: Values) -> set[int]:
    """The rows where the id changes. An empty one continues the one above."""
    filled = [(place, value) for place, value in enumerate(ids) if value]
    return {
        place for (_, before), (place, value) in pairwise([(0, ""), *filled]) if value != before
    }


def _groups_rows(ids: Values) -> bool:
    """Some ids cover several rows in a stretch, and few come back later."""
    return 0 < len(_runs(ids)) < min(len(ids), 1.5 * len(set(ids) - {""}) + 1)


def _repeats(values: Values) -> bool:
    return len(values) > 3 and 3 * len(_runs(values)) <= 2 * len(values)


def _not_words(values: Values) -> bool:
    """Numbers, such as 7 or 3-12, or names that stay the same from row to row."""
    numbers = all(re.fullmatch(r"[0-9]+([-._:][0-9]+)*", value) for value in set(values))
    return (numbers and len(values) > 2) or _repeats(values)
