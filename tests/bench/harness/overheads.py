"""The contests that --overheads runs. The peers' side of each is in peer_latency.c."""

import statistics
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from .audit import audit
from .check import Tolerance, check_outputs
from .contest import Contest, Turn
from .job import Job
from .kernmux import NAME, Kernmux
from .launch import Buffer, Launch, Values
from .peers import POCL, Peer
from .process import BENCH, build_c, run_timed

NAMES = ["launch", "chain", "cold", "warm"]
PROBES = BENCH / "probes.cl"
COUNTERS = Buffer("y", np.zeros(256, np.float32), "inout")
EMPTY = Launch("empty", PROBES, (1,), (1,), [COUNTERS])
BUMP = Launch("bump", PROBES, (256,), (64,), [COUNTERS])
WARM_STARTS_PER_TURN = 3

# Runs one process with the given cache folder, and returns its wall time.
Start = Callable[[Path], float]


class Overheads:
    def __init__(self, kernmux: Kernmux, peers: list[Peer], work: Path, tuned: bool) -> None:
        self._kernmux, self._peers, self._work, self._tuned = kernmux, peers, work, tuned
        self._program = _build_peer_latency(work)

    def contest(self, name: str) -> Contest:
        match name:
            case "launch":
                return self._latency(name, EMPTY, runs=1, warmup=200, iterations=2000)
            case "chain":
                return self._latency(name, BUMP, runs=100, warmup=10, iterations=100)
        return self._start_up(name, warm=name == "warm")

    def _latency(self, name: str, launch: Launch, runs: int, warmup: int, iterations: int) -> Contest:
        """Scores the median per launch: at this scale a minimum is only a lucky wake-up."""
        job = Job(self._work / "jobs" / name, launch, runs)

        def kernmux_turn() -> Turn:
            timing, _ = self._kernmux.time(job, warmup, iterations)
            return Turn(timing.median / runs, timing.median / runs)

        def peer_turn(peer: Peer) -> Turn:
            command = self._command(launch, runs, warmup, iterations)
            _, printed = run_timed(command, peer.environment(self._work / f"{peer.name}.cache"))
            return Turn(float(printed) / runs, float(printed) / runs)

        def audit_whole_chain(best: Turn) -> None:
            audit(self._kernmux, job, Turn(best.score * runs, best.median * runs))

        entrants = {NAME: kernmux_turn} | {peer.name: partial(peer_turn, peer) for peer in self._peers}
        contest = Contest(name, "us", entrants, audit_whole_chain)
        with contest.judging(NAME):
            outputs, _ = self._kernmux.outputs(job, warmup, iterations)
            _check_counters(outputs, (warmup + iterations) * runs if launch is BUMP else 0)
        return contest

    def _start_up(self, name: str, warm: bool) -> Contest:
        """Scores a whole process that goes from source to the result of one small launch."""
        job = Job(self._work / "jobs" / name, BUMP)

        def kernmux_start(cache: Path) -> float:
            outputs, wall = replace(self._kernmux, cache=cache).outputs(job)
            _check_counters(outputs, 1)
            return wall

        def peer_start(peer: Peer, saved_binary: bool, cache: Path) -> float:
            binary = [str(cache / "program.bin")] if saved_binary else []
            wall, _ = run_timed(self._command(BUMP, 1, 0, 1) + binary, peer.environment(cache))
            return wall

        def turn(start: Start) -> Turn:
            cache = Path(tempfile.mkdtemp(dir=self._work))
            walls = [start(cache)]
            if warm:
                walls = [start(cache) for _ in range(WARM_STARTS_PER_TURN)]
            return Turn(min(walls), statistics.median(walls))

        starts: dict[str, Start] = {NAME: kernmux_start}
        for peer in self._peers:
            starts[peer.name] = partial(peer_start, peer, False)
            if warm and self._tuned:
                starts[f"{peer.name}/binary"] = partial(peer_start, peer, True)
        return Contest(name, "ms", {entrant: partial(turn, start) for entrant, start in starts.items()})

    def _command(self, launch: Launch, runs: int, warmup: int, iterations: int) -> list[str]:
        return [str(part) for part in (self._program, launch.source, launch.kernel, runs, warmup, iterations)]


def _check_counters(outputs: Values, launches: int) -> None:
    check_outputs(outputs, {COUNTERS.name: COUNTERS.value + launches}, Tolerance())


def _build_peer_latency(work: Path) -> Path:
    lib = POCL.prefix / "lib"
    flags = [f"-I{POCL.prefix / 'include'}", f"-L{lib}", f"-Wl,-rpath,{lib}", "-lOpenCL"]
    return build_c(BENCH / "peer_latency.c", work, flags)
