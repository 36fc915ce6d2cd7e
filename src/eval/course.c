#include "eval/course.h"

#include "heuristic/vector.h"
#include "index/target.h"

/* A course is given up once it makes the clock this much faster than it would be without. */
#define MOST_EXCESS 1.5

static double length_of(lod_vec3 travel, lod_vec3 turn)
{
    return sqrt(lod_max(lod_dot(travel, travel), lod_dot(turn, turn)));
}

/* The most time that a motion takes: its part along the course, and the rest many times over. */
static double time_along(const lod_motion *unit, const lod_motion *motions, size_t count)
{
    double squared = lod_dot(unit->travel, unit->travel) + lod_dot(unit->turn, unit->turn);
    double time = 0;
    for (const lod_motion *one = motions; one < motions + count; one++) {
        double along = lod_dot(one->travel, unit->travel) + lod_dot(one->turn, unit->turn);
        along = along > 0 ? along / squared : 0;
        double off = length_of(lod_sub(one->travel, lod_scale(unit->travel, along)),
                               lod_sub(one->turn, lod_scale(unit->turn, along)));
        time = lod_max(time, along + (off + one->turn_error) * LOD_OFF_COURSE);
    }
    return time;
}

lod_passage lod_course_follow(lod_course *course, const lod_motion *motions, size_t count,
                              double time)
{
    lod_course old = *course;
    if (time == 0) {
        return (lod_passage){0, 1};
    }
    double length = count == 0 ? 0 : length_of(motions->travel, motions->turn);
    if (!(time < LOD_MAX_MAGNITUDE && length > 1 / LOD_MAX_MAGNITUDE)) {
        *course = (lod_course){0};
        return (lod_passage){time, old.is_set ? 0 : 1};
    }
    double on_old = time_along(&old.unit, motions, count);
    if (old.is_set && on_old <= MOST_EXCESS * time) {
        return (lod_passage){lod_max(on_old, time), 1};
    }

    /* The eyes are on a gentle curve, or have just gone the same way twice, or are erratic. */
    course->unit =
        (lod_motion){lod_scale(motions->travel, 1 / length), lod_scale(motions->turn, 1 / length)};
    double on_new = time_along(&course->unit, motions, count);
    course->is_set =
        on_old <= (old.is_set ? 2 : 1) * MOST_EXCESS * time && on_new <= MOST_EXCESS * time;
    if (!course->is_set) {
        return (lod_passage){time, old.is_set ? 0 : 1};
    }
    /* Time on the old course would have run up to this much faster than it will on the new. */
    double stretch = old.is_set ? lod_max(time_along(&old.unit, &course->unit, 1), 1) : 1;
    return (lod_passage){lod_max(on_new, time), old.is_set ? (float)(0.999 / stretch) : 1};
}
