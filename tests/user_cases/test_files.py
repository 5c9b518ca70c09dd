"""Exports and tables as their tools write them, and figures that are what a user gets."""

import csv
import io
import json
import stat

import pytest
from click.testing import CliRunner

from gugo_engine import Labeler, read_corpus
from gugo_engine.cli.commands import gugo
from gugo_engine.corpus.reading import read_records
from gugo_engine.corpus.records import Prediction, ReadOptions
from gugo_engine.corpus.writing import Writer
from gugo_engine.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")

TEXT, LABELS = "Ada left Oslo", ["B-PER", "O", "B-LOC"]
SPANS = [{"start": 0, "end": 3, "label": "PER"}, {"start": 9, "end": 13, "label": "LOC"}]


@pytest.fixture
def write(tmp_path):
    def run(name, content):
        text = content if isinstance(content, str) else "\n".join(map(json.dumps, content))
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return run


def found(corpus):
    """The text of each span of the first sequence, without spaces."""
    return ["".join(corpus.fragments[0][start:stop]) for start, stop, _ in corpus.spans[0]]


def relabeled(path):
    writer, records = Writer("same"), read_records(path, ReadOptions(labels=False))
    return "".join(writer.text(r, Prediction(["X"] * len(r.fragments))) for r in records)


def run(*arguments):
    result = CliRunner().invoke(gugo, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def marked(*pieces):
    """A doccano row from pieces of text, of which the pairs are spans."""
    text, spans = "", []
    for piece in pieces:
        word, kind = (piece, None) if isinstance(piece, str) else piece
        spans += [[len(text), len(text) + len(word), kind]] if kind else []
        text += word
    return {"text": text, "label": spans}


def region(start, end, text, label, **more):
    value = {"start": start, "end": end, "text": text, "labels": [label]}
    return {"from_name": "label", "to_name": "text", "type": "labels", "value": value} | more


def test_only_accepted_answers_are_gold(write):
    wrong = {"text": "Rain fell", "spans": [{"start": 0, "end": 4, "label": "PER"}]}
    rows = [wrong | {"answer": "reject"}, wrong | {"answer": "ignore"}]
    rows += [{"text": TEXT, "spans": SPANS, "answer": "accept"}, {"text": "Hi", "answer": "accept"}]
    corpus = read_corpus(write("a.jsonl", rows * 20))
    assert corpus.labels == [LABELS, ["O"]] * 20
    assert "20 rejected" in corpus.summary and "20 ignored" in corpus.summary


def test_a_rejected_span_is_no_gold(write):
    spans = [SPANS[0], SPANS[1] | {"answer": "reject"}]
    corpus = read_corpus(write("a.jsonl", [{"text": TEXT, "spans": spans, "answer": "accept"}]))
    assert corpus.labels == [["B-PER", "O", "O"]]


def test_yes_to_one_span_says_nothing_of_the_rest(write):
    row = {"text": TEXT, "answer": "accept", "_view_id": "ner", "_input_hash": 7}
    corpus = read_corpus(write("a.jsonl", [row | {"spans": [span]} for span in SPANS]))
    assert corpus.labels == [["B-PER", None, "B-LOC"]]


def test_answers_that_disagree_are_no_nested_spans(write):
    row = {"text": TEXT, "answer": "accept", "_view_id": "ner_manual", "_input_hash": 7}
    rows = [row | {"spans": [SPANS[0] | {"label": label}]} for label in ("PER", "ORG")]
    with pytest.warns(UserWarning, match="disagree"):
        assert read_corpus(write("a.jsonl", rows)).spans == [[(0, 1, "PER")]]


def test_a_span_of_prodigy_s_tokens_includes_its_last(write):
    places = [("Ada", 0, 3), ("left", 4, 8), ("Oslo", 9, 13)]
    tokens = [{"text": word, "start": start, "end": end} for word, start, end in places]
    spans = [{"token_start": 1, "token_end": 2, "label": "X"}]
    row = {"text": TEXT, "tokens": tokens, "spans": spans, "answer": "accept"}
    assert read_corpus(write("a.jsonl", [row])).labels == [["O", "B-X", "I-X"]]


@pytest.mark.parametrize(
    ("text", "starts"),
    [
        ("😀😀 Ada left Oslo now", (5, 14)),
        ("😀😀 Ada left Oslo now", (3, 12)),
        ("😀 Ada left Oslo now", (3, 12)),
        ("Hi\r\n\r\nAda left Oslo now", (4, 13)),
        ("Hi\r\n\r\nAda left Oslo now", (6, 15)),
    ],
)
@pytest.mark.parametrize("quoted", [False, True])
def test_offsets_count_as_their_tool_does(write, text, starts, quoted):
    spans = [[at, at + len(word), "X"] for at, word in zip(starts, ("Ada", "Oslo"), strict=True)]
    if quoted:
        words = zip(spans, ("Ada", "Oslo"), strict=True)
        spans = [region(start, end, word, "X")["value"] for (start, end, _), word in words]
    corpus = read_corpus(write("a.jsonl", [{"text": text, "label": spans}] * 20))
    assert found(corpus) == ["Ada", "Oslo"]


@pytest.mark.parametrize(
    ("text", "spans", "offsets", "wanted"),
    [
        ("😀我在北京工作", [(4, 6)], "utf-16", ["北京"]),
        ("Ada left Oslo now", [(0, 2), (9, 12)], "characters,inclusive", ["Ada", "Oslo"]),
        ("Åse så Oslo i dag", [(0, 4), (9, 13)], "utf-8", ["Åse", "Oslo"]),
        ("Ada left Oslo now", [(0, 1), (2, 3)], "tokens", ["Ada", "Oslo"]),
        ("👩\u200d🚒 Ada left Oslo now", [(2, 5), (11, 15)], "graphemes", ["Ada", "Oslo"]),
    ],
)
def test_offsets_in_doubt_are_refused_until_named(write, text, spans, offsets, wanted):
    path = write("a.jsonl", [{"text": text, "label": [[*span, "X"] for span in spans]}] * 20)
    with pytest.raises(InputError, match=r"line 1: the offsets \d+ to \d+.*--offsets"):
        read_corpus(path)
    assert found(read_corpus(path, offsets=offsets)) == wanted


def test_a_span_must_give_the_text_that_it_quotes(write):
    path = write("a.jsonl", [{"text": TEXT, "label": [region(4, 8, "Oslo", "LOC")["value"]]}])
    with pytest.raises(InputError, match="give 'left', but the span quotes 'Oslo'"):
        read_corpus(path)


def test_spans_of_a_text_that_was_edited_since_are_refused(write):
    path = write("a.jsonl", [{"text": "> Ada left Oslo now", "label": [[9, 13, "LOC"]]}] * 20)
    with pytest.raises(InputError, match=r"shifted: 't Os' on line 1.*--offsets characters"):
        read_corpus(path)


@pytest.mark.parametrize("spelled", [float, str])
def test_offsets_as_pandas_and_spreadsheets_save_them(write, spelled):
    spans = [span | {key: spelled(span[key]) for key in ("start", "end")} for span in SPANS]
    assert read_corpus(write("a.jsonl", [{"text": TEXT, "spans": spans}])).labels == [LABELS]


def test_spans_are_written_back_in_the_file_s_own_unit(write):
    path = write("a.jsonl", [{"text": "😀😀 Ada left", "label": [[5, 8, "PER"]]}])
    [record] = read_records(path, ReadOptions(labels=False))
    text = Writer("same").text(record, Prediction(["O", "O", "O", "B-X"]))
    assert json.loads(text)["label"] == [[9, 13, "X"]]


PAIR = [TEXT, {"entities": [[0, 3, "PER"], [9, 13, "LOC"]]}]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([PAIR]),
        json.dumps([PAIR], indent=2),
        json.dumps(PAIR),
        json.dumps([[TEXT, PAIR[1]["entities"]]]),
        json.dumps({"classes": ["PER", "LOC"], "annotations": [PAIR, None]}, indent=2),
        json.dumps({"text": TEXT, "ents": SPANS, "sents": [{"start": 0, "end": 13}]}),
        json.dumps({"text": TEXT, "spans": {"sc": SPANS}}),
        json.dumps({"text": TEXT, "entities": PAIR[1]["entities"], "label": ["travel"]}),
    ],
)
def test_spacy_s_shapes(write, text):
    assert read_corpus(write("a.json", text)).labels == [LABELS]


