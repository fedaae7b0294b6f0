import gzip
import subprocess
import sys
import tracemalloc
from collections import Counter

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import seqcrf
from bench import in_gensim
from seqcrf.base.errors import InputError
from seqcrf.cli import main
from seqcrf.embedding import Corpus, Settings, Vectors, embed, read_vectors, word2vec
from seqcrf.embedding import corpus as corpus_module
from seqcrf.embedding.vectors import normalise
from seqcrf.skipgram import BREAK
from seqcrf.text.tokeniser import Tokeniser

LINES = ["Aspirin eases pain, at 2.5 mg.", "Ibuprofen eases Pain at 200 mg", "Café ´ closed"] * 20
QUICK = Settings(epochs=1, sample=0)


def lines_of(corpus):
    text = " ".join("\n" if number == BREAK else corpus.words[number] for number in corpus[:])
    return [line.split() for line in text.split("\n")[:-1]]


@pytest.fixture
def vectors():
    words = ["the", "Paris", "paris", "<num>", "naïve", "肺", "12"]
    return Vectors(words, np.random.default_rng(0).normal(size=(len(words), 5)))


@pytest.fixture
def text(tmp_path):
    (tmp_path / "text.txt").write_text("\n".join(LINES), "utf-8")
    return tmp_path / "text.txt"


def same(a, b):
    return a.words == b.words and np.array_equal(a.matrix, b.matrix)


@given(st.lists(st.lists(st.text("aB1.é´-", max_size=5), max_size=12).map(" ".join), max_size=12))
def test_the_corpus_holds_the_taggers_normalised_tokens_wherever_blocks_are_cut(lines):
    expected = [list(map(normalise, Tokeniser().split([line]).words())) for line in lines]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(corpus_module, "_BLOCK", 8)
        with Corpus.from_texts(lines, threads=2) as corpus:
            assert lines_of(corpus) == [line for line in expected if line]
            counts = Counter(word for line in expected for word in line)
            found = list(zip(corpus.words, corpus.counts.tolist(), strict=True))
            assert found == counts.most_common()


def test_tokenised_text_is_split_at_white_space_and_left_as_it_is():
    with Corpus.from_texts("IL-2  rose\t2.5%\nIL-2 Rose", tokeniser=None) as corpus:
        assert lines_of(corpus) == [["IL-2", "rose", "2.5%"], ["IL-2", "Rose"]]


def test_files_folders_gzip_and_strings_give_the_same_vectors(text, tmp_path):
    folder = tmp_path / "parts"
    folder.mkdir()
    (folder / "a.txt").write_bytes("\r\n\r\n".join(LINES[:31]).encode("utf-8-sig"))
    (folder / "b.txt.gz").write_bytes(gzip.compress("\r".join(LINES[31:]).encode()))
    expected = embed(text, QUICK, 1)
    assert same(embed(folder, QUICK, 1), expected)
    with Corpus.from_texts(iter(LINES)) as corpus:
        assert not same(corpus.embed(Settings(window=2), 1), expected)
        assert same(corpus.embed(QUICK, 1), expected)
        assert set(corpus.embed(Settings(min_count=21), 1).counts) == {40}
    assert expected.words[:2] == ["eases", "pain"] and expected.counts[0] == 40
    assert expected.matrix.dtype == np.float32 and len(expected.losses) == 1


def test_the_tail_of_a_line_of_a_million_tokens_is_trained():
    line = "a b " * 499_000 + "x y x z " * 500
    with Corpus.from_texts([line]) as corpus:
        assert corpus.counts.sum() == 1_000_000
        vectors = corpus.embed(Settings(epochs=1), 1)
    assert np.linalg.norm(vectors.matrix[vectors.rows(["y", "z"])], axis=1).min() > 0.2  # from 0.06
    assert vectors.neighbours("y", 1)[0][0] in "xz"


def test_memory_does_not_grow_with_the_text_even_on_one_line(tmp_path):
    peaks = []
    for copies in (1, 1, 10):  # the first run may compile
        (tmp_path / "long.txt").write_text(" ".join(LINES * 300 * copies), "utf-8")
        tracemalloc.start()
        embed(tmp_path / "long.txt", Settings(epochs=1), 1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b" \n\n", "empty"),
        (b"word " * 100, "two different words"),
        (b"each word is rare", "lower min_count"),
        (b"a\nb\n" * 500, "on one line"),
        (b"caf\xe9 au lait", "bad.txt: not UTF-8"),
        ("some text".encode("utf-16-le"), "bad.txt: not UTF-8 text"),
    ],
)
def test_text_with_nothing_to_learn_is_refused(content, message, tmp_path):
    (tmp_path / "bad.txt").write_bytes(content)
    with pytest.raises(InputError, match=message):
        embed(tmp_path / "bad.txt")


