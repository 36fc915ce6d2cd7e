/* The methods that change scenes. Each is one operation of the catalog. */
#include "rpc/methods.h"

#include "session/usage.h"

static void on_done(lod_operation *operation)
{
    lod_call *call = LOD_OWNER(operation, lod_call, operation);
    lod_usage_charge(call->session, operation->spent);
    if (operation->error.status != LOD_OK) {
        call->error = operation->error;
    } else if (operation->kind != LOD_DROP) {
        wire_buffer *out = lod_call_result(call);
        wire_pack_map(out, 2);
        wire_put_uint(out, "revision", operation->revision);
        if (operation->kind == LOD_MOVE) {
            wire_pack_string(out, "missing");
            wire_pack_list(out, operation->missing_count);
            wire_pack_raw(out, wire_buffer_bytes(&operation->missing));
        } else {
            wire_put_uint(out, "roots", operation->root_count);
        }
    }
    wire_buffer_free(&operation->missing);
    lod_call_complete(call);
}

lod_status lod_start_operation(lod_call *call)
{
    wire_request *request = &call->request;
    lod_session *session = call->session;
    lod_operation *operation = &call->operation;
    *operation = (lod_operation){LOD_DROP,
                                 LOD_FROM_CLIENT,
                                 request->scene,
                                 .keep = request->keep,
                                 .owner = &session->owner,
                                 .tenant = session->tenant,
                                 .done = on_done};
    if (request->method == WIRE_SCENE_REGISTER) {
        operation->kind = LOD_EDIT;
        operation->edit = &request->edit;
        request->edit.owner = request->edit.owner != 0 ? session->owner.number : 0;
    } else if (request->method == WIRE_SCENE_MOVE) {
        operation->kind = LOD_MOVE;
        operation->move = &request->move;
    } else if (request->method == WIRE_SCENE_REPLACE) {
        operation->kind = LOD_REPLACE_SCENE;
        operation->from = request->from;
    }
    /* Owned roots went with the connection that first sent them. */
    if (operation->edit == NULL || operation->edit->owner == 0) {
        operation->receipt = lod_receipt_of(request->scene, request->edit_id);
    }
    if (lod_catalog_submit(session->sessions->catalog, operation) != LOD_OK) {
        call->error = operation->error;
    }
    return call->error.status;
}
