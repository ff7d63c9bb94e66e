"""Races kernmux against PoCL and Intel's OpenCL CPU runtime. A ratio is the best peer's time over kernmux's."""

import argparse
import shutil
import sys
import tempfile
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from . import overheads
from .contest import Contest, progress, run_contests
from .errors import CannotRace
from .kernels import add_handicaps, kernel_contest
from .kernmux import Kernmux
from .machine import Machine
from .peers import DEFAULT_PEERS, WIDER_PEERS, Peer, PeerProcess
from .process import THREADS
from .suite import Suite
from .table import print_table, print_verdict

# The rows of each table, by its title.
Tables = dict[str, list[Contest]]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="race", description=__doc__)
    add = parser.add_argument
    add("kernmux", metavar="KERNMUX", help="the executable to race")
    ours = ["classic", "everyday"]
    add("--suite", nargs="+", default=ours, metavar="NAME|DIR", help=f"the kernels (default: {' '.join(ours)})")
    add("--only", nargs="+", metavar="NAME", help="race only these rows of the table")
    add("--rounds", type=int, default=5, metavar="N", help="turns for each contestant (default: %(default)s)")
    add("--tuned", action="store_true", help="peers may also use size_t ids, 16 or 32 lanes, and saved binaries")
    add("--handicaps", action="store_true", help="also time kernmux unspecialised, and on one thread")
    add("--overheads", action="store_true", help="race launch and start-up costs instead of the suite")
    add("--through-opencl", choices=["pocl", "intel"], help="race the opencl backend on this peer against the peer")
    add("--options", metavar="TEXT", help="compile options for kernmux; write --options=-X if they start with a dash")
    add("--keep", type=Path, metavar="DIR", help="work in DIR, and leave each kernel's job in DIR/SUITE/jobs")
    add("--at-least", type=float, default=0, metavar="RATIO", help="fail if the geometric mean is below this")
    add("--floor", type=float, default=0, metavar="RATIO", help="fail if the worst ratio is below this")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if not (executable := shutil.which(options.kernmux)):
        parser.error(f"{options.kernmux} is not an executable")
    options.kernmux = Path(executable).absolute()
    return options


def check_names(only: list[str] | None, names: list[str]) -> None:
    if unknown := set(only or []) - set(names):
        raise CannotRace(f"--only: there is no {', '.join(sorted(unknown))}; choose from {', '.join(names)}")


def select(names: list[str], only: list[str] | None) -> list[str]:
    return [name for name in names if not only or name in only]


def prepare(options: argparse.Namespace, cleanup: ExitStack) -> Tables:
    work = Path(options.keep or cleanup.enter_context(tempfile.TemporaryDirectory(prefix="kernmux-race-"))).absolute()
    work.mkdir(parents=True, exist_ok=True)
    cache = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="kernmux-cache-")))
    kernmux, rivals = Kernmux(options.kernmux, cache, options.options), DEFAULT_PEERS
    if options.through_opencl:
        rivals = [Peer(options.through_opencl)]
        kernmux = replace(kernmux, device="opencl", variables={"OCL_ICD_VENDORS": str(rivals[0].vendors)})
    if options.overheads:
        check_names(options.only, overheads.NAMES)
        probes = overheads.Overheads(kernmux, rivals, work, options.tuned)
        return {"overheads": [probes.contest(name) for name in select(overheads.NAMES, options.only)]}

    suites = [Suite(name) for name in options.suite]
    check_names(options.only, [name for suite in suites for name in suite.names])
    peers = rivals + WIDER_PEERS if options.tuned else rivals
    processes = [cleanup.enter_context(closing(PeerProcess(peer, work))) for peer in peers]
    print("peers:", "; ".join(dict.fromkeys(process.description for process in processes)))
    machine = Machine(work)
    tables: Tables = {}
    for suite in suites:
        for case in map(suite.case, select(suite.names, options.only)):
            contest = kernel_contest(case, kernmux, processes, work / suite.folder.name, options.tuned)
            if options.handicaps:
                add_handicaps(contest, case, kernmux, work / suite.folder.name)
            contest.limit = machine.limit(case)
            tables.setdefault(suite.folder.name, []).append(contest)
    return tables


def main() -> int:
    options = parse_options()
    try:
        with ExitStack() as cleanup:
            progress("building and checking results")
            tables = prepare(options, cleanup)
            run_contests([contest for contests in tables.values() for contest in contests], options.rounds)
    except CannotRace as error:
        progress(str(error))
        return 2
    print(f"threads: {THREADS}; rounds: {options.rounds}")
    passed = True
    for title, contests in tables.items():
        print(f"\n{title}")
        print_table(contests)
        passed &= print_verdict(contests, options.at_least, options.floor)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
