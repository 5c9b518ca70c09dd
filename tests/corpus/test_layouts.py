"""Files that could be read in two ways are read in the right one, or the doubt is told."""

import io
import json
import pickle
import sys

import pytest

from gugo_engine.corpus import read_corpus, source
from gugo_engine.corpus.reading import as_corpus, read_blocks, read_records
from gugo_engine.corpus.records import Prediction, ReadOptions
from gugo_engine.corpus.writing import Writer, render
from gugo_engine.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")

WORDS, LABELS = ["Ada", "left"], ["B-PER", "O"]
TO_LABEL = ReadOptions(labels=False)


def rows(template, gap="\n", count=20):
    """Ada and left under a template, in `count` sequences."""
    return gap.join(
        "".join(
            template.format(s=s, n=n + 1, word=word, label=label, user=["anna", "-"][n]) + "\n"
            for n, (word, label) in enumerate(zip(WORDS, LABELS, strict=True))
        )
        for s in range(count)
    )


def assert_right(corpus):
    assert (corpus.fragments, corpus.labels) == ([WORDS] * 20, [LABELS] * 20)


@pytest.fixture
def to_label(tmp_path):
    def run(name, content, **options):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return as_corpus(read_records(tmp_path / name, ReadOptions(labels=False, **options)))

    return run


@pytest.mark.parametrize(
    "text",
    [
        "hotels in Paris\nfood in Rome\n",
        "call mom\ncall dad\n",
        "buy E-mail lists\ntake I-95 north\n",
        "buy an E-book\nread the paper\nsell a U-boat\ncall the bank\nsee the film\n",
    ],
)
def test_labeling_drops_no_word(to_label, text):
    assert to_label("q.txt", text * 20).fragments == [t.split() for t in text.splitlines()] * 20


@pytest.mark.parametrize(
    "text",
    [
        "take vitamin B\nchoose plan B\n",
        "flights to NYC\nhotels in LA\n",
        "go to Rome\ngo to Oslo\n\n",
        "near Portland OR\nnear Austin TX\n\n",
    ],
)
def test_text_that_could_be_columns_keeps_its_words_and_says_so(to_label, text):
    with pytest.warns(UserWarning, match="read as running text.*--input-format"):
        assert sum(map(len, to_label("q.txt", text * 20).fragments)) == 120


def test_a_model_knows_its_own_labels(to_label):
    corpus = to_label("a.txt", "12 number\nElm street\n", classes=("number", "street"))
    assert corpus.fragments == [["12", "Elm"]]


@pytest.mark.parametrize("tags", [("NNP", "VBD", "RB"), ("B", "E", "S")])
def test_well_known_tags_between_blank_lines_are_columns(to_label, tags):
    text = "Ada {}\nleft {}\nearly {}\n\n".format(*tags)
    assert to_label("a.txt", text * 20).fragments == [["Ada", "left", "early"]] * 20


def test_labeled_input_in_lines_of_one_length_is_not_prose_in_silence(read):
    with pytest.warns(UserWarning, match="read as running text.*--input-format"):
        read("a.txt", "12 cd number\nElm nn street\nOslo nn city\n")


@pytest.mark.parametrize("comment", ["# id 52 domain=en", "# id 5239-d808\tdomain=en"])
def test_a_line_above_each_sequence_is_a_comment_though_it_has_as_many_columns(read, comment):
    assert_right(read("a.conll", f"{comment}\nAda _ _ B-PER\nleft _ _ O\n\n" * 20))


def test_a_feature_of_decimals_says_that_it_is_text(read):
    with pytest.warns(UserWarning, match="column 1 is read as text"):
        read("a.conll", rows("{word} 0.{n} {label}"), feature_columns=[1])


def test_columns_that_could_be_text_say_so(read):
    with pytest.warns(UserWarning, match="read as columns.*--input-format"):
        read("q.txt", "hotels in Paris\nfood in Rome\n" * 20)


@pytest.mark.parametrize(
    ("template", "gap", "option"),
    [
        ("{n}\t{word}\t{label}\t-\t{user}", "\n", "--label-column|--text-column"),
        ("{word} {label} 0.9{n}", "\n", "--label-column"),
        ("news_7 0 {n} {word} {label}", "\n", "--text-column"),
        ("news_{s} {word} NN {label}", "\n", "--text-column"),
        ("{s}-{n}\t{word}\t{label}", "\n", "--text-column"),
        ("{s}\t{word}\t{label}", "", "--sequence-column"),
        ("doc s{s} {n} {word} {label}", "", "--sequence-column"),
    ],
)
def test_columns_are_told_by_what_they_hold(read, template, gap, option):
    with pytest.warns(UserWarning, match=option):
        assert_right(read("a.txt", rows(template, gap)))


