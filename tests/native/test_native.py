import threading
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqcrf import InputError
from seqcrf.native.jit import kernel
from seqcrf.native.simd.exp import exp
from seqcrf.native.simd.vector import LANES64, load, store
from seqcrf.native.tables import KeyTable, StringTable, code_points, packed
from seqcrf.native.workers import Workers
from seqcrf.reference import repeats
from seqcrf.text.repeats import find_repeats


@kernel
def exp_in_place(values):
    for i in range(0, len(values), LANES64):
        store(values, i, exp(load(values, i)))


def test_exp_equals_numpys():
    values = np.r_[np.linspace(-699, 699, 8000), [-np.inf, -1e300, -701, 0, 1e-20, -1e-9, 1, -1]]
    expected = np.where(values < -700, 0, np.exp(values))
    exp_in_place(values)
    assert np.allclose(values, expected, rtol=1e-15, atol=0)


def first_seen(items):
    numbers = {}
    return [numbers.setdefault(item, len(numbers)) for item in items], list(numbers)


@given(st.lists(st.integers(-(2**63), 2**63 - 1) | st.integers(0, 9)))
def test_key_table_equals_a_dict(keys):
    table = KeyTable(np.array(keys, np.int64))
    assert (table.numbers.tolist(), table.keys.tolist()) == first_seen(keys)
    found = table.find(np.arange(10)).tolist()
    assert found == [table.keys.tolist().index(i) if i in keys else -1 for i in range(10)]


def test_string_table_equals_a_dict_as_it_grows():
    strings = [f"é{i % 5000}" * (i % 3) for i in range(20_000)] + ["x" * 100_000]
    table = StringTable()
    assert (table.add(*packed(strings)).tolist(), table.strings()) == first_seen(strings)
    assert table.find(*packed(["é1", "absent"])).tolist() == [1, -1]


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda: KeyTable([0.5]), "whole numbers"),
        (lambda: KeyTable([[1]]), "one row"),
        (lambda: KeyTable([1]).find(["1"]), "numbers"),
        (lambda: StringTable("ab"), "single string"),
        (lambda: StringTable([b"ab"]), "item 0"),
        (lambda: StringTable().add("ab", [0], [1]), "code_points"),
        (lambda: StringTable().add(code_points("ab"), [0, 1], [1]), "2 starts and 1 ends"),
        (lambda: StringTable().add(code_points("ab"), [0], [3]), "outside"),
        (lambda: StringTable().add(code_points("ab"), [-1], [1]), "outside"),
        (lambda: StringTable().find(code_points("ab"), [2], [1]), "outside"),
        (lambda: StringTable().find(code_points("ab"), [2**62], [-(2**63)]), "outside"),
        (lambda: StringTable(["a"]).strings(-1), "first"),
    ],
)
def test_tables_refuse_what_a_kernel_would_misread(misuse, cause):
    with pytest.raises(InputError, match=cause):
        misuse()


def test_workers_keep_the_order_and_the_results_before_a_bad_item():
    def items():
        yield from range(20)
        raise OSError("unreadable")

    results = []
    with Workers(3) as workers, pytest.raises(OSError, match="unreadable"):
        results.extend(workers.map(lambda n: n * n, items()))
    assert results == [n * n for n in range(20)]


@pytest.mark.parametrize(("count", "longest"), [(0, 5), (1, 1), (1000, 7), (1000, 10**6)])
def test_shared_runs_cover_everything_once(count, longest):
    runs = []
    with Workers(3) as workers:
        workers.share(runs.append, count, longest)
    assert sorted(i for run in runs for i in range(run.start, run.stop)) == list(range(count))
    assert all(run.stop - run.start <= longest for run in runs)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("way", ["split", "share", "map"])
def test_jobs_under_way_stop_after_ctrl_c(way, threads):
    started, finished = threading.Event(), []

    def step(*_):
        started.set()
        time.sleep(0.005)

    def job(_):
        with Workers(threads) as inner:
            if way == "split":
                for _ in range(1000):
                    inner.split(step, 2)
            elif way == "share":
                inner.share(step, 1000, 1)
            else:
                list(inner.map(step, range(1000)))
        finished.append(True)

    def items():
        yield 0
        started.wait()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), Workers(2) as workers:
        list(workers.map(job, items()))
    assert not finished


@given(
    st.lists(st.integers(0, 2), min_size=20, max_size=20), st.sets(st.integers(0, 19)), st.data()
)
def test_repeats_equal_a_plain_search(words, firsts, data):
    first = sorted(firsts)
    last = [min(at + data.draw(st.integers(1, 3)), 10 if at < 10 else 20) for at in first]
    arrays = [np.array(each, np.int64) for each in (words, [0, 10, 20], first, last)]
    assert find_repeats(*arrays).tolist() == repeats.find_repeats(*arrays).tolist()


@pytest.mark.parametrize(
    "given",
    [
        ([0, -1], [0, 2], [0], [1]),
        ([0, 1], [0, 9], [0], [1]),
        ([0, 1], [0, 2], [0], [3]),
        ([0, 1], [0, 2], [0], []),
        ([0, 1], [0, 2], [1, 0], [2, 1]),
    ],
)
def test_repeats_refuse_places_outside_the_text(given):
    with pytest.raises(InputError, match="between 0 and 2"):
        find_repeats(*given)
