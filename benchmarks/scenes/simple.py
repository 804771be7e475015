"""Spheres or one mesh, in the open."""

import math
from pathlib import Path

import numpy as np

from benchmarks.scenes.modelling import knot, rope
from benchmarks.scenes.staging import FLOOR, KNOT_CAMERA, NIGHT, sun_and_sky, wide
from gpurt.scene import Camera, ImageSky, Lambertian, Light, Quad, Scene, Sphere, Spheres
from gpurt.studio.loading import load_scene


def shiny_metal() -> Scene:
    """Four spheres under a gradient sky."""
    scene = load_scene("shiny-metal")
    return scene.replace(settings=scene.settings.replace(samples=256))


def cover() -> Scene:
    """The cover of *Ray Tracing in One Weekend*, with every fuzz at 0 since no peer has fuzzy metal."""
    scene = load_scene("cover")
    materials = {name: m.replace(fuzz=0.0) if m.type == "metal" else m for name, m in scene.materials.items()}
    return scene.replace(materials=materials, settings=wide(samples=64))


def million_spheres(count: int = 1_000_000) -> Scene:
    """A cloud of small matte spheres along a knot, in 16 colours."""
    rng = np.random.default_rng(1)
    along = rng.random(count)
    centers = knot(along) + rng.normal(scale=0.17, size=(count, 3))
    hue = np.floor(along[:, None] * 16) / 16 + [0, 1 / 3, 2 / 3]
    cloud = Spheres(
        centers=centers.astype(np.float32),
        radii=1.2 / count ** (1 / 3),
        colors=(0.5 + 0.3 * np.cos(math.tau * hue)).astype(np.float32),
    )
    return Scene(objects=[FLOOR, cloud], camera=KNOT_CAMERA, settings=wide(samples=32))


def million_triangles(count: int = 1_000_000) -> Scene:
    """One matte mesh on a floor."""
    return Scene(objects=[FLOOR, rope(count)], camera=KNOT_CAMERA, settings=wide(samples=64))


def sunlit_model(count: int = 100_000, sky: Path | None = None) -> Scene:
    """A matte mesh on a floor under an environment map: the file `sky`, or a generated sun in a blue sky."""
    environment = ImageSky(file=sky) if sky else ImageSky(pixels=sun_and_sky())
    return Scene(objects=[FLOOR, rope(count)], camera=KNOT_CAMERA, environment=environment, settings=wide(samples=64))


def glowing_particles(count: int = 10_000) -> Scene:
    """A spiral of small lights in four colours, drifting among matte balls at night."""
    rng = np.random.default_rng(2)
    glows = [(30, 9, 2), (18, 12, 4), (3, 9, 24), (8, 8, 8)]
    objects: list[Quad | Sphere | Spheres] = [FLOOR]
    for arm, radiance in enumerate(glows):
        reach = rng.uniform(1.6, 7, count // len(glows))
        turn = math.tau * arm / len(glows) + 0.6 * reach + rng.normal(scale=0.12, size=len(reach))
        centers = np.stack([reach * np.cos(turn), 0.05 + rng.gamma(2, 0.3, len(reach)), reach * np.sin(turn)], axis=1)
        radii = rng.choice([0.4, 0.6, 0.9, 1.2], len(reach)) / math.sqrt(count)
        objects.append(Spheres(centers=centers, radii=radii, material=Light(radiance=radiance)))
    for x, z, radius in [(0, 0, 1.2), (-3.2, 1.5, 0.7), (2.8, 2.2, 0.6), (2.5, -3, 0.9)]:
        objects.append(Sphere(center=(x, radius, z), radius=radius, material=Lambertian(albedo=0.7)))
    camera = Camera(look_from=(0, 5.5, 11), look_at=(0, 0.3, 0), vfov=32)
    return Scene(objects=objects, camera=camera, environment=NIGHT, settings=wide(samples=64))
