"""cellrt against scipy.fft and ducc0 on one core, and the cost of a call.

    python benches/race.py [GROUP...]

Contestants take turns in short rounds, and each keeps its best. All make a new output, as users' calls do.
"""

import sys
import timeit
from collections.abc import Callable, Iterator
from statistics import geometric_mean
from typing import Any

import ducc0
import numpy as np
import scipy.fft
import scipy.signal
from numpy.typing import NDArray

import cellrt

Array = NDArray[Any]
Call = Callable[[], Any]
Case = tuple[str, list[Call]]


def noise(shape: Any, dtype: str = "F") -> Array:
    parts = np.random.default_rng(0).standard_normal((2, *np.atleast_1d(shape)))
    return np.asarray(parts[0] + 1j * parts[1] if dtype in "FD" else parts[0], dtype)


def race(calls: list[Call]) -> list[float]:
    """The microseconds of each call."""
    timers = [timeit.Timer(call) for call in calls]
    once = [timer.timeit(2) / 2 for timer in timers]
    best = [min(timer.repeat(2, 1)) for timer in timers]
    for _ in range(int(np.clip(1 / sum(once), 5, 100))):
        for i, timer in enumerate(timers):
            count = int(2e-3 / best[i]) + 1
            best[i] = min(best[i], timer.timeit(count) / count)
    return [seconds * 1e6 for seconds in best]


def line(x: Array, note: str = "", axis: int = -1) -> Case:
    return f"{x.shape} {note}", [
        lambda: cellrt.fft.fft(x, axis=axis),
        lambda: scipy.fft.fft(x, axis=axis),
        lambda: ducc0.fft.c2c(x, (axis % x.ndim,)),
    ]


def image(x: Array, note: str = "") -> Case:
    return f"{x.shape} {note}", [
        lambda: cellrt.fft.fftn(x),
        lambda: scipy.fft.fftn(x),
        lambda: ducc0.fft.c2c(x),
    ]


def real(x: Array, note: str = "") -> Case:
    return f"{x.shape} {note}", [
        lambda: cellrt.fft.rfft(x),
        lambda: scipy.fft.rfft(x),
        lambda: ducc0.fft.r2c(x, (x.ndim - 1,)),
    ]


def filtered(x: Array) -> Case:
    gains, last = noise(x.shape[-1]), (x.ndim - 1,)
    plan = cellrt.Filter(gains)

    def by_scipy() -> Any:
        y = scipy.fft.fft(x)
        return scipy.fft.ifft(np.multiply(y, gains, out=y), overwrite_x=True)

    def by_ducc() -> Any:
        y = ducc0.fft.c2c(x, last)
        return ducc0.fft.c2c(np.multiply(y, gains, out=y), last, False, 2, y)

    return str(x.shape), [lambda: plan.apply(x), by_scipy, by_ducc]


def others() -> Iterator[Case]:
    """What the suite leaves out."""
    yield from (line(noise(n)) for n in [16, 100, 10007, (20000, 12)])
    yield line(noise(4096, "D"), "f64")
    yield line(noise(4096, "f"), "real input")
    yield line(noise((512, 300)), "axis 0", 0)
    yield line(noise((300, 1024))[:, ::2], "every other")
    yield line(noise((512, 300)).T, "Fortran order")
    yield image(noise((500, 600)).T, "2D, Fortran order")
    yield image(noise((600, 600))[50:550, 50:550], "2D, a window")
    yield image(noise((64, 64, 64), "D"), "3D f64")
    yield from (real(noise(n, "d"), "real f64") for n in [1000, 999, (1000, 256)])
    x, z = noise((480, 640), "d"), noise((480, 321), "D")
    yield "rfft2 f64", [lambda: cellrt.fft.rfft2(x), lambda: scipy.fft.rfft2(x), lambda: ducc0.fft.r2c(x)]
    yield (
        "irfft2 f64",
        [
            lambda: cellrt.fft.irfft2(z),
            lambda: scipy.fft.irfft2(z),
            lambda: ducc0.fft.c2r(z, None, 640, False, 2),
        ],
    )
    for a, b in [
        (noise(100_000, "f"), noise(500, "f")),
        (noise(1000, "d"), noise(100, "d")),
        (x, x[:15, :15]),
    ]:
        yield convolved(a, b)


