"""The `numpy` back end's processor, and the kernels that it can run: those that work on pictures and plain arrays.

Each has the name and the parameters of one in `kernels/`, and tests hold the two to the same results. They need no
compiler, so they also serve whatever is on the host outside a `cpu` render. `gpurt.oracle` does the tracing.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from gpurt.backends.device import Processor, Tuning
from gpurt.backends.reference import adaptive, arrays, denoise, film
from gpurt.common import host

KERNELS: dict[str, Callable[..., None]] = {
    name: function
    for module in (adaptive, arrays, denoise, film)
    for name, function in vars(module).items()
    if name in module.__all__
}


class Numpy(Processor):
    name = "numpy"
    description = f"NumPy {np.__version__}"

    def __init__(self) -> None:
        super().__init__(np, Tuning("", 0, 0, 0, 0, 0, 0, threads=1, first_launch=2**14, first_pass=2**20))

    def run(self, kernel: str, count: int, /, grain: int = 0, **arguments: Any) -> None:
        KERNELS[kernel](**arguments)

    def free_memory(self) -> int:
        return host.free_memory()
