"""Searches for a generating vector for the sampler, and prints it in the form of `kernels/math/sampler.cuh`.

The search lowers the variance that the first 2^m points have, for each m, on a model integrand: one with edges, in
which early bounces matter most. Over random shifts, that is the mean of the model's covariance over the points.

Vectors that the model rates alike differ by a tenth or more in real scenes. So the header's is not what this prints:
its first pairs were then exchanged for runners-up that left less noise in bundled scenes, a molecule and a mesh.
"""

from functools import cache

import numpy as np

BITS = 12
"""The vector's low bits, which are all that the first 4,096 samples depend on. The others are random."""
COUNTS = 2 ** np.arange(3, BITS + 1)
WEIGHTS = np.where((COUNTS >= 16) & (COUNTS <= 256), 1, 0.4)
SEED = 2
SEAMS = 0.3
"""The share of the model's variance that comes from not wrapping around; the rest is from edges."""
_CAMERA = [0.1, 1e-4, 1, 0.4]  # time, nothing; pixel, lens
_BOUNCE = np.array([1, 0.3, 0.7, 0.2])  # direction, lobe and roulette; place on the light, choice of light
IMPORTANCES = 0.5 * np.concatenate([_CAMERA, *(_BOUNCE * 0.55**depth for depth in range(7))])
"""Of each pair of dimensions."""


@cache
def covariances() -> np.ndarray:
    """Of the model's part in one pair of dimensions, between points that are so many steps of a grid apart."""
    across = np.abs(np.fft.fftfreq(2**BITS, 2**-BITS))
    edges = np.maximum(across**2 + across[:, None] ** 2, 1) ** -1.5
    seams = (np.maximum(across, 0.7) * np.maximum(across, 0.7)[:, None]) ** -2
    edges[0, 0] = seams[0, 0] = 0
    return np.fft.fft2((1 - SEAMS) * edges / edges.sum() + SEAMS * seams / seams.sum()).real.astype(np.float32)


@cache
def multiples() -> np.ndarray:
    """For each multiplier, the coordinates of the points, in steps of the grid."""
    index = np.arange(2**BITS, dtype=np.uint16)
    return index[:, None] * sum((index >> bit & 1) << BITS - 1 - bit for bit in range(BITS)) % 2**BITS


def factors(pairs: np.ndarray, importances: np.ndarray) -> np.ndarray:
    """For each pair of multipliers, its factor in the covariance between point 0 and each of the others."""
    x, y = multiples()[pairs.T % 2**BITS]
    return 1 + importances[..., None] * covariances()[x, y].astype(float)


def log_variance(products: np.ndarray) -> np.ndarray:
    """For each row of factors, a weighted sum over the sample counts."""
    return np.log(np.cumsum(products - 1, axis=1)[:, COUNTS - 1] / COUNTS) @ WEIGHTS


def clashes(pairs: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each pair, how many other multipliers are small multiples or fractions of its own: those move together."""
    ratios = np.array([1, 3, 5, 7, -1, -3, -5, -7])
    own, others = pairs[:, :, None, None], others.reshape(-1, 1)
    return (((own * ratios - others) % 2**BITS == 0) | ((others * ratios - own) % 2**BITS == 0)).sum(axis=(1, 2, 3))


def search(rng: np.random.Generator, rounds: int = 3, tries: int = 100) -> tuple[float, np.ndarray]:
    """Improves one pair at a time, the most important first. Gives the summed log variance, and the vector."""
    vector = rng.integers(0, 2**32, (len(IMPORTANCES), 2)) | 1
    own = factors(vector, IMPORTANCES)
    for pair in np.argsort(-IMPORTANCES, kind="stable").tolist() * rounds:
        others = np.delete(own, pair, axis=0).prod(axis=0)
        for kept in [1, 1, 1, 3, 4, 5, 6, 7, 9] if IMPORTANCES[pair] > 0.03 else [1, 6]:
            candidates = vector[pair] ^ rng.integers(0, 2 ** (BITS - kept), (tries, 2)) << kept
            candidates[0] = vector[pair]
            tried = factors(candidates, IMPORTANCES[pair])
            # In some pictures one pair makes all the noise, so it must be even by itself too.
            scores = log_variance(others * tried) + IMPORTANCES[pair] / 2 * log_variance(tried)
            scores += clashes(candidates, np.delete(vector, pair, axis=0))
            vector[pair], own[pair] = candidates[scores.argmin()], tried[scores.argmin()]
    return float(scores.min()), vector


if __name__ == "__main__":
    _, best = search(np.random.default_rng(SEED))
    print(",\n".join("{" + ", ".join(f"0x{word:08x}" for word in draw) + "}" for draw in best.reshape(-1, 4).tolist()))
