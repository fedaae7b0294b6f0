"""A tagger's own features for a corpus, as CRFsuite's text data."""

import numpy as np

from seqcrf.base.errors import InputError
from seqcrf.base.files import PathName, replacing
from seqcrf.estimator import crfsuite_text
from seqcrf.features.batch import Batch, Strings, WordTypes
from seqcrf.features.matrix import attribute_matrix
from seqcrf.formats import AS_USUAL, Reading
from seqcrf.model.corpus import prepare
from seqcrf.model.merging import Merging
from seqcrf.model.options import Options
from seqcrf.model.tagger import Model
from seqcrf.model.training import GivenCorpus, read_corpus


def export(
    model: Model, documents: GivenCorpus, path: PathName, reading: Reading = AS_USUAL
) -> tuple[int, int]:
    """Tokens, sentences and labels are those that training would see. Returns how many tokens and
    attributes were written."""
    if model.knowledge.language_model:
        raise InputError(
            "a language model's states are hundreds of numbers a token, too many for CRFsuite's "
            "text; export a model trained without --pretrained"
        )
    merging = Merging(model.merge_labels, model)
    labelled, _ = read_corpus("corpus", documents, Options(**vars(reading)), merging)
    corpus = prepare(labelled, model.tokeniser)
    extractor, batch = model.scorer.extractor, Batch(corpus.tokens, WordTypes(), Strings(open=True))
    attributes, keys = attribute_matrix(extractor, batch)
    strings = batch.strings.listed()
    names = (extractor.name(key, strings) for key in keys.tolist())
    labels = np.array(corpus.coding.labels, object)[corpus.gold[0]].tolist()
    with replacing(path) as stream:
        crfsuite_text.write(stream, attributes, names, labels, corpus.tokens.sentences)
    return len(labels), len(keys)
