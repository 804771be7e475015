"""A world's primitives and their trees: all that a change of material or light leaves alone."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, chain
from typing import Any

from gpurt.backends.device import Device
from gpurt.common.arrays import Array
from gpurt.errors import InputError
from gpurt.pack.cache import PackCache
from gpurt.pack.coplanar import mark_priorities
from gpurt.pack.instances import Prototype, fit_boxes, pack_prototypes, placed_together, placement_rows
from gpurt.pack.join import join
from gpurt.pack.kinds import INSTANCE, KINDS, VOLUME, Kind
from gpurt.pack.rows import kind_of, rows_of
from gpurt.pack.shapes import Shapes, pack_shapes
from gpurt.pack.space import Space
from gpurt.pack.walls import Walls
from gpurt.scene.bulk import MOST_ROWS
from gpurt.scene.parts import Part

Identify = Callable[[Sequence[Part]], list[Any]]
"""Gives the objects that the cache knows some parts by."""


class PackedGeometry:
    """Part i is body i."""

    def __init__(
        self, device: Device, space: Space, parts: Sequence[Part], cache: PackCache, identify: Identify
    ) -> None:
        self._device, self._space, self._cache, self._identify = device, space, cache, identify
        kinds: dict[Kind, dict[int, Part]] = defaultdict(dict)
        for body, part in enumerate(parts):
            kinds[kind_of(part.shape)][body] = part
        _check_size(device, kinds)
        runs = {
            kind: placed_together(own) if kind == INSTANCE else {body: [part] for body, part in own.items()}
            for kind, own in kinds.items()
        }

        self.prototypes: dict[int, Prototype] = {}
        """By the `id` of their `Instances`."""
        for run in runs.get(INSTANCE, {}).values():
            found = cache.get("prototype", [part.innermost for part in run], partial(pack_prototypes, device, run))
            self.prototypes |= {id(part.shape): own for part, own in zip(run, found, strict=True)}
        shapes = {kind: self._shapes(kind, runs[kind]) for kind in KINDS.values() if kind in kinds}
        self._biased = [(runs[kind], own) for kind, own in shapes.items() if kind.biased]
        self.walls = Walls(space, kinds, shapes)
        self.features = {f"{kind.name} {'tree' if own.tree else 'list'}" for kind, own in shapes.items()}
        self.features |= {f"{kind_of(own.part.shape).name} shared" for own in self.prototypes.values()}
        if any(own.is_split for own in (*shapes.values(), *(each.shapes for each in self.prototypes.values()))):
            self.features.add("SPLIT")

        # The surfaces in trees are numbered first, so that a lone tree serves as it is.
        trees = {kind: own.tree for kind, own in shapes.items() if own.tree and kind != VOLUME}
        order = [*trees, *(kind for kind in shapes if kind not in trees)]
        firsts = dict(zip(order, accumulate((len(shapes[kind].tags) for kind in order), initial=0), strict=False))
        if (slots := sum(len(own.tags) for own in shapes.values())) >= 2 * MOST_ROWS:
            raise InputError(f"objects: with the long ones in pieces, there are {slots:,} primitives; that is too many")
        if len(trees) > 1:
            pack = partial(join, device, [*trees.values()], [firsts[kind] for kind in trees])
            nodes = cache.get("joined", [shapes[kind] for kind in trees], pack)
        else:
            nodes = next((tree.nodes for tree in trees.values()), None)
        self.fields = {
            "nodes": nodes,
            "shapes": [shapes[kind].fields(firsts[kind]) if kind in shapes else {} for kind in KINDS.values()],
            "prototypes": device.abi.table("Prototype", [own.fields for own in self.prototypes.values()]),
        }
        """Those of the kernel's `World`."""

    def _shapes(self, kind: Kind, runs: dict[int, list[Part]]) -> Shapes:
        """The first part of each run stands for it."""
        device, space, parts = self._device, self._space, [run[0] for run in runs.values()]

        def pack() -> Shapes:
            rows = self._placements(parts) if kind == INSTANCE else rows_of(device, space, parts)
            bound = partial(self._close_bounds, parts, rows) if kind == INSTANCE else None
            motions = [None if part.motion is None else part.motion * space.scale for part in parts]
            counts = [part.shape.count() for part in parts]
            return pack_shapes(device, kind, rows, [*runs], counts, motions, bound=bound)

        return self._cache.get((kind, space, *runs), self._identify([*chain(*runs.values())]), pack)

    def _placements(self, parts: Sequence[Part]) -> Array:
        device, prototypes = self._device, self.prototypes
        numbers = {key: number for number, key in enumerate(prototypes)}
        return device.concatenate(
            [placement_rows(device, self._space, p, prototypes[id(p.shape)], numbers[id(p.shape)]) for p in parts]
        )

    def _close_bounds(self, parts: Sequence[Part], rows: Array) -> Array:
        boxes, start = self._device.empty("Aabb", len(rows)), 0
        for part in parts:
            own = slice(start, start := start + part.shape.count())
            fit_boxes(self._device, rows[own], self.prototypes[id(part.shape)], len(rows), boxes[own])
        return boxes

    def mark_priorities(self) -> None:
        """This changes rows that an earlier world may share, so it waits until nothing else can be refused."""
        for bodies, shapes in self._biased:
            mark_priorities(self._device, self._space, bodies, shapes)


def _check_size(device: Device, kinds: dict[Kind, dict[int, Part]]) -> None:
    counts = Counter({kind: sum(part.shape.count() for part in parts.values()) for kind, parts in kinds.items()})
    for shape in {id(part.innermost): part.innermost for part in kinds.get(INSTANCE, {}).values()}.values():
        counts[kind_of(shape)] += shape.count()
    limits = {kind.plural: (count, MOST_ROWS) for kind, count in counts.items()}
    for name, (count, limit) in (limits | {"primitives": (counts.total(), 2 * MOST_ROWS)}).items():
        if count >= limit:
            raise InputError(f"objects: there are {count:,} {name}; the limit is {limit - 1:,}")
    listing = " and ".join(f"{count:,} {kind.plural}" for kind, count in counts.items())
    device.reserve(sum(kind.peak_bytes * count for kind, count in counts.items()), f"a scene of {listing}")
