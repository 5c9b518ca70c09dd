"""Rules on spans and on the order of labels, against their plain reading."""

import itertools
import math
import pickle
import random
import re

import numpy as np
import pytest

from gugo_engine import Engine, InputError, Rules, Scheme, score
from gugo_engine.rules.collection import extended
from gugo_engine.text.spans import SpanLabels
from table_tagger import IOB2, TableTagger

LABEL_SETS = [
    ["O", "B-A", "I-A", "B-B", "I-B", "B-C"],
    ["O", "B-A", "I-A", "E-A", "S-A", "S-B", "S-C"],
    ["O", "B_A", "I_A", "L_A", "U_A", "U_B", "U_C"],
    ["A", "B", "C"],
]
WEIGHTS = {"": -math.inf, "weight = 1.5": -1.5}


def gain(clues, names):
    return score(np.zeros((len(names), len(clues.labels))), clues, names, logits=True)


@pytest.mark.parametrize("labels", LABEL_SETS, ids=lambda labels: labels[-1])
@pytest.mark.parametrize("weight", WEIGHTS)
@pytest.mark.parametrize(
    ("rule", "broken"),
    [
        ("[[before]]\nfirst = 'A'\nthen = 'B'", ".*B.*A.*"),
        ("[[before]]\nfirst = 'A'\nthen = { not = 'A' }", ".*[^A].*A.*"),
        ("[[requires]]\nif = 'A'\nthen = ['B', 'C']", "[^BC]*A[^BC]*"),
        ("[[requires]]\nif = '*'\nthen = 'C'", "[^C]*"),
        ("[[excludes]]\nlabels = ['A', 'B', 'C']", r".*([ABC]).*(?!\1)[ABC].*"),
        ("[[excludes]]\nlabels = ['A', ['B', 'C']]", ".*(A.*[BC]|[BC].*A).*"),
        ("[[grammar]]\npattern = '[^<C>]* <C>'", "(?![^C]*C+$).*|.*CC.*"),
        ("[[grammar]]\npattern = '.* <C> . <C>'\nforbid = true", ".*C.C+"),
    ],
)
def test_a_rule_on_order_costs_once(rule, broken, weight, labels):
    runs = labels[0] == "A"  # Plain labels C C are one span, and B-C B-C two.
    broken = broken.removesuffix("|.*CC.*") if runs else broken.replace("C.C+", "C.C")
    clues, rng = Rules.parse(f"{rule}\n{weight}").clues(["word"], labels), random.Random(0)
    for _ in range(60):
        names = rng.choices(labels, k=rng.randint(1, 5))
        breaks = re.fullmatch(broken, "".join(name[-1] for name in names))
        assert gain(clues, names) == (WEIGHTS[weight] if breaks else 0), names


REGEXES = [
    None,
    r"\d+",
    r"[A-Z]\w*( [A-Z]\w*)*",
    r".*\bSt\.?",
    r"(?!the\b).*",
    r"(\w+) \1|.",
    "x{0}",
]


def texts(words):
    return " ".join(words), " ".join(words).removesuffix(".")


@pytest.mark.parametrize("seed", range(120))
def test_each_span_that_breaks_its_rule_costs(seed):
    rng = random.Random(seed)
    labels, weight, regex = rng.choice(LABEL_SETS), rng.choice([*WEIGHTS]), rng.choice(REGEXES)
    shortest, longest = rng.choice([1, 1, 2, 3]), rng.choice([None, 3, 4])
    keys = {"regex": regex, "min_length": shortest, "max_length": longest}
    table = "".join(
        f"{key} = {value!r}\n".replace("\\\\", "\\") for key, value in keys.items() if value
    )
    rules = Rules.parse(f"[[span]]\ntype = 'A'\n{table}{weight}")
    likelier = labels + [name for name in labels if name in ("A", "I-A", "I_A")] * 3
    for _ in range(4):
        words = rng.choices(["12", "Main", "St.", "the", "Main", ""], k=rng.randint(1, 7))
        clues = rules.clues(words, labels)
        for _ in range(12):
            names = rng.choices(likelier, k=len(words))
            expected = sum(
                WEIGHTS[weight]
                for start, stop, kind in SpanLabels(labels).spans(names)
                if kind == "A"
                if not shortest <= stop - start <= (longest or 99)
                or not any(re.fullmatch(regex or ".*", text) for text in texts(words[start:stop]))
            )
            assert gain(clues, names) == expected, (rules.text, words, names)


