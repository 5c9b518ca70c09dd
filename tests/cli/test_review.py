"""The loop from the command line: audit, threshold, accept, review, and read the review back."""

import json
import os
import re
import signal
import time

import psutil
import pytest

from gugo_engine import Labeler, read_corpus

LINES = ["Ann lives in Oslo .", "😀😀 Cy Lee likes Zoë .", "Oslo likes Ann", "we met Bo today ."]
LINES += ["", "Rome", "</script> is far from San Remo ."]


@pytest.fixture
def text(tmp_path):
    (tmp_path / "new.txt").write_text("\n".join(LINES), encoding="utf-8")
    return tmp_path / "new.txt"


@pytest.fixture(scope="module")
def audited(gugo, files, tmp_path_factory):
    """The training file with one span overlooked: its path, the line, the list and the page."""
    folder = tmp_path_factory.mktemp("audit")
    lines = (files / "train.conll").read_text(encoding="utf-8").splitlines()
    index = lines.index("Lima B-LOC", 100)
    lines[index] = "Lima O"
    (path := folder / "train.conll").write_text("\n".join(lines), encoding="utf-8")
    table = gugo("audit", path, "--encoder", "none", "--html", folder / "page.html").stdout
    return path, index + 1, table, (folder / "page.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_audit_names_the_file_and_line(gugo, audited):
    path, line, table, page = audited
    place, given, suggested = table.splitlines()
    assert f"train.conll, line {line}: a mistake with probability" in place
    assert (" Lima" in given, "[" in given, "[LOC Lima]" in suggested) == (True, False, True)
    assert f"train.conll, line {line}" in page
    assert re.search(r"\d+ \xd7 B-LOC", page)
    [row] = json.loads(gugo("audit", path, "--encoder", "none", "--json").stdout)
    assert (row["file"], row["line"], row["text"]) == (str(path), line, "Lima")
    assert read_corpus(path).labels[row["sequence"]][row["start"] : row["stop"]] == row["given"]


def test_audit_keeps_its_input_and_needs_labels(refused, audited, text):
    assert "would replace the input" in refused("audit", audited[0], "--html", audited[0])
    assert "has no labels" in refused("audit", text, "--encoder", "none")


def test_evaluate_prints_the_thresholds_that_python_finds(gugo, files, model):
    test, asked = read_corpus(path := files / "test.conll"), ["--precision", 0.6]
    found = json.loads(gugo("evaluate", model, path, *asked, "--json").stdout)["thresholds"]
    table = gugo("evaluate", model, "-", *asked, input=path.read_bytes()).stdout
    for level in ("sequence", "span"):
        own = Labeler.load(model).threshold(
            test.fragments, test.labels, test.documents, precision=0.6, level=level
        )
        assert (found[level]["value"], found[level]["coverage"]) == (own.value, 1)
        assert re.search(rf"{level} +\d+ +{own.value} +100\.00", table)


def test_too_little_data_gives_no_threshold_and_says_why(gugo, files, model):
    result = gugo("evaluate", model, files / "test.conll", "--precision", 0.99, "--json")
    assert json.loads(result.stdout)["thresholds"]["sequence"]["value"] is None
    assert "40 sequences in 10 documents cannot show a precision of 0.99" in result.notes[0]


def test_running_text_is_judged_as_label_would_cut_it(gugo, model, tmp_path):
    rows = [{"text": "Ann lives in Oslo.", "label": [[0, 3, "PER"], [13, 17, "LOC"]]}] * 30
    rows += [{"text": "Ann lives in Oslo.", "label": [[0, 3, "PER"], [13, 15, "LOC"]]}] * 10
    (path := tmp_path / "gold.jsonl").write_text("\n".join(map(json.dumps, rows)))
    asked = ["--precision", 0.5, "--offsets", "characters", "--json"]
    found = json.loads(gugo("evaluate", model, path, *asked).stdout)["thresholds"]
    assert (found["sequence"]["right"], found["span"]["right"]) == (30 / 40, 70 / 80)


@pytest.mark.slow
def test_evaluate_draws_both_diagrams(gugo, files, model, tmp_path):
    gugo("evaluate", model, files / "test.conll", "--precision=0.6", "--plot", tmp_path / "a.svg")
    picture = (tmp_path / "a.svg").read_text()
    assert all(words in picture for words in ("Reliability", "threshold for spans"))


def test_accept_marks_each_sequence_and_span(gugo, model, text):
    rows = gugo("label", model, text, "--accept", 0.95).rows()
    spans = [span for row in rows for span in row["spans"]]
    assert {(row["accepted"], row["probability"] >= 0.95) for row in rows} == {(1, 1), (0, 0)}
    assert {(span["accepted"], span["confidence"] >= 0.95) for span in spans} == {(1, 1), (0, 0)}
    rows = gugo("label", model, text, "--accept", "inf", "--accept-spans", 0).rows()
    assert not any(row["accepted"] for row in rows)
    assert all(span["accepted"] for row in rows for span in row["spans"])


def test_least_sure_gives_the_lowest_first(gugo, model, text):
    rows = gugo("label", model, text, "--confidence").rows()
    ranked = [row["text"] for row in sorted(rows, key=lambda row: row["probability"])]
    for count in (3, 100):
        chosen = gugo("label", model, text, "--least-sure", count, "--part-size", 1).rows()
        assert [row["text"] for row in chosen] == ranked[:count]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.conll", "Ann O\nlikes O\nBo O\n. O\n\nRome O\nOslo O\n\nfar O\nout O"),
        (
            "a.csv",
            "sentence,word,tag\n1,Ann,O\n,likes,O\n,Bo,O\n2,Rome,O\n,Oslo,O\n3,far,O\n,out,O",
        ),
        ("a.csv", "word,tag\nAnn,O\nlikes,O\nBo,O\n,\nRome,O\nOslo,O\n,\nfar,O\nout,O"),
        (
            "a.csv",
            "doc,sentence,word,tag\na,1,Ann,O\na,1,likes,O\na,2,Rome,O\nb,2,far,O\nb,2,out,O",
        ),
        ("a.jsonl", '{"id": 1, "tokens": ["Ann", "likes", "Bo"]}\n{"id": 2, "tokens": ["Rome"]}'),
    ],
)
@pytest.mark.filterwarnings("ignore:.*document .a. comes back")
def test_sequences_stay_apart_in_their_new_order(gugo, model, tmp_path, name, content):
    (path := tmp_path / name).write_text(content)
    ranked = [row["fragments"] for row in gugo("label", model, path, "--least-sure", 9).rows()]
    assert ranked != read_corpus(path).fragments
    for format in ("same", path.suffix[1:]):
        out = tmp_path / f"out{path.suffix}"
        gugo("label", model, path, "--least-sure", 9, "--format", format, "--out", out)
        assert read_corpus(out).fragments == ranked


