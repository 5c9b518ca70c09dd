"""A pytorch-crf layer and its clues agree on paths and on probabilities."""

import numpy as np
import pytest

from gugo_engine import Engine, InputError, clues_from_crf

torch = pytest.importorskip("torch")
torchcrf = pytest.importorskip("torchcrf")


def trained_layer(seed):
    torch.manual_seed(seed)
    crf = torchcrf.CRF(6, batch_first=True).double()
    for weights in crf.parameters():
        torch.nn.init.normal_(weights)
    return crf


@pytest.mark.parametrize("seed", range(3))
def test_the_paths_are_the_layers_own(seed):
    crf = trained_layer(seed)
    emissions = torch.randn(40, 12, 6, dtype=torch.float64, requires_grad=True)
    mask = torch.arange(12) < torch.randint(1, 13, (40, 1))
    found = Engine().label_batch(emissions, clues_from_crf(crf), logits=True, mask=mask)
    assert [result.labels.tolist() for result in found] == crf.decode(emissions, mask)


def test_the_marginals_are_the_gradient_of_the_layers_likelihood():
    crf = trained_layer(0)
    emissions = torch.randn(1, 7, 6, dtype=torch.float64, requires_grad=True)
    crf(emissions, torch.zeros(1, 7, dtype=torch.long), torch.ones(1, 7).bool()).backward()
    found = Engine().marginals(emissions[0], clues_from_crf(crf), logits=True)
    assert found.probabilities == pytest.approx(np.eye(6)[0] - emissions.grad[0].numpy())


def test_the_layer_is_found_in_a_model_or_its_state_dict():
    model = torch.nn.ModuleDict({"head": torch.nn.Linear(2, 6), "crf": trained_layer(1).bfloat16()})
    emissions, mask = torch.zeros(1, 5, 6, dtype=torch.float64), torch.ones(1, 5).bool()
    converted = [clues_from_crf(source, list("abcdef")) for source in (model, model.state_dict())]
    expected = ["abcdef"[label] for label in model["crf"].double().decode(emissions, mask)[0]]
    for clues in converted:
        assert Engine().label(emissions[0], clues, logits=True).names == expected


def test_anything_but_one_layer_is_refused():
    for wrong in (torch.nn.Linear(2, 2), None, {"start_transitions": [0.0]}):
        with pytest.raises(InputError, match="give a pytorch-crf layer"):
            clues_from_crf(wrong)
    with pytest.raises(InputError, match=r"several CRF layers \(pos, ner\)"):
        clues_from_crf(torch.nn.ModuleDict({"pos": trained_layer(0), "ner": trained_layer(1)}))


def test_a_layer_that_reads_time_first_is_warned_of():
    model = torch.nn.ModuleDict({"crf": torchcrf.CRF(3)})
    with pytest.warns(UserWarning, match=r"batch_first=False.*transpose\(0, 1\)"):
        clues_from_crf(model)
