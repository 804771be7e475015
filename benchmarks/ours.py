"""gpurt's own entry in a race."""

import time

import numpy as np

import gpurt
from benchmarks.measure import Result, Stopwatch, measure
from gpurt.scene import Scene


def measure_gpurt(scene: Scene, backend: str, runs: int, cpu_time: bool = False) -> Result:
    def render(seed: int, stopwatch: Stopwatch) -> tuple[np.ndarray, int]:
        with stopwatch():
            return gpurt.render(scene, backend=backend, seed=seed).linear, scene.settings.samples

    return measure(f"gpurt `{backend}`", render, runs, time.process_time if cpu_time else time.perf_counter)
