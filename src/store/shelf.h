/* The scenes that a store has, or is about to have, by name. All zero is an empty shelf. */
#ifndef LOD_STORE_SHELF_H
#define LOD_STORE_SHELF_H

#include "store/journal.h"
#include "store/store.h"

typedef enum store_phase {
    STORE_RESTING,
    STORE_PACKING, /* it is in the queue for the loop's time */
    STORE_WRITING,
} store_phase;

typedef struct store_scene store_scene;

/* An edit, replacement or drop that is owed a reply. */
typedef struct store_request {
    lod_store_reply reply; /* `call` is NULL if there is none */
    uint64_t revision;
    char *new_name; /* owned, or NULL to keep the name */
    size_t new_name_size;
    store_scene *replaced[STORE_MAX_FORGOTTEN]; /* they go when the request is written */
    bool is_sent;                               /* the batch that is out completes it */
} store_request;

struct store_scene {
    store_journal journal;
    store_request request;
    char *name;
    size_t name_size;
    bool is_listed; /* the catalogue on disk has it */
    bool is_frozen; /* a batch that forgets it is out, and none may follow that */
    bool is_due;    /* its moves have waited long enough */
    store_phase phase;
    TAILQ_ENTRY(store_scene) queue;
    uint32_t place; /* on the shelf */
};

typedef struct store_shelf {
    LOD_ARRAY(store_scene *) scenes;
    lod_table places;
} store_shelf;

/* NULL if memory ran out. */
char *store_copy_name(lod_text name);

lod_text store_scene_name(const store_scene *scene);

/* A zeroed scene, but for its name, which need not be unique. NULL if memory ran out. */
store_scene *store_shelf_add(store_shelf *shelf, lod_text name);

/* The listed scene of that name, or NULL. */
store_scene *store_shelf_find(const store_shelf *shelf, lod_text name);

/* Takes over `name`. */
void store_shelf_rename(store_shelf *shelf, store_scene *scene, char *name, size_t size);

/* Frees the scene, and may give another its place. */
void store_shelf_remove(store_shelf *shelf, store_scene *scene);
void store_shelf_free(store_shelf *shelf);

#endif
