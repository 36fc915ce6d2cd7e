/* The scene.* methods. */
#include "client/connect.h"
#include "wire/scene.h"

_Static_assert((int)LOD_KEEP_DISK == WIRE_KEEP_DISK && (int)LOD_KEEP_MEMORY == WIRE_KEEP_MEMORY &&
                   (int)LOD_KEEP_CONNECTION == WIRE_KEEP_CONNECTION,
               "lod_keep is cast to wire_keep");

static wire_request request_for(wire_method method, const char *scene)
{
    return (wire_request){.method = method, .scene = lod_text_of(scene)};
}

static lod_status read_missing(wire_arena *arena, const wire_value *value, void *out,
                               lod_error *error)
{
    lod_receipt *receipt = out;
    return wire_read_list(arena, value, wire_read_key, sizeof(lod_key), &receipt->missing,
                          &receipt->missing_count, error);
}

static lod_status read_receipt(wire_arena *arena, const wire_value *value, void *out,
                               lod_error *error)
{
    static const wire_field fields[] = {
        WIRE_REQUIRED("revision", wire_read_uint64, lod_receipt, revision),
        WIRE_OPTIONAL("roots", wire_read_size, lod_receipt, root_count),
        WIRE_WHOLE("missing", read_missing),
    };
    *(lod_receipt *)out = (lod_receipt){0};
    return wire_read_tables(arena, value, &WIRE_TABLE(fields, out), 1, error);
}

static client_result into_receipt(lod_receipt *receipt)
{
    return (client_result){receipt == NULL ? NULL : read_receipt, receipt};
}

lod_status lod_client_register(lod_client *client, const char *scene, const lod_edit *edit,
                               lod_keep keep, lod_receipt *receipt, lod_error *error)
{
    if (edit->remove_owner_count > 0) {
        lod_fail(error, LOD_BAD_REQUEST, "a daemon removes owned roots when their connection ends");
        return lod_error_within(error, "remove_owners");
    }
    wire_request request = request_for(WIRE_SCENE_REGISTER, scene);
    request.keep = (wire_keep)keep;
    request.edit = *edit;
    return client_call_edit(client, &request, into_receipt(receipt), error);
}

lod_status lod_client_move(lod_client *client, const char *scene, const lod_move *move,
                           lod_receipt *receipt, lod_error *error)
{
    wire_request request = request_for(WIRE_SCENE_MOVE, scene);
    request.move = *move;
    return client_call(client, &request, into_receipt(receipt), error);
}

lod_status lod_client_send_move(lod_client *client, const char *scene, const lod_move *move,
                                lod_error *error)
{
    wire_request request = request_for(WIRE_SCENE_MOVE, scene);
    request.move = *move;
    return client_notify(client, &request, error);
}

lod_status lod_client_replace(lod_client *client, const char *scene, const char *from,
                              lod_keep keep, lod_receipt *receipt, lod_error *error)
{
    wire_request request = request_for(WIRE_SCENE_REPLACE, scene);
    request.keep = (wire_keep)keep;
    request.from = lod_text_of(from);
    return client_call_edit(client, &request, into_receipt(receipt), error);
}

lod_status lod_client_drop(lod_client *client, const char *scene, lod_error *error)
{
    wire_request request = request_for(WIRE_SCENE_DROP, scene);
    return client_call_edit(client, &request, (client_result){0}, error);
}

static lod_status read_page(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    static const wire_field fields[] = {
        WIRE_OPTIONAL("cursor", wire_read_uint64, lod_page, cursor),
        WIRE_REQUIRED("revision", wire_read_uint64, lod_page, revision),
    };
    lod_page *page = out;
    *page = (lod_page){0};
    wire_table tables[] = {WIRE_TABLE(fields, page), wire_scene_table(&page->content)};
    page->has_more = wire_find(value, "cursor") != NULL;
    return wire_read_tables(arena, value, tables, LOD_COUNT_OF(tables), error);
}

