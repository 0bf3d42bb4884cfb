"""From scipy.fft's arguments to a call of a cached plan."""

import operator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Array, Integers, Norm, deliver, forget_at_fork, from_start, integers, working_type
from ._plans import Fft, RealFft, Transform, halved


@dataclass(frozen=True, eq=False)
class Kind:
    """Which call of which plan a function is."""

    is_real: bool
    is_inverse: bool
    is_hermitian: bool = False
    """The other direction of a real transform: the conjugate spectrum, and the other direction's scaling."""


class Key(NamedTuple):
    """All that decides a plan. It leaves out a batch's leading axes."""

    is_real: bool
    shape: tuple[int, ...]
    dtype: str
    axes: tuple[int, ...]
    norm: Norm
    workers: int | None


@lru_cache(maxsize=32)
def plan_for(key: Key) -> Transform:
    plan = RealFft if key.is_real else Fft
    return plan(key.shape, key.dtype, axes=key.axes, norm=key.norm, workers=key.workers)


forget_at_fork(plan_for)

_MIRRORED: dict[Norm, Norm] = {None: "forward", "backward": "forward", "forward": "backward"}


@lru_cache(maxsize=1024)
def _settle(
    kind: Kind,
    shape: tuple[int, ...],
    dtype: np.dtype[Any],
    lengths: Integers | None,
    named: Integers | None,
    norm: Norm,
    workers: int | None,
) -> tuple[Key | None, tuple[int, ...], bool]:
    """The plan of a call, if it has an axis; the shape to cut or pad its input to; and whether the call
    is just the plan's."""
    rank, is_from_bins = len(shape), kind.is_real and kind.is_inverse
    wanted = None if lengths is None else integers("the shape", lengths)
    if named is None:
        named = range(-(rank if wanted is None else len(wanted)), 0)
    axes = from_start(integers("axes", named), rank)
    if wanted is not None and len(wanted) != len(axes):
        raise ValueError(f"the shape {wanted} and the axes {axes} must be equally long")
    if not axes:
        if kind.is_real:
            raise ValueError("a real transform needs at least one axis")
        return None, shape, False
    samples = list(shape)
    if wanted is None and is_from_bins:
        samples[axes[-1]] = 2 * (shape[axes[-1]] - 1)
        # As in scipy, a single bin is an error only to the functions of one axis.
        if shape[axes[-1]] == 1 and not isinstance(named, int):
            samples[axes[-1]] = 1
    for axis, length in zip(axes, wanted or (), strict=False):
        # Only in a sequence does -1 stand for the length that is there.
        samples[axis] = shape[axis] if length == -1 and isinstance(lengths, tuple) else length
    if any(samples[axis] < 1 for axis in axes):
        raise ValueError(f"invalid number of data points: {[samples[axis] for axis in axes]}")

    first, needed = min(axes), halved(tuple(samples), axes[-1]) if is_from_bins else tuple(samples)
    working = working_type(dtype, is_real=kind.is_real and not is_from_bins).char
    key = Key(
        kind.is_real,
        tuple(samples[first:]),
        working.lower() if kind.is_real else working,
        tuple(axis - first for axis in axes),
        _MIRRORED.get(norm, norm) if kind.is_hermitian else None if norm == "backward" else norm,
        workers,
    )
    return key, needed, needed == shape and 0 not in key.shape and not kind.is_hermitian


def resized(x: Array, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """`x`, cut or padded with zeros at the end of each axis. It is a view if it is only cut."""
    common = tuple(slice(min(old, new)) for old, new in zip(x.shape, shape, strict=True))
    if x[common].shape == shape:
        return x[common]
    padded = np.zeros(shape, dtype)
    padded[common] = x[common]
    return padded


def _of_nothing(kind: Kind, key: Key, shape: tuple[int, ...]) -> Array:
    """The result for an array that is empty along an axis after a transformed one. No plan has that shape."""
    samples = (*shape[: -len(key.shape)], *key.shape)
    if kind.is_real and not kind.is_inverse:
        return np.empty(halved(samples, len(samples) - len(key.shape) + key.axes[-1]), key.dtype.upper())
    return np.empty(samples, key.dtype)


def transform(
    kind: Kind,
    x: ArrayLike,
    lengths: int | tuple[int, ...] | None,
    axes: int | tuple[int, ...] | None,
    norm: Norm,
    workers: int | None,
    plan: object,
    out: Array | None,
) -> Array:
    if plan is not None:
        raise NotImplementedError("plan= is not taken; call a cellrt.Fft or cellrt.RealFft instead")
    x, workers = np.asarray(x), workers if workers is None else operator.index(workers)
    key, shape, is_plain = _settle(kind, x.shape, x.dtype, lengths, axes, norm, workers)
    if is_plain and (result := plan_for(key)._native.run(x, out, kind.is_inverse)) is not None:
        return result
    if key is None:
        return deliver(x, out)
    if 0 in key.shape:
        return deliver(_of_nothing(kind, key, x.shape), out)
    planned = plan_for(key)
    if shape != x.shape:
        x = resized(x, shape, np.dtype(key.dtype.upper() if kind.is_inverse else key.dtype))
    if kind.is_inverse:
        return planned.inverse(x.conj() if kind.is_hermitian else x, out)
    result = planned.forward(x, out)
    return np.conjugate(result, out=result) if kind.is_hermitian else result


def several(values: Integers | None, name: str) -> tuple[int, ...] | None:
    """The lengths or axes of a function of several dimensions, fit for `transform`."""
    return None if values is None else integers(name, values)
