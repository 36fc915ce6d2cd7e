/* Drives a store as the daemon does, over a few named scenes, in a directory of its own. */
#ifndef LOD_TESTS_STORE_RIG_H
#define LOD_TESTS_STORE_RIG_H

#include "store/store.h"
#include "wire/pack.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    RIG_SCENES = 4, /* named "0", "1", ... */
};

typedef struct rig_scene {
    lod_scene *scene; /* NULL if there is none */
    uint64_t revision;
    bool on_disk;

    /* The change in flight. */
    bool is_busy;
    lod_plan *plan;
    uint64_t next_revision;
    struct rig_scene *from;
    bool next_on_disk;
} rig_scene;

typedef struct rig {
    char directory[32];
    uv_loop_t loop;
    lod_scene_config config;
    lod_store *store;
    rig_scene scenes[RIG_SCENES];
    char notice[LOD_MESSAGE_SIZE];
    lod_error error;
} rig;

/* For cmocka: the state is a rig with an open store. */
int rig_setup(void **state);
int rig_teardown(void **state);

/* Closes the store, opens it again, and checks that exactly the scenes on disk came back. */
void rig_restart(rig *self);

/* Each starts a change, once the scene's last is answered. False if the engine refuses the edit. */
bool rig_edit(rig *self, size_t name, const lod_edit *edit, bool on_disk);
void rig_replace(rig *self, size_t name, size_t from, bool on_disk);
void rig_drop(rig *self, size_t name);
void rig_move(rig *self, size_t name, const lod_move *move);

/* Runs the loop until the scene's change is answered. */
void rig_wait(rig *self, size_t name);

/* The bytes of all files in the directory. */
uint64_t rig_disk_size(const rig *self);

#endif
