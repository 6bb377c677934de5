"""The chart against a real API server, and the real program as the chart would start it."""

import base64
import hashlib
import json
import secrets
import ssl
from pathlib import Path

import pytest
import yaml

from harness.letters import report_all, report_request
from harness.server import run_dlo
from harness.web import connect, fetch

ROOT = Path(__file__).parents[3]
CHART = ROOT / "helm/dlo"
TOKEN = "a-token-for-the-chart"
LEAST = {
    "database": {"existingSecret": "database"},
    "config": {
        "tokens": [
            {"name": "ops", "role": "admin", "sha256": hashlib.sha256(TOKEN.encode()).hexdigest()}
        ]
    },
}
MOST = LEAST | {
    "config": LEAST["config"]
    | {
        "keys": {"order": "header.${ORDER_HEADER}", "shop": "${file:/etc/dlo/secrets/extra/shop}"},
        "limits": {"request_bytes": 20_000_000},
    },
    "existingSecrets": ["variables"],
    "mountedSecrets": ["extra"],
    "tls": {"existingSecret": "tls", "clientCertificates": True},
    "deployments": {
        "main": {"roles": ["api"], "autoscaling": {"minReplicas": 2, "maxReplicas": 5}},
        "work": {"roles": ["drain", "replay", "housekeeping"]},
    },
    "ingress": {"enabled": True, "host": "dlo.example.com", "tlsSecret": "tls"},
    "networkPolicy": {
        "grpcFrom": [{"namespaceSelector": {}}],
        "egress": [{"ports": [{"port": 5432}]}],
    },
    "serviceMonitor": {"enabled": True, "labels": {"release": "prometheus"}},
    "prometheusRule": {"enabled": True},
    "dashboard": {"enabled": True},
}


@pytest.fixture(scope="module", autouse=True)
def operator_kinds(cluster):
    """The Prometheus operator's two kinds, without its schemas."""
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    for kind in ("ServiceMonitor", "PrometheusRule"):
        names = {"kind": kind, "plural": f"{kind.lower()}s"}
        spec = {"group": "monitoring.coreos.com", "scope": "Namespaced", "names": names}
        cluster.apply(
            {
                "apiVersion": "apiextensions.k8s.io/v1",
                "kind": "CustomResourceDefinition",
                "metadata": {"name": f"{names['plural']}.{spec['group']}"},
                "spec": spec | {"versions": [version]},
            }
        )
    cluster.run("kubectl", "wait", "--for=condition=Established", "crd", "--all")


