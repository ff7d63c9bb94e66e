"""The peers, and the processes they run in."""

import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

from .errors import CannotRace, Disqualified
from .launch import Launch, Timing, Values
from .process import BENCH, THREADS, TIMEOUT_SECONDS, environment

DRIVER = BENCH / "peer_bench.py"


@dataclass(frozen=True)
class Peer:
    runtime: str  # the folder that setup-peers made
    lanes: int | None = None

    @property
    def name(self) -> str:
        return f"{self.runtime}-{self.lanes}" if self.lanes else self.runtime

    @property
    def prefix(self) -> Path:
        return Path(os.environ["KERNMUX_PEERS"], self.runtime)

    @property
    def vendors(self) -> Path:
        return self.prefix / "etc/OpenCL/vendors"

    def environment(self, cache: Path) -> dict[str, str]:
        lanes = {"CL_CONFIG_CPU_VECTORIZER_MODE": str(self.lanes)} if self.lanes else {}
        platform = {"OCL_ICD_VENDORS": str(self.vendors), "PYOPENCL_NO_CACHE": "1"}
        return environment(cache) | platform | lanes


POCL, INTEL = Peer("pocl"), Peer("intel")
DEFAULT_PEERS = [POCL, INTEL]
WIDER_PEERS = [Peer("intel", 16), Peer("intel", 32)]


class PeerProcess:
    """A peer_bench.py that stays up between turns, asleep, and is restarted after a failure."""

    def __init__(self, peer: Peer, work: Path) -> None:
        self.peer = peer
        self._cache, self._log = work / f"{peer.name}.cache", work / f"{peer.name}.log"
        self._start()

    def outputs(self, launch: Launch) -> Values:
        outputs: Values = self._call("outputs", launch)
        return outputs

    def time(self, launch: Launch, warmup: int, iterations: int) -> Timing:
        timing: Timing = self._call("time", launch, warmup, iterations)
        return timing

    def close(self) -> None:
        self._connection.close()
        self._process.kill()
        self._process.wait()

    def _start(self) -> None:
        self._connection, theirs = Pipe()
        command = [sys.executable, "-B", "-s", str(DRIVER), "--serve", str(theirs.fileno())]
        with theirs, self._log.open("w") as log:
            self._process = subprocess.Popen(
                command, env=self.peer.environment(self._cache), stdout=log, stderr=log, pass_fds=[theirs.fileno()]
            )
        try:
            self.description, threads = self._receive()
        except Disqualified as error:
            raise CannotRace(f"{self.peer.name} does not start: {error}") from error
        if threads != THREADS:
            self.close()
            raise CannotRace(f"{self.peer.name} would use {threads} threads, and kernmux {THREADS}")

    def _call(self, method: str, *args: object) -> Any:
        if self._process.poll() is not None:
            self._start()
        self._connection.send((method, args))
        return self._receive()

    def _receive(self) -> Any:
        with suppress(EOFError, ConnectionError):
            if self._connection.poll(TIMEOUT_SECONDS):
                return self._connection.recv()
        self.close()
        raise Disqualified(f"no answer: {' '.join(self._log.read_text(errors='replace').split())[-300:]}")
