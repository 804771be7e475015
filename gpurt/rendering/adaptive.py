"""Adaptive sampling: which pixels should double their samples, for a given noise level.

The noise is the RMS error of the displayed value, from 0 to 1, over the 7 x 7 pixels around each. It is judged from how
far each pixel moved when its samples were last doubled. For independent samples the mean square of that is just the
error that is left, and for a lattice, which sums of squares would not credit at all, a little more. Pooling the
neighbours' errors, and reviewing pixels that have stopped, keeps a pixel from stopping on its own luck, which would
darken the picture (Kirk and Arvo 1991, "Unbiased Sampling Techniques for Image Synthesis").
"""

import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass

from gpurt.backends import sources
from gpurt.common.arrays import Array
from gpurt.output.display import Display
from gpurt.rendering.dark_pixels import DarkPixels
from gpurt.rendering.executor import Executor
from gpurt.rendering.film import Film
from gpurt.rendering.pixels import grouped
from gpurt.scene.view import View

log = logging.getLogger("gpurt")


@dataclass(frozen=True)
class Demand:
    """The struct of `kernels/adaptive.cu`."""

    least: int
    most: int
    per_variance: float


class AdaptiveSampler:
    """Keeps `before`, a film of each pixel as it was when last told to go on: to twice the samples that it had then.

    The two films are all of its state that cannot be worked out again.
    """

    def __init__(self, executor: Executor, view: View, film: Film, before: Film) -> None:
        settings, device = view.settings, executor.home
        assert settings.noise
        self._device, self._film, self._before = device, film, before
        self._demand = Demand(least_samples(settings.noise), settings.samples, 1 / max(settings.noise, 1e-15) ** 2)
        self._display, self._dark_pixels = Display.of(settings), DarkPixels(executor, view)
        self._goals = device.empty("int", film.height, film.width)
        self._estimates = device.zeros("Estimate", film.height, film.width)
        self.expected = 4 * film.counts.size * self._demand.least
        """A guess at the paths in the finished picture."""

    def rounds(self, order: Array) -> Iterator[dict[int, Array]]:
        """The pixels that go on, in this order, by their goal. Trace each round before asking for the next."""
        self._run("resume_goals", before=self._before, demand=self._demand, goals=self._goals)
        while True:
            yield {goal: pixels for goal, pixels in grouped(self._device, order, self._goals).items() if goal}
            self._estimate_errors()
            if not self._set_goals():
                return

    def _estimate_errors(self) -> None:
        tally, dark = self._device.zeros("Tally", 1), self._dark_pixels.search
        self._run(
            "estimate_errors",
            film=self._film,
            before=self._before,
            goals=self._goals,
            display=self._display,
            dark=dark,
            estimates=self._estimates,
            tally=tally,
        )
        if dark.open_sky is None and self._device.read("Tally", tally)["dark"][0]:
            self._dark_pixels.find_open_sky()
            self._estimate_errors()

    def _pooled(self) -> Array:
        """The mean of each pixel's neighbourhood."""
        size = {"height": self._film.height, "width": self._film.width}
        across, pooled = (self._device.empty("Estimate", *size.values()) for _ in range(2))
        self._run("pool_estimates", estimates=self._estimates, **size, along_rows=True, means=across)
        self._run("pool_estimates", estimates=across, **size, along_rows=False, means=pooled)
        return pooled

    def _set_goals(self) -> bool:
        """Whether any pixel goes on."""
        device, count = self._device, self._film.counts.size
        device.run(
            "set_goals",
            math.ceil(count / sources.constant("JUDGED_RUN")),
            grain=1024,
            film=self._film,
            before=self._before,
            estimates=self._estimates,
            pooled=self._pooled(),
            demand=self._demand,
            goals=self._goals,
            tally=(sums := device.zeros("Tally", 1)),
        )
        (tally,) = device.read("Tally", sums)
        if tally["compared"]:
            self.expected = int(tally["expected"])
        if not tally["going"] and not tally["compared"]:
            log.warning("The limit of %d samples is too low to tell whether the noise level is met", self._demand.most)
        elif not tally["going"] and (share := tally["noisy"] / count) > 0.001:
            log.warning(
                "%.1f%% of the pixels are still above the noise level at the limit of %d samples",
                *(100 * share, self._demand.most),
            )
        return bool(tally["going"])

    def _run(self, kernel: str, **arguments: object) -> None:
        self._device.run(kernel, self._film.counts.size, 2**14, **arguments)


def least_samples(noise: float) -> int:
    """What every pixel takes. A detail that n samples all miss covers about 1 / n of one of the pooled pixels."""
    side = 2 * sources.constant("POOLED_REACH") + 1
    return 2 ** min(max(4, round(math.log2(1 / noise / side))), 12)
