"""Each limit holds, and falls on whoever passes it."""

import select
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import Refused, stat, wait_until
from scenes import FAR_AWAY, at, heap, register, root, street

SECRETS = {"one": "1" * 32, "two": "2" * 32}


@pytest.fixture
def limited(start, tmp_path):
    """Starts a daemon with some limits, and gives it with a way to connect under either token."""

    def start_limited(role_of_one="admin", **limits):
        for name, secret in SECRETS.items():
            (tmp_path / name).write_text(secret)
            (tmp_path / name).chmod(0o600)
        tokens = [{"name": name, "role": "admin", "file": name} for name in SECRETS]
        tokens[0]["role"] = role_of_one
        daemon = start(config={"limits": limits, "tokens": tokens})

        def connect(token="one", **options):
            client = daemon.connect(**options)
            client.call("hello", protocol=1, token=SECRETS[token])
            return client

        return daemon, connect

    return start_limited


def test_the_limit_on_connections(start):
    daemon = start(config={"limits": {"connections": 2}})
    first, second = daemon.connect(), daemon.connect()
    assert [message[2][0]["code"] for message in daemon.connect().read_to_end()] == ["limit"]
    assert stat(first, "limit_connections") == 1
    second.close()
    wait_until(lambda: stat(first, "connections") == 1)
    assert daemon.connect().call("ping") is None


def take_all(take):
    """Calls `take` until it is refused for a limit, and returns how often it worked."""
    for count in range(100_000):
        try:
            take(count)
        except Refused as refused:
            assert refused.code == "limit"
            return count
    raise AssertionError("no limit was reached")


def test_one_token_cannot_take_every_connection_and_an_admin_can_always_connect(limited):
    _, connect = limited("viewer", connections=16)
    assert take_all(lambda _: connect("one")) == 14
    assert take_all(lambda _: connect("two")) == 2 + 16


@pytest.mark.parametrize("limit", ["scenes", "views"])
def test_one_token_cannot_take_every_scene_or_view(limited, limit):
    _, connect = limited(**{limit: 16})
    greedy, other = connect("one"), connect("two")
    street(greedy)

    def take(client, name):
        if limit == "scenes":
            return lambda count: street(client, f"{name}{count}")
        return lambda _: client.open_view("s")

    assert take_all(take(greedy, "a")) == 14 - (limit == "scenes")
    assert take_all(take(other, "b")) == 2


@pytest.mark.parametrize("means", ["scenes", "views", "follows"])
def test_one_token_cannot_take_all_memory(limited, means):
    _, connect = limited(
        memory=8 << 20, view_memory_per_token=1 << 30, view_memory_per_connection=1 << 30
    )
    greedy, other = connect("one"), connect("two")
    heap(other, 200)
    if means == "scenes":
        take_all(
            lambda n: register(
                greedy, [root(f"/{n}/{m}", data=f"{n} {m:999}") for m in range(20)], "big"
            )
        )
    elif means == "views":
        take_all(lambda _: greedy.look(greedy.open_view("s"), at(0)))
    else:
        scenes = [street(greedy, f"s{number}") and f"s{number}" for number in range(150)]

        def follow_all(_):
            follower = connect("one")
            follower.send(b"".join(follower.request("scene.follow", scene=name) for name in scenes))
            for _ in scenes:
                follower.response()

        take_all(follow_all)
    assert stat(other, "memory_bytes") < 8 << 20
    heap(other, 500, "t")
    assert len(other.look(other.open_view("t"), at(0))) == 500
    assert greedy.call("ping") is None


def resident(daemon, field="VmRSS"):
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) << 10


@pytest.mark.plain
def test_memory_bounds_what_is_resident_and_what_is_freed_goes_back(start):
    daemon = start(config={"limits": {"memory": 128 << 20}})
    client = daemon.connect()
    at_first = resident(daemon)

    def paths(part):
        return [f"/World/Tile{part}/Tree{number}" for number in range(5000)]

    for scene in "abc":
        parts = take_all(lambda n, scene=scene: register(client, [*map(root, paths(n))], scene))
        assert parts > 30
        for part in range(parts):
            client.call("scene.register", scene=scene, remove=paths(part))
        wait_until(lambda: resident(daemon) < at_first + (16 << 20), "memory to go back")
    assert resident(daemon, "VmHWM") < 1.15 * (128 << 20)


