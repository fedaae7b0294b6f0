"""Whether lines are CoNLL, and which columns and tags they have."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, pairwise

from seqcrf.formats.common.tagset import BLANK_TAGS, TagSet, entity_tag

DOCSTART = "-DOCSTART-"
SAMPLE_ROWS = 5000
_HEADER_ENDS = {"tag", "tags", "label", "labels", "ner", "ner_tag", "ner_tags", "pos"}
_TABS, _BLANKS = re.compile(r"(?<! ) *\t[ \t]*"), re.compile(r"[ \t]+")
_CELL = re.compile(r"[^ \t\n]+")
_ALL_QUOTED = re.compile(r'"[^\t]*"(\t"[^\t]*")+')
_OTHER_DELIMITER = re.compile(r"\S{1,100}[,;|](O|[BIES]-[A-Za-z]\S*)")
# The commonest Penn Treebank and Universal Dependencies tags.
_PARTS_OF_SPEECH = re.compile(
    r"NNP?S?|VB[DGNPZ]?|JJ[RS]?|RB|IN|DT|CC|CD|TO|PRP\$?|MD"
    r"|NOUN|PROPN|VERB|ADJ|ADV|ADP|DET|PRON|AUX|NUM|PUNCT|[CS]CONJ"
)


def plain_row(line: str) -> str:
    """A row without the quotes that a spreadsheet puts around every cell."""
    if line.startswith('"') and _ALL_QUOTED.fullmatch(line):
        line = line[1:-1].replace('"\t"', "\t").replace('""', '"')
    opens = "-" in line and line.lstrip()[: len(DOCSTART)].upper() == DOCSTART
    return DOCSTART if opens else line


def _sample(lines: list[str]) -> list[str]:
    rows = (line.strip(" \t") for line in map(plain_row, lines) if line.strip())
    return list(islice((row for row in rows if not row.startswith(("#", DOCSTART))), SAMPLE_ROWS))


def _usual_width(rows: list[str]) -> int:
    """The commonest number of cells, whether any blanks part them or only tabs do."""
    widths: Counter[int] = Counter()
    for blanks, count in Counter(_CELL.sub("x", "\n".join(rows)).split("\n")).items():
        for width in {len(_BLANKS.split(blanks)), len(_TABS.split(blanks))} - {1}:
            widths[width] += count
    return max(
        widths,
        key=lambda width: (widths[width], width),
        default=1 + any(map(_OTHER_DELIMITER.fullmatch, rows)),
    )


def _holds_entity_tags(column: Sequence[str], n_rows: int) -> bool:
    """Whether it is mostly tags, in a pattern that lines ending in "O" or "B-12" do not make."""
    usual = {cell: entity_tag(cell) for cell in set(column) if len(cell) > 2 or cell in "OBI"}
    named = any(tag and cell[2:3].isalpha() for cell, tag in usual.items())
    usual |= dict.fromkeys(BLANK_TAGS if named else (), "O")
    tags = list(filter(None, map(usual.get, column)))
    continued = any(a[1:] == b[1:] and b[0] in "IE" for a, b in pairwise(tags))
    mixed = "O" in tags and len(tags) > 2
    return len(tags) * 2 > n_rows and (
        (len(tags) >= 20 and mixed) or (named and (continued or mixed))
    )


def _holds_words(column: Sequence[str]) -> bool:
    """Unlike a column of tags, of positions such as 1-1, or of documents' names."""
    lettered = sum(any(map(str.isalpha, cell)) and not entity_tag(cell) for cell in column)
    changes = sum(a != b for a, b in pairwise(column))
    return lettered * 10 > len(column) and changes * 3 > len(column)


def recognises(lines: list[str]) -> bool:
    """Whether most lines are rows with real tags."""
    lines = lines[:1000]
    if DOCSTART in "".join(lines).upper() and DOCSTART in map(plain_row, lines):
        return True
    widths = [len(cells) for cells in map(str.split, lines) if cells and cells[0][0] != "#"]
    if not widths or widths.count(sorted(widths)[len(widths) // 2]) * 2 <= len(widths):
        return False  # as for nearly every note, which is so spared the rest
    rows = _sample(lines)
    if sum(bool(_OTHER_DELIMITER.fullmatch(row)) for row in rows) > max(len(rows) / 2, 4):
        return True  # so that the reader names the fault
    width = _usual_width(rows)
    full = [cells for cells in map(str.split, rows) if len(cells) == width > 1]
    if len(full) * 2 <= len(rows) or len(full) < 2:
        return False
    columns = list(zip(*full, strict=True))
    if any(_holds_entity_tags(column, len(rows)) for column in columns):
        return True
    speech = list(filter(_PARTS_OF_SPEECH.fullmatch, columns[-1]))
    return len(speech) * 2 > len(rows) and len(set(speech)) >= 3 and len(full) * 5 >= len(rows) * 4


def has_short_cells(lines: list[str]) -> bool:
    """Whether most lines have no more words than tab-separated cells, as rows of tokens do."""
    rows = [line for line in lines if line.strip()]
    return sum(len(row.split()) <= row.count("\t") + 1 for row in rows) * 2 >= len(rows)


class ConllLayout:
    """A file's columns and tags, judged once from its first lines."""

    def __init__(self, lines: list[str]) -> None:
        sample = _sample(lines)
        self.width = _usual_width(sample)
        rows = list(filter(None, map(self.cells, sample)))
        last = [row[-1] for row in rows]
        self.seen, self.tags = set(last), TagSet(last if self.width > 1 else [])
        self.has_documents = DOCSTART in map(plain_row, lines)
        self.tags_misplaced = self.tags.per_token and any(
            _holds_entity_tags(column, len(rows)) for column in zip(*rows, strict=True)
        )
        counters = sum(row[0].isdecimal() for row in rows)
        self.word_column = int(self.width > 2 and len(rows) > 1 and counters > 0.9 * len(rows))
        columns = list(zip(*rows, strict=True))[self.word_column : -1]
        self.words_misplaced = (
            len(rows) > 4 and not _holds_words(columns[0]) and any(map(_holds_words, columns[1:]))
            if columns
            else False
        )

    def cells(self, line: str) -> list[str] | None:
        """A row's cells. Between tabs a token may hold spaces, and anywhere no-break spaces."""
        if len(cells := line.split()) == self.width:
            return cells
        for blanks in _TABS, _BLANKS:
            if len(cells := blanks.split(line.strip(" \t"))) == self.width:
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
