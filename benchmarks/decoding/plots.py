"""Line plots for the docs."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, ScalarFormatter

Lines = Mapping[str, Sequence[tuple[float, float]]]


def draw(
    path: Path,
    across: str,
    panels: Mapping[str, Lines],
    logarithmic: Collection[str] = (),
    ticks: Sequence[int] = (),
) -> None:
    """One panel for each title, side by side, over a logarithmic `across`."""
    figure = Figure(figsize=(4.2 * len(panels), 4.2), layout="constrained")
    for axes, (title, lines) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        for name, points in lines.items():
            axes.plot(*zip(*points, strict=True), marker="o", markersize=4, label=name)
        axes.set(xlabel=across, title=title, xscale="log")
        axes.set_yscale("log" if title in logarithmic else "linear")
        axes.xaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
        if ticks:
            axes.set_xticks(ticks)
        axes.grid(alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=90)
