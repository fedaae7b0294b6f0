"""CoNLL-U (universaldependencies.org/format.html): ten tab-separated columns for each word.

Entity tags are read from NE=, NER= or name= in the last column. A file with none gives each word's
part of speech. `# newdoc` starts a document; without it each sentence is one.
"""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice, pairwise
from operator import add
from typing import IO

from seqcrf.formats.common.source import BLOCK, Flaw, Source, excerpt
from seqcrf.formats.common.tagset import TagSet
from seqcrf.formats.common.target import Losses
from seqcrf.formats.common.tokens import RESPACED, sentences_of, tags_of
from seqcrf.text.document import Document, Sentence

_ID, _FORM, _UPOS, _XPOS, _MISC = 0, 1, 3, 4, 9
_is_row_id = re.compile(r"\d{1,9}(?:[-.]\d{1,9})?").fullmatch
_NEW_DOCUMENT = re.compile(r"#\s*newdoc\b(?:\s*id\s*=(.*))?")
_SENTENCE_ID = re.compile(r"#\s*sent_id\s*=(.*)")
_ENTITY = re.compile(r"(?<![^|\s])((?:NER?|name)=)([^|\n]+)", re.IGNORECASE)
_ESCAPES = {" ": r"\s", "\t": r"\t", "\r": r"\r", "\n": r"\n"}
_UNIVERSAL = {
    *("ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM"),
    *("PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X"),
}

Lines = list[tuple[int, str]]
Word = tuple[list[str], str]  # its cells, and the space after it


def recognises(lines: list[str]) -> bool:
    if "_" not in "".join(lines):
        return False
    rows = [line.split() for line in lines if line.strip() and line[0] != "#"]
    fitting = sum(len(row) == 10 and bool(_is_row_id(row[0])) for row in rows)
    return fitting * 2 > len(rows) and any("_" in row for row in rows)


def read(source: Source) -> Iterator[Document]:
    head = [line for line in source.head_lines() if line[:1].isdecimal()]
    entities = list(filter(None, (_entity(line.rpartition("\t")[2]) for line in head)))
    tags = TagSet(entities, per_token=False) if entities else TagSet([], per_token=True)
    for number, lines in enumerate(_records(source), 1):
        yield from source.parse(lines[0][0], _document, source.numbered(number), lines, tags)


def _records(source: Source) -> Iterator[Lines]:
    lines: Lines = []
    grouped, has_words, size = False, False, 0
    for number, line in source.lines():
        line = line.strip(" \t")
        if line[:1] not in "#":
            has_words = True
        else:
            opens = bool(_NEW_DOCUMENT.match(line))
            if has_words and (opens or not (line or grouped)):
                yield lines
                lines, has_words, size = [], False, 0
            grouped = grouped or opens
        if line or (lines and lines[-1][1]):
            lines.append((number, line))
        size += len(line)
        if size > BLOCK:
            source.check_size(size, number)
    if has_words:
        yield lines


def _cells(line: str, number: int | None = None) -> list[str]:
    if len(cells := line.split("\t")) != 10:
        cells = line.split()
    if len(cells) != 10 or not _is_row_id(cells[_ID]) or not cells[_FORM].strip():
        raise Flaw(f"{excerpt(line)} is not a word's ten columns; separate them with tabs", number)
    return cells


def _entity(misc: str) -> str | None:
    found = _ENTITY.search(misc)
    return found and found[2]


def _space_after(misc: str) -> str:
    features = dict(each.partition("=")[::2] for each in misc.split("|"))
    space = "" if features.get("SpaceAfter") == "No" else features.get("SpacesAfter", " ")
    for character, escape in _ESCAPES.items():
        space = space.replace(escape, character)
    return " " if space.strip() else space


def _sentences(lines: Lines) -> Iterator[list[Word]]:
    """Each word's cells and the space after it. "don't" is "do" and "n't" with none between."""
    words: list[Word] = []
    joined: dict[str, tuple[int, list[str]]] = {}  # multiword tokens, by their last word's id
    for number, line in [*lines, (0, "")]:
        if line and line[0] != "#":
            cells = _cells(line, number)
            if "-" in cells[_ID]:
                joined[cells[_ID].partition("-")[2]] = len(words), cells
            elif "." not in cells[_ID]:
                words.append((cells, _space_after(cells[_MISC])))
                if cells[_ID] in joined:
                    first, whole = joined.pop(cells[_ID])
                    if "".join(word[_FORM] for word, _ in words[first:]) == whole[_FORM]:
                        words[first:] = [(word, "") for word, _ in words[first:]]
                    words[-1] = cells, _space_after(whole[_MISC])
        elif not line and words:
            yield words
            words, joined = [], {}


def _lay_out(sentences: list[list[Word]]) -> tuple[str, list[Sentence]]:
    """The text, and each word's offsets."""
    pieces: list[str] = []
    offsets, at = [], 0
    for words in sentences:
        tokens = []
        for cells, space in words:
            end = at + len(cells[_FORM])
            tokens.append((at, end))
            pieces += cells[_FORM], space
            at = end + len(space)
        offsets.append(tokens)
    ends_in_space = sentences and "SpacesAfter=" in sentences[-1][-1][0][_MISC]
    return "".join(pieces if ends_in_space else pieces[:-1]), offsets


