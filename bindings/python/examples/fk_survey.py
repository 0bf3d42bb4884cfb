"""Removes ground roll from a survey of seismic gathers with an f-k filter, on a Dask cluster.

    python fk_survey.py [SCHEDULER_ADDRESS]

The plan is pickled once, and each worker plans it again for its own CPU. Without an address, the workers are
local processes. The gathers are synthetic; yours would be any Dask array of shots, traces and samples.
"""

import sys
from typing import Any

import dask.array as da
import numpy as np
from dask.distributed import Client, LocalCluster
from numpy.typing import NDArray

import cellrt

TRACES, SAMPLES = 240, 1500
SPACING, INTERVAL = 5.0, 0.002  # metres, seconds

Gathers = NDArray[np.float32]


def wavelets(arrivals: NDArray[Any], hertz: float) -> Gathers:
    """A Ricker wavelet on each trace, at its time of arrival."""
    phase = (np.pi * hertz * (np.arange(SAMPLES) * INTERVAL - arrivals[..., None])) ** 2
    return np.asarray((1 - 2 * phase) * np.exp(-phase), np.float32)


def reflections(shots: NDArray[Any]) -> Gathers:
    """What we are after: hyperbolas from three layers, which dip along the survey."""
    offsets, depths = np.arange(TRACES) * SPACING, 1 + 0.002 * shots[:, None]
    events = [wavelets(np.hypot(time * depths, offsets / 3000), 30) for time in (0.6, 1.1, 1.9)]
    return np.asarray(np.sum(events, axis=0))


def recorded(shots: NDArray[Any]) -> Gathers:
    """The reflections under ground roll, which is slow and strong."""
    return np.asarray(reflections(shots) + 4 * wavelets(0.2 + np.arange(TRACES) * SPACING / 450, 12))


def fan_filter(slowest: float) -> cellrt.RealFilter:
    """Keeps what crosses the spread faster than `slowest` metres a second, and tapers off to half of that."""
    wavenumbers, hertz = np.fft.fftfreq(TRACES, SPACING)[:, None], np.fft.rfftfreq(SAMPLES, INTERVAL)
    speeds = hertz / np.maximum(np.abs(wavenumbers), 1e-9)
    return cellrt.RealFilter((TRACES, SAMPLES), np.clip(2 * speeds / slowest - 1, 0, 1).astype(np.float32))


def run_survey(client: Client, shots: int) -> tuple[float, float]:
    """The survey's signal-to-noise ratio in dB, before the filter and after it."""
    numbers = da.arange(shots, chunks=2)
    wanted, survey = (
        numbers.map_blocks(make, new_axis=[1, 2], chunks=(*numbers.chunks, TRACES, SAMPLES), dtype=np.float32)
        for make in (reflections, recorded)
    )
    filtered = survey.map_blocks(fan_filter(1500).apply, meta=np.empty((0, 0, 0), np.float32))
    ratios = [(wanted**2).sum() / ((gathers - wanted) ** 2).sum() for gathers in (survey, filtered)]
    before, after = 10 * np.log10(client.compute(ratios, sync=True))
    return before, after


def local_cluster() -> LocalCluster:
    return LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0")


if __name__ == "__main__":
    with Client(sys.argv[1] if len(sys.argv) > 1 else local_cluster()) as client:
        print("signal to noise: {:.1f} dB before, {:.1f} dB after".format(*run_survey(client, shots=40)))
