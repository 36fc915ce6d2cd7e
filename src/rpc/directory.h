/* Connections by their numbers, which count up from 1 and are never used again. All zero is an
 * empty directory. */
#ifndef LOD_RPC_DIRECTORY_H
#define LOD_RPC_DIRECTORY_H

#include "base/array.h"
#include "net/transport.h"

#include <stdint.h>
#include <string.h>

typedef struct lod_directory_entry {
    uint64_t number;
    lod_connection *connection;
} lod_directory_entry;

typedef struct lod_directory {
    LOD_ARRAY(lod_directory_entry) entries; /* by ascending number */
    uint64_t last_number;
} lod_directory;

/* Returns the connection's number, or 0 if memory ran out. */
static inline uint64_t lod_directory_add(lod_directory *directory, lod_connection *connection)
{
    lod_directory_entry entry = {++directory->last_number, connection};
    return lod_array_push(&directory->entries, entry) ? entry.number : 0;
}

/* Where a number is among the entries, or would be. */
static inline size_t lod_directory_place(const lod_directory *directory, uint64_t number)
{
    size_t low = 0;
    for (size_t high = directory->entries.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (directory->entries.at[middle].number < number) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* The number must be there. */
static inline void lod_directory_remove(lod_directory *directory, uint64_t number)
{
    size_t at = lod_directory_place(directory, number);
    lod_directory_entry *all = directory->entries.at;
    memmove(all + at, all + at + 1, (--directory->entries.count - at) * sizeof *all);
}

#endif
