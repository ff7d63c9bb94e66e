"""Takes turns fairly, and keeps the score."""

import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from .errors import CannotRace, Disqualified
from .kernmux import HANDICAPS, NAME
from .machine import Limit


@dataclass(frozen=True)
class Turn:
    """Seconds: the figure that is scored, and a typical one to show beside it."""

    score: float
    median: float


@dataclass
class Contest:
    """One row of the table."""

    name: str
    unit: str
    entrants: dict[str, Callable[[], Turn]] = field(default_factory=dict)
    audit: Callable[[Turn], None] | None = None
    turns: dict[str, list[Turn]] = field(default_factory=dict)
    failure: str | None = None
    limit: Limit | None = None

    @contextmanager
    def judging(self, entrant: str) -> Iterator[None]:
        """A failure costs kernmux this contest. A peer's ends the race, as going on would flatter kernmux."""
        try:
            yield
        except Disqualified as error:
            if entrant != NAME:
                raise CannotRace(f"{self.name} on {entrant}: {error}") from error
            self.failure = str(error)

    def best(self, entrant: str) -> Turn:
        turns = self.turns[entrant]
        return Turn(min(turn.score for turn in turns), min(turn.median for turn in turns))

    def score(self, entrant: str) -> float:
        """A lone fast sample cannot be audited, so nobody is credited with less than half their best median."""
        best = self.best(entrant)
        return max(best.score, best.median / 2)

    @property
    def peers(self) -> list[str]:
        return [entrant for entrant in self.entrants if entrant not in (NAME, *HANDICAPS)]

    @property
    def best_peer(self) -> str:
        return min(self.peers, key=self.score)

    @property
    def ratio(self) -> float:
        return 0.0 if self.failure else self.score(self.best_peer) / self.score(NAME)

    @property
    def median_ratio(self) -> float:
        return 0.0 if self.failure else min(self.best(peer).median for peer in self.peers) / self.best(NAME).median


def progress(message: str) -> None:
    print(f"race: {message}", file=sys.stderr, flush=True)


def run_contests(contests: list[Contest], rounds: int) -> None:
    """Every round visits every contest, so a burst of other load spoils at most one turn of each."""
    for number in range(1, rounds + 1):
        progress(f"round {number} of {rounds}")
        for contest in contests:
            for entrant in random.sample(list(contest.entrants), len(contest.entrants)):
                if entrant == NAME and contest.failure:
                    continue
                with contest.judging(entrant):
                    turn = contest.entrants[entrant]()
                    contest.turns.setdefault(entrant, []).append(turn)
    progress("checking reported times against the wall clock")
    for contest in contests:
        if contest.audit and not contest.failure:
            with contest.judging(NAME):
                contest.audit(contest.best(NAME))
