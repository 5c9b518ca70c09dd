import pytest

from gugo_engine.corpus.reading import read_records
from gugo_engine.corpus.records import ReadOptions
from gugo_engine.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("name", ["a.conll", "a.txt", "a.tsv", "a"])
def test_a_space_inside_a_word(read, name):
    corpus = read(name, "San Remo\tB-LOC\n")
    assert (corpus.fragments, corpus.labels) == ([["San Remo"]], [["B-LOC"]])


@pytest.mark.parametrize("separator", ["\t", " "])
@pytest.mark.parametrize(
    "word",
    ["#oslo", "#", "##ing", '"', "NA", "null", "{", "[", "'=1", "=", "1,5", "a;b", "text", "\xad"]
    + [f"a{space}b" for space in "\xa0\u2009\u3000\u2028\x85\x0b\x0c\x1c"]
    + ["\xa0", "\u200b"],
)
def test_awkward_words_are_words(read, word, separator):
    corpus = read("a.txt", f"{word}{separator}B-X\nb{separator}O\n\n{word}{separator}O\n")
    assert corpus.fragments == [[word, "b"], [word]]
    assert corpus.labels == [["B-X", "O"], ["O"]]


def test_an_empty_word_and_a_space_are_words(read):
    assert read("a.conll", "a\tO\n\tO\n \tB-X\n").fragments == [["a", "", " "]]


@pytest.mark.parametrize("marker", ["-DOCSTART- -X- O O", "-DOCSTART- -X- -X- O", "-DOCSTART-"])
@pytest.mark.parametrize("gap", ["\n", ""])
def test_document_markers(read, marker, gap):
    a, b, c = (f"{word} NN I-NP O\n" for word in "abc")
    corpus = read("a.txt", f"{marker}\n{gap}{a}\n{b}{gap}{marker}\n{gap}{c}")
    assert corpus.fragments == [["a"], ["b"], ["c"]]
    assert corpus.documents == [0, 0, 1]


def test_sequences_before_the_first_marker_are_a_document(read):
    assert read("a.txt", "a O\n\nb O\n\n-DOCSTART- O\n\nc O\n").documents == [0, 0, 1]


def test_without_markers_each_sequence_is_a_document(read):
    assert read("a.txt", "a O\n\nb O\n").documents == [0, 1]


@pytest.mark.parametrize("blank", ["", " ", "\t", " \t ", "\xa0", "\n\n"])
def test_white_space_lines_part_sequences(read, blank):
    assert read("a.conll", f"\n a\tO \n{blank}\nb\tO").fragments == [["a"], ["b"]]


def test_comments_are_told_from_words(read):
    text = "# sent_id = 1\n# id 7f3 domain=en more\n# # O\n5 CD O\n\n# text = go\ngo VB O\n"
    assert read("a.conll", text).fragments == [["#", "5"], ["go"]]


def test_columns_by_number(read):
    text = "Ann NNP B-PER\nruns VBZ O\n"
    assert read("a.txt", text, label_column=1).labels == [["NNP", "VBZ"]]
    assert read("a.txt", text, text_column=-2).fragments == [["NNP", "VBZ"]]
    with pytest.raises(InputError, match=r"3 columns.*--label-column"):
        read("a.txt", text, label_column=3)


def test_labels_first_is_not_guessed(read):
    text = "B-PER\tAnn\nO\truns\n"
    with pytest.raises(InputError, match="first column looks like labels"):
        read("a.txt", text)
    assert read("a.txt", text, label_column=0).fragments == [["Ann", "runs"]]


def test_more_labels_than_words_is_pointed_out(read):
    with pytest.warns(UserWarning, match="first column looks like labels"):
        read("a.conll", "".join(f"NOUN word{number}\n" for number in range(50)))


def test_sentences_are_not_taken_for_labels(read):
    with pytest.raises(InputError, match="first column looks like labels"):
        read("a.tsv", "AIM\tWe ask why it is so.\nWAY\tWe look at it twice.\n")


def test_names_to_label_do_not_lose_their_second_word(tmp_path):
    (tmp_path / "a.txt").write_text("Ann Lee\nBo Berg\n")
    records = read_records(tmp_path / "a.txt", ReadOptions(labels=False))
    assert [record.fragments for record in records] == [["Ann", "Lee"], ["Bo", "Berg"]]


def test_a_column_that_counts_words_is_not_the_text(read):
    with pytest.warns(UserWarning, match="column 0 counts"):
        corpus = read("a.tsv", "1\tAnn\tB-PER\n2\truns\tO\n3\t.\tO\n\n1\tGo\tO\n")
    assert corpus.fragments == [["Ann", "runs", "."], ["Go"]]


@pytest.mark.parametrize("first", [0, 1])
def test_a_counter_is_found_in_short_sequences_too(read, first):
    text = f"{first}\ta\tO\n{first + 1}\tb\tO\n" + f"\n{first}\tc\tO\n" * 3
    with pytest.warns(UserWarning, match="column 0 counts"):
        assert read("a.tsv", text).fragments == [["a", "b"], ["c"], ["c"], ["c"]]


@pytest.mark.parametrize("path", [None, 3, ["a.conll"]])
def test_a_path_must_be_a_name(path):
    with pytest.raises(InputError, match="give a file's name"):
        list(read_records(path, ReadOptions()))


def test_a_header_is_not_a_word(read):
    with pytest.warns(UserWarning, match="line 1: read as a header"):
        assert read("a.txt", "word pos tag\nAnn NNP B-PER\n").fragments == [["Ann"]]
    assert read("a.txt", "text POS\nAnn NNP\n").fragments == [["text", "Ann"]]


