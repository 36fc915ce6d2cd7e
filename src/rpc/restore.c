/* backup.restore: one group of the catalog's. */
#include "rpc/methods.h"

#include "catalog/group.h"
#include "session/usage.h"

typedef struct restoration {
    lod_group group;
    lod_call *call;
    lod_operation operations[];
} restoration;

static void on_done(lod_group *group)
{
    restoration *self = LOD_OWNER(group, restoration, group);
    lod_call *call = self->call;
    wire_buffer *out = lod_call_result(call);
    wire_pack_list(out, group->count);
    for (const lod_operation *each = self->operations; each < self->operations + group->count;
         each++) {
        lod_usage_charge(call->session, each->spent);
        wire_pack_map(out, 3);
        wire_put_text(out, "scene", each->name);
        wire_put_uint(out, "roots", each->root_count);
        wire_put_uint(out, "revision", each->revision);
    }
    if (group->culprit != NULL) {
        call->error = group->culprit->error;
        lod_error_within(&call->error, "scenes[%td]", group->culprit - self->operations);
    }
    lod_free(self);
    lod_call_complete(call);
}

static lod_status check_name(const lod_call *call, lod_map *seen, lod_text name, lod_error *error)
{
    if (lod_map_get(seen, name) != NULL) {
        return lod_fail(error, LOD_BAD_REQUEST, "\"%s\" is named twice", lod_quote(name).text);
    }
    return lod_map_put(seen, name, seen) ? lod_token_check_scene(lod_call_token(call), name, error)
                                         : lod_fail_memory(error);
}

static lod_status check_names(const lod_call *call, lod_error *error)
{
    const wire_renamings *scenes = &call->request.renamings;
    size_t limit = call->session->sessions->quota->limits.scenes;
    if (scenes->count == 0 || scenes->count > limit) {
        lod_fail(error, LOD_BAD_REQUEST, "expected from 1 to %zu scenes", limit);
        return lod_error_within(error, "scenes");
    }
    lod_map seen = {0};
    for (size_t at = 0; at < scenes->count && error->status == LOD_OK; at++) {
        if (check_name(call, &seen, scenes->at[at].scene, error) != LOD_OK ||
            check_name(call, &seen, scenes->at[at].from, error) != LOD_OK) {
            lod_error_within(error, "scenes[%zu]", at);
        }
    }
    lod_map_free(&seen);
    return error->status;
}

lod_status lod_start_restore(lod_call *call)
{
    const wire_renamings *scenes = &call->request.renamings;
    lod_session *session = call->session;
    if (check_names(call, &call->error) != LOD_OK) {
        return call->error.status;
    }
    lod_payer previous =
        lod_payer_set((lod_payer){session->tenant->accounts[LOD_MEMORY], LOD_UPKEEP});
    restoration *self = lod_malloc(sizeof *self + scenes->count * sizeof *self->operations);
    if (self == NULL) {
        lod_payer_explain(lod_fail_memory(&call->error), &call->error);
    }
    lod_payer_set(previous);
    if (self == NULL) {
        return call->error.status;
    }
    *self = (restoration){{self->operations, scenes->count, on_done}, call};
    for (size_t at = 0; at < scenes->count; at++) {
        self->operations[at] = (lod_operation){LOD_REPLACE_SCENE,        LOD_FROM_CLIENT,
                                               scenes->at[at].scene,     scenes->at[at].from,
                                               .keep = WIRE_KEEP_DISK,   .owner = &session->owner,
                                               .tenant = session->tenant};
    }
    lod_group_submit(session->sessions->catalog, &self->group);
    return LOD_OK;
}
