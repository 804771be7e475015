"""Whether a stored film is a picture of this scene. Its samples may be another release's, so this is statistical."""

import numpy as np

from gpurt.rendering.executor import Batch, Executor
from gpurt.rendering.film import Film
from gpurt.scene.view import View

_SHARE, _FEWEST_PATHS = 1 / 32, 2**22
"""So much of the film is traced again for each comparison, but at least so many paths, if it has them."""
_MOST_PAIRS = 8
_NOISIER = 1.25
"""The squared distance to the stored pixels, over that between two fresh sets, at most. Samplers differ by less."""
_MOST_OUTLIERS = 8
"""Stored pixels that lie farther from the fresh ones than any of those from each other."""
_ROUNDING = 1e-3


def is_picture_of(stored: Film, executor: Executor, view: View) -> bool:
    """Some pixels are traced again with other seeds. The stored ones must lie as near to those as they to each other.

    Whatever difference is left is then below the film's own noise, and fades faster as samples are added.
    """
    counts = stored.counts.reshape(-1)
    paths = max(int(counts.sum(dtype=np.int64)), 1)
    chosen = np.random.default_rng(0).random(len(counts)) < max(_SHARE, _FEWEST_PATHS / paths)
    pixels = np.flatnonzero(chosen & (counts > 0)).astype(np.int32)
    if not len(pixels):
        return True
    had, pairs = counts[pixels], min(max(_FEWEST_PATHS // paths, 1), _MOST_PAIRS)

    seeds = [view.settings.seed ^ number for number in range(1, 2 * pairs + 1)]
    totals = [_traced(executor, View(view.camera, view.settings.replace(seed=seed)), pixels, had) for seed in seeds]
    totals.append(stored.totals.reshape(len(counts), -1)[pixels])
    *fresh, then = np.sqrt(np.clip(np.array(totals) / had[:, None], 0, 1))  # about as they are displayed
    own, theirs = np.abs(np.subtract(fresh[::2], fresh[1::2])), np.abs(fresh - then)
    outliers = (theirs.min(axis=0) > own.max() + _ROUNDING).any(axis=1).sum()
    return bool(np.mean(theirs**2) <= _NOISIER * np.mean(own**2) + _ROUNDING**2 and outliers <= _MOST_OUTLIERS)


def _traced(executor: Executor, view: View, pixels: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The sums of so many samples of each pixel."""
    device = executor.home
    work = [Batch(view, device.upload(pixels[counts == count]), range(count)) for count in np.unique(counts).tolist()]
    executor.prepare(view)
    for _ in executor.trace(work, film := Film.blank(device, view.settings)):
        pass
    return film.take(device, pixels).totals[0]
