"""The same job as a script on sklearn-crfsuite, gensim and scikit-learn, for bench.pipeline.

    python -m bench.peer train CORPUS.jsonl MODEL [--text PATH] [--lexicon FILE] [--pos CORPUS]
    python -m bench.peer tag MODEL TEXT.lines

It has the features of seqcrf's defaults, built once per word and copied into each token's dict.
It is spared the real-valued embeddings, the second pass, the shared weights and the confidences.
"""

import argparse
import gzip
import json
import os
import pickle
import re
import tempfile
from functools import cache
from itertools import pairwise
from pathlib import Path

import sklearn_crfsuite
lazy from sklearn.cluster import KMeans
lazy from sklearn.preprocessing import normalize

from bench.in_gensim import word2vec
from seqcrf.base.settings import TAGGER_PENALTY, TAGGER_STOPPING
from seqcrf.text.stemmer import stem

TOKEN = re.compile(r"\w+(?:(?<=\d)\.\d\w*)*|\S")
STOP = re.compile(r"(?<=[.?!])\s+(?=[A-Z(])|\n")
DEFINED = re.compile(r" \((\w{2,10})[);,]")
PATTERNS = {
    name: re.compile(pattern).search
    for name, pattern in {
        "capital": "^A", "capitals": "^A[^a]*$", "inner": ".A", "mixed": "a.*A|A.*A.*a",
        "lower": "^a+$", "single": "^.$", "digit": "0", "number": "^0[0.,]*$",
        "both": "[Aa].*0|0.*[Aa]", "hyphen": "-", "punctuation": r"^[^\w]+$",
    }.items()
}  # fmt: skip


def sentences(text):
    """Lists of token matches."""
    cuts = [0, *(found.end() for found in STOP.finditer(text)), len(text)]
    found = (list(TOKEN.finditer(text, a, b)) for a, b in pairwise(cuts))
    return list(filter(None, found))


def long_forms(text):
    """The words of each short form's long form, after Schwartz and Hearst."""
    found = {}
    for short in DEFINED.finditer(text):
        before = text[max(short.start() - 15 * len(short[1]), 0) : short.start()].lower()
        at = len(before)
        for place, letter in reversed(list(enumerate(short[1].lower()))):
            at = before.rfind(letter, 0, max(at, 0))
            while place == 0 and at > 0 and before[at - 1].isalnum():
                at = before.rfind(letter, 0, at)
        if at >= 0:
            found[short[1]] = TOKEN.findall(before[at:])
    return found


