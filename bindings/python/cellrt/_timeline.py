"""Timelines of what the SPEs did."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from . import _native


@dataclass
class Timeline:
    path: Path
    summary: str = ""
    """A table of where each SPE's time went, once the block has ended."""


@contextmanager
def timeline(path: str | PathLike[str]) -> Iterator[Timeline]:
    """Records the calls that this thread makes in the block, and then writes them to `path`.

    A name that ends in `.svg` gets a picture, and one in `.json` a trace for Perfetto. The file is written
    even if the block raises.
    """
    result = Timeline(Path(path).absolute())
    suffix = result.path.suffix.lower()
    if suffix not in (".json", ".svg"):
        raise ValueError(f"a timeline's name must end in .json or .svg, unlike {result.path.name}")
    # An unwritable file is found before the work, and an existing one keeps its contents until after it.
    result.path.open("ab").close()
    recorder = _native.Recorder()
    try:
        yield result
    finally:
        contents, result.summary = recorder.finish(suffix == ".svg")
        result.path.write_bytes(contents)
