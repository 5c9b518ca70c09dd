import gzip
import json
import shutil
from pathlib import Path

import pytest

from gugo_engine import Labeler, PretrainedTagger, read_corpus
from gugo_engine.corpus.metrics import evaluate
from tiny_models import tiny_config, tiny_encoder, tiny_tokenizer

FEW = "Ann B-PER\nleft O\n\nto O\nLima B-LOC\n\n" * 2
BAN_OSLO = '[[text]]\nwords = ["Oslo"]\nlabel = "B-LOC"\nweight = -inf\n'


def test_label_gives_what_the_python_api_gives(gugo, model, files):
    corpus = read_corpus(files / "test.conll")
    rows = gugo("label", model, files / "test.conll", "--part-size", 7).rows()
    assert [row["fragments"] for row in rows] == corpus.fragments
    assert [row["labels"] for row in rows] == Labeler.load(model).predict(corpus.fragments)
    assert [row["labels"] for row in rows] == corpus.labels
    assert [row["document"] for row in rows] == corpus.documents


@pytest.mark.parametrize(
    "text",
    [
        "Ann\nlives\nin\nOslo\n.\n",
        "Ann B-LOC\nlives\nin nonsense\nOslo O\n. O\n",
        'word,label\nAnn,\nlives,O\nin,x\nOslo,\n".",\n',
        '{"tokens": ["Ann", "lives", "in", "Oslo", "."], "labels": 7}',
    ],
)
def test_labels_in_the_input_are_ignored(gugo, model, text):
    assert gugo("label", model, "-", input=text).rows() == [
        {
            "fragments": ["Ann", "lives", "in", "Oslo", "."],
            "labels": ["B-PER", "O", "O", "B-LOC", "O"],
        }
    ]


def test_running_text_gets_spans_with_offsets(gugo, model):
    text = "Zoë  lives in San Remo."
    [row] = gugo("label", model, "-", input=text).rows()
    found = [(text[s["start_char"] : s["stop_char"]], s["type"]) for s in row["spans"]]
    assert (row["text"], found) == (text, [("Zoë", "PER"), ("San Remo", "LOC")])


def test_to_a_model_of_clauses_a_line_is_a_fragment(gugo, tmp_path):
    row = {"fragments": ["chop the onion ,", "until it is soft ."], "labels": ["DO", "UNTIL"]}
    data = (json.dumps(row) + "\n") * 30
    gugo("train", "-", "--out", tmp_path / "model", "--encoder", "none", input=data)
    assert gugo("label", tmp_path / "model", "-", input="\n".join(row["fragments"])).rows() == [row]
    for text in ("chop it up\nfry it up\n", '{"text": "chop it up\\nfry it up"}'):
        [labeled] = gugo("label", tmp_path / "model", "-", input=text).rows()
        assert labeled["fragments"] == ["chop it up", "fry it up"]
    table = gugo("evaluate", tmp_path / "model", "-", input=data).stdout
    assert "UNTIL" in table and "span" not in table


def test_confidence_is_the_marginal(gugo, model):
    words = ["Quito", "likes", "Cy", "Lee"]
    [row] = gugo("label", model, "-", "--confidence", input=json.dumps(words)).rows()
    labeler = Labeler.load(model)
    [marginals] = labeler.predict_proba([words])
    expected = [marginals[i, labeler.classes_.index(y)] for i, y in enumerate(row["labels"])]
    assert row["confidences"] == pytest.approx(expected, abs=1e-4)
    assert 0 < row["spans"][-1]["confidence"] <= min(row["confidences"][2:])


@pytest.mark.parametrize("extension", ["jsonl", "conll", "conllu", "csv", "tsv", "csv.gz"])
def test_out_takes_its_format_from_its_name(gugo, model, files, tmp_path, extension):
    out = tmp_path / "new" / f"out.{extension}"
    assert gugo("label", model, files / "test.conll", "--out", out).stdout == ""
    assert read_corpus(out, format=extension.removesuffix(".gz")) == read_corpus(
        files / "test.conll"
    )
    if extension == "csv.gz":
        assert gzip.decompress(out.read_bytes()).startswith(b"document,sequence,fragment,label\n")


