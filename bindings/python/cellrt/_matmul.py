"""The matrix product."""

import operator
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arguments import Array, deliver, forget_at_fork, packed, runtime_for, working_type


@lru_cache(maxsize=8)
def _multiplier(workers: int | None) -> _native.Multiplier:
    return _native.Multiplier(runtime_for(workers))


forget_at_fork(_multiplier)


def matmul(a: ArrayLike, b: ArrayLike, out: Array | None = None, *, workers: int | None = None) -> Array:
    """`a @ b` for real vectors, matrices and stacks of them, in any layout.

    The result is float32 if both are float16 or float32, and otherwise float64.

    >>> matmul([[1, 2], [3, 4]], [1, 10])
    array([21., 43.])
    """
    a, b, run = (
        np.asarray(a),
        np.asarray(b),
        _multiplier(workers if workers is None else operator.index(workers)).run,
    )
    if a.ndim == b.ndim == 2 and a.shape[1] == len(b) and a.dtype == b.dtype and a.dtype.char in "fd":
        c = np.empty((len(a), b.shape[1]), a.dtype) if out is None else out
        if run(a, b, c):
            return c
    if a.ndim == 0 or b.ndim == 0:
        raise ValueError("a factor must have at least one axis")
    dtype = np.result_type(*(working_type(x.dtype, is_real=True) for x in (a, b)))
    left, right = (np.require(x, dtype, "A") for x in (np.atleast_2d(a), b[:, None] if b.ndim == 1 else b))
    if left.shape[-1] != right.shape[-2]:
        raise ValueError(f"a matrix of shape {a.shape} cannot be multiplied by one of shape {b.shape}")
    batch = np.broadcast_shapes(left.shape[:-2], right.shape[:-2])
    left, right = (np.broadcast_to(x, batch + x.shape[-2:]) for x in (left, right))
    c = np.empty((*batch, left.shape[-2], right.shape[-1]), dtype)
    for i in np.ndindex(batch):
        is_done = run(left[i], right[i], c[i]) or run(packed(left[i], dtype), packed(right[i], dtype), c[i])
        assert is_done
    c = c.reshape(batch + a.shape[-2:-1] + (b.shape[-1:] if b.ndim > 1 else ()))
    return c[()] if out is None else deliver(c, out)
