"""Timelines of what the SPEs did."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from . import _native

_recording: dict[int, _native.Recorder] = {}


@dataclass
class Timeline:
    path: Path
    summary: str = ""
    """A table of where each SPE's time went, once the block has ended."""


@contextmanager
def timeline(path: str | PathLike[str]) -> Iterator[Timeline]:
    """Records the calls that this thread makes in the block, and then writes them to `path`.

    A name that ends in `.svg` gets a picture, and one in `.json` a trace for Perfetto. The file is written
    even if the block raises. A thread records one timeline at a time.
    """
    result = Timeline(Path(path).absolute())
    suffix = result.path.suffix.lower()
    if suffix not in (".json", ".svg"):
        raise ValueError(f"a timeline's name must end in .json or .svg, unlike {result.path.name}")
    thread = threading.get_ident()
    if thread in _recording:
        raise RuntimeError("this thread is recording a timeline already")
    # An unwritable file is found before the work, and an existing one keeps its contents until after it.
    result.path.open("ab").close()
    _recording[thread] = _native.Recorder()
    try:
        yield result
    finally:
        if threading.get_ident() != thread:
            raise RuntimeError("a timeline must end on the thread that began it")
        contents, result.summary = _recording.pop(thread).finish(suffix == ".svg")
        result.path.write_bytes(contents)
