"""python -m benchmarks.nested DATA_FOLDER [--corpora germeval danplus] [--split test]

Span F1 over all depths, of a model trained on nested spans and of one trained on the outer layer.
"""

import argparse
from pathlib import Path

from gugo_engine import Corpus, Labeler, read_corpus
from gugo_engine.corpus.metrics import evaluate_spans
from gugo_engine.text.nesting import layers


def scores(labeler: Labeler, corpus: Corpus) -> list[str]:
    """Over all depths, over the outer layer, and over the rest."""
    tagged = labeler.tag(corpus.fragments)
    found = [[(span.start, span.stop, span.type) for span in each.spans] for each in tagged]
    row = []
    for depths in (slice(None), slice(1), slice(1, None)):
        gold, ours = (
            [[span for layer in layers(own)[0][depths] for span in layer] for own in side]
            for side in (corpus.spans, found)
        )
        row.append(f"{100 * evaluate_spans(gold, ours):.1f}")
    return row


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--corpora", nargs="+", default=["germeval", "danplus"])
    parser.add_argument("--split", default="test", choices=["dev", "test"])
    parser.add_argument("--encoder", default="vectors")
    options = parser.parse_args()
    encoder = None if options.encoder == "none" else options.encoder
    print("| Corpus | Trained on | All depths | Outer layer | Inner layers |")
    print("| --- | --- | --- | --- | --- |")
    for name in options.corpora:
        train, test = (
            read_corpus(options.data / name / f"{s}.jsonl") for s in ("train", options.split)
        )
        flat = Labeler(encoder).fit(train.fragments, train.labels)
        nested = Labeler(encoder).fit(train.fragments, spans=train.spans)
        for kind, labeler in (("The outer layer", flat), ("All depths", nested)):
            print(f"| {name} | {kind} | {' | '.join(scores(labeler, test))} |", flush=True)
