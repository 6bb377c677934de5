"""The page at /metrics, as Prometheus's own Python client parses it."""

from prometheus_client.parser import text_string_to_metric_families

from harness.server import Dlo
from harness.web import fetch


def series(dlo: Dlo, name: str, **labels: str) -> list[float]:
    """The value of each series of that name that has these labels."""
    families = text_string_to_metric_families(fetch(dlo, "/metrics").body.decode())
    return [
        sample.value
        for family in families
        for sample in family.samples
        if sample.name == name and labels.items() <= sample.labels.items()
    ]