def test_the_limit_on_scenes(limited):
    client = limited(scenes=1)[1]()
    street(client)
    assert client.refusal("scene.register", scene="t").code == "limit"
    assert stat(client, "limit_scenes") == 1
    client.call("scene.replace", **{"scene": "t", "from": "s"})


@pytest.mark.parametrize(
    ("limit", "fits", "too_much"),
    [
        ("roots", [root(f"/{n}") for n in range(8)], [root("/more")]),
        ("depth", [root("/a" * 8)], [root("/b" * 9)]),
        ("path_size", [root("/1234567")], [root("/12345678")]),
        ("items", [root("/a", items=8)], [root("/b", items=9)]),
        (
            "thresholds",
            [root("/a", heuristics=[{"type": "distance", "thresholds": [1] * 8}])],
            [root("/b", heuristics=[{"type": "distance", "thresholds": [1] * 9}])],
        ),
    ],
)
def test_the_limits_on_what_a_scene_holds(limited, limit, fits, too_much):
    client = limited(**{limit: 8})[1]()
    register(client, fits)
    assert client.refusal("scene.register", scene="s", roots=too_much).code == "limit"
    assert stat(client, f"limit_{limit}") == 1


def test_the_limits_on_views_fall_on_the_offender(limited):
    _, connect = limited(views_per_connection=2, views_per_token=3, views=5)
    clients = [connect("one"), connect("one"), connect("two"), connect("two")]
    street(clients[0])
    clients[0].open_view("s", name="pilot")
    for client, room, whose in zip(
        clients, (1, 1, 2, 0), ("connection", "token", "connection", "daemon"), strict=True
    ):
        for _ in range(room):
            client.open_view("s")
        for refused in (
            client.refusal("view.open", scene="s"),
            client.refusal("view.watch", name="pilot"),
        ):
            assert refused.code == "limit" and whose in refused.message
    assert stat(clients[0], "limit_views") == 8


@pytest.mark.parametrize("whose", ["connection", "token"])
def test_the_limits_on_view_memory_fall_on_the_offender(limited, whose):
    _, connect = limited(**{f"view_memory_per_{whose}": 1 << 20})
    greedy, bystander = connect("one"), connect("two")
    register(greedy, [root(f"/{number}", id=number) for number in range(3000)])
    with pytest.raises(Refused, match=f"limit: a {whose}"):
        for _ in range(1000):
            view = greedy.open_view("s")
            greedy.look(view, at(0))
    greedy.call("ping")
    assert greedy.take("closed") in ([], [{"view": view, "reason": "limit"}])
    assert stat(greedy, "view_memory_bytes") <= 1 << 20
    assert stat(greedy, "limit_view_memory") == 1
    assert len(bystander.look(bystander.open_view("s"), at(0))) == 3000


def test_watchers_share_a_snapshot_until_they_have_read_it(daemon, client):
    paths = heap(client, 3000, padding=1000)
    client.look(client.open_view("s", name="pilot"), at(0))
    sleepers = [daemon.connect(receive_buffer=4096) for _ in range(20)]
    watches = [sleeper.call("view.watch", name="pilot")["view"] for sleeper in sleepers]
    wait_until(lambda: stat(client, "changes") == 21 * len(paths))
    assert stat(client, "buffer_memory_bytes") < 8 << 20
    for sleeper, watch in zip(sleepers, watches, strict=True):
        sleeper.call("ping")
        assert sleeper.selections[watch] == dict.fromkeys(paths, 0)


def test_slow_viewers_whose_changes_do_not_fit_get_them_in_turn(start):
    daemon = start(config={"limits": {"memory": 64 << 20}})
    editor = daemon.connect()
    paths = heap(editor, 2000, padding=4000)  # so a list of them takes 8 MB
    viewers = [daemon.connect(receive_buffer=4096) for _ in range(12)]
    for viewer in viewers:
        viewer.look(viewer.open_view("s", sparse=True), FAR_AWAY)
    editor.call("scene.register", scene="s", overrides={"/": {"mode": "indexedLOD"}})
    wait_until(lambda: stat(editor, "steps") == 2 * len(viewers))
    assert stat(editor, "buffer_memory_bytes") < 32 << 20
    with ThreadPoolExecutor(len(viewers)) as readers:
        list(readers.map(lambda viewer: viewer.call("ping"), viewers))
    for viewer in viewers:
        assert viewer.selections[1] == dict.fromkeys(paths, 0) and not viewer.take("closed")


