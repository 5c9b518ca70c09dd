"""Files in, labeled text out, a part at a time: in this process or on a cluster."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..corpus.records import Block, ReadOptions
from ..corpus.writing import Place, Writer
from ..display.wording import plural
from ..errors import BudgetError, InfeasibleError, InputError
from .inputs import Tell, blocks_of, in_parts
from .runner import UNLABELED, Done, Job, Needs, Part, Runner

_FAILURES_SHOWN = 5


@dataclass
class Labeling:
    """One run. `write` takes the output's text, and `count` how many sequences are done."""

    job: Job
    inputs: Sequence[str]
    reading: ReadOptions
    writer: Writer
    part_size: int
    write: Callable[[str], None]
    tell: Tell
    count: Callable[[int], None]

    def here(self) -> None:
        runner = Runner(self.job)
        self._gather(map(runner, self._parts(runner.needs)), runner.needs)

    def on_cluster(
        self, scheduler: str, workers: int | None, folder: Path | None
    ) -> Callable[[], None]:
        """Finished parts wait in `folder`. Returns what clears them, once the output is safe."""
        from .cluster import Cluster
        from .parts import SavedParts

        with Cluster(scheduler, workers, self.job) as cluster:
            saved = SavedParts(folder, self.job, cluster.identity)
            self._gather(cluster.label(self._parts(cluster.needs), saved), cluster.needs)
        if saved.reused:
            _note(f"{saved.reused:,} finished parts were taken from {folder}")
        return saved.clear

    def _parts(self, needs: Needs) -> Iterator[Part]:
        options = replace(needs.reading(self.reading), labels=False)
        blocks = blocks_of(self.inputs, options, self.tell)
        for part in in_parts(blocks, self.part_size, needs.whole_documents):
            placed = [(block, self.writer.place(block, self.job.confidence)) for block in part]
            if self.job.n_best and not all(_holds_details(*each) for each in placed):
                raise InputError(
                    "--n-best needs --format jsonl; the input's own format cannot hold them"
                )
            yield placed

    def _gather(self, parts: Iterable[Done], needs: Needs) -> None:
        sequences = failed = boards = 0
        matched: set[str] = set()
        told: set[str] = set()
        try:
            for done in parts:
                self.write(done.text)
                sequences, failed = sequences + done.sequences, failed + done.failed
                self.count(sequences)
                matched.update(done.matched)
                for message in done.notes + done.failures[: max(0, _FAILURES_SHOWN - boards)]:
                    if message not in told:
                        told.add(message)
                        _note(message)
                boards += len(done.failures)
        except (InfeasibleError, BudgetError) as error:
            raise type(error)(f"{error}. With --keep-going it is marked and passed over") from None
        self.write(self.writer.close())
        if failed:
            _note(
                f"no labeling for {plural(failed, 'sequence')}, marked with the label {UNLABELED}"
            )
        for message in needs.unmatched(matched) if sequences else ():
            _note(message)


def _holds_details(block: Block, place: Place) -> bool:
    layout = block.reader.layout
    as_json = layout.format == "text" or (layout.format == "jsonl" and not layout.span_key)
    return place.format == "jsonl" or as_json


def _note(message: str) -> None:
    warnings.warn(message, stacklevel=1)