def test_other_controls_of_label_studio_are_no_spans(write):
    choice = {"type": "choices", "value": {"start": 0, "end": 3, "choices": ["sure"]}}
    others = [choice, {"type": "relation"}, {"type": "rating", "value": {"rating": 3}}]
    results = [region(0, 3, "Ada", "PER"), *others, region(9, 13, "Oslo", "LOC")]
    task = {"data": {"text": TEXT}, "annotations": [{"result": results}]}
    assert read_corpus(write("a.json", json.dumps([task] * 20))).labels == [LABELS] * 20


def test_ground_truth_wins_and_predictions_are_no_gold(write):
    right, wrong = ({"result": [region(0, 3, "Ada", label)]} for label in ("PER", "ORG"))
    task = {"data": {"text": TEXT}, "predictions": [wrong]}
    annotated = task | {"annotations": [wrong, right | {"ground_truth": True}]}
    assert read_corpus(write("a.json", json.dumps([annotated]))).labels == [["B-PER", "O", "O"]]
    assert read_corpus(write("a.json", json.dumps([task]))).labels is None
    reviewed = task | {"annotations": [wrong | {"last_action": "rejected"}, right]}
    assert read_corpus(write("a.json", json.dumps([reviewed]))).labels == [["B-PER", "O", "O"]]


