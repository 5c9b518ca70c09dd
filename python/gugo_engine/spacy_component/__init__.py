"""The spaCy component: `nlp.add_pipe("gugo", config={"model": ..., "rules": ...})`.

spaCy imports this through an entry point whenever it makes any pipeline, so the rest of the
package is imported only when a component is made.
"""

from collections.abc import Callable
from typing import Any

from spacy.language import Language


def _make(
    nlp: Language,
    name: str,
    model: str,
    rules: str | None,
    device: str | None,
    overwrite_ents: bool,
    spans_key: str,
    scorer: Callable[..., Any] | None,
) -> Any:
    from .component import Component

    component = Component(name, model, rules, device, overwrite_ents, spans_key, scorer)
    if not _being_loaded(nlp):
        component.check()
    return component


def _being_loaded(nlp: Language) -> bool:
    """`spacy.load` gives a pipeline its saved meta before its components, and its path after.

    Reading the public `nlp.meta` would fill in the very key that tells.
    """
    return nlp.path is None and "components" in nlp._meta


make = Language.factory(
    "gugo",
    default_config={
        "rules": None,
        "device": None,
        "overwrite_ents": True,
        "spans_key": "gugo",
        "scorer": {"@scorers": "spacy.ner_scorer.v1"},
    },
    default_score_weights={"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None},
    assigns=["doc.ents", "doc.spans", "token.ent_iob", "token.ent_type"],
    func=_make,
)
