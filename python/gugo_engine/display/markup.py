"""HTML built so that a plain `str` is always text: only `Html` passes unescaped."""

import html
from collections.abc import Iterable

from .wording import visible


class Html(str):
    """Markup that this package wrote."""


def tag(name: str, *children: str | Iterable[str], **attributes: object) -> Html:
    """An element. `data_move` gives `data-move`, `class_` gives `class`, and None is left out."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_escaped(str(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    parts = (part for child in children for part in ([child] if isinstance(child, str) else child))
    inner = "".join(part if isinstance(part, Html) else _escaped(part) for part in parts)
    return Html(f"<{name}{written}>{inner}</{name}>")


def _escaped(text: str) -> str:
    return html.escape(visible(text))


def hue(index: int) -> int:
    """Steps of the golden angle keep neighbouring indices far apart in colour."""
    return round(210 + 137.5 * index) % 360


def tint(index: int, strength: float = 0.3) -> str:
    """A see-through background, so that it suits light and dark themes alike."""
    return f"background:hsla({hue(index)},75%,52%,{strength:.2f})"
