/* Makes a change to a scene known: to its entry, to the catalog's counts, and to the observer. */
#ifndef LOD_CATALOG_PUBLISH_H
#define LOD_CATALOG_PUBLISH_H

#include "catalog/catalog.h"

/* For an operation that has been committed. Returns the scene that it displaces, or NULL. */
lod_hosted_scene *lod_publish(const lod_operation *operation);

/* Gives the entry a shared scene that has been loaded whole, and retires any that it had. */
void lod_publish_loaded(lod_catalog_entry *entry, lod_hosted_scene *scene);

/* Takes the entry's scene away and tells the observer. The caller must retire it. */
lod_hosted_scene *lod_publish_drop(lod_catalog_entry *entry);

#endif
