"""What doctor learns from the management API."""

from harness.management import one_version
from harness.ports import free_port


def said(findings, check):
    """The texts of that check, by subject and without the broker's name."""
    texts = {}
    for each in findings:
        if each["check"] == check:
            texts.setdefault(each["subject"].removeprefix("rabbit/"), []).append(each["text"])
    return {subject: "\n".join(lines) for subject, lines in texts.items()}


def test_it_lists_what_a_pattern_takes_and_passes_over(doctor, vhost):
    pay = vhost.queue("pay", vhost.queue("pay.dlq"))
    vhost.queue("kept.dlq", message_ttl=86_400_000)
    vhost.queue("delay.dlq", pay, message_ttl=5000)
    vhost.queue("each.dlq", pay)
    vhost.queue("loop", vhost.queue("loop.dlq", "shop.loop"))
    vhost.policy("policy", message_ttl=1000, dead_letter_exchange="", dead_letter_routing_key=pay)
    vhost.queue("policy.dlq")
    vhost.channel.queue_declare("shop.own.dlq", exclusive=True)
    vhost.channel.basic_consume(vhost.queue("busy.dlq"), lambda *_: None)

    findings = doctor(vhost.config(["*.dlq", "nothing.*"]))

    assert set(said(findings, "drain")) == {"shop.pay.dlq", "shop.kept.dlq"}
    patterns = said(findings, "pattern")
    for expected in [
        "passes over shop.busy.dlq: it has other consumers (1)",
        "passes over shop.delay.dlq: it is a delay or retry queue: after its TTL of 5s",
        "passes over shop.policy.dlq: it is a delay or retry queue",
        "passes over shop.each.dlq: it may be a delay or work queue",
        "passes over shop.loop.dlq: it is in a retry loop",
        "passes over shop.own.dlq: it is exclusive",
        "matches 8 queues, and drains 2",
    ]:
        assert expected in patterns["*.dlq"]
    assert "matches no queue" in patterns["nothing.*"]


def test_it_lists_routes_into_nothing_and_delivery_limits(doctor, vhost):
    dead = vhost.queue("dead")
    deaths = vhost.exchange("deaths", "direct", {dead: "dead"})
    vhost.queue("fine", dead_letter_exchange=deaths, dead_letter_routing_key="dead")
    vhost.queue("no-exchange", dead_letter_exchange="gone")
    vhost.queue("no-queue", "gone")
    vhost.exchange("in", "direct", {vhost.queue("own-key", dead_letter_exchange=deaths): "paid"})
    vhost.policy("high", delivery_limit=1_000_000)
    quorums = [
        vhost.queue("low", queue_type="quorum", delivery_limit=3),
        vhost.queue("default", queue_type="quorum"),
        vhost.queue("high", queue_type="quorum"),
        vhost.queue("caught", dead, queue_type="quorum", delivery_limit=3),
    ]
    vhost.queue("not-drained", queue_type="quorum", delivery_limit=3)

    flaws = said(doctor(vhost.config([dead, *quorums])), "queue")

    if vhost.node.major_version == 4:
        assert "delivery limit of 20" in flaws.pop("shop.default")
    assert "delivery limit of 3" in flaws.pop("shop.low")
    assert {queue: text.split(": ", 1)[1] for queue, text in flaws.items()} == {
        "shop.no-exchange": "its dead-letter exchange gone does not exist",
        "shop.no-queue": "it dead-letters to the queue gone, which does not exist",
        "shop.own-key": 'its dead-letter exchange shop.deaths has no queue for the key "paid"',
    }


def test_it_reads_every_page(doctor, vhost):
    for number in range(501):
        vhost.channel.queue_declare(f"q{number:03}", exclusive=True)
    last = vhost.queue("last.dlq")

    findings = doctor(vhost.config(["*.dlq"]))

    assert said(findings, "management") == {"rabbit": "read the settings of 502 queues"}
    assert list(said(findings, "drain")) == [last]


@one_version
def test_it_takes_tls_several_nodes_and_the_brokers_account(doctor, vhost, certificates):
    url = f"https://127.0.0.1:{free_port()},127.0.0.1:{vhost.managed.https_port}/api/"

    trusting = doctor(vhost.config(management=f"{url}?cacertfile={certificates.ca}"))
    wary = doctor(vhost.config(management=url), status=1)

    assert "read the settings" in said(trusting, "management")["rabbit"]
    assert "certificate" in said(wary, "management")["rabbit"]


@one_version
def test_it_says_what_is_wrong_without_the_password(doctor, vhost):
    vhost.add_user(f"{vhost.user}-blind", "management")
    vhost.queue("pay.dlq")
    for url, status, expected in [
        (vhost.management_url(password="s3cret-wrong"), 1, "refused the account"),
        (f"{vhost.management_url()}/elsewhere", 1, "path is wrong"),
        (vhost.management_url(user=f"{vhost.user}-blind"), 0, "the tag monitoring"),
    ]:
        findings = doctor(vhost.config(["*.dlq"], url), status=status)

        assert expected in said(findings, "management")["rabbit"]
        assert "s3cret" not in str(findings)
