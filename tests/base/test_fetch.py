import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from click.testing import CliRunner

from seqcrf.base import fetch
from seqcrf.cli import main


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The one file of a corpus on a loopback server, which stands in for the real address."""
    file = tmp_path / "served" / "train" / "set.txt"
    file.parent.mkdir(parents=True)
    file.write_bytes(b"corpus")
    handler = partial(SimpleHTTPRequestHandler, directory=file.parents[1])
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        checksums = {"train/set.txt": hashlib.sha256(b"corpus").hexdigest()}
        corpus = fetch.PublicCorpus("Credit", f"http://127.0.0.1:{server.server_port}/", checksums)
        monkeypatch.setattr(fetch, "CORPORA", {"ncbi-disease": corpus})
        monkeypatch.setenv("no_proxy", "*")
        yield file
        server.shutdown()


def run(folder):
    return CliRunner().invoke(main, ["fetch", "ncbi-disease", "-o", str(folder)])


def test_a_file_is_fetched_once(served, tmp_path):
    assert run(tmp_path / "out").stdout == f"{tmp_path / 'out' / 'set.txt'}\n"
    served.unlink()
    assert run(tmp_path / "out").exit_code == 0
    assert (tmp_path / "out" / "set.txt").read_bytes() == b"corpus"


def test_a_failed_download_leaves_nothing(served, tmp_path):
    served.write_bytes(b"changed")
    assert "wrong checksum" in run(tmp_path / "out").stderr
    served.unlink()
    assert "could not download" in run(tmp_path / "out").stderr
    assert not (tmp_path / "out").exists()


def test_an_edited_file_is_not_replaced(served, tmp_path):
    (tmp_path / "set.txt").write_text("mine")
    assert run(tmp_path).exit_code == 1
    assert (tmp_path / "set.txt").read_text() == "mine"


def test_checksums_are_those_of_the_corpus(corpora):
    for remote, checksum in fetch.CORPORA["ncbi-disease"].checksums.items():
        content = (corpora / "ncbi-disease" / remote.split("/")[1]).read_bytes()
        assert hashlib.sha256(content).hexdigest() == checksum
