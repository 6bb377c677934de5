"""A return to the dead-letter queue, from the replay dialog."""

from playwright.sync_api import expect

from harness.adoption import restart_with_drains
from harness.browser import button
from harness.draining import await_letters, rabbit_config


def test_the_dialog_returns_letters(start_dlo, open_console, amqp, work, dead):
    amqp.send(work)
    amqp.reject(work)
    dlo = start_dlo(rabbit_config(amqp.node.url(), [dead]))
    await_letters(dlo, 1)
    restart_with_drains(dlo)
    page = open_console(dlo)
    page.get_by_role("row").filter(has_text=work).get_by_role("link").first.click()

    button(page, "Replay…").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_text("Choose letters and target").click()
    dialog.get_by_label("Return them to their dead-letter queue").check()
    button(dialog, "Update the plan").click()
    expect(dialog).to_contain_text(dead)
    button(dialog, "Return 1 letter").click()

    expect(page.get_by_text("Returns to")).to_be_visible()
    await_letters(dlo, 1, "state:returned")
    assert (amqp.depth(dead), amqp.depth(work)) == (1, 0)
