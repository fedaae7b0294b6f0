"""CoNLL columns: a token a line with its tag last, and a blank line after each sentence."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import IO

from seqcrf.formats.common.conll_layout import DOCSTART, SAMPLE_ROWS, ConllLayout, plain_row
from seqcrf.formats.common.source import Flaw, Source, excerpt
from seqcrf.formats.common.tagset import TagSet
from seqcrf.formats.common.target import Losses
from seqcrf.formats.common.tokens import sentences_of, tags_of, words_of
from seqcrf.text.document import Document, Sentence

_DOCUMENTS_AHEAD = 50  # looked at to see whether the output needs -DOCSTART- lines

Block = tuple[int, list[str]]  # a run of lines with no blank one, and the first one's number


def read(source: Source) -> Iterator[Document]:
    layout = ConllLayout(source.head_lines())
    if layout.tags_misplaced:
        raise source.error("the entity tags are not in the last column; move them there")
    if layout.words_misplaced:
        raise source.error("the words are not in the first column; remove the columns before them")
    for number, blocks in enumerate(_records(source, layout), 1):
        line = blocks[0][0] if blocks else None
        yield from source.parse(line, _document, source.numbered(number), blocks, layout)


def _blocks(source: Source) -> Iterator[Block]:
    """Each sentence, and each -DOCSTART- line by itself."""
    lines: list[str] = []
    size = 0
    for number, line in chain(source.lines(), [(0, "")]):
        if line[:1] in '"- \t':
            line = plain_row(line)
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


def _records(source: Source, layout: ConllLayout) -> Iterator[list[Block]]:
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


def _rows(block: Block, layout: ConllLayout) -> tuple[list[list[str]], Sequence[int], list[str]]:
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
                f"{excerpt(line)} does not have the {layout.width} columns that this file needs; "
                "give each token a line, with tabs or spaces between columns and its tag last",
                number,
            )
    return rows, numbers, comments


def _lay_out(sentences: Iterable[Sequence[str]]) -> tuple[str, list[Sentence]]:
    """Words joined by spaces and sentences by line breaks, with each word's offsets."""
    lines, offsets, end = [], [], -1
    for words in sentences:
        lines.append(" ".join(words))
        offsets.append([(end + 1, end := end + 1 + size) for size in map(len, words)])
    return "\n".join(lines), offsets


def _document(name: str, blocks: list[Block], layout: ConllLayout) -> Document:
    tables: list[list[tuple[str, ...]]] = []
    lines = []
    comments: list[list[int | str]] = []
    for block in blocks:
        rows, numbers, remarks = _rows(block, layout)
        comments += [[len(tables), remark] for remark in remarks]
        if rows:
            tables.append(list(zip(*rows, strict=True)))
            lines.append(numbers)
    text, sentences = _lay_out(table[layout.word_column] for table in tables)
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
    tags = TagSet(islice(chain.from_iterable(columns), SAMPLE_ROWS))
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
        words = words_of(document, sentences, losses)
        count = sum(map(len, words))
        columns = [each for each in document.meta.get("columns", []) if len(each) == count]
        if n_columns is None:  # the first document fixes the shape of the file
            n_columns = len(columns)
        losses.add("extra CoNLL columns", max(len(document.meta.get("columns", [])) - n_columns, 0))
        columns = [*columns, *[["_"] * count] * n_columns][:n_columns]
        if marked := marked or len(sentences) > 1:
            out.write("\t".join([DOCSTART, *["-X-"] * n_columns, "O"]) + "\n\n")
        cells = [iter([cell or "_" for cell in losses.words(column)]) for column in columns]
        comments: dict[int, str] = {}
        for at, comment in document.meta.get("comments", []):
            comments[at] = f"{comments.get(at, '')}#{losses.one_line(comment[1:])}\n"
        for at, tags in enumerate(tags_of(document, sentences, losses)):
            rows = map("\t".join, zip(words[at], *cells, tags, strict=False))
            out.write(comments.pop(at, "") + "\n".join(rows) + "\n\n")
        out.write("".join(comments.values()))
