"""Whether a stored film is a picture of this scene. Its samples may be another release's, so this is statistical.

Differences of linear means average to zero however noisy either side is, and their own spread gives their errors.
"""

import math

import numpy as np

from gpurt.rendering.executor import Batch, Executor
from gpurt.rendering.film import Film
from gpurt.scene.view import View

_LONGEST_STRIDE, _ENOUGH_PATHS = 8, 2**20
"""Of a film with more paths than enough, only a grid of pixels is traced again."""
_MOST_ERRORS = 6.5
"""Standard errors that a difference may reach. There are many blocks, and their noise has long tails."""
_MOST_PIXEL_ERRORS, _STRAY_SAMPLES = 9, 3
"""The same for one pixel, besides what it would lose if so many of its samples were black."""
_NEGLIGIBLE = 0.003
"""A share of the brightness. Rounding and adaptive sampling may be off by so much."""
_TINY_PATHS, _NOISIER = 2**14, 1.25
"""A film with fewer paths says little, and is no loss. So it is also refused if it is so much noisier than today's."""


def is_picture_of(stored: Film, executor: Executor, view: View) -> bool:
    """Some pixels are traced again with other seeds. The stored ones must differ from those only as noise does."""
    paths = int(stored.counts.sum(dtype=np.int64))
    stride = min(max(math.ceil(math.sqrt(paths / _ENOUGH_PATHS)), 1), _LONGEST_STRIDE)
    pixels = np.arange(stored.counts.size, dtype=np.int32).reshape(stored.counts.shape)[::stride, ::stride]
    counts, totals = stored.counts[::stride, ::stride], stored.totals[::stride, ::stride]
    if not counts.any():
        return True
    is_tiny, divisor = paths < _TINY_PATHS, np.maximum(counts, 1)[..., None]
    seeds = [view.settings.seed ^ number for number in range(1, 17 if is_tiny else 9)]
    views = [View(view.camera, view.settings.replace(seed=seed)) for seed in seeds]
    then, fresh = totals / divisor, np.array([_traced(executor, each, pixels, counts) for each in views]) / divisor
    if is_tiny and _is_noisier(then, fresh):
        return False
    return _errors_apart(then, fresh) <= _MOST_ERRORS and not _has_dark_pixel(then, fresh, divisor)


def _traced(executor: Executor, view: View, pixels: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The sums of so many samples of each pixel."""
    device, distinct = executor.home, np.unique(counts[counts > 0]).tolist()
    work = [Batch(view, device.upload(pixels[counts == count]), range(count)) for count in distinct]
    executor.prepare(view)
    for _ in executor.trace(work, film := Film.blank(device, view.settings)):
        pass
    return film.take(device, pixels.reshape(-1)).totals.reshape(*pixels.shape, -1)


def _errors_apart(then: np.ndarray, fresh: np.ndarray) -> float:
    """The largest difference, in standard errors, of a block of any size in any channel, or of the finest detail.

    Half of the fresh pictures only weigh the pixels. Weights that knew the noise of the differences would bias them.
    """
    pilots, others = np.split(fresh, 2)
    pilot, noise = pilots.mean(axis=0), np.sqrt(_around(pilots.var(axis=0, ddof=1)))
    negligible = _NEGLIGIBLE * np.abs(pilot)
    unit = np.hypot(noise, 0.3 * noise.mean()) + negligible + 1e-9  # a few pilots may miss a pixel's noise
    difference, slack = (then - others.mean(axis=0)) / unit, negligible / unit

    spread = (difference - _around(difference)) ** 2 * 9 / 8
    # A block that happens to have no rare, bright sample looks both too dark and too sure of it. Hence two floors.
    fresh_spread = fresh.var(axis=0, ddof=1) * (1 + 1 / len(others)) / unit**2
    variances = spread, fresh_spread, np.broadcast_to(spread.mean(axis=(0, 1)), spread.shape)
    found = []
    for size in 2 ** np.arange(1, max(then.shape[:2]).bit_length() + 1):
        variance = np.max([_block_sums(each, size) for each in variances], axis=0)
        found.append(_in_errors(_block_sums(difference, size), _block_sums(slack, size), variance))

    # Other detail cancels within a block, but its differences go against the detail that there should be.
    detail = (pilot - _around(pilot)) / unit
    against = (difference * detail).sum(axis=2)
    return max(*found, _in_errors(against.sum(), np.abs(slack * detail).sum(), np.sum(against**2)))


def _in_errors(difference: np.ndarray, slack: np.ndarray, variance: np.ndarray) -> float:
    return float(np.max((np.abs(difference) - slack) / np.sqrt(np.maximum(variance, 1e-12))))


def _has_dark_pixel(then: np.ndarray, fresh: np.ndarray, counts: np.ndarray) -> bool:
    """Whether a lone pixel lacks too much in some channel. One that has too much may only have had a rare sample."""
    now = fresh.mean(axis=0)
    error = np.sqrt(_around(fresh.var(axis=0, ddof=1))) + _NEGLIGIBLE * np.abs(now) + 1e-9
    lack = (now * np.maximum(1 - _STRAY_SAMPLES / counts, 0) - then) / error
    suspects = lack > _MOST_PIXEL_ERRORS
    nearby = _neighbours(np.abs(then - now) / error, 3)[suspects].reshape(-1, 7 * 7)
    noisier = 1.48 * np.median(nearby, axis=1)  # a standard deviation that a few changed pixels do not sway
    return bool(np.any(lack[suspects] > _MOST_PIXEL_ERRORS * noisier))


def _is_noisier(then: np.ndarray, fresh: np.ndarray) -> bool:
    """Whether the stored pixels lie farther from the fresh ones than those from each other, about as displayed."""
    then, fresh = np.sqrt(np.clip(then, 0, 1)), np.sqrt(np.clip(fresh, 0, 1))
    return bool(np.mean((fresh - then) ** 2) > _NOISIER * 2 * fresh.var(axis=0, ddof=1).mean() + _NEGLIGIBLE**2)


def _block_sums(picture: np.ndarray, size: int) -> np.ndarray:
    """Over a square in every place where it fits, cut down to the picture if it is larger."""
    for _ in range(2):
        running, reach = np.cumsum(np.insert(picture, 0, 0, axis=0), axis=0), min(size, len(picture))
        picture = (running[reach:] - running[:-reach]).swapaxes(0, 1)
    return picture


def _around(picture: np.ndarray) -> np.ndarray:
    """The mean of each pixel and its eight neighbours."""
    return _neighbours(picture, 1).mean(axis=(3, 4))


def _neighbours(picture: np.ndarray, reach: int) -> np.ndarray:
    """The square around each pixel, as two more axes."""
    padded = np.pad(picture, ((reach, reach), (reach, reach), (0, 0)), "symmetric")
    return np.lib.stride_tricks.sliding_window_view(padded, (2 * reach + 1,) * 2, axis=(0, 1))