def test_spans_of_another_text_of_the_task_are_not_moved(write):
    results = [region(0, 3, "Ada", "PER"), region(0, 2, "Bo", "ORG", to_name="title")]
    task = {"data": {"text": TEXT, "title": "Bo won"}, "annotations": [{"result": results}]}
    path = write("a.json", json.dumps([task]))
    with pytest.raises(InputError, match=r"several texts.*--text-column"):
        read_corpus(path)
    assert read_corpus(path, text_column="title").labels == [["B-ORG", "O"]]


def test_another_encoding_is_never_garbled(tmp_path):
    path = tmp_path / "a.conll"
    path.write_bytes("Łukasz B-PER\nmieszka O\nw O\nŁodzi B-LOC\n\n".encode("cp1250") * 20)
    with pytest.raises(InputError, match="--encoding"):
        read_corpus(path)
    assert read_corpus(path, encoding="cp1250").fragments[0][::3] == ["Łukasz", "Łodzi"]


@pytest.mark.parametrize("line", ["Bruno    PER", "Bruno PER", "San Remo   LOC", "San Remo LOC"])
@pytest.mark.parametrize("header", ["", "word\tlabel\n"])
def test_a_tab_that_became_spaces(write, line, header):
    corpus = read_corpus(write("a.tsv", header + "Ada\tPER\nOslo\tLOC\n\n" * 20 + line + "\n"))
    assert corpus.fragments[-1] + corpus.labels[-1] == [line[:-3].strip(), line[-3:]]


def test_cells_are_read_as_they_are(write):
    corpus = read_corpus(write("a.csv", "word,tag\n" + "'@anna,B-PER\n'-',O\n'=,O\n\n" * 20))
    assert corpus.fragments == [["'@anna", "'-'", "'="]] * 20


def test_other_columns_are_written_as_they_were(write):
    rows = ["'@anna,{},007, a ", '-,{},-1.5,"b"', '"5"" nail",{},\'=1,"c,\nd"', "+,{},,'-'"]
    text = "word,tag,n,note\n" + "\n\n".join(rows) + "\n\n"
    assert relabeled(write("a.csv", text.format(*"OOOO"))) == text.format(*"XXXX")


@pytest.mark.parametrize(
    "text", ["=1+1\tO\n@SUM(1)\tO\n\n", "=1+1\n@SUM(1)\n\n", "a\tb\tO\nc\t=1+1\tO\n\n"]
)
def test_a_tsv_without_a_header_gains_no_formula(write, text):
    rows = csv.reader(io.StringIO(relabeled(write("a.tsv", text * 20))), delimiter="\t")
    cells = {cell for row in rows for cell in row}
    assert "'=1+1" in cells and not any(cell.startswith(("=", "@")) for cell in cells)


def test_words_between_tabs_change_only_if_they_compute(write):
    text = "@anna\tO\n-LRB-\tO\n=D\tO\n=1+1\tO\n\n"
    assert relabeled(write("a.txt", text)).split()[::3] == ["@anna", "-LRB-", "=D", "'=1+1"]
    assert relabeled(write("a.conll", text)) == text.replace("O\n", "O\tX\n")


@pytest.mark.parametrize("columns", ["doc_id,seq", "seq,doc_id", "doc_id,sequence_no", "seq", "id"])
@pytest.mark.parametrize("first", [0, 1])
def test_a_column_that_counts_words_is_no_sequence_id(write, columns, first):
    rows = [
        [*(str(d if name == "doc_id" else n) for name in columns.split(",")), word, label]
        for d in range(20)
        for n, (word, label) in enumerate(zip(TEXT.split(), LABELS, strict=True), first)
    ]
    text = f"{columns},word,tag\n" + "".join(",".join(row) + "\n" for row in rows)
    assert read_corpus(write("a.csv", text)).labels == [LABELS] * 20


def test_a_column_that_counts_all_the_rows_is_no_sequence_id(write):
    text = "".join(f"{n // 2},{n},Ada,B-PER\n" for n in range(40))
    assert len(read_corpus(write("a.csv", "doc_id,seq,word,tag\n" + text))) == 20
    text = "".join(f"{n // 2},{n % 2 * 4},Ada,B-PER\n" for n in range(40))
    assert len(read_corpus(write("a.csv", "doc_id,seq,word,tag\n" + text))) == 20
    with pytest.warns(UserWarning, match="each row is a sequence.*--sequence-column"):
        read_corpus(write("a.csv", "seq,word,tag\n" + "".join(f"{n},a,O\n" for n in range(40))))


def recipe(amount, gap):
    return marked("add ", (str(amount), "QTY"), gap, ("ml", "UNIT"), " ", ("milk", "FOOD"))


