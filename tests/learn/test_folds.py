import numpy as np
import pytest

from gugo_engine.learn.folds import deal, first_units, folds_of


@pytest.mark.parametrize("seed", range(5))
def test_no_document_is_split_and_the_first_units_fill_their_room(seed):
    rng = np.random.default_rng(seed)
    documents, sizes = rng.integers(30, size=200), rng.integers(1, 9, 200)
    units = deal(documents, sizes, rng)
    first = first_units(units, sizes, 300)
    for parts in (units, folds_of(units, 4), first):
        assert len(set(zip(documents, parts, strict=True))) == len(set(documents))
    assert sizes[first].sum() <= 300 < sizes[units <= units[first].max() + 1].sum()


@pytest.mark.parametrize("documents", [[0] * 10 + [1] * 10, [0] * 9 + [*range(1, 12)]])
def test_few_or_uneven_documents_are_dealt_by_sequence(documents):
    assert sorted(deal(documents, [1] * 20, np.random.default_rng(0))) == [*range(20)]


def test_what_is_not_dealt_is_never_chosen_and_no_fold_is_empty():
    units = np.array([-1, 8, 4, 4, 12])
    assert folds_of(units, 4).tolist() == [-1, 1, 0, 0, 2]
    assert first_units(units, [5] * 5, 1).tolist() == [False, False, True, True, False]
