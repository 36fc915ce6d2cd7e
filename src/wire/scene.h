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
wire_reader wire_read_patch;         /* lod_patch */
wire_reader wire_read_asset;         /* lod_root */
wire_reader wire_read_edit;          /* lod_edit, from a map of the fields of wire_edit_table() */
wire_reader wire_read_opaque;        /* lod_text: any value, packed again in the arena */

/* The keys of a document, with `remove`, `remove_below` and `update`, for a map that has other keys
 * too. It empties `edit`. */
wire_table wire_edit_table(lod_edit *edit);

/* The same less those three: a scene document. */
wire_table wire_scene_table(lod_edit *edit);

lod_status wire_read_overrides(wire_arena *arena, const wire_value *value,
                               const lod_override **overrides, size_t *count, lod_error *error);

/* Each packs one value, leaving out fields that have their defaults. */
void wire_pack_key(wire_buffer *out, lod_key key);
void wire_pack_keys(wire_buffer *out, const lod_key *keys, size_t count);
void wire_pack_heuristic(wire_buffer *out, const lod_heuristic *heuristic); /* NULL gives nil */
void wire_pack_root(wire_buffer *out, const lod_root *root);
void wire_pack_patch(wire_buffer *out, const lod_patch *patch);
void wire_pack_asset(wire_buffer *out, const lod_root *asset);           /* NULL gives nil */
void wire_pack_override(wire_buffer *out, const lod_override *override); /* without its path */
void wire_pack_overrides(wire_buffer *out, const lod_override *overrides, size_t count);
void wire_pack_edit(wire_buffer *out, const lod_edit *edit);

/* An edit's keys and values alone, for a map that has others too. Returns how many. */
size_t wire_put_edit(wire_buffer *out, const lod_edit *edit);

/* The entries of all of an edit's lists together. */
size_t wire_edit_entry_count(const lod_edit *edit);

/* The keys of a document that have many entries. Each may refer to those before it. */
typedef enum wire_section {
    WIRE_HEURISTICS,
    WIRE_ASSETS,
    WIRE_OVERRIDES,
    WIRE_ROOTS, /* a list, where the others are maps */
    WIRE_SECTIONS,
} wire_section;

/* The order in which a whole document has them. */
wire_section wire_section_in_document(size_t place);

const char *wire_section_key(wire_section section);
size_t wire_section_count(const lod_edit *edit, wire_section section);

/* Packs the key, and begins the map or list for wire_pack_end(). */
size_t wire_begin_section(wire_buffer *out, wire_section section);

/* One entry of a section. It borrows from an edit, or from a scene and a reader. */
typedef struct wire_entry {
    wire_section section;
    lod_text name; /* or path */
    const void *value;
} wire_entry;

typedef union wire_entry_room {
    lod_root root;
    lod_override override;
} wire_entry_room;

wire_entry wire_entry_at(const lod_edit *edit, wire_section section, size_t at);

/* As lod_scene_next_root(), for `entry->section`. The entry may point into `room`. */
lod_status wire_next_entry(const lod_scene *scene, size_t *cursor, lod_reader *reader,
                           wire_entry_room *room, wire_entry *entry);

/* The value alone; and as it stands in its section, after its name if that is a map. */
void wire_pack_entry_value(wire_buffer *out, wire_entry entry);
void wire_pack_entry(wire_buffer *out, wire_entry entry);

#endif
