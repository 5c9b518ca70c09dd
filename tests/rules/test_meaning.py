"""Each kind of rule adds to the score just what docs/rules.md says."""

import itertools
import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gugo_engine import InputError, Rules, score
from table_tagger import IOB2, TableTagger

WORDS = ["Ada", "ada", "Rome", "in"]
MEANINGS = {
    "O": {"O"},
    "PER": {"B-PER", "I-PER"},
    "I-LOC": {"I-LOC"},
    "B-*": {"B-PER", "B-LOC"},
    "*": set(IOB2),
}


def toml(rules):
    def value(item):
        if isinstance(item, dict):
            return f"{{ not = {value(item['not'])} }}"
        return f"[{', '.join(map(value, item))}]" if isinstance(item, list) else json.dumps(item)

    return "".join(
        f"[[{kind}]]\n" + "".join(f"{key} = {value(item)}\n" for key, item in table.items())
        for kind, table in rules
    )


def meant(label):
    if isinstance(label, dict):
        return set(IOB2) - meant(label["not"])
    return set().union(*map(meant, label)) if isinstance(label, list) else MEANINGS[label]


def worth(weight, holds):
    if weight == "always":
        return 0 if holds else -math.inf
    if weight == "never":
        return -math.inf if holds else 0
    return weight * holds


def slow_score(kind, rule, words, labels):
    n, weight = len(words), rule["weight"]
    if kind == "text":
        targets = [i + rule["offset"] for i, word in enumerate(words) if word in rule["words"]]
        return sum(worth(weight, labels[i] in meant(rule["label"])) for i in targets if 0 <= i < n)
    if kind == "pattern":
        starts = list(range(n - rule["offsets"][-1]))
        starts = {"anywhere": starts, "start": starts[:1], "end": starts[-1:]}[rule["at"]]
        places = list(zip(rule["offsets"], map(meant, rule["labels"]), strict=True))
        return sum(worth(weight, all(labels[p + o] in s for o, s in places)) for p in starts)
    if kind == "count":
        hits = [label in meant(rule["label"]) for label in labels]
        count = sum(
            hits if rule["unit"] == "fragments" else (k for k, _ in itertools.groupby(hits))
        )
        missed = max(rule["at_least"] - count, count - rule["at_most"], 0) if n else 0
        return worth(weight, not missed) if weight == "always" else -weight * missed
    total = 0
    keys = [word.lower() if rule["ignore_case"] else word for word in words]
    for key in set(keys):
        types = [labels[i].split("-")[-1] for i in range(n) if keys[i] == key]
        total += sum(worth(weight, a == b) for a, b in itertools.pairwise(types))
    return total


names = st.sampled_from(["O", "PER", "I-LOC", "B-*"])
label_sets = st.one_of(
    names, st.just("*"), st.lists(names, min_size=1, max_size=2), st.builds(dict, **{"not": names})
)
scopes = st.sampled_from(["sequence", "document"])
weights = st.sampled_from([1.5, -2, "always", "never"])
costs = st.sampled_from([0.5, "always"])


@st.composite
def patterns(draw):
    offsets = [0, *sorted(draw(st.sets(st.integers(1, 3), max_size=2)))]
    weight = draw(weights)
    at = draw(st.sampled_from(["start", "end"] + ["anywhere"] * (weight != "always")))
    labels = [draw(label_sets) for _ in offsets]
    return {"labels": labels, "offsets": offsets, "at": at, "weight": weight, "scope": draw(scopes)}


def tables(kind, **fields):
    return st.tuples(st.just(kind), st.fixed_dictionaries(fields))


any_rule = st.one_of(
    tables(
        "text",
        words=st.lists(st.sampled_from(WORDS), min_size=1, max_size=2),
        label=label_sets,
        offset=st.integers(-2, 2),
        weight=weights,
    ),
    st.tuples(st.just("pattern"), patterns()),
    tables(
        "count",
        label=label_sets,
        at_least=st.integers(0, 1),
        at_most=st.integers(1, 3),
        unit=st.sampled_from(["fragments", "runs"]),
        scope=scopes,
        weight=costs,
    ),
    tables("same_word", ignore_case=st.booleans(), scope=scopes, weight=costs),
)
sentences = st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from(IOB2)), max_size=5)


