#include "store/schedule.h"

#include <stdio.h>
#include <sys/param.h>

enum {
    MOVE_DELAY_MS = 400, /* the rest of the second is for packing and for the disk */
    SHORTEST_SLICE_NS = 200000,
    LONGEST_SLICE_NS = 10000000,
    WARNING_GAP_MS = 60000,

    /* Revisions that may be given out without a word to the disk. A crash skips the rest of them,
     * which is about a minute on the clock that they start from. */
    REVISION_LEASE = 1 << 26,
};

static void send_batch(lod_store *store, store_batch *batch, store_scene *owner)
{
    batch->owner = owner;
    batch->revision_bound = store->revision + (store->is_closing ? 0 : REVISION_LEASE);
    store_writer_send(&store->writer, batch);
}

static void set_phase(lod_store *store, store_scene *scene, store_phase phase)
{
    if (scene->phase == STORE_PACKING) {
        TAILQ_REMOVE(&store->packing, scene, queue);
    }
    scene->phase = phase;
    if (phase == STORE_PACKING) {
        TAILQ_INSERT_TAIL(&store->packing, scene, queue);
    }
}

static void complete_request(lod_store *store, store_scene *scene)
{
    store_request *request = &scene->request;
    store_batch *batch = &scene->journal.batch;
    request->is_sent = true;
    batch->entry.revision = request->revision;
    if (request->new_name != NULL) {
        batch->entry.name = (lod_text){request->new_name, request->new_name_size};
    } else if (scene->journal.scene != NULL) {
        batch->entry.name = store_scene_name(scene);
    }
    for (size_t at = 0; at < STORE_MAX_FORGOTTEN; at++) {
        store_scene *replaced = request->replaced[at];
        if (replaced != NULL) {
            batch->forget[at] = replaced->journal.log;
            replaced->is_frozen = true;
            if (replaced->phase == STORE_PACKING) {
                set_phase(store, replaced, STORE_RESTING);
            }
        }
    }
}

static void send_scene(lod_store *store, store_scene *scene)
{
    store_batch *batch = &scene->journal.batch;
    batch->is_new = !scene->is_listed;
    if (scene->is_listed) {
        batch->entry.name = store_scene_name(scene);
    }
    bool is_whole = scene->is_listed || !store_journal_is_copying(&scene->journal);
    if (scene->request.reply.call != NULL && is_whole) {
        complete_request(store, scene);
    }
    scene->is_due = false;
    set_phase(store, scene, STORE_WRITING);
    send_batch(store, batch, scene);
}

/* Takes one step, and goes to the back of the queue or to the disk. */
static void step(lod_store *store, store_scene *scene)
{
    if (store_journal_step(&scene->journal)) {
        set_phase(store, scene, STORE_PACKING);
    } else {
        send_scene(store, scene);
    }
}

static void on_idle(uv_idle_t *slicer)
{
    lod_store *store = slicer->data;
    /* A short slice keeps others' answers quick, but on a busy loop it would never get through. */
    uint64_t now = uv_hrtime();
    uint64_t share = (now - store->sliced_at) / 4;
    uint64_t deadline = now + MIN(MAX(share, SHORTEST_SLICE_NS), LONGEST_SLICE_NS);
    while (!TAILQ_EMPTY(&store->packing) && now < deadline) {
        step(store, TAILQ_FIRST(&store->packing));
        now = uv_hrtime();
    }
    store->sliced_at = now;
    if (TAILQ_EMPTY(&store->packing)) {
        uv_idle_stop(slicer);
    }
}

static bool has_work(const lod_store *store, const store_scene *scene)
{
    const store_journal *journal = &scene->journal;
    bool may_copy = !store->is_closing && (scene->is_due || !journal->failing);
    return scene->request.reply.call != NULL || journal->batch.records.count > 0 ||
           (scene->is_due && store_journal_has_moves(journal)) ||
           (may_copy && store_journal_is_copying(journal));
}

static void on_timer(uv_timer_t *timer)
{
    lod_store *store = timer->data;
    for (size_t at = 0; at < store->shelf.scenes.count; at++) {
        store_scene *scene = store->shelf.scenes.at[at];
        scene->is_due =
            store_journal_has_moves(&scene->journal) || store_journal_is_copying(&scene->journal);
        store_schedule_wake(store, scene);
    }
}

static void start_timer(lod_store *store)
{
    if (!uv_is_active((uv_handle_t *)&store->timer)) {
        uv_timer_start(&store->timer, on_timer, MOVE_DELAY_MS, 0);
    }
}

void store_schedule_wake(lod_store *store, store_scene *scene)
{
    if (scene->phase != STORE_RESTING || scene->is_frozen || !has_work(store, scene)) {
        return;
    }
    set_phase(store, scene, STORE_PACKING);
    /* Most edits are ready as they stand, and the disk can start on them now. */
    if (!store_journal_has_moves(&scene->journal) && !store_journal_is_copying(&scene->journal)) {
        step(store, scene);
    } else if (!uv_is_active((uv_handle_t *)&store->slicer)) {
        store->sliced_at = uv_hrtime();
        uv_idle_start(&store->slicer, on_idle);
    }
}

void store_schedule_moved(lod_store *store, store_scene *scene, size_t count)
{
    start_timer(store);
    /* A batch is ready when no move is waiting, so moves that come meanwhile pay their way. */
    const store_journal *journal = &scene->journal;
    size_t target = journal->moved.taken.count + 2 * count;
    while (scene->phase == STORE_PACKING && journal->moved.taken.count < target &&
           !store_journal_copies_next(journal)) {
        step(store, scene);
    }
}

