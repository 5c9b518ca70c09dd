"""A rule's regular expression means what it does to Python's `re`, and cannot hang."""

import itertools
import random
import re

import pytest

from gugo_engine import InputError, Rules
from gugo_engine.rules.regexes import Regex
from gugo_engine.rules.span_text import SpanText
from table_tagger import IOB2, TableTagger

ATOMS = [*"abAik. éß", r"\w", r"\W", r"\d", r"\s", r"\S", r"\.", "{e}"]
ATOMS += ["[a-c]", "[^a]", r"[^\W\d_]", r"[\s-]", r"[^\Sx]"]
ATOMS += [r"\x41", r"\141", "[]a]", "[^]a]", r"[\b-.]", "[a-]", "[:-b]", "(?#c)a", "{", "a{}", "#"]
ANCHORS = ["^", "$", r"\b", r"\A", r"\Z", r"(?<=a)", r"(?<!\w)", r"(?:(\w)\1)"]
GROUPS = ["(?:{})*", "(?:{})+?", "(?:{})?", "(?:{}){{1,2}}", "(?:{}|{})", "{}{}", "{}{}", "{}{}{}"]
GROUPS += ["(?={})", "(?!{})", "(?i:{})", "(?s:{})", "(?m:{})", "(?>{})"]
GROUPS += ["(?:{}){{,2}}?", "(?:{}){{2,}}+", "(?a:{})", "(?-i:{})", "(?:{}|)", "(?x: b + ){}"]
LETTERS = "aaabbAB1_.-é\u0301İı\u212aßẞ٣²\x1c{e}"


def random_regex(rng, depth=3):
    if not depth or rng.random() < 0.2:
        return rng.choice(ATOMS if rng.random() < 0.8 else ANCHORS)
    return rng.choice(GROUPS).format(*(random_regex(rng, depth - 1) for _ in range(3)))


def random_word(rng):
    return "".join(rng.choices(LETTERS[: rng.choice([5, 99])], k=rng.randint(1, 3)))


def test_random_patterns_match_as_in_re():
    rng = random.Random(0)
    for _ in range(300):
        pattern, ignore_case = random_regex(rng), rng.random() < 0.3
        ours = Regex(pattern, ignore_case, "")
        theirs, stretches = re.compile(pattern, re.I * ignore_case), SpanText(ours, exact=True)
        for _ in range(8):
            words = [random_word(rng) for _ in range(3)]
            text = rng.choice(" \n").join(words)
            assert ours.occurs_in(words[0]) == bool(theirs.search(words[0])), (pattern, words)
            assert ours.find_all(text) == [m.span() for m in theirs.finditer(text)], (pattern, text)
            progress = itertools.accumulate([None, *words], stretches.after)
            wanted = [bool(theirs.fullmatch(" ".join(words[:stop]))) for stop in (1, 2, 3)]
            assert [step.matches for step in filter(None, progress)] == wanted, (pattern, words)


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (r"^\w+$", "नमस्ते"),
        (r"^a{e}$", "b"),
        (r"(?x) a \# b  # [ a comment", "a#b"),
        (r"^(?P<q>['\"]).*(?P=q)$", "'a'"),
        (r"^(<)?a(?(1)>|!)$", "<a>"),
        (r"^a*+a", "aaa"),
        (r"^(a)?(?(1)b)c$", "c"),
        (r"^(a)\1(?#)0$", "aa0"),
        ("(?x) a # )\n {2} [ #]", "aa#"),
        (r"^a{,}b{ 1}$", "aab{ 1}"),
        (r"[a&b|~^[:]{7}", "a&|~^[:"),
        (r"(?i)[^\u0131]", "I"),
        (r"a\Bb", "ab"),
        (r"(?a)^\w", "é"),
        (r"^(?a:\W)", "é"),
        (r"(?i)^straße$", "STRASSE"),
        (r"\N{EM DASH}|[]]", "]"),
    ],
)
def test_where_the_two_libraries_differ_re_decides(pattern, text):
    assert Regex(pattern, False, "").occurs_in(text) == bool(re.search(pattern, text))


RULES = {
    "text": "[[text]]\nname = 'slow'\nlabel = 'PER'\nweight = 9\nregex = '{}'",
    "running": "[[text]]\nname = 'slow'\nlabel = 'PER'\nweight = 9\ntext_regex = '{}'",
    "same_word": "[[same_word]]\nname = 'slow'\nweight = 1\nregex = '{}'",
    "span": "[[span]]\nname = 'slow'\ntype = 'PER'\nregex = '{}'",
}


@pytest.mark.parametrize("kind", RULES)
def test_nested_repeats_get_an_answer(kind):
    rules = Rules.parse(RULES[kind].format("^(a+)+$"))
    tagger = TableTagger(IOB2, {"a" * 44 + "!": [9, 1, 1, 1, 1]})
    assert tagger.predict([["a" * 44 + "!"]], rules=rules) == [["O"]]


def test_a_search_that_would_never_end_names_its_rule():
    rules = Rules.parse(RULES["text"].format("^(a|aa)+$"))
    with pytest.raises(InputError, match=r"line 1 \('slow'\): .* time limit of 0.5 s on 'aaa"):
        TableTagger(IOB2).predict([["a" * 80 + "!"]], rules=rules)


@pytest.mark.parametrize("pattern", ["Acme Corp", r"^Acme\s+(Corp|Inc)", "a b|c[ \t]d"])
@pytest.mark.parametrize("kind", ["text", "same_word"])
def test_a_regex_that_no_word_can_match_says_so(kind, pattern):
    with pytest.warns(UserWarning, match="no single word can match.*text_regex"):
        Rules.parse(RULES[kind].format(pattern)).clues(["Acme", "Corp"], IOB2)


@pytest.mark.filterwarnings("error")
def test_no_warning_where_a_fragment_can_match():
    Rules.parse(RULES["text"].format("Acme Corp")).clues(["At Acme Corp", "today"], IOB2)
    Rules.parse(RULES["text"].format(r"Acme ?Corp|a\Wb|a[^ ]b")).clues(["Acme", "Corp"], IOB2)
