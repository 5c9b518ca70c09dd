"""Learning long-range clues from boards whose errors are known."""

import json
import pickle
from itertools import product

import numpy as np
import pytest

from gugo_engine import Clues, Engine, Scheme, score
from gugo_engine.clues.board import Board, Boards
from gugo_engine.clues.relations import SpanRelations
from gugo_engine.learn.evidence import Evidence, Example
from gugo_engine.learn.long_range.events import (
    TABLES,
    Tally,
    event_weights,
    events_of,
    table_counts,
)
from gugo_engine.learn.long_range.mentions import CONDITIONS, mention_finder
from gugo_engine.learn.long_range.perceptron import link_fitter
from gugo_engine.learn.long_range.ranking import relation_fitter
from gugo_engine.learn.stages import learn_stages
from gugo_engine.text.labelings import Labelings
from gugo_engine.text.spans import SpanLabels

LABELS = ("O", "B-a", "I-a", "B-b", "I-b", "B-c", "I-c", "B-d", "I-d")
BANS = Clues(Scheme("iob2"), LABELS)
LABEL_SETS = [LABELS[:7], ("x", "y", "O", "z"), ("O", "B-a", "I-a", "E-a", "S-a", "S-b")]


def noisy(gold, rng, clues=BANS, count=9):
    scores = 3.0 * np.eye(count)[gold] + rng.normal(size=(len(gold), count))
    return Board(1.5 * scores, clues, scores)


def forms(count, seed):
    """Each sequence has an a and then a b, or a c and then a d."""
    rng = np.random.default_rng(seed)
    gold = [
        np.array([0, 1, 0, 0, 3, 4] if rng.random() < 0.5 else [5, 6, 0, 7]) for _ in range(count)
    ]
    return [["w"] * len(row) for row in gold], gold, [noisy(row, rng) for row in gold]


def reports(count, seed):
    """Documents of four sentences, in each of which the same two names recur."""
    rng = np.random.default_rng(seed)
    texts, gold = [], []
    for document in range(count):
        kinds = rng.choice([0, 1, 3, 5, 7], 2)
        for _ in range(4):
            texts.append([f"N{document}", f"w{rng.integers(9999)}", f"M{document}"])
            gold.append(np.array([kinds[0], 0, kinds[1]]))
    return texts, gold, [noisy(row, rng) for row in gold]


