"""CoNLL-U (universaldependencies.org/format.html): ten tab-separated columns for each word.

Entity tags are read from NE=, NER= or name= in the last column. A file with none gives each word's
part of speech. `# newdoc` starts a document; without it each sentence is one.
"""

import re
from collections.abc import Iterable, Iterator
from typing import IO

from seqcrf.formats.source import Flaw, Source, shown
from seqcrf.formats.target import Losses
from seqcrf.formats.tokens import Sentence, TagSet, count_respacing, sentences_of, tags_of
from seqcrf.text.document import Document

_ID, _FORM, _UPOS, _XPOS, _MISC = 0, 1, 3, 4, 9
_ROW_ID = re.compile(r"(\d{1,9})(?:([-.])(\d{1,9}))?")
_NEW_DOCUMENT = re.compile(r"#\s*newdoc\b(?:\s*id\s*=(.*))?")
_SENTENCE_ID = re.compile(r"#\s*sent_id\s*=(.*)")
_ENTITY = re.compile(r"(?<![^|\s])((?:NER?|name)=)([^|\n]+)", re.IGNORECASE)
_ESCAPES = {" ": r"\s", "\t": r"\t", "\r": r"\r", "\n": r"\n"}
_UNIVERSAL = re.compile(
    "ADJ|ADP|ADV|AUX|CCONJ|DET|INTJ|NOUN|NUM|PART|PRON|PROPN|PUNCT|SCONJ|SYM|VERB|X"
)
_ANY_TAGS = TagSet([], per_token=False)

Lines = list[tuple[int, str]]


def recognises(lines: list[str]) -> bool:
    rows = [line.split() for line in lines if line.strip() and line[0] != "#"]
    fitting = sum(len(row) == 10 and bool(_ROW_ID.fullmatch(row[0])) for row in rows)
    return fitting * 2 > len(rows) and any("_" in row for row in rows)


def read(source: Source) -> Iterator[Document]:
    head = [line for line in source.head_lines() if line[:1].isdecimal()]
    entities = [found[2] for line in head if (found := _ENTITY.search(line.split("\t")[-1]))]
    tags = TagSet(entities, per_token=False) if entities else TagSet([], per_token=True)
    for number, lines in enumerate(_records(source), 1):
        yield from source.parse(lines[0][0], _document, source.numbered(number), lines, tags)


def _records(source: Source) -> Iterator[Lines]:
    lines: Lines = []
    grouped, has_words, size = False, False, 0
    for number, line in source.lines():
        line = line.strip(" \t")
        opens = line[:1] == "#" and bool(_NEW_DOCUMENT.match(line))
        if has_words and (opens or not (line or grouped)):
            yield lines
            lines, has_words, size = [], False, 0
        grouped = grouped or opens
        if line or (lines and lines[-1][1]):
            lines.append((number, line))
        has_words = has_words or line[:1] not in "#"
        size += len(line)
        source.check_size(size, number)
    if has_words:
        yield lines


def _cells(line: str, number: int | None = None) -> list[str]:
    cells = line.split("\t") if line.count("\t") == 9 else line.split()
    if len(cells) != 10 or not _ROW_ID.fullmatch(cells[_ID]) or not cells[_FORM].strip():
        raise Flaw(f"{shown(line)} is not a word's ten columns; separate them with tabs", number)
    return cells


def _space_after(misc: str) -> str:
    features = dict(each.partition("=")[::2] for each in misc.split("|"))
    space = "" if features.get("SpaceAfter") == "No" else features.get("SpacesAfter", " ")
    for character, escape in _ESCAPES.items():
        space = space.replace(escape, character)
    return " " if space.strip() else space


def _sentences(lines: Lines) -> Iterator[list[tuple[list[str], str]]]:
    """Each word's cells and the space after it. "don't" is "do" and "n't" with none between."""
    words: list[tuple[list[str], str]] = []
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


