"""Explanations say the right thing, and users' text stays text wherever they are shown."""

import io
import math
import re
from html.parser import HTMLParser

import numpy as np
import pytest
from rich.console import Console

from gugo_engine import Clues, Engine, InputError, Rules, Scheme, Span, Tagged, Transition
from gugo_engine.display.marked import marked_text
from gugo_engine.display.page import explanation_page
from gugo_engine.display.terminal import explanation_view
from table_tagger import IOB2, TableTagger

TABLE = {
    "Ada": [0.02, 0.95, 0.01, 0.01, 0.01],
    "met": [0.96, 0.01, 0.01, 0.01, 0.01],
    "Byron": [0.05, 0.33, 0.6, 0.01, 0.01],
    "Lovelace": [0.01, 0.02, 0.4, 0.56, 0.01],
}
SAME = Rules.parse("[[same_word]]\nname = 'names agree'\nweight = 2")
AWKWARD = "</script><img src=x>&amp;\"'[bold red]:smile:\x1b[2J\u202e\ud800"
SPELLED_OUT = "</script><img src=x>&amp;\"'[bold red]:smile:\\x1b[2J\\u202e\\ud800"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self.texts = [], []
        self.feed(html.encode().decode())

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text)

    def count(self, name):
        return sum(tag == name for tag, _ in self.elements)


def printed(explanation, clues=3, **options):
    console = Console(file=io.StringIO(), width=300)
    console.print(explanation_view(explanation, clues, **options))
    return console.file.getvalue()


@pytest.fixture
def game():
    tagger = TableTagger(IOB2, TABLE, [Scheme("iob2")])
    [game] = tagger.explain([["Ada", "met", "Byron"], ["Byron"]], [0, 0], rules=SAME)
    return game


def test_an_explanation_names_the_ban_that_argmax_would_break(game):
    assert [square.label for square in game.squares] == ["B-PER", "O", "B-PER", "B-PER"]
    assert [square.position for square in game.overturned] == [2, 3]
    byron = game.squares[3]
    assert (byron.prior, byron.argmax, byron.argmax_prior) == pytest.approx((0.33, "I-PER", 0.6))
    assert [(r.text, r.squares, r.weight) for r in byron.clues] == [
        ("rule: names agree", (2, 3), 2)
    ]
    assert [(r.squares, r.weight) for r in byron.avoided] == [((3,), -math.inf)]
    assert [square.position for square in game.moves] == list(game.labeling.order)


@pytest.mark.parametrize("search", ["default", "paper"])
def test_priors_and_clues_add_up_to_the_score(search):
    table = np.random.default_rng(0).normal(size=(5, 5))
    rules = Rules.parse(SAME.text + "\n[[count]]\nlabel = 'LOC'\nat_least = 4\nweight = 0.1")
    tagger = TableTagger(IOB2, TABLE, [Transition(table)], rules)
    [game] = tagger.explain(["Ada Lovelace met Ada", "met Lovelace"], [0, 0], search=search)
    clues = {id(reason): reason.weight for square in game.squares for reason in square.clues}
    priors = sum(math.log(square.prior) for square in game.squares)
    assert priors + sum(clues.values()) == pytest.approx(game.labeling.score)


def test_flat_priors_have_nothing_to_overturn():
    rules = Rules.parse("[[pattern]]\nlabels = ['B-LOC']\nweight = 1")
    [game] = TableTagger(IOB2).explain([["unseen"]], rules=rules)
    assert (game.squares[0].label, game.overturned) == ("B-LOC", [])


def test_a_search_with_no_moves_is_refused():
    with pytest.raises(InputError, match="no moves"):
        TableTagger(IOB2).explain([["a"]], search="argmax")


def test_the_terminal_shows_prior_clues_and_overturns(game):
    text = printed(game)
    assert "4 fragments, 2 overturned" in text
    assert re.search(r"3 +Byron +B-PER +0\.33 +overturns I-PER \(0\.60\)", text)
    assert "argmax is banned: Scheme" in text
    assert "+2.00 rule: names agree (with 4)" in text
    assert "+2.00 1 weaker clue" in printed(game, clues=0)
    assert "Ada" not in printed(game, only_overturned=True)


