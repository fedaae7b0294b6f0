"""Finding and opening inputs, and writing outputs so that a failure harms no existing file."""

import codecs
import gzip
import io
import os
import re
import shutil
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

from seqcrf.base.errors import InputError

PathName = str | os.PathLike[str]
Paths = PathName | Iterable[PathName]

STANDARD_STREAM = "-"
_DRAFT = re.compile(r"\.([^/\\]*)\.[0-9a-f]{8}\.part")
_DRAFT_NAME = 50  # characters of a name that its draft keeps, to stay within 255 bytes


def each_of(paths: Paths) -> Iterable[PathName]:
    return [paths] if isinstance(paths, str | os.PathLike) else paths


def expand(paths: Paths, links: list[Path] | None = None) -> list[Path]:
    """The files named, with each folder replaced by its visible files, in order of name.

    `links` gains those in a folder that are passed over, since they lead to a folder or to nothing.
    """
    files = []
    for path in map(Path, each_of(paths)):
        if path.is_dir():
            inside = list(_visible_files(path, [] if links is None else links))
            if not inside:
                raise InputError("this folder holds no files; name one that does", path)
            files += inside
        elif path.exists() or str(path) == STANDARD_STREAM:
            files.append(path)
        else:
            raise InputError("no such file or folder; check the name", path)
    return files


def _visible_files(folder: Path, links: list[Path]) -> Iterator[Path]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except PermissionError:
        raise InputError("no permission to list this folder; name the others", folder) from None
    for entry in entries:
        if entry.name.startswith("."):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _visible_files(folder / entry.name, links)
        elif entry.is_file():
            yield folder / entry.name
        elif entry.is_symlink():
            links.append(folder / entry.name)


def identity(path: PathName) -> tuple[int, int] | None:
    """What all the names of one file share, or None if there is no such file."""
    try:
        status = os.stat("/dev/stdin" if str(path) == STANDARD_STREAM else path)
    except OSError:
        return None
    return status.st_dev, status.st_ino


@contextmanager
def open_bytes(path: PathName) -> Iterator[IO[bytes]]:
    """A file's bytes, unpacked if its name ends in .gz; "-" is standard input."""
    if str(path) == STANDARD_STREAM:
        yield sys.stdin.buffer
        return
    opener: Any = gzip.open if str(path).lower().endswith(".gz") else open
    try:
        with opener(path, "rb") as stream:
            yield stream
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"damaged gzip file ({error}); get a fresh copy", path) from None


@contextmanager
def open_text(
    path: PathName, encoding: str | None = None, errors: str = "strict"
) -> Iterator[IO[str]]:
    """A file's text, by default UTF-8, less any byte-order mark and with line ends untouched."""
    with open_bytes(path) as stream:
        text = io.TextIOWrapper(stream, codec(encoding), errors, newline="")
        try:
            yield text
        except UnicodeError as error:
            if isinstance(error, UnicodeEncodeError):  # an output's fault
                raise
            near = repr(str(error))
            if isinstance(error, UnicodeDecodeError):
                near = repr(error.object[max(error.start - 20, 0) : error.end + 20])
            raise InputError(wrong_encoding(encoding, f"near {near}"), path) from None
        finally:
            if not stream.closed:
                text.detach()


def codec(encoding: str | None) -> str:
    try:
        "a".encode(name := codecs.lookup(encoding or "utf-8").name)  # not, say, base64
    except LookupError:
        raise InputError(f"there is no encoding {encoding!r}; try cp1252 or utf-16") from None
    return "utf-8-sig" if name == "utf-8" else name


def wrong_encoding(encoding: str | None, evidence: str) -> str:
    return (
        f"not {encoding or 'UTF-8'} text {evidence}; name its encoding, as in --encoding cp1252 "
        '(what Windows calls "ANSI") or --encoding utf-16 ("Unicode")'
    )


def check_writable(path: PathName, inputs: Iterable[PathName | None] = ()) -> None:
    """Refuse an output that cannot be written, before the work that would fill it."""
    target = Path(path)
    if target.is_file() and identity(target.absolute()) in map(identity, filter(None, inputs)):
        raise InputError("this is also an input, and would be lost; choose another name", path)
    if target.is_dir():
        raise InputError("this is a folder; name a file to write", path)
    if not target.parent.is_dir():
        raise InputError(f"there is no folder {target.parent}; create it first", path)
    if not os.access(target if target.exists() else target.parent, os.W_OK):
        raise InputError("no permission to write here; choose another place", path)


@contextmanager
def naming(path: PathName) -> Iterator[None]:
    """Give this path to an error that has none, as that of a full disk, or has a draft's."""
    try:
        yield
    except OSError as error:
        if error.filename is None or _DRAFT.search(str(error.filename)):
            error.filename = os.fspath(path)
        raise


def draft_of(path: PathName) -> str:
    """A new hidden name beside this one."""
    folder, name = os.path.split(path)
    return os.path.join(folder, f".{name[:_DRAFT_NAME]}.{os.urandom(4).hex()}.part")


def create(draft: PathName, final: PathName) -> IO[bytes]:
    """A new file that is at no time open to anyone who cannot open `final`, if that exists."""
    if not os.path.exists(final):
        return open(draft, "xb")
    stream = open(draft, "xb", opener=partial(os.open, mode=0o600))  # noqa: SIM115
    with suppress(PermissionError):  # then it stays private
        if hasattr(os, "chown"):
            os.chown(draft, -1, os.stat(final).st_gid)
        shutil.copystat(final, draft)  # its access control list too
        os.utime(draft)
    return stream


@contextmanager
def replacing(path: PathName, binary: bool = False) -> Iterator[IO[Any]]:
    """A stream whose content takes the place of `path` only if the block ends well."""
    check_writable(path)
    is_device = os.path.exists(path) and not os.path.isfile(path)  # or a pipe
    target = os.path.realpath(path)
    draft = draft_of(target)
    try:
        with naming(path):
            raw = open(path, "wb") if is_device else create(draft, target)  # noqa: SIM115
            with raw if binary else io.TextIOWrapper(raw, "utf-8", newline="") as stream:
                yield stream
                if is_device:
                    return
                stream.flush()
                os.fsync(stream.fileno())
            os.replace(draft, target)
    finally:
        if os.path.exists(draft):
            os.unlink(draft)


def remove_drafts(paths: Iterable[PathName]) -> None:
    """Delete what killed processes left while they were replacing these files."""
    targets = {(folder, name[:_DRAFT_NAME]) for folder, name in map(os.path.split, paths)}
    for folder in {folder for folder, _ in targets}:
        for name in os.listdir(folder) if os.path.isdir(folder) else ():
            if (found := _DRAFT.fullmatch(name)) and (folder, found[1]) in targets:
                Path(folder, name).unlink(missing_ok=True)
