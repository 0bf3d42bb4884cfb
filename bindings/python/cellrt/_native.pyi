from collections.abc import Sequence
from typing import Any, final

from numpy.typing import NDArray

__all__ = [
    "MAX_LEN",
    "VERSION",
    "Multiplier",
    "Plan",
    "Recorder",
    "Runtime",
    "convolve",
    "next_fast_len",
    "usable_cores",
]

MAX_LEN: int
VERSION: str

@final
class Runtime:
    def __new__(cls, spes: int) -> Runtime: ...

@final
class Plan:
    def __new__(
        cls,
        shape: Sequence[int],
        is_real: bool,
        is_double: bool,
        runtime: Runtime | None,
        *,
        axes: Sequence[int] | None = None,
        norm: str = "backward",
        gains: NDArray[Any] | None = None,
        taps: NDArray[Any] | None = None,
    ) -> Plan: ...
    def run(self, x: object, out: NDArray[Any] | None, is_inverse: bool, /) -> NDArray[Any] | None: ...

@final
class Multiplier:
    def __new__(cls, runtime: Runtime | None) -> Multiplier: ...
    def run(self, a: object, b: object, c: object) -> bool: ...

@final
class Recorder:
    def finish(self, is_svg: bool) -> tuple[bytes, str]: ...

def convolve(a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]: ...
def next_fast_len(len: int) -> int: ...
def usable_cores() -> int: ...
