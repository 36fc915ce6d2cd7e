#include "quota/allocator.h"

#include "base/memory.h"
#include "quota/blocks.h"

#include <assert.h>
#include <stdalign.h>

enum {
    OFFSET_BITS = 16,
};

/* Lies just before each block. */
typedef struct header {
    alignas(max_align_t) lod_account *account;
    uint64_t
        extent; /* the bytes charged, then OFFSET_BITS for the block's offset in its allocation */
} header;

static lod_account_kind daemon_kind = {
    "memory", "the daemon", "bytes of memory in use", {SIZE_MAX}};
static lod_account *daemon_account;
static _Thread_local lod_payer payer;

static header *header_of(void *block)
{
    return (header *)block - 1;
}

static lod_account *paying_account(void)
{
    return payer.account != NULL ? payer.account : daemon_account;
}

static bool charge(size_t size, lod_priority priority)
{
    const lod_account *obstacle = lod_account_take(paying_account(), size, priority);
    if (obstacle != NULL) {
        payer.obstacle = obstacle;
    }
    return obstacle == NULL;
}

static bool is_absurd(size_t size)
{
    return size > UINT64_MAX >> (OFFSET_BITS + 1);
}

static void *label(char *allocation, size_t offset, size_t cost)
{
    *header_of(allocation + offset) = (header){paying_account(), cost << OFFSET_BITS | offset};
    return allocation + offset;
}

static void *allocate(size_t size, size_t alignment, bool zeroed)
{
    size_t offset = alignment > sizeof(header) ? alignment : sizeof(header);
    size_t cost = lod_block_size(offset + size);
    assert(offset < 1 << OFFSET_BITS);
    if (is_absurd(size) || !charge(cost, payer.priority)) {
        return NULL;
    }
    char *allocation = lod_block_allocate(cost, offset, zeroed);
    if (allocation == NULL) {
        lod_account_give_back(paying_account(), cost);
        return NULL;
    }
    return label(allocation, offset, cost);
}

static void *reallocate(void *block, size_t size)
{
    header old = *header_of(block);
    size_t old_cost = old.extent >> OFFSET_BITS;
    size_t cost = lod_block_size(sizeof(header) + size);
    size_t growth = cost > old_cost ? cost - old_cost : 0;
    if (is_absurd(size) || !charge(growth, growth > 0 ? payer.priority : LOD_ESSENTIAL)) {
        return NULL;
    }
    char *allocation = lod_block_resize(header_of(block), old_cost, cost);
    if (allocation == NULL) {
        lod_account_give_back(paying_account(), growth);
        return NULL;
    }
    if (growth == 0 || old.account != paying_account()) {
        lod_account_give_back(old.account, old_cost);
        charge(cost - growth, LOD_ESSENTIAL);
    }
    return label(allocation, sizeof(header), cost);
}

static void release(void *block)
{
    header old = *header_of(block);
    size_t cost = old.extent >> OFFSET_BITS;
    lod_account_give_back(old.account, cost);
    lod_block_free((char *)block - (old.extent & ((1 << OFFSET_BITS) - 1)), cost);
}

bool lod_allocator_install(void)
{
    static const lod_allocator allocator = {allocate, reallocate, release};
    daemon_account = lod_account_open(NULL, &daemon_kind);
    lod_set_allocator(&allocator);
    return daemon_account != NULL;
}

lod_account *lod_allocator_account(void)
{
    return daemon_account;
}

lod_account_kind *lod_allocator_kind(void)
{
    return &daemon_kind;
}

lod_payer lod_payer_set(lod_payer next)
{
    lod_payer previous = payer;
    payer = next;
    return previous;
}

lod_status lod_payer_explain(lod_status status, lod_error *error)
{
    return status == LOD_UNAVAILABLE && payer.obstacle != NULL
               ? lod_account_refuse(payer.obstacle, error)
               : status;
}