void store_schedule_renew(lod_store *store)
{
    bool is_near = store->revision + REVISION_LEASE / 2 > store->revision_bound;
    if (!store->is_renewing && (is_near || store->is_closing)) {
        store->is_renewing = true;
        store->renewal = (store_batch){0};
        send_batch(store, &store->renewal, NULL);
    }
}

static void tell_operator(lod_store *store)
{
    if (!store->stats.failing) {
        store->has_warned = false;
        store->notice(store->context, "the store can be written to again");
        return;
    }
    /* On a disk that is nearly full, large writes fail and small ones work, by turns. */
    uint64_t now = uv_now(store->timer.loop);
    if (now >= store->quiet_until) {
        store->has_warned = true;
        store->quiet_until = now + WARNING_GAP_MS;
        char text[LOD_CAUSE_SIZE + 64];
        (void)snprintf(text, sizeof text, "%s; edits are refused while that lasts",
                       store->failure.cause);
        store->notice(store->context, text);
    }
}

static void take_note(lod_store *store, const store_batch *batch)
{
    bool failed = batch->outcome.status != LOD_OK;
    if (failed) {
        store->stats.failures++;
        store->failure = batch->outcome;
    } else {
        store->stats.writes++;
        store->stats.compactions += batch->trims;
        store->revision_bound = batch->revision_bound;
    }
    store->stats.failing = failed;
    if (store->notice != NULL && failed != store->has_warned) {
        tell_operator(store);
    }
}

static void discard(lod_store *store, store_scene *scene)
{
    set_phase(store, scene, STORE_RESTING);
    store_shelf_remove(&store->shelf, scene);
}

static void release_replaced(lod_store *store, const store_request *request, bool written)
{
    for (size_t at = 0; at < STORE_MAX_FORGOTTEN; at++) {
        store_scene *replaced = request->replaced[at];
        if (replaced != NULL && written) {
            discard(store, replaced);
        } else if (replaced != NULL) {
            replaced->is_frozen = false;
            store_schedule_wake(store, replaced);
        }
    }
}

/* False if that was the end of the scene. */
static bool answer(lod_store *store, store_scene *scene, const lod_error *failure)
{
    store_request request = scene->request;
    scene->request = (store_request){0};
    release_replaced(store, &request, failure == NULL);
    if (failure == NULL) {
        scene->is_listed = scene->journal.scene != NULL;
        scene->journal.revision = request.revision;
    }
    if (failure == NULL && request.new_name != NULL) {
        store_shelf_rename(&store->shelf, scene, request.new_name, request.new_name_size);
    } else {
        free(request.new_name);
    }
    bool remains = scene->is_listed;
    if (!remains) {
        discard(store, scene);
    }
    request.reply.call(request.reply.context, failure);
    return remains;
}

static void settle(lod_store *store, store_batch *batch)
{
    take_note(store, batch);
    store_scene *scene = batch->owner;
    if (scene == NULL) {
        store->is_renewing = false;
        return;
    }
    lod_error outcome = batch->outcome;
    const lod_error *failure = outcome.status == LOD_OK ? NULL : &outcome;
    store_journal_settle(&scene->journal);
    set_phase(store, scene, STORE_RESTING);
    if (failure != NULL) {
        start_timer(store);
    }
    bool is_decided = scene->request.is_sent || (failure != NULL && !scene->is_listed);
    if (is_decided && !answer(store, scene, failure)) {
        return;
    }
    if (scene->is_listed && scene->request.reply.call == NULL) {
        store_journal_review(&scene->journal);
    }
    store_schedule_wake(store, scene);
}

static void on_written(uv_async_t *wake)
{
    lod_store *store = wake->data;
    /* Only those that are out now: replies send more, and a quick disk would keep us here. */
    store_batch *batch;
    for (size_t left = store->writer.outstanding;
         left > 0 && (batch = store_writer_take(&store->writer, false)) != NULL; left--) {
        settle(store, batch);
    }
}

void store_schedule_drain(lod_store *store)
{
    on_timer(&store->timer);
    for (;;) {
        while (!TAILQ_EMPTY(&store->packing)) {
            step(store, TAILQ_FIRST(&store->packing));
        }
        store_batch *batch = store_writer_take(&store->writer, true);
        if (batch == NULL) {
            return;
        }
        settle(store, batch);
    }
}

lod_status store_schedule_start(lod_store *store, uv_loop_t *loop, lod_error *error)
{
    TAILQ_INIT(&store->packing);
    int code = uv_async_init(loop, &store->wake, on_written);
    if (code != 0) {
        return lod_fail(error, LOD_UNAVAILABLE, "%s", uv_strerror(code));
    }
    uv_idle_init(loop, &store->slicer);
    uv_timer_init(loop, &store->timer);
    store->wake.data = store->slicer.data = store->timer.data = store;
    store->open_handles = 3;
    if (store_writer_start(&store->writer, store->database, &store->wake, error) != LOD_OK) {
        return error->status;
    }
    store->is_writing = true;
    return LOD_OK;
}

static void on_closed(uv_handle_t *handle)
{
    lod_store *store = handle->data;
    if (--store->open_handles == 0) {
        free(store);
    }
}

void store_schedule_close(lod_store *store)
{
    if (store->open_handles == 0) {
        free(store);
        return;
    }
    uv_close((uv_handle_t *)&store->wake, on_closed);
    uv_close((uv_handle_t *)&store->slicer, on_closed);
    uv_close((uv_handle_t *)&store->timer, on_closed);
}
