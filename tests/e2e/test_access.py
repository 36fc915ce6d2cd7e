"""Tokens and TLS, as clients meet them."""

import json
import secrets
import ssl
import time
from pathlib import Path

import msgpack
import pytest
from harness import Refused, wait_until
from operating import failure, lodd
from secure import certify, connect_tls, reloads
from stored import files_in, read_scenes, root

ROLES = ("viewer", "publisher", "admin")
TOKENS = {role: {"role": role} for role in ROLES} | {
    "local": {"role": "admin", "scenes": ["city", "team/*"]}
}

# The least role for each method, and a call of it that succeeds. View 0 stands for an open one.
METHODS = {
    "ping": ("viewer", {}),
    "scene.list": ("viewer", {}),
    "scene.get": ("viewer", {"scene": "city"}),
    "scene.follow": ("viewer", {"scene": "city"}),
    "scene.evaluate": ("viewer", {"scene": "city", "camera": {"position": [0, 0, 0]}}),
    "view.open": ("viewer", {"scene": "city"}),
    "view.camera": ("viewer", {"view": 0, "position": [0, 0, 0]}),
    "view.set": ("viewer", {"view": 0, "blend": True}),
    "view.override": ("viewer", {"view": 0, "overrides": {"/": {"mode": "noLOD"}}}),
    "view.explain": ("viewer", {"view": 0, "root": "/a"}),
    "view.close": ("viewer", {"view": 0}),
    "scene.register": ("publisher", {"scene": "city", "roots": [root("/b")]}),
    "scene.move": ("publisher", {"scene": "city", "roots": ["/a"], "positions": [1, 2, 3]}),
    "scene.replace": ("publisher", {"scene": "city", "from": "vault"}),
    "scene.drop": ("publisher", {"scene": "city"}),
    "stats": ("admin", {}),
    "client.list": ("admin", {}),
    "backup.read": ("admin", {"scene": "city"}),
    "backup.restore": ("admin", {"scenes": [{"scene": "city", "from": "vault"}]}),
}


class Site:
    """A daemon with TOKENS, and the scenes "city" and "vault"."""

    def __init__(self, start, directory, **config):
        self.directory = directory
        self.secrets = {}
        for name in TOKENS:
            self.rotate(name)
        tokens = [
            {"name": name, "file": f"{name}.token", **token} for name, token in TOKENS.items()
        ]
        self.config = {"tokens": tokens, "log_level": "debug", **config}
        self.daemon = start(config=self.config, state_dir=directory / "state")
        self.admin = self.connect("admin")
        for scene in ("city", "vault"):
            self.admin.call("scene.register", scene=scene, roots=[root("/a")])

    def rotate(self, name):
        self.secrets[name] = secrets.token_urlsafe(32)
        (self.directory / f"{name}.token").write_text(self.secrets[name] + "\n")

    def connect(self, name):
        client = self.daemon.connect()
        client.call("hello", protocol=1, token=self.secrets[name])
        return client

    def reload(self):
        self.daemon.config_path.write_text(json.dumps(self.config))
        return reloads(self.daemon)


@pytest.fixture
def site(start, tmp_path):
    return Site(start, tmp_path)


def code_of(client, method, params):
    try:
        client.call(method, **params)
    except Refused as refused:
        return refused.code
    return None


def last_error(client):
    """The code of the `error` with which the daemon closes the connection."""
    client.read_to_end()
    return client.take("error")[-1]["code"]


@pytest.mark.parametrize("role", ROLES)
def test_a_role_may_do_its_own_work_and_no_more(site, role):
    for method, (least, params) in METHODS.items():
        for scene in ("city", "vault"):
            site.admin.call("scene.register", scene=scene, roots=[root("/a")])
        before = read_scenes(site.admin)
        client = site.connect(role)
        if "view" in params:
            params = params | {"view": client.open_view("city")}
            client.look(params["view"], [0, 0, 0])
        if ROLES.index(role) >= ROLES.index(least):
            assert code_of(client, method, params) is None, method
            continue
        assert code_of(client, method, params) == "forbidden", method
        client.notify(method, **params)
        assert client.wait_for("error")["code"] == "forbidden", method
        assert read_scenes(site.admin) == before


def test_nothing_is_done_before_a_valid_hello(site):
    before = read_scenes(site.admin)
    secret = site.secrets["admin"]
    client = site.daemon.connect()
    for token in (None, "", "admin", secret[:-1], secret + "x", secret.swapcase()):
        assert client.refusal("hello", protocol=1, token=token).code == "unauthorized"
    others = [("view.watch", {"name": "x"}), ("view.resume", {"resume": "x"})]
    for method, params in [(method, params) for method, (_, params) in METHODS.items()] + others:
        assert code_of(client, method, params) == "unauthorized", method
    assert read_scenes(site.admin) == before
    client.call("hello", protocol=1, token=secret)
    client.call("ping")


