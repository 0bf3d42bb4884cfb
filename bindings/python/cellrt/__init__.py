"""Fast FFTs, filters and matrix products for numpy arrays.

`cellrt.fft` has scipy.fft's functions and is a backend for it. Plans give the lowest latency.
"""

from . import fft
from ._convolve import fftconvolve
from ._matmul import matmul
from ._native import VERSION as __version__
from ._plans import Fft, Filter, RealFft, RealFilter
from ._timeline import Timeline, timeline

__all__ = [
    "Fft",
    "Filter",
    "RealFft",
    "RealFilter",
    "Timeline",
    "__version__",
    "fft",
    "fftconvolve",
    "matmul",
    "timeline",
]
