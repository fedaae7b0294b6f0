"""What training draws on besides labels: text, vectors, lexicons and a POS tagger."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from seqcrf import embedding
from seqcrf.base.checksums import file_checksum
from seqcrf.base.errors import InputError
from seqcrf.base.files import PathName, expand, open_text
from seqcrf.concepts.linking.phrases import plain
from seqcrf.embedding import Vectors
from seqcrf.features.privacy import Vocabulary
from seqcrf.features.states import LanguageModel
from seqcrf.lexicons import read_lexicon
from seqcrf.lexicons.lexicon import Lexicon
from seqcrf.model.contents import words_of
from seqcrf.model.loading import load
from seqcrf.model.options import Options
from seqcrf.model.pretrained import Pretrained
from seqcrf.model.tagger import Model
from seqcrf.text.normalise import fold
from seqcrf.text.tokeniser import Tokeniser

WINDOWS = (2, 5)
_SMALL_TEXT = 1_000_000  # tokens; in less, few words reach word2vec's usual minimum count
_HUGE_TEXT = 200_000_000  # in more, one epoch is enough, as in De Vine et al.

_PUBLISHED = ("vectors", "pretrained", "lexicon", "terminology", "pos", "vocabulary")  # no notes


@dataclass
class Sources:
    """Read once, they serve any number of trainings."""

    spaces: list[Vectors] = field(default_factory=list)
    language_model: LanguageModel | None = None  # it reads the first of the `spaces`
    lexicons: list[Lexicon] = field(default_factory=list)
    pos: Model | None = None
    vocabulary: Vocabulary | None = None
    inputs: list[dict[str, Any]] = field(default_factory=list)  # for the model's history


def listed(given: Any) -> list[Any]:
    """None, one thing or several, as a list."""
    if given is None:
        return []
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return list(given) if several else [given]


def named(lexicons: Any) -> list[tuple[str | None, Any]]:
    """Lexicons or their files, each with its name if a mapping or a pair gives one."""
    given = listed(lexicons.items() if isinstance(lexicons, Mapping) else lexicons)
    return [each if isinstance(each, tuple) else (None, each) for each in given]


def lexicon_of(given: PathName | Lexicon, name: str | None) -> Lexicon:
    return given if isinstance(given, Lexicon) else read_lexicon(given, name)


def fingerprints(role: str, given: Iterable[Any]) -> list[dict[str, Any]]:
    """The SHA-256 of each file among what was given. A note's file may be named for its patient, so
    a name is recorded only if the file was named itself, and is not one of several texts."""
    paths = [Path(each) for each in given if isinstance(each, str | os.PathLike)]
    shown = paths if len(paths) == 1 or role in _PUBLISHED else []
    return [
        {"role": role, "name": path.name if path in shown else None, "sha256": file_checksum(path)}
        for path in expand(paths)
        if path.is_file()
    ]


def learn_vectors(text: embedding.Corpus, options: Options) -> list[Vectors]:
    """Skip-gram vectors for each of the paper's two windows, and positional ones between them."""
    usual = embedding.Settings(seed=options.seed)
    min_count = usual.min_count if len(text) >= _SMALL_TEXT else 2
    epochs = usual.epochs if len(text) <= _HUGE_TEXT else 1
    settings, least = replace(usual, epochs=epochs, min_count=min_count), options.least_documents
    narrow, wide = (
        text.embed(replace(settings, window=window), options.threads, least) for window in WINDOWS
    )
    return [narrow, text.positional(settings, least), wide]


def gather(options: Options, start: Model | None = None) -> Sources:
    """Read all that was given. Learning from text is slow, so it comes after all that can fail."""
    texts, spaces, lexicons, pos = (
        listed(options.text),
        listed(options.vectors),
        named(options.lexicons),
        options.pos,
    )
    roles = {"text": texts, "vectors": spaces, "lexicon": [each for _, each in lexicons]}
    roles |= {"pos": listed(pos), "vocabulary": listed(options.vocabulary)}
    roles["pretrained"] = listed(learnt := options.pretrained)
    sources = Sources(inputs=[each for role in roles.items() for each in fingerprints(*role)])
    if pos is not None:
        sources.pos = pos if isinstance(pos, Model) else load(pos)
        if not sources.pos.coding.per_token:
            raise InputError(
                "the POS model finds mentions; give one trained on a plain tag for each token"
            )
    sources.lexicons = [lexicon_of(each, name) for name, each in lexicons]
    if options.vocabulary is not None:
        terms = start.knowledge.lexicons if start else tuple(sources.lexicons)
        sources.vocabulary = _vocabulary(options.vocabulary, options.encoding, terms)
        for role, model in ("POS model", sources.pos), ("model to start from", start):
            if model:
                _check_words(role, model, sources.vocabulary)
    sources.spaces = [v if isinstance(v, Vectors) else embedding.read_vectors(v) for v in spaces]
    if learnt is not None:
        learnt = learnt if isinstance(learnt, Pretrained) else Pretrained.load(learnt)
        sources.spaces = [*learnt.spaces, *sources.spaces]
        sources.language_model = learnt.language_model.within(sources.vocabulary)
    if texts:
        with embedding.Corpus.from_files(
            texts, threads=options.threads, reading=options.text_reading
        ) as corpus:
            *narrow, wide = learn_vectors(corpus, options)
        sources.spaces = [*narrow, *sources.spaces, wide]
    return sources


def _vocabulary(path: PathName, encoding: str | None, lexicons: tuple[Lexicon, ...]) -> Vocabulary:
    """Every word in the file, however it is laid out, both whole and as the tokeniser cuts it."""
    with open_text(path, encoding) as stream:
        text = stream.read()
    words = {*text.split(), *Tokeniser().split([text]).words()}
    if not words and not lexicons:
        raise InputError("this vocabulary is empty; list the words that the model may hold", path)
    return Vocabulary(frozenset(map(fold, words)), lexicons)


def _check_words(role: str, model: Model, vocabulary: Vocabulary) -> None:
    """A model that becomes part of the new one brings its words, and its corpus's own codes."""
    words = words_of(model)
    for terminology in model.terminologies:
        # Mentions are remembered in the spelling that is matched, such as without a plural.
        public = set(terminology.lexicon.vocabulary.strings()).union(*plain([*vocabulary.folded]))
        remembered = {word for each in terminology.memory.mentions for word in each.phrase.split()}
        words += [*sorted(remembered - public), *terminology.memory.foreign]
    if len(strays := (~vocabulary.allows(words)).nonzero()[0]):
        raise InputError(
            f"the {role} holds {len(strays):,} words outside the vocabulary, such as "
            f"{words[strays[-1]]!r}; train it with the same --vocabulary"
        )
