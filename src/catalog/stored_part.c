#include "catalog/stored_part.h"

#include "catalog/hosted.h"

static bool is_stored(const lod_scene *scene, lod_key key)
{
    lod_task_pause(true);
    return lod_scene_has_unowned(scene, key, lod_pause_task);
}

static bool gather(lod_stored_part *part, const lod_scene *scene, const lod_edit *edit)
{
    bool is_whole = true;
    for (size_t at = 0; is_whole && at < edit->remove_count; at++) {
        lod_key key = edit->remove[at];
        is_whole = !is_stored(scene, key) || lod_scratch_push(&part->remove, key);
    }
    /* To the log, a root that gets an owner is removed. */
    for (size_t at = 0; is_whole && edit->owner != 0 && at < edit->root_count; at++) {
        lod_key key = lod_key_of_path(edit->roots[at].path);
        is_whole = !is_stored(scene, key) || lod_scratch_push(&part->remove, key);
    }
    for (size_t at = 0; is_whole && at < edit->remove_below_count; at++) {
        lod_text path = edit->remove_below[at];
        is_whole =
            !is_stored(scene, lod_key_of_path(path)) || lod_scratch_push(&part->remove_below, path);
    }
    for (size_t at = 0; is_whole && at < edit->update_count; at++) {
        lod_patch patch = edit->update[at];
        is_whole = !is_stored(scene, patch.root) || lod_scratch_push(&part->update, patch);
    }
    return is_whole;
}

bool lod_stored_part_find(lod_stored_part *part, const lod_scene *scene, const lod_edit *edit)
{
    lod_edit *stored = &part->edit;
    *stored = *edit;
    if (edit->owner == 0 && edit->remove_owner_count == 0 && lod_scene_owned_count(scene) == 0) {
        return true;
    }
    if (!gather(part, scene, edit)) {
        return false;
    }
    stored->remove = part->remove.at;
    stored->remove_count = part->remove.count;
    stored->remove_below = part->remove_below.at;
    stored->remove_below_count = part->remove_below.count;
    stored->update = part->update.at;
    stored->update_count = part->update.count;
    stored->root_count = edit->owner == 0 ? edit->root_count : 0;
    stored->remove_owner_count = stored->owner = 0;
    part->is_nothing = wire_edit_entry_count(stored) == 0 && stored->meta == NULL &&
                       (edit->owner != 0 || wire_edit_entry_count(edit) > 0);
    return true;
}

void lod_stored_part_free(lod_stored_part *part)
{
    lod_array_free(&part->remove);
    lod_array_free(&part->remove_below);
    lod_array_free(&part->update);
}
