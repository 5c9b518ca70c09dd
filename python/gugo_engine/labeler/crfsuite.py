"""The calls of sklearn-crfsuite's `CRF` that scikit-learn's conventions do not give."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..tagger import Tagger
from ..text.sequences import Fragments

OneSequence = Sequence[str | Mapping[str, Any]]


class CRFsuiteCalls(Tagger):
    def predict_single(self, fragments: OneSequence) -> list[str]:
        """One sequence's labels."""
        return self.predict([fragments])[0]

    def predict_marginals(self, fragments: Fragments) -> list[list[dict[str, float]]]:
        """`predict_proba`, with a dict from label to probability for each fragment."""
        names = self._setting(None).labels
        return [
            [dict(zip(names, row, strict=True)) for row in table.tolist()]
            for table in self.predict_proba(fragments)
        ]

    def predict_marginals_single(self, fragments: OneSequence) -> list[dict[str, float]]:
        """One sequence's `predict_marginals`."""
        return self.predict_marginals([fragments])[0]
