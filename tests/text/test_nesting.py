import random

from gugo_engine.text.nesting import iob2_labels, layers
from gugo_engine.text.spans import spans


def cross(a, b):
    return a[0] < b[0] < a[1] < b[1] or b[0] < a[0] < b[1] < a[1]


def plain_layers(given):
    kept, crossing = [], []
    for span in sorted(dict.fromkeys(given), key=lambda span: span[0] - span[1]):
        (crossing if any(cross(span, other) for other in kept) else kept).append(span)
    found = {}
    for place, span in enumerate(kept):
        depth = sum(other[0] <= span[0] and span[1] <= other[1] for other in kept[:place])
        found.setdefault(depth, []).append(span)
    return [sorted(found[depth]) for depth in range(len(found))], crossing


def test_layers_agree_with_comparing_every_pair():
    rng = random.Random(0)
    for _ in range(500):
        given = [
            (*sorted(rng.sample(range(9), 2)), rng.choice("AB")) for _ in range(rng.randrange(9))
        ]
        assert layers(given) == plain_layers(given)
        for layer in layers(given)[0]:
            assert spans(iob2_labels(layer, 8)) == layer


def test_of_two_spans_with_one_extent_the_earlier_is_the_outer():
    assert layers([(0, 1, "ORG"), (0, 1, "LOC")]) == ([[(0, 1, "ORG")], [(0, 1, "LOC")]], [])
