"""Files in, labeled text out, a part at a time: in this process or on a cluster."""

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from ..corpus.records import Block, ReadOptions
from ..corpus.writing import Place, Writer, render
from ..display.wording import plural
from ..engine.options import usable_cores
from ..errors import BudgetError, GugoError, InfeasibleError, InputError
from .inputs import Tell, blocks_of, in_parts
from .least_sure import least_sure
from .runner import UNLABELED, Done, Job, Needs, Part, Runner

_FAILURES_SHOWN = 5
_LARGE_BYTES = 1_000_000  # Less is labeled before more processes would have paid for their start.
_MOST_WORKERS = 8  # The one process that reads cannot keep more busy.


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

    def here(self, workers: int | None = None) -> None:
        """By default, large files get a process for each core."""
        runner, wanted = Runner(self.job), workers or _workers_for(self.inputs)
        parts = map(self._placed, self._parts(runner.needs))
        # A network already uses every core or a GPU, and torch does not survive a fork.
        if wanted == 1 or "torch" in sys.modules:
            if workers and workers > 1:
                _note("--workers is not used for a network, unless with --scheduler local")
            return self._gather(map(runner, parts), runner.needs)
        from .pool import in_processes

        with closing(in_processes(runner, parts, wanted)) as labeled:
            return self._gather(labeled, runner.needs)

    def least_sure(self, count: int) -> None:
        """Writes only that many sequences, the least sure first."""
        runner = Runner(self.job)

        def chosen() -> Iterator[Done]:
            found = least_sure(runner, self._parts(runner.needs), count, self.count)
            places = self._placed([record for record, _ in found])
            text = "".join(
                render(*runner.prediction(*each), place)
                for each, (_, place) in zip(found, places, strict=True)
            )
            errors = [f"{r.where}: {error}" for r, error in found if isinstance(error, GugoError)]
            yield Done(text, len(found), sorted(runner.matched), errors, len(errors), [])

        self._gather(chosen(), runner.needs)

    def on_cluster(
        self, scheduler: str, workers: int | None, folder: Path | None
    ) -> Callable[[], None]:
        """Finished parts wait in `folder`. Returns what clears them, once the output is safe."""
        from .cluster import Cluster
        from .parts import SavedParts

        with Cluster(scheduler, workers, self.job) as cluster:
            saved = SavedParts(folder, self.job, cluster.identity)
            parts = map(self._placed, self._parts(cluster.needs))
            self._gather(cluster.label(parts, saved), cluster.needs)
        if saved.reused:
            _note(f"{saved.reused:,} finished parts were taken from {folder}")
        return saved.clear

    def _parts(self, needs: Needs) -> Iterator[list[Block]]:
        options = replace(needs.reading(self.reading), labels=False)
        blocks = blocks_of(self.inputs, options, self.tell)
        return in_parts(blocks, self.part_size, needs.whole_documents)

    def _placed(self, blocks: Sequence[Block]) -> Part:
        placed = [(block, self.writer.place(block, self.job.confidence)) for block in blocks]
        flag = "--n-best" if self.job.n_best else "--accept" if self.job.accept else None
        if flag and not all(_holds_details(*each) for each in placed):
            raise InputError(f"{flag} needs --format jsonl; the input's own format cannot hold it")
        return placed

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


def _workers_for(inputs: Sequence[str]) -> int:
    """A pipe has no size, so its labels come as soon as its text does."""
    size = sum(Path(name).stat().st_size for name in inputs if name != "-")
    return min(usable_cores(), _MOST_WORKERS) if size >= _LARGE_BYTES else 1


def _holds_details(block: Block, place: Place) -> bool:
    layout = block.reader.layout
    as_json = layout.format == "text" or (layout.format == "jsonl" and not layout.span_key)
    return place.format != "same" or as_json


def _note(message: str) -> None:
    warnings.warn(message, stacklevel=1)
