"""Much geometry, of kinds that are hard on a BVH or on memory."""

import math

import numpy as np

from benchmarks.scenes.modelling import Triangles, beam, block, lathe, mesh, sheet, unit
from benchmarks.scenes.staging import FLOOR, sun_and_sky, wide
from gpurt.scene import Camera, Cylinders, Group, ImageSky, ImageTexture, Instances, Mesh, Scene, Settings, Spheres


def fibers(count: int = 200_000) -> Scene:
    """A felt of straight fibres in three crossing, diagonal directions. Each is 200 times as long as it is wide."""
    rng = np.random.default_rng(4)
    family = rng.integers(3, size=count)
    along = unit(np.array([[1, 0.6, 1], [-1, 0.7, 0.8], [0.9, -0.8, -1]])[family] + rng.normal(0, 0.15, (count, 3)))
    middles = unit(rng.normal(size=(count, 3))) * rng.random((count, 1)) ** (1 / 3) * [4, 1.6, 4] + [0, 2, 0]
    radius = 1.35 / math.sqrt(count)
    felt = Cylinders(
        starts=(middles - 200 * radius * along).astype(np.float32),
        ends=(middles + 200 * radius * along).astype(np.float32),
        radii=radius,
        colors=np.array([[0.8, 0.35, 0.2], [0.8, 0.7, 0.45], [0.25, 0.45, 0.7]], np.float32)[family],
    )
    camera = Camera(look_from=(3, 7, 11), look_at=(0, 1.7, 0), vfov=30)
    return Scene(objects=[FLOOR, felt], camera=camera, settings=Settings(width=320, height=180, samples=16))


def forest(count: int = 4_000) -> Scene:
    """Copies of three trees of about 6,000 triangles, each turned and scaled, on hills in the sun."""
    rng = np.random.default_rng(5)
    reach = 2.2 * math.sqrt(count)

    def on_hills(x: np.ndarray, z: np.ndarray) -> np.ndarray:
        return np.stack([x, 5 * np.sin(x / 23) * np.cos(z / 31) + 2 * np.sin((x + z) / 13), z], axis=-1)

    grid = np.linspace(-reach, reach, 100)
    objects: list[Mesh | Instances] = [mesh([sheet(on_hills(*np.meshgrid(grid, grid)))], (0.3, 0.27, 0.14))]
    for foliage in [(0.12, 0.35, 0.08), (0.3, 0.45, 0.1), (0.6, 0.35, 0.08)]:
        copies = count // 3
        turn, size = rng.uniform(0, math.tau, copies), rng.uniform(0.7, 1.3, copies)
        transforms = np.tile(np.eye(4), (copies, 1, 1))
        transforms[:, 0, 0] = transforms[:, 2, 2] = np.cos(turn)
        transforms[:, 0, 2], transforms[:, 2, 0] = np.sin(turn), -np.sin(turn)
        transforms[:, :3, :3] *= size[:, None, None]
        transforms[:, :3, 3] = on_hills(*rng.uniform(-reach, reach, (2, copies)))
        objects.append(Instances(shape=_tree(rng, foliage), transforms=transforms))
    camera = Camera(look_from=(0, 24, 0.8 * reach), look_at=(0, 0, 0.8 * reach - 55), vfov=40)
    settings = Settings(width=400, height=225, samples=16)
    return Scene(objects=objects, camera=camera, environment=ImageSky(pixels=sun_and_sky()), settings=settings)


def textured_model(count: int = 500_000) -> Scene:
    """A fluted, hammered urn with smooth normals and a painted image of 2048 x 2048 texels."""
    rows = round(math.sqrt(count / 2))
    v, u = np.meshgrid(*[np.linspace(0, 1, rows + 1)] * 2, indexing="ij")

    def surface(u: np.ndarray, v: np.ndarray) -> np.ndarray:
        turn = math.tau * u
        radius = 1.25 + 0.75 * np.sin(6.2 * v - 0.7)
        radius *= 1 + 0.04 * np.cos(18 * turn + 14 * v) + 0.004 * np.sin(70 * turn) * np.sin(150 * v)
        return np.stack([radius * np.cos(turn), 3.4 * v - 0.01, radius * np.sin(turn)], axis=-1)

    points = surface(u, v)
    normals = unit(np.cross(surface(u, v + 1e-6) - points, surface(u + 1e-6, v) - points))
    urn = mesh(
        [sheet(points)],
        ImageTexture(pixels=_glaze(2048)),
        normals=normals.reshape(-1, 3).astype(np.float32),
        uvs=np.stack([u, v], axis=-1).reshape(-1, 2).astype(np.float32),
    )
    camera = Camera(look_from=(2, 4.6, 6.5), look_at=(0, 1.55, 0), vfov=34)
    return Scene(objects=[FLOOR, urn], camera=camera, settings=Settings(width=480, height=400, samples=64))