def sweep() -> Iterator[Case]:
    """Seeded cases that nobody has tuned."""
    dice = np.random.default_rng(1)

    def length(low: int, high: int) -> int:
        n = int(np.exp(dice.uniform(np.log(low), np.log(high))))
        return n if dice.random() < 0.3 else int(scipy.fft.next_fast_len(n))

    for _ in range(8):
        dtype = str(dice.choice(["F", "D"]))
        yield line(noise(length(2, 1 << 20), dtype), dtype)
        yield line(noise((length(16, 4096), length(2, 256)), dtype), dtype)
        yield line(noise((length(4, 2048), length(2, 256)), dtype), f"{dtype}, axis 0", 0)
        yield image(noise((length(4, 1024), length(4, 1024)), dtype).T, f"{dtype}, 2D, Fortran order")
        yield real(noise((length(1, 64), length(8, 16384)), dtype.lower()), f"{dtype}, real")


def convolved(a: Array, b: Array) -> Case:
    return f"fftconvolve {a.shape} {b.shape}", [
        lambda: cellrt.fftconvolve(a, b),
        lambda: scipy.signal.fftconvolve(a, b),
    ]


SUITE: dict[str, Callable[[], Iterator[Case]]] = {
    "latency": lambda: (line(noise(1024 << i)) for i in range(5)),
    "batch": lambda: (line(noise(shape)) for shape in [(1024, 1024), (8192, 128), (512, 2048), (16, 65536)]),
    "lengths": lambda: (line(noise(n)) for n in [1000, 1009, 1536, 5040, 48000, 65536, 1 << 20]),
    "image": lambda: (
        image(noise((n, 1001 if n == 720 else n))) for n in [240, 504, 720, 1008, 1024, 1872, 2520]
    ),
    "real": lambda: (real(noise(n, "f")) for n in [1024, 4096, 16384, 48000, 1620000]),
    "filter": lambda: (filtered(noise(shape)) for shape in [1024, 4096, 16384, (1024, 1024)]),
}


def table(name: str, cases: Iterator[Case]) -> list[list[float]]:
    """Prints a group, and returns each case's ratios."""
    print(f"\n| {name} | µs | scipy over ours | ducc0 over ours |\n| --- | ---: | ---: | ---: |")
    ratios = []
    for label, calls in cases:
        results = [call() for call in calls]
        assert all(np.linalg.norm(it - results[1]) < 1e-5 * np.linalg.norm(results[1]) for it in results), (
            label
        )
        del results
        ours, *theirs = race(calls)
        ratios.append([time / ours for time in theirs])
        print(
            f"| {label} | {ours:.2f} |", " | ".join(f"{ratio:.2f}" for ratio in ratios[-1]), "|", flush=True
        )
    return ratios


def summarise(name: str, ratios: list[list[float]]) -> None:
    for peer, column in zip(["scipy", "ducc0"], zip(*ratios, strict=True), strict=True):
        print(f"{name}, {peer}: mean {geometric_mean(column):.2f}, lowest {min(column):.2f}")


def ways_to_call(n: int) -> list[Call]:
    x, y, plan = noise(n), noise(n), cellrt.Fft(n)
    return [lambda: None, lambda: plan.forward(x, y), lambda: plan.forward(x), lambda: cellrt.fft.fft(x)]


def main(wanted: list[str]) -> None:
    groups = {name: table(name, cases()) for name, cases in SUITE.items() if name in wanted}
    for name, ratios in groups.items():
        summarise(name, ratios)
    if groups:
        summarise("all", [case for ratios in groups.values() for case in ratios])
    if "others" in wanted:
        table("others", others())
    if "sweep" in wanted:
        summarise("sweep", table("sweep", sweep()))
    if "calls" in wanted:
        print("\n| Points | ns with out | ns without | ns by cellrt.fft |\n| ---: | ---: | ---: | ---: |")
        for n in [16, 64, 1024]:
            timing, *times = race(ways_to_call(n))
            print(f"| {n} |", " | ".join(f"{(time - timing) * 1e3:.0f}" for time in times), "|")


if __name__ == "__main__":
    main(sys.argv[1:] or [*SUITE, "others", "sweep", "calls"])
