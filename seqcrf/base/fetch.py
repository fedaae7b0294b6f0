"""Downloading public corpora. Nothing else in seqcrf uses the network."""

import hashlib
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from seqcrf.base import files, progress
from seqcrf.base.checksums import file_checksum
from seqcrf.base.errors import InputError

_TIMEOUT_SECONDS = 30
_MAX_BYTES = 50_000_000


@dataclass(frozen=True)
class PublicCorpus:
    credit: str
    address: str
    checksums: dict[str, str]  # the SHA-256 of each path below the address, training set first


CORPORA = {
    "ncbi-disease": PublicCorpus(
        "The NCBI disease corpus, by Doğan, Leaman and Lu (public domain)",
        "https://raw.githubusercontent.com/spyysalo/ncbi-disease/"
        "5a266c6fc76fb2b5184cfa397ff0a5ecdb133aec/original-data/",
        {
            "train/NCBItrainset_corpus.txt": (
                "f311381b28a6d0f641f57f4a963bb83619c2bdec5cd9caabb1381f894d5db817"
            ),
            "devel/NCBIdevelopset_corpus.txt": (
                "02db559974624ae9cbe6cd95d64d953e6926bb63afb6b25b63e53bd8b41a4b55"
            ),
            "test/NCBItestset_corpus.txt": (
                "61c8050bf6979ef7b943ec1158dfc03b651ea3367d4c37356f9de4841e85c9a3"
            ),
        },
    )
}


def fetch(name: str, folder: files.PathName | None = None) -> list[Path]:
    """Put a corpus's files in a folder, by default one of its name, unless they are there."""
    if name not in CORPORA:
        raise InputError(f"there is no corpus {name!r}; choose from {', '.join(CORPORA)}")
    corpus, folder = CORPORA[name], Path(name if folder is None else folder)
    paths = []
    with progress.Bar(f"Fetching {name}", len(corpus.checksums)) as bar:
        for remote, checksum in corpus.checksums.items():
            path = folder / Path(remote).name
            if not path.exists():
                content = _download(corpus.address + remote, checksum, path)
                folder.mkdir(parents=True, exist_ok=True)
                with files.replacing(path, binary=True) as out:
                    out.write(content)
            elif file_checksum(path) != checksum:
                raise InputError("this differs from the corpus's file; move it away first", path)
            paths.append(path)
            bar.update(len(paths))
    return paths


def _download(address: str, checksum: str, path: Path) -> bytes:
    remedy = f"try again, or download it another way and save it as {path}"
    try:
        with urlopen(address, timeout=_TIMEOUT_SECONDS) as response:
            content: bytes = response.read(_MAX_BYTES)
    except (OSError, HTTPException) as error:
        reason = getattr(error, "reason", error)
        raise InputError(f"could not download {address} ({reason}); {remedy}") from None
    if hashlib.sha256(content).hexdigest() != checksum:
        raise InputError(f"{address} arrived with the wrong checksum and was not kept; {remedy}")
    return content