lod_status lod_client_get(lod_client *client, const char *scene, uint64_t cursor, size_t limit,
                          lod_page *page, lod_error *error)
{
    wire_request request = request_for(WIRE_SCENE_GET, scene);
    request.get.cursor = cursor;
    request.get.limit = limit;
    request.get.roots = NULL;
    return client_call(client, &request, (client_result){read_page, page}, error);
}

lod_status lod_client_get_roots(lod_client *client, const char *scene, const lod_key *roots,
                                size_t count, lod_page *page, lod_error *error)
{
    static const lod_key none = {0};
    wire_request request = request_for(WIRE_SCENE_GET, scene);
    request.get.roots = count == 0 ? &none : roots;
    request.get.root_count = count;
    return client_call(client, &request, (client_result){read_page, page}, error);
}

lod_status lod_client_follow(lod_client *client, const char *scene, bool moves,
                             lod_receipt *receipt, lod_error *error)
{
    wire_request request = request_for(WIRE_SCENE_FOLLOW, scene);
    request.follow.moves = moves;
    request.follow.stop = false;
    client->is_tied = true;
    return client_call(client, &request, into_receipt(receipt), error);
}

lod_status lod_client_unfollow(lod_client *client, const char *scene, lod_error *error)
{
    wire_request request = request_for(WIRE_SCENE_FOLLOW, scene);
    request.follow.moves = false;
    request.follow.stop = true;
    return client_call(client, &request, (client_result){0}, error);
}

typedef struct scene_list {
    const lod_scene_info *at;
    size_t count;
} scene_list;

static lod_status read_view_names(wire_arena *arena, const wire_value *value, void *out,
                                  lod_error *error)
{
    lod_scene_info *info = out;
    return wire_read_list(arena, value, wire_read_text, sizeof(lod_text), &info->view_names,
                          &info->view_name_count, error);
}

static lod_status read_domains(wire_arena *arena, const wire_value *value, void *out,
                               lod_error *error)
{
    lod_scene_info *info = out;
    return wire_read_list(arena, value, wire_read_text, sizeof(lod_text), &info->domains,
                          &info->domain_count, error);
}

static lod_status read_info(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    static const wire_field fields[] = {
        WIRE_REQUIRED("scene", wire_read_text, lod_scene_info, name),
        WIRE_REQUIRED("roots", wire_read_size, lod_scene_info, root_count),
        WIRE_REQUIRED("views", wire_read_size, lod_scene_info, view_count),
        WIRE_REQUIRED("revision", wire_read_uint64, lod_scene_info, revision),
        WIRE_OPTIONAL("keep", wire_read_text, lod_scene_info, keep),
        WIRE_WHOLE("names", read_view_names),
        WIRE_WHOLE("domains", read_domains),
    };
    return wire_read_tables(arena, value, &WIRE_TABLE(fields, out), 1, error);
}

static lod_status read_scenes(wire_arena *arena, const wire_value *value, void *out,
                              lod_error *error)
{
    scene_list *list = out;
    return wire_read_list(arena, value, read_info, sizeof(lod_scene_info), &list->at, &list->count,
                          error);
}

lod_status lod_client_list(lod_client *client, const lod_scene_info **scenes, size_t *count,
                           lod_error *error)
{
    scene_list list = {0};
    lod_status status = client_call(client, &(wire_request){.method = WIRE_SCENE_LIST},
                                    (client_result){read_scenes, &list}, error);
    *scenes = list.at;
    *count = list.count;
    return status;
}

static lod_status read_evaluation(wire_arena *arena, const wire_value *value, void *out,
                                  lod_error *error)
{
    bool more = false;
    return client_read_update(arena, value, out, &more, error);
}

lod_status lod_client_evaluate(lod_client *client, const char *scene, const lod_camera *camera,
                               const lod_view_options *options, lod_update *result,
                               lod_error *error)
{
    wire_request request = request_for(WIRE_SCENE_EVALUATE, scene);
    request.camera = *camera;
    request.options = wire_options_of(options, false);
    return client_call(client, &request, (client_result){read_evaluation, result}, error);
}
