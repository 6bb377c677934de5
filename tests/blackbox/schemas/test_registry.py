"""Fetching schemas from a registry that is well, slow, down, reset or gone."""

import json
import ssl

import pytest

from harness.letters import count, report, report_all, report_request, search_ids
from harness.metrics import series
from harness.orders import (
    AWAITS_SCHEMA,
    ORDER,
    await_schemas,
    await_whole_index,
    counted,
    kept_schemas,
    marked_blocks,
    order_body,
    orders_config,
    problem,
    report_order,
)
from harness.registry import StubRegistry, avro_body, framed
from harness.server import run_dlo
from harness.waiting import wait_until

# The same bytes mean something else under it.
SWAPPED = ORDER | {"fields": ORDER["fields"][::-1]}


def doctor(dlo):
    done = run_dlo(
        "doctor", "--config", dlo.config_path, "--database", dlo.database_url, status=None
    )
    return done.stdout + done.stderr


@pytest.mark.quick
def test_a_schema_is_kept_unasked_and_outlives_its_registry_and_its_entry(start_dlo, registry):
    registry.add(ORDER)
    dlo = start_dlo({"decoders": orders_config(registry.url)["decoders"]})
    report_all(dlo, [report_request("orders", body=order_body(f"o-{n}")) for n in range(300)])
    wait_until(lambda: kept_schemas(dlo) == 1)
    assert set(registry.asked) == {"/schemas/ids/1"} and len(registry.asked) < 5

    registry.reset()
    dlo.restart()
    report_order(dlo, "o-7", "orders.eu")
    assert counted(dlo, "body./order:o-7") == (2, 0)

    dlo.config = None
    dlo.restart()
    assert counted(dlo, "body./order:o-7") == (2, 0)


def test_keys_are_indexed_once_the_registry_is_back_even_after_a_restart(start_dlo, registry):
    registry.add(ORDER)
    registry.status = 503
    dlo = start_dlo(orders_config(registry.url))
    letters = [report_order(dlo, f"o-{n}") for n in range(3)]
    assert counted(dlo, "key.order:o-1") == counted(dlo, "-key.order:o-1") == (0, 3)
    assert problem(dlo, letters[0]) == (
        f"schema 1 from the registry {registry.url}: it answered HTTP 503"
    )
    assert "3 arrivals wait for a schema" in doctor(dlo)
    assert series(dlo, "dlo_schema_fetches_total", registry=registry.url, outcome="failed")

    dlo.kill()
    dlo.start()
    registry.status = None
    await_schemas(dlo)

    assert search_ids(dlo, "key.order:o-1") == [letters[1]]
    assert counted(dlo, "key.order:o-1") == (1, 0)
    assert "no letter waits for a schema" in doctor(dlo)


def test_a_wrong_path_is_not_taken_for_a_lost_schema(start_dlo, registry):
    registry.add(ORDER)
    dlo = start_dlo(orders_config(f"{registry.url}/apis"))

    assert "no registry answers at that path" in problem(dlo, report_order(dlo, "o-1"))
    assert "no registry answers at that path" in doctor(dlo)


def test_a_registry_that_hangs_holds_up_nothing_else(start_dlo, registry):
    with StubRegistry() as other:
        registry.add(ORDER)
        other.add(SWAPPED)
        config = orders_config(registry.url)
        config["decoders"].insert(0, {"match": "header.env:test", "registry": other.url})
        dlo = start_dlo(config)
        kept = report_order(dlo, "kept")
        await_schemas(dlo)
        registry.responsive.clear()
        dlo.restart()

        # A wait of a second for each would outlast the test.
        report_all(dlo, [report_request("orders", body=order_body("x", n)) for n in range(2, 1002)])
        headers = [{"name": "env", "text": "test"}]
        body = order_body("other", schema=SWAPPED)
        of_other = report(dlo, "orders", body=body, message={"headers": headers}).id

        assert counted(dlo, "key.order:kept,other") == (2, 1000)
        assert search_ids(dlo, "body./order:kept,other") == [of_other, kept]


def test_a_flood_of_unknown_ids_does_not_starve_a_real_one(start_dlo, registry):
    registry.add(ORDER)
    dlo = start_dlo(orders_config(registry.url))
    junk = [report_request("orders", body=framed(n, b"\xff")) for n in range(2, 5002)]
    real = report_all(dlo, [*junk, report_request("orders", body=order_body("o-1"))])[-1].id

    wait_until(lambda: kept_schemas(dlo) == 1)
    assert search_ids(dlo, f"id:{real} key.order:o-1") == [real]


def test_an_id_that_the_registry_learns_later_is_fetched_then(start_dlo, registry):
    dlo = start_dlo(orders_config(registry.url))
    letter = report_order(dlo, "o-1")
    assert problem(dlo, letter).endswith("it answered HTTP 404")
    assert marked_blocks(dlo, AWAITS_SCHEMA) == 1

    registry.add(ORDER)
    await_schemas(dlo)
    assert search_ids(dlo, "key.order:o-1") == [letter]


