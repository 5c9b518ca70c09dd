"""`label_batch`, and using an engine from threads, forks and pickles."""

import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from gugo_engine import Clues, Count, Engine, InfeasibleError, InputError, Pin, Scheme
from oracle import BAN, frustrated_case

CASES = [frustrated_case(seed, n=20 + seed) for seed in range(12)]
P = np.array([[0.8, 0.2], [0.4, 0.6]])


def facts(result):
    return result.labels.tolist(), result.score, result.bound, result.stats


def label_all(engine):
    scores, each = [case.scores for case in CASES], [case.items for case in CASES]
    return [facts(result) for result in engine.label_batch(scores, each=each, logits=True)]


@pytest.mark.parametrize("make", [Engine, Engine.paper])
def test_results_do_not_depend_on_the_batch_or_the_threads(make):
    engine = make(simulations=30, seed=5)
    alone = [facts(engine.label(case.scores, case.items, logits=True)) for case in CASES[::-1]]
    for threads in (1, 2, 7):
        assert label_all(make(simulations=30, seed=5, threads=threads)) == alone[::-1]


def large_batch():
    """Enough work for several threads, with a length past which labels are made on demand."""
    rng = np.random.default_rng(0)
    lengths = [*rng.integers(0, 30, 1500), 1024, 1025]
    return [rng.normal(size=(length, 12)) for length in lengths], rng.normal(size=(12, 12))


@pytest.mark.parametrize("threads", [1, 3])
def test_a_large_batch_gives_each_sequence_its_own_result(threads):
    scores, table = large_batch()
    results = Engine(threads=threads).label_batch(scores, table, logits=True)
    for each, result in zip(scores, results, strict=True):
        alone = Engine().label(each, table, logits=True)
        assert (facts(result), result.order.tolist()) == (facts(alone), alone.order.tolist())


@pytest.mark.parametrize("first", [0, 6, 7, 700, 1400])
def test_a_large_batch_raises_its_first_error_on_any_number_of_threads(first):
    scores, table = large_batch()
    for at in range(first, first + 40):
        scores[at] = np.full((2, 12), np.nan)
    for threads in (1, 2, 3):
        with pytest.raises(InputError, match=rf"^sequence {first}: "):
            Engine(threads=threads).label_batch(scores, table, logits=True)


@pytest.mark.parametrize("kind", [bool, np.int64, np.float32])
def test_a_padded_batch_is_masked_as_its_sequences_are_one_by_one(kind):
    rng = np.random.default_rng(1)
    scores, table = rng.normal(size=(40, 5, 3)), rng.normal(size=(3, 3))
    keep = rng.random((40, 5)) < 0.5
    keep[[0, 17, -1]] = False
    scores[~keep] = np.nan
    results = Engine().label_batch(scores, table, mask=keep.astype(kind), logits=True)
    for each, kept, result in zip(scores, keep, results, strict=True):
        assert facts(result) == facts(Engine().label(each[kept], table, logits=True))


def test_a_bad_mask_fails_only_its_own_sequence():
    mask = np.array([[1, 0], [2, 1], [1, 1]])
    first, bad, last = Engine().label_batch(np.array([P] * 3), mask=mask, errors="return")
    assert (first.labels.tolist(), last.labels.tolist()) == ([0], [0, 1])
    assert str(bad).startswith("sequence 1: mask[0] is 2")


def test_one_engine_serves_many_python_threads():
    engine = Engine(simulations=30)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(label_all, [engine] * 16)) == [label_all(engine)] * 16


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_the_engine_works_after_a_fork():
    engine = Engine(simulations=30, threads=2)
    expected = label_all(engine)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(label_all, [engine]).get(timeout=120) == expected


@pytest.mark.parametrize("engine", [Engine(30, seed=3), Engine.vanilla(2, tau=0.5)])
def test_engines_and_results_pickle(engine):
    case = CASES[0]
    result = engine.label(case.scores, case.clues, logits=True)
    engine, clues, saved = pickle.loads(pickle.dumps((engine, case.clues, result)))
    for same in (saved, engine.label(case.scores, clues, logits=True)):
        assert (facts(same), same.names, same.optimal) == (
            facts(result),
            result.names,
            result.optimal,
        )
        assert same.order.tolist() == result.order.tolist()


def test_order_is_safe_from_later_changes_to_the_priors():
    priors = P.copy()
    result = Engine().label(priors)
    priors[:] = priors[::-1]
    assert result.order.tolist() == [0, 1]


def test_each_sequences_clues_use_the_shared_names_or_bring_their_own():
    names = ["A", "B"]
    each = [Pin({0: "B"}), [], None, [Pin({1: "A"}), Count("B", 1)]]
    results = Engine().label_batch([P] * 4, Clues(labels=names), each=each)
    assert ["".join(result.names) for result in results] == ["BB", "AB", "AB", "BA"]
    results = Engine().label_batch([P] * 2, each=[Clues(labels=names), None])
    assert [result.names for result in results] == [names, None]


def test_positions_count_the_kept_rows():
    priors = np.array([[P[0], P[0], P[0]]])
    [result] = Engine().label_batch(priors, Pin({1: 1}), mask=np.array([[1, 0, 1]]))
    assert result.labels.tolist() == [0, 1]


def test_a_failed_sequence_is_named_or_returned_in_its_place():
    priors = [P, P, P * np.nan, "text", P, P]
    each = [None, np.full((2, 2), BAN), None, None, Pin({0: "A"}), None]
    with pytest.raises(InfeasibleError, match=r"^sequence 1: "):
        Engine().label_batch(priors, each=each)
    results = Engine().label_batch(priors, each=each, errors="return")
    assert [type(result) for result in results[1:5]] == [InfeasibleError] + [InputError] * 3
    assert all(str(results[at]).startswith(f"sequence {at}: ") for at in range(1, 5))
    assert results[0].labels.tolist() == results[5].labels.tolist() == [0, 1]


@pytest.mark.parametrize("engine", [Engine(), Engine.paper()])
@pytest.mark.parametrize("empty", [[], np.zeros((0, 2))])
def test_an_empty_sequence_has_an_empty_labeling_whatever_the_clues(engine, empty):
    clues = Clues([Scheme("iob2"), Count("B", at_least=2), Pin({4: "O"})], ["O", "B"])
    results = [engine.label(empty, clues), *engine.label_batch([empty], clues)]
    for result in results + engine.top_k(empty, clues, k=3):
        assert (result.names, result.score, result.optimal, len(result.order)) == ([], 0, True, 0)
    assert len(engine.marginals(empty, clues).probabilities) == 0
    assert engine.label_batch([], clues) == []
