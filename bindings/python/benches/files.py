"""The command line against numpy and scipy.fft, from file to file, on seeded arrays.

    python benches/files.py ../../target/release/cellrt

The program's time includes its start. The peer runs in this process, and so is spared Python's.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import scipy.fft
from race import Case, noise, table


def case(program: str, folder: Path, shape: tuple[int, ...], dtype: str, axes: list[int]) -> Case:
    source, target = folder / "in.npy", folder / "out.npy"
    np.save(source, noise(shape, dtype))
    command = [program, "fft", str(source), "-o", str(target), "-s", "1", "--axes", ",".join(map(str, axes))]

    def ours() -> np.ndarray:
        subprocess.run(command, check=True)
        return np.asarray(np.load(target, mmap_mode="r"))

    def theirs() -> np.ndarray:
        result = np.asarray(scipy.fft.fftn(np.load(source), axes=axes))
        np.save(folder / "peer.npy", result)
        return result

    return f"{shape} {dtype}, axes {axes}", [ours, theirs]


def cases(program: str, folder: Path) -> Iterator[Case]:
    dice = np.random.default_rng(1)
    for _ in range(12):
        rank, points = int(dice.integers(1, 4)), np.exp(dice.uniform(np.log(1e3), np.log(2e7)))
        shape = tuple(int(np.ceil(points**share)) for share in dice.dirichlet([2] * rank))
        axes = [axis for axis in range(rank) if axis == rank - 1 or dice.random() < 0.5]
        yield case(program, folder, shape, str(dice.choice(["F", "D"])), axes)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        table("files", cases(sys.argv[1], Path(name)))