def test_after_a_reset_old_letters_keep_the_old_schema_and_new_ones_get_the_new(
    start_dlo, registry
):
    registry.add(ORDER)
    dlo = start_dlo(orders_config(registry.url))
    replica = start_dlo(orders_config(registry.url), database=dlo.database)
    old = report_order(dlo, "old")
    assert search_ids(replica, "key.order:old") == [old]
    await_schemas(dlo)

    registry.reset()
    registry.add(SWAPPED)
    new = report_order(dlo, "new", schema=SWAPPED)
    wait_until(lambda: kept_schemas(dlo) == 2)

    wait_until(lambda: search_ids(replica, "key.order:old,new") == [new, old])
    await_whole_index(dlo)
    dlo.restart()
    assert search_ids(dlo, "key.order:old,new") == [new, old]
    assert count(dlo, "key.order:ann") == 0
    assert "has given an id to another schema" in dlo.logs()


def test_references_are_followed_by_escaped_subjects_of_the_same_registry(start_dlo, registry):
    money = {"type": "record", "name": "Money", "fields": [{"name": "cents", "type": "long"}]}
    line = {"type": "record", "name": "Line", "fields": [{"name": "price", "type": "Money"}]}
    order = {"type": "record", "name": "Order", "fields": [{"name": "line", "type": "Line"}]}
    odd = f"../../{registry.url}/?x#é"
    of_money = {"name": "Money", "subject": odd, "version": 1}
    registry.add(money, odd)
    registry.add(line, "line", references=[of_money])
    registry.deleted.add("line")
    registry.add(order, references=[{"name": "Line", "subject": "line", "version": 1}, of_money])
    dlo = start_dlo(orders_config(registry.url + "/"))

    report(dlo, "orders", body=avro_body(3, "long", 1250))

    assert counted(dlo, "body./line/price/cents:1250") == (1, 0)


def test_a_schema_that_cannot_be_used_says_why(start_dlo, registry):
    def refer(subject):
        return [{"name": "Other", "subject": subject, "version": 1}]

    expected = {
        registry.add("{", "broken"): "schema 1 from the registry",
        registry.add("{}", "json", schemaType="JSON"): "it is a JSON Schema",
        registry.add("x", "thrift", schemaType="THRIFT"): "neither Avro nor protobuf",
        registry.add(ORDER, "dots", references=refer("..")): "a reference lacks",
        registry.add(ORDER, "lost", references=refer("gone")): "subjects/gone/versions/1",
        registry.add('"Other"', "circle", references=refer("circle")): "Other",
        registry.add(" " * (3 << 20), "huge"): "larger than 2 MiB",
    }
    dlo = start_dlo(orders_config(registry.url))
    for schema_id, words in expected.items():
        assert words in problem(dlo, report_order(dlo, "o-1", schema_id=schema_id))


def test_json_after_the_framing_needs_no_fetch(start_dlo, registry):
    dlo = start_dlo(orders_config(registry.url))
    report(dlo, "orders", body=framed(9, json.dumps({"order": "o-1"}).encode()))
    assert counted(dlo, "key.order:o-1") == (1, 0)
    assert registry.asked == []


def test_no_other_address_is_called(start_dlo, registry):
    with StubRegistry() as other:
        other.add(ORDER)
        registry.status, registry.location = 307, f"{other.url}/schemas/ids/1"
        dlo = start_dlo(orders_config(registry.url))
        headers = [{"name": "schema.registry.url", "text": other.url}]
        redirected = report_order(dlo, "o-1")
        stray = report(dlo, "stock", body=order_body("o-2"), message={"headers": headers}).id

        assert "a redirect, which dlo does not follow" in problem(dlo, redirected)
        assert "name the registry in the config" in problem(dlo, stray)
        assert other.asked == []


@pytest.mark.parametrize("place", ["url", "settings"])
def test_a_login_is_sent_and_never_shown(start_dlo, registry, place):
    registry.add(ORDER)
    registry.login = "key:another"
    dlo = start_dlo(
        orders_config(registry.url.replace("//", "//key:s3cret%2F%40@"))
        if place == "url"
        else orders_config(registry.url, user="key", password="s3cret/@")
    )
    letter = report_order(dlo, "o-1")
    shown = [problem(dlo, letter), doctor(dlo), dlo.logs()]
    for text in shown:
        assert "HTTP 401: check the user and the password" in text and "s3cret" not in text
    assert series(dlo, "dlo_schema_fetches_total", registry=registry.url)

    registry.login = "key:s3cret/@"
    wait_until(lambda: problem(dlo, letter) == "")


def test_tls_checks_the_registry_and_shows_a_certificate(start_dlo, certificates):
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=certificates.ca)
    tls.load_cert_chain(certificates.server, certificates.server_key)
    tls.verify_mode = ssl.CERT_REQUIRED
    own = {"cert_file": str(certificates.client), "key_file": str(certificates.client_key)}
    with StubRegistry(tls) as registry:
        registry.add(ORDER)
        dlo = start_dlo(orders_config(registry.url, **own))
        letter = report_order(dlo, "o-1")
        assert "certificate" in problem(dlo, letter)

        dlo.config = orders_config(registry.url, ca_file=str(certificates.ca), **own)
        assert problem(dlo.restart(), letter) == ""
        assert "it answers" in doctor(dlo)


def test_rules_that_were_reloaded_read_bodies_by_the_registry(start_dlo, registry):
    registry.add(ORDER)
    config = orders_config(registry.url)
    dlo = start_dlo(config)
    rule = {"name": "junk", "match": "body./order:junk", "discard": True}
    dlo.reload(config | {"rules": [rule]})

    junk = report_order(dlo, "junk")
    report_order(dlo, "o-1")

    wait_until(lambda: search_ids(dlo, "state:discarded") == [junk])
