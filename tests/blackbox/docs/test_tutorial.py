"""The tutorial's commands, typed into a shell, print what the tutorial shows."""

import re
import tempfile

from harness import sanitizers
from harness.paths import DLO, ROOT
from harness.ports import free_port
from harness.process import run
from harness.rabbitmq import RabbitMQ
from harness.server import Dlo
from harness.waiting import wait_until

TUTORIAL = (ROOT / "docs/tutorial.md").read_text()
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
ID = re.compile(r"\b[0-9a-f]{8}-[0-9a-f-]{27}|\b[0-9a-f]{16}\b")


def steady(text):
    """Without what differs between runs: ids, ages, and so the widths of columns."""
    text = re.sub(r"\d+[sm] ago|just now", "AGE", ID.sub("ID", text))
    return "".join(" ".join(line.split()) + "\n" for line in text.rstrip().splitlines())


class Reader:
    """Types commands as a reader would, with the ids that it saw in place of the page's."""

    def __init__(self, dlo, management_port):
        self.ids = {}
        self.env = {**sanitizers.CLIENT_ENVIRONMENT, "DLO_SERVER": dlo.address, "no_proxy": "*"}
        self.programs = (
            f'dlo() {{ "{DLO}" "$@"; }}\n'
            f'rabbitmqadmin() {{ command rabbitmqadmin -H 127.0.0.1 -P {management_port} "$@"; }}\n'
        )

    def type(self, command):
        command = ID.sub(lambda shown: self.ids[shown[0]], command)
        return run(["bash", "-eo", "pipefail", "-c", f"{self.programs}{command} 2>&1"], self.env)

    def expect(self, command, shown):
        """A line of "..." in `shown` stands for any lines."""
        if command.startswith("dlo search"):  # The drain stores a message a moment after it fails.
            wait_until(lambda: ID.search(self.type(command)), "the drain to store the letter")
        printed = self.type(command)
        pattern = "(?:.*\n)*".join(map(re.escape, steady(shown).split("...\n")))
        assert re.fullmatch(pattern, steady(printed)), f"$ {command}\n{printed}"
        for on_the_page, real in zip(ID.findall(shown), ID.findall(printed), strict=False):
            assert self.ids.setdefault(on_the_page, real) == real


def test_the_tutorial_leads_to_a_replayed_message():
    port = free_port()
    management = {"management.tcp.ip": "127.0.0.1", "management.tcp.port": port}
    with (
        RabbitMQ(config=management, plugins=["rabbitmq_management"]) as rabbitmq,
        tempfile.TemporaryDirectory(prefix="dlo-tutorial-") as folder,
        Dlo(None, arguments=["--data-dir", f"{folder}/data"]) as dlo,
    ):
        reader = Reader(dlo, port)
        # The first block installs packages, which scripts/test has done.
        for language, code in BLOCK.findall(TUTORIAL)[1:]:
            if language == "yaml":
                dlo.config = code.replace(":5672", f":{rabbitmq.port}")
            elif language == "sh":
                assert code.startswith("dlo serve --config dlo.yaml ")
                dlo.start()
            else:
                assert language == "console"
                for command, shown in COMMAND.findall(code):
                    reader.expect(command, shown)

        states = [letter["state"] for letter in dlo.json("search", "queue:orders")]
        assert states == ["STATE_OPEN", "STATE_OPEN", "STATE_REPLAYED"]
