import itertools
import os
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.stats import chisquare
from sklearn.cluster import KMeans

from seqcrf import holographic, kmeans
from seqcrf.errors import InputError
from seqcrf.kmeans import distances, seeding
from seqcrf.kmeans.lloyd import refine
from seqcrf.native.workers import Workers
from seqcrf.reference import kmeans as reference

SHAPES = [(1, 1, 1), (7, 3, 7), (50, 1, 4), (769, 17, 33), (2000, 2, 150), (900, 101, 70)]


def cloud(n, d, dtype=np.float32, seed=0):
    """No gaps between clusters, so that many points lie near a border."""
    return np.random.default_rng(seed).normal(size=(n, d)).astype(dtype)


def assert_consistent(points, result):
    np.testing.assert_array_equal(result.labels, kmeans.nearest(points, result.centres))
    assert result.inertia == pytest.approx(reference.inertia(points, result.centres), 1e-6, 0)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("n", "d", "k"), SHAPES)
def test_nearest_matches_reference(n, d, k, dtype):
    points, centres = cloud(n, d, dtype), cloud(k, d, dtype, seed=1)
    expected = reference.nearest(points, centres)
    np.testing.assert_array_equal(kmeans.nearest(points, centres), expected)


def test_ties_go_to_the_lowest_number():
    grid = np.random.default_rng(0).integers(4, size=(600, 3)).astype(np.float32)
    points, centres = grid[:500] + 0.5, grid[500:]
    expected = reference.nearest(points, centres)
    np.testing.assert_array_equal(kmeans.nearest(points, centres), expected)


def test_nearest_depends_on_neither_batch_nor_thread():
    table = cloud(70, 50)
    centres = kmeans.Centres(table)
    midpoints = (table[:, None] + table).reshape(-1, 50) / 2  # where rounding decides
    with ThreadPoolExecutor(4) as pool:
        pieces = list(pool.map(centres.nearest, np.array_split(midpoints, 1001)))
    np.testing.assert_array_equal(np.concatenate(pieces), centres.nearest(midpoints))
    assert centres.nearest(midpoints[:0]).shape == (0,)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("n", "d", "k"), SHAPES)
def test_iterations_match_reference(n, d, k, dtype):
    points = cloud(n, d, dtype)
    seeds = kmeans.fit(points, k, max_iterations=0).centres
    centres, labels, trace = reference.lloyd(points, seeds, kmeans.MAX_ITERATIONS)
    result = kmeans.fit(points, k)
    assert result.stop_reason == "converged" and result.centres.dtype == dtype
    np.testing.assert_array_equal(result.labels, labels)
    np.testing.assert_allclose(result.centres, centres, atol=1e-6)
    np.testing.assert_allclose(result.trace, trace, rtol=1e-6)


@pytest.mark.parametrize("limit", [1, 2, 5, 11])
def test_bounds_skip_nothing_that_matters(limit):
    """On a lattice, with exact ties, and with more groups than one vector of bounds holds."""
    points = np.random.default_rng(0).integers(40, size=(20_000, 3)).astype(np.float32)
    result = kmeans.fit(points, 600, max_iterations=limit)
    assert (result.stop_reason, result.iterations) == ("max_iterations", limit)
    np.testing.assert_array_equal(result.labels, kmeans.nearest(points, result.centres))


def test_empty_clusters_take_the_farthest_points():
    points = cloud(300, 4)
    seeds = np.concatenate([points[:5], points[:2], points[:1] + 100])
    with Workers(1) as workers:
        result = refine(points, seeds, 50, workers)
    _, labels, trace = reference.lloyd(points, seeds, 50)
    assert len(set(result.labels)) == 8
    np.testing.assert_array_equal(result.labels, labels)
    np.testing.assert_allclose(result.trace, trace, rtol=1e-6)


def chances_of_seeds(points, k, trials):
    """The exact chance of each order of seeds, by listing every draw."""
    chances = {(row,): 1 / len(points) for row in range(len(points))}
    for _ in range(k - 1):
        longer = Counter()
        for rows, chance in chances.items():
            D = reference.squared_distances(points, points[list(rows)]).min(axis=1)
            for draws in itertools.product(np.flatnonzero(D), repeat=trials):
                best = min(draws, key=lambda row: reference.inertia(points, points[[*rows, row]]))
                longer[*rows, best] += chance * np.prod(D[list(draws)] / D.sum())
        chances = longer
    return chances


@pytest.mark.parametrize("trials", [1, 2])
@pytest.mark.parametrize("fast", [True, False])
def test_seeds_are_drawn_with_the_papers_chances(trials, fast):
    points = np.array([[0, 0], [1, 0], [0, 2], [3, 1], [3, 3]], np.float32)
    random, runs, chances = np.random.default_rng(0), 2000, chances_of_seeds(points, 4, trials)
    with Workers(1) as workers:
        draw, pool = (seeding.seed_rows, [workers]) if fast else (reference.seed_rows, [])
        seen = Counter(tuple(draw(points, 4, trials, random, *pool)) for _ in range(runs))
    common = [rows for rows, chance in chances.items() if chance * runs >= 5]
    counts = np.array([(seen[rows], chances[rows] * runs) for rows in common])
    assert seen.keys() <= chances.keys()
    assert chisquare(*np.vstack([counts, runs - counts.sum(axis=0)]).T).pvalue > 0.001


