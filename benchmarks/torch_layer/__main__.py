"""Forward and backward of the CRF layer, against pytorch-crf and a scaled product in plain torch.

python -m benchmarks.torch_layer [--device cuda] [--threads 1]
"""

import argparse
from functools import partial

import torch
import torchcrf
from torch import Tensor

from benchmarks.decoding.timing import fastest_calls, print_table, short
from gugo_engine.clues import Clues, Grammar, Scheme
from gugo_engine.nn import CRF

BATCH = 32
SHAPES = [(25, 9), (128, 20), (512, 100)]
FIELDS = [f"f{number}" for number in range(10)]
NAMES = ["O", *(f"{prefix}-{field}" for field in FIELDS for prefix in "BI")]
# With `O` between the fields, a label does not tell the grammar's state, so it needs the lattice.
GRAMMARS = {
    "ten fields in order": " ".join(f"<{field}>?" for field in FIELDS),
    "ten fields in order, `O` between": "O* " + " ".join(f"<{field}>? O*" for field in FIELDS),
}


class ScaledProduct(torchcrf.CRF):
    """The fastest that plain torch gets: no mask, and no guard against underflow."""

    def forward(self, emissions: Tensor, tags: Tensor, _mask: Tensor) -> Tensor:
        gold = emissions.gather(2, tags[..., None]).sum() + self.start_transitions[tags[:, 0]].sum()
        gold = gold + self.transitions[tags[:, :-1], tags[:, 1:]].sum()
        gold = gold + self.end_transitions[tags[:, -1]].sum()
        first, *rest = emissions.exp().unbind(1)
        table, alpha, sums = self.transitions.exp(), first * self.start_transitions.exp(), []
        for factors in rest:
            sums.append(alpha.sum(1, keepdim=True))
            alpha = (alpha / sums[-1]) @ table * factors
        sums.append(alpha @ self.end_transitions.exp()[:, None])
        return gold - torch.cat(sums, 1).log().sum()


def seconds(layers: list[torch.nn.Module], tags: Tensor, device: str) -> list[float]:
    """Each layer's least time for a step. They take turns."""
    emissions = torch.randn(*tags.shape, layers[0].num_tags, device=device, requires_grad=True)
    tags, mask = tags.to(device), torch.ones(tags.shape, dtype=torch.bool, device=device)

    def step(layer: torch.nn.Module) -> None:
        emissions.grad = None
        layer.zero_grad()
        (-layer(emissions, tags, mask)).backward()
        if emissions.is_cuda:
            torch.cuda.synchronize()

    steps = [partial(step, layer.to(device)) for layer in layers]
    return [least for least, _ in fastest_calls(steps, patience=0.5)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    torch.manual_seed(0)
    print(f"Batch {BATCH}, float32, {arguments.device}, {arguments.threads} thread(s)\n")

    rows = []
    for length, count in SHAPES:
        layers = [kind(count, batch_first=True) for kind in (CRF, torchcrf.CRF, ScaledProduct)]
        own, *others = seconds(layers, torch.randint(count, (BATCH, length)), arguments.device)
        rows.append([f"{length} x {count}", short(own * 1e3), *(short(t / own) for t in others)])
    print_table(["Fragments x labels", "ms", "Times pytorch-crf", "Times a scaled product"], rows)

    rows = []
    for name, pattern in GRAMMARS.items():
        for length in (25, 128):
            clues = Clues([Scheme("iob2"), Grammar(pattern)], NAMES)
            layers = [CRF(len(NAMES), True, clues), torchcrf.CRF(len(NAMES), True)]
            tags = torch.tensor(layers[0].decode(torch.randn(BATCH, length, len(NAMES))))
            own, other = seconds(layers, tags, arguments.device)
            rows.append([name, f"{length} x {len(NAMES)}", short(own * 1e3), short(other / own)])
    print_table(["Grammar", "Fragments x labels", "ms", "Times pytorch-crf with no rules"], rows)


if __name__ == "__main__":
    main()
