"""The CRF layer: pytorch-crf's results without clues, and true gradients with them."""

import copy
import itertools
import pickle
import subprocess
import sys
from unittest import mock

import numpy as np
import pytest

from gugo_engine import (
    Clues,
    Count,
    Engine,
    InputError,
    Link,
    Pattern,
    Pin,
    Scheme,
    clues_from_crf,
)
from gugo_engine.clues import Grammar
from oracle import BAN, NAMES

torch = pytest.importorskip("torch")
torchcrf = pytest.importorskip("torchcrf")

from gugo_engine.nn import CRF  # noqa: E402

close = torch.testing.assert_close
IOB2 = Clues([Scheme("iob2")], NAMES)
RULES = {
    "none": [],
    "scheme": [Scheme("iob2")],
    "counts": [Scheme("iob2"), Count("B-X", 1, 1), Count("O", at_most=1, weight=-0.7)],
    "grammars": [Grammar("O* <X> O* <Y> O*"), Grammar(".* O O .*", -0.5, forbid=True)],
    "links": [Link([(0, 2), (1, 3), (0, 3)], np.eye(5)), Pattern(["O", "O", "O"], BAN)],
}
TAGS = torch.tensor([[1, 2, 0, 3, 4], [0, 1, 0, 3, 0]])


def layer(tags=5, dtype=torch.float64, scale=1.0, **settings):
    torch.manual_seed(0)
    crf = CRF(tags, **{"batch_first": True} | settings).to(dtype)
    for weights in crf.parameters():
        torch.nn.init.normal_(weights, std=scale)
    return crf


def peer_of(crf):
    peer = torchcrf.CRF(crf.num_tags, crf.batch_first).to(crf.transitions.dtype)
    peer.load_state_dict(crf.state_dict())
    return peer


def batch(size, length, tags, dtype=torch.float64):
    mask = torch.arange(length) < torch.randint(1, length + 1, (size, 1))
    return torch.randn(size, length, tags, dtype=dtype), torch.randint(tags, mask.shape), mask


def value_and_gradients(crf, emissions, *arguments, **keywords):
    emissions = emissions.detach().requires_grad_()
    value = crf(emissions, *arguments, **keywords)
    weights = torch.linspace(-1, 2, value.numel(), device=value.device).reshape(value.shape)
    leaves = [emissions, *crf.parameters()]
    return value, *torch.autograd.grad((value * weights).sum(), leaves, materialize_grads=True)


@pytest.mark.parametrize("batch_first", [True, False])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("shape", [(1, 1, 1), (3, 2, 2), (4, 9, 9), (3, 40, 57)], ids=str)
def test_values_gradients_and_paths_are_pytorch_crfs(batch_first, dtype, shape):
    crf = layer(shape[2], dtype, batch_first=batch_first)
    inputs = batch(*shape, dtype)
    emissions, tags, mask = inputs if batch_first else (t.transpose(0, 1) for t in inputs)
    within = {"atol": 2e-4, "rtol": 1e-4} if dtype == torch.float32 else {}
    for reduction, kept in itertools.product(["none", "sum", "mean", "token_mean"], [mask, None]):
        theirs = torch.ones_like(mask) if kept is None else kept
        wanted = value_and_gradients(peer_of(crf), emissions, tags, theirs, reduction)
        close(value_and_gradients(crf, emissions, tags, kept, reduction), wanted, **within)
    assert crf.decode(emissions, mask.byte()) == peer_of(crf).decode(emissions, mask)


def test_it_starts_and_prints_as_pytorch_crf_does():
    made = []
    for kind in (CRF, torchcrf.CRF):
        torch.manual_seed(1)
        made.append(kind(4))
    assert list(made[0].state_dict()) == list(made[1].state_dict())
    close(made[0].state_dict(), made[1].state_dict())
    assert (repr(made[0]), made[0].batch_first) == (repr(made[1]), False)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize(("emitted", "between"), [(3000, 1), (1, 3000), (3000, 3000), (30, 30)])
