/* What is remembered of a change that a client gave an id, so that it is made only once. */
#ifndef LOD_STORE_RECEIPT_H
#define LOD_STORE_RECEIPT_H

#include <lod/base.h>

enum {
    STORE_RECEIPT_SECONDS = 600,
    STORE_MOST_RECEIPTS = 100000, /* in memory, and in SQLite */
};

/* All zero is none. */
typedef struct store_receipt {
    uint64_t key[2]; /* a hash of the scene's name and the id */
    uint64_t revision;
} store_receipt;

static inline bool store_receipt_is_set(const store_receipt *receipt)
{
    return (receipt->key[0] | receipt->key[1]) != 0;
}

typedef void store_receipt_visitor(void *context, const store_receipt *receipt);

#endif
