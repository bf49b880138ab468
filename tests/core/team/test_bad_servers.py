"""Every server here is a loopback port that the test itself has bound."""

import re
import select
import socket
import socketserver
import ssl
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from hypothesis import given
from hypothesis import strategies as st

from afterwit import BadInput, Memory
from afterwit.api.team import ServerOffline, ServerRefused
from afterwit.team import connection
from afterwit.team.address import Address, parse_address
from afterwit.team.invite import Invite, parse_invite
from tests.support.falkor import BareServer
from tests.support.teams import shared_lesson


@contextmanager
def listening(handle):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), lambda s, *_: handle(s)) as listener:
        listener.daemon_threads = True
        threading.Thread(target=listener.serve_forever, args=(0.01,)).start()
        try:
            yield listener.server_address[1]
        finally:
            listener.shutdown()


def refusal(memory, url, error_type, **options):
    with pytest.raises(error_type) as raised:
        memory.team.create("Platform", url, **options)
    assert memory.team.status() is None
    assert "hunter2" not in str(raised.value)
    return str(raised.value)


def test_a_wrong_or_missing_password(server, memory):
    wrong = refusal(memory, f"redis://:hunter2@127.0.0.1:{server.port}", ServerRefused)
    assert "did not accept the password" in wrong
    assert "needs a password" in refusal(memory, f"redis://127.0.0.1:{server.port}", ServerRefused)


def test_an_unreachable_server(memory):
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        url = f"redis://:hunter2@127.0.0.1:{bound.getsockname()[1]}"
        assert "Cannot reach" in refusal(memory, url, ServerOffline)


