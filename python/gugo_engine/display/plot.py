"""A comparison of searches as a picture: what each reached, against its time."""

import io
from collections.abc import Mapping
from typing import Any

from ..errors import MissingExtraError
from .wording import plural

try:
    from matplotlib.figure import Figure
except ImportError as error:
    raise MissingExtraError(
        'a plot needs matplotlib: run pip install "gugo_engine[plot]"'
    ) from error

FORMATS = ("png", "svg", "pdf")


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
    picture = io.BytesIO()
    figure.savefig(picture, format=format)
    return picture.getvalue()
