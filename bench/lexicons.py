"""Lexicons: speed at UMLS's scale, and how well matching alone finds training mentions.

python -m bench.lexicons [--cases scale medic mentions] [--terms N]
"""

import gzip
import re
import tempfile
import zlib
from collections import Counter
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from bench.harness import CORPORA, DRUGS, MEDIC, arguments, in_turns, print_header, print_row, ratio
from seqcrf import train
from seqcrf.formats import read
from seqcrf.lexicons import read_lexicon
from seqcrf.lexicons.lexicon import Lexicon
from seqcrf.native.tables import StringTable
from seqcrf.text.tokeniser import Tokeniser

NCBI = CORPORA / "ncbi-disease" / "NCBItrainset_corpus.txt"
BC5CDR = CORPORA / "bc5cdr" / "CDR_TrainingSet.PubTator.txt"


def abstracts():
    with gzip.open(CORPORA / "text" / "biomedical" / "ohsumed.txt.gz", "rt") as lines:
        return list(islice(lines, 5000))


def generate(path, count, texts):
    """Terms of 1 to 8 words in 15 groups, three to a concept, and one in ten inverted.

    Words come from the text that will be matched, with chances that go as the square root of
    their counts, so nearly every word of it is a term and starts many more. One word in ten is
    invented. A term's last word decides its group.
    """
    rng = np.random.default_rng(0)
    counts = Counter(re.findall(r"\w+", " ".join(texts)))
    chances = np.sqrt(np.fromiter(counts.values(), float))
    letters = rng.integers(97, 123, (count // 4 + 1, 9), np.uint8)
    words = np.array([*counts, *letters.view("S9").ravel().astype(str).tolist()], object)
    invented = np.full(len(letters), 0.1 / len(letters))
    chances = np.concatenate([0.9 * chances / chances.sum(), invented])
    lengths = rng.choice(8, count, p=[0.08, 0.24, 0.24, 0.16, 0.1, 0.08, 0.05, 0.05]) + 1
    drawn = iter(rng.choice(words, lengths.sum(), p=chances))
    with open(path, "w", encoding="utf-8") as out:
        for i, length in enumerate(lengths.tolist()):
            parts = list(islice(drawn, length))
            term = " ".join(parts).replace(" ", ", ", i % 10 == 0)
            group = zlib.crc32(parts[-1].lower().encode()) % 15
            out.write(f"{term}\tgroup{group}\tC{i // 3:07}\n")


def time_lexicon(title, path, texts, repeats):
    tokens, types = Tokeniser().split(texts), StringTable()
    numbers = types.add(tokens.characters, tokens.starts, tokens.ends)
    words = types.strings()
    warm = Lexicon.from_terms("warm", [("a", "", "", True)])
    warm.match(tokens, warm.keys(words).take(numbers, 0))
    reading = in_turns({"read": lambda: read_lexicon(path)}, 1)["read"]
    lexicon, stored = reading.result, reading.result.to_tree()
    keys = lexicon.keys(words)
    sides = {
        "load": lambda: Lexicon.from_tree(stored),
        "keys": lambda: lexicon.keys(words),
        "match": lambda: lexicon.match(tokens, keys.take(numbers, 0)),
    }
    for name, given in {"without": None, "with": lexicon}.items():
        model = train(NCBI, merge_labels="Disease", lexicons=given)
        model.tag(texts[0])
        sides[name] = lambda m=model: list(replace(m).tag_many(texts))  # a copy has met no word
    times = in_turns(sides, repeats)
    columns = ("Forms", "MB", "Read", "Load", "Keys, a word", "Match, a token", "Hits")
    print_header("Lexicon", *columns, "Tagging time, with over without")
    print_row(
        title,
        f"{len(lexicon):,}",
        f"{sum(getattr(each, 'nbytes', 0) for each in stored.values()) / 1e6:.0f}",
        f"{reading.median:.1f} s",
        f"{times['load'].median:.3f} s",
        f"{times['keys'].median / len(words) * 1e6:.1f} µs",
        f"{times['match'].median / len(tokens) * 1e9:.0f} ns",
        f"{len(times['match'].result.first) / len(tokens):.2f} a token",
        f"{ratio(times['with'], times['without']):.2f}",
    )


def scale(options):
    texts = abstracts()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "generated.tsv")
        generate(path, options.terms, texts)
        time_lexicon(f"{options.terms:,} generated terms", path, texts, options.repeats)


def medic(options):
    time_lexicon("MEDIC", MEDIC, abstracts(), options.repeats)


def compare(lexicon, documents, label):
    """The matches and the mentions, each as {(start, end): identifier}, and the tokens."""
    tokens = Tokeniser().split([document.text for document in documents])
    matches = lexicon.match(tokens, lexicon.keys(tokens.words()))
    found = {
        (tokens.starts[first], tokens.ends[last - 1]): lexicon.identifier(entry)
        for first, last, _, entry in zip(*matches, strict=True)
    }
    gold = {
        (origin + span.start, origin + span.end): span.identifier
        for origin, document in zip(tokens.origins, documents, strict=False)
        for span in document.spans
        if label in (None, span.label)
    }
    return found, gold, tokens


def mentions(_):
    diseases, drugs = read_lexicon(MEDIC), read_lexicon(DRUGS)
    print_header("Training set", "Lexicon", "Precision", "Recall", "F1", "Right identifier")
    for title, path, label, lexicon in [
        ("NCBI", NCBI, None, diseases),
        ("BC5CDR diseases", BC5CDR, "Disease", diseases),
        ("BC5CDR chemicals", BC5CDR, "Chemical", drugs),
    ]:
        found, gold, _ = compare(lexicon, list(read(path)), label)
        right = found.keys() & gold.keys()
        linked = [
            found[span].split(":")[-1] == (gold[span] or "").strip().split(":")[-1]
            for span in right
            if found[span]
        ]
        scores = [len(right) / n for n in (len(found), len(gold), (len(found) + len(gold)) / 2)]
        link = f"{np.mean(linked):.3f}" if linked else ""
        print_row(title, lexicon.name, *(f"{score:.3f}" for score in scores), link)


CASES = {"scale": scale, "medic": medic, "mentions": mentions}

if __name__ == "__main__":
    parser = arguments(__doc__, CASES)
    parser.add_argument("--terms", type=int, default=3_000_000)
    options = parser.parse_args()
    for case in options.cases:
        CASES[case](options)
