"""No test can lead dlo to a cloud's metadata address. Nothing here starts a process."""

import pytest

from harness.process import environment


def test_no_aws_variable_is_inherited(monkeypatch):
    monkeypatch.setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", "http://127.0.0.1:1/")
    assert not [name for name in environment() if name.startswith("AWS_")]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("RELATIVE_URI", "/v2/credentials"),
        ("FULL_URI", "http://agent.example/"),
        ("FULL_URI", "http://127.0.0.1:1@agent.example/"),
    ],
)
def test_a_container_agent_must_be_on_loopback(name, value):
    with pytest.raises(ValueError, match="only a container agent at"):
        environment({f"AWS_CONTAINER_CREDENTIALS_{name}": value})