def test_scores_in_the_thousands_and_bans(dtype, emitted, between):
    crf = layer(dtype=dtype, scale=between)
    emissions, tags, mask = batch(6, 30, 5, dtype)
    tags %= 4
    emissions *= emitted
    emissions[:, ::3, 4] = crf.transitions.data[4, :2] = crf.start_transitions.data[4] = BAN
    peer = peer_of(crf).double()
    for weights in peer.parameters():
        weights.data.clamp_(min=-1e9)  # Its gradient is NaN at -inf.
    wanted = value_and_gradients(peer, emissions.double().clamp(min=-1e9), tags, mask, "none")
    found = value_and_gradients(crf, emissions, tags, mask, "none")
    close(
        found, wanted, check_dtype=False, rtol=1e-6, atol=1e-3 if dtype == torch.float32 else 1e-7
    )


@pytest.mark.parametrize("rules", RULES.values(), ids=RULES)
@pytest.mark.parametrize("gold", ["tags", "unknown", "allowed"])
def test_gradcheck(rules, gold):
    crf = layer(clues=Clues(rules, NAMES))
    hidden = torch.tensor([[0, 1, 1, 0, 0], [1, 0, 0, 0, 1]]).bool()
    given = {
        "tags": {"tags": TAGS},
        "unknown": {"tags": TAGS.masked_fill(hidden, -100)},
        "allowed": {"allowed": (torch.eye(5)[TAGS] + torch.rand(2, 5, 5)) > 0.6},
    }[gold]
    given |= {"each": [None, Pattern(["O", "B-X"], 0.5)], "reduction": "none"}

    def call(emissions, *weights):
        named = dict(zip(crf.state_dict(), weights, strict=True))
        return torch.func.functional_call(crf, named, emissions, given)

    emissions = torch.randn(2, 5, 5, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(call, [emissions, *crf.parameters()])


@pytest.mark.parametrize("batch_first", [True, False])
def test_a_hole_is_dropped_unread(batch_first):
    crf = layer(clues=IOB2 + Count("B-X", at_most=1), batch_first=batch_first)
    turn = (lambda t: t) if batch_first else (lambda t: t.transpose(0, 1))
    mask = torch.tensor([[0, 1, 1, 0, 1, 1, 0, 1], [1, 0, 0, 1, 1, 1, 1, 0]])
    packed = torch.randn(2, 5, 5, dtype=torch.float64)
    emissions, tags = torch.full((2, 8, 5), torch.nan).double(), torch.full((2, 8), 99)
    emissions[mask == 1], tags[mask == 1] = packed.flatten(0, 1), TAGS.flatten()
    holed = turn(emissions), turn(mask)
    value, gradient, *tables = value_and_gradients(
        crf, holed[0], turn(tags), holed[1], "token_mean"
    )
    wanted = value_and_gradients(crf, turn(packed), turn(TAGS), None, "token_mean")
    close([value, *tables], [wanted[0], *wanted[2:]])
    for found, whole in [
        (gradient, wanted[1]),
        (crf.marginals(*holed), crf.marginals(turn(packed))),
    ]:
        close(turn(found)[mask == 1], turn(whole).flatten(0, 1))
        assert not turn(found)[mask == 0].any()
    assert crf.decode(*holed) == crf.decode(turn(packed))
    assert crf.top_k(*holed, k=3) == crf.top_k(turn(packed), k=3)


def test_a_sequence_with_no_rows_or_no_known_tags_adds_nothing():
    crf, emissions = layer(clues=IOB2), torch.randn(2, 4, 5).double()
    mask = torch.tensor([[False] * 4, [True] * 4])
    found = value_and_gradients(crf, emissions, torch.full((2, 4), -100), mask, "none")
    assert not any(tensor.any() for tensor in found)
    assert crf.decode(emissions, mask)[0] == []
    assert crf(emissions[:0], TAGS[:0, :4]) == 0


def test_paths_and_marginals_agree_with_the_likelihood():
    crf, emissions = layer(3, clues=Count(0, at_most=1)), torch.randn(1, 4, 3).double()
    each = [Pin({1: {0, 2}})]
    [ranked] = crf.top_k(emissions, k=100, each=each)
    paths, scores = (
        torch.tensor(column, dtype=torch.float64) for column in zip(*ranked, strict=True)
    )
    values = crf(
        emissions.expand(len(paths), 4, 3), paths.long(), None, "none", each=each * len(paths)
    )
    close(values, scores.log_softmax(0))
    close(
        crf.marginals(emissions, each=each)[0],
        (torch.eye(3)[paths.long()] * values.exp()[:, None, None]).sum(0),
    )
    assert crf.decode(emissions, each=each) == [ranked[0][0]]
    best = Engine().label(emissions[0], clues_from_crf(crf) + each[0], logits=True)
    assert best.score == pytest.approx(ranked[0][1])


def test_results_are_the_same_on_any_number_of_threads():
    crf, before = layer(40, torch.float32), torch.get_num_threads()
    inputs = batch(24, 120, 40, torch.float32)
    found = []
    for threads in (1, 3, before):
        torch.set_num_threads(threads)
        found.append(value_and_gradients(crf, *inputs, "none"))
    close(found[0], found[1], atol=0, rtol=0)


def test_under_autocast_it_sums_in_float32():
    crf, head = layer(dtype=torch.float32, clues=IOB2), torch.nn.Linear(3, 5)
    with torch.autocast("cpu", torch.bfloat16):
        emissions = head(torch.randn(2, 5, 3))
        value = crf(emissions, TAGS)
        value.backward()
        assert crf.decode(emissions) == crf.decode(emissions.float())
    assert (emissions.dtype, value.dtype) == (torch.bfloat16, torch.float32)
    assert value == crf(emissions.float(), TAGS)
    assert head.weight.grad.any()


def test_tensors_on_another_device_cross_in_one_copy_each_way(monkeypatch):
    """Each tensor is taken to be elsewhere, so the CPU runs what a GPU would."""
    crf, (emissions, tags, mask) = layer(dtype=torch.float32), batch(3, 7, 5, torch.bfloat16)
    calls = {
        lambda: value_and_gradients(crf, emissions, tags, mask, "none"): 2,
        lambda: value_and_gradients(crf, emissions, tags, mask, "token_mean"): 2,
        lambda: crf.decode(emissions, mask): 1,
        lambda: crf.marginals(emissions[:0], mask[:0]): 1,
    }
    wanted = [call() for call in calls]
    monkeypatch.setattr("gugo_engine.nn.transfer._is_on", lambda *_: False)
    for (call, copies), result in zip(calls.items(), wanted, strict=True):
        with mock.patch("torch.cat", wraps=torch.cat) as packing:
            close(call(), result, atol=0, rtol=0)
        assert packing.call_count == copies


@pytest.mark.slow
def test_it_runs_inside_a_compiled_function():
    crf, emissions = layer(clues=IOB2), torch.randn(2, 5, 5).double().requires_grad_()

    def step(scores):
        return -crf(scores.tanh(), TAGS) * 2, crf.decode(scores)

    found, wanted = torch.compile(step, backend="aot_eager")(emissions), step(emissions)
    close(found, wanted)
    close(*(torch.autograd.grad(loss, [emissions, crf.transitions]) for loss, _ in (found, wanted)))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda crf: pickle.loads(pickle.dumps(crf))])
