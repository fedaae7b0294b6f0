"""`seqcrf.train` and `Model.tag` from end to end, on invented notes, terms and word vectors."""

from dataclasses import replace
from typing import Any, NamedTuple

from numpy.random import Generator

from seqcrf.audit.check import Check, Pairs
from seqcrf.base.arrays import Floats
from seqcrf.embedding import Vectors
from seqcrf.features.spelling import looks
from seqcrf.lexicons.acronyms import EVERYDAY
from seqcrf.lexicons.lexicon import Lexicon
from seqcrf.model.tagger import Model
from seqcrf.model.training import train
from seqcrf.native.workers import Workers
from seqcrf.reference import crf as plain_crf
from seqcrf.reference import features as plain_features
from seqcrf.reference import kmeans as plain_kmeans
from seqcrf.reference import tagger as plain_tagger
from seqcrf.reference import tokeniser as plain_tokeniser
from seqcrf.reference.lbfgs import Stopping
from seqcrf.text.document import Document
from seqcrf.text.span import Span
from seqcrf.text.stemmer import stem

_PHRASES = {
    "problem": ["chest pain", "fever", "cystic fibrosis", "CF", "acute chest infection"],
    "drug": ["aspirin", "beta blocker", "B12"],
    "": ["she has", "no", "with", "was given", "for", ",", "chest", "cystic fibrosis (CF)"],
}
_TERMS = [
    *((name, "finding", "", 1) for name in ("chest pain", "Fibrosis, Cystic", "CF", "fevers")),
    *((name, "body", "", 1) for name in ("chest", "acute chest")),
]
_EMBEDDED = ["chest", "pain", "fever", "fibrosis", "aspirin", "has", "no", "given"]
_NEAR, _WINDOW = (-1, 0, 1), (-2, -1, 0, 1, 2)

_GROUPS = "word,affixes,ngrams,window,bigrams,lexicons,embeddings"
_PLAN: plain_features.Plan = {
    **dict.fromkeys(["bias", "place", "3-gram", "4-gram"], (0,)),
    **dict.fromkeys([f"prefix{n}" for n in "234"] + [f"suffix{n}" for n in "2345"], (0,)),
    "word": _WINDOW,
    "bigram": (-1, 0),
    "vector1": _NEAR,
    "lexicon1 match": _NEAR,
    "lexicon1 second match": (0,),
    "lexicon1 word": (0,),
}


class _Notes(NamedTuple):
    texts: list[str]
    spans: list[list[plain_tagger.Span]]


def _notes(random: Generator, count: int) -> _Notes:
    notes = _Notes([""] * count, [[] for _ in range(count)])
    for n in range(count):
        for kind in random.choice(["", "", *_PHRASES], 8).tolist():
            phrase, start = str(random.choice(_PHRASES[kind])), len(notes.texts[n])
            notes.texts[n] += phrase + str(random.choice([" ", " ", " ", ".\n\n"]))
            notes.spans[n] += [(start, start + len(phrase), kind)] if kind else []
    return notes


def _unit_vectors(random: Generator) -> Floats:
    """Of quarters, which a model's 16-bit numbers hold exactly."""
    return random.integers(2, size=(len(_EMBEDDED), 16)) / 2 - 0.25


def _trained(notes: _Notes, vectors: Floats, **chosen: Any) -> Model:
    documents = [
        Document("", text, [Span(*each) for each in spans])
        for text, spans in zip(*notes, strict=True)
    ]
    lexicon, space = Lexicon.from_terms("terms", _TERMS), Vectors(_EMBEDDED, vectors.copy())
    return train(documents, lexicons=lexicon, vectors=space, threads=3, **chosen)


def _templates(tokens: plain_tokeniser.Tokens, vectors: Floats) -> dict[str, Any]:
    of_terms = plain_features.lexicon_templates(tokens, _TERMS, EVERYDAY)
    rows = dict(zip(_EMBEDDED, vectors, strict=True))
    return {
        **plain_features.word_templates(tokens),
        **{f"lexicon1 {name}": each for name, each in of_terms.items()},
        "vector1": [
            {str(j): 2 * x for j, x in enumerate(rows.get(word.lower(), ()))}
            for word in tokens.words()
        ],
    }


