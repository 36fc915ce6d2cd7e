"""The assets and URIs of a converted stage."""

import pytest
import yaml

from lodd.usd import StageWarning, Variants, check, cli, convert
from stages import from_text, in_full
from variant_stages import at, mesh, town, with_set, write

LOD = Variants("lod")


def test_roots_with_the_same_levels_share_an_asset(client):
    crate = with_set("Crate", {"fine": mesh("m", 90), "box": mesh("m", 12)}, "fine")
    stage = from_text(f"""{crate}
        def "Moved" (references = </Crate>) {{\n{at(3)}}}
        def "Coarse" (references = </Crate>; variants = {{string lod = "box"}}) {{}}""")
    document = convert(stage, variants=LOD)
    levels = {"items": ["fine", "box"], "costs": [90, 12], "heuristics": ["/Crate{lod}"]}
    assert document["assets"] == {"/Crate": levels}
    assert document["roots"] == [
        {"path": "/Crate", "asset": "/Crate"},
        {"path": "/Moved", "asset": "/Crate", "position": [3, 0, 0]},
        {"path": "/Coarse", **levels, "default_index": 1},
    ]
    assert client.publish("yard", document)["roots"] == 3


def test_a_variant_that_only_brings_in_files_has_their_uris(tmp_path):
    (folder := tmp_path / "my lib").mkdir()
    whole = f'class "Kind" {{}}\ndef "A" (inherits = </Kind>) {{\n{mesh("a", 900)}}}'
    write(folder, "é#1.usda", whole, 'defaultPrim = "A"')
    write(folder, "parts.usda", f'def "B" {{\n{mesh("b", 300)}}}\ndef "C" {{\n{mesh("c", 20)}}}')
    variants = {
        "whole": ("payload = @./é#1.usda@", ""),
        "two": ("references = [@./parts.usda@</B>, @./parts.usda@</C>]", ""),
        "edited": ("payload = @./parts.usda@</B>", mesh("more", 1)),
        "internal": ("references = </Local>", ""),
        "inline": mesh("m", 2),
    }
    write(folder, "asset.usda", with_set("A", variants) + f'def "Local" {{\n{mesh("l", 9)}}}')
    path = write(tmp_path, "shot.usda", 'def "It" (references = @./my lib/asset.usda@</A>) {}')
    document = convert(path, variants=LOD, payloads="none")
    [root] = document["roots"]
    assert dict(zip(root["items"], root["uris"], strict=True)) == {
        "whole": "my%20lib/%C3%A9%231.usda",
        "two": ["my%20lib/parts.usda#/B", "my%20lib/parts.usda#/C"],
        "edited": None,
        "internal": None,
        "inline": None,
    }
    assert document["meta"]["base_uri"] == tmp_path.as_uri() + "/"


def test_the_base_uri_can_be_given(tmp_path, capfd):
    arguments = ["--variant-set", "lod,districtLod", "--base-uri", "https://cdn.example/town/"]
    assert cli.run(["convert", str(town(tmp_path, 0)), *arguments]) == 0
    document = yaml.safe_load(capfd.readouterr().out)
    assert document["meta"]["base_uri"] == "https://cdn.example/town/"
    trees = [root for root in in_full(document) if root["items"][0] == "lod0"]
    assert {tuple(root["uris"]) for root in trees} == {
        ("lod0.usda#/A", "lod1.usda#/A", "bbox.usda#/A")
    }


def test_a_heuristic_may_be_a_screen_error():
    def stage(kind):
        return from_text(f"""def {kind} "H" {{
                uniform token lod:domain = "imaging"
                float[] thresholds = [2]
            }}
            def "A" (apiSchemas = ["LODRootAPI"]) {{
                rel lod:heuristics = </H>
                {mesh("a", 9)}{mesh("b", 1, 'token visibility = "invisible"')}
            }}""")

    assert check(stage("screen_error")) == []
    assert convert(stage("screen_error"))["heuristics"]["/H"]["type"] == "screen_error"
    with pytest.warns(StageWarning, match="did you mean screen_error"):
        assert convert(stage("screenError"))["heuristics"] == {}
