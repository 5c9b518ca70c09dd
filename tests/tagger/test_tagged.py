"""Spans, character offsets and confidences."""

import json

import numpy as np
import pytest

from gugo_engine import InputError, Pattern, Rules, Scheme
from gugo_engine.text.spans import SpanLabels, spans
from table_tagger import IOB2, TableTagger, distribution

BIOES = ["O", "B-X", "I-X", "E-X", "S-X"]


def test_the_confidence_of_a_fragment_is_its_marginal():
    tagger = TableTagger(
        ["A", "B"], {"a": [0.8, 0.2], "b": [0.4, 0.6]}, [Pattern(["A", "B"], -np.inf)]
    )
    [tagged] = tagger.tag([["a", "b"]], confidence=True)
    assert (tagged.labels, tagged.spans, tagged.confidences_exact) == (["A", "A"], None, True)
    assert tagged.confidences == pytest.approx([0.615, 0.769], abs=1e-3)
    [alone] = tagger.tag([["a", "b"]], search="argmax", confidence=True)
    assert alone.confidences == pytest.approx([0.8, 0.6])


def test_a_span_that_may_go_on_is_doubted():
    table = {"Ada": [0, 1, 0, 0, 0], "King": [0.6, 0, 0.4, 0, 0]}
    [tagged] = TableTagger(IOB2, table, [Scheme("iob2")]).tag(["Ada King"], confidence=True)
    assert tagged.confidences[0] == pytest.approx(1)
    assert [(span.text, span.confidence) for span in tagged.spans] == [("Ada", pytest.approx(0.6))]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("scheme", "classes"), [("iob2", IOB2), ("iob1", IOB2), ("bioes", BIOES)])
def test_confidences_agree_with_enumeration(scheme, classes, seed):
    priors = np.random.default_rng(seed).dirichlet(np.full(5, 0.5), 3)
    table = dict(zip("abc", priors, strict=True))
    tagger = TableTagger(classes, table, [Scheme(scheme)], Rules.parse("[[same_word]]\nweight=1"))
    words = [list("abca")]
    everything = distribution(tagger.boards(words)[0])
    marginals = [[sum(p for y, p in everything if y[i] == c) for c in classes] for i in range(4)]
    assert tagger.predict_proba(words)[0] == pytest.approx(np.array(marginals))
    for span in tagger.tag(words, confidence=True)[0].spans:
        truth = sum(p for y, p in everything if (span.start, span.stop, span.type) in spans(y))
        assert span.confidence == pytest.approx(truth)


def test_raw_text_gives_spans_with_character_offsets():
    table = {"Ada": [0, 1, 0, 0, 0], "King": [0, 0, 1, 0, 0], "🙂": [1, 0, 0, 0, 0]}
    raw, words = TableTagger(IOB2, table).tag(["🙂  Ada\nKing", ["Ada", "King"]])
    assert json.loads(json.dumps(raw.to_dict())) == {
        "fragments": ["🙂", "Ada", "King"],
        "labels": ["O", "B-PER", "I-PER"],
        "offsets": [[0, 1], [3, 6], [7, 11]],
        "spans": [
            {"type": "PER", "text": "Ada\nKing", "start": 1, "stop": 3}
            | {"start_char": 3, "stop_char": 11}
        ],
    }
    assert words.to_dict()["spans"] == [{"type": "PER", "text": "Ada King", "start": 0, "stop": 2}]


def test_blank_text_has_no_words():
    [tagged] = TableTagger(IOB2).tag([" \n"], confidence=True)
    assert tagged.labels == tagged.spans == tagged.confidences == []


def test_one_text_needs_a_list():
    with pytest.raises(InputError, match=r"\[text\]"):
        TableTagger(IOB2).tag("Ada King")


def random_tagger(classes, seed, clues=(), rules=None):
    priors = np.random.default_rng(seed).dirichlet(np.ones(len(classes)), 3)
    return TableTagger(classes, dict(zip("abc", priors, strict=True)), clues, rules)


