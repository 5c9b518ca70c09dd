import codecs
import gzip

import pytest

from gugo_engine.corpus import read_corpus
from gugo_engine.errors import InputError
from gugo_engine.files import decoding

FRAGMENTS = [["Zoë", "“said”"], ["€5"]]
LABELS = [["B-PER", "O"], ["O"]]
FILES = {
    "a.conll": "Zoë B-PER\n“said” O\n\n€5 O\n",
    "a.csv": "sentence,word,label\n1,Zoë,B-PER\n1,“said”,O\n2,€5,O\n",
    "a.tsv": "word\tlabel\nZoë\tB-PER\n“said”\tO\n\n€5\tO\n",
    "a.jsonl": '{"fragments": ["Zoë", "“said”"], "labels": ["B-PER", "O"]}\n'
    '{"fragments": ["€5"], "labels": ["O"]}\n',
    "a.conllu": "1\tZoë\t_\tB-PER@\n2\t“said”\t_\tO@\n\n1\t€5\t_\tO@\n".replace("@", "\t_" * 6),
}
SAVINGS = {
    "plain": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "cr cr lf": lambda text: text.replace("\n", "\r\r\n").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "blank lines around": lambda text: f"\n \n{text}\n\t\n".encode(),
    "gzip": lambda text: gzip.compress(text.encode("utf-16")),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", FILES)
def test_every_saving_reads_the_same_under_any_name(read, name, saving):
    for called in (name, name.upper(), "data"):
        corpus = read(called, SAVINGS[saving](FILES[name]))
        assert (corpus.fragments, corpus.labels, corpus.documents) == (FRAGMENTS, LABELS, [0, 1])


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le", "utf-16-be"])
def test_an_encoding_with_no_mark_must_be_named(read, name, encoding):
    with pytest.raises(InputError, match=rf"{name}, line .*--encoding"):
        read(name, FILES[name].encode(encoding))
    assert read(name, FILES[name].encode(encoding), encoding=encoding).fragments == FRAGMENTS


def test_a_mark_outranks_the_option(read):
    assert (
        read("a.conll", FILES["a.conll"].encode("utf-8-sig"), encoding="cp1252").fragments
        == FRAGMENTS
    )


def test_the_line_of_a_late_fault_is_named(read):
    with pytest.raises(InputError, match="line 5001: not valid UTF-8"):
        read("a.conll", b"a O\n" * 5000 + b"caf\xe9 O\n")


@pytest.mark.parametrize(
    ("word", "encoding"),
    [("Łodzi", "cp1250"), ("Iğdır", "cp1254"), ("Москва", "cp1251"), ("北京市", "gbk")],
)
def test_other_encodings_are_asked_for_not_guessed(read, word, encoding):
    content = f"a O\n{word} B-LOC\n".encode(encoding)
    with pytest.raises(InputError, match=r"line 2: .*--encoding"):
        read("a.conll", content)
    assert read("a.conll", content, encoding=encoding).fragments == [["a", word]]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("é O\n".encode() + b"caf\xe9 O\n", "line 2: not valid UTF-8"),
        (b"caf\xe9 O\n" + "é O\n".encode(), "line 1: not valid UTF-8"),
        (codecs.BOM_UTF8 + b"a O\ncaf\xe9 O\n", "line 2: not valid UTF-8"),
        ("a O\nb O\n".encode("utf-16")[:-3], "line 2: not valid UTF-16"),
        (b"a O\nb\0\0 O\n" + b"c O\n" * 9, "line 2: a NUL"),
        (gzip.compress(b"a O\n" * 9)[:-9], "cannot be read"),
        (b"PK\x03\x04abc", "workbook"),
        (b"```csv\nword,tag\na,O\n```\n", "line 1: a Markdown code fence"),
    ],
)
def test_damage_is_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read("a.conll", content)


@pytest.mark.parametrize("encoding", ["klingon", "base64", "a\0"])
def test_an_unknown_encoding(read, encoding):
    with pytest.raises(InputError, match="not a known text encoding"):
        read("a.conll", "a O\n", encoding=encoding)


def test_a_path_that_is_no_file(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: No such file"):
        read_corpus(tmp_path / "absent.csv")
    with pytest.raises(InputError, match=tmp_path.name):
        read_corpus(tmp_path)


@pytest.mark.parametrize("name", [*FILES, "a.txt"])
@pytest.mark.parametrize("content", ["", "\ufeff", "\n \n"])
def test_an_empty_file_has_no_sequences(read, name, content):
    assert len(read(name, content)) == 0


def test_an_endless_line_is_refused(read, monkeypatch):
    monkeypatch.setattr(decoding, "MAX_LINE", 1000)
    with pytest.raises(InputError, match="line 2: longer than the limit"):
        read("a.conll", "a O\n" + "b" * 2000)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("word", ["\x1b[0m\x85é\x01", "¯\\_(ツ)_/¯", "cafÃ©", "coding:cp1252·é"])
def test_noise_is_no_reason_to_doubt_unicode(read, word, encoding):
    assert read("a.conll", f"{word} O\n".encode(encoding)).fragments == [[word]]
