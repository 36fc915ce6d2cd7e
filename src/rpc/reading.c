#include "rpc/reading.h"

#include "session/usage.h"
#include "wire/frame.h"

#include <sys/param.h>

size_t lod_reading_max_size(const lod_call *call)
{
    return MIN(call->session->sessions->quota->limits.message_size, (size_t)WIRE_MAX_MESSAGE_SIZE);
}

static lod_status fail_too_large(lod_error *error, size_t max_size, const char *advice)
{
    lod_fail(error, LOD_LIMIT, "the result would not fit a message of %zu bytes; %s", max_size,
             advice);
    error->limit = "message_size";
    return LOD_LIMIT;
}

static void finish(lod_task *task)
{
    lod_call *call = LOD_OWNER(task, lod_call, task);
    lod_catalog_entry *entry =
        lod_map_get(&call->session->sessions->catalog->entries, call->request.scene);
    bool is_current = entry != NULL && entry->scene == call->reading.scene;
    lod_hosted_release(call->reading.scene);
    lod_usage_charge(call->session, task->spent);
    if (is_current) {
        entry->spent += task->spent;
    } else {
        call->error.status = LOD_OK;
    }
    if (is_current || call->method->start(call) != LOD_OK) {
        lod_call_complete(call);
    }
}

lod_status lod_reading_start(lod_call *call, void (*read)(lod_task *task), uint64_t expected)
{
    const lod_sessions *sessions = call->session->sessions;
    lod_catalog_entry *entry;
    if (lod_catalog_get(sessions->catalog, call->request.scene, &entry, &call->error) != LOD_OK) {
        return call->error.status;
    }
    call->reading = (lod_reading){lod_hosted_retain(entry->scene), lod_reading_max_size(call),
                                  sessions->quota->limits.step_work,
                                  lod_tenant_is_congested(call->session->tenant)};
    call->task = (lod_task){read, finish, &entry->scene->lock, .expected = expected};
    lod_sched_submit(sessions->sched, &call->task);
    return LOD_OK;
}

wire_buffer *lod_reading_begin_result(lod_call *call)
{
    lod_payer_set((lod_payer){call->session->tenant->accounts[LOD_OUTPUT_MEMORY], LOD_UPKEEP});
    return lod_call_result(call);
}

void lod_reading_end_result(lod_call *call, const wire_buffer *result, const char *advice)
{
    lod_error *error = &call->error;
    if (error->status == LOD_OK && result->failed) {
        lod_fail_memory(error);
    } else if (error->status == LOD_OK && result->count > call->reading.max_size) {
        fail_too_large(error, call->reading.max_size, advice);
    }
    lod_payer_explain(error->status, error);
}
