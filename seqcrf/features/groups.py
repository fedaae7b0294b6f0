"""Groups of features: the templates and views that each stands for, and the papers' names."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from seqcrf.base.errors import InputError

# An offset in the sentence, or a word of the long form that the document gives an abbreviation.
View = int | str
LONG_LAST, LONG_FIRST = "long form's last word", "long form's first word"
Plan = Mapping[str, Sequence[View]]  # each template's name, and the views that it is seen through

HERE = (0,)
NEAR = (-1, 0, 1)
WINDOW = (-2, -1, 0, 1, 2)
AROUND = (-3, -2, -1, 1, 2, 3)
BOTH_BIGRAMS = (-1, 0)


class Group(NamedTuple):
    """In a template's name, * stands for anything, and {last} for the last set of vectors."""

    templates: Plan
    needs: str = ""  # what must be given for it
    default: bool = True  # whether it is used, if it can be, when no groups are named


VECTORS, PRETRAINED = "--text or --vectors", "--pretrained"

GROUPS = {
    "word": Group({"word": HERE}),
    "orthography": Group(dict.fromkeys(("shape", "brief shape", "pattern"), HERE)),
    "stem": Group({"stem": HERE}),
    "affixes": Group(
        {f"prefix{n}": HERE for n in (2, 3, 4)} | {f"suffix{n}": HERE for n in (2, 3, 4, 5)}
    ),
    "ngrams": Group({"3-gram": HERE, "4-gram": HERE}),
    "window": Group({"word": WINDOW, "place": HERE}),
    "bigrams": Group({"bigram": BOTH_BIGRAMS}),
    "context": Group({"place": HERE}),
    "abbreviations": Group(
        {
            "abbreviation": HERE,
            "word": (LONG_LAST, LONG_FIRST),
            **dict.fromkeys(("stem", "suffix3", "suffix4"), (LONG_LAST,)),
        }
    ),
    "consistency": Group({"repeat": HERE, "long form": HERE}),
    "pos": Group({"pos": HERE}, "--pos"),
    "lexicons": Group(
        {"lexicon*[0-9] match": NEAR, "lexicon* second match": HERE, "lexicon* word": HERE},
        "--lexicon",
    ),
    "clusters": Group({"words*/*": HERE}, VECTORS),
    "narrow-neighbours": Group({"words1/1024": AROUND}, VECTORS),
    "wide-neighbours": Group({"words{last}/1024": AROUND}, VECTORS),
    "sentences-1024": Group({"sentences/1024": HERE}, VECTORS, default=False),
    "sentences-256": Group({"sentences/256": HERE}, VECTORS, default=False),
    "bigrams-512": Group({"bigrams/512": BOTH_BIGRAMS}, VECTORS, default=False),
    "bigrams-1024": Group({"bigrams/1024": BOTH_BIGRAMS}, VECTORS, default=False),
    "spelling-clusters": Group({"spelling/256": HERE, "spelling/1024": HERE}, default=False),
    "embeddings": Group({"vector*": NEAR}, VECTORS),
    # These two add to the vectors that the groups above use. `states` implies both.
    "positional": Group({}, VECTORS),
    "guesses": Group({}, VECTORS, default=False),
    "states": Group({"states": HERE}, PRETRAINED),
}
# With the group on the left, these other groups, where chosen, are seen through more views.
_WIDENING: dict[str, dict[str, tuple[View, ...]]] = {
    "context": dict.fromkeys(("word", "orthography", "stem", "pos"), WINDOW),
    "abbreviations": dict.fromkeys(("lexicons", "clusters", "embeddings"), (LONG_LAST,)),
}

DE_VINE = {
    "A": ("orthography", "affixes", "ngrams", "window"),
    "B": ("pos",),
    "C": ("lexicons",),
    "D": ("clusters",),
    "G": ("narrow-neighbours",),
    "H": ("wide-neighbours",),
    "J": ("sentences-1024",),
    "K": ("sentences-256",),
    "L": ("bigrams-512",),
    "M": ("bigrams-1024",),
}
RAHMAN = {
    "O": "orthography",
    "Nm": "stem",
    "POS": "pos",
    "Un": "word",
    "Bg": "bigrams",
    "Cc": "context",
    "Ax": "affixes",
}


DEFAULT, ALL = "default", "all"  # in place of names: the usual groups, or all that can be used


def use_vectors(groups: Iterable[str]) -> bool:
    return any(GROUPS[group].needs in (VECTORS, PRETRAINED) for group in groups)


def choose(
    features: str | Iterable[str] | None,
    *,
    vectors: bool,
    lexicons: bool,
    pos: bool,
    pretrained: bool = False,
) -> list[str]:
    """The groups named, or else the default ones, given what there is to draw on."""
    given = {"": True, "--lexicon": lexicons, "--pos": pos}
    given |= {VECTORS: vectors or pretrained, PRETRAINED: pretrained}
    if isinstance(features, Iterable) and not isinstance(features, str):
        features = ",".join(features)
    if features is None or features.strip().lower() in (DEFAULT, ALL):
        every = features is not None and features.strip().lower() == ALL
        return [
            name
            for name, group in GROUPS.items()
            if (every or group.default) and given[group.needs]
        ]
    groups = parse(features)
    for name in groups:
        if not given[needs := GROUPS[name].needs]:
            raise InputError(f"the feature group {name} needs {needs}; give it, or drop the group")
    return groups


def parse(features: str | Iterable[str]) -> list[str]:
    """Group names, from names joined by commas, or as "ABCD", or as "O+Nm+Un"."""
    names = re.split(r"[,+\s]+", features if isinstance(features, str) else ",".join(features))
    aliases = {name.lower(): group for name, group in RAHMAN.items()}
    groups: list[str] = []
    for name in filter(None, names):
        if name.upper() in ("BG", "GB") and name != "Bg":
            raise InputError(
                f"{name!r} may be De Vine's B and G, or Rahman's Bg; write B,G or bigrams"
            )
        if (group := aliases.get(name.lower(), name.lower())) in GROUPS:
            groups.append(group)
        elif _are_letters(name):  # each of that paper's experiments has the word
            groups += ["word", *(group for letter in name.upper() for group in DE_VINE[letter])]
        else:
            raise InputError(
                f"there is no feature group {name!r}; choose from {', '.join(GROUPS)}, "
                f"{DEFAULT} or {ALL} by itself, "
                f"or the papers' {''.join(DE_VINE)} or {'+'.join(RAHMAN)}"
            )
    if not groups:
        raise InputError(f"no feature group was named; choose from {', '.join(GROUPS)}")
    return list(dict.fromkeys(groups))


def _are_letters(name: str) -> bool:
    """Whether a name is De Vine's letters, each once. In small letters they must be in order too,
    lest a word such as "glad" pass for them."""
    letters = list(name.upper())
    in_order = [letter for letter in DE_VINE if letter in letters]
    return letters == in_order or (name.isupper() and sorted(letters) == in_order)


def plan(groups: list[str], available: Collection[str], sets_of_vectors: int) -> Plan:
    """The views of each template that these groups call for, among the `available` ones."""
    views: dict[str, list[View]] = {"bias": [0]}
    for group in sorted(groups, key=list(GROUPS).index):
        wider = [view for by in _WIDENING if by in groups for view in _WIDENING[by].get(group, ())]
        for pattern, seen in GROUPS[group].templates.items():
            for name in available:
                if fnmatchcase(name, pattern.format(last=sets_of_vectors)):
                    views.setdefault(name, []).extend([*seen, *wider])
    return {name: list(dict.fromkeys(seen)) for name, seen in views.items()}
