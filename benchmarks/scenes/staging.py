"""The floor, camera, skies and picture size that scenes share."""

import math

import numpy as np

from gpurt.scene import Camera, Lambertian, Quad, Settings, UniformSky

FLOOR = Quad(corner=(-50, 0, 50), u=(100, 0, 0), v=(0, 0, -100), material=Lambertian(albedo=0.5))
KNOT_CAMERA = Camera(look_from=(3, 8, 10), look_at=(0, 1.3, 0), vfov=30)
NIGHT = UniformSky(color=0)


def wide(samples: int) -> Settings:
    return Settings(width=600, height=337, samples=samples)


def sun_and_sky(height: int = 512) -> np.ndarray:
    """A latitude-longitude map: a sun one degree wide and 35 degrees up, which outshines the rest of the sky."""
    latitude = math.pi * (0.5 - (np.arange(height)[:, None] + 0.5) / height)
    longitude = math.pi * ((np.arange(2 * height) + 0.5) / height - 1)
    sun_latitude, sun_longitude = math.radians(35), math.radians(-110)
    across = np.cos(latitude) * math.cos(sun_latitude) * np.cos(longitude - sun_longitude)
    from_sun = np.arccos(np.minimum(across + np.sin(latitude) * math.sin(sun_latitude), 1))[..., None]
    haze = np.exp(-4 * np.abs(latitude))[..., None]
    sky = (1 - haze) * [0.1, 0.2, 0.45] + haze * [0.45, 0.5, 0.55] + np.exp(-8 * from_sun) * [1.5, 1.3, 1.0]
    sun = (from_sun < math.radians(0.5)) * np.array([17_000, 15_000, 12_000])
    return np.where(latitude[..., None] > 0, sky + sun, 0.15).astype(np.float32)
