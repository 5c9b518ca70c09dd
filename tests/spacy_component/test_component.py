"""The component in real spaCy pipelines, found by its entry point."""

import pickle
import shutil

import pytest

from gugo_engine import InfeasibleError, InputError, Labeler, ModelError
from made_up import entities

spacy = pytest.importorskip("spacy")

RULES = """
[[text]]
words = ["Zanzibar"]
label = "LOC"
weight = "always"

[[text]]
text_regex = 'No\\. \\d+'
label = "ID"
new_type = true
weight = "always"
"""


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    Labeler(encoder=None).fit(*entities(60)).save(folder)
    return str(folder)


def pipeline(model, *before, **config):
    nlp = spacy.blank("en")
    for name in before:
        nlp.add_pipe(name)
    nlp.add_pipe("gugo", config={"model": model, **config})
    return nlp


def ents(doc):
    return [(ent.text, ent.label_) for ent in doc.ents]


def test_it_labels_spacys_tokens_and_skips_white_space(model):
    nlp = pipeline(model)
    doc = nlp("  we met Bruno  Vale in\nPort Elm.")
    assert ents(doc) == [("Bruno  Vale", "PER"), ("Port Elm", "LOC")]
    assert doc.has_annotation("ENT_IOB", require_complete=True)
    assert ents(nlp("")) == ents(nlp(" \n")) == []
    assert not any("\n" in text for text, _ in ents(nlp("we met Bruno\n\nVale in Oslo .")))


def test_pipe_labels_a_batch_in_one_call(model, monkeypatch):
    nlp = pipeline(model, "sentencizer")
    texts = ["we met Ada in Oslo. Quito is cold, says Dov", "", "nobody came."] * 2
    expected = [ents(nlp(text)) for text in texts]
    assert expected[0] == [("Ada", "PER"), ("Oslo", "LOC"), ("Quito", "LOC"), ("Dov", "PER")]
    calls, tag = [], Labeler.tag
    monkeypatch.setattr(Labeler, "tag", lambda *a, **k: calls.append(a[2]) or tag(*a, **k))
    assert [ents(doc) for doc in nlp.pipe(texts, batch_size=3)] == expected
    assert calls == [[0, 0, 2]] * 2


def test_a_saved_pipeline_needs_neither_the_model_nor_the_rules_file(model, tmp_path):
    shutil.copytree(model, tmp_path / "own" / "model")
    (tmp_path / "own" / "rules.toml").write_text(RULES)
    nlp = pipeline(str(tmp_path / "own" / "model"), rules=str(tmp_path / "own" / "rules.toml"))
    nlp.to_disk(tmp_path / "saved")
    shutil.rmtree(tmp_path / "own")
    spacy.load(tmp_path / "saved").to_disk(tmp_path / "saved")
    for opened in spacy.load(tmp_path / "saved"), pickle.loads(pickle.dumps(nlp)):
        found = ents(opened("Zanzibar left Oslo today No. 12"))
        assert found == [("Zanzibar", "LOC"), ("Oslo", "LOC"), ("No. 12", "ID")]


@pytest.mark.parametrize(("overwrite", "kind"), [(True, "LOC"), (False, "CITY")])
def test_earlier_entities_are_replaced_or_kept(model, overwrite, kind):
    nlp = pipeline(model, "entity_ruler", overwrite_ents=overwrite)
    nlp.get_pipe("entity_ruler").add_patterns([{"label": "CITY", "pattern": "Oslo"}])
    assert ents(nlp("Ada left Oslo today")) == [("Ada", "PER"), ("Oslo", kind)]


def test_a_faulty_config_fails_as_the_component_is_added(model, tmp_path):
    pipeline(model, "sentencizer").to_disk(tmp_path / "saved")
    (tmp_path / "rules.toml").write_text(RULES.replace("LOC", "CITY"))
    for nlp in spacy.blank("en"), spacy.load(tmp_path / "saved"):
        with pytest.raises(ModelError, match="no such folder"):
            nlp.add_pipe("gugo", "a", config={"model": str(tmp_path / "gone")})
        with pytest.raises(InputError, match="CITY"):
            nlp.add_pipe("gugo", "b", config={"model": model, "rules": f"{tmp_path}/rules.toml"})


def test_it_names_its_labels_and_what_it_scores(model, tmp_path):
    (tmp_path / "rules.toml").write_text(RULES)
    nlp = pipeline(model, rules=str(tmp_path / "rules.toml"))
    nlp.initialize()
    nlp.to_disk(tmp_path / "saved")
    for each in nlp, spacy.load(tmp_path / "saved"):
        assert each.pipe_labels["gugo"] == each.meta["labels"]["gugo"] == ["ID", "LOC", "PER"]
        assert each.config["training"]["score_weights"]["ents_f"] == 1


def test_a_pipeline_survives_as_its_config_and_its_bytes(model, tmp_path):
    shutil.copytree(model, tmp_path / "model")
    nlp = pipeline(str(tmp_path / "model"), "sentencizer")
    config, meta, data = nlp.config, nlp.meta, nlp.to_bytes()
    shutil.rmtree(tmp_path / "model")
    again = type(nlp).from_config(config, meta=meta).from_bytes(data)
    assert ents(again("Ada left Oslo today")) == [("Ada", "PER"), ("Oslo", "LOC")]


def test_a_fault_goes_to_the_pipelines_error_handler(model, tmp_path):
    (tmp_path / "rules.toml").write_text("[[count]]\nlabel = 'O'\nat_least = 2")
    nlp, failed = pipeline(model, rules=str(tmp_path / "rules.toml")), []
    with pytest.raises(InfeasibleError):
        list(nlp.pipe(["Ada"]))
    nlp.set_error_handler(lambda name, _, docs, error: failed.append((name, docs[0].text)))
    assert [doc.text for doc in nlp.pipe(["Ada", "we met"], batch_size=1)] == ["we met"]
    assert failed == [("gugo", "Ada")]


def test_nested_spans_go_to_doc_spans_and_the_outer_ones_to_ents(tmp_path):
    words, spans = ["the", "Bank", "of", "Oslo", "shut"], [(1, 4, "ORG"), (3, 4, "LOC")]
    Labeler(None, long_range=False).fit([words] * 20, spans=[spans] * 20).save(tmp_path / "model")
    (tmp_path / "rules.toml").write_text("[[inside]]\ntype = 'LOC'\nof = 'ORG'")
    nlp = pipeline(str(tmp_path / "model"), rules=str(tmp_path / "rules.toml"), spans_key="sc")
    doc = nlp(" ".join(words))
    assert [(span.start, span.end, span.label_) for span in doc.spans["sc"]] == spans
    assert ents(doc) == [("Bank of Oslo", "ORG")] and nlp.pipe_labels["gugo"] == ["LOC", "ORG"]
