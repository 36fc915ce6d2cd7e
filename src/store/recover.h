/* Rebuilds a scene from its log. */
#ifndef LOD_STORE_RECOVER_H
#define LOD_STORE_RECOVER_H

#include "store/database.h"
#include "store/store.h"
#include "store/weight.h"

/* On success `*scene` is the caller's. Neither the limits of `config` nor its custom types can make
 * this fail. */
lod_status store_recover(store_database *database, const store_entry *entry,
                         const lod_store_config *config, lod_scene **scene, store_weight *weight,
                         lod_error *error);

#endif
