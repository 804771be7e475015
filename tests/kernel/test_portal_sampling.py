"""Rays aimed at portals, against their pdf and against the BSDF's own rays."""

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.transform import Rotation

from gpurt import Lambertian, Metal, Principled, Sphere
from gpurt.guiding.portals import BINS, Portal, pack_portals
from kernel.probing import FALSE_ALARMS, RANDOMS, fit_of_directions, pack, probe

ORIGIN, UP = (0, 0, 0), (0, 0, 1)


def portal(center, turn, reach, depth=0):
    radiances = np.random.default_rng(0).uniform(1, 12, BINS**2 + 1)
    return Portal(np.array(center), Rotation.from_euler("xyz", turn, True).as_matrix().T, reach, depth, radiances)


OVERHEAD = portal((0.3, 0.2, 1), (170, 15, 30), (0.8, 0.4), depth=0.3)
ON_THE_HORIZON = portal((1.5, 0, 0.2), (0, -90, 0), (0.6, 0.9))
AROUND = portal((0, 0, -0.1), (180, 0, 0), (0.7, 0.5), depth=0.8)
"""The origin is between its two mouths."""
BACKWARDS = portal((0, 0, 2), (0, 0, 0), (1, 1))
OVERLAPPING = [portal((0.2 * i - 1, 0.1 * i, 1 + 0.1 * i), (180, 5 * i, 20 * i), (0.5, 0.3)) for i in range(9)]


def view_with(device, *portals):
    return device.abi.record("View", portals=pack_portals(device, portals))


def aim(device, view):
    return probe(device, "aim_at_portals", len(RANDOMS), view=view, point=ORIGIN, normal=UP, randoms=RANDOMS)


def pdf_in(device, view):
    return lambda rays: probe(device, "weigh_portals", len(rays), view=view, point=ORIGIN, directions=rays)


@pytest.mark.parametrize("one", [OVERHEAD, ON_THE_HORIZON, AROUND], ids=["overhead", "horizon", "around"])
def test_samples_follow_the_pdf(device, one):
    view = view_with(device, BACKWARDS, one)
    directions, pdfs, pmfs = aim(device, view)
    np.testing.assert_allclose(pmfs, 1, rtol=1e-6)  # a GPU's division is not exact
    assert fit_of_directions(directions, len(RANDOMS), pdf_in(device, view), steps=48) > FALSE_ALARMS
    assert np.isclose(pdfs, pdf_in(device, view)(directions), rtol=1e-3).mean() > 0.999


def test_a_slightly_wrong_pdf_is_noticed(device):
    wider = view_with(device, OVERHEAD._replace(reach=(0.8, 0.41)))
    directions, *_ = aim(device, view_with(device, OVERHEAD))
    assert fit_of_directions(directions, len(RANDOMS), pdf_in(device, wider), steps=48) < FALSE_ALARMS


def worst_deviation(device, material, normal, gain=1):
    """In standard errors, between the light that guided and plain rays take from each of some parts of the sphere."""
    given = {"world": pack(device, Sphere(material=material)), "to_viewer": (-0.6, 0, 0.8), "normal": normal}
    view = view_with(device, OVERHEAD, ON_THE_HORIZON, BACKWARDS, *OVERLAPPING)
    *guided, leftovers = probe(device, "guide_material", len(RANDOMS), view=view, randoms=RANDOMS, **given)
    *plain, _ = probe(device, "sample_material", len(RANDOMS), front=1, randoms=RANDOMS[::-1], **given)
    assert stats.kstest(leftovers, "uniform").pvalue > FALSE_ALARMS

    def moments(directions, weights):
        cells = (directions * 1.999 + 2).astype(int) @ [16, 4, 1]
        sums, squares = (
            np.append(np.bincount(cells, weights[:, 1] ** n, 64), (weights[:, 1] ** n).sum()) for n in (1, 2)
        )
        return sums, squares - sums**2 / len(cells)

    (a, spread_a), (b, spread_b) = moments(*guided), moments(*plain)
    return (np.abs(gain * a - b) / np.sqrt(spread_a + spread_b + 10)).max()


@pytest.mark.parametrize("normal", [UP, (0.28, 0, 0.96)], ids=["flat", "leaning"])
@pytest.mark.parametrize(
    "material",
    [Lambertian(), Metal(fuzz=0.4), Principled(roughness=0.3), Principled(roughness=0.5, transmission=1)],
    ids=["matte", "fuzzy", "glossy", "frosted"],
)
def test_guided_rays_take_the_same_light_as_plain_ones(device, material, normal):
    assert worst_deviation(device, material, normal) < 4.5


def test_slightly_wrong_weights_are_noticed(device):
    assert worst_deviation(device, Lambertian(), UP, gain=1.03) > 4.5