def span_texts(corpus):
    return [
        [(" ".join(words[start:stop]), kind) for start, stop, kind in spans]
        for words, spans in zip(corpus.fragments, corpus.spans, strict=True)
    ]


def test_label_studio_gets_scored_predictions_and_gives_them_back(gugo, model, text, tmp_path):
    asked = ["label", model, text, "--least-sure", 9]
    rows, tasks = gugo(*asked).rows(), json.loads(gugo(*asked, "--format", "label-studio").stdout)
    for row, task in zip(rows, tasks, strict=True):
        [prediction] = task["predictions"]
        assert (task["data"]["text"], prediction["score"]) == (row["text"], row["probability"])
        assert task["data"]["source"].endswith(f"line {LINES.index(row['text']) + 1}")
        for span, result in zip(row["spans"], prediction["result"], strict=True):
            value = result["value"]
            assert row["text"][value["start"] : value["end"]] == value["text"] == span["text"]
            assert (value["labels"], result["score"]) == ([span["type"]], span["confidence"])
    for task in tasks[:-1]:
        task["annotations"] = [{"result": task["predictions"][0]["result"]}]
    (tmp_path / "export.json").write_text(json.dumps(tasks))
    corpus = read_corpus(tmp_path / "export.json")
    wanted = [[(span["text"], span["type"]) for span in row["spans"]] for row in rows]
    assert span_texts(corpus)[: len(rows) - 1] == wanted[:-1]
    assert not any(label for row in corpus.labels[len(rows) - 1 :] for label in row)


