import itertools
import types

import numpy as np
import pytest

from gugo_engine import Engine, FunctionTagger, InputError, Rules, compare_searches
from gugo_engine.jobs import bench

LABELS = ["A", "B", "C"]
SCORES = np.random.default_rng(0).normal(size=(30, 3))
SEQUENCES = [[str(word) for word in range(start, start + 5)] for start in range(0, 30, 5)]
RULES = Rules.parse('[[count]]\nlabel = "A"\nat_most = 1\n')


@pytest.fixture
def tagger():
    return FunctionTagger(lambda words: SCORES[list(map(int, words))], LABELS, logits=True)


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """It ticks once a reading, so that a busy machine changes nothing."""
    ticks = itertools.count()
    monkeypatch.setattr(bench, "time", types.SimpleNamespace(perf_counter=lambda: next(ticks)))


def test_each_run_reports_what_its_engine_gives(tagger):
    gold = tagger.predict(SEQUENCES, rules=RULES)
    found = compare_searches(tagger, SEQUENCES, gold, rules=RULES, seconds=1e6)
    assert (found["boards"], found["fragments"], found["metric"]) == (6, 30, "micro_f1")
    searches, boards = found["searches"], tagger.boards(SEQUENCES, rules=RULES)
    for name, make in (("vanilla", Engine.vanilla), ("paper", Engine.paper)):
        run = searches[name]["runs"][0]
        results = [make(run["simulations"]).label(b.scores, b.clues, logits=True) for b in boards]
        assert run["score"] == pytest.approx(np.mean([each.score for each in results]))
        assert run["evaluations"] == sum(each.stats.evaluations for each in results)
    [default], [viterbi] = searches["default"]["runs"], searches["viterbi"]["runs"]
    assert default["f1"] == 1 > viterbi["f1"] and viterbi["score"] is None
    assert searches["vanilla"]["speedup_at_equal_score"] == 1
    assert searches["default"]["seconds_to_equal_score"] == default["seconds"]
    assert searches["viterbi"]["seconds_to_equal_score"] is None


def test_a_search_is_timed_where_it_first_equals_vanilla_s_best():
    def runs(*points):
        return [bench._Run(1, seconds, 0, score, 0.5) for seconds, score in points]

    vanilla = runs((10, 1.0), (30, 3.0), (90, 2.0))
    found = bench._summary(runs((1, 2.9), (3, 3.0), (9, 4.0)), vanilla)
    assert (found["seconds_to_equal_score"], found["speedup_at_equal_score"]) == (3, 10)
    assert (found["seconds_to_equal_f1"], found["speedup_at_equal_f1"]) == (1, 10)
    assert bench._summary(runs((1, 2.9)), vanilla)["speedup_at_equal_score"] is None


@pytest.mark.parametrize(
    ("fragments", "labels", "message"),
    [([[]], [[]], "no fragments"), (SEQUENCES, [["A"]] * 6, "sequence 0"), (SEQUENCES, [], "6")],
)
def test_bad_input_is_named(tagger, fragments, labels, message):
    with pytest.raises(InputError, match=message):
        compare_searches(tagger, fragments, labels)
