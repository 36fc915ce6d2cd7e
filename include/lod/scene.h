/* Scenes: LOD roots, their heuristics and overrides, changed by atomic edits.
 *
 * A scene copies what it is given. What it hands out is borrowed, and valid until it is next
 * edited, moved or tidied. Any number of threads may read a scene, and open, step and close its
 * views, at once; everything here that takes a non-const scene needs it to itself. */
#ifndef LOD_SCENE_H
#define LOD_SCENE_H

#include <lod/custom.h>
#include <lod/pause.h>

LOD_BEGIN_API

typedef struct lod_scene lod_scene;

/* Names a root by its path or, where `path` is NULL, by its id. A key that comes from a scene is
 * the id if the root has one. A key only borrows its path. */
typedef struct lod_key {
    const char *path; /* not NUL-terminated */
    uint32_t path_size;
    uint32_t id;
} lod_key;

lod_key lod_key_of_path(lod_text path);
lod_key lod_key_of_id(uint32_t id);
bool lod_key_equal(lod_key a, lod_key b);
uint64_t lod_key_hash(lod_key key);

/* A key that owns its path, and so outlasts edits, the scene, and the string that it was made from.
 */
typedef struct lod_kept_key {
    lod_key key;
} lod_kept_key;

/* Copies any key. False if memory ran out. Both are safe on any thread. */
bool lod_key_keep(lod_key key, lod_kept_key *kept);
void lod_kept_key_free(lod_kept_key kept);

/* Deprecated for lod_key_keep(). These share the scene's own copy of a path, so the key must have
 * come from a scene or a view, or be the path of a root that was read back. With any other key they
 * corrupt memory. A retained key may hold up to 64 KiB. */
void lod_key_retain(lod_key key);
void lod_key_release(lod_key key);

/* A heuristic as a root lists it: written in place or, where `in_place` is NULL, by name. */
typedef struct lod_heuristic_use {
    lod_text name;
    const lod_heuristic *in_place;
} lod_heuristic_use;

/* What to load for one item. */
typedef struct lod_uris {
    const lod_text *list;
    size_t count;
} lod_uris;

typedef struct lod_root {
    lod_text path;
    bool has_id;
    uint32_t id;
    size_t item_count;
    const lod_text *item_names; /* NULL if the items are only counted, and so hold no roots */
    const uint64_t *costs;      /* NULL, or one for each item */
    int32_t default_index;
    const lod_heuristic_use *heuristics;
    size_t heuristic_count;
    lod_transform transform; /* to the world, for a nested root too */
    lod_text data;           /* kept for clients, in any encoding */
    const lod_uris *uris;    /* NULL, or one for each item */

    /* Unless this is empty, the items, costs, URIs, default and heuristics are that asset's. An
     * edit then ignores the root's own, and reading from a scene fills them in. */
    lod_text asset;

    uint64_t owner; /* as read from a scene. An edit ignores this, and gives its own */
} lod_root;

typedef enum lod_override_mode {
    LOD_OVERRIDE_INHERITED,
    LOD_OVERRIDE_NO_OVERRIDE,
    LOD_OVERRIDE_INDEXED_LOD,
    LOD_OVERRIDE_NO_LOD,
    LOD_OVERRIDE_ALL_LOD,
} lod_override_mode;

/* USD's token, such as "indexedLOD". Static storage. */
const char *lod_override_mode_name(lod_override_mode mode);

typedef struct lod_override {
    lod_text path; /* "/" is allowed here */
    lod_override_mode mode;
    float index;
    bool remove; /* in an edit: take the override at `path` away */
} lod_override;

typedef struct lod_named_heuristic {
    lod_text name;
    const lod_heuristic *heuristic; /* in an edit, NULL removes it */
} lod_named_heuristic;

/* What many roots share. Of `asset`, only the items, costs, URIs, default and heuristics count. */
typedef struct lod_named_asset {
    lod_text name;
    const lod_root *asset; /* in an edit, NULL removes it */
} lod_named_asset;

/* Bits of lod_patch.fields. */
enum {
    LOD_PATCH_ITEMS = 1 << 0,
    LOD_PATCH_HEURISTICS = 1 << 1,
    LOD_PATCH_DEFAULT_INDEX = 1 << 2,
    LOD_PATCH_COSTS = 1 << 3,
    LOD_PATCH_URIS = 1 << 4,
};

/* Changes some of a root that exists. What is NULL stays as it is, and so do the root's owner and
 * its nested roots. So does its hysteresis, unless its heuristics or its count of items change. */
