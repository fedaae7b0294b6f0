"""The spellings that lexicon matching treats as one. Terms and text pass through the same rules."""

import re
import unicodedata

from seqcrf.text.normalise import fold

MAX_PIECES = 7
APOSTROPHES = "'’"

_POSSESSIVE = re.compile(rf"[{APOSTROPHES}] ?[sS]\b")
_IGNORED = re.compile(rf"[-‐‑‒–—−_{APOSTROPHES}]")
_ACCENT = re.compile("[\u0300-\u036f\u00ad]")  # and the soft hyphen
_INVERSION = re.compile(r",\s+")
_PIECE = re.compile(r"[^\W\d]+|\d+|\S")
_PREFIXES = ("non", "anti", "pre", "post")  # written with or without a hyphen
_PREFIX = re.compile(f"({'|'.join(_PREFIXES)})(.{{5,}})")

_GREEK = {"α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "ε": "epsilon", "κ": "kappa"}

# (ending, replacement, the shortest word that it applies to). The first that fits is used.
_PLURALS = (
    ("ss", "ss", 0),
    ("itides", "itis", 0),
    ("omata", "oma", 8),
    ("oses", "osis", 8),
    ("yses", "ysis", 0),
    ("stases", "stasis", 0),
    ("iases", "iasis", 7),
    ("is", "is", 5),
    ("auses", "ause", 0),
    ("uses", "i", 7),  # fetus and fetuses, like embolus, meet at the Latin plural
    ("us", "i", 5),
    ("ies", "y", 5),
    ("aches", "ache", 0),
    ("ches", "ch", 0),
    ("shes", "sh", 0),
    ("sses", "ss", 0),
    ("xes", "x", 0),
    ("ae", "a", 5),
    ("s", "", 4),
)
_PLURALS_BY_END = {  # the rules that a word's last two letters leave open
    end: [rule for rule in _PLURALS if end.endswith(rule[0][-2:])]
    for end in {ending[-2:] for ending, _, _ in _PLURALS}
}

_AMERICAN = {"ae": "e", "oe": "e", "our": "or", "tre": "ter", "sulph": "sulf", "leuc": "leuk"}
_AMERICAN |= {"isation": "ization", "ised": "ized"}
_BRITISH = re.compile(r"ae(?=..)|oe(?=.)|our$|tre$|sulph|leuc|isation|ised$")
_SHORTEST_BRITISH = 6  # tumour, oedema; but not hour or poet


def _plain(piece: str) -> str:
    """Singular and American, as far as rules can tell."""
    rules = _PLURALS_BY_END.get(piece[-2:]) or _PLURALS_BY_END.get(piece[-1:], [])
    for ending, replacement, shortest in rules:
        if piece.endswith(ending) and len(piece) >= shortest:
            piece = piece[: -len(ending)] + replacement
            break
    if len(piece) >= _SHORTEST_BRITISH and _BRITISH.search(piece):
        piece = _BRITISH.sub(lambda found: _AMERICAN[found[0]], piece)
    return _GREEK.get(piece, piece)


def without_possessives(text: str) -> str:
    return _POSSESSIVE.sub("", text)


def pieces_of(word: str) -> list[str]:
    """What a token is matched as: "SCA1" and "Sca-1" are both sca, 1; a hyphen is nothing."""
    if word[-1:] == "s" and len(word) > 2 and word[-3:-1].isupper():  # MIs, but not MIS
        word = word[:-1]
    word = fold(word)
    if not (word.isascii() and word.isalnum()):
        word = _ACCENT.sub("", unicodedata.normalize("NFD", without_possessives(word)))
        word = _IGNORED.sub(" ", word)
    elif word.isalpha() and not word.startswith(_PREFIXES):  # as most are
        return [_plain(word)]
    plain: list[str] = []
    for piece in _PIECE.findall(word):
        prefixed = _PREFIX.match(piece)
        plain += (prefixed[1], _plain(prefixed[2])) if prefixed else (_plain(piece),)
    return plain if len(plain) <= MAX_PIECES else ["".join(plain)]


def capitals_in(word: str) -> int:
    return 0 if word.islower() else sum(map(str.isupper, word))


def word_orders(term: str) -> list[str]:
    """A term in its natural order first: "Anemia, Hemolytic" is "Hemolytic Anemia"."""
    parts = _INVERSION.split(term) if "," in term else [term]
    return parts if len(parts) == 1 else [" ".join(reversed(parts)), term, " ".join(parts)]
