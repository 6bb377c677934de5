"""Stand-ins, all on loopback, for what gives out tokens and credentials and for MSK's check."""

import base64
import json
import secrets
import socket
import socketserver
import ssl
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from unittest import mock
from urllib.parse import parse_qs, urlsplit

import pytest

from harness.certificates import Certificates
from harness.process import run

CLIENT_ID, CLIENT_SECRET = "dlo", "oauth-s3cret"
SASL_AUTHENTICATE = 36


def _base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def key_set(certificates: Certificates) -> str:
    """The JWKS with which Kafka checks a `signed_jwt`."""
    modulus = run(["openssl", "rsa", "-in", certificates.server_key, "-noout", "-modulus"])
    number = _base64url(bytes.fromhex(modulus.removeprefix("Modulus=")))
    return json.dumps({"keys": [{"kty": "RSA", "kid": "test", "n": number, "e": "AQAB"}]})


def signed_jwt(certificates: Certificates, subject: str, expires: float) -> str:
    claims = {"sub": subject, "aud": "kafka", "iat": int(time.time()), "exp": int(expires)}
    parts = [{"alg": "RS256", "kid": "test"}, claims]
    text = ".".join(_base64url(json.dumps(part).encode()) for part in parts)
    sign = ["openssl", "dgst", "-sha256", "-sign", str(certificates.server_key)]
    return f"{text}.{_base64url(subprocess.check_output(sign, input=text.encode()))}"


@contextmanager
def serving(server: socketserver.BaseServer) -> Iterator[Any]:
    with server:
        thread = threading.Thread(target=server.serve_forever, args=[0.05])
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()


@dataclass(frozen=True)
class Asked:
    path: str
    authorization: str | None
    form: dict[str, list[str]]


class Issuer(ThreadingHTTPServer):
    """Answers with `grant`, which lasts `life_s`; or with `refusal`, a status and a body."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _IssuerHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.asked: list[Asked] = []
        self.life_s = 3600
        self.refusal: tuple[int, object] | None = None

    def grant(self, asked: Asked) -> tuple[int, object]:
        raise NotImplementedError

    def handle_error(self, *_: object) -> None:
        """A client has hung up."""


class _IssuerHandler(BaseHTTPRequestHandler):
    server: Issuer

    def serve(self) -> None:
        form = parse_qs(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode())
        asked = Asked(self.path, self.headers["Authorization"], form)
        self.server.asked.append(asked)
        status, body = self.server.refusal or self.server.grant(asked)
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = serve

    def log_message(self, *_: object) -> None:
        pass


class TokenEndpoint(Issuer):
    """An OAuth server over TLS, whose tokens the test Kafka takes. It knows one `login`."""

    def __init__(self, certificates: Certificates) -> None:
        super().__init__()
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificates.server, certificates.server_key)
        self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url = f"https://127.0.0.1:{self.server_port}/token"
        self.login = f"{CLIENT_ID}:{CLIENT_SECRET}"
        self.tokens: list[str] = []
        self._certificates = certificates

    def grant(self, asked: Asked) -> tuple[int, object]:
        given = base64.b64decode((asked.authorization or "").removeprefix("Basic ")).decode()
        if given != self.login:
            return 401, {"error": "invalid_client", "error_description": f"who is {given}?"}
        token = signed_jwt(self._certificates, CLIENT_ID, time.time() + self.life_s)
        self.tokens.append(token)
        return 200, {"access_token": token, "token_type": "Bearer", "expires_in": self.life_s}

    def options(self, secret: str = CLIENT_SECRET) -> dict[str, object]:
        """For a Kafka broker in dlo's config."""
        return {
            "security.protocol": "SASL_SSL",
            "ssl.ca.location": str(self._certificates.ca),
            "https.ca.location": str(self._certificates.ca),
            "sasl.mechanism": "OAUTHBEARER",
            "sasl.oauthbearer.method": "oidc",
            "sasl.oauthbearer.token.endpoint.url": self.url,
            "sasl.oauthbearer.client.id": CLIENT_ID,
            "sasl.oauthbearer.client.secret": secret,
        }


@dataclass(frozen=True)
class Credentials:
    key_id: str
    secret: str
    token: str | None = None
    expires: float = float("inf")


