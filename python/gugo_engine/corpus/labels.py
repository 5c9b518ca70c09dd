"""The checks on labels that take a whole file, whatever its format."""

import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator

from ..text.spans import SpanLabels, is_span_label, prefix_of, usual
from .records import Layout, Record, option, shown

_INTEGER = re.compile(r"(-?[0-9]{1,9})(\.0)?")
_UNKNOWN = "-100"  # What torch and Hugging Face give a fragment that has no label.
_RARE = 20  # A slip is at least this many times rarer than what was meant.


def checked(records: Iterable[Record], layout: Layout) -> Iterator[Record]:
    """Clean and name the labels. A file labels every fragment or none, and doubts are told."""
    names: dict[str | None, str | None] = {None: None}
    lines: dict[str | None, int] = {}  # Where each label first stands.
    counts: Counter[str | None] = Counter()
    doubts: dict[str, list[str]] = {}
    for record in records:
        labels = [""] * len(record.fragments) if record.labels is None else record.labels
        if len(labels) != len(record.fragments):
            cause = f"{len(record.fragments)} fragments, but {len(labels)} labels"
            raise layout.fault(record.line, cause)
        for label in sorted(set(labels) - names.keys(), key=labels.index):
            line = record.lines[labels.index(label)] if record.lines else record.line
            names[label] = cleaned(label, layout, line)
            lines.setdefault(names[label], line)
        if "" in lines and len(lines) > 1:
            labeled = next(line for label, line in lines.items() if label != "")
            raise layout.fault(lines[""], f"a label is missing, though line {labeled} is labeled")
        record.labels = None if "" in lines else [names[label] for label in labels]
        counts.update(record.labels or ())
        for kind, case in record.doubts:
            doubts.setdefault(kind, []).append(f"{case} on line {record.line}")
        yield record
    for kind, cases in doubts.items():
        layout.warn(None, f"{kind}: {', '.join(cases[:3])} ({len(cases):,} in all)")
    known = {label: count for label, count in counts.items() if label is not None}
    for label, doubt in list(_strays(known))[:5]:
        first = lines[label] == layout.start and counts[label] == 1
        if not (first and layout.options.header is False) and label != "_":  # CoNLL-U's blank.
            header = f", or give {option('header')} if this row is one" * first
            layout.warn(lines[label], f"the label {shown(label)} {doubt}{header}")
    listed = layout.format == "jsonl" or layout.row == "words"
    numbers = known and all(map(str.isdigit, known)) and not layout.options.label_names
    if numbers and (None in counts or (listed and len(known) > 2)):  # 0 and 1 may be just that.
        layout.warn(None, "the labels are numbers, and are read as whole classes", "label_names")


def cleaned(label: str, layout: Layout, line: int) -> str | None:
    """Labels that look the same are the same class."""
    label, names = unicodedata.normalize("NFC", label.strip()), layout.options.label_names
    number = _INTEGER.fullmatch(label)
    if number and number[1] == _UNKNOWN:
        return None
    if number and names and not 0 <= int(number[1]) < len(names):
        cause = f"the label is {label}, but {option('label_names')} names 0 to {len(names) - 1}"
        raise layout.fault(line, cause)
    return names[int(number[1])] if number and names else sys.intern(label)


def _strays(counts: dict[str, int]) -> Iterator[tuple[str, str]]:
    """Labels that look like slips, each with the reason."""
    marks = dict(zip(counts, usual(list(counts)), strict=True))
    spans = Counter({label: count for label, count in counts.items() if is_span_label(label)})
    strays = set(SpanLabels(counts).strays)
    if any(mark[:2] == "B-" for mark in spans) and 4 * spans.total() >= 3 * sum(counts.values()):
        strays |= {label for label in counts if marks[label] != "O" and not prefix_of(marks[label])}
    openings = sum(count for label, count in counts.items() if prefix_of(marks[label]) == "B")
    inner = sum(count for label, count in counts.items() if prefix_of(marks[label]) == "I")
    alike, known = dict[str, str](), set(marks.values())
    for label in sorted(counts, key=counts.__getitem__, reverse=True):
        mark, words = marks[label], label.split()
        bare = re.sub(r"(?<=\w\w)[.,;]$", "", unicodedata.normalize("NFKC", mark))
        commonest = alike.setdefault(bare.casefold().replace("0", "o"), label)
        unopened = mark[:2] == "I-" and 4 * openings > inner and f"B{mark[1:]}" not in known
        if len(words) > 1 and (is_span_label(words[-1]) or set(words) <= counts.keys()):
            mend = f"{option('format sentences')} or {option('label_column')}"
            yield label, f"holds a space, and looks like several; see {mend}"
        elif label in strays:
            yield label, "is no span label, as the others are, so it marks no span; mend it"
        elif label != commonest and (len(bare) > 2 or _RARE * counts[label] <= counts[commonest]):
            yield label, f"is nearly the commoner {shown(commonest)}; mend it"
        elif unopened and _RARE * counts[label] <= openings:
            yield label, "continues a type of span that nothing opens; mend it"
