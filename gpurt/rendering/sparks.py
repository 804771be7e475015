"""Crowds of small glowing things, such as sparks or stars.

Most of such a picture's noise is in whether a camera ray meets one. A ray that only asks that costs a fraction of a
path, so several are traced for each sample, in a launch of their own, and the paths leave out the emission that they
see directly. The two parts are added on the film.
"""

from collections.abc import Sequence
from typing import Any

from gpurt.backends.device import Device
from gpurt.pack.lights import is_sampled
from gpurt.scene.parts import Part

RAYS_PER_SAMPLE = 4
_CROWD = 100


def has_sparks(parts: Sequence[Part]) -> bool:
    """A glowing mesh counts as one thing."""
    counts = (1 if part.shape.type in ("mesh", "box") else part.shape.count() for part in parts if is_sampled(part))
    return sum(counts) >= _CROWD


def only_emission(device: Device, world: Any, view: Any) -> tuple[Any, Any]:
    """The kernel's `World` and `View` in which only the emission is seen that the paths of these leave out."""
    return device.abi.replaced(world, sky={}), device.abi.replaced(view, max_depth=1, emission_apart=False)


def rays_of(samples: range, per_slice: int) -> tuple[range, int]:
    """The indices of the rays that go with some samples, and how many go with a slice."""
    first = samples.start * RAYS_PER_SAMPLE % 2**30
    return range(first, first + len(samples) * RAYS_PER_SAMPLE), per_slice * RAYS_PER_SAMPLE
