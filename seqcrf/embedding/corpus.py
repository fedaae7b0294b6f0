"""Text as word numbers in a temporary file: tokenised once, for any number of epochs and models."""

import re
import tempfile
import threading
from array import array
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np

from seqcrf import skipgram
from seqcrf.base.arrays import Bools, Floats, Ints
from seqcrf.base.errors import InputError
from seqcrf.base.files import Paths, naming
from seqcrf.base.progress import Bar
from seqcrf.base.settings import FEW_DOCUMENTS, MIN_DOCUMENTS
from seqcrf.embedding.rarity import DocumentCounter
from seqcrf.embedding.vectors import Vectors
from seqcrf.formats import AS_USUAL, Reading
from seqcrf.formats.dispatch.unlabelled import pieces_of_files
from seqcrf.native.tables import StringTable, code_points, packed
from seqcrf.native.workers import Workers
from seqcrf.skipgram import BREAK, Settings
from seqcrf.text.characters import NEWLINE, classes_of
from seqcrf.text.normalise import normalise
from seqcrf.text.tokeniser import Tokeniser
lazy from seqcrf.embedding.positional import positional_vectors  # it imports SciPy

_BLOCK = 1 << 15  # characters tokenised at a time; larger blocks fragment the heap
_UP_TO_LAST_SPACE = re.compile(r".*\s", re.DOTALL)
_COUNTED_AT_ONCE = 1 << 18  # tokens
Pieces = Iterable[str | None]  # of text, with None after each document
_TOKENISER, _SETTINGS = Tokeniser(), Settings()


def _pieces_of_texts(texts: Iterable[str]) -> Iterator[str | None]:
    for text in texts:
        yield from (text[at : at + _BLOCK] for at in range(0, len(text), _BLOCK))
        yield None


def _blocks(pieces: Pieces, ends: deque[int]) -> Iterator[str]:
    """The same text, cut at white space into parts of about _BLOCK, however long its lines.
    Each document is closed by a line break, whose place in the whole text goes to `ends`."""
    waiting: list[str] = []
    length = done = 0
    for piece in pieces:
        if piece is None:
            ends.append(done + length)
            piece = "\n"
        waiting.append(piece)
        length += len(piece)
        if length >= _BLOCK:
            text = "".join(waiting)
            whole_words = _UP_TO_LAST_SPACE.match(text)
            cut = whole_words.end() if whole_words else length
            yield text[:cut]
            waiting, length, done = [text[cut:]], length - cut, done + cut
    yield "".join(waiting)


def _split(tokeniser: Tokeniser | None, block: str) -> tuple[Ints, Ints, Ints, Ints]:
    """A block's characters, its tokens' starts and ends, and how many tokens precede each break."""
    if tokeniser:
        tokens = tokeniser.split([block])
        characters, starts, ends = tokens.characters[:-1], tokens.starts, tokens.ends
    else:
        characters = code_points(block)
        visible = classes_of(characters) > NEWLINE
        edges = np.flatnonzero(np.diff(visible, prepend=False, append=False))
        starts, ends = edges[::2].copy(), edges[1::2].copy()
    line_ends = np.flatnonzero((characters == ord("\n")) | (characters == ord("\r")))
    return characters, starts, ends, starts.searchsorted(line_ends)


