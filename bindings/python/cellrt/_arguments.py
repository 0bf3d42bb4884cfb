"""What several functions accept: arrays, axes and workers."""

import operator
import os
from collections.abc import Iterable
from functools import cache
from typing import Any, Literal, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native

Array: TypeAlias = NDArray[Any]
Integers: TypeAlias = SupportsIndex | Iterable[SupportsIndex]
Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None


def is_long_double(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "fc" and np.finfo(dtype).bits > 64


def working_type(dtype: np.dtype[Any], *, is_real: bool) -> np.dtype[Any]:
    """The type to compute in: single precision for data in half or single, and otherwise double."""
    if is_long_double(dtype):
        raise TypeError(f"cellrt has single and double precision, but not {dtype}")
    if is_real and dtype.kind == "c":
        raise TypeError(f"the data must be real, not {dtype}")
    is_single = dtype.char in "efF"
    return np.dtype(("f" if is_single else "d") if is_real else ("F" if is_single else "D"))


def packed(x: ArrayLike, dtype: DTypeLike) -> Array:
    """`x` as the kernels can always take it, copied only if it is not so already."""
    return np.require(x, dtype, ["C", "A", "E"])


def deliver(result: Array, out: Array | None) -> Array:
    """Copies a result to an `out` that the kernels could not write."""
    if out is None:
        return result
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a numpy array, not {type(out).__name__}")
    if out.shape != result.shape:
        raise ValueError(f"out must have the shape {result.shape}, not {out.shape}")
    np.copyto(out, result)
    return out


def integers(name: str, values: Integers) -> tuple[int, ...]:
    """One integer or several, as a tuple."""
    try:
        return tuple(
            map(operator.index, values if isinstance(values, tuple) or np.iterable(values) else (values,))
        )
    except TypeError:
        raise ValueError(f"{name} must be an integer or a sequence of them, not {values!r}") from None


def from_start(axes: tuple[int, ...], rank: int) -> tuple[int, ...]:
    """Distinct axes of an array, counted from 0."""
    for axis in axes:
        if not -rank <= axis < rank:
            raise np.exceptions.AxisError(axis, rank)
    counted = tuple(axis % rank for axis in axes)
    if len(set(counted)) < len(counted):
        raise ValueError(f"the axes must be unique, and {axes} are not")
    return counted


def runtime_for(workers: int | None) -> _native.Runtime | None:
    """This process's runtime with that many SPEs, or as many as it has cores. One worker needs none."""
    count, cpus = 1 if workers is None else operator.index(workers), os.cpu_count() or 1
    if count == 0:
        raise ValueError("workers must not be zero")
    if count < -cpus:
        raise ValueError(f"workers value out of range: {count} is below {-cpus}")
    spes = 1 if count == 1 else min(count if count > 0 else cpus + 1 + count, _native.usable_cores())
    return _runtime(spes) if spes > 1 else None


_runtime = cache(_native.Runtime)


def forget_at_fork(cached: Any) -> None:
    """Has a forked child empty a cache that holds runtimes, whose threads stay with the parent."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=cached.cache_clear)


forget_at_fork(_runtime)
