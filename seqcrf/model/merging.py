"""Which of a corpus's labels `--merge-labels` turns into one, also when a model is updated."""

from dataclasses import dataclass, field

from seqcrf.base.errors import InputError
from seqcrf.model.parts import Parts
from seqcrf.text.document import Document, merged


@dataclass
class Merging:
    asked: str | None = None  # the label that was given as an option
    model: Parts | None = None  # its own labels are never merged
    labels: set[str] = field(default_factory=set)  # those merged so far, for the model's history

    def __post_init__(self) -> None:
        if self.asked and self.known and self.asked not in self.known:
            raise InputError(
                f"the model to start from keeps its labels, so they cannot be merged into "
                f"{self.asked!r}; name one of them, such as {self.known[0]!r}, or train afresh"
            )
        self.labels.update(self.model.history.get("merged", ()) if self.model else ())

    @property
    def known(self) -> list[str]:
        return self.model.labels if self.model else []

    @property
    def into(self) -> str | None:
        return self.asked or (self.model.merge_labels if self.model else None)

    def __call__(self, documents: list[Document]) -> list[Document]:
        """Unless asked to, a model merges only what it merged before: any other label is new."""
        if self.into is None:
            return documents
        found = {span.label for each in documents for span in each.spans}
        others = found.difference(self.known)
        if self.asked:
            self.labels |= others
        elif others and self.model and "merged" not in self.model.history:
            raise InputError(
                f"the model to start from does not record which labels it merged; give "
                f"--merge-labels {self.into} if {min(others)!r} is one, or else train afresh"
            )
        return [merged(each, self.into, found - self.labels) for each in documents]
