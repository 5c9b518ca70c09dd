import pytest
from hypothesis import given
from hypothesis import strategies as st

from gugo_engine.learn.features import detect_unit, extract, feature_matrix, in_words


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


def test_a_clause_sees_its_words_and_how_the_one_before_ends():
    row = list(extract(["In a bowl,", "Whisk the eggs."], "text"))[1]
    assert {"has=eggs", "opens=whisk", "closes=.", "closes-1=,", "opens-1=in"} <= set(row)
    assert "has=茶" in next(extract(["我喜欢喝茶。"], "text"))


def test_composed_and_decomposed_accents_are_one_word():
    assert list(extract(["caf\u00e9"], "word")) == list(extract(["cafe\u0301"], "word"))


def test_the_matrix_leaves_out_unknown_features():
    index = {"word=b": 0, "word-1=b": 1}
    matrix = feature_matrix([["a", "b"], [], ["b", "a"]], "word", index)
    assert matrix.toarray().tolist() == [[0, 0], [1, 0], [1, 0], [0, 1]]
    assert len(index) == 2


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