@pytest.mark.parametrize("separator", "\t ")
def test_the_options_settle_it(read, separator):
    text = rows("{s} {word} {label} {user}", "").replace(" ", separator)
    assert_right(read("a.txt", text, sequence_column=0, text_column=1, label_column=2))


@pytest.mark.parametrize(
    ("name", "text", "doubt"),
    [
        ("a.txt", rows("{word} {label} NN"), "are column 2, but column 1.*--label-column"),
        ("a.txt", rows("{word} {label} O") + "\nAda B-PER B-PER\n", "but column 1"),
        ("a.txt", rows("{word} {label} O"), "but column 1"),
        ("a.tsv", rows("T{n}\t{word}"), "first column looks like tags"),
        ("a.csv", "text,label,slots\n" + "Ada left,news,B-PER O\nso it is,chat,O O O\n", "'slots'"),
        ("a.csv", "word,pos,mine\n" + rows("{word},NN,{label}"), "but column 'mine'"),
        ("a.jsonl", '{"tokens": ["a"], "pos": ["NN"], "y": ["B-X"]}', "but 'y'.*--label-column"),
        ("a.csv", "a_id,b_id,word,tag\n" + "1,1,a,O\n1,1,a,O\n1,2,a,O\n2,3,a,O\n", "'a_id'"),
        ("a.csv", "sent,word,tag\n1,a,O\n1,a,O\n\n1,b,O\n2,a,O\n", "line 5: .*not by blank rows"),
        ("a.txt", rows("T{n} {word} {label}"), "first column looks like tags.*--text-column"),
        ("a.tsv", rows("{word}\tNN\t{word}"), "last column looks like words.*--label-column"),
        ("a.txt", "Ada B-PER\nBo B-Per\n", "line 2: the label 'B-Per' is nearly"),
        ("a.txt", "Wort Klasse\n" + "a NN\n\nb VB\n" * 20, "line 1: .*--header"),
        ("a.txt", "Wort\tKlasse\n" + rows("{word}\t{label}"), "line 1: .*--header"),
        ("a.txt", "Ada,NNP\nleft,VBD\n" * 20, "',' in each line.*--input-format"),
        ("a.txt", "Ada left;greeting\nHe did not stay;other\n" * 20, "';' in each line"),
        ("a.tsv", rows("{word}\t{label}") + "Oslo\tNN B-LOC\n", "line 60: .*holds a space"),
    ],
)
def test_a_second_reading_is_named(read, name, text, doubt):
    with pytest.warns(UserWarning, match=doubt):
        read(name, text)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", rows("{word} NN B-NP {label}")),
        ("a.conll", "#\thttp://example.org/a\t[2010-01-02]\t\n" + rows("{word}\tNN\tO\t{label}")),
        ("a.csv", "annotator_id,word,tag\n" + rows("7,{word},{label}")),
        ("a.csv", "annotator_id,post_id,word,tag\n" + rows("7,{s},{word},{label}", "")),
        ("a.csv", "sentence,token,text,tag\n" + rows("{s},{n},{word},{label}", "")),
        ("a.csv", "word,mine\n" + rows("{word},{label}")),
        ("a.csv", "text,labels\n" + "Ada left,B-PER O\n" * 20),
        ("a.csv", "sentence_id;sentence;tags\n" + "1;Ada left;B-PER O\n" * 20),
        ("a.csv", "Ada left,B-PER O\n" * 20),
        ("a.txt", "Ada left\tB-PER O\n" * 20),
        ("a.jsonl", '{"text": "Ada left", "labels": "B-PER O"}\n' * 20),
        ("a.jsonl", '{"text": "Ada left", "labels": ["B-PER", "O"]}\n' * 20),
    ],
)
def test_a_clean_file_gives_no_warning(read, name, text):
    assert_right(read(name, text))


def test_an_address_above_each_sentence_is_a_comment(read):
    sentence = "#\thttp://example.org/a\t[2010-01-02]\t\n1\tAda\tB-PER\tO\n2\tleft\tO\tO\n\n"
    assert_right(read("a.tsv", sentence * 20, text_column=1, label_column=2))


def test_blank_rows_win_over_an_id_that_is_coarser(read):
    text = "file_id,word,tag\n" + rows("a,{word},{label}", count=10) + "\n"
    with pytest.warns(UserWarning, match="by blank rows, not by column 'file_id'"):
        assert_right(read("a.csv", text + rows("b,{word},{label}", count=10)))


