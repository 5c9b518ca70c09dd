"""A transformers token classifier as a function from sequences to logits."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..errors import ModelError
from ..text.sequences import check_texts

if TYPE_CHECKING:
    from ..neural.token_classifier import TokenClassifier


@dataclass(eq=False)
class HubModel:
    """As `PretrainedTagger` was given it. `model` and `tokenizer` are any that were loaded."""

    name: str
    window: int
    device: str | None = None
    revision: str | None = None
    dtype: Any = None
    batch_size: int | None = None
    model: Any = None
    tokenizer: Any = None
    fingerprint: str | None = None  # Of a named model's weights, once it has been pickled.

    @cached_property
    def classifier(self) -> "TokenClassifier":
        from ..neural.hub import Source
        from ..neural.token_classifier import TokenClassifier

        source = Source(self.name, self.revision, self.dtype, self.model, self.tokenizer)
        opened = TokenClassifier(source, self.window, self.device, self.batch_size)
        if self.fingerprint and self.fingerprint != opened.fingerprint():
            raise ModelError(
                f"{self.name!r} has changed since this tagger was pickled: make the tagger again"
            )
        return opened

    def __call__(self, sequences: Sequence[Sequence[str]]) -> Iterable[NDArray[np.floating]]:
        check_texts(sequences)
        return self.classifier.logits(sequences)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds no weights that it can name; each process loads those once.

        It holds their fingerprint, since a cache such as that of `datasets.map` takes equal pickles
        to give equal results.
        """
        if self.model is None and self.fingerprint is None:
            self.fingerprint = self.classifier.fingerprint()
        return {key: value for key, value in vars(self).items() if key != "classifier"}
