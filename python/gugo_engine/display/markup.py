"""HTML built so that a plain `str` is always text: only `Markup` passes unescaped."""

import base64
import hashlib
from collections.abc import Iterable
from importlib.resources import files

from markupsafe import Markup

from .wording import visible

CHIP = "display:inline-block;margin:1px;padding:0 .4em;border-radius:4px;"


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


def whole_page(title: str, body: Iterable[str], script_name: str) -> str:
    """A page that asks for no other file, and may run no script but this package's named one."""
    style, script = (
        files(__package__).joinpath(name).read_text("utf-8") for name in ("page.css", script_name)
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    head = Markup(
        '<meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
    )
    page = tag(
        "html",
        tag("head", head, tag("title", title), tag("style", Markup(style))),
        tag("body", tag("h1", title), body, tag("script", Markup(script))),
        lang="en",
    )
    return f"<!doctype html>\n{page}"


def hue(index: int) -> int:
    """Steps of the golden angle keep neighbouring indices far apart in colour."""
    return round(210 + 137.5 * index) % 360


def tint(index: int, strength: float = 0.3) -> str:
    """A see-through background, so that it suits light and dark themes alike."""
    return f"background:hsla({hue(index)},75%,52%,{strength:.2f})"
