#include "store/recover.h"

#include "store/replay.h"

#include <stdio.h>

typedef struct recovery {
    lod_scene *scene;
    store_replay replay;
    store_weight weight;
} recovery;

static lod_status replay(void *context, lod_text record, lod_error *error)
{
    recovery *state = context;
    store_contents contents;
    if (store_replay_record(&state->replay, state->scene, record, &contents, error) != LOD_OK) {
        return error->status;
    }
    state->weight.log_size += record.size + STORE_RECORD_OVERHEAD;
    store_weight_update(&state->weight, &contents, lod_scene_root_count(state->scene));
    return LOD_OK;
}

static lod_status attempt(store_database *database, const store_entry *entry,
                          const lod_scene_config *config, recovery *state, lod_error *error)
{
    *state = (recovery){.scene = lod_scene_create(config)};
    if (state->scene == NULL) {
        return lod_fail_memory(error);
    }
    lod_status status = store_database_read_log(database, entry, replay, state, error);
    store_replay_close(&state->replay);
    if (status != LOD_OK) {
        lod_scene_destroy(state->scene);
    }
    return status;
}

/* A record that is whole, but that the engine will not take. */
static bool is_refusal(lod_status status)
{
    return status != LOD_OK && status != LOD_UNAVAILABLE;
}

lod_status store_recover(store_database *database, const store_entry *entry,
                         const lod_store_config *config, lod_scene **scene, store_weight *weight,
                         lod_error *error)
{
    lod_scene_config lenient = config->scene;
    lenient.limits = lod_limits_ceiling();
    recovery state;
    lod_status status = attempt(database, entry, &lenient, &state, error);
    char text[LOD_QUOTE_SIZE + LOD_MESSAGE_SIZE + 128];

    /* A plug-in may refuse a heuristic that was stored before it was loaded. */
    if (is_refusal(status) && lenient.custom_type_count > 0) {
        (void)snprintf(
            text, sizeof text,
            "the scene \"%s\" runs without plug-ins, since one refuses what is stored: %s",
            lod_quote(entry->name).text, lod_error_message(error).text);
        lenient.custom_type_count = 0;
        status = attempt(database, entry, &lenient, &state, error);
        if (status == LOD_OK && config->notice != NULL) {
            config->notice(config->context, text);
        }
    }
    if (is_refusal(status)) {
        (void)snprintf(text, sizeof text, "in the scene \"%s\", %s", lod_quote(entry->name).text,
                       lod_error_message(error).text);
        return store_fail_damaged(error, text);
    }
    if (status == LOD_OK) {
        lod_scene_set_limits(state.scene, &config->scene.limits);
        *scene = state.scene;
        *weight = state.weight;
    }
    return status;
}
