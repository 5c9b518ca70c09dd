"""Transformers models as taggers: a tiny one whose answers are known, and a real one."""

import pickle

import numpy as np
import pytest

from gugo_engine import InputError, ModelError, PretrainedTagger, Rules
from gugo_engine.text.spans import spans
from table_tagger import IOB2
from tiny_models import spelling_model, tiny_config, tiny_encoder, tiny_tokenizer

pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")


@pytest.fixture(scope="module")
def tagger(tmp_path_factory):
    letters = {"x": 1, "y": 2, "z": 3, "##z": 3}
    return PretrainedTagger(spelling_model(tmp_path_factory.mktemp("model"), IOB2, letters))


def test_a_word_takes_the_label_of_its_first_subword(tagger):
    found = tagger.predict([["azz", "xzz", "yz", "z"], []])
    assert found == [["O", "B-PER", "I-PER", "B-LOC"], []]


def test_the_scheme_mends_what_argmax_breaks(tagger):
    words = [["a", "y", "y", "y"]]
    assert tagger.predict(words, search="argmax") == [["O", "I-PER", "I-PER", "I-PER"]]
    [labels] = tagger.predict(words)
    assert labels[-2:] == ["I-PER", "I-PER"]
    assert spans(labels, "iob2", strict=True) == spans(labels)
    [ban] = tagger.explain(words)[0].overturned[0].avoided
    assert ban.text == "not a valid iob2 span"


@pytest.mark.parametrize("window", [1, 9, 10_000])
def test_spans_stay_whole_across_the_seams_of_a_long_text(tagger, window):
    text = "ab xa yb yc, " * 150
    [tagged] = PretrainedTagger(tagger.name, window=window).tag([text])
    assert len(tagged.labels) == 750
    found = [(span.start_char, span.text) for span in tagged.spans]
    assert found == [(13 * i + 3, "xa yb yc") for i in range(150)]


def test_words_that_the_tokenizer_drops_get_labels(tagger):
    [labels] = tagger.predict([["\u200b", "x", "\u00ad", "", "\ufeff", "z"]])
    assert labels == ["O", "B-PER", "O", "O", "O", "B-LOC"]


def test_a_feature_dict_is_read_by_its_text(tagger):
    assert tagger.predict([[{"text": "x", "pos": "NN"}]]) == [["B-PER"]]
    with pytest.raises(InputError, match="'word': 'x'} has none"):
        tagger.predict([[{"word": "x"}]])


def test_a_pickle_holds_the_name_and_rules_but_no_weights(tagger):
    rules = Rules.parse("[[text]]\nwords = ['x']\nlabel = 'LOC'\nweight = 'always'")
    saved = pickle.dumps(PretrainedTagger(tagger.name, rules=rules))
    assert b"torch" not in saved
    assert pickle.loads(saved).predict([["a", "x"]]) == [["O", "B-LOC"]]


@pytest.mark.parametrize(
    ("labels", "capitals", "scheme"),
    [
        (["O", "B-X", "I-X"], 1, "iob2"),
        (["O", "B-X", "I-X"], 2, "iob1"),
        (["O", "B-X", "I-X"], 0, "iob2"),
        (["O", "B", "I"], 1, "iob2"),
        (["O", "B-X", "I-X", "I-Y"], 0, "iob1"),
        (["O", "B-X", "I-X", "E-X", "S-X"], 1, "bioes"),
        (["O", "B_X", "M_X", "E_X", "S_X"], 1, "bioes"),
        (["O", "B-X", "I-X", "L-X", "U-X"], 1, "bilou"),
        (["O", "B-X", "I-X", "[PAD]", "X"], 1, "iob2"),
        (["O", "I-X"], 1, "io"),
        (["O", "X"], 1, "io"),
        (["NOUN", "VERB", "S", "E"], 1, "none"),
    ],
)
def test_the_scheme_is_detected(tmp_path, labels, capitals, scheme):
    tagger = PretrainedTagger(spelling_model(tmp_path, labels, {"w": capitals, "f": capitals}))
    assert tagger.scheme == scheme
    [tagged] = tagger.tag(["a w w a"])
    if scheme == "none":
        assert tagged.spans is None
    elif capitals:
        assert (tagged.spans[0].start, tagged.spans[-1].stop) == (1, 3)


