"""Fine-tune a transformers model under the CRF layer, with `Trainer`, and then put it to use.

    python examples/fine_tune_with_crf.py [MODEL]

It needs `pip install accelerate`. Only each word's first subword has a label. The others, the
special tokens and the padding are holes in the layer's mask, so the clues see whole words.
"""

import sys
import tempfile

import torch
from transformers import (
    AutoModelForTokenClassification,
    AutoTokenizer,
    DataCollatorForTokenClassification,
    Trainer,
    TrainingArguments,
)

from gugo_engine import Clues, Count, PretrainedTagger, Scheme
from gugo_engine.nn import CRF

NAMES = ["O", "B-from", "I-from", "B-to", "I-to"]
CLUES = Clues([Scheme("iob2"), Count("B-from", at_most=1), Count("B-to", 1, 1)], NAMES)
# A `?` is a word that nobody labeled: the loss sums over its labels.
TRIPS = [
    ("from Oslo to New York", "O B-from O B-to I-to"),
    ("to Lima from San Jose", "O B-to O B-from I-from"),
    ("a seat to Cape Town", "O O O B-to I-to"),
    ("Cairo to Rome please", "B-from O B-to ?"),
    ("from La Paz to Quito", "? B-from ? O B-to"),
]
# Text that training does not see. A real set has a few hundred sentences.
NEW_TRIPS = [("from Lima to Rome", "O B-from O B-to"), ("to Oslo from Quito", "O B-to O B-from")]


class TaggerWithCRF(torch.nn.Module):
    def __init__(self, name):
        super().__init__()
        self.network = AutoModelForTokenClassification.from_pretrained(
            name, id2label=dict(enumerate(NAMES))
        )
        self.crf = CRF(len(NAMES), batch_first=True, clues=CLUES)

    def forward(self, input_ids, attention_mask, word_mask, labels=None):
        logits = self.network(input_ids=input_ids, attention_mask=attention_mask).logits
        if labels is None:
            return {"logits": logits}
        return {"loss": -self.crf(logits, labels, word_mask, "token_mean"), "logits": logits}


def encode(tokenizer, text, labels):
    encoding = tokenizer(text.split(), is_split_into_words=True, return_token_type_ids=False)
    tags = [-100 if label == "?" else NAMES.index(label) for label in labels.split()]
    words = encoding.word_ids()
    first = [word is not None and word not in words[:at] for at, word in enumerate(words)]
    tags = [tags[word] if is_first else -100 for word, is_first in zip(words, first, strict=True)]
    return {**encoding, "labels": tags, "word_mask": torch.tensor(first)}


def main(name="distilbert/distilbert-base-cased", learning_rate=1e-4, steps=40):
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(name)
    tokenizer.padding_side = "right"
    pad = DataCollatorForTokenClassification(tokenizer)

    def collate(rows):
        batch = pad([{key: row[key] for key in row if key != "word_mask"} for row in rows])
        masks = [row["word_mask"] for row in rows]
        return {**batch, "word_mask": torch.nn.utils.rnn.pad_sequence(masks, batch_first=True)}

    rows = [encode(tokenizer, *trip) for trip in TRIPS]
    model = TaggerWithCRF(name)
    with tempfile.TemporaryDirectory() as folder:
        arguments = TrainingArguments(
            folder, learning_rate=learning_rate, max_steps=steps, save_strategy="no", report_to=[]
        )
        Trainer(model, arguments, data_collator=collate, train_dataset=rows).train()

    batch = collate(rows)
    logits = model.cpu().eval()(**batch)["logits"]
    for (text, _), path in zip(TRIPS, model.crf.decode(logits, batch["word_mask"]), strict=True):
        print(*(f"{word}/{NAMES[tag]}" for word, tag in zip(text.split(), path, strict=True)))

    # A checkpoint's `crf` is used by PretrainedTagger, which `tune` then calibrates.
    with tempfile.TemporaryDirectory() as folder:
        model.network.crf = model.crf
        model.network.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        words, labels = ([row.split() for row in rows] for rows in zip(*NEW_TRIPS, strict=True))
        tagger = PretrainedTagger(folder, scheme="iob2").tune(words, labels)
        (result,) = tagger.tag([TRIPS[0][0]], confidence=True)
        print(result.fields, f"{result.probability:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:2])