@pytest.mark.parametrize("scene", ["vault", "absent", "city2", "team"])
def test_other_scenes_are_forbidden_whether_or_not_they_exist(site, scene):
    before = read_scenes(site.admin)
    client = site.connect("local")
    for method, (_, params) in METHODS.items():
        if "scene" in params:
            params = params | {"scene": scene} | ({"from": "city"} if "from" in params else {})
            assert code_of(client, method, params) == "forbidden", method
    assert code_of(client, "scene.replace", {"scene": "city", "from": scene}) == "forbidden"
    assert [each["scene"] for each in client.call("scene.list")] == ["city"]
    assert read_scenes(site.admin) == before


def test_views_of_other_scenes_are_forbidden(site):
    opened = site.admin.call("view.open", scene="vault", name="guard")
    client = site.connect("local")
    assert client.refusal("view.watch", name="guard").code == "not_found"
    assert client.refusal("view.resume", resume=opened["resume"]).code == "forbidden"
    assert site.admin.look(opened["view"], [0, 0, 0]) == {"/a": 0}


def test_a_token_can_neither_take_nor_probe_the_names_in_other_scenes(site):
    guard = site.connect("admin")
    secret = guard.call("view.open", scene="vault", name="guard")["resume"]
    guard.close()
    wait_until(lambda: site.admin.call("stats")["lost_views"] == 1)
    local = site.connect("local")
    taken, free = (local.refusal("view.watch", name=name) for name in ("guard", "clerk"))
    assert (taken.code, taken.message) == (free.code, free.message.replace("clerk", "guard"))
    for name in ("guard", "clerk"):
        local.open_view("city", name=name)

    assert site.admin.call("view.resume", resume=secret)["scene"] == "vault"
    site.admin.open_view("vault", name="clerk")
    assert local.call("view.watch", name="guard")["scene"] == "city"
    assert site.admin.refusal("view.watch", name="guard").code == "conflict"
    for scene in ("city", "vault"):
        assert site.admin.call("view.watch", name="guard", scene=scene)["scene"] == scene
    assert (
        site.connect("viewer").refusal("view.open", scene="city", name="guard").code == "conflict"
    )


def test_a_token_may_stage_its_own_scenes(site):
    client = site.connect("local")
    for scene in ("city", "team/red"):
        client.call("scene.register", scene=f"{scene}~1", keep="connection", roots=[root("/b")])
        assert client.call("scene.replace", scene=scene, **{"from": f"{scene}~1"})["roots"] == 1


def test_a_stranger_gets_a_few_bytes_and_a_few_seconds(start, tmp_path):
    site = Site(start, tmp_path, limits={"hello_ms": 1000})
    silent, wordy, guessing = (site.daemon.connect() for _ in range(3))
    began = time.monotonic()
    wordy.send(wordy.request("hello", protocol=1, token="x" * 5000))
    assert last_error(wordy) == "limit"
    guessing.send(b"".join(guessing.request("hello", protocol=1, token="x") for _ in range(1000)))
    assert last_error(guessing) == "limit"
    assert last_error(silent) == "unauthorized"
    assert time.monotonic() - began > 0.5
    site.admin.call("scene.register", scene="city", meta={"long": "x" * 10000})


def test_a_reload_revokes_narrows_and_demotes(site):
    revoked, narrowed, demoted = map(site.connect, ("viewer", "local", "publisher"))
    narrowed.open_view("city")
    old_secret = site.secrets["viewer"]
    site.rotate("viewer")
    tokens = {token["name"]: token for token in site.config["tokens"]}
    tokens["local"]["scenes"] = ["team/*"]
    tokens["publisher"]["role"] = "viewer"
    assert site.reload()

    assert last_error(revoked) == "unauthorized"
    assert last_error(narrowed) == "forbidden"
    assert demoted.refusal("scene.drop", scene="city").code == "forbidden"
    stranger = site.daemon.connect()
    assert stranger.refusal("hello", protocol=1, token=old_secret).code == "unauthorized"
    site.connect("viewer").call("ping")
    site.admin.call("stats")


def test_a_bad_token_file_leaves_the_old_tokens(site):
    (site.directory / "viewer.token").write_text("")
    assert not site.reload()
    assert "tokens[0].file" in site.daemon.log
    site.connect("viewer").call("ping")
    assert site.daemon.connect().refusal("ping").code == "unauthorized"


