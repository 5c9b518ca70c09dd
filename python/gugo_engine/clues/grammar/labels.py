"""What the names in a pattern mean, once the labels are known."""

import difflib
from collections.abc import Iterable

import numpy as np

from ...text.spans import SpanLabels, prefix_of, span_labels, type_of
from .dfa import Dfa, determinized, minimal, numbered, reachable
from .expressions import Choice, Expression, Repeat, Series, Symbol
from .parser import Name, OneOf, Term, fault, parse, quoted

LabelChoice = frozenset[int]

# Here the same label opens a span or continues one, according to the label before it.
_CONTEXTUAL = ("iob1", "ioe1")


def dfa_of(pattern: str, labels: tuple[str, ...], scheme: str | None) -> Dfa:
    """The minimal automaton that accepts the labelings which `pattern` matches."""
    spans = span_labels(labels)
    contextual = spans.marked and scheme in _CONTEXTUAL
    expression = _Resolver(pattern, spans, contextual).resolved(parse(pattern))
    dfa = determinized(expression, len(labels) * (1 + contextual))
    return minimal(_in_context(minimal(dfa), spans) if contextual else dfa)


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The known name that `name` is most likely a slip for."""
    folded = {text.casefold(): text for text in known}
    close = difflib.get_close_matches(name.casefold(), folded, n=1)
    return folded[close[0]] if close else None


def listed(names: Iterable[str]) -> str:
    shown = list(names)
    return ", ".join(shown[:20]) + (", ..." if len(shown) > 20 else "")


class _Resolver:
    """With `contextual`, C + c stands for label c where it continues the span before it."""

    def __init__(self, pattern: str, spans: SpanLabels, contextual: bool) -> None:
        self._pattern, self._spans, self._contextual = pattern, spans, contextual
        self._index = {label: c for c, label in enumerate(spans.labels)}
        self._of_type: dict[str, list[int]] = {}
        for c, mark in enumerate(spans.marks):
            self._of_type.setdefault(spans.labels[c] if mark == "O" else type_of(mark), []).append(
                c
            )

    def resolved(self, expression: Expression[Term]) -> Expression[LabelChoice]:
        if isinstance(expression, Repeat):
            return Repeat(self.resolved(expression.item), expression.least, expression.most)
        if not isinstance(expression, Symbol):
            items = tuple(map(self.resolved, expression.items))
            return Series(items) if isinstance(expression, Series) else Choice(items)
        term = expression.value
        return self._one_of(term) if isinstance(term, OneOf) else self._span(self._meant(term))

    def _one_of(self, term: OneOf) -> Expression[LabelChoice]:
        count = len(self._index)
        chosen = {c for name in term.names for c in self._meant(name)}
        chosen = set(range(count)) - chosen if term.negated else chosen
        return Symbol(frozenset(chosen | {count + c for c in chosen if self._contextual}))

    def _span(self, own: list[int]) -> Expression[LabelChoice]:
        def having(*prefixes: str) -> Symbol[LabelChoice]:
            return Symbol(frozenset(c for c in own if prefix_of(self._spans.marks[c]) in prefixes))

        begin, end, single = having("B"), having("E", "L"), having("S", "U")
        middle = Repeat(having("I"))
        if self._contextual and self._spans.marks[own[0]] != "O":
            joined = frozenset(len(self._index) + c for c in own)
            return Series((Symbol(frozenset(own)), Repeat(Symbol(joined))))
        edged = [part for part in (begin, middle, end) if isinstance(part, Repeat) or part.value]
        if len(edged) > 1:
            return Choice((single, Series(tuple(edged))))
        return Choice((single, Repeat(having("I", ""), 1)))

    def _meant(self, name: Name) -> list[int]:
        if name.is_type and name.text in self._of_type:
            return self._of_type[name.text]
        if not name.is_type and name.text in self._index:
            return [self._index[name.text]]
        types = {kind: f"<{quoted(kind)}>" for kind in self._of_type}
        labels = {label: quoted(label) for label in self._index}
        what, own, other = (
            ("span type", types, labels) if name.is_type else ("label", labels, types)
        )
        forms = other | own
        close = nearest(name.text, forms)
        hint = "." if close is None else f"; did you mean {forms[close]}?"
        problem = f"no {what} is called {name.text!r}{hint} The {what}s are {listed(own.values())}"
        raise fault(self._pattern, name.at, problem)


def _in_context(dfa: Dfa, spans: SpanLabels) -> Dfa:
    """`dfa` over the C labels alone: its state also remembers which labels would join the last."""
    count = len(spans.labels)
    classes = np.array(dfa.classes)
    joins = np.vstack([np.zeros(count, bool), spans.joins])  # Row 0 is the start.
    read_as = [tuple(row) for row in np.where(joins, classes[count:], classes[:count]).tolist()]
    contexts = numbered(read_as)
    columns = dict(zip(contexts, read_as, strict=True))

    def row(state: tuple[int, int]) -> list[tuple[int, int]]:
        targets = dfa.next[state[0]]
        return [(targets[k], contexts[c]) for c, k in enumerate(columns[state[1]], 1)]

    states, table = reachable((0, 0), row)
    return Dfa(range(count), table, [dfa.accepts[state] for state, _ in states])
