import copy
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gugo_engine.errors import InputError, ModelError
from gugo_engine.files.storage import WEIGHTS, load_model, save_model
from gugo_engine.mm_tag import MMTag

pytest.importorskip("torch")

# Saved by release 0.1.0, with what that release answered. Never save these again: add new ones.
FIXTURES = Path(__file__).parent / "fixtures"
MODEL = FIXTURES / "0.1.0-default"


@pytest.mark.parametrize("name", ["0.1.0-default", "0.1.0-paper"])
def test_a_model_of_an_old_release_gives_its_old_answers(name, tmp_path):
    expected = json.loads((FIXTURES / f"{name}.json").read_text(encoding="utf-8"))
    MMTag.load(FIXTURES / name).save(tmp_path)
    for tagger in MMTag.load(FIXTURES / name), MMTag.load(tmp_path):
        assert tagger.predict(expected["fragments"]) == expected["labels"]
        values = np.concatenate([game.values for game in tagger.play(expected["fragments"])])
        assert values == pytest.approx(expected["values"], abs=1e-4)


def test_a_cut_off_file_and_another_kind_are_named(tmp_path):
    shutil.copytree(MODEL, tmp_path / "cut")
    (tmp_path / "cut" / WEIGHTS).write_bytes((MODEL / WEIGHTS).read_bytes()[:-9])
    with pytest.raises(ModelError, match="cut off"):
        MMTag.load(tmp_path / "cut")
    save_model(tmp_path / "other", "gugo", {}, {})
    with pytest.raises(ModelError, match=r"Labeler\.load"):
        MMTag.load(tmp_path / "other")


def test_an_encoder_is_not_silently_ignored():
    with pytest.raises(InputError, match="trained with none"):
        MMTag.load(MODEL, encoder="some/encoder")


def places(config):
    for key, value in config.items():
        yield (key,)
        if isinstance(value, dict):
            yield from ((key, inner) for inner in value)
        elif isinstance(value, list):
            yield key, 0


def refused_or_works(folder, config, arrays):
    """The checksum is right, so the loader's own checks are all that stand in the way."""
    save_model(folder, "mm-tag", config, arrays)
    try:
        tagger = MMTag.load(folder)
    except ModelError:
        return False
    (labels,) = tagger.predict([["Ada", "left", "Oslo"]])
    assert len(labels) == 3 and all(isinstance(label, str) for label in labels)
    return True


_, CONFIG, ARRAYS = load_model(MODEL)
MISSING = object()
JUNK = st.sampled_from(
    [MISSING, None, True, -1, 0, 3, 2**31 - 1, 10**400, 0.5, float("nan"), "", "O", [], [[]], {}]
)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.sampled_from(list(places(CONFIG))), JUNK)
@pytest.mark.slow
def test_a_fuzzed_config_is_refused_or_works(tmp_path_factory, place, junk):
    config = copy.deepcopy(CONFIG)
    holder = config if len(place) == 1 else config[place[0]]
    if junk is MISSING:
        del holder[place[-1]]
    else:
        holder[place[-1]] = junk
    refused_or_works(tmp_path_factory.getbasetemp() / "fuzzed-mm-tag", config, ARRAYS)


@pytest.mark.parametrize(
    "damage",
    [
        lambda array: array * np.nan,
        lambda array: array + np.float32(1e30),
        lambda array: array.astype(np.int8),
        lambda array: np.stack([array, array]),
        lambda array: np.ravel(array)[:0],
    ],
)
def test_each_damaged_array_is_refused(tmp_path, damage):
    assert refused_or_works(tmp_path, CONFIG, ARRAYS)
    for name, array in ARRAYS.items():
        assert not refused_or_works(tmp_path, CONFIG, ARRAYS | {name: damage(array)}), name
