"""`lodctl clients` and `lodctl disconnect`, and the methods behind them."""

import os
import re

import pytest
import web
from commands import Lodctl
from harness import wait_until
from secure import scoped_tokens, sign_in

CAMERA = {"position": [0, 0, 0]}


def forest(count, start=0):
    heuristics = [{"type": "distance", "thresholds": [50]}]
    return [
        {"path": f"/t{at}", "items": 2, "position": [at, 0, 0], "heuristics": heuristics}
        for at in range(start, start + count)
    ]


def address_of(client):
    return "{}:{}".format(*client.sock.getsockname())


def listed(asker):
    rows, cursor = [], None
    while True:
        page = asker.call("client.list", cursor=cursor)
        rows += page["clients"]
        if (cursor := page["cursor"]) is None:
            return rows


def row_of(asker, client):
    (row,) = (row for row in listed(asker) if row["address"] == address_of(client))
    return row


def test_a_row_tells_what_a_connection_holds_and_has_done(daemon, client):
    client.call("scene.register", scene="s", roots=forest(300))
    other = daemon.connect()
    sent = [
        other.request("view.open", scene="s"),
        other.request("view.open", scene="s"),
        other.request("view.camera", view=1, **CAMERA),
    ]
    for request in sent:
        other.send(request)
        other.response()
    other.send(last := other.notification("view.open", scene="missing"))
    other.wait_for("error")

    row = row_of(client, other)
    assert (row["token"], row["websocket"]) == (None, False)
    assert (row["views"], row["messages"], row["errors"]) == (2, 4, 1)
    assert row["received_bytes"] == len(b"".join(sent) + last)
    assert row["sent_bytes"] == other._unpacker.tell()
    assert row["memory_bytes"] > 0 and 0 < row["processor_seconds"] < row["age_seconds"]

    other.call("scene.register", scene="staged", keep="connection", roots=forest(2000))
    assert row_of(client, other)["memory_bytes"] > row["memory_bytes"] + 2000 * 50


def watch(hog, _):
    view = hog.call("view.watch", name="named")["view"]
    hog.call("ping")
    while len(hog.selections.get(view, ())) < 20000:
        hog.receive()


def page_through(hog, _):
    cursor = None
    while cursor := hog.call("scene.get", scene="s", cursor=cursor)["cursor"]:
        pass


def step_for_an_edit(hog, owner):
    view = hog.open_view("s", sparse=True)
    hog.look(view, [-1e6, 0, 0])
    owner.call("scene.register", scene="s", overrides={"/": {"mode": "indexedLOD"}})
    hog.call("ping")


DEAR_WORK = {
    "register": lambda hog, _: hog.call("scene.register", scene="s", roots=forest(9000, 20000)),
    "move": lambda hog, _: hog.call(
        "scene.move", scene="s", roots=[f"/t{at}" for at in range(9000)], positions=[1] * 27000
    ),
    "get": page_through,
    "evaluate": lambda hog, _: hog.call("scene.evaluate", scene="s", camera=CAMERA),
    "camera": lambda hog, _: hog.look(hog.open_view("s"), [0, 0, 0]),
    "watch": watch,
    "ping": step_for_an_edit,
}


@pytest.mark.parametrize("work", DEAR_WORK)
def test_time_in_tasks_is_charged_to_whoever_caused_it(start, work):
    daemon = start(*web.HTTP)
    owner, hog = daemon.connect(), daemon.connect()
    owner.call("scene.register", scene="s", roots=forest(20000))
    owner.look(owner.open_view("s", name="named", lockstep=True), [0, 0, 0])

    def read():
        scene = web.metrics(daemon)['lodd_by_scene_processor_seconds_total{scene="s"}']
        return scene, sum(row_of(owner, each)["processor_seconds"] for each in charged)

    # The scene's figure is of its tasks alone. Only in one case does the owner ask for any.
    charged = [hog, owner] if work == "ping" else [hog]
    before = read()
    DEAR_WORK[work](hog, owner)
    after = read()
    assert after[1] - before[1] >= after[0] - before[0] > 0


