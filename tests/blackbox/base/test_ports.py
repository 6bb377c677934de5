"""The ports that tests get can be listened on."""

import socket

import pytest

from harness.ports import free_port

pytestmark = pytest.mark.quick


def test_a_free_port_can_be_bound_while_a_forked_child_still_holds_the_probe(monkeypatch):
    inherited = []

    class Inherited(socket.socket):
        def bind(self, address):
            super().bind(address)
            inherited.append(self.dup())

    with monkeypatch.context() as patch:
        patch.setattr(socket, "socket", Inherited)
        port = free_port()

    with inherited[-1], socket.create_server(("127.0.0.1", port)) as server:
        assert server.getsockname()[1] == port
