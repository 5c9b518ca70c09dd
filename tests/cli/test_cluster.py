"""Scale-out, on real worker processes that listen on 127.0.0.1 alone."""

import dataclasses
import os
import shutil
import signal
import socket
import subprocess
import sys
import time

import psutil
import pytest
from distributed import Client

from gugo_engine.jobs import cluster as cluster_module
from gugo_engine.jobs import parts as parts_module
from gugo_engine.jobs.cluster import local_cluster
from gugo_engine.jobs.parts import SavedParts

OPTIONS = ["--confidence", "--part-size", 20]


@pytest.fixture(scope="module")
def client():
    with local_cluster(2) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture
def watch(client, tmp_path):
    """Log each load and each part on the workers, and run `before(number)` ahead of each part."""
    log = tmp_path / "log"

    def install(before=lambda number: None):
        def patch():
            from gugo_engine.jobs import cluster
            from gugo_engine.jobs import runner as jobs

            class Watched(jobs.Runner):
                def __init__(self, job):
                    with log.open("a") as file:
                        file.write(f"load {os.getpid()}\n")
                    super().__init__(job)

                def __call__(self, part):
                    with log.open("a") as file:
                        file.write("part\n")
                    before(log.read_text().count("part"))
                    return super().__call__(part)

            cluster._loaded.clear()
            cluster.Runner = Watched

        log.write_text("")
        client.wait_for_workers(2)
        client.run(patch)
        return log

    return install


@pytest.fixture(scope="module")
def expected(gugo, model, files):
    return gugo("label", model, files / "test.conll", *OPTIONS).stdout_bytes


def test_nothing_listens_beyond_this_machine(client):
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    sockets = [each for process in processes for each in process.net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}


@pytest.mark.parametrize(
    "options", [["--format=csv"], ["--format=same"], ["--search=paper", "--simulations=5"]]
)
def test_many_files_give_one_process_s_bytes(gugo, client, watch, model, files, tmp_path, options):
    rules = tmp_path / "rules.toml"
    rules.write_text("[[same_word]]\nweight = 1.0\n")
    inputs = [files / "test.conll", files / "train.conll"]
    arguments = ["label", model, *inputs, "--rules", rules, *OPTIONS, *options]
    log = watch(lambda number: time.sleep(0.2 * (number == 1)))  # Later parts finish first.
    alone = gugo(*arguments)
    scaled = gugo(*arguments, "--scheduler", client.scheduler.address)
    assert (scaled.stdout_bytes, scaled.stderr) == (alone.stdout_bytes, alone.stderr)
    assert scaled.notes == []
    loads = [line for line in log.read_text().splitlines() if line.startswith("load")]
    assert len(loads) == len(set(loads)) == 2


def test_a_killed_worker_loses_nothing(gugo, client, watch, model, files, tmp_path, expected):
    dead = tmp_path / "dead"

    def die_once(number):
        if number >= 4 and not dead.exists():
            dead.mkdir(exist_ok=True)
            psutil.Process().kill()

    watch(die_once)
    address = client.scheduler.address
    result = gugo("label", model, files / "test.conll", *OPTIONS, "--scheduler", address)
    assert dead.exists()
    assert result.stdout_bytes == expected


@pytest.mark.slow
def test_finished_parts_survive_a_restart(
    gugo, start, client, watch, model, files, tmp_path, expected
):
    out, parts, go = tmp_path / "out.jsonl", tmp_path / "out.jsonl.parts", tmp_path / "go"
    arguments = ["label", model, files / "test.conll", *OPTIONS, "--out", out]
    arguments += ["--scheduler", client.scheduler.address]
    log = watch()
    gugo(*arguments)
    total = log.read_text().count("part")
    out.write_text("old")

    def stall(number):
        while number > 5 and not go.exists():
            time.sleep(0.02)

    watch(stall)
    process = start(*arguments)
    try:
        while len(list(parts.glob("*.json"))) < 4:
            assert process.poll() is None
            time.sleep(0.02)
    finally:
        process.kill()
        process.wait()
        go.touch()
    while any(client.run(lambda dask_worker: len(dask_worker.state.tasks)).values()):
        time.sleep(0.02)
    assert out.read_text() == "old"
    damaged, *whole = parts.glob("*.json")
    os.truncate(damaged, 10)
    kept = shutil.copytree(parts, tmp_path / "kept")

    log = watch()
    assert f"{len(whole)} finished parts" in gugo(*arguments).stderr
    assert log.read_text().count("part") == total - len(whole)
    assert out.read_bytes() == expected
    assert not list(parts.glob("*.json"))

    log = watch()
    gugo(*arguments, "--parts", kept, "--search", "argmax")
    assert log.read_text().count("part") == total, "parts made with other options were reused"


