"""Automata and span relations on boards that are too large to enumerate, and their own interface.

tests/engine/test_against_enumeration.py mixes them with every other clue on small boards.
"""

import pickle
import re

import numpy as np
import pytest

from gugo_engine import (
    Automaton,
    Clues,
    Count,
    Engine,
    InfeasibleError,
    InputError,
    Link,
    Transition,
    explain,
    score,
)
from gugo_engine.clues.automata import LayeredAutomaton
from gugo_engine.clues.relations import Fired, SpanRelations
from oracle import BAN, Case

ENGINE = Engine()
EVEN = Automaton([[0, 1], [1, 0]], final=[0, BAN])  # an even number of label 1


def dense_pass(scores, edge, automaton, add=np.maximum):
    """The best score, or with `np.logaddexp` log Z, over all pairs of a state and a label."""
    weights = np.where(automaton.next < 0, BAN, automaton.weights)
    reach = np.full(weights.shape, BAN)
    reach[0] = 0
    for row in scores:
        values = np.full(weights.shape, BAN)
        add.at(values, (automaton.next, np.arange(len(row))), reach + weights + row)
        reach = add.reduce(values[:, :, None] + edge, axis=1)
    return add.reduce((values + automaton.final[:, None]).ravel())


def random_automaton(rng, states, width):
    arcs = rng.integers(0, states, (states, width))
    return Automaton(arcs, rng.normal(size=arcs.shape), rng.normal(size=states))


def iob2_relations(before, follows=None, without=None):
    """Over the labels O, B-0, I-0, B-1, ..."""
    count = len(before)
    types = (np.arange(2 * count + 1) + 1) // 2 - 1
    joins = (types[:, None] == types) & (np.arange(len(types)) % 2 == 0)
    follows = np.zeros((count + 1, count + 1)) if follows is None else follows
    without = np.zeros((count + 1, count)) if without is None else without
    return SpanRelations(types, joins, before, follows, without)


def test_an_automaton_works_in_every_call_and_after_pickling():
    priors = [[0.2, 0.8], [0.6, 0.4], [0.9, 0.1]]
    clues = pickle.loads(pickle.dumps(Clues(EVEN, labels=["a", "b"])))
    for engine in (ENGINE, Engine.paper(simulations=50)):
        assert engine.label(priors, clues).names == ["b", "b", "a"]
    results = ENGINE.label_batch([priors, priors[:1], []], clues)
    assert [result.names for result in results] == [["b", "b", "a"], ["a"], []]
    assert len(ENGINE.top_k(priors, clues, k=100)) == 4
    assert ENGINE.label(priors, clues.within(1, 3)).names == ["b", "a", "a"]
    assert score(priors, clues, ["b", "a", "a"]) == BAN
    assert not clues.chain().items
    with pytest.raises(InfeasibleError):
        ENGINE.label([[0.0, 1.0]], clues)


def test_explain_gives_each_arc_its_square_and_the_last_state_all_of_them():
    clue = Automaton([[0, 1], [1, -1]], [[0, 2], [-1, 0]], [0, 5])
    clues = Clues(clue).within(1, 4)

    def terms(labels):
        found = explain(np.zeros((4, 2)), clues, labels, logits=True)
        return [(term.squares, term.weight) for term in found if term.clue is clue]

    assert terms([1, 0, 1, 0]) == [((2,), 2), ((3,), -1), ((1, 2, 3), 5)]
    assert terms([0, 1, 1, 0]) == [((1,), 2), ((2,), BAN)]


