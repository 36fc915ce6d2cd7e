/* The protocol's methods, and who may call them. */
#ifndef LOD_RPC_METHODS_H
#define LOD_RPC_METHODS_H

#include "rpc/call.h"

extern const lod_method lod_methods[WIRE_METHOD_COUNT];

/* Fails a call that the client's token does not allow. That goes before any fault in its params. */
void lod_methods_authorize(lod_call *call);

/* Lets go of what backup.read keeps for a client, which must have no call under way. */
void lod_backup_close(lod_calls *calls);

/* The table's functions. */
typedef lod_status lod_method_start(lod_call *call);
typedef void lod_method_finish(lod_call *call);

lod_method_start lod_start_hello, lod_start_ping, lod_start_stats;
lod_method_start lod_start_client_list, lod_start_client_close;
lod_method_start lod_start_operation, lod_start_backup, lod_start_restore;
lod_method_start lod_start_get, lod_start_follow, lod_start_list, lod_start_evaluate;
lod_method_start lod_start_open, lod_start_camera, lod_start_set, lod_start_override;
lod_method_start lod_start_explain, lod_start_watch, lod_start_resume, lod_start_view_restore,
    lod_start_close;
lod_method_finish lod_finish_follow, lod_finish_open, lod_finish_camera, lod_finish_view_edit;
lod_method_finish lod_finish_view_job;

#endif
