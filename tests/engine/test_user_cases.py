"""What users of other taggers run into."""

import numpy as np
import pytest
import torch

from gugo_engine import (
    Boundary,
    Clues,
    Count,
    Engine,
    InfeasibleError,
    InputError,
    Link,
    Pattern,
    Pin,
    Scheme,
    Transition,
)
from oracle import BAN

P = np.array([[0.8, 0.2], [0.4, 0.6]])
ENGINES = [Engine(simulations=1), Engine.paper(simulations=1), Engine.vanilla(simulations=1)]


def two(*first):
    return [[p, 1 - p] for p in first]


def named(*items):
    return Clues(items, labels=["A", "B"])


def answer(priors, clues):
    result = Engine().label(priors, clues)
    assert result.optimal
    return " ".join(result.names)


def test_valid_spans():
    clues = Clues([Scheme("iob2")], labels=["O", "B-X", "I-X"])
    assert answer([[0.6, 0.39, 0.01], [0.05, 0.05, 0.9]], clues) == "B-X I-X"


def test_valid_at_both_ends():
    assert answer([[0.7, 0.2, 0.1]], Clues([Scheme("bioes")], ["I-X", "S-X", "O"])) == "S-X"


def test_a_ban_at_the_end():
    assert answer(P, named(Boundary(end=[0, BAN]))) == "A A"


@pytest.mark.parametrize("engine", ENGINES)
def test_a_ban_holds_at_any_budget(engine):
    assert engine.label(P, named(Pattern(["A", "B"], BAN))).names != ["A", "B"]


def test_history_past_one_step():
    assert answer(two(0.9, 0.6, 0.9), named(Pattern(["A", "A", "A"], BAN))) == "A B A"


def test_a_field_in_one_place_only():
    assert answer(two(0.9, 0.1, 0.6), named(Count("A", at_most=1, runs=True))) == "A B B"


def test_one_name_one_type():
    assert answer(two(0.9, 0.1, 0.1, 0.45), named(Link([(0, 3)], np.eye(2)))) == "A B B A"


def test_a_persons_correction():
    assert answer(P, named(Pin({0: "B"}), Pattern(["B", "B"], BAN))) == "B A"


@pytest.mark.parametrize("engine", ENGINES)
def test_nothing_is_legal(engine):
    with pytest.raises(InfeasibleError):
        engine.label(P, np.full((2, 2), BAN))


@pytest.mark.parametrize("convert", [list, np.array, torch.tensor])
def test_a_mask_with_holes(convert):
    priors = convert([two(0.9, 0.8, 0.1, 0.7)])
    [result] = Engine().label_batch(priors, named(), mask=convert([[1, 0, 1, 1]]))
    assert result.names == ["A", "B", "A"]


def test_a_masked_first_row():
    priors = np.array([[[np.nan, np.nan], *P]])
    assert Engine().label_batch(priors, named(), mask=[[False, True, True]])[0].names == ["A", "B"]


def test_logits_passed_as_probabilities():
    with pytest.raises(InputError, match="logits=True"):
        Engine().label(np.log(P) + 7)


def test_one_nan():
    spoiled = np.array([[0.8, 0.2], [np.nan, 0.6]])
    with pytest.raises(InputError, match=r"priors\[1, 0\] is NaN"):
        Engine().label(spoiled)
    with pytest.raises(InputError, match=r"Transition table\[1, 0\] is NaN"):
        Transition(spoiled)


FORMS = {
    "float16": lambda x: x.astype(np.float16),
    "float32": lambda x: x.astype(np.float32),
    "big-endian": lambda x: x.astype(">f8"),
    "long double": lambda x: x.astype(np.longdouble),
    "column-major": np.asfortranarray,
    "strided": lambda x: np.repeat(np.repeat(x, 2, -1), 3, -2).astype("f4")[..., ::3, ::2],
    "reversed": lambda x: x[..., ::-1, ::-1].copy()[..., ::-1, ::-1],
    "unaligned": lambda x: np.frombuffer(b"." + x.tobytes(), offset=1).reshape(x.shape),
    "lists": lambda x: x.tolist(),
    "bfloat16": lambda x: torch.tensor(x, dtype=torch.bfloat16),
    "half tensor": lambda x: torch.tensor(x, dtype=torch.float16),
    "gradients": lambda x: torch.tensor(x, requires_grad=True) * 1,
    "rows with gradients": lambda x: list(torch.tensor(x, requires_grad=True)),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_half_precision_and_every_other_form(form):
    rng = np.random.default_rng(0)
    batch, table = rng.integers(-30, 30, (2, 7, 3)) / 8, rng.integers(-30, 30, (3, 3)) / 8
    expected = Engine().label(batch[1], table, logits=True)
    clue = Transition(form(table))
    for result in (
        Engine().label(form(batch[1]), clue, logits=True),
        Engine().label_batch(form(batch), clue, logits=True)[1],
        Engine().top_k(form(batch[1]), clue, k=2, logits=True)[0],
    ):
        assert (result.labels.tolist(), result.score) == (expected.labels.tolist(), expected.score)


def test_the_n_best():
    results = Engine().top_k(P, named(), k=9)
    assert ["".join(result.names) for result in results] == ["AB", "AA", "BB", "BA"]
    assert np.exp([result.score for result in results]) == pytest.approx([0.48, 0.32, 0.12, 0.08])


def test_confidence():
    found = Engine().marginals(P, named(Pattern(["A", "B"], BAN)))
    assert found.exact
    assert found.probabilities[1, 0] == pytest.approx(0.769, abs=5e-4)