def _document(name: str, lines: Lines, tags: TagSet) -> Document:
    pieces, sentences, labels, at, ends_in_space = [], [], [], 0, False
    for words in _sentences(lines):
        tokens = []
        for cells, space in words:
            tokens.append((at, at + len(cells[_FORM])))
            pieces += [cells[_FORM], space]
            at += len(cells[_FORM]) + len(space)
        sentences.append(tokens)
        labels.append([_tag(cells, entities=not tags.per_token) for cells, _ in words])
        ends_in_space = "SpacesAfter=" in words[-1][0][_MISC]
    text = "".join(pieces if ends_in_space else pieces[:-1])
    for pattern in _SENTENCE_ID, _NEW_DOCUMENT:
        names = (found[1] for _, line in lines if (found := pattern.match(line)))
        name = (next(names, None) or "").strip() or name
    document = Document(name, text, [], sentences, tags.per_token)
    for tokens, each in zip(sentences, labels, strict=True):
        document.spans += tags.spans(text, tokens, each)
    document.meta["conllu"] = "\n".join(line for _, line in lines).rstrip("\n").split("\n")
    return document


def _tag(cells: list[str], entities: bool) -> str:
    found = _ENTITY.search(cells[_MISC])
    if entities:
        return found[2] if found else "O"
    if found:
        raise Flaw("entity tags begin only here; give the file's first word NE=O")
    return cells[_XPOS if cells[_UPOS] == "_" else _UPOS].strip() or "_"


def _own_lines(document: Document) -> list[str] | None:
    """The lines that the document was read from, if they still give its tokens."""
    lines = document.meta.get("conllu")
    try:
        again = _document("", list(enumerate(lines)), _ANY_TAGS) if lines else None
    except Flaw:
        return None
    fits = again and (again.text, again.sentences) == (document.text, document.sentences)
    return lines if fits else None


def _new_lines(document: Document, sentences: list[Sentence], losses: Losses) -> list[str]:
    text, name = document.text, losses.one_cell(document.id)
    lines = [f"# newdoc id = {name}"]
    following = iter([*(start for each in sentences for start, _ in each), len(text)][1:])
    for number, tokens in enumerate(sentences, 1):
        lines.append(f"# sent_id = {'_'.join(name.split())}-{number}")
        lines.append(f"# text = {' '.join(text[tokens[0][0] : tokens[-1][1]].split())}")
        for at, (start, end) in enumerate(tokens, 1):
            gap = text[end : next(following)]
            if gap == " " and end + 1 < len(text):
                misc = "_"
            else:
                escaped = "".join(_ESCAPES.get(each, r"\s") for each in gap)
                misc = f"SpacesAfter={escaped}" if gap else "SpaceAfter=No"
            form = losses.one_cell(text[start:end])
            lines.append("\t".join([str(at), form if form.strip() else "_", *"_" * 7, misc]))
        lines.append("")
    count_respacing(document, _document("", list(enumerate(lines)), _ANY_TAGS).text, losses)
    return lines[:-1]


def write(documents: Iterable[Document], out: IO[str], losses: Losses) -> None:
    for document in documents:
        sentences = sentences_of(document)
        if not sentences:
            losses.add("empty documents")
            continue
        lines = _own_lines(document) if sentences == document.sentences else None
        losses.add("documents' CoNLL-U columns", lines is None and "conllu" in document.meta)
        tags = (tag for each in tags_of(document, sentences, losses) for tag in each)
        for line in lines or _new_lines(document, sentences, losses):
            if line[:1] not in "#" and (cells := _cells(line))[_ID].isdecimal():
                line = "\t".join(_tagged(cells, next(tags), document.per_token, losses))
            out.write(losses.one_line(line) + "\n")
        out.write("\n")


def _tagged(cells: list[str], tag: str, per_token: bool, losses: Losses) -> list[str]:
    if cells[_MISC] == "_" and not per_token and "|" not in tag:  # most words
        return [*cells[:_MISC], f"NE={tag}"]
    features = [each for each in cells[_MISC].split("|") if each != "_"]
    key = next((found[1] for each in features if (found := _ENTITY.match(each))), "NE=")
    features = [each for each in features if not _ENTITY.match(each)]
    if per_token:
        cells[_XPOS if cells[_UPOS] == "_" and not _UNIVERSAL.fullmatch(tag) else _UPOS] = tag
    else:
        losses.add("bars in labels (now _)", tag.count("|"))
        features.append(key + tag.replace("|", "_"))
    return [*cells[:_MISC], "|".join(features) or "_"]
