"""The scenes that are raced, each at the size and sample count of its race on a CPU.

They hold only the materials that the peers have too: matte, mirror, glass and lights.
"""

import inspect
from collections.abc import Callable
from pathlib import Path

from benchmarks.scenes import detailed, rooms, simple
from gpurt.readers import resolve
from gpurt.scene import Scene

SCENES: dict[str, Callable[..., Scene]] = {
    "shiny-metal": simple.shiny_metal,
    "cover": simple.cover,
    "million-spheres": simple.million_spheres,
    "million-triangles": simple.million_triangles,
    "sunlit-model": simple.sunlit_model,
    "glowing-particles": simple.glowing_particles,
    "cornell-room": rooms.cornell_room,
    "knot-room": rooms.knot_room,
    "window-room": rooms.window_room,
    "hall": rooms.hall,
    "fibers": detailed.fibers,
    "forest": detailed.forest,
    "textured-model": detailed.textured_model,
    "mixed-sizes": detailed.mixed_sizes,
}


def make(name: str, shrink: int = 1, sky: Path | None = None) -> Scene:
    """A scene with its files read. For quick trials, `shrink` squared divides its pixels and its primitives."""
    takes = inspect.signature(SCENES[name]).parameters
    keys = {"count": takes["count"].default // shrink**2} if "count" in takes else {}
    scene = resolve(SCENES[name](**keys, **({"sky": sky} if "sky" in takes else {})))
    return scene.replace(settings=scene.settings.override(width=scene.settings.width // shrink))
