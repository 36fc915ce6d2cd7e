#include "lodctl/uris.h"

#include "base/text.h"
#include "lodctl/output.h"

#include <math.h>

typedef LOD_ARRAY(lod_text) text_list;

static int compare_texts(const void *left, const void *right)
{
    return lod_text_compare(*(const lod_text *)left, *(const lod_text *)right);
}

static void sort_unique(text_list *list)
{
    if (list->count == 0) {
        return;
    }
    qsort(list->at, list->count, sizeof *list->at, compare_texts);
    size_t kept = 1;
    for (size_t at = 1; at < list->count; at++) {
        if (!lod_text_equal(list->at[kept - 1], list->at[at])) {
            list->at[kept++] = list->at[at];
        }
    }
    list->count = kept;
}

static bool add_shown(text_list *list, const lod_root *root, lod_selection selection)
{
    size_t first = selection == LOD_ALL ? 0 : (size_t)floorf(selection);
    size_t last = selection == LOD_ALL ? root->item_count : (size_t)ceilf(selection);
    for (size_t item = first; item <= last && item < root->item_count; item++) {
        for (size_t at = 0; at < root->uris[item].count; at++) {
            if (!lod_scratch_push(list, root->uris[item].list[at])) {
                return false;
            }
        }
    }
    return true;
}

static lod_status print_list(const text_list *list, bool as_json, lod_error *error)
{
    if (as_json) {
        wire_buffer out = CTL_TEXT_BUFFER;
        wire_pack_list(&out, list->count);
        for (size_t at = 0; at < list->count; at++) {
            wire_pack_text(&out, list->at[at]);
        }
        return ctl_print_packed(&out, DOCUMENT_JSON, error);
    }
    for (size_t at = 0; at < list->count; at++) {
        ctl_print_text(stdout, list->at[at]);
        printf("\n");
    }
    return LOD_OK;
}

lod_status ctl_print_uris(const lod_scene *scene, lod_reader *reader, const lod_changes *changes,
                          bool as_json, lod_error *error)
{
    text_list list = {0};
    bool fits = true;
    for (size_t at = 0; fits && at < changes->count; at++) {
        const lod_change *change = &changes->list[at];
        lod_root root;
        if (change->now >= 0 || change->now == LOD_ALL) {
            fits = lod_scene_find_root(scene, change->key, reader, &root) == LOD_OK &&
                   (root.uris == NULL || add_shown(&list, &root, change->now));
        }
    }
    sort_unique(&list);
    ctl_progress_clear();
    lod_status status = fits ? print_list(&list, as_json, error) : lod_fail_memory(error);
    lod_array_free(&list);
    return status;
}
