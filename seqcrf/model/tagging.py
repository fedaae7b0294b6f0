"""What `Model.tag`, `tag_many`, `n_best` and `tag_files` may be asked for, as keywords."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

from seqcrf.base.errors import InputError
from seqcrf.base.files import PathName
from seqcrf.concepts.assertion import cues as cue_files
from seqcrf.concepts.assertion.cues import Cues


@dataclass(frozen=True)
class Tagging:
    cues: Cues | None = None  # if the rules' attributes are wanted
    keep_spans: bool = False
    min_confidence: float | None = None

    def __post_init__(self) -> None:
        if (least := self.min_confidence) is None:
            return
        if not (isinstance(least, Real) and 0 <= least <= 1):
            raise InputError(f"the least confidence is {least!r}; give a number from 0 to 1")
        if self.keep_spans:
            raise InputError("spans that are kept are all kept; leave out the least confidence")

    @classmethod
    def of(
        cls, assertion: bool = False, cues: PathName | Cues | None = None, keep_spans: bool = False,
        min_confidence: float | None = None,
    ) -> Self:  # fmt: skip
        """`assertion` adds attributes by the built-in cues, and `cues` by those of a file.
        `keep_spans` finds no mentions, and links and asserts the documents' own.
        `min_confidence` gives every mention with that confidence or more, in place of the best."""
        if cues is None:
            return cls(cue_files.built_in() if assertion else None, keep_spans, min_confidence)
        read = cues if isinstance(cues, Cues) else cue_files.read(cues)
        return cls(read, keep_spans, min_confidence)

    def recipe(self) -> dict[str, Any]:
        """All that results depend on, for a checksum."""
        return vars(self) | {"cues": self.cues and self.cues.text}
