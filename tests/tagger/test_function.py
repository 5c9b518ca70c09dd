"""Any function as a tagger, and rules that add a span type to any tagger."""

import itertools

import numpy as np
import pytest

from gugo_engine import (
    Automaton,
    Boundary,
    Clues,
    Count,
    Emission,
    FunctionTagger,
    InputError,
    Link,
    Pattern,
    Pin,
    Rules,
    Scheme,
    Transition,
    score,
)
from gugo_engine.clues.board import Board
from gugo_engine.learn.long_range.relations import LearnedRelations
from gugo_engine.tagger.widening import Widening
from gugo_engine.text.spans import SpanLabels
from table_tagger import IOB2, TableTagger

NAMES = ["O", "B-PER", "I-PER"]


def capitals(words):
    return [[0.1, 0.2, 0.7] if word.istitle() else [0.8, 0.1, 0.1] for word in words]


def new_type(weight):
    keys = "text_regex = 'AB \\d+'\nlabel = 'ID'\nnew_type = true"
    return Rules.parse(f"[[text]]\n{keys}\nweight = {weight}")


@pytest.mark.parametrize("names", [NAMES, ["O", "B_PER", "I_PER"], ["O", "PER-B", "PER-I"]])
def test_a_function_gets_spans_in_its_own_spelling(names):
    probable = FunctionTagger(capitals, names)
    scored = FunctionTagger(lambda words: np.log(capitals(words)) + 5, names, logits=True)
    for tagger in probable, scored:
        empty, tagged = tagger.tag(["", "Ada King left"], confidence=True)
        assert (empty.labels, tagged.labels) == ([], [names[1], names[2], "O"])
        assert tagged.fields == {"PER": ["Ada King"]}
        legal = 0.1 * (0.1 * 0.9 + 0.2) + 0.2 * (0.1 * 0.9 + 0.2 + 0.7)
        assert tagged.spans[0].confidence == pytest.approx(0.2 * 0.7 * 0.9 / legal)


@pytest.mark.parametrize(
    ("result", "logits", "message"),
    [
        ([[0.5, 0.5, 0]] * 3, False, r"for 'a b' has shape \(3, 3\), not \(2, 3\)"),
        ([[2.0, -1, 0]] * 2, False, "pass logits=True"),
        ([[np.nan, 1, 0]] * 2, True, "has NaN"),
        ([[0, 0, 0]] * 2, False, "no label is possible"),
        (["O", "O"], False, "must hold real numbers"),
    ],
)
def test_a_result_that_is_not_scores_is_named(result, logits, message):
    with pytest.raises(InputError, match=message):
        FunctionTagger(lambda _: result, NAMES, logits=logits).predict([["a", "b"]])


def test_a_rule_adds_a_span_type_where_it_matches_and_nowhere_else():
    tagger = FunctionTagger(capitals, NAMES, rules=new_type(1))
    [tagged] = tagger.tag(["Ada has AB 12 and 34"], confidence=True)
    assert tagged.labels == ["B-PER", "O", "B-ID", "I-ID", "O", "O"]
    assert tagged.fields == {"PER": ["Ada"], "ID": ["AB 12"]}
    [rows] = tagger.predict_proba([tagged.fragments])
    assert rows[:, 3:].sum(axis=1) == pytest.approx(np.array([0, 0, 1, 1, 0, 0]) * rows[2, 3])
    assert 0.5 < tagged.spans[1].confidence == pytest.approx(rows[2, 3])
    for against in "priors", "chain":
        [found] = tagger.explain(["has AB 12"], against=against)
        assert [(s.argmax, s.label) for s in found.overturned] == [("O", "B-ID"), ("O", "I-ID")]


def test_a_rule_adds_a_field_to_plain_labels():
    tagger = TableTagger(["name", "city"], {"Ada": [1, 0]}, [Pattern(["name", "name"], -1)])
    rules = new_type("'always'")
    assert tagger.tag(["Ada AB 12"], rules=rules)[0].fields == {"name": ["Ada"], "ID": ["AB 12"]}
    [found] = tagger.explain(["Ada AB 12"], rules=rules)
    assert not any("Pattern" in clue.text for square in found.squares for clue in square.clues)


def test_to_every_clue_of_a_model_an_added_label_is_o():
    normal, known = np.random.default_rng(0).normal, SpanLabels(IOB2)
    costs = [-np.abs(normal(size=shape)) for shape in ((2, 2), (3, 3), (3, 2))]
    kinds = [
        Scheme("iob2"),
        Emission(normal(size=(3, 5))),
        Transition(normal(size=(5, 5, 5))),
        Clues(Transition(normal(size=(1, 5, 5)), (0, 1))).within(1, 3),
        Link([(0, 2)], normal(size=(5, 5)), [2]),
        Boundary(normal(size=5)),
        Pattern(["O", ["B-PER", "O"]], 1.5, at=[1]),
        Count("O", 1, 1, runs=True, weight=-0.7),
        Pin({0: ["O", "B-PER"]}),
        Automaton([[0, 1, 1, 0, 1], [0, 0, 1, 1, -1]], normal(size=(2, 5)), [0, -1]),
        LearnedRelations(known.types, known.joins, tuple(costs), normal(size=len(costs[0]))),
    ]
    widening, scores = Widening(tuple(IOB2), (*IOB2, "B-ID")), normal(size=(3, 5))
    for kind in kinds:
        clues = Clues(kind, IOB2)
        wide = widening.board(Board(scores, clues))
        for labels in itertools.product(range(6), repeat=3):
            expected = score(scores, clues, [label % 5 for label in labels], logits=True)
            found = score(wide.scores, wide.clues, labels, logits=True)
            assert found == pytest.approx(expected), kind


def test_feature_dicts_reach_the_function_and_their_text_reaches_the_rules():
    tagger = FunctionTagger(lambda dicts: [each["row"] for each in dicts], NAMES, rules=new_type(9))
    rows = {"ada": [0, 1, 0], "AB": [1, 0, 0], "1": [1, 0, 0]}
    [tagged] = tagger.tag([[{"text": text, "row": row} for text, row in rows.items()]])
    assert tagged.fields == {"PER": ["ada"], "ID": ["AB 1"]}


def test_a_rule_makes_no_span_across_a_blank_line():
    tagger = FunctionTagger(capitals, NAMES, rules=new_type("'always'"))
    assert [tagged.fields for tagged in tagger.tag(["AB 12", "AB\n\n12"])] == [
        {"ID": ["AB 12"]},
        {},
    ]
    rules = Rules.parse("[[text]]\nwords = ['van gogh']\nlabel = 'PER'\nweight = 'always'")
    assert tagger.tag(["van\n\ngogh"], rules=rules)[0].fields == {}
