#!/usr/bin/env python3
"""Measures kernmux against xrt-runner on the rig, in turns. The stand-in finishes at once: this is the host cost."""

import argparse
import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]
WITH_NPU = Path(__file__).parent / "with-npu"
MIB = 1 << 20


@dataclass(frozen=True)
class Row:
    """A job, and the figure to read from its report."""

    name: str
    unit: str
    figure: Callable[[Json], float]
    execution: Json
    runs: int = 1
    kernel: Json | None = None
    binding: Json | None = None
    slow: bool = False


def per_iteration(name: str, runs: int, iterations: int, kernel: Json | None = None, **execution: object) -> Row:
    def microseconds(report: Json) -> float:
        done = report["executions"][0]
        return float(done["cpu"]["elapsed"] / (done["iterations"] * done["depth"]))

    return Row(name, "us", microseconds, {"mode": "latency", "iterations": iterations} | execution, runs, kernel)


def wall_ms(report: Json) -> float:
    return float(report["wall_seconds"] * 1000)


def peak_mib(report: Json) -> float:
    return float(report["system"]["peak_memory_mb"])


ROWS = [
    per_iteration("1 run", 1, 100_000),
    per_iteration("1 run, poll", 1, 100_000, poll=True),
    per_iteration("1 run, depth 4", 1, 25_000, mode="throughput", depth=4),
    per_iteration("1 run, control code", 1, 100_000, {"ctrlcode": "nop.elf"}),
    per_iteration("5 runs", 5, 20_000),
    per_iteration("1000 runs", 1000, 300),
    per_iteration("1000 runs, control code", 1000, 300, {"ctrlcode": "nop.elf"}),
    Row("whole process, 1 run", "ms", wall_ms, {}),
    Row("whole process, 1000 runs", "ms", wall_ms, {}, runs=1000),
    Row(
        "whole process, 32 MiB random",
        "ms",
        wall_ms,
        {},
        binding={"size": 32 * MIB, "init": {"random": True}},
        slow=True,
    ),
    Row(
        "peak, 1 GiB stride",
        "MiB",
        peak_mib,
        {},
        binding={"size": 1024 * MIB, "init": {"stride": 8, "value": 1}},
        slow=True,
    ),
    Row("peak, 1 GiB file", "MiB", peak_mib, {}, binding={"size": 1024 * MIB, "init": {"file": "big.bin"}}, slow=True),
]


def write_job(folder: Path, fixture: Path, row: Row) -> None:
    recipe = json.loads((fixture / "recipe.json").read_text())
    recipe["execution"]["runs"] *= row.runs
    recipe["resources"]["kernels"][0] |= row.kernel or {}
    bindings = [{"name": "in", "size": 64} | (row.binding or {}), {"name": "out", "size": 64}]
    (folder / "recipe.json").write_text(json.dumps(recipe))
    (folder / "profile.json").write_text(json.dumps({"bindings": bindings, "executions": [row.execution]}))


def run(rig: Path, program: str, folder: Path) -> Json:
    flags = ["--recipe", "recipe.json", "--profile", "profile.json", "--report", "report.json"]
    start = time.perf_counter()
    subprocess.run([WITH_NPU.absolute(), rig, program, *flags], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    # Timed from outside: xrt-runner's own `real` leaves out the loading of XRT, and ours does not.
    wall = {"wall_seconds": time.perf_counter() - start}
    report: Json = json.loads((folder / "report.json").read_text())
    return report | wall


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rig", type=Path, help="the folder that `setup` filled")
    parser.add_argument("kernmux", type=Path, help="an installed, optimised kernmux")
    parser.add_argument("--rounds", type=int, default=21, help="turns for each runner; the best is shown")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the rows whose name holds this")
    options = parser.parse_args()
    rig, programs = options.rig.absolute(), ["xrt-runner", str(options.kernmux.absolute())]

    print(f"{'':30}{'unit':>5}{'xrt-runner':>12}{'kernmux':>12}{'ratio':>9}")
    with tempfile.TemporaryDirectory(prefix="kernmux-xrt-") as name:
        folder = Path(name)
        shutil.copytree(rig / "fixture", folder, dirs_exist_ok=True)
        with (folder / "big.bin").open("wb") as sparse:
            sparse.truncate(1024 * MIB)
        for row in (row for row in ROWS if options.only in row.name):
            write_job(folder, rig / "fixture", row)
            rounds = 1 if row.slow else options.rounds
            turns = [[row.figure(run(rig, program, folder)) for program in programs] for _ in range(rounds)]
            theirs, ours = map(min, zip(*turns, strict=True))
            print(f"{row.name:30}{row.unit:>5}{theirs:12.3f}{ours:12.3f}{theirs / ours:9.2f}", flush=True)


if __name__ == "__main__":
    main()
