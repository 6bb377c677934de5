"""Each notifier speaks its provider's protocol, and a sender's text stays text in it."""

import base64
import email.policy
import hmac
import json
import re
import ssl
import time
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

import pytest
import yaml
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from standardwebhooks import Webhook, WebhookVerificationError

from harness.endpoint import Endpoint
from harness.letters import report
from harness.ports import free_port
from harness.server import run_dlo
from harness.waiting import wait_until

KEY = "whsec_" + base64.b64encode(b"a key of twenty-five bytes").decode()
ODD_QUEUE = "<!channel> *订单* & @all\r\nBcc: other@example.com\r\n.\r\n"


class Mailbox:
    def __init__(self):
        self.mails = []
        self.refusals = {}  # The answer to RCPT, by address.
        self.asked = []

    async def handle_RCPT(self, _server, _session, envelope, address, _options):
        refusal = self.refusals.get(address)
        self.asked.append(address)
        if not refusal:
            envelope.rcpt_tos.append(address)
        return refusal or "250 OK"

    def queues_told_to(self, address):
        mails = (each.content for _, each in self.mails if address in each.rcpt_tos)
        texts = (email.message_from_bytes(each, policy=email.policy.strict) for each in mails)
        return [re.findall(r"queue-\d", each["Subject"] + each.get_content())[0] for each in texts]

    async def handle_DATA(self, _server, session, envelope):
        self.mails.append((session.authenticated, envelope))
        return "250 OK"


@contextmanager
def mail_server(certificates, security):
    """Yields a notifier's settings and the mailbox. `security` is starttls, smtps or none."""
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(certificates.server, certificates.server_key)
    mailbox, port = Mailbox(), free_port()

    def check_login(_server, _session, _envelope, _mechanism, given):
        return AuthResult(success=tuple(given) == (b"dlo", b"hunter2"), handled=False)

    controller = Controller(
        mailbox,
        "127.0.0.1",
        port,
        ready_timeout=60,
        ssl_context=tls if security == "smtps" else None,
        tls_context=tls if security == "starttls" else None,
        authenticator=check_login,
        auth_require_tls=security == "starttls",
    )
    controller.start()
    try:
        yield (
            {
                "type": "email",
                "url": f"{'smtps' if security == 'smtps' else 'smtp'}://127.0.0.1:{port}",
                "from": "dlo@example.com",
                "to": ["oncall@example.com", "lead@example.com"],
                "user": "dlo",
                "password": "hunter2",
                "ca_file": str(certificates.ca),
            },
            mailbox,
        )
    finally:
        controller.stop()


@pytest.fixture(scope="module")
def told(start_module_dlo, certificates):
    """What each type of notifier got for one new cause with an odd origin and type."""
    with Endpoint() as web, mail_server(certificates, "starttls") as (mail, mailbox):
        web.answer = b'{"errcode": 0, "errmsg": "ok"}'
        headers = {"Authorization": "Bearer pager"}
        notifiers = {
            "hook": {
                "type": "webhook",
                "url": f"{web.url}/hook",
                "secret": KEY,
                "headers": headers,
            },
            "slack": {"type": "slack", "url": f"{web.url}/slack"},
            "ding": {"type": "dingtalk", "url": f"{web.url}/ding?access_token=t", "secret": "SECx"},
            "mail": mail,
        }
        alert = {"name": "bugs", "on": "new_cause", "wait": "0s", "notify": list(notifiers)}
        dlo = start_module_dlo(
            {"public_url": "https://dlo.example.com", "notifiers": notifiers, "alerts": [alert]}
        )
        report(dlo, ODD_QUEUE, failure={"type": "金额无效" * 8 + "\r\nX-Odd: <@U1>"})
        wait_until(lambda: len(web.posts) == 3 and mailbox.mails, "every notifier to be told")
        dlo.stop()
        return {urlsplit(post.path).path: post for post in web.posts} | {"mail": mailbox.mails[0]}


