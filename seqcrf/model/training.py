"""`seqcrf.train`: the whole pipeline, from a labelled corpus to a model."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from itertools import compress
from typing import Any

from seqcrf import formats
from seqcrf.base.errors import InputError
from seqcrf.base.files import PathName, Paths
from seqcrf.base.settings import Penalty
from seqcrf.concepts.assertion import learning
from seqcrf.features import groups
from seqcrf.model import linking, updating
from seqcrf.model.calibrator import Calibrator
from seqcrf.model.checkpoint import Checkpoint
from seqcrf.model.corpus import prepare
from seqcrf.model.fitting import Fitter
from seqcrf.model.held_out import HeldOut
from seqcrf.model.loading import load
from seqcrf.model.merging import Merging
from seqcrf.model.options import Options
from seqcrf.model.sources import fingerprints, gather, listed, named
from seqcrf.model.tagger import Model
from seqcrf.text import gold
from seqcrf.text.document import Document
from seqcrf.text.scores import evaluate

GivenCorpus = Paths | Iterable[Document]

# What `dev` chooses among. The default comes first, and so wins a tie.
_C2_FACTORS = (1, 0.1, 0.3, 3)
_SPARSE_C1 = 0.1


def train(
    documents: GivenCorpus | None = None,
    *,
    dev: GivenCorpus | None = None,
    features: str | Iterable[str] | None = None,
    start: PathName | Model | None = None,
    checkpoint: PathName | None = None,
    terminologies: Any = None,
    **keywords: Any,
) -> Model:
    """Train a tagger on documents, or on the files and folders that hold them.

    The other keywords are the command's options, which `seqcrf.model.options` lists. `dev` chooses
    whichever of c1 and c2 is not given; the model is not trained on it. `text`, `vectors`,
    `pretrained`, `lexicons` and `pos` each turn on their features, unless `features` names the
    groups. `start` is a model to update with these documents. A long run keeps the model so far at
    `checkpoint`, which as `start`, with the same documents, goes on with the run.

    Mentions are linked to `terminologies`, or else to the `lexicons` that have identifiers. With no
    documents nothing is trained: the model, or `start`, tags each term of `lexicons={label: file}`.
    """
    options = Options(**keywords)
    options = replace(options, text=listed(options.text), vectors=listed(options.vectors))
    earlier = start if start is None or isinstance(start, Model) else load(start)
    if documents is None:
        if dev or features or options.text or options.vectors or options.pretrained or options.pos:
            raise InputError(
                "dev, features, text, vectors, pretrained and pos need a labelled corpus; give one"
            )
        return linking.without_corpus(earlier, options, terminologies)
    before = earlier.terminologies if earlier else ()
    if earlier and linking.has_only_lists(earlier):  # they become features
        lexicons = [*(each.lexicon for each in before), *named(options.lexicons)]
        options, earlier, before = replace(options, lexicons=lexicons), None, ()
    elif earlier and before:
        earlier = replace(earlier, terminologies=())
    if earlier:
        options, chosen = (
            updating.inherited(options, earlier, features),
            earlier.history["features"],
        )
    else:
        chosen = groups.choose(
            features,
            vectors=bool(options.text or options.vectors),
            lexicons=bool(options.lexicons),
            pos=options.pos is not None,
            pretrained=options.pretrained is not None,
        )
    if not groups.use_vectors(chosen):
        options = replace(options, text=None, vectors=None, pretrained=None)
    merging = Merging(options.merge_labels, earlier)
    labelled, inputs = read_corpus("corpus", documents, options, merging)
    beginning = updating.start_from(earlier, labelled) if earlier else None
    origin, record = beginning.origin if beginning else None, {}
    if beginning and options.min_documents is None:
        options = replace(options, min_documents=beginning.min_documents)
    attributed = learning.with_attributes(labelled)
    given, terminology_inputs = linking.read("terminology", terminologies)
    to_link = labelled if given or before or options.lexicons else []
    if origin:
        labelled, unmarked = updating.with_unmarked_kinds(labelled, origin, options.threads)
        record = {"updates": origin.history.get("updates", 0) + 1, "labels_kept": unmarked}
    corpus = prepare(
        labelled,
        earlier.tokeniser if earlier else None,
        origin.labels if origin else (),
        options.nested,
    )
    calibration = HeldOut([] if origin else labelled)
    del labelled
    dev_gold, dev_inputs = read_corpus("dev", dev, options, merging)
    if dev is not None and not any(document.spans for document in dev_gold):
        raise InputError("the dev corpus has no mentions, so it can choose nothing; give another")
    inputs += dev_inputs + terminology_inputs + (updating.inputs_of(earlier) if earlier else [])

    def finish(model: Model, origin: Model | None = None) -> Model:
        model.history |= record | {"inputs": inputs + sources.inputs}
        model.history["merged"] = sorted(merging.labels)
        model.merge_labels, model.origin = merging.into, origin
        model.classifier = classifier or (earlier.classifier if earlier else None)
        return replace(model, terminologies=linked) if linked else model

    with Checkpoint(checkpoint, lambda model: finish(model, origin)) as keep:
        sources = gather(options, earlier and replace(earlier, terminologies=before))
        classifier = learning.learn(
            attributed,
            options.least_documents,
            sources.vocabulary,
            origin.classifier if origin else None,
        )
        linked = linking.trained(to_link, given, sources, options, before, beginning)
        del to_link
        fitter = Fitter(corpus, chosen, sources, options, start=beginning)
        del corpus  # its tokens take as much memory as the optimiser
        penalties = _penalties(options, beginning.penalty if beginning else fitter.usual_penalty)
        models = (fitter.fit(penalty, keep) for penalty in penalties)
        model = next(models) if dev is None else _best_on(dev_gold, models, options.threads)
        if origin:  # it may have seen these documents, so they cannot be held out from it
            model.calibrator = origin.calibrator or Calibrator()
        else:
            model.calibrator = calibration.calibrator(model, sources, options)
        return finish(model)


def read_corpus(
    role: str, given: GivenCorpus | None, options: Options, merging: Merging | None = None
) -> tuple[list[Document], list[dict[str, Any]]]:
    """The documents, with their labels merged and tidied, and the checksums of their sources."""
    items = listed(given)
    if items and all(isinstance(item, Document) for item in items):
        digest = hashlib.sha256()
        for each in items:
            digest.update(
                ascii((each.text, [(s.start, s.end, s.label) for s in each.spans])).encode()
            )
        documents, inputs = items, [{"role": role, "name": None, "sha256": digest.hexdigest()}]
    else:
        documents, inputs = formats.read(items, **vars(options.reading)), fingerprints(role, items)
    merging = merging or Merging(options.merge_labels)
    documents = merging(documents)
    gold.announce(documents)
    return gold.tidied(list(compress(documents, gold.is_used(documents))), merging.known), inputs


def _penalties(options: Options, usual: Penalty) -> list[Penalty]:
    """The one to use, and then the others that a dev corpus may choose."""
    tried = [
        options.penalty(Penalty(c1, round(usual.c2 * factor, 9)))
        for c1 in (usual.c1, _SPARSE_C1)
        for factor in _C2_FACTORS
    ]
    return list(dict.fromkeys(tried))


def _best_on(dev: list[Document], models: Iterable[Model], threads: int | None) -> Model:
    trials: list[dict[str, float]] = []
    for model in models:
        f1 = evaluate(dev, model.tag_many(dev, threads)).f1
        if all(f1 > earlier["f1"] for earlier in trials):
            best = model
        trials.append(model.history["penalty"] | {"f1": f1})
    best.history["dev"] = trials
    return best
