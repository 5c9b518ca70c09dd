import contextlib
import json
import random
import warnings

import pytest

from gugo_engine.corpus.reading import read_records
from gugo_engine.corpus.records import Prediction, ReadOptions
from gugo_engine.corpus.writing import Writer
from gugo_engine.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")

TEXT, SPANS = "Ada left Oslo", [(0, 3, "PER"), (9, 13, "LOC")]


def values(spans):
    return [{"start": start, "end": end, "labels": [kind]} for start, end, kind in spans]


def task(text, spans):
    result = [{"from_name": "ner", "to_name": "body", "value": value} for value in values(spans)]
    return {"id": 7, "data": {"text": text}, "annotations": [{"result": result}]}


def named(keys, spans):
    return [dict(zip(keys, span, strict=True)) for span in spans]


SHAPES = {
    "doccano": lambda text, spans: {"id": 7, "text": text, "label": spans},
    "early doccano": lambda text, spans: {"id": 7, "data": text, "label": spans},
    "doccano with relations": lambda text, spans: {
        "id": 7,
        "text": text,
        "entities": named(("start_offset", "end_offset", "label"), spans),
        "relations": [],
    },
    "start and end": lambda text, spans: {
        "id": 7,
        "text": text,
        "tokens": [{"text": "Ada", "start": 0, "end": 3}],
        "spans": named(("start", "end", "label"), spans),
    },
    "typed": lambda text, spans: {
        "id": 7,
        "text": text,
        "entities": named(("start", "end", "type"), spans),
    },
    "label studio": task,
    "label studio, short": lambda text, spans: {"id": 7, "text": text, "label": values(spans)},
}


