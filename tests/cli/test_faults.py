import json
import os
import re
import shutil
import signal
import subprocess
import time

import pytest

from gugo_engine.jobs.models import is_transformers_model

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals, limits and terminals")

LINE = json.dumps({"fragments": ["Ann", "lives", "in", "Oslo", "."]}).encode() + b"\n"


@pytest.fixture
def here(tmp_path, monkeypatch, model, files):
    """A working folder with a model, good files and bad ones."""
    monkeypatch.chdir(tmp_path)
    for name in ("model", "cut"):
        shutil.copytree(model, name)
    shutil.copy(files / "test.conll", "good.conll")
    os.truncate("cut/weights.safetensors", 100)
    os.mkdir("photos")
    contents = {
        "photos/cat.jpg": "cat",
        "empty.conll": "\n",
        "words.txt": "Ann\nBo\n",
        "ragged.conll": "a O\nb c O\nd O\n",
        "broken.toml": "[[text",
        "unknown.toml": '[[text]]\nwords = ["a"]\nlabel = "B-DOG"\nweight = 1\n',
        "never.toml": '[[count]]\nlabel = "B-PER"\nat_least = 99\n',
        "old.jsonl": "old",
    }
    for name, content in contents.items():
        (tmp_path / name).write_text(content)
    return tmp_path


