#include "catalog/apply.h"

#include "catalog/report.h"
#include "wire/scene.h"

/* Removals get through when memory is full, since they are the way out. */
static bool adds_something(const lod_edit *edit)
{
    bool adds = edit->root_count > 0 || edit->update_count > 0 || edit->meta != NULL;
    for (size_t at = 0; !adds && at < edit->heuristic_count; at++) {
        adds = edit->heuristics[at].heuristic != NULL;
    }
    for (size_t at = 0; !adds && at < edit->asset_count; at++) {
        adds = edit->assets[at].asset != NULL;
    }
    for (size_t at = 0; !adds && at < edit->override_count; at++) {
        adds = !edit->overrides[at].remove;
    }
    return adds;
}

static void pay_as(const lod_operation *operation, lod_priority priority)
{
    lod_payer_set((lod_payer){operation->work.scene->memory, priority});
}

static void pay_as_asked(const lod_operation *operation)
{
    bool grows = operation->edit != NULL && adds_something(operation->edit);
    pay_as(operation, operation->tenant == NULL ? operation->priority
                      : grows                   ? LOD_GROWTH
                                                : LOD_UPKEEP);
}

static void fail_memory(lod_operation *operation)
{
    lod_payer_explain(lod_fail_memory(&operation->error), &operation->error);
}

void lod_apply_examine(lod_operation *operation)
{
    lod_operation_work *work = &operation->work;
    pay_as_asked(operation);
    if (operation->kind == LOD_REWRITE) {
        if (!lod_difference_find(&work->difference, work->scene->scene, operation->edit)) {
            fail_memory(operation);
        }
        return;
    }
    if (!lod_stored_part_find(&work->stored, work->scene->scene, operation->edit)) {
        fail_memory(operation);
        return;
    }
    if (work->stored.is_nothing && work->scene->revision != 0) {
        work->is_logged = false;
        return;
    }
    wire_pack_edit(&work->record, &work->stored.edit);
    work->contents = lod_record_contents_of(&work->stored.edit, work->record.count);
    work->copy_size = 2 * work->record.count; /* so that a copy outpaces a stream of edits */
    if (work->record.failed) {
        fail_memory(operation);
    }
}

static const lod_edit *edit_of(const lod_operation *operation)
{
    return operation->kind == LOD_REWRITE ? &operation->work.difference.edit : operation->edit;
}

static void prepare_edit(lod_operation *operation)
{
    lod_operation_work *work = &operation->work;
    lod_scene *scene = work->scene->scene;
    const lod_edit *edit = edit_of(operation);
    pay_as_asked(operation);
    if (edit->meta != NULL && !lod_text_equal(*edit->meta, lod_scene_meta(scene))) {
        work->meta = lod_meta_create(*edit->meta);
        if (work->meta.packed == NULL) {
            fail_memory(operation);
            return;
        }
    }
    /* What another daemon has accepted applies here too, whatever this one's limits. */
    bool is_accepted = operation->sharing.is_written;
    if (is_accepted) {
        lod_limits ceiling = lod_limits_ceiling();
        lod_scene_set_limits(scene, &ceiling);
    }
    lod_status status = lod_scene_prepare(scene, edit, &work->plan, &operation->error);
    lod_scene_set_limits(scene, &work->config.limits);
    if (lod_payer_explain(status, &operation->error) == LOD_LIMIT) {
        lod_scene_tidy(scene); /* or the room that it took would fail the next edit */
    }
    work->has_changed = status == LOD_OK && (is_accepted || work->scene->revision == 0 ||
                                             !lod_plan_is_empty(work->plan));
}

void lod_apply_prepare(lod_operation *operation)
{
    lod_operation_work *work = &operation->work;
    lod_hosted_scene *hosted = work->scene;
    lod_scene_set_limits(hosted->scene, &work->config.limits);
    if (operation->edit != NULL) {
        prepare_edit(operation);
    }
    if (operation->error.status != LOD_OK) {
        return;
    }
    hosted->journal.omits_roots |= lod_scene_owned_count(hosted->scene) > 0 ||
                                   (operation->edit != NULL && operation->edit->owner != 0);
    if (!work->is_logged) {
        return;
    }
    /* What has been answered must reach the disk, whatever the limits. */
    pay_as(operation, LOD_ESSENTIAL);
    lod_journal *journal = &hosted->journal;
    lod_journal_settle(journal);
    if (operation->kind == LOD_SAVE) {
        lod_journal_review(journal, &work->contents, lod_record_root_count(hosted->scene));
        work->is_logged = (work->saves_moves &&
                           (lod_journal_has_moves(journal) || lod_journal_is_mismarked(journal))) ||
                          (work->copy_size > 0 && lod_journal_is_copying(journal));
    }
    if (work->is_logged) {
        lod_journal_pack(journal, hosted->scene, work->copy_size,
                         operation->edit != NULL ? &work->stored.edit : NULL, &work->record);
    }
}

/* Hears what a commit does. */
typedef struct listener {
    lod_operation *operation;
    lod_report report;
    bool reports;
} listener;