def test_a_sentence_with_too_few_labels_is_named(read):
    with pytest.raises(InputError, match="line 22: 3 fragments, but 2 labels"):
        read("a.csv", "text,labels\n" + "Ada left,B-PER O\n" * 20 + "Ada left Oslo,B-PER O\n")


def test_sentences_beside_ids_are_labeled_word_by_word(to_label):
    corpus = to_label("a.tsv", "#7\tAda left us.\n8\tSo did Bo.\n", text_column=1)
    assert corpus.fragments == [["Ada", "left", "us", "."], ["So", "did", "Bo", "."]]


def test_classes_may_hold_spaces(read):
    text = "text,label\nwe ask why,study aim\nwe try it,method\nso,study aim\n"
    assert read("a.csv", text).labels == [["study aim", "method", "study aim"]]


@pytest.mark.parametrize(
    "cell", ["['B-PER', 'O']", "[1, 0]", "[1 0]", "B-PER,O", "[[0, 3, 'PER']]", "[{'start': 0}]"]
)
def test_lists_in_cells_are_refused_where_they_are_read(read, to_label, cell):
    text = f'text,labels\nAda left us,"{cell}"\n'
    with pytest.raises(InputError, match="a cell holds a whole list"):
        read("a.csv", text)
    assert to_label("a.csv", text).fragments == [["Ada", "left", "us"]]


@pytest.mark.parametrize("delimiter", ",;")
def test_a_quoted_cell_of_delimiters_and_a_line_break(read, delimiter):
    text = 'sentence,word,label\n1,a,O\n1,",\n,",O\n'.replace(",", delimiter)
    assert read("a.csv", text).fragments == [["a", f"{delimiter}\n{delimiter}"]]


def test_a_line_of_chinese_is_a_sequence_but_a_word_a_line_is_not(read):
    assert read("a.txt", "北京是首都\n" * 20).fragments == [list("北京是首都")] * 20
    assert read("a.txt", "北京\n是\n首都\n\n" * 20).fragments == [["北京", "是", "首都"]] * 20


@pytest.mark.parametrize("labels", [True, False])
@pytest.mark.parametrize(
    ("line", "marker"),
    [
        ("Ada left the town.\n", "\n"),
        ("Ada B-PER\n\n", "-DOCSTART-\n\n"),
        ("1\tAda" + "\t_" * 8 + "\n\n", "# newdoc\n"),
    ],
)
def test_a_late_marker_gives_the_documents_of_an_early_one(
    tmp_path, monkeypatch, line, marker, labels
):
    monkeypatch.setattr(source, "_FILE_HEAD", (100, 10_000))
    (tmp_path / "a.txt").write_text(line * 2100 + marker + line)
    corpus = as_corpus(read_records(tmp_path / "a.txt", ReadOptions(labels=labels)))
    assert corpus.documents == [0] * 2100 + [1]


def test_a_pipe_that_marks_documents_too_late_says_so(monkeypatch):
    text = b"Ada left the town.\n" * 2100 + b"\nSo did Bo.\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text)))
    with pytest.warns(UserWarning, match="line 2102: the first mark of a document"):
        list(read_records("-", TO_LABEL))


def test_span_labels_that_come_late_are_found(read):
    with pytest.warns(UserWarning, match="--label-column"):
        corpus = read("a.txt", "so O -\nit O -\n\n" * 1000 + "Ada B-PER anna\n")
    assert corpus.labels[-1] == ["B-PER"]


@pytest.mark.parametrize("slip", ["0", "o", "PER", "B-per", "B_PER", "I-PRE"])
@pytest.mark.parametrize("name", ["a.conll", "a.csv", "a.jsonl"])
def test_a_stray_label_is_named_with_its_line(read, name, slip):
    pairs = [*zip(WORDS * 30, LABELS * 30, strict=True), ("Oslo", slip)]
    lines = {
        "a.conll": [f"{word} {label}" for word, label in pairs],
        "a.csv": [f"{word},{label}" for word, label in pairs],
        "a.jsonl": [json.dumps({"words": [word], "tags": [label]}) for word, label in pairs],
    }
    with pytest.warns(UserWarning, match=f"line 61: the label '{slip}'"):
        read(name, "\n".join(lines[name]))


