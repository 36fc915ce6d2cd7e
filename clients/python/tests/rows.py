"""Small scenes for the client's tests."""

LENS = {"fov_y": 60, "aspect": 1, "near": 0.1, "far": 1000}


def at(x, **fields):
    return {"position": (x, 0, 0), **fields}


def row(count, spacing=100, **fields):
    """Roots along the X axis, with ids, that change item at distances of 10 and 20."""
    return {
        "heuristics": {"near": {"type": "distance", "domain": "imaging", "thresholds": [10, 20]}},
        "roots": [
            {
                "path": f"/Row/Thing{n}",
                "id": n,
                "items": ["high", "medium", "low"],
                "heuristics": ["near"],
                "position": [n * spacing, 0, 0],
                **fields,
            }
            for n in range(count)
        ],
    }
