/* Turns the bytes that a client sends into calls. A long message is decoded in a task, and one that
 * passes a limit is refused and passed over, so that the stream can go on. */
#ifndef LOD_RPC_INBOX_H
#define LOD_RPC_INBOX_H

#include "rpc/call.h"
#include "wire/frame.h"

/* All zero is an empty one. */
typedef struct lod_inbox {
    lod_byte_queue bytes;
    size_t partial; /* of those, how many are known to be no whole message */
    lod_call *next;
    bool is_skipping;
    wire_skipper skipper;
    wire_scanner scanner;
} lod_inbox;

/* False if memory ran out. */
bool lod_inbox_add(lod_inbox *inbox, const lod_session *session, lod_text bytes);

/* Sets `*call` to the next, which stays the inbox's until it is taken; or to NULL if that has not
 * all come, or is being decoded, after which the session's outbox is woken. An error, for want of
 * memory, must end the connection. */
lod_status lod_inbox_peek(lod_inbox *inbox, lod_calls *calls, lod_call **call, lod_error *error);

static inline void lod_inbox_take(lod_inbox *inbox)
{
    inbox->next = NULL;
}

/* The bytes that have yet to be looked at. */
static inline size_t lod_inbox_unread_size(const lod_inbox *inbox)
{
    return lod_byte_queue_size(&inbox->bytes) - inbox->partial;
}

static inline bool lod_inbox_has_input(const lod_inbox *inbox)
{
    return inbox->next != NULL || lod_inbox_unread_size(inbox) > 0;
}

static inline bool lod_inbox_is_decoding(const lod_inbox *inbox)
{
    return inbox->next != NULL && inbox->next->is_decoding;
}

/* Not while it is decoding. */
void lod_inbox_close(lod_inbox *inbox);

#endif
