import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gugo_engine.text import words
from gugo_engine.text.words import CUTS, detect_cut, paragraph_starts, word_offsets


def cut(text, *how):
    return [text[start:stop] for start, stop in word_offsets(text, *how)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("The U.S. paid $3.50, or 1,000 yen.", "The U.S. paid $ 3.50 , or 1,000 yen ."),
        ("O'Neil's son (Jean-Paul) didn’t.", "O'Neil 's son ( Jean-Paul ) didn’t ."),
        ("'Sam' left--fast", "' Sam ' left - - fast"),
        ("Cafe\u0301\u00a0नमस्ते\u200bco\u00adop", "Cafe\u0301 नमस्ते co\u00adop"),
        ("在北京的IBM。", "在 北 京 的 IBM 。"),
        ("He plays J. Robert Fenn, a doctor.", "He plays J. Robert Fenn , a doctor ."),
        (
            "Dr. Vargas, Ph.D., of Acme Inc. chose plan B.",
            "Dr. Vargas , Ph.D. , of Acme Inc. chose plan B .",
        ),
        ("see https://example.org/Oslo/map?q=a,b.", "see https://example.org/Oslo/map?q=a,b ."),
        (
            "(www.example.org/A_(b)), or Amazon.com's",
            "( www.example.org/A_(b) ) , or Amazon.com 's",
        ),
        ("Mail <a.b+c@mail.example.org>.", "Mail < a.b+c@mail.example.org > ."),
        ("见http://example.org/a。", "见 http://example.org/a 。"),
        ("L'Europe qu’il dell'Italia D'Angelo", "L' Europe qu’ il dell' Italia D'Angelo"),
        ("Ann'll see AT&T at 10:30 on 1/2/24", "Ann 'll see AT&T at 10:30 on 1/2/24"),
        ("So did I. Then Oslo.Next", "So did I . Then Oslo . Next"),
    ],
)
def test_words_are_cut_as_taggers_saw_them_in_training(text, words):
    assert cut(text) == words.split(" ")


@given(st.text() | st.text("asJ1.,'-@/:w \u0301"), st.sampled_from(CUTS))
@pytest.mark.filterwarnings("ignore:Thai")
def test_cutting_loses_only_white_space(text, how):
    assert "".join(cut(text, how)) == "".join(
        text.replace("\u200b", "").replace("\ufeff", "").split()
    )


@pytest.mark.parametrize("how", CUTS)
def test_the_cut_is_told_from_the_words(how):
    text = "Ann's well-known shop (since 1990), at 12 N. Main St., Apt. 4B, sells bread."
    assert detect_cut([cut(text, how)]) == how


@pytest.mark.parametrize("word", ["St.,", "Pkwy.", "(rear)"])
def test_punctuation_that_clings_shows_a_cut_at_white_space(word):
    assert detect_cut([["12", "Elm", word, "Apt.", "4B"]] * 30) == "whitespace"


def test_words_without_punctuation_get_the_default_cut():
    assert detect_cut([["play", "jazz"], []]) == "punctuation"


def test_a_script_without_spaces_is_named():
    with pytest.warns(UserWarning, match="Thai.*list of words"):
        word_offsets("ฉันรักกรุงเทพ")


@pytest.mark.parametrize(
    ("gap", "starts"), [("\n\n", [1]), ("\r\n \r\n", [1]), ("\r\r", [1]), ("\r\n", []), ("\n", [])]
)
def test_paragraphs(gap, starts):
    text = f"\n\nMaria{gap}Tom"
    assert paragraph_starts(text, word_offsets(text)) == starts


@pytest.mark.parametrize("cut", words.CUTS)
def test_the_quick_cut_is_the_patterns_own(cut):
    parts = [
        *"aZ9 .,'’-_@/:(&\n\t\x1c\x85\u00a0\u200b\u0301é東😀",
        *[" "] * 9,
        "Dr",
        "www.",
        "com",
        "l",
        "s",
    ]
    pattern, rng = words._compiled(words._pattern(cut)), random.Random(0)
    for _ in range(3000):
        text = "".join(rng.choices(parts, k=rng.randrange(14)))
        assert word_offsets(text, cut) == [match.span() for match in pattern.finditer(text)], text
