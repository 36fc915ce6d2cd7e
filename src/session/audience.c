#include "session/audience.h"

#include "session/follow.h"
#include "session/view.h"
#include "session/wait.h"

enum {
    VISITS_PER_SLICE = 128,
};

static void visit_outdated(lod_callback *visit)
{
    lod_audience *audience = LOD_OWNER(visit, lod_audience, visit);
    for (size_t count = 0; !lod_list_is_empty(&audience->outdated_views); count++) {
        if (count == VISITS_PER_SLICE) {
            lod_sched_post(audience->sessions->sched, visit, LOD_BULK);
            return;
        }
        lod_hosted_view *view = LOD_POP(&audience->outdated_views, lod_hosted_view, in_outdated);
        if (audience->entry == NULL) {
            lod_hosted_view_close(view, LOD_CLOSED_DROPPED);
        } else {
            lod_hosted_view_do_upkeep(view);
        }
    }
    if (audience->entry == NULL) {
        lod_callback_cancel(visit);
        lod_timer_stop(&audience->repeat_timer);
        lod_free(audience);
    }
}

lod_status lod_audience_get(lod_sessions *sessions, lod_text scene, lod_audience **audience,
                            lod_error *error)
{
    lod_catalog_entry *entry;
    lod_status status = lod_catalog_get(sessions->catalog, scene, &entry, error);
    if (status != LOD_OK || (*audience = entry->observer_data) != NULL) {
        return status;
    }
    lod_audience *made = lod_malloc(sizeof *made + scene.size);
    if (made == NULL) {
        lod_fail_memory(error);
        return LOD_UNAVAILABLE;
    }
    *made = (lod_audience){sessions, entry, .visit.call = visit_outdated};
    made->name = (lod_text){memcpy(made->name_bytes, scene.data, scene.size), scene.size};
    lod_list_init(&made->views);
    lod_list_init(&made->current_views);
    lod_list_init(&made->outdated_views);
    lod_list_init(&made->stale_views);
    lod_list_init(&made->follows);
    lod_list_init(&made->waits);
    entry->observer_data = *audience = made;
    return LOD_OK;
}

void lod_audience_observe(lod_catalog_entry *entry, const lod_catalog_event *event)
{
    lod_audience *audience = entry->observer_data;
    if (audience == NULL) {
        return;
    }
    lod_follows_tell(audience, event);
    lod_waits_review(audience);

    /* Each view is passed here once between its steps, however many edits come. */
    audience->epoch = ++audience->sessions->epoch;
    for (lod_hosted_view *view;
         (view = LOD_POP(&audience->current_views, lod_hosted_view, in_current)) != NULL;) {
        lod_hosted_view_review(view);
    }
    if (event->kind == LOD_DROP) {
        LOD_EACH (follow, &audience->follows, lod_follow, in_audience) {
            lod_follow_end(follow);
        }
        audience->entry = entry->observer_data = NULL;
    }
    if (event->kind == LOD_DROP || event->kind == LOD_REPLACE_SCENE) {
        /* Newest first, which takes each off the end of its client's list. */
        LOD_EACH (view, &audience->views, lod_hosted_view, in_audience) {
            lod_list_prepend(&audience->outdated_views, &view->in_outdated);
        }
        visit_outdated(&audience->visit);
    }
}
