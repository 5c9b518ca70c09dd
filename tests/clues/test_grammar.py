"""A Grammar accepts what Python's `re` does, and a bad pattern is refused with its place."""

import itertools
import math
import pickle
import random
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gugo_engine import Clues, Count, Engine, InfeasibleError, InputError, Link, Scheme, score
from gugo_engine.clues import Grammar
from gugo_engine.clues.grammar.labels import dfa_of
from gugo_engine.text.spans import SpanLabels

LABELS = ("O", "B-X", "I-X", "B-Y")
# Each atom as a pattern writes it, and for `re`, where label c is the letter "abcd"[c].
ATOMS = {
    "O": "a",
    "B-X": "b",
    "'I-X'": "c",
    ".": ".",
    "[O B-Y]": "[ad]",
    "[^ B-X]": "[^b]",
    "[^<X> O]": "d",
    "<X>": "(?:bc*)",
    "<Y>": "d",
}
REPEATS = ["*", "+", "?", "{2}", "{0}", "{2,}", "{0,}", "{0,2}", "{1,3}"]


def random_pattern(rng, depth=3):
    kind = rng.choice("asscrr") if depth else "a"
    if kind == "a":
        return rng.choice(list(ATOMS.items()))
    if kind == "r":
        (ours, theirs), repeat = random_pattern(rng, depth - 1), rng.choice(REPEATS)
        return (ours if ours in ATOMS else f"({ours})") + repeat, f"(?:{theirs}){repeat}"
    parts = [random_pattern(rng, depth - 1) for _ in range(rng.randint(2, 3))]
    ours, theirs = zip(*parts, strict=True)
    if kind == "s":
        return " ".join(ours), "".join(theirs)
    return f"({' | '.join(ours)})", f"(?:{'|'.join(theirs)})"


def matches(theirs, labeling):
    return bool(re.fullmatch(theirs, "".join("abcd"[c] for c in labeling)))


def accepts(dfa, labeling):
    state = 0
    for label in labeling:
        state = dfa.next[state][dfa.classes[label]]
    return dfa.accepts[state]


def labelings(count, longest):
    return (y for n in range(longest + 1) for y in itertools.product(range(count), repeat=n))


def distinct_states(dfa):
    """Moore's refinement, the slow and obvious way."""
    blocks = list(dfa.accepts)
    for _ in dfa.next:
        futures = [(blocks[s], *(blocks[t] for t in row)) for s, row in enumerate(dfa.next)]
        blocks = list(map(futures.index, futures))
    return len(set(blocks))


def test_the_automaton_is_minimal_and_accepts_what_re_does():
    rng = random.Random(0)
    for _ in range(150):
        ours, theirs = random_pattern(rng)
        dfa = dfa_of(ours, LABELS, None)
        longer = ([rng.randrange(4) for _ in range(rng.randint(5, 7))] for _ in range(30))
        for y in itertools.chain(labelings(4, 4), longer):
            assert accepts(dfa, y) == matches(theirs, y), (ours, y)
        assert len(dfa.next) > 60 or distinct_states(dfa) == len(dfa.next), ours


@pytest.mark.parametrize("seed", range(60))
def test_the_engine_agrees_with_enumeration_under_re(seed):
    rng, draw = random.Random(seed), np.random.default_rng(seed)
    n = rng.randint(1, 4)
    scores = draw.normal(size=(n, 4))
    others = Clues([Link([(0, n - 1)] * (n > 1), draw.normal(size=(4, 4)))], LABELS)
    others += [Count("O", at_most=1, weight=-0.7)] * (seed % 2)
    grammars = [
        (*random_pattern(rng, 2), rng.choice([-math.inf, -1.5]), rng.random() < 0.5)
        for _ in range(rng.randint(1, 2))
    ]
    clues = others + [Grammar(ours, weight, forbid) for ours, _, weight, forbid in grammars]
    totals = {
        y: score(scores, others, y, logits=True)
        + sum(w for _, theirs, w, forbid in grammars if matches(theirs, y) == forbid)
        for y in itertools.product(range(4), repeat=n)
    }
    assert [score(scores, clues, y, logits=True) for y in totals] == pytest.approx(
        list(totals.values())
    )
    ranked = sorted((total for total in totals.values() if total > -math.inf), reverse=True)
    if not ranked:
        with pytest.raises(InfeasibleError):
            Engine().label(scores, clues, logits=True)
        return
    best = Engine().label(scores, clues, logits=True)
    assert best.optimal and best.score == pytest.approx(ranked[0])
    listed = Engine().top_k(scores, clues, k=5, logits=True)
    assert [result.score for result in listed] == pytest.approx(ranked[:5])
    expected = sum(math.exp(total) * np.eye(4)[list(y)] for y, total in totals.items())
    marginals = Engine().marginals(scores, clues, logits=True)
    assert marginals.exact
    assert marginals.probabilities == pytest.approx(expected / expected[0].sum(), abs=1e-6)


