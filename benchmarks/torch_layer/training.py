"""What training through rules, and through unknown labels, gives a small network on SNIPS.

python -m benchmarks.torch_layer.training FOLDER   (with train.jsonl and test.jsonl, in IOB2)
"""

import argparse
import statistics
from collections import defaultdict
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from benchmarks.decoding.timing import print_table
from gugo_engine import Corpus, read_corpus
from gugo_engine.clues import Clues, Grammar, Scheme
from gugo_engine.corpus.metrics import evaluate
from gugo_engine.nn import CRF

SEEDS, EPOCHS, BATCH, WIDTH = 3, 8, 32, 64
# The slots of the corpus's seven kinds of request. One request draws on one kind only.
REQUESTS = [
    "artist entity_name music_item playlist playlist_owner",
    "city country cuisine facility party_size_description party_size_number poi restaurant_name"
    " restaurant_type served_dish sort spatial_relation state timeRange",
    "city condition_description condition_temperature country current_location geographic_poi"
    " spatial_relation state timeRange",
    "album artist genre music_item playlist service sort track year",
    "best_rating object_name object_part_of_series_type object_select object_type rating_unit"
    " rating_value",
    "object_name object_type",
    "location_name movie_name movie_type object_location_type object_type spatial_relation"
    " timeRange",
]
ONE_KIND = " | ".join(
    "(O | " + " | ".join(f"<{slot}>" for slot in slots.split()) + ")*" for slots in REQUESTS
)


def views(word: str) -> list[str]:
    return [word.lower(), "-" + word[-3:].lower(), f"{word[0].isupper()} {word[0].isdigit()}"]


class Network(torch.nn.Module):
    """Embeddings of each word, its ending and its shape, under one convolution of five words."""

    def __init__(self, train: Corpus, labels: int) -> None:
        super().__init__()
        known = sorted({view for row in train.fragments for word in row for view in views(word)})
        self.ids = {view: number for number, view in enumerate(known, 1)}
        self.embedding = torch.nn.Embedding(len(known) + 1, WIDTH // 2, padding_idx=0)
        self.embedding.weight.data *= 0.3
        self.context = torch.nn.Conv1d(WIDTH // 2, WIDTH, 5, padding=2)
        self.head = torch.nn.Linear(WIDTH, labels)

    def read(self, corpus: Corpus) -> list[Tensor]:
        return [
            torch.tensor([[self.ids.get(view, 0) for view in views(word)] for word in row])
            for row in corpus.fragments
        ]

    def forward(self, rows: list[Tensor]) -> tuple[Tensor, Tensor]:
        ids = pad_sequence(rows, batch_first=True)
        mask = ids[..., 2] > 0
        if self.training:
            ids = ids * (torch.rand(ids.shape) > 0.15)  # as unseen words will be
        hidden = self.context(self.embedding(ids).sum(2).transpose(1, 2)).relu()
        return self.head(hidden.transpose(1, 2)), mask


def fit(train: Corpus, tags: list[Tensor], crf: CRF, seed: int) -> Network:
    torch.manual_seed(seed)
    crf.reset_parameters()
    network = Network(train, crf.num_tags)
    rows = network.read(train)
    optimizer = torch.optim.Adam([*network.parameters(), *crf.parameters()], 0.02, fused=True)
    steps = EPOCHS * -(-len(rows) // BATCH)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(rows)).split(BATCH):
            emissions, mask = network([rows[k] for k in batch])
            gold = pad_sequence([tags[k] for k in batch], batch_first=True)
            optimizer.zero_grad()
            (-crf(emissions, gold, mask, "mean")).backward()
            optimizer.step()
            schedule.step()
    return network.eval()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    torch.set_num_threads(1)
    train, test = (read_corpus(folder / f"{split}.jsonl") for split in ("train", "test"))
    slots = sorted({slot for kind in REQUESTS for slot in kind.split()})
    names = ["O", *(f"{prefix}-{slot}" for slot in slots for prefix in "BI")]
    none, rules = Clues(labels=names), Clues([Scheme("iob2"), Grammar(ONE_KIND)], names)
    whole = [torch.tensor([names.index(label) for label in row]) for row in train.labels]

    results = defaultdict(list)
    for seed in range(SEEDS):
        draws = torch.Generator().manual_seed(seed)
        half = [row.masked_fill(torch.rand(len(row), generator=draws) < 0.5, -100) for row in whole]
        for tags, in_training, decodings in [
            (whole, none, {"No rules": none, "Rules at decoding only": rules}),
            (whole, rules, {"Rules in training too": rules}),
            ([row.clamp(min=0) for row in half], none, {"Half unknown, read as `O`": none}),
            (half, none, {"Half unknown, summed over": none}),
            (half, rules, {"Half unknown, summed over, with the rules": rules}),
        ]:
            crf = CRF(len(names), batch_first=True, clues=in_training)
            network = fit(train, tags, crf, seed)
            emissions, mask = network(network.read(test))
            for name, clues in decodings.items():
                crf.clues = clues
                found = [[names[tag] for tag in path] for path in crf.decode(emissions, mask)]
                results[name].append(evaluate(test.labels, found))

    def spread(scores: list[dict[str, float]], key: str) -> str:
        values = [100 * score[key] for score in scores]
        return f"{statistics.mean(values):.1f} ± {statistics.stdev(values):.1f}"

    rows = [
        [name, spread(s, "span_f1"), spread(s, "sequence_accuracy")] for name, s in results.items()
    ]
    print_table(["Training", "Span F1", "Whole requests right"], rows)


if __name__ == "__main__":
    main()
