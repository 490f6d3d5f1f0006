"""Refusing work that cannot fit in memory, since the system would end it without a word."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from fairctl.base.errors import require

CURE = "Use fewer columns, a sample of the rows, or a larger machine."
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def require_memory(needed: float, what: str) -> None:
    most = _most_bytes()
    require(needed <= most, f"{what} would take {needed / 1e9:.3g} GB of memory, and there is {most / 1e9:.3g}. {CURE}")


@cache
def reuse_large_buffers() -> None:
    """glibc gets fresh pages for every buffer of megabytes, which costs more than reading a file into it. Once a larger
    one has been freed, it keeps and reuses them."""
    bytes(30 * 2**20)


@cache
def _most_bytes() -> float:
    """The least of the machine's memory, the container's limit and the shell's."""
    known = [float("inf")]
    with suppress(AttributeError, ImportError, ValueError):
        import resource

        known.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
        known += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            known.append(int(Path(path).read_text()))
    return min(limit for limit in known if limit > 0)
