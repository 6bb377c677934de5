"""The metrics, and the alert rules and dashboard that read them, against a real Prometheus."""

import json
import re
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest
import yaml

from harness.amqp import Amqp
from harness.endpoint import Endpoint
from harness.letters import count, report, report_all, report_request
from harness.metrics import series
from harness.paths import ROOT
from harness.ports import free_port
from harness.process import Process, run
from harness.tools import require_tool
from harness.waiting import wait_until
from harness.web import connect, fetch

MONITORING = ROOT / "monitoring"
ODD_QUEUE = 'a "queue"\\\n订单'


@pytest.fixture(scope="module")
def busy(start_module_dlo, rabbitmq, tmp_path_factory):
    """A server that has done some of everything."""
    with Amqp(rabbitmq, "metrics") as amqp, Endpoint() as endpoint:
        dead = amqp.queue("dead")
        work = amqp.queue("work", dead_letters=dead)
        config = {
            "brokers": {"rabbit": {"url": rabbitmq.url(), "drain": [dead, "metrics.missing"]}},
            "archive": {"url": tmp_path_factory.mktemp("archive").as_uri()},
            "rules": [{"name": "junk", "match": "queue:junk", "discard": True}],
            "alerts": [{"name": "bugs", "on": "new_cause", "wait": "0s", "notify": "hook"}],
            "notifiers": {"hook": {"type": "webhook", "url": endpoint.url}},
        }
        dlo = start_module_dlo(config)
        report_all(dlo, [report_request(work, key=key) for key in "abb"])
        report(dlo, ODD_QUEUE)
        report(dlo, "junk")
        dlo.cli("replay", f"queue:{work}", "--limit", 1, "--yes")
        amqp.reject(work)
        wait_until(lambda: count(dlo, "state:died_again,discarded") == 2, "a death and a discard")
        wait_until(lambda: series(dlo, "dlo_notifier_attempts_total"), "a notice")
        yield dlo
        dlo.stop()


def wait_for_series(dlo, name, value, **labels):
    wait_until(lambda: series(dlo, name, **labels) == [value], f"{name} {labels} to be {value}")


def test_letters_replays_and_calls_are_counted(busy):
    received = "dlo_letters_received_total"
    assert series(busy, received, broker="rabbit", queue="metrics.work", reason="error") == [2]
    assert series(busy, received, queue=ODD_QUEUE) == [1]
    assert series(busy, "dlo_commit_letters_sum") == [6]
    assert series(busy, "dlo_duplicates_total") == series(busy, "dlo_second_deaths_total") == [1]
    assert series(busy, "dlo_replay_letters_total", outcome="published") == [1]
    wait_for_series(busy, "dlo_open_letters", 2, queue="metrics.work")
    wait_for_series(busy, "dlo_open_letters", 0, queue="junk")
    wait_for_series(busy, "dlo_rule_letters_total", 1, rule="junk", outcome="done")
    assert series(busy, "dlo_oldest_open_letter_age_seconds")[0] > 0

    busy.refusal("GetLetter", id="nonsense")
    connect(busy, "GetLetter", {"id": "nonsense"})
    assert series(busy, "dlo_rpc_calls_total", method="GetLetter", code="invalid_argument") == [2]
    assert series(busy, "dlo_rpc_duration_seconds_count", method="GetLetter") == [2]


def test_an_empty_drain_differs_from_a_broken_one(busy):
    wait_for_series(busy, "dlo_drain_backlog_messages", 0, queue="metrics.dead")
    wait_for_series(busy, "dlo_drain_state", 1, queue="metrics.dead", state="running")
    wait_for_series(busy, "dlo_drain_state", 1, queue="metrics.missing", state="down")
    assert series(busy, "dlo_drain_backlog_messages", queue="metrics.missing") == []


