"""A pytest plugin that runs scipy's own tests through our backend, with no fallback.

What the backend declines is skipped if it is a kind that we do not claim, and fails otherwise.
"""

import collections
import multiprocessing

import numpy as np
import pytest
import scipy.fft

import cellrt

calls = collections.Counter()


class Strict:
    __ua_domain__ = cellrt.fft.__ua_domain__

    @staticmethod
    def __ua_function__(method, args, kwargs):
        result = cellrt.fft.__ua_function__(method, args, kwargs)
        if result is NotImplemented:
            if "dct" in method.__name__ or "dst" in method.__name__:
                pytest.skip("cellrt has no DCT or DST")
            if np.asarray(args[0]).dtype.char in "gG":
                pytest.skip("cellrt has no long double")
        calls[method.__name__] += 1
        return result


def pytest_configure():
    scipy.fft.set_global_backend(Strict, only=True)


def pytest_collection_finish():
    # scipy's conftest picks a start method whose workers would not have the backend.
    multiprocessing.set_start_method("fork", force=True)


def pytest_sessionfinish(session):
    print(f"\n{calls.total()} calls of {len(calls)} functions went through cellrt")
    if len(calls) != 18:
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
