"""Checks and benchmarks a GPU from a plain checkout, with no network, and writes a Markdown report.

This file needs only the standard library. Whatever else the machine lacks comes from a folder of wheels, which are
installed into a temporary folder and leave the machine's Python as it was.
"""

import argparse
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SANITIZED_SCENES = ("fuzzed-metal", "cover", "next-week", "materials")
RACED_SCENES = ("cover", "hall", "window-room", "knot-room", "million-triangles", "textured-model", "fibers")
_SMALL_RENDERS = """
import gpurt, sys
for name in sys.argv[2:]:
    print(name, gpurt.render(gpurt.load_scene(name), backend=sys.argv[1], width=33, samples=2).linear.mean())
"""
_LINES_KEPT = 60


@dataclass(frozen=True)
class Step:
    """`share` is its claim on the time that is left. If an `essential` step fails, those after it are not run."""

    title: str
    command: list[str]
    share: float
    essential: bool = False
    prints_markdown: bool = False


@dataclass(frozen=True)
class Outcome:
    """`verdict` is passed, FAILED, OUT OF TIME or not run."""

    step: Step
    verdict: str
    seconds: float = 0
    output: str = ""


def steps(backend: str, wheels: list[Path], site: Path, sanitizer: str | None) -> Iterator[Step]:
    """The check, most basic first. On `cpu` it is a small rehearsal."""
    python, on_gpu = [sys.executable, "-m"], backend == "cuda"
    if wheels:
        offline = ["--no-index", "--no-deps", "--no-compile", "--disable-pip-version-check", "--target", str(site)]
        yield Step("Install", [*python, "pip", "install", "--quiet", *offline, *map(str, wheels)], 40, essential=True)
    yield Step("Doctor", [*python, "gpurt", "doctor"], 30)
    # The doctor is content with a machine that has no GPU, and the tests would skip; this is not.
    render = [sys.executable, "-c", _SMALL_RENDERS, backend]
    yield Step("First picture", [*render, "fuzzed-metal"], 15, essential=True)
    sized = ["--backend", backend] + ([] if on_gpu else ["--shrink", "16", "--runs", "2"])
    yield Step("Speed", [*python, "benchmarks.gpu_speed", *sized], 70, prints_markdown=True)
    yield Step("Denoise", [*python, "benchmarks.denoise_check", *sized], 20, prints_markdown=True)
    yield Step("Tests", [*python, "pytest", "-q", "-p", "no:cacheprovider", *_test_options(on_gpu)], 120)
    if sanitizer and on_gpu:
        yield Step("Sanitizer", [sanitizer, "--error-exitcode", "1", *render, *SANITIZED_SCENES], 45)
    # The book port has already met gpurt in "Speed". It joins a rehearsal, where Mitsuba may be missing.
    heats = [*RACED_SCENES, "--width", "1920", "--runs", "2", "--peers"] if on_gpu else ["--peers", "port"]
    race = [*python, "benchmarks.race", *sized, "--scenes", "shiny-metal", *heats, "mitsuba"]
    yield Step("Race", race, 80, prints_markdown=True)


def _test_options(on_gpu: bool) -> list[str]:
    return ["-m", "gpu", "--continue-on-collection-errors"] if on_gpu else ["tests/test_bundled_scenes.py", "-k", "cpu"]


def run(step: Step, limit: float, environment: dict[str, str]) -> Outcome:
    """Run a step, and end it and all that it started once `limit` seconds have passed."""
    start = time.monotonic()
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        process = subprocess.Popen(
            step.command, cwd=ROOT, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log, process_group=0
        )
        try:
            verdict = "FAILED" if process.wait(limit) else "passed"
        except subprocess.TimeoutExpired:
            verdict = "OUT OF TIME"
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        log.seek(0)
        return Outcome(step, verdict, time.monotonic() - start, log.read().strip())


def check(plan: list[Step], seconds: float, environment: dict[str, str]) -> Iterator[Outcome]:
    """Run the steps within `seconds`. A step may overrun its share by half of what the later ones have."""
    deadline, stopped = time.monotonic() + seconds, False
    for index, step in enumerate(plan):
        if stopped:
            yield Outcome(step, "not run")
            continue
        later = sum(other.share for other in plan[index + 1 :])
        limit = (deadline - time.monotonic()) * (step.share + later / 2) / (step.share + later)
        outcome = run(step, limit, environment)
        stopped = step.essential and outcome.verdict != "passed"
        yield outcome


def as_markdown(outcomes: list[Outcome], remarks: list[str]) -> str:
    lines = ["# GPU check", "", *(f"{remark}\n" for remark in remarks), "| step | result | seconds |", "|---|---|---|"]
    lines += [f"| {outcome.step.title} | {outcome.verdict} | {outcome.seconds:.0f} |" for outcome in outcomes]
    for outcome in (outcome for outcome in outcomes if outcome.verdict != "not run"):
        is_markdown = outcome.step.prints_markdown and outcome.verdict == "passed"
        body = outcome.output if is_markdown else f"````\n{outcome.output}\n````"
        lines += ["", f"## {outcome.step.title}", "", f"```\n{shlex.join(outcome.step.command)}\n```", "", body]
    return "\n".join(lines) + "\n"


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gpu_check", description=__doc__)
    parser.add_argument("--wheels", type=Path, help="a folder of wheels for what this machine lacks")
    parser.add_argument("--backend", choices=["cuda", "cpu"], default="cuda", help="cpu rehearses it without a GPU")
    parser.add_argument("--report", type=Path, default=ROOT / "build" / "gpu-check.md", help="default: %(default)s")
    parser.add_argument("--seconds", type=float, default=290, help="for the whole check; default: %(default)s")
    args = parser.parse_args(arguments)
    wheels = sorted(args.wheels.resolve().glob("*.whl")) if args.wheels else []
    if args.wheels and not wheels:
        parser.error(f"there is no .whl file in {args.wheels}")

    sanitizer = shutil.which("compute-sanitizer") or shutil.which("compute-sanitizer", path="/usr/local/cuda/bin")
    remarks = [] if sanitizer else ["There is no `compute-sanitizer` here, so memory accesses were not checked."]
    if args.backend != "cuda":
        remarks = ["A rehearsal on the `cpu` back end, with small scenes. It says nothing about any GPU."]
    args.report.parent.mkdir(parents=True, exist_ok=True)
    outcomes = []
    with tempfile.TemporaryDirectory() as site:
        path = os.pathsep.join(filter(None, [str(ROOT), site, os.environ.get("PYTHONPATH")]))
        environment = {**os.environ, "PYTHONPATH": path, "PYTHONUNBUFFERED": "1"}
        for outcome in check(list(steps(args.backend, wheels, Path(site), sanitizer)), args.seconds, environment):
            outcomes.append(outcome)
            args.report.write_text(as_markdown(outcomes, remarks))
            print(f"{outcome.step.title}: {outcome.verdict} ({outcome.seconds:.0f} s)", flush=True)
            if outcome.verdict != "passed" or outcome.step.prints_markdown:
                print(*outcome.output.splitlines()[-_LINES_KEPT:], sep="\n", flush=True)
    print(f"The report is {args.report}")
    return int(any(outcome.verdict != "passed" for outcome in outcomes))


if __name__ == "__main__":
    sys.exit(main())
