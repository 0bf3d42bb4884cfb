"""Plans: all decisions made once, for the lowest latency."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _native
from ._arguments import (
    Array,
    Integers,
    Norm,
    deliver,
    from_start,
    integers,
    packed,
    runtime_for,
    working_type,
)


def _lengths(shape: Integers) -> tuple[int, ...]:
    lengths = integers("the shape", shape)
    if not all(1 <= length <= _native.MAX_LEN for length in lengths):
        raise ValueError(
            f"every length must be at least 1 and at most 2**40, which those of {lengths} are not"
        )
    return lengths


class Plan:
    """An array's last axes must have the plan's shape, and any before them are a batch.

    A result is a new array in C order, or `out`, which may be the input. Several threads may use one plan at
    once. A pickled plan is planned again where it is loaded, on that process's cores.
    """

    shape: tuple[int, ...]
    """The samples along each axis."""
    dtype: np.dtype[Any]
    """The type of the samples. Others are converted to it."""

    _native: _native.Plan
    _again: Callable[[], "Plan"]

    def _convert_and_run(self, x: ArrayLike, out: Array | None, is_inverse: bool = False) -> Array:
        """A call on arrays that the kernels cannot take as they are."""
        array, (shape, dtype) = np.asarray(x), self._spectrum() if is_inverse else (self.shape, self.dtype)
        if array.shape[-len(shape) :] != shape:
            raise ValueError(f"the input's shape must end in {shape}, and is {array.shape}")
        if array.dtype.kind == "c" and dtype.kind != "c":
            raise TypeError(f"the input must be real, not {array.dtype}")
        array = packed(array, dtype)
        result = self._native.run(array, out if isinstance(out, np.ndarray) else None, is_inverse)
        if result is None:
            result = self._native.run(array, None, is_inverse)
        assert result is not None
        return result if result is out else deliver(result, out)

    def _spectrum(self) -> tuple[tuple[int, ...], np.dtype[Any]]:
        return self.shape, self.dtype

    def __reduce__(self) -> tuple[Callable[[], "Plan"], tuple[()]]:
        return self._again, ()

    def __repr__(self) -> str:
        return f"<cellrt plan in {self.dtype}: {self._native!r}>"


class Transform(Plan):
    axes: tuple[int, ...]
    """The transformed ones among the axes of `shape`."""

    def _plan(
        self, shape: Integers, dtype: np.dtype[Any], axes: Integers | None, norm: Norm, workers: int | None
    ) -> None:
        self.shape, self.dtype = _lengths(shape), dtype
        rank = len(self.shape)
        self.axes = tuple(range(rank)) if axes is None else from_start(integers("axes", axes), rank)
        self._native = _native.Plan(
            self.shape,
            dtype.kind == "f",
            dtype.char in "dD",
            runtime_for(workers),
            axes=self.axes,
            norm="backward" if norm is None else str(norm),
        )
        self._again = partial(type(self), self.shape, dtype, axes=self.axes, norm=norm, workers=workers)  # type: ignore[call-arg]

    def forward(self, x: ArrayLike, out: Array | None = None) -> Array:
        """The spectrum of `x`."""
        result = self._native.run(x, out, False)
        return self._convert_and_run(x, out) if result is None else result

    def inverse(self, x: ArrayLike, out: Array | None = None) -> Array:
        """The samples whose spectrum is `x`."""
        result = self._native.run(x, out, True)
        return self._convert_and_run(x, out, True) if result is None else result


class Fft(Transform):
    """Complex transforms of a length or shape, along all its axes or some.

    >>> Fft(2).forward([1, 2])
    array([ 3.+0.j, -1.+0.j], dtype=complex64)
    """

    def __init__(
        self,
        shape: Integers,
        dtype: DTypeLike = np.complex64,
        *,
        axes: Integers | None = None,
        norm: Norm = None,
        workers: int | None = None,
    ) -> None:
        self._plan(shape, working_type(np.dtype(dtype), is_real=False), axes, norm, workers)


class RealFft(Transform):
    """Transforms of real samples. The axis that is named last has `n // 2 + 1` bins.

    >>> RealFft(4).inverse([4, 0, 0])
    array([1., 1., 1., 1.], dtype=float32)
    """

    def __init__(
        self,
        shape: Integers,
        dtype: DTypeLike = np.float32,
        *,
        axes: Integers | None = None,
        norm: Norm = None,
        workers: int | None = None,
    ) -> None:
        self._plan(shape, working_type(np.dtype(dtype), is_real=True), axes, norm, workers)

    def _spectrum(self) -> tuple[tuple[int, ...], np.dtype[Any]]:
        return halved(self.shape, self.axes[-1]), working_type(self.dtype, is_real=False)


def halved(shape: tuple[int, ...], axis: int) -> tuple[int, ...]:
    """The shape of a real signal's spectrum."""
    return (*shape[:axis], shape[axis] // 2 + 1, *shape[axis + 1 :])


class Filtering(Plan):
    def _plan(self, shape: Integers | None, gains: ArrayLike, is_real: bool, workers: int | None) -> Array:
        """Returns a copy of the gains."""
        gains = np.asarray(gains)
        gains = np.array(gains, working_type(gains.dtype, is_real=False), order="C")
        self.shape = _lengths(gains.shape if shape is None else shape)
        self.dtype = gains.real.dtype if is_real else gains.dtype
        bins = halved(self.shape, len(self.shape) - 1) if is_real and self.shape else self.shape
        if gains.shape != bins:
            raise ValueError(f"the gains must have the spectrum's shape {bins}, not {gains.shape}")
        self._native = _native.Plan(
            self.shape, is_real, gains.dtype.char == "D", runtime_for(workers), gains=gains
        )
        return gains

    def apply(self, x: ArrayLike, out: Array | None = None) -> Array:
        """`inverse(forward(x) * gains)`"""
        result = self._native.run(x, out, False)
        return self._convert_and_run(x, out) if result is None else result


class Filter(Filtering):
    """Multiplies complex arrays' spectra by `gains`, which set the shape and the precision.

    >>> Filter([1, 0]).apply([1, 3])
    array([2.+0.j, 2.+0.j])
    """

    def __init__(self, gains: ArrayLike, *, workers: int | None = None) -> None:
        self._again = partial(type(self), self._plan(None, gains, False, workers), workers=workers)


class RealFilter(Filtering):
    """The same for real arrays of `shape`, whose spectra are those of `RealFft`.

    >>> RealFilter(4, [0, 1, 1]).apply([11, 9, 12, 8])
    array([ 1., -1.,  2., -2.])
    """

    def __init__(self, shape: Integers, gains: ArrayLike, *, workers: int | None = None) -> None:
        copy = self._plan(shape, gains, True, workers)
        self._again = partial(type(self), self.shape, copy, workers=workers)