def test_a_span_rule_decodes_as_enumeration_does():
    rules = Rules.parse("[[span]]\ntype = 'LOC'\nregex = '\\d+ \\w+'\nweight = 2")
    clues = rules.clues(["at", "12", "Main", "7"], IOB2) + Scheme("iob2")
    clues = pickle.loads(pickle.dumps(clues))
    scores = np.random.default_rng(1).normal(size=(4, 5))
    totals = [score(scores, clues, y, logits=True) for y in itertools.product(range(5), repeat=4)]
    listed = Engine().top_k(scores, clues, k=20, logits=True)
    assert [result.score for result in listed] == pytest.approx(sorted(totals)[:-21:-1])


def test_spans_with_the_same_future_share_a_state():
    rules = Rules.parse("[[span]]\ntype = 'LOC'\nregex = '.*\\bStreet'")
    words = ["long"] * 3000 + ["Street"]
    clues = rules.clues(words, IOB2)
    assert gain(clues, ["B-LOC"] + ["I-LOC"] * 3000) == 0
    assert gain(clues, ["B-LOC"] + ["I-LOC"] * 2999 + ["O"]) == -math.inf


def test_a_lookaround_on_a_long_text_needs_a_length(monkeypatch):
    monkeypatch.setattr("gugo_engine.rules.span.MAX_OPEN", 50)
    rule = "[[span]]\ntype = 'LOC'\nregex = '(?!a).*'\n"
    with pytest.raises(InputError, match="limit of 50 spans open at once; give `max_length`"):
        Rules.parse(rule).clues(["b"] * 600, IOB2)
    clues = Rules.parse(rule + "max_length = 3").clues(["b"] * 600, IOB2)
    assert gain(clues, ["B-LOC", "I-LOC"] * 300) == 0


@pytest.mark.parametrize(("scope", "expected"), [("sequence", "B-PER"), ("document", "O")])
def test_scope(scope, expected):
    table = {"Rome": [1, 0, 0, 99, 0], "Ada": [1, 2, 0, 0, 0]}
    rules = Rules.parse(f"[[before]]\nfirst = 'PER'\nthen = 'LOC'\nscope = '{scope}'")
    found = TableTagger(IOB2, table).predict([["Rome"], ["Ada"]], [0, 0], rules=rules)
    assert found == [["B-LOC"], [expected]]


def test_a_grammar_reads_spans_in_the_models_scheme():
    rules = Rules.parse("[[grammar]]\npattern = '<PER> O'")
    labels, (rule,) = extended([rules], IOB2, "iob1")
    clues = Rules.parse("").clues([], labels) + rule.clues(["Ada", "left"], labels)
    assert gain(clues, ["I-PER", "O"]) == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[grammar]]\npattern = '<PER'", r"line 1: Grammar pattern, column 1 .* has no >"),
        ("[[grammar]]\npattern = 'O <PRE>'", r"line 1: .*column 4 .*did you mean <PER>\?"),
        ("[[grammar]]\npattern = '.* O .{40}'", "line 1: .*limit of 10,000 states"),
        ("[[grammar]]\npattern = 'O'\nweight = 'never'", "cost of breaking"),
        ("[[span]]\ntype = 'PER'", "give `regex`, `min_length`, `max_length` or `check`"),
        ("[[span]]\ntype = 'B-PER'\nmax_length = 2", r"no span type .* did you mean 'PER'\?"),
        ("[[span]]\ntype = 'PER'\nmin_length = 3\nmax_length = 2", "from 3 to 500"),
        ("[[before]]\nfirst = 'PER'\nthen = 'B-*'", "both take in 'B-PER'"),
        ("[[requires]]\nif = 'PER'", "`then` is missing"),
        ("[[excludes]]\nlabels = ['PER']", "two or more"),
    ],
)
def test_a_mistake_is_named_before_any_text_is_read(text, message):
    with pytest.raises(InputError, match=message):
        Rules.parse(text).check(IOB2)
