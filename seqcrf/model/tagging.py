"""What `Model.tag`, `tag_many`, `n_best` and `tag_files` may be asked for, as keywords."""

from dataclasses import dataclass
from typing import Any, Self

from seqcrf.base.files import PathName
from seqcrf.concepts.assertion import cues as cue_files
from seqcrf.concepts.assertion.cues import Cues


@dataclass(frozen=True)
class Tagging:
    cues: Cues | None = None  # if the rules' attributes are wanted
    keep_spans: bool = False

    @classmethod
    def of(
        cls, assertion: bool = False, cues: PathName | Cues | None = None, keep_spans: bool = False
    ) -> Self:
        """`assertion` adds attributes by the built-in cues, and `cues` by those of a file.
        `keep_spans` finds no mentions, and links and asserts the documents' own."""
        if cues is None:
            return cls(cue_files.built_in() if assertion else None, keep_spans)
        return cls(cues if isinstance(cues, Cues) else cue_files.read(cues), keep_spans)

    def recipe(self) -> dict[str, Any]:
        """All that results depend on, for a checksum."""
        return vars(self) | {"cues": self.cues and self.cues.text}
