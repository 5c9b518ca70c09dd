"""Span F1 of a pretrained tagger on text as it was typed, and on the corpus's own words.

python -m benchmarks.raw_text DATA_FOLDER

`web_ner` labels the sentences of `ud_english`, which keeps each one's original text. A span is
right if its type and its characters are. Types that the corpus lacks, such as MISC, are dropped.
"""

import argparse
from pathlib import Path

from gugo_engine import PretrainedTagger, read_corpus
from gugo_engine.text.spans import spans
from gugo_engine.text.words import word_offsets

Offsets = list[tuple[int, int]]
Found = set[tuple[int, int, int, str]]


def typed(data: Path, split: str) -> tuple[list[str], list[Offsets], list[list[str]]]:
    """Each sentence's text, where the corpus's words stand in it, and their labels."""
    corpus = read_corpus(data / "web_ner" / f"{split}.jsonl")
    lines = (data / "ud_english" / f"en_ewt-ud-{split}.conllu").read_text("utf-8").split("\n")
    found = (line.removeprefix("# text = ") for line in lines if line.startswith("# text = "))
    by_letters = {"".join(text.split()): text for text in found}
    # The few sentences that the two editions spell differently have their words joined by spaces.
    texts = [by_letters.get("".join(words), " ".join(words)) for words in corpus.fragments]
    places = []
    for text, words in zip(texts, corpus.fragments, strict=True):
        offsets = [(0, 0)]
        for word in words:
            start = text.index(word, offsets[-1][1])
            offsets.append((start, start + len(word)))
        places.append(offsets[1:])
    return texts, places, corpus.labels or []


def in_characters(places: list[Offsets], labels: list[list[str]]) -> Found:
    return {
        (index, offsets[start][0], offsets[stop - 1][1], kind)
        for index, (offsets, row) in enumerate(zip(places, labels, strict=True))
        for start, stop, kind in spans(row)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="dslim/bert-base-NER")
    parser.add_argument("--split", default="test")
    options = parser.parse_args()
    texts, places, labels = typed(options.data, options.split)
    gold = in_characters(places, labels)
    types = {span[3] for span in gold}
    tagger = PretrainedTagger(options.model)
    by_words = tagger.predict([[t[i:j] for i, j in p] for t, p in zip(texts, places, strict=True)])
    # Text that is cut into the corpus's own words would get the same labels again.
    cuts, by_text = [word_offsets(text) for text in texts], list(by_words)
    others = [index for index, offsets in enumerate(cuts) if offsets != places[index]]
    for index, tagged in zip(others, tagger.tag([texts[i] for i in others]), strict=True):
        cuts[index], by_text[index] = tagged.offsets or [], tagged.labels
    print(f"{len(others):,} of {len(texts):,} sentences are cut otherwise than in the corpus")
    for name, offsets, rows in (("words", places, by_words), ("raw text", cuts, by_text)):
        found = {span for span in in_characters(offsets, rows) if span[3] in types}
        print(f"{name}: span F1 {200 * len(found & gold) / (len(found) + len(gold)):.1f}")


if __name__ == "__main__":
    main()
