import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gugo_engine import InputError
from gugo_engine.learn.feature_dicts import given_features
from gugo_engine.learn.features import detect_unit, in_words, own_features
from gugo_engine.learn.vocabulary import Vocabulary, extract
from gugo_engine.text.sequences import as_sequences


@given(st.lists(st.text(), max_size=5), st.sampled_from(["word", "text"]))
def test_any_text_has_distinct_features_that_can_be_put_in_words(sequence, unit):
    rows = list(extract(sequence, unit))
    assert len(rows) == len(sequence)
    for row in rows:
        assert len(set(row)) == len(row)
        assert all(in_words(feature).isprintable() for feature in row)


def test_a_word_sees_itself_its_neighbours_and_its_place():
    expected = {"word=mccain-08", "shape=AaAa-0", "prefix=mcc", "suffix=-08", "word-1=dear"}
    expected |= {"word+1=wrote", "word+2=.", "pair-1=dear mccain-08", "from-start=2", "from-end=3"}
    assert expected <= set(list(extract(["Dear", "McCain-08", "wrote", "."], "word"))[1])


@given(st.text(st.characters(), max_size=8))
def test_the_core_cuts_affixes_as_python_does(word):
    found = set(extract([word], "word")[0])
    lower = own_features(word, "word")[0].removeprefix("word=")
    affixes = {f"prefix={lower[:k]}" for k in (1, 2, 3, 4, 6) if k < len(lower)}
    affixes |= {f"suffix={lower[-k:]}" for k in (1, 3, 4, 5) if k < len(lower)}
    assert {name for name in found if name.startswith(("prefix", "suffix"))} == affixes
    assert set(own_features(word, "word")) <= found


def test_a_clause_sees_its_words_and_how_the_one_before_ends():
    row = list(extract(["In a bowl,", "Whisk the eggs."], "text"))[1]
    assert {"has=eggs", "opens=whisk", "closes=.", "closes-1=,", "opens-1=in"} <= set(row)
    assert "has=茶" in extract(["我喜欢喝茶。"], "text")[0]


def test_composed_and_decomposed_accents_are_one_word():
    assert list(extract(["caf\u00e9"], "word")) == list(extract(["cafe\u0301"], "word"))


def test_rows_leave_out_unknown_features():
    vocabulary = Vocabulary(b"word=bword-1=b", np.array([6, 14]))
    rows = vocabulary.rows([["a", "b"], [], ["b", "a"]], "word")
    assert rows.compact().split() == [[], [0], [0], [1]]


WORDS = st.lists(st.sampled_from(["a", "A", "Oslo,", "a b", "", "12.5", "Überall"]), max_size=11)


@given(st.lists(WORDS, max_size=4), st.sampled_from(["word", "text"]))
def test_features_found_in_a_batch_are_those_of_each_sequence_alone(sequences, unit):
    vocabulary, rows = Vocabulary.of(sequences, unit)
    alone = [row for sequence in sequences for row in extract(sequence, unit)]
    assert [tuple(vocabulary[k] for k in row) for row in rows.split()] == alone
    assert vocabulary.rows(sequences, unit).compact().split() == rows.split()


def test_feature_dicts_are_read_as_python_crfsuite_reads_them():
    features = {"pos": "NN", "bias": 1.0, "n": 3, "up": True, "in": ["a", "b"], "x": {"y": "z"}}
    features |= {"deep": {"er": {"k": -0.5}}, "set": {"q"}}
    expected = pytest.importorskip("pycrfsuite").ItemSequence([features]).items()[0]
    expected = {f"given={name}": value for name, value in expected.items()}
    assert given_features(features) == expected
    absent = {"text": "Oslo", "no": False, "zero": 0, "none": None, "np": np.False_}
    assert given_features(features | absent) == expected
    assert given_features({"v": np.float32(2), 7: np.True_}) == {"given=v": 2, "given=7": 1}


@pytest.mark.parametrize("value", [float("nan"), -np.inf, 1e30, [1, 2], np.ones(3), object()])
def test_a_value_that_is_no_feature_is_named(value):
    with pytest.raises(InputError, match="the feature 'a:b'"):
        given_features({"a": {"b": value}})


def test_only_a_dict_with_text_gets_the_built_in_features():
    (sequence,) = as_sequences([[{"text": "Oslo", "pos": "NNP"}, {"pos": "VB"}]])
    first, second = extract(sequence, "word")
    assert {"word=oslo", "given=pos:NNP"} <= set(first) and second == ("given=pos:VB",)


@pytest.mark.parametrize(
    ("sequence", "unit"),
    [
        (["San Remo", "is", "warm"], "word"),
        (["mix well,", "salt", "and bake."], "text"),
        (["我", "喜欢", "喝茶"], "word"),
        (["今天的天气很好，", "我们一起去公园。"], "text"),
    ],
)
def test_the_unit_is_detected(sequence, unit):
    assert detect_unit([sequence]) == unit
