#include "wire/request.h"

#include "wire/move.h"
#include "wire/reply.h"
#include "wire/scene.h"

#include <string.h>

static const char *const keep_names[] = {
    [WIRE_KEEP_DISK] = "disk",
    [WIRE_KEEP_MEMORY] = "memory",
    [WIRE_KEEP_CONNECTION] = "connection",
};

const char *wire_keep_name(wire_keep keep)
{
    return keep_names[keep];
}

static lod_status read_keep(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    (void)arena;
    size_t index = 0;
    lod_status status =
        wire_read_choice(value, keep_names, LOD_COUNT_OF(keep_names), &index, error);
    *(wire_keep *)out = (wire_keep)index;
    return status;
}

lod_status wire_read_name(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    const lod_text *name = out;
    if (wire_read_text(arena, value, out, error) != LOD_OK) {
        return error->status;
    }
    if (name->size == 0) {
        return lod_fail(error, LOD_BAD_REQUEST, "a name may not be empty");
    }
    if (name->size > WIRE_MAX_NAME_SIZE) {
        return lod_fail(error, LOD_LIMIT, "a name may have at most %d bytes", WIRE_MAX_NAME_SIZE);
    }
    for (size_t i = 0; i < name->size; i++) {
        if ((unsigned char)name->data[i] < ' ' || name->data[i] == 0x7F) {
            return lod_fail(error, LOD_BAD_REQUEST, "a name may not have control characters");
        }
    }
    return LOD_OK;
}

static lod_status read_seq(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    wire_request *request = out;
    request->has_seq = true;
    return wire_read_uint64(arena, value, &request->seq, error);
}

static lod_status read_camera(wire_arena *arena, const wire_value *value, void *out,
                              lod_error *error)
{
    return wire_read_camera(arena, value, NULL, out, error);
}

static lod_status read_overrides(wire_arena *arena, const wire_value *value, void *out,
                                 lod_error *error)
{
    lod_edit *edit = out;
    return wire_read_overrides(arena, value, &edit->overrides, &edit->override_count, error);
}

static lod_status read_limit(wire_arena *arena, const wire_value *value, void *out,
                             lod_error *error)
{
    if (wire_read_size(arena, value, out, error) != LOD_OK) {
        return error->status;
    }
    return *(size_t *)out > 0 ? LOD_OK : lod_fail(error, LOD_BAD_REQUEST, "must be above 0");
}

static lod_status read_first_root(wire_arena *arena, const wire_value *value, void *out,
                                  lod_error *error)
{
    uint32_t first = 0;
    lod_status status = wire_read_uint32(arena, value, &first, error);
    ((wire_request *)out)->edit.first_root = first;
    return status;
}

static lod_status read_owned(wire_arena *arena, const wire_value *value, void *out,
                             lod_error *error)
{
    bool is_owned = false;
    lod_status status = wire_read_bool(arena, value, &is_owned, error);
    ((wire_request *)out)->edit.owner = is_owned;
    return status;
}

static lod_status read_if_revision(wire_arena *arena, const wire_value *value, void *out,
                                   lod_error *error)
{
    uint64_t *revision = wire_allocate(arena, 1, sizeof *revision, error);
    *(const uint64_t **)out = revision;
    return revision == NULL ? error->status : wire_read_uint64(arena, value, revision, error);
}

static lod_status read_edit_id(wire_arena *arena, const wire_value *value, void *out,
                               lod_error *error)
{
    const lod_text *id = out;
    if (wire_read_text(arena, value, out, error) != LOD_OK) {
        return error->status;
    }
    return id->size > 0 && id->size <= WIRE_MAX_EDIT_ID_SIZE
               ? LOD_OK
               : lod_fail(error, LOD_BAD_REQUEST, "must have 1 to %d bytes", WIRE_MAX_EDIT_ID_SIZE);
}

static lod_status read_wanted(wire_arena *arena, const wire_value *value, void *out,
                              lod_error *error)
{
    wire_request *request = out;
    return wire_read_list(arena, value, wire_read_key, sizeof(lod_key), &request->get.roots,
                          &request->get.root_count, error);
}

static lod_status read_renaming(wire_arena *arena, const wire_value *value, void *out,
                                lod_error *error)
{
    static const wire_field fields[] = {
        WIRE_REQUIRED("scene", wire_read_name, wire_renaming, scene),
        WIRE_REQUIRED("from", wire_read_name, wire_renaming, from),
    };
    return wire_read_fields(arena, value, fields, LOD_COUNT_OF(fields), out, NULL, error);
}

