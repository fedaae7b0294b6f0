"""How close each hot kernel comes to the limits of one core.

    python -m bench.limits

A kernel's work is counted from its algorithm, so padding and bookkeeping count against it. Its
time cannot be less than any of three: its multiply-adds at the peak rate, the bytes that it loads
at the speed of the L1 cache, and its distinct bytes at the speed of the cache that holds them all.
The share is the greatest of those over the time that it takes. Inputs are synthetic.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

import seqcrf
from bench import harness
from seqcrf import crf, holographic, kmeans, skipgram
from seqcrf.base.arrays import aligned_zeros, bounds_of, round_up
from seqcrf.crf.attributes import Matrix
from seqcrf.crf.data import seen_support
from seqcrf.crf.emissions.blocks import Block
from seqcrf.crf.emissions.sweep import Emissions
from seqcrf.crf.variables import Variables
from seqcrf.kmeans import lower_bounds, refining, search, seeding
from seqcrf.lbfgs.minimise import MEMORIES
from seqcrf.lbfgs.state import State
from seqcrf.native.jit import inline, kernel
from seqcrf.native.simd.pairs import add_pair_products
from seqcrf.native.simd.vector import LANES32, LANES64, fma, load, store
from seqcrf.native.workers import Workers
from seqcrf.reference.holographic import grams
from seqcrf.sequences import sequence_vectors
from seqcrf.skipgram import descent, huffman, sampling, tiles
from seqcrf.skipgram.workspace import GROUP, workspace
from seqcrf.text.tokeniser import Tokeniser

# Bytes that most processors hold at each level.
LEVELS = {"L1": 2**14, "L2": 2**19, "L3": 2**24, "memory": 2**28}
SECONDS = 0.3  # for each timing, of which the best run counts
random = np.random.default_rng(0)


class Work(NamedTuple):
    name: str
    run: Callable[[], object]
    items: tuple[int, str]
    multiply_adds: tuple[float, str]  # and their type
    loaded: float  # bytes, counted at each use
    distinct: float  # bytes, read or written


def best_time(run):
    run()
    times, end = [], time.perf_counter() + SECONDS
    while len(times) < 3 or time.perf_counter() < end:
        started = time.thread_time()
        run()
        times.append(time.thread_time() - started)
    return min(times)


@inline
def four(table, at):
    return (
        load(table, (at, 0)),
        load(table, (at + 1, 0)),
        load(table, (at + 2, 0)),
        load(table, (at + 3, 0)),
    )


@inline
def put_four(table, at, vectors):
    for k in range(4):
        store(table, (at + k, 0), vectors[k])


@inline
def four_fmas(s, x):
    return fma(s[0], x, x), fma(s[1], x, x), fma(s[2], x, x), fma(s[3], x, x)


@inline
def four_pair_products(s, x):
    return (
        add_pair_products(s[0], s[0], x),
        add_pair_products(s[1], s[1], x),
        add_pair_products(s[2], s[2], x),
        add_pair_products(s[3], s[3], x),
    )


@kernel
def multiply_add(table, rounds):
    """Twelve chains, so that none waits for its own last result."""
    a, b, c, x = four(table, 0), four(table, 4), four(table, 8), load(table, (12, 0))
    for _ in range(rounds):
        a, b, c = four_fmas(a, x), four_fmas(b, x), four_fmas(c, x)
    for at, sums in enumerate((a, b, c)):
        put_four(table, 4 * at, sums)


@kernel
def multiply_add_pairs(table, rounds):
    a, b, c, x = four(table, 0), four(table, 4), four(table, 8), table[12, 0]
    for _ in range(rounds):
        a, b, c = four_pair_products(a, x), four_pair_products(b, x), four_pair_products(c, x)
    for at, sums in enumerate((a, b, c)):
        put_four(table, 4 * at, sums)


@kernel
def read(table, rounds):
    a = b = four(table, 0)
    for _ in range(rounds):
        for at in range(0, len(table), 8):
            x, y = four(table, at), four(table, at + 4)
            a = a[0] + x[0], a[1] + x[1], a[2] + x[2], a[3] + x[3]
            b = b[0] + y[0], b[1] + y[1], b[2] + y[2], b[3] + y[3]
    put_four(table, 0, a)
    put_four(table, 4, b)


def peaks():
    """Multiply-adds a second by type, and bytes a second by level."""
    rates, rounds = {}, 10**6
    for name, loop, dtype, lanes in (
        ("float64", multiply_add, np.float64, LANES64),
        ("float32", multiply_add, np.float32, LANES32),
        ("int16", multiply_add_pairs, np.int32, 2 * LANES32),
    ):
        table = aligned_zeros((13, 16), dtype)
        rates[name] = 12 * lanes * rounds / best_time(partial(loop, table, rounds))
    for name, size in LEVELS.items():
        table, rounds = aligned_zeros((size // 4 // LANES32, LANES32), np.float32), 2**28 // size
        table[:] = 0  # untouched pages would all be the same page
        rates[name] = size * rounds / best_time(partial(read, table, rounds))
    return rates


def zipf(kinds, count):
    """Numbers below `kinds`, as unevenly spread as words are."""
    shares = 1 / np.arange(1, kinds + 1)
    return random.choice(kinds, count, p=shares / shares.sum())


def skipgram_work():
    """A context word and a node of the centre's path take three products of length dim."""
    size, text, settings = 20_000, zipf(20_000, 100_000), skipgram.Settings()
    counts = 10**8 // np.arange(1, size + 1)
    tree, reaches = huffman.huffman_tree(counts), np.empty_like(text)
    chances = sampling.keep_chances(counts, settings.sample)
    kept = sampling.draw(text, 0, len(text), chances, settings.window, 0, text, reaches)
    words, reaches, depths = text[:kept], reaches[:kept], np.diff(tree.bounds)
    contexts, depth = 2 * reaches, depths[words]
    for dim in (50, 100, 300):
        width, shape = tiles.layout(dim)
        vectors, nodes = aligned_zeros((2, size, width), np.float32)
        vectors[:, :dim] = random.normal(0, 0.1, (size, dim))
        work = workspace(width, int(depths.max()), size - 1, 0, 4)
        run = partial(
            descent.descend, vectors, nodes, *tree, words, reaches, 0.02, 0.02, GROUP, work, shape
        )
        products, rows = 3 * dim * (contexts @ depth), (contexts + depth).sum()
        name, items = f"skip-gram step, {dim} dimensions", (kept, "word")
        yield Work(
            name, run, items, (products, "float32"), 4 * dim * rows, 8 * dim * len(set(words))
        )


