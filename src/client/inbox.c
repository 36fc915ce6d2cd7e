#include "client/inbox.h"

#include <string.h>

lod_status client_inbox_take(client_inbox *inbox, lod_text *message, lod_error *error)
{
    wire_buffer *bytes = &inbox->bytes;
    *message = (lod_text){0};
    if (bytes->count == 0) {
        return LOD_OK;
    }
    lod_text rest = {bytes->at + inbox->taken, bytes->count - inbox->taken};
    size_t most = inbox->max_size > WIRE_MAX_MESSAGE_SIZE ? inbox->max_size : WIRE_MAX_MESSAGE_SIZE;
    if (wire_scan(&inbox->scanner, rest, most, &message->size, error) != LOD_OK) {
        return error->status;
    }
    message->data = rest.data;
    inbox->taken += message->size;
    if (message->size == 0 && inbox->taken > 0) {
        memmove(bytes->at, rest.data, rest.size);
        bytes->count = rest.size;
        inbox->taken = 0;
    }
    return LOD_OK;
}
