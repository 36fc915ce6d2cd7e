/* The receipts of this daemon's latest changes. Those of shared scenes are the database's to keep.
 */
#ifndef LOD_CATALOG_RECEIPTS_H
#define LOD_CATALOG_RECEIPTS_H

#include "base/map.h"
#include "sched/sched.h"
#include "store/receipt.h"

typedef struct lod_receipts {
    lod_map by_key;
    lod_timers timers;
} lod_receipts;

void lod_receipts_init(lod_receipts *receipts, lod_sched *sched);
void lod_receipts_clear(lod_receipts *receipts);

/* One with no revision yet, or none for an empty id. */
store_receipt lod_receipt_of(lod_text scene, lod_text id);

/* True, with its revision filled in, if it is remembered. */
bool lod_receipts_find(const lod_receipts *receipts, store_receipt *receipt);

/* `receipts` is a lod_receipts. Harmless for none. Without the memory, it is forgotten. */
store_receipt_visitor lod_receipts_add;

#endif
