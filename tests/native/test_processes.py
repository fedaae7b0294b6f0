"""Each case runs in a process of its own, where no thread of the test runner forbids a fork."""

import subprocess
import sys
import textwrap

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


def run(code):
    code = "import os, time\nfrom seqcrf.native.processes import spread\n" + textwrap.dedent(code)
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)


def test_results_come_in_order_from_other_processes_and_few_are_read_ahead():
    done = run("""
        def work(i):
            time.sleep(0.03 * (i % 7 == 2))
            return i, os.getpid(), bytes(1 << 20)
        read = []
        results = spread(work, (read.append(i) or i for i in range(40)), 3)
        found = [(i, pid, len(read) - i) for i, pid, _ in results]
        assert [i for i, _, _ in found] == list(range(40))
        assert len({pid for _, pid, _ in found}) == 4 and max(n for _, _, n in found) <= 9
    """)
    assert (done.returncode, done.stderr) == (0, "")


def test_few_items_or_another_thread_mean_no_fork():
    done = run("""
        import threading
        assert set(spread(lambda _: os.getpid(), range(5), 2)) == {os.getpid()}
        threading.Thread(target=time.sleep, args=[60], daemon=True).start()
        assert set(spread(lambda _: os.getpid(), range(50), 2)) == {os.getpid()}
    """)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_fault_comes_after_all_the_results_before_it():
    done = run("""
        import multiprocessing, sys
        def check(i):
            return i // (i != bad)
        for bad in 3, 20:
            for work, items in (check, range(30)), (int, map(check, range(30))):
                found = []
                try:
                    found.extend(spread(work, items, 2))
                except ZeroDivisionError:
                    print(found == list(range(bad)), multiprocessing.active_children())
    """)
    assert done.stdout == "True []\n" * 4


def test_a_killed_worker_is_an_error_and_not_a_hang():
    done = run("list(spread(lambda i: i == 9 and os.kill(os.getpid(), 9), range(20), 2))")
    assert "a worker process was killed" in done.stderr


def test_workers_end_with_a_killed_parent():
    """They hold its standard output, so `run` returns only once they have gone."""
    done = run("[i == 9 and os.kill(os.getpid(), 9) for i in spread(int, range(99), 3)]")
    assert (done.returncode, done.stderr) == (-9, "")
