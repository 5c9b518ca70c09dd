"""What tuning needs of a rule: its count on a labeling, and a weight that it can be given."""

import itertools

import numpy as np
import pytest

from gugo_engine import InputError, Rules, score
from table_tagger import IOB2, TableTagger

WORDS = ["New", "York", "New"]
BREAKING = ["B-LOC", "B-LOC", "B-PER"]
# Each rule, and how often BREAKING goes against it.
RULES = {
    "[[text]]\nwords = ['New York']\nlabel = 'LOC'": 1,
    "[[pattern]]\nlabels = ['O']\nat = 'end'": 1,
    "[[count]]\nlabel = 'B-*'\nat_most = 1": 2,
    "[[same_word]]": 1,
    "[[grammar]]\npattern = '<LOC> O'": 1,
    "[[span]]\ntype = 'LOC'\nregex = 'New York'": 2,
    "[[span]]\ntype = 'LOC'\nmin_length = 2": 2,
    "[[before]]\nfirst = 'PER'\nthen = 'LOC'": 1,
    "[[requires]]\nif = 'PER'\nthen = 'LOC'": 0,
    "[[excludes]]\nlabels = ['PER', 'LOC']": 1,
}
LABELINGS = list(itertools.product(range(5), repeat=3))


def scores(rules):
    clues = rules.clues(WORDS, IOB2)
    return np.array([score(np.zeros((3, 5)), clues, y, logits=True) for y in LABELINGS])


@pytest.mark.parametrize("text", RULES)
def test_a_learned_weight_multiplies_the_count_and_is_saved(text):
    rules = Rules.parse(f"{text}\nweight = 'learn'")
    (rule,) = rules
    counts = rule.counts(WORDS, tuple(IOB2), LABELINGS)
    assert counts.any()
    assert scores(Rules.parse(f"{text}\nweight = 0.75")) == pytest.approx(0.75 * counts)
    for weight in (0.75, max(rule.least_weight, -2)):
        rules = rules.with_weights({rule: weight})
        assert scores(rules) == pytest.approx(weight * counts)
        assert scores(Rules.parse(rules.text)) == pytest.approx(weight * counts)


@pytest.mark.parametrize("weight", ["2", "'always'", "'learn'"])
@pytest.mark.parametrize("text", RULES)
def test_breaches(text, weight):
    (rule,) = Rules.parse(f"{text}\nweight = {weight}")
    labeling = [IOB2.index(label) for label in BREAKING]
    assert rule.breaches(WORDS, tuple(IOB2), [labeling]).tolist() == [RULES[text]]


LEARN = "[[excludes]]\nlabels = ['PER', 'LOC']\nweight = 'learn'"


def test_an_untuned_rule_is_an_error_that_gives_the_mend():
    Rules.parse(LEARN).check(IOB2)
    with pytest.raises(InputError, match=r"line 1: .* has not been learned; run `gugo tune`"):
        TableTagger(IOB2).predict([WORDS], rules=Rules.parse(LEARN))


def test_a_cost_cannot_be_learned_below_0():
    rules = Rules.parse(LEARN)
    with pytest.raises(InputError, match="out of range"):
        rules.with_weights(dict.fromkeys(rules, -1))


def test_joined_files_keep_their_weights_and_count_once():
    untuned, other = Rules.parse(LEARN), Rules.parse("[excludes]\nlabels = ['O', 'LOC']")
    tuned = untuned.with_weights(dict.fromkeys(untuned, 3))
    for joined in (tuned + other + untuned, untuned + (tuned + other)):
        for rules in (joined, Rules.parse(joined.text)):
            assert [rule.weight for rule in rules] == [3, np.inf]


SAVED = r"""
[[text]]
file = "a.txt"
label = "LOC"
weight = "learn"

[[saved]]
file = "a.txt"
phrases = "Oslo\nZürich"

[[saved]]
rule = "text-3fe553b715a3d6f7"
weight = 1.25
"""


def test_a_weight_that_a_model_saved_still_finds_its_rule():
    """Never regenerate SAVED: models hold such text."""
    assert [(rule.tuned, rule.weight) for rule in Rules.parse(SAVED)] == [(True, 1.25)]
