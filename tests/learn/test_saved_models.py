import errno
import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gugo_engine import Labeler, Rules
from gugo_engine.errors import InputError, ModelError
from gugo_engine.files.storage import (
    MANIFEST,
    WEIGHTS,
    check_destination,
    load_model,
    model_kind,
    save_model,
)
from made_up import entities, reports
from tiny_models import tiny_encoder

SAVED = Path(__file__).parent / "saved"
ENCODER = SAVED / "encoder"
FIXTURES = sorted(path.stem for path in SAVED.glob("*.json"))
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


def opened(folder, name):
    """The encoder is always ours, so no name that a test has spoiled reaches the hub."""
    return Labeler.load(folder, "cpu", encoder=ENCODER if name.endswith("-encoder") else None)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def model(tmp_path):
    return Path(shutil.copytree(SAVED / "v1-words", tmp_path / "model"))


@pytest.mark.parametrize(
    "name",
    [
        *(f"v1-{n}" for n in ("words", "texts", "encoder", "rules")),
        *(f"v2-{n}" for n in ("order", "links", "tuned-encoder")),
        *(f"v3-{n}" for n in ("vectors", "tuned", "nested")),
    ],
)
def test_a_model_from_any_release_gives_what_it_gave_then(name):
    """If this fails, mend the code: these files are never made again."""
    expected = json.loads((SAVED / f"{name}.json").read_text())
    labeler = opened(SAVED / name, name)
    given = expected["fragments"], expected.get("groups")
    assert labeler.predict(*given) == expected["labels"]
    if "spans" in expected:
        spans = [[[s.start, s.stop, s.type] for s in each.spans] for each in labeler.tag(*given)]
        assert spans == expected["spans"]
    found = np.log(np.concatenate(labeler.predict_proba(*given)) + 1e-12)
    np.testing.assert_allclose(found, expected["log_marginals"], atol=2e-3)


@pytest.mark.parametrize("name", FIXTURES)
def test_saving_and_loading_change_nothing(name, tmp_path):
    labeler = opened(SAVED / name, name)
    labeler.save(tmp_path / "new" / "model")
    again, sequences = Labeler.load(tmp_path / "new" / "model"), entities(3)[0]
    assert again.mined_clues() == labeler.mined_clues()
    assert np.array_equal(*(np.concatenate(m.predict_proba(sequences)) for m in (again, labeler)))


def test_rules_of_format_1_keep_their_meaning(tmp_path):
    expected = json.loads((SAVED / "v1-rules.json").read_text())
    fragments, labeler = expected["fragments"], Labeler.load(SAVED / "v1-rules")
    same = Rules.parse(json.loads((SAVED / "v1-rules" / MANIFEST).read_text())["config"]["rules"])
    assert labeler.rules != same and labeler.rules.text.count("exact = true") == 4
    assert labeler.predict(fragments, rules=same) == expected["labels"]
    assert labeler.tag(["we met Dr. left"])[0].labels[-1] == "B_PER"
    idle = Rules.parse('[[text]]\nwords = ["nowhere"]\nlabel = "O"\nweight = 1')
    for rules in labeler.rules, labeler.rules + idle, idle + labeler.rules:
        labeler.set_params(rules=rules).save(tmp_path)
        for again in Labeler.load(tmp_path), pickle.loads(pickle.dumps(labeler)):
            assert again.predict(fragments) == expected["labels"]
    assert labeler.set_params(rules=same).predict(fragments) != expected["labels"]


def test_rules_travel_with_the_model(tmp_path):
    text = '[[count]]\nlabel = "STEP"\nat_most = 0\n'
    (tmp_path / "rules.toml").write_text(text)
    Labeler(None, rules=tmp_path / "rules.toml", seed=3).fit(*reports(30)).save(tmp_path / "model")
    (tmp_path / "rules.toml").unlink()
    loaded = Labeler.load(tmp_path / "model")
    assert isinstance(loaded.rules, Rules) and (loaded.rules.text, loaded.seed) == (text, 3)
    assert "STEP" not in loaded.predict(reports(1)[0])[0]


def test_another_encoder_under_the_same_name_is_noticed(tmp_path):
    with pytest.raises(ModelError, match="not the encoder that this model was trained with"):
        Labeler.load(SAVED / "v1-encoder", encoder=tiny_encoder(tmp_path, seed=99))


