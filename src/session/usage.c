#include "session/usage.h"

static const uint64_t PERIOD_NS = 5000000000;

/* The sched adds a callback's time after its end, so the tenant hears of that at the next one. */
static void pass_on_time(lod_session *client)
{
    lod_usage *usage = &client->usage;
    if (client->tenant != NULL) {
        client->tenant->tallies[LOD_TALLY_TIME] +=
            usage->tallies[LOD_TALLY_TIME] - usage->passed_on;
        usage->passed_on = usage->tallies[LOD_TALLY_TIME];
    }
}

static void enter_period(lod_usage *usage, uint64_t period)
{
    if (period > usage->period) {
        uint64_t time = usage->tallies[LOD_TALLY_TIME];
        usage->at_last_period = period == usage->period + 1 ? usage->at_this_period : time;
        usage->at_this_period = time;
        usage->period = period;
    }
}

void lod_usage_charge(lod_session *client, uint64_t spent)
{
    lod_sched *sched = client->sessions->sched;
    lod_usage *usage = &client->usage;
    enter_period(usage, lod_sched_now(sched) / PERIOD_NS);
    usage->tallies[LOD_TALLY_TIME] += spent;
    pass_on_time(client);
    lod_sched_charge(sched, &usage->tallies[LOD_TALLY_TIME]);
}

double lod_usage_load(const lod_session *client)
{
    uint64_t now = lod_sched_now(client->sessions->sched);
    lod_usage usage = client->usage;
    enter_period(&usage, now / PERIOD_NS);
    return (double)(usage.tallies[LOD_TALLY_TIME] - usage.at_last_period) /
           (double)(PERIOD_NS + now % PERIOD_NS);
}

void lod_usage_close(lod_session *client)
{
    pass_on_time(client);
    lod_sched_charge(client->sessions->sched, NULL);
}

size_t lod_usage_memory(const lod_session *client)
{
    size_t size = lod_outbox_unsent_size(&client->outbox) + client->outbox.delivery_size;
    LOD_EACH (entry, &client->owner.scenes, lod_catalog_entry, in_owner) {
        size += lod_account_used(entry->scene->memory);
    }
    return size + (client->tenant != NULL ? lod_account_used(client->view_memory) : 0);
}
