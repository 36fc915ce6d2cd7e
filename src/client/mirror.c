#include <lod/mirror.h>

#include "base/map.h"
#include "client/notifications.h"
#include "wire/details.h"
#include "wire/scene.h"
#include "wire/space.h"

#include <string.h>

enum {
    NO_NEWS = -1,
};

/* A root, an asset or a named heuristic. */
typedef struct entry {
    wire_buffer packed; /* its definition; a root's has no place */
    uint64_t told_in;   /* the last update to have defined it */
    uint64_t changed_in;
    lod_text name; /* in its map: a path, the bytes of an id, or a name */

    lod_key key;
    lod_transform transform;
    lod_selection selection;
    struct entry *asset;
    int news_at; /* in this update's list, or NO_NEWS */
    char name_bytes[];
} entry;

struct lod_mirror {
    lod_map by_path, by_id, assets, heuristics; /* each to entries */
    LOD_ARRAY(lod_root_news) news;
    LOD_ARRAY(entry *) touched; /* beside `news`; those that were removed are freed from here */
    uint64_t update_count, snapshot_in; /* the latter is the count at the last snapshot */
    bool has_changed_assets;
    wire_buffer meta, scratch;
    wire_arena arena;
};

lod_mirror *lod_mirror_create(void)
{
    lod_mirror *mirror = lod_calloc(1, sizeof *mirror);
    if (mirror != NULL && !wire_arena_init(&mirror->arena, WIRE_ARENA_SMALL)) {
        lod_free(mirror);
        return NULL;
    }
    return mirror;
}

static void free_entry(entry *gone)
{
    wire_buffer_free(&gone->packed);
    lod_free(gone);
}

static void forget_news(lod_mirror *mirror)
{
    for (size_t at = 0; at < mirror->news.count; at++) {
        mirror->touched.at[at]->news_at = NO_NEWS;
        if (mirror->news.at[at].event == LOD_ROOT_REMOVED) {
            free_entry(mirror->touched.at[at]);
        }
    }
    mirror->news.count = mirror->touched.count = 0;
}

void lod_mirror_destroy(lod_mirror *mirror)
{
    if (mirror == NULL) {
        return;
    }
    forget_news(mirror);
    lod_map *maps[] = {&mirror->by_path, &mirror->by_id, &mirror->assets, &mirror->heuristics};
    for (size_t map = 0; map < LOD_COUNT_OF(maps); map++) {
        for (size_t at = 0; at < maps[map]->pairs.count; at++) {
            free_entry(maps[map]->pairs.at[at].value);
        }
        lod_map_free(maps[map]);
    }
    lod_array_free(&mirror->news);
    lod_array_free(&mirror->touched);
    wire_buffer_free(&mirror->meta);
    wire_buffer_free(&mirror->scratch);
    wire_arena_close(&mirror->arena);
    lod_free(mirror);
}

static lod_text name_of(const lod_key *key)
{
    return key->path == NULL ? (lod_text){(const char *)&key->id, sizeof key->id}
                             : (lod_text){key->path, key->path_size};
}

static entry *find_root(const lod_mirror *mirror, lod_key key)
{
    return lod_map_get(key.path == NULL ? &mirror->by_id : &mirror->by_path, name_of(&key));
}

static wire_arena *fresh_arena(lod_mirror *mirror)
{
    wire_arena_clear(&mirror->arena);
    mirror->arena.allowance = SIZE_MAX / 2; /* the client has bounded each message */
    mirror->arena.is_lenient = mirror->arena.is_stored = true;
    return &mirror->arena;
}

