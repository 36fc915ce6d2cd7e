/* What the daemon says of edits and views, but for their changes. Plainer results are packed where
 * they are made. */
#ifndef LOD_WIRE_REPLY_H
#define LOD_WIRE_REPLY_H

#include "wire/changes.h"
#include "wire/read.h"

enum {
    WIRE_MAX_LISTED_DOMAINS = 256,
};

/* Whole notifications. `camera` is from wire_pack_camera(), or empty before the first. */
typedef struct wire_edited {
    lod_text scene;
    uint64_t revision;
    lod_text roots; /* packed keys, one after another; and likewise `removed` */
    size_t root_count;
    lod_text removed;
    size_t removed_count;
    bool reset;
    lod_text meta;   /* packed; empty leaves it out */
    bool has_assets; /* the edit had some */
} wire_edited;

void wire_pack_edited(wire_buffer *out, const wire_edited *edited);
void wire_pack_watched_camera(wire_buffer *out, uint32_t view, lod_text camera, bool connected);
void wire_pack_closed(wire_buffer *out, uint32_t view, const char *reason);
void wire_pack_shutdown(wire_buffer *out);

/* A value, to follow wire_begin_response(). */
void wire_pack_explanation(wire_buffer *out, const lod_explanation *explanation);

/* scene.list's `domains`, sorted: as many as fit in `max_size` bytes. */
void wire_put_domains(wire_buffer *out, const lod_scene *scene, size_t max_size);

wire_reader wire_read_selection;    /* lod_selection */
wire_reader wire_read_budget_state; /* uint16_t */
wire_reader wire_read_explanation;  /* lod_explanation */

#endif
