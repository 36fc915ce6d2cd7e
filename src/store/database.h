/* Logs and their entries in SQLite: the only part of the store that touches the disk. It knows
 * nothing of what a record means. Every call may block; one thread uses it at a time. */
#ifndef LOD_STORE_DATABASE_H
#define LOD_STORE_DATABASE_H

#include "store/store.h"

typedef struct store_database store_database;

typedef struct store_summary {
    uint64_t last_log;
    uint64_t revision_bound;
} store_summary;

/* Locks, creates if need be, and checks. Until the first write, no existing byte is changed. */
lod_status store_database_open(const char *directory, store_database **database,
                               store_summary *summary, lod_error *error);
void store_database_close(store_database *database); /* NULL is allowed */

/* Each stops at the first error, its own or a visitor's. */
lod_status store_database_read_entries(store_database *database, store_entry_visitor *visit,
                                       void *context, lod_error *error);
lod_status store_database_read_log(store_database *database, const store_entry *entry,
                                   store_record_visitor *visit, void *context, lod_error *error);
lod_status store_database_read_receipts(store_database *database, store_receipt_visitor *visit,
                                        void *context, lod_error *error);

/* Writes the batches in order, and sets the outcome of each. */
void store_database_write(store_database *database, lod_list *batches);

/* Takes one short step in giving back space. True if there is more to do. */
bool store_database_tidy(store_database *database);

#endif
