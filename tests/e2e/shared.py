"""Scenes for the tests of several daemons, and how to compare what those hold."""

import urllib.error
import urllib.request
import uuid

from harness import Refused, wait_until

BAND = {"band": {"type": "distance", "thresholds": [10]}}


def root(number, x=0, **fields):
    plain = {"path": f"/r{number}", "id": number, "items": 2, "heuristics": ["band"]}
    return plain | {"position": [x, 0, 0]} | fields


def publish(client, scene, roots):
    draft = f"{scene}~{uuid.uuid4()}"
    client.call("scene.register", scene=draft, keep="connection", heuristics=BAND)
    for start in range(0, len(roots), 2000):
        client.call("scene.register", scene=draft, roots=roots[start : start + 2000])
    return client.call("scene.replace", scene=scene, **{"from": draft})


def read_scene(client, name):
    scene = {"roots": {}, "heuristics": {}, "assets": {}, "overrides": {}}
    page = {"cursor": 0}
    while page["cursor"] is not None:
        page = client.call("scene.get", scene=name, cursor=page["cursor"] or None)
        scene["roots"] |= {each["path"]: each for each in page["roots"]}
        for section in "heuristics", "assets", "overrides":
            scene[section] |= page.get(section, {})
        scene |= {key: page[key] for key in ("meta", "revision") if key in page}
    return scene | {"roots": dict(sorted(scene["roots"].items()))}


def contents(client):
    """All that the daemon holds, once it has caught up."""
    client.call("ping")
    return {each["scene"]: read_scene(client, each["scene"]) for each in client.call("scene.list")}


def agree(clients):
    first, *others = map(contents, clients)
    for other in others:
        assert other == first
    return first


def readiness(daemon):
    try:
        with urllib.request.urlopen(f"http://{daemon.http}/readyz") as answer:
            return answer.read().decode()
    except urllib.error.HTTPError as refusal:
        with refusal:
            assert refusal.code == 503
            return refusal.read().decode()


def is_back(client):
    try:
        client.call("ping")
    except Refused as refused:
        assert refused.code == "unavailable"
        return False
    return True


def wait_until_back(clients):
    for client in clients:
        wait_until(lambda client=client: is_back(client), "the daemon to reach its database")
