import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from gugo_engine._core import guided as core
from gugo_engine.clues import Scheme
from gugo_engine.errors import GugoError, InfeasibleError, InputError
from gugo_engine.guided import GuidedSearch
from gugo_engine.text.spans import spans
from mm_tag.plain_search import legal_moves, plain_search

BAN = -np.inf


@cache
def fixed(sequence, prefix, count, coarse=False):
    """An arbitrary policy and value of a state. Coarse ones are full of ties and zeros."""
    rng = random.Random(hash((sequence, prefix)))
    draw = (lambda: rng.randrange(3) / 2) if coarse else (lambda: rng.random() ** 3)
    return [draw() for _ in range(count)], draw()


class FromPrefixes:
    """Knows a state only through its slot, so a slot given out too early changes the answer."""

    def __init__(self, count, coarse=False):
        self.options, self.prefixes, self.seen, self.sizes = (count, coarse), {}, [], []

    def __call__(self, leaves):
        assert leaves.slot.min() >= 0 and leaves.slot.max() < leaves.slots
        answers = []
        for k, slot in enumerate(leaves.slot):
            parent = leaves.parent[k]
            prefix = () if parent < 0 else (*self.prefixes[parent], int(leaves.label[k]))
            assert len(prefix) == leaves.position[k]
            self.prefixes[slot] = prefix
            self.seen.append((int(leaves.sequence[k]), prefix))
            answers.append(fixed(*self.seen[-1], *self.options))
        self.sizes.append(len(leaves))
        return tuple(zip(*answers, strict=True))


def plain_step(sequence, count, coarse):
    def step(prefix, label):
        prefix = () if prefix is None else (*prefix, label)
        return prefix, *fixed(sequence, prefix, count, coarse)

    return step


def flat(count):
    return lambda leaves: (np.full((len(leaves), count), 1 / count), np.full(len(leaves), 0.5))


@pytest.mark.parametrize("seed", range(120))
def test_visit_counts_equal_the_plain_versions(seed):
    rng = np.random.default_rng(seed)
    count, simulations = int(rng.choice([1, 2, 3, 5, 11])), int(rng.choice([1, 2, 7, 30, 100]))
    exploration, coarse = rng.choice([0, 0.3, 1, 4]), seed % 3 == 0
    shapes = {"transition": (count, count), "start": count, "end": count}
    bans = {key: np.where(rng.random(at) < seed % 4 / 6, BAN, 0) for key, at in shapes.items()}
    moves = legal_moves(count, bans)
    search = GuidedSearch(
        count, bans, simulations=simulations, exploration=exploration, batch_size=1 + seed % 5
    )
    lengths = []
    for length in rng.integers(1, 9, size=6).tolist():
        if moves(None, length):
            lengths.append(length)
        else:
            with pytest.raises(InfeasibleError, match="sequence 1"):
                search.play(flat(count), [0, length])
    drawn = seed % 5 < 2
    draws = np.split(
        np.random.default_rng(seed).random(sum(lengths)), np.cumsum(lengths, dtype=int)
    )
    evaluator = FromPrefixes(count, coarse)
    games = search.play(evaluator, lengths, seed=seed if drawn else None)
    assert len(games) == len(lengths)
    for at, game in enumerate(games):
        arguments = plain_step(at, count, coarse), lengths[at], count, moves, simulations
        labels, visits = plain_search(
            *arguments, exploration, reuse=seed % 7 == 0, draws=draws[at] if drawn else None
        )
        assert (game.labels.tolist(), game.visits.tolist()) == (labels, visits)
        prefixes = [tuple(labels[: stop + 1]) for stop in range(len(labels))]
        assert game.values.tolist() == [fixed(at, each, count, coarse)[1] for each in prefixes]
    assert len(set(evaluator.seen)) == len(evaluator.seen), "no state is evaluated twice"


@pytest.mark.parametrize(
    ("scheme", "prefixes"), [("iob1", "BI"), ("iob2", "BI"), ("bioes", "BIES"), ("bilou", "BILU")]
)
def test_scheme_bans_hold_at_every_depth(scheme, prefixes):
    names = ["O", *(f"{prefix}-{kind}" for prefix in prefixes for kind in "XY")]
    evaluator, lengths = FromPrefixes(len(names)), [1, 2, 3, 6]
    GuidedSearch(names, Scheme(scheme), simulations=150, exploration=5).play(evaluator, lengths)
    transition, start, _ = Scheme(scheme).tables(names)
    finished = 0
    for sequence, prefix in evaluator.seen:
        assert not prefix or start[prefix[0]] + transition[prefix[:-1], prefix[1:]].sum() == 0
        if len(prefix) == lengths[sequence]:
            labels = [names[label] for label in prefix]
            assert spans(labels, scheme, strict=True) == spans(labels)
            finished += 1
    assert finished > 20


def test_the_value_overturns_the_policy():
    def evaluator(leaves):
        return np.tile([0.7, 0.3], (len(leaves), 1)), np.where(leaves.label == 1, 0.9, 0.1)

    assert GuidedSearch(2, simulations=1).play(evaluator, [1])[0].labels.tolist() == [0]
    assert GuidedSearch(2, simulations=20).play(evaluator, [1])[0].labels.tolist() == [1]


def test_leaves_of_many_sequences_share_a_batch():
    evaluator = FromPrefixes(4)
    GuidedSearch(4, simulations=5, batch_size=16).play(evaluator, [6] * 160)
    assert max(evaluator.sizes) == 16
    assert np.mean(evaluator.sizes) > 14


