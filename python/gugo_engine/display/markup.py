"""HTML built so that a plain `str` is always text: only `Markup` passes unescaped."""

from collections.abc import Iterable

from markupsafe import Markup

from .wording import visible


def tag(name: str, *children: str | Iterable[str], **attributes: object) -> Markup:
    """An element. `data_move` gives `data-move`, `class_` gives `class`, and None is left out."""
    written = Markup().join(
        Markup(' {}="{}"').format(key.rstrip("_").replace("_", "-"), visible(str(value)))
        for key, value in attributes.items()
        if value is not None
    )
    parts = (part for child in children for part in ([child] if isinstance(child, str) else child))
    inner = Markup().join(part if isinstance(part, Markup) else visible(part) for part in parts)
    return Markup("<{0}{1}>{2}</{0}>").format(name, written, inner)


def hue(index: int) -> int:
    """Steps of the golden angle keep neighbouring indices far apart in colour."""
    return round(210 + 137.5 * index) % 360


def tint(index: int, strength: float = 0.3) -> str:
    """A see-through background, so that it suits light and dark themes alike."""
    return f"background:hsla({hue(index)},75%,52%,{strength:.2f})"