/* Gives the entry of that name the definition in `scratch`. NULL if memory ran out. */
static entry *define(lod_mirror *mirror, lod_map *map, lod_text name)
{
    entry *held = lod_map_get(map, name);
    if (held == NULL) {
        if ((held = lod_malloc(sizeof *held + name.size)) == NULL) {
            return NULL;
        }
        *held = (entry){.name = {held->name_bytes, name.size}, .news_at = NO_NEWS};
        memcpy(held->name_bytes, name.data, name.size);
        if (!lod_map_put(map, held->name, held)) {
            lod_free(held);
            return NULL;
        }
    }
    held->told_in = mirror->update_count;
    lod_text bytes = wire_buffer_bytes(&mirror->scratch);
    if (!lod_text_equal(wire_buffer_bytes(&held->packed), bytes)) {
        mirror->has_changed_assets |= map == &mirror->assets && held->changed_in != 0;
        held->changed_in = mirror->update_count;
        wire_buffer_rewind(&held->packed, 0);
        wire_pack_raw(&held->packed, bytes);
    }
    return held->packed.failed || mirror->scratch.failed ? NULL : held;
}

/* Of two events for one root, the earlier in lod_root_event stands, unless it is removed. */
static lod_status note(lod_mirror *mirror, entry *root, lod_root_event event, lod_error *error)
{
    if (root->news_at != NO_NEWS) {
        lod_root_event *known = &mirror->news.at[root->news_at].event;
        *known = event < *known || event == LOD_ROOT_REMOVED ? event : *known;
        return LOD_OK;
    }
    if (!lod_scratch_reserve(&mirror->news, 1) || !lod_scratch_push(&mirror->touched, root)) {
        return lod_fail_memory(error);
    }
    root->news_at = (int)mirror->news.count;
    mirror->news.at[mirror->news.count++] = (lod_root_news){root->key, event};
    return LOD_OK;
}

static lod_status take_definitions(lod_mirror *mirror, lod_map *map, const wire_value *value,
                                   lod_error *error)
{
    if (value->type != MSGPACK_OBJECT_MAP) {
        return wire_fail_type(value, "a map", error);
    }
    for (size_t at = 0; at < value->via.map.size; at++) {
        const msgpack_object_kv *pair = &value->via.map.ptr[at];
        if (pair->key.type != MSGPACK_OBJECT_STR) {
            return wire_fail_type(&pair->key, "a name", error);
        }
        wire_buffer_rewind(&mirror->scratch, 0);
        wire_pack_value(&mirror->scratch, &pair->val);
        if (define(mirror, map, wire_text(&pair->key)) == NULL) {
            return lod_fail_memory(error);
        }
    }
    return LOD_OK;
}

static lod_status place(lod_mirror *mirror, entry *root, const lod_transform *transform,
                        lod_error *error)
{
    bool is_same = lod_text_equal((lod_text){(const char *)transform, sizeof *transform},
                                  (lod_text){(const char *)&root->transform, sizeof *transform});
    root->transform = *transform;
    return is_same ? LOD_OK : note(mirror, root, LOD_ROOT_MOVED, error);
}

static lod_status take_description(lod_mirror *mirror, const wire_value *value, lod_error *error)
{
    lod_root root;
    if (wire_read_description(fresh_arena(mirror), value, &root, error) != LOD_OK) {
        return error->status;
    }
    entry *asset = root.asset.size == 0 ? NULL : lod_map_get(&mirror->assets, root.asset);
    if (root.asset.size > 0 && (asset == NULL || asset->told_in < mirror->snapshot_in)) {
        return lod_fail(error, LOD_BAD_REQUEST, "the asset \"%s\" has not been sent",
                        lod_quote(root.asset).text);
    }
    lod_transform transform = root.transform;
    root.transform = lod_transform_at((lod_vec3){0});
    wire_buffer_rewind(&mirror->scratch, 0);
    wire_pack_root(&mirror->scratch, &root);

    lod_key key = root.has_id ? lod_key_of_id(root.id) : lod_key_of_path(root.path);
    bool is_new = find_root(mirror, key) == NULL;
    entry *held = define(mirror, root.has_id ? &mirror->by_id : &mirror->by_path, name_of(&key));
    if (held == NULL) {
        return lod_fail_memory(error);
    }
    held->key = root.has_id ? key : lod_key_of_path(held->name);
    held->asset = asset;
    if (held->changed_in == mirror->update_count &&
        note(mirror, held, is_new ? LOD_ROOT_ADDED : LOD_ROOT_CHANGED, error) != LOD_OK) {
        return error->status;
    }
    return place(mirror, held, &transform, error);
}

