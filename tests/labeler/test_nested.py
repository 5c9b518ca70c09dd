"""Spans inside spans, from training to saved models."""

import pickle
import random

import pytest

from gugo_engine import InfeasibleError, InputError, Labeler, Rules

CITIES = ["Oslo", "Lima", "Pune", "Cork"]
TEXT = "we saw the Bank of Lima Club in Oslo"
SPANS = [("team", "Bank of Lima Club", None), ("firm", "Bank of Lima", 0), ("city", "Lima", 1)]


def made_up(count, seed=0):
    rng, sequences, spans = random.Random(seed), [], []
    for _ in range(count):
        words, own = ["we", rng.choice(["saw", "met"]), "the"], []
        match rng.randrange(3):
            case 0:
                words += ["Bank", "of", rng.choice(CITIES), "Club"]
                own += [(5, 6, "city"), (3, 7, "team"), (3, 6, "firm")]
            case 1:
                words += [rng.choice(CITIES), "side"]
                own += [(3, 4, "team"), (3, 4, "city")]
            case 2:
                words += ["Red", "Club"]
                own += [(3, 5, "team")]
        sequences.append([*words, "in", rng.choice(CITIES)])
        spans.append([*own, (len(words) + 1, len(words) + 2, "city")])
    return sequences, spans


def shown(tagged):
    return [(span.type, span.text, span.parent) for span in tagged.spans]


@pytest.fixture(scope="module")
def labeler():
    sequences, spans = made_up(60)
    return Labeler(None).fit(sequences, spans=spans, dev=made_up(10, 1))


def test_every_depth_is_found_outer_first(labeler):
    (tagged,) = labeler.tag([TEXT])
    assert shown(tagged) == [*SPANS, ("city", "Oslo", None)]
    assert tagged.labels[3:7] == ["B-team", "I-team", "I-team", "I-team"]
    assert [TEXT[s.start_char : s.stop_char] for s in tagged.spans] == [
        s.text for s in tagged.spans
    ]
    assert tagged.fields["city"] == ["Lima", "Oslo"]
    assert tagged.to_dict()["spans"][2]["parent"] == 1


def test_an_explanation_shows_every_depth(labeler):
    (explanation,) = labeler.explain([TEXT])
    assert explanation.nested_spans[:3] == [(3, 7, "team"), (3, 6, "firm"), (5, 6, "city")]


def test_one_extent_may_carry_two_types(labeler):
    (tagged,) = labeler.tag([["we", "met", "the", "Pune", "side", "in", "Cork"]])
    assert shown(tagged)[:2] == [("team", "Pune", None), ("city", "Pune", 0)]


def test_inner_spans_never_leave_their_outer_ones(labeler):
    rng, words = random.Random(0), [*CITIES, "Bank", "of", "Club", "the", "side", "in"]
    results = labeler.tag([rng.choices(words, k=rng.randrange(12)) for _ in range(200)])
    pairs = [(t.spans[s.parent], s) for t in results for s in t.spans if s.parent is not None]
    assert len(pairs) > 20
    assert all(outer.start <= inner.start < inner.stop <= outer.stop for outer, inner in pairs)


def test_the_outer_layer_is_a_flat_models(labeler):
    sequences, spans = made_up(60)
    outer = [[s for s in own if s[2] == "team" or s is own[-1]] for own in spans]
    flat = Labeler(None).fit(sequences, spans=outer)
    nested = Labeler(None).fit(sequences, spans=spans)
    assert shown(flat.tag([TEXT])[0]) == [SPANS[0], ("city", "Oslo", None)]
    assert (flat.predict_proba(sequences)[0] == nested.predict_proba(sequences)[0]).all()


def test_an_inner_span_is_no_surer_than_its_parent(labeler):
    (tagged,) = labeler.tag([TEXT], confidence=True, n_best=3)
    team, firm, city, _ = (span.confidence for span in tagged.spans)
    assert 0.5 < tagged.probability < city < firm < team < 1
    assert shown(tagged.n_best[0]) == shown(tagged)
    assert tagged.n_best[0].probability == pytest.approx(tagged.probability)
    assert sum(each.probability for each in tagged.n_best) < 1


def test_span_rules_and_containment_hold_at_every_depth(labeler):
    def under(rules):
        return shown(labeler.tag([TEXT], rules=Rules.parse(rules))[0])

    assert ("city", "Lima", 1) not in under("[[span]]\ntype = 'city'\nregex = 'Oslo'")
    assert all(
        len(s[1].split()) < 3
        for s in under("[[span]]\ntype = 'firm'\nmax_length = 2")
        if s[0] == "firm"
    )
    found = under("[[inside]]\ntype = 'city'\nof = 'firm'")
    assert [span for span in found if span[0] == "city"] == [("city", "Lima", 1)]
    with pytest.raises(InputError, match="always nested"):
        under("[[count]]\nlabel = 'firm'\nat_most = 1")
    with pytest.raises(InfeasibleError):
        under("[[inside]]\ntype = 'city'\nof = 'firm'\n[[count]]\nlabel = 'city'\nat_least = 1")


def test_a_nested_model_is_saved_and_pickled_whole(labeler, tmp_path):
    labeler.save(tmp_path / "model")
    expected = labeler.tag([TEXT], confidence=True)
    assert Labeler.load(tmp_path / "model").tag([TEXT], confidence=True) == expected
    assert pickle.loads(pickle.dumps(labeler)).tag([TEXT], confidence=True) == expected


def test_a_models_own_rules_may_name_inner_types(tmp_path):
    sequences, spans = made_up(30)
    rules = Rules.parse("[[inside]]\ntype = 'firm'\nof = 'team'")
    Labeler(None, rules=rules).fit(sequences, spans=spans).save(tmp_path / "model")
    assert shown(Labeler.load(tmp_path / "model").tag([TEXT])[0])[:3] == SPANS


def test_training_on_flat_labels_again_forgets_the_inner_model():
    sequences, spans = made_up(20)
    labeler = Labeler(None).fit(sequences, spans=spans)
    labeler.fit(sequences, labeler.predict(sequences))
    assert {span.parent for span in labeler.tag([TEXT])[0].spans} == {None}


def test_spans_that_cross_are_counted_and_named():
    sequences, spans = made_up(12)
    spans[4] = [(0, 3, "team"), (2, 4, "firm")]
    with pytest.warns(UserWarning, match=r"1 in all: \(2, 4, 'firm'\) in spans\[4\]"):
        Labeler(None).fit(sequences, spans=spans)


@pytest.mark.parametrize("span", [(2, 1, "a"), (0, 9, "a"), (-1, 1, "a"), (0, 1), (0, 1, 5), "B-a"])
def test_a_bad_span_is_named(span):
    with pytest.raises(InputError, match=r"spans\[1\] holds"):
        Labeler(None).fit([["a"], ["b", "c"]], spans=[[], [span]])


def test_labels_beside_spans_must_be_their_outer_layer():
    with pytest.raises(InputError, match=r"labels\[0\] does not mark"):
        Labeler(None).fit([["a", "b"]], [["O", "B-x"]], spans=[[(0, 1, "x")]])
