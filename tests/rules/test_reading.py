"""A rules file is read as it was meant, or refused with its place and the mend."""

import codecs
import copy
import pickle

import pytest

from gugo_engine import InputError, Rules
from gugo_engine.rules import as_rules

TEXT = '# Places\n[[text]]\nwords = ["Zürich", "Málaga"]\nlabel = "LOC"\nweight = 2\n'


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.encode(),
        codecs.BOM_UTF8 + TEXT.encode(),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        TEXT.rstrip().encode(),
        TEXT.replace("[[text]]", "[text]").encode(),
    ],
)
def test_files_as_people_save_them(tmp_path, saved):
    (tmp_path / "rules.toml").write_bytes(saved)
    rules = Rules.load(tmp_path / "rules.toml")
    assert [rule.name for rule in rules] == ["favour LOC for Zürich, Málaga"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[txet]]", "unknown kind of rule 'txet'; did you mean 'text'"),
        ("text = 3", r"start the rule with a line that says \[\[text\]\]"),
        (
            TEXT + "\n[[text]]\nwieght = 1",
            r"at line 7: unknown key 'wieght'; did you mean 'weight'",
        ),
        ("text = [{ words = 'a', label = 'O' }]", "number 1: `weight` is missing"),
        (TEXT + "regex = 'a'", "either `regex` or `words`"),
        (TEXT + "offset = 1.0", "`offset` is 1.0; give a whole number"),
        (TEXT + "ignore_case = 'false'", "true or false, without quotes"),
        (TEXT.replace("2", "nan"), "`weight` is nan"),
        (TEXT.replace("2", "true"), "`weight` is True"),
        (TEXT.replace("2", "1e300"), "a number within 1,000,000 of 0"),
        (TEXT.replace("2", "9" * 5000), "not valid TOML"),
        (TEXT.replace('"Málaga"', '" "'), "none of them blank"),
        (TEXT.replace('"LOC"', "LOC"), "line 4.*straight quotes"),
        (TEXT.replace('"LOC"', "[]"), "a list of labels"),
        (TEXT.replace('"LOC"', "1"), "`label` is 1"),
        ('[[same_word]]\nregex = "\\d"', "backslashes in single quotes"),
        ('[[same_word]]\nregex = "\\bMr"', "holds a backspace"),
        ("[[same_word]]\nregex = '('", "not a Python regular expression"),
        ("[[same_word]]\nregex = '[[:upper:]]'", "not a Python regular expression"),
        ("[[same_word]]\nregex = 'a{99999999999}'", "not a Python regular expression"),
        ("[[same_word]]\nweight = 'never'", "give 0 or more"),
        ("[[same_word]]\nscope = 'doc'", '"document" or "sequence"'),
        (f"```toml\n{TEXT}```", "Markdown code fence"),
        (TEXT.replace("= 2", "=\xa02"), "line 5.*no-break space"),
        (TEXT.replace("2", "'2'"), "without quotes"),
        (TEXT.replace("Málaga", "\u200b"), "nothing visible"),
        ("[count]\n[count]", "double brackets"),
        ("[[count]]\nlabel = 'A'", "`at_least`, `at_most` or both"),
        ("[[count]]\nlabel = 'A'\nat_least = 2\nat_most = 1", "`at_most` is 1; .* from 2"),
        ("[[count]]\nlabel = 'A'\nat_most = 1\nweight = -1", "give 0 or more"),
        ("[[pattern]]\nlabels = 'A B'", "a list with a label"),
        ("[[pattern]]\nlabels = ['A', 'B']\noffsets = [1, 2]", "rise from 0"),
        ("[[pattern]]\nlabels = ['A', 'B']\nweight = 'always'", "not = "),
        ("text = " + "[" * 5000, "nested too deeply"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(InputError, match=message):
        Rules.parse(text)


def test_errors_name_the_file(tmp_path):
    path = tmp_path / "mine.toml"
    with pytest.raises(InputError, match=r"mine\.toml"):
        Rules.load(path)
    path.write_text("\n[[count]]\n")
    with pytest.raises(InputError, match=r"mine\.toml, \[\[count\]\] at line 2"):
        Rules.load(path)


def test_an_empty_file_gets_a_warning(tmp_path):
    (tmp_path / "rules.toml").write_text("# Nothing yet\n")
    with pytest.warns(UserWarning, match="holds no rules"):
        assert len(Rules.load(tmp_path / "rules.toml")) == 0


def test_toml_text_in_the_place_of_a_path_gets_the_mend():
    with pytest.raises(InputError, match=r"Rules\.parse"):
        as_rules(TEXT)
    with pytest.raises(InputError, match="not list"):
        as_rules([TEXT])


def test_rules_keep_their_text_through_copies():
    rules = Rules.parse(TEXT)
    assert rules.text == TEXT
    assert pickle.loads(pickle.dumps(rules)) == copy.deepcopy(rules) == rules != Rules.parse("")


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (TEXT + "name = 'cities'", "cities"),
        ("[[text]]\nregex='Mr'\nlabel='PER'\noffset=1\nweight=inf", "always PER after /Mr/"),
        ("[[pattern]]\nlabels=['A',{not='B'}]\nweight=-inf", "never A then not B"),
        ("[[pattern]]\nlabels=[['A','B']]\nat='end'\nweight=-1", "avoid (A or B) at the end"),
        ("[[count]]\nlabel='A'\nat_most=1\nunit='runs'", "at most 1 run of A in a sequence"),
    ],
)
def test_a_rule_says_what_it_does(text, name):
    assert [rule.name for rule in Rules.parse(text)] == [name]
