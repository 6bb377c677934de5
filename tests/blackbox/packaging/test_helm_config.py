"""The config that dlo gets from the chart is the one that was written, or the chart refuses it."""

import ctypes
import json
import re
from textwrap import dedent, indent

import pytest
import yaml

from harness.paths import ROOT

CHART = ROOT / "helm/dlo"
# By the first key of an example: other programs' files, the chart's values, and parts of a config.
OTHERS = {"route", "scrape_configs"}
VALUES = yaml.safe_load((CHART / "values.yaml").read_text()).keys() - {"database", "tls"}
PARENTS = {"options": "brokers:\n  events:\n", "replay": "rules:\n  -\n"}


def as_dlo_reads(text):
    """Every key and value is text."""
    return yaml.load(text, yaml.BaseLoader)


def values_with(config, style=""):
    if "allow_anonymous" not in config:
        config = f"allow_anonymous: true\n{config}"
    return f"config: {style}\n{indent(config, '  ')}"


def manual_examples():
    for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]:
        blocks = re.findall(r"^ *```ya?ml\n(.*?)^ *```", page.read_text(), re.M | re.S)
        for number, text in enumerate(map(dedent, blocks), 1):
            first = next(iter(as_dlo_reads(text)))
            if first in PARENTS:
                text = PARENTS[first] + indent(text, "    ")
            if first not in VALUES:
                text = values_with(text)
            elif "config" not in as_dlo_reads(text):
                text += values_with("")
            if first not in OTHERS:
                yield pytest.param(text, id=f"{page.stem}-{number}")


@pytest.fixture
def template(no_cluster):
    def run(values, *arguments):
        words = [CHART, "--values=-", "--set=database.existingSecret=db", *arguments]
        only = "--show-only=templates/config.yaml"
        return no_cluster.attempt("helm", "template", *words, only, input=values)

    return run


def config_in(done):
    assert done.returncode == 0, done.stderr
    return yaml.safe_load(done.stdout)["data"]["dlo.yaml"]


def refused_in(done):
    assert done.returncode != 0
    return re.findall(r"^  config\.(.*?): ", done.stderr, re.M)


@pytest.mark.parametrize("values", list(manual_examples()))
def test_every_example_in_the_manual_survives(template, values):
    written, got = as_dlo_reads(values)["config"], config_in(template(values))
    assert (got if isinstance(written, str) else as_dlo_reads(got)) == written


def test_single_sign_on_needs_no_tokens_beside_it(template):
    groups = {"/support/Tier 1": {"role": "support"}}
    config = {"oidc": {"issuer": "https://login.test", "client_id": "dlo", "groups": groups}}
    assert as_dlo_reads(config_in(template(json.dumps({"config": config})))) == config


SPELLINGS = [
    "012345",
    "1.10",
    "0x1F",
    "1_000",
    "1e3",
    "+7",
    "12345678901234567890",
    "no",
    "On",
    "y",
]


def test_text_that_helm_read_as_something_else_is_refused_by_its_name(template):
    config = f"""
notifiers:
  mail: {{password: 012345, to: [{", ".join(SPELLINGS)}], headers: {{timeout: 010}}}}
brokers:
  a.b: {{options: {{sasl.password: 012345, keypassword: no, prefetch: 10}}}}
alerts: [{{name: 007, on: backlog, above: 1000}}]
"""
    done = template(values_with(config))
    assert refused_in(done) == [
        "alerts[0].name",
        "brokers.a.b.options.keypassword",
        "brokers.a.b.options.sasl.password",
        "notifiers.mail.headers.timeout",
        "notifiers.mail.password",
        *(f"notifiers.mail.to[{place}]" for place in range(len(SPELLINGS))),
    ]
    assert "put it in quotes" in done.stderr


@pytest.mark.parametrize("name", ["no", "on", "007", "1.10", "1e30"])
def test_a_name_that_helm_changed_is_refused(template, name):
    (refused,) = refused_in(template(values_with(f"brokers: {{{name}: amqp://rabbit}}")))
    assert refused.startswith("brokers.")


def test_quoted_text_and_plain_numbers_survive(template):
    texts = [*SPELLINGS, "null", "~", "=", "0o17", "1:30", "a: b", " x ", "{{ .Chart }}", "é\n\n"]
    config = f"""
notifiers:
  mail.1: {{starttls: false, to: {json.dumps(texts)}, user: 2024-01-01, from: 12:30}}
brokers:
  "007": {{options: {{heartbeat: 30, timeout: 5, keep_user_id: true, prefetch: 100}}}}
rules: [{{replay: {{rate: 0.001, attempts: 3, backoff: 1.5, after: 0}}, discard: false}}]
limits: {{admission_bytes: 68719476736}}
trace_url: "ends with blank lines\\n\\n"
"""
    values = values_with(config)
    assert as_dlo_reads(config_in(template(values))) == as_dlo_reads(values)["config"]


@pytest.mark.parametrize("start", ["", "\ufeff", "\n---\n"], ids=["plain", "BOM", "a marker"])
@pytest.mark.parametrize("end", ["\n", "\r\n"], ids=["LF", "CRLF"])
def test_a_config_file_passes_byte_for_byte(template, tmp_path, start, end):
    lines = ["allow_anonymous: yes # {{ why }}", "", "keys: {no: 012345, 007: 1.10}  ", ""]
    path = tmp_path / "dlo.yaml"
    path.write_bytes((start + end.join(lines)).encode())
    assert config_in(template("", f"--set-file=config={path}")).encode() == path.read_bytes()


@pytest.mark.parametrize("style", ["", "|"], ids=["a map", "text"])
@pytest.mark.parametrize("own", ["", "https://own.example.com"])
def test_the_ingress_gives_the_public_url_unless_the_config_does(template, style, own):
    values = values_with(f"public_url: {own}" if own else "", style)
    got = config_in(template(values, "--set=ingress.enabled=true,ingress.host=dlo.example.com"))
    assert as_dlo_reads(got)["public_url"] == (own or "http://dlo.example.com")


def librdkafka_options(path):
    """The type of each, from the library's own table."""
    libc = ctypes.CDLL(None)
    libc.fopen.restype = ctypes.c_void_p
    file = ctypes.c_void_p(libc.fopen(bytes(path), b"w"))
    ctypes.CDLL("librdkafka.so.1").rd_kafka_conf_properties_show(file)
    libc.fclose(file)
    return dict(re.findall(r"^(\S+) .*\*Type: (.*?)\*", path.read_text(), re.M))


def test_only_the_kafka_options_that_are_text_need_quotes(template, tmp_path):
    types = librdkafka_options(tmp_path / "options.md") | {"take_over_from": "string"}
    config = {"brokers": {"k": {"options": dict.fromkeys(types, 1)}}}

    refused = refused_in(template(json.dumps({"config": config})))

    texts = [name for name, kind in types.items() if kind not in ("integer", "float", "boolean")]
    assert refused == [f"brokers.k.options.{name}" for name in sorted(texts)]
