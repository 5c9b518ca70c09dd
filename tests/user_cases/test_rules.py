"""Rules that a user would expect to work together, and with any cut of the text."""

import itertools
import math
import random

import numpy as np
import pytest

from gugo_engine import Engine, FunctionTagger, InfeasibleError, Labeler, Rules, score

LABELS = ["O", "B-LOC", "I-LOC", "B-ORG", "I-ORG"]
ZIP = "[[span]]\ntype = 'zip'\nregex = '\\d{5}(-\\d{4})?'\n"


def text_rule(label, keys, weight="'always'"):
    added = "new_type = true\n" * (label in ("PHONE", "ID"))
    return f"[[text]]\nlabel = '{label}'\n{keys}\nweight = {weight}\n{added}"


def fields(text, *rules, labels=LABELS, later=None):
    """What the rules alone find, over a model that finds nothing."""

    def probabilities(words):
        return [[0.9] + [0.01] * (len(labels) - 1) for _ in words]

    tagger = FunctionTagger(probabilities, labels, rules=Rules.parse("".join(rules)))
    return tagger.tag([text], rules=later and Rules.parse(later))[0].fields


TEN, SIX_TO_TWELVE = r"regex = '^\d{10}$'", r"regex = '^\d{6,12}$'"


@pytest.mark.parametrize(("first", "second"), [("PHONE", "ID"), ("LOC", "ORG"), ("LOC", "ID")])
def test_of_two_matches_of_one_length_the_earlier_rule_wins(first, second):
    narrow, wide = text_rule(first, TEN), text_rule(second, SIX_TO_TWELVE)
    text = "call 5551234567 about 204518"
    assert fields(text, narrow, wide) == {first: ["5551234567"], second: ["204518"]}
    assert fields(text, narrow, later=wide) == {first: ["5551234567"], second: ["204518"]}
    assert fields(text, wide, narrow) == {second: ["5551234567", "204518"]}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("rules", "text", "expected"),
    [
        (
            [("LOC", "words = ['New York']"), ("ORG", "words = ['New York Times']")],
            "the New York Times of New York",
            {"ORG": ["New York Times"], "LOC": ["New York"]},
        ),
        (  # The loser goes whole, and leaves no stump.
            [("LOC", "words = ['New York']"), ("ORG", "words = ['York Pie Company']")],
            "a New York Pie Company",
            {"ORG": ["York Pie Company"]},
        ),
        (
            [("ID", r"regex = '\d{5}'"), ("PHONE", r"regex = '\d{10}'")],
            "5551234567 or 60614",
            {"PHONE": ["5551234567"], "ID": ["60614"]},
        ),
        (
            [("ID", r"regex = '^\d+$'"), ("PHONE", r"text_regex = '\d{3} \d{4}'")],
            "555 1234 or 7",
            {"PHONE": ["555 1234"], "ID": ["7"]},
        ),
        (
            [("ID", "words = ['a b']"), ("ID", "words = ['b c d']")],
            "a b c d",
            {"ID": ["b c d"]},
        ),
        (
            [("ID", "words = ['a b c']", 1), ("ID", "words = ['b']")],
            "a b c",
            {"ID": ["b"]},
        ),
        (
            [("LOC", "words = ['in']\noffset = 1"), ("ORG", "words = ['Acme Corp']")],
            "shares in Acme Corp in Oslo",
            {"ORG": ["Acme Corp"], "LOC": ["Oslo"]},
        ),
        (
            [("LOC", "words = ['Paris']"), ("LOC", "words = ['Paris Hilton']", "'never'")],
            "Paris Hilton left Paris",
            {"LOC": ["Paris"]},
        ),
        (
            [("ORG", "words = ['Rolls', 'Royce']"), ("ORG", r"text_regex = '\w+-\w+ plc'")],
            "Rolls-Royce plc",
            {"ORG": ["Rolls-Royce plc"]},
        ),
    ],
)
def test_the_longer_match_wins(rules, text, expected, order):
    assert fields(text, *(text_rule(*rule) for rule in rules[::order])) == expected


def test_matches_that_can_both_hold_both_do():
    either = "[[text]]\nwords = ['Jordan']\nlabel = ['LOC', 'ORG']\nweight = 'always'\n"
    assert fields("Jordan", either, text_rule("ORG", "regex = '^J'")) == {"ORG": ["Jordan"]}


def test_a_type_needs_adding_only_once():
    second = text_rule("ID", "words = ['n/a']").replace("new_type = true", "")
    assert fields("204518 or n/a", text_rule("ID", SIX_TO_TWELVE), second) == {
        "ID": ["204518", "n/a"]
    }


