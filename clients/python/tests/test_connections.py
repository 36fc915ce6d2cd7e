"""Transports, tokens and endings, for both forms of the client."""

import asyncio
import signal
import socket
import ssl

import pytest
import trustme
from harness import CHECKOUT

import lodd
from lodd.usd import cli
from rows import at, row

SECRET = "a-secret-of-enough-bytes"


def blocking_session(address, **options):
    with lodd.connect(address, **options) as client:
        client.publish("row", row(20_000))
        return len(client.open_view("row").camera(at(0)))


def async_session(address, **options):
    async def session():
        async with await lodd.connect_async(address, **options) as client:
            await client.publish("row", row(20_000))
            return len(await (await client.open_view("row")).camera(at(0)))

    return asyncio.run(session())


@pytest.fixture(params=[blocking_session, async_session])
def session(request):
    return request.param


@pytest.fixture
def tokens(tmp_path):
    (tmp_path / "token").write_text(SECRET)
    (tmp_path / "token").chmod(0o600)
    return [{"name": "test", "role": "publisher", "file": tmp_path / "token", "scenes": ["row"]}]


def secure_daemon(start, folder, host, **settings):
    """A daemon with a certificate for `host`, and a context that trusts its authority."""
    authority = trustme.CA()
    authority.issue_cert(host).private_key_and_cert_chain_pem.write_to_path(pem := folder / "pem")
    pem.chmod(0o600)
    authority.cert_pem.write_to_path(folder / "ca.pem")
    context = ssl.create_default_context(cafile=folder / "ca.pem")
    return start(tls={"certificate": pem, "key": pem}, **settings), context


def test_a_unix_socket(session, start, tmp_path):
    assert session(start(listen=f"unix:{tmp_path}/s").address) == 20_000


def test_tls_with_a_token_for_one_scene(session, start, tmp_path, tokens):
    daemon, context = secure_daemon(start, tmp_path, "127.0.0.1", tokens=tokens)
    assert session(daemon.address, tls=context, token=SECRET) == 20_000


def test_lodd_usd_finds_a_secure_daemon_by_the_environment(start, tmp_path, tokens, monkeypatch):
    daemon, _ = secure_daemon(start, tmp_path, "127.0.0.1", tokens=tokens)
    monkeypatch.setenv("LODD_ADDRESS", f"tls://{daemon.address}")
    monkeypatch.setenv("LODD_TOKEN", SECRET)
    command = ["publish", str(CHECKOUT / "clients/python/examples/street.usda"), "--scene", "row"]
    assert cli.run(command) == 1
    monkeypatch.setenv("LODD_CA_FILE", str(tmp_path / "ca.pem"))
    assert cli.run(command) == 0


def test_tls_verifies_the_authority_and_the_host(session, start, tmp_path):
    daemon, context = secure_daemon(start, tmp_path, "elsewhere.example")
    with pytest.raises(lodd.ConnectionLost, match="unable to get local issuer"):
        session(f"tls://{daemon.address}")
    with pytest.raises(lodd.ConnectionLost, match="mismatch"):
        session(daemon.address, tls=context)


@pytest.mark.parametrize("token", [None, "not-the-secret-at-all"])
def test_a_wrong_token(session, start, tokens, token):
    with pytest.raises(lodd.RequestError) as refused:
        session(start(tokens=tokens).address, token=token)
    assert refused.value.code == "unauthorized"


def test_nobody_listening(session):
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{bound.getsockname()[1]}"
        with pytest.raises(lodd.ConnectionLost, match=f"cannot connect to {address}"):
            session(address)


def test_a_shutdown_ends_waiting_and_later_calls(daemon, client):
    client.publish("row", row(1))
    with client.open_view("row") as view:
        daemon.stop()
        with pytest.raises(lodd.ConnectionLost, match="shut down"):
            list(view.changes())
        with pytest.raises(lodd.ConnectionLost, match="shut down"):
            client.ping()


def test_a_timeout_leaves_the_client_usable_and_no_view_behind(daemon):
    with lodd.connect(daemon.address) as client:
        client.publish("row", row(1))
        client._link._timeout, patience = 0.05, client._link._timeout
        daemon.process.send_signal(signal.SIGSTOP)
        try:
            with pytest.raises(TimeoutError):
                client.open_view("row")
        finally:
            daemon.process.send_signal(signal.SIGCONT)
        client._link._timeout = patience
        client.ping()
        assert client.scenes()[0]["views"] == 0
