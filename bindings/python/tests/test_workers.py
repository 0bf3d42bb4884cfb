"""Threads, processes and Dask."""

import multiprocessing
import os
import runpy
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import scipy.fft
from helpers import assert_close, noise

import cellrt

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc, or forks")


def spes():
    return sum(path.read_text().startswith("spe-") for path in Path("/proc/self/task").glob("*/comm"))


@on_linux
def test_only_workers_start_threads():
    program = """
import os, numpy
count = lambda: len(os.listdir("/proc/self/task"))
before = count()
import cellrt
cellrt.fft.fft2(numpy.ones((512, 512)))
print(count() - before)
cellrt.fft.fft2(numpy.ones((512, 512)), workers=2)
print(count() - before)
"""
    started = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout.split()
    assert started == [b"0", b"2" if cellrt._native.usable_cores() > 1 else b"0"]


def test_threads_share_a_plan():
    plan, inputs = cellrt.Fft(4096, workers=2), [noise((40, 4096), "F", seed) for seed in range(8)]
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(plan.forward, inputs * 5))
    assert all(np.array_equal(y, plan.forward(x)) for x, y in zip(inputs * 5, results, strict=True))


@pytest.mark.parametrize("name", ["forward", "matmul"])
def test_a_long_call_lets_other_threads_run(name):
    z, a, plan = noise((64, 4096), "F"), noise((300, 300), "f"), cellrt.Fft(4096)
    out = plan.forward(z) if name == "forward" else cellrt.matmul(a, a)
    gate, interval, seen = threading.Lock(), sys.getswitchinterval(), []
    gate.acquire()
    # With this interval, a thread gets the GIL only if another gives it up.
    sys.setswitchinterval(1000)
    try:
        other = threading.Thread(target=lambda: seen.append(gate.acquire()))
        other.start()
        gate.release()
        for _ in range(2000):
            if not seen:
                plan.forward(z, out) if name == "forward" else cellrt.matmul(a, a, out)
        assert seen
    finally:
        sys.setswitchinterval(interval)
        other.join()


INHERITED = []


def in_a_worker(plan, x):
    results = [plan.forward(x), cellrt.fft.fft(x, workers=2), *(it.forward(x) for it in INHERITED)]
    return results, spes(), os.getpid()


@on_linux
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_worker_processes_have_spes_of_their_own(method):
    x, plan = noise((300, 1024), "F"), cellrt.Fft(1024, workers=2)
    INHERITED[:] = [plan]
    expected = in_a_worker(plan, x)[0][0]
    with multiprocessing.get_context(method).Pool(2) as pool:
        for results, count, pid in pool.starmap_async(in_a_worker, [(plan, x)] * 4).get(timeout=120):
            assert all(np.array_equal(result, expected) for result in results)
            assert pid != os.getpid() and count == (2 if cellrt._native.usable_cores() > 1 else 0)
    assert_close(expected, scipy.fft.fft(x))


def test_the_survey_loses_its_ground_roll_on_a_cluster():
    example = runpy.run_path(str(Path(__file__).parent.parent / "examples" / "fk_survey.py"))
    with example["local_cluster"]() as cluster, cluster.get_client() as client:
        assert os.getpid() not in client.run(os.getpid).values()
        before, after = example["run_survey"](client, shots=6)
    assert before < -5 and after > 10
