#include "motion.h"

#include "report.h"

crowd crowd_of(const stage *on, size_t count)
{
    crowd all = {count, 1, must_have(calloc(count + 1, sizeof(lod_key))),
                 must_have(calloc(count + 1, sizeof(walk))),
                 must_have(calloc(count + 1, sizeof(lod_vec3)))};
    for (size_t at = 0; at < count; at++) {
        all.keys[at] = lod_key_of_id((uint32_t)at);
        all.walks[at] = stage_walk(on, CROWD_VIEWS + at);
        all.walks[at].start = stage_root_position(on, at);
    }
    return all;
}

void crowd_free(crowd *all)
{
    free(all->keys);
    free(all->walks);
    free(all->positions);
}

lod_move crowd_at(crowd *all, size_t step)
{
    size_t count = all->count / all->shifts;
    size_t first = step % all->shifts * count;
    for (size_t at = first; at < first + count; at++) {
        all->positions[at] = walk_eye(&all->walks[at], step / all->shifts).position;
        all->positions[at].y = 0;
    }
    return (lod_move){all->keys + first, all->positions + first, NULL, count};
}

lod_edit churn_edit(const stage *on, size_t *oldest, size_t count)
{
    static lod_key keys[EDIT_SIZE];
    lod_edit edit = stage_edit(on, on->root_count + *oldest, count);
    for (size_t at = 0; at < edit.root_count; at++) {
        keys[at] = lod_key_of_id((uint32_t)(*oldest)++);
    }
    edit.remove = keys;
    edit.remove_count = edit.root_count;
    return edit;
}
