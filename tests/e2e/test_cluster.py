"""Daemons that share their scenes through PostgreSQL, while nothing fails."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import wait_until
from shared import BAND, agree, contents, publish, root

pytestmark = pytest.mark.threads


def connect(daemons):
    return [daemon.connect() for daemon in daemons]


def test_any_daemon_takes_any_change_and_all_select_the_same(cluster):
    a, b, c = clients = connect(cluster.start(3))
    first = a.call("scene.register", scene="s", heuristics=BAND, roots=[root(1), root(2, 50)])
    # Without a ping: each daemon finds out by itself that it is behind.
    moved = b.call("scene.move", scene="s", roots=[1, 9], positions=[70, 0, 0, 0, 0, 0])
    assert moved == {"revision": first["revision"] + 1, "missing": [9]}
    edited = c.call(
        "scene.register", scene="s", if_revision=moved["revision"], roots=[root(3)], meta={"a": 1}
    )
    assert edited == {"revision": first["revision"] + 2, "roots": 3}
    assert a.call("scene.register", scene="s", roots=[root(3)]) == edited
    assert b.refusal("scene.register", scene="s", if_revision=0).code == "conflict"
    assert (
        a.refusal("scene.move", scene="s", roots=[1], positions=[1e300, 0, 0]).code == "bad_request"
    )

    assert agree(clients)["s"]["meta"] == {"a": 1}
    for client in [*clients, cluster.join().connect()]:
        assert client.look(client.open_view("s"), [0, 0, 0]) == {1: 1, 2: 1, 3: 0}
    c.call("scene.drop", scene="s")
    assert a.refusal("scene.drop", scene="s").code == "not_found"
    assert b.refusal("scene.move", scene="s", roots=[1], positions=[0, 0, 0]).code == "not_found"
    assert agree(clients) == {}
    assert a.take("closed")
    assert b.call("scene.register", scene="s")["revision"] > edited["revision"] + 1


def test_ping_and_after_reach_across_daemons(cluster):
    editor, pinger, waiter = connect(cluster.start(3))
    revision = editor.call("scene.register", scene="s", heuristics=BAND, roots=[root(1)])[
        "revision"
    ]
    views = []
    for client in pinger, waiter:
        client.call("ping")
        views.append(client.open_view("s"))
        client.look(views[-1], [0, 0, 0])
    pinger.call("scene.follow", scene="s", moves=True)
    for step in range(1, 60):
        camera = {"view": views[1], "position": [0, 0, 0], "after": revision + step}
        waiter.send(waiter.request("view.camera", **camera))
        editor.call("scene.move", scene="s", roots=[1], positions=[step % 2 * 50, 0, 0])
        pinger.call("ping")
        waiter.response()
        assert pinger.changed() == waiter.changed() == {1: step % 2}
        assert [each["revision"] for each in pinger.take("edited")] == [revision + step]


def test_racing_writers_all_succeed_with_consecutive_revisions(cluster):
    daemons = cluster.start(3)
    clients = connect(daemons * 4)

    def write(number):
        client = clients[number]
        answers = [client.call("scene.register", scene="s", heuristics=BAND, roots=[root(number)])]
        for step in range(1, 31):
            answers.append(
                client.call("scene.move", scene="s", roots=[number], positions=[step, 0, 0])
            )
            if number % 4 == 0:
                added = root(100 * step + number)
                answers.append(client.call("scene.register", scene="s", roots=[added]))
        return [answer["revision"] for answer in answers]

    with ThreadPoolExecutor(len(clients)) as pool:
        revisions = sorted(itertools.chain(*pool.map(write, range(len(clients)))))
    assert revisions == list(range(revisions[0], revisions[0] + 12 * 31 + 90))
    roots = agree(clients[:3])["s"]["roots"]
    assert len(roots) == 12 + 90
    assert all(roots[f"/r{number}"]["position"] == [30, 0, 0] for number in range(12))
    assert sum(client.call("stats")["database_conflicts"] for client in clients[:3]) > 0


def test_an_edit_sent_again_to_another_daemon_is_applied_once(cluster):
    a, b = connect(cluster.start(2))
    a.call("scene.register", scene="draft", keep="connection", heuristics=BAND, roots=[root(1)])
    a.call("scene.register", scene="t")
    edits = [
        ("scene.replace", {"scene": "s", "from": "draft", "edit_id": "1"}),
        ("scene.register", {"scene": "s", "remove": [1], "roots": [root(2)], "edit_id": "2"}),
        ("scene.drop", {"scene": "t", "edit_id": "3"}),
    ]
    answers = [a.call(method, **params) for method, params in edits]
    a.call("scene.register", scene="s", remove=[2], roots=[root(3)])
    a.call("scene.register", scene="t")
    before = contents(a)
    assert [b.call(method, **params) for method, params in edits] == answers
    assert agree([a, b]) == before


def test_a_replacement_is_whole_on_every_daemon(cluster):
    a, b = clients = connect(cluster.start(2))
    publish(a, "s", [root(number) for number in range(10)])
    b.call("ping")
    view = b.open_view("s")
    b.look(view, [0, 0, 0])
    with ThreadPoolExecutor(1) as pool:
        roots = [root(number, 50) for number in range(100, 12100)]
        published = pool.submit(publish, a, "s", roots)
        counts = set()
        while 12000 not in counts:
            counts |= {scene["roots"] for scene in b.call("scene.list")}
        assert counts <= {10, 12000}
    b.call("ping")
    assert b.selections[view] == dict.fromkeys(range(100, 12100), 1)
    assert b.call("scene.list")[0]["revision"] == published.result()["revision"]

    renamed = b.call("scene.replace", scene="t", **{"from": "s"})
    assert renamed["roots"] == 12000
    assert a.call("scene.register", scene="t", remove=[100])["revision"] == renamed["revision"] + 1
    assert list(agree(clients)) == ["t"]
    assert a.refusal("scene.replace", scene="t", **{"from": "s"}).message.startswith(
        "from: no scene"
    )


def test_other_scenes_and_names_of_views_stay_with_their_daemon(cluster):
    a, b = connect(cluster.start(2))
    a.call("scene.register", scene="mine", keep="memory", heuristics=BAND, roots=[root(1)])
    a.call("scene.register", scene="ours")
    b.call("ping")
    assert [scene["scene"] for scene in b.call("scene.list")] == ["ours"]
    a.open_view("ours", name="eye")
    assert b.refusal("view.watch", name="eye").code == "not_found"
    refused = a.refusal("scene.replace", scene="ours", keep="memory", **{"from": "mine"})
    assert (refused.code, refused.message[:5]) == ("conflict", "keep:")
    b.call("scene.register", scene="mine", heuristics=BAND, roots=[root(2)])
    assert list(agree([a, b])["mine"]["roots"]) == ["/r2"]


def test_owned_roots_are_shared_and_go_with_their_connection(cluster):
    daemons = cluster.start(2)
    clients = connect(daemons)
    first, second = connect(daemons)
    first.call("scene.register", scene="s", heuristics=BAND, owned=True, roots=[root(1), root(2)])
    second.call("scene.register", scene="s", owned=True, roots=[root(2), root(3)])
    assert list(agree(clients)["s"]["roots"]) == ["/r1", "/r2", "/r3"]
    first.close()
    wait_until(lambda: list(contents(clients[1])["s"]["roots"]) == ["/r2", "/r3"])
    daemons[1].stop()
    assert contents(clients[0])["s"]["roots"] == {}
