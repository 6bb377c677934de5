"""Which fault strikes what, when and for how long. The seed alone decides."""

import itertools
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

OF_LINKS = ["cut", "stall", "swallow"]
OF_SERVERS = ["kill", "restart", "freeze", *OF_LINKS]

# dlo-2 is never ended, so that whatever it leaks adds up over the whole run.
KINDS = {
    "dlo-1": ["kill", "kill", "kill", *OF_SERVERS],
    "dlo-2": ["freeze", "freeze", *OF_LINKS],
    "postgres": ["kill", *OF_SERVERS],
    "rabbitmq": OF_SERVERS,
    "kafka": OF_SERVERS,
    "activemq": OF_SERVERS,
    "pulsar": OF_SERVERS,
    "callers": OF_LINKS,
}
TARGETS = ["dlo-1", *KINDS]

# Seconds, with their weights. The longer ones outlast dlo's leases, and then all of its timeouts.
HOLDS = {(0.1, 2.0): 86, (11.0, 14.0): 10, (31.0, 36.0): 4}


@dataclass(frozen=True)
class Fault:
    number: int
    target: str
    kind: str
    delay_s: float  # From the start of a burst of work.
    hold_s: float
    aims: bool  # In place of the delay, it waits for a moment at which a job holds letters.
    overlaps: bool  # It does not wait for the one before it to end.

    def __str__(self) -> str:
        return f"fault {self.number}: {self.kind} {self.target} for {self.hold_s:.1f} s"


def schedule(seed: int, count: int) -> list[Fault]:
    """A longer schedule begins with the shorter one of its seed."""
    dice = random.Random(seed)
    kinds = {target: _deal(dice, each) for target, each in KINDS.items()}
    faults = []
    for number, target in zip(range(1, count + 1), _deal(dice, TARGETS), strict=False):
        (hold,) = dice.choices(list(HOLDS), list(HOLDS.values()))
        timing = dice.uniform(0.05, 1.0), dice.uniform(*hold)
        aims, overlaps = dice.random() < 0.5, dice.random() < 0.5
        faults.append(Fault(number, target, next(kinds[target]), *timing, aims, overlaps))
    return faults


def _deal(dice: random.Random, cards: Sequence[str]) -> Iterator[str]:
    """One shuffled deck after another, so that none is left out for long."""
    decks = (dice.sample(cards, len(cards)) for _ in itertools.count())
    return itertools.chain.from_iterable(decks)