def test_a_webhook_is_signed_as_the_standard_webhooks_library_expects(told):
    post = told["/hook"]
    notice = Webhook(KEY).verify(post.body, dict(post.headers))
    assert notice["causes"][0]["origin"]["queue"] == ODD_QUEUE
    assert post.headers["Authorization"] == "Bearer pager"
    with pytest.raises(WebhookVerificationError):
        Webhook(KEY).verify(post.body.replace(b"bugs", b"bags"), dict(post.headers))


def test_slack_gets_plain_text_and_one_link(told):
    message = told["/slack"].json
    words, link = (block["text"] for block in message["blocks"])
    assert (words["type"], words["emoji"], message["mrkdwn"]) == ("plain_text", False, False)
    assert "&lt;!channel&gt; *订单* &amp; @all" in words["text"]
    assert "<" not in words["text"] + message["text"]
    assert link["text"] == f"<{told['/hook'].json['link']}|Open in dlo>"


def test_dingtalk_gets_a_signed_text_message_that_mentions_nobody(told):
    post = told["/ding"]
    query = {name: value for name, (value,) in parse_qs(urlsplit(post.path).query).items()}
    mac = hmac.digest(b"SECx", f"{query['timestamp']}\nSECx".encode(), "sha256")
    assert (query["access_token"], query["sign"]) == ("t", base64.b64encode(mac).decode())
    assert abs(int(query["timestamp"]) / 1000 - time.time()) < 3600
    assert (post.json["msgtype"], post.json["at"]) == ("text", {"isAtAll": False})
    assert len(post.json["text"]["content"].splitlines()) == 4


def test_a_mail_is_sent_after_tls_and_login_and_gains_no_header(told):
    logged_in, envelope = told["mail"]
    mail = email.message_from_bytes(envelope.content, policy=email.policy.strict)
    assert logged_in
    assert envelope.rcpt_tos == ["oncall@example.com", "lead@example.com"]
    assert mail["Subject"] == f"[dlo bugs] {told['/hook'].json['title']}"
    assert (mail["Bcc"], mail["X-Odd"]) == (None, None)
    assert abs(mail["Date"].datetime.timestamp() - time.time()) < 3600
    assert "*订单*" in mail.get_content()
    assert max(map(len, envelope.content.splitlines())) <= 76


ONCALL, LEAD, GONE = "oncall@example.com", "lead@example.com", "gone@example.com"
LATER = "451-4.7.1 Greylisted.\r\n451 4.7.1 Try again later."


def start_mailing(start_dlo, mail):
    alert = {"name": "bugs", "on": "new_cause", "wait": "0s", "notify": ["mail"]}
    return start_dlo(
        {"notifiers": {"mail": mail | {"to": [LEAD, GONE, ONCALL]}}, "alerts": [alert]}
    )


def await_empty_outbox(dlo):
    wait_until(lambda: not dlo.database.sql("SELECT 1 FROM outbox"), "the outbox to empty")


def test_a_deferred_recipient_is_retried_alone_in_order_and_holds_nobody_up(
    start_dlo, certificates
):
    with mail_server(certificates, "starttls") as (mail, mailbox):
        mailbox.refusals = {LEAD: LATER, GONE: "550 No such user"}
        dlo = start_mailing(start_dlo, mail)
        report(dlo, "queue-1")
        wait_until(lambda: mailbox.queues_told_to(ONCALL), "the first mail")
        report(dlo, "queue-2")
        wait_until(lambda: len(mailbox.queues_told_to(ONCALL)) >= 2, "the second mail")
        wait_until(lambda: mailbox.asked.count(LEAD) >= 2, "a retry")
        dlo.restart()

        del mailbox.refusals[LEAD]
        await_empty_outbox(dlo)

    assert mailbox.queues_told_to(ONCALL) == mailbox.queues_told_to(LEAD) == ["queue-1", "queue-2"]
    assert mailbox.asked.count(GONE) == 2
    assert f"turned away {LEAD} (451), {GONE} (550)" in dlo.logs()


@pytest.mark.parametrize("ending", ["refused", "removed"])
def test_a_deferred_recipient_that_is_gone_is_given_up(start_dlo, certificates, ending):
    with mail_server(certificates, "starttls") as (mail, mailbox):
        mailbox.refusals = {GONE: LATER}
        dlo = start_mailing(start_dlo, mail)
        report(dlo, "queue-1")
        wait_until(lambda: mailbox.mails, "the mail")
        if ending == "refused":
            mailbox.refusals = {GONE: "550 No such user"}
        else:
            dlo.config["notifiers"]["mail"]["to"].remove(GONE)
            dlo.restart()
        await_empty_outbox(dlo)

    assert [envelope.rcpt_tos for _, envelope in mailbox.mails] == [[LEAD, ONCALL]]


def test_a_mail_that_nobody_took_is_retried_for_all(start_dlo, certificates):
    with mail_server(certificates, "starttls") as (mail, mailbox):
        mailbox.refusals = dict.fromkeys([LEAD, GONE, ONCALL], "554 Relay access denied")
        dlo = start_mailing(start_dlo, mail)
        report(dlo, "queue-1")
        dlo.process.wait_for_log("turned away")
        mailbox.refusals = {}
        wait_until(lambda: mailbox.mails, "the mail")
        await_empty_outbox(dlo)

    assert [envelope.rcpt_tos for _, envelope in mailbox.mails] == [[LEAD, GONE, ONCALL]]


@pytest.fixture
def trial(tmp_path, dlo):
    """What `dlo doctor` finds of one notifier."""

    def run(notifier, *flags):
        (tmp_path / "dlo.yaml").write_text(yaml.safe_dump({"notifiers": {"it": notifier}}))
        store = ["--config", tmp_path / "dlo.yaml", "--database", dlo.database_url]
        output = run_dlo("doctor", "--json", *store, *flags, status=None).stdout
        assert "hunter" not in output
        findings = map(json.loads, output.splitlines())
        return [(each["severity"], each["text"]) for each in findings if each["subject"] == "it"]

    return run


def test_doctor_sends_a_trial_when_asked_and_tells_a_refusal(trial, endpoint):
    robot = {"type": "dingtalk", "url": f"{endpoint.url}/?access_token=hunter2"}
    assert (trial(robot), endpoint.posts) == ([], [])
    endpoint.answer = b'{"errcode": 310000, "errmsg": "sign not match"}'
    assert trial(robot, "--notify") == [
        ("SEVERITY_PROBLEM", "DingTalk answered 310000: sign not match")
    ]
    assert trial(robot | {"type": "webhook"}, "--notify")[0][0] == "SEVERITY_OK"
    assert endpoint.posts[-1].json["kind"] == "trial"


def test_mail_needs_the_right_login_and_a_certificate_that_is_trusted(trial, certificates):
    with mail_server(certificates, "smtps") as (mail, mailbox):
        assert trial(mail, "--notify")[0][0] == "SEVERITY_OK"
        assert "Login denied" in trial(mail | {"password": "hunter3"}, "--notify")[0][1]
        del mail["ca_file"]
        assert "certificate" in trial(mail, "--notify")[0][1]
    with mail_server(certificates, "none") as (plain, unused):
        assert "STARTTLS" in trial(plain, "--notify")[0][1]
    assert (len(mailbox.mails), unused.mails) == (1, [])


def test_doctor_names_a_recipient_that_is_turned_away(trial, certificates):
    with mail_server(certificates, "smtps") as (mail, mailbox):
        mailbox.refusals = {LEAD: LATER}
        assert trial(mail, "--notify") == [
            ("SEVERITY_PROBLEM", f"the mail server turned away {LEAD} (451)")
        ]
