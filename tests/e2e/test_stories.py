"""The conformance stories, over a real socket."""

import json

import pytest
from harness import CHECKOUT


def load(name):
    lines = (CHECKOUT / "tests/data/conformance" / f"{name}.jsonl").read_text().splitlines()
    return [pytest.param(json.loads(line), id=f"{name}-{at}") for at, line in enumerate(lines)]


STORIES = load("stories") + load("stories_extras")


def messages(client, story, view):
    """Each step as a notification and a ping."""
    for step in story["steps"]:
        target = {"scene": "story"} if step["method"].startswith("scene.") else {"view": view}
        notification = client.notification(step["method"], **step["params"], **target)
        yield notification + client.request("ping")


def check_step(client, step):
    client.response()
    assert client.take("error") == []
    parts = client.take("changes")
    pairs = [pair for part in parts for pair in zip(part["roots"], part["lods"], strict=True)]
    assert len(dict(pairs)) == len(pairs)
    expected = {
        key: pytest.approx(lod, abs=1e-4) if isinstance(lod, float) else lod
        for key, lod in step["changes"]
    }
    assert dict(pairs) == expected


def begin(client, story):
    client.call("scene.register", scene="story", **story["scene"])
    return client.open_view("story", **story["view"])


@pytest.mark.parametrize("story", STORIES)
def test_step_by_step(client, story):
    view = begin(client, story)
    for step, data in zip(story["steps"], messages(client, story, view), strict=True):
        client.send(data)
        check_step(client, step)


@pytest.mark.parametrize("story", STORIES)
def test_run_together(start, tmp_path, story):
    client = start(state_dir=tmp_path / "state").connect()
    view = begin(client, story)
    client.send(b"".join(messages(client, story, view)))
    for step in story["steps"]:
        check_step(client, step)


@pytest.mark.parametrize("story", STORIES)
def test_split_at_every_byte(client, story):
    def trickle(data):
        for at in range(len(data)):
            client.sock.sendall(data[at : at + 1])

    client.send = trickle
    test_step_by_step(client, story)