static lod_status read_renamings(wire_arena *arena, const wire_value *value, void *out,
                                 lod_error *error)
{
    wire_renamings *list = out;
    return wire_read_list(arena, value, read_renaming, sizeof *list->at, &list->at, &list->count,
                          error);
}

static lod_status read_held_roots(wire_arena *arena, const wire_value *value, void *out,
                                  lod_error *error)
{
    lod_held *held = out;
    return wire_read_list(arena, value, wire_read_key, sizeof(lod_key), &held->roots, &held->count,
                          error);
}

static lod_status read_held_lods(wire_arena *arena, const wire_value *value, void *out,
                                 lod_error *error)
{
    wire_request *request = out;
    return wire_read_list(arena, value, wire_read_selection, sizeof(lod_selection),
                          &request->restore.held.selections, &request->restore.selection_count,
                          error);
}

#define REQUIRED(key, read, member) WIRE_REQUIRED(key, read, wire_request, member)
#define OPTIONAL(key, read, member) WIRE_OPTIONAL(key, read, wire_request, member)
#define SCENE REQUIRED("scene", wire_read_name, scene)
#define VIEW REQUIRED("view", wire_read_uint32, view)
#define KEEP OPTIONAL("keep", read_keep, keep)
#define EDIT_ID OPTIONAL("edit_id", read_edit_id, edit_id)

/* The fields that a method has besides those in its table. */
typedef enum group {
    NO_GROUP,
    CAMERA,
    EDIT,
    MOVE,
    OPTIONS,
} group;

enum {
    MAX_FIELDS = 7,
};

static const struct method {
    const char *name;
    group group;
    wire_field fields[MAX_FIELDS];
} methods[WIRE_METHOD_COUNT] = {
    [WIRE_VIEW_CAMERA] = {"view.camera", CAMERA, {VIEW, WIRE_WHOLE("seq", read_seq)}},
    [WIRE_HELLO] = {"hello",
                    NO_GROUP,
                    {REQUIRED("protocol", wire_read_uint64, hello.protocol),
                     OPTIONAL("token", wire_read_text, hello.token)}},
    [WIRE_PING] = {"ping"},
    [WIRE_STATS] = {"stats"},
    [WIRE_SCENE_REGISTER] = {"scene.register",
                             EDIT,
                             {SCENE, KEEP, EDIT_ID, WIRE_WHOLE("first_root", read_first_root),
                              WIRE_WHOLE("owned", read_owned),
                              OPTIONAL("from_backup", wire_read_bool, is_from_backup),
                              OPTIONAL("if_revision", read_if_revision, edit.if_revision)}},
    [WIRE_SCENE_MOVE] = {"scene.move", MOVE, {SCENE}},
    [WIRE_SCENE_REPLACE] = {"scene.replace",
                            NO_GROUP,
                            {SCENE, REQUIRED("from", wire_read_name, from), KEEP, EDIT_ID}},
    [WIRE_SCENE_GET] = {"scene.get",
                        NO_GROUP,
                        {SCENE, OPTIONAL("cursor", wire_read_uint64, get.cursor),
                         OPTIONAL("limit", read_limit, get.limit),
                         WIRE_WHOLE("roots", read_wanted)}},
    [WIRE_SCENE_FOLLOW] = {"scene.follow",
                           NO_GROUP,
                           {SCENE, OPTIONAL("moves", wire_read_bool, follow.moves),
                            OPTIONAL("stop", wire_read_bool, follow.stop)}},
    [WIRE_SCENE_LIST] = {"scene.list"},
    [WIRE_SCENE_DROP] = {"scene.drop", NO_GROUP, {SCENE, EDIT_ID}},
    [WIRE_SCENE_EVALUATE] = {"scene.evaluate",
                             OPTIONS,
                             {SCENE, REQUIRED("camera", read_camera, camera)}},
    [WIRE_VIEW_OPEN] = {"view.open", OPTIONS, {SCENE, OPTIONAL("name", wire_read_name, name)}},
    [WIRE_VIEW_SET] = {"view.set", OPTIONS, {VIEW}},
    [WIRE_VIEW_OVERRIDE] = {"view.override",
                            NO_GROUP,
                            {VIEW, REQUIRED("overrides", read_overrides, edit)}},
    [WIRE_VIEW_EXPLAIN] = {"view.explain", NO_GROUP, {VIEW, REQUIRED("root", wire_read_key, root)}},
    [WIRE_VIEW_WATCH] = {"view.watch",
                         NO_GROUP,
                         {REQUIRED("name", wire_read_name, name),
                          OPTIONAL("scene", wire_read_name, scene),
                          OPTIONAL("cameras", wire_read_bool, wants_cameras)}},
    [WIRE_VIEW_RESUME] = {"view.resume", NO_GROUP, {REQUIRED("resume", wire_read_text, resume)}},
    [WIRE_VIEW_RESTORE] = {"view.restore",
                           NO_GROUP,
                           {VIEW, REQUIRED("roots", read_held_roots, restore.held),
                            WIRE_FIELD("lods", read_held_lods, 0, WIRE_IS_REQUIRED),
                            OPTIONAL("budget_state", wire_read_budget_state,
                                     restore.held.budget_state)}},
    [WIRE_VIEW_CLOSE] = {"view.close", NO_GROUP, {VIEW}},
    [WIRE_BACKUP_READ] = {"backup.read",
                          NO_GROUP,
                          {SCENE, OPTIONAL("page", wire_read_uint64, page)}},
    [WIRE_BACKUP_RESTORE] = {"backup.restore",
                             NO_GROUP,
                             {REQUIRED("scenes", read_renamings, renamings)}},
    [WIRE_CLIENT_LIST] = {"client.list", NO_GROUP, {OPTIONAL("cursor", wire_read_uint64, client)}},
    [WIRE_CLIENT_CLOSE] = {"client.close",
                           NO_GROUP,
                           {REQUIRED("client", wire_read_uint64, client)}},
};

