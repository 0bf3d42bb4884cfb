"""cellrt.fft, against scipy.fft."""

import inspect
import pickle
import subprocess
import sys

import numpy as np
import pytest
import scipy.fft
import scipy.signal
from helpers import assert_close, layouts, noise, peak_bytes

import cellrt

NAMES = [kind + rank for kind in ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"] for rank in ["", "2", "n"]]


def takes_real(name):
    return name.startswith(("rfft", "ihfft"))


@pytest.mark.parametrize("name", NAMES)
def test_the_signature_is_scipys_with_out(name):
    ours, theirs = (
        inspect.signature(getattr(it, name)).parameters.values() for it in (cellrt.fft, scipy.fft)
    )
    assert [(p.name, p.kind, p.default) for p in ours] == [
        *((p.name, p.kind, p.default) for p in theirs),
        ("out", inspect.Parameter.KEYWORD_ONLY, None),
    ]
    assert pickle.loads(pickle.dumps(getattr(cellrt.fft, name))) is getattr(cellrt.fft, name)


@pytest.mark.parametrize("name", NAMES)
def test_seeded_shapes_types_layouts_and_arguments(name):
    random = np.random.default_rng(NAMES.index(name))
    for _ in range(60):
        shape = tuple(random.choice([2, 3, 8, 15, 32, 37], random.integers(2, 4)))
        dtype = random.choice(list("efdh?" if takes_real(name) else "efdFFDDh?"))
        axes = random.permutation(len(shape))[: 2 if name[-1] == "2" else random.integers(1, len(shape) + 1)]
        axes = axes - len(shape) * random.integers(2)
        lengths = random.integers(1, 40, len(axes)) if random.integers(2) else None
        if name[-1] == "t":
            lengths, axes = None if lengths is None else lengths[0], axes[0]
        norm = [None, "backward", "ortho", "forward"][random.integers(4)]
        for x in layouts(noise(shape, dtype)):
            before = np.array(x, x.dtype.char)
            expected = getattr(scipy.fft, name)(before, lengths, axes, norm)
            found = getattr(cellrt.fft, name)(x, lengths, axes, norm)
            assert_close(found, expected)
            assert found.flags.c_contiguous and np.array_equal(x, before)
        for out in layouts(np.zeros_like(expected), writable=True):
            assert getattr(cellrt.fft, name)(x, lengths, axes, norm, out=out) is out
            assert_close(out.astype(expected.dtype), expected)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("shape", [(0, 4, 6), (4, 0, 6), (4, 6, 0)])
def test_an_empty_batch_gives_an_empty_result(name, shape):
    axes = [axis for axis in range(3) if shape[axis]]
    arguments = (np.zeros(shape, "f"), None, axes[0] if name[-1] == "t" else axes)
    assert_close(getattr(cellrt.fft, name)(*arguments), getattr(scipy.fft, name)(*arguments))


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("fft", {"n": 0}),
        ("fft", {"n": -1}),
        ("fft", {"n": 4.0}),
        ("fft", {"axis": 2}),
        ("fft", {"norm": "none"}),
        ("fft", {"workers": 0}),
        ("fft", {"plan": 1}),
        ("fft", {"x": []}),
        ("fft", {"x": 1.0}),
        ("fft", {"x": ["a"]}),
        ("rfft", {"x": [1j]}),
        ("irfft", {"x": [1j]}),
        ("fftn", {"axes": (0, -2)}),
        ("fftn", {"axes": (2,)}),
        ("fftn", {"s": (2, 2, 2)}),
        ("fftn", {"s": (2.0, 2)}),
        ("fftn", {"s": (2,), "axes": (0, 1)}),
        ("fft2", {"x": [1, 2]}),
        ("rfftn", {"axes": ()}),
    ],
)
def test_what_scipy_refuses_is_the_same_exception(name, arguments):
    arguments = {"x": np.ones((4, 4)), **arguments}
    with pytest.raises(Exception) as theirs:
        getattr(scipy.fft, name)(**arguments)
    with pytest.raises(theirs.type):
        getattr(cellrt.fft, name)(**arguments)