@pytest.mark.parametrize("seed", range(4))
def test_a_runs_confidence_ends_with_its_sequence_on_a_documents_board(seed):
    tagger = random_tagger(["A", "B", "O"], seed, rules=Rules.parse("[[same_word]]\nweight=1"))
    words = [list("aba"), [], list("ac")]
    everything = distribution(tagger.boards(words, [0, 0, 0])[0])
    runs = SpanLabels(tagger.classes_).spans
    found = tagger.tag(words, [0, 0, 0], confidence=True)
    for tagged, part in zip(found, (slice(3), slice(0), slice(3, 5)), strict=True):
        assert [(run.start, run.stop, run.type) for run in tagged.runs] == runs(tagged.labels)
        for run in tagged.runs:
            truth = sum(
                p for y, p in everything if (run.start, run.stop, run.type) in runs(y[part])
            )
            assert run.confidence == pytest.approx(truth)


def test_plain_labels_give_fields_cut_as_the_model_was_trained():
    table = {"12": [0.9, 0.1, 0], "N.": [0, 1, 0], "Elm,": [0, 1, 0], "of": [0, 0, 1]}
    tagger = TableTagger(["number", "street", "O"], table)
    tagger.cut_ = "whitespace"
    [tagged] = tagger.tag(["12 N.  Elm, of Elm,"], confidence=True)
    assert tagged.fields == {"number": ["12"], "street": ["N.  Elm,", "Elm,"]}
    record = json.loads(json.dumps(tagged.to_dict(fields=True)))
    assert record["fields"] == tagged.fields and "spans" not in record
    confidences = record["field_confidences"]
    assert confidences["number"] + confidences["street"] == pytest.approx([0.9, 0.9, 1])
    assert tagged.to_pipeline()[2] == pytest.approx(
        {"entity_group": "street", "score": 1, "word": "Elm,", "start": 15, "end": 19}
    )
    assert tagger.tag(["12"])[0].field_confidences is None


@pytest.mark.parametrize("clues", [[Scheme("iob2")], [Scheme("iob1")], []])
@pytest.mark.parametrize("blank", ["\n\n", " \r\n \t\r\n"])
def test_no_span_crosses_a_blank_line(clues, blank):
    table = {"Maria": [0, 0.6, 0.4, 0, 0], "Tom": [0, 0.1, 0.9, 0, 0]}
    tagger = TableTagger(IOB2, table, clues)
    apart, together = tagger.tag([f"Maria{blank}Tom", "Maria\nTom"], confidence=True)
    assert [(span.text, span.start) for span in apart.spans] == [("Maria", 0), ("Tom", 1)]
    assert [span.confidence for span in apart.spans] == pytest.approx([1, 1])
    assert together.fields == {"PER": ["Maria\nTom"]}


def test_a_rule_still_sees_the_paragraphs_of_a_text_as_one_sequence():
    rules = Rules.parse("[[count]]\nlabel = 'PER'\nat_most = 1")
    tagger = TableTagger(
        IOB2, {"Ada": [0.1, 0.9, 0, 0, 0], "Tom": [0.2, 0.8, 0, 0, 0]}, rules=rules
    )
    assert tagger.tag(["Tom\n\nAda"])[0].labels == ["O", "B-PER"]
    assert [square.text for square in tagger.explain(["Tom\n\nAda"])[0].overturned] == ["Tom"]


@pytest.mark.parametrize("seed", range(3))
def test_the_n_best_and_their_probabilities_agree_with_enumeration(seed):
    tagger = random_tagger(IOB2, seed, [Scheme("iob2")], Rules.parse("[[same_word]]\nweight=1"))
    words = [list("ab"), list("ca")]
    everything = distribution(tagger.boards(words, [0, 0])[0])
    _, second = tagger.tag(words, [0, 0], n_best=4)
    for each in (second, *second.n_best):
        truth = sum(p for y, p in everything if y[2:] == each.labels)
        assert each.probability == pytest.approx(truth)
    assert len({tuple(each.labels) for each in second.n_best}) == 4
    assert second.n_best[0].spans == second.spans
    assert set(second.to_dict()["n_best"][1]) == {"labels", "spans", "probability"}


def test_the_n_best_are_all_that_there_are():
    empty, one = TableTagger(IOB2, clues=[Scheme("iob2")]).tag([[], ["a"]], n_best=9)
    assert [(each.labels, each.probability) for each in empty.n_best] == [([], 1)]
    assert [each.probability for each in one.n_best] == pytest.approx([1 / 3] * 3)
    with pytest.raises(InputError, match="n_best must be 1 or more"):
        TableTagger(IOB2).tag([], n_best=0)
