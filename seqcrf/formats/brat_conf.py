"""brat's annotation.conf, without which its editor offers none of a folder's labels."""

from collections import defaultdict
from collections.abc import Iterable

NAME = "annotation.conf"
_OVERLAP = "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>"  # lets mentions nest


def describing(rows: Iterable[str]) -> str:
    """The configuration that allows these rows of .ann files."""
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
    sections = {
        "entities": sorted(seen["T"].keys() - seen["E"].keys()),
        "relations": [_OVERLAP, *lines("R", "{}:<ANY>"), *equivalences],
        "events": lines("E", "{}*:<ANY>"),
        "attributes": [
            f"{kind}\tArg:<ANY>" + f", Value:{'|'.join(sorted(values))}" * bool(values)
            for kind, values in sorted(seen["A"].items())
        ],
    }
    return "\n".join("\n".join([f"[{name}]", *body, ""]) for name, body in sections.items())