@pytest.mark.parametrize("changed", ["nothing", "package", "hub revision", "phrases"])
def test_a_restart_reuses_no_part_of_another_setup(
    gugo, client, watch, model, files, tmp_path, monkeypatch, changed
):
    rules, phrases = tmp_path / "rules.toml", tmp_path / "names.txt"
    rules.write_text('[[text]]\nfile = "names.txt"\nlabel = "LOC"\nweight = 1\n')
    phrases.write_text("Oslo\n")
    arguments = ["label", model, files / "test.conll", "--rules", rules, "--out", tmp_path / "out"]
    arguments += ["--scheduler", client.scheduler.address]
    monkeypatch.setattr(SavedParts, "clear", lambda self: None)

    def set_up(package, commit):
        from gugo_engine import Labeler
        from gugo_engine.jobs import cluster

        cluster.package_fingerprint = lambda: package
        runner = cluster.Runner

        class AtCommit(runner):
            def __init__(self, job):
                super().__init__(job)
                assert isinstance(self.model, Labeler)
                self.needs = dataclasses.replace(self.needs, hub_commit=commit)

        cluster.Runner = AtCommit

    watch()
    client.run(set_up, "one", "one")
    gugo(*arguments)
    log = watch()
    client.run(
        set_up, *("two" if changed == what else "one" for what in ("package", "hub revision"))
    )
    if changed == "phrases":
        phrases.write_text("Oslo\nLima\n")
    gugo(*arguments)
    assert log.read_text().count("part") == (changed != "nothing")


def test_the_package_s_fingerprint_follows_its_source(tmp_path, monkeypatch):
    source = tmp_path / "jobs" / "parts.py"
    source.parent.mkdir()
    monkeypatch.setattr(parts_module, "__file__", str(source))
    found = []
    for text in ("one", "two", "one"):
        source.write_text(text)
        found.append(parts_module.package_fingerprint())
    assert found[0] == found[2] != found[1]


def test_a_cluster_that_lacks_the_package_is_one_line(refused, model, files):
    script = """
import sys
sys.modules["gugo_engine"] = None
from distributed import LocalCluster
with LocalCluster(
    n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", silence_logs=50,
    dashboard_address="127.0.0.1:0", scheduler_kwargs={"dashboard": False},
    worker_dashboard_address="127.0.0.1:0",
) as cluster:
    print(cluster.scheduler_address, flush=True)
    sys.stdin.read()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as bare:
        address = bare.stdout.readline().strip()
        assert address.startswith("tcp://127.0.0.1:")
        line = refused("label", model, files / "test.conll", "--scheduler", address)
    assert "on a worker" in line and "install the same gugo_engine" in line


def test_a_worker_s_fault_is_one_line(refused, client, model, files, tmp_path):
    arguments = [files / "test.conll", "--scheduler", client.scheduler.address]
    assert "on a worker: " in refused("label", tmp_path, *arguments)
    rules = tmp_path / "rules.toml"
    rules.write_text('[[count]]\nlabel = "B-PER"\nat_least = 99\n')
    assert "test.conll, line 3: no labeling" in refused(
        "label", model, *arguments, "--rules", rules
    )


@pytest.mark.slow
def test_scheduler_local(start, model, files, tmp_path, expected):
    out = tmp_path / "out.jsonl"
    arguments = [model, files / "test.conll", *OPTIONS, "--out", out]
    process = start("label", *arguments, "--scheduler", "local", "--workers", 1)
    output, told = process.communicate()
    assert (output, told.count(b"\n"), process.returncode) == (b"", 1, 0)
    assert told.startswith(b"gugo: read ")
    assert out.read_bytes() == expected
    assert os.listdir(tmp_path) == ["out.jsonl"]


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
@pytest.mark.slow
def test_ctrl_c_stops_a_local_cluster_quietly(start, model, tmp_path):
    process = start(
        *("label", model, "-", "--scheduler=local", "--workers=1", "--out", tmp_path / "out"),
        stdin=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    process.stdin.write(b'["Ann"]\n' * 12_000)  # More than a pipe holds: this waits for a worker.
    process.stdin.flush()
    os.killpg(process.pid, signal.SIGINT)
    # Standard error ends only when the workers, which share it, have ended too.
    assert (process.stderr.read(), process.wait()) == (b"", 130)


def test_a_scheduler_that_is_not_there(refused, model, files, monkeypatch):
    monkeypatch.setattr(cluster_module, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        line = refused("label", model, files / "test.conll", "--scheduler", address)
    assert f"{address}: cannot connect" in line


def test_a_missing_extra_says_what_to_install(refused, model, files, monkeypatch):
    monkeypatch.delitem(sys.modules, cluster_module.__name__)
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "gugo_engine[dask]" in refused("label", model, files / "test.conll", "--scheduler=local")