def test_promtool_accepts_the_page_and_the_manual_names_all_of_it(busy):
    page = fetch(busy, "/metrics").body.decode()
    run([require_tool("promtool"), "check", "metrics"], input=page)
    manual = (ROOT / "docs/guides/monitoring.md").read_text()
    assert [name for name in re.findall(r"# TYPE (\S+)", page) if f"`{name}`" not in manual] == []


def test_the_alert_rules_pass_their_unit_tests_and_each_has_one():
    run([require_tool("promtool"), "test", "rules", MONITORING / "alerts_test.yml"])
    names = re.findall(r"- alert: (\w+)", (MONITORING / "alerts.yml").read_text())
    tested = re.findall(r"alertname: (\w+)", (MONITORING / "alerts_test.yml").read_text())
    assert set(names) == set(tested)


def test_every_query_of_the_dashboard_and_the_rules_finds_data_in_prometheus(busy, tmp_path):
    scrape = {"job_name": "dlo", "static_configs": [{"targets": [f"127.0.0.1:{busy.http_port}"]}]}
    config = {"global": {"scrape_interval": "1s"}, "scrape_configs": [scrape]}
    (tmp_path / "prometheus.yml").write_text(yaml.safe_dump(config))
    address = f"127.0.0.1:{free_port()}"
    command = [require_tool("prometheus"), f"--web.listen-address={address}"]
    command += [f"--config.file={tmp_path}/prometheus.yml", f"--storage.tsdb.path={tmp_path}/data"]

    def finds_data(query):
        query = query.replace("$job", "dlo").replace("$__rate_interval", "1m")
        url = f"http://{address}/api/v1/query?{urlencode({'query': query})}"
        with build_opener(ProxyHandler({})).open(url) as answer:
            return json.load(answer)["data"]["result"]

    panels = json.loads((MONITORING / "dashboard.json").read_text())["panels"]
    queries = [target["expr"] for panel in panels for target in panel["targets"]]
    queries += re.findall(r"dlo_\w+", (MONITORING / "alerts.yml").read_text())
    with Process(command, tmp_path / "prometheus.log") as prometheus:
        prometheus.wait_for_log("Server is ready")
        for query in queries:
            wait_until(lambda query=query: finds_data(query), query)


def test_series_are_bounded_and_still_add_up(dlo):
    report_all(dlo, (report_request(f"reply-{number}") for number in range(700)))
    for name in "dlo_letters_received_total", "dlo_open_letters":
        values = series(dlo, name)
        assert (len(values), sum(values), series(dlo, name, queue="_other")) == (501, 700, [200])
    assert series(dlo, "dlo_letters_received_total", queue="_other", reason="error") == [200]


def test_every_drain_and_rule_has_its_series(start_dlo):
    queues = [f"dead-{number}" for number in range(130)]
    rules = [{"name": queue, "match": f"queue:{queue}", "discard": True} for queue in queues]
    broker = {"url": f"amqp://127.0.0.1:{free_port()}", "drain": queues}
    dlo = start_dlo({"brokers": {"rabbit": broker}, "rules": rules}, arguments=["--roles", "api"])

    assert series(dlo, "dlo_drain_state", broker="rabbit", state="running") == [0] * 130
    assert series(dlo, "dlo_rule_letters_total", outcome="done") == [0] * 130


@pytest.mark.parametrize("fault", ["cut", "stall"])
def test_a_scrape_works_and_says_so_while_the_store_is_away(start_dlo, database, proxy_to, fault):
    proxy = proxy_to(database.port)
    dlo = start_dlo(database=database.url_through(proxy.port))
    report(dlo, "pay")
    wait_for_series(dlo, "dlo_open_letters", 1)

    getattr(proxy, fault)()
    wait_for_series(dlo, "dlo_store_up", 0)
    assert series(dlo, "dlo_open_letters") == []
    assert series(dlo, "dlo_letters_received_total") == [1]
    proxy.restore()
    wait_for_series(dlo, "dlo_store_up", 1)