def test_names_and_scheme_can_be_given(tmp_path):
    folder = spelling_model(tmp_path, ["LABEL_0", "LABEL_1", "LABEL_2"], {"y": 2})
    assert PretrainedTagger(folder).predict([["y"]]) == [["LABEL_2"]]
    named = PretrainedTagger(folder, labels=["O", "B-X", "I-X"], scheme="iob1")
    assert named.predict([["y"]]) == [["I-X"]]
    for options, message in [
        ({"labels": ["O", "X"]}, "give 3 names"),
        ({"labels": ["O", "X", "X"]}, "two outputs are called 'X'"),
        ({"scheme": "iob"}, "not one of iob1"),
        ({"scheme": "iob2"}, "needs labels such as B-PER"),
        ({"rules": Rules.parse("[[count]]\nlabel = 'PER'\nat_most = 1")}, "called 'PER'"),
    ]:
        with pytest.raises(InputError, match=message):
            PretrainedTagger(folder, **options)


def test_a_model_with_no_head_for_words_is_refused(tmp_path):
    tiny_encoder(tmp_path / "bare")
    tiny_tokenizer(tmp_path / "sentiment")
    transformers.BertForSequenceClassification(tiny_config()).save_pretrained(
        tmp_path / "sentiment"
    )
    for name in ("bare", "sentiment"):
        with pytest.raises(ModelError, match="not trained to label words"):
            PretrainedTagger(tmp_path / name)


@pytest.fixture(scope="module")
def bert():
    return PretrainedTagger("dslim/bert-base-NER")


@pytest.mark.hub
def test_bert_follows_iob2_and_its_priors_are_the_models_own(bert):
    assert bert.scheme == "iob2"
    words = ["Rachmaninoff", "left", "Petrograd", "for", "New", "York", "."]
    encoded = transformers.AutoTokenizer.from_pretrained(bert.name)(
        words, is_split_into_words=True, return_tensors="pt"
    )
    model = transformers.AutoModelForTokenClassification.from_pretrained(bert.name)
    firsts = [encoded.word_ids().index(word) for word in range(len(words))]
    expected = model(**encoded).logits[0, firsts].softmax(-1).detach().numpy()
    np.testing.assert_allclose(bert.boards([words])[0].priors, expected, atol=1e-5)
    assert bert.predict([words]) == [["B-PER", "O", "B-LOC", "O", "B-LOC", "I-LOC", "O"]]


@pytest.mark.hub
def test_bert_labels_two_thousand_words_with_no_malformed_span(bert):
    text = (
        "After the war, Alan Turing moved to London and took a post with the National Physical "
        "Laboratory, where he drew up the plans for a computer that could store its own programs. "
        "The work went slowly, and he soon left for Manchester. He ran long distances in his spare "
        "time, and he wrote about whether a machine could ever be said to think.\n"
    ) * 33
    assert len(text.split()) >= 2000
    [tagged] = bert.tag([text], rules=Rules.parse("[[same_word]]\nregex = '^[A-Z]'\nweight = 2"))
    assert len(tagged.labels) == len(tagged.offsets) >= 2000
    assert spans(tagged.labels, "iob2", strict=True) == spans(tagged.labels)
    assert all(text[span.start_char : span.stop_char] == span.text for span in tagged.spans)
    assert sum((span.type, span.text) == ("PER", "Alan Turing") for span in tagged.spans) == 33


@pytest.mark.hub
def test_bert_reads_raw_text_as_people_type_it(bert):
    firms = Rules.parse("[[text]]\nwords = ['Microsoft', 'Activision']\nlabel = 'ORG'\nweight = 20")
    texts = {
        "He plays J. Robert Fenn, a doctor.": {"PER": ["J. Robert Fenn"]},
        "Thanks, Maria\n\nTom will call you.": {"PER": ["Maria", "Tom"]},
        "the Microsoft-Activision deal": {"ORG": ["Microsoft", "Activision"]},
    }
    assert [tagged.fields for tagged in bert.tag(list(texts), rules=firms)] == list(texts.values())


@pytest.mark.hub
def test_a_hub_model_knows_its_commit_and_a_folder_has_none(bert, tagger):
    assert (len(bert._hub_commit), tagger._hub_commit) == (40, None)
