"""What training draws on besides labels: text, vectors, lexicons and a POS tagger."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from seqcrf import embedding
from seqcrf.base.errors import InputError
from seqcrf.base.files import PathName, Paths, expand
from seqcrf.embedding import Vectors
from seqcrf.formats import AS_USUAL, Reading
from seqcrf.lexicons import read_lexicon
from seqcrf.lexicons.lexicon import Lexicon
from seqcrf.model.loading import load
from seqcrf.model.tagger import Model

WINDOWS = (2, 5)
_SMALL_TEXT = 1_000_000  # tokens; in less, few words reach word2vec's usual minimum count
_HUGE_TEXT = 200_000_000  # in more, one epoch is enough, as in De Vine et al.

GivenVectors = PathName | Vectors | Iterable[PathName | Vectors]
GivenLexicon = PathName | Lexicon
GivenLexicons = (
    GivenLexicon
    | Iterable[GivenLexicon | tuple[str | None, GivenLexicon]]
    | Mapping[str, GivenLexicon]
)


@dataclass
class Sources:
    """Read once, they serve any number of trainings."""

    spaces: list[Vectors] = field(default_factory=list)
    lexicons: list[Lexicon] = field(default_factory=list)
    pos: Model | None = None
    inputs: list[dict[str, Any]] = field(default_factory=list)  # for the model's history


def listed(given: Any) -> list[Any]:
    """None, one thing or several, as a list."""
    if given is None:
        return []
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return list(given) if several else [given]


def fingerprints(role: str, given: Iterable[Any]) -> list[dict[str, Any]]:
    """The name and SHA-256 of each file among what was given. Folders stay out of the record."""
    records = []
    for path in expand([each for each in given if isinstance(each, str | os.PathLike)]):
        if path.is_file():
            with open(path, "rb") as stream:
                digest = hashlib.file_digest(stream, "sha256").hexdigest()
            records.append({"role": role, "name": path.name, "sha256": digest})
    return records


def learn_vectors(text: embedding.Corpus, seed: int, threads: int | None) -> list[Vectors]:
    """One set of vectors for each of the paper's two windows."""
    usual = embedding.Settings()
    min_count = usual.min_count if len(text) >= _SMALL_TEXT else 2
    epochs = usual.epochs if len(text) <= _HUGE_TEXT else 1
    return [
        text.embed(
            embedding.Settings(window=window, epochs=epochs, min_count=min_count, seed=seed),
            threads,
        )
        for window in WINDOWS
    ]


def gather(
    text: Paths | None = None,
    vectors: GivenVectors | None = None,
    lexicons: GivenLexicons | None = None,
    pos: PathName | Model | None = None,
    seed: int = 0,
    threads: int | None = None,
    reading: Reading = AS_USUAL,
) -> Sources:
    """Read all that was given. Learning from text is slow, so it comes after all that can fail."""
    texts, spaces = listed(text), listed(vectors)
    given = listed(lexicons.items() if isinstance(lexicons, Mapping) else lexicons)
    named = [each if isinstance(each, tuple) else (None, each) for each in given]
    terms = [each for _, each in named]
    roles = {"text": texts, "vectors": spaces, "lexicon": terms, "pos": listed(pos)}
    sources = Sources(inputs=[each for role in roles.items() for each in fingerprints(*role)])
    if pos is not None:
        sources.pos = pos if isinstance(pos, Model) else load(pos)
        if not sources.pos.coding.per_token:
            raise InputError(
                "the POS model finds mentions; give one trained on a plain tag for each token"
            )
    for name, each in named:
        sources.lexicons.append(each if isinstance(each, Lexicon) else read_lexicon(each, name))
    sources.spaces = [v if isinstance(v, Vectors) else embedding.read_vectors(v) for v in spaces]
    if texts:
        unlabelled = replace(reading, format=None)  # the format is the labelled corpus's
        with embedding.Corpus.from_files(texts, threads=threads, reading=unlabelled) as corpus:
            narrow, wide = learn_vectors(corpus, seed, threads)
        sources.spaces = [narrow, *sources.spaces, wide]
    return sources