const char *wire_method_name(wire_method method)
{
    return methods[method].name;
}

lod_status wire_method_find(lod_text name, wire_method *method, lod_error *error)
{
    for (size_t i = 0; i < WIRE_METHOD_COUNT; i++) {
        if (lod_text_equal(name, lod_text_of(methods[i].name))) {
            *method = (wire_method)i;
            return LOD_OK;
        }
    }
    return lod_fail(error, LOD_BAD_REQUEST, "no method named \"%s\"", lod_quote(name).text);
}

static lod_status read_params(wire_arena *arena, const wire_value *params, wire_request *request,
                              lod_error *error)
{
    const struct method *method = &methods[request->method];
    wire_table tables[2] = {{.fields = method->fields, .out = request}};
    while (tables[0].count < MAX_FIELDS && method->fields[tables[0].count].read != NULL) {
        tables[0].count++;
    }
    switch (method->group) {
    case CAMERA:
        return wire_read_camera(arena, params, tables, &request->camera, error);
    case MOVE:
        return wire_read_move(arena, params, tables, &request->move, error);
    case EDIT: {
        tables[1] = wire_edit_table(&request->edit);
        /* Errors in `roots` need it, and it may come after them. Its own are found in turn. */
        const wire_value *first = wire_find(params, "first_root");
        if (first != NULL) {
            (void)read_first_root(arena, first, request, error);
        }
        const wire_value *stored = wire_find(params, "from_backup");
        arena->is_stored =
            stored != NULL && stored->type == MSGPACK_OBJECT_BOOLEAN && stored->via.boolean;
        break;
    }
    case OPTIONS:
        tables[1] = wire_options_table(&request->options);
        break;
    case NO_GROUP:
        break;
    }
    lod_status status = wire_read_tables(arena, params, tables, LOD_COUNT_OF(tables), error);
    arena->is_stored = false;
    error->status = status; /* a heuristic that stays custom has left an error behind */
    if (method->group == OPTIONS) {
        request->options.given = tables[1].given;
    }
    return status;
}

lod_status wire_request_read(wire_arena *arena, wire_method method, const wire_message *message,
                             wire_request *request, lod_error *error)
{
    memset(request, 0, sizeof *request);
    request->method = method;
    const wire_value *params = NULL;
    if (wire_message_params(message, &params, error) != LOD_OK ||
        read_params(arena, params, request, error) != LOD_OK) {
        return error->status;
    }
    if (method == WIRE_SCENE_GET && request->get.roots != NULL &&
        (request->get.cursor != 0 || request->get.limit != 0)) {
        lod_fail(error, LOD_BAD_REQUEST, "stands in place of cursor and limit");
        return lod_error_within(error, "roots");
    }
    if (method == WIRE_VIEW_RESTORE &&
        request->restore.selection_count != request->restore.held.count) {
        lod_fail(error, LOD_BAD_REQUEST, "expected one selection for each root");
        return lod_error_within(error, "lods");
    }
    return LOD_OK;
}
