"""Which column holds the text, the labels and the ids, and what casts doubt on that."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

from ..text.spans import is_span_label
from . import names
from .cells import Row
from .records import Column, Layout, is_count, shown

ByColumn = list[Sequence[str]]
Breaks = dict[int, int]  # The rows that follow a blank one, and their lines.

ROLES = ("text_column", "label_column", "sequence_column", "document_column")
_JOINED = r"([OBI](-[^,]+)?, ?)+[OBI](-[^,]+)?"  # Span labels with commas between.
_LIST = re.compile(r"""(?s)\[\s*(['"{\[].*['"}\]]|-?\d+([,\s]+-?\d+)+)\s*\]|""" + _JOINED)
_NUMBER = re.compile(r"[0-9]+([-._:][0-9]+)*")
_DECIMAL = re.compile(r"-?[0-9]*\.[0-9]+")
_ID = re.compile(r"(?!label|tag|class|word|token).*id")
_SUSPICIOUS_LENGTH = 1000  # Rows of a table in one sequence.
_FEW_ROWS = 10  # So many sequences may all have just one fragment by chance.
is_tag = re.compile(r"[A-Z][A-Z0-9_$|+-]*").fullmatch


def assign_roles(layout: Layout, rows: list[Row], blank: set[int]) -> None:
    """The columns that the options name; for the rest, by their names, places or values."""
    options, width = layout.options, layout.width
    columns: ByColumn = [[row[i] if i < len(row) else "" for _, row in rows] for i in range(width)]
    breaks = {place: line for place, (line, _) in enumerate(rows) if place and line - 1 in blank}
    first = layout.names or rows[0][1]
    layout.last_cells = frozenset(columns[-1] if layout.delimiter == "\t" else ())
    given = [_given(layout, first, role, getattr(options, role)) for role in ROLES]
    text, layout.label, layout.sequence, layout.document = given
    for column in options.feature_columns:
        layout.features[str(column)] = place = _given(layout, first, "feature_columns", column) or 0
        if options.labels and share(_DECIMAL.fullmatch, columns[place]) > 0.9:
            layout.warn(None, f"{layout.called(place)} is read as text; only JSON gives numbers")
    free = [index for index in range(width) if index not in (*given, *layout.features.values())]
    if not layout.table:
        text = _by_place(layout, columns, free, breaks) if text is None and free else text
        if layout.label is None and width - 1 in free and width - 1 != text:
            layout.label = width - 1
    elif layout.names:
        text = _by_name(layout, columns, names.TEXT, free) if text is None else text
        if layout.label is None:
            layout.label = _by_name(layout, columns, names.LABEL, free)
        if layout.document is None:
            layout.document = _by_name(layout, columns, names.DOCUMENT, free)
    elif text is None:
        text = _by_values(layout, columns, [index for index in free if any(columns[index])])
    if text is None:
        raise layout.fault(layout.start, f"cannot tell the columns from {shown(first)}", *ROLES[:2])
    if text in (layout.label, layout.sequence, layout.document):
        raise layout.fault(None, f"column {text} cannot hold the text and something else")
    layout.text, others = text, [index for index in free if index != text]
    if options.label_column is None:
        rivals = {i: columns[i] for i in range(width) if i in others or i == layout.label}
        layout.label = best_labels(layout, rivals, layout.label)
    if rows:
        _check_cells(layout, columns, rows[0][0])
    if layout.row == "fragment" and layout.sequence is None:
        ids = [i for i in others if i != layout.label and (layout.table or i < text)]
        _find_sequences(layout, columns, ids, breaks)
    roles = {"text": text, "labels": layout.label, "sequences": layout.sequence}
    roles |= {"places in sequences": layout.counter}
    filled = [index for index in range(width) if any(columns[index])]
    layout.describe(roles | {"documents": layout.document}, layout.features.values(), filled)


def _given(layout: Layout, first: Sequence[str], role: str, column: Column | None) -> int | None:
    if not isinstance(column, str):
        return None if column is None else layout.column(role, column)
    places = names.named(first, column) if layout.names else []
    if len(places) > 1:
        raise layout.fault(layout.start, f"two columns are {shown(column)}; give a number, from 0")
    if not places and (role != "label_column" or layout.options.labels):
        raise layout.fault(layout.start, f"no column {shown(column)} among {shown(first)}", role)
    return places[0] if places else None


def _by_name(
    layout: Layout, columns: ByColumn, usual: Sequence[str], free: list[int]
) -> int | None:
    """Take the likeliest column out of `free`. One that numbers the words is not the words."""
    cells = layout.names or []
    places = [place for place in names.matches(cells, usual) if place in free]
    if len(places) > 1 and names.plain(cells[places[0]]) == names.plain(cells[places[1]]):
        cause = f"two columns are {shown(cells[places[0]])}; name one by its number, from 0"
        raise layout.fault(layout.start, cause)
    places.sort(key=lambda place: usual is names.TEXT and all(map(str.isdigit, columns[place])))
    return free.pop(free.index(places[0])) if places else None


def _by_values(layout: Layout, columns: ByColumn, free: list[int]) -> int | None:
    """Without a header, the text is the only column left, or the one beside the obvious labels."""
    for text, label in (free, free[::-1]) if len(free) == 2 and layout.label is None else ():
        words, labels = set(columns[text]) - {""}, set(columns[label]) - {""}
        few = 3 * len(labels) <= len(words) and not all(map(str.isdigit, labels))  # Or they be ids.
        if (few or _are_spans(columns[label])) and not _are_spans(words):
            layout.label = label
            return text
    return free[0] if len(free) == 1 else None


def _by_place(layout: Layout, columns: ByColumn, free: list[int], breaks: Breaks) -> int:
    """In CoNLL, the word comes first, after any numbers and ids, and the label last."""
    first = columns[free[0]]
    if layout.label is None and first and len(free) > 1 and free[-1] == len(columns) - 1:
        _check_order(layout, [columns[index] for index in free])
        free = free[:-1]
    wordy = (i for i in free if len(first) < 3 or not all(map(_NUMBER.fullmatch, columns[i])))
    text = next((i for i in wordy if len(free) == 1 or not _repeats(columns[i])), free[-1])
    if text != free[0]:
        ids = {i: len(_runs(columns[i])) for i in free if i < text and _repeats(columns[i])}
        doubt = f"column {free[0]} counts or names the rows, so the words are column {text}"
        if layout.sequence is None and not breaks and max(ids.values(), default=0) > 1:
            layout.sequence = max(ids, key=ids.__getitem__)
            doubt += f", and column {layout.sequence} parts the sequences"
        layout.warn(None, doubt, "text_column", "sequence_column")
    return text


def _check_order(layout: Layout, columns: ByColumn) -> None:
    """Whether the words of CoNLL columns do come first, and the labels last."""
    first, second, last = columns[0], columns[1], columns[-1]
    doubt, kinds = "the first column looks like labels, not text", set(first)
    spans = all(map(is_span_label, kinds)) and "-" in "".join(kinds) and not _are_spans(last)
    pairs = zip(first, last, strict=True) if " " in "".join(set(last)) else ()
    if spans or 2 * sum(y.count(" ") > max(2, x.count(" ")) for x, y in pairs) > len(first):
        raise layout.fault(None, doubt, *ROLES[:2])
    same = map(str.__eq__, map(str.lower, first), map(str.lower, last))
    if len(set(last)) > max(20, 3 * len(kinds), len(last) / 3):
        layout.warn(None, doubt, *ROLES[:2])
    elif share(is_tag, first) > 0.7 > share(is_tag, second) and len(kinds) <= len(set(second)):
        layout.warn(None, "the first column looks like tags, and the second like words", *ROLES[:2])
    elif len(columns) > 2 and 2 * sum(same) > len(first):
        layout.warn(None, "the last column looks like words, not labels", *ROLES[:2])


def best_labels(layout: Layout, columns: Mapping[Any, Sequence[str]], label: Any) -> Any:
    """`label`, unless it holds no tags and another holds span labels. A rival is named."""
    marks = {key: Counter(values) for key, values in columns.items() if _are_spans(values)}
    rivals = [key for key in marks if key != label and marks[key].keys() - {"O", "B", "I", ""}]
    if label in marks:  # Nested spans stand in a last column that is nearly all O.
        own = marks[label].keys() - {"O"}
        counts = {key: sum(marks[key][mark] for mark in own) for key in marks}
        empty = not own and marks[label]["O"] >= 40  # Too many for that to be chance.
        rivals = [key for key in rivals if empty or counts[key] > 3 * counts[label]]
    if not rivals or label is None:
        return rivals[-1] if rivals else label
    stays = layout.format != "conll" or share(is_tag, columns[label]) > 0.5
    label, other = (label, rivals[-1]) if stays else (rivals[-1], label)
    if layout.options.labels:
        doubt = f"the labels are {layout.called(label)}, but {layout.called(other)} may be meant"
        layout.warn(None, doubt, "label_column")
    return label


def _check_cells(layout: Layout, columns: ByColumn, line: int) -> None:
    """Whether a row holds a fragment or a sentence."""
    options = layout.options
    texts, labels = columns[layout.text], [] if layout.label is None else columns[layout.label]
    if layout.table and len(texts) > 1 and not any(texts):
        raise layout.fault(line, f"column {layout.text} should hold the text, but is empty")
    read = [] if layout.format == "lines" else [texts, labels] if options.labels else [texts]
    if any(share(_LIST.fullmatch, filter("[]".__ne__, cells)) > 0.5 for cells in read):
        raise layout.fault(line, "a cell holds a whole list; save such data as JSON Lines")
    single = layout.names and names.plain(layout.names[layout.text]) in names.SINGLE
    if options.format == "sentences" or not (options.format or single or layout.delimiter == " "):
        pairs = [(t, y) for t, y in zip(texts, labels, strict=False) if y and " " in t + y]
        prose = layout.format != "lines" and not options.labels and options.prose == "text"
        if share(lambda p: len(p[0].split()) == len(p[1].split()), pairs) > 0.5:
            layout.row = "words"
        elif options.format or (prose and share(lambda text: text.count(" ") > 1, texts) > 0.5):
            layout.row = "words" if options.labels and any(labels) else "text"
    if layout.row != "fragment":
        layout.format, layout.sequence = "csv", None
        layout.start = layout.start if layout.names else 0  # A sentence may start with #.
    elif options.header is None and not layout.names and len(labels) > 1:
        _check_first_label(layout, labels, line)


def _check_first_label(layout: Layout, labels: Sequence[str], line: int) -> None:
    """A label that only the first row has may be a column's name."""
    first, rest = labels[0], set(labels[1:])
    if not first or first in rest or is_span_label(first):
        return
    doubt = f"no other row has the label {shown(first)}, so this may be a header"
    few = len(labels) > 5 * len(rest)
    if layout.table and (few or _are_spans(rest)):
        raise layout.fault(line, doubt, "header")
    unlike = first.istitle() not in map(str.istitle, rest) or names.plain(first) in names.LABEL
    if few and unlike and not _are_spans(labels):  # Among those it is told as a stray.
        layout.warn(line, doubt, "header")


def _find_sequences(layout: Layout, columns: ByColumn, free: list[int], breaks: Breaks) -> None:
    """A column of ids, by its name or by grouping rows, unless blank rows part them better."""
    texts = columns[layout.text]
    plain = [names.plain(name) for name in layout.names or ()] if layout.table else []
    runs = {index: _runs(columns[index]) for index in free}
    counter = next((i for i in free if plain and _counts_fragments(columns[i])), None)
    # Ids group rows if some cover several in a stretch, and few come back later.
    most = {i: min(len(texts), 1.5 * len(set(columns[i]) - {""}) + 1) for i in free}
    ids = [i for i in free if 0 < len(runs[i]) < most[i]]
    # Beside words, a sentence is the sequence. Any other id must group rows to count as one.
    sentences = free if plain and plain[layout.text] in names.WORDS else ids
    usual = [i for i in names.matches(plain, names.SEQUENCE) if i in free]
    usual += [i for i in names.matches(plain, names.SENTENCE) if i in sentences]
    others = [i for i in ids if plain and _ID.fullmatch(plain[i])]
    # Whatever its name, a column that changes on nearly every row numbers the fragments.
    lone = {i for i in usual if len(runs[i]) > max(_FEW_ROWS, 0.9 * len(texts))} | {counter}
    if layout.own:
        counter = None
    elif breaks or layout.document is not None or counter is not None or {*others, *usual} - lone:
        usual, others = ([i for i in each if i not in lone] for each in (usual, others))
    elif usual:
        doubt = f"each row is a sequence, since {layout.called(usual[0])} changes on each"
        layout.warn(None, doubt, "sequence_column")
    if not (usual or others):
        if counter is not None and not breaks:
            layout.counter = counter
            return
        which = [f"column {i}" for i in ids if len(runs[i]) > 1]
        which += ["a column"] * (layout.table and len(texts) > _SUSPICIOUS_LENGTH)
        if which and all(texts) and not (breaks or layout.marked or layout.document is not None):
            doubt = f"the rows make one sequence; that is wrong if {which[0]} tells sequences apart"
            layout.warn(None, doubt, "sequence_column")
        return
    chosen = usual[0] if usual else max(others, key=lambda i: (_repeats(columns[i]), len(runs[i])))
    starts = runs[chosen]
    known = starts if layout.document is None else starts | _runs(columns[layout.document])
    # A rival id parts rows that the chosen one joins or, if neither has a usual name, the reverse.
    rivals = [i for i in others if runs[i] - known]
    rivals += [] if usual else [i for i in others if 1 < len(runs[i]) < len(starts)]
    # Blank rows inside an id's stretch win if they part all that it does, unless every row has one.
    inner = breaks.keys() - known if len(breaks) < len(texts) - 1 else set()
    by_blanks = inner and starts <= {0, *breaks} and (not usual or len(starts) <= 1)
    layout.sequence, called = None if by_blanks else chosen, layout.called(chosen)
    used, other = ("blank rows", called) if by_blanks else (called, "blank rows")
    if rivals or (inner and len(starts) > 1):
        line, other = (None, layout.called(rivals[0])) if rivals else (breaks[min(inner)], other)
        layout.warn(line, f"sequences are parted by {used}, not by {other}", "sequence_column")


def share(test: Callable[[Any], object], values: Iterable[Any]) -> float:
    """The share of the values that pass. Each distinct one is tested once."""
    counts = Counter(values)
    return sum(count for value, count in counts.items() if test(value)) / max(counts.total(), 1)


def _are_spans(values: Iterable[str]) -> bool:
    """Nine in ten, so that a slip does not hide them. A cell may hold a whole sentence's."""
    return share(lambda cell: is_span_label(cell.split(" ")[0]), filter(None, values)) >= 0.9


def _runs(ids: Sequence[str]) -> set[int]:
    """The rows where the id changes. An empty one continues the one above."""
    last = ""
    return {place for place, value in enumerate(ids) if value and last != (last := value)}


def _counts_fragments(values: Sequence[str]) -> bool:
    """Whether the numbers go up by one, except where they start again, as they do somewhere."""
    if not all(map(is_count, values)) or len(set(values)) == len(values):
        return False
    numbers = list(map(int, values))
    first, steps = min(numbers), [after - before for before, after in pairwise(numbers)]
    orderly = all(step == 1 or n == first for step, n in zip(steps, numbers[1:], strict=True))
    return orderly and min(steps) < 0 and steps.count(1) > 2 * steps.count(0)


def _repeats(values: Sequence[str]) -> bool:
    """Words seldom repeat the one above, and ids do on a third of the rows or more."""
    return len(values) > 3 and 3 * len(_runs(values)) <= 2 * len(values)
