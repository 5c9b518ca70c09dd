"""Moves several tensors between devices in one copy, since each copy waits for the GPU."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor


def moved(values: Sequence[Any], device: torch.device) -> list[Any]:
    """`values`, with each tensor on `device`. Those that had to move have no gradient."""
    found = list(values)
    away: dict[torch.device, list[int]] = {}
    for at, value in enumerate(values):
        if isinstance(value, Tensor) and not _is_on(value, device):
            away.setdefault(value.device, []).append(at)
    for places in away.values():
        # With the widest types first, each tensor starts at a multiple of its own width.
        places.sort(key=lambda at: -values[at].element_size())
        parts = [values[at].detach().contiguous().view(-1).view(torch.uint8) for at in places]
        copied = torch.cat(parts).to(device).split([len(part) for part in parts])
        for at, part in zip(places, copied, strict=True):
            found[at] = part.view(values[at].dtype).view(values[at].shape)
    return found


def _is_on(tensor: Tensor, device: torch.device) -> bool:
    return tensor.device == device
