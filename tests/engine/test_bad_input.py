"""Bad input gets an error that names the cause: never a crash, and never a silent answer."""

import contextlib
import math
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from gugo_engine import (
    Boundary,
    BudgetError,
    Clues,
    Count,
    Emission,
    Engine,
    GugoError,
    InfeasibleError,
    InputError,
    Link,
    Pattern,
    Pin,
    Scheme,
    Transition,
    explain,
    score,
)
from oracle import BAN

P = np.full((3, 2), 0.5)
T = np.zeros((2, 2))
label = Engine().label
batch = Engine().label_batch

FAULTS = [
    (r"priors\[0, 1\] is \+inf", lambda: label([[0, math.inf]], logits=True)),
    (r"priors\[0, 0\] is beyond 1e100", lambda: label([[-1e300, 0]], logits=True)),
    (r"priors\[0, 1\] is -0.5.*logits=True", lambda: label([[1.5, -0.5]])),
    (r"row 1 sums to 0.98", lambda: label([[0.5, 0.495], [0.5, 0.48]])),
    (r"row 0 sums to 0.*mask", lambda: label([[0, 0]])),
    (r"shape \(2,\)", lambda: label([0.5, 0.5])),
    (r"use label_batch", lambda: label(P[None])),
    (r"no columns", lambda: label(np.zeros((2, 0)))),
    (r"equal length", lambda: label([[1], [0.5, 0.5]])),
    (r"real numbers", lambda: label([["a", "b"]])),
    (r"real numbers", lambda: label(P.astype(complex))),
    (r"real numbers", lambda: label(None)),
    (r"masked entries", lambda: label(np.ma.masked_equal(P, 0.5))),
    (r"logits must be True or False", lambda: label(P, logits="no")),
    (r"Transition has 3 labels, but priors has 2", lambda: label(P, np.zeros((3, 3)))),
    (r"labels has 3 labels", lambda: label(P, Clues(labels=["a", "b", "c"]))),
    (r"2 rows for 3 fragments", lambda: label(P, Emission(T))),
    (r"5 tables.*2 starts", lambda: label(P, {"transition": np.zeros((5, 2, 2))})),
    (r"unknown key 'transitions'", lambda: label(P, {"transitions": T})),
    (r"not a clue", lambda: label(P, [[0, 1], [1, 0]])),
    (r"not a clue", lambda: label(P, "iob2")),
    (r"Link has position 3", lambda: label(P, Link([(0, 3)], T))),
    (r"Pin has position 3", lambda: label(P, Pin({3: 0}))),
    (r"Pattern has position 3", lambda: label(P, Pattern([0], 1, at=[3]))),
    (r"Count has unknown label 2", lambda: label(P, Count(2))),
    (r"no names are known", lambda: label(P, Count("A"))),
    (r"reads the label names", lambda: label(P, Scheme("bio"))),
    (r"within\(1, 4\)", lambda: label(P, Clues([Count(0)]).within(1, 4))),
    (r"shape \(2, 3\)", lambda: Transition(np.zeros((2, 3)))),
    (r"start at 0 and rise", lambda: Transition(T, (1, 2))),
    (r"start at 0 and rise", lambda: Transition(T, (0, 0))),
    (r"3 offsets for 2", lambda: Transition(T, (0, 1, 2))),
    (r"position -1", lambda: Transition(T, at=[-1])),
    (r"whole numbers", lambda: Transition(T, at=[True, False])),
    (r"whole numbers", lambda: Link([(0.5, 2)], T)),
    (r"to itself", lambda: Link([(0, 1), (1, 1)], T)),
    (r"\(i, j\) pairs", lambda: Link([0, 1], T)),
    (r"weights\[0\] is 0", lambda: Link([(0, 1)], T, [0])),
    (r"one weight a pair", lambda: Link([(0, 1)], T, [1, 2])),
    (r"Boundary end\[1\] is NaN", lambda: Boundary(end=[0, math.nan])),
    (r"Pattern weight is NaN", lambda: Pattern([0], math.nan)),
    (r"Pattern labels must be a list", lambda: Pattern("AB", 1)),
    (r"0 or more, not -1", lambda: Pattern([-1], 1)),
    (r"penalty", lambda: Count(0, weight=1)),
    (r"no less than at_least", lambda: Count(0, 2, 1)),
    (r"Pin position", lambda: Pin({-1: 0})),
    (r"unknown scheme", lambda: Scheme("iob3")),
    (r"'S-X' does not fit", lambda: Clues([Scheme("iob2")], ["O", "S-X"])),
    (r"unknown label 'C'; the 2 labels are A, B", lambda: Clues([Pin({0: "C"})], ["A", "B"])),
    (r"more than once", lambda: Clues(labels=["A", "A"])),
    (r"in order", lambda: Clues(labels={"A", "B"})),
    (r"different labels", lambda: Clues(labels=["A", "B"]) + Clues(labels=["B", "A"])),
    (r"2 entries for 3 fragments", lambda: score(P, None, [0, 0])),
    (r"labels\[2\] is unknown label 2", lambda: explain(P, None, [0, 0, 2])),
    (r"k is too large", lambda: Engine().top_k(np.full((1000, 2), 0.5), k=268_436)),
    (r"k must be 1 or more", lambda: Engine().top_k(P, k=0)),
    (r"simulations must be", lambda: Engine(simulations=-1)),
    (r"simulations must be", lambda: Engine.paper(simulations=0)),
    (r"time_limit must be", lambda: Engine(time_limit=math.nan)),
    (r"threads must be", lambda: Engine(threads=0)),
    (r"tau must be", lambda: Engine.paper(tau=0)),
    (r"order must be one of", lambda: Engine.paper(order="random")),
    (r"For one sequence, use label", lambda: batch(P)),
    (r"each has 1 entries for 2", lambda: batch([P, P], each=[None])),
    (r"sequence 0: mask\[1\] is 2", lambda: batch([P], mask=[[1, 2, 0]])),
    (r"sequence 0: mask has shape", lambda: batch([P], mask=[[1, 1]])),
    (r"errors must be", lambda: batch([P], errors="ignore")),
    # Past a limit, the refusal comes before any memory is taken: these arrays have none.
    (r"past the limit", lambda: Transition(np.broadcast_to(0.0, (1000,) * 4))),
    (r"the limits are", lambda: label(np.broadcast_to(0.5, (20_000_000, 2)))),
    (r"the limits are", lambda: label(np.broadcast_to(0.0, (2, 5000)), logits=True)),
    (r"past the limit", lambda: label(np.broadcast_to(np.float16(0), (10**7, 4000)))),
    (r"past the limit", lambda: label(np.ones((10**6, 1)), [Pattern([0] * 200, 1)])),
]


