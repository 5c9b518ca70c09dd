from collections import Counter

from gugo_engine.text.splits import Edge, learn_splits
from gugo_engine.text.words import word_offsets


def cut(text, *splits):
    return [text[i:j] for i, j in word_offsets(text, " ".join(["punctuation", *splits]))]


def test_a_split_between_kinds_holds_for_any_such_word():
    edges = [Edge(0, "100ml", 3, True), Edge(1, "5dl", 1, True)]
    splits = learn_splits(Counter(["100ml", "5dl"]), edges)
    assert cut("2.5KG or B12", *splits) == ["2.5", "KG", "or", "B12"]


def test_a_suffix_is_cut_only_from_words_like_those_that_needed_it():
    edges = [Edge(0, "Annas", 4, True), Edge(1, "Eriks", 4, True)]
    splits = learn_splits(Counter(["Annas", "Eriks"]), edges)
    assert cut("Bos hus", *splits) == ["Bo", "s", "hus"]


def test_slips_and_the_text_of_one_sequence_are_not_learned():
    edges = [Edge(0, "Annas", 4, True), Edge(1, "Eriks", 4, True)]
    assert learn_splits({"Annas": 1, "Eriks": 1, "Paris": 100}, edges) == []
    assert learn_splits({"Annas": 2}, edges[:1] * 2) == []
