/* Takes operations from stage to stage. The stages themselves are in apply.h. */
#ifndef LOD_CATALOG_PIPELINE_H
#define LOD_CATALOG_PIPELINE_H

#include "catalog/catalog.h"

/* Queues an operation for `entry` and, unless it is NULL, for `from`. */
void lod_pipeline_enqueue(lod_operation *operation, lod_catalog_entry *entry,
                          lod_catalog_entry *from);

/* Puts one ahead of all in the queue, none of which may be changing the scene. */
void lod_pipeline_enqueue_first(lod_operation *operation, lod_catalog_entry *entry);

/* Queues one of the entry's own operations, unless that is queued already. */
void lod_pipeline_enqueue_own(lod_catalog_entry *entry, lod_operation *own,
                              lod_operation_kind kind);

/* Starts the entry's next operation, if its turn has come. Each that ends posts `entry->advance`.
 */
void lod_pipeline_advance(lod_catalog_entry *entry);

/* Goes on with a group whose operations have all passed their checks. */
void lod_pipeline_start_group(lod_group *group);

/* Ends an operation that has been checked, and has prepared nothing. */
void lod_pipeline_give_up(lod_operation *operation);

/* Goes on with an operation that is prepared, and logged if it is to be. */
void lod_pipeline_commit(lod_operation *operation);

/* Runs a stage under the lock of the operation's scene. */
void lod_pipeline_run(lod_operation *operation, void (*run)(lod_task *task),
                      void (*finish)(lod_task *task), bool writes, uint64_t expected);

/* About how many nanoseconds preparing it takes. */
uint64_t lod_pipeline_cost(const lod_operation *operation);

#endif
