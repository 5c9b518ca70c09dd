"""A transformers token classifier as a function from sequences to logits."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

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

    @cached_property
    def classifier(self) -> "TokenClassifier":
        from ..neural.hub import Source
        from ..neural.token_classifier import TokenClassifier

        source = Source(self.name, self.revision, self.dtype, self.model, self.tokenizer)
        return TokenClassifier(source, self.window, self.device, self.batch_size)

    def __call__(self, sequences: Sequence[Sequence[str]]) -> Iterable[NDArray[np.floating]]:
        check_texts(sequences)
        return self.classifier.logits(sequences)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds no weights that it can name; each process loads those once."""
        return {key: value for key, value in vars(self).items() if key != "classifier"}
