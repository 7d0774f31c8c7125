import ipaddress
import socket

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def loopback_only(request, monkeypatch):
    """Only extended tests may download, and nothing may reach a real GitHub or provider."""
    if request.node.get_closest_marker("extended"):
        return
    connect = socket.socket.connect

    def guarded(self, address):
        if self.family != socket.AF_UNIX and not ipaddress.ip_address(address[0]).is_loopback:
            raise AssertionError(f"a test tried to reach {address}")
        return connect(self, address)

    monkeypatch.setattr(socket.socket, "connect", guarded)


def pytest_itemcollected(item):
    if item.path.parent.name in ("scenarios", "operation"):
        item.add_marker(pytest.mark.on_servers)
