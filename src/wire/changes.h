/* Lists of changed selections, and the messages that carry them. A list holds its keys packed, so
 * it needs nothing of the scene, and any number of clients can be sent it by copying. */
#ifndef LOD_WIRE_CHANGES_H
#define LOD_WIRE_CHANGES_H

#include "wire/details.h"

#include <lod/view.h>

enum {
    WIRE_PART_SIZE = 64 << 10, /* of a `changes` notification, as a rule */
};

typedef struct wire_change {
    uint32_t key_end; /* in the list's keys */
    lod_selection was, now;
} wire_change;

/* All zero is an empty one. */
typedef struct wire_change_list {
    LOD_ARRAY(wire_change) entries;
    wire_buffer keys;
    wire_details details;
} wire_change_list;

/* Of the details and then the selections, which is the order in which parts take them. */
static inline size_t wire_change_list_count(const wire_change_list *list)
{
    return list->details.entries.count + list->entries.count;
}

/* No less than the keys of these take when packed. It starts to fetch their paths. */
size_t wire_keys_size(const lod_change *changes, size_t count);

/* Each is false if memory ran out, or the keys would pass 4 GiB. */
bool wire_change_list_add(wire_change_list *list, const lod_change *changes, size_t count);
bool wire_change_list_add_packed(wire_change_list *list, lod_text key, lod_selection was,
                                 lod_selection now);

void wire_change_list_free(wire_change_list *list);

/* The packed keys of the entries from `first` up to `end`. */
static inline lod_text wire_change_list_keys(const wire_change_list *list, size_t first, size_t end)
{
    size_t start = first == 0 ? 0 : list->entries.at[first - 1].key_end;
    return first == end
               ? (lod_text){""}
               : (lod_text){list->keys.at + start, list->entries.at[end - 1].key_end - start};
}

/* What a `changes` notification says besides its lists. */
typedef struct wire_changes {
    uint32_t view;
    bool has_seq;
    uint64_t seq;
    uint64_t revision;
    bool reset;

    bool has_budget; /* send the three below */
    double bias;
    uint64_t cost;
    bool over_budget;
    uint16_t budget_state; /* goes with a notification's last part, unless it is 0 */
    bool has_cost;         /* send `cost`, even with no budget */

    lod_text meta; /* packed; empty leaves it out */
} wire_changes;

/* Packs one notification, with the part of the list from entry `first` to the one that reaches
 * `part_size` bytes. Returns where the next part begins: wire_change_list_count() after the last.
 * It allocates only to grow `out`. */
size_t wire_pack_changes(wire_buffer *out, const wire_changes *changes,
                         const wire_change_list *list, size_t first, size_t part_size);

/* {roots, lods}, and any of {bias, cost, over_budget}: scene.evaluate's result. */
void wire_pack_evaluation(wire_buffer *out, const wire_changes *changes,
                          const wire_change_list *list);

/* Whichever of `bias`, `cost` and `over_budget` are to be sent, and how many that is. */
void wire_put_spending(wire_buffer *out, const wire_changes *changes);

static inline unsigned wire_spending_count(const wire_changes *changes)
{
    return changes->has_budget ? 3 : changes->has_cost;
}

void wire_pack_selection(wire_buffer *out, lod_selection selection);

/* No less than a key, and its selection, take when packed. */
static inline size_t wire_entry_size(lod_key key)
{
    return (key.path == NULL ? 0 : key.path_size) + 10;
}

#endif
