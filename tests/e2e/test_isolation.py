"""No client can hurt another: slow readers, floods and heavy steps."""

import os
import resource
import socket
import struct
import time
from pathlib import Path

import pytest
from harness import stat, wait_until
from scenes import FAR_AWAY, at, heap, register, root


def outlines(client):
    """Registers 5,000 roots, and returns a camera that takes very long over them."""
    outline = {"type": "screen_size", "projection": "projectedExtent", "thresholds": [1e-2, 1e-4]}
    fields = {"heuristics": [outline], "costs": [9, 3, 1]}
    register(client, [root(f"/{number}", number / 50, **fields) for number in range(5000)])
    lens = {"fov_y": 90, "aspect": 1, "near": 0.1, "far": 1e4}
    return {"cameras": [{"position": [x / 10, 0, 60], "lens": lens} for x in range(1024)]}


@pytest.mark.parametrize("kind", ["notification", "request"])
def test_a_client_that_stops_reading_costs_one_entry_a_root(daemon, client, kind):
    paths = heap(client, 1000, padding=1000)
    sleeper = daemon.connect(receive_buffer=4096)
    view = sleeper.open_view("s")
    steps = 200  # of a megabyte each
    for step in range(1, steps + 1):
        camera = getattr(sleeper, kind)(
            "view.camera", view=view, position=at(step % 3 * 12), seq=step
        )
        sleeper.send(camera)
    wait_until(lambda: stat(client, "cameras") == steps)
    assert stat(client, "view_memory_bytes") < 1 << 20
    # Once merging has caught up: the list that is going out, and the merged one.
    wait_until(lambda: stat(client, "buffer_memory_bytes") < 4 << 20)

    if kind == "request":
        for _ in range(steps):
            sleeper.response()
    else:
        sleeper.call("ping")
    assert sleeper.selections[view] == dict.fromkeys(paths, steps % 3)
    assert stat(client, "sent_bytes") < 30 << 20


def test_roots_that_come_and_go_leave_nothing_waiting_for_a_slow_watcher(daemon, client):
    paths = heap(client, 2000, padding=4000)
    view = client.open_view("s", name="pilot")
    client.look(view, at(0))
    sleeper = daemon.connect(receive_buffer=4096)
    watched = sleeper.call("view.watch", name="pilot")["view"]
    for number in range(100):
        register(client, [root(f"/brief{number}")], remove=[f"/brief{number - 1}"])
        client.call("ping")
    sleeper.call("ping")
    assert sleeper.selections[watched] == dict.fromkeys([*paths, "/brief99"], 0)
    # The first few may have been in time to join the snapshot.
    assert len([key for key in sleeper.changed() if key.startswith("/brief")]) < 10


def test_past_the_cap_a_connection_is_not_read(start):
    daemon = start(config={"limits": {"unsent_size": 65536}})
    admin, sleeper = daemon.connect(), daemon.connect(receive_buffer=4096)
    register(admin, [root(f"/{number}", data="d" * 4000) for number in range(50)])
    count = 200  # of 200 KB each
    sleeper.send(b"".join(sleeper.request("scene.get", scene="s") for _ in range(count)))
    time.sleep(0.3)
    assert stat(admin, "messages") < count / 2
    assert stat(admin, "buffer_memory_bytes") < 2 << 20
    assert all(len(sleeper.response()["roots"]) == 50 for _ in range(count))


def test_a_follower_that_falls_behind_gets_one_reset(start):
    daemon = start(config={"limits": {"unsent_size": 65536}})
    editor, sleeper = daemon.connect(), daemon.connect(receive_buffer=4096)
    paths = heap(editor, 250, padding=4000)
    sleeper.call("scene.follow", scene="s", moves=True)
    for x in range(1, 20):
        editor.call("scene.move", scene="s", roots=paths, positions=at(x) * len(paths))
    sleeper.call("ping")
    heard = sleeper.take("edited")
    assert len(heard) < 12
    assert [each.get("reset", False) for each in heard] == [False] * (len(heard) - 1) + [True]
    editor.call("scene.register", scene="s", remove=paths[:1])
    assert sleeper.wait_for("edited")["removed"] == paths[:1]


