"""brat's annotation.conf, without which its editor offers none of a folder's labels."""

import re
from collections import defaultdict
from collections.abc import Iterable

NAME = "annotation.conf"
NOT_IN_LABEL = re.compile(r"[\s:;]")
_OVERLAP = "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>"  # lets mentions nest
_ANYTHING = "<ENTITY>|<EVENT>|<RELATION>"  # brat 1.3 offers no attribute of <ANY>
# Annotators must be able to correct a value to one that no mention has yet.
_SCALES = [{"no", "yes"}, {"recent", "historical", "hypothetical"}, {"patient", "other"}]


def describing(rows: Iterable[str], labels: Iterable[str] = ()) -> str:
    """The configuration that allows these rows of .ann files, and these labels too."""
    # By a row's first letter and its type: the roles or values seen with it.
    seen: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for row in rows:
        if len(words := " ".join(row.split("\t")[:2]).split()) > 1:
            letter, rest = row[0].replace("M", "A"), words[2:]
            roles = [each.partition(":")[0] for each in rest]
            if letter == "E":
                roles = [role.rstrip("0123456789") for role in roles]
            seen[letter][words[1].partition(":")[0]].update(rest[1:] if letter == "A" else roles)

    def lines(letter: str, form: str) -> list[str]:
        kinds = sorted(seen[letter].items())
        return [f"{kind}\t{', '.join(map(form.format, sorted(r)))}".strip() for kind, r in kinds]

    equivalences = [
        f"{kind}\tArg1:<ENTITY>, Arg2:<ENTITY>, <REL-TYPE>:symmetric-transitive"
        for kind in sorted(seen["*"])
    ]
    named = (NOT_IN_LABEL.sub("_", label) for label in labels)
    sections = {
        "entities": sorted({*seen["T"], *named} - seen["E"].keys()),
        "relations": [_OVERLAP, *lines("R", "{}:<ANY>"), *equivalences],
        "events": lines("E", "{}*:<ANY>"),
        "attributes": [
            f"{kind}\tArg:{_ANYTHING}" + f", Value:{'|'.join(_offered(values))}" * bool(values)
            for kind, values in sorted(seen["A"].items())
        ],
    }
    return "\n".join("\n".join([f"[{name}]", *body, ""]) for name, body in sections.items())


def _offered(values: set[str]) -> list[str]:
    return sorted(next((scale for scale in _SCALES if values <= scale), values))
