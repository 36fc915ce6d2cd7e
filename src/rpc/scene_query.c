/* The methods that ask about scenes, but for scene.get. */
#include "rpc/methods.h"

#include "base/text.h"
#include "rpc/reading.h"
#include "session/audience.h"
#include "session/follow.h"
#include "session/job.h"
#include "wire/frame.h"

/* --- scene.follow --- */

/* A change that is being committed lists no keys for the new follower, which must begin after it.
 */
static void wait_for_commit(lod_task *task)
{
    (void)task;
}

lod_status lod_start_follow(lod_call *call)
{
    const wire_request *request = &call->request;
    lod_audience *audience;
    if (lod_audience_get(call->session->sessions, request->scene, &audience, &call->error) !=
        LOD_OK) {
        return call->error.status;
    }
    if (request->follow.stop) {
        lod_follow_end(lod_follow_find(call->session, request->scene));
    } else if (lod_follow_start(call->session, audience, request->follow.moves, &call->error) !=
               LOD_OK) {
        return call->error.status;
    }
    return lod_reading_start(call, wait_for_commit, 0);
}

void lod_finish_follow(lod_call *call)
{
    lod_catalog_entry *entry;
    if (call->error.status != LOD_OK ||
        lod_catalog_get(call->session->sessions->catalog, call->request.scene, &entry,
                        &call->error) != LOD_OK) {
        return;
    }
    lod_follow *follow = lod_follow_find(call->session, call->request.scene);
    if (follow != NULL) {
        follow->has_begun = true;
    }
    wire_buffer *out = lod_call_result(call);
    wire_pack_map(out, 1);
    wire_put_uint(out, "revision", entry->revision);
}

/* --- scene.list --- */

/* Lists the names of its oldest views, up to `names_size` bytes, and counts those that have owners.
 */
static void put_views(wire_buffer *out, const lod_audience *audience, size_t names_size)
{
    size_t views = 0;
    size_t names = 0;
    wire_pack_string(out, "names");
    size_t begun = wire_begin_list(out);
    size_t names_end = out->count + names_size;
    if (audience != NULL) {
        LOD_EACH (view, &audience->views, lod_hosted_view, in_audience) {
            views += view->owner != NULL;
            if (view->name.size > 0 && out->count + view->name.size <= names_end) {
                wire_pack_text(out, view->name);
                names++;
            }
        }
    }
    wire_pack_end(out, begun, names);
    wire_put_uint(out, "views", views);
}

static void pack_listing(wire_buffer *out, const lod_catalog_entry *entry, size_t share)
{
    lod_text domains = lod_blob_bytes(entry->scene->domains);
    wire_pack_map(out, 7);
    wire_put_text(out, "scene", entry->name);
    wire_put_uint(out, "roots", entry->scene->root_count);
    wire_put_uint(out, "revision", entry->revision);
    wire_put_string(out, "keep", entry->is_file ? "file" : wire_keep_name(entry->keep));
    if (domains.size > 0 && domains.size <= share / 2) {
        wire_pack_raw(out, domains);
    } else {
        wire_pack_string(out, "domains");
        wire_pack_list(out, 0);
    }
    put_views(out, entry->observer_data, share);
}

static int compare_names(const void *left, const void *right)
{
    return lod_text_compare(((const lod_pair *)left)->key, ((const lod_pair *)right)->key);
}

lod_status lod_start_list(lod_call *call)
{
    const lod_map *entries = &call->session->sessions->catalog->entries;
    lod_pair *shown = lod_calloc(entries->pairs.count + 1, sizeof *shown);
    if (shown == NULL) {
        return lod_fail_memory(&call->error);
    }
    size_t count = 0;
    for (size_t at = 0; at < entries->pairs.count; at++) {
        const lod_catalog_entry *entry = entries->pairs.at[at].value;
        if (entry->scene != NULL && lod_token_covers(lod_call_token(call), entry->name)) {
            shown[count++] = entries->pairs.at[at];
        }
    }
    qsort(shown, count, sizeof *shown, compare_names);

    call->reading.max_size = lod_reading_max_size(call);
    wire_buffer *out = lod_reading_begin_result(call);
    wire_pack_list(out, count);
    for (size_t at = 0; at < count; at++) {
        /* Whatever views others open, their names leave room for the scenes. */
        pack_listing(out, shown[at].value, call->reading.max_size / 2 / count);
    }
    lod_reading_end_result(call, out, "use a token with fewer scenes");
    lod_payer_set((lod_payer){0});
    lod_free(shown);
    lod_call_complete(call);
    return LOD_OK;
}

/* --- scene.evaluate --- */

static void pack_evaluation(lod_call *call, const lod_changes *changes)
{
    static const char advice[] = "use sparse";
    /* What is sure to be too large is refused before it takes any more memory. */
    size_t least_size = 2 * changes->count + 30 * changes->descriptions.root_count;
    for (size_t at = 0; at < changes->count && least_size <= call->reading.max_size; at++) {
        least_size += changes->list[at].key.path == NULL ? 0 : changes->list[at].key.path_size;
    }
    if (least_size > call->reading.max_size || changes->count > WIRE_MAX_VALUES / 2 - 16) {
        lod_fail(&call->error, LOD_LIMIT, "%zu selections would not fit a message; %s",
                 changes->count, advice);
        call->error.limit = "message_size";
        return;
    }
    wire_buffer *out = lod_reading_begin_result(call);
    lod_update *update = lod_update_create(changes, call->reading.scene->scene,
                                           call->request.options.view.has_budget);
    if (update != NULL) {
        wire_pack_evaluation(out, &update->header, &update->list);
    }
    out->failed |= update == NULL;
    lod_update_release(update);
    lod_reading_end_result(call, out, advice);
}

static void step_once(lod_call *call, lod_view *view)
{
    size_t size;
    lod_stepper *stepper = lod_stepper_borrow(&size);
    lod_changes changes = {0};
    lod_view_set_pause(view, lod_pause_task);
    lod_view_set_step_limit(view, call->reading.step_limit);
    lod_status status = stepper == NULL ? lod_fail_memory(&call->error)
                                        : lod_view_step(view, &call->request.camera, stepper,
                                                        &changes, &call->error);
    if (lod_payer_explain(status, &call->error) == LOD_OK) {
        pack_evaluation(call, &changes);
    }
    lod_stepper_give_back(size);
}

static void evaluate(lod_task *task)
{
    lod_call *call = LOD_OWNER(task, lod_call, task);
    lod_payer_set((lod_payer){call->session->view_memory, LOD_GROWTH});
    lod_view *view = NULL;
    lod_status status = lod_view_open(call->reading.scene->scene, &call->request.options.view,
                                      LOD_EVALUATOR_FAST, &view, &call->error);
    if (lod_payer_explain(status, &call->error) == LOD_OK &&
        !lod_task_defer(task, lod_view_estimate(view, &call->request.camera))) {
        step_once(call, view);
    }
    lod_view_close(view);
}

lod_status lod_start_evaluate(lod_call *call)
{
    lod_audience *audience;
    /* A reload may have changed the token while the call waited. */
    if (lod_token_check_scene(lod_call_token(call), call->request.scene, &call->error) != LOD_OK ||
        lod_audience_get(call->session->sessions, call->request.scene, &audience, &call->error) !=
            LOD_OK) {
        return call->error.status;
    }
    lod_catalog_tidy_later(audience->entry); /* as for any view that closes */
    return lod_call_waits(call, audience) ? LOD_OK : lod_reading_start(call, evaluate, 0);
}
