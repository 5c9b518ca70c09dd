"""All the commands, under `gugo`."""

import click

from .. import __version__
from .bench import bench
from .clues import clues
from .declaring import SETTINGS, command
from .evaluate import evaluate
from .explain import explain
from .label import label
from .train import train
from .tune import tune

VERSION = f"gugo {__version__}"


@command()
def demo() -> None:
    """See it work, on bundled data. Downloads nothing."""
    from .demo import demo  # It draws with Rich, which other commands need not wait for.

    demo()


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_InOrder,
    commands=[demo, train, tune, label, evaluate, explain, clues, bench],
    context_settings=SETTINGS,
)
@click.version_option(__version__, message=VERSION)
def gugo() -> None:
    """Sequence labeling by tree search: train a labeler, apply it, and see why it chose."""
