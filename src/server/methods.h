/* The protocol's methods. By the time one is called, its params have the right shape and the token
 * allows it, for `request.scene` too. */
#ifndef LOD_SERVER_METHODS_H
#define LOD_SERVER_METHODS_H

#include "server/connection.h"
#include "server/dispatch.h"

typedef struct lod_call {
    lod_server *server;
    lod_caller caller;
    wire_request request;

    /* A method that sets this has done nothing yet, and is called again with the same message. */
    lod_progress put_off;
} lod_call;

/* On LOD_OK it has replied, has arranged to reply later, or has put the call off. An error is
 * replied for it. */
typedef lod_status lod_method(lod_call *call, lod_error *error);

lod_method lod_method_hello, lod_method_ping, lod_method_stats;
lod_method lod_method_register, lod_method_move, lod_method_replace, lod_method_drop;
lod_method lod_method_get, lod_method_follow, lod_method_list, lod_method_evaluate;
lod_method lod_method_open, lod_method_camera, lod_method_set, lod_method_override;
lod_method lod_method_explain, lod_method_watch, lod_method_resume, lod_method_close;

static inline const lod_token *lod_call_token(const lod_call *call)
{
    return call->caller.connection->account->token;
}

#endif
