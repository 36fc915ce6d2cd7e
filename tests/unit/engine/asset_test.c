/* Assets, and the URIs of items. */
#include "fixture.h"

static lod_edit edit_of(const lod_root *asset)
{
    static lod_named_asset named;
    named = (lod_named_asset){TEXT("tree"), asset};
    return (lod_edit){.assets = &named, .asset_count = 1};
}

static lod_status put_tree(const lod_root *asset)
{
    lod_edit edit = edit_of(asset);
    return lod_scene_edit(scene, &edit, &error);
}

static lod_root tree_at(const char *path, double x)
{
    return (lod_root){.path = lod_text_of(path),
                      .transform = lod_transform_at((lod_vec3){x, 0, 0}),
                      .asset = TEXT("tree")};
}

TEST(changing_an_asset_or_its_heuristic_changes_its_roots)
{
    lod_root asset = root_at("", 0);
    assert_ok(put_tree(&asset));
    assert_ok(put_root(tree_at("/A", 0)));
    assert_ok(put_root(tree_at("/B", 100)));
    assert_ok(put_root(root_at("/A/a/C", 0)));
    assert_string_equal(look_from(0), "/A=0 /B=3 /A/a/C=0");
    asset.item_names = (lod_text[]){TEXT("b"), TEXT("a")};
    asset.item_count = 2;
    assert_ok(put_tree(&asset));
    assert_string_equal(look_from(0), "/B=1 /A/a/C=nil");

    lod_heuristic wide = near_heuristic();
    wide.thresholds = (float[]){200, 300, 400};
    assert_ok(put_heuristic("h", &wide));
    assert_ok(put_root(tree_at("/D", 150)));
    assert_string_equal(look_from(0), "/B=0 /D=0");
}

TEST(an_equal_asset_changes_nothing)
{
    lod_root asset = root_at("", 0);
    lod_root root = tree_at("/A", 0);
    lod_edit edit = edit_of(&asset);
    edit.roots = &root;
    edit.root_count = 1;
    for (int round = 0; round < 3; round++) {
        lod_plan *plan = NULL;
        asset.default_index = round == 2;
        assert_ok(lod_scene_prepare(scene, &edit, &plan, &error));
        assert_int_equal(lod_plan_is_empty(plan), round == 1);
        lod_plan_commit(plan, NULL);
    }
}

TEST(what_is_in_use_cannot_go)
{
    lod_root asset = root_at("", 0);
    assert_refused(put_root(tree_at("/A", 0)), LOD_BAD_REQUEST, "roots[0].asset", "no asset named");
    assert_ok(put_tree(&asset));
    assert_refused(put_heuristic("h", NULL), LOD_CONFLICT, "heuristics.h", "the asset \"tree\"");
    assert_ok(put_root(tree_at("/A", 0)));
    assert_ok(put_root(root_at("/A/d/B", 0)));
    assert_refused(put_tree(NULL), LOD_CONFLICT, "assets.tree", "while \"/A\" uses it");
    asset.item_count = 3;
    assert_refused(put_tree(&asset), LOD_BAD_REQUEST, "assets.tree.items", "no item of that name");
    assert_string_equal(look_from(35), "/A=3 /A/d/B=3");
    assert_ok(remove_root("/A"));
    assert_ok(put_tree(NULL));
    assert_ok(put_heuristic("h", NULL));
}

TEST(a_root_reads_back_with_its_own_data_and_its_assets_uris)
{
    const lod_text names[] = {TEXT("a.glb"), TEXT(""), TEXT("b.glb")};
    lod_root asset = root_at("", 0);
    asset.uris = (lod_uris[]){{names, 1}, {0}, {names + 1, 2}, {0}};
    assert_ok(put_tree(&asset));
    lod_root root = tree_at("/A", 0);
    root.data = TEXT("own");
    assert_ok(put_root(root));

    lod_reader *reader = lod_reader_create();
    assert_ok(lod_scene_find_root(scene, lod_key_of_path(root.path), reader, &root));
    assert_true(lod_text_equal(root.asset, TEXT("tree")) && lod_text_equal(root.data, TEXT("own")));
    assert_int_equal(root.item_count, 4);
    for (size_t item = 0; item < root.item_count; item++) {
        assert_int_equal(root.uris[item].count, asset.uris[item].count);
        for (size_t at = 0; at < root.uris[item].count; at++) {
            assert_true(lod_text_equal(root.uris[item].list[at], asset.uris[item].list[at]));
        }
    }
    lod_reader_destroy(reader);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXED(changing_an_asset_or_its_heuristic_changes_its_roots),
        FIXED(an_equal_asset_changes_nothing),
        FIXED(what_is_in_use_cannot_go),
        FIXED(a_root_reads_back_with_its_own_data_and_its_assets_uris),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