def test_column_options(gugo, model):
    text = "x;Wort;Satz\n?;Ann;1\n?;Oslo;2\n"
    columns = ["--text-column", "Wort", "--sequence-column", "-1", "--format", "same"]
    lines = gugo("label", model, "-", *columns, input=text).stdout.splitlines()
    assert lines[0] == "x;Wort;Satz;label"
    assert [line.rsplit(";", 1)[0] for line in lines] == text.splitlines()


@pytest.mark.parametrize("search", ["default", "paper", "vanilla", "viterbi", "argmax"])
def test_evaluate_scores_what_label_writes(gugo, model, files, search):
    arguments = [model, files / "test.conll", "--search", search, "--simulations", 20, "--seed", 3]
    predicted = [row["labels"] for row in gugo("label", *arguments).rows()]
    scores = json.loads(gugo("evaluate", *arguments, "--json").stdout)
    assert scores["engine"] == evaluate(read_corpus(files / "test.conll").labels, predicted)
    assert scores["viterbi"]["span_f1"] == 1
    assert scores["argmax"]["span_f1"] > 0.5  # With no network, it reads the scores of each word.


def test_the_table_sets_the_searches_side_by_side(gugo, model, files):
    lines = gugo("evaluate", model, files / "test.conll").stdout.splitlines()
    assert lines[0].split()[-4:] == ["support", "argmax", "viterbi", "engine"]
    for name in ("B-PER", "micro F1", "macro F1", "span F1 (CoNLL)", "span F1 (strict)"):
        assert next(line for line in lines if name in line).split()[-2:] == ["100.00"] * 2


def test_rules_apply_with_and_without_retraining(gugo, model, files, tmp_path):
    rules, test = tmp_path / "rules.toml", files / "test.conll"
    rules.write_text(BAN_OSLO)
    gugo(
        "train", files / "train.conll", "--out", tmp_path / "m", "--encoder=none", "--rules", rules
    )
    rows = gugo("label", model, test, "--rules", rules).rows()
    assert rows == gugo("label", tmp_path / "m", test).rows()
    pairs = {pair for row in rows for pair in zip(row["fragments"], row["labels"], strict=True)}
    assert ("Lima", "B-LOC") in pairs and ("Oslo", "B-LOC") not in pairs
    scores = json.loads(gugo("evaluate", model, test, "--rules", rules, "--json").stdout)
    assert scores["engine"]["span_f1"] < 1


def test_a_rule_over_documents_sees_them_whole(gugo, model, files, tmp_path):
    rules = tmp_path / "rules.toml"
    rules.write_text('[[count]]\nlabel = "B-PER"\nat_most = 1\nscope = "document"\n')
    rows = gugo("label", model, files / "test.conll", "--rules", rules, "--part-size", 1).rows()
    documents = [row["document"] for row in rows for label in row["labels"] if label == "B-PER"]
    assert 1 < len(documents) == len(set(documents))


def test_clues_lists_the_mined_clues(gugo, model):
    expected = Labeler.load(model).mined_clues()
    listed = json.loads(gugo("clues", model, "--json", "--limit", 0).stdout)
    assert [(c["text"], c["count"], c["weight"]) for c in listed] == [
        (c.text, c.count, c.weight) for c in expected
    ]
    lines = gugo("clues", model, "--label", "B-LOC", "--match", "OSLO").stdout.splitlines()
    assert lines[0].split() == ["weight", "count", "chi-square", "clue"]
    assert lines[2:] and all("B-LOC" in line and "oslo" in line.lower() for line in lines[2:])


def test_clues_of_a_label_or_a_type_take_in_the_long_range_ones(gugo):
    folder = Path(__file__).parents[1] / "learn" / "saved" / "v2-order"
    every = Labeler.load(folder).mined_clues()
    kind = next(clue.labels[0] for clue in every if clue.labels and not clue.offsets)
    for name, meant in (f"B-{kind}", {f"B-{kind}"}), (kind, {f"B-{kind}", f"I-{kind}"}):
        listed = json.loads(gugo("clues", folder, "--label", name, "--json", "--limit=0").stdout)
        expected = [clue.text for clue in every if {kind, *meant} & set(clue.labels)]
        assert [clue["text"] for clue in listed] == expected


def test_bio_is_iob2_and_the_cpu_needs_no_encoder(gugo, tmp_path):
    gugo(
        "train", "-", "--out", tmp_path, "--encoder=none", "--scheme=bio", "--device=cpu", input=FEW
    )
    assert Labeler.load(tmp_path).scheme_ == "iob2"