def test_a_copy_keeps_its_clues(clone):
    crf, emissions = layer(clues=Clues(RULES["counts"], NAMES)), torch.randn(2, 5, 5).double()
    assert (
        clone(crf)(emissions, TAGS)
        == crf(emissions, TAGS)
        != peer_of(crf)(emissions, TAGS, TAGS >= 0)
    )


E = torch.zeros(2, 5, 5)
ALL_PAIRS = Link(list(itertools.combinations(range(30), 2)), np.eye(5))
FAULTS = [
    ("invalid number of tags: 0", lambda _: CRF(0)),
    ("5 labels for 4 tags", lambda _: CRF(4, clues=IOB2)),
    ("dimension of 3, got 2", lambda crf: crf(E[0], TAGS)),
    ("last dimension of emissions is 5, got 4", lambda crf: crf.decode(E[..., :4])),
    (r"emissions and tags must match, got \(2, 5\) and \(5, 2\)", lambda crf: crf(E, TAGS.T)),
    ("emissions and mask must match", lambda crf: crf.marginals(E, TAGS[:1])),
    ("invalid reduction: max", lambda crf: crf(E, TAGS, reduction="max")),
    ("either tags or allowed", lambda crf: crf(E)),
    ("either tags or allowed", lambda crf: crf(E, TAGS, allowed=E == 0)),
    ("whole numbers", lambda crf: crf(E, TAGS.float())),
    ("mask holds 2", lambda crf: crf(E, TAGS, TAGS)),
    (r"sequence 0: tags\[4\] is 5", lambda crf: crf(E, TAGS + 1)),
    (r"sequence 0: tags\[2\] is -1.*-100", lambda crf: crf(E, TAGS - 1)),
    (r"sequence 0: emissions\[0, 0\] is NaN", lambda crf: crf(E / 0, TAGS)),
    ("each has 1 entries for 2", lambda crf: crf(E, TAGS, each=[None])),
    ("sequence 1: .*unknown label 'Z'", lambda crf: crf(E, TAGS, each=[None, Count("Z")])),
    ("sequence 1: .*position 7", lambda crf: crf.top_k(E, k=2, each=[None, Pin({7: 0})])),
    (r"sequence 0: .*break Scheme.* at positions \[2, 4\]", lambda crf: crf(E, TAGS, TAGS != 3)),
    (r"sequence 1: .*break Count", lambda crf: crf(E, TAGS, each=[None, Count("O", at_most=2)])),
    (
        r"sequence 0: .*allows breaks Scheme",
        lambda crf: crf(E, TAGS.masked_fill(TAGS == 1, 0).masked_fill(TAGS == 3, -100)),
    ),
    (r"sequence 0: at position 0, no gold tag", lambda crf: crf(E.log(), TAGS)),
    (r"sequence 0: at position 0, no gold tag", lambda crf: crf(E, allowed=E > 0)),
    (
        r"sequence 0: with Link.*exact sum",
        lambda crf: crf(
            torch.zeros(1, 30, 5), torch.zeros(1, 30).long(), each=[[ALL_PAIRS, Count(1, 0, 2)]]
        ),
    ),
    (
        "no second derivative",
        lambda crf: torch.autograd.grad(crf(E, TAGS), crf.transitions, create_graph=True),
    ),
]


