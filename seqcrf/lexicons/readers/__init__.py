"""Reading lexicons as they are distributed. Each layout's module yields `Term`s."""

from collections.abc import Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path

from seqcrf.base.errors import InputError
from seqcrf.base.files import PathName, expand
from seqcrf.base.progress import Bar
from seqcrf.lexicons.lexicon import Lexicon, Term
from seqcrf.lexicons.readers import columns, obo, snomed, umls
from seqcrf.lexicons.readers.lines import numbered_lines

_HEAD_LINES = 200
_TERMS_PER_UPDATE = 500  # more at once would set off the garbage collector


def _read_file(path: Path) -> Iterator[Term]:
    with closing(numbered_lines(path)) as rest:
        head = list(islice(rest, _HEAD_LINES))
        texts, lines = [text for _, text in head], chain(head, rest)
        if umls.recognises(path, texts):
            yield from umls.read(path, lines)
        elif snomed.recognises(texts):
            yield from snomed.read(path, lines)
        elif obo.recognises(path, texts):
            yield from obo.read(path, lines)
        else:
            yield from columns.read(path, lines, texts)


def read_terms(path: PathName) -> Iterator[Term]:
    """The terms of a file, of a UMLS or SNOMED CT release, or of every file in another folder."""
    files = expand(path)
    return chain.from_iterable(map(_read_file, umls.among(files) or snomed.among(files) or files))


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
        lexicon = Lexicon.from_terms(name, chain.from_iterable(_batches(read_terms(path), bar)))
    if len(lexicon) == 0:
        raise InputError("this lexicon holds no terms in use; give one term a line", path)
    return lexicon