@pytest.mark.parametrize(
    "text", ['""""\tO\n","\tO\nAnn\tB-PER\n', '""""\t"O"\n","\t"O"\n"Ann"\t"B-PER"\n']
)
def test_columns_saved_by_a_spreadsheet(read, text):
    assert read("a.txt", text, format="conll").fragments[0][0] == '""""'
    with pytest.warns(UserWarning, match="quoting is undone"):
        corpus = read("a.txt", text)
    assert (corpus.fragments, corpus.labels) == ([['"', ",", "Ann"]], [["O", "O", "B-PER"]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a O\nb\nc O\n", "line 2: a label"),
        ("a\tO\nSan Remo\nc\tO\n", "line 2: a label"),
        ("a\tO\n\n#oslo\nc\tO\n", "line 3: a label"),
        ("a O\nSan Remo B-LOC\nc O\n", "line 2: 3 columns.*tabs"),
        ("a NN O\nb NN O\nc\n", "line 3: 1 column"),
    ],
)
@pytest.mark.parametrize("name", ["a.conll", "a.txt"])
def test_a_ragged_line_is_named(read, name, text, message):
    with pytest.raises(InputError, match=f"{name}, {message}"):
        read(name, text)


@pytest.mark.parametrize("name", ["a.conll", "a.txt"])
def test_one_column_is_unlabeled(read, name):
    corpus = read(name, "to\nSan Remo\n#now\n\ngo\n")
    assert (corpus.fragments, corpus.labels) == ([["to", "San Remo", "#now"], ["go"]], None)


@pytest.mark.parametrize(
    "text",
    [
        "Ann lives in Oslo.\n",
        "Ann lives in Oslo\n",
        "Ann Lee\n",
        "So do I\n",
        "Oslo\nAnn lives there now.\nSo does her only brother.\n",
        "\tAnn lives in Oslo.\n\tBo lives in Lima.\n",
        "Ann lives in the USA\n",
        "Ann lives here .\nBo works there .\n",
        "Well, Ann left, then came back.\nSo, she stayed, at last.\n",
        "Word, tag, and label are three nouns.\nShe knew them all\n",
        "Text, as they say, is all we have.\nBo agrees with that.\n",
    ],
)
def test_running_text_is_not_taken_for_columns(read, text):
    corpus = read("a.txt", text)
    assert corpus.labels is None
    assert ["".join(words) for words in corpus.fragments] == text.replace(" ", "").split()


def test_blank_lines_part_the_documents_of_running_text(read):
    text = "\nAnn came home.\nShe slept well all night.\n\n\nBo did not.\n\n"
    assert read("a.txt", text).documents == [0, 0, 1]
    assert read("a.txt", text, format="lines").fragments == [
        ["Ann came home.", "She slept well all night."],
        ["Bo did not."],
    ]


CONLLU = """\
# newdoc id = one
# text = Don't go
1-2\tDon't\t_\t_\t_\t_\t_\t_\t_\t_
1\tDo\tdo\tAUX\tVB\tMood=Imp\t3\taux\t_\t_
2\tn't\tnot\tPART\tRB\t_\t3\tadvmod\t_\t_
2.1\tyou\tyou\tPRON\tPRP\t_\t_\t_\t3:nsubj\t_
3\tgo\tgo\tVERB\tVB\t_\t0\troot\t_\tSpaceAfter=No|NER=O

1\t#\t#\tSYM\tNN\t_\t0\troot\t_\t_

# newdoc
1\tSan Remo\t_\tPROPN\tNNP\t_\t0\troot\t_\tNER=B-LOC
"""


@pytest.mark.parametrize("name", ["a.conllu", "a.conll", "a.txt"])
def test_conllu_gives_syntactic_words(read, name):
    corpus = read(name, CONLLU)
    assert corpus.fragments == [["Do", "n't", "go"], ["#"], ["San Remo"]]
    assert corpus.labels == [["AUX", "PART", "VERB"], ["SYM"], ["PROPN"]]
    assert corpus.documents == [0, 0, 1]


@pytest.mark.parametrize(
    ("column", "labels"),
    [
        ("XPOS", ["VB", "RB", "VB"]),
        (7, ["aux", "advmod", "root"]),
        ("Mood", ["Imp", "_", "_"]),
        ("NER", ["_", "_", "O"]),
    ],
)
def test_conllu_label_columns(read, column, labels):
    assert read("a.conllu", CONLLU, label_column=column).labels[0] == labels


def test_conllu_with_only_underscores_is_unlabeled(read):
    assert read("a.conllu", "1\tgo" + "\t_" * 8).labels is None


def test_conllu_faults_are_named(read):
    with pytest.raises(InputError, match="no field or key is called 'word'"):
        read("a.conllu", CONLLU, text_column="word")
    with pytest.raises(InputError, match=r"line 8: word 4 is due.*blank line"):
        read("a.conllu", CONLLU.replace("\n\n", "\n"))
    with pytest.raises(InputError, match="line 4: CoNLL-U has 10"):
        read("a.conllu", CONLLU.replace("\tAUX", " AUX"))


def test_an_option_that_does_not_apply_is_refused(read):
    with pytest.raises(InputError, match="--sequence-column"):
        read("a.conllu", CONLLU, sequence_column=0)
    with pytest.raises(InputError, match="'xml' is not one of"):
        read("a.conllu", CONLLU, format="xml")
