#include "base/slots.h"

#include <assert.h>

enum {
    SCATTERED_WORK = 40, /* for an element that is not near the last */
    ORDERED_WORK = 3,
};

bool lod_gaps_renumber(lod_gaps gaps, const void *elements, size_t count, size_t size,
                       lod_renumbering *map, lod_meter *meter)
{
    if (!lod_array_reserve(map, count)) {
        return false;
    }
    for (; map->count < count; map->count++) {
        map->at[map->count] = 0;
        lod_meter_spend(meter, ORDERED_WORK);
    }
    assert(gaps.count <= count);
    while (count > 0 && gaps.count > 0) {
        map->at[lod_gaps_take(&gaps, (const char *)elements + (gaps.first - 1) * size)] = LOD_NIL;
        lod_meter_spend(meter, SCATTERED_WORK);
    }
    uint32_t next = 0;
    for (size_t at = 0; at < count; at++) {
        map->at[at] = map->at[at] == LOD_NIL ? LOD_NIL : next++;
        lod_meter_spend(meter, ORDERED_WORK);
    }
    return true;
}

size_t lod_pack_elements(void *elements, size_t size, const lod_renumbering *map, lod_meter *meter)
{
    size_t kept = 0;
    for (size_t at = 0; at < map->count; at++) {
        if (map->at[at] != LOD_NIL) {
            memmove((char *)elements + kept++ * size, (char *)elements + at * size, size);
        }
        lod_meter_spend(meter, map->at[at] == LOD_NIL ? ORDERED_WORK : SCATTERED_WORK);
    }
    return kept;
}

size_t lod_gaps_trim(lod_gaps *gaps, void *elements, size_t count, size_t size, lod_meter *meter)
{
    lod_renumbering map = {0};
    if (!lod_gaps_renumber(*gaps, elements, count, size, &map, meter)) {
        return count;
    }
    /* Linked from the top down, the lowest gaps are used first, so the end tends to stay free. */
    *gaps = (lod_gaps){0};
    for (size_t at = count; at-- > 0;) {
        if (map.at[at] == LOD_NIL && at + 1 == count) {
            count--;
        } else if (map.at[at] == LOD_NIL) {
            lod_gaps_add(gaps, (char *)elements + at * size, (uint32_t)at);
        }
        lod_meter_spend(meter, ORDERED_WORK);
    }
    lod_array_release(&map, meter);
    return count;
}