static lod_status take_move(lod_mirror *mirror, const wire_value *pair, lod_error *error)
{
    lod_key key;
    lod_transform transform;
    if (wire_read_key(&mirror->arena, &pair[0], &key, error) != LOD_OK ||
        wire_read_place(&mirror->arena, &pair[1], &transform, error) != LOD_OK) {
        return error->status;
    }
    entry *root = find_root(mirror, key);
    return root == NULL ? LOD_OK : place(mirror, root, &transform, error);
}

static lod_status take_kind(lod_mirror *mirror, wire_detail_kind kind, const wire_value *value,
                            lod_error *error)
{
    if (kind <= WIRE_DETAIL_ASSET) {
        return take_definitions(mirror,
                                kind == WIRE_DETAIL_ASSET ? &mirror->assets : &mirror->heuristics,
                                value, error);
    }
    if (value->type != MSGPACK_OBJECT_ARRAY) {
        return wire_fail_type(value, "a list", error);
    }
    size_t stride = kind == WIRE_DETAIL_MOVE ? 2 : 1;
    for (size_t at = 0; at + stride <= value->via.array.size; at += stride) {
        if ((stride == 2 ? take_move : take_description)(mirror, &value->via.array.ptr[at],
                                                         error) != LOD_OK) {
            return lod_error_within(error, "[%zu]", at);
        }
    }
    return LOD_OK;
}

static lod_status remove_root(lod_mirror *mirror, entry *root, lod_error *error)
{
    if (note(mirror, root, LOD_ROOT_REMOVED, error) != LOD_OK) {
        return error->status;
    }
    lod_map_remove(root->key.path == NULL ? &mirror->by_id : &mirror->by_path, root->name);
    return LOD_OK;
}

/* Finds the roots that a snapshot lacks, and those whose asset has changed. */
static lod_status review(lod_mirror *mirror, const lod_map *roots, bool is_snapshot,
                         lod_error *error)
{
    lod_status status = LOD_OK;
    for (size_t at = roots->pairs.count; status == LOD_OK && at-- > 0;) {
        entry *root = roots->pairs.at[at].value;
        if (is_snapshot && root->told_in != mirror->update_count) {
            status = remove_root(mirror, root, error);
        } else if (root->asset != NULL && root->asset->changed_in == mirror->update_count) {
            status = note(mirror, root, LOD_ROOT_CHANGED, error);
        }
    }
    return status;
}

static lod_status take_update(lod_mirror *mirror, const lod_update *update, lod_error *error)
{
    size_t parts = update->details == NULL ? 0 : update->details->count;
    for (wire_detail_kind kind = 0; kind < WIRE_DETAIL_KINDS; kind++) {
        for (size_t part = 0; part < parts; part++) {
            const wire_value *value =
                wire_find(&update->details->parts[part], wire_detail_name(kind));
            if (value != NULL && take_kind(mirror, kind, value, error) != LOD_OK) {
                return lod_error_within(error, "%s", wire_detail_name(kind));
            }
        }
    }
    for (size_t at = 0; at < update->count; at++) {
        entry *root = find_root(mirror, update->list[at].key);
        if (root != NULL && (root->selection = update->list[at].selection) == LOD_INACTIVE &&
            remove_root(mirror, root, error) != LOD_OK) {
            return error->status;
        }
    }
    if ((update->reset || mirror->has_changed_assets) &&
        (review(mirror, &mirror->by_path, update->reset, error) != LOD_OK ||
         review(mirror, &mirror->by_id, update->reset, error) != LOD_OK)) {
        return error->status;
    }
    if (update->meta.size > 0) {
        wire_buffer_rewind(&mirror->meta, 0);
        wire_pack_raw(&mirror->meta, update->meta);
    }
    return mirror->meta.failed ? lod_fail_memory(error) : LOD_OK;
}