def test_rows_tries_the_word_as_written_then_folded_then_normalised(vectors):
    words = ["Paris", "PARIS", "The", "12", "3.5", "NAI\u0308VE", "absent"]
    assert vectors.rows(words).tolist() == [1, 2, 0, 6, 3, 4, -1]
    assert vectors.rows([]).dtype == np.int64
    assert Vectors(["a", "b", "a"], np.eye(3)).rows(["a"]).tolist() == [0]


needs_gensim = pytest.mark.skipif(not in_gensim.PYTHON.exists(), reason="gensim is not set up")


@needs_gensim
def test_neighbours_match_gensim(vectors):
    code = """if True:
        peer = KeyedVectors(5)
        peer.add_vectors(words, matrix)
        result = peer.most_similar("the", topn=6)
    """
    theirs = in_gensim.run(code, words=vectors.words, matrix=vectors.matrix)
    for n in (3, 99):
        assert dict(vectors.neighbours("THE", n)) == pytest.approx(dict(theirs[:n]), abs=1e-6)


def test_neighbours_of_a_zero_vector_or_of_none(vectors):
    assert Vectors(list("abc"), [[1], [0], [2]]).neighbours("a") == [("c", 1), ("b", 0)]
    with pytest.raises(InputError, match="'absent' has no vector"):
        vectors.neighbours("absent")


def test_vectors_refuse_nan_and_a_wrong_shape():
    with pytest.raises(InputError, match="'b' holds NaN"):
        Vectors(["a", "b"], [[1], [np.nan]])
    with pytest.raises(InputError, match="shape"):
        Vectors(["a"], np.eye(2))


@needs_gensim
@pytest.mark.parametrize("name", ["v.bin", "v.txt", "v.bin.gz", "v.vec.gz"])
def test_files_go_to_gensim_and_come_back_exactly(name, vectors, tmp_path, monkeypatch):
    monkeypatch.setattr(word2vec, "_CHUNK", 100)
    monkeypatch.setattr(word2vec, "_BATCH", 2)
    monkeypatch.setattr(word2vec, "_MOST_RESERVED", 12)
    path, binary = str(tmp_path / name), ".bin" in name
    vectors.save(path)
    assert same(read_vectors(path), vectors)
    code = """if True:
        peer = KeyedVectors.load_word2vec_format(path, binary=binary)
        peer.save_word2vec_format(path, binary=binary)
        result = peer.index_to_key, peer.vectors
    """
    assert same(Vectors(*in_gensim.run(code, path=path, binary=binary)), vectors)
    assert same(read_vectors(path), vectors)


ONE, TWO = np.array([[1, -2.5], [0.25, 4]], "<f4")
BINARY = b"2 2\na " + ONE.tobytes() + b"\nb " + TWO.tobytes() + b"\n"


@pytest.mark.parametrize("name", ["v.bin", "v.txt"])
@pytest.mark.parametrize(
    "content",
    [
        BINARY,
        BINARY.replace(b"\nb ", b"b\xc3 "),  # cut inside a character, as the C tool may
        b"2 2\na 1.000000 -2.500000 \nb 0.250000 4.000000 \n",
        b"\xef\xbb\xbf\r\n2\t2\r\n\r\na\t1\t-2.5\r\n\r\nb  2.5E-1 +4",
        b"a 1 -2.5\nb .25 4\n",
        b"2 2\ra 1 -2.5\rb .25 4\r",
    ],
)
def test_every_form_reads_alike_under_any_name(content, name, tmp_path):
    (tmp_path / name).write_bytes(content)
    assert same(read_vectors(tmp_path / name), Vectors(["a", "b"], [ONE, TWO]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no vectors"),
        (b"3 2\na 1 2\nb 3 4\n", "promises 3 vectors, and 2 follow"),
        (b"1 2\na 1 2\nb 3 4\n", "promises 1 vectors, and 2 follow"),
        (b"2 2\na 1\nb 3 4\n", "line 2: 'a' has 1 numbers, not 2"),
        (b"2 2\na 1 2\nb nan 4\n", "line 3: 'b' has NaN"),
        (b"2 2\na 1 2\nb 1e99 4\n", "line 3: 'b' has NaN or infinity"),
        (b"2 2\na 1 2\nb 3 4 5\n", "line 3: 'b' has 3 numbers"),
        (b"2 2\na 1,5 2\nb 3 4\n", "line 2: .*1,5"),
        (b"2 2\na 1 2\n\xe9 3 4\n", "line 3: not UTF-8"),
        (b"words\nonly\n", "line 1: 'words' has 0 numbers"),
        (BINARY.replace(TWO.tobytes(), (TWO * np.nan).tobytes()), "'b' holds NaN"),
        (BINARY.replace(b"2 2", b"2 999999999"), "cut short"),
        (BINARY.replace(b"2 2", b"2 1"), "UTF-8|damaged"),
        (BINARY + b"junk", "damaged"),
    ],
)
def test_a_damaged_file_is_refused_with_its_place(content, message, tmp_path):
    (tmp_path / "bad.vec").write_bytes(content)
    with pytest.raises(InputError, match=f"bad.vec.*({message})"):
        read_vectors(tmp_path / "bad.vec")


