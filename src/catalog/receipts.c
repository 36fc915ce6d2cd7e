#include "catalog/receipts.h"

#include <xxhash.h>

typedef struct kept_receipt {
    store_receipt receipt;
    lod_receipts *all;
    lod_timer timer;
} kept_receipt;

static lod_text key_of(const store_receipt *receipt)
{
    return (lod_text){(const char *)receipt->key, sizeof receipt->key};
}

static void forget(lod_timer *timer)
{
    kept_receipt *kept = LOD_OWNER(timer, kept_receipt, timer);
    lod_map_remove(&kept->all->by_key, key_of(&kept->receipt));
    lod_free(kept);
}

void lod_receipts_init(lod_receipts *receipts, lod_sched *sched)
{
    lod_sched_add_timers(sched, &receipts->timers, STORE_RECEIPT_SECONDS * 1000ULL, forget);
}

void lod_receipts_clear(lod_receipts *receipts)
{
    for (lod_timer *timer; (timer = LOD_POP(&receipts->timers.running, lod_timer, link)) != NULL;) {
        forget(timer);
    }
    lod_map_free(&receipts->by_key);
}

store_receipt lod_receipt_of(lod_text scene, lod_text id)
{
    if (id.size == 0) {
        return (store_receipt){0};
    }
    XXH128_hash_t hash =
        XXH3_128bits_withSeed(id.data, id.size, XXH3_64bits(scene.data, scene.size));
    return (store_receipt){{hash.low64, hash.high64}};
}

bool lod_receipts_find(const lod_receipts *receipts, store_receipt *receipt)
{
    const kept_receipt *kept =
        store_receipt_is_set(receipt) ? lod_map_get(&receipts->by_key, key_of(receipt)) : NULL;
    if (kept != NULL) {
        *receipt = kept->receipt;
    }
    return kept != NULL;
}

void lod_receipts_add(void *receipts, const store_receipt *receipt)
{
    lod_receipts *all = receipts;
    if (!store_receipt_is_set(receipt) || lod_map_get(&all->by_key, key_of(receipt)) != NULL) {
        return;
    }
    if (all->by_key.pairs.count == STORE_MOST_RECEIPTS) {
        forget(LOD_POP(&all->timers.running, lod_timer, link));
    }
    kept_receipt *kept = lod_malloc(sizeof *kept);
    if (kept == NULL) {
        return;
    }
    *kept = (kept_receipt){*receipt, all};
    if (lod_map_put(&all->by_key, key_of(&kept->receipt), kept)) {
        lod_timer_start(&kept->timer, &all->timers);
    } else {
        lod_free(kept);
    }
}
