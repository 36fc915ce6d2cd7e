#include "rpc/methods.h"

const lod_method lod_methods[] = {
    [WIRE_HELLO] = {lod_start_hello},
    [WIRE_PING] = {lod_start_ping},
    [WIRE_STATS] = {lod_start_stats, .role = LOD_ROLE_ADMIN},
    [WIRE_CLIENT_LIST] = {lod_start_client_list, .role = LOD_ROLE_ADMIN},
    [WIRE_CLIENT_CLOSE] = {lod_start_client_close, .role = LOD_ROLE_ADMIN},
    [WIRE_BACKUP_READ] = {lod_start_backup, .role = LOD_ROLE_ADMIN, .is_notice = true},
    [WIRE_BACKUP_RESTORE] = {lod_start_restore, .role = LOD_ROLE_ADMIN},
    [WIRE_SCENE_REGISTER] = {lod_start_operation, .role = LOD_ROLE_PUBLISHER},
    [WIRE_SCENE_MOVE] = {lod_start_operation, .role = LOD_ROLE_PUBLISHER},
    [WIRE_SCENE_REPLACE] = {lod_start_operation, .role = LOD_ROLE_PUBLISHER},
    [WIRE_SCENE_DROP] = {lod_start_operation, .role = LOD_ROLE_PUBLISHER},
    [WIRE_SCENE_GET] = {lod_start_get, .is_notice = true},
    [WIRE_SCENE_FOLLOW] = {lod_start_follow, lod_finish_follow, .is_notice = true},
    [WIRE_SCENE_LIST] = {lod_start_list, .is_notice = true},
    [WIRE_SCENE_EVALUATE] = {lod_start_evaluate, .is_notice = true},
    [WIRE_VIEW_OPEN] = {lod_start_open, lod_finish_open},
    [WIRE_VIEW_CAMERA] = {lod_start_camera, lod_finish_camera, .overlaps = true},
    [WIRE_VIEW_SET] = {lod_start_set, lod_finish_view_edit},
    [WIRE_VIEW_OVERRIDE] = {lod_start_override, lod_finish_view_edit},
    [WIRE_VIEW_EXPLAIN] = {lod_start_explain, lod_finish_view_job},
    [WIRE_VIEW_WATCH] = {lod_start_watch},
    [WIRE_VIEW_RESUME] = {lod_start_resume},
    [WIRE_VIEW_RESTORE] = {lod_start_view_restore, lod_finish_view_job},
    [WIRE_VIEW_CLOSE] = {lod_start_close},
};

void lod_methods_authorize(lod_call *call)
{
    lod_error *error = &call->error;
    if (call->method == NULL || call->method == &lod_methods[WIRE_HELLO]) {
        return;
    }
    if (call->session->tenant == NULL) {
        lod_fail(error, LOD_UNAUTHORIZED, "this daemon needs a hello with a token first");
        return;
    }
    const lod_token *token = lod_call_token(call);
    const wire_request *request = &call->request;
    lod_token_check_role(token, call->method->role, error);
    if (error->status == LOD_OK && request->scene.size > 0) {
        lod_token_check_scene(token, request->scene, error);
    }
    if (error->status == LOD_OK && request->method == WIRE_SCENE_REPLACE) {
        lod_token_check_scene(token, request->from, error);
    }
}
