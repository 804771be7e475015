"""What compiling costs over many small jobs: varied models, rendered one after another with an empty cache.

    python -m benchmarks.compiles [FOLDER] [--emulator] [--width W] [--samples N]

The models are the .glb and .gltf files of a folder, or else generated ones. The `cpu` back end is timed, with reading
and packing in the whole. With `--emulator`, the compiles of `cuda` are counted instead, for tiny pictures.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

import gpurt
from benchmarks import report
from benchmarks.scenes.modelling import block, mesh, rope
from gpurt.backends.cpu import Cpu
from tests.simgpu.cold import count_cold

GENERATED = 19
_PIXELS = np.random.default_rng(0).random((8, 8, 3), np.float32)
TRAITS: dict[str, dict[str, Any]] = {
    "textured": {"albedo": gpurt.ImageTexture(pixels=_PIXELS)},
    "bumpy": {"normal": gpurt.ImageTexture(pixels=0.3 * _PIXELS + np.float32((0.35, 0.35, 0.7)))},
    "glowing": {"emission": (1, 0.5, 0.2)},
    "leafy": {"opacity": gpurt.Checker(even=0, odd=1), "cutoff": 0.5},
    "glass": {"transmission": 1, "roughness": 0.1, "absorption": (0.1, 0.4, 0.4)},
    "tiny": {},
    "painted": {},
    "copied": {},
}
"""What a generated model may be, and the keys that this gives its material."""


def model(*traits: str) -> gpurt.Scene:
    """A principled mesh in the studio, as a glTF file would give it."""
    shape = mesh([block((0, 0, 0), (1, 2, 3))], 1) if "tiny" in traits else rope(2000)
    if "painted" in traits:
        shape = shape.replace(colors=np.cos(np.asarray(shape.vertices)) ** 2)
    keys = {key: value for trait in traits for key, value in TRAITS[trait].items()}
    uvs = np.asarray(shape.vertices)[:, :2].copy()
    shape = shape.replace(smooth=True, uvs=uvs, material=gpurt.Principled(**keys))
    if "copied" not in traits:
        return gpurt.studio(shape)
    transforms = np.tile(np.eye(4), (30, 1, 1))
    transforms[:, [0, 2], 3] = 8 * np.indices((5, 6)).reshape(2, -1).T
    return gpurt.studio(gpurt.Instances(shape=shape, transforms=transforms))


def models(folder: str | None) -> dict[str, Callable[[], gpurt.Scene]]:
    if folder:
        files = sorted(path for path in Path(folder).rglob("*") if path.suffix.lower() in (".glb", ".gltf"))
        return {str(path.relative_to(folder)): partial(gpurt.load_scene, path) for path in files}
    random, mixtures = np.random.default_rng(0), dict[tuple[str, ...], None]()
    while len(mixtures) < GENERATED:
        mixtures[tuple(trait for trait in TRAITS if random.random() < 0.25)] = None
    return {", ".join(traits) or "plain": partial(model, *traits) for traits in mixtures}


def time_on_cpu(folder: str | None, width: int, samples: int) -> None:
    waits: list[float] = []

    def timed(device: Cpu, source: str, compile: Callable[..., Any] = Cpu.compile) -> Any:
        began = time.perf_counter()
        program = compile(device, source)
        waits.append(time.perf_counter() - began)
        return program

    print(f"{report.processor()}; {width} pixels wide, {samples} samples\n")
    print(report.heading(["model", "programs compiled", "compiling, s", "whole, s"]))
    wholes, compiling = [], 0
    with (
        tempfile.TemporaryDirectory() as cache,
        mock.patch.dict(os.environ, GPURT_CACHE_DIR=cache),
        mock.patch.object(Cpu, "compile", timed),
    ):
        for name, load in models(folder).items():
            began, before = time.perf_counter(), len(waits)
            gpurt.render(load(), "cpu", width=width, samples=samples).pixels()
            wholes.append(time.perf_counter() - began)
            compiling += bool(own := waits[before:])
            print(report.row([name, str(len(own)), f"{sum(own):.2f}", f"{wholes[-1]:.2f}"]), flush=True)
    print(report.row(["all", str(len(waits)), f"{sum(waits):.2f}", f"{sum(wholes):.2f}"]))
    print(f"\n{compiling} of {len(wholes)} models compile, for {sum(waits) / sum(wholes):.0%} of the time.")


def count_on_emulator(folder: str | None) -> None:
    setup = f"import gpurt; from benchmarks.compiles import models; loaders = models({folder!r}).values()"
    code = "for load in loaders: gpurt.render(load(), 'cuda', width=8, samples=1).pixels()"
    counts = count_cold(code, setup, timed=True)
    print(report.heading(["first kernel", "NVRTC's processor seconds"]))
    for name, seconds in [*counts.compiled, (f"all {counts.compiles}", counts.compile_seconds)]:
        print(report.row([name, f"{seconds:.2f}"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=os.path.abspath)
    parser.add_argument("--emulator", action="store_true")
    parser.add_argument("--width", type=int, default=640)
    parser.add_argument("--samples", type=int, default=64)
    options = parser.parse_args()
    if not models(options.folder):
        parser.error(f"{options.folder} has no .glb or .gltf file")
    if options.emulator:
        count_on_emulator(options.folder)
    else:
        time_on_cpu(options.folder, options.width, options.samples)


if __name__ == "__main__":
    main()
