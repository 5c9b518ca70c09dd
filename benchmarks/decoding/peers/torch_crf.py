"""pytorch-crf's Viterbi, on one thread, in batches of 64."""

import torch
from torchcrf import CRF

from ..boards import Family
from ..timing import Stopwatch

NAME = "pytorch-crf, batches of 64"


def takes(family: Family) -> bool:
    return family.is_chain


@torch.inference_mode()
def solve(family: Family, stopwatch: Stopwatch) -> list[list[int]]:
    torch.set_num_threads(1)
    crf = CRF(family.width, batch_first=True)
    crf.transitions.copy_(torch.tensor(family.transitions[0, 1]))
    crf.start_transitions.copy_(torch.tensor(family.start))
    crf.end_transitions.zero_()
    paths = []
    for first in range(0, len(family.scores), 64):
        rows = [torch.tensor(scores) for scores in family.scores[first : first + 64]]
        padded = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
        mask = torch.arange(padded.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]
        with stopwatch:
            paths += crf.decode(padded, mask)
    return paths
