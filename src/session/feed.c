#include "session/feed.h"

#include "wire/reply.h"

static bool has_new_camera(const lod_feed *feed, const lod_update *update)
{
    return feed->wants_cameras && update->camera.version != feed->told_camera;
}

static bool has_new_step(const lod_feed *feed, const lod_update *update)
{
    const wire_changes *now = &update->header;
    const wire_changes *told = &feed->told;
    return update->has_step && (wire_change_list_count(&update->list) > 0 || now->reset ||
                                update->meta.hash != feed->told_meta ||
                                (now->has_cost && (!told->has_cost || now->cost != told->cost)) ||
                                (now->has_budget && (!told->has_budget || now->bias != told->bias ||
                                                     now->budget_state != told->budget_state ||
                                                     now->over_budget != told->over_budget)));
}

bool lod_feed_has_news(const lod_feed *feed, const lod_update *update)
{
    return has_new_camera(feed, update) || has_new_step(feed, update);
}

size_t lod_feed_pack(lod_feed *feed, const lod_update *update, size_t first, size_t part_size,
                     wire_buffer *out)
{
    if (has_new_camera(feed, update)) {
        wire_pack_watched_camera(out, feed->view, lod_blob_bytes(update->camera.packed),
                                 update->camera.is_connected);
        feed->told_camera = update->camera.version;
    }
    if (!has_new_step(feed, update)) {
        /* So that a budget or a total which is asked for anew is news. */
        feed->told.has_budget &= !update->has_step || update->header.has_budget;
        feed->told.has_cost &= !update->has_step || update->header.has_cost;
        return 0;
    }
    feed->told = update->header;
    feed->told.view = feed->view;
    if (update->meta.hash != feed->told_meta) {
        feed->told.meta = lod_blob_bytes(update->meta.packed);
        feed->told_meta = update->meta.hash;
    }
    return wire_pack_changes(out, &feed->told, &update->list, first, part_size);
}
