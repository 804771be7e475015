"""The random numbers, and their maps to discs, caps, spheres and balls."""

from itertools import combinations

import numpy as np
import pytest

from gpurt.backends import sources
from kernel.probing import FALSE_ALARMS, RANDOMS, chi_square, pack, probe

# For each warp, a coordinate besides the azimuth that should be uniform in 0..1.
WARPS = {
    "disc": lambda points, length: length**2,
    "cap": lambda points, length: (1 - points[:, 2]) / 0.3,
    "sphere": lambda points, length: (1 - points[:, 2]) / 2,
    "ball": lambda points, length: length**3,
    "cosine": lambda points, length: points[:, 2] ** 2,
}
SEARCHED = sources.constant("LATTICE_DRAWS") - 1


def evenness(*coordinates, cells=12):
    counts, _ = np.histogramdd(np.clip(coordinates, 0, 1).T, cells, [(0, 1)] * len(coordinates))
    return chi_square(counts, np.full(counts.shape, counts.mean()))


def warp(device, name, randoms=RANDOMS, height=0.3):
    found = probe(device, "warp_numbers", len(randoms), which=list(WARPS).index(name), height=height, randoms=randoms)
    return found.astype(np.float64)


@pytest.mark.parametrize("name", WARPS)
def test_warps_have_their_densities(device, name):
    points = warp(device, name)
    length, turn = np.linalg.norm(points, axis=1), np.arctan2(points[:, 1], points[:, 0]) / (2 * np.pi) + 0.5
    others = [turn, (1 + points[:, 2] / length) / 2] if name == "ball" else [turn]
    assert length.max() < 1 + 1e-5
    assert name in ("disc", "ball") or length.min() > 1 - 1e-5
    assert evenness(WARPS[name](points, length), *others, cells=6) > FALSE_ALARMS
    assert evenness(np.abs(WARPS[name](points, length)) ** 1.05, *others, cells=6) < FALSE_ALARMS


@pytest.mark.parametrize("name", WARPS)
def test_warps_survive_the_extreme_numbers(device, name):
    corners = np.stack(np.meshgrid(*[[0, 0.5, 1 - 2**-24]] * 4), axis=-1).reshape(-1, 4)
    assert np.linalg.norm(warp(device, name, corners), axis=1).max() < 1 + 1e-5


def test_a_tiny_cap_keeps_its_shape(device):
    x, y, _ = warp(device, "cap", height=1e-9).T
    assert evenness((x * x + y * y) / 2e-9) > FALSE_ALARMS


def draw(device, number, pixels, samples, first=0, seed=1):
    """Pixels x samples x 4."""
    keys = {"world": pack(device), "view": device.abi.record("View", seed=seed), "first": first, "samples": samples}
    return probe(device, "draw_numbers", pixels * samples, number=number, **keys).reshape(pixels, samples, 4)


@pytest.mark.parametrize("number", [-1, 0, 1, 2, SEARCHED - 1, SEARCHED, 101])
def test_one_sample_is_uniform_over_pixels(device, number):
    """That is what makes every pixel unbiased, at any sample count."""
    for index in (0, 3, 70_000):
        points, following = (draw(device, n, 30_000, 1, first=index)[:, 0] for n in (number, number + 1))
        assert 0 <= points.min() <= points.max() < 1
        assert evenness(*points.T, cells=5) > FALSE_ALARMS
        assert evenness(*points.T[:2], *following.T[:2], cells=5) > FALSE_ALARMS
        assert evenness(points[::2, 0], points[1::2, 0]) > FALSE_ALARMS  # of neighbouring pixels
        assert evenness(points[:, 0], draw(device, number, 30_000, 1, index, seed=2**31)[:, 0, 0]) > FALSE_ALARMS


@pytest.mark.parametrize("number", [-1, 0, 1, 2, 3, 4, SEARCHED, 101])
@pytest.mark.parametrize(("bits", "first"), [(2, 0), (4, 0), (6, 64), (10, 0), (8, 2**20)])
def test_runs_of_samples_are_stratified(device, number, bits, first):
    """Each of 2^bits equal steps of any dimension gets one point."""
    steps = (draw(device, number, 4, 2**bits, first) * 2**bits).astype(int)
    assert (np.sort(steps, axis=1) == np.arange(2**bits)[:, None]).all()


@pytest.mark.parametrize("number", [0, 1, 2, 3])
@pytest.mark.parametrize("count", [16, 100, 1024])
def test_a_pair_measures_an_area_far_better_than_random_points(device, number, count):
    x, y, _, _ = np.moveaxis(draw(device, number, 200, count), -1, 0)
    area = np.pi / 4
    assert np.mean(((x * x + y * y < 1).mean(axis=1) - area) ** 2) < area * (1 - area) / count * 2.5 / np.sqrt(count)


@pytest.mark.parametrize("count", [64, 128, 256])
def test_the_chief_dimensions_do_not_move_in_step_at_usual_counts(device, count):
    """Time, pixel, direction and light. Were time a pixel's y plus a constant, motion blur would never converge."""
    time, camera, scatter, light = (draw(device, number, 1, count)[0] for number in range(-1, 3))
    turns = np.exp(2j * np.pi * np.column_stack([time[:, 0], camera[:, :2], scatter[:, :2], light[:, :3]]))
    for a, b in combinations(turns.T, 2):
        assert max(abs(np.mean(a * b)), abs(np.mean(a / b))) < 0.01


def test_within_a_pixel_no_two_dimensions_move_together(device):
    points = np.concatenate([draw(device, number, 1, 4096)[0] for number in range(-1, 18)], axis=1)
    worst = max(abs(np.mean((a < 0.5) == (b < 0.5)) - 0.5) for a, b in combinations(points.T, 2))
    # Samples 2k and 2k + 1 lie in opposite halves of every dimension, so they agree, and only 2048 are independent.
    assert worst < 5 * 0.5 / np.sqrt(2048)
