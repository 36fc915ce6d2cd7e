/* YAML and JSON as one stream of events, and the two things done with that stream: building a tree,
 * and finding a place. Private to the document reader. */
#ifndef LOD_DOCUMENT_SYNTAX_H
#define LOD_DOCUMENT_SYNTAX_H

#include "document/document.h"

/* YAML tags of base64 text. An extension value has its type after the tag: `!ext5`. */
#define DOCUMENT_BINARY_TAG "tag:yaml.org,2002:binary"
#define DOCUMENT_EXTENSION_TAG "!ext"

typedef enum document_event_type {
    DOCUMENT_EVENT_SCALAR,
    DOCUMENT_EVENT_ALIAS,
    DOCUMENT_EVENT_LIST,
    DOCUMENT_EVENT_MAP, /* keys and values follow in turn */
    DOCUMENT_EVENT_END,
} document_event_type;

/* It lasts only for the listener's call. */
typedef struct document_event {
    document_event_type type;
    document_mark mark;
    wire_value scalar;
    lod_text anchor; /* that this value defines, or that an alias names */
    bool is_merge;   /* YAML's `<<` */
} document_event;

/* It must refuse a list or a map that nests deeper than DOCUMENT_MAX_DEPTH. */
typedef struct document_listener {
    lod_status (*on_event)(void *context, const document_event *event, lod_error *error);
    void *context;
} document_listener;

/* Each stops at the first error, its own or the listener's, and says where in `*failure`. */
typedef lod_status document_syntax(lod_text text, document_listener listener,
                                   document_mark *failure, lod_error *error);
document_syntax document_parse_yaml;
document_syntax document_parse_json;

/* What an unquoted scalar means by YAML 1.2's core schema, of which JSON's numbers are a part. A
 * string borrows `text`, which must be followed by a NUL. */
wire_value document_resolve_scalar(lod_text text);

/* Moves `mark` past `text`, counting characters as an editor does. */
void document_mark_advance(document_mark *mark, lod_text text);

/* YAML's `<<`: adds to `map` the keys that it lacks, from a map or from each of a list of maps. */
lod_status document_merge(wire_arena *arena, msgpack_object_map *map, const wire_value *sources,
                          lod_error *error);

typedef enum document_content {
    DOCUMENT_PLAIN,
    DOCUMENT_SCENE, /* the entries of a top-level list `roots` are read into the document's `roots`
                     */
    DOCUMENT_DEEP,  /* it may nest DOCUMENT_MAX_DEPTH deep, and not only WIRE_MAX_DEPTH */
} document_content;

/* Parses the document's text into its `value`. */
lod_status document_build_tree(document_file *document, document_syntax *parse,
                               document_content content, lod_error *error);

/* Where `place` is in `text`, or else the nearest place around it. */
document_mark document_locate(lod_text text, document_syntax *parse, const char *place);

#endif
