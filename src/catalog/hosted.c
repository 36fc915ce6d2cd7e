#include "catalog/hosted.h"

#include "wire/reply.h"

#include <assert.h>

#include <xxhash.h>

enum {
    FREED_PER_NS = 4,    /* bytes */
    DOMAINS_SIZE = 4096, /* of those that scene.list gives */
};

static void pause_task(void *unused, bool scene_is_readable)
{
    (void)unused;
    lod_task_pause(scene_is_readable);
}

const lod_pause lod_pause_task = {pause_task};

lod_meta lod_meta_create(lod_text bytes)
{
    wire_buffer copy = {0};
    if (bytes.size > 0) {
        wire_pack_raw(&copy, bytes);
    } else {
        wire_pack_map(&copy, 0);
    }
    uint64_t hash = XXH3_64bits(copy.at, copy.count);
    return (lod_meta){wire_buffer_share(&copy), hash};
}

lod_blob *lod_domains_create(const lod_scene *scene)
{
    wire_buffer domains = {0};
    wire_put_domains(&domains, scene, DOMAINS_SIZE);
    return wire_buffer_share(&domains);
}

static void destroy_scene(lod_task *task)
{
    lod_hosted_scene *hosted = LOD_OWNER(task, lod_hosted_scene, freeing);
    lod_journal_close(&hosted->journal);
    lod_trackings_close(&hosted->trackings);
    lod_scene_destroy(hosted->scene);
}

static void free_hosted(lod_task *task)
{
    lod_hosted_scene *hosted = LOD_OWNER(task, lod_hosted_scene, freeing);
    if (hosted->freeing_time != NULL) {
        *hosted->freeing_time += task->spent;
    }
    if (hosted->on_freed != NULL) {
        lod_sched_post(hosted->sched, hosted->on_freed, LOD_NORMAL);
    }
    lod_blob_release(hosted->meta.packed);
    lod_blob_release(hosted->domains);
    lod_array_free(&hosted->owners);
    lod_account_close(hosted->memory);
    lod_free(hosted);
}

static lod_status allocate(lod_account *memory, const lod_scene_config *config,
                           lod_hosted_scene **hosted, lod_error *error)
{
    lod_hosted_scene *made = lod_calloc(1, sizeof *made);
    lod_scene *scene = lod_scene_create(config);
    lod_meta meta = lod_meta_create((lod_text){0});
    if (made == NULL || scene == NULL || meta.packed == NULL) {
        lod_blob_release(meta.packed);
        lod_scene_destroy(scene);
        lod_free(made);
        return lod_payer_explain(lod_fail_memory(error), error);
    }
    *made = (lod_hosted_scene){.scene = scene, .meta = meta, .memory = memory, .references = 1};
    lod_lock_init(&made->lock);
    lod_scene_set_pause(scene, lod_pause_task);
    lod_scene_begin_load(scene);
    *hosted = made;
    return LOD_OK;
}

lod_status lod_hosted_create(lod_sched *sched, const lod_quota *quota, const lod_tenant *tenant,
                             const lod_scene_config *config, lod_hosted_scene **hosted,
                             lod_error *error)
{
    lod_priority priority = tenant != NULL ? LOD_GROWTH : LOD_ESSENTIAL;
    lod_account *count = tenant != NULL ? tenant->accounts[LOD_SCENES] : quota->totals[LOD_SCENES];
    const lod_account *obstacle = lod_account_take(count, 1, priority);
    if (obstacle != NULL) {
        return lod_account_refuse(obstacle, error);
    }
    lod_account *memory = lod_account_open(
        tenant != NULL ? tenant->accounts[LOD_SCENE_MEMORY] : quota->unowned_scenes, NULL);
    lod_payer previous = lod_payer_set((lod_payer){memory, priority});
    lod_status status =
        memory == NULL ? lod_fail_memory(error) : allocate(memory, config, hosted, error);
    lod_payer_set(previous);
    if (status != LOD_OK) {
        lod_account_close(memory);
        lod_account_give_back(count, 1);
        return status;
    }
    (*hosted)->sched = sched;
    (*hosted)->counted_in = count;
    (*hosted)->has_tenant = tenant != NULL;
    return LOD_OK;
}

void lod_hosted_adopt(lod_hosted_scene *hosted, const lod_tenant *tenant)
{
    if (!hosted->has_tenant) {
        hosted->has_tenant = true;
        lod_account_move(hosted->memory, tenant->accounts[LOD_SCENE_MEMORY]);
    }
}

void lod_hosted_retire(lod_hosted_scene *hosted, lod_callback *on_freed)
{
    lod_account_give_back(hosted->counted_in, 1);
    hosted->counted_in = NULL;
    hosted->on_freed = on_freed;
    lod_hosted_release(hosted);
}

lod_hosted_scene *lod_hosted_retain(lod_hosted_scene *hosted)
{
    hosted->references++;
    return hosted;
}

void lod_hosted_release(lod_hosted_scene *hosted)
{
    if (hosted != NULL && --hosted->references == 0) {
        assert(hosted->counted_in == NULL);
        hosted->freeing = (lod_task){destroy_scene, free_hosted,
                                     .expected = lod_account_used(hosted->memory) / FREED_PER_NS};
        lod_sched_submit(hosted->sched, &hosted->freeing);
    }
}
