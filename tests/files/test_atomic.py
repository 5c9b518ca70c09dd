import errno
import os
import stat
import subprocess
import sys

import pytest

from gugo_engine.errors import InputError
from gugo_engine.files.atomic import replace_file, replace_folder

posix = pytest.mark.skipif(os.name != "posix", reason="needs links, modes, pipes and signals")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "old").write_text("old")
    return tmp_path / "model"


def test_a_folder_is_replaced_whole(folder):
    with replace_folder(folder) as draft:
        (draft / "new").write_text("new")
        assert os.listdir(folder) == ["old"]
    assert os.listdir(folder) == ["new"]
    assert os.listdir(folder.parent) == ["model"]


@pytest.mark.parametrize("pinned", ["working folder", "mount point"])
def test_a_folder_that_cannot_move_is_filled_in_place(folder, monkeypatch, pinned):
    if pinned == "working folder":
        monkeypatch.chdir(folder)
    else:
        monkeypatch.setattr(os.path, "ismount", lambda path: True)
    before = folder.stat()
    with replace_folder(folder) as draft:
        (draft / "new").write_text("new")
    assert os.listdir(folder) == ["new"]
    assert os.path.samestat(folder.stat(), before)


@pytest.mark.parametrize("pinned", [False, True])
@pytest.mark.parametrize("failing", [1, 2])
@pytest.mark.parametrize("moved", [False, True])
def test_an_interrupted_rename_is_undone(folder, monkeypatch, pinned, failing, moved):
    calls, rename = [], os.rename

    def interrupted(source, destination):
        calls.append(source)
        if moved or len(calls) != failing:
            rename(source, destination)
        if len(calls) == failing:
            raise KeyboardInterrupt

    monkeypatch.setattr(os.path, "ismount", lambda path: pinned)
    monkeypatch.setattr(os, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt), replace_folder(folder) as draft:
        (draft / "old").write_text("new")
    assert [path.name for path in folder.parent.rglob("*")] == ["model", "old"]
    assert (folder / "old").read_text() == "old"


@posix
def test_each_file_of_a_folder_stays_as_private(folder):
    (folder / "old").chmod(0o600)
    folder.chmod(0o750)
    with replace_folder(folder) as draft:
        assert stat.S_IMODE(draft.stat().st_mode) == 0o700
        (draft / "old").write_text("new")
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (folder, folder / "old")]
    assert modes == [0o750, 0o600]


def test_a_failure_keeps_the_folder_and_names_it(folder):
    with pytest.raises(OSError) as caught, replace_folder(folder) as draft:
        raise OSError(errno.ENOSPC, "No space left on device", str(draft / "new"))
    assert (caught.value.errno, caught.value.filename) == (errno.ENOSPC, str(folder))
    assert os.listdir(folder) == ["old"]
    assert os.listdir(folder.parent) == ["model"]


@posix
def test_a_link_and_a_private_mode_survive(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_text("old")
    real.chmod(0o600)
    link.symlink_to(real)
    with replace_file(link) as draft:
        draft.write_text("new")
    assert link.is_symlink()
    assert (real.read_text(), stat.S_IMODE(real.stat().st_mode)) == ("new", 0o600)


@posix
def test_a_pipe_stays_a_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with replace_file(tmp_path / "pipe") as draft:
        assert draft == tmp_path / "pipe"
    assert (tmp_path / "pipe").is_fifo()


@pytest.mark.parametrize("kind", ["file", "folder"])
def test_a_sudden_death_keeps_the_old_one(tmp_path, kind):
    old = tmp_path / "out" if kind == "file" else tmp_path / "out" / "a"
    old.parent.mkdir(exist_ok=True)
    old.write_text("old")
    script = (
        f"import os, sys; from gugo_engine.files.atomic import replace_{kind} as replace\n"
        "with replace(sys.argv[1]) as draft:\n"
        "    (draft / 'a' if draft.is_dir() else draft).write_text('new'); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "out"]).returncode == 9
    assert old.read_text() == "old"


def test_a_file_and_a_folder_never_replace_each_other(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="is a folder"), replace_file(tmp_path):
        pass
    with pytest.raises(InputError, match="is a file"), replace_folder(tmp_path / "file"):
        pass
