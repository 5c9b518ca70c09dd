"""What users of scikit-learn and sklearn-crfsuite expect of `Labeler`."""

from unittest import mock

import numpy as np
import pytest

from gugo_engine import InputError, Labeler
from made_up import entities

sklearn = pytest.importorskip("sklearn")

from sklearn.model_selection import GridSearchCV, GroupKFold  # noqa: E402

WORDS = [["Ada", "Lind", "left", "Oslo"], ["we", "met", "Ada", "Lind"]] * 20
GOLD = [["B-PER", "I-PER", "O", "B-LOC"], ["O", "O", "B-PER", "I-PER"]] * 20


def routed(labeler, **metadata):
    """The keywords of each call of `fit` and of `score` in a search."""
    calls = {"fit": [], "score": []}

    def spying(name):
        method = getattr(Labeler, name)

        def call(self, *args, **keywords):
            calls[name].append(keywords)
            return method(self, *args, **keywords)

        return mock.patch.object(Labeler, name, autospec=True, side_effect=call)

    with sklearn.config_context(enable_metadata_routing=True), spying("fit"), spying("score"):
        search = GridSearchCV(labeler, {"seed": [1]}, cv=GroupKFold(2), error_score="raise")
        search.fit(*entities(8), **metadata)
    return calls


def test_metadata_routing_gives_fit_and_score_their_groups():
    calls = routed(Labeler(None, long_range=False), groups=[0, 0, 0, 1, 1, 1, 1, 1])
    assert sorted(len(call["groups"]) for call in calls["fit"]) == [3, 5, 8]
    assert sorted(len(call["groups"]) for call in calls["score"]) == [3, 5]


def test_requests_can_be_changed_and_survive_cloning():
    labeler = Labeler(None, long_range=False).set_fit_request(sample_weight="trust", groups=False)
    calls = routed(labeler.set_score_request(groups=False), groups=[0, 1] * 4, trust=np.ones(8))
    assert [list(call) for call in calls["fit"]] == [["sample_weight"]] * 3
    assert calls["score"] == [{}, {}]
    with pytest.raises(InputError, match="fit takes no 'weight'"):
        labeler.set_fit_request(weight=True)


@pytest.mark.parametrize(
    "item", [lambda word: [f"w:{word}", "bias"], lambda word: {b"w": word.encode(), "bias": 1.0}]
)
def test_each_form_of_crfsuites_items_means_the_same(item):
    def probabilities(item):
        items = [list(map(item, words)) for words in WORDS]
        return Labeler(None).fit(items, GOLD).predict_proba(items[:2])

    wanted = probabilities(lambda word: {"w": word, "bias": 1})
    np.testing.assert_allclose(probabilities(item), wanted, atol=1e-4)


def test_crfsuites_attributes_hold_the_weights():
    labeler = Labeler(None)
    assert labeler.state_features_ is labeler.transition_features_ is labeler.attributes_ is None
    labeler.fit([[{"w": word} for word in words] for words in WORDS], GOLD)
    states = labeler.state_features_
    assert states["w:Oslo", "B-LOC"] > 0 < labeler.transition_features_["B-PER", "I-PER"]
    assert "w:Oslo" in labeler.attributes_ and labeler.num_attributes_ == len(labeler.attributes_)
    seen, unseen = (labeler.boards([[{"w": word}]])[0].scores[0] for word in ("Oslo", "Lima"))
    weights = [states.get(("w:Oslo", label), 0) for label in labeler.classes_]
    np.testing.assert_allclose(seen - unseen, weights, atol=1e-4)
    labeler.fit([[{"v": word} for word in words] for words in WORDS], GOLD)
    assert "w:Oslo" not in labeler.attributes_
