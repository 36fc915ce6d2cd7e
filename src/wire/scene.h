/* The scene document and its parts, to and from the engine's structs. What is packed reads back
 * the same. `meta`, `data` and an unknown heuristic's `source` are MessagePack bytes. */
#ifndef LOD_WIRE_SCENE_H
#define LOD_WIRE_SCENE_H

#include "wire/pack.h"
#include "wire/read.h"

#include <lod/scene.h>

enum {
    /* Of `meta`, `data` and unknown heuristics, so that they fit inside any message. */
    WIRE_MAX_OPAQUE_DEPTH = 24,
    WIRE_MAX_OPAQUE_SIZE = 1 << 20,
};

wire_reader wire_read_key;           /* lod_key */
wire_reader wire_read_heuristic;     /* lod_heuristic */
wire_reader wire_read_new_heuristic; /* const lod_heuristic *, in the arena */
wire_reader wire_read_mode;          /* lod_override_mode */
wire_reader wire_read_root;          /* lod_root */
wire_reader wire_read_edit;          /* lod_edit, from a map of the fields of wire_edit_table() */
wire_reader wire_read_opaque;        /* lod_text: any value, packed again in the arena */

/* `remove`, `meta`, `heuristics`, `roots` and `overrides`, for a map that has other keys too. It
 * empties `edit`. */
wire_table wire_edit_table(lod_edit *edit);

/* The same less `remove`: a scene document. */
wire_table wire_scene_table(lod_edit *edit);

lod_status wire_read_overrides(wire_arena *arena, const wire_value *value,
                               const lod_override **overrides, size_t *count, lod_error *error);

/* Each packs one value, leaving out fields that have their defaults. */
void wire_pack_key(wire_buffer *out, lod_key key);
void wire_pack_keys(wire_buffer *out, const lod_key *keys, size_t count);
void wire_pack_heuristic(wire_buffer *out, const lod_heuristic *heuristic); /* NULL gives nil */
void wire_pack_root(wire_buffer *out, const lod_root *root);
void wire_pack_override(wire_buffer *out, const lod_override *override); /* without its path */
void wire_pack_overrides(wire_buffer *out, const lod_override *overrides, size_t count);
void wire_pack_edit(wire_buffer *out, const lod_edit *edit);

/* An edit's keys and values alone, for a map that has others too. Returns how many. */
size_t wire_put_edit(wire_buffer *out, const lod_edit *edit);

#endif
