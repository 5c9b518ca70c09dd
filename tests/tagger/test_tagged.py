"""Spans, character offsets and confidences."""

import json

import numpy as np
import pytest

from gugo_engine import InputError, Pattern, Rules, Scheme
from gugo_engine.text.spans import spans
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
@pytest.mark.parametrize(("scheme", "classes"), [("iob2", IOB2), ("bioes", BIOES)])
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
        doubts = span.stop - span.start + 1
        assert 1 - doubts * (1 - span.confidence) - 1e-9 <= truth <= span.confidence + 1e-9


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
