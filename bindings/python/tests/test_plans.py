"""Plans, convolution, products and timelines."""

import copy
import json
import pickle
from xml.etree import ElementTree

import numpy as np
import pytest
import scipy.fft
import scipy.signal
from helpers import assert_close, layouts, noise

import cellrt


@pytest.mark.parametrize(("real", "complex_"), ["fF", "dD"])
@pytest.mark.parametrize(
    "revive", [lambda plan: plan, copy.deepcopy, lambda plan: pickle.loads(pickle.dumps(plan))]
)
def test_plans_agree_with_scipy_in_any_layout_and_after_pickling(real, complex_, revive):
    x, z, gains = noise((3, 10, 15), real), noise((3, 10, 15), complex_), noise((10, 15), complex_, 1)
    fft = revive(cellrt.Fft((10, 15), complex_, axes=0, norm="ortho", workers=2))
    rfft = revive(cellrt.RealFft((10, 15), real, axes=(1, 0)))
    whole, half = revive(cellrt.Filter(gains)), revive(cellrt.RealFilter((10, 15), gains[:, :8]))
    for call, data, reference in [
        (fft.forward, z, lambda z: scipy.fft.fft(z, axis=1, norm="ortho")),
        (fft.inverse, x, lambda x: scipy.fft.ifft(x, axis=1, norm="ortho")),
        (rfft.forward, x, lambda x: scipy.fft.rfftn(x, axes=(2, 1))),
        (rfft.inverse, z[:, :6], lambda z: scipy.fft.irfftn(z, axes=(2, 1))),
        (whole.apply, z, lambda z: scipy.fft.ifft2(scipy.fft.fft2(z) * gains)),
        (half.apply, x, lambda x: scipy.fft.irfft2(scipy.fft.rfft2(x) * gains[:, :8], (10, 15))),
    ]:
        for view in layouts(data):
            assert_close(call(view), reference(view))
        expected, own = reference(data), data.copy()
        if (expected.shape, expected.dtype) == (own.shape, own.dtype):
            assert call(own, own) is own
            assert_close(own, expected)


def test_a_filter_keeps_its_own_gains():
    gains = np.ones(4, "F")
    plan = cellrt.Filter(gains)
    gains[:] = 0
    assert pickle.loads(pickle.dumps(plan)).apply([1, 2, 3, 4]).tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: cellrt.Fft(0), ValueError, "at least 1"),
        (lambda: cellrt.Fft(()), ValueError, "axes"),
        (lambda: cellrt.Fft((1 << 33, 1 << 33)), ValueError, "points"),
        (lambda: cellrt.Fft(1 << 70), ValueError, "length"),
        (lambda: cellrt.Fft(1 << 40), MemoryError, "no memory"),
        (lambda: cellrt.Fft(8, norm="none"), ValueError, "norm"),
        (lambda: cellrt.Fft(8).forward(np.ones(16, "F")), ValueError, r"end in \(8,\)"),
        (lambda: cellrt.RealFft(8, "F"), TypeError, "real"),
        (lambda: cellrt.RealFft(8).forward(np.ones(8, "F")), TypeError, "real"),
        (lambda: cellrt.RealFft(8).inverse(np.ones(8, "F")), ValueError, r"end in \(5,\)"),
        (lambda: cellrt.RealFilter(8, np.ones(8)), ValueError, r"\(5,\)"),
        (lambda: cellrt.matmul(np.ones((2, 3)), np.ones((2, 3))), ValueError, r"\(2, 3\)"),
        (lambda: cellrt.matmul(np.ones(3), np.ones(4)), ValueError, r"\(4,\)"),
        (lambda: cellrt.matmul([1j], [1]), TypeError, "real"),
        (lambda: cellrt.matmul(1, [1]), ValueError, "axis"),
        (lambda: cellrt.fftconvolve([1], [[1]]), ValueError, "axes"),
        (lambda: cellrt.fftconvolve([1], [1], "all"), ValueError, "mode"),
        (lambda: cellrt.fftconvolve(np.ones((2, 3)), np.ones((3, 2)), "valid"), ValueError, "fit"),
    ],
)
def test_a_bad_argument_is_named(call, error, cause):
    with pytest.raises(error, match=cause):
        call()


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
@pytest.mark.parametrize("types", ["ff", "dd", "Ff", "fD", "hh"])
@pytest.mark.parametrize(
    ("first", "second", "axes"),
    [
        (5000, 300, None),
        (40, 7, None),
        (9, 1, None),
        ((20, 31), (4, 5), None),
        ((20, 31), (1, 6), 1),
        ((20, 31), (4, 1), None),
        ((20, 31), (4, 31), 0),
        ((1, 9, 4), (3, 5, 1), [-2]),
    ],
)
def test_convolution_is_scipys(mode, types, first, second, axes):
    a, b = noise(first, types[0]), noise(second, types[1], 1)
    for x, y, workers in [(a, b, None), (b, np.flip(a), 2)]:
        found = cellrt.fftconvolve(x, y, mode, axes, workers=workers)
        # scipy would transform each in its own precision, and multiply integers by a single tap as integers.
        common = np.result_type(x, y, 1.0)
        assert_close(found, scipy.signal.fftconvolve(x.astype(common), y.astype(common), mode, axes))


def test_convolution_of_scalars_and_of_nothing():
    assert cellrt.fftconvolve(2, 3) == 6 and cellrt.fftconvolve([], [1]).shape == (0,)


@pytest.mark.parametrize("dtype", "fd")
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ((17, 5), (5, 13)),
        ((130, 200), (200, 150)),
        (9, 9),
        (9, (2, 9, 4)),
        ((3, 1, 4, 9), (2, 9, 5)),
        ((4, 9), 9),
    ],
)
def test_products_are_numpys_in_any_layout(dtype, first, second):
    for a, b in zip(layouts(noise(first, dtype)), reversed([*layouts(noise(second, dtype, 1))]), strict=True):
        assert_close(cellrt.matmul(a, b, workers=2), (a.astype("g") @ b.astype("g")).astype(dtype))


def test_a_product_may_be_empty_or_replace_a_factor():
    assert cellrt.matmul(np.ones((3, 0)), np.ones((0, 2))).tolist() == [[0, 0]] * 3
    assert cellrt.matmul(np.ones((0, 3)), np.ones((3, 2))).shape == (0, 2)
    assert type(cellrt.matmul([1, 2], [3, 4])) is np.float64
    a = noise((70, 70), "d")
    expected = a @ a.T
    assert cellrt.matmul(a, a.T, out=a) is a
    assert_close(a, expected)


def test_a_timeline_has_the_calls_of_its_block(tmp_path):
    x = noise((300, 1024), "F")
    with cellrt.timeline(tmp_path / "calls.json") as timeline:
        with pytest.raises(RuntimeError, match="already"), cellrt.timeline(tmp_path / "inner.json"):
            pass
        cellrt.fft.fft(x, workers=2)
    cellrt.matmul(x.real, x.real.T)
    names = {event["name"] for event in json.loads(timeline.path.read_text())["traceEvents"]}
    assert "transform" in names and "multiply" not in names and "compute" in timeline.summary
    with pytest.raises(KeyError), cellrt.timeline(tmp_path / "failed.svg"):
        cellrt.matmul(x.real, x.real.T)
        raise KeyError
    assert "multiply" in "".join(ElementTree.parse(tmp_path / "failed.svg").getroot().itertext())
    for path, error in [("picture.png", ValueError), ("absent/calls.json", FileNotFoundError)]:
        with pytest.raises(error), cellrt.timeline(tmp_path / path):
            pytest.fail("the block ran")
