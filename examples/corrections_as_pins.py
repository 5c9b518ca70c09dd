"""Take a person's correction as a pin, and let the clues carry it to the other words.

The marginals say which word to ask about. Here a dictionary of answers stands in for the person.
"""

import numpy as np

from gugo_engine import Clues, Engine, Link, Pin, Scheme

LABELS = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]
WORDS, PRIORS = zip(
    ("Virginia", [0.02, 0.40, 0.01, 0.56, 0.01]),
    ("Woolf", [0.03, 0.05, 0.42, 0.05, 0.45]),
    ("wrote", [0.96, 0.01, 0.01, 0.01, 0.01]),
    ("daily", [0.96, 0.01, 0.01, 0.01, 0.01]),
    (";", [0.96, 0.01, 0.01, 0.01, 0.01]),
    ("Virginia", [0.02, 0.36, 0.01, 0.60, 0.01]),
    ("walked", [0.96, 0.01, 0.01, 0.01, 0.01]),
    strict=True,
)
ANSWERS = dict(enumerate(["B-PER", "I-PER", "O", "O", "O", "B-PER", "O"]))

types = np.array([label[2:] for label in LABELS])
same_type = 2.0 * (types[:, None] == types)
clues = Clues([Scheme("iob2"), Link([(0, 5)], same_type)], labels=LABELS)
priors = np.array(PRIORS)
engine = Engine()

while True:
    result = engine.label(priors, clues)
    print(" ".join(f"{word}/{name}" for word, name in zip(WORDS, result.names, strict=True)))
    confidence = engine.marginals(priors, clues).probabilities[range(len(WORDS)), result.labels]
    doubtful = int(confidence.argmin())
    if confidence[doubtful] > 0.75:
        break
    print(f"Asked about word {doubtful} ({confidence[doubtful]:.2f}): it is {ANSWERS[doubtful]}")
    clues += [Pin({doubtful: ANSWERS[doubtful]})]
