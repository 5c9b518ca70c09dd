"""Trains and saves a labeler whose spans nest: a flat outer model, and an inner one."""

import warnings
from bisect import bisect_left
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

import numpy as np

from ..errors import InputError
from ..files.storage import Arrays, Folder
from ..tagger.inner import InnerModel, span_words
from ..tagger.outcomes import checked_labels, document_numbers
from ..text.nesting import checked_spans, iob2_labels, layers
from ..text.sequences import Fragments, Groups, as_sequences
from ..text.spans import Span, SpanLabels

if TYPE_CHECKING:
    from .labeler import Labeler

Outer = TypeVar("Outer", bound="Labeler")

MOST_DEPTH = 32  # Tagging takes a pass for each layer.
_PREFIX = "inner."


def fit_nested(
    outer: Outer,
    fragments: Fragments,
    spans: Any,
    labels: Any,
    groups: Groups,
    dev: Any,
    weights: Any,
) -> Outer:
    """`Labeler.fit`, given spans."""
    train, held = Layered(fragments, spans, labels), None
    if isinstance(dev, tuple | list) and len(dev) in (2, 3):
        try:
            held = Layered(*dev[:2])
        except InputError as error:
            raise InputError(f"dev: {error}") from None
        dev = held.sequences, held.labels, *dev[2:]
    owners = document_numbers(groups, len(train.sequences))
    words, names, sequences = train.inner(train.depth)
    inner_labels = sorted(set().union(*names))
    # The outer labeler changes only once both are trained.
    fitted = type(outer)(**outer.get_params())._fit_layer(
        train.sequences,
        train.labels,
        None if groups is None else owners,
        dev,
        weights,
        inner_labels,
    )
    if train.depth:
        # A span alone is too little context for a network.
        encoder = None if outer._has_network else outer.encoder
        inner = type(outer)(**outer.get_params())
        inner.set_params(encoder=encoder, rules=None, scheme="iob2", unit=fitted.unit_)
        inner_dev = held.inner(train.depth)[:2] if held else None
        inner._fit_layer(
            words,
            names,
            [owners[index] for index in sequences],
            inner_dev if inner_dev and inner_dev[0] else None,
            None if weights is None else np.asarray(weights, float)[sequences],
        )
        fitted._inner = InnerModel(inner, train.depth)
        fitted._pipeline(None)  # It checks each rule against the layers that it can hold in.
    vars(outer).update(vars(fitted))
    return outer


def pack_inner(inner: InnerModel, outer: Arrays) -> tuple[dict[str, Any], Arrays]:
    """Its config, and the arrays of both. Those that they share, such as vectors, are kept once."""
    config, own = cast("Labeler", inner.tagger)._pack()
    shared = [name for name in own if name in outer and _same(own[name], outer[name])]
    arrays = outer | {_PREFIX + name: own[name] for name in own if name not in shared}
    return config | {"depth": inner.depth, "shared": shared}, arrays


def unpack_inner(
    kind: type["Labeler"], config: dict[str, Any], arrays: Arrays, folder: Folder
) -> InnerModel:
    """Raises what `storage.reading` reports as damage."""
    if type(config["depth"]) is not int or not 0 < config["depth"] < MOST_DEPTH:
        raise ValueError("the depth of its spans is not valid")
    own = {name: arrays[name] for name in config["shared"]}
    own |= {name.removeprefix(_PREFIX): a for name, a in arrays.items() if name.startswith(_PREFIX)}
    return InnerModel(kind._unpack(config, own, folder, None, None), config["depth"])


def _same(first: Any, second: Any) -> bool:
    return bool(first.dtype == second.dtype and np.array_equal(first, second))


class InnerExamples(NamedTuple):
    """For each span, its words, the labels of the spans directly in it, and its sequence."""

    words: list[list[dict[str, Any]]]
    labels: list[list[str]]
    owners: list[int]


class Layered:
    """Sequences and the layers of their spans. `depth` counts the layers below the outer one.

    Any `labels` that are given too must mark the outer layer; they may leave some of it unknown.
    """

    def __init__(self, fragments: Fragments, spans: Any, labels: Any = None) -> None:
        self.sequences = as_sequences(fragments)
        found = [layers(own) for own in checked_spans(spans, self.sequences)]
        self._layers = [own for own, _ in found]
        self.depth = max([1, *map(len, self._layers)]) - 1
        if self.depth >= MOST_DEPTH:
            raise InputError(f"spans nest {self.depth + 1} deep, and the limit is {MOST_DEPTH}")
        outer = [own[0] if own else [] for own in self._layers]
        if labels is not None:
            self.labels = checked_labels(labels, self.sequences)
            _check_agreement(self.labels, outer)
            return
        self.labels = [[*row] for row in map(iob2_labels, outer, map(len, self.sequences))]
        crossing = [f"{s} in spans[{i}]" for i, (_, own) in enumerate(found) for s in own]
        if crossing:
            warnings.warn(
                f"spans that cross a longer or earlier one are left out, {len(crossing):,} in all: "
                + ", ".join(crossing[:5])
                + ", ..." * (len(crossing) > 5),
                stacklevel=4,
            )

    def inner(self, depth: int) -> InnerExamples:
        """Of the spans in the first `depth` layers."""
        found = InnerExamples([], [], [])
        for owner, (words, own) in enumerate(zip(self.sequences, self._layers, strict=True)):
            layer: list[tuple[tuple[int, int, str], tuple[str, ...]]]
            layer = [(span, (span[2],)) for span in own[0]] if own else []
            for below in [*own[1:], []][:depth]:
                parents, layer = layer, []
                for (start, stop, _), around in parents:
                    children = below[bisect_left(below, (start,)) : bisect_left(below, (stop,))]
                    layer += [(span, (*around, span[2])) for span in children]
                    moved = [(a - start, b - start, kind) for a, b, kind in children]
                    found.words.append(span_words(words[start:stop], around))
                    found.labels.append(iob2_labels(moved, stop - start))
                    found.owners.append(owner)
        return found


def _check_agreement(labels: Sequence[Sequence[str | None]], outer: list[list[Span]]) -> None:
    reader = SpanLabels({name for row in labels for name in row if name is not None})
    for index, (row, spans) in enumerate(zip(labels, outer, strict=True)):
        if None not in row and reader.spans(row) != spans:
            raise InputError(
                f"labels[{index}] does not mark the outer layer of spans[{index}]; "
                "give either labels or spans"
            )
