"""Finds each peer's best settings for each scene, one setting at a time, and keeps them in `peer_settings.json`."""

import argparse
import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import scenes, worker
from benchmarks.flatten import flatten
from benchmarks.measure import Result
from benchmarks.ours import measure_gpurt
from benchmarks.plain import Options, PlainScene

SETTINGS = Path(__file__).with_name("peer_settings.json")
CHOICES: dict[str, dict[str, list[object]]] = {
    "mitsuba": {
        "variant": ["llvm_ad_rgb", "scalar_rgb"],
        "sampler": ["multijitter", "ldsampler", "orthogonal", "stratified"],
        "rr_depth": [5, 2, 3, 6, 8, 12, 50],
        "mis_compensation": [False, True],
        "parallel_load": [False, True],
        "two_sided": [True, False],
        "curves": ["bspline", "linear"],
    },
    "cycles": {
        "glow": ["meshes", "lamps", "points"],
        "sky_map_size": [0, 64, 256, 1024, 2048],
        "light_tree": [False, True],
        "pattern": ["TABULATED_SOBOL", "BLUE_NOISE"],
        "min_bounces": [0, 2, 4, 8],
        "guiding": [False, True],
        "spatial_splits": [False, True],
        "curves": ["THICK", "THICK_LINEAR"],
    },
    "ospray": {
        "light_samples": [1, 0, 2, 4, 8],
        "roulette_depth": [5, 1, 2, 3, 8, 12],
        "quick_build": [False, True],
        "curves": ["bezier", "linear"],
    },
}
"""The search starts from the first of each. With a `sky_map_size` of 0, Cycles aims no rays at the sky."""
MARGIN = 1.02
"""A smaller gain is taken for chance."""
ROUNDING = 1.1
"""A sampler may take so many times the samples that were asked for, to fill its grid."""


def best_options(peer: str, scene: str) -> Options:
    """What the search last found, or where it starts."""
    found = json.loads(SETTINGS.read_text()).get(peer, {}).get(scene, {})
    return {key: values[0] for key, values in CHOICES[peer].items()} | found


def search(
    trial: Callable[[Options], Result], ours: Result, start: Options, choices: dict[str, list[object]]
) -> Options:
    """Try every value of each key in turn. Settings that do the same work as `ours` beat any that do not."""

    def tried(options: Options, change: object) -> tuple[bool, float]:
        result = trial(options)
        is_fair = ours.agrees(result) and result.paths <= ROUNDING * ours.paths
        figures = f"{result.seconds['total']:.2f} s, noise {result.noise:.5f}, efficiency {result.efficiency():,.0f}"
        print(
            f"  {change}: {figures}, differs by {ours.difference(result):.2%}" + ", unfair" * (not is_fair), flush=True
        )
        return is_fair, result.efficiency()

    best, leader = start, tried(start, start)
    for key, values in choices.items():
        for value in (value for value in values if value != start[key]):
            is_fair, efficiency = tried(best | {key: value}, f"{key} = {value}")
            if (is_fair, efficiency / MARGIN) > leader:
                best, leader = best | {key: value}, (is_fair, efficiency)
    return best


def _trial(peer: str, scene: PlainScene, python: str, options: Options) -> Result:
    return worker.run(worker.Job(peer, scene, options, runs=2, cpu_time=True), python)


def _matters(key: str, scene: PlainScene) -> bool:
    if key == "glow":
        return any(balls.surface.kind == "light" for balls in scene.balls)
    if key == "curves":
        return bool(scene.rods)
    if key in ("sky_map_size", "mis_compensation"):
        return scene.sky_map is not None or bool(scene.gradient.any())
    return True


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tune", description=__doc__)
    parser.add_argument("peer", choices=CHOICES)
    parser.add_argument("scenes", nargs="+", choices=scenes.SCENES)
    parser.add_argument("--python", default=sys.executable, help="an interpreter that has the peer")
    parser.add_argument("--keys", nargs="+", help="search only these settings")
    parser.add_argument("--shrink", type=int, default=1, help="divide the width by this, and the primitives to match")
    args = parser.parse_args()
    if unknown := set(args.keys or ()) - CHOICES[args.peer].keys():
        parser.error(f"{args.peer} has no setting {unknown.pop()}; it has {', '.join(CHOICES[args.peer])}")
    for name in args.scenes:
        print(name, flush=True)
        scene = scenes.make(name, args.shrink)
        plain, keys = flatten(scene, scenes.PORTALS.get(name, ())), args.keys or CHOICES[args.peer]
        choices = {key: CHOICES[args.peer][key] for key in keys if _matters(key, plain)}
        trial = partial(_trial, args.peer, plain, args.python)
        best = search(trial, measure_gpurt(scene, "cpu", runs=2), best_options(args.peer, name), choices)
        settings = json.loads(SETTINGS.read_text())
        changed = {key: value for key, value in best.items() if value != CHOICES[args.peer][key][0]}
        settings.setdefault(args.peer, {})[name] = changed
        SETTINGS.write_text(json.dumps(settings, indent=2, sort_keys=True) + "\n")


if __name__ == "__main__":
    main()
