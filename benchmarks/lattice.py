"""Improves the sampler's generating vector, and prints it in the form of `kernels/math/sampler.cuh`.

Where two dimensions move in step, noise stops falling for some sample counts, in scenes that depend on both. So each
step takes some dimensions, has a model propose other multipliers for them, and keeps those if they leave less variance
in a set of small scenes. The worst cases count most. The search starts from the header's vector.
"""

import argparse
import ctypes
import re
from collections.abc import Callable
from functools import cache
from typing import Any
from unittest import mock

import numpy as np

import gpurt
from benchmarks.measure import noise
from benchmarks.scenes import make
from gpurt.backends import compiler, open_device
from gpurt.common import resources

BITS = 12
"""The vector's low bits, which are all that the first 4,096 samples depend on."""
COUNTS = 2 ** np.arange(4, BITS + 1)
TRIED_COUNTS = (16, 32, 64, 128, 256, 512, 1024)
PARTS = {
    **{(0,): 0.5, (4, 5): 1, (6, 7): 0.5},  # time, pixel, lens
    **{
        (8, 9): 1,
        (10,): 0.4,
        (11,): 0.1,
        (12, 13): 0.8,
        (14,): 0.4,
    },  # direction, lobe, portal; place on a light, light
    **{(16, 17): 0.5, (18,): 0.15, (19,): 0.15, (20, 21): 0.4, (22,): 0.15},  # the second bounce, with roulette
}
"""The dimensions that serve one purpose, and their importance."""


@cache
def covariances() -> np.ndarray:
    """Of a model integrand with edges and seams, between points that are so many steps of a grid apart."""
    across = np.abs(np.fft.fftfreq(2**BITS, 2**-BITS))
    edges = np.maximum(across**2 + across[:, None] ** 2, 1) ** -1.5
    seams = (np.maximum(across, 0.7) * np.maximum(across, 0.7)[:, None]) ** -2
    edges[0, 0] = seams[0, 0] = 0
    return np.fft.fft2(0.7 * edges / edges.sum() + 0.3 * seams / seams.sum()).real


def factors(part: tuple[int, ...], multipliers: np.ndarray) -> np.ndarray:
    """For each row of multipliers, the part's factor in the covariance between point 0 and each of the others."""
    index = np.arange(2**BITS)
    steps = multipliers.T[..., None] * sum((index >> bit & 1) << BITS - 1 - bit for bit in range(BITS)) % 2**BITS
    x = steps[0] / 2**BITS
    return 1 + PARTS[part] / 2 * (covariances()[steps[0], steps[1]] if len(part) == 2 else 1 - 6 * x * (1 - x))


def log_variance(products: np.ndarray) -> np.ndarray:
    """Over random shifts, a lattice's variance is the mean of the covariance over its points."""
    return np.log(np.cumsum(products - 1, axis=-1)[..., COUNTS - 1] / COUNTS) @ np.where(COUNTS <= 256, 1, 0.4)


