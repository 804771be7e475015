"""Instances: one prototype with a tree of its own, and a `Placement` for each copy."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from gpurt.backends.device import Device
from gpurt.common.arrays import Array, to_host
from gpurt.pack.bulk import columns, numbers
from gpurt.pack.join import subtrees_of
from gpurt.pack.kinds import VOLUME, Kind
from gpurt.pack.rows import box_sides, kind_of, rows_of
from gpurt.pack.shapes import Shapes, pack_shapes
from gpurt.pack.space import Space, fit_space
from gpurt.scene import Box, Mesh
from gpurt.scene.parts import GREY, Part
from gpurt.scene.transform import matrix_of


class Prototype(NamedTuple):
    part: Part
    """The shared shape under its own transform."""
    space: Space
    """Its own coordinates, so that it keeps its precision wherever its copies go."""
    low: np.ndarray
    high: np.ndarray
    shapes: Shapes

    @property
    def fields(self) -> dict[str, Any]:
        """Of the kernel's `Prototype`."""
        own = self.shapes.fields(0)
        return {key: own[key] for key in ("nodes", "rows", "originals", "tags")} | {
            "kind": kind_of(self.part.shape).number
        }

    @property
    def matrix(self) -> np.ndarray:
        """From the shape's coordinates to its own."""
        return self.space.after(self.part.matrix)


def shared_form(shape: Any) -> Any:
    """What is packed for the copies of a shape. A box is a mesh, which stays watertight under any transform."""
    return _box_mesh(shape) if shape.type == "box" else shape


def pack_prototype(device: Device, instances: Part) -> Prototype:
    shape = instances.shape.shape
    part = Part(instances.object, shared_form(shape), GREY, matrix_of(shape), None, False)
    space, kind = fit_space([part]), kind_of(part.shape)
    rows = rows_of(device, space, [part])
    shapes = pack_shapes(device, kind, rows, [0], [len(rows)], shared=True)
    assert shapes.tree
    boxes, _ = subtrees_of(device, shapes.tree.nodes, 1)
    return Prototype(part, space, boxes[:, :3].min(axis=0), boxes[:, 3:].max(axis=0), shapes)


def is_shared(kind: Kind) -> bool:
    """Planes have no box to enter by, and volumes have a tree apart. Each is smaller than a `Placement` anyway."""
    return kind.bounded and kind != VOLUME


def with_copies_apart(parts: Sequence[Part]) -> Iterator[Part]:
    """The parts, with one for each copy of a shape that is not shared."""
    for part in parts:
        if part.shape.type != "instances" or is_shared(kind_of(part.shape.shape)):
            yield part
            continue
        matrices = to_host(part.shape.transforms).astype(np.float64)
        if (inner := matrix_of(part.shape.shape)) is not None:
            matrices = matrices @ inner
        for index, matrix in enumerate(matrices if part.matrix is None else part.matrix @ matrices):
            yield part._replace(shape=part.shape.shape, matrix=matrix, copy=(part.shape, index))


def _box_mesh(box: Box) -> Mesh:
    uvs = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    sides = box_sides(box)
    corners = sides[:, :1] + uvs @ sides[:, 1:]
    vertices = np.where(corners > np.add(box.min, box.max) / 2, box.max, box.min)  # exactly, so that it is watertight
    faces = 4 * np.arange(len(sides))[:, None, None] + [[0, 1, 2], [0, 2, 3]]
    return Mesh(
        vertices=vertices.reshape(-1, 3), faces=faces.reshape(-1, 3), uvs=np.tile(uvs, (len(sides), 1)), smooth=False
    )


def placement_rows(device: Device, space: Space, part: Part, prototype: Prototype, number: int) -> Array:
    """N x 8 x 4: the `Placement`s of one `Instances`, whose prototype is the world's `number`-th."""
    center, reach = (prototype.low + prototype.high) / 2, (prototype.high - prototype.low) * 0.50001
    rows = device.empty("Placement", len(part.shape.transforms))
    device.run(
        "place_instances",
        len(rows),
        outer=columns(space.after(part.matrix)),
        transforms=numbers(device, part.shape.transforms),
        inner=columns(np.linalg.inv(prototype.space.matrix)),
        center=center,
        reach=reach,
        prototype=number,
        placements=rows,
    )
    return rows.reshape(len(rows), -1, 4)