static void on_removed(void *context, lod_key key)
{
    listener *self = context;
    lod_trackings_note_root(&self->operation->work.scene->trackings, key);
    if (self->reports) {
        lod_report_removed(&self->report, key);
    }
}

static void on_changed(void *context, lod_key key)
{
    listener *self = context;
    lod_trackings_note_root(&self->operation->work.scene->trackings, key);
    if (self->reports) {
        lod_report_changed(&self->report, key);
    }
}

static void on_owned_moved(void *context, lod_key key)
{
    ((listener *)context)->operation->work.has_changed = true;
    on_changed(context, key);
}

static void on_moved(void *context, lod_key key)
{
    lod_operation_work *work = &((listener *)context)->operation->work;
    on_owned_moved(context, key);
    if (work->scene->journal.log != 0) {
        lod_payer previous = lod_payer_set((lod_payer){work->scene->memory, LOD_ESSENTIAL});
        lod_moved_add(&work->scene->journal.moved, key);
        lod_payer_set(previous);
    }
}

static void on_missing(void *context, size_t at)
{
    lod_operation *operation = ((listener *)context)->operation;
    wire_pack_key(&operation->missing, operation->move->roots[at]); /* into reserved room */
    operation->missing_count++;
}

static void commit_move(listener *hearing)
{
    lod_operation *operation = hearing->operation;
    const lod_move *move = operation->move;
    size_t size = 0;
    for (size_t at = 0; at < move->count; at++) {
        size += wire_entry_size(move->roots[at]);
    }
    /* Once the roots have moved, the answer must not fail. */
    if (!lod_array_reserve(&operation->missing, size)) {
        fail_memory(operation);
        return;
    }
    lod_listener calls = {hearing, .changed = on_moved, .missing = on_missing,
                          .owned_moved = on_owned_moved};
    lod_status status = lod_payer_explain(
        lod_scene_move(operation->work.scene->scene, move, &calls, &operation->error),
        &operation->error);
    /* A shared move has its revision already, even if every daemon refuses it. */
    operation->work.has_changed |=
        operation->work.is_shared && (status == LOD_OK || status == LOD_BAD_REQUEST);
}

static void commit_edit(listener *hearing)
{
    lod_operation *operation = hearing->operation;
    lod_operation_work *work = &operation->work;
    lod_hosted_scene *hosted = work->scene;
    if (work->has_changed) {
        hearing->report.edited.has_assets = operation->edit->asset_count > 0;
        lod_plan_commit(work->plan, &(lod_listener){hearing, on_removed, on_changed});
        pay_as(operation, LOD_ESSENTIAL);
        lod_trackings_note_edit(&hosted->trackings, edit_of(operation));
        work->domains = lod_domains_create(hosted->scene);
    } else {
        lod_plan_discard(work->plan);
    }
    if (work->is_logged) {
        lod_journal_review(&hosted->journal, &work->contents, lod_record_root_count(hosted->scene));
    }
}

static void commit(lod_operation *operation)
{
    lod_operation_work *work = &operation->work;
    listener hearing = {operation, {{operation->name, work->revision}}, *work->listener_count > 0};
    pay_as(operation, operation->tenant == NULL || work->is_shared ? LOD_ESSENTIAL : LOD_UPKEEP);
    switch (operation->kind) {
    case LOD_EDIT:
    case LOD_REWRITE:
        commit_edit(&hearing);
        break;
    case LOD_MOVE:
        commit_move(&hearing);
        work->is_missed = work->is_shared && !work->has_changed;
        break;
    case LOD_REPLACE_SCENE:
        work->has_changed = true;
        hearing.reports = false;
        break;
    case LOD_TIDY:
        lod_scene_tidy(work->scene->scene);
        work->needs_tidying = lod_scene_is_untidy(work->scene->scene);
        break;
    case LOD_DROP:
    case LOD_SAVE:
        break;
    }
    if ((operation->kind == LOD_REPLACE_SCENE || operation->kind == LOD_REWRITE) &&
        lod_scene_is_loading(work->scene->scene)) {
        lod_scene_tidy(
            work->scene->scene); /* it is whole, and views may be about to switch to it */
    }
    if (work->has_changed) {
        work->scene->revision = work->revision;
    }
    if (work->has_changed && hearing.reports) {
        work->report = lod_report_finish(&hearing.report, lod_blob_bytes(work->meta.packed));
    }
}

void lod_apply_commit(lod_operation *operation)
{
    lod_operation_work *work = &operation->work;
    lod_hosted_scene *hosted = work->scene;
    pay_as(operation, LOD_ESSENTIAL);
    if (work->is_logged) {
        lod_journal_settle(&hosted->journal);
    }
    if (work->closes_journal) {
        lod_journal_close(&hosted->journal);
    }
    if (operation->error.status == LOD_OK && !operation->is_discarded) {
        commit(operation);
    } else if (work->plan != NULL) {
        work->has_changed = false;
        lod_plan_discard(work->plan);
    }
    work->plan = NULL;
    operation->revision = hosted->revision;
    operation->root_count = lod_scene_root_count(hosted->scene);
}
