/* What a describing view sends beside its selections: definitions, descriptions and moves. Each is
 * kept packed, under its packed name or key, so that a later one can take its place. */
#ifndef LOD_WIRE_DETAILS_H
#define LOD_WIRE_DETAILS_H

#include "wire/pack.h"
#include "wire/read.h"

#include <lod/view.h>

/* In the order in which a client applies them. */
typedef enum wire_detail_kind {
    WIRE_DETAIL_HEURISTIC,
    WIRE_DETAIL_ASSET,
    WIRE_DETAIL_ROOT,
    WIRE_DETAIL_MOVE,
    WIRE_DETAIL_KINDS,
} wire_detail_kind;

typedef struct wire_detail {
    uint32_t start; /* in the bytes: the key, and then the value */
    uint32_t size;  /* of both */
    uint16_t key_size;
    uint8_t kind;
    bool is_dropped;
} wire_detail;

/* All zero is an empty one. */
typedef struct wire_details {
    LOD_ARRAY(wire_detail) entries;
    wire_buffer bytes;
} wire_details;

/* The key of `changes` that they go under. */
const char *wire_detail_name(wire_detail_kind kind);

static inline size_t wire_description_count(const lod_descriptions *list)
{
    return list->heuristic_count + list->asset_count + list->root_count + list->moved_count;
}

/* Reads entry `at` of that count from the scene, and adds it. False if memory ran out, or the bytes
 * would pass 4 GiB. */
bool wire_details_add(wire_details *details, const lod_descriptions *list, size_t at,
                      const lod_scene *scene, lod_reader *reader);

/* Makes `*entry` a copy of another list's, in its old bytes if they are enough. Fails likewise. */
bool wire_details_replace(wire_details *details, wire_detail *entry, const wire_details *from,
                          const wire_detail *other);

static inline lod_text wire_detail_key(const wire_details *details, const wire_detail *entry)
{
    return (lod_text){details->bytes.at + entry->start, entry->key_size};
}

/* Packs the keys and values for the entries from `first` up to `end`, and returns how many keys. */
size_t wire_put_details(wire_buffer *out, const wire_details *details, size_t first, size_t end);

wire_reader wire_read_description; /* lod_root, from an entry of `described` */

void wire_details_free(wire_details *details);

#endif
