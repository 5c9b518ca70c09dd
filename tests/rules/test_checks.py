"""Checks on spans and on whole records, against enumeration."""

import itertools
import math
import pickle
import zlib

import numpy as np
import pytest

from gugo_engine import Engine, FunctionTagger, InfeasibleError, InputError, Labeler, Rules
from made_up import entities

IOB2 = ["O", "B-ID", "I-ID", "B-X"]
LABELS = [IOB2, ["O", "I-ID", "B-X", "I-X"], ["O", "B-ID", "E-ID", "S-ID"], ["O", "ID", "X"]]
MINE = "[[span]]\ntype = 'ID'\ncheck = 'mine'\n"


def lucky(text):
    return zlib.crc32(text.encode()) % 3 == 0


def tagger_of(table, labels=IOB2):
    """The word `3` has the logits of row 3."""
    rows = lambda words: [table[int(word)] for word in words]  # noqa: E731
    return FunctionTagger(rows, labels, logits=True, scheme="none")


def likes_digits(words):
    return [[0.1, 0.3, 0.6] if word[0].isdigit() else [0.98, 0.01, 0.01] for word in words]


def digits(rules=None):
    return FunctionTagger(likes_digits, IOB2[:3], scheme="iob2", rules=rules)


def enumerated(tagger, table, cost):
    """Every labeling as a `Tagged`, with its probability, likeliest first."""
    words, found = list(map(str, range(len(table)))), []
    for row in itertools.product(range(table.shape[1]), repeat=len(table)):
        tagged = tagger._pipeline(None).describe(words, list(row), None)
        found.append((math.exp(table[range(len(row)), row].sum() - cost(tagged)), tagged))
    total = sum(weight for weight, _ in found)
    return sorted(((w / total, tagged) for w, tagged in found if w), key=lambda pair: -pair[0])


