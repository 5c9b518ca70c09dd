import numpy as np
import pytest

torch = pytest.importorskip("torch")

from gugo_engine.guided import Game, GuidedSearch  # noqa: E402
from gugo_engine.mm_tag import network as parts  # noqa: E402
from gugo_engine.mm_tag.training import search_loss  # noqa: E402

LENGTHS = [4, 1, 7, 2]


def random_network(features=None, heads=(5, 3)):
    torch.manual_seed(0)
    network = parts.Network(parts.Shape(3, 6, features, 7, 4, *heads)).eval()
    for name, weights in network.named_parameters():
        weights.data.normal_(0, 0.05 if name == "tally" else 0.4)
    return network.requires_grad_(False)


def random_words(features=None):
    rng = np.random.default_rng(0)
    if features is None:
        return [rng.normal(size=(n, 6)).astype(np.float32) for n in LENGTHS]
    return [[rng.integers(features, size=k % 3).tolist() for k in range(n)] for n in LENGTHS]


def test_lstm_states_are_torchs_own():
    torch.manual_seed(0)
    cell, inputs = torch.nn.LSTMCell(3, 4, bias=False), torch.randn(2, 5, 3)
    gates = torch.arange(16).view(4, 4)[[0, 1, 3, 2]].flatten()  # Ours has the output gate third.
    found = parts.lstm_states(inputs @ cell.weight_ih[gates].T, cell.weight_hh[gates].T)
    state = None
    for step in range(5):
        state = cell(inputs[:, step], state)
        assert torch.allclose(found[:, step], torch.cat(state, dim=1), atol=1e-6)


@pytest.mark.parametrize("features", [None, 9])
@pytest.mark.parametrize("heads", [(5, 3), (0, 0)])
def test_a_leaf_extended_by_one_step_equals_the_whole_prefix_read_afresh(features, heads):
    network, words = random_network(features, heads), random_words(features)
    evaluator, prefixes, checked = parts.NetworkEvaluator(network, words), {}, []

    def checking(leaves):
        policy, value = evaluator(leaves)
        for k, (at, position) in enumerate(zip(leaves.sequence, leaves.position, strict=True)):
            prefix = [*prefixes[leaves.parent[k]], int(leaves.label[k])] if position else []
            prefixes[leaves.slot[k]] = prefix
            labels = torch.tensor([prefix + [0] * (LENGTHS[at] - position)])
            log_policy, values = network([words[at]], labels)
            assert value[k] == pytest.approx(values[0, position].item(), abs=1e-5)
            if position < LENGTHS[at]:
                assert policy[k] == pytest.approx(log_policy[0, position].exp().numpy(), abs=1e-5)
            checked.append(k)
        return policy, value

    GuidedSearch(3, simulations=10, exploration=3, batch_size=2).play(checking, LENGTHS)
    assert len(checked) > 30


def test_a_long_sequence_is_read_in_stretches_with_the_same_result(monkeypatch):
    network, words = random_network(), random_words()
    whole = network.read_words(words)
    monkeypatch.setattr(parts, "WORDS_AT_ONCE", 3)
    assert torch.allclose(network.read_words(words), whole, atol=1e-5)


def test_a_state_sees_no_later_word_and_no_later_label():
    network, (words, *_) = random_network(), random_words()
    changed = np.concatenate([words[:3], -words[3:]])
    log_policy, value = network([words, changed], torch.tensor([[0, 1, 2, 0], [0, 1, 0, 1]]))
    assert torch.allclose(log_policy[0, :3], log_policy[1, :3], atol=1e-6)
    assert torch.allclose(value[0, :3], value[1, :3], atol=1e-6)
    assert not torch.allclose(value[0, 3], value[1, 3])


def test_the_loss_is_the_sum_over_states_of_the_papers_two_terms():
    network, words, rng = random_network(), random_words(), np.random.default_rng(1)
    gold = [rng.integers(3, size=n) for n in LENGTHS]
    games = [
        Game(rng.integers(3, size=n), rng.multinomial(8, [0.6, 0.3, 0.1], n), np.zeros(n))
        for n in LENGTHS
    ]
    expected = 0.0
    for sequence, game, labels in zip(words, games, gold, strict=True):
        log_policy, value = network([sequence], torch.tensor(game.labels)[None])
        expected += ((np.mean(game.labels == labels) - value.numpy()) ** 2).sum()
        expected -= (game.visits / 8 * log_policy[0].numpy()).sum()
    assert search_loss(network, words, games, gold).item() == pytest.approx(expected, rel=1e-5)
