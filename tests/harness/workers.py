"""Decides which tests share a worker of `pytest --dist loadgroup`, and which start first.

Each worker starts its own servers. So all tests that need one of the costly brokers form a
group, which one worker runs. The other tests of a file form a group, and share its fixtures.
"""

from collections.abc import Iterator

import pytest

# The group of each fixture that runs such a broker.
BROKERS = {
    "kafka": "kafka",
    "activemq5": "activemq",
    "activemq6": "activemq",
    "artemis": "activemq",
    "pulsar": "pulsar",
    "rabbitmq4": "rabbitmq4",
    "managed_rabbitmq": "management",
}
# The fixture that each adapter in tests/contract asks for.
ADAPTERS = {"kafka": "kafka", "activemq": "activemq5", "pulsar": "pulsar", "rabbitmq": "rabbitmq4"}


def _broker_group(test: pytest.Function) -> str | None:
    parameters = test.callspec.params if hasattr(test, "callspec") else {}
    # A parameter may name a fixture that the test asks for only when it runs.
    names = [*test.fixturenames, *parameters.values(), ADAPTERS.get(str(parameters.get("broker")))]
    for fixture, group in BROKERS.items():
        file_starts_its_own = hasattr(test.module, fixture)
        if fixture in names and not file_starts_its_own:
            return group
    return None


def _start_order(test: pytest.Function) -> tuple[object, ...]:
    """The longest groups start first, so that no worker is left alone with one at the end."""
    group = _broker_group(test)
    is_slow = any(mark.name == "slow" for mark in test.getparent(pytest.Module).own_markers)
    return (group is None, group, group is None and not is_slow, test.path)


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(
    config: pytest.Config, items: list[pytest.Function]
) -> Iterator[None]:
    if not config.getoption("loadgroup", False):
        return (yield)
    for test in items:
        file = f"{test.path.parent.name}.{test.path.stem.removeprefix('test_')}"
        test.add_marker(pytest.mark.xdist_group(_broker_group(test) or file))
    yield
    items.sort(key=_start_order)