@pytest.mark.parametrize(
    ("scheme", "labels"),
    [
        ("iob2", "O B-X I-X B-Y"),
        ("iob2", "O B_X I_X B_Y"),
        ("iob2", "O X-B X-I Y-B"),
        ("iob1", "O B-X I-X I-Y"),
        ("ioe1", "O E-X I-X I-Y"),
        ("ioe2", "O E-X I-X E-Y"),
        ("bioes", "O B-X I-X E-X S-X S-Y"),
        ("bioes", "O B-X M-X E-X S-X S-Y"),
        ("bilou", "O B-X I-X L-X U-X U-Y"),
    ],
)
def test_a_type_in_angle_brackets_is_one_span(scheme, labels):
    labels = labels.split()
    legal = Clues([Scheme(scheme)], labels)
    clues = legal + Grammar("O* <X>{2} <Y>?", scheme=scheme if "1" in scheme else None)
    for y in filter(None, labelings(len(labels), 4)):
        zeros, names = np.zeros((len(y), len(labels))), [labels[c] for c in y]
        if score(zeros, legal, y, logits=True) == 0:
            types = "".join(kind for *_, kind in SpanLabels(labels).spans(names))
            wanted = types in ("XX", "XXY") and "O" not in names[names.count("O") :]
            assert (score(zeros, clues, y, logits=True) == 0) == wanted, names


@pytest.mark.parametrize(
    ("pattern", "labels", "matching", "other"),
    [
        ("<a> <b>? <O>", "a b O", "a a b O O", "a b a O"),
        ("<X> O", "O I-X", "I-X I-X O", "O"),
        ("PRP$ , '.' '''''' it's '(' <'a|b'>", "PRP$ , . '' it's ( a|b", None, ". ."),
        ("(A|B)+\n  '^'", "A B ^", "A B ^", "A B"),
    ],
)
def test_plain_and_odd_labels(pattern, labels, matching, other):
    clues = Clues([Grammar(pattern, weight=-2)], labels.split())
    for names, expected in (((matching or labels).split(), 0), (other.split(), -2)):
        zeros = np.zeros((len(names), len(clues.labels)))
        assert score(zeros, clues, names, logits=True) == expected


def test_an_empty_sequence_scores_0_and_a_grammar_pickles():
    clues = pickle.loads(pickle.dumps(Clues([Grammar("<X>", -1.0)], LABELS)))
    assert Engine().label(np.zeros((0, 4)), clues, logits=True).score == 0
    assert score(np.zeros((1, 4)), clues, ["O"], logits=True) == -1


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("O B-x", r"column 3 .*no label is called 'B-x'; did you mean B-X\?"),
        ("O X", r"column 3 .*did you mean <X>\?"),
        ("O <x>", r"column 4 .*no span type is called 'x'; did you mean <X>\?"),
        ("<B-X>", r"did you mean B-X\?"),
        ("O\n  nothing", "line 2, column 3 .*The labels are O, B-X, I-X, B-Y"),
        ("", "column 1 .*expected a label"),
        ("O |", "column 4 .*expected a label"),
        ("O (O", r"column 3 .*this \( has no \)"),
        ("O O)", r"column 4 .*this \) has no \("),
        ("[O B-X", r"column 1 .*this \[ has no \]"),
        ("[]", "column 2 .*expected a label"),
        ("<X Y>", "column 4 .*expected >"),
        ("O 'B-X", "column 3 .*never closed"),
        ("* O", r"column 1 .*nothing to repeat.*\.\*"),
        ("O+?", "column 3 .*needs brackets"),
        ("O{3,2}", "column 2 .*smaller number"),
        ("O{,2}", r"column 2 .*\{2,5\}"),
        ("O{2", r"column 2 .*\{2,5\}"),
        ("[<X> <Y>]", r"\(<A> \| <B>\)"),
        (".* O .{40}", "limit of 10,000 states"),
        ("(.* O .{900}){9}", "limit of"),
        ("(O? B-X?){4000}", "limit of 1,000,000 steps"),
        ("O{999999999999}", "column 2 .*limit of 10,000 labels"),
        ("((O{99}){99}){99}", "column 14 .*limit of 10,000 labels"),
        ("((O{0}){9999}){9999}", "limit of 10,000 labels"),
        ("(" * 5000 + "O" + ")" * 5000, "limit of 50 levels"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_pattern_is_named(pattern, message):
    with pytest.raises(InputError, match=message):
        Clues([Grammar(pattern)], LABELS)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Grammar(["O"]),
        lambda: Grammar("O", weight=1),
        lambda: Grammar("O", weight=math.nan),
        lambda: Grammar("O", forbid="yes"),
        lambda: Grammar("O", scheme="iob3"),
        lambda: Clues([Grammar("O")]),
    ],
)
def test_a_bad_argument_is_refused(make):
    with pytest.raises(InputError):
        make()


def test_large_patterns_within_the_limit():
    assert len(dfa_of(".* O .{8}", LABELS, None).next) == 512
    assert len(dfa_of("O{3000}", LABELS, None).next) == 3002
    fields = tuple("abcdefghij")
    twice = " | ".join(f".* {field} .* {field} .*" for field in fields)
    assert len(dfa_of(twice, fields, None).next) == 2**10 + 1


PIECES = [*"()[]|*+?{}<>.'^, \n\\19", "[^", "{2}", "{1,", "O", " O ", "B-X", "<X>", "X", "é", "\0"]


@given(st.one_of(st.text(), st.lists(st.sampled_from(PIECES), max_size=12).map("".join)))
def test_any_text_compiles_or_is_refused_with_its_place(pattern):
    try:
        clues = Clues([Grammar(pattern, weight=-1)], LABELS)
    except InputError as error:
        assert re.match(r"Grammar pattern, (line \d+, )?column \d+ [^\n]*$", str(error))
    else:
        assert score(np.zeros((2, 4)), clues, [0, 1], logits=True) in (0, -1)
