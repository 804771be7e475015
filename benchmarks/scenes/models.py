"""Data files as race scenes: in matte materials, upright on a floor, under the sky."""

from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.scenes.staging import FLOOR, wide
from gpurt.readers import resolve
from gpurt.scene import Camera, Group, ImageSky, ImageTexture, Lambertian, Scene, Transform
from gpurt.scene.bounds import Bounds
from gpurt.scene.framing import frame
from gpurt.scene.parts import Part, parts
from gpurt.studio.loading import load_scene

SIZE = 4
"""Of the model's longest side, since the floor and the peers' ray offsets suit sizes near 1."""


def model(file: Path, sky: Path | None = None) -> Scene:
    """Meshes keep their normals, colour images and instances, and molecules and points their spheres' colours."""
    staged = resolve(load_scene(file))
    shapes = [_matte(part) for part in parts(staged) if part.shape.type != "plane"]
    upright = Group(objects=shapes, transform=Transform(rotate=(-90 * staged.camera.up[2], 0, 0)))
    low, high = Bounds(Scene(objects=[upright])).aabb()
    scale, foot = SIZE / (high - low).max(), (low + high) / 2 * [1, 0, 1] + low * [0, 1, 0]
    placed = Group(objects=[upright], transform=Transform(scale=scale, translate=[0, 1e-3, 0] - scale * foot))
    settings = wide(samples=64)
    camera = frame(Scene(objects=[placed]), Camera(vfov=30), settings.width / settings.height)
    scene = Scene(objects=[FLOOR, placed], camera=camera, settings=settings)
    return scene.replace(environment=ImageSky(file=sky)) if sky else scene


def _matte(part: Part) -> Any:
    shape, albedo = part.innermost, getattr(part.material, "albedo", None)
    is_painted = isinstance(albedo, ImageTexture) and getattr(shape, "uvs", None) is not None
    if is_painted and (pixels := np.atleast_3d(albedo.pixels)).dtype == np.uint8 and pixels.shape[2] >= 3:
        albedo = ImageTexture(pixels=pixels[..., :3])
    elif not isinstance(albedo, tuple):
        albedo = 0.6
    if shape.type == "mesh":
        no_colors = dict.fromkeys(["colors", "coloring", "face_colors", "face_coloring"])
        has_normals = shape.normals is not None and bool(shape.normals.any(axis=1).all())
        shape = shape.replace(smooth=has_normals, material=None, **no_colors)
    if part.shape.type == "instances":
        shape = part.shape.replace(shape=shape, colors=None, coloring=None)
    return part._replace(shape=shape, material=Lambertian(albedo=albedo)).alone()