@pytest.mark.parametrize("array", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
def test_spans_are_read_and_written_back(read, tmp_path, shape, array):
    rows = [SHAPES[shape]("Hi", []), SHAPES[shape](TEXT, SPANS)]
    corpus = read("a.json", json.dumps(rows) if array else "\n".join(map(json.dumps, rows)))
    assert corpus.fragments == [["Hi"], TEXT.split()]
    assert corpus.labels == [["O"], ["B-PER", "O", "B-LOC"]]
    writer, labels = Writer("same"), [["B-X"], ["O", "B-Y", "I-Y"]]
    records = read_records(tmp_path / "a.json", ReadOptions(labels=False))
    text = "".join(map(writer.text, records, map(Prediction, labels))) + writer.close()
    key = "predictions" if shape == "label studio" else None
    assert read("b.json", text, label_column=key).labels == labels
    last = json.loads(text)[1] if array else json.loads(text.splitlines()[1])
    assert last["id"] == 7
    if shape == "label studio":
        value = {"start": 4, "end": 13, "text": "left Oslo", "labels": ["Y"]}
        tags = {"from_name": "ner", "to_name": "body", "type": "labels"}
        assert last == rows[1] | {"predictions": [{"result": [tags | {"value": value}]}]}
    elif shape != "label studio, short":
        assert last == json.loads(json.dumps(SHAPES[shape](TEXT, [(4, 13, "Y")])))


@pytest.mark.parametrize(
    "row",
    [
        task(TEXT, SPANS) | {"data": {"review": TEXT}},
        task(TEXT, SPANS) | {"data": {"text": TEXT, "label": [[0, 1, "IMPORTED"]]}},
        task(TEXT, SPANS) | {"predictions": [12]},
        {"text": TEXT, "ner": values(SPANS)},
    ],
)
def test_label_studio_projects_name_their_own_keys(read, row):
    assert read("a.json", json.dumps([row])).labels == [["B-PER", "O", "B-LOC"]]


def test_a_short_export_omits_the_key_of_a_task_without_spans(read):
    rows = [{"text": TEXT, "label": values(SPANS)}, {"text": "Hi", "annotation_id": 4}]
    assert read("a.json", json.dumps([*rows, {"text": "Hi"}])).labels[1:] == [["O"], [None]]


def test_earlier_predictions_are_kept(tmp_path):
    old = {"model_version": "1", "result": []}
    (tmp_path / "a.jsonl").write_text(json.dumps(task("Hi", []) | {"predictions": [old]}))
    [record] = read_records(tmp_path / "a.jsonl", ReadOptions(labels=False))
    assert json.loads(Writer("same").text(record, Prediction(["O"])))["predictions"][1:] == [old]


@pytest.mark.parametrize(("start", "end"), [(2, 3), (9, 13)])
def test_spans_beside_words_count_whichever_fits(read, start, end):
    span = {"start": start, "end": end, "label": "LOC"}
    corpus = read("a.jsonl", json.dumps({"text": TEXT, "tokens": TEXT.split(), "spans": [span]}))
    assert (corpus.fragments, corpus.labels) == ([TEXT.split()], [["O", "O", "B-LOC"]])


def test_words_are_cut_at_the_edges_of_spans(read):
    row = {"text": "an Oslo-based firm", "label": [[2, 7, "LOC"], [8, 18, "X"]]}
    corpus = read("a.jsonl", json.dumps(row))
    assert corpus.fragments == [["an", "Oslo", "-", "based", "firm"]]
    assert corpus.labels == [["O", "B-LOC", "O", "B-X", "I-X"]]


def test_crossing_spans_are_counted_and_named(read):
    spans = [[8, 17, "LOC"], [0, 12, "ORG"]]
    row = json.dumps({"text": "Bank of Oslo City", "label": spans}) + "\n"
    with pytest.warns(UserWarning, match=r"cross.*'LOC' over 'Oslo City' on line 1.*\(5 in all\)"):
        corpus = read("a.jsonl", row * 5)
    assert corpus.labels == [["B-ORG", "I-ORG", "I-ORG", "O"]] * 5
    assert corpus.spans == [[(2, 4, "LOC"), (0, 3, "ORG")]] * 5


@pytest.mark.parametrize("shape", SHAPES)
def test_nested_spans_are_read_and_written_back(read, tmp_path, shape):
    spans = [(0, 12, "ORG"), (8, 12, "LOC"), (8, 12, "CITY")]
    corpus = read("a.jsonl", json.dumps(SHAPES[shape]("Bank of Oslo", spans)))
    assert corpus.labels == [["B-ORG", "I-ORG", "I-ORG"]]
    assert corpus.spans == [[(0, 3, "ORG"), (2, 3, "LOC"), (2, 3, "CITY")]]
    [record] = read_records(tmp_path / "a.jsonl", ReadOptions(labels=False))
    details = {"spans": named(("start", "stop", "type"), corpus.spans[0])}
    prediction, key = Prediction(corpus.labels[0], None, details), None
    assert read("b.jsonl", Writer("jsonl").text(record, prediction)).spans == corpus.spans
    key = "predictions" if shape == "label studio" else None
    text = Writer("same").text(record, prediction)
    assert read("b.jsonl", text, label_column=key).spans == corpus.spans
    with pytest.warns(UserWarning, match="only the outer spans are written"):
        Writer("conll").text(record, prediction)


def test_spans_in_fragments(read):
    rows = [{"fragments": ["Oslo", "Bank"], "spans": s} for s in ([[0, 1, "A"], [0, 2, "B"]], [])]
    corpus = read("a.json", json.dumps(rows))
    assert corpus.labels == [["B-B", "I-B"], ["O", "O"]]
    assert corpus.spans == [[(0, 1, "A"), (0, 2, "B")], []]


def test_labels_that_were_corrected_win_over_the_spans_beside_them(read):
    spans = named(("start", "stop", "type"), [(0, 2, "A"), (0, 1, "B"), (2, 4, "A"), (2, 3, "B")])
    row = {"fragments": [*"abcd"], "labels": ["B-A", "I-A", "O", "B-C"], "spans": spans}
    assert read("a.jsonl", json.dumps(row)).spans == [[(0, 2, "A"), (0, 1, "B"), (3, 4, "C")]]


def test_a_task_that_nobody_annotated_is_unknown(read):
    rows = [task(TEXT, SPANS), {"data": {"text": "Hi"}, "annotations": []}]
    rows.append({"data": {"text": "Hi"}, "annotations": [{"result": [], "was_cancelled": True}]})
    assert read("a.json", json.dumps(rows)).labels[1:] == [[None], [None]]
    assert read("a.json", json.dumps(rows[1:2])).labels is None


@pytest.mark.parametrize("span", [[0, 99, "X"], [2, 1, "X"], [0, 1], ["0", 1, "X"], [0, 1, None]])
def test_a_faulty_span_is_named(read, span):
    with pytest.raises(InputError, match=r"a\.jsonl, line 1: "):
        read("a.jsonl", json.dumps({"text": TEXT, "label": [span]}))


def test_a_damaged_export_is_read_soundly_or_refused(read, tmp_path):
    rng, junk = random.Random(0), [None, 3, "", "x", [], {}, [[]], [{}], [3], {"result": 3}, True]

    def damaged(value):
        if rng.random() < 0.07:
            return rng.choice(junk)
        if isinstance(value, dict):
            return {key: damaged(item) for key, item in value.items()}
        return list(map(damaged, value)) if isinstance(value, list | tuple) else value

    sound = 0
    for shape in list(SHAPES.values()) * 60:
        rows = [damaged(shape(TEXT, SPANS)) for _ in range(2)]
        with warnings.catch_warnings(action="ignore"), contextlib.suppress(InputError):
            (tmp_path / "a.json").write_text(json.dumps(rows))
            for record in read_records(tmp_path / "a.json", ReadOptions(labels=False)):
                Writer("same").text(record, Prediction(["B-X"] * len(record.fragments)))
            corpus = read("a.json", json.dumps(rows))
            assert list(map(len, corpus.labels or corpus.fragments)) == [
                *map(len, corpus.fragments)
            ]
            sound += 1
    assert sound > 30
