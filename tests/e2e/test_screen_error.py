"""The keys for error on screen, vanishing and URIs, through the protocol and the store."""

import pytest
from harness import Refused

ERROR = {"type": "screen_error", "thresholds": [1, 10], "vanish": True}
ROOTS = [
    {
        "path": "/box",
        "items": 3,
        "uris": [None, "a.glb", ["b.glb", "c.glb"]],
        "heuristics": [
            ERROR
            | {
                "extent": [[-1, -1, -1], [1, 1, 1]],
                "outside": "none",
                "parts": [[0.5, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9], [0, 0, 0, 2]],
            }
        ],
        "position": [0, 0, 0],
    },
    {
        "path": "/sphere",
        "items": 2,
        "heuristics": [ERROR | {"center": [0, 0, -1], "radius": 2, "outside": "measure"}],
        "position": [0, 0, 0],
    },
]


def eye(distance, **lens):
    """An error of 1 is 16 pixels at a distance of 10."""
    lens = {"fov_y": 90, "aspect": 1, "near": 0.1, "far": 1e6, "height": 320} | lens
    return {"position": [0, 0, 1 + distance], "lens": lens}


def test_they_outlast_a_restart(start, tmp_path):
    daemon = start(state_dir=tmp_path / "state")
    daemon.connect().call("scene.register", scene="s", roots=ROOTS)
    daemon.stop()
    client = start(state_dir=tmp_path / "state").connect()
    assert sorted(client.call("scene.get", scene="s")["roots"], key=lambda r: r["path"]) == ROOTS


def test_a_view(client):
    client.call("scene.register", scene="s", roots=ROOTS)
    view = client.call("view.open", scene="s", hysteresis={"screen_error": 4})["view"]

    def shown(distance, **lens):
        client.call("view.camera", view=view, **eye(distance, **lens))
        (selection,) = set(client.selections[view].values())
        return selection

    assert [shown(distance) for distance in [9, 11, 14, 200]] == [0, 0, 1, "none"]
    client.call("view.set", view=view, hysteresis={}, max_error=8)
    assert [shown(19), shown(21), shown(21, height=640)] == [0, 1, 0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"uris": ["a"]}, "roots[0].uris: expected one for each of the 3 items, not 1"),
        ({"uris": [1, 2, 3]}, "roots[0].uris[0]: expected a string, a list of them, or nil"),
        ({"heuristics": [ERROR | {"parts": [[1]]}]}, "parts[0]: expected a box's 12 numbers"),
        ({"heuristics": [ERROR | {"outside": "hide"}]}, "heuristics[0].outside"),
        ({"heuristics": [ERROR | {"radius": -1}]}, "heuristics[0].radius"),
        ({"heuristics": [{"type": "screenError"}]}, "is written screen_error"),
    ],
)
def test_a_bad_root(client, change, message):
    with pytest.raises(Refused) as refusal:
        client.call("scene.register", scene="s", roots=[ROOTS[0] | change])
    assert message in refusal.value.message


def test_a_height_and_an_error_are_above_zero(client):
    client.call("scene.register", scene="s", roots=ROOTS)
    with pytest.raises(Refused, match="max_error: must be above 0"):
        client.call("view.open", scene="s", max_error=0)
    view = client.call("view.open", scene="s")["view"]
    with pytest.raises(Refused, match=r"lens\.height: must be above 0"):
        client.call("view.camera", view=view, **eye(1, height=0))
