"""Only listed hosts can be reached. Every address here is a server that the test starts."""

import socket
import socketserver
import tempfile
import threading
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot import settings
from bot.adapters.sandbox import SandboxSettings, SetupFailed, proxy
from bot.adapters.sandbox.bridge import Bridge
from bot.core.errors import BadInput
from tests.sandbox.site import get, serving, sh


def ask(gate, request):
    bridge = Bridge(gate.ports())
    ours, theirs = socket.socketpair()
    bridge.serve(theirs, proxy.PORT)
    with ours, ours.makefile("rb") as reply:
        ours.sendall(request)
        ours.shutdown(socket.SHUT_WR)
        return reply.read()


def test_an_agent_reaches_the_listed_registry_and_a_gate_reaches_nothing(new_site):
    with serving("package") as registry, serving("private") as other:
        listed, unlisted = f"http://{registry.host}/", f"http://{other.host}/"
        with new_site(sandbox_hosts=[registry.host]).open() as workspace:
            both_ways = f"{get(listed, '$https_proxy')} && {get(listed)}"
            assert sh(workspace, both_ways, registries=True).split() == ["package"] * 2
            done = workspace.run(get(unlisted, "$http_proxy"), seconds=20, registries=True)
            gate = workspace.run(f"{get(listed)}; {get(listed, proxy.ENV['http_proxy'])}", seconds=20)
    assert done.refused_hosts == [other.host]
    assert f"{other.host} is not on the operator's list" in done.output
    assert gate.output.count("Connection refused") == 2
    assert (len(registry.requests), other.requests) == (2, [])


def test_a_failed_set_up_names_the_refused_host(new_site):
    with serving("private") as other, pytest.raises(SetupFailed) as caught:
        install = f"pip install --retries 0 --proxy $http_proxy -i http://{other.host}/ anything"
        with new_site(sandbox_hosts=["none"]).open(f"no_proxy= NO_PROXY= {install}"):
            pass
    assert f"Refused, as not in MAB_SANDBOX_HOSTS: {other.host}." in str(caught.value)
    assert other.requests == []


def test_a_service_is_reached_on_its_port(site):
    class Shout(socketserver.StreamRequestHandler):
        def handle(self):
            self.wfile.write(self.rfile.read().upper())

    client = """python3 -ISc 'import socket
for _ in range(3):
    s = socket.create_connection(("127.0.0.1", 4000)); s.sendall(b"a" * 999999); s.shutdown(1)
    print(s.makefile().read().count("A"))'"""
    with tempfile.TemporaryDirectory() as folder, site.open() as workspace:
        path = Path(folder, "socket")
        with socketserver.UnixStreamServer(str(path), Shout) as server:
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            assert sh(workspace, client, services={4000: path}).split() == ["999999"] * 3
            server.shutdown()


def test_mirror_and_certificate_settings_pass_through(new_site, tmp_path, monkeypatch):
    (tmp_path / "ca.pem").write_text("certificate")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    monkeypatch.setenv("PIP_INDEX_URL", "it's $(text)")
    with new_site(sandbox_env=["PIP_INDEX_URL"]).open() as workspace:
        assert sh(workspace, 'cat $SSL_CERT_FILE; echo " $PIP_INDEX_URL"') == "certificate it's $(text)"


def test_a_tunnel_leads_to_a_listed_host_only():
    with serving("package") as registry, serving("private") as other:
        gate = proxy.Proxy([registry.host])
        tunnel = "CONNECT {} HTTP/1.1\r\n\r\nGET /a HTTP/1.0\r\n\r\n"
        assert ask(gate, tunnel.format(registry.host).encode()).endswith(b"package")
        for target in (other.host, f"{registry.host}@{other.host}"):
            assert ask(gate, tunnel.format(target).encode()).startswith(b"HTTP/1.1 403")
        ask(gate, f"GET http://{registry.host}/b?c HTTP/1.1\r\nHOST: {other.host}\r\n\r\n".encode())
    assert (registry.requests, other.requests) == ([("/a", None), ("/b?c", registry.host)], [])


def test_a_name_under_a_wildcard_may_not_lead_to_the_hosts_own_network(monkeypatch):
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest, **more: resolve("127.0.0.1", *rest, **more))
    with serving("private") as server:
        name = f"a.example.test:{server.server_port}"
        request = f"GET http://{name}/ HTTP/1.1\r\n\r\n".encode()
        assert ask(proxy.Proxy([name.replace("a", "*", 1)]), request).startswith(b"HTTP/1.1 403")
        assert ask(proxy.Proxy([name]), request).endswith(b"private")


@pytest.mark.parametrize(
    ("host", "port", "expected"),
    [
        ("a.test", 443, True),
        ("a.test", 22, False),
        ("x.a.test", 443, False),
        ("a.test.x.test", 443, False),
        ("x.y.b.test", 80, True),
        ("xb.test", 443, False),
        ("c.test", 8443, True),
        ("c.test", 443, False),
    ],
)
def test_what_the_list_allows(host, port, expected):
    assert bool(proxy.listed(["a.test", "*.b.test", "c.test:8443"], host, port)) is expected


@given(st.ip_addresses(network="10.0.0.0/8") | st.ip_addresses(network="127.0.0.0/8"))
def test_a_private_address_is_private_in_every_spelling(address):
    assert not any(proxy.is_public(f"{prefix}{address}") for prefix in ("", "::ffff:", "64:ff9b::"))


@given(st.binary() | st.text("a.:/[]@ \r\n0").map(lambda text: f"GET http://{text} HTTP/1.1".encode()))
def test_with_an_empty_list_any_request_gets_a_refusal(request_line):
    assert ask(proxy.Proxy([]), request_line + b"\r\n\r\n")[:12] in (b"HTTP/1.1 400", b"HTTP/1.1 403")


def test_the_operators_list_is_read_or_refused_by_name(tmp_path, monkeypatch):
    monkeypatch.setenv("MAB_DATA_DIR", str(tmp_path))
    monkeypatch.setenv("MAB_SANDBOX_HOSTS", " Defaults, Mirror.test:8443,")
    assert {"pypi.org", "mirror.test:8443"} < set(settings.load(SandboxSettings).allowlist)
    for wrong in ("https://mirror.test", "*", "mirror.test:99999", "[:::]"):
        monkeypatch.setenv("MAB_SANDBOX_HOSTS", wrong)
        with pytest.raises(BadInput, match="MAB_SANDBOX_HOSTS"):
            settings.load(SandboxSettings)
