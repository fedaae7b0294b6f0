"""Odd text, huge text, failing outputs, and other processes."""

import json
import multiprocessing
import os
import resource
import shutil
import subprocess
import sys
import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import astuple
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from click.testing import CliRunner

import seqcrf
from seqcrf import InputError, embedding
from seqcrf.base import archive
from seqcrf.cli import main
from seqcrf.model import tagger
from seqcrf.text.tokeniser import Tokeniser

SEQCRF = [sys.executable, "-m", "seqcrf"]
PACKAGE = Path(seqcrf.__file__).parent


def tag(model_file, folder, text, *words):
    (folder / "note.txt").write_bytes(text.encode())
    result = CliRunner().invoke(
        main, ["tag", str(model_file), str(folder / "note.txt"), *map(str, words)]
    )
    assert result.exit_code == 0, result.output
    return result.stdout


def peak_bytes(function, *args):
    """NumPy reports its arrays to tracemalloc, and kernels allocate nothing."""
    tracemalloc.start()
    try:
        function(*args)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("bom", ["", "\ufeff"])
@pytest.mark.parametrize(
    "before",
    ["Seen.\r\n\r\n", "Née à Besançon. ", "Ne\u0301e. ", "👩‍⚕️ 😀.\n\n", "Day\u00a01.\u00a0\r\n"],
)
def test_offsets_from_file_to_file(model_file, tmp_path, bom, before):
    text = f"{before}She has hypertension.\r\n" * 2
    record = json.loads(tag(model_file, tmp_path, bom + text))
    assert record["text"] == text
    assert all(text[s["start"] : s["end"]] == s["text"] for s in record["spans"])
    starts = [s["start"] for s in record["spans"] if s["text"] == "hypertension"]
    assert starts == [text.index("hypertension"), text.rindex("hypertension")]
    for format in "brat", "bioc", "csv", "pubtator":
        tag(model_file, tmp_path, bom + text, "--to", format, "-o", tmp_path / format)
        (back,) = seqcrf.read(tmp_path / format, format)
        assert [s.start for s in back.spans if s.text == "hypertension"] == starts


@pytest.mark.parametrize("text", ["", " ", "\r\n\t\u00a0\n"])
def test_a_blank_document(full_model, model_file, tmp_path, text):
    assert json.loads(tag(model_file, tmp_path, text)) == {"id": "note", "text": text, "spans": []}
    for format in seqcrf.formats.WRITABLE:
        tag(model_file, tmp_path, text, "--to", format, "-o", tmp_path / format)
    tagged = full_model.tag_many([text, "She has pneumonia.", text])
    assert [len(each.spans) for each in tagged] == [0, 1, 0]
    assert [(each.spans, p) for each, p in full_model.n_best(text, 2)] == [([], 1)]


@pytest.mark.parametrize("recase", [str.lower, str.upper, lambda text: f"{text.upper()} 5 mg"])
def test_letter_case_costs_little(model, notes, recase):
    gold = [each for each in notes[40:] if len(each.text.upper()) == len(each.text)]
    recased = [seqcrf.Document(each.id, recase(each.text), each.spans) for each in gold]
    usual, found = (seqcrf.evaluate(each, model.tag_many(each)).f1 for each in (gold, recased))
    assert found > usual - 0.07
    (note,) = model.tag_many(recased[:1])
    assert all(span.text == note.text[span.start : span.end] for span in note.spans)


@pytest.mark.parametrize("given", [False, True])
def test_a_long_document_has_the_spans_of_its_sentences(model_file, monkeypatch, given):
    monkeypatch.setattr(tagger, "PASSAGE_CHARACTERS", (200, 200))
    monkeypatch.setattr(tagger, "BATCH_CHARACTERS", 200)  # only a batch's last document is cut
    text = "She has hypertension and chest pain. He was given aspirin today. " * 20
    document = seqcrf.Document(
        "long", text, sentences=Tokeniser().sentences(text) if given else None, annotated=False
    )
    _, cut, after = seqcrf.load(model_file).tag_many(["Fever.", document, "Pneumonia."])
    monkeypatch.undo()
    whole = seqcrf.load(model_file).tag(document)
    assert [astuple(s)[:4] for s in cut.spans] == [astuple(s)[:4] for s in whole.spans]
    assert (len(cut.spans), cut.sentences, after.text) == (60, document.sentences, "Pneumonia.")
    assert cut.annotated and whole.annotated


