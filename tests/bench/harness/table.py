"""Prints the results and the verdict."""

import math

from .contest import Contest
from .kernmux import GENERAL, HANDICAPS, NAME
from .peers import DEFAULT_PEERS

PER_SECOND = {"ms": 1e3, "us": 1e6}


def print_table(contests: list[Contest]) -> None:
    shown = [NAME, *HANDICAPS, *(peer.name for peer in DEFAULT_PEERS)]
    columns = [name for name in shown if name in contests[0].entrants]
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
    if GENERAL in columns:
        print(f"{GENERAL}: geomean {_geomean([row.score(row.best_peer) / row.score(GENERAL) for row in contests]):.3f}")


def print_verdict(contests: list[Contest], at_least: float, floor: float) -> bool:
    """Prints the last line, and says whether kernmux passed."""
    geomean = _geomean([contest.ratio for contest in contests])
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


def _geomean(ratios: list[float]) -> float:
    return float(math.prod(ratios) ** (1 / len(ratios)))


def _time(contest: Contest, entrant: str) -> str:
    if entrant == NAME and contest.failure:
        return "failed"
    return f"{contest.score(entrant) * PER_SECOND[contest.unit]:.2f}"


def _share(contest: Contest) -> list[str]:
    if not contest.limit or contest.failure:
        return ["-", "-"]
    return [f"{contest.limit.seconds / contest.score(NAME):.0%}", contest.limit.resource]
