"""A record of the files that seqcrf wrote in a folder, which tells them from people's work.

A receipt has an output's name and checksum. Receipts are saved before their outputs are moved into
place, in files of any name, so neither a kill nor a second writer leaves an output without one.
"""

import hashlib
import json
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

from seqcrf.base import files
from seqcrf.base.checksums import file_checksum

FOLDER = ".seqcrf"

Receipt = dict[str, Any]  # "name" and "checksum", and whatever else its writer needs


def checksum_of(path: files.PathName) -> str | None:
    """None if there is no such file."""
    with suppress(FileNotFoundError):
        return file_checksum(path)
    return None


def save(folder: Path, receipts: list[Receipt]) -> Path:
    content = json.dumps(sorted(receipts, key=lambda each: str(each["name"]))).encode()
    path = folder / FOLDER / f"{hashlib.sha256(content).hexdigest()[:16]}.receipts"
    path.parent.mkdir(parents=True, exist_ok=True)
    with files.replacing(path, binary=True) as out:
        out.write(content)
    return path


class Receipts:
    """Those that a folder holds now."""

    def __init__(self, folder: Path) -> None:
        self._folder, self.files = folder, list((folder / FOLDER).glob("*.receipts"))
        self.of: dict[str, list[Receipt]] = defaultdict(list)  # by name
        for path in self.files:
            with suppress(FileNotFoundError, ValueError, LookupError, TypeError):  # damaged
                for each in json.loads(path.read_bytes()):
                    self.of[each["name"]].append(each)

    def settle(self, latest: list[Receipt]) -> None:
        """Replace `files` with one, in which these are the only receipts for their names."""
        self.of.update({each["name"]: [each] for each in latest})
        new = save(self._folder, [each for same in self.of.values() for each in same])
        for path in set(self.files) - {new}:
            path.unlink(missing_ok=True)
