"""The direct CUDA port of the book, `port.cu`. With the option `on_host` it runs on one CPU core, as a check."""

import ctypes
import math
import os
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measure import Stopwatch
from benchmarks.plain import Options, PlainScene, Surface

NAME = "book port"
SOURCE = Path(__file__).with_name("port.cu")
OPTIONS = ("-std=c++17",)
_KINDS = ("lambertian", "metal", "dielectric", "light")
_SLOT_WORDS = 7
_BLOCK = 64
_STACK_BYTES = 8192  # the compiler cannot bound the recursion through the tree


class _Gpu:
    def __init__(self) -> None:
        import cupy

        self.xp, self.to_host = cupy, cupy.asnumpy
        self._module = cupy.RawModule(code=SOURCE.read_text(), options=OPTIONS)
        cupy.cuda.runtime.deviceSetLimit(cupy.cuda.runtime.cudaLimitStackSize, _STACK_BYTES)

    def launch(self, kernel: str, count: int, *arguments: Any) -> None:
        values = tuple(np.int32(value) if isinstance(value, int) else value for value in (count, *arguments))
        self._module.get_function(kernel)((count // _BLOCK + 1,), (_BLOCK,), values)
        self.xp.cuda.runtime.deviceSynchronize()


class _Host:
    def __init__(self) -> None:
        self.xp, self.to_host = np, np.asarray
        with tempfile.TemporaryDirectory() as folder:
            flags = [*OPTIONS, "-O2", "-shared", "-fPIC", "-x", "c++"]
            subprocess.run([os.environ.get("CXX", "c++"), *flags, SOURCE, "-o", f"{folder}/port.so"], check=True)
            self._library = ctypes.CDLL(f"{folder}/port.so")

    def launch(self, kernel: str, count: int, *arguments: Any) -> None:
        self._library[kernel](count, *(value if isinstance(value, int) else value.ctypes for value in arguments))


@cache
def _device(on_host: bool) -> _Gpu | _Host:
    return _Host() if on_host else _Gpu()


def render(scene: PlainScene, options: Options, seed: int, stopwatch: Stopwatch) -> tuple[np.ndarray, int]:
    if scene.rods or scene.copies or any(mesh.normals is not None or mesh.uvs is not None for mesh in scene.meshes):
        raise ValueError("the book has no cylinders, instances of meshes, smooth normals or textured triangles")
    device = _device(options["on_host"])
    xp, count = device.xp, scene.width * scene.height
    generators = xp.asarray(np.random.default_rng(seed).integers(2**32, size=(count, 6), dtype=np.uint32))
    with stopwatch():
        with stopwatch("build"):
            primitives = _primitives(scene)
            boxes, children, root = _tree(primitives)
            materials = xp.empty((len(primitives), _SLOT_WORDS), np.uint64)
            hittables = xp.empty((len(primitives) + len(boxes), _SLOT_WORDS), np.uint64)
            device.launch("make_primitives", len(primitives), xp.asarray(primitives), materials, hittables)
            device.launch("make_nodes", len(boxes), xp.asarray(boxes), xp.asarray(children), hittables)
        sky_map = np.empty(0, np.float32) if scene.sky_map is None else scene.sky_map
        view = (scene.width, scene.samples, scene.max_depth, xp.asarray(_camera(scene)))
        sky = (xp.asarray(sky_map), len(sky_map))
        pixels = xp.empty((scene.height, scene.width, 3), np.float32)
        with stopwatch("render"), stopwatch("kernel"):
            device.launch("render", count, *view, *sky, hittables, root, generators, pixels)
        return device.to_host(pixels), scene.samples


def _camera(scene: PlainScene) -> np.ndarray:
    lens = scene.lens
    right, up, forward = lens.axes
    step = 2 * math.tan(math.radians(lens.vfov) / 2) * lens.focus / scene.height
    top_left = lens.origin + lens.focus * forward + step * (scene.height * up - scene.width * right) / 2
    rows = [lens.origin, lens.radius * right, lens.radius * up, top_left, step * right, -step * up, *scene.gradient]
    return np.array(rows, np.float32)


def _primitives(scene: PlainScene) -> np.ndarray:
    """The rows of `struct Primitive`. A sphere has its centre as all three corners."""

    def rows(corners: np.ndarray, radii: Any, surface: Surface, colors: np.ndarray | None) -> np.ndarray:
        table = np.empty((len(corners), 15), np.float32)
        table[:, :9], table[:, 9], table[:, 10] = corners, radii, _KINDS.index(surface.kind)
        table[:, 11:14] = surface.color if colors is None else colors
        table[:, 14] = surface.ior if surface.kind == "dielectric" else surface.fuzz
        return table

    spheres = [rows(np.tile(balls.centers, 3), balls.radii, balls.surface, balls.colors) for balls in scene.balls]
    triangles = [rows(mesh.vertices[mesh.faces].reshape(-1, 9), 0, mesh.surface, None) for mesh in scene.meshes]
    return np.concatenate(spheres + triangles)


def _tree(primitives: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """The book's BVH, a level at a time: halve each run of primitives along its box's longest axis.

    Gives the nodes' boxes, their children's slots and the root's slot. Node i splits after place i.
    """
    count = len(primitives)
    corners, reach = primitives[:, :9].reshape(-1, 3, 3), primitives[:, 9:10] + 1e-4
    low, high = corners.min(axis=1) - reach, corners.max(axis=1) + reach
    boxes, children = np.empty((count - 1, 2, 3), np.float32), np.empty((count - 1, 2), np.int32)
    order, starts = np.arange(count), np.array([0])

    def slot(start: Any, end: Any) -> Any:
        return np.where(end - start == 1, order[start], count + (start + end) // 2 - 1)

    while len(starts) < count:
        sizes = np.diff(starts, append=count)
        least, most = np.minimum.reduceat(low, starts), np.maximum.reduceat(high, starts)
        keys = low[np.arange(count), np.repeat((most - least).argmax(axis=1), sizes)].astype(np.float64)
        moved = np.argsort(np.repeat(starts, sizes) * (2 * np.ptp(keys) + 1) + keys)
        order, low, high = order[moved], low.take(moved, axis=0), high.take(moved, axis=0)
        start, end = starts[sizes > 1], (starts + sizes)[sizes > 1]
        middle = (start + end) // 2
        boxes[middle - 1] = np.stack([least, most], axis=1)[sizes > 1]
        children[middle - 1] = np.stack([slot(start, middle), slot(middle, end)], axis=1)
        starts = np.sort(np.concatenate([starts, middle]))
    return boxes, children, int(slot(0, count))