def test_secrets_are_in_no_log_listing_reply_or_store(site):
    secret = site.secrets["admin"]
    resume = site.admin.call("view.open", scene="city")["resume"]
    client = site.daemon.connect()
    said = [
        client.refusal("hello", **params).message
        for params in (
            {"protocol": 1, "token": secret + "x"},
            {"protocol": 2, "token": secret},
            {"protocol": 1, "token": [secret]},
            {"protocol": 1, "tokn": secret},
        )
    ]
    client.send(msgpack.packb({"token": secret}))
    said += [str(client.read_to_end()), str(site.admin.call("stats"))]
    site.connect("viewer").call("view.resume", resume=resume)

    (site.directory / "viewer.token").write_text(f"{secret}\n{secret}\n")
    assert not site.reload()
    site.config["tokens"][0]["file"] = secret
    assert not site.reload()
    site.config["tokens"][0]["secret"] = secret
    assert not site.reload()

    said.append(Path(f"/proc/{site.daemon.process.pid}/cmdline").read_text())
    site.daemon.stop()
    said += [site.daemon.log, str(files_in(site.directory / "state"))]
    for hidden in (*site.secrets.values(), resume):
        assert not [text for text in said if hidden[:12] in text]


@pytest.fixture
def tls(tmp_path):
    return certify(tmp_path, "first")


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_tls_carries_long_messages_both_ways(start, tls, version):
    client = connect_tls(start(config={"tls": tls}), tls, version)
    paths = [f"/{'x' * 200}{n}" for n in range(10000)]
    client.call("scene.register", scene="s", roots=[root(path) for path in paths])
    assert client.look(client.open_view("s"), [0, 0, 0]) == dict.fromkeys(paths, 0)


def test_a_tls_listener_closes_on_plain_requests(start, tls):
    daemon = start(config={"tls": tls})
    plain = daemon.connect()
    with pytest.raises(ConnectionError):
        plain.call("scene.register", scene="s")
    assert connect_tls(daemon, tls).call("scene.list") == []


def test_an_unfinished_handshake_runs_out_of_time(start, tmp_path, tls):
    (tmp_path / "token").write_text(secrets.token_hex(16))
    tokens = [{"name": "a", "role": "viewer", "file": "token"}]
    daemon = start(config={"tls": tls, "tokens": tokens, "limits": {"hello_ms": 200}})
    client = daemon.connect()
    client.send(b"\x16\x03\x01\x02\x00\x01")
    assert client.read_to_end() == []


def test_a_reload_takes_a_new_certificate_but_not_a_bad_one(start, tmp_path, tls):
    served = {name: str(tmp_path / f"served.{name}") for name in tls}

    def install(source, *names):
        for name in names:
            Path(served[name]).write_bytes(Path(source[name]).read_bytes())

    install(tls, "certificate", "key")
    daemon = start(config={"tls": served})
    early = connect_tls(daemon, tls)
    renewed = certify(tmp_path, "second")
    install(renewed, "certificate")
    assert not reloads(daemon)
    connect_tls(daemon, tls).call("ping")

    install(renewed, "key")
    assert reloads(daemon)
    connect_tls(daemon, renewed).call("ping")
    with pytest.raises(ssl.SSLCertVerificationError):
        connect_tls(daemon, tls)
    early.call("ping")


def test_secrets_may_be_systemd_credentials(start, tmp_path, tls):
    secret = secrets.token_hex(16)
    (tmp_path / "game").write_text(secret)
    config = {
        "tokens": [{"name": "game", "role": "viewer", "credential": "game"}],
        "tls": {"certificate_credential": "first.crt", "key_credential": "first.key"},
    }
    daemon = start(config=config, env={"CREDENTIALS_DIRECTORY": str(tmp_path)})
    connect_tls(daemon, tls).call("hello", protocol=1, token=secret)
    assert "LoadCredential" in failure("--config", daemon.config_path, "--check", env={})


@pytest.mark.parametrize(
    ("given", "is_safe"),
    [
        ((), False),
        (("tokens",), False),
        (("tls",), False),
        (("tls_proxy",), False),
        (("tokens", "tls"), True),
        (("tokens", "tls_proxy"), True),
    ],
)
def test_beyond_loopback_needs_tokens_and_tls(tmp_path, tls, given, is_safe):
    (tmp_path / "token").write_text(secrets.token_hex(16))
    settings = {
        "tokens": [{"name": "a", "role": "viewer", "file": "token"}],
        "tls": tls,
        "tls_proxy": True,
    }
    config = tmp_path / "lodd.yaml"
    config.write_text(json.dumps({name: settings[name] for name in given}))
    result = lodd("--check", "--config", config, "--listen", "0.0.0.0:0")
    assert result.returncode == (0 if is_safe else 1), result.stderr
