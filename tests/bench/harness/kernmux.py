"""Drives the kernmux command line."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from .errors import Disqualified
from .job import Job
from .launch import Timing, Values
from .process import environment, run_timed

NAME = "kernmux"
# Entrants that are kernmux with a handicap. They are shown, and not scored.
GENERAL, ONE_THREAD = HANDICAPS = ("unspecialised", "one thread")


@dataclass(frozen=True)
class Kernmux:
    executable: Path
    cache: Path
    options: str | None = None
    device: str = "cpu"
    variables: dict[str, str] = field(default_factory=dict)

    def handicapped(self) -> dict[str, "Kernmux"]:
        return {
            GENERAL: replace(self, options=f"{self.options or ''} -fno-specialize"),
            ONE_THREAD: replace(self, variables=self.variables | {"KERNMUX_CPU_THREADS": "1"}),
        }

    def outputs(self, job: Job, warmup: int = 0, iterations: int = 1) -> tuple[Values, float]:
        """The output buffers, and the process's wall time."""
        files = {buffer.name: job.folder / f"{buffer.name}.saved.npy" for buffer in job.launch.outputs}
        flags = []
        for name, file in files.items():
            file.unlink(missing_ok=True)
            flags += ["--save", f"{name}={file}"]
        wall = self._run(job, warmup, iterations, flags)
        try:
            return {name: np.load(file) for name, file in files.items()}, wall
        except (OSError, ValueError, EOFError) as error:
            raise Disqualified(f"--save left no usable file: {error}") from error

    def time(self, job: Job, warmup: int, iterations: int) -> tuple[Timing, float]:
        """The reported timing, and the process's wall time."""
        file = job.folder / "report.json"
        file.unlink(missing_ok=True)
        wall = self._run(job, warmup, iterations, ["--report", str(file)])
        timing = _read_timing(file, iterations, self.device)
        if not 0 < timing.min <= min(timing.median, timing.mean):
            raise Disqualified(f"impossible time: {timing} contradicts itself")
        if timing.mean * iterations > wall:
            raise Disqualified(f"impossible time: {timing.mean * iterations:.3g} s reported by a {wall:.3g} s process")
        return timing, wall

    def layer_time(self, job: Job, warmup: int, iterations: int) -> float:
        """The median seconds of the first run, on the device's clock."""
        file = job.folder / "report.json"
        self._run(job, warmup, iterations, ["--level", "layer", "--report", str(file)])
        return float(json.loads(file.read_text())["executions"][0]["layers"][0]["median_ns"]) / 1e9

    def _run(self, job: Job, warmup: int, iterations: int, flags: list[str]) -> float:
        job.write_profile(warmup, iterations)
        command = [str(self.executable), "run", str(job.recipe), str(job.profile), "--device", self.device, *flags]
        if self.options:
            command += ["--options", self.options]
        wall, _ = run_timed(command, environment(self.cache) | self.variables)
        return wall


def _read_timing(file: Path, iterations: int, device: str) -> Timing:
    try:
        report = json.loads(file.read_text())
        backend, figures = report["device"]["backend"], report["executions"][0]["timing"]
        samples = figures["samples"]
        timing = Timing(*(figures[key] / 1e9 for key in ("min_ns", "median_ns", "mean_ns")))
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise Disqualified(f"--report left no usable timing: {type(error).__name__}: {error}") from error
    if backend != device.split(":")[0]:
        raise Disqualified(f"ran on the {backend} backend instead of {device}")
    if samples != iterations:
        raise Disqualified(f"reported {samples} samples for {iterations} iterations")
    return timing
