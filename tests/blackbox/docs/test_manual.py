"""The manual's examples, run as they are printed, and its links."""

import json
import re
import shlex

import pytest

from harness.amqp import Amqp
from harness.draining import rabbit_config
from harness.letters import count, report, search_ids
from harness.paths import ROOT
from harness.process import run
from harness.server import run_dlo

PAGES = [ROOT / name for name in ("README.md", "CHANGELOG.md", "examples/README.md")]
PAGES += sorted(ROOT.glob("docs/**/*.md"))
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def page(name):
    return (ROOT / "docs" / name).read_text()


def shell_blocks(text):
    return [code for language, code in BLOCK.findall(text) if language == "sh"]


def anchors(path):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", path.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("path", PAGES, ids=lambda path: str(path.relative_to(ROOT)))
def test_every_link_leads_somewhere(path):
    prose = re.sub("`.*?`", "", BLOCK.sub("", path.read_text()))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = path.parent / file if file else path
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text()
    assert [path.name for path in PAGES[1:] if str(path.relative_to(ROOT)) not in readme] == []


def test_the_cli_reference_names_every_command_and_flag():
    manual = page("reference/cli.md")
    listing = run_dlo("help").stdout.split("Commands\n")[1].split("\n\n")[0]
    commands = [line.strip().split("  ")[0] for line in listing.splitlines()]
    assert "causes mute" in commands
    for command in commands:
        assert f"dlo {command}" in manual
        for flag in re.findall(r"^  (--[a-z-]+)", run_dlo(*command.split(), "-h").stdout, re.M):
            assert re.search(rf"{flag}(?![a-z-])", manual), (command, flag)


def test_what_is_typed_gives_the_query_beside_it(dlo):
    for queue, name in (("pay", b"Ann Lee"), ("ship", b"Ann")):
        for text in ("card declined", "declined card", "late"):
            headers = [{"name": "name", "text": name}]
            report(dlo, queue, f"{text} for Lee", message={"headers": headers})
    dlo.call("DiscardLetters", query="late")
    examples = re.findall(
        r"^\| `dlo (search .+?)` \| `(.+?)`", page("reference/cli.md"), re.MULTILINE
    )
    assert len(examples) == 7
    for typed, query in examples:
        found = [letter["id"] for letter in dlo.json(*shlex.split(typed))]
        assert found == search_ids(dlo, query), typed
        assert 0 < len(found) < 6


def test_the_api_examples_work(dlo, grpcurl):
    (script,) = shell_blocks(page("reference/api.md"))
    script = script.replace(":7410", f":{dlo.grpc_port}").replace(":7411", f":{dlo.http_port}")
    printed = run(["bash", "-ec", script.replace("grpcurl", str(grpcurl))], {"no_proxy": "*"})
    assert "rpc ReportDeadLetter (" in printed
    assert search_ids(dlo, "queue:orders") == [json.loads(printed.splitlines()[-1])["id"]]


def test_the_report_in_the_guide_is_stored_once(dlo):
    script, confirming = shell_blocks(page("guides/report.md"))
    script = script.replace(":7411", f":{dlo.http_port}")
    printed = [run(["bash", "-ec", script], {"no_proxy": "*"}) for _ in range(2)]
    (first, second) = (json.loads(each.splitlines()[-1])["id"] for each in printed)
    assert search_ids(dlo, "body./orderId:7 type:ValueError") == [first] == [second]
    confirming = confirming.replace(":7411", f":{dlo.http_port}")
    assert "MARK_OUTCOME_UNKNOWN_LETTER" in run(["bash", "-ec", confirming], {"no_proxy": "*"})


def test_each_command_for_finding_what_broke_runs(start_dlo):
    dlo = start_dlo({"keys": {"order": "body./orderId"}})
    letter = report(dlo, "orders")
    guide = page("guides/find-what-broke.md")
    guide = guide.replace("CAUSE", letter.cause_id).replace("LETTER", letter.id)
    commands = re.findall(
        r"(?:^|`)dlo ((?:causes|explain|search|show) [^`\n]*)", guide, re.MULTILINE
    )
    assert len(commands) == 15
    for command in commands:
        dlo.cli(*shlex.split(command, comments=True))


def test_the_runbook_closes_the_books(start_dlo, rabbitmq, unique_name, tmp_path):
    with Amqp(rabbitmq, unique_name) as amqp:
        queue, staging = amqp.queue("orders"), amqp.queue("staging")
        dlo = start_dlo({**rabbit_config(rabbitmq.url()), "keys": {"order": "body./order"}})
        bodies = [b'{"order": %d, "amount": 0.1, "currency": "EUR"}' % n for n in range(3)]
        letter, *_ = [report(dlo, queue, body=body) for body in bodies]
        (tmp_path / "paid.csv").write_text("0\n1\n2\n")
        words = {"CAUSE": letter.cause_id, "LETTER": letter.id, "dlo.yaml": dlo.config_path}
        words |= {"payments-staging": staging, "paid.csv": tmp_path / "paid.csv"}

        for line in "".join(shell_blocks(page("guides/runbook.md"))).splitlines():
            for placeholder, word in words.items():
                line = line.replace(placeholder, str(word))
            _, *arguments = shlex.split(line, comments=True)
            confirmed = ["--yes"] if arguments[0] in ("replay", "confirm") else []
            dlo.cli(*arguments, *confirmed, env={"DLO_DATABASE": dlo.database_url})
            if jobs := dlo.call("ListJobs").jobs:
                words["JOB"] = jobs[0].id

        assert amqp.depth(queue) == amqp.depth(staging) == 3
        assert count(dlo, f"plan:{words['JOB']}/succeeded") == 3
