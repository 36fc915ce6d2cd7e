/* YAML and JSON as one stream of events, and the two things done with that stream: building a tree,
 * and finding a place. Private to the document reader. */
#ifndef LOD_WIRE_SYNTAX_H
#define LOD_WIRE_SYNTAX_H

#include "wire/document.h"

/* YAML tags of base64 text. An extension value has its type after the tag: `!ext5`. */
#define WIRE_BINARY_TAG "tag:yaml.org,2002:binary"
#define WIRE_EXTENSION_TAG "!ext"

typedef enum wire_event_type {
    WIRE_EVENT_SCALAR,
    WIRE_EVENT_ALIAS,
    WIRE_EVENT_LIST,
    WIRE_EVENT_MAP, /* keys and values follow in turn */
    WIRE_EVENT_END,
} wire_event_type;

/* It lasts only for the listener's call. */
typedef struct wire_event {
    wire_event_type type;
    wire_mark mark;
    wire_value scalar;
    lod_text anchor; /* that this value defines, or that an alias names */
    bool is_merge;   /* YAML's `<<` */
} wire_event;

typedef struct wire_listener {
    lod_status (*hear)(void *context, const wire_event *event, lod_error *error);
    void *context;
} wire_listener;

/* Each stops at the first error, its own or the listener's, and says where in `*failure`. */
typedef lod_status wire_syntax(lod_text text, wire_listener listener, wire_mark *failure,
                               lod_error *error);
wire_syntax wire_parse_yaml;
wire_syntax wire_parse_json;

/* What an unquoted scalar means by YAML 1.2's core schema, of which JSON's numbers are a part. A
 * string borrows `text`, which must be followed by a NUL. */
wire_value wire_resolve_scalar(lod_text text);

/* Moves `mark` past `text`, counting characters as an editor does. */
void wire_mark_advance(wire_mark *mark, lod_text text);

/* YAML's `<<`: adds to `map` the keys that it lacks, from a map or from each of a list of maps. */
lod_status wire_merge(wire_arena *arena, msgpack_object_map *map, const wire_value *sources,
                      lod_error *error);

/* Parses the document's text into its `value`. With `packs_roots`, the entries of a top-level list
 * `roots` go to the document's `roots` instead, and `*root_count` says how many. */
lod_status wire_build_tree(wire_document *document, wire_syntax *parse, bool packs_roots,
                           size_t *root_count, lod_error *error);

/* Where `place` is in `text`, or else the nearest place around it. */
wire_mark wire_locate(lod_text text, wire_syntax *parse, const char *place);

#endif
