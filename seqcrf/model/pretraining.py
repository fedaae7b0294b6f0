"""`seqcrf.pretrain`: from unlabelled text to vectors and a language model."""

import os
import time
from dataclasses import asdict

import numpy as np

from seqcrf import embedding
from seqcrf.base import archive, progress
from seqcrf.base.archive import Damage, Tree, checked, checked_parts, checked_value
from seqcrf.base.arrays import Ints
from seqcrf.base.checksums import checksum
from seqcrf.base.errors import InputError
from seqcrf.base.files import PathName, Paths
from seqcrf.base.version import VERSION
from seqcrf.embedding import Vectors
from seqcrf.features.spaces import space_to_tree, unit_vectors, wanted_by
from seqcrf.features.states import LanguageModel, standardising
from seqcrf.language_model import Settings
from seqcrf.language_model.training import Training, check_length, classed_words
from seqcrf.model import checkpoint as checkpoints
from seqcrf.model.options import Options
from seqcrf.model.pretrained import Pretrained, spaces_of
from seqcrf.model.sources import fingerprints, learn_vectors, listed


def pretrain(
    text: Paths,
    *,
    units: int = Settings.units,
    epochs: float = Settings.epochs,
    min_documents: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    checkpoint: PathName | None = None,
    format: str | None = None,
    encoding: str | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
) -> Pretrained:
    """Learn from files or folders of unlabelled text, for any number of models.

    The run keeps its state at `checkpoint`, and goes on from there if that file exists. Delete it
    once the result is saved.
    """
    settings, paths = Settings(units, float(epochs), seed), listed(text)
    reading = format, encoding, text_column, id_column
    options = Options(*reading, min_documents=min_documents, seed=seed, threads=threads)
    history = {"version": VERSION, **asdict(settings), "min_documents": options.least_documents}
    inputs = fingerprints("text", paths)
    with embedding.Corpus.from_files(paths, threads=threads, reading=options.reading) as corpus:
        check_length(corpus)
        history["tokens"] = len(corpus)
        kept = _Checkpoint(checkpoint, checksum(history, corpus.words, corpus.counts))
        spaces = kept.spaces or [
            unit_vectors(each, [], None)
            for each in wanted_by(["states"], learn_vectors(corpus, options))
        ]
        names = [*spaces[0].words, ""]
        numbered = _Numbered(corpus, spaces[0])
        vectors = np.pad(np.hstack([each.matrix for each in spaces]), ((0, 1), (0, 0)))
        words = classed_words(vectors, numbered.counts)
        training = Training(numbered, words, settings, threads)
        kept.restore(training)
        training.run(lambda: kept.save(spaces, training))
    # Words go by falling count, so the first of a class is its commonest.
    commonest = [names[row] for row in np.unique(words.classes, return_index=True)[1].tolist()]
    counts = np.bincount(words.classes, numbered.counts) + 1
    means, scales = standardising(training.networks, vectors, training.held_out)
    model = LanguageModel(
        training.networks, means, scales, words.above, counts / counts.sum(), commonest
    )
    return Pretrained(spaces, model, history | {"losses": training.losses, "inputs": inputs})


class _Numbered:
    """A corpus as rows of its vectors. One further number stands for a line break and for every
    word that has no vector, so that the language model never sees a rare word."""

    def __init__(self, corpus: embedding.Corpus, space: Vectors) -> None:
        rows = {word: row for row, word in enumerate(space.words)}
        self._corpus = corpus
        self._rows = np.array([*(rows.get(word, len(rows)) for word in corpus.words), len(rows)])
        self.counts: Ints = np.bincount(
            self._rows, [*corpus.counts, len(corpus) - corpus.counts.sum()]
        ).astype(np.int64)

    def __len__(self) -> int:
        return len(self._corpus)

    def __getitem__(self, part: slice) -> Ints:
        return self._rows[self._corpus[part]]


class _Checkpoint:
    """`key` tells this run, with its text and settings, from any other."""

    def __init__(self, path: PathName | None, key: str) -> None:
        self._path, self._key, self._due = path, key, 0.0
        self._tree: Tree = {}
        self.spaces: list[Vectors] = []
        if path and os.path.exists(path):
            try:
                self._tree = archive.read(path)
                if self._tree["run"] != key:
                    raise InputError(
                        "this is an unfinished run on other text or with other options; give the "
                        "same again, or delete it to start afresh",
                        path,
                    )
                self.spaces = spaces_of(self._tree)
            except Damage as error:
                raise self._refusal(error) from None

    def restore(self, training: Training) -> None:
        if not self._tree:
            return
        try:
            parts = checked_parts(self._tree["arrays"])
            if len(parts) != len(training.arrays):
                raise Damage("an array is missing")
            for array, part in zip(training.arrays, parts, strict=True):
                array[:] = checked(part["values"], np.float32, array.shape)
            training.losses = checked(self._tree["losses"], np.float64, (None,)).tolist()
            training.done = min(max(checked_value(self._tree["done"], int), 0), training.total)
        except Damage as error:
            raise self._refusal(error) from None
        self._tree = {}
        progress.say(f"Going on from {self._path}, at {training.done / training.total:.0%}.")

    def save(self, spaces: list[Vectors], training: Training) -> None:
        if self._path and time.monotonic() >= self._due:
            tree = {
                "run": self._key,
                "spaces": list(map(space_to_tree, spaces)),
                "arrays": [{"values": each} for each in training.arrays],
                "losses": np.array(training.losses),
                "done": training.done,
            }
            archive.write(tree, self._path)
            self._due = time.monotonic() + checkpoints.INTERVAL

    def _refusal(self, error: Damage) -> InputError:
        return InputError(f"not a checkpoint, or a damaged one ({error}); delete it", self._path)
