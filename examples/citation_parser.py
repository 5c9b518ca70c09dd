"""Parse citations under a grammar of their fields, which adjacent labels alone cannot express.

The priors come from a few guesses about a word's form; a real parser takes them from a model.
"""

import itertools
import re

import numpy as np

from gugo_engine import Clues, Engine, Grammar, Transition

FIELDS = ["author", "year", "title", "venue", "pages"]
GUESSES = [
    (r"^[A-Z]\.,?$", "author", 4.0),
    (r"^[A-Z][a-z]+,$", "author", 2.0),
    (r"^\(\d{4}\)", "year", 7.0),
    (r"", "title", 0.3),
    (r"^[a-z]", "title", 0.7),
    (r"^[a-z-]{5,}", "title", 1.5),
    (r"^(Proceedings|Transactions|Journal|IEEE|CoNLL|Conference)\b", "venue", 5.0),
    (r"^[A-Z][a-z]+$", "author", 0.2),
    (r"^\d+-\d+", "pages", 7.0),
]
CITATIONS = [
    "Rabiner, L. R. (1989). A tutorial on hidden Markov models and selected applications in "
    "speech recognition. Proceedings of the IEEE, 257-286.",
    "Tjong Kim Sang, E. F., Buchholz, S. (2000). Introduction to the CoNLL-2000 shared task: "
    "chunking. Proceedings of CoNLL, 127-132.",
]


def logits(words):
    rows = np.zeros((len(words), len(FIELDS)))
    for pattern, field, weight in GUESSES:
        rows[:, FIELDS.index(field)] += [weight * bool(re.search(pattern, word)) for word in words]
    return rows


# <X> is one run of X. The year follows the authors or ends the citation, but never does both.
STYLES = """
    <author> <year> <title> <venue> <pages>?
  | <author> <title> <venue> <pages>? <year>
"""

# Clues are compiled once and serve every citation.
sticky = Clues([Transition(1.5 * np.eye(len(FIELDS)))], labels=FIELDS)
grammatical = sticky + Grammar(STYLES)

engine = Engine()
for citation in CITATIONS:
    words = citation.split()
    for title, clues in (("Adjacent labels only", sticky), ("With the grammar", grammatical)):
        result = engine.label(logits(words), clues, logits=True)
        print(f"{title} (proved best: {result.optimal})")
        for field, run in itertools.groupby(zip(result.names, words, strict=True), lambda p: p[0]):
            print(f"  {field:8}{' '.join(word for _, word in run)}")