def beyond_reading(errors):
    """Standard error without its line on how the input was read."""
    return re.sub(rb"\Agugo: read .*\n", b"", errors)


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train empty.conll --out new", "empty.conll holds no sequences"),
        ("train words.txt --out new", "words.txt has no labels"),
        ("train absent.conll --out new", "absent.conll: No such file"),
        ("train good.conll --dev ragged.conll --out model", "ragged.conll, line 2"),
        ("train good.conll --out photos", "photos is not a model"),
        ("train good.conll --out good.conll", "is a file"),
        ("train good.conll --out new --encoder none --rules unknown.toml", "B-DOG"),
        ("train good.conll --out new --no-warm-start", "--no-warm-start applies only"),
        ("train good.conll --out new --method mm-tag --rules never.toml", "--rules applies only"),
        ("label absent good.conll", "absent: no such folder"),
        ("label photos good.conll", "photos is not a model"),
        ("label cut good.conll", "damaged"),
        ("label good.conll good.conll", "a model is a folder"),
        ("label model good.conll absent.conll", "absent.conll: No such file"),
        ("label model photos", "photos is a folder"),
        ("label model good.conll --out good.conll", "would replace the input"),
        ("label model good.conll --out photos", "photos is a folder"),
        ("label model good.conll --out old.jsonl/a", "old.jsonl"),
        ("label model good.conll ragged.conll --part-size 1 --out old.jsonl", "line 2"),
        ("label model good.conll --rules broken.toml", "broken.toml: not valid TOML"),
        ("label model good.conll --rules never.toml --out old.jsonl", "no labeling"),
        ("label model good.conll --workers 2 --scheduler tcp://127.0.0.1:1", "its own workers"),
        ("label good.conll model", "the model comes first"),
        ("label model good.conll --out model/model.json", "would replace part of the model"),
        ("label model good.conll --rules never.toml --out never.toml", "would replace the rules"),
        ("explain model good.conll --html model/weights.safetensors", "part of the model"),
        ("explain model good.conll --rules never.toml --html never.toml", "replace the rules"),
        ("explain model photos", "photos is a folder"),
        ("label model good.conll --spans --out new.csv", "--spans needs JSON Lines"),
        ("label model good.conll --window 9", "--window is for transformers taggers"),
        ("label model good.conll --label-names A,B", "--label-names is for transformers"),
        ("label model good.conll --device banana", "--device banana"),
        ("train good.conll --out new --encoder none --device banana", "--device banana"),
        ("train - --dev - --out new", "standard input can be read only once"),
        ("evaluate model -", "standard input holds no sequences"),
        ("evaluate model words.txt", "has no labels"),
        ("evaluate model good.conll --encoding klingon", "klingon"),
        ("clues cut", "damaged"),
        ("label model good.conll --n-best 2 --out new.csv", "--n-best needs JSON Lines"),
        ("label model good.conll --batch-size 2", "--batch-size is for transformers"),
        ("evaluate model good.conll --rules never.toml", "good.conll, line 3: no labeling"),
        ("explain model good.conll --rules never.toml", "good.conll, line 3: no labeling"),
        ("train good.conll --out new --method mm-tag --no-long-range", "--no-long-range applies"),
        ("tune model good.conll --out photos", "photos is not a model"),
        ("tune model words.txt --out new", "has no labels"),
        ("bench model good.conll --plot new.gif", "must end in one of .png"),
        ("bench model good.conll --seconds 0", "not a number above 0"),
        ("bench model good.conll --rules never.toml", "no labeling"),
        ("clues model --label B-DOG", "'B-DOG' is not one of"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(refused, here, command, message):
    before = snapshot(here)
    assert message in refused(*command.split())
    assert snapshot(here) == before


def test_a_mistyped_folder_is_not_sought_on_the_hub(here):
    assert is_transformers_model("owner/tagger")
    assert not any(map(is_transformers_model, ["photos/tagger", "./tagger", "tagger", "model"]))


def test_unknown_labels_are_noted(gugo, model):
    [note] = gugo("evaluate", model, "-", "--encoding", "cp1252", input=b"caf\xe9 B-FOOD\n").notes
    assert "'B-FOOD'" in note


def test_a_device_that_nothing_runs_on_is_noted(gugo, model):
    result = gugo("label", model, "-", "--device", "cuda:1", input=LINE)
    assert len(result.rows()) == 1
    assert result.notes == ["gugo: note: --device cuda:1 is not used: the model has no encoder"]


def test_labels_are_not_markup(gugo, tmp_path):
    labels = ["[/bold]:smile:", "\x1b[2Jx"]
    data = (json.dumps({"fragments": ["a", "b"], "labels": labels}) + "\n") * 30
    gugo("train", "-", "--out", tmp_path, "--encoder", "none", input=data)
    for shown in (gugo("evaluate", tmp_path, "-", input=data), gugo("clues", tmp_path)):
        assert "[/bold]:smile:" in shown.stdout and "\\x1b[2Jx" in shown.stdout
        assert "\x1b" not in shown.output


@posix
def test_a_terminal_gets_a_progress_bar_and_no_escape_codes_from_the_text(start, model, tmp_path):
    import pty

    (tmp_path / "in.jsonl").write_text(json.dumps(["\x1b]0;title\x07"]))
    for stream, expected in (("stdout", b"\\x1b]0;title\\x07\t"), ("stderr", b"labeling")):
        ours, theirs = pty.openpty()
        environment = os.environ | {"TERM": "xterm"}
        arguments = ["label", model, tmp_path / "in.jsonl", "--format", "conll"]
        assert start(*arguments, env=environment, **{stream: theirs}).wait() == 0
        shown = os.read(ours, 65536)
        os.close(ours), os.close(theirs)
        assert expected in shown and b"\x1b]0" not in shown


def test_output_is_utf8_in_any_locale(start, model, files):
    environment = os.environ | {"PYTHONIOENCODING": "ascii", "LC_ALL": "C"}
    output, errors = start("label", model, files / "test.conll", env=environment).communicate()
    assert "Zoë".encode() in output
    assert errors.startswith(b"gugo: read ") and errors.count(b"\n") == 1


@posix
@pytest.mark.parametrize("command", ["label", "evaluate"])
def test_a_closed_pipe_is_quiet(start, model, files, command):
    process = start(command, model, files / "test.conll")
    process.stdout.close()
    assert (beyond_reading(process.stderr.read()), process.wait()) == (b"", 141)


def test_labels_come_before_the_input_ends(start, model):
    process = start("label", model, "-", "--part-size", 2500, stdin=subprocess.PIPE)
    process.stdin.write(LINE * 2100)
    process.stdin.flush()
    assert json.loads(process.stdout.readline())["labels"][0] == "B-PER"


@posix
@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM", "SIGINT"])
def test_a_kill_leaves_the_old_output_whole(start, model, tmp_path, name):
    out = tmp_path / "out.jsonl"
    out.write_text("old")
    process = start(
        *("label", model, "-", "--out", out, "--part-size", 2500),
        stdin=subprocess.PIPE,
        # A test run that a shell put in the background would pass on an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    process.stdin.write(LINE * 2100)
    process.stdin.flush()
    while not any(path.stat().st_size for path in tmp_path.glob(".*.tmp")):
        assert process.poll() is None
        time.sleep(0.02)
    process.send_signal(getattr(signal, name))
    assert process.wait() != 0
    assert (out.read_text(), beyond_reading(process.stderr.read())) == ("old", b"")
    assert name == "SIGKILL" or os.listdir(tmp_path) == ["out.jsonl"]


@posix
@pytest.mark.parametrize(
    "command",
    ["label model good.conll --out old.jsonl", "train good.conll --encoder none --out model"],
)
def test_a_full_disk_leaves_the_old_one_whole(start, here, command):
    import resource

    before = snapshot(here)
    process = start(
        *command.split(),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)),
    )
    errors = process.communicate()[1].decode()
    assert process.returncode == 1
    assert errors.endswith(f"{command.split()[-1]}: File too large\n") and "Traceback" not in errors
    assert snapshot(here) == before


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_standard_output_is_one_line(start, model, files):
    with open("/dev/full", "wb") as full:
        process = start("evaluate", model, files / "test.conll", "--json", stdout=full)
        errors = process.communicate()[1]
    assert (beyond_reading(errors), process.returncode) == (
        b"gugo: error: No space left on device\n",
        1,
    )
