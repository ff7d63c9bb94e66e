"""Races the cuda backend against NVIDIA's OpenCL and the bare driver API. Needs numpy, cc, cuda.h and CL/cl.h.

Kernels run from a cross-compiled .kmx on cuda, and from the same source on opencl. Both results are checked against
the cpu backend's, since numpy would take minutes at these sizes. The exit code is 1 if a result is wrong or a figure
misses its limit.
"""

import argparse
import os
import statistics
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from harness.check import check_outputs
from harness.errors import CannotRace, Disqualified
from harness.job import Job
from harness.kernmux import Kernmux
from harness.launch import Launch
from harness.overheads import BUMP, EMPTY
from harness.process import BENCH, build_c, run_timed
from harness.suite import Suite

PTX = BENCH / "probes.ptx"
WARMUP, ITERATIONS = 20, 100
OVERHEAD_ROUNDS = 3
LEAST_GEOMEAN, LEAST_RATIO = 1.1, 0.9
MOST_LAUNCH, LEAST_CHAIN_GAIN, MOST_LAYER_GAP = 1.1, 6, 0.02


class Race:
    def __init__(self, executable: Path, work: Path, programs: Path, target: str) -> None:
        self.work, self.programs, self.target = work, programs, target
        # Containers often have the driver and no file that names it.
        (work / "nvidia.icd").write_text("libnvidia-opencl.so.1\n")
        # The CUDA toolkit's loader puts no slash between the folder and a file's name.
        self.drivers = {"OCL_ICD_VENDORS": f"{work}/"}
        self.passed = True
        self.cpu = Kernmux(executable, work / "cache", variables=self.drivers)
        self.cuda, self.opencl = replace(self.cpu, device="cuda"), replace(self.cpu, device="opencl:NVIDIA")

    def judge(self, claim: str, holds: bool) -> None:
        print(f"{claim}: {'ok' if holds else 'FAIL'}", flush=True)
        self.passed &= holds

    def precompiled(self, job: Job) -> Path:
        program = self.programs / f"{job.launch.kernel}.kmx"
        if not program.exists():
            command = [self.cpu.executable, "compile", job.recipe, "--target", self.target, "-o", program]
            run_timed([str(word) for word in command], dict(os.environ))
        return program

    def checked_job(self, suite: Suite, name: str) -> Job | None:
        case = suite.case(name)
        job = Job(self.work / name, case.launch)
        runner = self.cpu
        try:
            expected, _ = runner.outputs(job)
            for runner in (self.opencl, self.cuda):
                job.use_program(self.precompiled(job) if runner is self.cuda else case.launch.source)
                check_outputs(runner.outputs(job)[0], expected, case.tolerance)
        except Disqualified as error:
            self.judge(f"{name} on {runner.device}: {error}", False)
            return None
        return job

    def kernels(self, suite: Suite, names: list[str]) -> None:
        with ThreadPoolExecutor() as pool:
            jobs = [job for job in pool.map(lambda name: self.checked_job(suite, name), names) if job]
        print(f"{'kernel':18}{'cuda us':>12}{'opencl us':>12}{'ratio':>8}")
        ratios = {}
        for job in jobs:
            ours = self.cuda.time(job, WARMUP, ITERATIONS)[0].median
            job.use_program(job.launch.source)
            theirs = self.opencl.time(job, WARMUP, ITERATIONS)[0].median
            ratios[job.launch.kernel] = theirs / ours
            print(f"{job.launch.kernel:18}{ours * 1e6:12.1f}{theirs * 1e6:12.1f}{theirs / ours:8.2f}", flush=True)
        if ratios:
            geomean, worst = statistics.geometric_mean(ratios.values()), min(ratios, key=ratios.__getitem__)
            self.judge(f"geomean {geomean:.2f}, at least {LEAST_GEOMEAN}", geomean >= LEAST_GEOMEAN)
            self.judge(f"worst {ratios[worst]:.2f} ({worst}), at least {LEAST_RATIO}", ratios[worst] >= LEAST_RATIO)

    def overheads(self) -> None:
        toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
        paths = [f"-I{toolkit}/include", f"-L{toolkit}/lib64", f"-L{toolkit}/lib64/stubs"]
        bare = build_c(BENCH / "cuda_latency.c", self.work, [*paths, "-lcuda"])
        peer = build_c(BENCH / "peer_latency.c", self.work, [*paths, "-DDEVICE_TYPE=CL_DEVICE_TYPE_GPU", "-lOpenCL"])
        print(f"{'us per run':18}{'cuda':>12}{'driver API':>12}{'OpenCL API':>12}")

        def row(name: str, launch: Launch, runs: int, iterations: int) -> list[float]:
            job, counts = Job(self.work / launch.kernel, launch, runs), (runs, iterations // 5, iterations)
            rounds = [
                (
                    self.cuda.time(job, iterations // 5, iterations)[0].median,
                    self._c_program(bare, PTX, launch.kernel, *counts),
                    self._c_program(peer, launch.source, launch.kernel, *counts),
                )
                for _ in range(OVERHEAD_ROUNDS)
            ]
            return _print_row(name, [statistics.median(column) / runs for column in zip(*rounds, strict=True)])

        launch, bare_launch, _ = row("launch and wait", EMPTY, 1, 5000)
        link, _, opencl_link = row("chain of 100", BUMP, 100, 300)
        spin = Job(self.work / "spin", replace(EMPTY, kernel="spin", source=PTX))
        layer, events = _print_row(
            "layer time",
            [self.cuda.layer_time(spin, WARMUP, ITERATIONS), self._c_program(bare, PTX, "spin", 1, WARMUP, ITERATIONS)],
        )
        cost, gain, gap = launch / bare_launch, opencl_link / link, abs(layer / events - 1)
        self.judge(f"a launch costs {cost:.2f} of the driver API's, at most {MOST_LAUNCH}", cost <= MOST_LAUNCH)
        self.judge(f"a chain beats OpenCL {gain:.1f} times, at least {LEAST_CHAIN_GAIN}", gain >= LEAST_CHAIN_GAIN)
        self.judge(f"a layer is {gap:.1%} off CUDA's events, at most {MOST_LAYER_GAP:.0%}", gap <= MOST_LAYER_GAP)

    def _c_program(self, *command: object) -> float:
        return float(run_timed([str(word) for word in command], dict(os.environ) | self.drivers)[1])


def _print_row(name: str, seconds: list[float]) -> list[float]:
    print(f"{name:18}" + "".join(f"{time * 1e6:12.2f}" for time in seconds), flush=True)
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernmux", type=Path)
    parser.add_argument("--suite", default="gpu", metavar="NAME|DIR")
    parser.add_argument("--only", nargs="+", metavar="KERNEL", help="`overheads` names the launch costs")
    parser.add_argument("--target", default="cuda:sm_80", help="any that the GPU runs")
    parser.add_argument("--programs", type=Path, metavar="DIR", help="keep the .kmx files here, and use those present")
    parser.add_argument("--compile-only", action="store_true", help="only fill --programs, which needs no GPU")
    options = parser.parse_args()
    suite = Suite(options.suite)
    names = [name for name in suite.names if name in (options.only or suite.names)]
    with tempfile.TemporaryDirectory() as folder:
        race = Race(options.kernmux.absolute(), Path(folder), options.programs or Path(folder), options.target)
        race.programs.mkdir(parents=True, exist_ok=True)
        if options.compile_only:
            for name in names:
                race.precompiled(Job(race.work / name, suite.case(name).launch))
            return 0
        if names:
            race.kernels(suite, names)
        if not options.only or "overheads" in options.only:
            race.overheads()
    return 0 if race.passed else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (CannotRace, Disqualified) as error:
        sys.exit(f"gpu_race: {error}")
