import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st

from gugo_engine.learn.examples import gather


def examples_of(lengths, groups=None, dev=None):
    rows = [["a"] * length for length in lengths]
    return gather(rows, rows, groups, dev, np.random.default_rng(0))


@given(st.lists(st.sampled_from([0, 1, 3, 30, 450]), max_size=25))
def test_pieces_tile_the_corpus_and_no_fold_is_empty(lengths):
    assume(any(lengths))
    examples = examples_of(lengths)
    pieces = examples.pieces(np.split(np.arange(sum(lengths)), np.cumsum(lengths)[:-1]))
    assert np.concatenate(pieces).tolist() == list(range(sum(lengths)))
    assert all(0 < len(piece) <= 200 for piece in pieces)
    folds = examples.folds(4)
    assert set(folds) - {-1} == set(range(min(4, int((folds >= 0).sum()))))


def test_a_document_stays_in_one_fold_and_a_tenth_is_held_out():
    groups = [f"d{i % 20}" for i in range(100)]
    folds = examples_of([5] * 100, groups).folds(4)
    assert len(set(zip(groups, folds, strict=True))) == 20
    assert (folds < 0).sum() == 10


def test_one_long_sequence_still_has_dev_and_folds():
    assert set(examples_of([1000]).folds(4)) == {-1, 0, 1, 2, 3}


def test_nothing_is_held_out_when_dev_is_given():
    assert examples_of([5] * 30, dev=([["a"]], [["a"]])).dev.tolist() == [False] * 30 + [True]