def mixed_sizes(count: int = 200_000) -> Scene:
    """Grit and boulders from 1 mm to 2 m around a finely meshed pot, among walls and towers on a plain of 2 km."""
    rng = np.random.default_rng(6)

    def scattered(count: int) -> tuple[np.ndarray, np.ndarray]:
        """Sizes by a power law, and places on the ground. Larger things lie farther out."""
        sizes = np.minimum(0.001 * rng.random(count) ** -0.7, 2)
        reach, turn = 0.25 + 8 * sizes + sizes**0.6 * rng.gamma(2, 28, count), rng.uniform(0, math.tau, count)
        return sizes, np.stack([reach * np.cos(turn), 0.7 * sizes, reach * np.sin(turn)], axis=1)

    radii, centers = scattered(count // 2)
    earths = np.array([[0.7, 0.6, 0.45], [0.55, 0.25, 0.15], [0.3, 0.33, 0.38]], np.float32)
    pebbles = Spheres(centers=centers, radii=radii, colors=earths[rng.integers(3, size=len(radii))])
    sizes, places = scattered(count // 8)
    corners = places[:, None] + 1.5 * sizes[:, None, None] * unit(rng.normal(size=(len(sizes), 4, 3)))
    faces = 4 * np.arange(len(sizes))[:, None, None] + [[0, 1, 2], [0, 3, 1], [1, 3, 2], [2, 3, 0]]
    heights = np.linspace(0, 0.4, round(math.sqrt(count / 4)))
    pot = lathe(
        np.stack([0.12 + 0.06 * np.sin(14 * heights) + 0.002 * np.sin(300 * heights), heights], 1), len(heights)
    )
    plots = rng.uniform((-150, 8, -400), (150, 45, -120), (40, 3))
    towers = [block((x - 7, -1, z - 7), (x + 7, height, z + 7)) for x, height, z in plots]
    walls = [beam((-30, 0, 4), (3, 0, -22), 1.6), beam((30, 0, -2), (7, 0, -25), 2.2)]
    objects = [
        FLOOR.replace(corner=(-1000, 0, 1000), u=(2000, 0, 0), v=(0, 0, -2000)),
        pebbles,
        mesh([(corners.reshape(-1, 3), faces.reshape(-1, 3))], (0.35, 0.4, 0.3)),
        mesh([pot], (0.15, 0.35, 0.6)),
        mesh([*towers, *walls], (0.7, 0.66, 0.6)),
    ]
    camera = Camera(look_from=(0.3, 0.5, 1.5), look_at=(0, 0.2, 0), vfov=42)
    return Scene(objects=objects, camera=camera, settings=wide(samples=32))


def _tree(rng: np.random.Generator, foliage: tuple[float, float, float]) -> Group:
    """A trunk, 40 boughs, and a cloud of leaves around the outer part of each bough."""
    forks = np.outer(rng.uniform(2, 6.5, 40), [0, 1, 0])
    tips = forks + unit(rng.normal(size=(40, 3)) * [1, 0.3, 1] + [0, 0.6, 0]) * (3.2 - 0.3 * forks[:, 1:2])
    wood = [beam((0, -0.5, 0), (0, 7, 0), 0.2, sides=10, taper=0.2)]
    wood += [beam(fork, tip, 0.05, sides=5, taper=0.3) for fork, tip in zip(forks, tips, strict=True)]
    stalks = forks + rng.uniform(0.5, 1, (140, 40, 1)) * (tips - forks) + rng.normal(0, 0.22, (140, 40, 3))
    corners = (stalks.reshape(-1, 1, 3) + 0.13 * unit(rng.normal(size=(140 * 40, 3, 3)))).reshape(-1, 3)
    leaves: Triangles = corners, np.arange(len(corners)).reshape(-1, 3)
    return Group(objects=[mesh(wood, (0.25, 0.17, 0.1)), mesh([leaves], foliage)])


def _glaze(size: int) -> np.ndarray:
    """Blue scrolls and ochre bands on speckled white, as sRGB bytes."""
    v, u = math.tau * np.mgrid[:size, :size].astype(np.float32) / size
    scrolls = np.sin(12 * u + 3 * np.sin(9 * v)) * np.sin(10 * v + 2 * np.sin(18 * u)) + 0.3 * np.sin(60 * u + 45 * v)
    paint = np.where(np.cos(4 * v) > 0.93, 2, scrolls > 0.25)
    speckles = np.random.default_rng(7).integers(20, size=(size, size, 1), dtype=np.uint8)
    return np.array([[215, 210, 195], [30, 65, 140], [190, 125, 45]], np.uint8)[paint] + speckles
