"""The usual sklearn-crfsuite program's features, and corpora as it wants them."""

import re

import seqcrf
from bench import harness


def conll2000(part):
    """Sentences of (word, part of speech, chunk tag)."""
    text = (harness.CORPORA / "conll2000" / f"{part}.txt").read_text()
    return [[line.split() for line in block.splitlines()] for block in text.strip().split("\n\n")]


def ncbi(part):
    name = {"train": "NCBItrainset", "test": "NCBIdevelopset"}[part]
    return as_sentences(seqcrf.read(harness.CORPORA / "ncbi-disease" / f"{name}_corpus.txt"))


def own(path, part):
    """The last fifth of a user's corpus is its test part."""
    sentences = as_sentences(seqcrf.read(path))
    cut = len(sentences) * 4 // 5
    return sentences[:cut] if part == "train" else sentences[cut:]


def as_sentences(documents):
    """Sentences of (word, shape, BIO tag). The shape stands in for a part of speech."""
    sentences = []
    for document in documents:
        sentence = []
        for token in re.finditer(r"\w+|\S", document.text):
            word, tag = token.group(), "O"
            for span in document.spans:
                if span.start <= token.start() < span.end:
                    tag = ("B-" if token.start() == span.start else "I-") + span.label
            shape = re.sub(r"\d+", "0", re.sub("[a-z]+", "a", re.sub("[A-Z]+", "A", word)))
            sentence.append((word, shape, tag))
            if word == "." and tag == "O":
                sentences.append(sentence)
                sentence = []
        sentences += [sentence] * bool(sentence)
    return sentences


def word_features(sentence, i):
    word, pos = sentence[i][:2]
    features = {
        "bias": 1.0,
        "word.lower()": word.lower(),
        "word[-3:]": word[-3:],
        "word[-2:]": word[-2:],
        "word.isupper()": word.isupper(),
        "word.istitle()": word.istitle(),
        "word.isdigit()": word.isdigit(),
        "postag": pos,
        "postag[:2]": pos[:2],
    }
    for j, edge, keys in ((i - 1, "BOS", _BEFORE), (i + 1, "EOS", _AFTER)):
        if 0 <= j < len(sentence):
            word, pos = sentence[j][:2]
            values = (word.lower(), word.istitle(), word.isupper(), pos, pos[:2])
            features.update(zip(keys, values, strict=True))
        else:
            features[edge] = True
    return features


_NEIGHBOUR = ("word.lower()", "word.istitle()", "word.isupper()", "postag", "postag[:2]")
_BEFORE, _AFTER = ([f"{side}:{key}" for key in _NEIGHBOUR] for side in ("-1", "+1"))
CORPORA = {"ncbi": ncbi, "conll2000": conll2000}


def load(corpus, part, sentences=None):
    """X and y, of one of CORPORA or of a path. NCBI's "test" part is its development set."""
    chosen = (CORPORA[corpus](part) if corpus in CORPORA else own(corpus, part))[:sentences]
    X = [[word_features(sentence, i) for i in range(len(sentence))] for sentence in chosen]
    return X, [[token[2] for token in sentence] for sentence in chosen]