def test_evaluate_cuts_the_text_as_label_does(write, tmp_path):
    train = write("train.jsonl", [recipe(250, " ")] * 20)
    run("train", train, "--out", tmp_path / "model", "--encoder", "none")
    test = write("test.jsonl", [recipe(250, "")] * 20)
    scores = json.loads(run("evaluate", tmp_path / "model", test, "--json"))
    assert scores["engine"]["span_f1"] == pytest.approx(0.4)


def test_training_learns_to_part_a_number_from_its_unit(write, tmp_path):
    train = write("train.jsonl", [recipe(amount, "") for amount in range(100, 130)])
    run("train", train, "--out", tmp_path / "model", "--encoder", "none")
    [tagged] = Labeler.load(tmp_path / "model").tag(["add 250ml milk"])
    assert tagged.fields == {"QTY": ["250"], "UNIT": ["ml"], "FOOD": ["milk"]}
    scores = json.loads(run("evaluate", tmp_path / "model", train, "--json"))
    assert scores["engine"]["span_f1"] == 1


@pytest.mark.parametrize(
    ("before", "names", "after", "new"),
    [
        ("나는 ", "서울 부산 대구 인천", "에서 왔다", "광주"),
        ("Ben ", "Ankara Bursa Adana Konya", "'da kaldım", "Sinop"),
        ("Asun nyt ", "Oslo Lima Pori Rooma", "ssa yksin", "Kemi"),
        ("אני גר ב", "חיפה אילת עכו צפת", " היום", "לוד"),
        ("an ", "Oslo Lima Rome Bern", "-based firm", "Riga"),
    ],
)
def test_training_learns_what_is_written_on_to_a_name(write, before, names, after, new):
    rows = [marked(before, (name, "LOC"), after) for name in names.split()] * 8
    corpus = read_corpus(write("a.jsonl", rows))
    labeler = Labeler(encoder=None).fit(corpus.fragments, corpus.labels)
    assert labeler.tag([before + new + after])[0].fields == {"LOC": [new]}


@pytest.mark.parametrize(
    "labels",
    [
        "B-PER I-PER O S-LOC",
        "B-PER I-PER O U-LOC",
        "B-PER E-PER O B-LOC",
        "B-PER L-PER O S-LOC",
        "B-PER I-PER O I-LOC",
        "I-PER E-PER O S-LOC",
        "B:PER I:PER O B:LOC",
        "PER.B PER.I out LOC.B",
    ],
)
def test_no_spelling_of_labels_loses_spans(labels):
    words = ["Ada", "Lind", "left", "Oslo"]
    [tagged] = Labeler(encoder=None).fit([words] * 20, [labels.split()] * 20).tag([words])
    assert (tagged.labels, tagged.fields) == (
        labels.split(),
        {"PER": ["Ada Lind"], "LOC": ["Oslo"]},
    )


def test_a_label_without_a_prefix_leaves_the_scheme_on():
    fragments = [["Ada", "Lind", "left"]] * 20 + [["on", "Monday"]] * 4
    labels = [["B-PER", "I-PER", "O"]] * 20 + [["O", "DATE"]] * 4
    with pytest.warns(UserWarning, match="'DATE'"):
        labeler = Labeler(encoder=None).fit(fragments, labels)
    assert labeler.scheme_ == "iob2"
    assert labeler.predict([["left", "Lind"]]) != [["O", "I-PER"]]


def test_a_model_stays_as_private_as_the_one_that_it_replaces(tmp_path):
    labeler, folder = Labeler(encoder=None).fit([TEXT.split()] * 5, [LABELS] * 5), tmp_path / "m"
    labeler.save(folder)
    modes = {folder: 0o750} | dict.fromkeys(folder.iterdir(), 0o600)
    for path, mode in modes.items():
        path.chmod(mode)
    labeler.save(folder)
    assert {path: stat.S_IMODE(path.stat().st_mode) for path in modes} == modes


def test_nested_spans_are_trained_labeled_and_scored(write, tmp_path):
    def row(city):
        spans = [[0, 8 + len(city), "ORG"], [8, 8 + len(city), "LOC"]]
        return {"text": f"Bank of {city} grew", "label": spans}

    rows = list(map(row, ["Oslo", "Lima", "Rome", "Bern"] * 5))
    train, model = write("train.jsonl", rows), tmp_path / "model"
    run("train", train, "--dev", train, "--out", model, "--encoder", "none")
    test = write("test.jsonl", [row("Oslo") | {"label": [[0, 12, "ORG"], [0, 4, "LOC"]]}])
    assert json.loads(run("label", model, test, "--format", "same")) == row("Oslo")
    scores = json.loads(run("evaluate", model, test, "--json"))["engine"]
    assert (scores["span_f1"], scores["outer_span_f1"]) == (0.5, 1)
