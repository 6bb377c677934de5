"""The comparison of the ledgers with the store, the archive and the targets."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from harness.api import pb
from harness.ledger import Verdict, kept
from harness.letters import count
from soak.cluster import Cluster
from soak.lanes import Drained, Lane


class Copy(NamedTuple):
    """As much of a letter as the audit needs, so that a million fit in memory."""

    body: bytes
    state: int
    doubt: int
    archived: bool
    was_in_doubt: bool  # Its timeline tells of a publish with no outcome.

    @classmethod
    def of(cls, letter: Any) -> "Copy":
        was_in_doubt = any(entry.step == pb.STEP_REPLAY_IN_DOUBT for entry in letter.timeline)
        return cls(letter.message.body, letter.state, letter.doubt, letter.archived, was_in_doubt)

    def as_letter(self) -> Any:
        return pb.Letter(message={"body": self.body}, state=self.state, doubt=self.doubt)


@dataclass
class Account:
    """The findings for one lane."""

    lane: Lane
    copies: list[Copy] = field(default_factory=list)
    jobs: list[Any] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    in_dlo: Verdict = field(init=False)
    in_target: Verdict = field(init=False)

    def total(self, count_of_jobs: str) -> int:
        return sum(getattr(job, count_of_jobs) for job in self.jobs)

    def check_store(self) -> None:
        """A message may be there twice only without an identity, all but one as doubtful."""
        ledger = self.lane.ledger
        self.in_dlo = ledger.compare(copy.body for copy in self.copies)
        plain = [copy for copy in self.copies if copy.doubt != pb.DOUBT_POSSIBLE_REDELIVERY]
        doubtful = len(self.copies) - len(plain)
        self._add("dlo", self.in_dlo.problems(0 if self.lane.has_identity else doubtful))
        if twice := ledger.compare(copy.body for copy in plain).duplicates:
            self._add("dlo", [f"{len(twice)} duplicates are not doubtful, such as {twice[:10]}"])

        states = Counter(copy.state for copy in self.copies if not copy.doubt)
        replayed, published = states.pop(pb.STATE_REPLAYED, 0), self.total("published")
        if states:
            self._add("dlo", [f"letters were never replayed, by state: {dict(states)}"])
        if replayed != published:
            self._add("dlo", [f"{replayed} letters are replayed, and jobs count {published}"])

    def check_target(self, found: Sequence[bytes]) -> None:
        """A message may be there twice only if its job and its timeline both tell of it."""
        claimed = self.lane.ledger.replay_of(map(Copy.as_letter, self.copies))
        self.in_target = claimed.compare(found)
        self._add("the target", self.in_target.problems(self.total("resent")))
        repeats = Counter(found) - Counter(set(found))
        if untold := repeats - Counter(copy.body for copy in self.copies if copy.was_in_doubt):
            self._add("the target", [f"{len(untold)} repeats are untold: {list(untold)[:10]}"])

    def blame(self) -> None:
        if self.in_dlo.lost and isinstance(self.lane, Drained):
            witness = self.lane.ledger.compare(self.lane.broker.witnessed(self.lane.source))
            its_own = set(witness.lost).intersection(self.in_dlo.lost)
            self._add("the witness", [f"the broker itself lost {len(its_own)} of these"])

    def _add(self, place: str, problems: Iterable[str]) -> None:
        self.problems += [f"{self.lane.name}, in {place}: {problem}" for problem in problems]


def audit(cluster: Cluster, lanes: Sequence[Lane]) -> list[Account]:
    """Call it at rest. It stops the replicas, so that no late publish escapes it."""
    dlo = cluster.replicas[1]
    accounts = {lane.target: Account(lane) for lane in lanes}
    of_shops = {queue for shop in cluster.shops for queue in shop.queues}
    for letter in kept(dlo, cluster.archive):
        if letter.origin.queue not in of_shops:
            accounts[letter.origin.queue].copies.append(Copy.of(letter))
    for page in dlo.pages("ListJobs", states=[pb.JOB_STATE_DONE], page_size=1000):
        for job in page.jobs:
            if job.targets[0].queue not in of_shops:
                accounts[job.targets[0].queue].jobs.append(job)
    for target, account in accounts.items():
        in_store = sum(not copy.archived for copy in account.copies)
        if (counted := count(dlo, f"queue:{target}")) != in_store:
            account.problems.append(f"{target} has {in_store} letters, and dlo counts {counted}")
    dlo.cli("archive", "verify")
    for replica in cluster.replicas:
        replica.stop()
    for target, account in accounts.items():
        account.check_store()
        account.blame()
        account.check_target(account.lane.broker.read(target))
    return list(accounts.values())
