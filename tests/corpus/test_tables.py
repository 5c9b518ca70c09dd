import warnings

import pytest

from gugo_engine.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")

CLEAN = "sentence_id,word,label\n1,Ann,B-PER\n1,NA,O\n2,San Remo,B-LOC\n2,#tag,O\n"
FRAGMENTS = [["Ann", "NA"], ["San Remo", "#tag"]]
LABELS = [["B-PER", "O"], ["B-LOC", "O"]]
ROWS = [line.split(",") for line in CLEAN.splitlines()]


def joined(rows):
    return "".join(",".join(row) + "\n" for row in rows)


SAME = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "excel hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces around cells": CLEAN.replace(",", " , "),
    "all quoted": joined([f'"{cell}"' for cell in row] for row in ROWS),
    "header in any case": CLEAN.replace("sentence_id,word,label", "Sentence #,WORD ,Tag"),
    "columns reversed": joined(row[::-1] for row in ROWS),
    "an index column": joined([str(i or ""), *row] for i, row in enumerate(ROWS)),
    "a second kind of label": joined([*row, "NN" if i else "POS"] for i, row in enumerate(ROWS)),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "blank rows": CLEAN.replace("\n", "\n\n , ,\n"),
    "id on first rows only": CLEAN.replace("1,NA", ",NA").replace("2,#", ",#"),
    "blank rows for ids": "word,label\nAnn,B-PER\nNA,O\n,\nSan Remo,B-LOC\n#tag,O\n",
    "no header": "Ann,B-PER\nNA,O\n\nSan Remo,B-LOC\n#tag,O\n",
    "no header, labels first": "B-PER;Ann\nO;NA\n;\nB-LOC;San Remo\nO;#tag\n",
    "two files joined": joined(ROWS[:3]) + "\ufeff" + joined([ROWS[0], *ROWS[3:]]),
}


@pytest.mark.parametrize("form", SAME)
def test_tables_as_people_save_them(read, form):
    corpus = read("a.csv", SAME[form])
    assert (corpus.fragments, corpus.labels, corpus.documents) == (FRAGMENTS, LABELS, [0, 1])


@pytest.mark.parametrize("title", ["Our tags\n", "Text,,\n,,\n", 'Exported:,today\nBy "us\n'])
@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
def test_a_title_is_skipped_aloud(read, name, title):
    with pytest.warns(UserWarning, match="skipped above the header"):
        assert read(name, title + CLEAN).fragments == FRAGMENTS


@pytest.mark.parametrize("delimiter", [",", "\t"])
@pytest.mark.parametrize(
    "words", [['"'], ['"', "hi", '"'], ['"', '"'], ['"hi', "x"], ['5"', 'a"b']]
)
@pytest.mark.parametrize("order", [1, -1])
def test_quotation_marks_in_a_file_without_quoting(read, delimiter, words, order):
    rows = [["word", "label"], *([word, "O"] for word in [*words, "end"])]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*a quotation mark that quotes no cell")
        corpus = read("a.csv", "".join(delimiter.join(row[::order]) + "\n" for row in rows))
    assert corpus.fragments == [[*words, "end"]]


def test_standard_quoting(read):
    text = 'text,label\n"""",A\n"one\n\ntwo, three",B\n" kept ",A\n"a ""b""",B\n'
    assert read("a.csv", text).fragments == [['"', "one\n\ntwo, three", " kept ", 'a "b"']]


def test_a_quoted_cell_that_could_be_two_rows_is_pointed_out(read):
    with pytest.warns(UserWarning, match="line 2: the quoted cell .* line 3"):
        assert read("a.csv", 'word,label\n"a,O\nb",O\n').fragments == [["a,O\nb"]]


def test_a_cell_longer_than_the_csv_module_allows(read):
    assert read("a.csv", f'text,label\n"{"a" * 200_000}",A\n').fragments == [["a" * 200_000]]


def test_sentences_are_grouped_by_whichever_id_repeats(read):
    text = "sentence_id,abstract_id,sentence,label\n1,7,We ask.,AIM\n2,7,We try.,WAY\n3,9,Oh.,AIM\n"
    assert read("a.csv", text).fragments == [["We ask.", "We try."], ["Oh."]]


