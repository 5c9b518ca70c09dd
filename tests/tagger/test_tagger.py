"""Rules, documents and searches, on a tagger whose priors are known."""

import pickle

import numpy as np
import pytest

from gugo_engine import (
    Boundary,
    Count,
    Emission,
    Engine,
    InfeasibleError,
    InputError,
    ModelError,
    Pattern,
    Rules,
    Scheme,
    explain,
)
from table_tagger import IOB2, TableTagger

TABLE = {
    "George": [0.02, 0.95, 0.01, 0.01, 0.01],
    "Washington": [0.01, 0.24, 0.2, 0.54, 0.01],
    "Mr": [0.96, 0.01, 0.01, 0.01, 0.01],
    "spoke": [0.96, 0.01, 0.01, 0.01, 0.01],
    "Lovelace": [0.1, 0.2, 0.68, 0.01, 0.01],
}
SAME = "[[same_word]]\nweight = 2\n"
TITLE = "[[text]]\nwords = ['Mr']\noffset = 1\nlabel = 'PER'\nweight = 'always'\n"
TEXT = [["Mr", "Washington"], ["Washington", "spoke"]]


@pytest.fixture
def tagger():
    return TableTagger(IOB2, TABLE, [Scheme("iob2")], Rules.parse(TITLE))


def firsts(labels):
    return [row[0] for row in labels]


@pytest.mark.parametrize("search", [None, "default", "paper", "vanilla", Engine(seed=3)])
def test_a_name_keeps_its_type_across_a_document(tagger, search):
    found = tagger.predict(
        TEXT, [0, 0], rules=Rules.parse("[[same_word]]\nweight=inf"), search=search
    )
    assert found == [["O", "B-PER"], ["B-PER", "O"]]


@pytest.mark.parametrize("groups", [None, [0, 1], np.array(["a", "b"])])
def test_a_rule_stops_at_the_end_of_a_document(tagger, groups):
    assert firsts(tagger.predict(TEXT, groups, rules=Rules.parse(SAME))) == ["O", "B-LOC"]


def test_groups_may_be_a_tensor(tagger):
    groups = pytest.importorskip("torch").tensor([3, 3])
    assert firsts(tagger.predict(TEXT, groups, rules=Rules.parse(SAME))) == ["O", "B-PER"]


def test_documents_may_be_interleaved_and_hold_empty_sequences(tagger):
    text = [TEXT[1], [], TEXT[1], TEXT[0], []]
    found = tagger.predict(text, ["a", "a", "b", "a", "c"], rules=Rules.parse(SAME))
    assert found == [["B-PER", "O"], [], ["B-LOC", "O"], ["O", "B-PER"], []]


def test_sequences_are_joined_only_where_a_rule_needs_it(tagger):
    assert len(tagger.boards(TEXT, [0, 0])) == 2
    assert len(tagger.boards(TEXT, [0, 0], Rules.parse(SAME))) == 1


def test_a_sentence_keeps_its_own_ends_on_a_joined_board(tagger):
    found = tagger.predict([["George"], ["Lovelace"]], [0, 0], rules=Rules.parse(SAME))
    assert found == [["B-PER"], ["B-PER"]]


def test_a_rule_of_no_weight_changes_nothing_by_joining():
    random = np.random.default_rng(0)
    table = dict(zip("abcdef", random.dirichlet(np.ones(5), 6), strict=True))
    clues = [Scheme("iob2"), Boundary(*random.normal(size=(2, 5))), Pattern(["O"] * 3, -1.3)]
    tagger = TableTagger(IOB2, table, clues)
    text = [random.permutation(list("abcdef"))[:n].tolist() for n in random.integers(0, 6, 12)]
    joining = {"groups": [0] * 12, "rules": Rules.parse("[[same_word]]\nregex='z'\nweight=0")}
    assert tagger.predict(text, **joining) == tagger.predict(text)
    together, apart = tagger.predict_proba(text, **joining), tagger.predict_proba(text)
    assert np.concatenate(together) == pytest.approx(np.concatenate(apart))


def test_argmax_sees_priors_and_viterbi_sees_the_chain(tagger):
    boards = tagger.boards([["Mr", "Washington", "spoke", "Washington"]], rules=Rules.parse(SAME))
    assert tagger.decode(boards, "argmax") == [["O", "B-LOC", "O", "B-LOC"]]
    assert tagger.decode(boards, "viterbi") == [["O", "B-PER", "O", "B-LOC"]]
    assert tagger.decode(boards) == [["O", "B-PER", "O", "B-PER"]]


def test_rules_given_twice_count_once(tmp_path):
    text = "[[text]]\nwords = ['Washington']\nlabel = 'PER'\nweight = 0.5\n"
    (tmp_path / "rules.toml").write_text(text)
    tagger = TableTagger(IOB2, TABLE, rules=Rules.parse(text))
    assert tagger.predict([["Washington"]], rules=tmp_path / "rules.toml") == [["B-LOC"]]
    assert tagger.predict([["Washington"]], rules=Rules.parse(text + "#")) == [["B-PER"]]