def test_an_encoder_that_is_gone_or_not_wanted_is_named(tmp_path):
    with pytest.raises(ModelError, match=r"no such folder.*--encoder"):
        Labeler.load(SAVED / "v1-encoder", encoder=tmp_path / "gone")
    with pytest.raises(InputError, match="holds all that it needs"):
        Labeler.load(SAVED / "v1-words", encoder=ENCODER)


def test_code_that_comes_with_an_encoder_is_not_run(tmp_path):
    folder = Path(shutil.copytree(ENCODER, tmp_path / "encoder"))
    config = json.loads((folder / "config.json").read_text())
    config |= {"model_type": "own", "auto_map": {"AutoConfig": "own.C", "AutoModel": "own.M"}}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    with pytest.raises(ModelError, match="cannot load"):
        Labeler.load(SAVED / "v1-encoder", encoder=folder)
    assert not (tmp_path / "ran").exists()


def test_a_pickle_in_place_of_the_weights_is_not_run(model, tmp_path):
    (model / WEIGHTS).write_bytes(f"cos\nmkdir\n(V{(tmp_path / 'ran').as_posix()}\ntR.".encode())
    with pytest.raises(ModelError, match="damaged"):
        Labeler.load(model)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", [MANIFEST, WEIGHTS])
@pytest.mark.parametrize("share", [0, 0.5, 0.999, None])
def test_a_cut_off_or_missing_file_is_named(model, name, share):
    data = (model / name).read_bytes()
    (model / name).unlink()
    if share is not None:
        (model / name).write_bytes(data[: int(share * len(data))])
    with pytest.raises(ModelError, match=r"is damaged|is not a model"):
        Labeler.load(model)


def test_a_newer_format_or_another_kind_says_what_to_do(model):
    manifest = json.loads((model / MANIFEST).read_text())
    (model / MANIFEST).write_text(json.dumps(manifest | {"version": 4}))
    with pytest.raises(ModelError, match=r"format 4.*--upgrade"):
        Labeler.load(model)
    save_model(model, "mm-tag", {}, {})
    with pytest.raises(ModelError, match=r"MMTag\.load"):
        Labeler.load(model)


def test_windows_line_ends_do_no_harm(model):
    (model / MANIFEST).write_bytes((model / MANIFEST).read_bytes().replace(b"\n", b"\r\n"))
    assert Labeler.load(model).unit_ == "word"


def test_only_a_model_is_ever_replaced(model, tmp_path):
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / MANIFEST).write_text('{"format": "layers-model"}')
    (model / "notes.txt").write_text("mine")
    before = contents(model), contents(tmp_path / "other")
    for target in (model, tmp_path / "other", tmp_path, model / "notes.txt", model / "notes.txt/m"):
        with pytest.raises(InputError, match="choose another"):
            save_model(target, "gugo", {}, {})
    assert (contents(model), contents(tmp_path / "other")) == before
    assert model_kind(tmp_path / "other") is None and model_kind(model) == "gugo"


def test_a_place_that_cannot_be_written_is_refused_ahead(tmp_path, monkeypatch):
    check_destination(tmp_path / "new" / "model")
    assert not list(tmp_path.iterdir())
    monkeypatch.setattr(os, "mkdir", Mock(side_effect=OSError(errno.EROFS, "Read-only disk")))
    with pytest.raises(InputError, match=r"cannot save to .*Read-only disk"):
        check_destination(tmp_path / "model")


def test_a_volume_takes_a_model_though_its_parent_is_read_only(tmp_path, monkeypatch):
    volume, mkdir = tmp_path / "volume", os.mkdir
    volume.mkdir()

    def only_in_the_volume(path, *mode):
        if not os.path.exists(path) and volume not in Path(path).parents:
            raise OSError(errno.EROFS, "Read-only disk")
        mkdir(path, *mode)

    monkeypatch.setattr(os, "mkdir", only_in_the_volume)
    monkeypatch.setattr(os.path, "ismount", lambda path: path == volume)
    save_model(volume, "gugo", {}, {})
    assert model_kind(volume) == "gugo"


def save_in_a_child(model, preamble):
    program = f"""
import os, resource, signal, sys
import numpy as np
from gugo_engine.files.storage import save_model
{preamble}
save_model({str(model)!r}, "new", {{}}, {{"big": np.zeros(100_000)}})
"""
    return subprocess.run([sys.executable, "-B", "-c", program], capture_output=True, text=True)


