"""Memory that the notebook's process and the worker both map. Arrays cross here, because a pipe is slow."""

from __future__ import annotations

import mmap
import os
import tempfile

import numpy as np
from numpy.typing import NDArray

#: A larger array crosses in pieces.
WINDOW_BYTES = 4 << 20
#: Windows lets a temporary file be opened again only with this flag.
_SHARE_TEMPORARY = getattr(os, "O_TEMPORARY", 0)


def mapped(path: str) -> NDArray[np.uint8]:
    descriptor = os.open(path, os.O_RDWR | _SHARE_TEMPORARY)
    try:
        return np.frombuffer(mmap.mmap(descriptor, WINDOW_BYTES), np.uint8)
    finally:
        os.close(descriptor)


class Window:
    """The notebook's side."""

    def __init__(self) -> None:
        self._file = tempfile.NamedTemporaryFile(prefix="cs61cuda-", buffering=0)  # noqa: SIM115
        # Written out, so that a full disk is an error here and not a crash at the first copy.
        self._file.write(bytes(WINDOW_BYTES))
        self.path = self._file.name
        self.bytes = mapped(self.path)
