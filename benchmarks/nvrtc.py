"""Compiles the kernels for a GPU as the `cuda` back end would, on a machine that need not have one."""

import re
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from cuda.bindings import nvrtc
from cuda.pathfinder import find_nvidia_binary_utility

from gpurt.backends import cuda, device

CUPY_OPTIONS = ("-ftz=true", "--device-as-default-execution-space")
"""What CuPy adds to a `RawKernel`'s options, apart from the architecture and its folders of headers."""

_USAGE = re.compile(
    r"Function properties for (\w+)\n[^\n]*?(\d+) bytes stack frame, (\d+) bytes spill stores, (\d+) bytes spill loads"
    r"(?:\n[^\n]*Used (\d+) registers(?:[^\n]* (\d+) bytes smem)?)?"
)


class Usage(NamedTuple):
    """What a thread needs. Stack and spills are in bytes, as is the shared memory of its block."""

    registers: int
    stack: int
    spills: int
    shared: int


@dataclass
class Build:
    cubin: bytes
    log: str
    seconds: float
    """Of processor time."""

    @property
    def usage(self) -> dict[str, Usage]:
        """Of each kernel, and of each function that is not inlined."""
        return {
            name: Usage(int(registers or 0), int(stack), int(stores) + int(loads), int(shared or 0))
            for name, stack, stores, loads, registers, shared in _USAGE.findall(self.log)
        }

    def instructions(self) -> list[str]:
        """The SASS opcodes, in order."""
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "kernels.cubin")).write_bytes(self.cubin)
            listing = subprocess.check_output([find_nvidia_binary_utility("nvdisasm"), "-c", path], text=True)
        return re.findall(r"/\*[0-9a-f]{4,}\*/\s+(?:@!?\w+\s+)?([A-Z][\w.]*)", listing)


def source_of(program: Path, features: str = "") -> str:
    """What the `cuda` back end gives to `RawKernel`."""
    return device.configured(program, cuda.TUNING, features)


def build(source: str, architecture: int) -> Build:
    """Raises `RuntimeError` with the compiler's log if the source does not compile."""
    words = [*cuda.OPTIONS, *CUPY_OPTIONS, f"-arch=sm_{architecture}", "--ptxas-options=-v"]
    if nvrtc.nvrtcVersion()[1:] >= (12, 9):
        words.append("--no-cache")  # beside a driver, a build from its cache would come with no log
    _, program = nvrtc.nvrtcCreateProgram(source.encode(), b"kernels.cu", 0, [], [])
    try:
        began = time.process_time()
        (status,) = nvrtc.nvrtcCompileProgram(program, len(words), [word.encode() for word in words])
        seconds, log = time.process_time() - began, _output(program, "ProgramLog").decode().rstrip("\0")
        if status != nvrtc.nvrtcResult.NVRTC_SUCCESS:
            raise RuntimeError(log)
        return Build(_output(program, "CUBIN"), log, seconds)
    finally:
        nvrtc.nvrtcDestroyProgram(program)


def _output(program: Any, what: str) -> bytes:
    output = bytearray(getattr(nvrtc, f"nvrtcGet{what}Size")(program)[1])
    getattr(nvrtc, f"nvrtcGet{what}")(program, output)
    return bytes(output)
