"""The console's page of drains, with a thousand of them."""

from playwright.sync_api import expect

from harness.api import pb
from harness.browser import button, catch_up, review
from harness.draining import rabbit_config
from harness.ports import free_port

QUEUES = [f"shop.{n}.dlq" for n in range(1000)]
REFUSED = "ACCESS_REFUSED <b>no right</b> to read"


def store_as_running(database):
    """What a replica that drains them would write. It would take a broker a minute."""
    database.sql(f"INSERT INTO drain SELECT 'rabbit', unnest(ARRAY{QUEUES}), 7, 0, 0, 0, now()")
    database.sql(
        "INSERT INTO drain_beat (broker, queue, replica, state, state_at, beat_at, last_error,"
        f" warnings, backlog, consumers) SELECT broker, queue, gen_random_uuid(),"
        f" {pb.DRAIN_STATE_RUNNING}, now(), now() + '1 day', '', '', 0, 1 FROM drain"
    )


def change(database, number, values):
    database.sql(f"UPDATE drain_beat SET {values} WHERE queue = '{QUEUES[number]}'")


def test_broken_drains_come_first_with_their_reason(start_dlo, open_console):
    dlo = start_dlo(rabbit_config(f"amqp://127.0.0.1:{free_port()}", QUEUES) | {"roles": ["api"]})
    store_as_running(dlo.database)
    change(dlo.database, 900, f"state = {pb.DRAIN_STATE_DOWN}, last_error = '{REFUSED}'")
    change(dlo.database, 800, "consumers = 3")

    page = open_console(dlo)
    expect(page.get_by_role("region", name="Drains")).to_contain_text(REFUSED)
    review(page, "drains-card")
    page.get_by_role("link", name="1,000 drains, 1 broken, 1 with a warning").click()
    rows = page.locator("tbody tr")
    expect(rows).to_have_count(100)
    expect(rows.nth(0)).to_contain_text(f"shop.900.dlq{REFUSED}down")
    expect(rows.nth(1)).to_contain_text("shop.800.dlqShared with 2 other consumers")
    review(page, "drains")
    button(page, "Load more").click()
    expect(rows).to_have_count(200)

    page.keyboard.press("/")
    page.keyboard.type("refused SHOP")
    expect(rows).to_have_count(1)
    page.reload()
    expect(page.get_by_label("Filter")).to_have_value("refused SHOP")
    page.get_by_label("Filter").clear()
    button(page, "Broken").click()
    expect(rows).to_have_count(1)

    rows.first.hover()
    change(dlo.database, 900, f"state = {pb.DRAIN_STATE_RUNNING}")
    catch_up(page)
    expect(rows.first).to_contain_text("left this list")
    expect(page.get_by_text(REFUSED)).to_be_hidden()
    button(page, "Update the list").click()
    expect(page.get_by_text("No drain matches")).to_be_visible()
