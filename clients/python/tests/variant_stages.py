"""Stages whose levels are variants. This needs no UsdLod."""

import random


def mesh(name, triangles, body=""):
    """From -1 to 1 on each axis."""
    return f"""def Mesh "{name}" (apiSchemas = ["MaterialBindingAPI"]) {{
        int[] faceVertexCounts = {[3] * triangles}
        float3[] extent = [(-1, -1, -1), (1, 1, 1)]
        {body}
    }}
    """


def with_set(name, variants, selected=None, variant_set="lod", body="", metadata=""):
    """`variants` maps each name to its body, or to its metadata and its body."""
    blocks = ""
    for variant, text in variants.items():
        arcs, text = text if isinstance(text, tuple) else ("", text)
        blocks += f'"{variant}" ({arcs}) {{\n{text}\n}}\n'
    selection = f'variants = {{string {variant_set} = "{selected}"}}\n' if selected else ""
    sets = f'prepend variantSets = "{variant_set}"'
    return f"""def Xform "{name}" (\n{selection}{sets}\n{metadata}) {{
        {body}
        variantSet "{variant_set}" = {{\n{blocks}}}
    }}
    """


def at(x, z=0):
    return f"""double3 xformOp:translate = ({x}, 0, {z})
        uniform token[] xformOpOrder = ["xformOp:translate"]
    """


def write(folder, name, text, metadata=""):
    (folder / name).write_text(f"#usda 1.0\n(\n{metadata}\n)\n{text}\n")
    return folder / name


CAMERA = """def Camera "Camera" {
    float focalLength = 12
    double3 xformOp:translate.timeSamples = {1: (0, 3, 60), 8: (0, 3, -40)}
    uniform token[] xformOpOrder = ["xformOp:translate"]
}
"""
FRAMES = range(1, 9)


def town(folder, seed):
    """Trees with the set on the asset, houses with it on a child, and blocks that hold trees, as
    references, native instances and point instances. Returns the topmost file."""
    draw = random.Random(seed)
    counts = {"lod0": 3000, "lod1": 400, "bbox": 12}
    for name, count in counts.items():
        shaded = mesh("leaves", count, "rel material:binding = </A/Green>")
        write(folder, f"{name}.usda", f'def "A" {{\ndef Material "Green" {{}}\n{shaded}}}')
    payloads = {name: (f"payload = @./{name}.usda@</A>", "") for name in sorted(counts)}
    write(folder, "tree.usda", with_set("A", payloads | {"off": ""}, "lod1"))

    brick = "rel material:binding = </A/Looks/Brick>"
    walls = {"2k": mesh("walls", 2000, brick), "walls": mesh("walls", 60, brick)}
    looks = 'def Scope "Looks" {\ndef Material "Brick" {}\n}\n'
    house = with_set("Geo", walls, "walls", body=at(1))
    write(folder, "house.usda", f'def Xform "A" {{\n{looks}{house}}}')

    def place(name, asset, reach=40):
        shared = str(draw.random() < 0.6).lower()
        colour = f"int primvars:shade = {draw.randrange(9)}" if draw.random() < 0.3 else ""
        return f"""def "{name}" (references = @./{asset}.usda@</A>; instanceable = {shared}) {{
            {at(draw.uniform(-reach, reach), draw.uniform(-4 * reach, reach))}
            {colour}
        }}
        """

    def scatter(name, parent, count, reach):
        positions = [
            (draw.uniform(-reach, reach), 0, draw.uniform(-4 * reach, 0)) for _ in range(count)
        ]
        return f"""def PointInstancer "{name}" {{
            rel prototypes = [<{parent}/{name}/Tree>, <{parent}/{name}/House>]
            int[] protoIndices = {[draw.randrange(2) for _ in range(count)]}
            point3f[] positions = {positions}
            {place("Tree", "tree", 1)}{place("House", "house", 1)}
        }}
        """

    full = place("Oak", "tree", 3) + place("Inn", "house", 3) + scatter("Garden", "/A", 3, 2)
    block = with_set("A", {"full": full, "card": mesh("card", 100)}, "card", "districtLod")
    write(folder, "block.usda", block)

    things = [place(f"{kind}{n}", kind) for n in range(8) for kind in ("tree", "house")]
    things += [place(f"block{n}", "block", 100) for n in range(4)]
    text = f'{CAMERA}def Xform "Town" {{\n{"".join(things)}{scatter("Wood", "/Town", 12, 40)}}}'
    return write(folder, "town.usda", text, "startTimeCode = 1\nendTimeCode = 8")
