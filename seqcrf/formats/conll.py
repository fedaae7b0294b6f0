"""CoNLL columns: a token a line with its tag last, and a blank line after each sentence."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, pairwise
from typing import IO

from seqcrf.formats.source import Flaw, Source, shown
from seqcrf.formats.target import Losses
from seqcrf.formats.tokens import (
    TagSet,
    count_respacing,
    entity_tag,
    lay_out,
    sentences_of,
    tags_of,
)
from seqcrf.text.document import Document

DOCSTART = "-DOCSTART-"
_SAMPLE_ROWS = 5000
_DOCUMENTS_AHEAD = 50  # looked at to see whether the output needs -DOCSTART- lines
_HEADER_ENDS = {"tag", "tags", "label", "labels", "ner", "ner_tag", "ner_tags", "pos"}
_TABS, _BLANKS = re.compile(r"(?<! ) *\t[ \t]*"), re.compile(r"[ \t]+")
_ALL_QUOTED = re.compile(r'"[^\t]*"(\t"[^\t]*")+')
_OTHER_DELIMITER = re.compile(r"\S{1,100}[,;|](O|[BIES]-[A-Za-z]\S*)")
# The commonest Penn Treebank and Universal Dependencies tags.
_PARTS_OF_SPEECH = re.compile(
    r"NNP?S?|VB[DGNPZ]?|JJ[RS]?|RB|IN|DT|CC|CD|TO|PRP\$?|MD"
    r"|NOUN|PROPN|VERB|ADJ|ADV|ADP|DET|PRON|AUX|NUM|PUNCT|[CS]CONJ"
)

Block = tuple[int, list[str]]  # a run of lines with no blank one, and the first one's number


def _tidied(line: str) -> str:
    """A row without the quotes that a spreadsheet puts around every cell."""
    if line.startswith('"') and _ALL_QUOTED.fullmatch(line):
        line = line[1:-1].replace('"\t"', "\t").replace('""', '"')
    return DOCSTART if line.lstrip()[: len(DOCSTART)].upper() == DOCSTART else line


def _sample(lines: list[str]) -> list[str]:
    rows = (line.strip(" \t") for line in map(_tidied, lines) if line.strip())
    return list(islice((row for row in rows if not row.startswith(("#", DOCSTART))), _SAMPLE_ROWS))


def _usual_width(rows: list[str]) -> int:
    splits = ({len(_BLANKS.split(row)), len(_TABS.split(row))} for row in rows)
    widths = Counter(width for either in splits for width in either if width > 1)
    return max(
        widths,
        key=lambda width: (widths[width], width),
        default=1 + any(map(_OTHER_DELIMITER.fullmatch, rows)),
    )


def _holds_entity_tags(column: Sequence[str], n_rows: int) -> bool:
    """Whether it is mostly tags, in a pattern that lines ending in "O" or "B-12" do not make."""
    usual = (entity_tag(cell) for cell in column if len(cell) > 2 or cell in "OBI")
    tags = list(filter(None, usual))
    named = any(cell[2:3].isalpha() and entity_tag(cell) for cell in column)
    continued = any(a[1:] == b[1:] and b[0] in "IE" for a, b in pairwise(tags))
    mixed = "O" in tags and len(tags) > 2
    return len(tags) * 2 > n_rows and (
        (len(tags) >= 20 and mixed) or (named and (continued or mixed))
    )


def recognises(lines: list[str]) -> bool:
    """Whether most lines are rows with real tags."""
    if DOCSTART in map(_tidied, lines[:1000]):
        return True
    rows = _sample(lines[:1000])
    if sum(bool(_OTHER_DELIMITER.fullmatch(row)) for row in rows) > max(len(rows) / 2, 4):
        return True  # so that the reader names the fault
    width = _usual_width(rows)
    columns = list(
        zip(*(cells for cells in map(str.split, rows) if len(cells) == width > 1), strict=True)
    )
    if any(_holds_entity_tags(column, len(rows)) for column in columns):
        return True
    last = columns[-1] if columns else ()
    speech = list(filter(_PARTS_OF_SPEECH.fullmatch, last))
    return len(speech) * 2 > len(rows) and len(set(speech)) >= 3 and len(last) * 5 >= len(rows) * 4


def has_short_cells(lines: list[str]) -> bool:
    """Whether most lines have no more words than tab-separated cells, as rows of tokens do."""
    rows = [line for line in lines if line.strip()]
    return sum(len(row.split()) <= row.count("\t") + 1 for row in rows) * 2 >= len(rows)


class _Layout:
    """A file's columns and tags, judged once from its first lines."""

    def __init__(self, lines: list[str]) -> None:
        self.width = _usual_width(_sample(lines))
        rows = list(filter(None, map(self.cells, _sample(lines))))
        self.seen = {row[-1] for row in rows}
        self.tags = TagSet(row[-1] for row in rows if self.width > 1)
        self.has_documents = DOCSTART in map(_tidied, lines)
        self.tags_misplaced = self.tags.per_token and any(
            _holds_entity_tags(column, len(rows)) for column in zip(*rows, strict=True)
        )
        counters = sum(row[0].isdecimal() for row in rows)
        self.word_column = int(self.width > 2 and len(rows) > 1 and counters > 0.9 * len(rows))

    def cells(self, line: str) -> list[str] | None:
        """A row's cells. Between tabs a token may hold spaces, and anywhere no-break spaces."""
        line = line.strip(" \t")
        for cells in line.split(), _TABS.split(line), _BLANKS.split(line):
            if len(cells) == self.width:
                return cells
        return None

    def is_row(self, line: str) -> bool:
        cells = self.cells(line)
        if cells is None:
            return False
        if self.tags.per_token:
            return "\t" in line or cells[-1] in self.seen or not cells[-1].islower()
        return self.tags.standard(cells[-1]) is not None

    def is_heading(self, lines: list[str]) -> bool:
        """Whether a file's first line names the columns, or is a title that stands alone."""
        words = lines[0].split()
        named = words[-1].lower() in _HEADER_ENDS and not (
            self.tags.per_token and words[-1] == "POS"
        )
        alone = len(lines) == 1 and len(words) > 1 and entity_tag(words[-1]) is None
        return words[0][0] != "#" and (named or (alone and not self.is_row(lines[0])))


