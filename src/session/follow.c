#include "session/follow.h"

#include "wire/reply.h"

#include <sys/param.h>

enum {
    CONGESTED_UNSENT_SIZE = 8 << 10,
};

size_t lod_session_unsent_limit(const lod_session *client)
{
    size_t limit = client->sessions->quota->limits.unsent_size;
    bool may_be_past = lod_outbox_unsent_size(&client->outbox) >= CONGESTED_UNSENT_SIZE;
    return may_be_past && lod_outbox_is_short_of_memory(&client->outbox)
               ? MIN(limit, (size_t)CONGESTED_UNSENT_SIZE)
               : limit;
}

lod_follow *lod_follow_find(const lod_session *client, lod_text scene)
{
    LOD_EACH (follow, &client->follows, lod_follow, in_client) {
        if (lod_text_equal(follow->audience->name, scene)) {
            return follow;
        }
    }
    return NULL;
}

static void want_moves(lod_follow *follow, bool wants_moves)
{
    follow->audience->entry->move_listeners += (size_t)wants_moves - follow->wants_moves;
    follow->wants_moves = wants_moves;
}

lod_status lod_follow_start(lod_session *client, lod_audience *audience, bool wants_moves,
                            lod_error *error)
{
    lod_follow *follow = lod_follow_find(client, audience->name);
    if (follow == NULL) {
        lod_payer previous = lod_payer_set((lod_payer){client->view_memory, LOD_GROWTH});
        follow = lod_malloc(sizeof *follow);
        lod_status status =
            follow == NULL ? lod_payer_explain(lod_fail_memory(error), error) : LOD_OK;
        lod_payer_set(previous);
        if (follow == NULL) {
            return status;
        }
        *follow = (lod_follow){client, audience};
        lod_list_append(&client->follows, &follow->in_client);
        lod_list_append(&audience->follows, &follow->in_audience);
        audience->entry->edit_listeners++;
        client->sessions->stats.followers++;
    }
    want_moves(follow, wants_moves);
    return LOD_OK;
}

void lod_follow_end(lod_follow *follow)
{
    if (follow == NULL) {
        return;
    }
    if (follow->reset != NULL) {
        follow->reset->holder = NULL;
    }
    want_moves(follow, false);
    follow->audience->entry->edit_listeners--;
    follow->client->sessions->stats.followers--;
    lod_unlink(&follow->in_client);
    lod_unlink(&follow->in_audience);
    lod_free(follow);
}

static lod_blob *pack_reset(const lod_catalog_entry *entry, bool has_meta)
{
    wire_buffer out = {0};
    lod_text meta = has_meta ? lod_blob_bytes(entry->scene->meta.packed) : (lod_text){0};
    wire_pack_edited(&out,
                     &(wire_edited){entry->name, entry->revision, .reset = true, .meta = meta});
    return wire_buffer_share(&out);
}

void lod_follows_tell(const lod_audience *audience, const lod_catalog_event *event)
{
    lod_blob *reset = NULL; /* packed for the first that needs it */
    LOD_EACH (follow, &audience->follows, lod_follow, in_audience) {
        lod_outbox *outbox = &follow->client->outbox;
        /* Whoever has yet to read a `reset` will read this change's outcome after it. */
        if (!follow->has_begun || follow->client->is_closing ||
            (event->kind == LOD_MOVE && !follow->wants_moves) ||
            (follow->reset != NULL && !event->has_new_meta)) {
            continue;
        }
        if (follow->reset == NULL && event->report != NULL &&
            lod_outbox_unsent_size(outbox) < lod_session_unsent_limit(follow->client)) {
            lod_outbox_put_notice(outbox, event->report);
            continue;
        }
        reset = reset != NULL ? reset : pack_reset(audience->entry, event->has_new_meta);
        if (follow->reset != NULL) {
            lod_outbox_replace_notice(outbox, follow->reset, reset);
        } else if ((follow->reset = lod_outbox_put_notice(outbox, reset)) != NULL) {
            follow->reset->holder = &follow->reset;
        }
    }
    lod_blob_release(reset);
}
