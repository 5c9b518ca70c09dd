"""Decode a span model's scores exactly, and then add rules, runners-up and probabilities.

Span models score each candidate span alone, in one of two layouts. GLiNER gives a dense array of
logits, indexed by start, width and type. spaCy's spancat gives a ragged list of candidates, with a
row of probabilities for each. A few made-up scores stand in for the model here.
"""

import numpy as np

from gugo_engine import Clues, Count, Engine, Scheme, SpanScores

WORDS = ["Ada", "Lind", "saw", "New", "York", "Times", "Square", "and", "Oslo"]
TYPES = ["PER", "LOC", "ORG"]
n, engine = len(WORDS), Engine()


def show(title, spans):
    print(f"{title}:", ", ".join(f"{' '.join(WORDS[a:b])}/{TYPES[kind]}" for a, b, kind in spans))


# Dense: logits[start, width - 1, type]. The entries that run off the end are padding.
logits = np.full((n, 4, len(TYPES)), -6.0, np.float32)
logits[0, 1, 0] = 4.0  # Ada Lind
logits[3, 1, 1] = 2.5  # New York
logits[3, 2, 2] = 3.0  # New York Times: a greedy decoder takes this, and loses both places.
logits[5, 1, 1] = 2.0  # Times Square
logits[8, 0, 1] = 3.5  # Oslo

start, width, kind = np.indices(logits.shape)
fits = start + width < n
spans, scores = np.stack([start, start + width + 1, kind], axis=-1)[fits], logits[fits]

show("Flat", engine.label_spans(spans, scores, n=n, types=TYPES).spans)
show("Nested", engine.label_spans(spans, scores, n=n, types=TYPES, nested=True).spans)
one_place = Count("B-LOC", at_most=1)
show("One place", engine.label_spans(spans, scores, n=n, types=TYPES, clues=one_place).spans)

# Ragged: (start, stop) for each candidate, and its probability of each type.
extents = np.array([[0, 2], [3, 5], [3, 6], [5, 7], [8, 9]])
chances = np.full((len(extents), len(TYPES)), 0.01)
chances[range(5), [0, 1, 2, 1, 1]] = 0.98, 0.92, 0.95, 0.88, 0.97

row, kind = np.indices(chances.shape).reshape(2, -1)
listed = np.column_stack([extents[row], kind])
log_odds = np.log(chances / (1 - chances)).ravel()  # Above 0 where the probability is over a half.
show("Ragged", engine.label_spans(listed, log_odds, n=n, types=TYPES).spans)

# As a clue, the scores work in every call. A token model's scores could replace these zeros.
labels = ["O", *(f"{prefix}-{name}" for name in TYPES for prefix in "BI")]
clues = Clues([Scheme("iob2"), SpanScores(spans, scores, only=True)], labels=labels)
priors = np.zeros((n, len(labels)))

runner_up = engine.top_k(priors, clues, k=2, logits=True)[1]
print("Runner-up:", *runner_up.names)
chance = engine.marginals(priors, clues, logits=True).probabilities[3, labels.index("B-LOC")]
print(f"Chance that a place starts at New: {chance:.2f}")
