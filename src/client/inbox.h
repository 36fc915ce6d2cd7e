/* Cuts received bytes into messages. */
#ifndef LOD_CLIENT_INBOX_H
#define LOD_CLIENT_INBOX_H

#include "wire/frame.h"
#include "wire/pack.h"

/* All zero is an empty one. Append to `bytes`, then take messages until there are none. */
typedef struct client_inbox {
    wire_buffer bytes;
    size_t taken;
    size_t max_size; /* of a message, where that is above the usual limit */
    wire_scanner scanner;
} client_inbox;

/* The next whole message, valid until the next call, or an empty text. */
lod_status client_inbox_take(client_inbox *inbox, lod_text *message, lod_error *error);

#endif
