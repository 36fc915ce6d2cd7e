/* The way of an operation on a scene that several daemons share.
 *
 * An edit is prepared, and appended to the log if that still ends where this daemon's scene does.
 * If it does not, the plan is dropped, the replica catches up, and the operation starts again. A
 * refusal, or an edit that changes nothing, is confirmed in the same way. A move cannot be
 * prepared, so it is logged first, and does the same on every daemon, be that nothing. Replacing
 * and dropping do not depend on what the scene held, and so never start again.
 *
 * The commit follows the write at once. The answer, except to a move, waits for a sync. */
#ifndef LOD_CATALOG_SHARE_H
#define LOD_CATALOG_SHARE_H

#include "catalog/catalog.h"

/* For an operation that has been checked, with any outcome. True if this takes it on. */
bool lod_share_takes(lod_operation *operation);

/* Takes on replacements, or one drop, for all or none. */
void lod_share_replace(lod_operation *operations, size_t count);

/* Has a client's operation, once it has ended, wait until its outcome is safe. */
void lod_share_delay_answer(lod_operation *operation);

#endif
