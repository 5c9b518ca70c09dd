"""`PretrainedTagger.tag` against transformers' pipeline in batches of 8, on the same raw text.

python -m benchmarks.pretrained DATA_FOLDER

The text is the start of `web_ner/test.jsonl`. The two share one model, and take turns on one
thread. Each is given `--call` sentences at a time, since a short call leaves little to sort.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import torch
import transformers

from gugo_engine import PretrainedTagger, read_corpus


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="dslim/bert-base-NER")
    parser.add_argument("--sentences", type=int, default=128)
    parser.add_argument("--call", type=int, nargs="+", default=[8, 128])
    options = parser.parse_args()
    torch.set_num_threads(1)
    corpus = read_corpus(options.data / "web_ner" / "test.jsonl")
    texts = [" ".join(words) for words in corpus.fragments[: options.sentences]]
    pipeline = transformers.pipeline(
        "token-classification", options.model, aggregation_strategy="first", device="cpu"
    )
    tagger = PretrainedTagger(pipeline)
    rivals: dict[str, Callable[[list[str]], object]] = {
        "pipeline": lambda batch: pipeline(batch, batch_size=8),
        "tag": lambda batch: tagger.tag(batch, confidence=True),
    }
    for rival in rivals.values():
        rival(texts[:8])
    print("| Sentences a call | Pipeline, sentences/s | `tag`, sentences/s | Times faster |")
    print("| --- | --- | --- | --- |")
    for size in options.call:
        spent = dict.fromkeys(rivals, 0.0)
        for first in range(0, len(texts), size):
            for name, rival in rivals.items():
                start = time.process_time()
                rival(texts[first : first + size])
                spent[name] += time.process_time() - start
        theirs, ours = (len(texts) / seconds for seconds in spent.values())
        print(f"| {size} | {theirs:.1f} | {ours:.1f} | {ours / theirs:.2f} |")


if __name__ == "__main__":
    main()
