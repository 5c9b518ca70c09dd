"""`[[text]]` rules: phrase files, running text, any cut of the words, and new types."""

import gzip
import itertools
import math
import pickle
import random
import re

import numpy as np
import pytest

from gugo_engine import Clues, InputError, Rules, Scheme, score
from gugo_engine.rules import as_rules
from gugo_engine.rules.collection import extended
from gugo_engine.text.spans import SpanLabels
from gugo_engine.text.words import CUTS, word_offsets
from table_tagger import IOB2

ON_FILE = "[[text]]\nfile = '{}'\nlabel = 'LOC'\nweight = 2\n"


def rule_with(keys):
    return Rules.parse(f"[[text]]\nlabel = 'PER'\nweight = 'always'\n{keys}")


def cut(text, how="punctuation", rules=None):
    offsets = word_offsets(text, how)
    offsets = rules.recut(text, offsets) if rules else offsets
    gaps = [text[stop:start] for (_, stop), (start, _) in itertools.pairwise([(0, 0), *offsets])]
    return [text[start:stop] for start, stop in offsets], gaps


def weighted(rules, words, gaps=None):
    """The text of each stretch that the only rule puts its weight on."""
    (rule,) = rules
    return [" ".join(words[start:stop]) for start, stop in rule.stretches(words, gaps)]


@pytest.mark.parametrize("how", CUTS)
@pytest.mark.parametrize("title", ["Dr", "Insp"])
def test_the_word_after_an_abbreviation_is_not_its_full_stop(how, title):
    for entry in (title, f"{title}."):
        rules = rule_with(f"words = ['{entry}']\noffset = 1")
        assert weighted(rules, *cut(f"Ask {title}. Vargas now", how)) == ["Vargas"]


@pytest.mark.parametrize("words", [["Dr.", "Vargas"], ["Dr", ".", "Vargas"], ["Dr", "Vargas"]])
def test_a_regex_finds_an_abbreviation_with_its_stop_or_without(words):
    assert weighted(rule_with("regex = '^(Mr|Dr)$'\noffset = 1"), words) == ["Vargas"]


def test_an_offset_does_not_jump_the_end_of_a_sentence():
    rules = rule_with("words = ['in']\noffset = 1")
    assert weighted(rules, ["came", "in", ".", "Ada"]) == ["."]
    assert weighted(rules, ["came", "in.", "Ada"]) == []


@pytest.mark.parametrize("how", CUTS)
def test_a_phrase_matches_under_every_cut(how):
    rules = rule_with("words = ['St. Louis', \"O'Neil\", 'Jean-Paul', 'U.S.', 'a']")
    found = weighted(rules, *cut("(St. Louis), O’Neil; Jean-Paul: the U.S., and so on", how))
    found = [text.replace(" ", "").strip("(),;:") for text in found]
    assert found == ["St.Louis", "O’Neil", "Jean-Paul", "U.S."]


def test_phrases_are_taken_from_the_left_and_the_longest_first():
    rng = random.Random(0)
    for _ in range(100):
        phrases = [" ".join(rng.choices("abc", k=rng.randint(1, 4))) for _ in range(5)]
        words = rng.choices("abc", k=12)
        expected = re.findall("|".join(sorted(phrases, key=len)[::-1]), " ".join(words))
        assert weighted(rule_with(f"words = {phrases}"), words) == expected


def test_only_clinging_punctuation_is_left_out():
    rules = rule_with("words = ['C', 'A', 'Rome']")
    assert weighted(rules, ["C++", "A.", "Rome's", "#Rome", "Rome-based", '"Rome".']) == ['"Rome".']


def test_a_compound_of_two_listed_names_is_two_spans():
    rules = rule_with(
        "words = ['Microsoft', 'Activision Blizzard', 'Rolls-Royce', 'Rolls', 'Paul']"
    )
    words, gaps = cut("Microsoft-Activision Blizzard, Rolls-Royce or Jean-Paul", rules=rules)
    assert words[:3] == ["Microsoft", "-", "Activision"]
    assert words[3:] == ["Blizzard", ",", "Rolls-Royce", "or", "Jean-Paul"]
    (rule,) = rules
    clues = Clues(rule.clues(words[:4], tuple(IOB2), gaps[:4]), IOB2)
    for hyphen, expected in (("O", 0), ("I-PER", -math.inf)):
        names = ["B-PER", hyphen, "B-PER", "I-PER"]
        assert score(np.zeros((4, 5)), clues, names, logits=True) == expected


def test_text_regex_reads_the_text_as_it_was_typed():
    rules = rule_with(r"text_regex = '\(\d{3}\) \d{3}-\d{4}'")
    assert weighted(rules, *cut("Call (555) 123-4567.", "marks")) == ["( 555 ) 123 - 4567"]
    assert weighted(rules, ["Call", "(555)", "123-4567."]) == ["(555) 123-4567."]


@pytest.mark.parametrize("keys", ["words = ['New York', 'New']", r"text_regex = 'New(\s+York)?'"])
def test_no_match_crosses_a_blank_line(keys):
    assert weighted(rule_with(keys), *cut("in New\n\nYork, New\nYork")) == ["New", "New York"]


