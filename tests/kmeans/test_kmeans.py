import itertools
import os
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from scipy.stats import chisquare
from sklearn.cluster import KMeans

from seqcrf import holographic, kmeans
from seqcrf.base.errors import InputError
from seqcrf.kmeans import lower_bounds, refining, seeding
from seqcrf.kmeans.search import search
from seqcrf.native.workers import Workers
from seqcrf.reference import kmeans as reference

PAPER = {"seeding": "plain", "rounds": False, "sweeps": 0, "tolerance": 0}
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


def awkward(kind):
    """Points on which rounding to int16 keeps few of the digits that matter."""
    points = cloud(400, 21, np.float64)
    points[:100] *= {"outliers": 1e14, "tiny beside usual": 1e-12}.get(kind, 1)
    points[::2] += {"two far groups": 1e5}.get(kind, 0)
    if kind == "lattice":
        points = points[:, :3].round()
    return np.random.default_rng(0).permutation(points).astype(np.float32, order="C")


AWKWARD = ["plain", "outliers", "tiny beside usual", "two far groups", "lattice"]


def bounds_on(points, centres):
    """The lower bounds, the squared distances in their unit, and the upper bounds."""
    panels = lower_bounds.panels_of(centres, float(abs(centres).max()))
    pairs, terms = lower_bounds.room_to_round(*points.shape)
    found = np.empty((len(points), panels.terms.shape[1]), np.float32)
    lower_bounds.fill_lower_bounds(points, panels, pairs, terms, found)
    found, (_, unit, e, _) = found[:, : len(centres)], panels.rounding
    upper = lower_bounds.upper_bound(found, terms[:, [lower_bounds.ERROR]], e)
    return found, reference.squared_distances(points, centres) * unit, upper


@pytest.mark.parametrize("kind", AWKWARD)
def test_distances_lie_between_their_bounds(kind):
    found, exact, upper = bounds_on(*np.split(awkward(kind), [330]))
    assert (found <= exact).all() and (exact <= upper).all()


def test_an_outlier_leaves_the_other_bounds_tight():
    points, centres = cloud(50, 21), cloud(20, 21, seed=1)
    centres[0] *= 1e6
    found, exact, _ = bounds_on(points, centres)
    assert (found > 0.99 * exact).all()


@pytest.mark.parametrize("kind", AWKWARD)
@pytest.mark.parametrize("m", [1, 4])
def test_search_skips_nothing_that_matters(kind, m):
    points, centres = np.split(awkward(kind), [330])
    near, squares = np.empty((330, m), np.int32), np.full((330, m), np.inf, np.float32)
    search(points, lower_bounds.panels_of(centres, float(abs(centres).max())), near, squares)
    exact = reference.squared_distances(points, centres)
    np.testing.assert_allclose(squares, np.sort(exact)[:, :m], rtol=1e-6)
    np.testing.assert_allclose(squares, np.take_along_axis(exact, near, 1), rtol=1e-6)


def test_points_too_far_from_the_centres_for_a_bound():
    centres = np.array([[1e-8, 0], [0, 1e-8]])
    points = np.array([[1e100, 0], [0, 1e-9], [1e-9, 0]])
    assert kmeans.nearest(points, centres).tolist() == [0, 1, 0]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("settings", [{}, {"rounds": False}, PAPER], ids=str)
@pytest.mark.parametrize(
    ("n", "d", "k"), [(1, 1, 1), (7, 3, 7), (50, 1, 3), (200, 2, 40), (150, 33, 9), (200, 5, 140)]
)
def test_a_run_matches_the_reference(n, d, k, settings, dtype):
    points = cloud(n, d, dtype)
    result = kmeans.fit(points, k, **settings)
    centres, labels, trace = reference.fit(points, k, **settings)
    assert result.stop_reason == "converged" and result.centres.dtype == dtype
    np.testing.assert_array_equal(result.labels, labels)
    np.testing.assert_allclose(result.centres, centres, atol=1e-6)
    np.testing.assert_allclose(result.trace, trace, rtol=1e-6)


@pytest.mark.parametrize(
    ("falls", "settled"),
    [
        ([], False),
        ([0], True),
        ([500, 2], False),  # the last is itself too large
        ([2, 0.9], True),
        ([1, 0.9], False),  # small, but hardly shrinking
        ([0.1, 0.2], False),
        ([0.22, 0.1], True),
    ],
)
def test_it_stops_when_little_is_left_to_fall(falls, settled):
    trace = 1000 + np.cumsum([0, *falls[::-1]])[::-1]
    assert refining.has_settled(trace.tolist(), 0.001) == settled


def test_it_stops_near_the_end_or_at_the_limit():
    points = cloud(3000, 10)
    trace, whole = kmeans.fit(points, 50).trace, kmeans.fit(points, 50, tolerance=0).trace
    assert len(trace) < len(whole) and trace == whole[: len(trace)]
    assert trace[-1] < 1.005 * whole[-1]
    result = kmeans.fit(points, 50, max_iterations=2)
    assert (result.stop_reason, result.trace) == ("max_iterations", tuple(trace[:3]))
    assert_consistent(points, result)