def test_a_silent_server(memory, monkeypatch):
    monkeypatch.setattr(connection, "GREETING_SECONDS", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"redis://:hunter2@127.0.0.1:{silent.getsockname()[1]}"
        assert "did not answer" in refusal(memory, url, ServerOffline)


@pytest.mark.parametrize("answer", [b"HTTP/1.1 400 Bad Request\r\n\r\n", b"$x\r\n", b":7\r\n"])
def test_a_server_of_another_kind(memory, answer):
    def reply(client):
        with suppress(OSError):
            while client.recv(4096):
                client.sendall(answer)

    with listening(reply) as port:
        assert "not FalkorDB" in refusal(memory, f"redis://127.0.0.1:{port}", ServerRefused)


@pytest.mark.parametrize("answer", [b"-Max pending queries exceeded\r\n", b"-Query timed out\r\n"])
def test_a_busy_server_counts_as_offline_since_waiting_cures_it(memory, answer):
    def refuse(client):
        while client.recv(1 << 16):
            client.sendall(answer)

    with listening(refuse) as port:
        assert "too busy" in refusal(memory, f"redis://127.0.0.1:{port}", ServerOffline)


def test_a_plain_redis(memory, tmp_path):
    with BareServer(tmp_path / "plain", "", graphs=False) as plain:
        assert "plain Redis" in refusal(memory, f"redis://127.0.0.1:{plain.port}", ServerRefused)


def test_a_newer_format_on_the_server_is_left_alone(crew, server):
    server.query(crew.log, "MATCH (l:Log) SET l.format = 2")
    shared_lesson(crew.lead)
    with pytest.raises(ServerRefused, match=r"newer format.*Update Afterwit"):
        crew.lead.team.sync()
    assert crew.lead.team.status().state == "refused"
    assert "newer format" in crew.lead.team.health()[0].problem
    assert server.query(crew.log, "MATCH (l:Log) RETURN l.format, l.last") == [[2, 1]]


def test_local_work_goes_on_while_a_sync_waits_for_the_server(crew):
    lead, asked, release = crew.lead, threading.Event(), threading.Event()

    def stall(_):
        asked.set()
        release.wait()

    def sync():
        with suppress(ServerOffline):
            lead.team.sync()

    with listening(stall) as port:
        lead.team._link.attach(crew.status.id, Address("127.0.0.1", port))
        waiting = threading.Thread(target=sync)
        waiting.start()
        asked.wait()
        shared_lesson(lead)
        assert lead.team.status().unsent == 1
        release.set()
        waiting.join()


def test_health_names_a_server_that_is_not_durable(crew, server):
    assert crew.lead.team.health() == []
    with server.database() as database:
        database.connection.config_set("appendfsync", "everysec")
        concerns = crew.lead.team.health()
        database.connection.config_set("appendfsync", "always")
    assert ["--appendfsync always" in concern.fix for concern in concerns] == [True]


@pytest.fixture
def certificate(tmp_path):
    """A key and its self-signed certificate for 127.0.0.1, in one file."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=test")
    day = timedelta(days=1)
    signed = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False
        )
        .sign(key, hashes.SHA256())
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    path = tmp_path / "server.pem"
    path.write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain) + signed.public_bytes(pem)
    )
    return path


@pytest.fixture
def tls_url(server, certificate):
    """The bundled server is built without TLS, so a proxy ends TLS in front of it."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)

    def relay(client):
        with (
            suppress(OSError),
            context.wrap_socket(client, server_side=True) as outer,
            socket.create_connection(("127.0.0.1", server.port)) as inner,
        ):
            while data := (source := select.select([outer, inner], [], [])[0][0]).recv(1 << 16):
                (inner if source is outer else outer).sendall(data)

    with listening(relay) as port:
        yield re.sub(r"redis(.*):\d+", rf"rediss\1:{port}", server.url)


def test_tls_with_a_private_issuer_that_the_invite_carries(memory, tls_url, certificate, tmp_path):
    assert "not trusted" in refusal(memory, tls_url, ServerRefused)
    other_name = tls_url.replace("127.0.0.1", "localhost")
    assert "mismatch" in refusal(memory, other_name, ServerRefused, certificate=certificate)
    assert "rediss://" in refusal(memory, tls_url.replace("rediss", "redis"), ServerOffline)
    memory.team.create("Platform", tls_url, certificate=certificate)
    memory.team.connect(tls_url)
    assert "PRIVATE KEY" not in parse_invite(memory.team.invite()).server.authority
    with Memory(tmp_path / "newcomer") as newcomer:
        newcomer.team.join(memory.team.invite())
        assert newcomer.team.status().name == "Platform"


def test_tls_to_a_server_without_it(memory, server, monkeypatch):
    monkeypatch.setattr(connection, "GREETING_SECONDS", 0.5)
    message = refusal(memory, server.url.replace("redis", "rediss"), (ServerOffline, ServerRefused))
    assert "redis://" in message


@pytest.mark.parametrize(
    "url",
    [
        "",
        "localhost:6379",
        "http://:hunter2@host",
        "redis://:hunter2@host:port",
        "redis://:hunter2@host:99999",
        "redis://:hunter2/x@host",
        "redis://host/3",
        "redis://host?db=3",
        "rediss://host#sha256=abc",
        "redis://[::1",
        "redis://a..b",
        "redis://:\udcff@host",
        "redis://ho\0st",
    ],
)
def test_a_malformed_url_is_explained_without_its_password(url):
    with pytest.raises(BadInput, match="redis://:PASSWORD@HOST:PORT") as raised:
        parse_address(url)
    assert "hunter2" not in str(raised.value)


@given(st.text(min_size=1), st.sampled_from(["example.com", "::1"]), st.booleans())
def test_any_password_survives_the_url_and_a_wrapped_invite(password, host, tls):
    address = Address(host, 7000, tls, "team", password, "", "ab" * 32 * tls, password)
    assert parse_address(address.url()) == address
    code = Invite("ab" * 16, address).code()
    assert parse_invite(f" '{code[:30]}\r\n{code[30:]}'\n").server == address


def test_an_invite_that_is_cut_or_mistyped_anywhere_never_leads_elsewhere():
    invite = Invite("ab" * 16, Address("example.com", password="hunter2"))
    code = invite.code()
    for at in range(len(code)):
        with pytest.raises(BadInput, match="invite"):
            parse_invite(code[:at])
        with suppress(BadInput):
            assert parse_invite(f"{code[:at]}A{code[at + 1 :]}") == invite
    with pytest.raises(BadInput, match="newer Afterwit"):
        parse_invite(code.replace("-2-", "-4-", 1))
    with pytest.raises(BadInput, match="damaged"):
        parse_invite(Invite("\0", invite.server).code())
