"""scipy.fft's complex, real and Hermitian transforms, with its arguments and results, and `out=`.

This module is also a backend: `scipy.fft.set_backend(cellrt.fft)`. An input is never overwritten,
unless it is `out`. The last 32 plans are kept.
"""

import operator
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arguments import Array, Integers, Norm, is_long_double
from ._transform import Kind, plan_for, several, transform


class _OneAxis(Protocol):
    def __call__(
        self,
        x: ArrayLike,
        n: int | None = None,
        axis: int = -1,
        norm: Norm = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        *,
        plan: None = None,
        out: Array | None = None,
    ) -> Array: ...


class _SeveralAxes(Protocol):
    def __call__(
        self,
        x: ArrayLike,
        s: Integers | None = None,
        axes: Integers | None = ...,
        norm: Norm = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        *,
        plan: None = None,
        out: Array | None = None,
    ) -> Array: ...


_TRANSFORMS: dict[str, Any] = {}


def _family(name: str, kind: Kind, what: str) -> tuple[_OneAxis, _SeveralAxes, _SeveralAxes]:
    """The functions for one axis, two, and any number."""

    def one(
        x: ArrayLike,
        n: int | None = None,
        axis: int = -1,
        norm: Norm = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        *,
        plan: None = None,
        out: Array | None = None,
    ) -> Array:
        return transform(
            kind, x, n if n is None else operator.index(n), operator.index(axis), norm, workers, plan, out
        )

    def along(default: tuple[int, ...] | None) -> _SeveralAxes:
        def function(
            x: ArrayLike,
            s: Integers | None = None,
            axes: Integers | None = default,
            norm: Norm = None,
            overwrite_x: bool = False,
            workers: int | None = None,
            *,
            plan: None = None,
            out: Array | None = None,
        ) -> Array:
            named = default if axes is default else several(axes, "axes")
            return transform(kind, x, several(s, "the shape"), named, norm, workers, plan, out)

        return function

    family = one, along((-2, -1)), along(None)
    extents = {"": "one axis", "2": "two axes", "n": "any number of axes"}
    functions: tuple[Any, ...] = family
    for function, (suffix, extent) in zip(functions, extents.items(), strict=True):
        function.__name__ = function.__qualname__ = name + suffix
        function.__doc__ = f"{what} along {extent}, as `scipy.fft.{name}{suffix}`. It returns `out` if given."
        _TRANSFORMS[name + suffix] = function
    return family


fft, fft2, fftn = _family("fft", Kind(is_real=False, is_inverse=False), "The complex transform")
ifft, ifft2, ifftn = _family("ifft", Kind(is_real=False, is_inverse=True), "The inverse complex transform")
rfft, rfft2, rfftn = _family("rfft", Kind(is_real=True, is_inverse=False), "The spectrum of real samples")
irfft, irfft2, irfftn = _family(
    "irfft", Kind(is_real=True, is_inverse=True), "The real samples of a spectrum"
)
hfft, hfft2, hfftn = _family(
    "hfft", Kind(is_real=True, is_inverse=True, is_hermitian=True), "The real spectrum of a Hermitian signal"
)
ihfft, ihfft2, ihfftn = _family(
    "ihfft",
    Kind(is_real=True, is_inverse=False, is_hermitian=True),
    "The Hermitian signal of a real spectrum",
)

cache_clear = plan_for.cache_clear
cache_info = plan_for.cache_info


def next_fast_len(target: int, real: bool = False) -> int:
    """The next length from `target` up with no prime factor above 7, and an even one for `real` data."""
    target = operator.index(target)
    if not 0 <= target <= _native.MAX_LEN:
        raise ValueError(f"the length must be from 0 to 2**40, not {target}")
    return (
        2 * _native.next_fast_len((target + 1) // 2) if real and target > 1 else _native.next_fast_len(target)
    )


__ua_domain__ = "numpy.scipy.fft"


def __ua_function__(method: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Declines other transforms, long double, other libraries' arrays and precomputed plans."""
    from scipy.fft import get_workers

    function, x = _TRANSFORMS.get(method.__name__), args[0] if args else kwargs.get("x")
    is_foreign = not isinstance(x, np.ndarray | np.generic) and hasattr(x, "__dlpack__")
    if function is None or is_foreign or kwargs.get("plan") is not None:
        return NotImplemented
    x = np.asarray(x)
    if is_long_double(x.dtype):
        return NotImplemented
    kwargs = {name: value for name, value in kwargs.items() if name != "x"}
    if len(args) < 6 and kwargs.get("workers") is None:
        kwargs["workers"] = get_workers()
    return function(x, *args[1:], **kwargs)
