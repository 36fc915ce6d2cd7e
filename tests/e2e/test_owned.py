"""Roots that go with their connection, and that the store never has."""

import itertools

import pytest
from faults import Faults
from harness import wait_until
from stored import files_in, read_scene, root


def edit(client, scene="s", **fields):
    return client.call("scene.register", scene=scene, **fields)


def own(client, *roots, scene="s", **fields):
    return edit(client, scene, owned=True, roots=roots, **fields)


def paths(client, scene="s"):
    return set(read_scene(client, scene)["roots"])


def leave(owner, client, expected, scene="s"):
    """Closes the owner's connection, and waits for the scene to have just those paths."""
    owner.close()
    wait_until(lambda: paths(client, scene) == expected, f"only {expected} to be left")


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state"


@pytest.fixture
def daemon(start, state):
    return start(state_dir=state)


@pytest.fixture
def restarted(start, state, daemon):
    """Kills the daemon, and gives a client of its successor."""

    def restart():
        daemon.kill()
        return start(state_dir=state).connect()

    return restart


def test_they_go_with_their_connection_and_everybody_hears(daemon, client):
    edit(client, roots=[root("/house")])
    first, second = daemon.connect(), daemon.connect()
    own(first, root("/a", id=1), root("/house/near/guest"))
    own(second, root("/b"), root("/a/near/rider"))
    view = client.open_view("s")
    assert len(client.look(view, [0, 0, 0])) == 5
    revision = client.call("scene.follow", scene="s")["revision"]
    first.close()
    edited = client.wait_for("edited")
    assert set(edited["removed"]) == {1, "/house/near/guest", "/a/near/rider"}
    assert edited["revision"] == revision + 1
    client.call("ping")
    assert set(client.selections[view]) == {"/house", "/b"}


def test_they_go_while_a_camera_of_their_owner_waits(start):
    daemon = start(config={"limits": {"after_ms": "1 h"}})
    owner = daemon.connect()
    camera = {"position": [0, 0, 0], "after": own(owner, root("/a"))["revision"] + 1}
    owner.notify("scene.evaluate", scene="s", camera=camera)
    leave(owner, daemon.connect(), set())


def test_the_last_to_register_a_root_decides_whose_it_is(daemon, client, restarted):
    edit(client, roots=[root("/was_stored", id=1)])
    old, new = daemon.connect(), daemon.connect()
    own(old, root("/taken"), root("/kept", id=2), root("/updated"), root("/was_stored", id=1))
    own(new, root("/taken"))
    edit(client, roots=[root("/kept", id=2)], update=[{"path": "/updated", "data": 1}])
    client.call("scene.move", scene="s", roots=["/updated"], positions=[1, 2, 3])
    leave(old, client, {"/taken", "/kept"})
    assert paths(restarted()) == {"/kept"}


def test_no_stored_root_lies_under_an_owned_one(client):
    edit(client, roots=[root("/b/near/stored"), root("/c"), root("/c/near/stored")])
    revision = own(client, root("/a"))["revision"]
    for fields in (
        {"roots": [root("/a/near/stored")]},
        {"roots": [root("/b")], "owned": True},
        {"roots": [root("/c")], "owned": True},
    ):
        refused = client.refusal("scene.register", scene="s", **fields)
        assert refused.code == "conflict"
        assert refused.message.startswith("roots[0].path: ") and "be owned too" in refused.message
    assert own(client, root("/c"), root("/c/near/stored"))["revision"] == revision + 1


def test_their_ids_and_paths_can_be_used_again(daemon, client, restarted):
    owner = daemon.connect()
    own(owner, root("/a", id=1), root("/b", id=2))
    owner.call("scene.move", scene="s", roots=[1, 2], positions=[9] * 6)
    edit(client, remove=[1], roots=[root("/c", 3, id=1)])
    leave(owner, client, {"/c"})
    edit(client, roots=[root("/a", 4, id=2)])
    before = read_scene(client, "s")["roots"]
    assert read_scene(restarted(), "s")["roots"] == before


def test_nothing_of_them_reaches_the_disk(daemon, client, state):
    edit(client, roots=[root("/stored")])
    secrets = [root(f"/secret{n}", data="secret") for n in range(4)]
    own(client, *secrets, root("/stored/near/secret"), meta={"stored": True})
    for x in range(1000):
        moved = ["/secret0", "/stored"]
        client.call("scene.move", scene="s", roots=moved, positions=[x, 0, 0] * 2)
        update = [{"path": "/secret0", "data": f"secret{x}"}]
        edit(client, roots=[root("/stored", x, data=bytes(4000))], update=update)
        if client.call("stats")["store_compactions"] > 0:
            break
    edit(client, remove=["/secret1"], remove_below=["/secret2"], meta={})
    own(client, *secrets, scene="next", keep="connection")
    client.call("scene.replace", **{"scene": "copied", "from": "next"})
    assert client.call("stats")["store_compactions"] > 0
    assert not any(b"secret" in content for content in files_in(state).values())


