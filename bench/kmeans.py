"""k-means++ beside scikit-learn and faiss, on vectors made from biomedical text.

env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE python -m bench.kmeans
"""

import itertools
import os
from functools import cache, partial

import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

from bench import harness, in_gensim
from bench.words import lines_of_words
from seqcrf import holographic, kmeans
from seqcrf.native.workers import usable_cores
from seqcrf.sequences import sequence_vectors

# faiss brings an old OpenBLAS, which takes new processors for ancient ones and runs at a third of
# its speed. Before it loads, tell it what NumPy's has found.
for library in threadpool_info():
    if library["internal_api"] == "openblas":
        os.environ.setdefault("OPENBLAS_CORETYPE", library["architecture"])

import faiss  # noqa: E402
from sklearn.cluster import KMeans  # noqa: E402

CASES = {  # the vectors, the dimensions of a word's, how many, and k
    "words-20k": ("words", 100, 20_000, 512),
    "lexical-20k": ("lexical", 100, 20_000, 256),
    "bigrams-20k": ("bigrams", 100, 20_000, 1024),
    "words-20k-50d": ("words", 50, 20_000, 512),
    "words-20k-300d": ("words", 300, 20_000, 512),
    "lexical-100k": ("lexical", 100, 100_000, 1024),
    "bigrams-100k": ("bigrams", 100, 100_000, 512),
}
EQUAL = 1.002  # inertias within this ratio count as equal


def make_vectors(text, every, dim):
    """Embeddings come from gensim, so that the points stay the same when seqcrf's own change."""
    vocabulary, sample = {}, []
    for number, words in enumerate(lines_of_words(text)):
        vocabulary.update(dict.fromkeys(words))
        if number % every == 0:
            sample.append(words)
    options = {"sg": 1, "hs": 1, "negative": 0, "window": 2, "min_count": 2, "workers": 1}
    known, matrix = in_gensim.word2vec(sentences=sample, vector_size=dim, **options)
    rows = {word: row for row, word in enumerate(known)}
    pairs = (pair for words in sample for pair in itertools.pairwise(words))
    bigrams = dict.fromkeys((rows[a], rows[b]) for a, b in pairs if a in rows and b in rows)
    members = np.array(list(bigrams)[:100_000]).ravel()
    lexical = holographic.encode(known, dim)
    bounds = np.arange(0, len(members) + 1, 2)
    return {
        "words": matrix / np.linalg.norm(matrix, axis=1, keepdims=True),
        "lexical": holographic.encode(list(vocabulary)[:100_000], dim),
        "bigrams": sequence_vectors(matrix, lexical, members, bounds),
    }


@cache
def vectors(own_text, dim):
    if own_text:
        return make_vectors(own_text, 1, dim)
    path = harness.OUT / ("kmeans-vectors.npz" if dim == 100 else f"kmeans-vectors-{dim}.npz")
    if not path.exists():
        harness.OUT.mkdir(exist_ok=True)
        np.savez(path, **make_vectors(harness.CORPORA / "text" / "biomedical", 15, dim))
    return np.load(path)


def inertia(points, centres):
    offsets = points - centres[kmeans.nearest(points, centres)]
    return np.square(offsets).sum(dtype=np.float64)


def run_faiss(points, k, seed, start, iterations):
    n, d = points.shape
    whole = {"max_points_per_centroid": n, "min_points_per_centroid": 1}  # no subsampling
    model = faiss.Kmeans(d, k, niter=iterations, seed=seed, init_method=start, **whole)
    model.train(points)
    return model


def faiss_steps(points, k, seed):
    """(inertia, seconds, seeding, iterations) for each way of running faiss."""
    steps = []
    for start in (faiss.ClusteringInitMethod_RANDOM, faiss.ClusteringInitMethod_AFK_MC2):
        stats = run_faiss(points, k, seed, start, kmeans.MAX_ITERATIONS).iteration_stats
        # A step's objective is that of the centres before it.
        steps += [(step["obj"], step["time"], start, max(i, 1)) for i, step in enumerate(stats)]
    return steps


def soonest(steps, target):
    """With hindsight, the settings that reach the target soonest, or else that end lowest."""
    return min((max(reached, target), *rest) for reached, *rest in steps)[2:]


def compare(name, points, k, options):
    ours = partial(kmeans.fit, points, k, options.seed, options.threads)
    theirs = partial(run_faiss, points, k, options.seed)
    trace, steps = ours().trace, faiss_steps(points, k, options.seed)
    start, iterations = soonest(steps, EQUAL * trace[-1])
    # Both stopped early, just within reach of the higher of their two final inertias.
    level = EQUAL * max(trace[-1], min(steps)[0])
    scikit = KMeans(k, n_init=1, max_iter=kmeans.MAX_ITERATIONS, random_state=options.seed)
    sides = {
        "seqcrf": lambda: ours().centres,
        "seqcrf, level": partial(ours, max_iterations=sum(each > level for each in trace)),
        "scikit-learn": lambda: scikit.fit(points).cluster_centers_,
        "faiss": lambda: theirs(start, iterations).centroids,
        "faiss, level": partial(theirs, *soonest(steps, level)),
    }
    timings = harness.in_turns(sides, options.repeats)
    own = timings["seqcrf"]
    cells = [name, f"{points.shape[1]}, {k}", f"{own.median:.3f}"]
    for peer in (timings["scikit-learn"], timings["faiss"]):
        excess = inertia(points, own.result) / inertia(points, peer.result) - 1
        cells += [f"{peer.median:.2f}", f"{harness.ratio(peer, own):.1f}x", f"{excess:+.2%}"]
    at_level = harness.ratio(timings["faiss, level"], timings["seqcrf, level"])
    harness.print_row(*cells, iterations, f"{at_level:.1f}x")


def main():
    parser = harness.arguments(__doc__, CASES)
    parser.add_argument("--threads", type=int, default=usable_cores())
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--text", help="make the vectors from your own text")
    options = parser.parse_args()
    blas = {library.get("architecture") for library in threadpool_info()} - {None}
    print(f"{options.threads} threads; the peers' BLAS kernels: {', '.join(sorted(blas))}")
    peers = [(f"{peer} s", "ratio", "our inertia") for peer in ("scikit-learn", "faiss")]
    extras = ("faiss iterations", "both stopped level")
    harness.print_header("case", "d, k", "seqcrf s", *peers[0], *peers[1], *extras)
    with threadpool_limits(options.threads):
        for name in options.cases:
            kind, dim, n, k = CASES[name]
            points = vectors(options.text, dim)[kind][:n]
            if len(points) < n:  # a short text: as many points to a cluster, and fewer clusters
                name, k = f"{kind}-{len(points)}", max(2, k * len(points) // n)
            compare(name, points, k, options)


if __name__ == "__main__":
    main()
