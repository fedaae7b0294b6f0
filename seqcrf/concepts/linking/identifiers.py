"""Finding a corpus's identifiers in a lexicon, with or without their prefix, or as aliases."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from seqcrf.lexicons.lexicon import Lexicon
from seqcrf.text.document import Document
from seqcrf.text.identifiers import bare, parts_of
from seqcrf.text.span import Span


def entries_of(identifiers: Iterable[str], lexicon: Lexicon) -> dict[str, int]:
    """The entry of each of these that the lexicon has. One side may leave out the prefix."""
    own = {each: entry for entry, each in enumerate(lexicon.identifiers.listed()) if each}
    aliases = (line.partition("\t") for line in lexicon.aliases.listed())
    known = {alias: own[main] for alias, _, main in aliases if main in own} | own
    unprefixed = {bare(each): entry for each, entry in known.items()} | {
        bare(each): entry for each, entry in own.items()
    }
    found = {
        each: known.get(each, known.get(bare(each)) if ":" in each else unprefixed.get(each))
        for each in identifiers
    }
    return {each: entry for each, entry in found.items() if entry is not None}


def with_main_identifiers(
    documents: Sequence[Document], lexicons: Sequence[Lexicon]
) -> list[Document]:
    """The documents with each identifier that a lexicon knows as that lexicon writes it."""
    written = {part for each in documents for s in each.spans for part in parts_of(s.identifier)}
    main = {
        each: lexicon.identifiers.at(entry)
        for lexicon in (reversed(lexicons) if written else ())
        for each, entry in entries_of(written, lexicon).items()
    }

    def renamed(span: Span) -> Span:
        parts = [main.get(each, each) for each in parts_of(span.identifier)]
        return replace(span, identifier="|".join(parts)) if parts else span

    return [replace(each, spans=list(map(renamed, each.spans))) for each in documents]
