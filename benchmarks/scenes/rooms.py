"""Interiors, where most light has bounced."""

import numpy as np

from benchmarks.scenes.modelling import Triangles, beam, block, lathe, mesh, rope
from benchmarks.scenes.staging import NIGHT
from gpurt.scene import Box, Camera, GradientSky, Group, Lambertian, Light, Quad, Scene, Settings, Transform

Vector = tuple[float, float, float]
Color = Vector | float

WINDOW = Quad(corner=(-2.52, 0.9, -2.6), u=(0, 1.2, 0), v=(0, 0, 1))
"""The outer mouth of `window_room`'s window, facing the room."""


def cornell_room() -> Scene:
    """Two boxes in a room with a red wall, a green wall, an open front and a lamp in the ceiling."""
    white = Lambertian(albedo=0.73)
    across, up, out = (4, 0, 0), (0, 3, 0), (0, 0, 3)
    lamp = Light(radiance=(18, 15, 11), two_sided=False)
    objects = [
        Quad(corner=(-2, 0, -3), u=out, v=across, material=white),
        Quad(corner=(-2, 3, -3), u=across, v=out, material=white),
        Quad(corner=(-2, 0, -3), u=across, v=up, material=white),
        Quad(corner=(-2, 0, -3), u=up, v=out, material=Lambertian(albedo=(0.65, 0.05, 0.05))),
        Quad(corner=(2, 0, -3), u=out, v=up, material=Lambertian(albedo=(0.12, 0.45, 0.15))),
        Quad(corner=(-0.45, 2.99, -1.85), u=(0.9, 0, 0), v=(0, 0, 0.7), material=lamp),
        Box(transform=Transform(scale=(1, 1.9, 1), rotate=(0, 18, 0), translate=(-0.7, 0.94, -2)), material=white),
        Box(transform=Transform(rotate=(0, -18, 0), translate=(0.75, 0.49, -1)), material=white),
    ]
    camera = Camera(look_from=(0, 1.5, 4.1), look_at=(0, 1.5, 0), vfov=40)
    return Scene(
        objects=objects, camera=camera, environment=NIGHT, settings=Settings(width=400, height=300, samples=64)
    )


def knot_room(triangles: int = 5_000) -> Scene:
    """A knot on a plinth in a closed room, under a lamp in the ceiling."""
    lamp = Light(radiance=(17, 15, 12), two_sided=False)
    objects = [
        *_shell((-3, 0, -3), (3, 3.2, 4), floor=(0.45, 0.4, 0.35), left=(0.2, 0.35, 0.6), right=(0.7, 0.55, 0.2)),
        Quad(corner=(-0.6, 3.19, -0.9), u=(1.2, 0, 0), v=(0, 0, 1), material=lamp),
        Box(min=(-0.9, -0.1, -1.5), max=(0.9, 0.35, -0.5), material=Lambertian(albedo=0.7)),
        rope(triangles).replace(transform=Transform(scale=0.3, rotate=(90, 0, 30), translate=(0, 1.3, -1.42))),
    ]
    camera = Camera(look_from=(1.2, 1.7, 3.8), look_at=(0, 1.45, -1), vfov=50)
    settings = Settings(width=400, height=300, samples=32)
    return Scene(objects=objects, camera=camera, environment=NIGHT, settings=settings)


def window_room() -> Scene:
    """A furnished, closed room. All of its light comes from the sky, through a window of 1 x 1.2 m.

    The wall is thin, which is where a portal helps most: a deep reveal would be a second, bright source of light.
    """
    x, sill, near = WINDOW.corner
    top, far = sill + WINDOW.u[1], near + WINDOW.v[2]
    wall = [
        block((x, -0.1, -4.1), (-2.5, sill, 1.1)),
        block((x, top, -4.1), (-2.5, 2.8, 1.1)),
        block((x, sill, -4.1), (-2.5, top, near)),
        block((x, sill, far), (-2.5, top, 1.1)),
    ]
    shelves = [block((0.2, y, -3.99), (1.8, y + 0.04, -3.65)) for y in (0.1, 0.55, 1, 1.45, 1.9)]
    shelves += [block((x, 0, -3.99), (x + 0.04, 1.94, -3.65)) for x in (0.16, 1.8)]
    rng = np.random.default_rng(3)
    books = [
        block((x, y, -3.95), (x + 0.05, y + rng.uniform(0.22, 0.35), -3.72))
        for y in (0.59, 1.04, 1.49)
        for x in 0.22 + 0.06 * np.flatnonzero(rng.random(26) < 0.7)
    ]
    chair = [*_table((-1.3, -3.3), (-0.85, -2.85), 0.45), block((-1.3, 0.45, -3.3), (-0.85, 0.95, -3.26))]
    heights = np.linspace(0, 0.35, 16)
    vase = lathe(np.stack([0.07 + 0.04 * np.sin(16 * heights), heights], axis=1), 24, at=(-1.2, 0.75, -2.2))
    sofa = [block((1.55, 0, -3), (2.25, 0.42, -1)), block((2.25, 0, -3), (2.49, 0.9, -1))]
    objects = [
        *_shell((-2.51, 0, -4), (2.5, 2.7, 1), floor=(0.45, 0.32, 0.2), left=None, right=0.73),
        mesh(wall, 0.73),
        mesh([*_table((-1.8, -2.7), (-0.3, -1.8), 0.75), *chair, *shelves], (0.4, 0.24, 0.12)),
        mesh(books[::2], (0.55, 0.12, 0.1)),
        mesh([*books[1::2], vase], (0.15, 0.3, 0.5)),
        mesh(sofa, (0.2, 0.38, 0.3)),
    ]
    camera = Camera(look_from=(1.3, 1.5, 0.8), look_at=(-0.5, 1.15, -3), vfov=55)
    sky = GradientSky(bottom=(3, 3, 2), top=(22, 25, 32))
    return Scene(objects=objects, camera=camera, environment=sky, settings=Settings(width=400, height=300, samples=64))


