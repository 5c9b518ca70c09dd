"""What needs a process of its own: imports, signals, memory and the portable kernels."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc or sets a Linux limit")


def run(program, **variables):
    prelude = f"import sys; sys.path.insert(0, {str(Path(__file__).parents[1])!r})\n"
    done = subprocess.run(
        [sys.executable, "-c", prelude + textwrap.dedent(program)],
        env={**os.environ, **variables},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_importing_loads_neither_torch_nor_scipy():
    program = """
        import gugo_engine
        gugo_engine.Engine().label([[0.5, 0.5]])
        print({"torch", "scipy", "transformers"} & set(sys.modules))
    """
    assert run(program) == "set()"


def test_every_public_name_imports_without_the_extras():
    program = """
        sys.modules.update(torch=None, transformers=None, dask=None, distributed=None)
        from gugo_engine import *
        print(Labeler.__name__, MMTag.__name__)
    """
    assert run(program) == "Labeler MMTag"


@linux_only
@pytest.mark.parametrize(
    "call",
    [
        "Engine(10**15).label(case.scores, case.clues, logits=True)",
        "Engine(10**15, threads=3).label_batch([case.scores] * 5, case.clues, logits=True)",
        "Engine.vanilla(10**9).label(case.scores, case.clues, logits=True)",
        "Engine().label(np.zeros((30_000, 2000), 'f4'), logits=True)",
    ],
)
@pytest.mark.slow
def test_ctrl_c_ends_a_call_that_would_run_for_minutes(call):
    program = f"""
        import signal
        import numpy as np
        from oracle import frustrated_case
        from gugo_engine import Engine

        def interrupt(*_):
            print(Engine().label([[0.1, 0.9]]).labels)  # A handler may use the engine too.
            raise KeyboardInterrupt

        case = frustrated_case(0, n=400, links=1500)
        signal.signal(signal.SIGALRM, interrupt)
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        try:
            {call}
        except KeyboardInterrupt as stop:
            print(stop.__traceback__.tb_next.tb_frame.f_code.co_name[:5])
    """
    assert run(program).split() == ["[1]", "label"]


def test_the_portable_kernels_give_the_same_bits():
    program = """
        import numpy as np
        from oracle import frustrated_case
        from gugo_engine import Count, Engine

        for width in (2, 5, 9, 30):
            case = frustrated_case(width, n=20, width=width, links=30)
            for clues in (case.items, case.items[0], [case.items[0], Count(0, 9, 9)]):
                for engine in (Engine(40), Engine.paper(300)):
                    result = engine.label(case.scores, clues, logits=True)
                    print(result.labels, result.score.hex(), result.bound.hex(), result.stats)
    """
    assert run(program) == run(program, GUGO_PORTABLE="1")


@linux_only
@pytest.mark.slow
def test_a_hundred_thousand_calls_leak_no_memory():
    program = """
        import numpy as np
        from gugo_engine import Count, Engine, GugoError, Link

        def resident_pages():
            return int(open("/proc/self/statm").read().split()[1])

        def call(rounds, engine=Engine(), priors=np.full((4, 2), 0.5)):
            for _ in range(rounds):
                clues = [Link([(0, 2)], 1 - np.eye(2)), Count(0, at_most=1)]
                engine.label(priors, clues).order
                engine.label_batch([priors, "text"], each=[clues, None], errors="return")
                engine.top_k(priors, clues, k=2)
                engine.marginals(priors, clues)
                try:
                    engine.label(-priors)
                except GugoError:
                    pass

        call(2000)
        before = resident_pages()
        call(20_000)
        print(resident_pages() - before)
    """
    assert int(run(program)) < 100  # The smallest leak, 32 bytes in one of the five, is 156 pages.


@linux_only
def test_under_a_cap_on_memory_the_limits_hold_and_running_out_is_an_exception():
    program = """
        import resource
        import numpy as np
        from gugo_engine import Engine, InputError, Transition

        mapped = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (mapped + 600 * 2**20,) * 2)
        label = lambda *shape: Engine().label(np.broadcast_to(np.float32(0), shape), logits=True)
        print(len(label(1_000_000, 9).labels), len(label(200, 1000).labels))
        for call in (
            lambda: Transition(np.broadcast_to(0.0, (1000,) * 3)),
            lambda: label(10**8, 9),
            lambda: label(1_000_000, 1000),
        ):
            try:
                call()
            except (InputError, MemoryError) as error:
                print(type(error).__name__)
        print(label(3, 2).optimal)
    """
    expected = ["1000000", "200", "InputError", "InputError", "MemoryError", "True"]
    assert run(program).split() == expected


@linux_only
def test_a_lattice_too_wide_for_an_exact_sum_is_refused_before_it_is_built():
    """The second square has 90,000 nodes, which fit, and the third would have 13 million."""
    program = """
        import resource
        import numpy as np
        from gugo_engine import Count, InputError
        from gugo_engine.engine.likelihood import log_likelihood

        mapped = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (mapped + 400 * 2**20,) * 2)
        once = [Count(label, at_most=1) for label in range(300)]
        try:
            log_likelihood(np.zeros((1, 4, 300)), once, tags=np.arange(4)[None])
        except InputError as error:
            print("exact sum" in str(error))
    """
    assert run(program) == "True"
