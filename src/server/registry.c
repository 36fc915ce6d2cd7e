#include "server/registry.h"

#include "server/state.h"
#include "server/viewer.h"

lod_entry *lod_registry_find(const lod_server *server, lod_text name)
{
    return lod_map_get(&server->scenes, name);
}

lod_status lod_registry_get(const lod_server *server, lod_text name, lod_entry **entry,
                            lod_error *error)
{
    *entry = lod_registry_find(server, name);
    if (*entry == NULL || (*entry)->revision == 0) {
        lod_fail(error, LOD_NOT_FOUND, "no scene named \"%s\"", lod_quote(name).text);
        return LOD_NOT_FOUND;
    }
    return LOD_OK;
}

static void count_as(lod_entry *entry, size_t memory, size_t roots)
{
    entry->server->quota.scene_memory += memory - entry->counted_memory;
    entry->server->counters[LOD_COUNTER_ROOTS] += (uint64_t)roots - entry->counted_roots;
    entry->counted_memory = memory;
    entry->counted_roots = roots;
}

void lod_registry_recount(lod_entry *entry)
{
    count_as(entry, sizeof *entry + lod_scene_memory(entry->scene),
             lod_scene_root_count(entry->scene));
}

lod_status lod_registry_add(lod_server *server, lod_text name, lod_scene *scene, lod_entry **entry,
                            lod_error *error)
{
    lod_entry *made = malloc(sizeof *made + name.size);
    if (made == NULL) {
        lod_fail_memory(error);
        return LOD_UNAVAILABLE;
    }
    *made = (lod_entry){server, scene, .generation = ++server->generation, .keep = WIRE_KEEP_DISK};
    made->name = (lod_text){memcpy(made->name_bytes, name.data, name.size), name.size};
    if (scene == NULL) {
        const lod_server_settings *settings = &server->settings;
        made->scene = lod_scene_create(&(lod_scene_config){
            settings->limits.scene, settings->custom_types, settings->custom_type_count});
    }
    if (made->scene == NULL || !lod_map_put(&server->scenes, made->name, made)) {
        lod_scene_destroy(scene == NULL ? made->scene : NULL);
        free(made);
        lod_fail_memory(error);
        return LOD_UNAVAILABLE;
    }
    made->meta = lod_meta_of(made->scene);
    lod_list_init(&made->waiters);
    lod_list_init(&made->viewers);
    lod_list_init(&made->followers);
    lod_list_init(&made->staleness.stepped);
    lod_registry_recount(made);
    *entry = made;
    return LOD_OK;
}

/* Each follower gets a copy, so each is counted before the next is considered. */
static void tell_followers(lod_entry *entry, lod_report *report)
{
    size_t unsent_size = entry->server->settings.limits.unsent_size;
    LOD_EACH (follow, &entry->followers, lod_follow, follower.in_scene) {
        lod_connection *connection = LOD_OWNER(follow->follower.outbox, lod_connection, outbox);
        if (connection->is_closing) {
            continue;
        }
        lod_report_send(report, &follow->follower, entry->name, entry->revision,
                        lod_quota_allowance(connection, unsent_size),
                        lod_quota_allowance(connection, SIZE_MAX));
        lod_quota_recount(connection);
    }
    lod_report_free(report);
}

void lod_follow_end(lod_follow *follow)
{
    follow->entry->server->counters[LOD_COUNTER_FOLLOWERS]--;
    lod_feed_close(&follow->follower.feed);
    lod_unlink(&follow->follower.in_scene);
    lod_unlink(&follow->in_connection);
    free(follow);
}

static void stop_waiting(lod_connection *connection)
{
    lod_unlink(&connection->in_waiters);
    connection->awaited = NULL;
}

/* Frees all but the scene. */
static void remove_entry(lod_entry *entry)
{
    tell_followers(entry, &(lod_report){.reset = true});
    LOD_EACH (follow, &entry->followers, lod_follow, follower.in_scene) {
        lod_feed_finish(&follow->follower.feed);
        lod_follow_end(follow);
    }
    /* Newest first, which takes each off the end of its connection's list. */
    for (lod_viewer *last; (last = LOD_LAST(&entry->viewers, lod_viewer, in_scene)) != NULL;) {
        lod_viewer_close(last, LOD_CLOSED_DROPPED);
    }
    LOD_EACH (waiter, &entry->waiters, lod_connection, in_waiters) {
        stop_waiting(waiter);
        lod_turn_wake(waiter);
    }
    count_as(entry, 0, 0);
    lod_unlink(&entry->in_creator);
    lod_unlink(&entry->staleness.in_server);
    lod_map_remove(&entry->server->scenes, entry->name);
    free(entry);
}

void lod_registry_drop(lod_entry *entry)
{
    lod_server *server = entry->server;
    lod_scene *scene = entry->scene;
    remove_entry(entry);
    lod_sweeper_destroy_scene(&server->sweeper, scene);
}

