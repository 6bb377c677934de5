"""A letter's page has all that each broker stored."""

import struct

from playwright.sync_api import expect

from harness.browser import button, review
from harness.draining import await_letters, rabbit_config
from harness.kafka import spring_headers
from harness.letters import report


def expect_facts(page, card, facts):
    for name, value in facts.items():
        term = page.get_by_role("region", name=card, exact=True).get_by_text(name, exact=True)
        expect(term.locator("+ dd")).to_have_text(value)


def replay(page):
    button(page, "Replay…").click()
    page.get_by_role("dialog").get_by_role("button", name="1 letter").click()
    expect(page.get_by_text("done", exact=True)).to_be_visible()


def test_a_rabbitmq_letter(start_dlo, open_console, amqp, dead):
    dlo = start_dlo(rabbit_config(amqp.node.url(), [dead]))
    amqp.send(dead, delivery_mode=2, expiration="600000", app_id="shop", priority=0, type="")
    (letter,) = await_letters(dlo, 1)
    page = open_console(dlo, f"/letters/{letter.id}")
    facts = {"Delivery mode": "2", "Expiration": "600000", "App id": "shop", "Priority": "0"}
    expect_facts(page, "Properties", facts | {"Empty properties": "type"})
    page.get_by_role("link", name="Try dialects").click()
    button(page, "Try").click()
    expect(page.get_by_text("Tried 1 letter, of which 0 would")).to_be_visible()


def test_a_kafka_letter(start_dlo, open_console, kafka, unique_name):
    dead = f"{unique_name}.DLT"
    for topic in (unique_name, dead):
        kafka.create(topic)
    record = {"key": b"\xff7", "value": b"{}", "timestamp": 1_700_000_000_123}
    kafka.produce(dead, [record | {"headers": spring_headers(unique_name, offset=41)}])
    dlo = start_dlo({"brokers": {"kafka": kafka.broker(dead)}})
    (letter,) = await_letters(dlo, 1)
    page = open_console(dlo, f"/letters/{letter.id}")
    expect_facts(page, "Properties", {"Key": "0x ff 37", "Timestamp": str(record["timestamp"])})
    expect_facts(page, "Details", {"Partition": "0", "Offset": "41"})
    expect_facts(page, "Drained from", {"Queue": dead, "Partition": "0", "Offset": "0"})
    expect(page.get_by_role("row", name="offset bytes 0x 00 00 00 00 00 00 00 29")).to_be_visible()
    review(page, "letter-kafka")
    replay(page)
    assert [each.key() for each in kafka.read(unique_name)] == [b"\xff7"]


def test_an_activemq_letter(start_dlo, open_console, activemq5, unique_name):
    properties = {
        "ratio": ["Float", "0.1"],
        "JMSXGroupID": ["String", "ann"],
        "JMSXGroupSeq": ["Integer", "3"],
    }
    message = {"body": "{}", "type": "payment", "properties": properties}
    activemq5.send(unique_name, [message], compress=True)
    activemq5.fail(unique_name, 1)
    dlo = start_dlo(activemq5.config(activemq5.dead_letters(unique_name)))
    (letter,) = await_letters(dlo, 1)
    page = open_console(dlo, f"/letters/{letter.id}")
    facts = {"Type": "payment", "Kind": "text", "Group id": "ann", "Group sequence": "3"}
    expect_facts(page, "Properties", facts | {"Compressed": "yes"})
    expect(page.get_by_role("row", name="ratio float 0.1", exact=True)).to_be_visible()
    review(page, "letter-activemq")
    replay(page)
    assert activemq5.take(unique_name)[0]["group"] == "ann"


def test_a_header_finds_its_letter_as_it_is_shown(shared_dlo, open_console, unique_name):
    header = {"name": "ratio", "float_bits": struct.unpack("I", struct.pack("f", 1e-7))[0]}
    message = {"headers": [header], "rabbitmq": {"user_id": "<i>ann</i>"}}
    exact = [{"path": "failure.code", "bytes": b"E\xff"}]
    letter = report(shared_dlo, unique_name, message=message, exact_texts=exact)
    page = open_console(shared_dlo, f"/letters/{letter.id}")
    expect_facts(page, "Properties", {"User id": "<i>ann</i>"})
    expect(page.get_by_role("row", name="failure.code bytes 45 ff")).to_be_visible()
    shown = page.get_by_role("row", name="ratio float").get_by_role("cell").last.inner_text()
    assert float(shown) == 1e-7
    page.goto(f"{shared_dlo.http_url}/#/letters?q=header.ratio:{shown}")
    expect(page.get_by_text("1 letter, newest first")).to_be_visible()
