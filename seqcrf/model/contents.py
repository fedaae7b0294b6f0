"""The strings that a model holds, for those who must know before they share it."""

from collections.abc import Iterator
from typing import Any

from seqcrf.model.pretrained import Pretrained
from seqcrf.model.saving import to_tree
from seqcrf.model.tagger import Model


def attributes_of(model: Model) -> Iterator[tuple[str, str]]:
    """The template and the value of each attribute that is made of strings."""
    extractor, weights = model.scorer.extractor, model.weights
    spelt = {
        name for slot, (name, _) in enumerate(extractor.slots) if extractor.template(slot).strings
    }
    keys = dict.fromkeys(key for layer in model.layers for key in layer.weights.keys.tolist())
    parts = (extractor.parts(key, weights.strings) for key in keys)
    return ((template, value) for template, _, value in parts if template in spelt)


def words_of(model: Model) -> list[str]:
    """The whole words among its attributes and vectors, and those of its POS model."""
    words = {value for template, value in attributes_of(model) if template == "word"}
    words.update(
        *(value.split() for template, value in attributes_of(model) if template == "bigram")
    )
    clusters, pos = model.knowledge.clusters, model.knowledge.pos
    words.update(*(space.words for space in (clusters.spaces if clusters else ())))
    words.update(model.classifier.words() if model.classifier else ())
    return sorted(words.union(words_of(pos) if isinstance(pos, Model) else ()))


def strings_of(model: Model | Pretrained, inside: str = "") -> Iterator[tuple[str, str]]:
    """Every string in the model's file, once for each place that it stands in."""
    if isinstance(model, Pretrained):
        yield from dict.fromkeys(_in_tree(model.to_tree(), ""))
        return
    tree = to_tree(model) | {"pos": None, "origin": None}
    pairs = [("word pairs", value) for name, value in attributes_of(model) if name == "bigram"]
    found = [*_in_tree(tree, ""), *pairs]
    for lexicon in [*model.knowledge.lexicons, *(each.lexicon for each in model.terminologies)]:
        found += ((f"lexicon {lexicon.name}", each) for each in lexicon.strings())
    yield from ((inside + place, each) for place, each in dict.fromkeys(found))
    for place, part in ("pos", model.knowledge.pos), ("origin", model.origin):
        if isinstance(part, Model):
            yield from strings_of(part, f"{inside}{place} ")


def _in_tree(node: Any, place: str) -> Iterator[tuple[str, str]]:
    if isinstance(node, str):
        yield place, node
    elif isinstance(node, dict):
        for key, inner in node.items():
            yield from _in_tree(inner, f"{place} {key}".strip())
    elif isinstance(node, list):
        for inner in node:
            yield from _in_tree(inner, place)
