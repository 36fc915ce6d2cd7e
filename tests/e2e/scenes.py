"""Small scenes whose selections can be worked out by eye."""

# Item 0 within 10 units, item 1 within 20, item 2 beyond.
NEAR = {"type": "distance", "domain": "imaging", "thresholds": [10, 20]}
FAR_AWAY = [0, 1e6, 0]


def root(path, x=0, **fields):
    return {"path": path, "items": 3, "heuristics": ["near"], "position": [x, 0, 0]} | fields


def register(client, roots, scene="s", **fields):
    """Registers roots in edits of a modest size, and returns the last result."""
    for at in range(0, max(len(roots), 1), 5000):
        result = client.call(
            "scene.register",
            scene=scene,
            heuristics={"near": NEAR},
            roots=roots[at : at + 5000],
            **fields,
        )
    return result


def street(client, scene="s", **fields):
    """/a, /b and /c, which from the origin show items 0, 1 and 2."""
    return register(client, [root("/a"), root("/b", 15), root("/c", 30)], scene, **fields)


def heap(client, count, scene="s", padding=0):
    """Roots that all stand at the origin, so that all change at once. Returns their paths."""
    paths = [f"/{'x' * padding}{number}" for number in range(count)]
    register(client, [root(path) for path in paths], scene)
    return paths


def at(x):
    return [x, 0, 0]
