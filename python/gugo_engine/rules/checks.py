"""The functions that `[[span]]` rules name as their `check`: python-stdnum's, or the user's own."""

import functools
from collections.abc import Callable, Collection, Mapping
from typing import Any

from ..clues.grammar.labels import nearest
from ..errors import InputError

Check = Callable[[str], object]
Checks = Mapping[str, Check]

_SPACING = str.maketrans("", "", " -\u2010\u2011\u2013")


def as_checks(checks: Checks | None) -> dict[str, Check]:
    if checks is not None and not isinstance(checks, Mapping):
        raise InputError('checks: give a dict from names to functions, such as {"even": is_even}')
    for name, function in (checks or {}).items():
        if not callable(function):
            raise InputError(f"checks: {name!r} is {function!r:.40}, which is not a function")
    return dict(checks or {})


def built_in(name: str, own: Collection[str] = ()) -> Check:
    """Raises InputError if there is none of this name. `own` are the names of the user's checks."""
    if name not in _number_formats():
        close = nearest(name, [*own, *_number_formats()])
        hint = "." if close is None else f"; did you mean {close!r}?"
        raise InputError(
            f"no check is called {name!r}{hint} Name one of python-stdnum's, such as luhn, iban or"
            f" isbn, or give your own in Python: Rules.load(path, checks={{{name!r}: function}})"
        )
    return functools.partial(_is_valid, name)


def _is_valid(name: str, text: str) -> bool:
    """A format drops its own separators, but a bare algorithm such as Luhn's knows of none."""
    number = _number_formats()[name]
    return bool(number.is_valid(text if hasattr(number, "compact") else text.translate(_SPACING)))


@functools.cache
def _number_formats() -> dict[str, Any]:
    """All are listed, so that a name in a file is a key to look up and never a module to import."""
    from stdnum.util import get_number_modules

    return {
        module.__name__.removeprefix("stdnum.").replace("_.", "."): module
        for module in get_number_modules()
    }