@pytest.mark.parametrize("flood", ["pings", "costly steps", "many views"])
def test_a_bystander_waits_for_little_of_a_flood(daemon, client, flood):
    register(client, [root(f"/{number}", id=number) for number in range(2000)])
    flooder = daemon.connect()
    if flood == "pings":
        work = [flooder.notification("ping")] * 6000
    else:
        views = [flooder.open_view("s") for _ in range(100 if flood == "many views" else 1)]
        work = [
            flooder.notification("view.camera", view=view, position=at(step % 2 * 15))
            for step in range(1200 // len(views))
            for view in views
        ]
    flooder.call("ping")
    before = stat(client, "messages")
    # The daemon finds the whole flood waiting, ahead of the bystander. Its slices are times, so a
    # slow or busy machine can only get through less of it.
    with daemon.paused():
        flooder.send(b"".join(work))
        client.send(client.request("stats"))
    assert client.response()["messages"] - before < len(work) / 4


def test_a_cheap_camera_passes_a_heavy_one_and_the_edit_that_waits_for_it(daemon, client):
    heavy, editor = daemon.connect(), daemon.connect()
    crowd_of_eyes = outlines(heavy)
    view = client.open_view("s", sparse=True)
    client.look(view, FAR_AWAY)
    camera = heavy.request("view.camera", view=heavy.open_view("s", budget=1), **crowd_of_eyes)
    before = stat(client, "cameras")
    with daemon.paused():
        heavy.send(camera)
        editor.send(editor.request("scene.register", scene="s", roots=[root("/new")]))
        client.send(client.request("view.camera", view=view, position=FAR_AWAY))
        client.send(client.request("stats"))
    client.response()
    assert client.response()["cameras"] == before + 1
    assert editor.response()["roots"] == 5001


def test_a_step_past_its_limit_is_refused_and_the_view_goes_on(start):
    client = start(config={"limits": {"step_work": 1_000_000}}).connect()
    crowd_of_eyes = outlines(client)
    view = client.open_view("s", budget=20_000)
    assert len(client.look(view, FAR_AWAY)) == 5000
    assert client.refusal("view.camera", view=view, **crowd_of_eyes).code == "limit"
    assert (
        client.refusal("scene.evaluate", scene="s", budget=20_000, camera=crowd_of_eyes).code
        == "limit"
    )
    assert stat(client, "limit_step_work") == 2
    register(client, [root("/new")])
    client.call("ping")
    assert not client.notifications
    assert len(client.look(view, FAR_AWAY)) == 5001


def test_a_reset_connection_frees_all_that_waited_for_it(start):
    daemon = start(config={"limits": {"resume_ms": 0}})
    admin, sleeper = daemon.connect(), daemon.connect(receive_buffer=4096)
    heap(admin, 2000, padding=4000)
    sleeper.notify("view.camera", view=sleeper.open_view("s"), position=at(0))
    wait_until(lambda: stat(admin, "cameras") == 1)
    sleeper.sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    sleeper.close()
    wait_until(lambda: stat(admin, "view_memory_bytes") == 0)
    wait_until(lambda: stat(admin, "buffer_memory_bytes") < 32768)


def test_connections_have_tcp_keepalive(daemon, client):
    client.call("ping")
    ends = f":{client.sock.getpeername()[1]:04X} 0100007F:{client.sock.getsockname()[1]:04X}"

    def timer():
        lines = Path(f"/proc/{daemon.process.pid}/net/tcp").read_text().splitlines()
        return next((line.split()[5][:2] for line in lines if ends in line), None)

    wait_until(lambda: timer() == "02", "the keepalive timer")


def test_running_out_of_descriptors_neither_spins_nor_loses_anyone(daemon, client):
    def cpu_seconds():
        fields = Path(f"/proc/{daemon.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    client.call("ping")
    pid = daemon.process.pid
    limits = resource.prlimit(pid, resource.RLIMIT_NOFILE)
    resource.prlimit(
        pid, resource.RLIMIT_NOFILE, (len(os.listdir(f"/proc/{pid}/fd")) + 3, limits[1])
    )
    crowd = [daemon.connect() for _ in range(12)]
    wait_until(lambda: "cannot accept" in daemon.log)
    before = cpu_seconds()
    time.sleep(0.5)
    assert cpu_seconds() - before < 0.1
    assert client.call("ping") is None
    for member in crowd:
        assert member.call("ping") is None
        member.close()
    assert daemon.log.count("cannot accept") == 1
    resource.prlimit(pid, resource.RLIMIT_NOFILE, limits)


def test_stopping_tells_everyone_and_waits_for_no_sleeper(daemon, client):
    heap(client, 2000, padding=4000)
    sleeper = daemon.connect(receive_buffer=4096)
    sleeper.notify("view.camera", view=sleeper.open_view("s"), position=at(0))
    wait_until(lambda: stat(client, "cameras") == 1)
    daemon.stop()
    assert [message[1] for message in client.read_to_end()] == ["shutdown"]