def test_a_plain_contradiction_is_still_an_error():
    rules = [text_rule("LOC", "words = ['Paris']", weight) for weight in ("'always'", "'never'")]
    with pytest.raises(InfeasibleError, match="always LOC for Paris"):
        fields("Paris", *rules)


def test_overlaps_are_settled_for_priors_of_ones_own_too():
    rules = Rules.parse(text_rule("LOC", TEN) + text_rule("ORG", SIX_TO_TWELVE))
    clues = rules.clues(["call", "5551234567"], ["O", "LOC", "ORG"])
    assert Engine().label([[0.8, 0.1, 0.1]] * 2, clues).names == ["O", "LOC"]


@pytest.mark.parametrize(
    "labels", [LABELS, ["O", *(f"{p}-{t}" for t in ("LOC", "ORG") for p in "BIES")]]
)
def test_no_lists_of_phrases_leave_a_text_without_labels(labels):
    rng = random.Random(0)
    for _ in range(60):
        phrases = (" ".join(rng.choices("abc", k=rng.randint(1, 3))) for _ in range(4))
        kinds = rng.choices(["LOC", "ORG", "ID", "PHONE"], k=4)
        lists = list(zip(kinds, phrases, strict=True))
        text = " ".join(rng.choices("abc", k=10))
        found = fields(text, *(text_rule(k, f"words = ['{p}']") for k, p in lists), labels=labels)
        if present := [pair for pair in lists if pair[1] in text]:
            kind, longest = max(present, key=lambda pair: len(pair[1]))
            assert any(longest in span for span in found[kind])


def test_a_zip_code_keeps_its_label_with_its_comma():
    streets = itertools.product(
        ["Main", "Oak", "Elm", "Lake"], ["St,", "Ave,"], range(60610, 60613)
    )
    addresses = [[name, kind, f"{code},", "USA"] for name, kind, code in streets]
    labels = [["street", "street", "zip", "country"]] * len(addresses)
    labeler = Labeler(encoder=None, rules=Rules.parse(ZIP)).fit(addresses, labels)
    (tagged,) = labeler.tag(["Main St, 60614, USA"])
    assert (tagged.fragments[2], tagged.labels[2]) == ("60614,", "zip")
    assert "zip" not in labeler.tag(["Main St, 6061, USA"])[0].labels


def may_be_one_span(rule, words, gaps=None):
    (rule,) = Rules.parse(rule)
    clues = Rules.parse("").clues([], ["zip"]) + rule.clues(words, ("zip",), gaps)
    return score(np.zeros((len(words), 1)), clues, [0] * len(words), logits=True) > -math.inf


@pytest.mark.parametrize("lookahead", ["", "(?=.)"])
@pytest.mark.parametrize(
    ("regex", "words", "expected"),
    [
        *((r"\d{5}", word, True) for word in ("60614.", "(60614);", '"60614",', "60614。")),
        *((r"\d{5}", word, False) for word in ("60614x", "-60614", "606,14", "60614 ,", ",")),
        (r"^\d{5}$", "(60614),", True),
        (r"\d{5},", "60614,", True),
        (r"\d{5},", "60614", False),
        (r"\(\d{4}\)", "(1999).", True),
        (r"\w+ St\.", "Main St.,", True),
        (r"\w\w \d{5}", "(IL 60614),", True),
        (r"\w\w \d{5}", "IL, 60614", False),
    ],
)
def test_a_span_is_judged_without_the_separators_at_its_ends(regex, words, expected, lookahead):
    rule = f"[[span]]\ntype = 'zip'\nregex = '{lookahead}{regex}'"
    assert may_be_one_span(rule, words.split()) == expected


@pytest.mark.parametrize("lookahead", ["", "(?=.)"])
def test_a_span_of_raw_text_is_also_judged_as_it_was_typed(lookahead):
    words, rule = ["60614", "-", "1234"], ZIP.replace("regex = '", f"regex = '{lookahead}")
    assert may_be_one_span(rule, words, [" ", "", ""])
    assert not may_be_one_span(rule, words, [" ", " ", " "])
    assert may_be_one_span(rule.replace("(-", "( - "), words, [" ", "", ""])


def test_exact_leaves_no_separator_out():
    assert not may_be_one_span(ZIP + "exact = true", ["60614,"])
    rule = text_rule("LOC", "words = ['Oslo']") + "exact = true"
    assert fields(["Oslo,", "or", "Oslo"], rule) == {"LOC": ["Oslo"]}
