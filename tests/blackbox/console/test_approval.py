"""Asking for approval, and answering, in the console."""

from playwright.sync_api import expect

from harness.access import token_entry
from harness.browser import button, review
from harness.draining import rabbit_config
from harness.letters import count
from harness.replays import at_rest, job_of, report_orders


def test_one_person_asks_and_another_answers(start_dlo, open_console, amqp, work):
    tokens = [token_entry(name, "admin") for name in ("ann", "bob")]
    config = rabbit_config(amqp.node.url()) | {"approval": {"above": 2}, "tokens": tokens}
    dlo = start_dlo(config, token="ann")
    report_orders(dlo, work, 3)

    def sign_in(name, route):
        page = open_console(dlo, route)
        page.get_by_label("Token").fill(name)
        button(page, "Sign in").click()
        return page

    ann = sign_in("ann", f"/causes/{dlo.call('ListCauses').causes[0].id}")
    ann.get_by_role("button", name="Replay").first.click()
    expect(ann.get_by_text("it will wait for another operator's approval")).to_be_visible()
    button(ann, "Ask for approval").click()
    expect(button(ann, "Withdraw…")).to_be_visible()
    expect(button(ann, "Approve…")).to_have_count(0)

    bob = sign_in("bob", "/jobs")
    bob.get_by_label("Started by").fill("bob")
    expect(bob.get_by_text("No jobs")).to_be_visible()
    bob.get_by_label("Started by").fill("ann")
    bob.get_by_role("link", name="3 letters to").click()
    expect(bob.get_by_text("its 3 letters are above the limit of 2")).to_be_visible()
    review(bob, "approval")
    button(bob, "Approve…").click()
    bob.get_by_label("Note").fill("fine")
    button(bob, "Approve the job").click()
    job = at_rest(dlo, bob.url.rsplit("/", 1)[1])
    assert (job.published, job.approval.note, amqp.depth(work)) == (3, "fine", 3)

    (erasure,) = dlo.json("erase", f"queue:{work}", "--yes", status=3)
    bob.goto(f"{dlo.http_url}/#/jobs/{erasure['id']}")
    expect(bob.get_by_role("heading", name="Erasure of 3 letters")).to_be_visible()
    review(bob, "approval-erasure")
    button(bob, "Reject…").click()
    button(bob, "Reject the job").click()
    expect(bob.get_by_text("bob rejected it")).to_be_visible()
    assert (job_of(dlo, erasure["id"]).cancelled, count(dlo)) == (3, 3)