@pytest.mark.parametrize("sweeps", [0, 3])
def test_with_no_tolerance_each_centre_ends_at_its_points_mean(sweeps):
    points = cloud(1000, 10)
    result = kmeans.fit(points, 20, tolerance=0, sweeps=sweeps)
    means = [points[result.labels == c].mean(axis=0) for c in range(20)]
    np.testing.assert_allclose(result.centres, means, atol=1e-6)


@pytest.mark.parametrize("sweeps", [0, 1])
def test_empty_clusters_take_the_farthest_points(sweeps):
    points = cloud(150, 4)
    seeds = np.concatenate([points[:5], points[:2], points[:1] + 100])
    with Workers(1) as workers:
        result = refining.refine(points, 1.0, seeds, sweeps, 50, 0.99, workers)
    _, labels, trace = reference.refine(points, seeds, sweeps, 50, 0.99)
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
    random, runs, chances = np.random.default_rng(0), 1000, chances_of_seeds(points, 4, trials)
    with Workers(1) as workers:
        draw = partial(reference.seed_rows, points, 4, trials, random)
        if fast:
            draw = partial(seeding.seed_rows_in_rounds, points, 3.0, 4, trials, random, workers)
        seen = Counter(tuple(draw()) for _ in range(runs))
    common = [rows for rows, chance in chances.items() if chance * runs >= 5]
    counts = np.array([(seen[rows], chances[rows] * runs) for rows in common])
    assert seen.keys() <= chances.keys()
    assert chisquare(*np.vstack([counts, runs - counts.sum(axis=0)]).T).pvalue > 0.001


def test_inertia_is_as_low_as_scikit_learns():
    words = ["".join(letters) for letters in itertools.product("aeinrst", repeat=4)]
    points = holographic.encode(words, 40)
    ours = [kmeans.fit(points, 64, seed) for seed in range(4)]
    peers = [KMeans(64, n_init=1, random_state=seed).fit(points).inertia_ for seed in range(4)]
    assert np.mean([result.inertia for result in ours]) < 1.002 * np.mean(peers)
    assert ours[0].trace[0] < kmeans.fit(points, 64, seeding="plain").trace[0]


def test_greedy_seeding_finds_separate_groups():
    points = cloud(100, 50).repeat(60, axis=0) + 0.2 * cloud(6000, 50, seed=1)
    greedy, plain = (kmeans.fit(points, 100, seeding=each).labels for each in ("greedy", "plain"))
    assert len(set(plain[::60])) < 98 <= len(set(greedy[::60]))


def test_result_depends_on_the_seed_but_not_on_how_work_is_shared(monkeypatch):
    points = cloud(6000, 10)
    first = kmeans.fit(points, 100, threads=1)
    assert kmeans.fit(points, 100, seed=1).trace != first.trace
    others = [kmeans.fit(points, 100, threads=threads) for threads in (2, 7)]
    monkeypatch.setattr(lower_bounds, "_WORK_PER_CALL", 20_000)
    monkeypatch.setattr(refining, "_NUMBERS_PER_CALL", 999)
    for other in [*others, kmeans.fit(points, 100)]:
        assert other.trace == first.trace
        assert other.centres.tobytes() == first.centres.tobytes()
        assert_consistent(points, other)


def test_narrow_registers_and_checked_indices(tmp_path):
    script = (
        "import numpy as np; from seqcrf import kmeans; from seqcrf.reference.kmeans import *;"
        "x = np.random.default_rng(0).normal(size=(301, 21)).astype('f'); r = kmeans.fit(x, 70);"
        "assert (r.labels == fit(x, 70).labels).all();"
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
        ({"k": 10**12}, "at most"),
        ({"k": 2.5}, "whole number"),
        ({"seed": -1}, "seed"),
        ({"seeding": "random"}, "greedy"),
        ({"max_iterations": -1}, "max_iterations"),
        ({"sweeps": -1}, "sweeps"),
        ({"tolerance": np.nan}, "tolerance"),
        ({"tolerance": "0"}, "tolerance"),
        ({"rounds": "no"}, "rounds"),
        ({"threads": 0}, "threads"),
        ({"threads": 1.5}, "threads"),
        ({"points": [[1, 2], [3]]}, "differ in length"),
    ],
)
def test_bad_arguments(change, cause):
    with pytest.raises(InputError, match=cause):
        kmeans.fit(**{"points": cloud(9, 2), "k": 2} | change)


@pytest.mark.parametrize(
    ("points", "cause"),
    [(cloud(5, 3), "rows of 4"), (cloud(5, 4) * 1j, "real numbers"), ([list("1234")], "numbers")],
)
def test_nearest_refuses_other_points(points, cause):
    with pytest.raises(InputError, match=cause):
        kmeans.nearest(points, cloud(5, 4))
