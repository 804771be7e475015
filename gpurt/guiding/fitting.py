"""Fits portals to a pilot's bright segments, one after another. A bundle of light is densest where its portal is."""

import numpy as np

from gpurt.guiding.planes import Planes, planes_met
from gpurt.guiding.portals import Portal
from gpurt.guiding.radiances import with_radiances
from gpurt.guiding.rectangles import dense_part, densest_blob, rectangle_around
from gpurt.guiding.segments import Paths, Segments, are_just_behind

_BRIGHT, _LEAST_CONTRAST = 2, 3
"""The radiance of a segment that counts, and of a portal, over the mean of the others."""
_LEAST_WORTH = 0.07
"""A portal's flux over the others', times its contrast: about the relative variance that it saves."""
_FEWEST_SEGMENTS = 4
_MOST_PORTALS, _MOST_MISSES = 16, 3
_CELLS, _CELLS_PER_SPACING = 96, 6
_PATCH_SLACK = 0.15
"""A patch of light has less sharp edges than a hole."""
_RIVALS = 3
"""So many layers are fitted before one is chosen."""


def fit_portals(paths: Paths, slack: float, is_guided: bool) -> list[Portal]:
    """They are wider than the light that was seen by the share `slack`."""
    if not (planes := planes_met(paths)):
        return []
    segments = paths.segments
    crossings = _Crossings(segments, np.flatnonzero(segments.exceed(_BRIGHT * segments.radiance())), planes)
    portals, misses, outside = list[Portal](), 0, 0.0
    taken, beyond = np.zeros((2, len(segments.fluxes)), bool)
    while len(portals) < _MOST_PORTALS and misses < _MOST_MISSES and (best := crossings.best_fit(slack)):
        layer, portal = best
        own = segments.through(portal) & ~taken
        others = ~(own | taken | beyond)
        flux, rest = ((segments.fluxes * some).sum() for some in (own, others))
        usual = (segments.weights * own * np.where(beyond, outside, segments.radiance(others))).sum()
        if flux <= _LEAST_CONTRAST * usual or flux**2 <= _LEAST_WORTH * usual * rest:
            crossings.keep(crossings.layers != layer)
            misses += 1
            continue
        portals = [*(other for other in portals if not _is_pane_of(portal, other)), portal]
        taken |= own | are_just_behind(portal, segments.origins)
        beyond |= paths.beyond(portal, own)
        # Outdoors all is bright. And a path that found a portal by luck is bright all the way to it.
        outside = max(segments.radiance(taken), segments.radiance(beyond & ~taken))
        explained = taken | (beyond & ~segments.exceed(_BRIGHT * outside))
        crossings.keep(~(explained if is_guided else explained | paths.before(own))[crossings.segments])
    ambient = max(segments.radiance(~(taken | beyond)), 0.1 * segments.radiance())
    return [with_radiances(portal, segments.take(segments.through(portal)), ambient) for portal in portals]


def _is_pane_of(window: Portal, other: Portal) -> bool:
    is_alike = other.axes[2] @ window.axes[2] > 0.99 and window.reach.prod() > 0.95 * other.reach.prod()
    return bool(is_alike and are_just_behind(window, other.center[:, None])[0])


class _Crossings:
    """Where some segments reach the planes. Each plane has two layers: of those that go on, and those that end."""

    def __init__(self, segments: Segments, chosen: np.ndarray, planes: Planes) -> None:
        self._planes, some, cell = planes, segments.take(chosen), planes.spacing / _CELLS_PER_SPACING
        reached, distances, x, y = some.crossings(planes.points, planes.axes)
        found = np.flatnonzero(reached & (np.maximum(np.abs(x), np.abs(y)) < cell * (_CELLS / 2 - 1)))
        plane, segment = np.divmod(found, len(chosen))
        self.layers = 2 * plane + some.take(segment).end_at(distances.take(found))
        self.segments, self._fluxes = chosen[segment], some.fluxes[segment].astype(float)
        self._places = np.stack([x.take(found), y.take(found)])
        column, row = (self._places / cell + _CELLS / 2).astype(int)
        self._cells = column * _CELLS + row
        self._slots = np.unique(self.layers * _CELLS**2 + self._cells, return_inverse=True)[1]
        # Of a wall's face and a pane behind it, the face is the better, as it has the light of the reveals too.
        self._favor = np.repeat(planes.counts**0.15, 2)

    def keep(self, which: np.ndarray) -> None:
        kept = np.flatnonzero(which)
        arrays = self.layers, self.segments, self._fluxes, self._places, self._cells, self._slots
        self.layers, self.segments, self._fluxes, self._places, self._cells, self._slots = (
            array.take(kept, axis=-1) for array in arrays
        )

    def best_fit(self, slack: float) -> tuple[int, Portal] | None:
        """A layer, and the portal in it that has the most flux times density."""
        fluxes = self._fluxes
        beside = np.bincount(self._slots, fluxes)[self._slots] - fluxes
        crowding = np.bincount(self.layers, fluxes * beside, len(self._favor)) * self._favor
        rivals = [
            layer for layer in np.argsort(-crowding, kind="stable")[:_RIVALS] if crowding[layer] > 0.4 * crowding.max()
        ]
        fits = [(*fit, layer) for layer in rivals if (fit := self._fit(layer, slack))]
        if not fits:
            return None
        _, portal, layer = max(fits, key=lambda fit: fit[0])
        return layer, portal

    def _fit(self, layer: int, slack: float) -> tuple[float, Portal] | None:
        members = np.flatnonzero(self.layers == layer)
        grid = np.bincount(self._cells[members], self._fluxes[members], _CELLS**2).reshape(_CELLS, _CELLS)
        members = members[densest_blob(grid).take(self._cells[members])]
        members = members[dense_part(self._places[:, members], self._fluxes[members])]
        if len(members) < _FEWEST_SEGMENTS:
            return None
        slack = max(slack, _PATCH_SLACK * (layer % 2))
        flat, axes = rectangle_around(self._places[:, members], slack), self._planes.axes[layer // 2]
        portal = Portal(self._planes.points[layer // 2] + flat.center @ axes, flat.axes @ axes, flat.reach)
        return self._fluxes[members].sum() ** 2 / portal.reach.prod() * self._favor[layer], portal
