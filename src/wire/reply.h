/* What the daemon says of selections and edits. Plainer results are packed where they are made. */
#ifndef LOD_WIRE_REPLY_H
#define LOD_WIRE_REPLY_H

#include "wire/pack.h"
#include "wire/read.h"

#include <lod/view.h>

enum {
    WIRE_PART_SIZE = 64 << 10, /* a part of `changes` ends with the entry that reaches this */
    WIRE_MAX_LISTED_DOMAINS = 256,
};

typedef struct wire_changes {
    uint32_t view;
    bool has_seq;
    uint64_t seq;
    uint64_t revision;
    bool reset;
    bool more; /* more will follow even this list's last part */

    bool has_budget; /* send the three below */
    double bias;
    uint64_t cost;
    bool over_budget;

    lod_text meta; /* packed; empty leaves it out */
} wire_changes;

/* Packs one `changes` notification, from the `key` and `now` of as many entries as make a part, and
 * returns how many. If some are left it is marked `more`: clear `reset` and `meta`, and call
 * again with the rest. It allocates only to grow `out`. */
size_t wire_pack_changes(wire_buffer *out, const wire_changes *changes, const lod_change *list,
                         size_t count);

/* Whole notifications. `camera` is from wire_pack_camera(), or empty before the first. */
typedef struct wire_edited {
    lod_text scene;
    uint64_t revision;
    const lod_key *roots;
    size_t root_count;
    const lod_key *removed;
    size_t removed_count;
    bool reset;
    lod_text meta; /* packed; empty leaves it out */
} wire_edited;

void wire_pack_edited(wire_buffer *out, const wire_edited *edited);
void wire_pack_watched_camera(wire_buffer *out, uint32_t view, lod_text camera, bool connected);
void wire_pack_closed(wire_buffer *out, uint32_t view, const char *reason);
void wire_pack_shutdown(wire_buffer *out);

/* A scene's `meta` as clients get it: packed, and `{}` if there is none. */
lod_text wire_meta_of(const lod_scene *scene);

/* Values, to follow wire_begin_response(). */
void wire_pack_selection(wire_buffer *out, lod_selection selection);
void wire_pack_explanation(wire_buffer *out, const lod_explanation *explanation);

/* scene.list's `domains`, sorted: as many as fit in `max_size` bytes. */
void wire_put_domains(wire_buffer *out, const lod_scene *scene, size_t max_size);

/* Three keys and their values. */
void wire_put_budget(wire_buffer *out, double bias, uint64_t cost, bool over_budget);

/* {roots, lods}, and with a budget {bias, cost, over_budget}: scene.evaluate's result. */
void wire_pack_evaluation(wire_buffer *out, const lod_changes *changes, bool has_budget);

wire_reader wire_read_selection;   /* lod_selection */
wire_reader wire_read_explanation; /* lod_explanation */

/* No less than a key, and its selection, take when packed. */
static inline size_t wire_entry_size(lod_key key)
{
    return (key.path == NULL ? 0 : key.path_size) + 10;
}

#endif
