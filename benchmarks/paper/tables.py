"""Table 2 (systems) and Table 3 (orders of play): means over seeds, with paired t-tests."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from scipy import stats

from gugo_engine.corpus.metrics import evaluate

from . import bilstm_crf
from .baselines import Baselines
from .cache import Cache
from .data import TASKS, splits
from .labelers import Labelers

Figures = dict[str, dict[str, float]]  # By system, then by metric.

SYSTEMS = {
    "argmax": "Argmax of the priors",
    "crfsuite": "CRFsuite, no encoder",
    "bilstm-crf": "BiLSTM-CRF",
    "observed/jump": "Paper's search, paper's weights",
    "fitted/jump": "Paper's search, fitted weights",
    "viterbi": "Viterbi, fitted chain clues",
    "default": "Default search, fitted weights",
}
_MARKS = "↑ and ↓: above or below {} at p ≤ 0.05.\n\n"


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def p_value(ours: Sequence[float], theirs: Sequence[float]) -> float:
    """Two-tailed and paired by seed; 1 where there is nothing to test."""
    gaps = np.subtract(ours, theirs)
    if len(gaps) < 2 or np.ptp(gaps) < 1e-12:
        return 0.0 if len(gaps) > 1 and abs(gaps[0]) > 1e-12 else 1.0
    return float(stats.ttest_rel(ours, theirs).pvalue)


class Tables:
    def __init__(self, data: Path, cache: Cache, seeds: int, tasks: Sequence[str] = TASKS) -> None:
        self._data, self._seeds = data, range(seeds)
        self._baselines, self._labelers = Baselines(data, cache), Labelers(data, cache)
        self._runs: dict[str, list[Figures]] = {task: [] for task in tasks}
        for seed in self._seeds:  # Seed by seed, so that a run cut short still fills every column.
            for task, runs in self._runs.items():
                runs.append(self._measure(task, seed))
        self._columns = [
            (task, metric)
            for task, runs in self._runs.items()
            for metric in (("micro", "macro") if runs[0]["default"]["span"] is None else ("span",))
        ]

    def _measure(self, task: str, seed: int) -> Figures:
        """The folds of a cross-validation are pooled before they are scored."""
        gold, pooled = [], {}
        for split in splits(self._data, task, seed):
            found = self._labelers.labels(split, seed)
            found["crfsuite"] = self._baselines.crfsuite_labels(split)
            found["bilstm-crf"] = self._baselines.network_labels(split, [seed])
            gold += split.test.labels
            for system, labels in found.items():
                pooled.setdefault(system, []).extend(labels)
        return {system: _figures(gold, labels) for system, labels in pooled.items()}

    def __str__(self) -> str:
        header = ["System", *(f"{task} {metric}" for task, metric in self._columns)]
        systems = [self._row(title, name, "bilstm-crf") for name, title in SYSTEMS.items()]
        seeds, marks = "one seed", ""
        if len(self._seeds) > 1:
            systems += [self._voting_row(), *self._comparisons()]
            seeds, marks = f"mean of {len(self._seeds)} seeds", _MARKS
        orders = [
            self._row(f"{order}, {weights} weights", f"{weights}/{order}", f"{weights}/jump")
            for weights in ("observed", "fitted")
            for order in ("jump", "left_to_right", "right_to_left")
        ]
        return (
            f"## Table 2: test F1, {seeds}\n\n{markdown(header, systems)}\n"
            f"{marks.format('the BiLSTM-CRF')}"
            f"## Table 3: order of play\n\n{markdown(header, orders)}\n"
            f"{marks.format('jump labeling')}"
            f"## Chosen on dev\n\n{self._settings()}"
        )

    def _values(self, system: str, task: str, metric: str) -> list[float]:
        return [run[system][metric] for run in self._runs[task]]

    def _row(self, title: str, system: str, rival: str) -> list[str]:
        cells = [title]
        for column in self._columns:
            ours, theirs = self._values(system, *column), self._values(rival, *column)
            mark = " ↑" if np.mean(ours) > np.mean(theirs) else " ↓"
            cells.append(f"{np.mean(ours):.1f}{mark if p_value(ours, theirs) <= 0.05 else ''}")
        return cells

    def _voting_row(self) -> list[str]:
        """Our priors are a vote of several networks, so the baseline is shown with one too."""
        cells = [f"BiLSTM-CRF, its {len(self._seeds)} seeds voting"]
        for task, metric in self._columns:
            split, *others = splits(self._data, task, 0)
            if others:  # Each seed has its own folds.
                cells.append("")
                continue
            labels = self._baselines.network_labels(split, self._seeds)
            cells.append(f"{_figures(split.test.labels, labels)[metric]:.1f}")
        return cells

    def _comparisons(self) -> list[list[str]]:
        ours, theirs = (
            [self._values(system, *column) for column in self._columns]
            for system in ("default", "bilstm-crf")
        )
        return [
            ["Default: range over seeds", *(f"{min(v):.1f} to {max(v):.1f}" for v in ours)],
            ["Default against BiLSTM-CRF: p", *(f"{p:.2g}" for p in map(p_value, ours, theirs))],
        ]

    def _settings(self) -> str:
        rows = []
        for corpus in dict.fromkeys(task.removesuffix("-cv") for task in self._runs):
            best = bilstm_crf.GRID[self._baselines.network_setting(corpus)]
            taus = [self._labelers.tau(corpus, weights) for weights in ("observed", "fitted")]
            network = f"{best.hidden}, {best.learning_rate}, {best.dropout}"
            rows.append([corpus, network, self._baselines.penalty(corpus), *taus])
        header = ["Corpus", "BiLSTM-CRF: size, rate, dropout", "CRFsuite: c2"]
        return markdown([*header, "tau, paper's weights", "tau, fitted weights"], rows)


def _figures(gold: list[list[str]], labels: list[list[str]]) -> dict[str, float]:
    found = evaluate(gold, labels)
    return {key: (f1 := found[f"{key}_f1"]) and 100 * f1 for key in ("micro", "macro", "span")}