def learn(data, size=1, labels=LABELS, weights=None, whole=True, learners=None, **options):
    """The stages that stay, by kind."""
    examples = (
        Example(board, words, gold, k // size, k, weights[k] if weights else 1.0, whole)
        for k, (words, gold, board) in enumerate(zip(*data, strict=True))
    )
    evidence = Evidence.of(examples, SpanLabels(labels))
    learners = learners or [relation_fitter, link_fitter]
    stages, _ = learn_stages(evidence, learners, calibrate=False, **options)
    return {stage.kind: stage for stage in stages}


def wrong(data, clues):
    _, gold, boards = data
    found = Engine().label_batch([b.scores for b in boards], boards[0].clues + clues, logits=True)
    assert all(result.optimal for result in found)
    return sum((result.labels != row).any() for result, row in zip(found, gold, strict=True))


def whole_documents(data, learned):
    """Each one's fragments, gold, scores, chain and links."""
    texts, gold, boards = data
    starts = range(0, len(texts), 4)
    documents = [np.ravel(texts[k : k + 4]).tolist() for k in starts]
    each = learned.links(documents, Boards.of(boards))
    chain = Clues([BANS.within(k, k + 3) for k in range(0, 12, 3)])
    for k, words, links in zip(starts, documents, each, strict=True):
        scores = np.concatenate([board.scores for board in boards[k : k + 4]])
        yield words, np.concatenate(gold[k : k + 4]), scores, chain, links


@pytest.fixture(scope="module")
def relations():
    return learn(forms(150, 0))["relations"]


@pytest.fixture(scope="module")
def links():
    return learn(reports(60, 0), 4)["links"]


@pytest.mark.parametrize("labels", LABEL_SETS)
def test_spans_and_matches_are_the_parsers(labels):
    meaning, rng = SpanLabels(labels), np.random.default_rng(0)
    lengths = rng.integers(0, 7, 200)
    ours, gold = ([rng.integers(len(labels), size=n) for n in lengths] for _ in range(2))
    match = Labelings(ours, meaning).match(Labelings(gold, meaning))
    for k, rows in enumerate(zip(ours, gold, strict=True)):
        a, b = (set(meaning.spans([labels[c] for c in row])) for row in rows)
        assert match.errors[k] == (len(a ^ b) if meaning.marked else 2 * sum(np.not_equal(*rows)))


@pytest.mark.parametrize("labels", LABEL_SETS)
def test_events_score_as_the_engine_does_and_their_counts_are_the_gradient(labels):
    meaning, rng = SpanLabels(labels), np.random.default_rng(1)
    size = len(meaning.type_names)
    shapes = (size, size), (size + 1, size + 1), (size + 1, size)
    tables = {name: -rng.random(shape) for name, shape in zip(TABLES, shapes, strict=True)}
    clue = SpanRelations(meaning.types, meaning.joins, *tables.values())
    rows = [rng.integers(len(labels), size=n) for n in rng.integers(1, 9, 200)]
    wanted = np.array([score(np.zeros((len(y), len(labels))), clue, y, logits=True) for y in rows])
    events = events_of(Labelings(rows, meaning))
    found = events @ event_weights(tables) + tables["without"][-1].sum()
    np.testing.assert_allclose(found, wanted, atol=1e-6)
    counts = table_counts(events.sum(axis=0), size, len(rows))
    assert sum(np.vdot(counts[name], tables[name]) for name in TABLES) == pytest.approx(
        wanted.sum()
    )


def test_relations_mend_most_errors_on_new_boards(relations):
    test = forms(200, 1)
    assert wrong(test, relations.clue) < 0.5 * wrong(test, ())


def test_viterbi_sees_none_of_the_relations(relations):
    assert not Clues(relations.clue).chain().items


def test_fired_relations_sum_to_their_score_and_are_listed(relations):
    listed = {text: weight for text, _, _, weight in relations.listed()}
    for labels in product((0, 1, 2, 3, 7), repeat=3):
        fired = list(relations.fired(labels))
        total = score(np.zeros((3, len(LABELS))), relations.clue, labels, logits=True)
        assert sum(weight for _, _, weight in fired) == pytest.approx(total, abs=1e-5)
        assert all(listed[text] == pytest.approx(weight) for text, _, weight in fired)


def fitted_on(gold, boards):
    examples = (
        Example(board, ["w"] * len(row), row, k, k, 1.0, True)
        for k, (row, board) in enumerate(zip(gold, boards, strict=True))
    )
    return relation_fitter(Evidence.of(examples, SpanLabels(LABELS)))(None)


def test_a_type_whose_presence_settles_nothing_is_not_recalled():
    """An a calls for a c, and its absence for a d. The b between them is never in doubt."""
    rng = np.random.default_rng(0)
    gold = [np.array([1, 3, 5] if k % 2 else [0, 3, 7]) for k in range(400)]
    boards = [noisy(row, rng) for row in gold]
    for board in boards:
        board.scores[:, 3:5], board.scores[1, 3] = -30, 30
    weights = fitted_on(gold, boards).weights
    recalled = weights["before"].any(1) | weights["without"][:-1].any(1) | weights["without"].any(0)
    assert recalled[:2].tolist() == [True, False]


def test_only_a_type_that_is_nearly_always_there_is_needed():
    gold = [np.array([1, 3, 5 * (k % 5 > 0)]) for k in range(100)]
    implication = Tally(Labelings(gold, SpanLabels(LABELS))).surprises["implication"]
    assert implication[0, 1] < -5
    assert implication[0, 2] == 0


def test_rare_types_that_the_chain_misses_gain_more_for_opening():
    rng = np.random.default_rng(0)
    gold = [np.array([1, 0, 3] if k % 8 else [5, 0, 7]) for k in range(400)]
    boards = [noisy(row, rng) for row in gold]
    for board in boards:
        board.scores[:, 5:] -= 3
    common, _, rare, _ = fitted_on(gold, boards).opening
    assert rare > common + 1


def test_runs_of_plain_labels_are_learned():
    rng, labels = np.random.default_rng(0), ("aim", "method", "result", "end")
    gold = [np.repeat(range(4), rng.integers(1, 3, 4)) for _ in range(150)]
    data = [["w"] * len(row) for row in gold], gold, [noisy(row, rng, Clues(), 4) for row in gold]
    learned = learn(data, labels=labels)["relations"]
    assert wrong(data, learned.clue) < 0.7 * wrong(data, ())
    assert all("run" in text for text, *_ in learned.listed())


def test_nothing_is_kept_where_labels_are_independent():
    rng = np.random.default_rng(0)
    gold = [rng.choice([0, 0, 1, 3, 5, 7], 6) for _ in range(200)]
    texts = [[f"w{k}" for k in rng.integers(30, size=6)] for _ in gold]
    prior = np.log([2, 1, 1e-9, 1, 1e-9, 1, 1e-9, 1, 1e-9])
    boards = [Board(2 * noisy(row, rng).scores + prior, BANS, None) for row in gold]
    assert not learn((texts, gold, boards), 4)


def test_unknown_labels_and_weights_of_zero_teach_nothing(relations):
    texts, gold, boards = forms(150, 0)
    junk = forms(40, 5)
    lies = [row[::-1] for row in junk[1][:20]] + [np.full(len(row), -1) for row in junk[1][20:]]
    weights = [1.0] * 150 + [0.0] * 20 + [1.0] * 20
    learned = learn((texts + junk[0], gold + lies, boards + junk[2]), weights=weights)
    assert [*learned["relations"].listed()] == [*relations.listed()]


def test_partly_labeled_sequences_still_teach():
    texts, gold, boards = forms(150, 0)
    partial = [np.where(np.arange(len(row)) == k % len(row), -1, row) for k, row in enumerate(gold)]
    test = forms(200, 1)
    assert wrong(test, learn((texts, partial, boards))["relations"].clue) < 0.6 * wrong(test, ())


def test_pieces_of_longer_sequences_teach_no_relation():
    assert not learn(forms(150, 0), whole=False)


@pytest.mark.parametrize("count", [0, 1, 3, 21])
def test_a_handful_of_sequences_is_no_error(count):
    assert "links" not in learn(forms(count, 0))


def test_links_mend_errors_in_new_documents_and_are_told_in_words(links):
    errors = np.zeros(2)
    for words, gold, scores, chain, clues in whole_documents(reports(40, 1), links):
        found = [Engine().label(scores, c, logits=True).labels for c in (chain, chain + clues)]
        errors += [(labels != gold).sum() for labels in found]
        fired = list(links.fired_links(words, clues, found[0]))
        total = score(0 * scores, clues, found[0], logits=True)
        assert sum(weight for _, _, weight in fired) == pytest.approx(total, abs=1e-5)
        assert all(f"{words[a]!r} is repeated" in text for text, (a, _), _ in fired)
    assert errors[1] < 0.6 * errors[0]


def test_mentions_are_repeats_aliases_and_lists_within_one_document():
    texts = ["Big Cat ( BC ) met Ann and Bo . BC saw ann . ( X", "", "Y ) Ann", "and"]
    documents = [text.split() for text in texts]
    doubt = [0.0 if word == "." else 0.6 for words in documents for word in words]
    marginals = np.column_stack([1 - np.array(doubt), doubt])
    found = mention_finder({"ann": 2}).find(documents, marginals, np.array([False, True]))
    told = {
        tuple(pair): [CONDITIONS[k] for k in row if k >= 0]
        for pair, row in zip(*(array.tolist() for array in found[0]), strict=True)
    }
    assert set(told) == {(0, 3), (1, 3), (1, 10), (2, 14), (3, 10), (6, 8), (6, 12)}
    assert [len(pairs) for pairs, _ in found[1:]] == [0, 0, 0]
    assert "a name and its alias in brackets, where it is defined" in told[1, 3]
    assert "a name and its alias in brackets, with the name's letters" in told[1, 10]
    assert "two words of a list, parted by 'and'" in told[6, 8]
    assert {"a repeated word, rare in training", "a repeated word, in another case"} < {
        *told[6, 12]
    }


def test_thin_evidence_shrinks_a_stage_or_under_a_strict_test_drops_it(monkeypatch, relations):
    monkeypatch.setattr(Evidence, "gain_over", lambda self, before: (0.025, 0.02))
    weak = learn(forms(150, 0))["relations"]
    for table in TABLES:
        np.testing.assert_allclose(weak.weights[table], relations.weights[table] / 4)
    assert not learn(forms(150, 0), least_errors=2)


def test_links_save_no_word_that_only_one_document_has(links):
    assert not any(word[0] in "nm" for word in links.pack()[0]["words"])


def test_packing_and_pickling_keep_everything(relations, links):
    def effect(stage):
        if stage.has_links:
            return [
                x.weights.tolist() for x in next(whole_documents(reports(1, 2), stage))[4].items
            ]
        return wrong(forms(30, 2), stage.clue)

    for stage in (relations, links):
        config, arrays = stage.pack()
        opened = type(stage).unpack(LABELS, json.loads(json.dumps(config)), arrays)
        for copy in (opened, pickle.loads(pickle.dumps(stage))):
            assert (copy.families, [*copy.listed()]) == (stage.families, [*stage.listed()])
            assert effect(copy) == effect(stage)


def test_any_damaged_array_is_refused(relations, links):
    for stage in (relations, links):
        config, arrays = stage.pack()
        for name, array in arrays.items():
            for damaged in (np.append(array, 0), np.full(array.shape, np.nan)):
                with pytest.raises(ValueError, match=name):
                    type(stage).unpack(LABELS, config, arrays | {name: damaged})
        with pytest.raises(ValueError, match="span_labels"):
            type(stage).unpack(LABELS[:-1], config, arrays)
