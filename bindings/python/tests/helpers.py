"""What the tests share."""

import tracemalloc

import numpy as np


def noise(shape, dtype, seed=0):
    parts = 4 * np.random.default_rng(seed).standard_normal((2, *np.atleast_1d(shape)))
    kind = np.dtype(dtype).kind
    return (parts[0] + 1j * parts[1] if kind == "c" else parts[0] > 0 if kind == "b" else parts[0]).astype(
        dtype
    )


def assert_close(found, expected):
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    assert np.linalg.norm((found - expected).ravel()) <= 30 * np.finfo(found.dtype).eps * np.linalg.norm(
        expected.ravel()
    )


def layouts(x, writable=False):
    """The same values, lying in memory in every way."""
    yield x
    yield np.asfortranarray(x)
    yield np.flip(np.flip(x).copy())
    yield np.repeat(x, 2, axis=-1)[..., ::2]
    yield x.astype(x.dtype.newbyteorder())
    for padding in ("u1", "f4", "f8"):
        records = np.zeros(x.shape, [("padding", padding), ("value", x.dtype)])
        records["value"] = x
        yield records["value"]
    if not writable:
        yield np.broadcast_to(x[:1], x.shape)


def peak_bytes(call):
    """The most that numpy and Python had allocated at once."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak
