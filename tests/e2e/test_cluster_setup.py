"""Configuring the database, and daemons that differ."""

import gzip

import editing
import pytest
import stored
from harness import wait_until
from operating import failure, lodd, write
from postgres import run
from shared import BAND, agree, readiness, root
from test_plugins import build

PASSWORD = "correct-horse-battery-staple"


def test_daemons_with_other_limits_keep_the_same_scenes_and_say_so(cluster):
    wide = cluster.join().connect()
    daemon = cluster.join(config={"limits": {"roots": 2}, "database_timeout_ms": 2000})
    narrow = daemon.connect()
    wide.call("scene.register", scene="s", heuristics=BAND, roots=[root(n) for n in range(5)])
    wide.call("scene.register", scene="s", roots=[root(5)])
    assert narrow.refusal("scene.register", scene="s", roots=[root(6)]).code == "limit"
    assert len(agree([wide, narrow])["s"]["roots"]) == 6
    wait_until(lambda: "the daemons differ" in daemon.log)
    assert " roots=2 " in daemon.log
    stats = narrow.call("stats")
    assert (stats["database_daemons"], stats["database_differing_daemons"]) == (2, 1)


def test_a_daemon_with_other_types_of_heuristic_cannot_join(cluster, tmp_path):
    config = {"plugins": [build(tmp_path)]}
    daemon = cluster.join(config=config)
    assert "types [height], and this one has []" in failure("--database", cluster.url)
    cluster.join(config=config).stop()
    daemon.stop()
    cluster.join()


def test_a_database_of_each_format_opens(cluster, start, tmp_path):
    dump = cluster.server.directory / "dump.sql"
    dump.write_bytes(gzip.decompress((editing.DATA / "store/postgres-1.sql.gz").read_bytes()))
    run("psql", "-Xq", "-vON_ERROR_STOP=1", "-f", dump, cluster.url)
    cluster.sql("UPDATE lodd.daemons SET expires = now()")  # whatever this clock says
    fresh = start(state_dir=tmp_path / "state").connect()
    editing.make_fixture_calls(fresh)
    fresh.call("scene.register", scene="published", roots=[stored.root("/a"), stored.root("/b")])
    client = cluster.join(config={"database_timeout_ms": 500}).connect()
    wait_until(lambda: editing.contents(client) == editing.contents(fresh), "the owned root to go")
    assert client.call("scene.register", scene="published", roots=[stored.root("/c")])["roots"] == 3


def test_a_newer_format_is_left_alone(cluster):
    cluster.join().stop()
    cluster.sql("UPDATE lodd.state SET format = 99")
    assert "format 99, and was left as it is" in failure("--database", cluster.url)
    assert cluster.sql("SELECT count(*) FROM lodd.daemons") == "0"


def test_a_row_that_cannot_be_applied_is_never_passed_over(cluster):
    daemon = cluster.join()
    client = daemon.connect()
    for name in "s", "sound":
        client.call("scene.register", scene=name, heuristics=BAND, roots=[root(1)])
    cluster.sql(
        r"SELECT lodd.extend(s, revision + 1, '\x9181a17801') FROM lodd.scenes s WHERE name = 's'"
    )
    assert client.refusal("ping").code == "unavailable"
    assert readiness(daemon) == "A scene cannot be loaded; see the log.\n"
    assert 'cannot load the scene "s"' in daemon.log
    assert 'cannot load the scene "s"' in failure("--database", cluster.url)
    assert client.refusal("scene.register", scene="s", roots=[root(2)]).code == "unavailable"
    assert client.look(client.open_view("s"), [0, 0, 0]) == {1: 0}
    client.call("scene.register", scene="sound", roots=[root(2)])
    client.call("scene.drop", scene="s")
    assert readiness(daemon) == "ok\n"


def test_a_file_cannot_have_a_shared_scenes_name(cluster, tmp_path):
    cluster.join().connect().call("scene.register", scene="s")
    write(tmp_path / "s.yaml", {"roots": []})
    assert "a client has registered" in failure(
        "--database", cluster.url, "--scene", f"s={tmp_path}/s.yaml"
    )


@pytest.fixture
def guarded(cluster):
    """The URL of an ordinary user, who needs PASSWORD."""
    rules = cluster.server.data / "pg_hba.conf"
    before = rules.read_text()
    rules.write_text(f"host all guest 127.0.0.1/32 scram-sha-256\n{before}")
    cluster.sql(
        f"CREATE USER guest PASSWORD '{PASSWORD}'; GRANT CREATE ON DATABASE postgres TO guest;"
        "SELECT pg_reload_conf()"
    )
    yield cluster.url.replace("lodd@", "guest@")
    rules.write_text(before)
    cluster.sql("DROP OWNED BY guest CASCADE; DROP USER guest; SELECT pg_reload_conf()")


def test_the_password_comes_from_a_file_and_is_never_logged(start, guarded, tmp_path):
    (tmp_path / "secret").write_text(f"{PASSWORD}\n")
    (tmp_path / "pgpass").write_text(f"*:*:*:guest:{PASSWORD}\n")
    (tmp_path / "pgpass").chmod(0o600)
    config = {"database": guarded, "database_password_credential": "secret", "log_level": "debug"}
    daemons = [
        start(config=config, env={"CREDENTIALS_DIRECTORY": str(tmp_path)}),
        start("--database", f"{guarded}&passfile={tmp_path}/pgpass"),
    ]
    clients = [daemon.connect() for daemon in daemons]
    clients[0].call("scene.register", scene="s")
    assert list(agree(clients)) == ["s"]
    for daemon in daemons:
        daemon.stop()
    logs = [daemon.log for daemon in daemons]

    logs.append(failure("--database", f"{guarded}&passfile={tmp_path}/none"))
    assert "cannot use the database" in logs[-1]
    in_url = guarded.replace("@", f":{PASSWORD}@")
    for url, complaint in (in_url, "must not hold a password"), (f"{in_url}&%zz", "expected a URL"):
        write(tmp_path / "bad.yaml", {"database": url})
        logs += [lodd("--database", url).stderr, failure("--config", tmp_path / "bad.yaml")]
        assert complaint in logs[-1] and complaint in logs[-2]
    assert not any(PASSWORD in log for log in logs)


@pytest.mark.parametrize(
    ("config", "complaint"),
    [
        ({"database": "dbname=x", "in_memory": True}, "cannot go with"),
        ({"database": "dbname=x", "database_timeout_ms": 1}, "must be from 500 ms"),
        ({"database": "dbname=x", "database_password_credential": "x"}, "password_credential"),
    ],
)
def test_bad_settings_are_refused(tmp_path, config, complaint):
    write(tmp_path / "lodd.yaml", config)
    assert complaint in failure("--check", "--config", tmp_path / "lodd.yaml")