def test_a_word_in_a_text_file_may_hold_spaces(tmp_path):
    (tmp_path / "v.txt").write_text("a 1 2\n. . . 3 4\nat a@b.org 5 6\n")
    expected = Vectors(["a", ". . .", "at a@b.org"], [[1, 2], [3, 4], [5, 6]])
    assert same(read_vectors(tmp_path / "v.txt"), expected)


def test_a_binary_file_cut_anywhere_is_refused(tmp_path):
    for length in [*range(3), *range(4, len(BINARY) - 1)]:  # "2 2" is a word and its one number
        (tmp_path / "cut.bin").write_bytes(BINARY[:length])
        with pytest.raises(InputError):
            read_vectors(tmp_path / "cut.bin")


@pytest.mark.parametrize("word", ["new york", "", "a\tb", "a\nb"])
def test_a_word_that_no_file_can_keep_is_refused_and_the_old_file_stays(word, tmp_path):
    (tmp_path / "v.bin").write_bytes(BINARY)
    with pytest.raises(InputError, match="white space"):
        Vectors(["a", word], np.eye(2)).save(tmp_path / "v.bin")
    assert (tmp_path / "v.bin").read_bytes() == BINARY


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def test_the_verbs_embed_and_list_neighbours(text, tmp_path):
    output = tmp_path / "v.bin"
    options = ["--window", 2, "--epochs", 3, "--min-count", 2, "--sample", 0, "--seed", 4]
    assert "Loss by epoch" in run("embed", text, "-o", output, *options, "--threads", 1).stdout
    expected = embed(text, Settings(window=2, epochs=3, min_count=2, sample=0, seed=4), 1)
    assert same(read_vectors(output), expected)
    rows = [
        line.split("\t") for line in run("neighbours", output, "Pain", "-n", 2).stdout.split("\n")
    ]
    assert [row[1] for row in rows[:-1]] == [word for word, _ in expected.neighbours("pain", 2)]
    run("embed", text, "-o", output, "--tokenised")
    assert "pain," in read_vectors(output).words


def test_embed_refuses_a_bad_output_before_training(text, tmp_path):
    before = text.read_bytes()
    assert "also an input" in run("embed", tmp_path, "-o", text).stderr
    assert "no folder" in run("embed", text, "-o", tmp_path / "absent" / "v.bin").stderr
    assert text.read_bytes() == before


def test_the_verbs_load_no_numba_until_they_run():
    script = "import sys, seqcrf.cli.embed, seqcrf.cli.neighbours; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_real_text_puts_related_words_together(corpora):
    vectors = embed(corpora / "text" / "clinical" / "mtsamples.txt.gz", Settings(epochs=1), 1)
    assert "right" in dict(vectors.neighbours("left", 3))
    assert "father" in dict(vectors.neighbours("mother", 5))


@pytest.mark.parametrize("format", ["jsonl", "csv", "bioc", "brat"])
def test_a_corpus_file_gives_its_text_without_its_markup(format, tmp_path):
    document = seqcrf.Document("a", "known asthma", [seqcrf.Span(6, 12, "Disease", "asthma")])
    seqcrf.write([document], path := tmp_path / f"corpus.{format}", format)
    with Corpus.from_files(path) as corpus:
        assert (corpus.words, corpus.counts.tolist()) == (["known", "asthma"], [1, 1])


def test_annotations_in_their_own_folders_add_no_text(tmp_path):
    row = 'c="gout" 1:0 1:0||t="problem"\n'
    for name, content in ("txt/a.txt", "gout\n"), ("concept/a.con", row), ("ast/a.ast", row):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(content)
    with Corpus.from_files(tmp_path) as corpus:
        assert (corpus.words, corpus.counts.tolist()) == (["gout"], [1])


def test_neighbours_loads_no_numba_and_disarms_control_characters(tmp_path):
    Vectors(["a", "b\x07"], [[1], [2]]).save(path := tmp_path / "v.bin")
    command = [sys.executable, "-X", "importtime", "-m", "seqcrf", "neighbours", path, "a"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout == "a\tb\\x07\t1.000\n"
    assert "numpy" in done.stderr and "numba" not in done.stderr


def test_the_command_can_turn_off_the_departures_from_word2vec(notes_file, tmp_path):
    run(
        "embed",
        notes_file,
        "-o",
        tmp_path / "v.bin",
        "--no-grouped",
        "--no-shuffled",
        "--threads",
        1,
    )
    plain = embed(notes_file, Settings(grouped=False, shuffled=False), threads=1)
    assert (read_vectors(tmp_path / "v.bin").matrix == plain.matrix).all()
    assert (embed(notes_file, threads=1).matrix != plain.matrix).any()
