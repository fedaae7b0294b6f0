"""PubTator: `ID|t|title`, `ID|a|abstract`, then a tab-separated row for each mention or relation.

A mention row is ID, start, end, text, label and perhaps an identifier and more. Its offsets index
the title, one space, and the abstract.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import IO

from seqcrf.formats.common.mentions import mention, offset, same_words
from seqcrf.formats.common.source import Flaw, Source, excerpt
from seqcrf.formats.common.target import Losses
from seqcrf.text.document import Document

TEXT_LINE = re.compile(r"\ufeff? *([^|\s]+)\|(?=([ta]))(?:t|a|title|abstract)\|", re.IGNORECASE)
_MENTION_ROW = re.compile(r"([^|\s]+)\t\d+\t\d+\t")
_NUMBER = re.compile(r"\s*-?\d")
_NOT_IN_ID = re.compile(r"[|\s]")

Lines = list[tuple[int, str]]


def recognises(lines: list[str]) -> bool:
    """By a title or an abstract, or by a mention below a section of some other name."""
    if "|" not in "".join(lines):
        return False
    return any(map(TEXT_LINE.match, lines)) or any(
        (row := _MENTION_ROW.match(line)) and above.startswith(f"{row[1]}|")
        for above, line in pairwise(lines)
    )


def read(source: Source) -> Iterator[Document]:
    for lines in _records(source):
        yield from source.parse(lines[0][0], _document, lines)


def _records(source: Source) -> Iterator[Lines]:
    """The lines of each document. One ends at a title, or at a blank line before a new id."""
    lines: Lines = []
    name, size, after_blank = None, 0, False
    for number, line in source.lines():
        if not line.strip():
            after_blank = True
            continue
        found = TEXT_LINE.match(line)
        opens = found and (found[2] in "tT" or found[1] != name)
        if opens or (after_blank and name and not line.lstrip().startswith(name)):
            if lines and not (name is None and _is_heading(lines)):
                yield lines
            lines, name, size = [], found[1] if found else "", 0
        lines.append((number, line))
        size, after_blank = size + len(line), False
        source.check_size(size, number)
    if lines:
        yield lines


def _is_heading(lines: Lines) -> bool:
    """A few words above the first document, with nothing of a row about them."""
    return len(lines) <= 3 and not any("|" in line or "\t" in line.strip() for _, line in lines)


def _document(lines: Lines) -> Document:
    try:
        return _exactly(lines)
    except Flaw:
        number, title = lines[0]
        if not title[-1].isspace():
            raise
    return _exactly([(number, title.rstrip()), *lines[1:]])  # an editor may have added the spaces


def _exactly(lines: Lines) -> Document:
    title = TEXT_LINE.match(lines[0][1])
    if not title or title[2] not in "tT":
        raise Flaw(f"expected ID|t|title, not {excerpt(lines[0][1])}; mend or add the title line")
    document = Document(title[1], lines[0][1][title.end() :])
    document.meta["title_end"] = len(document.text)
    abstract = TEXT_LINE.match(lines[1][1]) if len(lines) > 1 else None
    if abstract and (body := lines[1][1][abstract.end() :]):
        document.text += " " + body
    for number, line in lines[2 if abstract else 1 :]:
        cells = line.strip().split("\t")
        if len(cells) == 1:
            cells = _split_at_spaces(line, document.text)
        if cells[0].strip() != document.id or len(cells) < 3:
            raise Flaw(
                f"expected a tab-separated row of document {document.id}, not {excerpt(line)}; "
                "mend it, or move it to its own document",
                number,
            )
        if _NUMBER.match(cells[1]) or (len(cells) > 4 and cells[2].isdecimal()):
            _add_mention(document, cells, number)
        else:
            document.meta.setdefault("relations", []).append(cells[1:])
    return document


def _split_at_spaces(line: str, text: str) -> list[str]:
    """A row whose tabs became spaces: its offsets say how many words the mention has."""
    cells = line.split()
    if len(cells) > 4 and all(cell.isdecimal() and len(cell) < 20 for cell in cells[1:3]):
        words = text[int(cells[1]) : int(cells[2])]
        after = 3 + len(words.split())
        if same_words(words, " ".join(cells[3:after])):
            return [*cells[:3], words, *cells[after:]]
    return cells


def _add_mention(document: Document, cells: list[str], line: int) -> None:
    if len(cells) < 5:
        raise Flaw("a mention needs id, start, end, text and label, with tabs between", line)
    start, end = offset(cells[1], line), offset(cells[2], line)
    span = mention(document.text, start, end, cells[4], cells[3], line)
    span.identifier = (cells[5].strip() or None) if len(cells) > 5 else None
    document.spans.append(span)
    if len(cells) > 6:
        extra = [span.start, span.end, span.label, cells[6:]]
        document.meta.setdefault("mention_columns", []).append(extra)


def write(documents: Iterable[Document], out: IO[str], losses: Losses) -> None:
    for document in documents:
        name = losses.replace(_NOT_IN_ID, "_", document.id or " ", "spaces and bars in ids (now _)")
        text = losses.one_line(document.text)
        cut = _title_end(document, text)
        lines = [f"{name}|t|{text[:cut]}", f"{name}|a|{text[cut + 1 :]}"]
        spans, words = document.spans, text.replace("\t", " ")
        labels = losses.cells([span.label for span in spans])
        endings = losses.cells([span.identifier or "" for span in spans])
        if extra := {tuple(row[:3]): row[3] for row in document.meta.get("mention_columns", ())}:
            more = (losses.cells(extra.get((s.start, s.end, s.label), [])) for s in spans)
            endings = ["\t".join([a, *b]) for a, b in zip(endings, more, strict=True)]
        lines += [
            f"{name}\t{span.start}\t{span.end}\t{words[span.start : span.end]}\t{label}\t{ending}"
            for span, label, ending in zip(spans, labels, endings, strict=True)
        ]
        for row in document.meta.get("relations", ()):
            lines.append("\t".join([name, *losses.cells(row)]))
        out.write("\n".join(lines) + "\n\n")


def _title_end(document: Document, text: str) -> int:
    """A space to part title from abstract: where it was, else after the first line or sentence."""
    guesses = (document.text.find("\n"), text.find(". ") + 1)
    for cut in document.meta.get("title_end", -1), *filter(None, guesses):
        if cut == len(text) or (0 <= cut < len(text) - 1 and text[cut] == " "):
            return cut
    return len(text)
