"""What the trainable models share: scikit-learn's conventions and their common parameters."""

import copy
import importlib
import inspect
import os
from collections.abc import Callable, Iterable, Sequence
from numbers import Integral
from typing import Any, Self

from ..errors import InputError
from ..files.storage import Folder
from ..text.sequences import Fragments, Groups, listed
from ..text.spans import ALIASES, SCHEMES

DEFAULT_ENCODER = "google-bert/bert-base-uncased"
# To scikit-learn, True asks for an argument, and None makes it an error until the caller decides.
_ROUTED = {"groups": True, "sample_weight": None, "dev": None}

GoldLabels = Iterable[Sequence[str]]


class Estimator:
    """A subclass keeps each argument of its constructor, unchanged, under the same name."""

    encoder: Folder | None
    seed: int
    scheme_: str | None
    predict: Callable[..., list[list[str]]]
    _metadata_request: Any

    def score(self, fragments: Fragments, labels: GoldLabels, groups: Groups = None) -> float:
        """Span F1 where the labels mark spans, and else micro F1."""
        from ..corpus.metrics import evaluate

        gold = listed(labels, "labels", "a list of labels for each sequence")
        found = evaluate(gold, self.predict(fragments, groups), self.scheme_)
        return float(found["micro_f1"] if found["span_f1"] is None else found["span_f1"])

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        if unknown := sorted(params.keys() - self.get_params().keys()):
            raise InputError(f"{unknown[0]!r} is not one of {', '.join(self.get_params())}")
        vars(self).update(params)
        return self

    def get_metadata_routing(self) -> Any:
        """What scikit-learn passes on. `groups` are asked for unless the caller says otherwise."""
        if hasattr(self, "_metadata_request"):
            return copy.deepcopy(self._metadata_request)
        routing = importlib.import_module("sklearn.utils.metadata_routing")
        request = routing.MetadataRequest(owner=type(self).__name__)
        for method in ("fit", "score", "predict"):
            taken = inspect.signature(getattr(self, method)).parameters
            for name in taken.keys() & _ROUTED:
                getattr(request, method).add_request(param=name, alias=_ROUTED[name])
        return request

    def set_fit_request(self, **wishes: bool | str | None) -> Self:
        return self._request("fit", wishes)

    def set_score_request(self, **wishes: bool | str | None) -> Self:
        return self._request("score", wishes)

    def _request(self, method: str, wishes: dict[str, bool | str | None]) -> Self:
        if unknown := sorted(wishes.keys() - inspect.signature(getattr(self, method)).parameters):
            raise InputError(f"{type(self).__name__}.{method} takes no {unknown[0]!r}")
        request = self.get_metadata_routing()
        for name, wanted in wishes.items():
            getattr(request, method).add_request(param=name, alias=wanted)
        self._metadata_request = request  # The name under which `sklearn.clone` copies it.
        return self

    def __sklearn_tags__(self) -> Any:
        """Only scikit-learn calls this, so it is installed."""
        utils = importlib.import_module("sklearn.utils")
        return utils.Tags(estimator_type=None, target_tags=utils.TargetTags(required=True))

    def __repr__(self) -> str:
        declared = inspect.signature(type(self)).parameters
        changed = (f"{k}={v!r}" for k, v in self.get_params().items() if v != declared[k].default)
        return f"{type(self).__name__}({', '.join(changed)})"

    def _check_shared(self, **choices: tuple[Any, ...]) -> None:
        """Checks the encoder, the seed, the unit, the scheme, and each parameter in `choices`."""
        choices["unit"] = (None, "word", "text")
        choices["scheme"] = ("auto", None, *SCHEMES, *ALIASES)
        for name, allowed in choices.items():
            if (value := getattr(self, name)) not in allowed:
                raise InputError(f"{name}: {value!r} is not one of {', '.join(map(repr, allowed))}")
        whole = isinstance(self.seed, Integral) and not isinstance(self.seed, bool)
        if not (whole and 0 <= int(self.seed) < 2**63):
            raise InputError(f"seed: {self.seed!r} is not a whole number from 0 to 2**63 - 1")
        if self.encoder is not None and not (
            self.encoder and isinstance(self.encoder, str | os.PathLike)
        ):
            raise InputError(f"encoder: {self.encoder!r:.40} is not a name, a folder or None")
