"""Which keys of a JSON file hold its text, its labels or its spans."""

import contextlib
from collections.abc import Iterable
from typing import Any

from ..errors import InputError
from . import exports, names
from .exports import JsonObject
from .offsets import UNITS, Counting, Marked, find_counting
from .records import Layout, shown
from .roles import best_labels

Lists = dict[str, list[Any]]  # For each key that holds lists, the items of them all.


def assign_keys(layout: Layout, values: Iterable[tuple[int, Any]]) -> None:
    """Each row may name its own keys, but only the whole file shows what its lists hold."""
    options, values = layout.options, list(values)
    if options.labels:
        values, layout.left_out = exports.accepted(values)
    rows = [(n, row) for n, value in values if isinstance(row := exports.flattened(value), dict)]
    keys = list(dict.fromkeys(key for _, row in rows for key in row))
    lists: Lists = {}
    for _, row in rows:
        for key, value in row.items():
            if isinstance(value, list):
                lists.setdefault(key, []).extend(value)

    texts = names.keys_for(keys, options.text_column, names.TEXT)
    tokens = next((key for key in texts if str in map(type, lists.get(key, ()))), None)
    running = next((key for key in texts if key not in lists), None)
    text = tokens or running or next(iter(texts), None)
    others = {key: items for key, items in lists.items() if key not in texts}
    layout.label_key = _label_key(layout, others, tokens is not None)
    if layout.label_key is None:
        layout.span_key = _span_key(layout, others, any(exports.is_task(row) for _, row in rows))
    if layout.span_key is not None:
        running = _annotated_text(layout, lists[layout.span_key], keys) or running
        known = any(exports.counts_characters(value) for _, value in values)
        counting = _counting(layout, rows, running, tokens, known)
        text = layout.text_key = (tokens if counting.unit == "tokens" else None) or running or text
        layout.offsets = str(counting)

    label = layout.span_key or layout.label_key
    label = label or next(iter(names.keys_for(keys, options.label_column, names.LABEL)), None)
    document = next(iter(names.keys_for(keys, options.document_column, names.DOCUMENT)), None)
    features = [key for name in options.feature_columns for key in names.keys_for(keys, name, ())]
    unread = [key for key in lists if key != "spans" or layout.label_key is None]
    layout.describe({"text": text, "labels": label, "documents": document}, features, unread)
    if options.labels and layout.offsets != str(Counting()):
        layout.roles.append(f"offsets in {layout.offsets}")


def _label_key(layout: Layout, lists: Lists, has_tokens: bool) -> str | None:
    """The key with a label for each fragment."""
    given = layout.options.label_column
    flat = {key: items for key, items in lists.items() if items and not exports.is_span(items[0])}
    label = next(iter(names.keys_for(list(flat), given, names.LABEL)), None)
    if given is not None:
        return label
    strings = {key: [item for item in flat[key] if isinstance(item, str)] for key in flat}
    # Beside spans, a list of strings under "label" or "tags" holds the classes of the whole text.
    spanned = any(items and all(map(exports.is_labeled_span, items)) for items in lists.values())
    return None if spanned and not has_tokens else best_labels(layout, strings, label)


def _span_key(layout: Layout, lists: Lists, tasks: bool) -> str | None:
    """The key with spans. A model's predictions are never gold unless the user names them."""
    given = layout.options.label_column
    usual = ("annotations", "completions") if tasks else names.SPANS + names.LABEL
    named = names.keys_for(list(lists), given, dict.fromkeys(usual))
    named = [key for key in named if all(map(exports.is_span, lists[key]))]
    found = [key for key in named if lists[key]]
    if given is None and not (tasks and named):
        labeled = (key for key in lists if lists[key] and key not in (*found, "predictions"))
        found += [key for key in labeled if all(map(exports.is_labeled_span, lists[key]))]
    if len(found) > 1 and layout.options.labels:
        doubt = f"the spans are {shown(found[0])}, but {shown(found[1])} may be meant"
        layout.warn(None, doubt, "label_column")
    key = next(iter(found + [key for key in named if key != "labels"]), None)
    if key is not None:
        layout.span_example = next(iter(lists[key]), None)
    return key


def _annotated_text(layout: Layout, items: list[Any], keys: list[str]) -> str | None:
    """The key of the text that Label Studio's spans lie in, since a task may show several."""
    annotations = (item for item in items if isinstance(item, dict))
    regions = {str(r.get("to_name")): r for each in annotations for r in exports.regions_of(each)}
    given = names.keys_for(keys, layout.options.text_column, ())
    if len(regions) > 1:
        if not (given and given[0] in regions):
            cause = f"the spans lie in several texts, {shown(list(regions))}, and one can be read"
            raise layout.fault(None, cause, "text_column")
        layout.target = given[0]
    if not regions:
        return None
    target = layout.target or next(iter(regions))
    layout.span_example = {key: v for key, v in regions[target].items() if key.endswith("_name")}
    return target if target in keys and not given else None


def _counting(
    layout: Layout,
    rows: list[tuple[int, JsonObject]],
    running: str | None,
    tokens: str | None,
    known: bool,
) -> Counting:
    """What the user says that the offsets count, or else what the rows all say, or else show."""
    stated = {row["offsets"] if isinstance(row.get("offsets"), str) else "" for _, row in rows}
    if layout.options.offsets or (len(stated) == 1 and stated <= set(UNITS)):
        return Counting.parse(layout.options.offsets or stated.pop())
    # Input to be labeled keeps its way of counting if that is clear, but its spans do not matter.
    with contextlib.suppress(*() if layout.options.labels else (InputError,)):
        marked = []
        for line, row in rows if running else ():
            text, words = row.get(running or ""), row.get(tokens or "")
            text = text if isinstance(text, str) else None
            words = list(map(str, words)) if isinstance(words, list) else None
            marked.append(Marked(line, exports.annotation_of(row, line, layout).marks, text, words))
        if any(row.marks for row in marked):
            return find_counting(marked, layout, known and not tokens)
    return Counting("tokens" if tokens else "characters")
