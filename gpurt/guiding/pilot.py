"""Learns a camera's portals from a few short rounds of paths, and keeps them only if they pay.

The result follows from the world and the view, and never from the seed, the number of samples or earlier renders.
"""

from dataclasses import dataclass
from typing import Any

from gpurt.backends.device import Device
from gpurt.guiding.fitting import fit_portals
from gpurt.guiding.portals import Portal, pack_portals
from gpurt.guiding.segments import DEPTH, Paths
from gpurt.pack import features
from gpurt.pack.world import World

_PATHS, _MOST_PATHS = 4096, 32768
_ENOUGH_LIT = 50
"""The first round is lengthened if its light is spread over fewer paths."""
_GUIDED_COST = 1.4
"""Of a bounce, over that of a plain one."""


@dataclass
class Pilot:
    device: Device
    world: World
    view: Any
    """The kernel's."""

    def find_portals(self) -> list[Portal]:
        plain = self._trace(0, _PATHS, [])
        if 0 < (lit := plain.lit_count()) < _ENOUGH_LIT:
            plain = self._trace(0, _MOST_PATHS if 4 * lit < _ENOUGH_LIT else 4 * _PATHS, [])
        if not (portals := fit_portals(plain, slack=0.1, is_guided=False)):
            return []
        for first in _MOST_PATHS, 2 * _MOST_PATHS:
            tried, guided = portals, self._trace(first, _PATHS, portals)
            portals = fit_portals(guided, slack=0.01, is_guided=True)
            if not portals or len(tried) == len(portals) == 1:  # a lone window is well known by now
                break
        # A few fireflies are forgiven, as the last fit has allowed for them.
        pays = guided.variance(without=_PATHS // 400) * guided.rays() * _GUIDED_COST < plain.variance() * plain.rays()
        return portals if pays else []

    def _trace(self, first: int, count: int, portals: list[Portal]) -> Paths:
        device, segments = self.device, self.device.zeros("Segment", count * DEPTH)
        own = {"seed": 0, "transparent": False, "max_depth": min(self.view.max_depth, DEPTH)}
        view = device.abi.replaced(self.view, **own, portals=pack_portals(device, portals))
        build = features.general(frozenset(self.world.features)) | {"PORTALS"}
        arguments = {"world": self.world.record, "view": view, "first_path": first, "segments": segments}
        device.run("pilot", count, grain=256, features=features.macros(build), **arguments)
        return Paths(device.read("Segment", segments))