def test_the_page_needs_no_other_file_and_has_every_move(game):
    html = explanation_page([game], "title")
    attributes = [found for _, found in Page(html).elements]
    assert not any({"src", "href"} & set(found) for found in attributes)
    assert not re.search(r"url\(|@import|https?:", html)
    moves = [int(found["data-move"]) for found in attributes if "data-move" in found]
    assert moves == [square.move + 1 for square in game.squares]


def awkward_results():
    classes = [AWKWARD, "plain"]
    rules = Rules.parse("[[pattern]]\nname = '<img src=x>[blink]'\nlabels = ['*']\nweight = 1")
    tagger = TableTagger(classes, {AWKWARD: [0.9, 0.1]}, rules=rules)
    return tagger, Clues(labels=classes)


def test_users_text_stays_text_in_the_terminal():
    text = printed(awkward_results()[0].explain([[AWKWARD]])[0])
    assert SPELLED_OUT in text
    assert "<img src=x>[blink]" in text
    assert "\x1b" not in text


def test_users_text_stays_text_in_html():
    tagger, clues = awkward_results()
    [game] = tagger.explain([[AWKWARD]])
    results = [game, *tagger.tag([[AWKWARD]]), Engine().label([[0.9, 0.1]], clues)]
    results.append(Engine().marginals([[0.9, 0.1]], clues))
    views = [(result._repr_html_(), 0) for result in results]
    for html, scripts in [*views, (explanation_page([game], AWKWARD), 1)]:
        page = Page(html)
        assert SPELLED_OUT in page.texts
        assert (page.count("img"), page.count("script")) == (0, scripts)


def test_a_notebook_shows_results():
    priors = [[0.8, 0.2], [0.001, 0.999]]
    labeling = Page(Engine().label(priors)._repr_html_()).texts
    assert labeling == ["Labeling of 2 fragments: score -0.22, proved best", "0", "1"]
    marginals = Page(Engine().marginals(priors, Clues(labels=["A", "B"]))._repr_html_()).texts
    assert marginals == ["Marginals, exact", "A", "B", "0", "0.80", "0.20", "1", "<0.01", ">0.99"]
    [tagged] = TableTagger(IOB2, TABLE).tag(["Ada Byron met"], confidence=True)
    assert "".join(Page(tagged._repr_html_()).texts) == "Ada Byron PER 0.57 met"


def test_a_large_result_is_cut_and_says_so():
    priors = np.full((5000, 40), 1 / 40)
    assert "first 1,000 of 5,000 fragments" in Engine().label(priors)._repr_html_()
    html = Engine().marginals(priors)._repr_html_()
    assert "first 200 of 5,000 fragments" in html
    assert "likeliest 30 of 40 labels" in html


def test_nested_spans_are_drawn_inside_their_parents():
    words = ["at", "Oslo", "Stock", "Exchange", "Paris"]
    spans = [(1, 4, "ORG"), (1, 2, "LOC"), (4, 5, "TEAM"), (4, 5, "LOC")]
    marks = [(*span, None) for span in spans]
    assert marked_text(words, marks) == "at [ORG [LOC Oslo] Stock Exchange] [TEAM [LOC Paris]]"
    assert marked_text(words[:3], marks) == "at [ORG [LOC Oslo] Stock]"
    tagged = Tagged(words, ["O"] * 5, [Span(kind, "", start, stop) for start, stop, kind in spans])
    shown = re.sub("</?(bdi|small|b|div)>| style=[^>]*", "", tagged._repr_html_())
    assert shown.replace("<span>", "[").replace("</span>", "]") == (
        "at [[Oslo LOC] Stock Exchange ORG] [[Paris LOC] TEAM]"
    )


def test_an_explanation_shows_the_spans_inside_its_squares(game):
    game.nested_spans = [(0, 3, "EVENT"), (2, 3, AWKWARD)]
    assert f"[EVENT Ada met [{SPELLED_OUT} Byron]] Byron" in printed(game)
    for html in (game._repr_html_(), explanation_page([game], "title")):
        assert f"Ada met Byron {SPELLED_OUT} EVENT Byron" in "".join(Page(html).texts)
