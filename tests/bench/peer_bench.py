"""The peer driver: runs a suite on the OpenCL platform that OCL_ICD_VENDORS names, and prints checked times as JSON.

With --serve it answers the race's calls instead, so that each peer lives in a process of its own.
"""

import argparse
import dataclasses
import json
import sys
from multiprocessing.connection import Connection

from harness.check import check_outputs
from harness.opencl import Runtime
from harness.suite import Suite


def serve(runtime: Runtime, connection: Connection) -> None:
    """Each request is the name of a Runtime method and its arguments."""
    connection.send((runtime.description, runtime.device.max_compute_units))
    while True:
        try:
            method, args = connection.recv()
        except EOFError:
            return
        connection.send(getattr(runtime, method)(*args))


def bench(runtime: Runtime, suite: Suite) -> None:
    seconds = {}
    for name in suite.names:
        case = suite.case(name)
        check_outputs(runtime.outputs(case.launch), case.expected(), case.tolerance)
        seconds[name] = dataclasses.asdict(runtime.time(case.launch, warmup=3, iterations=15))
    json.dump({"platform": runtime.description, "seconds": seconds}, sys.stdout, indent=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suite", default="classic", metavar="NAME|DIR")
    parser.add_argument("--serve", type=int, metavar="FD", help="an inherited connection to the race")
    options = parser.parse_args()
    if options.serve is None:
        bench(Runtime(), Suite(options.suite))
    else:
        serve(Runtime(), Connection(options.serve))


if __name__ == "__main__":
    main()
