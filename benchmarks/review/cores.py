"""`gugo label` from raw text to a file, in a new process held to one core and then to two."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from gugo_engine import Labeler, read_corpus

HEADERS = ["Words", "One core, s", "Two cores, s", "Speed-up"]
COPIES, ROUNDS = 150, 3


def rows(data: Path, models: Path, scratch: Path) -> Iterator[list[str]]:
    train, test = (read_corpus(data / "snips" / f"{split}.jsonl") for split in ("train", "test"))
    if not (model := models / "snips").exists():
        Labeler().fit(train.fragments, train.labels).save(model)
    text = scratch / "requests.txt"
    text.write_text("".join(" ".join(words) + "\n" for words in test.fragments) * COPIES)

    def seconds(count: int) -> float:
        command = [sys.executable, "-m", "gugo_engine", "label", model, text, "--out"]
        hold = partial(os.sched_setaffinity, 0, sorted(os.sched_getaffinity(0))[:count])
        started = time.perf_counter()
        subprocess.run([*command, scratch / f"{count}.jsonl"], preexec_fn=hold, check=True)
        return time.perf_counter() - started

    one, two = map(min, zip(*((seconds(1), seconds(2)) for _ in range(ROUNDS)), strict=True))
    assert (scratch / "1.jsonl").read_bytes() == (scratch / "2.jsonl").read_bytes()
    words = COPIES * sum(map(len, test.fragments))
    yield [f"{words:,}", f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}"]