@pytest.mark.parametrize(("message", "call"), FAULTS, ids=[message for message, _ in FAULTS])
def test_the_error_names_the_cause(message, call):
    with pytest.raises(InputError, match=message):
        call(layer(clues=IOB2))


def test_the_package_needs_no_torch_and_the_layer_says_that_it_does():
    program = (
        "import sys; sys.modules['torch'] = None\nfrom gugo_engine import *\nimport gugo_engine.nn"
    )
    ran = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=False
    )
    assert "line 3" in ran.stderr
    assert "MissingExtraError: gugo_engine.nn needs torch" in ran.stderr


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
@pytest.mark.parametrize("rules", RULES.values(), ids=RULES)
@pytest.mark.parametrize("dtype", [torch.float16, torch.float32, torch.float64])
def test_cuda_gives_what_the_cpu_does(rules, dtype):
    crf = layer(dtype=torch.float32, clues=Clues(rules, NAMES))
    inputs = torch.randn(2, 5, 5).to(dtype), TAGS, torch.ones(2, 5).bool()
    moved = [tensor.cuda() for tensor in inputs]
    there = copy.deepcopy(crf).cuda()
    with torch.autocast("cuda"):
        found = *value_and_gradients(there, *moved, "none"), there.marginals(*moved[::2])
    wanted = *value_and_gradients(crf, *inputs, "none"), crf.marginals(*inputs[::2])
    assert all(tensor.is_cuda for tensor in found)
    close(found, wanted, check_device=False)
    assert there.decode(*moved[::2]) == crf.decode(*inputs[::2])
    assert there.top_k(*moved[::2], k=3) == crf.top_k(*inputs[::2], k=3)