def _document(name: str, lines: Lines, tags: TagSet) -> Document:
    sentences = list(_sentences(lines))
    text, offsets = _lay_out(sentences)
    remarks = [line for _, line in lines if line[:1] == "#"]
    for pattern in _SENTENCE_ID, _NEW_DOCUMENT:
        names = (found[1] for found in map(pattern.match, remarks) if found)
        name = (next(names, None) or "").strip() or name
    document = Document(name, text, [], offsets, tags.per_token)
    for tokens, words in zip(offsets, sentences, strict=True):
        document.spans += tags.spans(text, tokens, _tags(words, tags.per_token))
    document.meta["conllu"] = [line for _, line in (lines if lines[-1][1] else lines[:-1])]
    return document


def _tags(words: list[Word], per_token: bool) -> list[str]:
    entities = [_entity(cells[_MISC]) for cells, _ in words]
    if not per_token:
        return [tag or "O" for tag in entities]
    if any(entities):
        raise Flaw("entity tags begin only here; give the file's first word NE=O")
    return [cells[_XPOS if cells[_UPOS] == "_" else _UPOS].strip() or "_" for cells, _ in words]


def write(documents: Iterable[Document], out: IO[str], losses: Losses) -> None:
    for document in documents:
        sentences = sentences_of(document)
        if not sentences:
            losses.add("empty documents")
            continue
        keeps_lines = sentences == document.sentences and _lines_still_fit(document)
        losses.add("documents' CoNLL-U columns", not keeps_lines and "conllu" in document.meta)
        tags = list(chain.from_iterable(tags_of(document, sentences, losses)))
        if not document.per_token and (bars := "".join(tags).count("|")):
            losses.add("bars in labels (now _)", bars)
            tags = [tag.replace("|", "_") for tag in tags]
        if keeps_lines:
            lines = _own_lines(document, iter(tags), losses)
        else:
            lines = _new_lines(document, sentences, tags, losses)
        out.write("\n".join(lines) + "\n\n")


def _lines_still_fit(document: Document) -> bool:
    """Whether the lines that the document was read from still give its text and tokens."""
    try:
        sentences = list(_sentences(list(enumerate(document.meta.get("conllu", ())))))
    except Flaw:
        return False
    return _lay_out(sentences) == (document.text, document.sentences)


def _own_lines(document: Document, tags: Iterator[str], losses: Losses) -> Iterator[str]:
    for line in document.meta["conllu"]:
        if line[:1] not in "#" and (cells := _cells(line))[_ID].isdecimal():
            tag = next(tags)
            if document.per_token:
                cells[_XPOS if cells[_UPOS] == "_" and tag not in _UNIVERSAL else _UPOS] = tag
            cells[_MISC] = _with_entity(cells[_MISC], None if document.per_token else tag)
            line = "\t".join(cells)
        yield losses.one_line(line)


def _with_entity(misc: str, tag: str | None) -> str:
    """The last column with this entity tag, or none, in place of any that it had."""
    features = [each for each in misc.split("|") if each != "_"]
    key = next((found[1] for found in map(_ENTITY.match, features) if found), "NE=")
    others = [each for each in features if not _ENTITY.match(each)]
    return "|".join(others if tag is None else [*others, key + tag]) or "_"


def _new_lines(
    document: Document, sentences: list[Sentence], tags: list[str], losses: Losses
) -> Iterator[str]:
    text, name = document.text, losses.one_cell(document.id)
    tokens = list(chain.from_iterable(sentences))
    forms = losses.cells([text[start:end] for start, end in tokens])
    forms = [form if form.strip() else "_" for form in forms]
    gaps = [text[end:start] for (_, end), (start, _) in pairwise([*tokens, (len(text), 0)])]
    miscs = ["_" if gap == " " else _spacing(gap) for gap in gaps[:-1]] + [_spacing(gaps[-1])]
    again = "".join(map(add, forms, map(_space_after, miscs)))
    losses.add(RESPACED, again != text)
    rows = zip(forms, map(partial(_tag_cells, document.per_token), tags, miscs), strict=True)
    yield f"# newdoc id = {name}"
    for number, own in enumerate(sentences, 1):
        if number > 1:
            yield ""
        yield f"# sent_id = {'_'.join(name.split())}-{number}"
        yield f"# text = {' '.join(text[own[0][0] : own[-1][1]].split())}"
        words = enumerate(islice(rows, len(own)), 1)
        yield "\n".join([f"{at}\t{form}\t{rest}" for at, (form, rest) in words])


def _spacing(gap: str) -> str:
    if not gap:
        return "SpaceAfter=No"
    return "SpacesAfter=" + "".join([_ESCAPES.get(each, r"\s") for each in gap])


def _tag_cells(per_token: bool, tag: str, misc: str) -> str:
    """The eight cells after a new word's form."""
    cells = [*"_" * 9, misc if per_token else _with_entity(misc, tag)]
    if per_token:
        cells[_UPOS if tag in _UNIVERSAL else _XPOS] = tag
    return "\t".join(cells[_FORM + 1 :])
