"""`gugo demo`: a board worked by hand, then labelers trained on the bundled corpora."""

from importlib.resources import files
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.text import Text

from ..corpus import Corpus, read_corpus
from ..display import wording
from ..display.terminal import squares_table
from ..rules.collection import Rules
from ..tagger.function import FunctionTagger
from . import terminal

_LABELS = ["ACTION", "INGREDIENT", "EQUIPMENT", "CONDITION"]
_PRIORS = {
    "In a heavy pan,": [0.03, 0.02, 0.93, 0.02],
    "melt the butter,": [0.85, 0.11, 0.02, 0.02],
    "brown sugar,": [0.58, 0.38, 0.02, 0.02],
    "and golden syrup": [0.17, 0.79, 0.02, 0.02],
    "until it bubbles.": [0.01, 0.01, 0.01, 0.97],
}
_RULES = """
[[pattern]]
name = "an action, then a list"
labels = ["ACTION", "INGREDIENT", "INGREDIENT"]
weight = 1.2

[[pattern]]
name = "equipment, then an action"
labels = ["EQUIPMENT", "ACTION"]
weight = 0.8

[[pattern]]
name = "an action has an end"
labels = ["ACTION", "CONDITION"]
offsets = [0, 3]
weight = 0.4
"""


def demo() -> None:
    """Work through one recipe move by move, then train two labelers. Downloads nothing."""
    console = terminal.console()
    console.width = min(console.width, 100)
    _play(console)
    _train(console)
    _mend(console)
    console.print("\nWith a labeled file of your own:", style="bold")
    console.print("  gugo train FILE --out MODEL\n  gugo label MODEL INPUT")


def _play(console: Console) -> None:
    tagger = FunctionTagger(lambda clauses: [_PRIORS[clause] for clause in clauses], _LABELS)
    [game] = tagger.explain([list(_PRIORS)], rules=Rules.parse(_RULES))
    console.print("1. A recipe as a board", style="bold")
    console.print(f"\n  {' '.join(_PRIORS)}\n")
    console.print(
        "Each clause is a square, and a move labels any empty one. Priors say what a clause looks "
        "like alone; clues say what labels do together. Both were made up for this example. "
        "The moves, most certain first:"
    )
    console.print(squares_table(game.moves, clues=3))
    for square in game.overturned:
        console.print(
            f'Alone, "{square.text}" looks like {square.argmax} ({square.argmax_prior:.2f}). '
            f"The clues overturn the priors and make it {square.label}."
        )
    console.print(f"The whole board: {wording.verdict(game.labeling)}.")


def _train(console: Console) -> None:
    from ..labeler import Labeler

    train, test = _bundled("recipes_train.jsonl"), _bundled("recipes_test.jsonl")
    assert train.labels is not None and test.labels is not None
    console.print("\n2. Learning the clues\n", style="bold")
    console.print(
        f"Training on {len(train)} bundled recipes, with no encoder: mined clues alone. The "
        "recipes are model-written and model-labelled, and far easier than real text."
    )
    labeler = Labeler(encoder=None).fit(train.fragments, train.labels)
    found = labeler.predict(test.fragments)
    console.print("\nA recipe that it has not seen:\n")
    for text, label, gold in zip(test.fragments[-1], found[-1], test.labels[-1], strict=True):
        miss = "" if label == gold else f"  (the corpus says {gold})"
        console.print(Text.assemble((f"  {label:12}", "cyan"), text, (miss, "yellow")))
    right = np.concatenate(found) == np.concatenate(test.labels)
    console.print(f"\n{right.sum()} of {right.size} clauses in {len(test)} new recipes are right.")


def _mend(console: Console) -> None:
    from ..labeler import Labeler

    train, test = _bundled("requests_train.jsonl"), _bundled("requests_test.jsonl")
    assert train.labels is not None and test.labels is not None
    console.print("\n3. A clue that no chain can hold\n", style="bold")
    console.print(
        f"Training on {len(train)} bundled requests, also model-written. Only a span far from a "
        "title tells whether it names a film, a song or a book, and Viterbi sees only neighbours."
    )
    labeler = Labeler(encoder=None).fit(train.fragments, train.labels)
    chain, search = (labeler.tag(test.fragments, search=name) for name in ("viterbi", "default"))
    chain_right, search_right = (
        np.array([each.labels == gold for each, gold in zip(tagged, test.labels, strict=True)])
        for tagged in (chain, search)
    )
    for shown in np.flatnonzero(search_right & ~chain_right)[:1]:
        console.print(f"\n  {' '.join(test.fragments[shown])}\n")
        for name, tagged, style in (("Viterbi", chain, "yellow"), ("The search", search, "cyan")):
            fields = ", ".join(f"{span.type}: {span.text}" for span in tagged[shown].spans)
            console.print(Text.assemble(f"  {name:12}", (fields, style)))
        [game] = labeler.explain([test.fragments[shown]], against="chain")
        console.print("\nWhat Viterbi's labels break, of the long-range clues that were learned:")
        for reason in dict.fromkeys(r for square in game.overturned for r in square.avoided):
            console.print(Text(f"  {reason.text} costs {-reason.weight:.1f}"))
        console.print(f"The search's labels: {wording.verdict(game.labeling)}.")
    console.print(
        f"\nOf {len(test)} new requests, Viterbi gets {chain_right.sum()} wholly right, and the "
        f"search {search_right.sum()}."
    )


def _bundled(name: str) -> Corpus:
    return read_corpus(Path(str(files("gugo_engine") / "data" / name)))