@pytest.mark.plain
def test_an_edit_of_them_alone_does_not_wait_for_the_disk(start, tmp_path):
    faults = Faults.create(tmp_path)
    client = start(state_dir=tmp_path / "slow", env=faults.env).connect()
    edit(client, roots=[root("/stored")])
    faults.hold_syncs = 1
    try:
        client.call("scene.move", scene="s", roots=["/stored"], positions=[1, 0, 0])
        wait_until(lambda: faults.syncs_held > 0, "the move to be written")
        own(client, root("/a"), root("/b"), root("/group/c"))
        edit(client, update=[{"path": "/a", "data": 1}], remove=["/b"], remove_below=["/group"])
        client.send(client.request("scene.register", scene="s", roots=[root("/later")]))
    finally:
        faults.disarm()
    assert client.response()["roots"] == 3


@pytest.mark.plain
def test_they_go_whichever_allocation_fails(start, tmp_path):
    faults = Faults.create(tmp_path)
    daemon = start(state_dir=tmp_path / "faulty", env=faults.env)
    client = daemon.connect()
    edit(client, roots=[root("/stored")])
    for nth in itertools.count(1):
        owner = daemon.connect()
        own(owner, root("/a"))
        client.call("scene.follow", scene="s")
        faults.arm("allocation", nth)
        owner.close()
        client.receive()  # `edited`, or the end of a connection that could not be told
        has_failed = faults.disarm()
        client.close()
        client = daemon.connect()
        assert paths(client) == {"/stored"}
        if not has_failed:
            break
    assert nth > 3


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_a_scene_comes_back_without_them_at_a_new_revision(start, state, daemon, client, ending):
    revision = own(client, root("/a"))["revision"]
    revision = client.call("scene.move", scene="s", roots=["/a"], positions=[1, 0, 0])["revision"]
    getattr(daemon, ending)()
    successor = start(state_dir=state)
    client = successor.connect()
    scene = read_scene(client, "s")
    assert scene["roots"] == {} and scene["revision"] > revision + 1
    revision = edit(client, roots=[root("/b")])["revision"]
    successor.stop()
    assert read_scene(start(state_dir=state).connect(), "s")["revision"] == revision


def test_a_clean_stop_takes_no_revision_back(start, state, daemon, client):
    edit(client, roots=[root("/stored")])
    revision = own(client, root("/a"))["revision"]
    daemon.stop()
    assert read_scene(start(state_dir=state).connect(), "s")["revision"] > revision


def test_they_follow_their_scene_through_a_replace(daemon, client, restarted):
    displaced, carried, witness = daemon.connect(), daemon.connect(), daemon.connect()
    own(displaced, root("/a"))
    edit(client, "next", roots=[root("/a")], keep="memory")
    own(carried, root("/b"), scene="next")
    client.call("scene.replace", **{"scene": "s", "from": "next"})
    own(witness, root("/witness"))
    displaced.close()
    leave(witness, client, {"/a", "/b"})
    leave(carried, client, {"/a"})
    assert paths(restarted()) == {"/a"}


def test_a_drop_ends_the_ownership(daemon, client):
    gone, returning = daemon.connect(), daemon.connect()
    own(gone, root("/a"))
    own(returning, root("/b"))
    client.call("scene.drop", scene="s")
    edit(client, roots=[root("/a")])
    own(returning, root("/b"))
    gone.close()
    leave(returning, client, {"/a"})


def test_owners_that_leave_together_share_edits(daemon, client):
    owners = [daemon.connect() for _ in range(300)]
    for number, owner in enumerate(owners):
        result = own(owner, *(root(f"/{number}/{n}") for n in range(20)))
    with daemon.paused():
        for owner in owners:
            owner.close()
    wait_until(lambda: client.call("scene.list")[0]["roots"] == 0)
    assert read_scene(client, "s")["revision"] - result["revision"] < len(owners) / 2


def test_they_are_charged_and_give_their_memory_back(start):
    daemon = start(config={"limits": {"memory": "24 MiB"}})
    owner, client = daemon.connect(), daemon.connect()

    def batch(number):
        return [root(f"/{number}/{n}", data=f"{number} {n:4000}") for n in range(100)]

    for number in range(100):
        owner.send(owner.request("scene.register", scene="s", owned=True, roots=batch(number)))
        if error := owner.receive()[2]:
            break
    assert error["code"] == "limit"
    leave(owner, client, set())
    own(client, *batch(0))