def kmeans_work():
    """A search multiplies every point by every centre. Seeding does that once, and multiplies each
    of its trials by a sample. A sweep measures each point against a few centres."""
    n, d, trials = 20_000, 100, 8
    points, items = random.normal(size=(n, d)).astype(np.float32), (n, "point")
    size = points.nbytes
    for k in (128, 1024):
        run = partial(kmeans.Centres(points[:k]).nearest, points)
        yield Work(f"k-means nearest, k = {k}", run, items, (n * k * d, "int16"), size, size)
    k, near = 512, np.empty((n, refining.CHOICES), np.int32)
    panels, centres = lower_bounds.panels_of(points[:k], 1.0), points[:k].copy()

    def assign():
        search.search(points, panels, near, np.full(near.shape, np.inf, np.float32))

    def seed():
        seeding.seed_rows_in_rounds(points, 1.0, k, trials, np.random.default_rng(0), Workers(1))

    products = (n + trials * seeding.sample_size(k)) * k * d
    yield Work(f"k-means seeding, k = {k}", seed, items, (products, "int16"), size, size)
    yield Work(f"k-means assignment, k = {k}", assign, items, (n * k * d, "int16"), size, size)
    run = partial(refining._transfer, points, near, centres, np.bincount(near[:, 0], minlength=k))
    measured = near.size * d
    yield Work("k-means sweep", run, items, (measured, "float32"), size + 4 * measured, size)


def vector_work():
    """A gram adds to each dimension. A sequence reads its words' rows, and writes one."""
    dim, letters = holographic.DIM, list("abcdefghijklmnopqrstuvwxyz")
    words = ["".join(random.choice(letters, n)) for n in random.integers(3, 14, 5000)]
    additions = dim * sum(len(grams(word)) for word in words)
    run, table = partial(holographic.encode, words), holographic.encode(words)
    yield Work("lexical vectors", run, (len(words), "word"), (additions, "int16"), 0, table.nbytes)
    for name, length, count in ("bigram", 2, 10_000), ("sentence", 25, 2000):
        members, bounds = zipf(len(words), length * count), length * np.arange(count + 1)
        run = partial(sequence_vectors, table, table.copy(), members, bounds)
        numbers, rows = 2 * dim * len(members), len(set(members)) + count
        items = count, name
        yield Work(f"{name} vectors", run, items, (numbers, "float64"), 4 * numbers, 8 * dim * rows)


def inference_work(labels):
    """Forward, backward and the pair counts each take labels^2 multiply-adds a token. Viterbi takes
    as many additions and comparisons. The scores of a block of tokens stay in the cache."""
    sequences = crf.Sequences(bounds_of(random.integers(10, 40, 160)))
    tokens, chain = sequences.tokens, crf.Chain(random.normal(size=(labels, labels)))
    scores = aligned_zeros((tokens, round_up(labels, LANES64)))
    scores[:, :labels] = random.normal(size=(tokens, labels))
    size = 8 * tokens * labels
    for function, passes in (crf.viterbi, 1), (crf.forward_backward, 3):
        name, products = f"{function.__name__}, {labels} labels", passes * tokens * labels**2
        run = partial(function, scores, chain, sequences)
        yield Work(name, run, (tokens, "token"), (products, "float64"), passes * size, size)


