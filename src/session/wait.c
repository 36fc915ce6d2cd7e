#include "session/wait.h"

#include <assert.h>
#include <inttypes.h>

void lod_wait_start(lod_wait *wait, lod_audience *audience)
{
    assert(wait->revision > audience->entry->revision);
    lod_list *waits = &audience->waits;
    lod_link *previous = waits->ends.previous;
    while (previous != &waits->ends &&
           LOD_OWNER(previous, lod_wait, in_audience)->revision > wait->revision) {
        previous = previous->previous;
    }
    lod_link_after(previous, &wait->in_audience);
    wait->audience = audience;
    lod_timer_start(&wait->timer, &audience->sessions->wait_timers);
}

static void end(lod_wait *wait)
{
    if (wait->error->status != LOD_OK) {
        lod_error_within(wait->error, "after");
    }
    lod_unlink(&wait->in_audience);
    lod_timer_stop(&wait->timer);
    lod_sched_post(wait->audience->sessions->sched, &wait->ended, LOD_NORMAL);
}

void lod_wait_cancel(lod_wait *wait, const char *reason)
{
    if (lod_is_linked(&wait->in_audience)) {
        lod_fail(wait->error, LOD_UNAVAILABLE, "revision %" PRIu64 " had not come when %s",
                 wait->revision, reason);
        end(wait);
    }
}

void lod_waits_review(lod_audience *audience)
{
    const lod_catalog_entry *entry = audience->entry;
    LOD_EACH (wait, &audience->waits, lod_wait, in_audience) {
        if (entry->scene == NULL) {
            lod_fail(wait->error, LOD_NOT_FOUND, "the scene was dropped before revision %" PRIu64,
                     wait->revision);
        } else if (wait->revision > entry->revision) {
            return;
        }
        end(wait);
    }
}

void lod_wait_time_out(lod_timer *timer)
{
    lod_wait *wait = LOD_OWNER(timer, lod_wait, timer);
    const lod_audience *audience = wait->audience;
    lod_fail(wait->error, LOD_LIMIT,
             "the scene is at revision %" PRIu64 ", and did not reach %" PRIu64
             " in %zu ms; this connection's later messages waited too, so send its own edits first",
             audience->entry->revision, wait->revision, audience->sessions->quota->limits.after_ms);
    wait->error->limit = "after";
    end(wait);
}
