"""An edit that is sent again with its `edit_id` is applied once. test_cluster.py has PostgreSQL."""

import pytest


def paths(client, scene="s"):
    return sorted(root["path"] for root in client.call("scene.get", scene=scene)["roots"])


def add(path):
    return {"roots": [{"path": path, "items": 1}]}


@pytest.mark.parametrize("keep", ["disk", "memory"])
def test_a_repeat_gets_the_first_revision_and_changes_nothing(start, tmp_path, keep):
    client = start(state_dir=tmp_path / "state").connect()
    first = client.call("scene.register", scene="s", keep=keep, edit_id="a", **add("/a"))
    client.call("scene.register", scene="s", remove=["/a"], **add("/b"))
    assert client.call("scene.register", scene="s", edit_id="a", **add("/a")) == first
    assert paths(client) == ["/b"]
    client.call("scene.register", scene="other", edit_id="a", **add("/a"))
    assert paths(client, "other") == ["/a"]


def test_ids_outlast_a_crash(start, tmp_path):
    daemon = start(state_dir=tmp_path / "state")
    client = daemon.connect()
    client.call("scene.register", scene="draft", keep="connection", **add("/old"))
    client.call("scene.register", scene="t", **add("/t"))
    edits = [
        ("scene.replace", {"scene": "s", "from": "draft", "edit_id": "1"}),
        ("scene.register", {"scene": "s", "remove": ["/old"], "edit_id": "2", **add("/a")}),
        ("scene.drop", {"scene": "t", "edit_id": "3"}),
    ]
    answers = [client.call(method, **params) for method, params in edits]
    client.call("scene.register", scene="s", remove=["/a"], **add("/b"))
    client.call("scene.register", scene="t", **add("/again"))
    daemon.kill()
    client = start(state_dir=tmp_path / "state").connect()
    assert [client.call(method, **params) for method, params in edits] == answers
    assert (paths(client), paths(client, "t")) == (["/b"], ["/again"])


def test_what_was_refused_or_goes_with_a_connection_is_applied_again(client):
    client.refusal("scene.register", scene="s", edit_id="a", if_revision=1, **add("/a"))
    client.call("scene.register", scene="s", edit_id="a", **add("/a"))
    assert paths(client) == ["/a"]
    for scene, extra in ("s", {"owned": True}), ("mine", {"keep": "connection"}):
        for _ in range(2):
            client.call("scene.register", scene=scene, edit_id="b", **add("/b"), **extra)
            assert "/b" in paths(client, scene)
            client.call("scene.register", scene=scene, remove=["/b"])


@pytest.mark.parametrize("edit_id", ["", "x" * 65, 7])
def test_a_bad_id_is_refused(client, edit_id):
    refused = client.refusal("scene.drop", scene="s", edit_id=edit_id)
    assert (refused.code, refused.message[:8]) == ("bad_request", "edit_id:")
