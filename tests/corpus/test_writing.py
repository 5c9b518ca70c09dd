import csv
import io
import json

import pytest

from gugo_engine.corpus.reading import read_records
from gugo_engine.corpus.records import Prediction, ReadOptions
from gugo_engine.corpus.writing import Writer
from gugo_engine.errors import InputError


@pytest.fixture
def relabel(tmp_path):
    """Write files again with every label X."""

    def run(files, format, confidence=False, **options):
        writer, parts = Writer(format), []
        for name, content in files.items():
            (tmp_path / name).write_text(content, encoding="utf-8")
            for record in read_records(tmp_path / name, ReadOptions(labels=False, **options)):
                size = len(record.fragments)
                prediction = Prediction(["X"] * size, [0.5] * size if confidence else None)
                parts.append(writer.text(record, prediction))
        return "".join(parts)

    return run


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (
            "a.conll",
            "-DOCSTART- -X- O\n\n# id = 1\na NN O\nb VB\n",
            "-DOCSTART- -X- O\n\n# id = 1\na NN O X\nb VB _ X\n\n",
        ),
        ("a.txt", "to\nSan Remo\n.\n", "to\tX\nSan Remo\tX\n.\tX\n\n"),
        (
            "a.conllu",
            "# text = ab\n1-2\tab@\n1\ta@\n2\tb@\n".replace("@", "\t_" * 8),
            "# text = ab\n1-2\tab\t_\t_@\n1\ta\t_\tX@\n2\tb\t_\tX@\n\n".replace("@", "\t_" * 6),
        ),
        (
            "a.csv",
            "Sent;Word;Tag;n\n1;a;O;-1\n;=b;;=c\n",
            "Sent;Word;Tag;n\n1;a;X;-1\n;'=b;X;'=c\n",
        ),
        ("a.csv", "word\na\n\nb\n", "word,label\na,X\n\nb,X\n\n"),
        (
            "a.jsonl",
            '{"id": 7, "tokens": ["a"], "ner_tags": [0]}\n',
            '{"id": 7, "tokens": ["a"], "ner_tags": ["X"]}\n',
        ),
    ],
)
def test_the_same_format_keeps_everything_else(relabel, name, content, expected):
    assert relabel({name: content}, "same") == expected


def test_json_lines_have_one_shape_whatever_the_input(relabel):
    files = {"a.jsonl": '{"id": 7, "tokens": ["a"], "tags": [1, 2]}\n', "b.conll": "a NN O\n"}
    assert relabel(files, "jsonl") == '{"fragments": ["a"], "labels": ["X"]}\n' * 2


@pytest.mark.parametrize("format", ["jsonl", "conll", "conllu", "csv", "tsv"])
@pytest.mark.parametrize("confidence", [False, True])
def test_documents_and_labels_are_read_back(relabel, read, format, confidence):
    rows = [{"fragments": ["a", "b c"], "document": document} for document in "ppq"]
    content = "".join(json.dumps(row) + "\n" for row in rows)
    text = relabel({"a.jsonl": content, "b.jsonl": content}, format, confidence)
    corpus = read(f"out.{format}", text)
    assert (corpus.fragments, corpus.labels) == ([["a", "b c"]] * 6, [["X", "X"]] * 6)
    assert corpus.documents == [0, 0, 1, 2, 2, 3]
    assert text.count("0.5") == 12 * confidence


@pytest.mark.parametrize(("format", "delimiter"), [("csv", ","), ("tsv", "\t")])
def test_no_cell_becomes_a_formula(relabel, read, format, delimiter):
    words = ["=1+1", "+1", "-", "@ann", " =1", "\t=1", "'=1", "''-", "'", "'s", "-DOCSTART-"]
    text = relabel({"a.jsonl": json.dumps(words)}, format)
    cells = [cell for row in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in row]
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)
    assert read(f"out.{format}", text).fragments == [words]


def test_a_header_is_written_once_and_must_fit_every_file(relabel):
    table = "sentence,word\n1,a\n"
    assert relabel({"a.csv": table, "b.csv": "sentence,word\n2,b\n"}, "same").count("word") == 1
    with pytest.raises(InputError, match=r"b\.csv has another format or other columns"):
        relabel({"a.csv": table, "b.csv": "word\nb\n"}, "same")


def test_sequences_of_two_files_do_not_run_together(relabel):
    table = "sentence,word\n1,a\n"
    with pytest.raises(InputError, match="two sequences would become one"):
        relabel({"a.csv": table, "b.csv": table}, "same")


@pytest.mark.parametrize("word", ["a\tb", "a\nb", "a\0"])
@pytest.mark.parametrize("format", ["conll", "conllu"])
def test_what_columns_cannot_hold_is_refused(relabel, format, word):
    with pytest.raises(InputError, match=r"a\.jsonl, line 1: .*JSON Lines"):
        relabel({"a.jsonl": json.dumps([word])}, format)
