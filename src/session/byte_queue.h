/* Bytes that are packed at one end and taken from the other. All zero is an empty queue. */
#ifndef LOD_SESSION_BYTE_QUEUE_H
#define LOD_SESSION_BYTE_QUEUE_H

#include "wire/pack.h"

#include <string.h>

enum {
    LOD_IDLE_QUEUE_SIZE = 4 << 10, /* the most that an empty one keeps */
};

typedef struct lod_byte_queue {
    wire_buffer buffer;
    size_t start;   /* bytes before this are taken */
    uint64_t taken; /* ever */
} lod_byte_queue;

static inline size_t lod_byte_queue_size(const lod_byte_queue *queue)
{
    return queue->buffer.count - queue->start;
}

/* What `taken` will be once all that is there now has been. */
static inline uint64_t lod_byte_queue_end(const lod_byte_queue *queue)
{
    return queue->taken + lod_byte_queue_size(queue);
}

/* Valid until the queue next changes. */
static inline lod_text lod_byte_queue_bytes(const lod_byte_queue *queue)
{
    size_t size = lod_byte_queue_size(queue);
    return (lod_text){size == 0 ? "" : queue->buffer.at + queue->start, size};
}

/* Moves the bytes to the front of the buffer. */
static inline void lod_byte_queue_compact(lod_byte_queue *queue)
{
    size_t size = lod_byte_queue_size(queue);
    if (size > 0 && queue->start > 0) {
        memmove(queue->buffer.at, queue->buffer.at + queue->start, size);
    }
    queue->buffer.count = size;
    queue->start = 0;
}

static inline void lod_byte_queue_take(lod_byte_queue *queue, size_t size)
{
    queue->taken += size;
    queue->start += size;
    /* Waiting until half is used up keeps the copying linear. */
    if (lod_byte_queue_size(queue) <= queue->start) {
        lod_byte_queue_compact(queue);
    }
    if (queue->buffer.count == 0 && queue->buffer.capacity > LOD_IDLE_QUEUE_SIZE) {
        lod_array_free(&queue->buffer);
    }
}

#endif
