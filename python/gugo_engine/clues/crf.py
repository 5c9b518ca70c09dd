"""The transitions of a trained pytorch-crf layer, as clues."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from ..errors import InputError
from .collection import Clues
from .kinds import Boundary, Transition

CRF_TABLES = ("transitions", "start_transitions", "end_transitions")


def clues_from_crf(crf: Any, labels: Sequence[str] | None = None) -> Clues:
    """Clues under which `engine.label(emissions, clues, logits=True)` gives `crf.decode`'s path.

    `crf` is a `torchcrf.CRF` or a `gugo_engine.nn.CRF`, a model that holds one, or the state dict
    of either. The weights are copied, so convert again after more training.
    """
    modules = crf.modules() if hasattr(crf, "modules") else ()
    layer = next((module for module in modules if hasattr(module, CRF_TABLES[1])), None)
    if hasattr(crf, "state_dict"):
        crf = crf.state_dict()
    keys = [key for key in crf if isinstance(key, str)] if isinstance(crf, Mapping) else []
    prefixes = [key.removesuffix(CRF_TABLES[1]) for key in keys if key.endswith(CRF_TABLES[1])]
    if len(prefixes) > 1:
        found = ", ".join(prefix.rstrip(".") for prefix in prefixes)
        raise InputError(f"crf: there are several CRF layers ({found}); give one of them")
    if not prefixes or any(prefixes[0] + name not in crf for name in CRF_TABLES):
        raise InputError(f"crf: give a pytorch-crf layer, which holds {', '.join(CRF_TABLES)}")
    transitions, start, end = (crf[prefixes[0] + name] for name in CRF_TABLES)
    if not getattr(layer, "batch_first", True):
        warnings.warn(
            "this layer has batch_first=False, but the engine reads a batch as (sequences,"
            " fragments, labels): give label_batch emissions.transpose(0, 1) and mask.T",
            stacklevel=2,
        )
    own = getattr(layer, "clues", None)
    chain = [Transition(transitions), Boundary(start, end)]
    return Clues([chain, own if isinstance(own, Clues) else None], labels)
