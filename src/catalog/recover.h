/* Brings back the scenes that the store holds, by replaying their records as operations. */
#ifndef LOD_CATALOG_RECOVER_H
#define LOD_CATALOG_RECOVER_H

#include "catalog/catalog.h"

/* Subscribes to the store, and blocks until all is loaded, so the sched must not have started. The
 * scenes may be past the catalog's limits. */
lod_status lod_catalog_recover(lod_catalog *catalog, lod_error *error);

#endif
