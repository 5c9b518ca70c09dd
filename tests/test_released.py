"""Programs written against a release keep working. Names are only ever added to released.json."""

import importlib
import inspect
import json
from functools import reduce
from pathlib import Path

import pytest

from gugo_engine.cli.commands import gugo

RELEASED = json.loads(Path(__file__).with_name("released.json").read_text())


def signature(thing):
    """Each parameter as "name" or "name=default", with a * before those taken by name alone."""
    if not (inspect.isfunction(thing) or inspect.ismethod(thing) or inspect.isclass(thing)):
        return []
    if inspect.isclass(thing) and issubclass(thing, Exception):
        return []
    return [
        "*" * (each.kind is each.KEYWORD_ONLY)
        + each.name
        + ("" if each.default is each.empty else f"={each.default!r}")
        for each in inspect.signature(thing).parameters.values()
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    ]


def flags(command):
    """Each argument and flag, and each value of a flag that has a list of them."""
    found = []
    for each in command.params:
        values = getattr(each.type, "choices", ())
        found += [*each.opts, *each.secondary_opts, *(f"{each.opts[0]}={c}" for c in values)]
    return found


@pytest.mark.parametrize("module", RELEASED["python"])
def test_released_names_take_their_released_arguments(module):
    for path, released in RELEASED["python"][module].items():
        *owners, name = path.split(".")
        owner = reduce(getattr, owners, importlib.import_module(module))
        if name in getattr(owner, "__dataclass_fields__", ()):
            continue
        now = signature(getattr(owner, name))
        by_position = [each for each in released if not each.startswith("*")]
        assert now[: len(by_position)] == by_position, path
        added = {each.lstrip("*") for each in now} - {each.lstrip("*") for each in released}
        assert len(now) - len(added) == len(released), path
        assert all("=" in each for each in added), path


@pytest.mark.parametrize("command", RELEASED["commands"])
def test_released_commands_take_their_released_flags(command):
    now = flags(gugo.commands[command])
    assert set(RELEASED["commands"][command]) <= set(now)


def test_a_released_path_gives_the_same_class():
    from gugo_engine.explanation import Explanation
    from gugo_engine.tagged import Span, Tagged

    import gugo_engine

    assert (Explanation, Span, Tagged) == (
        gugo_engine.Explanation,
        gugo_engine.Span,
        gugo_engine.Tagged,
    )
