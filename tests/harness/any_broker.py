"""Each broker in turn, through its adapter in tests/contract."""

import importlib
import pkgutil

import pytest

import contract


@pytest.fixture(params=[module.name for module in pkgutil.iter_modules(contract.__path__)])
def broker(request: pytest.FixtureRequest, unique_name: str) -> contract.Broker:
    adapter = importlib.import_module(f"contract.{request.param}").Adapter
    return adapter(request, unique_name)