@given(st.lists(any_rule, min_size=1, max_size=2), st.lists(sentences, min_size=1, max_size=3))
def test_boards_score_as_the_rules_read(rules, document):
    words = [[word for word, _ in sentence] for sentence in document]
    labels = [[label for _, label in sentence] for sentence in document]
    whole = [(list(itertools.chain(*words)), list(itertools.chain(*labels)))]
    expected = sum(
        slow_score(kind, rule, *part)
        for kind, rule in rules
        for part in (whole if rule.get("scope") == "document" else zip(words, labels, strict=True))
    )
    found = 0
    for board in TableTagger(IOB2).boards(words, [7] * len(words), Rules.parse(toml(rules))):
        y = [IOB2.index(label) for index in board.document.indices for label in labels[index]]
        found += score(np.zeros(board.scores.shape), board.clues, y, logits=True)
    assert found == pytest.approx(expected)


def gain(text, words, labels, classes=IOB2):
    clues = Rules.parse(text).clues(words, classes)
    return score(np.zeros((len(words), len(classes))), clues, labels, logits=True)


def test_a_regex_is_searched_anywhere_in_a_fragment():
    rule = "[[text]]\nregex = '\\d'\nlabel = 'O'\nweight = 2"
    assert gain(rule, ["a1b", "ab", "7"], ["O", "O", "O"]) == 4


@pytest.mark.parametrize(("ignore_case", "expected"), [("false", 1), ("true", 2)])
@pytest.mark.parametrize("text", ["regex = '^Rome$'", "words = ['Rome']"])
def test_case_matters_unless_ignored(text, ignore_case, expected):
    rule = f"[[text]]\n{text}\nignore_case = {ignore_case}\nlabel = 'LOC'\nweight = 1"
    assert gain(rule, ["Rome", "ROME", "Romeo"], ["B-LOC"] * 3) == expected


PLACES = "[[text]]\nwords = ['New York', 'New York City', 'York']\nlabel = 'LOC'\nweight = 1\n"


def test_the_longest_phrase_wins_and_counts_once():
    assert gain(PLACES, ["New", "York", "City"], ["B-LOC", "I-LOC", "I-LOC"]) == 3
    assert gain(PLACES, ["New", "Jersey", "York"], ["B-LOC", "I-LOC", "B-LOC"]) == 1
    assert gain(PLACES, ["New  York", "City"], ["B-LOC", "I-LOC"]) == 2


@pytest.mark.parametrize(
    ("phrase", "words"),
    [
        ("AT&T", ["AT&T"]),
        ("AT&T", ["AT", "&", "T"]),
        ("St. Louis", ["St.", "Louis"]),
        ("St. Louis", ["St", ".", "Louis"]),
        ("北京", ["北", "京"]),
        ("Zürich", ["Zu\u0308rich"]),
    ],
)
def test_a_phrase_matches_however_the_text_was_cut_or_composed(phrase, words):
    rule = f"[[text]]\nwords = ['{phrase}']\nlabel = 'O'\nweight = 1"
    assert gain(rule, words, ["O"] * len(words)) == len(words)


def test_a_phrase_is_favoured_as_one_span():
    assert gain(PLACES, ["New", "York"], ["B-LOC", "B-LOC"]) == 1


def test_a_phrase_is_forbidden_however_it_is_cut():
    never = PLACES.replace("weight = 1", "weight = 'never'")
    assert gain(never, ["New", "York"], ["O", "B-LOC"]) == -math.inf


@pytest.mark.parametrize(("offset", "place"), [(1, 3), (-1, 0)])
def test_an_offset_counts_from_the_near_end_of_a_phrase(offset, place):
    labels = ["B-LOC" if i == place else "O" for i in range(4)]
    assert gain(f"{PLACES}offset = {offset}", ["a", "New", "York", "b"], labels) == 1


def test_same_word_links_only_words_that_match():
    rule = "[[same_word]]\nregex = '^[A-Z]'\nweight = 1"
    assert gain(rule, ["Ada", "in", "Ada", "in"], ["B-PER", "O", "I-PER", "O"]) == 1


@pytest.mark.parametrize("name", ["*", "?", "[", "PRP$"])
def test_a_label_is_taken_literally_before_it_is_a_wildcard(name):
    classes = ["*", "?", "[", "PRP$", "x"]
    rule = f"[[pattern]]\nlabels = ['{name}']\nweight = 1"
    assert gain(rule, list("abcde"), classes, classes) == 1


@pytest.mark.parametrize(
    ("label", "message"),
    [
        ("'per'", r"\[\[text\]\] at line 1: no label .* 'per'; did you mean 'PER'\?"),
        ("'Z-*'", "The labels are 'O', 'B-PER'"),
        ("{ not = '*' }", "leaves no label"),
    ],
)
def test_a_wrong_label_is_refused_even_where_no_text_matches(label, message):
    rules = Rules.parse(f"[[text]]\nwords = ['absent']\nlabel = {label}\nweight = 1")
    with pytest.raises(InputError, match=message):
        TableTagger(IOB2).predict([["Ada"]], rules=rules)
