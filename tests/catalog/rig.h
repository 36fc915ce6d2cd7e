/* Drives a catalog as the daemon does, over a few named scenes, with a store of its own. */
#ifndef LOD_TESTS_CATALOG_RIG_H
#define LOD_TESTS_CATALOG_RIG_H

#include "catalog/owner.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    RIG_SCENES = 4, /* named "0", "1", ... */
    RIG_OWNERS = 3,
};

typedef struct rig {
    char directory[32];
    uv_loop_t loop;
    lod_scene_config config;
    lod_quota quota;
    lod_catalog catalog;
    lod_hosted_scene *scenes[RIG_SCENES]; /* NULL where there is none */
    char log[LOD_MESSAGE_SIZE];           /* of the latest recovery */
    lod_error error;
    lod_owner owners[RIG_OWNERS]; /* an edit's `owner` must be the number of one of them */

    bool is_closing;
    lod_callback on_closed;
    uint64_t fingerprints[RIG_SCENES]; /* of those that were on disk then; otherwise 0 */
    uint64_t revisions[RIG_SCENES];
    bool had_owned[RIG_SCENES];
} rig;

/* For cmocka: the state is a rig with an open catalog. The allocator must be installed, and tearing
 * down fails if any memory is still counted. */
int rig_setup(void **state);
int rig_teardown(void **state);

/* Closes the catalog, opens it again, and checks that exactly the scenes on disk came back, less
 * their owned roots. */
void rig_restart(rig *self);

/* Each runs the loop until its change is answered, while saving and compacting go on in the
 * background. False if the engine refuses the edit. */
bool rig_edit(rig *self, size_t name, const lod_edit *edit, bool on_disk);
void rig_replace(rig *self, size_t name, size_t from, bool on_disk);
void rig_drop(rig *self, size_t name);
void rig_move(rig *self, size_t name, const lod_move *move);

/* Runs the loop once, and waits if it has nothing to do. */
void rig_turn(rig *self);

/* The bytes of all files in the directory. */
uint64_t rig_disk_size(const rig *self);

#endif
