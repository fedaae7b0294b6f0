"""Tokens, sentences, abbreviations, lexicons and tables, on jumbles of telling parts."""

import numpy as np
from numpy.random import Generator

from seqcrf.audit.check import EXACT, Check, Pairs
from seqcrf.lexicons import pieces
from seqcrf.lexicons.acronyms import EVERYDAY
from seqcrf.lexicons.lexicon import Lexicon
from seqcrf.lexicons.variants import spell
from seqcrf.native.tables import KeyTable, StringTable, packed, text_of
from seqcrf.reference import abbreviations as plain_abbreviations
from seqcrf.reference import lexicon as plain_lexicon
from seqcrf.reference import repeats as plain_repeats
from seqcrf.reference import tokeniser as plain_tokeniser
from seqcrf.reference import variants as plain_variants
from seqcrf.reference.tables import Table
from seqcrf.text.abbreviations import find_definitions
from seqcrf.text.repeats import find_repeats
from seqcrf.text.tokeniser import Tokeniser

# Parts of texts, between bars.
_SENTENCES = (
    ' | | |. |. |.|\n|\n|\r\n|Pain|no fever|p53|Dr|e.g|2|2.5|b|)|(|"|?|:|,|-|。|肺|e\u0301|'
    "β|\u200b|😀|a line that is long enough to look as if an editor had wrapped it"
)
_DEFINITIONS = "alpha |beta |bar|A|B|AB |ba|2| (| [|)|]| (AB)| (BA)| (alpha beta)|-|; |, |,| |. |é"
_TERMS = "cell |Cells |AS |as |As |B2 |b |2 |tumour |tumor |s |- |cell's |b, |MI |mi |chf |CHF "


def _jumbles(random: Generator, parts: str, count: int, longest: int) -> list[str]:
    choices = parts.split("|")
    picks = (random.integers(len(choices), size=n) for n in random.integers(1, longest + 1, count))
    return ["".join(choices[i] for i in each) for each in picks]


def _tokens(random: Generator) -> Pairs:
    for joiners in "", "-,":
        texts = ["", *_jumbles(random, _SENTENCES, 100, 60)]
        found, expected = Tokeniser(joiners).split(texts), plain_tokeniser.split(texts, joiners)
        yield from zip((found.starts, found.ends), (expected.starts, expected.ends), strict=True)
        yield found.sentences, expected.sentences
        yield found.documents, expected.documents


def _abbreviations(random: Generator) -> Pairs:
    texts = _jumbles(random, _DEFINITIONS, 200, 40)
    expected = plain_abbreviations.find_definitions(plain_tokeniser.split(texts))
    yield find_definitions(Tokeniser().split(texts)), expected


def _repeats(random: Generator) -> Pairs:
    first = np.sort(random.choice(300, 40, replace=False))
    last = np.minimum(first + random.integers(1, 4, 40), first // 100 * 100 + 100)
    given = random.integers(4, size=300), np.arange(0, 301, 100), first, last
    yield find_repeats(*given), plain_repeats.find_repeats(*given)


def _spellings(random: Generator) -> Pairs:
    rules = [rule[0] for rule in (*pieces.PLURALS, *pieces.BRITISH)]
    parts = "|".join([*rules, *pieces.PREFIXES, *pieces.GREEK, *"aeoxXS12-'é"])
    words = _jumbles(random, parts, 1500, 3) + _jumbles(random, parts, 50, 20)
    characters, starts, ends = spell(words)[0].wholes
    found = [text_of(characters[start:end]) for start, end in zip(starts, ends, strict=True)]
    yield found, [" ".join(plain_variants.pieces_of(word)) for word in words]


def _lexicon_matches(random: Generator) -> Pairs:
    names, texts = _jumbles(random, _TERMS, 120, 3), _jumbles(random, _TERMS, 100, 12)
    terms = [(name, "xyz"[i % 3], f"id{i}", 1 - i % 5) for i, name in enumerate(names)]
    lexicon, tokens = Lexicon.from_terms("audit", terms), Tokeniser().split(texts)
    found = [
        (first, last, lexicon.groups[group], lexicon.identifier(entry))
        for first, last, group, entry in zip(
            *lexicon.match(tokens, lexicon.keys(tokens.words())), strict=True
        )
    ]
    yield sorted(found), plain_lexicon.match(terms, plain_tokeniser.split(texts), EVERYDAY)


def _string_table(random: Generator) -> Pairs:
    table, plain = StringTable(), Table()
    for _ in range(2):  # enough strings for it to grow
        added, sought = (["", *_jumbles(random, "a|b|é|肺|😀", 1200, 8)] for _ in range(2))
        yield table.add(*packed(added)), plain.add(added)
        yield table.find(*packed(sought)), plain.find(sought)
    yield table.strings(), list(plain.numbers)


def _key_table(random: Generator) -> Pairs:
    added, sought = random.choice(random.integers(-(2**63), 2**63, 2000), (2, 2000))
    table, plain = KeyTable(added), Table()
    yield table.numbers, plain.add(added)
    yield table.find(sought), plain.find(sought)
    yield table.keys, list(plain.numbers)


CHECKS = [
    Check("tokens and sentences", "regular expressions", EXACT, _tokens),
    Check("abbreviations", "every long form", EXACT, _abbreviations),
    Check("repeats", "every phrase at every token", EXACT, _repeats),
    Check("lexicon spelling", "regular expressions", EXACT, _spellings),
    Check("lexicon matching", "every stretch of every sentence", EXACT, _lexicon_matches),
    Check("string table", "a dict", EXACT, _string_table),
    Check("key table", "a dict", EXACT, _key_table),
]
