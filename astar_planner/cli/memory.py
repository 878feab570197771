"""Measuring this process's memory."""

import ctypes
import gc
import re
from pathlib import Path

_STATUS = Path("/proc/self/status")
_M_MMAP_THRESHOLD = -3  # from glibc's malloc.h


def resident_mb() -> float | None:
    """The memory that this process has written to and not freed. Needs Linux with glibc."""
    libc = ctypes.CDLL(None)
    if not (_STATUS.exists() and hasattr(libc, "malloc_trim")):
        return None
    gc.collect()
    # Otherwise one search would reuse, or have to wipe, the blocks that the last one freed.
    libc.mallopt(_M_MMAP_THRESHOLD, 128 * 1024)
    libc.malloc_trim(0)
    found = re.search(r"RssAnon:\s*(\d+) kB", _STATUS.read_text())
    return int(found[1]) * 1024 / 1e6 if found else None
