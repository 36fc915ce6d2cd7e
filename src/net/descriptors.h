/* libuv grows its table of descriptors as sockets come, and aborts if that fails. */
#ifndef LOD_NET_DESCRIPTORS_H
#define LOD_NET_DESCRIPTORS_H

#include <uv.h>

/* Grows the table now, as far as it can, for that many connections and those being turned away. */
void lod_descriptors_reserve(uv_loop_t *loop, size_t connections);

#endif
