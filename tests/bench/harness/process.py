"""Starts contestants on equal terms: the same threads, a private cache and no inherited tuning."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from .errors import CannotRace, Disqualified

BENCH = Path(__file__).parent.parent
THREADS = len(os.sched_getaffinity(0))
TIMEOUT_SECONDS = 60
TUNING_PREFIXES = ("KERNMUX_LOG", "POCL_", "CL_CONFIG_", "DPCPP_", "OCL_ICD_", "PYOPENCL_", "PYTHONPATH")


def environment(cache: Path) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(TUNING_PREFIXES)}
    threads = dict.fromkeys(["KERNMUX_CPU_THREADS", "POCL_CPU_MAX_CU_COUNT", "DPCPP_CPU_NUM_CUS"], str(THREADS))
    caches = dict.fromkeys(["KERNMUX_CACHE_DIR", "POCL_CACHE_DIR"], str(cache))
    cache.mkdir(parents=True, exist_ok=True)
    return inherited | threads | caches


def run_timed(command: Sequence[str | Path], env: dict[str, str]) -> tuple[float, str]:
    """Returns the whole process's wall time in seconds, and what it printed."""
    start = time.perf_counter()
    try:
        process = subprocess.Popen(
            command, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, process_group=0
        )
    except OSError as error:
        raise Disqualified(f"cannot start: {error}") from error
    # Popen's own timeouts poll with growing sleeps, which would blur a short wall time.
    watchdog = threading.Timer(TIMEOUT_SECONDS, _kill_group, [process])
    watchdog.start()
    try:
        stdout, stderr = process.communicate()
        wall = time.perf_counter() - start
    finally:
        watchdog.cancel()
        _kill_group(process)
    if wall >= TIMEOUT_SECONDS:
        raise Disqualified(f"no result after {TIMEOUT_SECONDS} s")
    if process.returncode:
        raise Disqualified(f"exit code {process.returncode}: {stderr.decode(errors='replace').strip()[-500:]}")
    return wall, stdout.decode(errors="replace")


def build_c(source: Path, folder: Path, flags: list[str]) -> Path:
    program = folder / source.stem
    try:
        run_timed(["cc", "-O2", source, "-o", program, *flags], dict(os.environ))
    except Disqualified as error:
        raise CannotRace(f"cannot build {source.name}: {error}") from error
    return program


def _kill_group(process: subprocess.Popen[bytes]) -> None:
    """Ends an unfinished contestant together with any workers it started."""
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
