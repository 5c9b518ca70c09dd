from hypothesis import given
from hypothesis import strategies as st

from gugo_engine.text.batches import by_length, in_batches

LENGTHS = st.lists(st.integers(0, 30))


@given(LENGTHS, st.integers(1, 40))
def test_a_run_is_closed_as_soon_as_it_is_full(sizes, most):
    batches = list(in_batches(sizes, sizes, most))
    assert [size for batch in batches for size in batch] == sizes
    assert all(sum(batch[:-1]) < most for batch in batches)
    assert all(sum(batch) >= most for batch in batches[:-1])


@given(LENGTHS, st.integers(1, 60), st.integers(1, 5), st.integers(0, 20))
def test_a_batch_by_length_is_as_large_as_its_limits_allow(lengths, cells, most, padding):
    def fits(batch):
        filled = len(batch) * max(batch)
        return len(batch) <= most and filled <= cells and filled - sum(batch) <= padding

    batches = list(by_length(range(len(lengths)), lengths, cells, most, padding))
    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    sizes = [[lengths[index] for index in batch] for batch in batches]
    assert all(len(batch) == 1 or fits(batch) for batch in sizes)
    assert not any(fits([*sizes[at - 1], sizes[at][0]]) for at in range(1, len(sizes)))
