"""What each scene's build of the render kernel costs a GPU thread, as NVRTC reports it. Needs no GPU.

python -m benchmarks.registers [--architecture 90] [SCENE ...]
"""

import argparse

import gpurt
from benchmarks import nvrtc, report, scenes
from gpurt.backends import cuda
from gpurt.backends.cpu import Cpu
from gpurt.common import resources
from gpurt.pack import features
from gpurt.readers import resolve
from gpurt.rendering.tracer import open_tracer
from gpurt.scene.reading import bundled_scenes

EVERYTHING = "everything"


def features_of(name: str) -> str:
    """The build that a race scene or a bundled scene gets on a GPU. A smaller copy needs the same one."""
    if name == EVERYTHING:
        return features.macros(features.ALL)
    scene = scenes.make(name, shrink=8) if name in scenes.SCENES else resolve(gpurt.load_scene(name))
    return features.macros(open_tracer(Cpu(cuda.TUNING), scene).world.features)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scenes", nargs="*", default=[*(scenes.SCENES | bundled_scenes()), EVERYTHING])
    parser.add_argument("--architecture", type=int, default=90, help="compute capability, such as 90 for an H100")
    arguments = parser.parse_args()

    program = resources.folder("kernels") / "render.cu"
    print(f"sm_{arguments.architecture}\n")
    sizes = (f"{part}, bytes" for part in ("stack", "spills", "a block's shared memory"))
    print(report.heading(["scene", "registers", *sizes, "SASS instructions", "compile, s"]))
    for name in arguments.scenes:
        build = nvrtc.build(nvrtc.source_of(program, features_of(name)), arguments.architecture)
        figures = (*build.usage["render"], len(build.instructions()))
        print(report.row([f"`{name}`", *(f"{figure:,}" for figure in figures), f"{build.seconds:.1f}"]), flush=True)


if __name__ == "__main__":
    main()
