"""The command line as an operator uses it: in pipes, and on a terminal."""

import base64
import os
import pty
import re
import subprocess
import termios
from contextlib import suppress

import pytest

from harness import sanitizers
from harness.paths import DLO
from harness.ports import free_port
from harness.process import environment
from harness.server import run_dlo
from harness.waiting import PATIENCE_S

pytestmark = pytest.mark.quick


def report(dlo, queue, text="boom", count=1, **message):
    letter = {"origin": {"queue": queue}, "failure": {"text": text}, "message": message}
    answer = dlo.call("ReportDeadLetters", {"requests": [{"letter": letter}] * count})
    return answer.results[0]


def count(dlo, *query):
    return int(dlo.cli("search", *query, "--count").stdout)


def start(dlo, *arguments, **streams):
    variables = {"DLO_SERVER": dlo.address, "TERM": "xterm", "NO_COLOR": ""}
    return subprocess.Popen(
        [DLO, *arguments], env=environment({**sanitizers.ENVIRONMENT, **variables}), **streams
    )


def on_terminal(dlo, *arguments, typed=b""):
    """The exit status, and all that an 80-column terminal received."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    screen = b""
    with start(dlo, *arguments, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        os.write(ours, typed)
        with suppress(OSError):
            while chunk := os.read(ours, 65536):
                screen += chunk
        status = process.wait(PATIENCE_S)
    os.close(ours)
    return status, screen.decode()


def test_version_and_wrong_usage():
    assert re.fullmatch(r"dlo \d+\.\d+\.\d+\n", run_dlo("--version").stdout)
    assert run_dlo(status=2).stdout == ""
    assert "--queue is missing" in run_dlo("report", status=2).stderr


def test_an_absent_server_is_named():
    address = f"127.0.0.1:{free_port()}"
    done = run_dlo("causes", "--server", address, status=1)
    assert done.stderr.startswith(f"dlo: cannot reach the server at {address}: Connection refused")
    assert len(done.stderr.splitlines()) == 2


def test_migrate_says_what_it_did(database):
    assert "from version 0" in run_dlo("migrate", "--database", database.url).stdout
    assert "up to date" in run_dlo("migrate", env={"DLO_DATABASE": database.url}).stdout


def test_loopback_is_never_called_through_a_proxy(shared_dlo):
    shared_dlo.cli("causes", env={"grpc_proxy": f"http://127.0.0.1:{free_port()}", "no_proxy": ""})


@pytest.mark.parametrize("size", [0, 256, 5 << 20])
def test_a_body_comes_back_exactly(shared_dlo, unique_name, size):
    body = bytes(range(256)) * (size // 256)
    letter = shared_dlo.cli("report", "--queue", unique_name, stdin=body).stdout.strip()
    assert shared_dlo.cli("show", letter, "--body", binary=True).stdout == body
    assert ("00000010  10 11 12" in shared_dlo.cli("show", letter).stdout) == (size > 0)


def test_show_is_a_case_file_that_a_terminal_does_not_obey(shared_dlo, unique_name):
    headers = [
        {"name": "route", "container": "CONTAINER_TABLE"},
        {"name": "hops", "depth": 1, "int32": 3},
        {"name": "void"},
    ]
    body = base64.b64encode(b'{"id":730100200300400517,"price":19.90}').decode()
    letter = report(shared_dlo, unique_name, "a\x1b[2J\0\u202eb", body=body, headers=headers)
    shown = shared_dlo.cli("show", letter.id).stdout
    assert f"Cause {letter.cause_id}" in shown
    assert r"a\x1b[2J\x00\u202eb" in shown
    assert "\x1b" not in shown
    assert "  route   table\n    hops  int32  3\n  void    null\n" in shown
    assert '    "id": 730100200300400517,\n    "price": 19.90\n' in shown
    assert re.search(r"Timeline\n  \S+  reported", shown)
    assert shared_dlo.json("show", letter.id)[0]["failure"]["text"] == "a\x1b[2J\0\u202eb"


def test_no_listing_obeys_a_queues_name_or_an_error(dlo):
    odd = "a\x1b[2J\x1b]0;title\x07\x9b\r"
    letter = report(dlo, odd, odd)
    dlo.cli("discard", "state:open", "--yes", "--note", odd)

    for command in ["search"], ["causes", "state:discarded"], ["show", letter.id], ["audit"]:
        shown = dlo.cli(*command).stdout
        assert r"a\x1b[2J" in shown, command
        assert not set(shown) & set("\x1b\x07\x9b\r"), command


def test_search_follows_pages_and_says_where_it_stopped(shared_dlo, unique_name):
    for _ in range(2):
        report(shared_dlo, unique_name, count=600)
    query = f"queue:{unique_name}"
    ids = [letter["id"] for letter in shared_dlo.json("search", query, "--limit", 0)]
    assert ids == sorted(set(ids), reverse=True)
    assert len(ids) == count(shared_dlo, query) == 1200
    cut = shared_dlo.cli("search", query, "--limit", 3)
    assert [line.split()[0] for line in cut.stdout.splitlines()] == ["ID", *ids[:3]]
    assert "Stopped at the limit of 3" in cut.stderr

    with start(shared_dlo, "search", "--limit=0", "--json", stdout=-1, stderr=-1) as reader:
        reader.stdout.close()
        assert (reader.stderr.read(), reader.wait()) == (b"", 0)
    with (
        open("/dev/full", "wb") as full,
        start(shared_dlo, "search", stdout=full, stderr=-1) as out,
    ):
        assert b"No space left" in out.stderr.read()
        assert out.wait() == 1


def test_queries_survive_the_shell_and_the_c_locale(shared_dlo, unique_name):
    report(shared_dlo, unique_name, "订单 超时")
    report(shared_dlo, unique_name, "超时 订单")
    query = ["-state:discarded", f"queue:{unique_name}", "订单 超时"]
    found = shared_dlo.cli("search", *query, env={"LC_ALL": "C"}).stdout.splitlines()
    assert [line[-5:] for line in found[1:]] == ["订单 超时"]
    assert "queue" in shared_dlo.cli("search", "qeue:a", status=2).stderr


def test_causes_are_listed_split_and_triaged(shared_dlo, unique_name):
    cause = report(shared_dlo, unique_name, count=2, headers=[{"name": "t", "text": "a"}]).cause_id
    report(shared_dlo, unique_name)
    query = f"queue:{unique_name}"
    shared_dlo.cli("causes", "note", cause, "fixed", "soon")
    shared_dlo.cli("causes", "mute", cause)
    [listed] = shared_dlo.json("causes", query)
    assert (listed["openCount"], listed["note"], listed["muted"]) == (3, "fixed soon", True)
    assert "[muted]" in shared_dlo.cli("causes", query).stdout
    assert not shared_dlo.json("causes", "unmute", cause)[0]["muted"]
    rows = shared_dlo.cli("causes", query, "--by", "header.t").stdout.splitlines()[1:]
    assert [row.split()[1:3] for row in rows] == [["a", "2"], ["(missing)", "1"]]


def test_a_change_needs_consent_and_is_audited(shared_dlo, unique_name):
    report(shared_dlo, unique_name, count=3)
    query = f"queue:{unique_name}"
    assert "--yes" in shared_dlo.cli("discard", query, status=2).stderr
    assert shared_dlo.json("discard", query, "--dry-run") == [{"count": 3, "dryRun": True}]
    assert on_terminal(shared_dlo, "discard", query, typed=b"\n")[0] == 1
    assert count(shared_dlo, query, "state:open") == 3

    status, screen = on_terminal(shared_dlo, "discard", query, "--note", "旧的", typed=b"Y\n")
    assert status == 0
    assert "Discard 3 open letters? [y/N]" in screen
    assert count(shared_dlo, query, "state:discarded") == 3
    assert shared_dlo.cli("reopen", query, "--yes").stdout == "Reopened 3 letters.\n"
    entry = shared_dlo.json("audit", "--action", "discard", "--since", "1h")[0]
    assert (entry["query"], entry["note"], entry["count"]) == (query, "旧的", 3)
    assert "旧的" in shared_dlo.cli("audit").stdout
    assert shared_dlo.json("audit", "--until", "2001-01-01") == []


def test_a_terminal_gets_colour_and_lines_that_fit(shared_dlo, unique_name):
    report(shared_dlo, unique_name, "a long story " * 20)
    for command in ("search", "causes"):
        _, screen = on_terminal(shared_dlo, command, f"queue:{unique_name}")
        plain = re.sub(r"\x1b\[\d*m", "", screen)
        assert plain != screen
        assert "a long story" in plain
        assert max(map(len, plain.splitlines())) == 80


def test_mutual_tls(start_dlo, certificates):
    tls = {
        "cert_file": str(certificates.server),
        "key_file": str(certificates.server_key),
        "client_ca_file": str(certificates.ca),
    }
    dlo = start_dlo({"tls": tls}, wait=False)
    trust = ["--ca-file", certificates.ca]
    pair = {"DLO_CERT_FILE": certificates.client, "DLO_KEY_FILE": certificates.client_key}
    dlo.process.wait_until(
        lambda: dlo.cli("causes", *trust, env=pair, status=None).returncode == 0, "dlo to serve"
    )
    assert "certificates" in dlo.cli("causes", *trust, status=1).stderr
    assert "--tls" in dlo.cli("causes", status=1).stderr


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("sea", "search"), ("causes mu", "mute"), ("causes mute ab --n", "--note")],
)
def test_bash_completes_commands_and_flags(typed, offered):
    script = run_dlo("completion", "bash").stdout
    script += f"COMP_WORDS=(dlo {typed}); COMP_CWORD={len(typed.split())}; _dlo\n"
    script += 'echo "${COMPREPLY[*]}"'
    assert subprocess.check_output(["bash", "-c", script], text=True) == f"{offered}\n"


def test_a_term_and_words_in_one_argument_are_explained(shared_dlo, unique_name):
    report(shared_dlo, unique_name, headers=[{"name": unique_name, "text": "Ann Lee"}])
    field = f"header.{unique_name}"

    found = shared_dlo.cli("search", "--count", f"{field}:Ann Lee")
    assert found.stdout == "0\n" and f"the term {field}:Ann and" in found.stderr
    assert found.stderr.endswith(f"""write '{field}:"Ann Lee"'\n""")
    for meant in [f'{field}:"Ann Lee"'], ["state:open", f"{field}:Ann Lee"]:
        found = shared_dlo.cli("search", "--count", *meant)
        assert (found.stdout, found.stderr) == ("1\n", "")

    for term in f"-{field}:", f"{field}:~", "mentions:", "-queue:":
        assert f"""'{term}"Ann Lee"'""" in shared_dlo.cli("causes", f"{term}Ann Lee").stderr
    assert """'queue:"no such"'""" in shared_dlo.cli("search", "queue:no such").stderr
    for plain in f"{field}:>5 Lee", f"{field}:Ann state:open", f"{field}:Ann ", "Ann Lee":
        assert "Read as" not in shared_dlo.cli("search", plain).stderr


def test_rows_of_a_split_differ_from_searches_as_documented(shared_dlo, unique_name):
    for amount in b"19.9", b"19.90", b'"19.9"', b'"19.90"', b"null":
        body = base64.b64encode(b'{"amount": %s}' % amount).decode()
        report(shared_dlo, unique_name, body=body)
    queue = f"queue:{unique_name}"

    rows = shared_dlo.cli("causes", queue, "--by", "body./amount").stdout.splitlines()[1:]

    assert dict(row.split()[1:3] for row in rows) == {"19.9": "3", "19.90": "1", "(missing)": "1"}
    for query, count in {
        "body./amount:19.9": 3,
        "body./amount:19.90": 3,
        "body./amount:19.90 -body./amount:19.9": 1,
        "-has:body./amount": 0,
        "body./amount:null": 1,
    }.items():
        assert shared_dlo.cli("search", "--count", f"{queue} {query}").stdout == f"{count}\n"