/* After a snapshot, no root refers to a definition that it lacked. */
static void drop_untold(const lod_mirror *mirror, lod_map *map)
{
    for (size_t at = map->pairs.count; at-- > 0;) {
        entry *held = map->pairs.at[at].value;
        if (held->told_in != mirror->update_count) {
            lod_map_remove(map, held->name);
            free_entry(held);
        }
    }
}

lod_status lod_mirror_apply(lod_mirror *mirror, const lod_update *update,
                            const lod_root_news **news, size_t *count, lod_error *error)
{
    forget_news(mirror);
    mirror->update_count++;
    mirror->snapshot_in = update->reset ? mirror->update_count : mirror->snapshot_in;
    mirror->has_changed_assets = false;
    if (take_update(mirror, update, error) != LOD_OK) {
        return error->status;
    }
    if (update->reset) {
        drop_untold(mirror, &mirror->heuristics);
        drop_untold(mirror, &mirror->assets);
    }
    *news = mirror->news.at;
    *count = mirror->news.count;
    return LOD_OK;
}

static lod_status decode(lod_mirror *mirror, const entry *held, wire_reader *read, void *out,
                         lod_error *error)
{
    if (held == NULL) {
        return lod_fail(error, LOD_NOT_FOUND, "the view has nothing of that name or key");
    }
    wire_value value;
    return wire_unpack(&mirror->arena, wire_buffer_bytes(&held->packed), &value, error) != LOD_OK
               ? error->status
               : read(&mirror->arena, &value, out, error);
}

static lod_status read_root(lod_mirror *mirror, const entry *held, lod_root *root,
                            lod_selection *selection, lod_error *error)
{
    lod_root own = {0};
    fresh_arena(mirror);
    lod_status status = decode(mirror, held, wire_read_root, &own, error);
    if (held == NULL || status != LOD_OK) {
        return status;
    }
    *root = own;
    if (held->asset != NULL &&
        decode(mirror, held->asset, wire_read_asset, root, error) != LOD_OK) {
        return error->status;
    }
    root->path = own.path;
    root->has_id = own.has_id;
    root->id = own.id;
    root->asset = own.asset;
    root->data = own.data;
    root->transform = held->transform;
    *selection = held->selection;
    return LOD_OK;
}

lod_status lod_mirror_find(lod_mirror *mirror, lod_key key, lod_root *root,
                           lod_selection *selection, lod_error *error)
{
    return read_root(mirror, find_root(mirror, key), root, selection, error);
}

lod_status lod_mirror_next(lod_mirror *mirror, size_t *cursor, lod_root *root,
                           lod_selection *selection, lod_error *error)
{
    size_t at = (*cursor)++;
    size_t paths = mirror->by_path.pairs.count;
    const entry *held = at < paths                      ? mirror->by_path.pairs.at[at].value
                        : at < lod_mirror_count(mirror) ? mirror->by_id.pairs.at[at - paths].value
                                                        : NULL;
    return read_root(mirror, held, root, selection, error);
}

lod_status lod_mirror_find_heuristic(lod_mirror *mirror, lod_text name, lod_heuristic *heuristic,
                                     lod_error *error)
{
    fresh_arena(mirror);
    return decode(mirror, lod_map_get(&mirror->heuristics, name), wire_read_heuristic, heuristic,
                  error);
}

const lod_transform *lod_mirror_transform(const lod_mirror *mirror, lod_key key)
{
    const entry *root = find_root(mirror, key);
    return root == NULL ? NULL : &root->transform;
}

size_t lod_mirror_count(const lod_mirror *mirror)
{
    return mirror->by_path.pairs.count + mirror->by_id.pairs.count;
}

lod_text lod_mirror_meta(const lod_mirror *mirror)
{
    return wire_buffer_bytes(&mirror->meta);
}