def attributes_of(tokens, each, kinds):
    entries = np.arange(tokens).repeat(each), zipf(kinds, tokens * each)
    matrix = Matrix((np.ones(tokens * each), entries), (tokens, kinds))
    matrix.data[:] = 1
    return matrix


def block_work(labels):
    """A link adds a row of the table to a token's row. On the way back it also writes it."""
    tokens, width = 4000, round_up(labels, LANES64)
    links, none = attributes_of(tokens, 10, 30_000), np.zeros(0)
    block = Block(links, (none, none, none))
    scores, table = aligned_zeros((tokens, width)), aligned_zeros((links.shape[1], width))
    table[:] = 1
    numbers, rows = links.nnz * labels, tokens + len(set(links.indices))
    counted = (
        (tokens, "token"),
        (numbers, "float64"),
        8 * numbers,
        8 * rows * labels + 4 * links.nnz,
    )
    yield Work(
        f"scoring a block, {labels} labels", partial(block.fill, scores, table, none), *counted
    )
    back = partial(block.pass_back, scores, table, none, 3.0)
    yield Work(f"its gradient, {labels} labels", back, *counted)


def training_work(labels):
    """The sweep visits each weight of each token's attributes, there and back. L-BFGS combines
    its 2 m + 1 rows, then multiplies three of them by all, beside six other rows."""
    tokens = 100_000
    matrix, sequences = (
        attributes_of(tokens, 20, 200_000),
        crf.Sequences(np.arange(0, tokens + 1, 25)),
    )
    rules = crf.Chain(np.zeros((labels, labels)))
    data = crf.Data(crf.Attributes.plain(matrix), sequences, zipf(labels, tokens), rules)
    support = seen_support(data)
    variables = Variables(data, support)
    n, emissions = len(variables), Emissions(data, variables, Workers(1))
    x, visits = random.normal(size=n), 2 * (matrix @ np.diff(support.states.indptr)).sum()
    run = partial(emissions.sweep, x, lambda *_: None, np.empty(n))
    counted = (visits, "float64"), 8 * visits, 16 * n + 4 * matrix.nnz
    yield Work(f"all scores and the gradient, {labels} labels", run, (tokens, "token"), *counted)

    state, rows = State(lambda *_: 0.0, x, np.zeros(n), MEMORIES, Workers(1)), 2 * MEMORIES + 1
    counted = (4 * rows * n, "float64"), (16 * rows + 64) * n, (8 * rows + 48) * n
    name = f"L-BFGS iteration, {labels} labels"
    yield Work(name, lambda: (state.set_direction(), state.try_step(1.0)), (n, "weight"), *counted)


def tokeniser_work():
    """It reads a code point for each character, and writes two offsets for each token."""
    texts = [document.text for document in seqcrf.read(harness.ROOT / "data" / "notes.jsonl")] * 10
    run, characters = partial(Tokeniser().split, texts), sum(map(len, texts))
    size = 4 * characters + 16 * len(run())
    yield Work("tokens and sentences", run, (characters, "character"), (0, "float32"), size, size)


def crf_work():
    for labels in (5, 42):
        for part in (inference_work, block_work, training_work):
            yield from part(labels)


def report(work, rates):
    (products, kind), (count, item) = work.multiply_adds, work.items
    level = next((name for name, size in LEVELS.items() if work.distinct <= size), "memory")
    amounts = [(products, kind), (work.loaded, "L1"), (work.distinct, level)]
    amount, limit = max(amounts, key=lambda each: each[0] / rates[each[1]])
    seconds, unit = best_time(work.run), "B" if limit in LEVELS else " multiply-adds"
    harness.print_row(
        work.name,
        f"{seconds / count * 1e9:,.1f} ns a {item}",
        f"{amount / 1e6:,.1f} M{unit}",
        f"{amount / seconds / 1e9:.1f} G/s",
        limit,
        f"{amount / seconds / rates[limit]:.0%}",
    )


def main():
    cases = {
        "skipgram": skipgram_work,
        "kmeans": kmeans_work,
        "vectors": vector_work,
        "crf": crf_work,
        "tokeniser": tokeniser_work,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=list(cases), default=list(cases))
    options, rates = parser.parse_args(), peaks()
    for name, rate in rates.items():
        unit = "GB read" if name in LEVELS else "G multiply-adds"
        print(f"{name}: {rate / 1e9:.0f} {unit} a second")
    harness.print_header("Kernel", "Time", "Work", "Rate", "Limit", "Share of it")
    for case in options.cases:
        for work in cases[case]():
            report(work, rates)


if __name__ == "__main__":
    main()
