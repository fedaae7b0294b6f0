"""Text as word numbers in a temporary file: tokenised once, for any number of epochs and models."""

import re
import tempfile
import threading
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Self

import numpy as np

from seqcrf import skipgram
from seqcrf.base.arrays import Ints
from seqcrf.base.errors import InputError
from seqcrf.base.files import Paths
from seqcrf.base.progress import Bar
from seqcrf.embedding.vectors import Vectors
from seqcrf.formats import AS_USUAL, Reading
from seqcrf.formats.dispatch.unlabelled import pieces_of_files
from seqcrf.native.tables import StringTable, code_points, packed
from seqcrf.native.workers import Workers
from seqcrf.skipgram import BREAK, Settings
from seqcrf.text.characters import NEWLINE, classes_of
from seqcrf.text.normalise import normalise
from seqcrf.text.tokeniser import Tokeniser

_BLOCK = 1 << 15  # characters tokenised at a time; larger blocks fragment the heap
_UP_TO_LAST_SPACE = re.compile(r".*\s", re.DOTALL)
_TOKENISER, _SETTINGS = Tokeniser(), Settings()


def _pieces_of_texts(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        yield from (text[at : at + _BLOCK] for at in range(0, len(text), _BLOCK))
        yield "\n"


def _blocks(pieces: Iterable[str]) -> Iterator[str]:
    """The same text, cut at white space into parts of about _BLOCK, however long its lines."""
    waiting: list[str] = []
    length = 0
    for piece in pieces:
        waiting.append(piece)
        length += len(piece)
        if length >= _BLOCK:
            text = "".join(waiting)
            whole_words = _UP_TO_LAST_SPACE.match(text)
            cut = whole_words.end() if whole_words else length
            yield text[:cut]
            waiting, length = [text[cut:]], length - cut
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

    def __init__(
        self, pieces: Iterable[str], tokeniser: Tokeniser | None, threads: int | None
    ) -> None:
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        self._lock = threading.Lock()
        self._length = 0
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

    def embed(self, settings: Settings = _SETTINGS, threads: int | None = None) -> Vectors:
        if not self.words:
            raise InputError("the text is empty; give some text to learn from")
        fit = skipgram.fit(self, self.counts, settings, threads)
        size = len(fit.vectors)
        return Vectors(self.words[:size], fit.vectors, self.counts[:size], fit.losses)

    def close(self) -> None:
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
        self, pieces: Iterable[str], tokeniser: Tokeniser | None, threads: int | None
    ) -> tuple[list[str], Ints]:
        """Spool the number of each token's spelling. Returns the spellings and their counts."""
        spellings, counts = StringTable(), np.zeros(0, np.int64)
        after_break = True
        with Workers(threads) as workers, Bar("Reading text") as bar:
            for *tokens, breaks in workers.map(partial(_split, tokeniser), _blocks(pieces)):
                numbers = spellings.add(*tokens)
                if len(spellings) > len(counts):
                    counts = np.pad(counts, (0, len(spellings)))
                np.add.at(counts, numbers, 1)
                # One break for each run of line ends, so that CRLF and blank lines change nothing.
                breaks = breaks[np.diff(breaks, prepend=0 if after_break else -1) > 0]
                numbers = np.insert(numbers.astype(np.int32), breaks, BREAK)
                if len(numbers):
                    after_break = numbers[-1] == BREAK
                self._spool.write(numbers.data)
                self._length += len(numbers)
                bar.update(self._length, "tokens")
        return spellings.strings(), counts[: len(spellings)]


def embed(
    text: Paths,
    settings: Settings = _SETTINGS,
    threads: int | None = None,
    tokeniser: Tokeniser | None = _TOKENISER,
    *,
    format: str | None = None,
    encoding: str | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
) -> Vectors:
    """Learn vectors from files or folders of plain text, in which a line is a sequence."""
    reading = Reading(format, encoding, text_column, id_column)
    with Corpus.from_files(text, tokeniser, threads, reading) as corpus:
        return corpus.embed(settings, threads)
