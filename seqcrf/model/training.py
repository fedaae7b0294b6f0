"""`seqcrf.train`: the whole pipeline, from a labelled corpus to a model."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from seqcrf import formats
from seqcrf.base.errors import InputError
from seqcrf.base.files import PathName, Paths
from seqcrf.base.settings import TAGGER_PENALTY, TAGGER_STOPPING, Penalty
from seqcrf.features import groups
from seqcrf.formats import AS_USUAL, Reading
from seqcrf.model.checkpoint import Checkpoint
from seqcrf.model.corpus import prepare
from seqcrf.model.fitting import Fitter
from seqcrf.model.loading import load
from seqcrf.model.sources import GivenLexicons, GivenVectors, fingerprints, gather, listed
from seqcrf.model.tagger import Model
from seqcrf.text.document import Document, merged
from seqcrf.text.scores import evaluate

GivenCorpus = Paths | Iterable[Document]

# What `dev` chooses among. The default comes first, and so wins a tie.
_C2_FACTORS = (1, 0.1, 0.3, 3)
_SPARSE_C1 = 0.1


def train(
    documents: GivenCorpus,
    *,
    dev: GivenCorpus | None = None,
    text: Paths | None = None,
    vectors: GivenVectors | None = None,
    lexicons: GivenLexicons | None = None,
    pos: PathName | Model | None = None,
    features: str | Iterable[str] | None = None,
    merge_labels: str | None = None,
    c1: float | None = None,
    c2: float | None = None,
    max_iterations: int | None = None,
    threads: int | None = None,
    seed: int = 0,
    format: str | None = None,
    encoding: str | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
    start: PathName | Model | None = None,
    checkpoint: PathName | None = None,
) -> Model:
    """Train a tagger on documents, or on the files and folders that hold them.

    `dev` chooses whichever of c1 and c2 is not given; the model is not trained on it. `text`,
    `vectors`, `lexicons` and `pos` each turn on their features, unless `features` names the groups.
    `start` is a model whose features, knowledge and weights to start from. A long run keeps the
    model so far at `checkpoint`, which can serve as `start`. `format`, `encoding`, `text_column`
    and `id_column` are as for `seqcrf.read`.
    """
    texts, spaces = listed(text), listed(vectors)
    if start is not None and (texts or spaces or lexicons or pos or features):
        raise InputError(
            "a model to start from brings its own features; give no text, vectors, lexicon, POS "
            "model or features beside it"
        )
    earlier = start if start is None or isinstance(start, Model) else load(start)
    usual = Penalty(**earlier.history["penalty"]) if earlier else TAGGER_PENALTY
    penalties = [
        Penalty(one, two)
        for one in (dict.fromkeys([usual.c1, _SPARSE_C1]) if c1 is None else [c1])
        for two in ([round(usual.c2 * factor, 9) for factor in _C2_FACTORS] if c2 is None else [c2])
    ]
    stopping = TAGGER_STOPPING
    if max_iterations is not None:
        stopping = replace(stopping, max_iterations=max_iterations)
    if merge_labels is not None and not merge_labels.strip():
        raise InputError("the label to merge into is blank; give a name, such as Disease")
    if seed < 0:
        raise InputError(f"seed is {seed}; use a whole number, 0 or more")
    chosen = groups.choose(
        features, vectors=bool(texts or spaces), lexicons=bool(lexicons), pos=pos is not None
    )
    if earlier:
        chosen, merge_labels = earlier.history["features"], merge_labels or earlier.merge_labels
    reading = Reading(format, encoding, text_column, id_column)
    labelled, inputs = read_corpus("corpus", documents, merge_labels, reading)
    corpus = prepare(labelled)
    held_out, dev_inputs = read_corpus("dev", dev, merge_labels, reading)
    if dev is not None and not any(document.spans for document in held_out):
        raise InputError("the dev corpus has no mentions, so it can choose nothing; give another")
    inputs += dev_inputs + (earlier.history.get("inputs", []) if earlier else [])

    def finish(model: Model) -> Model:
        model.merge_labels, model.history["inputs"] = merge_labels, inputs + sources.inputs
        return model

    del labelled
    with Checkpoint(checkpoint, finish) as keep:
        sources = gather(texts, spaces, lexicons, pos, seed, threads, reading)
        fitter = Fitter(corpus, chosen, sources, seed, threads, start=earlier)
        del corpus  # its tokens take as much memory as the optimiser
        models = (fitter.fit(penalty, stopping, keep) for penalty in penalties)
        return finish(next(models) if dev is None else _best_on(held_out, models, threads))


def read_corpus(
    role: str, given: GivenCorpus | None, merge_labels: str | None, reading: Reading | None
) -> tuple[list[Document], list[dict[str, Any]]]:
    """The documents, with their labels merged, and the checksums of where they came from."""
    items = listed(given)
    if items and all(isinstance(item, Document) for item in items):
        digest = hashlib.sha256()
        for each in items:
            digest.update(
                ascii((each.text, [(s.start, s.end, s.label) for s in each.spans])).encode()
            )
        documents, inputs = items, [{"role": role, "name": None, "sha256": digest.hexdigest()}]
    else:
        documents, inputs = (
            formats.read(items, **vars(reading or AS_USUAL)),
            fingerprints(role, items),
        )
    return [merged(document, merge_labels) for document in documents], inputs


def _best_on(dev: list[Document], models: Iterable[Model], threads: int | None) -> Model:
    trials: list[dict[str, float]] = []
    for model in models:
        f1 = evaluate(dev, model.tag_many(dev, threads)).f1
        if all(f1 > earlier["f1"] for earlier in trials):
            best = model
        trials.append(model.history["penalty"] | {"f1": f1})
    best.history["dev"] = trials
    return best
