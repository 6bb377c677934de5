"""TLS on both ports, client certificates, and renewal without a restart."""

import http.client
import shutil
import socket
import ssl

import grpc
import pytest

from harness.certificates import Certificates
from harness.letters import report
from harness.server import run_dlo
from harness.waiting import PATIENCE_S, wait_until
from harness.web import connect, fetch


def start_with_tls(start_dlo, certificates, tls, **options):
    dlo = start_dlo({"tls": {name: str(path) for name, path in tls.items()}}, wait=False, **options)
    files = (certificates.ca, certificates.client_key, certificates.client)
    credentials = grpc.ssl_channel_credentials(*(path.read_bytes() for path in files))
    dlo.process.wait_for_log('"listening"')
    dlo.channel.close()
    dlo.channel = grpc.secure_channel(dlo.address, credentials, [("grpc.enable_http_proxy", 0)])
    return dlo


def trusting(certificates):
    context = ssl.create_default_context(cafile=certificates.ca)
    context.set_alpn_protocols(["h2", "http/1.1"])
    return context


def served_names(dlo, certificates):
    """The common name in the certificate of each port."""
    names = []
    for port in (dlo.grpc_port, dlo.http_port):
        with (
            socket.create_connection(("127.0.0.1", port), PATIENCE_S) as plain,
            trusting(certificates).wrap_socket(plain, server_hostname="localhost") as secure,
        ):
            names.append(dict(each[0] for each in secure.getpeercert()["subject"])["commonName"])
    return names


@pytest.fixture
def files(certificates, tmp_path):
    return {
        "cert_file": shutil.copy(certificates.server, tmp_path),
        "key_file": shutil.copy(certificates.server_key, tmp_path),
    }


def test_both_ports_speak_tls_and_nothing_else(start_dlo, certificates, files):
    dlo = start_with_tls(start_dlo, certificates, files)
    letter = report(dlo, "q")
    assert connect(dlo, "GetLetter", {"id": letter.id}, tls=trusting(certificates)).status == 200
    assert dlo.json("search", "--ca-file", certificates.ca)[0]["id"] == letter.id

    assert "--tls" in dlo.cli("search", status=1).stderr
    dlo.cli("search", "--tls", status=1)
    with pytest.raises((OSError, http.client.HTTPException)):
        fetch(dlo, "/healthz")
    assert "gRPC says" in [record["message"] for record in dlo.log_records()]


def test_a_renewed_certificate_is_served_once_it_is_whole(start_dlo, certificates, files):
    dlo = start_with_tls(start_dlo, certificates, files)
    report(dlo, "q")
    certificate, key = certificates.issue("renewed", "DNS:localhost,IP:127.0.0.1")

    shutil.copy(certificate, files["cert_file"])
    wait_until(lambda: served_names(dlo, certificates) and "keeping the old" in dlo.logs())
    assert served_names(dlo, certificates) == ["server", "server"]

    # As an editor on Windows would save it.
    with open(files["key_file"], "w", encoding="utf-8-sig", newline="\r\n") as file:
        file.write(key.read_text())
    wait_until(lambda: served_names(dlo, certificates) == ["renewed", "renewed"])
    assert report(dlo, "q").id
    assert key.read_text().split("\n")[1] not in dlo.logs()


def test_an_expired_certificate_is_named_at_both_ends(start_dlo, certificates, files, clock):
    dlo = start_with_tls(start_dlo, certificates, files, env=clock.env)
    search = ["search", "--ca-file", certificates.ca]
    dlo.cli(*search, env=clock.env)
    assert "expired" not in dlo.logs()

    clock.set(3)

    assert "not expired?" in dlo.cli(*search, env=clock.env, status=1).stderr
    dlo.process.wait_for_log("the certificate has expired")


def test_grpc_can_demand_a_client_certificate(start_dlo, certificates, files, tmp_path):
    dlo = start_with_tls(start_dlo, certificates, files | {"client_ca_file": certificates.ca})
    assert report(dlo, "q").id

    def search_as(client, status):
        identity = ["--cert-file", client.client, "--key-file", client.client_key] if client else []
        return dlo.cli("search", "--count", "--ca-file", certificates.ca, *identity, status=status)

    (tmp_path / "other").mkdir()
    assert search_as(certificates, 0).stdout == "1\n"
    search_as(None, 1)
    search_as(Certificates(tmp_path / "other"), 1)
    assert fetch(dlo, "/healthz", tls=trusting(certificates)).status == 200


@pytest.mark.parametrize(
    ("setting", "file", "words"),
    [
        ("key_file", "client.key", "must be a certificate and its unencrypted key"),
        ("cert_file", "missing.crt", "missing.crt"),
        ("client_ca_file", "ca.key", "ca.key holds no certificate"),
    ],
)
def test_files_that_do_not_fit_stop_the_start(database, certificates, files, setting, file, words):
    tls = files | {setting: certificates.ca.parent / file}
    env = {f"DLO_TLS_{name.upper()}": path for name, path in tls.items()}
    addresses = ["--grpc=127.0.0.1:0", "--http=127.0.0.1:0"]
    assert (
        words in run_dlo("serve", "--database", database.url, *addresses, env=env, status=2).stderr
    )
