"""Put rules on top of a transformers model, with no retraining.

Needs the `neural` extra, and downloads dslim/bert-base-NER (430 MB) the first time.
"""

from gugo_engine import PretrainedTagger, Rules

TEXT = [
    "Florence Nightingale reached Scutari in November 1854.",
    "Florence found the wards filthy.",
    "Her notes on the army's health were printed by Harrison.",
]

RULES = Rules.parse("""
[[same_word]]
name = "a name keeps its type"
regex = '^[A-Z]'
weight = "always"

[[text]]
name = "publishers that we know"
words = ["Harrison", "Longman", "John Murray"]
label = "ORG"
weight = 10
""")

tagger = PretrainedTagger("dslim/bert-base-NER")
one_document = [0] * len(TEXT)

for title, rules in (("The model alone", None), ("With the rules", RULES)):
    print(title)
    for sentence in tagger.tag(TEXT, one_document, rules=rules, confidence=True):
        for span in sentence.spans:
            print(f"  {span.type:5}{span.text:24}{span.confidence:.2f}")
