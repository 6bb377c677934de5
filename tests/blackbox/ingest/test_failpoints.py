"""Each step from a sender to the store and back, failed once, failed always, and killed."""

from contract import Mail
from harness.failpoints import sweep
from harness.ledger import Ledger, Outcome, bodies, stored
from harness.letters import count
from harness.waiting import wait_until

LETTERS = 20


@sweep("report")
def test_reports_are_stored_once(trial, shared_database, unique_name):
    ledger = Ledger()
    batches = [ledger.issue(LETTERS) for _ in range(3)]

    def balance(dlo):
        ledger.compare(bodies(stored(dlo, f"queue:{unique_name}"))).check(max_duplicates=0)

    dlo = trial.arm(None, shared_database, skip=1)
    unanswered = [batch for batch in batches if not ledger.report(dlo, unique_name, batch)]
    dlo = trial.outlast(balance)
    balance(dlo)

    assert batches[0] not in unanswered
    assert all(ledger.report(dlo, unique_name, batch) for batch in unanswered)
    balance(dlo)


@sweep("drain")
def test_drained_messages_are_stored_and_no_repeat_is_unmarked(trial, broker, shared_database):
    ledger = Ledger()
    query = f"queue:{broker.origin}"

    def park(amount):
        sent = ledger.issue(amount)
        broker.park([Mail(body) for body in sent])
        ledger.record(sent, Outcome.OK)

    park(LETTERS)
    entry = {"drain": [{"from": broker.dead_letters, "origin": broker.origin}], **broker.config()}
    trial.arm({"brokers": {"main": entry}}, shared_database, wait=False)
    dlo = trial.outlast()
    park(1)  # It is last in the queue, after whatever is delivered again.
    wait_until(lambda: count(dlo, f"{query} body./order:{LETTERS}"), "the last message")
    letters = list(stored(dlo, query))
    dlo.stop()

    repeats = 0 if broker.identifies_messages else (LETTERS + 1) * trial.firings
    ledger.compare(bodies(letters)).check(max_duplicates=repeats)
    ledger.compare(bodies(each for each in letters if not each.doubt)).check(max_duplicates=0)
    assert broker.unacknowledged() == 0