class ContainerAgent(Issuer):
    """As EKS Pod Identity's: it wants the token that is now in its file. `mint` makes the keys."""

    def __init__(self, token_file: Path) -> None:
        super().__init__()
        self.token_file = token_file
        token_file.write_text("pod-s3cret-1")
        self.env = {
            "AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{self.url}/v1/credentials",
            "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": token_file,
        }
        self.given: dict[str, Credentials] = {}
        self.mint: Callable[[], tuple[str, ...]] = lambda: (
            f"ASIA{secrets.token_hex(8).upper()}",
            f"s3cret/{secrets.token_hex(8)}+",
            f"s3cret/{secrets.token_hex(400)}+==",
        )

    def grant(self, asked: Asked) -> tuple[int, object]:
        if asked.authorization != self.token_file.read_text("utf-8-sig").strip():
            return 400, {"code": "InvalidToken", "message": f"bad token {asked.authorization}"}
        key_id, secret, token = self.mint()
        expires = int(time.time() + self.life_s)
        self.given[key_id] = Credentials(key_id, secret, token, expires)
        expiry = datetime.fromtimestamp(expires, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        fields = {"AccessKeyId": key_id, "SecretAccessKey": secret, "Token": token}
        return 200, fields | {"AccountId": "111122223333", "Expiration": expiry}


def _presigned(token: str) -> tuple[str, dict[str, list[str]]]:
    """An MSK token's URL without its query, and the query without the name of who signed it."""
    assert not set(token) & set("+/="), "not unpadded base64url"
    url = urlsplit(base64.urlsafe_b64decode(token + "==").decode())
    query = parse_qs(url.query, strict_parsing=True)
    del query["User-Agent"]
    return url._replace(query="").geturl(), query


def _amazons_token(credentials: Credentials, region: str, at: datetime) -> str:
    """Given the credentials, Amazon's signer looks for none and makes no request."""
    from aws_msk_iam_sasl_signer import MSKAuthTokenProvider
    from botocore import credentials as boto

    provider = mock.Mock(boto.CredentialProvider)
    provider.load.return_value = boto.Credentials(
        credentials.key_id, credentials.secret, credentials.token
    )
    sign = MSKAuthTokenProvider.generate_auth_token_from_credentials_provider
    with mock.patch("botocore.auth.get_current_datetime", return_value=at):
        return str(sign(region, provider)[0])


class MskFront(socketserver.ThreadingTCPServer):
    """Passes connections on to Kafka. It swaps a login's token for one that Kafka takes, but only
    if Amazon's signer makes the same token from the `known` credentials. As with Pod Identity,
    each key is another principal, and a session ends when its credentials do."""

    allow_reuse_address = daemon_threads = True
    _signing = threading.Lock()

    def __init__(self, port: int, kafka_port: int, certificates: Certificates) -> None:
        super().__init__(("127.0.0.1", port), _MskHandler)
        self.kafka_port, self._certificates = kafka_port, certificates
        self.region = "eu-west-1"
        self.known: dict[str, Credentials] = {}
        self.accepted: list[str] = []
        self.refused: list[str] = []

    def swap(self, token: str) -> str:
        _, query = presigned = _presigned(token)
        credentials = self.known[query["X-Amz-Credential"][0].split("/")[0]]
        at = datetime.strptime(query["X-Amz-Date"][0], "%Y%m%dT%H%M%S%z")
        with self._signing:
            expected = _presigned(_amazons_token(credentials, self.region, at))
        if presigned != expected:
            self.refused.append(credentials.key_id)
            return "refused"
        self.accepted.append(credentials.key_id)
        expires = min(credentials.expires, at.timestamp() + 900)
        return signed_jwt(self._certificates, credentials.key_id, expires)


class _MskHandler(socketserver.StreamRequestHandler):
    server: MskFront
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with socket.create_connection(("127.0.0.1", self.server.kafka_port)) as kafka:
            kafka.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            threading.Thread(target=self._pass_answers, args=[kafka], daemon=True).start()
            with suppress(OSError):
                while size := self.rfile.read(4):
                    request = self._with_kafkas_token(self.rfile.read(int.from_bytes(size)))
                    kafka.sendall(len(request).to_bytes(4) + request)
                kafka.shutdown(socket.SHUT_RDWR)

    def _pass_answers(self, kafka: socket.socket) -> None:
        with suppress(OSError):
            while data := kafka.recv(65536):
                self.connection.sendall(data)
        with suppress(OSError):
            self.connection.shutdown(socket.SHUT_RDWR)

    def _with_kafkas_token(self, request: bytes) -> bytes:
        prefix = b"n,,\x01auth=Bearer "
        if int.from_bytes(request[:2]) != SASL_AUTHENTICATE or prefix not in request:
            return request
        head, token = request.split(prefix)
        login = prefix + self.server.swap(token.rstrip(b"\x01").decode()).encode() + b"\x01\x01"
        return head[:-4] + len(login).to_bytes(4) + login


@pytest.fixture
def token_endpoint(certificates: Certificates) -> Iterator[TokenEndpoint]:
    with serving(TokenEndpoint(certificates)) as server:
        yield server


@pytest.fixture
def container_agent(tmp_path: Path) -> Iterator[ContainerAgent]:
    with serving(ContainerAgent(tmp_path / "pod-token")) as server:
        yield server
