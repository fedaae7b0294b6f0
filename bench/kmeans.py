"""k-means++ beside scikit-learn and faiss, on vectors made from biomedical text.

env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE python -m bench.kmeans
"""

import itertools
import os

import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

from bench import harness
from seqcrf import holographic, kmeans
from seqcrf.files import expand, open_text
from seqcrf.native.workers import usable_cores
from seqcrf.sequences import sequence_vectors
from seqcrf.text.normalise import normalise
from seqcrf.text.tokeniser import Tokeniser

# faiss brings an old OpenBLAS, which takes new processors for ancient ones and runs at a third of
# its speed. Before it loads, tell it what NumPy's has found.
for library in threadpool_info():
    if library["internal_api"] == "openblas":
        os.environ.setdefault("OPENBLAS_CORETYPE", library["architecture"])

import faiss  # noqa: E402
from sklearn.cluster import KMeans  # noqa: E402

CASES = {  # the vectors, how many, and k
    "words-20k": ("words", 20_000, 512),
    "lexical-20k": ("lexical", 20_000, 256),
    "bigrams-20k": ("bigrams", 20_000, 1024),
    "lexical-100k": ("lexical", 100_000, 1024),
    "bigrams-100k": ("bigrams", 100_000, 512),
}
EQUAL = 1.002  # inertias within this ratio count as equal
VECTORS = harness.OUT / "kmeans-vectors.npz"


def lines_of_words(text):
    for path in expand(text):
        with open_text(path) as lines:
            for line in lines:
                yield list(map(normalise, Tokeniser().split([line]).words()))


def make_vectors(text, every, output):
    """Embeddings come from gensim, so that the points stay the same when seqcrf's own change."""
    from gensim.models import Word2Vec

    vocabulary, sample = {}, []
    for number, words in enumerate(lines_of_words(text)):
        vocabulary.update(dict.fromkeys(words))
        if number % every == 0:
            sample.append(words)
    table = Word2Vec(sample, sg=1, hs=1, negative=0, window=2, min_count=2, workers=1).wv
    rows = table.key_to_index
    pairs = (pair for words in sample for pair in itertools.pairwise(words))
    bigrams = dict.fromkeys((rows[a], rows[b]) for a, b in pairs if a in rows and b in rows)
    members = np.array(list(bigrams)[:100_000]).ravel()
    lexical, bounds = holographic.encode(table.index_to_key), np.arange(0, len(members) + 1, 2)
    harness.OUT.mkdir(exist_ok=True)
    np.savez(
        output,
        words=table.get_normed_vectors(),
        lexical=holographic.encode(list(vocabulary)[:100_000]),
        bigrams=sequence_vectors(table.vectors, lexical, members, bounds),
    )


def inertia(points, centres):
    offsets = points - centres[kmeans.nearest(points, centres)]
    return np.square(offsets).sum(dtype=np.float64)


def run_faiss(points, k, seed, start, iterations):
    n, d = points.shape
    whole = {"max_points_per_centroid": n, "min_points_per_centroid": 1}  # no subsampling
    model = faiss.Kmeans(d, k, niter=iterations, seed=seed, init_method=start, **whole)
    model.train(points)
    return model


def best_faiss_settings(points, k, seed, target):
    """With hindsight: the seeding and the fewest iterations that reach the target soonest.

    If neither seeding ever does, the run that ends lowest.
    """
    choices = []
    for start in (faiss.ClusteringInitMethod_RANDOM, faiss.ClusteringInitMethod_AFK_MC2):
        steps = run_faiss(points, k, seed, start, kmeans.MAX_ITERATIONS).iteration_stats
        for done, step in enumerate(steps):  # a step's objective is that of the centres before it
            choices.append((max(step["obj"], target), step["time"], start, max(done, 1)))
    return min(choices)[2:]


def compare(name, points, k, options):
    seed = options.seed

    def ours():
        return kmeans.fit(points, k, seed, options.threads).centres

    target = EQUAL * inertia(points, ours())
    start, iterations = best_faiss_settings(points, k, seed, target)
    scikit = KMeans(k, n_init=1, max_iter=kmeans.MAX_ITERATIONS, random_state=seed)
    sides = {
        "seqcrf": ours,
        "scikit-learn": lambda: scikit.fit(points).cluster_centers_,
        "faiss": lambda: run_faiss(points, k, seed, start, iterations).centroids,
    }
    # With the same hindsight, the iterations in which seqcrf comes level with faiss.
    enough = EQUAL * inertia(points, sides["faiss"]())
    needed = sum(each > enough for each in kmeans.fit(points, k, seed, options.threads).trace)
    sides["level"] = lambda: kmeans.fit(points, k, seed, options.threads, max_iterations=needed)
    timings = harness.in_turns(sides, options.repeats)
    own, level = timings.pop("seqcrf"), timings.pop("level")
    cells = [name, f"{points.shape[1]}, {k}", f"{own.median:.2f}"]
    for peer in timings.values():
        excess = inertia(points, own.result) / inertia(points, peer.result) - 1
        cells += [f"{peer.median:.2f}", f"{harness.ratio(peer, own):.1f}x", f"{excess:+.2%}"]
    harness.print_row(*cells, iterations, f"{harness.ratio(timings['faiss'], level):.1f}x")


def main():
    parser = harness.arguments(__doc__, CASES)
    parser.add_argument("--threads", type=int, default=usable_cores())
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--text", help="make the vectors from your own text")
    options = parser.parse_args()
    source = VECTORS.with_stem("kmeans-own") if options.text else VECTORS
    if options.text:
        make_vectors(options.text, 1, source)
    elif not source.exists():
        make_vectors(harness.CORPORA / "text" / "biomedical", 15, source)
    blas = {library.get("architecture") for library in threadpool_info()} - {None}
    print(f"{options.threads} threads; the peers' BLAS kernels: {', '.join(sorted(blas))}")
    peers = [(f"{peer} s", "ratio", "our inertia") for peer in ("scikit-learn", "faiss")]
    extras = ("faiss iterations", "stopped at faiss's inertia")
    harness.print_header("case", "d, k", "seqcrf s", *peers[0], *peers[1], *extras)
    with np.load(source) as vectors, threadpool_limits(options.threads):
        for name in options.cases:
            kind, n, k = CASES[name]
            points = vectors[kind][:n]
            if len(points) < n:  # a short text: as many points to a cluster, and fewer clusters
                name, k = f"{kind}-{len(points)}", max(2, k * len(points) // n)
            compare(name, points, k, options)


if __name__ == "__main__":
    main()