@posix_only
def test_a_disk_that_takes_no_more_leaves_the_old_model(model):
    before = contents(model)
    done = save_in_a_child(model, "resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))")
    assert "ModelError: cannot save to" in done.stderr
    assert contents(model) == before and list(model.parent.iterdir()) == [model]


@posix_only
@pytest.mark.parametrize("moment", ["model.json'", "weights.safetensors', 'r", "shutil.rmtree"])
def test_a_kill_while_saving_leaves_one_whole_model(model, moment):
    """Killed between the two files, before the swap, and after it."""
    hook = f"""
def kill(event, arguments):
    seen = event + repr([str(argument) for argument in arguments[:2]])
    if ".tmp" in seen and {moment!r} in seen:
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(kill)"""
    assert save_in_a_child(model, hook).returncode == -signal.SIGKILL
    assert load_model(model)[0] == ("new" if moment == "shutil.rmtree" else "gugo")


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=4,
)


def spoil_config(data, node):
    key = data.draw(st.sampled_from(sorted(node) if isinstance(node, dict) else range(len(node))))
    if isinstance(node[key], dict | list) and node[key] and data.draw(st.booleans()):
        spoil_config(data, node[key])
    elif data.draw(st.booleans()):
        del node[key]
    else:
        node[key] = data.draw(JSON)


def spoil_array(data, arrays):
    name = data.draw(st.sampled_from(sorted(arrays)))
    array = arrays.pop(name).copy()
    if array.size and data.draw(st.booleans()):
        odd = [-1, 0, 7, 2**31 - 1] + [np.nan, -np.inf, 3e38, 1e-40] * (array.dtype.kind == "f")
        array.flat[data.draw(st.integers(0, array.size - 1))] = np.array(
            data.draw(st.sampled_from(odd))
        ).astype(array.dtype)
        arrays[name] = array
        return
    shapes = [array[:-1], array[:0], array[None], array.T, array.sum(), array[::-1]]
    change = data.draw(st.sampled_from([None, *shapes, array > 0, array.astype(np.int64)]))
    if change is not None:
        arrays[name] = change


@settings(deadline=None)
@given(st.sampled_from(FIXTURES), st.data())
def test_fuzz_any_changed_byte_is_noticed_or_harmless(name, data):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(SAVED / name, Path(scratch) / "model"))
        path = folder / data.draw(st.sampled_from([MANIFEST, WEIGHTS]))
        raw = path.read_bytes()
        at = data.draw(st.integers(0, len(raw) - 1))
        path.write_bytes(raw[:at] + data.draw(st.binary(max_size=3)) + raw[at + 1 :])
        try:
            kind, config, _ = load_model(folder)
        except ModelError:
            return
        assert (kind, config) == load_model(SAVED / name)[:2]
        assert contents(folder)[WEIGHTS] == contents(SAVED / name)[WEIGHTS]


@settings(deadline=None)
@given(st.sampled_from(FIXTURES), st.data())
@pytest.mark.slow
def test_fuzz_nonsense_under_a_valid_checksum_is_refused_or_works(name, data):
    kind, config, arrays = load_model(SAVED / name)
    if data.draw(st.booleans()):
        spoil_config(data, config)
    else:
        spoil_array(data, arrays)
    with tempfile.TemporaryDirectory() as folder:
        save_model(folder, kind, config, arrays)
        try:
            labeler = opened(folder, name)
        except ModelError as error:
            assert "\n" not in str(error)
            return
    keys = dict.fromkeys(labeler.feature_keys_, "")
    assert (
        len(labeler.predict([[keys | {"text": word} for word in ("we", "met", "Ada", ".")]])[0])
        == 4
    )
    assert len(labeler.mined_clues(5)) <= 5


@pytest.mark.parametrize(
    ("kind", "mend"),
    [("mm-tag", "MMTag.load"), ("pretrained", "PretrainedTagger.load"), ("later", "upgrade")],
)
def test_a_model_of_another_kind_names_what_opens_it(tmp_path, kind, mend):
    save_model(tmp_path / "other", kind, {}, {})
    with pytest.raises(ModelError, match=f"of kind '{kind}', not 'gugo': .*{mend}"):
        Labeler.load(tmp_path / "other")
