"""The transitions of a trained pytorch-crf layer, as clues."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..errors import InputError
from .collection import Clues
from .kinds import Boundary, Transition

_TABLES = ("transitions", "start_transitions", "end_transitions")


def clues_from_crf(crf: Any, labels: Sequence[str] | None = None) -> Clues:
    """Clues under which `engine.label(emissions, clues, logits=True)` gives `crf.decode`'s path.

    `crf` is a `torchcrf.CRF`, or the state dict of one or of a model that holds one. The weights
    are copied, so convert again after more training.
    """
    if hasattr(crf, "state_dict"):
        crf = crf.state_dict()
    keys = [key for key in crf if isinstance(key, str)] if isinstance(crf, Mapping) else []
    prefixes = [key.removesuffix(_TABLES[1]) for key in keys if key.endswith(_TABLES[1])]
    if len(prefixes) > 1:
        found = ", ".join(prefix.rstrip(".") for prefix in prefixes)
        raise InputError(f"crf: there are several CRF layers ({found}); give one of them")
    if not prefixes or any(prefixes[0] + name not in crf for name in _TABLES):
        raise InputError(f"crf: give a pytorch-crf layer, which holds {', '.join(_TABLES)}")
    transitions, start, end = (crf[prefixes[0] + name] for name in _TABLES)
    return Clues([Transition(transitions), Boundary(start, end)], labels)
