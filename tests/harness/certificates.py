"""A throwaway certificate authority, and certificates that it signed."""

from pathlib import Path

import pytest

from harness.process import run


class Certificates:
    """PEM files: `ca`, a server's pair valid for localhost and 127.0.0.1, and a client's pair."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.ca, self._ca_key = self._create("ca", "-addext", "keyUsage=keyCertSign")
        self.server, self.server_key = self.issue("server", "DNS:localhost,IP:127.0.0.1")
        self.client, self.client_key = self.issue("client", "DNS:client")

    def issue(self, name: str, alternative_names: str) -> tuple[Path, Path]:
        """Returns the certificate and its key."""
        signer = ["-CA", self.ca, "-CAkey", self._ca_key]
        extensions = ["-addext", f"subjectAltName={alternative_names}"]
        extensions += ["-addext", "basicConstraints=CA:FALSE"]
        return self._create(name, *signer, *extensions)

    def _create(self, name: str, *options: object) -> tuple[Path, Path]:
        certificate, key = self._folder / f"{name}.crt", self._folder / f"{name}.key"
        request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-noenc", "-days", "2"]
        run([*request, "-subj", f"/CN={name}", "-out", certificate, "-keyout", key, *options])
        return certificate, key


@pytest.fixture(scope="session")
def certificates(tmp_path_factory: pytest.TempPathFactory) -> Certificates:
    return Certificates(tmp_path_factory.mktemp("certificates"))
