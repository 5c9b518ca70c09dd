"""What a whole run says of its input, its rules and the sequences that it could not label."""

import json

import pytest

from gugo_engine import Labeler, read_corpus

ONE_PERSON = (
    '[[count]]\nlabel = "B-PER"\nat_least = 1\n[[text]]\nwords = ["x"]\nlabel = "O"\nweight = inf\n'
)


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize("command", ["label", "evaluate", "explain", "train", "tune"])
def test_every_command_says_once_how_it_read_its_input(gugo, model, files, tmp_path, command):
    arguments = {"train": ["--encoder=none", "--out", tmp_path], "tune": [model, "--out", tmp_path]}
    result = gugo(command, *arguments.get(command, [model]), files / "test.conll")
    [line] = [line for line in result.stderr.splitlines() if line.startswith("gugo: read ")]
    assert "CoNLL" in line and "40 sequences, 10 documents" in line
    assert result.notes == []


def test_explain_says_so_of_a_file_that_it_only_began(gugo, model):
    result = gugo("explain", model, "-", "--limit", 1, input=lines(["Ann"] * 10) * 500)
    assert "gugo: read the start of standard input" in result.stderr


def test_a_sequence_with_no_labeling_is_placed_or_passed_over(gugo, refused, model, tmp_path):
    rules, path = tmp_path / "rules.toml", tmp_path / "in.jsonl"
    rules.write_text(ONE_PERSON)
    path.write_text(lines(*[["Ann", "x"]] * 90, ["x", "x"], ["Bo"]))
    arguments = ["label", model, path, "--rules", rules, "--part-size", 50]
    message = refused(*arguments)
    assert "in.jsonl, line 91: no labeling" in message and "--keep-going" in message
    result = gugo(*arguments, "--keep-going")
    *_, before, marked, after = rows = result.rows()
    assert (len(rows), before["labels"], after["labels"]) == (92, ["B-PER", "O"], ["B-PER"])
    assert marked["labels"] == ["_", "_"] and "no labeling" in marked["error"]
    assert "line 91" in result.notes[0] and "1 sequence," in result.notes[1]
    table = gugo(*arguments, "--keep-going", "--format=csv", "--confidence").stdout
    assert "90,x,_,0.0" in table.splitlines()


@pytest.mark.parametrize("command", ["label", "evaluate", "explain"])
def test_only_a_rule_that_matched_in_no_part_is_named(gugo, model, tmp_path, command):
    rules = tmp_path / "rules.toml"
    rule = '[[text]]\nname = "{0} rule"\nwords = ["{0}"]\nlabel = "LOC"\nweight = 1\n'
    rules.write_text(rule.format("Oslo") + rule.format("Quito"))
    rows = [{"fragments": [word], "labels": ["O"]} for word in ["we"] * 9 + ["Oslo", "we"]]
    options = ["--part-size", 2] * (command == "label")
    [note] = gugo(command, model, "-", "--rules", rules, *options, input=lines(*rows)).notes
    assert "Quito rule" in note


def test_n_best_and_fields_are_python_s(gugo, model):
    text = "Cy Lee lives in Quito ."
    [row] = gugo("label", model, "-", "--n-best", 3, "--confidence", input=text).rows()
    [expected] = Labeler.load(model).tag([text], n_best=3, confidence=True)
    assert [each["labels"] for each in row["n_best"]] == [each.labels for each in expected.n_best]
    assert [each["probability"] for each in row["n_best"]] == pytest.approx(
        [each.probability for each in expected.n_best], abs=1e-4
    )
    assert row["fields"] == expected.fields and row["fields"]["PER"] == ["Cy Lee"]
    assert row["field_confidences"].keys() == row["fields"].keys()


def test_raw_text_is_cut_as_the_training_text_was(gugo, tmp_path):
    row = {"fragments": ["12", "Elm", "St.,", "Apt.", "4B"], "labels": list("NSSUU")}
    gugo("train", "-", "--out", tmp_path, "--encoder=none", input=lines(row) * 30)
    [found] = gugo("label", tmp_path, "-", input="12 Elm St., Apt. 4B").rows()
    assert found["fields"] == {"N": ["12"], "S": ["Elm St.,"], "U": ["Apt. 4B"]}
    table = gugo("evaluate", tmp_path, "-", input=lines(row)).stdout
    for name in ("field F1", "sequences wholly right"):
        assert next(line for line in table.splitlines() if name in line).split()[-1] == "100.00"


