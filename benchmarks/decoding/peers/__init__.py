"""The solvers to compare. Each has `NAME`, `takes(family)` and `solve(family, stopwatch)`.

A peer runs the stopwatch only while it solves. The engine is timed from end to end.
"""

from . import beam, cp_sat, gugo, subset_dp, torch_crf, toulbar2, viterbi

PEERS = (torch_crf, viterbi, toulbar2, cp_sat, subset_dp, beam)

__all__ = ["PEERS", "gugo"]
