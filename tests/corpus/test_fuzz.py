"""Any bytes give a sound corpus or an InputError, and whatever is written is read back."""

import json

import pytest
from hypothesis import assume, given, reject
from hypothesis import strategies as st

from gugo_engine.corpus import read_corpus
from gugo_engine.corpus.preannotations import TOOLS
from gugo_engine.corpus.reading import READERS, read_records
from gugo_engine.corpus.records import Prediction, ReadOptions
from gugo_engine.corpus.writing import FORMATS, Writer
from gugo_engine.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore")

SIGNS = [*"\",;|\t #=-'{}[]:_", "\xa0", "\ufeff", "\u2028", "é", "a", "1", "2", "O", "B-X", "# "]
WORDS = ["word", "label", "sentence", "doc", "id", "-DOCSTART-", "# newdoc", "sep=;", "1-2", "```"]
pieces = st.lists(st.sampled_from([*SIGNS, *WORDS, "\n", "\r", "\t_" * 8]), max_size=4).map("".join)
cells = pieces | st.sampled_from([*WORDS, "O", "B-X", "1", ""])
tables = st.builds(
    lambda rows, delimiter: "\n".join(map(delimiter.join, rows)),
    st.lists(st.lists(cells, max_size=4), max_size=8),
    st.sampled_from(",\t; "),
)
values = st.recursive(st.none() | st.floats() | st.integers() | pieces, st.lists, max_leaves=5)
objects = st.lists(
    st.dictionaries(st.sampled_from(["fragments", "text", "labels", "doc", ""]), values), max_size=4
)
texts = tables | objects.map(json.dumps) | objects.map(lambda o: "\n".join(map(json.dumps, o)))
contents = st.binary() | st.builds(
    lambda text, encoding, cut: text.encode(encoding, "replace")[:cut],
    texts,
    st.sampled_from(["utf-8", "utf-8", "utf-16", "cp1252"]),
    st.none() | st.integers(-9, -1),
)
columns = st.integers(-3, 3) | st.sampled_from(["word", "label", ""])
options = st.just({}) | st.fixed_dictionaries(
    {},
    optional={
        "format": st.sampled_from(list(READERS)),
        "encoding": st.sampled_from(["utf-16", "latin-1", "gbk", "utf-7", "idna"]),
        "header": st.booleans(),
        **{f"{role}_column": columns for role in ("text", "label", "sequence", "document")},
    },
)


@pytest.mark.parametrize("name", ["a.txt", "a.conll", "a.conllu", "a.csv", "a.tsv", "a.jsonl"])
@given(content=contents, options=options)
def test_any_file_is_read_soundly_or_refused(tmp_path, name, content, options):
    path = tmp_path / name
    path.write_bytes(content)
    try:
        corpus = read_corpus(path, **options)
    except InputError as error:
        assert name in str(error)
        assert str(error).isprintable()
        return
    assert corpus.documents == sorted(corpus.documents)
    assert len(corpus.documents) == len(corpus.fragments)
    if corpus.labels is not None:
        assert list(map(len, corpus.labels)) == list(map(len, corpus.fragments))
        assert all(map(all, corpus.labels))
    "".join(map("".join, corpus.fragments)).encode()  # No undecoded byte is left in the text.


@given(
    content=texts,
    name=st.sampled_from(["a.txt", "a.conll", "a.csv", "a.jsonl"]),
    format=st.sampled_from([name for name in FORMATS if name not in TOOLS]),  # Those hold spans.
)
@pytest.mark.slow
def test_whatever_is_read_can_be_written_or_is_refused(tmp_path, content, name, format):
    (tmp_path / name).write_bytes(content.encode())
    writer = Writer(format)
    try:
        for record in read_records(tmp_path / name, ReadOptions(labels=False)):
            text = writer.text(record, Prediction(["B-NEW"] * len(record.fragments)))
            assert text.count("B-NEW") == len(record.fragments)
    except InputError as error:
        assert name in str(error)


@pytest.mark.parametrize("format", ["jsonl", "csv", "tsv", "conll", "conllu"])
@given(
    sequences=st.lists(
        st.lists(
            st.tuples(cells | st.text(), st.sampled_from(["O", "B-X", "-", "a b", "=x"])),
            min_size=1,
            max_size=4,
        ),
        min_size=1,
        max_size=3,
    )
)
@pytest.mark.slow
def test_what_is_written_is_read_back(tmp_path, format, sequences):
    fragments = [[word for word, _ in pairs] for pairs in sequences]
    labels = [[label for _, label in pairs] for pairs in sequences]
    assume(any(map(any, fragments)))  # A column with no text at all is taken for a mistake.
    source, out = tmp_path / "in.jsonl", tmp_path / f"out.{format}"
    source.write_text("".join(json.dumps({"fragments": row}) + "\n" for row in fragments))
    records = read_records(source, ReadOptions())
    try:
        text = "".join(map(Writer(format).text, records, map(Prediction, labels)))
    except InputError:
        assert format.startswith("conll") or "\\u0000" in source.read_text()
        reject()
    out.write_bytes(text.encode())
    # Bare columns have no header, and a tiny file may leave their roles in doubt.
    roles = {"format": "conll", "text_column": 0, "header": False} if format == "conll" else {}
    corpus = read_corpus(out, **roles)
    assert (corpus.fragments, corpus.labels) == (fragments, labels)