def read(source: Source) -> Iterator[Document]:
    layout = _Layout(source.head_lines())
    if layout.tags_misplaced:
        raise source.error("the entity tags are not in the last column; move them there")
    for number, blocks in enumerate(_records(source, layout), 1):
        line = blocks[0][0] if blocks else None
        yield from source.parse(line, _document, source.numbered(number), blocks, layout)


def _blocks(source: Source) -> Iterator[Block]:
    """Each sentence, and each -DOCSTART- line by itself."""
    lines: list[str] = []
    size = 0
    for number, line in chain(source.lines(), [(0, "")]):
        if line[:1] in '"- ':
            line = _tidied(line)
        if line and not line.isspace() and line != DOCSTART:
            if not lines:
                first, size = number, 0
            lines.append(line)
            size += len(line)
            if size > 1_000_000:
                source.check_size(size, first)
            continue
        if lines:
            yield first, lines
            lines = []
        if line == DOCSTART:
            yield number, [DOCSTART]


def _records(source: Source, layout: _Layout) -> Iterator[list[Block]]:
    """The sentences of each document, each with the comments before it."""
    blocks: list[Block] = []
    grouped, has_rows, at_top, size = layout.has_documents, False, True, 0
    for number, lines in _blocks(source):
        if lines[0] == DOCSTART:
            if has_rows:
                yield blocks
                blocks = []
            grouped, has_rows, size = True, False, 0
            continue
        while at_top and lines and layout.is_heading(lines):
            number, lines = number + 1, lines[1:]
        if not lines:
            continue
        at_top = at_top and all(line[0] == "#" for line in lines)
        blocks.append((number, lines))
        has_rows = has_rows or any(line[0] != "#" or layout.is_row(line) for line in lines)
        size += sum(map(len, lines))
        source.check_size(size, number)
        if has_rows and not grouped:
            yield blocks
            blocks, has_rows, size = [], False, 0
    if has_rows:
        yield blocks