@pytest.mark.parametrize(("message", "call"), FAULTS, ids=[message for message, _ in FAULTS])
def test_the_error_names_the_cause(message, call):
    with pytest.raises(InputError, match=message) as caught:
        call()
    assert isinstance(caught.value, ValueError)


def test_a_row_with_every_label_banned_is_infeasible_and_named():
    with pytest.raises(InfeasibleError, match="position 1"):
        label([[0, 0], [BAN, BAN]], logits=True)


def test_no_proof_and_no_labeling_is_a_budget_error():
    pairs = [(i, j) for i in range(9) for j in range(i)]
    all_differ = Link(pairs, np.where(np.eye(8), BAN, 0))
    with pytest.raises(BudgetError, match="raise simulations"):
        Engine(simulations=5).label(np.zeros((9, 8)), all_differ, logits=True)
    with pytest.raises(InfeasibleError):
        label(np.zeros((9, 8)), all_differ, logits=True)


SMALL = st.integers(-1, 4)
NUMBERS = SMALL | st.floats() | st.sampled_from([BAN, 2**31, 2**63, 10**400, -1e100, 1e100])
ARRAYS = arrays(
    st.sampled_from(["f8", "f4", "f2", "i8", "u8", "?", "c8", "U1"]),
    array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=3),
)
JUNK = st.recursive(
    NUMBERS | st.none() | st.booleans() | st.sampled_from(["A", "", "iob2", b"x", "\ud800"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(SMALL, inner, max_size=2),
    max_leaves=6,
)
VALID = [
    (Emission, [P]),
    (Transition, [T, (0, 2), [0]]),
    (Pattern, [[0, {0, 1}], -1.0, (0, 2), [0]]),
    (Boundary, [T[0], T[1]]),
    (Link, [[(0, 2)], T, [1.0]]),
    (Count, [0, 1, 2, True, BAN]),
    (Pin, [{0: 1}]),
    (Scheme, ["iob2"]),
    (Clues, [[], ["O", "B"]]),
    (lambda *ends: Clues([Count(0, 1)]).within(*ends), [0, 2]),
]


def spoil(data, arguments):
    spoiled = list(arguments)
    spoiled[data.draw(st.integers(0, len(spoiled) - 1))] = data.draw(JUNK | ARRAYS)
    return spoiled


def holds_or_is_refused(check, data, arguments):
    """The sound arguments must pass the check. Spoiled ones may get a named error instead."""
    check(*arguments)
    with contextlib.suppress(GugoError):
        check(*spoil(data, arguments))


@given(st.data())
def test_any_argument_of_a_clue_gives_a_true_score_or_a_named_error(data):
    def check(make, *arguments):
        clues = Clues([make(*arguments)], ["O", "B"])
        for engine in (Engine(), Engine.paper(5)):
            result = engine.label(P, clues)
            assert math.isfinite(result.score)
            assert result.score == score(P, clues, result.labels)

    for make, arguments in VALID:
        holds_or_is_refused(partial(check, make), data, arguments)


@given(st.data())
def test_any_argument_of_a_call_gives_an_answer_or_a_named_error(data):
    def check(call, *arguments):
        assert call(*arguments) is not None

    calls = [
        (lambda p, c, x: label(p, c, logits=x).order, [P, T, True]),
        (lambda p, c, k: Engine().top_k(p, c, k=k, logits=True), [P, T, 2]),
        (lambda p, c: Engine().marginals(p, c, logits=True), [P, T]),
        (lambda p, c, e, m: batch(p, c, each=e, mask=m, logits=True), [[P], T, [T], [[1, 0, 1]]]),
        (lambda p, e, m: Engine().marginals_batch(p, each=e, mask=m), [[P], [T], [[1, 0, 1]]]),
        (score, [P, T, [0, 1, 0]]),
        (explain, [P, T, [0, 1, 0]]),
        (lambda *settings: Engine(*settings).label_batch([P]), [5, 1.0, 0, 1]),
        (lambda *settings: Engine.paper(2, *settings).label(P), [1.0, 1.0, "jump", True, True]),
    ]
    for call, arguments in calls:
        holds_or_is_refused(partial(check, call), data, arguments)
