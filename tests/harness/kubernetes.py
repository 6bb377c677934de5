"""A real Kubernetes API server with its etcd. It checks and keeps objects, and runs no pod."""

import json
import secrets
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from harness.certificates import Certificates
from harness.ports import free_port
from harness.process import Process, environment, run
from harness.tools import conda_environment

PACKAGES = ("kubernetes-server=1.34", "kubernetes-client=1.34", "kubernetes-helm=4.2", "etcd")


@dataclass(frozen=True)
class Cluster:
    programs: Path
    folder: Path

    def attempt(self, program: str, *arguments: object, **options: Any) -> Any:
        """Runs helm or kubectl against this cluster and no other."""
        env = environment({"KUBECONFIG": self.folder / "kubeconfig", "HOME": self.folder})
        command = [self.programs / program, *map(str, arguments)]
        return subprocess.run(command, env=env, capture_output=True, text=True, **options)

    def run(self, program: str, *arguments: object, **options: Any) -> Any:
        done = self.attempt(program, *arguments, **options)
        assert done.returncode == 0, done.stderr
        return done

    def apply(self, manifest: dict[str, Any], *arguments: object) -> Any:
        return self.run("kubectl", "apply", "-f", "-", *arguments, input=json.dumps(manifest))

    def get(self, namespace: str, *what: str) -> Any:
        return json.loads(self.run("kubectl", "get", "-n", namespace, "-o", "json", *what).stdout)


def _write_credentials(folder: Path, port: int, ca: Path) -> None:
    token = secrets.token_hex(16)
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    run(["openssl", "genrsa", "-out", folder / "accounts.key", 2048])
    server = {"server": f"https://127.0.0.1:{port}", "certificate-authority": str(ca)}
    kubeconfig = {
        "clusters": [{"name": "test", "cluster": server}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    (folder / "kubeconfig").touch(0o600)
    (folder / "kubeconfig").write_text(json.dumps(kubeconfig))


@pytest.fixture(scope="module")
def no_cluster(tmp_path_factory: pytest.TempPathFactory) -> Cluster:
    """For `helm template`, which needs no server."""
    return Cluster(conda_environment(*PACKAGES) / "bin", tmp_path_factory.mktemp("helm"))


@pytest.fixture(scope="module")
def cluster(
    tmp_path_factory: pytest.TempPathFactory, certificates: Certificates
) -> Iterator[Cluster]:
    programs, folder = conda_environment(*PACKAGES) / "bin", tmp_path_factory.mktemp("kubernetes")
    clients, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    port = free_port()
    _write_credentials(folder, port, certificates.ca)
    etcd = [
        programs / "etcd",
        f"--listen-client-urls={clients}",
        f"--advertise-client-urls={clients}",
        f"--listen-peer-urls={peers}",
        f"--initial-advertise-peer-urls={peers}",
        f"--initial-cluster=default={peers}",
    ]
    api = [
        programs / "kube-apiserver",
        f"--etcd-servers={clients}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        f"--secure-port={port}",
        "--endpoint-reconciler-type=none",
        f"--tls-cert-file={certificates.server}",
        f"--tls-private-key-file={certificates.server_key}",
        "--token-auth-file=tokens.csv",
        "--authorization-mode=RBAC",
        "--service-account-key-file=accounts.key",
        "--service-account-signing-key-file=accounts.key",
        f"--service-account-issuer=https://127.0.0.1:{port}",
    ]
    found = Cluster(programs, folder)
    with (
        Process(etcd, folder / "etcd.log", cwd=folder),
        Process(api, folder / "api.log", cwd=folder) as server,
    ):
        server.wait_until(
            lambda: found.attempt("kubectl", "get", "--raw=/readyz").returncode == 0, "the API"
        )
        yield found
        server.kill()