def test_a_model_remembers_its_feature_columns(gugo, refused, tmp_path):
    data = "fish NN B-NP\nswim NN B-NP\n\nfish VB B-VP\nswim VB B-VP\n\n" * 10
    gugo("train", "-", "--out", tmp_path / "m", "--encoder=none", "--feature-column=1", input=data)
    rows = gugo("label", tmp_path / "m", "-", input=data).rows()
    assert [row["labels"] for row in rows[:2]] == [["B-NP"] * 2, ["B-VP"] * 2]
    assert rows[0]["fragments"] == ["fish", "swim"]
    (tmp_path / "words.conll").write_text("w\n\nx\n")
    message = refused("label", tmp_path / "m", tmp_path / "words.conll")
    assert "feature" in message and "trained" in message
    (tmp_path / "prose.txt").write_text("fish swim in the sea\n")
    assert "feature" in refused("label", tmp_path / "m", tmp_path / "prose.txt")

    (tmp_path / "named.csv").write_text("pos,word,tag\nVB,fish,B-VP\nVB,swim,B-VP\n")
    given = tmp_path / "m", tmp_path / "named.csv", "--feature-column=pos"
    found = gugo("label", *given)
    assert (found.rows()[0]["labels"], found.notes) == (["B-VP"] * 2, [])
    assert json.loads(gugo("evaluate", *given, "--json").stdout)["engine"]["micro_f1"] == 1
    (tmp_path / "gold.conll").write_text("fish B-VP\nswim B-VP\n")
    [note] = gugo("label", tmp_path / "m", tmp_path / "gold.conll").notes
    assert "knows no value of the feature '1'" in note


def test_n_best_is_never_dropped_from_the_output(refused, model, files, tmp_path):
    (tmp_path / "spans.jsonl").write_text(lines({"text": "Ann left", "label": [[0, 3, "PER"]]}))
    for path in files / "test.conll", tmp_path / "spans.jsonl":
        assert "--format jsonl" in refused("label", model, path, "--format=same", "--n-best=2")


def test_tune_names_the_line_that_has_no_labeling(refused, model, files, tmp_path):
    (tmp_path / "r.toml").write_text('[[count]]\nlabel = "PER"\nat_least = 99\n')
    options = "--out", tmp_path / "m", "--rules", tmp_path / "r.toml"
    assert "test.conll, line " in refused("tune", model, files / "test.conll", *options)


def test_a_rule_in_the_model_and_in_the_option_gets_one_note(gugo, model, files, tmp_path):
    rules = tmp_path / "r.toml"
    rules.write_text('[[text]]\nwords = ["nowhere"]\nlabel = "PER"\nweight = 1\n')
    Labeler.load(model).set_params(rules=rules).save(tmp_path / "m")
    [note] = gugo("evaluate", tmp_path / "m", files / "test.conll", "--rules", rules).notes
    assert "matched nothing" in note


def test_integer_tags_take_names(gugo, tmp_path):
    data = lines({"tokens": ["Ada", "##x", "left"], "ner_tags": [1, -100, 0]}) * 20
    names = ["--label-names", "O,B-PER"]
    gugo("train", "-", "--out", tmp_path, "--encoder=none", *names, input=data)
    assert sorted(Labeler.load(tmp_path).classes_) == ["B-PER", "O"]
    for flag in ("--label-names", "--tag-names"):
        scores = gugo("evaluate", tmp_path, "-", "--json", flag, names[1], input=data).stdout
        assert json.loads(scores)["engine"]["micro_f1"] == 1


def test_no_long_range_reaches_the_model(gugo, model, files, tmp_path):
    gugo("train", files / "test.conll", "--out", tmp_path, "--encoder=none", "--no-long-range")
    assert (Labeler.load(tmp_path).long_range, Labeler.load(model).long_range) == (False, True)


def test_tune_saves_what_python_s_tune_gives(gugo, model, files, tmp_path):
    rules, dev, out = tmp_path / "rules.toml", files / "test.conll", tmp_path / "tuned"
    rules.write_text(
        '[[text]]\nname = "wrong"\nwords = ["Oslo"]\nlabel = "PER"\nweight = "learn"\n'
    )
    printed = gugo("tune", model, dev, "--out", out, "--rules", rules).stdout
    corpus = read_corpus(dev)
    tuned = Labeler.load(model).tune(corpus.fragments, corpus.labels, corpus.documents, rules=rules)
    [rule] = tuned.tuning_report_.rules
    counts = [rule.fired, rule.broken_by_gold, rule.fixed, rule.broke]
    assert counts[0] == sum("Oslo" in words for words in corpus.fragments) > 0
    assert printed.splitlines()[-1].split()[-4:] == list(map(str, counts))
    rows = gugo("label", out, dev).rows()
    assert [row["labels"] for row in rows] == tuned.predict(corpus.fragments, corpus.documents)
    for command in (["evaluate", out, dev], ["explain", out, dev], ["clues", out]):
        assert gugo(*command).stdout
