"""--default-token, with which the service is closed although its configuration sets nothing."""

import pytest
from operating import SECRET, failure, reload, token, write
from web import connect, fetch

OTHER = "another-secret-altogether"


@pytest.fixture
def secret(tmp_path):
    return write(tmp_path / "admin.token", SECRET)


@pytest.fixture
def unix(tmp_path):
    return f"unix:{tmp_path}/s"


@pytest.fixture
def daemon(start, secret, unix):
    config = {"listen": ["127.0.0.1:0", unix], "http": "127.0.0.1:0"}
    return start("--default-token", secret, config=config, listen=None)


def test_tcp_and_http_need_it(daemon):
    for client in (daemon.connect(), connect(daemon)):
        assert client.refusal("scene.list").code == "unauthorized"
        client.call("hello", protocol=1, token=SECRET)
        assert client.call("stats")["scenes"] == 0
    assert fetch(daemon, "/metrics").status == 401


def test_a_unix_socket_does_not(daemon, unix):
    daemon.connect(unix).call("scene.register", scene="s")
    daemon.connect(unix).call("hello", protocol=1, token=SECRET)


def test_a_reload_takes_a_new_secret(daemon, secret, unix):
    local, remote = daemon.connect(unix), daemon.connect()
    remote.call("hello", protocol=1, token=SECRET)
    local.call("ping")
    write(secret, OTHER)
    assert "reloaded" in reload(daemon)
    assert remote.wait_for("error")["code"] == "unauthorized"
    local.call("stats")
    daemon.connect().call("hello", protocol=1, token=OTHER)


def test_configured_tokens_take_its_place_on_every_socket(daemon, unix, tmp_path):
    local = daemon.connect(unix)
    local.call("ping")
    write(daemon.config_path, {"tokens": [token(tmp_path, OTHER)]})
    assert "reloaded" in reload(daemon)
    assert local.wait_for("error")["code"] == "unauthorized"
    assert daemon.connect().refusal("hello", protocol=1, token=SECRET).code == "unauthorized"

    write(daemon.config_path, {})
    assert 'has lost "tokens"' in reload(daemon)
    assert daemon.connect(unix).refusal("scene.list").code == "unauthorized"


def test_lodd_does_not_start_without_the_file(tmp_path):
    log = failure("--check", "--default-token", tmp_path / "absent")
    assert "--default-token" in log and "does not exist" in log


def test_it_is_not_enough_beyond_loopback(secret, tmp_path):
    config = write(tmp_path / "c.yaml", {"listen": "0.0.0.0:0", "tls_proxy": True})
    assert 'needs "tokens"' in failure("--check", "--default-token", secret, "--config", config)
