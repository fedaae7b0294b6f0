"""The spellings that lexicon matching treats as one: a word's pieces, in their plain forms."""

import re
import unicodedata

# ending>replacement>the shortest piece that it applies to. The first that fits is used.
PLURALS = """ss>ss>0 itides>itis>0 omata>oma>8 oses>osis>8 yses>ysis>0 stases>stasis>0 iases>iasis>7
is>is>5 auses>ause>0 uses>i>7 us>i>5 ies>y>5 aches>ache>0 ches>ch>0 shes>sh>0 sses>ss>0 xes>x>0
ae>a>5 s>>4"""
BRITISH = re.compile("ae(?=..)|oe(?=.)|our$|tre$|sulph|leuc|isation|ised$")
AMERICAN = {"ae": "e", "oe": "e", "our": "or", "tre": "ter", "sulph": "sulf", "leuc": "leuk"}
AMERICAN |= {"isation": "ization", "ised": "ized"}
GREEK = {"α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "ε": "epsilon", "κ": "kappa"}
POSSESSIVE = re.compile(r"['’] ?[sS]\b")
MAX_PIECES = 7


def fold(word: str) -> str:
    if word.isascii():
        return word.lower()
    return unicodedata.normalize("NFKC", word).lower().replace(" ", "_")


def cut(word: str) -> list[str]:
    """Runs of letters or of digits, and symbols. Accents, hyphens and possessives are dropped."""
    if word.endswith("s") and len(word) > 2 and word[-3:-1].isupper():  # MIs
        word = word[:-1]
    word = unicodedata.normalize("NFD", POSSESSIVE.sub("", fold(word)))
    word = re.sub("[-‐‑‒–—−_'’]", " ", re.sub("[\u0300-\u036f\u00ad]", "", word))
    return re.findall(r"[^\W\d]+|\d+|\S", word)


def plain(piece: str) -> str:
    """Singular, American, and in Latin letters."""
    for ending, replacement, shortest in (rule.split(">") for rule in PLURALS.split()):
        if piece.endswith(ending) and len(piece) >= int(shortest):
            piece = piece.removesuffix(ending) + replacement
            break
    if len(piece) >= 6:
        piece = BRITISH.sub(lambda found: AMERICAN[found[0]], piece)
    return GREEK.get(piece, piece)


def pieces_of(word: str) -> list[str]:
    pieces: list[str] = []
    for piece in cut(word):
        prefixed = re.match("(non|anti|pre|post)(.{5,})", piece)
        pieces += (prefixed[1], plain(prefixed[2])) if prefixed else (plain(piece),)
    return pieces if len(pieces) <= MAX_PIECES else ["".join(pieces)]
