/* Counts the work of a long call, and pauses it at intervals. One unit of work takes roughly a
 * nanosecond; the numbers that callers spend are estimates, and need only be right within a factor
 * of a few. Wherever a meter is passed, NULL stands for one that never pauses. */
#ifndef LOD_BASE_METER_H
#define LOD_BASE_METER_H

#include <lod/pause.h>

enum {
    LOD_WORK_BETWEEN_PAUSES = 40000,
};

typedef struct lod_meter {
    int64_t until_pause;
    lod_pause pause;
    bool scene_is_readable;
    uint8_t halvings; /* of the interval: 0, but for tests that need small jobs to pause */
} lod_meter;

/* Call as each job begins, so that a short one never pauses. */
static inline void lod_meter_start(lod_meter *meter, bool scene_is_readable)
{
    meter->until_pause = LOD_WORK_BETWEEN_PAUSES >> meter->halvings;
    meter->scene_is_readable = scene_is_readable;
}

void lod_meter_pause(lod_meter *meter);

/* May pause. */
static inline void lod_meter_spend(lod_meter *meter, size_t work)
{
    if (meter != NULL && __builtin_expect((meter->until_pause -= (int64_t)work) < 0, false)) {
        lod_meter_pause(meter);
    }
}

#endif
