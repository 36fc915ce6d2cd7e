#include "session/repeat.h"

#include "session/view.h"

enum {
    STALE_MS = 50, /* that edits wait for a camera */
    MOST_AT_ONCE = 128,
    BUSY_NS = 400000, /* of tasks that wait: enough to keep the loop and a worker going */
};

static void on_stale(lod_timer *timer)
{
    lod_audience *audience = LOD_OWNER(timer, lod_hosted_view, stale_timer)->audience;
    lod_list_append(&audience->stale_views, &timer->link);
    lod_timer_start(&audience->repeat_timer, &audience->sessions->repeat_timers);
}

static void start_next(lod_audience *audience)
{
    lod_hosted_view *view = LOD_POP(&audience->stale_views, lod_hosted_view, stale_timer.link);
    /* A view that nobody hears is left alone, until somebody joins it. */
    if (view != NULL && !lod_list_is_empty(&view->subscriptions)) {
        view->wants_step = true;
        lod_hosted_view_do_upkeep(view);
    }
}

void lod_repeats_go_on(lod_audience *audience)
{
    lod_sessions *sessions = audience->sessions;
    for (size_t count = 0; !lod_list_is_empty(&audience->stale_views); count++) {
        if (count == MOST_AT_ONCE || lod_sched_backlog(sessions->sched) > BUSY_NS) {
            lod_timer_start(&audience->repeat_timer, &sessions->repeat_timers);
            return;
        }
        start_next(audience);
    }
}

/* One view steps however busy the daemon is, so that all do in the end. */
static void on_repeat_timer(lod_timer *timer)
{
    lod_audience *audience = LOD_OWNER(timer, lod_audience, repeat_timer);
    start_next(audience);
    lod_repeats_go_on(audience);
}

void lod_repeats_init(lod_sessions *sessions)
{
    lod_sched_add_timers(sessions->sched, &sessions->stale_timers, STALE_MS, on_stale);
    lod_sched_add_timers(sessions->sched, &sessions->repeat_timers, 0, on_repeat_timer);
}
