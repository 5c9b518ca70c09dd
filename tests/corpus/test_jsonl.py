import json

import pytest

from gugo_engine.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")

GOOD = '{"fragments": ["a"], "labels": ["O"]}\n'


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    "row",
    [
        {"fragments": ["a", "b"], "labels": ["1", "0"]},
        {"abstract_id": 0, "sentences": ["a", "b"], "labels": [" 1", "0 "], "confs": [0.5, 1]},
        {"text": "a b", "tokens": ["a", "b"], "pos_tags": [7, 8], "ner_tags": [1, 0.0]},
        {"Words": ["a", "b"], "TAGS": ["1", "0"], "label": "spam"},
    ],
)
def test_usual_keys(read, row):
    corpus = read("a.jsonl", lines(row, row))
    assert corpus.fragments == [["a", "b"]] * 2
    assert corpus.labels == [["1", "0"]] * 2
    assert corpus.documents == [0, 1]


def test_keys_by_name(read):
    rows = [{"mots": ["a"], "y": ["X"], "labels": ["O"], "livre": book} for book in "ppq"]
    corpus = read(
        "a.jsonl", lines(*rows), text_column="mots", label_column="y", document_column="livre"
    )
    assert (corpus.labels, corpus.documents) == ([["X"]] * 3, [0, 0, 1])


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("name", ["a.json", "a"])
def test_one_array(read, name, indent):
    rows = [{"fragments": [word], "labels": ["O"]} for word in "ab"]
    assert read(name, json.dumps(rows, indent=indent)).fragments == [["a"], ["b"]]


def test_an_empty_sequence_keeps_its_place(read):
    corpus = read("a.jsonl", GOOD + '{"fragments": [], "labels": []}\n' + GOOD)
    assert (corpus.fragments, corpus.labels) == ([["a"], [], ["a"]], [["O"], [], ["O"]])


@pytest.mark.parametrize("rows", [[[], ["a"]], [['"', "a"]], [["[", "]"], []]])
def test_bare_lists_are_known_without_an_extension(read, rows):
    assert read("a", lines(*rows)).fragments == rows


def test_unlabeled_forms(read):
    corpus = read(
        "a.jsonl", lines(["a", "b"], {"text": "Hi, Ann."}, {"words": ["c"], "tags": None})
    )
    assert (corpus.fragments, corpus.labels) == ([["a", "b"], ["Hi", ",", "Ann", "."], ["c"]], None)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"fragments": ["a"', "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ("7", "not an object"),
        ('{"mots": ["a"]}', "'mots'.*--text-column"),
        ('{"fragments": ["a"]}', "a label is missing"),
        ('{"fragments": ["a"], "labels": []}', "a label is missing"),
        ('{"fragments": ["a"], "labels": ["O", "O"]}', "1 fragments, but 2 labels"),
        ('{"fragments": ["a"], "labels": "O"}', "'labels' is not a list"),
        ('{"fragments": ["a"], "labels": [""]}', r"'labels'\[0\] is empty"),
        ('{"fragments": ["a", null], "labels": ["O", "O"]}', r"'fragments'\[1\] is null"),
        ('{"fragments": ["a"], "labels": [NaN]}', "is a float"),
        ('{"fragments": ["\\ud83d"], "labels": ["O"]}', "surrogate"),
        ('{"text": "a b", "labels": [[0, 1, "X"]]}', "not running text"),
    ],
    ids=lambda value: value[:30],
)
def test_faults_are_named(read, line, message):
    with pytest.raises(InputError, match=f"a.jsonl, line 2: .*{message}"):
        read("a.jsonl", GOOD + line)


def test_a_fault_in_an_array_has_its_line(read):
    with pytest.raises(InputError, match="line 3: 1 fragments, but 2"):
        read("a.json", f'[\n{GOOD.strip()},\n{{"words": ["a"], "tags": [1, 2]}}\n]')
    with pytest.raises(InputError, match="line 2: not valid JSON"):
        read("a.json", f"[\n{GOOD}")
