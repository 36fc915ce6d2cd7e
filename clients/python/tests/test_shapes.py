"""The typed shapes against the scene's JSON Schema, and against the keys that lodd knows."""

import json
import re
from collections.abc import Iterable, Mapping
from functools import reduce
from operator import getitem
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

import pytest
from harness import CHECKOUT

import lodd
from lodd import shapes
from rows import row

SCHEMA = json.loads((CHECKOUT / "proto" / "scene.schema.json").read_text())
SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean"}


def outline_of_hint(hint):
    """The set of forms that a value may take, in terms that a hint and a schema share."""
    origin, arguments = get_origin(hint), get_args(hint)
    if hint is Any:
        return {"any"}
    if hint is NoneType:
        return set()
    if hint == shapes.Numbers:
        return {("array", frozenset({"number"}))}
    if is_typeddict(hint):
        fields = {
            (key, key in hint.__required_keys__, frozenset(outline_of_hint(value)))
            for key, value in get_type_hints(hint).items()
        }
        return {("record", frozenset(fields))}
    if origin in (Union, UnionType):
        return set().union(*map(outline_of_hint, arguments))
    if origin is Literal:
        return {("const", value) for value in arguments}
    if hint in SCALARS:
        return {SCALARS[hint]}
    assert issubclass(origin, Iterable)
    form = "map" if issubclass(origin, Mapping) else "array"
    return {(form, frozenset(outline_of_hint(arguments[-1])))}


def outline_of_schema(schema):
    """Likewise. `null`, which in a file is the same as leaving a key out, is no form."""
    if "$ref" in schema:
        return outline_of_schema(reduce(getitem, schema["$ref"].split("/")[1:], SCHEMA))
    if "anyOf" in schema:
        return set().union(*map(outline_of_schema, schema["anyOf"]))
    if "enum" in schema:
        return {("const", value) for value in schema["enum"]}
    types = schema.get("type", "any")
    if not isinstance(types, str):
        each = (outline_of_schema(schema | {"type": form}) for form in types if form != "null")
        return set().union(*each)
    form = types
    if form == "array":
        return {("array", frozenset(outline_of_schema(schema["items"])))}
    if form != "object":
        return {form}
    if (others := schema.get("additionalProperties", {})) is not False:
        return {("map", frozenset(outline_of_schema(others)))}
    fields = {
        (key, key in schema.get("required", ()), frozenset(outline_of_schema(value)))
        for key, value in schema["properties"].items()
        if key != "$schema"
    }
    return {("record", frozenset(fields))}


@pytest.mark.parametrize(
    ("shape", "schema"),
    [
        (shapes.Override, SCHEMA["$defs"]["override"]),
        (shapes.Asset, SCHEMA["$defs"]["asset"]),
        (shapes.Root, SCHEMA["$defs"]["root"]),
        (shapes.Document, SCHEMA),
    ],
)
def test_a_shape_has_the_keys_and_types_of_its_schema(shape, schema):
    assert outline_of_hint(shape) == outline_of_schema(schema)


@pytest.mark.parametrize(
    ("shape", "call", "others"),
    [
        (shapes.Camera, lambda _, view, x: view.camera(x), {"view"}),
        (shapes.Eye, lambda _, view, x: view.camera({"cameras": [x]}), set()),
        (shapes.Lens, lambda _, view, x: view.camera({"lens": x}), set()),
        (shapes.ViewOptions, lambda _, view, x: view.set(**x), {"view"}),
        (shapes.Hysteresis, lambda _, view, x: view.set(hysteresis=x), set()),
        (
            shapes.Edit,
            lambda client, _, x: client.register("row", **x),
            {"scene", "first_root", "from_backup"},
        ),
        (shapes.Update, lambda client, _, x: client.register("row", update=[x]), set()),
    ],
)
def test_a_shape_with_no_schema_has_the_keys_that_lodd_knows(client, shape, call, others):
    client.publish("row", row(1))
    with pytest.raises(lodd.RequestError) as refused:
        call(client, client.open_view("row"), {"unknown": 1})
    known = re.search(r"known here: (.*)\)", refused.value.message)[1]
    assert set(get_type_hints(shape)) | others == set(known.split(", "))


def test_results_have_the_keys_of_their_shapes(client):
    document = row(1) | {"meta": {"v": 1}, "assets": {"box": {"items": 1}}}
    results = {
        shapes.Hello: client.hello,
        shapes.Registered: client.publish("row", document),
        shapes.Moved: client.move("row", [0], positions=[1, 2, 3]),
        shapes.SceneSummary: client.scenes()[0],
        shapes.Page: client.get("row"),
    }
    for shape, result in results.items():
        assert result.keys() == get_type_hints(shape).keys()
