"""The work that the `cuda` back end gives a GPU, counted on the emulator. These are counts, not timings.

python -m benchmarks.gpu_work [--tasks] [SCENE ...]
"""

import argparse
from collections.abc import Callable, Iterable
from dataclasses import replace
from unittest import mock

import numpy as np

import gpurt
from benchmarks import nvrtc, report, scenes
from benchmarks.measure import noise
from gpurt.backends import open_device
from gpurt.common import resources
from gpurt.common.arrays import to_host
from gpurt.rendering.executor import Batch
from gpurt.rendering.film import Film
from gpurt.rendering.passes import launches
from gpurt.rendering.pixels import pixel_order
from gpurt.scene.reading import bundled_scenes
from gpurt.studio.loading import find_scene
from tests.simgpu import clock, system
from tests.simgpu.cold import count_cold
from tests.simgpu.counts import Counts, counting

WIDTH, SAMPLES, WARP = 1280, 32, 32
WARPS = 512
PIXELS = 2**16

_SMALL = "width=64, samples=4"
_COMMAND = "from gpurt import cli; assert cli.run('render --backend cuda --width 64 {}'.split()) == 0"
_POINTS = """
import cupy, gpurt, numpy
host = numpy.random.default_rng(0).normal(size=({count}, 3)).astype(numpy.float32)
xyz, moved, heat = map(cupy.asarray, (host, host * 1.01, host[:, 0].copy()))
"""
_STUDIO = f"gpurt.render(gpurt.studio(xyz, color_by=heat), 'cuda', {_SMALL}).pixels()"
_MILLION = _POINTS.format(count=10**6)
_BUILD = "renderer = gpurt.Renderer(gpurt.Scene(objects=[gpurt.Spheres(centers=xyz, radii=0.01)]), 'cuda')"
_RENDER = f"renderer.render({_SMALL})"
TASKS = {
    "`gpurt render`": ("", _COMMAND.format("--samples 4")),
    "the studio on 20,000 points in CuPy arrays": (_POINTS.format(count=20_000), _STUDIO),
    "the studio on 300,000 points in CuPy arrays": (_POINTS.format(count=300_000), _STUDIO),
    "`gpurt render --noise 0.02`": ("", _COMMAND.format("--noise 0.02")),
    "packing and building a million spheres in CuPy arrays": (_MILLION, _BUILD),
    "`Renderer.update` of those spheres": (_MILLION + _BUILD, "renderer.update({0: moved})"),
    "a warm small `render`": (f"import gpurt; renderer = gpurt.Renderer('fuzzed-metal', 'cuda'); {_RENDER}", _RENDER),
}
"""Python that is not counted, and then Python that is."""


def load(name: str) -> gpurt.Scene:
    """A bundled scene goes before the race scene of the same name."""
    return scenes.make(name) if _is_raced(name) else gpurt.load_scene(name)


def _is_raced(name: str) -> bool:
    return name in scenes.SCENES and name not in bundled_scenes()


