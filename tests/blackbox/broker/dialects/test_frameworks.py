"""Real frameworks: an order fails, dlo tells why, and after the fix its replay gets a fair try."""

import pytest

from harness.draining import await_letters, rabbit_config, run_job
from harness.frameworks import FrameworkShop

pytestmark = pytest.mark.slow


def described(letters):
    return sorted(
        (each.source.dialect, each.origin.queue, each.failure.type, each.failure.text)
        for each in letters
    )


def assert_both_die(dlo, shop, dialect, queue, error_type=""):
    shop.wait_for_log("READY")
    letters = await_letters(dlo, 2)
    assert described(letters) == [
        (dialect, queue, error_type, "no account for bad"),
        (dialect, queue, error_type, "no account for good"),
    ]
    return letters


def assert_one_is_paid_and_one_comes_back(dlo, shop, letters):
    shop.wait_for_log("PAID good")
    *_, second_death = await_letters(dlo, 3)
    assert described([second_death]) == described(letters)[:1]
    assert shop.log().count("PAID") == 1


@pytest.mark.parametrize(
    ("framework", "variant", "error_type"),
    [
        ("rascal", "nack", ""),
        ("rascal", "forward", ""),
        ("symfony", "json", "DomainException"),
        ("symfony", "php", "DomainException"),
        ("symfony", "php-shared", "DomainException"),
        ("watermill", "rabbitmq", ""),
    ],
)
def test_on_rabbitmq(amqp, dead, start_dlo, tmp_path, framework, variant, error_type):
    dlo = start_dlo(rabbit_config(amqp.node.url(), [dead]))
    with FrameworkShop(framework, variant, amqp.node.url(), amqp.prefix, tmp_path) as shop:
        letters = assert_both_die(dlo, shop, framework, f"{amqp.prefix}.work", error_type)
        shop.fix()

        assert run_job(dlo).published == 2

        assert_one_is_paid_and_one_comes_back(dlo, shop, letters)


def test_watermill_on_kafka(kafka, start_dlo, unique_name, tmp_path):
    work, dead = f"{unique_name}.work", f"{unique_name}.dead"
    kafka.create(work, dead)
    dlo = start_dlo({"brokers": {"events": kafka.broker(dead)}})
    with FrameworkShop("watermill", "kafka", kafka.address, unique_name, tmp_path) as shop:
        letters = assert_both_die(dlo, shop, "watermill", work)
        shop.fix()

        assert run_job(dlo).published == 2

        assert_one_is_paid_and_one_comes_back(dlo, shop, letters)


def test_dramatiq_whose_counter_is_in_the_body(amqp, start_dlo, tmp_path):
    work = f"{amqp.prefix}.work"
    with FrameworkShop("dramatiq", "", amqp.node.url(), amqp.prefix, tmp_path) as shop:
        shop.wait_for_log("READY")
        dlo = start_dlo(rabbit_config(amqp.node.url(), [f"{work}.XQ"]))
        letters = assert_both_die(dlo, shop, "dramatiq", work, "LookupError")
        shop.fix()

        plan = dlo.call("PlanReplay", query="state:open", dry_run=True).plan
        [offered] = [each.repair for each in plan.warnings if each.HasField("repair")]
        assert run_job(dlo, repair=offered).published == 2

        assert_one_is_paid_and_one_comes_back(dlo, shop, letters)
