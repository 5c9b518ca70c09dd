"""Released import paths whose contents live elsewhere in the package."""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

from . import clues
from .clues.collection import _restore

# Each released module, and the modules that hold its names.
_HOMES = {
    "gugo_engine.boards": ("tagger", "tagger.boards", "text.sequences"),
    "gugo_engine.clue_kinds": ("clues.kinds",),
    "gugo_engine.corpus.spans": ("text.spans",),
    "gugo_engine.crf": ("clues.crf",),
    "gugo_engine.explanation": ("tagger.explanation",),
    "gugo_engine.neural.mm_tag_model": ("mm_tag.model",),
    "gugo_engine.neural.mm_tag_network": ("mm_tag.network",),
    "gugo_engine.neural.mm_tag_words": ("mm_tag.words",),
    "gugo_engine.results": ("engine.results",),
    "gugo_engine.schemes": ("clues.schemes",),
    "gugo_engine.storage": ("files.storage",),
    "gugo_engine.tagged": ("tagger.tagged",),
    "gugo_engine.words": ("text.words",),
}


class _Importer:
    """A finder and its loader. Their base classes in `importlib.abc` are slow to import."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in _HOMES else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        for home in _HOMES[module.__name__]:
            names = vars(importlib.import_module(f"gugo_engine.{home}"))
            vars(module).update({k: v for k, v in names.items() if not k.startswith("__")})


sys.meta_path.append(_Importer())
vars(clues)["_restore"] = _restore  # Released pickles of `Clues` look for it there.
