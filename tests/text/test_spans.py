import itertools

import numpy as np
import pytest

from gugo_engine import Scheme
from gugo_engine.text.spans import SCHEMES, SpanLabels, detect_scheme, spans, usual


@pytest.mark.parametrize(
    ("row", "scheme"),
    [
        ("B-PER M-PER E-PER O S-LOC", "bioes"),
        ("B_PER I_PER I_PER O B_LOC", "iob2"),
        ("PER-B PER-I PER-I O LOC-B", "iob2"),
        ("PER_B PER_I PER_L O LOC_U", "bilou"),
        ("b-PER i-PER i-PER o b-LOC", "iob2"),
        ("B-PER I-PER I-PER 0 B-LOC", "iob2"),
        ("I-PER I-PER E-PER O E-LOC", "ioe2"),
        ("I-PER I-PER I-PER O I-LOC", "iob1"),
        ("I_PER I_PER I_PER O I_LOC", "iob1"),
        ("PER PER PER O LOC", None),
    ],
)
def test_each_spelling_marks_the_same_spans(row, scheme):
    labels = row.split()
    known = SpanLabels(dict.fromkeys(labels))
    assert known.spans(labels) == [(0, 3, "PER"), (4, 5, "LOC")]
    assert detect_scheme([labels]) == scheme
    if scheme:
        assert spans(labels, scheme, strict=True) == known.spans(labels)
        between, _, _ = Scheme(scheme).tables(known.labels)
        path = [known.labels.index(label) for label in labels]
        assert np.isfinite(between[path[:-1], path[1:]]).all()


@pytest.mark.parametrize(
    "classes",
    [
        "S_VP S_NP O",
        "S_VP NP_SBJ I_PP",
        "S-TPC NP-SBJ VP S",
        "NOUN VERB S E",
        "N O S L M V A R D P U E B I",
        "b e i l m s u o n v",
        "vitamin-B vitamin-C vitamin-E O",
        "size_S size_M size_L",
        "E-mail phone O",
        "B E",
        "O",
    ],
)
def test_whole_classes_are_not_taken_for_spans(classes):
    labels = tuple(classes.split())
    assert not SpanLabels(labels).marked
    assert usual(labels) == labels
    assert detect_scheme([labels]) is None


def test_words_cut_by_bare_letters():
    assert spans(list("BMESBE")) == [(0, 3, ""), (3, 4, ""), (4, 6, "")]


def test_strays_stand_outside():
    known = SpanLabels(["O", "B-X", "I-X", "0", "[PAD]", "X"])
    assert known.strays == ("0", "[PAD]", "X")
    assert known.types.tolist() == [-1, 0, 0, -1, -1, -1]


@pytest.mark.parametrize("names", ["O B-X I-X E-X S-X I-Y", "O a b"])
def test_types_and_joins_give_the_spans(names):
    known = SpanLabels(names.split())
    for path in itertools.product(range(len(known.labels)), repeat=3):
        opened = [
            (i, known.type_names[known.types[c]])
            for i, c in enumerate(path)
            if known.types[c] >= 0 and not (i and known.joins[path[i - 1], c])
        ]
        assert opened == [(i, kind) for i, _, kind in known.spans([known.labels[c] for c in path])]


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_scheme_bans_just_the_labelings_with_a_malformed_span(scheme):
    names = ["O", *(f"{prefix}-{kind}" for prefix in SCHEMES[scheme].used for kind in "XY")]
    between, start, end = Scheme(scheme).tables(names)
    for path in itertools.product(range(len(names)), repeat=3):
        labels = [names[c] for c in path]
        score = start[path[0]] + between[path[:-1], path[1:]].sum() + end[path[-1]]
        assert (score == 0) == (spans(labels, scheme, strict=True) == spans(labels)), labels


def test_spans_beside_unknown_labels_do_not_choose_the_scheme():
    assert detect_scheme([[None, "I-X"]] * 3 + [["B-X", "O"]]) == "iob2"
