"""Each step of a notice and of a compensation, failed once, failed always, and killed."""

import base64

import pytest

from harness.failpoints import sweep
from harness.ledger import Ledger, bodies, stored
from harness.letters import count, report
from harness.waiting import wait_until

pytestmark = pytest.mark.slow

LETTERS = 3
LEAVE_A_HOLD = ["compensation.claim.after", "compensation.record.before"]


@pytest.fixture
def start_with(start_dlo, shared_database, endpoint):
    """A server that stores what is reported, and leaves the acting on it to the trial's."""

    def start(**config):
        config["notifiers"] = {"hook": {"type": "webhook", "url": endpoint.url}}
        return start_dlo(config | {"roles": ["api"]}, database=shared_database), config

    return start


@sweep("notice")
def test_a_notice_arrives_and_any_repeat_has_its_id(trial, start_with, endpoint, unique_name):
    alert = {"on": "new_cause", "match": f"queue:{unique_name}", "notify": ["hook"], "wait": "0s"}
    api, config = start_with(alerts=[{"name": unique_name, **alert}])
    cause = report(api, unique_name).cause_id

    trial.arm(config, api.database, wait=False)
    trial.outlast()
    endpoint.wait_for(subject=cause)
    wait_until(lambda: not api.database.sql("SELECT id FROM outbox"), "the outbox to empty")

    assert len({post.headers["webhook-id"] for post in endpoint.posts}) == 1
    assert len(endpoint.posts) <= 1 + trial.firings * trial.name.endswith(".after")


@sweep("compensation")
def test_a_letter_is_compensated_only_once_it_was_posted(trial, start_with, endpoint, unique_name):
    query = f"queue:{unique_name}"
    rule = {"name": unique_name, "match": query, "compensate": {"webhook": "hook"}}
    api, config = start_with(rules=[rule])
    ledger = Ledger()
    assert ledger.report(api, unique_name, ledger.issue(LETTERS))

    def posted():
        return [base64.b64decode(each["letter"]["message"]["body"]) for each in endpoint.accepted()]

    def none_is_falsely_done(_):
        assert set(bodies(stored(api, f"{query} state:discarded"))) <= set(posted())
        already_posted = set(posted())
        assert not already_posted & set(bodies(stored(api, f"{query} state:open -is:doubtful")))

    trial.arm(config, api.database, wait=False)
    trial.outlast(none_is_falsely_done)
    if trial.mode == "once" and trial.name in LEAVE_A_HOLD:
        wait_until(lambda: count(api, f"{query} state:discarded") == LETTERS - 1, "the others")
        trial.end_leases()
    wait_until(lambda: count(api, f"{query} state:discarded") == LETTERS, "the compensations")

    # A kill also cuts short the posts that were under way beside the one that met it.
    ledger.compare(posted()).check(LETTERS if trial.mode == "kill" else trial.firings)
    assert {post.headers["webhook-id"] for post in endpoint.posts} == {
        letter.id for letter in stored(api, query)
    }
    (done,) = (each.done_count for each in api.call("ListRules").rules)
    assert done == LETTERS