class Corpus:
    """Prepared text. Use it in a `with` block, whose end deletes the temporary file.

    `words` are its distinct normalised words by falling count, and `counts` their counts. A slice
    gives word numbers, with BREAK between lines. With no tokeniser the text is taken as tokenised
    already: it is split at white space, and its words stay as they are.
    """

    def __init__(self, pieces: Pieces, tokeniser: Tokeniser | None, threads: int | None) -> None:
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        self._lock = threading.Lock()
        self._length = self._lines = 0
        self._documents = array("q", [0])  # their bounds among the word numbers
        self._common: dict[int, Bools] = {}
        try:
            spellings, counts = self._write(pieces, tokeniser, threads)
        except BaseException:
            self.close()
            raise
        forms = StringTable()
        form_of = forms.add(*packed(list(map(normalise, spellings)) if tokeniser else spellings))
        counts = np.bincount(form_of, counts).astype(np.int64)
        order = np.argsort(-counts, kind="stable")
        self.words: list[str] = list(map(forms.strings().__getitem__, order.tolist()))
        self.counts: Ints = counts[order]
        self._word_of = np.append(order.argsort()[form_of], BREAK)  # by spelling; BREAK is index -1

    @classmethod
    def from_files(
        cls,
        paths: Paths,
        tokeniser: Tokeniser | None = _TOKENISER,
        threads: int | None = None,
        reading: Reading = AS_USUAL,
    ) -> Self:
        """From plain text files or corpus files, gzipped or not, and folders of them."""
        return cls(pieces_of_files(paths, reading, _BLOCK), tokeniser, threads)

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[str],
        tokeniser: Tokeniser | None = _TOKENISER,
        threads: int | None = None,
    ) -> Self:
        """From strings, each of one line or more."""
        return cls(
            _pieces_of_texts([texts] if isinstance(texts, str) else texts), tokeniser, threads
        )

    @property
    def documents(self) -> int:
        return len(self._documents) - 1

    def common(self, min_documents: int) -> Bools:
        """For each of `words`, whether so many documents hold it."""
        if min_documents <= 1:
            return np.ones(len(self.words), bool)
        if min_documents not in self._common:
            possible = int((self.counts >= min_documents).sum())
            stop = self.words.index(".") if "." in self.words else BREAK
            bounds = np.array(self._documents)
            counter = DocumentCounter(possible, stop, bounds, self._lines, min_documents)
            done = 0
            while done < len(self):
                done += counter.add(self[done : done + _COUNTED_AT_ONCE])
            self._common[min_documents] = np.pad(counter.common, (0, len(self.words) - possible))
        return self._common[min_documents]

    def embed(
        self, settings: Settings = _SETTINGS, threads: int | None = None, min_documents: int = 1
    ) -> Vectors:
        """Words in fewer than `min_documents` are learnt from, but get no vector."""
        if not self.words:
            raise InputError("the text is empty; give some text to learn from")
        common = self.common(min_documents)
        if min_documents > 1 and not common[self.counts >= settings.min_count].any():
            raise InputError(
                f"no word of the text is in {min_documents} documents, where copies of a sentence "
                "count once; give more text or, if it is public, --min-documents 1"
            )
        fit = skipgram.fit(self, self.counts, settings, threads)
        return replace(self._of_common(fit.vectors, min_documents), losses=fit.losses)

    def positional(self, settings: Settings = _SETTINGS, min_documents: int = 1) -> Vectors:
        """Positional vectors, for the words that `embed` gives a vector."""

        words = int((self.counts >= settings.min_count).sum())
        matrix = positional_vectors(self, words, settings.seed)
        return replace(self._of_common(matrix, min_documents), positional=True)

    def _of_common(self, matrix: Floats, min_documents: int) -> Vectors:
        (rows,) = self.common(min_documents)[: len(matrix)].nonzero()
        return Vectors([self.words[row] for row in rows.tolist()], matrix[rows], self.counts[rows])

    def close(self) -> None:
        with suppress(OSError):  # on a full disk, which writing has reported
            self._spool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, part: slice) -> Ints:
        start, stop, step = part.indices(self._length)
        with self._lock:
            self._spool.seek(4 * start)
            data = self._spool.read(4 * max(stop - start, 0))
        return self._word_of.take(np.frombuffer(data, np.int32)[::step])

    def _write(
        self, pieces: Pieces, tokeniser: Tokeniser | None, threads: int | None
    ) -> tuple[list[str], Ints]:
        """Spool the number of each token's spelling. Returns the spellings and their counts."""
        spellings, counts = StringTable(), np.zeros(0, np.int64)
        after_break, ends, done = True, deque[int](), 0
        with Workers(threads) as workers, Bar("Reading text") as bar:
            for *tokens, breaks in workers.map(partial(_split, tokeniser), _blocks(pieces, ends)):
                numbers = spellings.add(*tokens)
                if len(spellings) > len(counts):
                    counts = np.pad(counts, (0, len(spellings)))
                np.add.at(counts, numbers, 1)
                # One break for each run of line ends, so that CRLF and blank lines change nothing.
                breaks = breaks[np.diff(breaks, prepend=0 if after_break else -1) > 0]
                while ends and ends[0] < done + len(tokens[0]):
                    before = int(tokens[1].searchsorted(ends.popleft() - done))
                    before += int(breaks.searchsorted(before, "right"))
                    self._documents.append(self._length + before)
                done, self._lines = done + len(tokens[0]), self._lines + len(breaks)
                numbers = np.insert(numbers.astype(np.int32), breaks, BREAK)
                if len(numbers):
                    after_break = numbers[-1] == BREAK
                with naming(tempfile.gettempdir()):
                    self._spool.write(numbers.data)
                    self._spool.flush()
                self._length += len(numbers)
                bar.update(self._length, "tokens")
        return spellings.strings(), counts[: len(spellings)]


def embed(
    text: Paths,
    settings: Settings = _SETTINGS,
    threads: int | None = None,
    tokeniser: Tokeniser | None = _TOKENISER,
    *,
    min_documents: int | None = None,
    format: str | None = None,
    encoding: str | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
) -> Vectors:
    """Learn vectors from files or folders of plain text, in which a line is a sequence.

    Many files or records may be patients' notes, so by default a word must be in several. In one
    stream of text, as word2vec takes it, every word gets a vector that does in word2vec.
    """
    reading = Reading(format, encoding, text_column, id_column)
    with Corpus.from_files(text, tokeniser, threads, reading) as corpus:
        usual = min(MIN_DOCUMENTS, settings.min_count) if corpus.documents >= FEW_DOCUMENTS else 1
        return corpus.embed(settings, threads, min_documents or usual)