def _by_name(model: Model) -> plain_tagger.Model:
    weights, extractor = model.weights, model.scorer.extractor
    names = [extractor.name(key, weights.strings) for key in weights.keys.tolist()]
    states = weights.matrix(model.chain.labels).toarray()
    return plain_tagger.Model(model.labels, names, states, model.chain)


def _train_and_tag(random: Generator) -> Pairs:
    """The two sides take different ways to the minimum. A strong penalty brings both there soon."""
    notes, new, vectors = _notes(random, 8), _notes(random, 4).texts, _unit_vectors(random)
    model = _trained(notes, vectors, features=_GROUPS, c2=50.0, min_documents=1, lower_case=False)

    tokens, new_tokens = map(plain_tokeniser.split, (notes.texts, new))
    seen, unseen = (
        plain_features.attributes(each, _templates(each, vectors), _PLAN)
        for each in (tokens, new_tokens)
    )
    plain = plain_tagger.train(tokens, seen, notes.spans, plain_crf.Penalty(0, 50.0), Stopping(20))

    found = _by_name(model)
    each_name = [{name: 1.0} for name in sorted({*found.names, *plain.names})]
    yield plain_tagger.scores(found, each_name), plain_tagger.scores(plain, each_name)
    yield found.chain.transitions, plain.chain.transitions
    scores = model.scored([Document("", text) for text in new])[1]
    yield scores[:, : model.chain.labels], plain_tagger.scores(plain, unseen)


def _tagging(random: Generator) -> Pairs:
    """With the default features. The weights are random, so that each counts and no paths tie."""
    vectors, texts = _unit_vectors(random), _notes(random, 12).texts
    model = _trained(_notes(random, 30), vectors, max_iterations=1)
    values = random.normal(0, 0.2, len(model.weights.values))
    coding = replace(model.coding, pairs_brackets=False)  # no kernel has a part in that
    weights = replace(model.weights, values=values)
    model = replace(model, coding=coding, weights=weights, calibrator=None)
    with Workers(3) as workers:
        found = [each.spans for each in workers.map(model.tag, texts)]

    tokens, plain = plain_tokeniser.split(texts), _by_name(model)
    templates = _templates(tokens, vectors) | _further_templates(tokens, vectors, model)
    early = {
        name: views for name, views in model.plan.items() if name not in ("repeat", "long form")
    }
    y = plain_tagger.best_labels(plain, tokens, plain_features.attributes(tokens, templates, early))
    templates |= plain_features.second_pass_templates(tokens, plain_tagger.mentions_of(y))
    attributes = plain_features.attributes(tokens, templates, model.plan)
    for spans, expected in zip(found, plain_tagger.tag(plain, tokens, attributes), strict=True):
        yield [(span.start, span.end, span.label) for span in spans], expected
    confidences = [span.confidence for spans in found for span in spans]
    yield confidences, plain_tagger.confidences(plain, tokens, attributes)


def _further_templates(
    tokens: plain_tokeniser.Tokens, vectors: Floats, model: Model
) -> dict[str, Any]:
    """Stems and shapes are plain Python in the fast code too, and have no twin."""
    words, one_each = tokens.words(), plain_features.one_each
    templates = {
        "abbreviation": plain_features.abbreviation_template(tokens),
        "stem": one_each(stem(word.lower()) for word in words),
        "shape": one_each(looks(word).shape for word in words),
        "brief shape": one_each(looks(word).brief_shape for word in words),
        "pattern": [plain_features.counted(looks(word).patterns) for word in words],
    }
    assert model.knowledge.clusters
    for name, centres in model.knowledge.clusters.centres.items():
        clusters = dict(zip(_EMBEDDED, plain_kmeans.nearest(vectors, centres), strict=True))
        templates[name] = one_each(clusters.get(word.lower()) for word in words)
    return templates


CHECKS = [
    Check("tagger: from text to weights", "the reference's minimum", 1e-3, _train_and_tag),
    Check("tagger: from text to spans", "attributes by name, in two passes", 1e-9, _tagging),
]
