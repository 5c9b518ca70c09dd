"""Spans inside spans. One model labels the words of each span as a sequence of their own.

It is told the types of the spans around those words, and is applied again to each span that it
finds. So an inner span cannot leave its outer one, and the outer layer is a flat model's.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, TypeGuard

from ..errors import GugoError, InputError
from ..rules.base import Rule
from ..rules.collection import Rules, extended
from ..rules.inside import InsideRule
from ..rules.span import SpanRule
from ..text.document import RawText
from ..text.sequences import Featured, as_sequences
from ..text.spans import span_labels
from .decoding import Decoder
from .pipeline import Pipeline
from .results import tagged_sequences
from .tagged import Span, Tagged, span_of

if TYPE_CHECKING:
    from .tagger import Tagger


class InnerModel(NamedTuple):
    """`tagger` labels `span_words`, down to `depth` layers below the outer one."""

    tagger: "Tagger"
    depth: int

    def under(self, outer: Sequence[str], rule_sets: Sequence[Rules]) -> "InnerLayers":
        return InnerLayers(self, outer, rule_sets)


def span_words(words: Sequence[str], around: Sequence[str]) -> list[dict[str, Any]]:
    """One span's words as feature dicts. `around` has its type, after those of its outer spans.

    A chain is linear, so the span's type is paired with each word and with its place.
    """
    kind, last = around[-1], len(words) - 1
    return [
        {
            **(word.features if isinstance(word, Featured) else {"text": word}),
            "inside": " / ".join(around),
            "inside, at": f"{kind} {_PLACES[position == 0, position == last]}",
            "inside, word": f"{kind} {word.lower()}",
            "inside, ending": f"{kind} {word[-3:].lower()}",
        }
        for position, word in enumerate(words)
    ]


_PLACES = {
    (True, True): "whole",
    (True, False): "start",
    (False, False): "middle",
    (False, True): "end",
}


class _Found(NamedTuple):
    """A span of result number `owner`. `path` is its place among its siblings, at each depth."""

    owner: int
    span: Span
    path: tuple[int, ...]
    around: tuple[Span, ...]  # The spans that hold it, from the outermost, and then itself.


class InnerLayers:
    """An inner model under one call's rules. `[[span]]` and `[[inside]]` hold at every depth.

    `outer_rules` are those for the outer layer, whose labels are `outer`.
    """

    def __init__(self, model: InnerModel, outer: Sequence[str], rule_sets: Sequence[Rules]) -> None:
        self._model, self._rule_sets = model, rule_sets
        inner = model.tagger.classes_
        self._types = set(span_labels(tuple(inner)).type_names)
        inner_only = self._types.difference(span_labels(tuple(outer)).type_names)
        for rules in rule_sets:
            rules.check(list(dict.fromkeys([*outer, *inner])))
        self.outer_rules = tuple(
            rules.only(lambda rule: not _holds_at_every_depth(rule) or rule.type not in inner_only)
            for rules in rule_sets
        )
        try:
            extended(self.outer_rules, outer)
        except InputError as error:
            raise InputError(
                f"{error}. Only [[span]] and [[inside]] can name a type that is always nested"
            ) from None
        self._pipelines: dict[frozenset[str], Pipeline] = {}

    def added(
        self,
        results: Sequence[Tagged | GugoError],
        raws: Sequence[RawText | None],
        outer: Decoder,
        confidence: bool,
    ) -> list[Tagged | GugoError]:
        """`results` with spans of every depth. One whose inner rules cannot hold is an error.

        A `probability` becomes that of all depths, and a span's confidence includes its parent's.
        """
        asked = confidence or any(isinstance(each, Tagged) and each.n_best for each in results)
        found = self._added(results, raws, outer, asked)
        for number, result in enumerate(found):
            if isinstance(result, Tagged) and result.n_best:
                texts = [raws[number]] * len(result.n_best)
                others = self._added(result.n_best, texts, outer, True)
                legal = [each for each in others if isinstance(each, Tagged)]
                legal[1:] = sorted(legal[1:], key=lambda each: -(each.probability or 0))
                found[number] = replace(result, n_best=legal)
        return found

    def _added(
        self,
        results: Sequence[Tagged | GugoError],
        raws: Sequence[RawText | None],
        outer: Decoder,
        confidence: bool,
    ) -> list[Tagged | GugoError]:
        found = list(results)
        layer = [
            _Found(owner, span, (place,), (span,))
            for owner, result in enumerate(results)
            if isinstance(result, Tagged)
            for place, span in enumerate(result.spans or ())
        ]
        every = list(layer)
        for _ in range(self._model.depth):
            layer = list(self._next_layer(layer, found, raws, outer, confidence))
            every += layer
        spans: list[list[Span]] = [[] for _ in results]
        numbers: dict[tuple[int, ...], int] = {}
        for owner, span, path, _ in sorted(every, key=lambda each: (each.owner, each.path)):
            numbers[path] = len(spans[owner])
            spans[owner].append(replace(span, parent=numbers[path[:-1]]) if path[1:] else span)
        return [
            replace(result, spans=own) if isinstance(result, Tagged) else result
            for result, own in zip(found, spans, strict=True)
        ]

    def _next_layer(
        self,
        layer: Iterable[_Found],
        found: list[Tagged | GugoError],
        raws: Sequence[RawText | None],
        outer: Decoder,
        confidence: bool,
    ) -> Iterator[_Found]:
        """The spans directly inside those of `layer`. An error replaces its result in `found`."""
        words = [each.fragments if isinstance(each, Tagged) else [] for each in found]
        layer = [each for each in layer if isinstance(found[each.owner], Tagged)]
        by_pipeline: dict[Pipeline, list[_Found]] = {}
        for each in layer:
            by_pipeline.setdefault(self._pipeline(each.around), []).append(each)
        for pipeline, parents in by_pipeline.items():
            sequences = as_sequences(
                span_words(words[owner][span.start : span.stop], [each.type for each in around])
                for owner, span, _, around in parents
            )
            texts = [_cut(raws[parent.owner], parent.span) for parent in parents]
            decoder = outer._replace(pipeline=pipeline)
            tagged = tagged_sequences(decoder, sequences, texts, None, confidence, None)
            for (owner, parent, path, around), result in zip(parents, tagged, strict=True):
                if isinstance(result, GugoError):
                    found[owner] = result
                    continue
                found[owner] = _also_right(found[owner], result)
                taken = {(each.start, each.stop, each.type) for each in around}
                for place, own in enumerate(result.spans or ()):
                    start, stop = parent.start + own.start, parent.start + own.stop
                    if (start, stop, own.type) in taken:
                        continue
                    span = span_of(own.type, start, stop, words[owner], raws[owner])
                    if parent.confidence is not None and own.confidence is not None:
                        span = replace(span, confidence=parent.confidence * own.confidence)
                    yield _Found(owner, span, (*path, place), (*around, span))

    def _pipeline(self, around: Sequence[Span]) -> Pipeline:
        """For the words of a span, with the rules that still bind there."""
        types = [span.type for span in around]
        binding = frozenset(
            rule.key
            for rules in self._rule_sets
            for rule in rules
            if _holds_at_every_depth(rule)
            and rule.type in self._types
            and not (isinstance(rule, InsideRule) and rule.is_met_within(types))
        )
        if binding not in self._pipelines:
            tagger = self._model.tagger
            rule_sets = tuple(r.only(lambda rule: rule.key in binding) for r in self._rule_sets)
            self._pipelines[binding] = Pipeline(tagger._scorer, tagger._fitted, rule_sets)
        return self._pipelines[binding]


def _holds_at_every_depth(rule: Rule) -> TypeGuard[SpanRule | InsideRule]:
    return isinstance(rule, SpanRule | InsideRule)


def _also_right(whole: Tagged | GugoError, inner: Tagged) -> Tagged | GugoError:
    if isinstance(whole, GugoError) or whole.probability is None or inner.probability is None:
        return whole
    exact = whole.confidences_exact and inner.confidences_exact
    return replace(
        whole, probability=whole.probability * inner.probability, confidences_exact=exact
    )


def _cut(raw: RawText | None, span: Span) -> RawText | None:
    """The raw text of one span, since a rule may ask which of its words touch."""
    if raw is None:
        return None
    offsets = raw.offsets[span.start : span.stop]
    first = offsets[0][0]
    return RawText(span.text, [(start - first, stop - first) for start, stop in offsets])