typedef struct lod_patch {
    lod_key root;
    const lod_vec3 *position; /* the translation alone; not together with `transform` */
    const lod_transform *transform;
    const lod_text *data;  /* an empty one removes it */
    const lod_text *asset; /* an empty one leaves the root a copy of what the asset gave it */

    /* Only these `fields` of `levels` count, and the root must be left with no asset. Any costs and
     * URIs there number its `item_count`, even without LOD_PATCH_ITEMS. */
    const lod_root *levels;
    unsigned fields;
} lod_patch;

/* Removals go first, and take nested roots along. The rest adds, replaces or updates. */
typedef struct lod_edit {
    const lod_key *remove;
    size_t remove_count;
    const lod_named_heuristic *heuristics;
    size_t heuristic_count;
    const lod_root *roots;
    size_t root_count;
    const lod_override *overrides;
    size_t override_count;
    const lod_text *meta; /* NULL leaves it alone; kept for clients, in any encoding */

    /* For a list of roots that comes in several edits: how many came before. Errors count roots
     * from there and, above 0, a path that the scene has is refused as a repeat. */
    size_t first_root;

    const lod_named_asset *assets; /* changing one changes its roots */
    size_t asset_count;

    const lod_text *remove_below; /* every root at or under these paths, which need not be roots */
    size_t remove_below_count;
    const lod_patch *update; /* of roots that are not among `roots`; LOD_NOT_FOUND if one is gone */
    size_t update_count;

    /* Unless this is 0, `roots` belong to that owner until they are registered again. A root under
     * an owned one must have an owner too. To a daemon, any number stands for this connection. */
    uint64_t owner;
    const uint64_t *remove_owners; /* in ascending order: all of their roots. Not for a daemon */
    size_t remove_owner_count;

    /* For a daemon: LOD_CONFLICT unless the scene is at this revision, or for 0 does not exist. It
     * may be NULL, and the engine ignores it. */
    const uint64_t *if_revision;
} lod_edit;

/* Exactly one of `positions` and `transforms` is given, with `count` entries. */
typedef struct lod_move {
    const lod_key *roots;
    const lod_vec3 *positions;
    const lod_transform *transforms;
    size_t count;
} lod_move;

/* An edit that would pass one of these fails with LOD_LIMIT. A scene already past one, because it
 * was lowered, still takes edits that do not make it larger. */
typedef struct lod_limits {
    size_t roots;
    size_t named_heuristics; /* and likewise assets */
    size_t overrides;        /* in a scene, and in each view */
    size_t path_size;        /* bytes; also of any name */
    size_t depth;            /* components of a path, and so how deep roots nest */
    size_t items;
    size_t thresholds; /* and likewise parts */
    size_t heuristics_per_root;
    size_t data_size; /* bytes of a root's data */
} lod_limits;

lod_limits lod_limits_default(void);

/* The most that the engine can hold. A limit above these counts as these. */
lod_limits lod_limits_ceiling(void);

typedef struct lod_scene_config {
    lod_limits limits;
    const lod_custom_type *const *custom_types; /* checked ones, which must outlive the scene */
    size_t custom_type_count;
} lod_scene_config;

/* An empty scene, or NULL if memory ran out. A NULL `config` gives the default limits. */
lod_scene *lod_scene_create(const lod_scene_config *config);

/* Close its views and settle its plan first. NULL is allowed. */
void lod_scene_destroy(lod_scene *scene);

void lod_scene_set_limits(lod_scene *scene, const lod_limits *limits);

/* An edit that takes lod_scene_memory() well past this is stopped as it goes, with LOD_LIMIT and
 * the limit "memory". There is none at first. */
void lod_scene_set_memory_limit(lod_scene *scene, size_t bytes);

/* For preparing, committing, discarding, moving, tidying and destroying. The scene is readable in
 * the pauses of preparing and discarding, and in those of a move until its first root moves. */
void lod_scene_set_pause(lod_scene *scene, lod_pause pause);

/* Hears what an edit or a move does. Any member may be NULL. The calls come while the scene is
 * changing, so they must not use it, and their keys last only for the call. */
typedef struct lod_listener {
    void *context;
    void (*removed)(void *context, lod_key key);     /* all of these come first */
    void (*changed)(void *context, lod_key key);     /* added, registered differently, or moved */
    void (*missing)(void *context, size_t at);       /* a move's `roots[at]` does not exist */
    void (*owned_moved)(void *context, lod_key key); /* if set, in place of `changed` */
} lod_listener;

