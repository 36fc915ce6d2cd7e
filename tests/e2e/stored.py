"""What the tests of the store share: reading scenes back, and a model of what they should hold."""


def read_scene(client, name):
    """The whole document, with its revision, and its roots by path."""
    scene = {"heuristics": {}, "assets": {}, "overrides": {}, "roots": {}}
    cursor = None
    while True:
        page = client.call("scene.get", scene=name, cursor=cursor)
        cursor = page.pop("cursor")
        scene["heuristics"] |= page.pop("heuristics")
        scene["assets"] |= page.pop("assets", {})
        scene["overrides"] |= page.pop("overrides")
        scene["roots"] |= {root["path"]: root for root in page.pop("roots")}
        scene |= page
        if cursor is None:
            return scene


def read_scenes(client, names=None):
    if names is None:
        names = [each["scene"] for each in client.call("scene.list")]
    return {name: read_scene(client, name) for name in names}


def root(path, x=0, **fields):
    return {"path": path, "items": ["near", "far"], "position": [x, 0, 0], **fields}


def files_in(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def read_world(client, names=None):
    """The daemon's scenes as the model has them: {name: {path: (x, data)}}."""
    return {
        name: {path: _summary(each) for path, each in scene["roots"].items()}
        for name, scene in read_scenes(client, names).items()
    }


def _summary(each):
    return each.get("position", [0])[0], each.get("data")


def _within(path, top):
    return path == top or path.startswith(top + "/")


def after(world, method, params):
    """The world that a call leaves. A move names one root, and positions are whole numbers."""
    world = dict(world)
    name = params["scene"]
    roots = world.pop(name, {})
    if method == "scene.replace":
        world[name] = world.pop(params["from"])
    elif method == "scene.register":
        for top in params.get("remove", ()):
            if top in roots:
                roots = {path: each for path, each in roots.items() if not _within(path, top)}
        world[name] = roots | {each["path"]: _summary(each) for each in params.get("roots", ())}
    elif method == "scene.move":
        (top,) = params["roots"]
        shift = params["positions"][0] - roots[top][0] if top in roots else 0
        world[name] = roots | {
            path: (x + shift, data) for path, (x, data) in roots.items() if _within(path, top)
        }
    return world