def test_ten_megabytes_with_no_full_stop(model):
    phrase, found = "she has hypertension and was given aspirin for it ", []

    def run(size):
        found.append(model.tag(phrase * (size // len(phrase))))

    small, large = peak_bytes(run, 10**6), peak_bytes(run, 10**7)
    assert large < 4 * small  # the spans themselves grow
    spans = [span for span in found[1].spans if span.text == "hypertension"]
    assert len(spans) > 0.9 * 10**7 / len(phrase)
    assert all(span.start % len(phrase) == 8 and 0 < span.confidence <= 1 for span in spans)


@pytest.mark.parametrize(("length", "words"), [(10, 200), (5000, 2)])
def test_ever_new_words_take_no_more_memory(model_file, monkeypatch, length, words):
    monkeypatch.setattr(tagger, "WORD_CACHE_BYTES", 1 << 20)
    monkeypatch.setattr(tagger, "BATCH_CHARACTERS", 1)
    letters = np.random.default_rng(0)

    def run(model, documents):
        shape = words, length
        drawn = (letters.integers(97, 123, shape, np.uint8) for _ in range(documents))
        for _ in model.tag_many((b" ".join(map(bytes, each)).decode() for each in drawn), 1):
            pass

    seqcrf.load(model_file).tag("She has hypertension.")  # loads every kernel
    few, many = (peak_bytes(run, seqcrf.load(model_file), count) for count in (15, 75))
    assert many < 1.3 * few


def test_embedding_ever_new_words_costs_a_fixed_amount_for_each(tmp_path):
    def run(count):
        rare = (np.base_repr(number, 26).translate(letters) for number in range(count))
        (tmp_path / "text").write_text("".join(f"the z{word} of\n" for word in rare))
        found = []
        settings = embedding.Settings(epochs=1, sample=0)
        peak = peak_bytes(lambda: found.append(embedding.embed(tmp_path / "text", settings, 1)))
        assert sorted(found[0].words) == ["of", "the"]
        return peak

    letters = str.maketrans("0123456789", "qrstuvwxyz")
    run(100)
    assert (run(60_000) - run(20_000)) / 40_000 < 500  # less than a word's two vectors would take


def forged(tree, kind):
    if kind == "wide vectors":
        space = {"words": ["a"], "matrix": np.ones((1, 100_000), np.float16)}
        return tree | {"clusters": {"spaces": [space], "centres": {}}}
    if kind == "many centres":
        centres = {f"spelling/{n}": np.ones((1, 100), np.float32) for n in range(500)}
        return tree | {"clusters": {"spaces": [], "centres": centres}}
    if kind == "repeated features":
        return tree | {"plan": [[name, views * 10] for name, views in tree["plan"]]}
    for _ in range(20):
        tree = tree | {"pos": tree}
    return tree


@pytest.mark.parametrize("kind", ["wide vectors", "many centres", "repeated features", "nested"])
def test_a_model_built_to_be_costly_is_refused(model_file, tmp_path, kind):
    archive.write(forged(archive.read(model_file), kind), tmp_path / "m")
    with pytest.raises(InputError, match=r"passes the limits|repeats a feature"):
        seqcrf.load(tmp_path / "m")


def test_a_model_of_very_many_labels_tags_in_small_batches(model_file, tmp_path, monkeypatch):
    many = {"kinds": list(map(str, range(250))), "transitions": np.zeros((1001, 1001))}
    archive.write(archive.read(model_file) | many, tmp_path / "m")
    monkeypatch.setattr(tagger, "WORD_CACHE_BYTES", 1 << 20)
    model, words = seqcrf.load(tmp_path / "m"), [f"w{number}" for number in range(400)]
    model.tag("fever")
    all_at_once = peak_bytes(model.tag, " ".join(words).replace("w", "v"))
    assert peak_bytes(list, model.tag_many(words, 1)) < all_at_once / 2


def test_an_array_that_claims_terabytes_is_refused(model_file, tmp_path):
    with ZipFile(model_file) as old, ZipFile(tmp_path / "m", "w") as new:
        for name in old.namelist():
            with new.open(name, "w") as entry:
                if name == "transitions.npy":
                    header = {"descr": "<f8", "fortran_order": False, "shape": (2**40,)}
                    np.lib.format.write_array_header_1_0(entry, header)
                else:
                    entry.write(old.read(name))
    with pytest.raises(InputError, match="damaged"):
        seqcrf.load(tmp_path / "m")


def test_a_kill_keeps_the_old_output(model_file, tmp_path):
    (tmp_path / "out").write_text("good")
    command = [*SEQCRF, "tag", model_file, "--from", "lines", "-o", tmp_path / "out"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as process:
        while not any(draft.stat().st_size for draft in tmp_path.glob(".*.part")):
            process.stdin.write(b"She has a fever.\n" * 1000)
            time.sleep(0.01)
        process.kill()
    assert (tmp_path / "out").read_text() == "good"


@pytest.mark.parametrize("output", ["out.jsonl", "out.jsonl.gz", "out/", "out --to brat"])
def test_a_full_disk_keeps_the_old_output(model_file, notes, tmp_path, monkeypatch, output):
    """A limit on the size of files makes writes fail part way, as a full disk does."""

    def run(*words):
        return CliRunner().invoke(
            main, ["tag", *map(str, words), "in.jsonl", "-o", *output.split()]
        )

    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    monkeypatch.chdir(tmp_path)
    seqcrf.write(notes[:3], "in.jsonl")
    assert run(model_file).exit_code == 0
    seqcrf.write(notes[:4], "in.jsonl")
    before, limits = contents(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (300, limits[1]))
    try:
        result = run(model_file)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert result.exit_code == 1 and result.stderr.startswith("Error: out")
    assert result.stderr.endswith(": File too large\n")
    assert contents() == before


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_worker_processes(full_model, notes, method):
    expected = list(full_model.tag_many(notes[:4], threads=2))  # threads have run before the fork
    with ProcessPoolExecutor(2, multiprocessing.get_context(method)) as pool:
        trained = pool.submit(seqcrf.train, notes[:3], threads=2)
        assert list(pool.map(full_model.tag, notes[:4], timeout=120)) == expected
        assert trained.result(120).tag(notes[4]) == seqcrf.train(notes[:3]).tag(notes[4])


def test_threads_train_and_tag_at_once(model_file, notes, monkeypatch):
    monkeypatch.setattr(tagger, "WORD_CACHE_BYTES", 100_000)
    monkeypatch.setattr(tagger, "BATCH_CHARACTERS", 1000)
    shared = seqcrf.load(model_file)

    def work(first):
        own = seqcrf.train(notes[first : first + 2], max_iterations=10, threads=2)
        return own.tag(notes[9]), list(shared.tag_many(notes[first::4], threads=2))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(4))) == list(map(work, range(4)))


def test_a_read_only_install_with_no_cache(model_file, tmp_path):
    """The child shows that it can write nowhere, so it has to compile in memory."""
    script = """if True:
        import ctypes, os
        if os.getuid() == 0:  # without its capabilities, root obeys permissions
            version_3, none = (ctypes.c_uint32 * 2)(0x20080522), (ctypes.c_uint32 * 6)()
            assert ctypes.CDLL(None).capset(version_3, none) == 0
        import seqcrf.cli
        assert seqcrf.__file__.startswith(os.getcwd())
        assert not any(os.access(folder, os.W_OK) for folder, _, _ in os.walk("."))
        seqcrf.cli.main(["tag", "model"])"""
    shutil.copytree(PACKAGE, tmp_path / "seqcrf", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(model_file, tmp_path / "model")
    for path in [tmp_path, *tmp_path.rglob("*")]:
        path.chmod(0o555)
    done = subprocess.run(
        [sys.executable, "-c", script],
        input="She has hypertension.",
        capture_output=True,
        text=True,
        cwd=tmp_path,
        env={"HOME": str(tmp_path), "NUMBA_OPT": "0"},
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert not list(tmp_path.rglob("__pycache__"))
    assert [span["text"] for span in json.loads(done.stdout)["spans"]] == ["hypertension"]


def test_a_generic_processor_with_bounds_checked(tmp_path):
    """This compiles everything afresh, once."""
    flags = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_BOUNDSCHECK": "1"}
    flags["NUMBA_CACHE_DIR"] = tmp_path
    tests = [Path(__file__).with_name(f"test_{name}.py") for name in ("saving", "tagging")]
    tests.append(f"{__file__}::test_the_flags_take_effect")
    command = [sys.executable, "-m", "pytest", "-x", "-p", "no:cacheprovider", *tests]
    done = subprocess.run(command, env=os.environ | flags, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-5000:] + done.stderr[-2000:]
    assert "skipped" not in done.stdout
    assert list(tmp_path.rglob("*.nbi"))


@pytest.mark.skipif("NUMBA_BOUNDSCHECK" not in os.environ, reason="the test above runs it")
def test_the_flags_take_effect():
    from numba.core.registry import cpu_target

    from seqcrf.features.views import _shift

    assert cpu_target.target_context.codegen().magic_tuple()[1:] == ("generic", "")
    with pytest.raises(IndexError):
        _shift(np.array([0, 2]), np.zeros(1, np.int64), np.zeros((2, 1), np.int64)[:1])