def test_empty_sequences_need_no_evaluation():
    search = GuidedSearch(2, {"start": [BAN, BAN]})
    assert search.play(pytest.fail, []) == []
    (game,) = search.play(pytest.fail, [0])
    assert (game.labels.shape, game.visits.shape, game.values.shape) == ((0,), (0, 2), (0,))


def test_a_long_sequence_needs_no_more_slots_than_a_short_one():
    def evaluator(leaves):
        assert leaves.slot.max() < leaves.slots == 4
        return flat(2)(leaves)

    alternate = {"transition": [[BAN, 0], [0, BAN]], "end": [BAN, 0]}
    (game,) = GuidedSearch(2, alternate, simulations=3).play(evaluator, [3000])
    assert game.labels.tolist() == [0, 1] * 1500


@pytest.mark.parametrize("error", [ZeroDivisionError("mine"), KeyboardInterrupt()])
def test_an_exception_in_the_evaluator_reaches_the_caller(error):
    def evaluator(leaves):
        if leaves.position.max() == 2:
            raise error
        return flat(3)(leaves)

    search = GuidedSearch(3)
    with pytest.raises(type(error)) as caught:
        search.play(evaluator, [4, 5])
    assert caught.value is error
    assert search.play(flat(3), [4])[0].visits.sum() == 4 * 32


def test_a_search_pickles_and_is_shared_between_threads():
    search = GuidedSearch(4, simulations=20)

    def visits(search):
        return [game.visits.tolist() for game in search.play(FromPrefixes(4), [5, 7])]

    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(visits, [search] * 4))
    assert found == [visits(pickle.loads(pickle.dumps(search)))] * 4


def test_tensors_of_any_float_type_are_taken():
    torch = pytest.importorskip("torch")

    def evaluator(leaves):
        policy = torch.tensor([[0.25, 0.75]], dtype=torch.bfloat16, requires_grad=True)
        return policy.expand(len(leaves), 2), torch.ones(len(leaves), dtype=torch.float16)

    assert GuidedSearch(2).play(evaluator, [2, 1])[0].labels.tolist() == [1, 1]


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (None, "not \\(policy, value\\)"),
        (([[0.5, 0.5, 0]], [0.5]), "policy has shape \\(1, 3\\): give \\(1, 2\\)"),
        (([[0.5, 0.5]], [[0.5]]), "value has shape"),
        (([["a", "b"]], [0.5]), "real numbers"),
        (([[0.5, [1]]], [0.5]), "not an array"),
        (([[0.5, np.nan]], [0.5]), "sequence 0, position 0: .* label 1 is nan"),
        (([[-1.2, -0.3]], [0.5]), "give probabilities"),
        (([[0.5, 0.5]], [-1]), "value is -1; give a number from 0 to 1"),
    ],
)
def test_a_bad_evaluation_is_named(answer, message):
    with pytest.raises(InputError, match=message):
        GuidedSearch(2).play(lambda leaves: answer, [3])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"labels": 0}, "labels must be 1 or more"),
        ({"labels": "AB"}, "labels"),
        ({"labels": [1, 2]}, "labels"),
        ({"simulations": 0}, "simulations must be 1 or more"),
        ({"simulations": 10**8}, "must be from 1 to 1048575"),
        ({"exploration": np.nan}, "exploration is nan"),
        ({"exploration": 10**400}, "exploration is too large"),
        ({"batch_size": 1.5}, "batch_size must be a whole number"),
        ({"bans": Scheme("iob2")}, "needs the names"),
        ({"bans": {"emission": []}}, "bans must be"),
        ({"bans": {"start": [0, 0.5]}}, "takes no weights"),
        ({"bans": {"start": [True, False]}}, "give numbers"),
        ({"bans": {"transition": [0, 0]}}, "give \\(2, 2\\)"),
    ],
)
def test_bad_options_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        GuidedSearch(**{"labels": 2, **arguments})


@pytest.mark.parametrize(
    ("lengths", "message"),
    [
        (3, "must be a list"),
        ([2, -1], "lengths\\[1\\] must be 0 or more"),
        ([10**9], "at most 67108864"),
    ],
)
def test_bad_lengths_are_refused_before_anything_is_allocated(lengths, message):
    with pytest.raises(InputError, match=message):
        GuidedSearch(2).play(flat(2), lengths, seed=0)


JUNK = (
    st.none()
    | st.text(max_size=2)
    | st.floats()
    | st.sampled_from([-1, 0, 1, 5, 2**31, 2**63 - 1, -(2**63), 2**64, [2**63 - 1] * 2, [-(2**63)]])
    | arrays.arrays(
        st.sampled_from(["f8", ">f4", "i1", "?"]),
        arrays.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=3),
    )
)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@settings(max_examples=250, deadline=None, derandomize=True)
@given(
    st.dictionaries(st.integers(0, 7), JUNK, max_size=2),
    st.lists(st.tuples(JUNK, JUNK), max_size=3),
)
def test_fuzzed_arguments_of_the_binding_are_refused_or_played(changes, answers):
    good = [[2, 3], np.ones((2, 2)), [1, 1], [1, 1], 4, 1.0, 2, []]
    try:
        search = core.Search(*(changes.get(at, argument) for at, argument in enumerate(good)))
    except (GugoError, TypeError):
        assert changes
        return
    for _ in range(20):
        leaves = search.select()
        if answers:
            try:
                search.backpropagate(*answers.pop())
            except (InputError, TypeError):
                assert np.array_equal(search.select(), leaves)
        else:
            search.backpropagate(np.ones((leaves.shape[1], 2)), np.ones(leaves.shape[1]))
    labels, visits, values = search.record()
    assert 2 * len(labels) == len(visits) == 2 * len(values)
    assert set(labels.tolist()) <= {0, 1}
