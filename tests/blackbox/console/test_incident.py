"""A whole incident in the console, from its cause to closed books, with two operators on RabbitMQ.

DLO_CONSOLE_LETTERS is how many other letters the store holds meanwhile.
"""

import os
import re
import secrets
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice

import pytest
from playwright.sync_api import expect

from harness.api import pb
from harness.browser import button, review
from harness.draining import rabbit_config
from harness.letters import count, report_all, report_request
from harness.replays import Consumer
from harness.waiting import wait_until

OTHER_LETTERS = int(os.environ.get("DLO_CONSOLE_LETTERS", "600"))
ORDERS = 1000  # From this many on, a canary is advised.
TRACE = """java.lang.IllegalStateException: order %d has no currency
\tat com.shop.pay.Charger.charge(Charger.java:88)
\tat com.shop.pay.OrderListener.onOrder(OrderListener.java:31)
\tat java.base/java.lang.reflect.Method.invoke(Method.java:568)
\tat org.springframework.amqp.rabbit.listener.Container.invoke(Container.java:1670)
\tat java.base/java.lang.Thread.run(Thread.java:840)
"""
OTHER_BUGS = [
    ("refunds", pb.REASON_ERROR, "java.net.SocketTimeoutException", "read timed out after 3000 ms"),
    ("stock.reserve", pb.REASON_REJECTED, "", ""),
    ("invoices", pb.REASON_ERROR, "KeyError", "'vat_rate'"),
    ("telemetry", pb.REASON_EXPIRED, "", ""),
]


@pytest.fixture
def unique_name():
    """Short enough for the pictures of the pages."""
    return f"orders-{secrets.token_hex(2)}"


def hours_ago(hours):
    return datetime.now(UTC) - timedelta(hours=hours)


def store_other_letters(dlo):
    def other(number):
        queue, reason, kind, text = OTHER_BUGS[number % 10 % len(OTHER_BUGS)]
        failure = {"reason": reason, "type": kind, "time": hours_ago(number**2 % 997 / 43)}
        return report_request(queue, text, failure=failure)

    letters = cycle([other(number) for number in range(1000)])
    for stored in range(0, OTHER_LETTERS, 10_000):
        report_all(dlo, islice(letters, min(10_000, OTHER_LETTERS - stored)))


def store_orders(dlo, queue):
    def order(number):
        failure = {
            "type": "java.lang.IllegalStateException",
            "stack_trace": TRACE % number,
            "time": hours_ago(4 * (1 - number / ORDERS) ** 1.5),
        }
        return report_request(
            queue,
            f"order {number} has no currency",
            body=b'{"order":%d,"account":730100200300400517,"amount":19.90}' % number,
            message={"id": f"m-{number}", "headers": [{"name": "tenant", "text": "acme"}]},
            failure=failure,
        )

    report_all(dlo, map(order, range(ORDERS)))


def find_the_cause_and_read_a_letter(page):
    expect(page.get_by_text(f"{ORDERS + OTHER_LETTERS:,} open letters in 5 causes")).to_be_visible()
    expect(page.get_by_role("region", name="Drains")).to_contain_text("running")
    row = page.get_by_role("row").filter(has_text="IllegalStateException")
    expect(row.get_by_role("img", name="1,000 failures in the period")).to_be_visible()
    review(page, "causes")
    row.get_by_role("link").click()
    letter = page.get_by_role("link", name="order 999 has no currency")
    expect(letter).to_be_visible()
    review(page, "cause")

    letter.click()
    expect(page.get_by_role("region", name="Body")).to_contain_text(
        '"account": 730100200300400517, "amount": 19.90'
    )
    expect(page.get_by_text("Charger.java:88")).to_be_visible()
    expect(page.get_by_text("Thread.java:840")).to_be_hidden()
    review(page, "letter")
    page.get_by_text("3 framework frames").click()
    expect(page.get_by_text("Thread.java:840")).to_be_visible()
    page.go_back()


def size_it_up(page):
    button(page, "Split").click()
    page.get_by_label("Split by").fill("header.tenant")
    page.keyboard.press("Enter")
    expect(page.get_by_role("row", name="acme 1,000 1,000")).to_be_visible()
    button(page, "Totals").click()
    page.get_by_label("Sum of").fill("body./amount")
    button(page, "Add up").click()
    expect(page.get_by_role("region", name="Totals")).to_contain_text(re.compile(r"19,?900\.00"))


def start_a_patched_replay(page):
    button(page, "Replay…").click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("1,000 letters will be sent")
    expect(dialog.get_by_label("Canary")).to_have_value("10")
    dialog.get_by_text("Repair the messages").click()
    dialog.get_by_label("JSON Patch").fill('[{"op": "add", "path": "/currency", "value": "EUR"}]')
    expect(button(dialog, "Replay")).to_be_disabled()
    button(dialog, "Update the plan").click()
    expect(dialog.get_by_role("figure").first).to_contain_text('+ "currency": "EUR"')
    dialog.get_by_label("Watch").fill("1")
    dialog.get_by_label("Note").fill("currency added")
    review(page, "plan")
    button(dialog, "Replay 1,000 letters").click()