def test_inertia_is_as_low_as_scikit_learns():
    words = ["".join(letters) for letters in itertools.product("aeinrst", repeat=4)]
    points = holographic.encode(words, 40)
    ours = [kmeans.fit(points, 64, seed) for seed in range(4)]
    peers = [KMeans(64, n_init=1, random_state=seed).fit(points).inertia_ for seed in range(4)]
    assert np.mean([result.inertia for result in ours]) < 1.01 * np.mean(peers)
    assert ours[0].trace[0] < kmeans.fit(points, 64, seeding="plain").trace[0]


def test_result_depends_on_the_seed_but_not_on_how_work_is_shared(monkeypatch):
    points = cloud(6000, 10)
    first = kmeans.fit(points, 100, threads=1)
    assert kmeans.fit(points, 100, seed=1).trace != first.trace
    others = [kmeans.fit(points, 100, threads=threads) for threads in (2, 7)]
    monkeypatch.setattr(distances, "_WORK_PER_CALL", 1)
    for other in [*others, kmeans.fit(points, 100)]:
        assert other.trace == first.trace
        assert other.centres.tobytes() == first.centres.tobytes()
        assert_consistent(points, other)


def test_narrow_registers_and_checked_indices(tmp_path):
    script = (
        "import numpy as np; from seqcrf import kmeans; from seqcrf.reference.kmeans import *;"
        "x = np.random.default_rng(0).normal(size=(1601, 9)).astype('f'); r = kmeans.fit(x, 150);"
        "seeds = kmeans.fit(x, 150, max_iterations=0).centres;"
        "assert (r.labels == lloyd(x, seeds, 120)[1]).all();"
        "assert (r.labels == kmeans.nearest(x, r.centres)).all()"
    )
    settings = {"CPU_NAME": "generic", "BOUNDSCHECK": "1", "CACHE_DIR": str(tmp_path)}
    environment = os.environ | {f"NUMBA_{name}": value for name, value in settings.items()}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)


@pytest.mark.parametrize(("distinct", "copies", "k"), [(1, 1, 5), (1, 99, 3), (40, 30, 64)])
def test_fewer_distinct_points_than_clusters(distinct, copies, k):
    points = np.tile(cloud(distinct, 6, np.float64), (copies, 1))
    result = kmeans.fit(points, k)
    assert result.centres.shape == (k, 6) and result.inertia == 0
    np.testing.assert_array_equal(result.centres[result.labels], points)
    assert_consistent(points, result)


def test_duplicates_leave_no_cluster_empty():
    points = np.tile(cloud(50, 3), (20, 1))
    result = kmeans.fit(points, 45)
    assert len(set(result.labels)) == 45
    assert_consistent(points, result)


@pytest.mark.parametrize(
    ("dtype", "offset", "scale"),
    [(np.float32, 1e5, 1), (np.float64, 1e12, 1), (np.float32, 0, 1e30), (np.float32, 0, 1e-30)],
)
def test_far_from_the_origin_and_at_any_scale(dtype, offset, scale):
    corners = 20 * np.eye(4).repeat(50, axis=0)
    near = (corners + cloud(200, 4)) * scale
    points = np.concatenate([near + offset, -near - offset]).astype(dtype)
    result = kmeans.fit(points, 8)
    assert sorted(result.labels[::50]) == list(range(8))
    np.testing.assert_array_equal(result.labels, result.labels[::50].repeat(50))
    assert_consistent(points, result)


def test_any_kind_of_table():
    points = cloud(100, 6)
    expected = kmeans.fit(points, 5)
    frozen = np.frombuffer(points.tobytes(), np.float32).reshape(points.shape)
    for table in (frozen, np.asfortranarray(points), points.tolist(), points.astype(">f4")):
        np.testing.assert_array_equal(kmeans.fit(table, 5).labels, expected.labels)
        np.testing.assert_array_equal(kmeans.nearest(table, expected.centres), expected.labels)
    assert sorted(kmeans.fit([[0], [1], [10], [11]], 2).centres.ravel()) == [0.5, 10.5]


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_nan_is_refused_by_row(value):
    points = cloud(500, 3)
    points[321, 1] = value
    with pytest.raises(InputError, match="row 321 of the points"):
        kmeans.fit(points, 2)
    with pytest.raises(InputError, match="row 321 of the points"):
        kmeans.nearest(points, points[:3])
    with pytest.raises(InputError, match="row 321 of the centres"):
        kmeans.Centres(points)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"points": np.zeros((0, 3))}, "at least one row"),
        ({"points": [1.0, 2.0]}, "shape"),
        ({"points": [["a"]]}, "numbers"),
        ({"points": [[1e200]]}, "rescale"),
        ({"k": 0}, "k is 0"),
        ({"k": 2.5}, "whole number"),
        ({"seed": -1}, "seed"),
        ({"seeding": "random"}, "greedy"),
        ({"max_iterations": -1}, "max_iterations"),
        ({"threads": 0}, "threads"),
    ],
)
def test_bad_arguments(change, cause):
    with pytest.raises(InputError, match=cause):
        kmeans.fit(**{"points": cloud(9, 2), "k": 2} | change)


def test_nearest_refuses_another_dimension():
    with pytest.raises(InputError, match="rows of 4"):
        kmeans.nearest(cloud(5, 3), cloud(5, 4))