class Release:
    """The release "dlo" in a namespace that warns of anything outside the restricted profile."""

    def __init__(self, cluster):
        self.cluster, self.namespace = cluster, f"test-{secrets.token_hex(4)}"
        labels = {"pod-security.kubernetes.io/warn": "restricted"}
        metadata = {"name": self.namespace, "labels": labels}
        cluster.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})

    def helm(self, command, *arguments, values=None):
        chart = [] if values is None else [CHART, "--values=-"]
        words = [command, "dlo", *chart, *arguments, "--namespace", self.namespace]
        text = values if isinstance(values, str) else json.dumps(values)
        done = self.cluster.run("helm", *words, input=text)
        assert "PodSecurity" not in done.stderr
        return done.stdout

    def get(self, *what):
        return self.cluster.get(self.namespace, *what)

    def add_secret(self, name, data):
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}}
        self.cluster.apply(secret | {"stringData": data}, "-n", self.namespace)

    def secret(self, name):
        data = self.get("secret", name)["data"]
        return {key: base64.b64decode(value).decode() for key, value in data.items()}

    def start_upgrade(self, values):
        """Applies only the hooks, as Helm does first, and gives the migration's pod."""
        rendered = yaml.safe_load_all(self.helm("template", values=values))
        for each in rendered:
            if "helm.sh/hook" in (each["metadata"].get("annotations") or {}):
                assert "PodSecurity" not in self.cluster.apply(each, "-n", self.namespace).stderr
        return self.get("job", "dlo-migrate")["spec"]["template"]["spec"]

    def as_the_kubelet_would(self, pod, root):
        """The container's arguments and variables, with its volumes laid out under `root`."""

        def moved(text):
            return text.replace("/etc/dlo/", f"{root}/etc/dlo/")

        (container,) = pod["containers"]
        volumes = {volume["name"]: volume for volume in pod.get("volumes") or []}
        for mount in container.get("volumeMounts") or []:
            volume, files = volumes[mount["name"]], {}
            if "configMap" in volume:
                files = self.get("configmap", volume["configMap"]["name"])["data"]
            elif "secret" in volume:
                files = self.secret(volume["secret"]["secretName"])
            for name, content in files.items():
                path = Path(moved(mount["mountPath"]), name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(moved(content))
        env = {}
        for source in container.get("envFrom") or []:
            env |= self.secret(source["secretRef"]["name"])
        for variable in container["env"]:
            key = variable.get("valueFrom", {}).get("secretKeyRef")
            value = self.secret(key["name"])[key["key"]] if key else moved(variable["value"])
            env[variable["name"]] = value
        return [moved(argument) for argument in container["args"]], env


@pytest.fixture
def release(cluster):
    return Release(cluster)


def kinds_in(release):
    kinds = "deploy,svc,cm,pdb,hpa,ingress,netpol,servicemonitor,prometheusrule"
    return sorted(item["kind"] for item in release.get(kinds)["items"])


def test_install_upgrade_rollback_and_uninstall(release):
    release.helm("install", values=LEAST | {"probes": "grpc"})
    at_first = kinds_in(release)
    first_pod = release.get("deploy", "dlo-main")["spec"]["template"]
    assert {"Deployment", "NetworkPolicy", "PodDisruptionBudget", "Service"} < set(at_first)

    release.helm("upgrade", "--no-hooks", values=MOST)  # No pod runs, so no Job would finish.
    added = set(kinds_in(release)) - set(at_first)
    assert added == {"HorizontalPodAutoscaler", "Ingress", "PrometheusRule", "ServiceMonitor"}
    pods = {d["metadata"]["name"]: d["spec"]["template"] for d in release.get("deploy")["items"]}
    selector = release.get("svc", "dlo")["spec"]["selector"].items()
    assert [n for n, pod in pods.items() if selector <= pod["metadata"]["labels"].items()] == [
        "dlo-main"
    ]
    assert pods["dlo-main"]["metadata"]["annotations"] != first_pod["metadata"]["annotations"]
    rules = yaml.safe_load((ROOT / "monitoring/alerts.yml").read_text())
    assert release.get("prometheusrule", "dlo")["spec"] == rules
    dashboard = release.get("cm", "dlo-dashboard")["data"]["dlo.json"]
    assert dashboard == (ROOT / "monitoring/dashboard.json").read_text()

    release.helm("rollback", 1)
    assert kinds_in(release) == at_first
    assert release.get("deploy", "dlo-main")["spec"]["template"] == first_pod

    release.helm("uninstall")
    assert kinds_in(release) == []


def test_the_program_runs_as_the_chart_starts_it(
    release, database, certificates, start_dlo, tmp_path
):
    pem = {"tls.crt": certificates.server, "tls.key": certificates.server_key}
    pem["ca.crt"] = certificates.ca
    release.add_secret("tls", {name: path.read_text() for name, path in pem.items()})
    release.add_secret("database", {"url": database.url})
    release.add_secret("variables", {"ORDER_HEADER": "order-id"})
    release.add_secret("extra", {"shop": "header.shop\n"})
    release.helm("install", values=MOST)

    pod = release.get("deploy", "dlo-main")["spec"]["template"]["spec"]
    (command, *arguments), env = release.as_the_kubelet_would(pod, tmp_path)
    assert command == "serve"
    # The harness's flags move the two ports to loopback.
    dlo = start_dlo(database=None, arguments=arguments, env=env, wait=False)
    dlo.process.wait_for_log("dlo is ready")
    tls = ssl.create_default_context(cafile=certificates.ca)
    for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
        get = pod["containers"][0][probe]["httpGet"]
        assert get["scheme"] == "HTTPS"
        dlo.process.wait_until(lambda g=get: fetch(dlo, g["path"], tls=tls).status == 200, probe)

    message = {"headers": [{"name": "order-id", "text": "7"}, {"name": "shop", "text": "north"}]}
    report = {"letter": {"origin": {"queue": "orders"}, "message": message}}
    assert connect(dlo, "ReportDeadLetter", report, tls=tls).status == 401
    signed_in = {"Authorization": f"Bearer {TOKEN}"}
    letter_id = connect(dlo, "ReportDeadLetter", report, signed_in, tls).json["id"]
    found = connect(dlo, "GetLetter", {"id": letter_id}, signed_in, tls).json
    assert found["keys"] == {"order": "7", "shop": "north"}


@pytest.mark.parametrize("source", ["extraEnv", "existingSecrets", "mountedSecrets"])
def test_the_migration_logs_in_as_the_new_pods_will(release, database, tmp_path, source):
    url = database.url.replace(f":{database.password}", "")
    release.add_secret("database", {"url": url})
    release.add_secret("login", {"PGPASSWORD": database.password})
    # Without the new config, which has the archive's URL, this variable would stop dlo.
    release.add_secret("archive", {"DLO_ARCHIVE_AFTER": "7d"})
    service = f"[dlo]\npassword={database.password}\n"
    release.add_secret("service", {"pg_service.conf": service})
    release.helm("install", values=LEAST)
    values = LEAST | {
        "config": LEAST["config"] | {"archive": {"url": tmp_path.as_uri()}},
        "existingSecrets": ["archive"],
    }
    if source == "extraEnv":
        values["extraEnv"] = [{"name": "PGPASSWORD", "value": database.password}]
    elif source == "existingSecrets":
        values["existingSecrets"].append("login")
    else:
        variables = {"PGSERVICE": "dlo", "PGSYSCONFDIR": "/etc/dlo/secrets/service"}
        values["extraEnv"] = [{"name": name, "value": value} for name, value in variables.items()]
        values["mountedSecrets"] = ["service"]

    pod = release.start_upgrade(values)
    arguments, env = release.as_the_kubelet_would(pod, tmp_path)
    run_dlo(*arguments, env=env)

    assert database.sql("SELECT count(*) FROM letter") == [(0,)]
    servers = release.get("deploy", "dlo-main")["spec"]["template"]["spec"]
    assert pod["serviceAccountName"] == servers["serviceAccountName"] == "dlo"


@pytest.mark.parametrize("style", ["", "|"], ids=["a map", "text"])
def test_the_manuals_alert_starts_dlo_and_tells(
    release, database, start_dlo, endpoint, tmp_path, style
):
    values = f"""
database: {{existingSecret: database}}
config: {style}
  allow_anonymous: yes
  notifiers:
    chat: {{type: webhook, url: "{endpoint.url}"}}
  alerts:
    - {{name: new-bugs, on: new_cause, notify: [chat]}}
    - {{name: backlog, on: backlog, above: 1, wait: 0s, notify: [chat]}}
"""
    release.add_secret("database", {"url": database.url})
    notes = release.helm("install", values=values)
    assert ("config.alerts[1].above: 1\n" in notes) == (style == "")
    pod = release.get("deploy", "dlo-main")["spec"]["template"]["spec"]
    (_, *arguments), env = release.as_the_kubelet_would(pod, tmp_path)
    dlo = start_dlo(database=None, arguments=arguments, env=env)

    report_all(dlo, [report_request("orders")] * 2)

    assert endpoint.wait_for(alert="backlog")[0]["count"] == 2


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        (LEAST | {"database": {}}, "database.existingSecret"),
        (LEAST | {"config": {}}, "config.tokens is empty"),
        (LEAST | {"replicaCount": 3}, "replicaCount"),
        (LEAST | {"deployments": {"main": {"roles": ["apy"]}}}, "roles"),
        (LEAST | {"extraEnv": [{"name": "PGPASSWORD", "value": 5349}]}, "extraEnv"),
        (MOST | {"probes": "grpc"}, "cannot use TLS"),
    ],
)
def test_unsafe_or_mistyped_values_are_refused(cluster, values, complaint):
    done = cluster.attempt("helm", "template", CHART, "--values=-", input=json.dumps(values))
    assert done.returncode != 0
    assert complaint in done.stderr