@pytest.mark.parametrize("method", ["predict", "predict_proba", "tag", "explain"])
def test_rules_that_contradict_each_other_are_named(tagger, method):
    more = Rules.parse(
        "[[count]]\nname = 'innocent'\nlabel = 'LOC'\nat_most = 1\n"
        "[[count]]\nname = 'no people'\nlabel = 'PER'\nat_most = 0\n"
    )
    with pytest.raises(InfeasibleError) as caught:
        getattr(tagger, method)([["spoke"], ["Mr", "Washington"]], rules=more)
    message = str(caught.value)
    assert all(part in message for part in ("'Mr Washington'", "after Mr", "no people", "line 5"))
    assert "innocent" not in message


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"fragments": "Mr Washington"}, "fragments is of type str"),
        ({"fragments": ["Mr", "Washington"]}, r"fragments\[0\] is of type str"),
        ({"fragments": [["Mr", None]]}, r"fragments\[0\]\[1\] is None"),
        ({"fragments": TEXT, "groups": [0]}, "1 entries for 2 sequences"),
        ({"fragments": TEXT, "groups": 3}, "one number or name for each"),
        ({"fragments": TEXT, "search": "beam"}, "'beam' is not an Engine"),
    ],
)
def test_bad_arguments_are_named(tagger, arguments, message):
    with pytest.raises(InputError, match=message):
        tagger.predict(**arguments)


def test_no_sequences_give_no_results(tagger):
    assert tagger.predict([]) == tagger.predict_proba([]) == tagger.tag([]) == []


def test_a_model_with_no_scorer_is_not_fitted(tagger):
    del tagger._scorer
    with pytest.raises(ModelError, match="not fitted"):
        tagger.predict(TEXT)


def test_batches_keep_documents_whole_and_results_in_order(tagger, monkeypatch):
    arguments = {"groups": [0, 1, 2, 0, 3, 2], "rules": Rules.parse(SAME), "confidence": True}
    at_once = tagger.tag(TEXT * 3, **arguments)
    monkeypatch.setattr("gugo_engine.tagger.pipeline.BATCH_FRAGMENTS", 1)
    assert tagger.tag(TEXT * 3, **arguments) == at_once
    assert [tagged.fragments for tagged in at_once] == TEXT * 3


def test_an_infeasible_board_names_its_sequences_and_need_not_stop_the_rest(tagger):
    rules = Rules.parse("[[count]]\nlabel = 'PER'\nat_most = 0\nscope = 'document'")
    arguments = {"inputs": ["spoke", "Mr George", "George", "Mr"], "groups": [1, 1, 2, 3]}
    with pytest.raises(InfeasibleError) as caught:
        tagger.tag(**arguments, rules=rules)
    assert pickle.loads(pickle.dumps(caught.value)).sequences == (0, 1)
    found = tagger.tag(**arguments, rules=rules, confidence=True, n_best=2, errors="return")
    assert [str(each) for each in found[:2]] == [str(caught.value)] * 2
    assert [each.labels for each in found[2:]] == [["O"], ["O"]]


def test_with_flat_priors_an_explanation_shows_what_changed_against_the_chain():
    emissions = Emission(np.log([TABLE["Mr"], TABLE["Washington"], TABLE["George"]]))
    tagger = TableTagger(IOB2, clues=[Scheme("iob2"), emissions, Count("B-PER", 0, 1, weight=-9)])
    rules = Rules.parse(TITLE)
    [found] = tagger.explain(["Mr Washington George"], rules=rules)
    assert found.against == "chain"
    changes = [(square.position, square.argmax, square.label) for square in found.overturned]
    assert changes == [(1, "B-LOC", "B-PER"), (2, "B-PER", "O")]
    assert [reason.text for reason in found.squares[1].avoided] == ["rule: always PER after Mr"]
    assert "overturns the chain&#39;s B-LOC" in found._repr_html_()
    assert not tagger.explain(["Mr Washington George"], rules=rules, against="priors")[0].overturned


def test_against_the_chain_what_the_scheme_mends_is_no_change(tagger):
    [priors], [chain] = (tagger.explain(["Lovelace"], against=each) for each in (None, "chain"))
    assert (len(priors.overturned), len(chain.overturned)) == (1, 0)
    with pytest.raises(InputError, match="against: 'viterbi' is not one of"):
        tagger.explain([], against="viterbi")


class Agreeing:
    """Stands in for learned links: those of the rule `SAME`."""

    has_links, fits_chain = True, False

    def boards(self, boards):
        return boards

    def links(self, documents, boards):
        return [Rules.parse(SAME).clues(fragments, IOB2) for fragments in documents]

    def fired(self, labels):
        return []

    def fired_links(self, fragments, links, labels):
        terms = explain(np.zeros((len(labels), 5)), links, labels, logits=True)
        return [("a repeat agrees", term.squares, term.weight) for term in terms if term.clue]


@pytest.mark.parametrize("groups", [None, [0, 0]])
def test_a_models_own_links_count_wherever_a_rules_would(tagger, groups):
    ruled = tagger.tag(TEXT, groups, rules=Rules.parse(SAME), confidence=True, n_best=2)
    marginals = tagger.predict_proba(TEXT, groups, rules=Rules.parse(SAME))
    assert not tagger.needs_documents()
    tagger._fitted = (Agreeing(),)
    assert tagger.needs_documents()
    assert tagger.predict(TEXT, groups) == [tagged.labels for tagged in ruled]
    assert tagger.tag(TEXT, groups, confidence=True, n_best=2) == ruled
    assert np.array(tagger.predict_proba(TEXT, groups)) == pytest.approx(np.array(marginals))
    changed = tagger.explain(TEXT, groups, against="chain")[-1].overturned
    causes = [[(reason.text, reason.squares) for reason in square.clues] for square in changed]
    assert causes == ([[("a repeat agrees", (1, 2))]] * 2 if groups else [])


def test_an_empty_sequence_has_an_empty_explanation(tagger):
    assert [found.squares for found in tagger.explain(["", []])] == [[], []]
