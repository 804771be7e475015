"""Gives a view its portals. Two cheap tests come first, so that a camera outdoors causes no pilot and no compile."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from gpurt.backends.device import Device
from gpurt.common.arrays import Array, to_host
from gpurt.common.recent import Recent
from gpurt.guiding.pilot import Pilot
from gpurt.guiding.portals import pack_portals
from gpurt.pack.world import World
from gpurt.scene.transform import upright_axes
from gpurt.scene.values import Vector

_GLANCE_SIDE, _GLANCE_VFOV = 16, 30
"""So narrow that a camera beside a window does not look out."""
_OUTDOORS = 0.3
"""Outdoors, more than this share of the ground's rays go straight to the sky."""
_GLARE, _SKYLIT = 1e36, 1e32
"""A glance has a sky of the first radiance. No emission is so bright that it brings a path to the second."""

Render = Callable[[Any, Any, Array, Array], None]
"""Takes the kernel's `World` and `View`, some pixels and room for their colours, and traces one sample of each."""


class Guide:
    """For one world. It remembers the last few views that it was asked about."""

    def __init__(self, device: Device, world: World) -> None:
        self._device, self._world = device, world
        self._known = Recent[Any]()

    def may_help(self, view: Any) -> bool:
        """For the kernel's `View`."""
        walls = self._world.walls
        return bool(walls and view.light_sampling and view.max_depth > 1 and walls.may_surround(view.origin.xyz))

    def portals(self, view: Any, up: Vector, render: Render) -> Any:
        """The kernel's `Portals`."""
        key = bytes(self._device.abi.replaced(view, seed=0)), up
        return self._known.get(key, lambda: self._search(view, up, render))

    def _search(self, view: Any, up: Vector, render: Render) -> Any:
        found = [] if self._is_outdoors(view, up, render) else Pilot(self._device, self._world, view).find_portals()
        return pack_portals(self._device, found)

    def _is_outdoors(self, view: Any, up: Vector, render: Render) -> bool:
        """By a tiny picture of the ground below the camera, with one bounce."""
        right, above, front = upright_axes(up)
        step = 2 * math.tan(math.radians(_GLANCE_VFOV) / 2) / _GLANCE_SIDE
        gaze = {"gaze": -above, "gaze_across": right * step, "gaze_down": front * step}
        size = {"width": _GLANCE_SIDE, "height": _GLANCE_SIDE}
        colors = self._device.empty("float", len(self._pixels), 3)
        abi, glare = self._device.abi, (_GLARE,) * 3
        world = abi.replaced(self._world.record, sky={"bottom": glare, "top": glare})
        render(world, abi.record("View", origin=view.origin, **gaze, **size, max_depth=2), self._pixels, colors)
        return bool((to_host(colors) > _SKYLIT).any(axis=1).mean() > _OUTDOORS)

    @cached_property
    def _pixels(self) -> Array:
        return self._device.upload(np.arange(_GLANCE_SIDE**2), np.int32)
