"""Reading lexicons as they are distributed. Each layout's module yields `Term`s."""

import re
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path

from seqcrf.base.errors import InputError
from seqcrf.base.files import PathName, expand
from seqcrf.base.progress import Bar
from seqcrf.lexicons.lexicon import Lexicon
from seqcrf.lexicons.readers import column_layout, columns, obo, snomed, umls
from seqcrf.lexicons.readers.lines import numbered_lines
from seqcrf.lexicons.source import ReadingLog, Term

_HEAD_LINES = 200
_TERMS_PER_UPDATE = 500  # more at once would set off the garbage collector
_ABOUT = re.compile(r"(readme|licen[cs]e|copying|changelog|desktop\.ini|thumbs\.db)\b", re.I)


def _read_file(path: Path, log: ReadingLog) -> Iterator[Term]:
    if umls.among([path]):  # a part of it may start inside a character
        yield from umls.read(path, log)
        return
    with closing(numbered_lines(path)) as rest:
        head = list(islice(rest, _HEAD_LINES))
        texts, lines = [text for _, text in head], chain(head, rest)
        if umls.recognises(path, texts):
            yield from umls.read(path, log)
        elif snomed.recognises(texts):
            yield from snomed.read([path], log)
        elif obo.recognises(path, texts):
            yield from obo.read(path, lines, log)
        else:
            yield from columns.read(path, lines, head, log)


def is_lexicon(path: PathName) -> bool:
    """Whether it can be nothing else. A plain list may as well be a text."""
    files = [each for each in expand(path) if each.is_file()]
    if snomed.among(files) or umls.among(files):
        return True
    if not Path(path).is_file():
        return False
    try:
        with closing(numbered_lines(files[0])) as lines:
            head = list(islice(lines, _HEAD_LINES))
        if obo.recognises(files[0], [text for _, text in head]):
            return True
        return column_layout.layout_of(files[0], head).names_only_terms
    except InputError:
        return False


def read_terms(path: PathName, log: ReadingLog | None = None) -> Iterator[Term]:
    """The terms of a file, of a UMLS or SNOMED CT release, or of every file in another folder."""
    files, log = expand(path), log or ReadingLog()
    if descriptions := snomed.among(files):
        return snomed.read(descriptions, log)
    if Path(path).is_dir():
        kept = umls.among(files) or [file for file in files if not _ABOUT.match(file.name)]
        log.left_out["other files"] += len(files) - len(kept)
        files = umls.without_later_parts(kept)
    return chain.from_iterable(_read_file(file, log) for file in files)


def _batches(terms: Iterator[Term], bar: Bar) -> Iterator[list[Term]]:
    done = 0
    while batch := list(islice(terms, _TERMS_PER_UPDATE)):
        yield batch
        done += len(batch)
        bar.update(done, "terms")


def read_lexicon(path: PathName, name: str | None = None) -> Lexicon:
    """`name`, by default the file's stem, is also the group of any term that has none."""
    place = Path(path).absolute()
    name = name or (Path(place.stem) if place.suffix.lower() == ".gz" else place).stem
    with Bar(f"Reading {name}") as bar:
        terms = chain.from_iterable(_batches(read_terms(path, log := ReadingLog()), bar))
        lexicon = Lexicon.from_terms(name, terms, log)
    if len(lexicon) == 0:
        raise InputError("this lexicon holds no terms in use; give one term a line", path)
    return lexicon