def hall(bays: int = 12, bay: float = 4) -> Scene:
    """Columns, rafters and rails under the open sky, turned off the axes. No triangle is cut short."""
    length = bays * bay
    posts = [(x, -bay * row) for x in (-6, 6) for row in range(bays + 1)]
    columns = [beam((x, 0, z), (x, 8, z), 0.35, sides=32, taper=0.85) for x, z in posts]
    columns += [block((x - 0.5, y, z - 0.5), (x + 0.5, y + 0.3, z + 0.5)) for x, z in posts for y in (-0.01, 7.8)]
    timber = [beam((x, 8.3, 1), (x, 8.3, -length - 1), 0.3) for x in (-6, 6)]
    timber += [beam((-6, 8.3, z), (6, 8.3, z), 0.18) for z in -bay * np.arange(bays + 1)]
    rails = []
    for side in (-1, 1):
        timber += [beam((7.5 * side, 7.9, z), (0, 11.6, z), 0.09) for z in np.arange(0, -length - 0.1, -0.8)]
        timber += [
            beam((x * side, 11.75 - x / 2.03, 1), (x * side, 11.75 - x / 2.03, -length - 1), 0.05)
            for x in np.arange(0.3, 7.5, 0.6)
        ]
        for y in (0.35, 0.6, 0.85, 1.1, 4.35, 4.6, 4.85, 5.1):
            rails.append(beam((5.6 * side, y, 0), (5.6 * side, y, -length), 0.03, sides=12))
        timber += [block((x * side - 0.1, 3.95, -length), (x * side + 0.1, 4, 0)) for x in np.arange(5.6, 8, 0.24)]
    floor = Quad(corner=(-100, 0, 100), u=(200, 0, 0), v=(0, 0, -200), material=Lambertian(albedo=(0.55, 0.5, 0.45)))
    turned = Transform(rotate=(0, 38, 0))
    frame = [mesh(columns, (0.75, 0.72, 0.65)), mesh(timber, (0.5, 0.3, 0.16)), mesh(rails, (0.15, 0.2, 0.25))]
    look_from, look_at = np.array([[2, 1.8, -1.5], [-1.5, 4.6, -16]]) @ turned.as_matrix()[:3, :3].T
    return Scene(
        objects=[floor, Group(objects=frame, transform=turned)],
        camera=Camera(look_from=look_from, look_at=look_at, vfov=60),
        settings=Settings(width=400, height=300, samples=32),
    )


def _shell(low: Vector, high: Vector, floor: Color, left: Color | None, right: Color) -> list[Quad]:
    """The sides of a room, facing inwards. Those that are given no colour are white, and `None` leaves one out."""
    x, y, z = np.diag(np.subtract(high, low))
    sides = [(low, z, x, floor), (low, y, z, left), (low, x, y, 0.73)]
    sides += [(high, -x, -z, 0.73), (high, -z, -y, right), (high, -y, -x, 0.73)]
    return [
        Quad(corner=corner, u=u, v=v, material=Lambertian(albedo=albedo)) for corner, u, v, albedo in sides if albedo
    ]


def _table(low: tuple[float, float], high: tuple[float, float], height: float) -> list[Triangles]:
    """A top on four legs, between two corners on the floor."""
    feet = [(x, z) for x in (low[0] + 0.05, high[0] - 0.05) for z in (low[1] + 0.05, high[1] - 0.05)]
    top = block((low[0], height - 0.04, low[1]), (high[0], height, high[1]))
    return [top, *(beam((x, 0, z), (x, height - 0.02, z), 0.025, sides=8) for x, z in feet)]
