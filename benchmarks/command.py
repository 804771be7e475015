"""The whole time of a `gpurt render` command, and the error of the PNG that it writes.

python -m benchmarks.command --trials "--samples 64" "--noise 0.01" -- 4hhb.pdb --style space-filling
"""

import argparse
import math
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks import report
from benchmarks.worker import ROOT


def error(picture: np.ndarray, first: np.ndarray, second: np.ndarray) -> float:
    """The RMS difference from the converged picture, bias included, given two independent estimates of that.

    Their own noise averages out of the product, so they need not be much cleaner than the picture.
    """
    return math.sqrt(max(np.mean((picture - first) * (picture - second)), 0))


def render(checkout: Path, arguments: list[str]) -> tuple[float, np.ndarray]:
    """The seconds from starting Python until it ends, and the picture from 0 to 1."""
    with tempfile.TemporaryDirectory() as folder:
        file, environment = Path(folder, "picture.png"), os.environ | {"PYTHONPATH": str(checkout)}
        command = [sys.executable, "-P", "-m", "gpurt", "render", *arguments, "--output", str(file)]
        start = time.perf_counter()
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        seconds = time.perf_counter() - start
        if done.returncode:
            sys.exit(done.stderr.strip())
        with Image.open(file) as picture:
            return seconds, np.asarray(picture) / 255


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("arguments", nargs="+", help="after --: the scene or data file, and what decides its looks")
    parser.add_argument("--trials", nargs="+", default=[], metavar="OPTIONS", help="each gives one more row")
    parser.add_argument("--against", type=Path, help="another checkout, whose defaults give the first row")
    parser.add_argument("--reference-samples", default="256", help="in each of two pictures; default: %(default)s")
    parser.add_argument("--runs", type=int, choices=range(1, 10), default=2, help="the best time counts")
    args = parser.parse_args(argv)
    if args.against and not (args.against / "gpurt").is_dir():
        parser.error(f"{args.against} is not a checkout of gpurt")

    print(f"`gpurt render {shlex.join(args.arguments)}`; {report.processor()}. Best of {args.runs} runs.\n")
    print(report.heading(["checkout", "further options", "seconds", "RMS error"]), flush=True)
    for checkout, trials in [(args.against, [""])] * bool(args.against) + [(ROOT, ["", *args.trials])]:
        # Each checkout has its own references, since it may frame or light the data differently.
        plain = [*args.arguments, "--no-denoise", "--samples", args.reference_samples, "--seed"]
        references = [render(checkout, [*plain, seed])[1] for seed in ("1001", "1002")]
        for trial in trials:
            times, pictures = zip(
                *(render(checkout, args.arguments + shlex.split(trial)) for _ in range(args.runs)), strict=True
            )
            cells = ["this" if checkout is ROOT else str(checkout), trial and f"`{trial}`"]
            print(report.row([*cells, f"{min(times):.2f}", f"{error(pictures[0], *references):.5f}"]), flush=True)


if __name__ == "__main__":
    main()