def test_training_options_reach_the_model(gugo, files, tmp_path):
    options = ["--seed=5", "--weights=observed", "--screen", "--scheme=none", "--unit=text"]
    data = [files / "train.conll", "--dev", files / "test.conll"]
    assert gugo("train", *data, "--out", tmp_path, "--encoder=none", *options).stdout == ""
    labeler = Labeler.load(tmp_path)
    assert (labeler.seed, labeler.weights, labeler.screen) == (5, "observed", True)
    assert (labeler.scheme_, labeler.unit_) == (None, "text")


@pytest.mark.parametrize("method", ["gugo", "mm-tag"])
@pytest.mark.slow
def test_an_encoder_that_has_moved(gugo, refused, files, tmp_path, method):
    encoder, test = tiny_encoder(tmp_path / "encoder"), files / "test.conll"
    options = ["--out", tmp_path / "model", "--encoder", encoder, "--device", "cpu"]
    options += ["--simulations=2", "--rounds=0"] if method == "mm-tag" else []
    gugo("train", "-", "--method", method, *options, input=FEW)
    before = gugo("label", tmp_path / "model", test).stdout
    moved = shutil.move(encoder, tmp_path / "moved")
    assert "--encoder" in refused("label", tmp_path / "model", test)
    assert gugo("label", tmp_path / "model", test, "--encoder", moved).stdout == before
    if method == "gugo":
        shown = gugo("explain", tmp_path / "model", test, "--encoder", moved, "--limit", 1)
        assert "Sequence 1:" in shown.stdout


@pytest.mark.slow
def test_mm_tag(gugo, refused, files, tmp_path):
    options = ["--method=mm-tag", "--encoder=none", "--simulations=4", "--rounds=1"]
    test = files / "test.conll"
    gugo("train", "-", "--out", tmp_path, *options, input=FEW)
    predicted = [row["labels"] for row in gugo("label", tmp_path, test).rows()]
    scores = json.loads(gugo("evaluate", tmp_path, test, "--json").stdout)
    assert scores.keys() == {"engine", "argmax"}
    assert scores["engine"] == evaluate(read_corpus(test).labels, predicted)
    assert gugo("label", tmp_path, "-", input="we met Bo.").rows()[0]["offsets"][-1] == [9, 10]
    assert "MM-Tag" in refused("label", tmp_path, test, "--confidence")
    assert "no mined clues" in refused("clues", tmp_path)


def test_a_transformers_tagger_takes_words_or_text(gugo, tmp_path):
    from transformers import BertForTokenClassification

    tiny_tokenizer(tmp_path)
    network = BertForTokenClassification(tiny_config(id2label={0: "O", 1: "B-X", 2: "I-X"}))
    network.classifier.bias.data[2] = 20  # Its argmax is I-X everywhere, which is malformed.
    network.classifier.bias.data[1] = 10
    network.save_pretrained(tmp_path)
    for text in ("Ann came home", '["Ann", "came", "home"]'):
        [row] = gugo("label", tmp_path, "-", "--scheme", "iob2", input=text).rows()
        assert row["labels"] == ["B-X", "I-X", "I-X"]
        assert [span["text"] for span in row["spans"]] == ["Ann came home"]


def test_a_transformers_tagger_takes_a_window_and_label_names(gugo, refused, tmp_path):
    import torch
    from transformers import BertForTokenClassification

    tiny_tokenizer(tmp_path)
    torch.manual_seed(0)
    BertForTokenClassification(tiny_config(num_labels=3)).save_pretrained(tmp_path)
    text, names, found = "a b c d e f g h i j k l", ["O", "B-X", "I-X"], []
    for window in (4, 60):
        options = ["--window", window, "--label-names", "O, B-X,I-X", "--confidence"]
        [row] = gugo("label", tmp_path, "-", *options, input=text).rows()
        tagger = PretrainedTagger(tmp_path, window=window, labels=names)
        [expected] = tagger.tag([text], confidence=True)
        assert row["labels"] == expected.labels
        assert row["confidences"] == pytest.approx(expected.confidences, abs=1e-4)
        found.append(row["confidences"])
    assert found[0] != found[1]
    assert "--label-names" in refused("label", tmp_path, "-", "--scheme", "iob2")
