"""What a model reports, and what it gives away."""

import pickle

import pytest

from gugo_engine import FunctionTagger, Labeler, MMTag, Rules
from made_up import entities, stories

SECRETS = ["quill.zephyr@example.org", "078-05-1120"]


@pytest.mark.parametrize(
    "model", [Labeler(encoder=None), MMTag(encoder=None, rounds=1, simulations=2)], ids=repr
)
def test_what_one_sequence_holds_is_not_saved_as_text(model, tmp_path):
    fragments, labels, groups = stories(20)
    fragments[3], labels[3] = fragments[3] + 2 * SECRETS, labels[3] + 4 * ["O"]
    model.fit(fragments, labels, groups).save(tmp_path)
    saved = b"".join(path.read_bytes() for path in tmp_path.iterdir()) + pickle.dumps(model)
    for part in [*SECRETS, "quill.", "078-05", "-1120"]:
        assert part.encode() not in saved


def test_a_word_whose_text_is_withheld_is_still_known(tmp_path):
    fragments, labels = entities(60)
    fragments += [["so", "qzx", "so"], ["so", "wvk", "so"]]
    labels += [["O", "B-LOC", "O"], ["O", "O", "O"]]
    Labeler(encoder=None).fit(fragments, labels, sample_weight=[1] * 60 + [30] * 2).save(tmp_path)
    labeler = Labeler.load(tmp_path)
    assert labeler.predict(fragments[-2:]) == labels[-2:]
    assert not any("qzx" in clue.text for clue in labeler.mined_clues())
    assert any("qzx" in reason.text for reason in labeler.explain(["so qzx"])[0].squares[1].clues)


def test_n_best_sums_over_the_rest_of_the_document():
    tagger = FunctionTagger(lambda words: [[0.45, 0.55]], ["LOC", "PER"])
    rules = Rules.parse("[[same_word]]\nweight = 6")
    first, _ = tagger.tag([["Paris"], ["Paris"]], [0, 0], rules=rules, confidence=True, n_best=2)
    assert [each.probability for each in first.n_best] == pytest.approx([0.599, 0.401], abs=1e-3)
    assert first.probability == pytest.approx(first.confidences[0])
