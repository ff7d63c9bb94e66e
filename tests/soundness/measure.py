#!/usr/bin/env python3
"""Measures how often `kernmux compare` is right, and what layer timing and markers cost. It is not a test."""

import argparse
import json
import statistics
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

# `mask` is zero, so the number of rounds changes the time and not the result.
KERNEL = """kernel void churn(global uint *out, global const uint *mask, int rounds) {
  uint x = get_global_id(0) + 1;
  for (int r = 0; r < rounds; r++) x = (x ^ (x >> 15)) * 2246822519u + r;
  out[get_global_id(0)] = get_global_id(0) + (x & *mask);
}
"""
ITEMS = 4096
LAYERS = 5
SLOWDOWN = 1.1
MARKER_PAIRS = 5


def report_of(words: list[str], folder: Path) -> Any:
    return json.loads(subprocess.run(words, cwd=folder, stdout=subprocess.PIPE, check=True).stdout)


def median_of(report: Any) -> float:
    return float(report["executions"][0]["timing"]["median_ns"])


class Bench:
    """A folder that holds the kernel and its profile."""

    def __init__(self, kernmux: Path, folder: Path, time_limit: str | None) -> None:
        self.kernmux, self.folder = kernmux, folder
        self.limit = ["--time-limit", time_limit] if time_limit else []
        bindings = [{"name": name, "dtype": "u32", "count": ITEMS} for name in ("out", "mask")]
        executions = [{"mode": "latency", "iterations": 40, "warmup": 5}]
        (folder / "churn.cl").write_text(KERNEL)
        (folder / "profile.json").write_text(json.dumps({"bindings": bindings, "executions": executions}))

    def recipe(self, name: str, layers: list[int]) -> str:
        """Writes a recipe with a run for each number of rounds."""
        arguments = [{"argidx": 0, "name": "out"}, {"argidx": 1, "name": "mask"}]
        run = {"kernel": "churn", "global": [ITEMS], "arguments": arguments}
        runs = [run | {"constants": [{"argidx": 2, "type": "int", "value": rounds}]} for rounds in layers]
        buffers = [{"name": "out", "type": "output"}, {"name": "mask", "type": "input"}]
        resources = {"buffers": buffers, "kernels": [{"name": "churn"}]}
        document = {"header": {"programs": ["churn.cl"]}, "resources": resources, "execution": {"runs": runs}}
        (self.folder / name).write_text(json.dumps(document))
        return name

    def report(self, command: str, layers: list[int], *flags: str) -> Any:
        words = [str(self.kernmux), command, self.recipe("a.json", layers), "profile.json", *flags, "--report", "-"]
        return report_of(words, self.folder)

    def median_ns(self, layers: list[int], level: str) -> float:
        return median_of(self.report("run", layers, "--level", level))

    def compare(self, a: list[int], b: list[int]) -> Any:
        return self.report("compare", a, "--b-recipe", self.recipe("b.json", b), "--level", "layer", *self.limit)


def layer_cost(bench: Bench, rounds: int) -> float:
    """The time with layer timing over the time without, for one pair of processes."""
    return bench.median_ns([rounds], "layer") / bench.median_ns([rounds], "graph")


def finds_layer(bench: Bench, rounds: int, slow: int) -> bool:
    b = [round(rounds * SLOWDOWN) if index == slow else rounds for index in range(LAYERS)]
    return bool(bench.compare([rounds] * LAYERS, b)["main_layer"] == slow)


def marker_cost(kernmux: Path, job: Path) -> float:
    """A job's time with mid-end counters over its time without: the median of some pairs of processes."""

    def median_ns(when: str) -> float:
        flags = ["--options", f"-fmarker-count={when}", "--iterations", "15", "--report", "-"]
        return median_of(report_of([str(kernmux), "run", "recipe.json", "profile.json", *flags], job))

    return statistics.median(median_ns("me") / median_ns("never") for _ in range(MARKER_PAIRS))


def measure_verdicts(bench: Bench, trials: int) -> None:
    rounds = round(1000 * 1e6 / min(bench.median_ns([1000], "graph") for _ in range(5)))
    print(f"a layer is {rounds} rounds, or about 1 ms", flush=True)
    for title, b in (("a job against itself", rounds), ("10% more work", round(rounds * SLOWDOWN))):
        verdicts = Counter(bench.compare([rounds], [b])["verdict"] for _ in range(trials))
        print(f"{title}: {dict(verdicts)}", flush=True)
    found = sum(finds_layer(bench, rounds, trial % LAYERS) for trial in range(trials))
    print(f"10% more work in one of {LAYERS} layers: the right one in {found} of {trials}", flush=True)
    cost = statistics.median(layer_cost(bench, rounds) for _ in range(trials))
    print(f"--level layer over --level graph: {cost:.4f}", flush=True)


def measure_markers(kernmux: Path, jobs: list[Path]) -> None:
    costs = []
    for job in jobs:
        costs.append(marker_cost(kernmux, job))
        print(f"{job.name} with markers over without: {costs[-1]:.3f}", flush=True)
    print(f"markers, geometric mean: {statistics.geometric_mean(costs):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernmux", type=Path)
    parser.add_argument("--trials", type=int, default=100, help="of each kind of comparison (default: %(default)s)")
    parser.add_argument("--time-limit", metavar="SECONDS", help="for each comparison (default: compare's own)")
    parser.add_argument("--jobs", type=Path, nargs="+", metavar="DIR", help="jobs on which to measure markers")
    options = parser.parse_args()
    kernmux = options.kernmux.absolute()
    if options.trials > 0:
        with tempfile.TemporaryDirectory() as folder:
            measure_verdicts(Bench(kernmux, Path(folder), options.time_limit), options.trials)
    if options.jobs:
        measure_markers(kernmux, options.jobs)


if __name__ == "__main__":
    main()
