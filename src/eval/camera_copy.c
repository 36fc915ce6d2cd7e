#include "eval/camera_copy.h"

#include "base/text.h"

/* Room for so many is always kept. */
enum {
    FEW_EYES = 32,
    FEW_BYTES = 4096,
};

bool lod_camera_copy_set(lod_camera_copy *copy, const lod_camera *camera)
{
    size_t names_size = 0;
    for (size_t at = 0; at < camera->signal_count; at++) {
        names_size += camera->signals[at].name.size;
    }
    if (copy->eyes.capacity > 4 * camera->eye_count + FEW_EYES ||
        copy->names.capacity > 4 * names_size + FEW_BYTES) {
        lod_camera_copy_free(copy);
    }
    copy->eyes.count = copy->signals.count = 0;
    if (!lod_array_reserve(&copy->eyes, camera->eye_count) ||
        !lod_array_reserve(&copy->signals, camera->signal_count) ||
        !lod_array_reserve(&copy->names, names_size)) {
        return false;
    }

    copy->bias = camera->bias;
    copy->has_lens = false;
    for (size_t at = 0; at < camera->eye_count; at++) {
        copy->eyes.at[copy->eyes.count++] = camera->eyes[at];
        copy->has_lens |= camera->eyes[at].lens.type != LOD_LENS_NONE;
    }
    char *end = copy->names.at;
    for (size_t at = 0; at < camera->signal_count; at++) {
        copy->signals.at[copy->signals.count++] = (lod_signal){
            lod_text_append(&end, camera->signals[at].name), camera->signals[at].value};
    }
    return true;
}

void lod_camera_copy_free(lod_camera_copy *copy)
{
    lod_array_free(&copy->eyes);
    lod_array_free(&copy->signals);
    lod_array_free(&copy->names);
}

size_t lod_camera_copy_memory(const lod_camera_copy *copy)
{
    return lod_array_memory(&copy->eyes) + lod_array_memory(&copy->signals) +
           lod_array_memory(&copy->names);
}

const double *lod_camera_copy_signal(const lod_camera_copy *copy, lod_text name)
{
    for (size_t at = 0; at < copy->signals.count; at++) {
        if (lod_text_equal(copy->signals.at[at].name, name)) {
            return &copy->signals.at[at].value;
        }
    }
    return NULL;
}

bool lod_camera_copy_has_same_inputs(const lod_camera_copy *a, const lod_camera_copy *b)
{
    bool same = a->has_lens == b->has_lens && a->signals.count == b->signals.count;
    for (size_t at = 0; same && at < a->signals.count; at++) {
        /* Some languages' maps come in a new order each time. */
        same = lod_text_equal(a->signals.at[at].name, b->signals.at[at].name) ||
               (lod_camera_copy_signal(b, a->signals.at[at].name) != NULL &&
                lod_camera_copy_signal(a, b->signals.at[at].name) != NULL);
    }
    return same;
}