def test_at_the_memory_limit_growth_is_refused_and_viewers_carry_on(limited):
    _, connect = limited(memory=4 << 20)
    publisher, viewer = connect(), connect("two")
    street(publisher)
    view = viewer.open_view("s", sparse=True)
    viewer.look(view, FAR_AWAY)
    with pytest.raises(Refused, match="limit: the daemon"):
        for number in range(100):
            register(
                publisher, [root(f"/{number}/{n}", data=f"{n:1000}") for n in range(200)], "big"
            )
    assert stat(publisher, "memory_bytes") < 5 << 20
    assert viewer.look(view, at(0)) == {"/a": 0, "/b": 1}

    assert (
        publisher.refusal("scene.register", scene="t", meta={"a": "x" * (8 << 20)}).code == "limit"
    )
    assert stat(publisher, "limit_memory") == 2

    publisher.call("scene.drop", scene="big")
    assert street(publisher, "t")["roots"] == 3


def test_an_edit_too_large_for_memory_is_stopped_early_and_leaves_room(limited):
    client = limited(memory=4 << 20)[1]()
    street(client)
    roots = [{"path": f"/{number}", "items": 1} for number in range(40_000)]
    refused = client.refusal("scene.register", scene="s", roots=[*roots, root("never reached")])
    assert refused.code == "limit" and "the daemon" in refused.message
    assert stat(client, "limit_memory") == 1
    assert register(client, [root("/d")])["roots"] == 4
    assert len(client.look(client.open_view("s"), at(0))) == 4


