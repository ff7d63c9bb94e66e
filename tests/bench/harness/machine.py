"""Measures the machine's limits with machine.c, and says how near a launch came to them."""

import os
from dataclasses import dataclass
from pathlib import Path

from .errors import CannotRace, Disqualified
from .process import BENCH, build_c, run_timed
from .suite import Case


@dataclass(frozen=True)
class Limit:
    """The shortest time that one of the machine's resources allows a launch."""

    seconds: float
    resource: str


class Machine:
    def __init__(self, work: Path) -> None:
        flags = ["-march=native", "-ffp-contract=fast", "-pthread"]
        self._program = build_c(BENCH / "machine.c", work, flags)
        self._peaks: dict[str, float] = {}

    def limit(self, case: Case) -> Limit | None:
        """The tighter of bandwidth and arithmetic. Bandwidth is measured over as many bytes as the launch touches."""
        if not (work := case.work):
            return None
        footprint = min(work.bytes, sum(buffer.value.nbytes for buffer in case.launch.buffers))
        bandwidth = self._rate("bytes", str(footprint))
        if work.type not in self._peaks:
            self._peaks[work.type] = max(self._rate(work.type) for _ in range(3))
        peak = self._peaks[work.type]
        if work.bytes / bandwidth >= work.operations / peak:
            return Limit(work.bytes / bandwidth, f"{bandwidth / 1e9:.0f} GB/s")
        return Limit(work.operations / peak, f"{peak / 1e9:.0f} Gop/s {work.type}")

    def _rate(self, *probe: str) -> float:
        try:
            _, printed = run_timed([self._program, *probe], dict(os.environ))
        except Disqualified as error:
            raise CannotRace(f"cannot measure the machine's {probe[0]}: {error}") from error
        return float(printed)
