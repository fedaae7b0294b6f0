"""What `seqcrf pretrain` learns, and its file. Like a model's, opening it runs no code."""

from dataclasses import dataclass
from typing import Any, Self

from seqcrf.base import archive
from seqcrf.base.archive import Damage, Tree, checked_parts, checked_value
from seqcrf.base.errors import InputError
from seqcrf.base.files import PathName
from seqcrf.base.version import VERSION
from seqcrf.embedding import Vectors
from seqcrf.features.spaces import space_from_tree, space_to_tree
from seqcrf.features.states import SETS, LanguageModel
from seqcrf.model.loading import history_of

FORMAT = 1


@dataclass(eq=False, repr=False)
class Pretrained:
    """Made by `seqcrf.pretrain`, for `seqcrf.train(..., pretrained=...)`."""

    spaces: list[Vectors]
    language_model: LanguageModel
    history: dict[str, Any]  # how it was made

    def save(self, path: PathName) -> None:
        archive.write(self.to_tree(), path)

    def to_tree(self) -> Tree:
        return {
            "pretrained_format": FORMAT,
            "history": self.history,
            "spaces": list(map(space_to_tree, self.spaces)),
            "language_model": self.language_model.to_tree(),
        }

    @classmethod
    def load(cls, path: PathName) -> Self:
        with archive.opening("a file from seqcrf pretrain", path):
            tree = archive.read(path)
            if "format" in tree:
                raise InputError("this is a tagger; give the file that seqcrf pretrain wrote")
            if "run" in tree:
                raise InputError("this run is unfinished; give the same pretrain command again")
            if (found := checked_value(tree["pretrained_format"], int)) != FORMAT:
                raise InputError(f"this file has format {found}; upgrade seqcrf {VERSION}")
            spaces = spaces_of(tree)
            model = LanguageModel.from_tree(checked_value(tree["language_model"], dict), spaces)
            return cls(spaces, model, history_of(tree))


def is_pretrained(path: PathName) -> bool:
    try:
        return "pretrained_format" in archive.read(path)
    except Damage:
        return False


def spaces_of(tree: Tree) -> list[Vectors]:
    spaces = list(map(space_from_tree, checked_parts(tree["spaces"])))
    if len(spaces) != SETS or any(each.words != spaces[0].words for each in spaces):
        raise Damage("its sets of vectors do not belong together")
    spaces[1].positional = True
    return spaces