def test_a_move_is_refused_if_the_index_has_no_room_to_grow(start):
    def build(memory):
        client = start(config={"limits": {"memory": memory}}).connect()
        register(client, [root("/Town", items=["all"])])
        for first in range(0, 50_000, 500):  # in no order, so that no leaf empties early
            numbers = range(first, first + 500)
            register(client, [root(f"/Town/all/{n}", n * 7919 % 50_000) for n in numbers])
        client.look(client.open_view("s", sparse=True), FAR_AWAY)
        return client

    needed = stat(build(1 << 30), "memory_bytes")
    move = {"scene": "s", "roots": ["/Town"], "positions": at(-60_000)}
    tight = build(needed * 145 // 100)  # room for the move's plan, and no more
    assert tight.refusal("scene.move", **move).code == "limit"
    assert tight.call("scene.get", scene="s", roots=["/Town/all/1"])["roots"][0]["position"] == at(
        7919
    )
    assert build(needed * 2).call("scene.move", **move)["missing"] == []


def test_view_memory_follows_the_limit_on_memory(limited):
    limits = limited(memory=8 << 20)[1]().call("hello", protocol=1)["limits"]
    assert limits["view_memory_per_connection"] == 2 << 20
    assert limits["view_memory_per_token"] == 4 << 20


def leave_unfinished(hog, admin):
    """Sends most of a long message, and waits until the daemon has taken or refused that."""
    goal = stat(admin, "received_bytes") + 900_000
    hog.send(hog.request("scene.register", scene="s", meta={"a": "x" * 900_000})[:-1])
    wait_until(
        lambda: select.select([hog.sock], [], [], 0)[0] or stat(admin, "received_bytes") > goal
    )


def test_many_unfinished_messages_together_stay_near_the_memory_limit(start):
    daemon = start(config={"limits": {"memory": 4 << 20}})
    admin = daemon.connect()
    hogs = [daemon.connect() for _ in range(40)]
    for hog in hogs:
        leave_unfinished(hog, admin)
    wait_until(lambda: stat(admin, "memory_bytes") < 8 << 20)
    assert stat(admin, "limit_memory") > len(hogs) / 2


def test_one_tokens_unfinished_messages_leave_room_for_others(limited):
    _, connect = limited(memory=16 << 20)
    bystander = connect("two")
    for _ in range(20):
        hog = connect()
        leave_unfinished(hog, bystander)
    assert stat(bystander, "memory_bytes") < 8 << 20
    assert "a token" in hog.receive()[2]["message"]
    street(bystander)
    assert len(bystander.look(bystander.open_view("s"), at(0))) == 3


def test_followers_share_an_edits_list(start):
    daemon = start(config={"limits": {"memory": 16 << 20}})
    publisher = daemon.connect()
    street(publisher)
    followers = [daemon.connect(receive_buffer=4096) for _ in range(40)]
    for follower in followers:
        follower.call("scene.follow", scene="s")
    paths = heap(publisher, 900, padding=1000)
    assert stat(publisher, "memory_bytes") < 12 << 20
    for follower in followers:
        assert sorted(follower.wait_for("edited")["roots"]) == sorted(paths)


def test_large_results_of_one_turn_stay_near_the_memory_limit(start):
    daemon = start(config={"limits": {"memory": 32 << 20}})
    admin = daemon.connect()
    heap(admin, 1500, padding=4000)  # so a result is more than a socket holds
    askers = [daemon.connect(receive_buffer=4096) for _ in range(40)]
    for asker in askers:
        asker.call("ping")
    with daemon.paused():
        for asker in askers:
            asker.send(asker.request("scene.evaluate", scene="s", camera={"position": at(0)}))
    wait_until(lambda: stat(admin, "limit_memory") >= len(askers) / 2)
    assert stat(admin, "memory_bytes") < 1.15 * (32 << 20)
    failures = [asker.receive()[2] for asker in askers]
    assert None in failures
    assert {failure["code"] for failure in failures if failure} == {"limit"}


def test_a_connection_cannot_multiply_anothers_steps_by_watching(daemon, client):
    street(client)
    client.open_view("s", name="pilot")
    greedy = daemon.connect()
    watches = [greedy.call("view.watch", name="pilot")["view"] for _ in range(16)]
    assert greedy.refusal("view.watch", name="pilot").code == "limit"
    assert stat(client, "limit_views") == 1
    daemon.connect().call("view.watch", name="pilot")
    greedy.call("view.close", view=watches[0])
    greedy.call("view.watch", name="pilot")


def test_the_names_of_views_cannot_crowd_out_the_list_of_scenes(start):
    daemon = start(config={"limits": {"message_size": 4096}})
    client, greedy = daemon.connect(), daemon.connect()
    for scene in ("r", "s"):
        street(client, scene)
    client.open_view("s", name="pilot")
    for number in range(30):
        greedy.open_view("r", name=f"{number:200}")
    listed = client.call("scene.list")
    assert [(each["views"], each["names"][0]) for each in listed] == [
        (30, f"{0:200}"),
        (1, "pilot"),
    ]


def test_strangers_cannot_shut_out_a_client_with_a_token(limited):
    daemon, connect = limited(connections=3, hello_ms=60_000)
    admin = connect()
    oldest, _ = daemon.connect(), daemon.connect()
    wait_until(lambda: stat(admin, "connections") == 3)
    assert connect().call("ping") is None
    assert [message[2][0]["code"] for message in oldest.read_to_end()] == ["limit"]
    assert stat(admin, "limit_connections") == 1


def test_before_hello_a_connection_gets_little_time_and_few_bytes(limited):
    daemon, connect = limited(hello_ms=300)
    greeted, silent, talker = connect(), daemon.connect(), daemon.connect()
    talker.send(b"".join(talker.request("ping") for _ in range(1000)))
    *answers, last = talker.read_to_end()
    assert {answer[2]["code"] for answer in answers} == {"unauthorized"}
    assert len(answers) < 4096 / 10 and last[2][0]["code"] == "limit"
    assert [message[2][0]["code"] for message in silent.read_to_end()] == ["unauthorized"]
    assert greeted.call("ping") is None


def test_a_large_message_may_follow_hello_at_once(limited):
    client = limited()[0].connect()
    hello = client.request("hello", protocol=1, token=SECRETS["one"])
    client.send(hello + client.request("scene.register", scene="s", meta={"a": "x" * 500_000}))
    client.response()
    assert client.response()["roots"] == 0
    assert client.refusal("hello", protocol=1, token=SECRETS["two"]).code == "conflict"