def test_an_answer_from_the_database_is_charged_no_more_than_it_took(cluster):
    client = cluster.join().connect()
    client.call("scene.register", scene="s", roots=forest(3))
    row = row_of(client, client)
    assert 0 < row["processor_seconds"] < row["age_seconds"]


def test_lodctl_lists_all_of_them_in_order(daemon, client):
    client.call("scene.register", scene="s", roots=forest(10))
    crowd = [daemon.connect() for _ in range(150)]
    for each in crowd:
        each.call("ping")
    for _ in range(3):
        crowd[100].open_view("s")
    for each in crowd[:20]:
        each.close()
    ctl = Lodctl(daemon.address)
    wait_until(lambda: client.call("stats")["connections"] == 131)

    rows = ctl.json("clients")
    assert len({row["client"] for row in rows}) == len(rows) == 132
    order = [(row["load"], row["processor_seconds"]) for row in rows]
    assert order == sorted(order, reverse=True) and order[0][0] > 0
    heading, line = ctl("clients", "--sort", "views", "--count", 1).splitlines()
    assert heading.split()[:6] == ["CLIENT", "ADDRESS", "TOKEN", "LOAD", "TIME", "VIEWS"]
    assert re.match(rf" +102  {address_of(crowd[100])} +- +[\d.]+% +[\d.]+ s +3 ", line)
    assert "--sort: expected load" in ctl.failure("clients", "--sort", "size", status=2)


def test_each_transport_has_an_address(start, tmp_path):
    daemon = start(*web.HTTP, listen=f"unix:{tmp_path}/socket")
    socket = web.connect(daemon)
    socket.call("ping")
    port = socket.sock.ws.sock.getsockname()[1]
    assert [(row["address"], row["websocket"]) for row in listed(daemon.connect())] == [
        (f"127.0.0.1:{port}", True),
        (f"unix:pid={os.getpid()},uid={os.geteuid()}", False),
    ]
    assert f" ws://127.0.0.1:{port} " in Lodctl(daemon.address)("clients")


def test_a_disconnected_client_is_told_and_loses_its_owned_roots(daemon, client):
    victim = daemon.connect()
    victim.call("scene.register", scene="s", roots=forest(3), owned=True)
    number = row_of(client, victim)["client"]
    ctl = Lodctl(daemon.address)
    assert ctl("disconnect", number) == f"Disconnected client {number}\n"
    victim.read_to_end()
    assert victim.take("error")[-1]["code"] == "forbidden"
    wait_until(lambda: client.call("scene.list")[0]["roots"] == 0)
    assert f"client {number} at {address_of(victim)} is disconnected" in daemon.log

    assert f"no client {number}" in ctl.failure("disconnect", number)
    assert "expected a number" in ctl.failure("disconnect", "1x", status=2)
    own = row_of(client, client)["client"]
    assert client.refusal("client.close", client=own).code == "conflict"


def test_an_admin_sees_only_the_tokens_within_its_scenes(start, tmp_path):
    scopes = {
        "all": None,
        "star": ["*"],
        "local": ["city", "team/*"],
        "city": ["city"],
        "staging": ["city~*"],
        "member": ["team/a", "team/b*"],
        "cityscape": ["city*"],
        "overlapping": ["city", "vault"],
        "teams": ["team*"],
    }
    daemon = start(config={"tokens": scoped_tokens(tmp_path, scopes)})
    clients = {name: sign_in(daemon, name) for name in scopes}
    stranger = daemon.connect()
    stranger.refusal("ping")

    def seen_by(name):
        return {row["token"] for row in listed(clients[name])}

    assert seen_by("all") == seen_by("star") == {*scopes, None}
    assert seen_by("local") == {"local", "city", "staging", "member"}
    assert seen_by("city") == {"city", "staging"}
    assert seen_by("staging") == {"staging"}
    numbers = {row["token"]: row["client"] for row in listed(clients["all"])}
    for hidden in ("all", "overlapping", None):
        assert clients["local"].refusal("client.close", client=numbers[hidden]).code == "not_found"
    clients["local"].call("client.close", client=numbers["member"])
    clients["member"].read_to_end()
    clients["overlapping"].call("ping")