def test_an_automaton_keeps_its_own_copy():
    arcs = np.array([[0, -1]])
    clue = Automaton(arcs)
    arcs[0] = [-1, 0]
    assert ENGINE.label([[0.1, 0.9]], clue).labels.tolist() == [0]
    assert clue.next.tolist() == [[0, -1]] and not clue.next.flags.writeable


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Automaton([0, 0]), "next has shape (2,)"),
        (lambda: Automaton(np.zeros((0, 2), int)), "next has shape (0, 2)"),
        (lambda: Automaton([[0.0, 0.5]]), "next must hold whole numbers"),
        (lambda: Automaton([[0, 0], [2, 0]]), "next[1, 0] is 2; states run from 0 to 1"),
        (lambda: Automaton([[0, -2]]), "next[0, 1] is -2"),
        (lambda: Automaton(np.full((1, 2), 2**64 - 1, np.uint64)), "next[0, 0] is 9"),
        (lambda: Automaton([[0, 0]], [0, 0]), "weights has shape (2,), but next has (1, 2)"),
        (lambda: Automaton([[0, 0]], [[0, np.nan]]), "weights[0, 1] is NaN"),
        (lambda: Automaton([[0, 0]], final=[0, 0]), "final has shape (2,) for 1 states"),
        (lambda: Automaton([[0, 0]], final=[np.inf]), "final[0] is +inf"),
        (lambda: Automaton(np.broadcast_to(0, (2**20, 65))), "past the limit"),
        (lambda: Automaton([[0, 0, 0]]), "Automaton has 3 labels, but priors has 2"),
        (lambda: LayeredAutomaton([[[0]]], None, None, [0, 0], [0]), "layers for 1 fragments"),
        (lambda: LayeredAutomaton([[[0]]], None, None, [0, 1], [0, 0]), "classes[1] is 1"),
        (lambda: LayeredAutomaton([[[0]]], None, None, [0, 0], [0, 1]), "layer_of[1] is 1"),
        (lambda: iob2_relations([[0.5]]), "before[0, 0] is 0.5"),
        (lambda: iob2_relations([[0]], follows=[[0]]), "follows has shape (1, 1)"),
        (lambda: SpanRelations([-1, 1], np.eye(2), [[0]], -np.eye(2), [[0], [0]]), "types[1] is 1"),
        (
            lambda: SpanRelations([-1, 0], [[0, 1]] * 2, [[0]], -np.eye(2), [[0], [0]]),
            "joins[0, 1]",
        ),
    ],
)
def test_bad_tables_are_named(make, message):
    with pytest.raises(InputError, match=re.escape(message)):
        ENGINE.label(np.full((2, 2), 0.5), make())


def test_a_long_board_is_proved_although_its_paths_are_forgotten_on_the_way():
    rng = np.random.default_rng(0)
    scores, edge = rng.normal(size=(4000, 8)), rng.normal(size=(8, 8))
    automaton = random_automaton(rng, 60, 8)
    result = ENGINE.label(scores, [Transition(edge), automaton], logits=True)
    assert result.optimal
    assert result.score == pytest.approx(dense_pass(scores, edge, automaton), abs=1e-6)
    found = ENGINE.marginals(scores[:300], [Transition(edge), automaton], logits=True)
    total = dense_pass(scores[:300], edge, automaton, np.logaddexp)
    assert found.log_partition == pytest.approx(total, abs=1e-7)


def test_a_cycle_longer_than_the_table_of_completions_is_still_bounded():
    rng = np.random.default_rng(1)
    arcs = np.array([[1, 0], [2, 1], [0, 2]])
    for shift in (-1, 1):
        automaton = Automaton(arcs, rng.normal(shift, 1, arcs.shape), [BAN, 0, -3])
        scores = rng.normal(size=(700, 2))
        best = dense_pass(scores, np.zeros((2, 2)), automaton)
        result = ENGINE.label(scores, automaton, logits=True)
        assert result.optimal and result.score == pytest.approx(best, abs=1e-6)


@pytest.mark.parametrize("scale", [1, 3000], ids=["probabilities", "logarithms"])
def test_sums_are_right_when_a_ban_overrules_scores_in_the_thousands(scale):
    rng = np.random.default_rng(2)
    scores = rng.normal(size=(9, 2)) + np.array([0, scale])
    case = Case(scores, [EVEN, Transition(rng.normal(size=(2, 2)))])
    found = ENGINE.marginals(case.scores, case.clues, logits=True)
    assert found.exact
    assert found.probabilities == pytest.approx(case.marginals(), abs=1e-9)


def test_states_that_need_several_words_give_the_same_answer():
    """Seventy automata that each count one square are one count."""
    rng = np.random.default_rng(3)
    scores = rng.normal(size=(12, 3))
    twice = Automaton([[0, 1, 0], [1, 2, 1], [2, 2, 2]], [[0, 0, 0], [0, 0, 0], [0, -0.01, 0]])
    many = ENGINE.top_k(scores, [twice] * 70, k=20, logits=True)
    one = ENGINE.top_k(scores, Count(1, at_most=2, weight=-0.7), k=20, logits=True)
    assert [result.score for result in many] == pytest.approx([result.score for result in one])
    assert all(result.optimal for result in many)


def test_automata_that_no_good_labeling_breaks_cost_no_pass():
    width = 41
    rules = []
    for first in range(1, width, 2):  # `first` may not come before `first + 1`
        arcs = np.array([[0] * width, [1] * width])
        arcs[0, first], arcs[1, first + 1] = 1, -1
        rules.append(Automaton(arcs))
    scores = 5 * np.eye(width)[[4, 1, 0, 3, 2, 8, 7]]
    result = ENGINE.label(scores, rules, logits=True)
    alone = ENGINE.label(scores, rules[0], logits=True)
    assert result.optimal and result.score == alone.score == 30
    assert result.stats.evaluations <= 3 * alone.stats.evaluations


