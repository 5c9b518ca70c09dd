from pathlib import Path

from .made import families
from .peers import PEERS, gugo


def pytest_addoption(parser):
    parser.addoption("--boards", type=Path, help="a folder of .npz files; else made boards")


def pytest_generate_tests(metafunc):
    cases = {
        f"{name}-{solver.__name__.rpartition('.')[2]}": (family, solver)
        for name, family in families(metafunc.config.getoption("boards")).items()
        for solver in (gugo, *PEERS)
        if solver.takes(family)
    }
    metafunc.parametrize(("family", "solver"), cases.values(), ids=cases)
