"""Times outside programs on Tachylite and lavapipe, as rows in the form of tachylite-bench's JSON."""

import functools
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

Row = dict[str, Any]
Environment = dict[str, str]
TIMEOUT_SECONDS = 300

ZINK = {"LIBGL_ALWAYS_SOFTWARE": "1", "GALLIUM_DRIVER": "zink", "MESA_LOADER_DRIVER_OVERRIDE": "zink"}
GLMARK2_SCENES = ["build:use-vbo=true", "texture:texture-filter=mipmap", "shading:shading=phong",
                  "bump:bump-render=normals", "effect2d", "desktop:effect=blur:windows=4"]
FFMPEG_FILTERS = {"scale": "scale_vulkan=w=1920:h=1080,hwdownload,format=yuv420p",
                  "gblur": "gblur_vulkan=sigma=2,hwdownload,format=yuv420p",
                  "libplacebo": "libplacebo=w=1920:h=1080:format=rgba:dithering=none,hwdownload,format=rgba"}
FFMPEG_FRAMES = 20
SAMPLES = ["raytracingshadows", "raytracingreflections", "rayquery"]


class Wrong(Exception):
    """The program ran, and its result is not right."""


def run(command: list[str], environment: Environment, window: bool = False) -> bytes:
    if window:
        # The X server must not be given the driver under test.
        changes = [f"{name}={value}" for name, value in environment.items() if os.environ.get(name) != value]
        command = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1280x720x24", "env", *changes, *command]
    return subprocess.run(command, env=None if window else environment, stdin=subprocess.DEVNULL, capture_output=True,
                          check=True, timeout=TIMEOUT_SECONDS).stdout


def last_number(pattern: str, output: bytes) -> float:
    if found := re.findall(pattern.encode(), output):
        return float(found[-1])
    raise Wrong(f"it printed nothing like {pattern}")


def glmark2(program: str, scene: str, environment: Environment) -> float:
    environment = environment | ZINK
    if b"Validation: Failure" in run([program, "--validate", "-b", scene], environment, window=True):
        raise Wrong("its own validation failed")
    # The first of the two runs fills the caches.
    output = run([program, "--off-screen", "--frame-end", "finish", "--size", "1280x720",
                  "-b", f"{scene}:duration=0.5", "-b", f"{scene}:duration=1.5"], environment, window=True)
    return last_number(r"FrameTime: ([0-9.]+)", output)


def ffmpeg(program: str, graph: str, first_frames: list[bytes], environment: Environment) -> float:
    def filtered(frames: int, muxer: str) -> tuple[float, bytes]:
        start = time.perf_counter()
        output = run([program, "-init_hw_device", "vulkan=vk:0", "-filter_hw_device", "vk", "-f", "lavfi",
                      "-i", "testsrc2=s=1280x720", "-frames:v", str(frames),
                      "-vf", f"format=yuv420p,hwupload,{graph}", "-f", muxer, "-"],
                     environment)
        return time.perf_counter() - start, output

    first_frames.append(filtered(1, "rawvideo")[1])
    if max(abs(a - b) for a, b in zip(first_frames[0], first_frames[-1], strict=True)) > 2:
        raise Wrong("its picture differs from the first driver's")
    # A frame would take longer to pass through a pipe than to filter.
    return 1000 * (filtered(FFMPEG_FRAMES + 1, "null")[0] - filtered(1, "null")[0]) / FFMPEG_FRAMES


def sample(program: str, environment: Environment) -> float:
    output = run([program, "--benchmark", "--benchwarmup", "1", "--benchruntime", "2"], environment, window=True)
    return 1000 / last_number(r"fps *: ([0-9.]+)", output)


def environment_for(manifest: Path, cache: str) -> Environment:
    environment = dict(os.environ, VK_DRIVER_FILES=str(manifest), XDG_CACHE_HOME=cache)
    # conda-forge's lavapipe needs the newer libraries that come with it, though a program may load Debian's first.
    folder = (manifest.parent / "../../../lib").resolve()
    libraries = [folder / name for name in ("libstdc++.so.6", "libxcb-dri3.so.0", "libxcb-present.so.0")]
    if all(library.exists() for library in libraries) and not folder.is_relative_to("/usr"):
        environment["LD_PRELOAD"] = ":".join(map(str, libraries))
    return environment


def result_of(measure: Callable[[Environment], float] | None, manifest: Path) -> dict[str, Any]:
    if measure is None:
        return {"status": "absent", "detail": "the program was not supplied"}
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache:
            return {"status": "right", "wall_ms": measure(environment_for(manifest, cache))}
    except Wrong as error:
        return {"status": "wrong", "detail": str(error)}
    except (OSError, ValueError, subprocess.SubprocessError) as error:
        return {"status": "failed", "detail": str(error)}


def rows(manifests: dict[str, Path], ffmpeg_program: str, samples_folder: Path | None) -> Iterator[Row]:
    """The drivers' milliseconds for a frame. Tachylite comes first in `manifests`."""
    jobs: dict[str, tuple[str | None, Callable[..., float], tuple[Any, ...]]] = {}
    for scene in GLMARK2_SCENES:
        jobs[f"glmark2 {scene.split(':')[0]}"] = shutil.which("glmark2"), glmark2, (scene,)
    for name, graph in FFMPEG_FILTERS.items():
        jobs[f"ffmpeg {name}"] = shutil.which(ffmpeg_program), ffmpeg, (graph, [])
    for name in SAMPLES:
        jobs[name] = shutil.which(str(samples_folder / name)) if samples_folder else None, sample, ()

    for name, (program, function, arguments) in jobs.items():
        measure = functools.partial(function, program, *arguments) if program else None
        results = {driver: result_of(measure, manifest) for driver, manifest in manifests.items()}
        ours, *peers = (result.get("wall_ms", 0.0) for result in results.values())
        peer = min(filter(None, peers), default=0.0)
        yield {"name": name, "group": "programs", "results": results, "speedup": peer / ours if peer and ours else None}