def test_text_regex_takes_each_word_once_and_no_empty_match():
    assert weighted(rule_with(r"text_regex = '\d?| '"), ["a", "12", "b", "3"]) == ["12", "3"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "New York\nZürich\n".encode()),
        ("a.txt", "\ufeff New  York\t\r\n\r\nZu\u0308rich\xa0".encode()),
        ("a.txt", "New York\r\nZürich\r\n".encode("utf-16")),
        ("a.txt", '"New York"\nZürich'.encode()),
        ("a.csv", '"New York",,\nZürich,,\n,,\n'.encode()),
        ("a.txt.gz", gzip.compress("New York\nZürich".encode())),
    ],
)
def test_a_phrase_file_as_people_save_it(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    (tmp_path / "rules.toml").write_text(ON_FILE.format(name))
    rules = Rules.load(tmp_path / "rules.toml")
    assert weighted(rules, ["New", "York", "or", "Zürich"]) == ["New York", "Zürich"]
    assert rules.files == (tmp_path / name,)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "no file to read at .*a.csv"),
        ("\n \n", "holds no phrases"),
        ("Rome\nOslo\tLOC\n", "line 2: 'Oslo' has a second column, 'LOC'"),
        ("Rome,LOC\n", "line 1: 'Rome' has a second column"),
        ('"Rome\nOslo\n', "line 2: unexpected end"),
    ],
)
def test_a_bad_phrase_file_is_named(tmp_path, content, message):
    if content is not None:
        (tmp_path / "a.csv").write_text(content)
    (tmp_path / "rules.toml").write_text(ON_FILE.format("a.csv"))
    with pytest.raises(InputError, match=rf"rules.toml, \[\[text\]\] at line 1: .*{message}"):
        Rules.load(tmp_path / "rules.toml")


def test_phrases_travel_with_the_rules(tmp_path):
    (tmp_path / "a.txt").write_text("Oslo\n\"x\" \\ \x7f '''\n")
    (tmp_path / "rules.toml").write_text(ON_FILE.format("a.txt") + "# no line end")
    rules = Rules.load(tmp_path / "rules.toml")
    (tmp_path / "a.txt").unlink()
    for copy in (Rules.parse(rules.text), pickle.loads(pickle.dumps(rules))):
        assert copy == rules and len(copy + rules) == 1
        assert weighted(copy, ["Oslo"]) == ["Oslo"]


def test_a_path_is_compiled_again_only_when_its_files_change(tmp_path):
    path = tmp_path / "rules.toml"
    path.write_text(ON_FILE.format("a.txt"))
    (tmp_path / "a.txt").write_text("Oslo")
    assert as_rules(path) is as_rules(str(path))
    (tmp_path / "a.txt").write_text("Rome")
    assert weighted(as_rules(path), ["Oslo", "Rome"]) == ["Rome"]
    path.write_text(ON_FILE.format("a.txt").replace("2", "3"))
    assert [rule.weight for rule in as_rules(path)] == [3]


def test_a_rule_that_no_part_matched_gets_a_note():
    text = "".join(f"[[text]]\nwords = ['{w}']\nlabel = 'O'\nweight = 1\n" for w in "abc")
    text += "[[span]]\ntype = 'PER'\nregex = 'a b'\n[[count]]\nlabel = 'O'\nat_most = 1"
    matched = Rules.parse(text).matched([["a"], []]) | Rules(text, "elsewhere").matched([["c"]])
    assert Rules.parse(text).unmatched_notes(matched) == [
        "the rule 'favour O for b' (rules, [[text]] at line 5) matched nothing",
        "the rule 'each PER matches /a b/' (rules, [[span]] at line 13) matched nothing",
    ]


NEW = "[[text]]\nwords = ['a b', 'c']\nlabel = 'ID'\nweight = 1\nnew_type = true"


@pytest.mark.parametrize(
    ("scheme", "labels", "added"),
    [
        ("iob2", "O B-X I-X", "B-ID I-ID"),
        ("iob2", "O X_B X_I", "ID_B ID_I"),
        ("iob1", "O I-X", "B-ID I-ID"),
        ("ioe2", "O I-X E-X", "I-ID E-ID"),
        ("bioes", "O B-X M-X E-X S-X", "B-ID M-ID E-ID S-ID"),
        (None, "O x", "ID"),
    ],
)
def test_a_new_type_is_a_whole_span_where_its_rule_matches(scheme, labels, added):
    labels, rules = extended(
        [Rules.parse(NEW)], labels.split(), scheme if scheme == "iob1" else None
    )
    assert labels[-len(added.split()) :] == tuple(added.split())
    words = ["a", "b", "c", "d"]
    clues = Clues([rule.clues(words, labels) for rule in rules], labels)
    legal, zeros = Clues([Scheme(scheme)] if scheme else [], labels), np.zeros((4, len(labels)))
    found = {}
    for names in itertools.product(["O", *added.split()], repeat=4):
        if (total := score(zeros, clues, names, logits=True)) > -math.inf:
            found[tuple(span[:2] for span in SpanLabels(labels).spans(names))] = total
            assert score(zeros, legal, names, logits=True) == 0 or scheme == "iob1"
    both = ((0, 2), (2, 3)) if scheme else ((0, 3),)
    assert found == {(): 0, ((0, 2),): 2, ((2, 3),): 1, both: 3}


def test_a_new_type_must_be_asked_for():
    Rules.parse(NEW).check(IOB2)
    assert extended([Rules.parse(NEW.replace("ID", "PER"))], IOB2)[0] == tuple(IOB2)
    with pytest.raises(InputError, match=r"no label or span type is called 'ID'.*new_type = true"):
        Rules.parse(NEW.replace("true", "false")).check(IOB2)
    with pytest.raises(InputError, match="one type as its `label`"):
        Rules.parse(NEW.replace("'ID'", "'B-ID'"))
