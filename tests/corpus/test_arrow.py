import json
import sys

import pyarrow
import pytest
from pyarrow import ipc, parquet

from gugo_engine.corpus import read_corpus
from gugo_engine.errors import InputError, MissingExtraError

pytestmark = pytest.mark.filterwarnings("error")

NAMES = {"names": ["O", "B-PER"], "_type": "ClassLabel"}
LISTS = {"tokens": [["Ada", "s", "=left"]], "ner_tags": [[1, -100, 0]]}
FLAT = {"sentence": [4, 4, 4], "word": LISTS["tokens"][0], "ner_tags": LISTS["ner_tags"][0]}


def save(path, columns, feature=None, kind="parquet"):
    metadata = {"huggingface": json.dumps({"info": {"features": {"ner_tags": feature}}})}
    table = pyarrow.table(columns, metadata=metadata)
    new = {"parquet": parquet.ParquetWriter, "file": ipc.new_file, "stream": ipc.new_stream}[kind]
    with new(str(path), table.schema) as writer:
        writer.write_table(table)
    return path


@pytest.mark.parametrize("kind", ["parquet", "file", "stream"])
@pytest.mark.parametrize(
    ("columns", "feature"), [(LISTS, {"feature": NAMES}), (LISTS, [NAMES]), (FLAT, NAMES)]
)
def test_rows_are_read_with_their_own_label_names(tmp_path, kind, columns, feature):
    corpus = read_corpus(save(tmp_path / "a", columns, feature, kind))
    assert (corpus.fragments, corpus.labels) == (LISTS["tokens"], [["B-PER", None, "O"]])
    assert read_corpus(tmp_path / "a", label_names=["x", "y"]).labels == [["y", None, "x"]]


def test_faults_are_named(tmp_path, monkeypatch):
    path = save(tmp_path / "a.parquet", LISTS | {"ner_tags": [[1]]})
    with pytest.raises(InputError, match=r"a\.parquet, row 1: 3 fragments, but 1 labels"):
        read_corpus(path)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match="damaged Parquet"):
        read_corpus(path)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(MissingExtraError, match=r"gugo_engine\[arrow\]"):
        read_corpus(path)