def test_relations_say_which_of_them_fired_and_where():
    before = [[-1, -2], [-3, 0]]
    follows = [[0, -4, -5], [0, 0, 0], [0, -6, -7]]
    clue = iob2_relations(before, follows, [[0, -8], [0, 0], [0, -9]])
    assert clue.fired([1, 2, 0, 3, 1]) == [
        Fired("before", 0, 1, (0, 1, 3), -2),
        Fired("follows", 0, 1, (0, 1, 3), -4),
        Fired("before", 0, 0, (0, 1, 4), -1),
        Fired("before", 1, 0, (3, 4), -3),
        Fired("follows", 0, 2, (4,), -5),
    ]
    assert clue.fired([0, 0]) == [
        Fired("follows", 2, 2, (0, 1), -7),
        Fired("without", 2, 1, (0, 1), -9),
    ]
    clues = pickle.loads(pickle.dumps(Clues(clue).within(1, 3)))
    terms = explain(np.zeros((3, 5)), clues, [3, 0, 1], logits=True)[3:]
    assert [(term.squares, term.weight) for term in terms] == [((2,), -5), ((2,), -8), ((1, 2), -9)]
    with pytest.raises(InputError, match="from 0 to 4"):
        clue.fired([5])


def once_each(types):
    """Relations under which each type opens once, and counts that say the same."""
    relations = iob2_relations(np.diag(np.full(types, -2.0)))
    between = np.where(relations.joins | (np.arange(2 * types + 1) % 2 == 1), 0, BAN)
    between[:, 0] = 0
    counts = [Count(2 * kind + 1, at_most=1, weight=-2.0) for kind in range(types)]
    return Clues([Transition(between), relations]), Clues([Transition(between), counts])


def sentence(rng, types, length):
    """Scores that favour a few types, and cannot start inside a span."""
    scores = rng.normal(size=(length, 2 * types + 1))
    scores[np.arange(length), 2 * rng.choice(rng.choice(types, 3), length) + 1] += 5
    scores[0, 2::2] = BAN
    return scores


def test_relations_over_hundreds_of_types_agree_with_counts():
    rng = np.random.default_rng(4)
    relations, counts = once_each(150)
    for _ in range(5):
        scores = sentence(rng, 150, 6)
        result = ENGINE.label(scores, relations, logits=True)
        assert result.optimal
        assert result.score == pytest.approx(ENGINE.label(scores, counts, logits=True).score)


@pytest.mark.parametrize("cost", [-1.0, BAN])
def test_a_linked_document_of_related_sentences_is_proved_or_bounded(cost):
    rng = np.random.default_rng(5)
    scores = np.vstack([sentence(rng, 20, 6) for _ in range(12)])
    types = (np.arange(41) + 1) // 2
    links = Link(
        rng.permutation(72)[: 24 if cost > BAN else 6].reshape(-1, 2),
        np.where(types[:, None] == types, 0, cost),
    )
    results = [
        ENGINE.label(scores, [links, *(one.within(k, k + 6) for k in range(0, 72, 6))], logits=True)
        for one in once_each(20)
    ]
    assert results[1].optimal and (results[0].optimal or cost == BAN)
    assert BAN < results[0].score <= results[1].score + 1e-9 <= results[0].bound + 2e-9


def test_a_count_over_a_document_of_related_sentences_is_proved():
    rng = np.random.default_rng(7)
    scores = np.vstack([sentence(rng, 20, 6) for _ in range(30)])
    documents = [Clues(one.within(k, k + 6) for k in range(0, 180, 6)) for one in once_each(20)]
    usual = np.bincount(ENGINE.label(scores, documents[0], logits=True).labels)
    fewer = Count(int(usual.argmax()), at_most=int(usual.max()) - 2)
    results = [ENGINE.label(scores, document + fewer, logits=True) for document in documents]
    assert results[0].optimal and results[1].optimal
    assert results[0].score == pytest.approx(results[1].score)


def test_estimated_marginals_under_relations_are_close_and_say_so():
    rng = np.random.default_rng(6)
    relations, counts = once_each(9)
    for _ in range(3):
        scores = sentence(rng, 9, 7)
        found = ENGINE.marginals(scores, relations, logits=True)
        truth = Engine()._tuned(lattice_width=20_000).marginals(scores, counts, logits=True)
        assert truth.exact and not found.exact
        assert found.probabilities == pytest.approx(truth.probabilities, abs=0.03)


def test_a_list_too_long_to_hold_is_refused_before_the_search():
    scores = np.zeros((1000, 3))
    # A search would be cut short by this limit, and return what it had.
    with pytest.raises(InputError, match="k is too large"):
        Engine(time_limit=1.0).top_k(scores, Transition(np.eye(3)), k=268436, logits=True)
    scores[2:, 1:] = BAN
    assert len(ENGINE.top_k(scores, k=268436, logits=True)) == 9
