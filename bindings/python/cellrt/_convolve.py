"""Linear convolution."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arguments import Array, Integers, from_start, integers, packed, runtime_for, working_type
from ._transform import resized
from .fft import next_fast_len


def fftconvolve(
    in1: ArrayLike,
    in2: ArrayLike,
    mode: Literal["full", "same", "valid"] = "full",
    axes: Integers | None = None,
    *,
    workers: int | None = None,
) -> Array:
    """As `scipy.signal.fftconvolve`: the convolution along `axes`, with the other axes broadcast.

    >>> fftconvolve([1, 2, 3], [1, 10], "valid")
    array([12., 23.])
    """
    a, b, runtime = np.asarray(in1), np.asarray(in2), runtime_for(workers)
    if mode not in ("full", "same", "valid"):
        raise ValueError(f'mode must be "full", "same" or "valid", not {mode!r}')
    if a.ndim != b.ndim:
        raise ValueError(f"the arrays must have equally many axes, but have {a.ndim} and {b.ndim}")
    is_real = "c" not in (a.dtype.kind, b.dtype.kind)
    dtype = np.result_type(*(working_type(x.dtype, is_real=is_real) for x in (a, b)))
    if a.ndim == 0 or a.size == 0 or b.size == 0:
        return np.asarray(a * b if a.ndim == 0 else [], dtype)
    named = range(a.ndim) if axes is None else from_start(integers("axes", axes), a.ndim)
    if not named:
        raise ValueError("axes must not be empty")
    # Along an axis where one array has a single element, convolving is broadcasting.
    along = [axis for axis in sorted(named) if min(a.shape[axis], b.shape[axis]) > 1]
    if mode == "valid" and len({a.shape[i] > b.shape[i] for i in along if a.shape[i] != b.shape[i]}) > 1:
        raise ValueError(f'in mode "valid" one array must fit in the other, unlike {a.shape} and {b.shape}')

    if not along:
        full = np.asarray(a, dtype) * np.asarray(b, dtype)
    elif a.ndim == 1 and runtime is None:
        full = _native.convolve(packed(a, dtype), packed(b, dtype))
    else:
        last = range(-len(along), 0)
        taps, signal = sorted((np.moveaxis(np.asarray(x, dtype), along, last) for x in (a, b)), key=np.size)
        full = np.moveaxis(_along_last(taps, signal, len(along), runtime), last, along)

    kept = list(a.shape if mode == "same" else full.shape)
    for axis in along if mode == "valid" else ():
        kept[axis] = abs(a.shape[axis] - b.shape[axis]) + 1
    starts = ((whole - part) // 2 for whole, part in zip(full.shape, kept, strict=True))
    return np.ascontiguousarray(full[tuple(slice(at, at + n) for at, n in zip(starts, kept, strict=True))])


def _along_last(taps: Array, signal: Array, rank: int, runtime: _native.Runtime | None) -> Array:
    """The whole convolution along the last `rank` axes. Each array of taps is one filter."""
    is_real, batches = taps.dtype.kind == "f", taps.shape[:-rank]
    lengths = [m + n - 1 for m, n in zip(taps.shape[-rank:], signal.shape[-rank:], strict=True)]
    shape = (*map(next_fast_len, lengths[:-1]), next_fast_len(lengths[-1], is_real))
    batch = np.broadcast_shapes(batches, signal.shape[:-rank])
    # Each convolved axis grows, so this is a new array.
    padded = resized(np.broadcast_to(signal, batch + signal.shape[-rank:]), batch + shape, taps.dtype)
    for index in np.ndindex(batches):
        plan = _native.Plan(
            shape, is_real, taps.dtype.char in "dD", runtime, taps=packed(taps[index], taps.dtype)
        )
        its = padded[tuple(slice(None) if n == 1 else i for i, n in zip(index, batches, strict=True))]
        work = packed(its, taps.dtype)
        its[...] = plan.run(work, work, False)
    return resized(padded, (*batch, *lengths), taps.dtype)
