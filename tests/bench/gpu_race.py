"""Races the cuda backend against NVIDIA's OpenCL and the bare driver API. Needs numpy, cc, cuda.h and CL/cl.h.

Kernels run from a cross-compiled .kmx on cuda, and from the same source on opencl. Both results are checked against
the cpu backend's, since numpy would take minutes at these sizes.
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
from harness.overheads import BUMP, EMPTY
from harness.process import BENCH, build_c, run_timed
from harness.suite import Suite

PTX = BENCH / "probes.ptx"
WARMUP, ITERATIONS = 20, 100
OVERHEAD_ROUNDS = 3


class Race:
    def __init__(self, executable: Path, work: Path, programs: Path, target: str) -> None:
        self.work, self.programs, self.target = work, programs, target
        drivers = {name: value for name, value in os.environ.items() if name.startswith("OCL_ICD_")}
        self.cpu = Kernmux(executable, work / "cache", variables=drivers)
        self.cuda, self.opencl = replace(self.cpu, device="cuda"), replace(self.cpu, device="opencl:NVIDIA")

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
            print(f"{name} on {runner.device}: {error}")
            return None
        return job

    def kernels(self, suite: Suite, names: list[str]) -> bool:
        """Prints the table, and returns whether every result was right."""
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
            worst = min(ratios, key=ratios.__getitem__)
            print(f"geomean {statistics.geometric_mean(ratios.values()):.2f} worst {ratios[worst]:.2f} {worst}")
        return len(jobs) == len(names)

    def overheads(self) -> None:
        toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
        paths = [f"-I{toolkit}/include", f"-L{toolkit}/lib64", f"-L{toolkit}/lib64/stubs"]
        bare = build_c(BENCH / "cuda_latency.c", self.work, [*paths, "-lcuda"])
        peer = build_c(BENCH / "peer_latency.c", self.work, [*paths, "-DDEVICE_TYPE=CL_DEVICE_TYPE_GPU", "-lOpenCL"])
        print(f"{'us per run':18}{'cuda':>12}{'driver API':>12}{'OpenCL API':>12}")
        for name, launch, runs, iterations in [("launch and wait", EMPTY, 1, 5000), ("chain of 100", BUMP, 100, 300)]:
            job, counts = Job(self.work / launch.kernel, launch, runs), (runs, iterations // 5, iterations)
            rounds = [
                (
                    self.cuda.time(job, iterations // 5, iterations)[0].median,
                    self._c_program(bare, PTX, launch.kernel, *counts),
                    self._c_program(peer, launch.source, launch.kernel, *counts),
                )
                for _ in range(OVERHEAD_ROUNDS)
            ]
            medians = [statistics.median(column) / runs for column in zip(*rounds, strict=True)]
            print(f"{name:18}" + "".join(f"{median * 1e6:12.2f}" for median in medians), flush=True)
        spin = Job(self.work / "spin", replace(EMPTY, kernel="spin", source=PTX))
        ours = self.cuda.layer_time(spin, WARMUP, ITERATIONS)
        events = self._c_program(bare, PTX, "spin", 1, WARMUP, ITERATIONS)
        print(f"{'layer time':18}{ours * 1e6:12.2f}{events * 1e6:12.2f}")

    def _c_program(self, *command: object) -> float:
        return float(run_timed([str(word) for word in command], dict(os.environ))[1])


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
        all_right = not names or race.kernels(suite, names)
        if not options.only or "overheads" in options.only:
            race.overheads()
    return 0 if all_right else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (CannotRace, Disqualified) as error:
        sys.exit(f"gpu_race: {error}")
