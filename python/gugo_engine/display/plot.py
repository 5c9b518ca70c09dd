"""Figures as pictures: what searches reach in their time, and how far probabilities hold."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..errors import InputError, MissingExtraError
from .shown import Outcomes
from .wording import plural

try:
    from matplotlib.figure import Figure
except ImportError as error:
    raise MissingExtraError(
        'a plot needs matplotlib: run pip install "gugo_engine[plot]"'
    ) from error

FORMATS = ("png", "svg", "pdf")


def format_of(path: Path) -> str:
    if (format := path.suffix[1:].lower()) not in FORMATS:
        raise InputError(f"--plot {path} must end in one of .{', .'.join(FORMATS)}")
    return format


def searches_plot(comparison: Mapping[str, Any], format: str) -> bytes:
    """`comparison` is what `compare_searches` gives, and `format` is one of `FORMATS`."""
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    metric = comparison["metric"].replace("_f1", " F1")
    for axes, key, title in zip(
        figure.subplots(1, 2), ("score", "f1"), ("Mean score of a board", metric), strict=True
    ):
        for name, search in comparison["searches"].items():
            runs = [run for run in search["runs"] if run[key] is not None]
            seconds, reached = [run["seconds"] for run in runs], [run[key] for run in runs]
            axes.plot(
                seconds, reached, {"viterbi": "X", "default": "k*"}.get(name, ".-"), label=name
            )
        axes.set(
            xlabel=f"Seconds for {plural(comparison['boards'], 'board')}", title=title, xscale="log"
        )
        axes.grid(alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return _picture(figure, format)


def acceptance_plot(
    levels: Mapping[str, Outcomes],
    precision: float | None,
    coverages: Mapping[str, float],
    format: str,
) -> bytes:
    """Precision against the share accepted, and a reliability diagram, with a line for each level.

    `coverages` are the shares that the thresholds for `precision` accept.
    """
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    curves, reliability = figure.subplots(1, 2)
    for number, (level, found) in enumerate(levels.items()):
        colour, (stated, right, counts) = f"C{number}", found.bins()
        curves.plot(*found.curve(), color=colour, label=f"{level}s")
        if coverages.get(level):
            curves.axvline(coverages[level], c=colour, ls=":", label=f"threshold for {level}s")
        reliability.plot(stated, right, color=colour)
        reliability.scatter(stated, right, 12 + 200 * counts / counts.sum(), color=colour)
    if precision is not None:
        curves.axhline(precision, color="grey", ls="--", label="precision asked for")
    reliability.axline((0, 0), (1, 1), color="grey", linewidth=1)
    curves.set(title="Precision of what is accepted", xlabel="Share accepted, surest first")
    curves.set(ylabel="Share right", xlim=(0, 1.02))
    reliability.set(title="Reliability", xlabel="Stated probability (a larger dot holds more)")
    reliability.set(ylabel="Share right", xlim=(0, 1.04), ylim=(0, 1.04))
    for axes in (curves, reliability):
        axes.grid(alpha=0.3)
    figure.legend(loc="outside lower center", ncols=5)
    return _picture(figure, format)


def _picture(figure: Figure, format: str) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format=format)
    return picture.getvalue()