def _rows(block: Block, layout: _Layout) -> tuple[list[list[str]], Sequence[int], list[str]]:
    """A sentence's rows, their line numbers, and its comments."""
    first, lines = block
    rows = list(map(str.split, lines))
    if set(map(len, rows)) == {layout.width} and "\n#" not in "\n".join(["", *lines]):
        return rows, range(first, first + len(rows)), []
    rows, numbers, comments = [], [], []
    for number, line in enumerate(lines, first):
        if line[0] == "#" and not layout.is_row(line):
            comments.append(line)
        elif cells := layout.cells(line):
            rows.append(cells)
            numbers.append(number)
        elif not (line[0].isspace() and line.strip() == "O"):  # a token that is only a space
            raise Flaw(
                f"{shown(line)} does not have the {layout.width} columns that this file needs; "
                "give each token a line, with tabs or spaces between columns and its tag last",
                number,
            )
    return rows, numbers, comments


def _document(name: str, blocks: list[Block], layout: _Layout) -> Document:
    tables: list[list[tuple[str, ...]]] = []
    lines = []
    comments: list[list[int | str]] = []
    for block in blocks:
        rows, numbers, remarks = _rows(block, layout)
        comments += [[len(tables), remark] for remark in remarks]
        if rows:
            tables.append(list(zip(*rows, strict=True)))
            lines.append(numbers)
    text, sentences = lay_out(table[layout.word_column] for table in tables)
    document = Document(name, text, [], sentences, layout.tags.per_token)
    for table, tokens, numbers in zip(tables, sentences, lines, strict=True):
        if layout.width > 1:  # else it lists only tokens, to be tagged
            document.spans += layout.tags.spans(text, tokens, table[-1], numbers)
    if others := range(layout.word_column + 1, layout.width - 1):
        document.meta["columns"] = [[cell for t in tables for cell in t[at]] for at in others]
    if comments:
        document.meta["comments"] = comments
    return document


def read_gold_and_predicted(source: Source) -> tuple[list[Document], list[Document]]:
    """conlleval's input: each row ends in the gold tag and then the predicted one."""
    predicted = list(read(source))
    columns = [document.meta.get("columns", [[]])[-1] for document in predicted]
    tags = TagSet(islice(chain.from_iterable(columns), _SAMPLE_ROWS))
    if not (columns and all(columns)) or tags.per_token != predicted[0].per_token:
        raise source.error("expected rows that end in a gold tag and a predicted tag; add both")

    def as_gold(document: Document, column: list[str]) -> Document:
        cells, spans = iter(column), []
        for tokens in document.sentences or []:
            spans += tags.spans(document.text, tokens, list(islice(cells, len(tokens))))
        return replace(document, spans=spans)

    pairs = zip(predicted, columns, strict=True)
    return [gold for pair in pairs for gold in source.parse(None, as_gold, *pair)], predicted


def write(documents: Iterable[Document], out: IO[str], losses: Losses) -> None:
    documents = iter(documents)
    opening = list(islice(documents, _DOCUMENTS_AHEAD))
    n_columns, marked = None, any(len(each.sentences or []) != 1 for each in opening)
    for document in chain(opening, documents):
        sentences = sentences_of(document)
        if not sentences:
            losses.add("empty documents")
            continue
        words = [[losses.one_word(document.text[a:b]) for a, b in each] for each in sentences]
        count_respacing(document, "\n".join(map(" ".join, words)), losses)
        count = sum(map(len, words))
        columns = [each for each in document.meta.get("columns", []) if len(each) == count]
        if n_columns is None:  # the first document fixes the shape of the file
            n_columns = len(columns)
        losses.add("extra CoNLL columns", max(len(document.meta.get("columns", [])) - n_columns, 0))
        columns = [*columns, *[["_"] * count] * n_columns][:n_columns]
        if marked := marked or len(sentences) > 1:
            out.write("\t".join([DOCSTART, *["-X-"] * n_columns, "O"]) + "\n\n")
        cells = [(losses.one_word(cell) or "_" for cell in column) for column in columns]
        comments: dict[int, str] = {}
        for at, comment in document.meta.get("comments", []):
            comments[at] = f"{comments.get(at, '')}#{losses.one_line(comment[1:])}\n"
        for at, tags in enumerate(tags_of(document, sentences, losses)):
            rows = map("\t".join, zip(words[at], *cells, tags, strict=False))
            out.write(comments.pop(at, "") + "\n".join(rows) + "\n\n")
        out.write("".join(comments.values()))
