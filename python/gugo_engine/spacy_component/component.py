"""Labels spaCy's own tokens with a `Tagger`, and sets `doc.ents` and `doc.spans`."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import srsly
from spacy.pipeline import Pipe
from spacy.tokens import Doc, Span
from spacy.util import minibatch

from ..errors import InputError
from ..jobs.models import open_model
from ..rules import as_rules
from ..rules.collection import Rules
from ..tagger import Tagger
from ..text.document import RawText
from ..text.spans import span_labels

_UNTYPED = "ENTITY"  # For labels B and I: to spaCy, an entity with no label is none.


class Component(Pipe):  # type: ignore[misc]
    """`model` is whatever `gugo label` opens, and `rules` is a rules file. `doc.ents` cannot
    overlap, so they get the outer spans, and `doc.spans[spans_key]` those of every depth.

    No file is opened here: `spacy.load` makes the component with its first config, whose
    files may be gone, before `from_disk` points it at the saved copies.
    """

    def __init__(
        self,
        name: str,
        model: str,
        rules: str | None,
        device: str | None,
        overwrite_ents: bool,
        spans_key: str,
        scorer: Callable[..., Any] | None,
    ) -> None:
        self.name, self.scorer = name, scorer
        self._model, self._rules = model, rules
        self._device, self._overwrite, self._spans_key = device, overwrite_ents, spans_key

    @cached_property
    def tagger(self) -> Tagger:
        model = open_model(self._model, self._device)
        if not isinstance(model, Tagger):
            raise InputError(f"{self._model} is an MM-Tag model, which the spaCy component lacks")
        return model

    @cached_property
    def rules(self) -> Rules | None:
        return as_rules(self._rules)

    def check(self) -> None:
        """Opens the model and the rules, and raises if either is at fault."""
        self.tagger._pipeline(self.rules)

    @property
    def labels(self) -> tuple[str, ...]:
        """The entity types. spaCy also asks as it loads, before there is a model to open."""
        if "tagger" not in vars(self):
            return ()
        known = span_labels(tuple(self.tagger.classes_))
        own = known.type_names if known.marked else [name for name in known.labels if name != "O"]
        if inner := self.tagger._inner:
            own = [*own, *span_labels(tuple(inner.tagger.classes_)).type_names]
        rules = (*(as_rules(self.tagger.rules) or ()), *(self.rules or ()))
        added = {rule.new_type for rule in rules if rule.new_type}
        return tuple(sorted({name or _UNTYPED for name in own} | added))

    def initialize(self, get_examples: Any = None, *, nlp: Any = None) -> None:
        self.check()

    def __call__(self, doc: Doc) -> Doc:
        self._annotate([doc])
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in minibatch(stream, batch_size):
            try:
                self._annotate(docs)
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
            else:
                yield from docs

    def _annotate(self, docs: list[Doc]) -> None:
        """A doc is a document. Its sequences are its sentences if those are set, else all of it."""
        parts = [(at, part) for at, doc in enumerate(docs) for part in _sequences(doc)]
        words = [[token for token in part if not token.is_space] for _, part in parts]
        inputs = [
            RawText(
                part.text,
                [(t.idx - part.start_char, t.idx - part.start_char + len(t)) for t in tokens],
            )
            for (_, part), tokens in zip(parts, words, strict=True)
        ]
        results = self.tagger.tag(inputs, [at for at, _ in parts], rules=self.rules)
        found: list[list[tuple[Span, bool]]] = [[] for _ in docs]
        for (at, _), tokens, tagged in zip(parts, words, results, strict=True):
            for s in tagged.spans or tagged.runs or ():
                span = Span(
                    docs[at], tokens[s.start].i, tokens[s.stop - 1].i + 1, s.type or _UNTYPED
                )
                found[at].append((span, s.parent is None))
        for doc, every in zip(docs, found, strict=True):
            doc.spans[self._spans_key] = [span for span, _ in every]
            spans = [span for span, is_outer in every if is_outer]
            if not self._overwrite:
                spans = [*doc.ents, *(s for s in spans if not any(t.ent_type for t in s))]
            doc.set_ents(spans)

    def to_disk(self, path: str | Path, *, exclude: Any = ()) -> None:
        """Copies the tagger and the rules. As in every saved model, an encoder is only named."""
        tagger: Any = self.tagger
        tagger.save(Path(path) / "model")
        (Path(path) / "rules.toml").write_text(self.rules.text if self.rules else "", "utf-8")

    def from_disk(self, path: str | Path, *, exclude: Any = ()) -> Self:
        self._model = str(Path(path) / "model")
        self.__dict__.pop("tagger", None)
        self.rules = Rules.parse((Path(path) / "rules.toml").read_text("utf-8"))
        _ = self.tagger  # A packaged pipeline's folder need not outlive its loading.
        return self

    def to_bytes(self, *, exclude: Any = ()) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            self.to_disk(folder)
            model = {path.name: path.read_bytes() for path in Path(folder, "model").iterdir()}
            rules = Path(folder, "rules.toml").read_bytes()
        return bytes(srsly.msgpack_dumps({"model": model, "rules": rules}))

    def from_bytes(self, data: bytes, *, exclude: Any = ()) -> Self:
        saved = srsly.msgpack_loads(data)
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "model").mkdir()
            for name, content in saved["model"].items():
                Path(folder, "model", Path(name).name).write_bytes(content)
            Path(folder, "rules.toml").write_bytes(saved["rules"])
            return self.from_disk(folder)


def _sequences(doc: Doc) -> Iterable[Span]:
    if not len(doc):
        return []
    return doc.sents if doc.has_annotation("SENT_START") else [doc[:]]
