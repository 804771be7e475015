"""Closed rooms that the sky lights through holes."""

from itertools import pairwise, product

import numpy as np

import gpurt as g

SIZE = (5, 2.8, 4)
WINDOW = (0, 0, (1, 2.2), (1.5, 2.5))
"""A hole: its wall's axis, 0 for the low wall or 1 for the high, and its extent along each of the other two axes."""
GROUND = g.Plane(point=(0, -0.5, 0), material=g.Lambertian(albedo=0.35))
TABLE = g.Box(min=(1.5, 0.01, 1), max=(2.5, 0.8, 1.8), material=g.Lambertian(albedo=(0.6, 0.3, 0.2)))
CAMERA = g.Camera(look_from=(4.5, 1.5, 3.7), look_at=(1, 1.1, 0.5), vfov=60)
SETTINGS = g.Settings(width=16, height=12, samples=64)


def walls(holes, thickness):
    for axis, side in product(range(3), range(2)):
        others, own = [i for i in range(3) if i != axis], [hole[2:] for hole in holes if hole[:2] == (axis, side)]
        cuts = [
            pairwise(sorted({-thickness, SIZE[other] + thickness, *(end for hole in own for end in hole[i])}))
            for i, other in enumerate(others)
        ]
        for piece in product(*cuts):
            if any(all(a <= c < b for (a, b), (c, _) in zip(hole, piece, strict=True)) for hole in own):
                continue
            extents = np.zeros((3, 2))
            extents[others], extents[axis] = piece, np.add((-thickness, 0), side * (SIZE[axis] + thickness))
            low, high = extents.T
            u, v = np.diag(high - low)[others]
            yield g.Box(min=low, max=high) if thickness else g.Quad(corner=low, u=u, v=v)


def room(*extra, holes=(WINDOW,), thickness=0, transform=None, **keys):
    """The transform moves the camera too."""
    shell = g.Group(objects=[*walls(holes, thickness), TABLE, *extra], material=g.Lambertian(albedo=0.7))
    matrix = np.eye(4) if transform is None else transform.as_matrix()
    places = {key: (matrix @ [*getattr(CAMERA, key), 1])[:3] for key in ("look_from", "look_at")}
    keys = {"environment": g.GradientSky(bottom=10, top=(5, 7, 10)), "settings": SETTINGS} | keys
    return g.Scene(objects=[shell.replace(transform=transform)], camera=CAMERA.replace(**places), **keys)
