import json
import os
import signal
import subprocess
import sys
import time

import pytest
from click.testing import CliRunner

import seqcrf
from seqcrf.cli import main

SEQCRF = [sys.executable, "-m", "seqcrf"]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke(*words, input=None):
        return CliRunner().invoke(main, list(map(str, words)), input=input, catch_exceptions=False)

    return invoke


def test_train_evaluate_and_tag(run, notes_file):
    trained = run("train", notes_file, "--merge-labels", "Thing", "-o", "m")
    assert (trained.exit_code, trained.stdout) == (0, "")
    assert "50 documents" in trained.stderr
    scores = json.loads(run("evaluate", "m", notes_file, "--json").stdout)
    assert list(scores["by_label"]) == ["Thing"]
    assert scores["f1"] > 0.9
    record = json.loads(run("tag", "m", input="She has\r\nhypertension.").stdout)
    assert 0.5 < record["spans"][0].pop("confidence") <= 1
    span = {"start": 9, "end": 21, "label": "Thing", "text": "hypertension"}
    assert record == {"id": "1", "text": "She has\r\nhypertension.", "spans": [span]}
    run("tag", "m", notes_file, "-o", "tagged.jsonl")
    again = run("evaluate", "tagged.jsonl", notes_file, "--merge-labels", "Thing", "--json")
    assert json.loads(again.stdout) == scores


def test_named_lexicons_and_n_best(run, notes_file, resources):
    run("train", notes_file, "--lexicon", f"mine={resources / 'terms.tsv'}", "-o", "m")
    assert seqcrf.load("m").knowledge.lexicons[0].name == "mine"
    records = list(
        map(json.loads, run("tag", "m", "--n-best", 2, input="Pneumonia.").stdout.splitlines())
    )
    assert [record["rank"] for record in records] == [1, 2]
    assert records[0]["spans"][0]["identifier"] == "X:2"


def test_the_demo(run):
    result = run("demo", "-o", "kept")
    assert "only a sample" in result.stdout
    table = result.stdout.rpartition("\n\n")[2].splitlines()
    assert ["06-phone", "fever", "R50.9", "fever", "negated"] in map(str.split, table)
    assert "seqcrf fetch ncbi-disease" in result.stdout
    assert run("evaluate", "kept/demo.seqcrf", "kept/test.jsonl").stdout in result.stdout
    assert seqcrf.load("kept/demo.seqcrf").knowledge.clusters.centres


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("train empty.txt -o old", "the corpus is empty"),
        ("train prose.txt -o old", "no mentions at all"),
        ("train outside.jsonl -o old", "outside.jsonl, line 1: offsets 0-9"),
        ("train absent.txt -o old", "absent.txt: no such file"),
        ("train good.jsonl -o nowhere/model", "there is no folder nowhere"),
        ("train good.jsonl -o .", "this is a folder"),
        ("train good.jsonl -o good.jsonl", "also an input"),
        ("train good.jsonl -o old --c2 nan", "c2 is nan"),
        ("train good.jsonl -o old --dev prose.txt", "dev corpus has no mentions"),
        ("train good.jsonl -o old --text empty.txt", "the text is empty"),
        ("train good.jsonl -o old --pos MODEL", "the POS model finds mentions"),
        ("train good.jsonl -o old --features AB", "pos needs --pos"),
        ("tag prose.txt -o old", "not a seqcrf model"),
        ("tag absent.seqcrf -o old", "absent.seqcrf: No such file"),
        ("tag MODEL outside.jsonl -o old", "outside.jsonl, line 1"),
        ("tag MODEL good.jsonl -o good.jsonl", "also an input"),
        ("evaluate MODEL prose.txt", "no mentions to score"),
    ],
)
def test_bad_input_gets_one_message_and_harms_no_file(run, tmp_path, model_file, words, message):
    record = '{"text": "Flu.", "spans": [{"start": 0, "end": %d, "label": "D"}]}'
    files = {"old": "good", "empty.txt": "", "prose.txt": "Just words."}
    files |= {"good.jsonl": record % 3, "outside.jsonl": record % 9}
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    result = run(*(model_file if word == "MODEL" else word for word in words.split()))
    assert result.exit_code == 1
    assert message in result.stderr
    assert result.stderr.count("\n") == 1
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


def test_one_bad_document_costs_no_other(run, model_file):
    result = run("tag", model_file, input='{"text": "a"}\n{"text": 5}\n{"text": "c"}\n')
    assert [json.loads(line)["text"] for line in result.stdout.splitlines()] == ["a", "c"]
    assert result.exit_code == 1
    assert "standard input, line 2" in result.stderr


def test_ctrl_c_keeps_the_old_output(model_file, tmp_path):
    (tmp_path / "out").write_text("good")
    command = [*SEQCRF, "tag", model_file, "--from", "lines", "-o", tmp_path / "out"]
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        while len(os.listdir(tmp_path)) < 2:  # until it has begun to write
            process.stdin.write("She has a fever.\n" * 1000)
            process.stdin.flush()  # or closing it later would write to a process that has gone
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
        assert process.stderr.read().startswith("Interrupted.")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["good"]


def test_a_closed_pipe_ends_quietly(model_file, tmp_path):
    (tmp_path / "many.lines").write_text("She has a fever.\n" * 20_000)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        [*SEQCRF, "tag", model_file, tmp_path / "many.lines"], **pipes
    ) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_help_loads_no_numba():
    script = "import sys; from seqcrf.cli import main; main(['--help'], standalone_mode=False)"
    done = subprocess.run(
        [sys.executable, "-c", script + "; print('numba' in sys.modules)"],
        capture_output=True,
        text=True,
    )
    assert "train" in done.stdout
    assert done.stdout.endswith("False\n")


def test_a_second_process_compiles_nothing_and_loads_no_compiler():
    script = """if True:
        import sys
        from numba.core import event
        from seqcrf.cli import main
        with event.install_recorder("numba:compile") as compiled:
            main(["demo"], standalone_mode=False)
        print(len(compiled.buffer), "numba.np.arraymath" in sys.modules)"""
    for _ in range(2):
        done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.endswith("\n0 False\n")