void lod_registry_discard(lod_entry *entry, lod_plan *plan)
{
    lod_plan_discard(plan);
    lod_registry_recount(entry);
}

/* Removals get through when memory is full, since they are the way out. */
static bool adds_something(const lod_edit *edit)
{
    bool adds = edit->root_count > 0 || edit->meta != NULL;
    for (size_t at = 0; at < edit->heuristic_count; at++) {
        adds |= edit->heuristics[at].heuristic != NULL;
    }
    for (size_t at = 0; at < edit->override_count; at++) {
        adds |= !edit->overrides[at].remove;
    }
    return adds;
}

lod_status lod_registry_prepare(lod_entry *entry, const lod_edit *edit, lod_plan **plan,
                                lod_error *error)
{
    lod_server *server = entry->server;
    /* Clients that fill the memory must not fail the reload that would deal with them. */
    bool is_limited = !entry->is_file && (entry->revision == 0 || adds_something(edit));
    lod_registry_recount(entry);
    if (is_limited && lod_quota_check_memory(server, 0, error) != LOD_OK) {
        return error->status;
    }
    size_t most = is_limited ? lod_scene_memory(entry->scene) + lod_quota_room(server) : SIZE_MAX;
    lod_scene_set_memory_limit(entry->scene, most);
    lod_status status = lod_scene_prepare(entry->scene, edit, plan, error);
    lod_registry_recount(entry);
    if (status == LOD_LIMIT && error->limit != NULL && strcmp(error->limit, "memory") == 0) {
        return lod_quota_refuse_memory(server, error);
    }
    if (status == LOD_OK && is_limited && lod_quota_check_memory(server, 0, error) != LOD_OK) {
        lod_registry_discard(entry, *plan);
        return error->status;
    }
    return status;
}

uint64_t lod_registry_revision_for(const lod_entry *entry, const lod_plan *plan)
{
    return entry->revision != 0 && lod_plan_is_empty(plan)
               ? entry->revision
               : lod_store_next_revision(entry->server->store);
}

void lod_registry_changed(lod_entry *entry, uint64_t revision, lod_report *report)
{
    entry->revision = revision;
    if (!report->is_move) {
        lod_meta meta = lod_meta_of(entry->scene);
        report->meta = meta.hash == entry->meta.hash ? (lod_text){0} : meta.bytes;
        entry->meta = meta;
    }
    lod_registry_recount(entry);
    tell_followers(entry, report);
    lod_stale_scene_edited(entry);
    lod_subscriptions_reap(entry->server);
}

void lod_registry_commit(lod_entry *entry, lod_plan *plan, uint64_t revision)
{
    if (revision == entry->revision) {
        lod_registry_discard(entry, plan);
        return;
    }
    lod_report report = {0};
    lod_listener listener = lod_report_listener(&report, &entry->followers);
    lod_plan_commit(plan, &listener);
    entry->server->counters[LOD_COUNTER_EDITS]++;
    lod_registry_changed(entry, revision, &report);
}

void lod_registry_replace(lod_entry *entry, lod_entry *from, uint64_t revision)
{
    lod_server *server = entry->server;
    lod_scene *old = entry->scene;
    entry->scene = from->scene;
    entry->generation = ++server->generation;
    remove_entry(from);
    LOD_EACH (viewer, &entry->viewers, lod_viewer, in_scene) {
        lod_view_switch_scene(viewer->view, entry->scene);
        lod_viewer_recount(viewer);
    }
    lod_sweeper_destroy_scene(&server->sweeper, old);
    server->counters[LOD_COUNTER_EDITS]++;
    lod_registry_changed(entry, revision, &(lod_report){.reset = true});
}

void lod_registry_wait(lod_entry *entry, lod_connection *connection)
{
    connection->awaited = entry;
    lod_list_append(&entry->waiters, &connection->in_waiters);
}

bool lod_registry_keeps_waiting(lod_connection *connection)
{
    if (connection->awaited != NULL && !connection->awaited->is_locked) {
        stop_waiting(connection);
    }
    return connection->awaited != NULL;
}

void lod_registry_unlock(lod_entry *entry)
{
    entry->is_locked = false;
    if (entry->revision == 0 ||
        (entry->keep == WIRE_KEEP_CONNECTION && !lod_is_linked(&entry->in_creator))) {
        lod_registry_drop(entry);
        return;
    }
    LOD_EACH (waiter, &entry->waiters, lod_connection, in_waiters) {
        lod_turn_wake(waiter);
    }
}

void lod_registry_release(lod_connection *connection)
{
    stop_waiting(connection);
    LOD_EACH (follow, &connection->follows, lod_follow, in_connection) {
        lod_follow_end(follow);
    }
    LOD_EACH (entry, &connection->scenes, lod_entry, in_creator) {
        lod_unlink(&entry->in_creator);
        if (!entry->is_locked) {
            lod_registry_drop(entry);
        }
    }
}