def propose(vector: np.ndarray, part: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """The vector with other bits for a part: one of the model's best few."""
    kept = rng.choice([1, 3, 4, 5, 6, 7, 8])
    candidates = vector[[*part]] ^ rng.integers(0, 2 ** (BITS - kept), (300, len(part))) << kept
    candidates = np.unique(candidates[((candidates ^ vector[[*part]]) % 1024).any(axis=1)], axis=0)
    own, others = factors(part, candidates), [factors(each, vector[[*each]]) for each in PARTS if each != part]
    # In some pictures, one part or two make all the noise.
    scores = log_variance(own * np.prod(others, axis=0)) + PARTS[part] / 2 * log_variance(own)
    scores += np.mean([log_variance(own * other) for other in others], axis=0)
    proposed = vector.copy()
    proposed[[*part]] = candidates[rng.choice(np.argsort(scores)[:4])]
    return proposed


def with_even_pixels(vector: np.ndarray, bits: int = 16) -> np.ndarray:
    """Beyond `BITS`, the bits of the pixel's dimensions are chosen to keep its points apart. The others' are random."""

    def spacing(pair: np.ndarray, count: int) -> float:
        places = pair[:, None] * np.arange(1, count) % count / count
        return float((np.minimum(places, 1 - places) ** 2).sum(axis=0).min() * count)

    pairs = [vector[4:6] ^ (0, high << BITS) for high in range(2 ** (bits - BITS))]
    best = max(pairs, key=lambda pair: min(spacing(pair, 2**bit) for bit in range(BITS + 1, bits + 1)))
    return np.concatenate([vector[:4], best, vector[6:]])


def trial_scenes() -> list[gpurt.Scene]:
    """Between them, they depend on every part."""
    ball = gpurt.Sphere(center=(-0.5, 0.7, 0), radius=0.7, material=gpurt.Lambertian(albedo=(0.7, 0.3, 0.2)))
    red, blue = (gpurt.Light(radiance=radiance) for radiance in [(9, 4, 2), (2, 4, 9)])
    panel, bulb = gpurt.Quad(corner=(1, 3, 0), u=(2, 0, 0), v=(0, 0, 2), material=red), ball.replace(center=(-2, 3, 0))
    tube = gpurt.Cylinders(starts=[(-2, 3, 1)], ends=[(2, 3, 0)], radii=0.2, material=red)
    places = np.random.default_rng(0).uniform(0, 2, (3, 40, 3))
    specks = [gpurt.Spheres(centers=at, radii=0.1, motion=way) for at, way in zip(places, np.eye(3) / 4, strict=True)]
    camera = gpurt.Camera(look_from=(1, 3, 6), look_at=(0, 0.6, 0), vfov=35)

    def staged(*objects: Any, sky: float = 0, aperture: float = 0) -> gpurt.Scene:
        view = {"camera": camera.replace(aperture=aperture), "environment": gpurt.UniformSky(color=sky)}
        return gpurt.Scene(objects=[gpurt.Plane(), ball, *objects], **view)

    return [
        *(gpurt.load_scene(name) for name in ("fuzzed-metal", "shiny-metal", "cover", "cornell-box")),
        make("sunlit-model", shrink=4),
        gpurt.studio(places.reshape(-1, 3), radius=0.2, color_by="z"),
        *(staged(panel), staged(tube), staged(panel, bulb.replace(material=blue)), staged(*specks, sky=1)),
        staged(bulb.replace(material=blue, motion=(3, 0, 1)), aperture=0.5),
    ]


def trial() -> Callable[[np.ndarray, int], np.ndarray]:
    """Gives a function from a vector and a seed to the variance of each scene at each count. It compiles nothing."""
    vectors, device = [], open_device("cpu")

    def compile_with_open_vector(source: str) -> Any:
        exported = 'extern "C" __attribute__((visibility("default"))) RowOf<u32> LATTICE'
        source = source.replace("TABLE RowOf<u32> LATTICE", exported)
        library = ctypes.CDLL(str(compiler.build(compiler.find_compiler(), source, ())))
        if exported in source:
            vectors.append((ctypes.c_uint32 * len(header_vector())).in_dll(library, "LATTICE"))
        return library.__getitem__

    with mock.patch.object(device, "compile", compile_with_open_vector):
        renderers = [gpurt.Renderer(scene, "cpu") for scene in trial_scenes()]
        for renderer in renderers:
            renderer.render(width=8, samples=1)

    def variances(vector: np.ndarray, seed: int) -> np.ndarray:
        for each in vectors:
            each[:] = vector.tolist()

        def variance(renderer: gpurt.Renderer, count: int) -> float:
            size = {"width": round(150 / count**0.3), "height": round(100 / count**0.3), "samples": count}
            return noise(*(renderer.render(**size, seed=2 * seed + half).linear for half in (0, 1))) ** 2

        return np.array([[variance(renderer, count) for count in TRIED_COUNTS] for renderer in renderers])

    return variances


def header_vector() -> np.ndarray:
    table = (resources.folder("kernels") / "math/sampler.cuh").read_text().split("TABLE")[1].split(";")[0]
    return np.array([int(word, 16) for word in re.findall(r"0x\w+", table)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng, variances, vector, seeds = np.random.default_rng(arguments.seed), trial(), header_vector(), range(3)
    best = np.array([variances(vector, seed) for seed in seeds])
    # Each scene's usual variance, by a power of the count through the better half of its results.
    logs, counts = np.log(best.mean(axis=0)), np.log(TRIED_COUNTS)
    trends = np.polyfit(counts, logs.T, 1)[0][:, None] * counts
    usual = np.exp(trends + np.quantile(logs - trends, 0.25, axis=1, keepdims=True))

    def cost(found: np.ndarray) -> float:
        return float(
            np.sqrt(np.average((found.mean(axis=0) / usual) ** 2, axis=1, weights=(1, 2, 3, 3, 2, 1, 1)).mean())
        )

    for step in range(arguments.steps):
        proposed = propose(
            vector, [*PARTS][rng.choice(len(PARTS), p=np.divide([*PARTS.values()], sum(PARTS.values())))], rng
        )
        if cost(first := variances(proposed, 0)[None]) > cost(best[:1]):
            continue
        if cost(found := np.array([first[0], *(variances(proposed, seed) for seed in seeds[1:])])) < cost(best):
            vector, best = with_even_pixels(proposed), found
            worst = (best.mean(axis=0) / usual).max()
            print(f"// Step {step}: {cost(best):.3f} of the usual variance, and at worst {worst:.1f}")
            print(
                *("{" + ", ".join(f"0x{word:08x}" for word in draw) + "}," for draw in vector.reshape(-1, 4)),
                sep="\n",
                flush=True,
            )


if __name__ == "__main__":
    main()
