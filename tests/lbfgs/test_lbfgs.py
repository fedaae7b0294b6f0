import numpy as np
import pytest
from scipy import optimize

from seqcrf import InputError, lbfgs
from seqcrf.native.workers import Workers
from seqcrf.reference.lbfgs import direction

TIGHT = lbfgs.Stopping(epsilon=1e-9, period=0, max_iterations=2000)


def rosenbrock(x, gradient):
    gradient[:] = optimize.rosen_der(x)
    return optimize.rosen(x)


def least_squares(seed, rows=60, columns=25):
    random = np.random.default_rng(seed)
    a, b = random.normal(size=(rows, columns)), random.normal(size=rows)

    def objective(x, gradient):
        gradient[:] = 2 * a.T @ (a @ x - b)
        return ((a @ x - b) ** 2).sum()

    return objective


def test_finds_scipys_minimum_of_rosenbrock():
    start = np.linspace(0.2, 1.5, 11)
    ours = lbfgs.minimise(rosenbrock, start, TIGHT)
    theirs = optimize.minimize(optimize.rosen, start, jac=optimize.rosen_der, tol=1e-12)
    assert ours.x == pytest.approx(theirs.x, abs=1e-6)
    assert ours.reason == "converged: the gradient vanished"


def test_steps_follow_the_bfgs_update_and_meet_the_wolfe_conditions():
    points = [np.linspace(-0.5, 1.5, 11)]
    stopping = lbfgs.Stopping(max_iterations=25)
    lbfgs.minimise(rosenbrock, points[0], stopping, callback=lambda x, _: points.append(x.copy()))
    gradients = [optimize.rosen_der(x) for x in points]
    pairs = list(zip(np.diff(points, axis=0), np.diff(gradients, axis=0), strict=True))
    for k in range(1, 25):
        step, wanted = pairs[k][0], direction(pairs[:k][-6:], gradients[k])
        assert step / np.linalg.norm(step) == pytest.approx(
            wanted / np.linalg.norm(wanted), abs=1e-5
        )
        fall = optimize.rosen(points[k + 1]) - optimize.rosen(points[k])
        assert fall <= 1e-4 * gradients[k] @ step
        assert abs(gradients[k + 1] @ step) <= 0.9 * abs(gradients[k] @ step)


@pytest.mark.parametrize("seed", range(4))
def test_l1_matches_scipy_on_the_split_problem(seed):
    objective, c1 = least_squares(seed), 6.0

    def split(both):  # x = plus - minus, with both at least 0
        gradient = np.empty(25)
        loss = objective(both[:25] - both[25:], gradient)
        return loss + c1 * both.sum(), np.concatenate([gradient, -gradient]) + c1

    theirs = optimize.minimize(split, np.zeros(50), jac=True, bounds=[(0, None)] * 50, tol=1e-14)
    ours = lbfgs.minimise(objective, np.zeros(25), TIGHT, l1=c1)
    expected = theirs.x[:25] - theirs.x[25:]
    assert ours.x == pytest.approx(expected, abs=1e-5)
    assert (ours.x == 0).tolist() == (expected == 0).tolist()
    assert (ours.x == 0).any()


def test_threads_change_no_bit():
    curvature = np.random.default_rng(0).uniform(1, 50, 60_000)

    def objective(x, gradient):
        gradient[:] = 2 * curvature * (x - 1)
        return (curvature * (x - 1) ** 2).sum()

    def run(threads):
        with Workers(threads) as workers:
            stopping = lbfgs.Stopping(max_iterations=8)
            return lbfgs.minimise(objective, 0 * curvature, stopping, 3.0, workers=workers).x

    assert np.array_equal(run(1), run(3))


def test_a_wrong_gradient_is_reported_not_called_converged():
    def objective(x, gradient):
        gradient[:] = -2 * x
        return x @ x

    result = lbfgs.minimise(objective, [1.0, 2.0])
    assert result.reason == "the line search found no lower loss"
    assert result.x.tolist() == [1.0, 2.0]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_steps_back_from_where_the_loss_is_undefined():
    def objective(x, gradient):
        gradient[:] = 100 - 1 / x
        return (100 * x - np.log(x)).sum()

    assert lbfgs.minimise(objective, [0.5], TIGHT).x == pytest.approx([0.01])


@pytest.mark.parametrize(
    "given",
    [
        {"start": [np.nan, 1]},
        {"start": ["a", "b"]},
        {"l1": [1, 2, 3]},
        {"l1": np.inf},
        {"memories": 1.5},
        {"memories": 10**9},
        {"objective": lambda x, gradient: x @ x},  # leaves the gradient unfilled
    ],
)
def test_bad_arguments_are_refused(given):
    with pytest.raises(InputError):
        lbfgs.minimise(**{"objective": rosenbrock, "start": [0.5, 1]} | given)


def test_bad_settings_are_refused():
    with pytest.raises(InputError, match="max_iterations is -1"):
        lbfgs.Stopping(max_iterations=-1)


def test_l1_converges_where_columns_are_nearly_alike():
    """Here a good step takes many weights against their own slopes, which OWL-QN's paper bars."""
    random = np.random.default_rng(0)
    a = random.normal(size=(200, 1)) + 0.1 * random.normal(size=(200, 40))
    b = a @ random.normal(size=40)

    def objective(x, gradient):
        gradient[:] = 2 * a.T @ (a @ x - b)
        return ((a @ x - b) ** 2).sum()

    quick = lbfgs.minimise(objective, np.zeros(40), lbfgs.Stopping(260), l1=0.1)
    least = lbfgs.minimise(objective, np.zeros(40), TIGHT, l1=0.1)
    assert quick.losses[-1] == pytest.approx(least.losses[-1], rel=1e-4)
