"""Prints the results and the verdict."""

import math

from .contest import Contest
from .kernmux import NAME
from .peers import DEFAULT_PEERS

PER_SECOND = {"ms": 1e3, "us": 1e6}


def print_table(contests: list[Contest]) -> None:
    columns = [NAME, *(peer.name for peer in DEFAULT_PEERS if peer.name in contests[0].entrants)]
    rows = [["", "unit", *columns, "best peer", "its time", "ratio", "by medians", "share", "of"]]
    for contest in contests:
        times = [_time(contest, entrant) for entrant in [*columns, contest.best_peer]]
        ratios = [f"{contest.ratio:.2f}", f"{contest.median_ratio:.2f}"]
        rows.append([contest.name, contest.unit, *times[:-1], contest.best_peer, times[-1], *ratios, *_share(contest)])
    if not any(contest.limit for contest in contests):
        rows = [row[:-2] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *cells in rows:
        print(name.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="  ")
    for contest in contests:
        if contest.failure:
            print(f"{contest.name}: {contest.failure}")


def print_verdict(contests: list[Contest], at_least: float, floor: float) -> bool:
    """Prints the last line, and says whether kernmux passed."""
    geomean = math.prod(contest.ratio for contest in contests) ** (1 / len(contests))
    worst = min(contests, key=lambda contest: contest.ratio)
    reasons = []
    if failed := [contest.name for contest in contests if contest.failure]:
        reasons.append(f"disqualified on {', '.join(failed)}")
    if geomean < at_least:
        reasons.append(f"geomean below {at_least:g}")
    if worst.ratio < floor:
        reasons.append(f"worst below {floor:g}")
    verdict = f"FAIL ({'; '.join(reasons)})" if reasons else "ok"
    print(f"geomean {geomean:.3f} worst {worst.ratio:.3f} {worst.name} {verdict}")
    return not reasons


def _time(contest: Contest, entrant: str) -> str:
    if entrant == NAME and contest.failure:
        return "failed"
    return f"{contest.score(entrant) * PER_SECOND[contest.unit]:.2f}"


def _share(contest: Contest) -> list[str]:
    if not contest.limit or contest.failure:
        return ["-", "-"]
    return [f"{contest.limit.seconds / contest.score(NAME):.0%}", contest.limit.resource]
