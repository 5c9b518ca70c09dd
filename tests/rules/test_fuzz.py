"""Whatever a rules file holds, it labels text or is refused with a named error."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gugo_engine import InfeasibleError, InputError, Rules
from gugo_engine.rules.kinds import KINDS
from table_tagger import IOB2, TableTagger

SOUND = [
    "[[text]]\nregex = '^[A-Z]'\nlabel = 'PER'\nweight = 1",
    "[[text]]\nwords = ['Ada in', 'é']\nlabel = { not = 'O' }\noffset = -1\nweight = 'always'",
    "[[pattern]]\nlabels = ['B-*', ['O', 'LOC']]\noffsets = [0, 2]\nweight = 'never'",
    "[[count]]\nlabel = 'LOC'\nat_least = 1\nat_most = 2\nunit = 'runs'\nscope = 'document'",
    "[[same_word]]\nignore_case = true\nweight = 0.5",
    "[[text]]\ntext_regex = 'a i'\nlabel = 'PER'\nweight = 3",
    "[[grammar]]\npattern = '<PER>? .*'\nweight = 2",
    "[[span]]\ntype = 'PER'\nregex = '[A-Z].*'\nmax_length = 2",
    "[[before]]\nfirst = 'PER'\nthen = 'LOC'",
    "[[requires]]\nif = 'PER'\nthen = 'LOC'\nscope = 'document'",
    "[[excludes]]\nlabels = ['PER', 'LOC']\nweight = 1",
]
KEYS = sorted({key for kind in KINDS.values() for key in kind.keys} | {"weight", "name"})
WORDS = ["always", "never", "end", "start", "runs", "document", "*", "", "O", "PER", "[", "I-*"]
WORDS += ["learn", "<PER> O"]

values = st.recursive(
    st.one_of(
        st.sampled_from(WORDS).map(repr),
        st.text("ab()[]{}*+?\\|^$.,19 ", max_size=6).map("'{}'".format),
        st.sampled_from([0, 1, 3, -1, 10**6, 10**9, -(10**9), 2**31, 2**64, 10**400]).map(str),
        st.floats().map(str),
        st.sampled_from(["true", "false", "1979-05-27", "07:32:00"]),
    ),
    lambda inner: st.one_of(
        st.lists(inner, max_size=3).map(lambda items: f"[{', '.join(items)}]"),
        inner.map("{{ not = {} }}".format),
        inner.map("[0, {}]".format),
    ),
    max_leaves=4,
)


def labels_or_refuses(read):
    document = [["Ada", "in", "", "Rome"], [], ["ada", "é"]]
    try:
        found = TableTagger(IOB2).predict(document, [0, 0, 0], rules=read())
    except (InputError, InfeasibleError) as error:
        assert "rules" in str(error), "the message names the file"
        assert "\n" not in str(error)
    else:
        assert list(map(len, found)) == [4, 0, 2]


@given(st.sampled_from(SOUND), st.data())
def test_any_value_under_any_key(sound, data):
    header, *lines = sound.split("\n")
    table = dict(line.split(" = ", 1) for line in lines)
    own = st.sampled_from([*KINDS[header.strip("[]")].keys, "weight"])
    table |= data.draw(st.dictionaries(own | own | st.sampled_from(KEYS), values, max_size=2))
    text = "\n".join([header, *(f"{key} = {value}" for key, value in table.items())])
    labels_or_refuses(lambda: Rules.parse(text))


@given(
    st.sampled_from(["utf-8", "utf-16", "cp1252"]),
    st.lists(st.tuples(st.integers(0, 800), st.integers(0, 4), st.binary(max_size=4)), max_size=3),
)
@pytest.mark.filterwarnings("ignore:.*holds no rules")
def test_damaged_bytes(tmp_path_factory, encoding, edits):
    saved = bytearray("\n".join(SOUND).encode(encoding))
    for place, length, patch in edits:
        saved[place : place + length] = patch
    path = tmp_path_factory.getbasetemp() / "rules.toml"
    path.write_bytes(saved)
    labels_or_refuses(lambda: Rules.load(path))


@given(st.text())
def test_any_text(text):
    labels_or_refuses(lambda: Rules.parse(text))
