"""The options that `train`, `compare` and their commands share. Light to import, for --help.

Each field is a keyword in Python and an option on the command line.
"""

# ruff: noqa: RUF009  (`_option` returns a field)
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

from seqcrf.base.errors import InputError
from seqcrf.base.files import PathName
from seqcrf.base.settings import (
    MIN_DOCUMENTS,
    TAGGER_PENALTY,
    TAGGER_STOPPING,
    Penalty,
    Stopping,
)
from seqcrf.formats import Reading


def _option(metavar: str, help: str, usual: Any = None, **more: Any) -> Any:
    """`usual` is what None stands for. `more` may give the `type`, the `least` value, the `flag`,
    and whether it takes `several` files."""
    shown = help if usual is None else f"{help}  [default: {usual:g}]"
    return field(
        default=more.pop("default", None), metadata={"metavar": metavar, "help": shown, **more}
    )


@dataclass(frozen=True)
class Options(Reading):
    text: Any = _option("PATH", "Unlabelled text to learn word vectors from.", several=True)
    vectors: Any = _option("FILE", "Word vectors, as word2vec's.", several=True)
    pretrained: Any = _option("FILE", "Vectors and a language model, from seqcrf pretrain.")
    lexicons: Any = _option(
        "[NAME=]FILE",
        "A list of terms, OBO, MEDIC, UMLS or SNOMED CT.",
        flag="--lexicon",
        several=True,
    )
    pos: Any = _option("MODEL", "A seqcrf model that tags parts of speech.")
    merge_labels: str | None = _option("NAME", "Give every mention this one label.")
    min_documents: int | None = _option(
        "N", "Keep no string seen in fewer documents.", MIN_DOCUMENTS, type=int, least=1
    )
    vocabulary: PathName | None = _option("FILE", "Keep no word but these and the lexicons'.")
    c1: float | None = _option("X", "L1 penalty.", TAGGER_PENALTY.c1, type=float)
    c2: float | None = _option("X", "L2 penalty.", TAGGER_PENALTY.c2, type=float)
    max_iterations: int | None = _option(
        "N", "Of L-BFGS.", TAGGER_STOPPING.max_iterations, type=int, least=1
    )
    shared_weights: bool | None = _option(
        "",
        "Add weights that several labels share, or train a plain CRF.  [default: add them]",
        flag="--shared-weights/--no-shared-weights",
    )
    lower_case: bool | None = _option(
        "",
        "Train on lower-cased copies of some documents too.  [default: do so]",
        flag="--lower-case/--no-lower-case",
    )
    nested: bool | None = _option(
        "",
        "Learn mentions that nest or overlap, or only the outermost.  [default: learn them if 3% "
        "of mentions do]",
        flag="--nested/--no-nested",
    )
    seed: int = _option("N", "For vectors and clusters.", 0, default=0, type=int, least=0)
    threads: int | None = _option(
        "N", "Threads to use.  [default: the cores that this process may use]", type=int, least=1
    )

    def __post_init__(self) -> None:
        for each in fields(self):
            value, least = getattr(self, each.name), each.metadata.get("least")
            if None not in (value, least) and value < least:
                raise InputError(f"{each.name} is {value}; use a whole number, {least} or more")
        if self.merge_labels is not None and not self.merge_labels.strip():
            raise InputError("the label to merge into is blank; give a name, such as Disease")
        if self.pretrained and self.text:
            raise InputError("give text or a pretrained file, not both; pretrain on all the text")
        self.penalty()

    @property
    def reading(self) -> Reading:
        """How the labelled corpus is read."""
        return Reading(*(getattr(self, each.name) for each in fields(Reading)))

    @property
    def text_reading(self) -> Reading:
        """How unlabelled text is read: the format named is the labelled corpus's alone."""
        return replace(self.reading, format=None)

    @property
    def least_documents(self) -> int:
        return self.min_documents or MIN_DOCUMENTS

    @property
    def shares_weights(self) -> bool:
        return self.shared_weights is None or bool(self.shared_weights)

    @property
    def stopping(self) -> Stopping:
        return replace(
            TAGGER_STOPPING, max_iterations=self.max_iterations or TAGGER_STOPPING.max_iterations
        )

    def without_sources(self) -> Self:
        """The settings alone, once the inputs that they name have been read."""
        unread = replace(self, text=None, vectors=None, pretrained=None)
        return replace(unread, lexicons=None, pos=None, vocabulary=None)

    def penalty(self, usual: Penalty = TAGGER_PENALTY) -> Penalty:
        return Penalty(
            *(u if x is None else x for x, u in [(self.c1, usual.c1), (self.c2, usual.c2)])
        )
