"""Runs two replicas of dlo under random faults, and checks that nothing is lost."""

import argparse
import logging
import random
import shutil
import signal
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from harness.paths import BUILD
from soak.audit import Account, audit
from soak.cluster import Cluster
from soak.growth import growth_in
from soak.lanes import Lane, open_lanes
from soak.results import keep_evidence, shop_summary, summary
from soak.run import Run, log
from soak.schedule import schedule


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/soak", description=__doc__)
    option = parser.add_argument
    option("--letters", type=int, default=1_000_000, help="to acknowledge (%(default)s)")
    option("--faults", type=int, default=200, help="to strike (%(default)s)")
    option(
        "--seed", type=int, default=random.randrange(10**6), help="of faults and habits (random)"
    )
    option("--minutes", type=int, default=120, help="after which the run fails (%(default)s)")
    options = parser.parse_args()
    if options.faults < 0 or options.minutes < 1 or options.letters < 100 * (options.faults + 1):
        parser.error("a run needs a minute, and 100 letters for each fault and 100 more")
    return options


def log_to(path: Path) -> None:
    screen = logging.StreamHandler()
    screen.setLevel(logging.INFO)
    log.setLevel(logging.DEBUG)
    for handler in (screen, logging.FileHandler(path)):
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        log.addHandler(handler)
    logging.getLogger("pika").disabled = True


def time_out(*_: object) -> None:
    raise TimeoutError("the run took longer than --minutes")


def soak(cluster: Cluster, options: argparse.Namespace) -> bool:
    faults = schedule(options.seed, options.faults)
    lanes: list[Lane] = []
    accounts: list[Account] = []
    try:
        lanes = open_lanes(cluster)
        run = Run(cluster, lanes)
        run.play(faults, options.letters)
        audits = {shop.name: shop.audit() for shop in cluster.shops}
        log.info("the shops:\n%s", shop_summary({name: each[0] for name, each in audits.items()}))
        accounts = audit(cluster, lanes)
        log.info("the ledgers:\n%s", summary(accounts, faults, run.samples))
        problems = [each for account in accounts for each in account.problems]
        problems += [each for _, found in audits.values() for each in found]
        problems += growth_in(run.samples)
        assert not problems, "\n".join(problems)
    except (Exception, KeyboardInterrupt):
        signal.alarm(0)
        log.exception("the run with seed %d failed; see %s", options.seed, cluster.folder)
        keep_evidence(cluster, lanes, accounts)
        return False
    return True


def main() -> int:
    options = parse_options()
    folder = Path(tempfile.mkdtemp(prefix=f"soak-{options.seed}-", dir=BUILD))
    log_to(folder / "soak.log")
    log.info("seed %(seed)d, %(letters)d letters, %(faults)d faults", vars(options))
    sys.setswitchinterval(0.001)  # The proxies are threads beside the producers.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGALRM, time_out)
    signal.alarm(60 * options.minutes)
    with ExitStack() as stack:
        if not soak(Cluster(stack, folder, options.seed), options):
            return 1
    log.info("passed")
    shutil.rmtree(folder)
    return 0


sys.exit(main())