@pytest.mark.parametrize("seed", range(24))
def test_labels_and_probabilities_are_those_of_checking_every_span(seed):
    rng, labels = np.random.default_rng(seed), LABELS[seed % 4]
    table = rng.normal(0, 2, (4, len(labels))) + 3 * np.array(["ID" in name for name in labels])
    weight, more = (
        [math.inf, 1.5][seed // 4 % 2],
        ["", "max_length = 2", "regex = '[^0]*'"][seed % 3],
    )
    rules = Rules.parse(f"{MINE}weight = {weight}\n{more}", checks={"mine": lucky})

    def cost(tagged):
        obeys = [lambda t: True, lambda t: len(t) <= 3, lambda t: "0" not in t][seed % 3]
        return sum(weight for t in tagged.fields.get("ID", ()) if not (lucky(t) and obeys(t)))

    tagger, words = tagger_of(table, labels), list("0123")
    wanted = enumerated(tagger, table, cost)
    (found,) = tagger.tag([words], rules=rules, confidence=True, n_best=5)
    assert [each.labels for each in found.n_best] == [each.labels for _, each in wanted[:5]]
    assert [e.probability for e in found.n_best] == pytest.approx(
        [p for p, _ in wanted[:5]], abs=1e-3
    )
    assert found.confidences_exact
    marginals = sum(p * (np.array(each.labels)[:, None] == labels) for p, each in wanted)
    np.testing.assert_allclose(tagger.predict_proba([words], rules=rules)[0], marginals, atol=1e-3)
    bare = Engine().label(table, rules.clues(words, labels), logits=True).names
    explained = tagger.explain([words], rules=rules)[0].labeling.names
    assert found.labels == bare == explained == wanted[0][1].labels


def test_a_check_is_called_only_for_spans_that_could_win():
    seen = []
    rules = Rules.parse(MINE, checks={"mine": lambda text: seen.append(text) or text == "12 34"})
    assert digits(rules).tag(["a b c 12 34 d e f"])[0].fields == {"ID": ["12 34"]}
    assert seen == ["12 34"]
    assert digits(rules).tag(["a b 12 34 5 d e f"])[0].fields == {"ID": ["12 34"]}
    assert len(seen[1:]) == len(set(seen[1:])) <= 6


def test_a_long_run_that_never_passes_takes_few_searches():
    rules = Rules.parse(MINE, checks={"mine": lambda text: text == "20 21"})
    assert digits(rules).predict([list(map(str, range(60)))])[0].count("O") == 58


def test_a_sum_with_too_many_spans_to_check_is_not_exact(monkeypatch):
    monkeypatch.setattr("gugo_engine.rules.span.MAX_CHECKED", 5)
    rules = Rules.parse(MINE, checks={"mine": lucky})
    assert digits(rules).tag(["1 2 3 4"], confidence=True)[0].confidences_exact is False
    with pytest.raises(InputError, match="limit of 5 spans"):
        rules.clues(list("1234"), IOB2)


def test_each_paragraph_and_sentence_of_a_document_is_checked_in_its_place():
    rules = Rules.parse(MINE + "[[same_word]]\nweight = 0.1", checks={"mine": "12 34".__eq__})
    found = digits(rules).tag(["no 12\n\n34 and 9 12 34", "", "12 34 7"], groups=[0, 0, 0])
    assert [[(s.start, s.stop) for s in each.spans] for each in found] == [[(5, 7)], [], [(0, 2)]]


@pytest.mark.parametrize(
    ("name", "text", "wanted"),
    [
        ("luhn'\nregex = '[0-9 ]{19}", "pay 4111 1111 1111 1111 12 29", "4111 1111 1111 1111"),
        ("isbn", "see 2 978-0-306-40615-7 1999", "978-0-306-40615-7"),
        ("us.ssn", "SSN 536-90-4399 7", "536-90-4399"),
    ],
)
def test_built_in_checks(name, text, wanted):
    rules = Rules.parse(MINE.replace("mine", name))
    assert digits().tag([text])[0].fields != {"ID": [wanted]}
    assert digits(pickle.loads(pickle.dumps(rules))).tag([text])[0].fields == {"ID": [wanted]}


def test_a_check_sees_text_without_clinging_marks_and_only_what_the_regex_matches():
    text, even = MINE + "regex = '[0-9]+'\n", {"mine": lambda text: int(text) % 2 == 0}
    words = [["12,", "a", "13.", "b", "1x"]]
    assert digits(Rules.parse(text, even)).tag(words)[0].fields == {"ID": ["12,"]}
    assert digits(Rules.parse(text + "exact = true", even)).tag(words)[0].fields == {}


@pytest.mark.parametrize("name", ["os.system", "util", "luhn.checksum", "", "lunh"])
def test_a_file_never_names_code(name):
    with pytest.raises(InputError, match=r"line 1: no check is called.*checks="):
        Rules.parse(MINE.replace("mine", name))


def test_other_faults_in_a_check_rule():
    with pytest.raises(InputError, match="not learned"):
        Rules.parse(MINE + "weight = 'learn'", {"mine": lucky})
    with pytest.raises(InputError, match="not a function"):
        Rules.parse(MINE, {"mine": "luhn"})


def test_an_exception_names_the_rule_and_the_text():
    rules = Rules.parse(MINE + "name = 'serial'", {"mine": lambda text: 1 / 0})
    with pytest.raises(InputError, match=r"'serial' raised ZeroDivisionError.* on '12 34'") as info:
        digits(rules).tag(["a 12 34"], errors="return")
    assert isinstance(info.value.__cause__, ZeroDivisionError)
    with pytest.raises(InputError, match=r"KeyError\('total'\) on 'a 12'.*'ID': \['12'\]"):
        digits().tag(["a 12"], check=lambda tagged: tagged.fields["total"])


def test_a_failed_check_is_explained_and_can_leave_no_labeling():
    text = MINE + "name = 'serial'\n"
    rules = Rules.parse(text, {"mine": "12".__eq__})
    (square,) = digits(rules).explain(["a 12 34"], against="chain")[0].overturned
    assert (square.text, [reason.text for reason in square.avoided]) == ("34", ["rule: serial"])
    rules = Rules.parse(text + "[[count]]\nlabel = 'ID'\nat_least = 1", {"mine": "12".__eq__})
    good, bad = digits(rules).tag(["a 12", "a 13"], errors="return")
    assert good.fields and isinstance(bad, InfeasibleError) and "'serial'" in str(bad)


def test_a_saved_model_asks_for_its_users_check(tmp_path):
    """Even if a built-in one has the same name."""
    (tmp_path / "rules.toml").write_text("[[span]]\ntype = 'LOC'\ncheck = 'isbn'")
    checks, text = {"isbn": "Quito".__eq__}, [["Ada", "left", "Oslo"], ["Ada", "left", "Quito"]]
    rules = Rules.load(tmp_path / "rules.toml", checks=checks)
    labeler = Labeler(None, rules=rules, long_range=False).fit(*entities(40))
    wanted = labeler.predict(text)
    assert [labels[2] == "B-LOC" for labels in wanted] == [False, True]
    assert pickle.loads(pickle.dumps(labeler)).predict(text) == wanted
    labeler.save(tmp_path / "model")
    loaded = Labeler.load(tmp_path / "model")
    with pytest.raises(InputError, match=r"with_checks\({'isbn': function}\)"):
        loaded.predict(text)
    assert loaded.predict(text, rules=rules) == wanted
    loaded.rules = loaded.rules.with_checks(checks)
    assert loaded.predict(text) == wanted


@pytest.mark.parametrize("seed", range(8))
def test_a_record_check_finds_the_best_labelings_that_pass(seed):
    table, seen = np.random.default_rng(seed).normal(0, 2, (4, 4)), []
    tagger, rules = tagger_of(table), Rules.parse(f"{MINE}weight = 2", {"mine": lucky})

    def check(tagged):
        seen.append(tuple(tagged.labels))
        return zlib.crc32(repr(tagged.fields).encode()) % 9 == 0

    every = enumerated(
        tagger, table, lambda t: 2 * sum(not lucky(x) for x in t.fields.get("ID", ()))
    )
    wanted = [(p, each.labels) for p, each in every if check(each)][:3]
    order, seen[:] = seen.copy(), []
    (found,) = tagger.tag([list("0123")], rules=rules, check=check, n_best=3, confidence=True)
    assert found.check_passed and seen == order[: found.labelings_checked]
    assert [each.labels for each in found.n_best] == [labels for _, labels in wanted]
    assert [e.probability for e in found.n_best] == pytest.approx([p for p, _ in wanted], abs=1e-3)
    assert (found.labels, found.confidences_exact) == (wanted[0][1], False)


def test_a_result_says_that_no_labeling_passed():
    best = digits().predict([list("123")])[0]
    for budget, tried in (5, 5), (100, 13):
        (found,) = digits().tag([list("123")], check=lambda _: False, check_budget=budget)
        assert (found.labels, found.check_passed, found.labelings_checked) == (best, False, tried)
        assert found.to_dict()["check_passed"] is False
    assert digits().tag([""], check=lambda _: False)[0].labelings_checked == 1
    assert digits().tag(["a"])[0].check_passed is None


def test_inside_keeps_a_type_out_of_a_flat_labeling():
    table, rule = np.array([[0.0, 2, 0, 0], [0, 0, 2, 0.5]]), "[[inside]]\ntype = 'ID'\nof = 'X'\n"
    for weight, labels in {"3": ["B-ID", "I-ID"], "'always'": ["O", "B-X"]}.items():
        found = tagger_of(table - [0, 0, 0, 0.1]).predict(
            [["0", "1"]], rules=Rules.parse(f"{rule}weight = {weight}")
        )
        assert found == [labels]
    with pytest.raises(InputError, match="no span type is called 'Y'"):
        Rules.parse(rule.replace("X", "Y")).check(IOB2)
