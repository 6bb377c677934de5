"""The course of a run: bursts of work, a fault in each, and now and then a rest."""

import logging
import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from functools import partial

import grpc

from habits.shop import Shop
from harness.letters import count
from harness.threads import in_background
from harness.waiting import wait_until
from soak.chores import archive_handled_letters, replay_open_letters
from soak.cluster import Cluster
from soak.growth import Usage, usage_of
from soak.lanes import Drained, Lane
from soak.schedule import OF_LINKS, Fault
from soak.workers import Caller, Worker

RESTS = 12
AIM_S = 2
LETTERS_PER_PAYMENT = 250  # In each shop.
PAYMENTS_LEAST = 8  # In a burst, so that some are surely processed by the next rest.
# A broker confirms neither an acknowledgement nor a rejection, and writes them out a little later.
BROKER_WRITE_S = 2
# For each step of catching up. Only a failing run waits this long.
RECOVERY_S = 600

log = logging.getLogger("soak")


class Run:
    def __init__(self, cluster: Cluster, lanes: Sequence[Lane]) -> None:
        self.samples: list[Usage] = []  # Of the replica that is never ended, at each rest.
        self._cluster, self._lanes = cluster, lanes
        self._caller = Caller(cluster.addresses)
        self._producers = [Worker(f"producing {lane.name}", lane.produce) for lane in lanes]
        self._replayers = [
            Worker(
                f"replaying {lane.name}",
                partial(replay_open_letters, Caller(cluster.addresses), lane),
            )
            for lane in lanes
        ]
        self._archiver = Worker(
            "archiving", partial(archive_handled_letters, Caller(cluster.addresses))
        )
        self._payments = 0  # That each shop is to have sold.
        self._traders = [
            Worker(f"trading in {shop.name}", partial(self._trade, shop)) for shop in cluster.shops
        ]
        self._workers = [*self._producers, *self._replayers, self._archiver, *self._traders]
        self._is_closing = False
        self._settled: set[Shop] = set()
        self._striking: list[tuple[Fault, Future[None]]] = []
        self._progress: dict[str, int] = {}
        self._over = threading.Event()

    def play(self, faults: Sequence[Fault], letters: int) -> None:
        try:
            self._play(faults, letters)
        finally:
            self._over.set()

    def _play(self, faults: Sequence[Fault], letters: int) -> None:
        between_rests = max(len(faults) // RESTS, 8)
        bursts = len(faults) + 1
        self._burst(letters / bursts)
        self._is_closing = not faults
        self._rest()
        for fault in faults:
            self._make_way_for(fault)
            absence = self._send_shops_away(fault)
            self._burst(letters * (fault.number + 1) / bursts)
            if fault.aims:
                self._aim(fault)
            else:
                time.sleep(fault.delay_s)
            self._striking.append((fault, in_background(partial(self._strike, fault, absence))))
            if (len(faults) - fault.number) % between_rests == 0:
                self._is_closing = fault is faults[-1]
                self._rest()

    def _trade(self, shop: Shop) -> bool:
        if len(shop.books.payments) < self._payments:
            shop.trade(self._payments)
        # The last bursts may have come during that trade, and it must settle after those.
        is_closing = self._is_closing
        has_sold_all = len(shop.books.payments) == self._payments
        if is_closing and has_sold_all and shop not in self._settled:
            shop.settle(RECOVERY_S)
            self._settled.add(shop)
        return has_sold_all

    def _send_shops_away(self, fault: Fault) -> ExitStack:
        """A broker that goes down under a consumer repeats or loses work, and dlo has no part."""
        absence = ExitStack()
        if fault.kind not in OF_LINKS:
            for shop in self._cluster.shops:
                if shop.broker == fault.target:
                    absence.enter_context(shop.away())
        if fault.kind == "kill" and fault.target in ("rabbitmq", "activemq"):
            time.sleep(BROKER_WRITE_S)
        return absence

    def _burst(self, letters: float) -> None:
        """Sets everything going at once, so that the next fault finds it in the middle."""
        for lane in self._lanes:
            lane.quota = math.ceil(letters * lane.percent / 100)
        self._payments = max(int(letters / LETTERS_PER_PAYMENT), self._payments + PAYMENTS_LEAST)
        for worker in self._workers:
            worker.nudge()

    def _aim(self, fault: Fault) -> None:
        """A job holds letters so briefly that few faults would meet it by chance."""
        has_lanes = any(lane.broker.name == fault.target for lane in self._lanes)
        query = f"state:replaying broker:{fault.target}" if has_lanes else "state:replaying"
        deadline = time.monotonic() + AIM_S
        with suppress(grpc.RpcError):
            while time.monotonic() < deadline:
                if self._caller.call("CountLetters", query=query).count > 0:
                    return
                time.sleep(0.02)

    def _strike(self, fault: Fault, absence: ExitStack) -> None:
        log.info("%s", fault)
        with self._cluster.targets[fault.target].suffering(fault.kind):
            if self._over.wait(fault.hold_s):
                raise InterruptedError  # No server may start behind the back of the clean-up.
        absence.close()
        log.debug("fault %d is over", fault.number)

    def _make_way_for(self, fault: Fault) -> None:
        """At most two faults are in effect, and never on one target."""

        def is_clear() -> bool:
            busy = self._busy_targets()
            return len(busy) <= fault.overlaps and fault.target not in busy

        self._await(is_clear, "the faults to end")

    def _busy_targets(self) -> list[str]:
        ended = [each for each in self._striking if each[1].done()]
        for each in ended:
            each[1].result()
            self._striking.remove(each)
        return [fault.target for fault, _ in self._striking]

    def _rest(self) -> None:
        """dlo must catch up by itself, with all that it does."""
        self._await(lambda: not self._busy_targets(), "the faults to end")
        self._finish(self._producers)
        for trader in self._traders:
            trader.nudge()
        for lane in self._lanes:
            if isinstance(lane, Drained):
                self._await(partial(lane.broker.is_drained, lane.source), f"draining {lane.name}")
        self._finish(self._replayers)
        self._finish([self._archiver])
        self._finish(self._traders)
        self._check_progress()
        time.sleep(6)  # dlo gives free memory back every five seconds.
        self.samples.append(usage_of(self._cluster.replicas[1].process.pid))
        acknowledged = sum(lane.ledger.acknowledged for lane in self._lanes)
        log.info("at rest with %d letters; dlo-2 has %s", acknowledged, self.samples[-1])

    def _finish(self, workers: Sequence[Worker]) -> None:
        """Until each, begun anew, finds nothing to do."""
        for worker in workers:
            self._await(worker.is_idle, worker.name)
            worker.nudge()

        def is_finished(worker: Worker) -> bool:
            if worker.is_idle() and not worker.found_nothing():
                worker.nudge()
                return False
            return worker.is_idle() and worker.found_nothing()

        for worker in workers:
            self._await(partial(is_finished, worker), worker.name)

    def _check_progress(self) -> None:
        """Every activity has done something since the last rest."""
        months = self._caller.insist("ListArchivedMonths").months
        progress = {"archiving": sum(month.letter_count for month in months)}
        for lane in self._lanes:
            query = f"queue:{lane.target} state:replayed"
            progress[lane.name] = count(self._cluster.replicas[1], query)
        progress |= {f"the shop {each.name}": each.books.processed for each in self._cluster.shops}
        progress["imports"] += progress["archiving"]
        idle = [name for name, done in progress.items() if done <= self._progress.get(name, 0)]
        assert not idle, f"nothing came of {idle} since the last rest"
        self._progress = progress

    def _await(self, condition: Callable[[], bool], what: str) -> None:
        def is_met() -> bool:
            busy = self._busy_targets()
            for worker in self._workers:
                worker.is_idle()
            for number, replica in enumerate(self._cluster.replicas, 1):
                if f"dlo-{number}" not in busy:
                    replica.check_alive()
            return condition()

        log.debug("waiting for %s", what)
        wait_until(is_met, what, RECOVERY_S)