def test_doccano_gets_offsets_as_a_browser_counts_them(gugo, model, text, tmp_path):
    asked, out = ["label", model, text, "--least-sure", 9], tmp_path / "export.jsonl"
    rows, _ = gugo(*asked).rows(), gugo(*asked, "--format", "doccano", "--out", out)
    wanted = [[(span["text"], span["type"]) for span in row["spans"]] for row in rows]
    examples = list(map(json.loads, out.read_text(encoding="utf-8").splitlines()))
    for row, example, spans in zip(rows, examples, wanted, strict=True):
        units = example["text"].encode("utf-16-le")
        found = [(units[2 * i : 2 * j].decode("utf-16-le"), y) for i, j, y in example["label"]]
        assert (found, example["probability"]) == (spans, row["probability"])
        assert all(f"{s['text']}: {s['confidence']}" in example["scores"] for s in row["spans"])
    assert span_texts(read_corpus(out)) == wanted


def test_fragments_are_joined_for_a_tool_and_no_input_is_an_empty_list(gugo, model):
    asked = ["label", model, "-", "--format", "label-studio"]
    [task] = json.loads(gugo(*asked, input='["Cy", "Lee", "lives", "in", "Oslo", "."]\n').stdout)
    values = [result["value"] for result in task["predictions"][0]["result"]]
    assert [(v["start"], v["end"], v["text"]) for v in values] == [
        (0, 6, "Cy Lee"),
        (16, 20, "Oslo"),
    ]
    assert json.loads(gugo(*asked, input="").stdout) == []


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("evaluate --precision 95", "--precision: 95.0 is not above 0 and below 1"),
        ("evaluate --precision 0", "--precision: 0.0 is not above 0"),
        ("evaluate --precision 0.9 --confidence 1", "--confidence: 1.0"),
        ("evaluate --plot a.gif", "must end in one of .png"),
        ("label --accept 95", "--accept 95 is not a probability"),
        ("label --accept nan", "--accept nan is not a probability"),
        ("label --accept 0.9 --format csv", "cannot say what is accepted"),
        ("label --accept 0.9 --format same", "--accept needs --format jsonl"),
        ("label --least-sure 5 --scheduler local", "runs in one process"),
    ],
)
def test_bad_options_are_named(refused, files, model, command, cause):
    name, *given = command.split()
    assert cause in refused(name, model, files / "test.conll", *given)


@pytest.mark.slow
def test_processes_write_what_one_would(gugo, start, files, model):
    asked = ["label", model, files / "train.conll", "--confidence", "--part-size", 20]
    out, _ = start(*asked, "--workers", 2).communicate(timeout=120)
    assert out.decode() == gugo(*asked).stdout


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["command", "worker"])
def test_no_worker_outlives_a_kill(start, model, victim):
    reading, writing = os.pipe()
    asked = ["-", "--workers", 2, "--part-size", 100, "--out", os.devnull]
    process = start("label", model, *asked, stdin=reading)
    os.write(writing, b"Ann likes Bo .\n" * 3000)
    deadline = time.monotonic() + 60
    while len(workers := psutil.Process(process.pid).children()) < 2:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    os.kill(process.pid if victim == "command" else workers[0].pid, signal.SIGKILL)
    os.write(writing, b"Ann likes Bo .\n" * 100)
    os.close(writing)
    os.close(reading)
    # Standard error ends only when the workers, which share it, have ended too.
    _, told = process.communicate(timeout=60)
    assert victim == "command" or b"a worker was killed" in told