def test_documents(read):
    text = "doc,sentence,word,tag\nx,1,a,O\nx,2,b,O\ny,2,c,O\n,,d,O\n"
    corpus = read("a.csv", text)
    assert (corpus.fragments, corpus.documents) == ([["a"], ["b"], ["c", "d"]], [0, 0, 1])


def test_an_id_that_comes_back_is_pointed_out(read):
    with pytest.warns(UserWarning, match="line 6: sequence '1' comes back"):
        assert len(read("a.csv", CLEAN + "1,late,O\n")) == 3


def test_columns_by_name(read):
    text = CLEAN.replace("sentence_id,word,label", "Satz,Wort,Klasse")
    with pytest.raises(InputError, match=r"line 1: cannot tell the columns.*--text-column"):
        read("a.csv", text)
    corpus = read("a.csv", text, text_column="wort", label_column="Klasse", sequence_column=0)
    assert (corpus.fragments, corpus.labels) == (FRAGMENTS, LABELS)
    with pytest.raises(InputError, match="no column 'Word' among 'Satz'"):
        read("a.csv", text, text_column="Word")


def test_an_unknown_header_does_not_become_a_fragment(read):
    text = CLEAN.replace("sentence_id,word,label", "Satz,Wort,Klasse")
    columns = {"sequence_column": 0, "text_column": 1, "label_column": 2}
    with pytest.raises(InputError, match=r"line 1: .*--header"):
        read("a.csv", text, **columns)
    assert read("a.csv", text, header=True, **columns).labels == LABELS
    assert read("a.csv", text, header=False, **columns).labels == [["Klasse"], *LABELS]


def test_labels_first_with_translations_and_a_marker_row(read):
    text = '\ufeffDO,"chop it ,",hacher\nDO,fry,frire\n,,\nSAY,yum,miam\nTEST,,\nDO,eat,manger\n'
    with pytest.raises(InputError, match="cannot tell the columns"):
        read("a.csv", text)
    with pytest.warns(UserWarning, match=r"line 5: .*'TEST' \(1 in all\)"):
        corpus = read("a.csv", text, label_column=0, text_column=1)
    assert corpus.fragments == [["chop it ,", "fry"], ["yum"], ["eat"]]
    assert corpus.labels == [["DO", "DO"], ["SAY"], ["DO"]]


def test_an_empty_word_is_kept(read):
    assert read("a.csv", "word,tag\na,X\n,X\n,O\n").fragments == [["a", "", ""]]


@pytest.mark.parametrize("text", ["word\nAnn\nword\n", "Ann\nword\n", "word,label\nAnn,\nword,\n"])
def test_unlabeled(read, text):
    corpus = read("a.csv", text)
    assert (corpus.fragments, corpus.labels) == ([["Ann", "word"]], None)


def test_ids_under_an_unusual_name_are_pointed_out(read):
    with pytest.warns(UserWarning, match="if column 0 tells sequences apart"):
        read("a.csv", CLEAN.replace("sentence_id", "recipe"))


def test_a_word_s_own_number_is_no_sequence_id(read):
    text = "id,word,tag\n0,a,O\n1,b,O\n\n0,c,O\n1,d,O\n"
    assert read("a.csv", text).fragments == [["a", "b"], ["c", "d"]]


def test_one_endless_sequence_is_pointed_out(read):
    with pytest.warns(UserWarning, match="--sequence-column"):
        read("a.csv", "word,tag\n" + "a,O\n" * 1001)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "2,1,000,O\n", "line 6: 4 cells.*double quotes"),
        (CLEAN + "2,,,O\n", "line 6: 4 cells"),
        (CLEAN + "2,cut\n", "line 6: a label is missing"),
        (CLEAN.replace("B-PER", ""), "line 2: a label is missing"),
        ("word,label,label\na,O,X\n", "line 1: two columns are 'label'"),
        ("word,label\n,O\n,O\n", "line 2: column 0 should hold the text"),
        ("tokens,tags\n\"['a', 'b']\",\"[0, 1]\"\n", "line 2: a cell holds a whole list"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(InputError, match=f"a.csv, {message}"):
        read("a.csv", text)
