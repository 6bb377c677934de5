"""A real OpenID provider, `oidc-provider` from npm, and people who sign on with it."""

import html
import json
import re
import shutil
import ssl
import urllib.parse
import urllib.request
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pytest

from harness import sanitizers
from harness.paths import DLO, ROOT
from harness.ports import free_port
from harness.process import Process, run
from harness.server import Dlo
from harness.tools import cached, require_tool
from harness.waiting import PATIENCE_S

SOURCE = ROOT / "tests/provider"
# By the provider's own id for each.
PEOPLE = {
    "id-ann": {"preferred_username": "ann", "groups": ["payments-oncall", "canteen"]},
    "id-sue": {"preferred_username": "sue", "groups": ["/support/Tier 1"]},
    "id-ada": {"preferred_username": "ada", "groups": ["admins"]},
    "id-bob": {"preferred_username": "bob", "groups": ["canteen"]},
}
GROUPS = {
    "payments-oncall": {"role": "operator", "teams": ["pay"]},
    "/support/Tier 1": "support",
    "admins": "admin",
}


def _installed() -> Path:
    def install(folder: Path) -> None:
        shutil.copytree(SOURCE, folder)
        run([require_tool("npm"), "ci", "--ignore-scripts", "--no-audit"], cwd=folder)

    texts = [file.read_text() for file in sorted(SOURCE.iterdir())]
    return cached("provider", "".join(texts), install)


class Provider:
    """With `tls`, the files of its certificate, its key and their authority, it speaks https."""

    def __init__(self, folder: Path, tls: tuple[Path, Path, Path] | None = None) -> None:
        port = free_port()
        self.issuer = f"{'https' if tls else 'http'}://127.0.0.1:{port}"
        self._folder = folder
        self._trust = ssl.create_default_context(cafile=tls[2] if tls else None)
        self._settings: dict[str, Any] = {"port": port, "issuer": self.issuer, "daysAhead": 0}
        if tls:
            self._settings |= {"certificate": str(tls[0]), "key": str(tls[1])}
        self.change(people=PEOPLE, keys=["rsa-1", "ec-1"])
        self.start()

    def __enter__(self) -> "Provider":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        """It has forgotten every login, and signs with the first of `keys` that fits."""
        command = [require_tool("node"), _installed() / "provider.js", self._folder]
        self._process = Process(command, self._folder / "provider.log")
        try:
            self._process.wait_for_log("ready for requests")
        except BaseException:
            self._process.kill()
            raise

    def stop(self) -> None:
        self._process.stop()

    def change(self, **settings: object) -> None:
        """`people`, `daysAhead` and `isDown` count at once, and `keys` from the next start."""
        self._settings |= settings
        draft = self._folder / "settings.new"
        draft.write_text(json.dumps(self._settings))
        draft.replace(self._folder / "settings.json")

    def asked(self, path: str) -> int:
        """How many requests for it there have been since the start."""
        return self._process.log().count(f"asked {path}\n")

    def config(self, **oidc: object) -> dict[str, Any]:
        return {
            "oidc": {"issuer": self.issuer, "client_id": "dlo", "groups": GROUPS, **oidc},
            "teams": {"pay": {"origins": ["*/pay.*"]}},
        }

    def _browser(self) -> urllib.request.OpenerDirector:
        return urllib.request.build_opener(
            urllib.request.ProxyHandler({}),
            urllib.request.HTTPSHandler(context=self._trust),
            urllib.request.HTTPCookieProcessor(),
        )

    def post(self, path: str, **fields: str) -> Any:
        form = urllib.parse.urlencode(fields).encode()
        with self._browser().open(self.issuer + path, form, PATIENCE_S) as answer:
            return json.load(answer)

    def answer(self, link: str, person: str) -> None:
        """What a person does with the link of a device flow. A stranger is turned down."""
        assert link.startswith(f"{self.issuer}/")
        browser = self._browser()
        answer = browser.open(link, timeout=PATIENCE_S)
        while "/interaction/" not in answer.url:
            with answer:
                fields = re.findall(r'name="(\w+)" value="([^"]*)"', answer.read().decode())
            form = urllib.parse.urlencode({name: html.unescape(text) for name, text in fields})
            answer = browser.open(f"{self.issuer}/device", form.encode(), PATIENCE_S)
        answer.close()
        browser.open(f"{answer.url}?person={person}", timeout=PATIENCE_S).close()

    def token(self, person: str, client: str = "dlo", kind: str = "id_token") -> str:
        grant = self.post("/device/auth", client_id=client, scope="openid profile groups")
        self.answer(grant["verification_uri_complete"], person)
        tokens = self.post(
            "/token",
            client_id=client,
            grant_type="urn:ietf:params:oauth:grant-type:device_code",
            device_code=grant["device_code"],
        )
        return str(tokens[kind])

    def log_in(
        self, dlo: Dlo, person: str, env: Mapping[str, object], *flags: object, status: int = 0
    ) -> str:
        """Runs `dlo login` and follows its link. Gives what it printed."""
        env = {**sanitizers.CLIENT_ENVIRONMENT, "DLO_SERVER": dlo.address, **env}
        with Process([DLO, "login", *flags], self._folder / "login.log", env) as login:
            login.wait_for_log("Waiting")
            self.answer(re.findall(r"^  (http\S+)$", login.log(), re.MULTILINE)[0], person)
            assert login.wait() == status, login.log()
            return login.log()


@pytest.fixture
def provider(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Provider]:
    """One of this test's own, which it may change and stop."""
    with Provider(tmp_path_factory.mktemp("provider")) as running:
        yield running


@pytest.fixture(scope="module")
def shared_provider(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Provider]:
    with Provider(tmp_path_factory.mktemp("provider")) as running:
        yield running