def test_special_arguments():
    x = noise((6, 5), "D")
    for name, arguments in [
        ("fftn", {"s": (-1, 8)}),
        ("fftn", {"s": 3}),
        ("ifftn", {"axes": ()}),
        ("irfftn", {"s": (4, -1)}),
    ]:
        assert_close(getattr(cellrt.fft, name)(x, **arguments), getattr(scipy.fft, name)(x, **arguments))
    with pytest.raises(MemoryError):
        cellrt.fft.fft(x, 1 << 40)
    with pytest.raises(TypeError, match="double precision"):
        cellrt.fft.fft(x.astype(np.clongdouble))
    assert [cellrt.fft.next_fast_len(43, real) for real in (False, True)] == [45, 48]
    assert cellrt.fft.next_fast_len(np.uint8(255), True) == 256
    assert_close(cellrt.fft.irfft2(x[:, :1], workers=np.array(2)), scipy.fft.irfft2(x[:, :1]))


def test_an_out_that_overlaps_the_input_or_does_not_fit():
    data = noise((5, 64), "F")
    for source, target in [(np.s_[:4], np.s_[:4]), (np.s_[:4], np.s_[1:]), (np.s_[3::-1], np.s_[:4])]:
        copy = data.copy()
        assert_close(cellrt.fft.fft(copy[source], out=copy[target]), scipy.fft.fft(data[source]))
    frozen = np.zeros_like(data)
    frozen.flags.writeable = False
    for out, cause in [
        (frozen, "read-only"),
        (data[:4], "shape"),
        (data.real.copy(), "cast"),
        ([0], "numpy"),
    ]:
        with pytest.raises((ValueError, TypeError), match=cause):
            cellrt.fft.fft(data, out=out)
    assert not frozen.any()


def test_no_complex_layout_is_copied():
    x, out = noise((256, 512), "F"), np.empty((256, 256), "F")
    for view in [x[:, :256], x[:, ::2], x[::-1, 256:], x[:, :256].T, np.broadcast_to(x[0, :256], out.shape)]:
        assert peak_bytes(lambda: cellrt.fft.fft2(view, out=out)) < out.nbytes / 10  # noqa: B023
    assert peak_bytes(lambda: cellrt.fft.fft2(out.astype(">c8"), out=out)) > out.nbytes


def test_the_cache_is_bounded_and_ignores_the_size_of_a_batch():
    cellrt.fft.cache_clear()
    for rows in range(1, 50):
        cellrt.fft.fft(np.ones((rows, 8)))
    assert cellrt.fft.cache_info().currsize == 1
    for n in range(1, 100):
        cellrt.fft.fft(np.ones(n))
    assert cellrt.fft.cache_info().currsize == 32


def test_the_backend_takes_its_transforms_and_declines_the_rest():
    x = noise((3, 100), "d")
    cellrt.fft.cache_clear()
    with scipy.fft.set_backend(cellrt.fft):
        scipy.fft.dct(x), scipy.fft.fft(x.astype(np.longdouble))
        assert cellrt.fft.cache_info().currsize == 0
        with scipy.fft.set_workers(2):
            assert_close(scipy.fft.rfft(x=x), cellrt.fft.rfft(x, workers=2))
        assert cellrt.fft.cache_info().currsize == 1
        assert_close(scipy.signal.fftconvolve(x[0], x[1]), np.convolve(x[0], x[1]))
        assert cellrt.fft.cache_info().currsize == 2


def test_the_global_backend_leaves_the_rest_to_a_registered_scipy():
    program = """
import cellrt, scipy.fft
scipy.fft.set_global_backend(cellrt.fft)
scipy.fft.register_backend("scipy")
scipy.fft.fft([1, 2]), scipy.fft.dct([1, 2])
assert cellrt.fft.cache_info().currsize == 1
"""
    subprocess.run([sys.executable, "-c", program], check=True)
