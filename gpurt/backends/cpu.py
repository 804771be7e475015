"""The `cpu` back end: the kernels compiled for the host, and called from a pool of threads."""

import ctypes
import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import Any

import numpy as np

from gpurt.backends import compiler
from gpurt.backends.device import Device, Tuning
from gpurt.common import host
from gpurt.errors import BackendError

TUNING = Tuning(
    node="HostNode",
    leaf_size=8,
    leaf_cost=1.2,
    primitive_cost=0.02,
    swept_clusters=2**14,
    split_effort=1.5,
    list_size=24,
    threads=1,
    first_launch=2**17,
    first_pass=2**24,
    small_job=2**26,
)
CACHE_LINE = 64


class _Items(ctypes.Structure):
    _fields_ = (("count", ctypes.c_int), ("grain", ctypes.c_int), ("taken", ctypes.POINTER(ctypes.c_long)))


class Cpu(Device):
    name = "cpu"

    def __init__(self, tuning: Tuning = TUNING) -> None:
        super().__init__(np, tuning)
        self.compiler = compiler.find_compiler()
        self.kernel("fold")  # a compiler that does not work fails here, where `auto` can still pass it over

    @property
    def description(self) -> str:  # type: ignore[override]
        threads = host.thread_count()
        return f"{host.cpu_name()}, {threads} thread{'s' * (threads > 1)}"

    def free_memory(self) -> int:
        return host.free_memory()

    def allocate(self, shape: tuple[int, ...], dtype: Any) -> np.ndarray:
        size = math.prod(shape) * np.dtype(dtype).itemsize
        roomy = np.empty(size + CACHE_LINE, np.uint8)
        start = -roomy.ctypes.data % CACHE_LINE
        return roomy[start : start + size].view(dtype).reshape(shape)

    def compile(self, source: str) -> Callable[[str], Any]:
        library = compiler.build(self.compiler, source, ())
        try:
            return ctypes.CDLL(str(library)).__getitem__
        except OSError as error:
            raise BackendError(f"{error}; delete that file, or set GPURT_CACHE_DIR to another folder") from error

    def launch(self, kernel: Any, count: int, grain: int, arguments: list[Any]) -> None:
        items = _Items(count, grain, ctypes.pointer(ctypes.c_long(0)))
        threads = 1 if count <= grain else min(host.thread_count(), math.ceil(count / grain))
        if threads == 1:
            kernel(items, *arguments)
            return
        calls, held = [], [items, *arguments]
        try:
            for _ in range(threads - 1):
                calls.append(_pool(os.getpid()).submit(lambda: kernel(*held)))
            kernel(*held)  # ctypes lets go of the interpreter's lock
        finally:  # even after Ctrl-C, no thread may outlive the arrays
            wait([call for call in calls if not call.cancel()])
            held.clear()  # a call that was not needed lingers in the queue, and would keep the arrays


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(max_workers=max(os.cpu_count() or 1, 8), thread_name_prefix="gpurt")