def follow_a_second_death(page, queue):
    page.get_by_role("region", name="Progress").get_by_role("link", name="10").click()
    expect(page.get_by_text("10 letters, newest first")).to_be_visible()
    page.get_by_role("table").get_by_role("link").last.click()
    expect(page.get_by_role("region", name="Path")).to_contain_text(f"Died in {queue}")
    review(page, "letter-second-death")
    page.get_by_role("link", name="the earlier letter").click()
    expect(page.get_by_role("region", name="Body as sent")).to_contain_text('"currency": "EUR"')
    expect(page.get_by_role("link", name="the new letter")).to_be_visible()
    review(page, "letter-died-again")


def replay_what_died_again(page):
    page.get_by_role("link", name="by cause").click()
    expect(page.get_by_text("10 open letters in 1 cause")).to_be_visible()
    page.get_by_role("row").last.hover()
    button(page, "Replay…").click()
    button(page, "Replay 10 letters").click()
    expect(page.get_by_role("region", name="Progress")).to_contain_text("Published10Pending0")


def close_the_books(page, paid):
    balance = page.get_by_role("region", name="Balance")
    balance.get_by_label("Field to add up").fill("body./amount")
    button(balance, "Add up").click()
    expect(balance.get_by_role("row", name="Sent, unconfirmed 1,000 19900.00")).to_be_visible()
    button(balance, "Confirm sent…").click()
    content = "".join(f"{order}\r\n" for order in paid).encode()
    file = {"name": "paid.csv", "mimeType": "text/csv", "buffer": content}
    page.get_by_label("Only those in a file").set_input_files(file)
    page.get_by_label("Field", exact=True).fill("body./order")
    button(page, "Count again").click()
    button(page, "Confirm 1,000 letters").click()
    expect(balance.get_by_role("row", name="Succeeded 1,000 19900.00")).to_be_visible()
    review(page, "balance")


@pytest.mark.quick
def test_from_the_cause_to_a_finished_replay(start_dlo, open_console, amqp, work, dead):
    dlo = start_dlo(rabbit_config(amqp.node.url(), [dead]))
    store_other_letters(dlo)
    store_orders(dlo, work)
    page = open_console(dlo)
    find_the_cause_and_read_a_letter(page)
    size_it_up(page)

    with Consumer(amqp.node, work, fails=lambda _: True) as consumer:
        start_a_patched_replay(page)
        progress = page.get_by_role("region", name="Progress")
        expect(page.get_by_text(re.compile("^Paused: .*died again"))).to_be_visible()
        expect(progress).to_contain_text("Published10Pending990Died again10")
        review(page, "job-paused")

        colleague = open_console(dlo, page.url.split("#")[1])
        follow_a_second_death(colleague, work)
        consumer.fails = lambda _: False
        colleague.goto(page.url)
        button(colleague, "Resume").click()
        expect(page.get_by_text("done", exact=True)).to_be_visible()
        expect(progress).to_contain_text("Published1,000Pending0Died again10")
        replay_what_died_again(colleague)
        wait_until(lambda: len(consumer.accepted) == ORDERS, "every order to be paid")
    assert consumer.accepted == dict.fromkeys(range(ORDERS), 1)

    close_the_books(page, consumer.accepted)
    assert count(dlo, f"queue:{work} state:open") == 0
    page.get_by_role("link", name="Jobs").click()
    expect(page.get_by_role("table")).to_contain_text("1,000 of 1,000")
    review(page, "jobs")
    page.get_by_role("link", name="Audit").click()
    page.get_by_label("Only changes").click()
    changes = page.get_by_role("table").locator("b")
    expect(changes).to_have_text(["confirm", "replay", "resume", "pause", "replay"])
    expect(page.get_by_role("table")).to_contain_text("replay by console currency added")
    review(page, "audit")


def test_ticked_letters_become_a_job_that_can_be_steered(start_dlo, open_console, amqp, work):
    dlo = start_dlo(rabbit_config(amqp.node.url()))
    report_all(dlo, (report_request(work, f"order {number}") for number in range(5)))
    page = open_console(dlo, "/letters")
    expect(page.get_by_role("link", name="order 4")).to_be_visible()
    for key in "jxjxjjx":
        page.keyboard.press(key)
    review(page, "ticked")
    button(page, "Replay ticked…").click()
    expect(page.get_by_role("dialog")).to_contain_text("no consumer")
    page.get_by_label("Rate").fill("0.001")
    button(page, "Replay 3 letters").click()

    button(page, "Pause").click()
    expect(button(page, "Resume")).to_be_visible()
    button(page, "Rate…").click()
    page.get_by_label("Letters a second").fill("2")
    button(page, "Set the rate").click()
    expect(page.get_by_text("2 a second")).to_be_visible()
    button(page, "Cancel…").click()
    button(page, "Cancel the job").click()
    expect(page.get_by_text("cancelled", exact=True)).to_be_visible()
    (job,) = dlo.call("ListJobs", states=[pb.JOB_STATE_CANCELLED]).jobs
    assert job.total == 3 and job.cancelled >= 2
