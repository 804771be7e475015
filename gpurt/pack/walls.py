"""Where a scene may have rooms, as far as boxes can tell. That spares most scenes any search for portals."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from gpurt.common.arrays import to_host
from gpurt.pack.kinds import Kind
from gpurt.pack.shapes import Shapes
from gpurt.pack.space import Space
from gpurt.scene.parts import Part

_WALLS = ("Quad", "Triangle", "Instance")
_FEWEST_PLANES = 3


class Walls:
    def __init__(self, space: Space, kinds: Mapping[Kind, Mapping[int, Part]], shapes: Mapping[Kind, Shapes]) -> None:
        self._space = space
        self._planes = sum(len(parts) for kind, parts in kinds.items() if kind.name == "Plane")
        self._kinds = [(shapes[kind].tree, parts) for kind, parts in kinds.items() if kind.name in _WALLS]

    def may_surround(self, point: Sequence[float]) -> bool:
        """For a point in the kernel's coordinates."""
        x, y, z = point
        is_boxed = any(a < x < d and b < y < e and c < z < f for a, b, c, d, e, f in self._boxes)
        return is_boxed or self._planes >= _FEWEST_PLANES

    @cached_property
    def _boxes(self) -> list[Sequence[float]]:
        """One around all shapes of each kind. A lone flat shape, such as a floor, needs none."""
        return [
            tree.bounds if tree else self._box_around([*parts.values()])
            for tree, parts in self._kinds
            if tree or sum(part.shape.count() for part in parts.values()) > 2
        ]

    def _box_around(self, few: list[Part]) -> list[float]:
        points = self._space.point(np.concatenate([part.place(to_host(part.shape.hull()[0].centers)) for part in few]))
        return [*points.min(axis=0).tolist(), *points.max(axis=0).tolist()]