def test_integer_tags(read):
    text = '{"tokens": ["Ada", "##s", "left"], "ner_tags": [1, -100, 0]}\n'
    assert read("a.jsonl", text, label_names=["O", "B-PER"]).labels == [["B-PER", None, "O"]]
    with pytest.warns(UserWarning, match="--label-names"):
        assert read("a.jsonl", text).labels == [["1", None, "0"]]
    with pytest.warns(UserWarning, match="--label-names"):
        read("a.jsonl", text.replace("-100", "2"))
    with pytest.raises(InputError, match="line 1: the label is 1, but --label-names"):
        read("a.jsonl", text, label_names=["O"])
    assert read("a.conll", "Ada 1\nleft 0\n", label_names=["O", "B-PER"]).labels == [LABELS]
    assert read("a.jsonl", '{"words": ["a", "b"], "tags": [null, "O"]}').labels == [[None, "O"]]


@pytest.mark.parametrize(
    ("name", "text", "column", "unread"),
    [
        ("a.txt", "Ada NNP B-PER\n", 1, "column 1 unread"),
        ("a.txt", "word\tpos\ttag\nAda\tNNP\tB-PER\n", "pos", "column 'pos' unread"),
        ("a.csv", "text,pos,tags\nAda,NNP,B-PER\n", "pos", "column 'pos' unread"),
        ("a.jsonl", '{"words": ["Ada"], "p": ["NNP"], "tags": ["B-PER"]}', "p", "'p' unread"),
        ("a.conllu", "1\tAda\t_\tB-PER\tNNP" + "\t_" * 5, "xpos", "labels from 'upos'"),
    ],
)
def test_feature_columns(read, name, text, column, unread):
    corpus = read(name, text, feature_columns=[column])
    assert (corpus.fragments, corpus.labels) == (
        [[{"text": "Ada", str(column): "NNP"}]],
        [["B-PER"]],
    )
    assert "unread" not in corpus.summary
    assert unread in read(name, text).summary


def test_input_to_be_labeled_needs_its_feature_columns(to_label):
    corpus = to_label("a.txt", "Ada NNP\nleft VBD\n", feature_columns=(1,))
    assert corpus.fragments == [[{"text": "Ada", "1": "NNP"}, {"text": "left", "1": "VBD"}]]
    for name, text in [("a.txt", "Ada\nleft\n"), ("a.csv", "word\nAda\n"), ("a.jsonl", '["a"]')]:
        with pytest.raises(InputError, match="--feature-column"):
            to_label(name, text, feature_columns=(1 if name == "a.txt" else "pos",))


def test_the_summary(read):
    assert read("a.txt", rows("{word} NN {label}")).summary.endswith(
        "a.txt: CoNLL columns, text from column 0, labels from column 2, column 1 unread; "
        "20 sequences, 20 documents, 2 labels"
    )


def test_running_text_is_cut_as_asked(to_label):
    assert to_label("a.txt", "12 Main St., Oslo", cut="whitespace").fragments == [
        ["12", "Main", "St.,", "Oslo"]
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("text,tags\nAda left,O O\n", "text,tags\nAda left,X X\n"),
        (
            "id,text\n7,Ada left us.\n",
            "id,text,label,fragments\n7,Ada left us.,X X X X,Ada left us .\n",
        ),
    ],
)
def test_a_sentence_a_row_is_written_back_so(tmp_path, text, expected):
    (tmp_path / "a.csv").write_text(text)
    [block] = read_blocks(tmp_path / "a.csv", TO_LABEL)
    place, record = pickle.loads(pickle.dumps((Writer("same").place(block, False), block)))
    record = record.record()
    assert render(record, Prediction(["X"] * len(record.fragments)), place) == expected
    (tmp_path / "b.csv").write_text(expected)
    assert read_corpus(tmp_path / "b.csv").fragments == [record.fragments]


@pytest.mark.parametrize(
    ("key", "feats", "expected"),
    [
        ("Case", "Animacy=Hum|Number=Sing", "Animacy=Hum|Case=X|Number=Sing\t_\t_\t_\t_"),
        ("Number", "NumType=Card", "Number=X|NumType=Card\t_\t_\t_\t_"),
        ("Case", "_", "Case=X\t_\t_\t_\t_"),
        ("NER", "_", "_\t_\t_\t_\tNER=X"),
    ],
)
def test_conllu_features_are_written_where_ud_wants_them(tmp_path, key, feats, expected):
    (tmp_path / "a.conllu").write_text(f"1\ta\t_\t_\t_\t{feats}\t_\t_\t_\t_\n")
    [record] = read_records(tmp_path / "a.conllu", ReadOptions(label_column=key, labels=False))
    assert Writer("same").text(record, Prediction(["X"])) == f"1\ta\t_\t_\t_\t{expected}\n\n"
