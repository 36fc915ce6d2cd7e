#include "eval/shot.h"

#include "base/text.h"

/* Room for so many is always kept. */
enum {
    FEW_EYES = 32,
    FEW_BYTES = 4096,
};

bool lod_shot_take(lod_shot *shot, const lod_camera *camera)
{
    size_t names_size = 0;
    for (size_t at = 0; at < camera->signal_count; at++) {
        names_size += camera->signals[at].name.size;
    }
    if (shot->eyes.capacity > 4 * camera->eye_count + FEW_EYES ||
        shot->names.capacity > 4 * names_size + FEW_BYTES) {
        lod_shot_free(shot);
    }
    shot->eyes.count = shot->signals.count = 0;
    if (!lod_array_reserve(&shot->eyes, camera->eye_count) ||
        !lod_array_reserve(&shot->signals, camera->signal_count) ||
        !lod_array_reserve(&shot->names, names_size)) {
        return false;
    }

    shot->bias = camera->bias;
    shot->has_lens = false;
    for (size_t at = 0; at < camera->eye_count; at++) {
        shot->eyes.at[shot->eyes.count++] = camera->eyes[at];
        shot->has_lens |= camera->eyes[at].lens.type != LOD_LENS_NONE;
    }
    char *end = shot->names.at;
    for (size_t at = 0; at < camera->signal_count; at++) {
        shot->signals.at[shot->signals.count++] = (lod_signal){
            lod_text_append(&end, camera->signals[at].name), camera->signals[at].value};
    }
    return true;
}

void lod_shot_free(lod_shot *shot)
{
    lod_array_free(&shot->eyes);
    lod_array_free(&shot->signals);
    lod_array_free(&shot->names);
}

size_t lod_shot_memory(const lod_shot *shot)
{
    return lod_array_memory(&shot->eyes) + lod_array_memory(&shot->signals) +
           lod_array_memory(&shot->names);
}

const double *lod_shot_signal(const lod_shot *shot, lod_text name)
{
    for (size_t at = 0; at < shot->signals.count; at++) {
        if (lod_text_equal(shot->signals.at[at].name, name)) {
            return &shot->signals.at[at].value;
        }
    }
    return NULL;
}

bool lod_shot_offers_the_same(const lod_shot *a, const lod_shot *b)
{
    bool same = a->has_lens == b->has_lens && a->signals.count == b->signals.count;
    for (size_t at = 0; same && at < a->signals.count; at++) {
        /* Some languages' maps come in a new order each time. */
        same = lod_text_equal(a->signals.at[at].name, b->signals.at[at].name) ||
               (lod_shot_signal(b, a->signals.at[at].name) != NULL &&
                lod_shot_signal(a, b->signals.at[at].name) != NULL);
    }
    return same;
}