def scattered_warps(order: np.ndarray, count: int) -> np.ndarray:
    """The pixels of some whole warps of a launch: one, at random, from each of `count` bands of the picture."""
    warps = order[: len(order) // WARP * WARP].reshape(-1, WARP)
    bands, rng = np.array_split(warps[np.argsort(warps[:, 0])], min(count, len(warps))), np.random.default_rng(0)
    return np.concatenate([rng.choice(band) for band in bands])


class Counted:
    """A scene on the emulator, ready for a full-size picture. `pilot` is the work of getting it ready."""

    def __init__(self, scene: gpurt.Scene) -> None:
        self.device, renderer = open_device("cuda"), gpurt.Renderer(scene, "cuda")
        self.view, self.tracer = renderer.view(width=WIDTH, samples=SAMPLES), renderer.executor.tracer
        with self.device.working(), clock.stopped(), counting() as self.pilot:
            self.tracer.prepare(self.view)

    def work(self, warps: int) -> tuple[Counts, int]:
        """The render kernel's counts on part of the picture, and the paths that they are for."""
        device, settings = self.device, self.view.settings
        # A whole picture fills a GPU, so a thread takes all of its pixel's samples. So few pixels would be sliced.
        unsliced = mock.patch.object(device, "tuning", replace(device.tuning, threads=1))
        with device.working(), unsliced, clock.stopped():
            order = to_host(pixel_order(device, settings.width, settings.height))
            batch = Batch(self.view, device.upload(scattered_warps(order, warps)), range(SAMPLES))
            self.tracer.paths_per_launch = batch.paths
            with counting() as counts:
                paths = sum(launches(self.tracer, batch, Film.blank(device, settings)))
        return counts.kernel("render"), paths

    def pilot_per_path(self) -> float:
        """Its warp instructions, shared among the paths of the whole picture."""
        return self.pilot.warp_instructions / (WIDTH * self.view.settings.height * SAMPLES)

    def registers(self) -> int:
        """Of a thread of the render kernel, in SASS for an H100."""
        source = nvrtc.source_of(resources.folder("kernels") / "render.cu", self.tracer.features(self.view))
        return nvrtc.build(source, 90).usage["render"].registers


def render_work(scene: gpurt.Scene, warps: int = WARPS) -> tuple[Counts, int]:
    return Counted(scene).work(warps)


def variance(scene: gpurt.Scene, count: int = PIXELS) -> float:
    """The race's noise, squared, on random pixels of the counted picture. `cpu` takes the same samples as `cuda`."""
    device, renderer = open_device("cpu"), gpurt.Renderer(scene, "cpu")

    def means(seed: int) -> np.ndarray:
        view, tracer = renderer.view(width=WIDTH, samples=SAMPLES, seed=seed), renderer.executor.tracer
        film = Film.blank(device, view.settings)
        pixels = np.sort(np.random.default_rng(0).permutation(film.counts.size)[:count]).astype(np.int32)
        tracer.prepare(view)
        sum(launches(tracer, Batch(view, pixels, range(SAMPLES)), film))
        return film.take(device, pixels).totals[..., :3] / SAMPLES

    with device.working():
        return noise(means(0), means(1)) ** 2


def cold_start(name: str) -> Counts:
    """From a scene on the host to the bytes of a small picture."""
    source = name if _is_raced(name) else str(find_scene(name).absolute())
    setup = f"import gpurt; from benchmarks.gpu_work import load; scene = load({source!r})"
    return count_cold(f"gpurt.render(scene, 'cuda', {_SMALL}).pixels()", setup, timed=True)


_SPACES = ("global", "local", "shared")
PER_PATH = ["warp instructions", "lane instructions", "lanes active", *(f"{space} bytes loaded" for space in _SPACES)]
COST = ["registers", "pilot's warp instructions", "variance x 10^6", "warp instructions x variance x 10^3"]
OVERHEADS = ["compiles", "NVRTC's processor seconds", "launches", "waits", "read-backs"]


def per_path(work: Counts, paths: int) -> list[str]:
    loaded = (getattr(work, f"{space}_loaded") for space in _SPACES)
    others = (f"{count / paths:,.0f}" for count in (work.lane_instructions, *loaded))
    return [f"{work.warp_instructions / paths:,.1f}", next(others), f"{work.lanes_active:.0%}", *others]


def kernel_cells(scene: gpurt.Scene, warps: int) -> list[str]:
    """`PER_PATH`, then `COST`. The last is the work that a given noise level takes."""
    counted, spread = Counted(scene), variance(scene, PIXELS * warps // WARPS)
    (work, paths), pilot = counted.work(warps), counted.pilot_per_path()
    product = (work.warp_instructions / paths + pilot) * spread
    cost = [str(counted.registers()), f"{pilot:,.2f}", f"{spread * 1e6:,.1f}", f"{product * 1e3:,.2f}"]
    return [*per_path(work, paths), *cost]


def overheads(counts: Counts) -> list[str]:
    others = (f"{count:,}" for count in (counts.launches, counts.waits, counts.downloads))
    return [str(counts.compiles), f"{counts.compile_seconds:.1f}", *others]


def print_table(title: str, columns: list[str], names: Iterable[str], cells: Callable[[str], list[str]]) -> None:
    print(f"{title}\n\n{report.heading(columns)}", flush=True)
    for name in names:
        print(report.row(cells(name)), flush=True)
    print()


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scenes", nargs="*", metavar="SCENE", help="a bundled name, a race scene, or a file")
    parser.add_argument("--tasks", action="store_true", help="count common tasks; with no arguments, all is counted")
    parser.add_argument("--warps", type=int, default=WARPS, help="how many warps stand for the picture")
    arguments = parser.parse_args(argv)
    if arguments.warps < 1:
        parser.error("--warps must be at least 1")
    system.restart_on_emulator()

    if names := arguments.scenes or ([] if arguments.tasks else list(bundled_scenes())):
        print_table(
            f"The render kernel, for each path, at width {WIDTH} with {SAMPLES} samples a thread:",
            ["scene", *PER_PATH, *COST],
            names,
            lambda name: [f"`{name}`", *kernel_cells(load(name), arguments.warps)],
        )
        print_table(
            "A first small picture, with empty caches:",
            ["scene", *OVERHEADS],
            names,
            lambda name: [f"`{name}`", *overheads(cold_start(name))],
        )
    if arguments.tasks or not arguments.scenes:
        print_table(
            "Tasks, each in a new process with empty caches:",
            ["task", *OVERHEADS],
            TASKS,
            lambda name: [name, *overheads(count_cold(TASKS[name][1], TASKS[name][0], timed=True))],
        )


if __name__ == "__main__":
    try:
        main()
    except gpurt.GpurtError as error:
        raise SystemExit(f"error: {error}") from None