class Tagger:
    def __init__(self, clusters=None, terms=None, pos=None):
        self.clusters, self.terms, self.pos = clusters or {}, terms, pos
        self.crf = sklearn_crfsuite.CRF(
            c1=TAGGER_PENALTY.c1,
            c2=TAGGER_PENALTY.c2,
            delta=TAGGER_STOPPING.delta,
            max_iterations=TAGGER_STOPPING.max_iterations,
        )

    @cache  # noqa: B019
    def seen(self, word, offset):
        """What a word tells the token that has it at this offset."""
        lower, clusters = word.lower(), self.clusters.get(word.lower(), {})
        found = {name: clusters[name] for name in clusters if offset == 0 or "1024" in name}
        if offset == "long":
            found |= {"word": lower, "stem": stem(lower), "s3": lower[-3:], "s4": lower[-4:]}
        elif abs(offset) <= 2:
            outline = re.sub(r"\d", "0", re.sub("[a-z]", "a", re.sub("[A-Z]", "A", word)))
            found |= {name: True for name, search in PATTERNS.items() if search(outline)}
            found |= {
                "word": lower,
                "stem": stem(lower),
                "brief": re.sub(r"(.)\1+", r"\1", outline),
            }
            found["shape"] = re.sub(r"(.)\1{4,}", r"\1\1\1\1", outline)
        if offset == 0:
            found |= {"bias": 1.0} | {f"p{n}": lower[:n] for n in (2, 3, 4)}
            found |= {f"s{n}": lower[-n:] for n in (2, 3, 4, 5)}
            found |= {
                f"g:{lower[i : i + n]}": 1.0 for n in (3, 4) for i in range(len(lower) - n + 1)
            }
        return {f"{offset}:{name}": value for name, value in found.items()}

    def matches(self, lower):
        tags, at = {}, 0
        while at < len(lower):
            node, size = self.terms, 0
            for length, word in enumerate(lower[at : at + 12], 1):
                if (node := node.get(word)) is None:
                    break
                size = length if None in node else size
            tags.update(enumerate(spelt(size), at))
            at += size or 1
        return tags

    def items(self, words, defined):
        lower, reach = [word.lower() for word in words], 3 if self.clusters else 2
        items = [{} for _ in words]
        for t, item in enumerate(items):
            for u in range(max(t - reach, 0), min(t + reach + 1, len(words))):
                item.update(self.seen(words[u], u - t))
            if t:
                item["-1:bigram"] = items[t - 1]["bigram"] = f"{lower[t - 1]} {lower[t]}"
            if long := defined.get(words[t]):
                item.update(self.seen(long[-1], "long"), short=True, opening=long[0])
        items[0]["first"] = items[-1]["last"] = True
        columns = [("term", 1, self.matches(lower).items())] if self.terms else []
        if self.pos:
            tags = self.pos.crf.predict_single(self.pos.items(words, {}))
            columns.append(("pos", 2, enumerate(tags)))
        for name, reach, tags in columns:
            for u, tag in tags:
                for t in range(max(u - reach, 0), min(u + reach + 1, len(words))):
                    items[t][f"{u - t}:{name}"] = tag
        return items

    def featurised(self, text):
        defined = long_forms(text)
        for tokens in sentences(text):
            yield tokens, self.items([token[0] for token in tokens], defined)

    def train(self, corpus, plain=False):
        X, y = [], []
        for record in map(json.loads, Path(corpus).read_text("utf-8").splitlines()):
            for tokens, items in self.featurised(record["text"]):
                tags = ["O"] * len(tokens)
                for span in record["spans"]:
                    start, end = span["start"], span["end"]
                    if start < tokens[-1].end() and tokens[0].start() < end:
                        inside = [
                            t for t, k in enumerate(tokens) if start < k.end() and k.start() < end
                        ]
                        for t, place in zip(inside, spelt(len(inside)), strict=True):
                            tags[t] = span["label"] if plain else f"{place}-{span['label']}"
                X.append(items)
                y.append(tags)
        self.crf.fit(X, y)
        return self

    def tag(self, text):
        spans = []
        for tokens, items in self.featurised(text):
            start = 0
            for token, tag in zip(tokens, self.crf.predict_single(items), strict=True):
                start = start if tag[0] in "IE" else token.start()
                if tag[0] in "ES":
                    spans.append({"start": start, "end": token.end(), "label": tag[2:]})
        return spans


def spelt(size):
    return "S" * size if size < 2 else "B" + "I" * (size - 2) + "E"


def lines_of(path):
    for file in sorted(path.iterdir()) if path.is_dir() else [path]:
        with (gzip.open if file.suffix == ".gz" else open)(file, "rt", encoding="utf-8") as lines:
            yield from lines


def learn_clusters(text, corpus):
    known, clusters = set(TOKEN.findall(Path(corpus).read_text("utf-8").lower())), {}
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as tokenised:
        tokenised.writelines(
            " ".join(TOKEN.findall(line.lower())) + "\n" for line in lines_of(text)
        )
        tokenised.flush()
        for window in (2, 5):
            settings = {"sg": 1, "hs": 1, "negative": 0, "workers": os.cpu_count()}
            words, matrix = word2vec(corpus_file=tokenised.name, window=window, **settings)
            points = normalize(matrix)
            training = points[[word in known for word in words]]
            for k in (128, 256, 512, 1024):
                means = KMeans(min(k, len(training)), n_init=1, max_iter=120).fit(training)
                for word, number in zip(words, means.predict(points), strict=True):
                    clusters.setdefault(word, {})[f"w{window}/{k}"] = str(number)
    return clusters


def read_medic(path):
    trie = {}
    for cells in (line.split("\t") for line in lines_of(path) if line[0] != "#"):
        for term in filter(None, [cells[0], *cells[7].split("|")]):
            node = trie
            for word in TOKEN.findall(term.lower()):
                node = node.setdefault(word, {})
            node[None] = True
    return trie


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("verb", choices=["train", "tag"])
    parser.add_argument("files", type=Path, nargs=2)
    for name in ("--text", "--clusters-of", "--lexicon", "--pos"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    first, second = options.files
    if options.verb == "tag":
        tagger = load(first)
        for number, line in enumerate(lines_of(second)):
            print(json.dumps({"id": number, "text": line, "spans": tagger.tag(line)}))
        return
    clusters = options.clusters_of and load(options.clusters_of).clusters
    tagger = Tagger(
        learn_clusters(options.text, first) if options.text else clusters,
        options.lexicon and read_medic(options.lexicon),
        options.pos and Tagger().train(options.pos, plain=True),
    )
    second.write_bytes(pickle.dumps(tagger.train(first)))


def load(path):
    return pickle.loads(path.read_bytes())


if __name__ == "__main__":
    from bench import peer  # so that pickles name this module, not __main__

    peer.main()
