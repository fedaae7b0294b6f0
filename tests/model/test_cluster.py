"""A real Dask cluster of two worker processes, on loopback."""

import logging
import os
import signal
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

import seqcrf
from seqcrf import InputError
from seqcrf.base import scheduling
from seqcrf.cli import main

dask, distributed = pytest.importorskip("dask"), pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client(model, full_model, notes, tmp_path_factory):
    for each in model, full_model:  # so that the workers find their kernels compiled
        each.tag(notes[0])
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            worker_dashboard_address="127.0.0.1:0",
            local_directory=tmp_path_factory.mktemp("dask"),
            silence_logs=logging.CRITICAL,
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def run(*words):
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def stop_a_writer(pids, folder, running):
    """The id of a worker that is frozen with a draft half written."""
    psutil = pytest.importorskip("psutil")  # Dask requires it
    while not running.done():
        for pid in pids if list(folder.glob(".*.part")) else []:
            os.kill(pid, signal.SIGSTOP)
            if any(file.path.endswith(".part") for file in psutil.Process(pid).open_files()):
                return pid
            os.kill(pid, signal.SIGCONT)
        time.sleep(0.005)
    pytest.fail(f"no worker was caught writing: {running.result().output}")


def test_tagging_survives_a_killed_worker(client, model_file, notes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # which is not the workers' folder
    monkeypatch.setattr("seqcrf.model.bulk._BATCH_FILES", 2)
    os.mkdir("in")
    for number in range(8):
        seqcrf.write(notes[number:] * 3, f"in/{number}.jsonl")
    pids = list(client.run(os.getpid).values())
    words = "tag", model_file, "in", "-o", "many/", "--scheduler", client.scheduler.address
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run, *words)
        os.kill(stop_a_writer(pids, tmp_path / "many", running), signal.SIGKILL)
        assert "0 failed" in running.result(120).stderr
    run("tag", model_file, "in", "-o", "one/")
    assert contents(tmp_path / "many") == contents(tmp_path / "one")
    assert len(contents(tmp_path / "one")) == 9  # with the receipts
    assert "8 already done" in run(*words).stderr


def test_a_comparison_equals_one_process(client, notes, resources, tmp_path, monkeypatch):
    seqcrf.write(notes[:6], tmp_path / "notes.jsonl")
    vectors = seqcrf.embedding.embed(resources / "text.txt", seqcrf.embedding.Settings(dim=8), 1)
    vectors.save(tmp_path / "v.bin")
    words = ["compare", tmp_path / "notes.jsonl", "--folds", 3, "--max-iterations", 8, "--json"]
    words += ["--features", "A", "--features", "AD", "--vectors", tmp_path / "v.bin"]
    alone = run(*words, "--cache", tmp_path / "one").stdout
    monkeypatch.setattr(seqcrf.model.fitting.Fitter, "fit", None)  # no fit may run here
    words += ["--cache", tmp_path / "many"]
    assert run(*words, "--scheduler", client.scheduler.address).stdout == alone
    assert contents(tmp_path / "many") == contents(tmp_path / "one")


def test_a_worker_with_other_code_is_refused(client, monkeypatch):
    monkeypatch.setattr(scheduling, "code_checksum", lambda: "another")
    with pytest.raises(InputError, match="a worker has a different seqcrf"):
        list(scheduling.run(abs, [1], client.scheduler.address))


def test_no_scheduler_or_no_dask_gets_a_message(monkeypatch):
    with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(InputError, match="no Dask scheduler answers"):
            list(scheduling.run(abs, [1], address))
        monkeypatch.setitem(sys.modules, "distributed", None)
        with pytest.raises(InputError, match="pip install"):
            list(scheduling.run(abs, [1], address))
