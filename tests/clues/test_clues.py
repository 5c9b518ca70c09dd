"""Building, joining and placing clues."""

import copy
import itertools
import pickle
import re

import numpy as np
import pytest

from gugo_engine import (
    Boundary,
    Clues,
    Count,
    Emission,
    Engine,
    Link,
    Pattern,
    Pin,
    Scheme,
    Transition,
    explain,
    score,
)
from oracle import BAN, NAMES, random_case, seeds

GRAMMARS = {
    "iob1": ("BI", r"(O.|I(.)(?:[BI]\2)*)*"),
    "iob2": ("BI", r"(O.|B(.)(?:I\2)*)*"),
    "bio": ("BI", r"(O.|B(.)(?:I\2)*)*"),
    "bioes": ("BIES", r"(O.|S.|B(.)(?:I\2)*E\2)*"),
    "bilou": ("BILU", r"(O.|U.|B(.)(?:I\2)*L\2)*"),
}


@pytest.mark.parametrize("name", GRAMMARS)
def test_a_scheme_allows_exactly_its_grammar(name):
    prefixes, grammar = GRAMMARS[name]
    labels = ["O"] + [f"{prefix}-{kind}" for kind in "xy" for prefix in prefixes]
    clues = Clues([Scheme(name)], labels)
    for path in itertools.product(labels, repeat=3):
        text = "".join(label[0] + label[-1] for label in path)
        legal = score(np.zeros((3, len(labels))), clues, path, logits=True) == 0
        assert legal == bool(re.fullmatch(grammar, text)), path


def test_plain_tables_are_short_for_clues():
    rng = np.random.default_rng(0)
    scores, emission = rng.normal(size=(2, 4, 3))
    stack, (start, end) = rng.normal(size=(3, 3, 3)), rng.normal(size=(2, 3))
    tables = {"emission": emission, "transition": stack, "start": start, "end": end}
    clues = [Emission(emission), Transition(stack, (0, 1)), Boundary(start, end)]
    for short, full in [(tables, clues), (stack[0], Transition(stack[0])), (None, [])]:
        path = [2, 0, 1, 1]
        assert score(scores, short, path, logits=True) == score(scores, full, path, logits=True)


def test_a_stack_of_tables_goes_by_start_or_by_entry_of_at():
    stack = np.arange(1.0, 5).reshape(4, 1, 1)
    flat = np.ones((5, 1))
    assert score(flat, Transition(stack, (0, 1), at=[3, 1, 4]), [0] * 5) == 4 + 2
    assert score(flat, Transition(stack, (0, 1), at=[1, 2, 3, 4]), [0] * 5) == 2 + 3 + 4
    assert score(flat, Transition(stack, (0, 1), at=[3, 3, 3, 3]), [0] * 5) == 4
    assert score(flat, Transition(stack[:3], (0, 1), at=[4, 3, 1]), [0] * 5) == 2 + 3


def test_joining_compiles_nothing_again_and_changes_neither_side():
    shared = Clues([Scheme("iob2"), Count("O", at_most=1)], NAMES)
    pin = Pin({0: "B-Y"})
    for joined in (shared + [pin], shared + pin, [pin] + shared, Clues() + shared + pin):  # noqa: RUF005
        assert joined.labels == tuple(NAMES)
        assert set(joined.items) == {*shared.items, pin}
        assert set(shared._compiled) < set(joined._compiled)
    assert len(shared.items) == 2


def test_clues_copy_their_arrays_and_cannot_be_changed():
    table, pairs, start = np.eye(2), np.array([[0, 2]]), np.zeros(2)
    clues = [Transition(table), Link(pairs, table), Boundary(start)]
    table[:], pairs[:], start[:] = 9, 1, 9
    assert score(np.zeros((3, 2)), clues, [0, 0, 0], logits=True) == 3
    with pytest.raises(ValueError, match="read-only"):
        clues[0].table[0, 0] = 5
    with pytest.raises(AttributeError):
        clues[0].at = [0]


def test_one_clue_serves_two_lists_of_names():
    pin = Pin({0: "A"})
    for labels in (["A", "B"], ["B", "A"], ["A", "B"]):
        assert Engine().label([[0.5, 0.5]], Clues([pin], labels)).names == ["A"]


def test_sequences_placed_on_one_board_keep_their_own_answers():
    by_width = {}
    for case in map(random_case, seeds(120)):
        if case.best > BAN:
            by_width.setdefault(case.scores.shape[1], []).append(case)
    for cases in by_width.values():
        ends = np.cumsum([0] + [len(case.scores) for case in cases])
        clues = Clues([case.clues.within(*ends[k : k + 2]) for k, case in enumerate(cases)])
        scores = np.concatenate([case.scores for case in cases])
        for same in (clues, pickle.loads(pickle.dumps(clues)), copy.deepcopy(clues)):
            result = Engine().label(scores, same, logits=True)
            assert result.optimal
            assert result.score == pytest.approx(sum(case.best for case in cases))
        terms = explain(scores, clues, result, logits=True)
        assert sum(term.weight for term in terms) == pytest.approx(result.score)


def test_chain_keeps_what_viterbi_can_hold():
    near = [Transition(np.eye(2)), Pattern([0], 1), Link([(3, 2)], np.eye(2)), Pin({0: 1})]
    far = [
        Transition(np.eye(2), (0, 2)),
        Pattern([0, 0, 0], 1),
        Link([(0, 2)], np.eye(2)),
        Count(0),
    ]
    assert Clues(far + near).chain().items == tuple(near)


def test_explain_names_each_clue_with_its_squares():
    link, count = Link([(2, 0)], [[0, 0], [3, 0]], [2]), Count("B", at_most=1, weight=-4)
    clues = Clues([link, Pattern(["A", "A"], 9), count], ["A", "B"])
    terms = explain([[1, 0], [0, 2], [0, 5]], clues, ["A", "B", "B"], logits=True)
    assert [(term.clue, term.squares, term.weight) for term in terms] == [
        (None, (0,), 1),
        (None, (1,), 2),
        (None, (2,), 5),
        (link, (2, 0), 6),
        (count, (1, 2), -4),
    ]
