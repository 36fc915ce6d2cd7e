/* Each method's params, checked for shape and read into the engine's structs. Ranges, order and
 * references are the engine's to check. */
#ifndef LOD_WIRE_REQUEST_H
#define LOD_WIRE_REQUEST_H

#include "wire/message.h"
#include "wire/view.h"

enum {
    WIRE_MAX_NAME_SIZE = 255, /* bytes of a scene's or a view's name */
    WIRE_MAX_EDIT_ID_SIZE = 64,
    WIRE_BACKUP_META = 4, /* the kind of entry that follows the sections in backup.read */
};

typedef enum wire_method {
    WIRE_VIEW_CAMERA,
    WIRE_HELLO,
    WIRE_PING,
    WIRE_STATS,
    WIRE_SCENE_REGISTER,
    WIRE_SCENE_MOVE,
    WIRE_SCENE_REPLACE,
    WIRE_SCENE_GET,
    WIRE_SCENE_FOLLOW,
    WIRE_SCENE_LIST,
    WIRE_SCENE_DROP,
    WIRE_SCENE_EVALUATE,
    WIRE_VIEW_OPEN,
    WIRE_VIEW_SET,
    WIRE_VIEW_OVERRIDE,
    WIRE_VIEW_EXPLAIN,
    WIRE_VIEW_WATCH,
    WIRE_VIEW_RESUME,
    WIRE_VIEW_RESTORE,
    WIRE_VIEW_CLOSE,
    WIRE_CLIENT_LIST,
    WIRE_CLIENT_CLOSE,
    WIRE_BACKUP_READ,
    WIRE_BACKUP_RESTORE,
    WIRE_METHOD_COUNT,
} wire_method;

typedef enum wire_keep {
    WIRE_KEEP_UNSAID,
    WIRE_KEEP_DISK,
    WIRE_KEEP_MEMORY,
    WIRE_KEEP_CONNECTION,
} wire_keep;

const char *wire_method_name(wire_method method);
const char *wire_keep_name(wire_keep keep); /* NULL for WIRE_KEEP_UNSAID */

typedef struct wire_renaming {
    lod_text scene, from;
} wire_renaming;

typedef struct wire_renamings {
    const wire_renaming *at;
    size_t count;
} wire_renamings;

/* Members that a method lacks, or that were left out, are zero. It borrows from the arena and the
 * message's bytes, and may be copied. A name is never empty, and has no control characters. */
typedef struct wire_request {
    wire_method method;
    lod_text scene;
    uint32_t view;
    wire_keep keep;      /* scene.register, scene.replace */
    lod_text edit_id;    /* those two, and scene.drop */
    lod_text name;       /* view.open, view.watch */
    bool is_from_backup; /* scene.register */

    /* view.camera, scene.evaluate */
    lod_camera camera;
    bool has_seq;
    uint64_t seq;

    union {
        struct {
            uint64_t protocol; /* as sent */
            lod_text token;
        } hello;
        lod_edit edit;            /* scene.register; for view.override, its `overrides` alone */
        uint64_t client;          /* client.close; for client.list, its cursor */
        wire_renamings renamings; /* backup.restore */
        uint64_t page;            /* backup.read */
        lod_move move;            /* scene.move */
        lod_text from;            /* scene.replace */
        struct {
            uint64_t cursor;
            size_t limit;         /* above 0 if given */
            const lod_key *roots; /* not NULL if given, and then the other two are not */
            size_t root_count;
        } get;
        struct {
            bool moves, stop;
        } follow;
        wire_options options; /* view.open, view.set, scene.evaluate */
        lod_key root;         /* view.explain */
        bool wants_cameras;   /* view.watch */
        lod_text resume;      /* view.resume */
        struct {
            lod_held held;
            size_t selection_count; /* once it is read, the same as `held.count` */
        } restore;
    };
} wire_request;

wire_reader wire_read_name; /* lod_text: of a scene or a view */

/* LOD_BAD_REQUEST for an unknown name. */
lod_status wire_method_find(lod_text name, wire_method *method, lod_error *error);

/* Reads the params of a request or notification whose method was found. */
lod_status wire_request_read(wire_arena *arena, wire_method method, const wire_message *message,
                             wire_request *request, lod_error *error);

/* Packs the map of params that would read back as `request`. */
void wire_pack_params(wire_buffer *out, const wire_request *request);

#endif