/* Applies all of an edit or, on any error, none of it. */
lod_status lod_scene_edit(lod_scene *scene, const lod_edit *edit, lod_error *error);

/* The same in two halves, so that a caller can log an edit that is sure to apply. Preparing checks
 * the edit and reserves its memory, and does not keep `edit`. Until the plan is committed or
 * discarded, the scene reads and evaluates as before, and further edits and moves are
 * LOD_CONFLICT. */
typedef struct lod_plan lod_plan;
lod_status lod_scene_prepare(lod_scene *scene, const lod_edit *edit, lod_plan **plan,
                             lod_error *error);

/* True if all that the edit says is already so. */
bool lod_plan_is_empty(const lod_plan *plan);

/* Each frees the plan, and neither can fail. `listener` may be NULL. */
void lod_plan_commit(lod_plan *plan, const lod_listener *listener);
void lod_plan_discard(lod_plan *plan);

/* Moves roots and keeps their hysteresis. Nested roots go along with their nearest moved ancestor,
 * and are reported as changed too. Of two entries for one root the later counts. On an error
 * nothing moves. */
lod_status lod_scene_move(lod_scene *scene, const lod_move *move, const lod_listener *listener,
                          lod_error *error);

size_t lod_scene_root_count(const lod_scene *scene);
lod_text lod_scene_meta(const lod_scene *scene);

/* How many roots have an owner. */
size_t lod_scene_owned_count(const lod_scene *scene);

/* True if a root with no owner has this key or, for a path, lies under it. */
bool lod_scene_has_unowned(const lod_scene *scene, lod_key key, lod_pause pause);

/* The bytes in use, in constant time. Room that removed roots have left is not counted: the scene
 * keeps it for later ones, until it is tidied. */
size_t lod_scene_memory(const lod_scene *scene);

/* For filling an empty scene in several edits, which is then quicker and takes less memory. The
 * roots are indexed all at once, by lod_scene_tidy() or by the first edit that is committed while
 * the scene has a view. Until then views are right, but slow. A large first edit needs no call. */
void lod_scene_begin_load(lod_scene *scene);
bool lod_scene_is_loading(const lod_scene *scene);

/* Ends a load. Frees the old versions of roots that no view needs any more, and the room that
 * removed roots have left once it is more than half. It also indexes the moves in a domain that has
 * got its first view. No selection or cursor changes. Packing needs some memory for a while, and
 * waits for a later call if there is none. No plan may be in hand. */
void lod_scene_tidy(lod_scene *scene);

/* True if tidying could free something worthwhile, now or once views have stepped or closed. */
bool lod_scene_is_untidy(const lod_scene *scene);

/* Reads roots back. It holds the lists that a lod_root points to, so each read ends the last. */
typedef struct lod_reader lod_reader;
lod_reader *lod_reader_create(void); /* NULL if memory ran out */
void lod_reader_destroy(lod_reader *reader);

/* Each returns LOD_NOT_FOUND for no such root or no more of them, or LOD_UNAVAILABLE.
 *
 * A cursor starts at 0 and stays below 2^32. It survives edits, and yields once each entry that
 * they leave untouched. Roots come in no set order, so a nested one may come before its parent. */
lod_status lod_scene_find_root(const lod_scene *scene, lod_key key, lod_reader *reader,
                               lod_root *root);
lod_status lod_scene_next_root(const lod_scene *scene, size_t *cursor, lod_reader *reader,
                               lod_root *root);

/* The same for assets. Each comes as a root with no path, whose `asset` is its name. */
lod_status lod_scene_find_asset(const lod_scene *scene, lod_text name, lod_reader *reader,
                                lod_root *asset);
lod_status lod_scene_next_asset(const lod_scene *scene, size_t *cursor, lod_reader *reader,
                                lod_root *asset);

/* NULL if there is none of that name. */
const lod_heuristic *lod_scene_find_heuristic(const lod_scene *scene, lod_text name);

/* False when there are no more. */
bool lod_scene_next_heuristic(const lod_scene *scene, size_t *cursor, lod_named_heuristic *named);
bool lod_scene_next_override(const lod_scene *scene, size_t *cursor, lod_override *override);

/* Gives, once each, the domains named by the heuristics that roots use. It costs what the domains
 * number, not the roots. */
bool lod_scene_next_domain(const lod_scene *scene, size_t *cursor, lod_text *domain);

LOD_END_API

#endif
