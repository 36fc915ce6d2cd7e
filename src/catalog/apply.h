/* What an operation does to its scene. Each stage runs in a task, reads the operation's request and
 * `work`, and sets its `error` if it fails. */
#ifndef LOD_CATALOG_APPLY_H
#define LOD_CATALOG_APPLY_H

#include "catalog/operation.h"

/* Reads the scene: finds a document's difference, or packs an edit's record. It clears
 * `is_logged` for an edit that needs none. */
void lod_apply_examine(lod_operation *operation);

/* Writes, but lets the scene be read as it was: checks an edit and reserves its memory, and packs
 * the journal's batch if `is_logged`. */
void lod_apply_prepare(lod_operation *operation);

/* Writes: makes the change, or after an error or with `is_discarded` lets go of it. Only a move can
 * fail here. */
void lod_apply_commit(lod_operation *operation);

#endif
