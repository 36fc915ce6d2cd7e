/* Where the daemon's memory comes from, so that what is freed goes back to the system and no call
 * holds up the loop.
 *
 * A small block is from malloc(), which in lodd is jemalloc's: glibc's gives pages back only while
 * it holds its lock, for milliseconds. A large one is mapped, so that it can grow without a copy.
 * Unmapping also takes milliseconds, so a thread does that. */
#ifndef LOD_QUOTA_BLOCKS_H
#define LOD_QUOTA_BLOCKS_H

#include <lod/base.h>

/* What a block really takes if it is to hold `size` bytes. Give the functions below only such
 * sizes. */
size_t lod_block_size(size_t size);

/* Any thread may call these. NULL if memory ran out; a block that cannot be resized stays as it is.
 */
void *lod_block_allocate(size_t size, size_t alignment, bool zeroed);
void *lod_block_resize(void *block, size_t old_size, size_t size);
void lod_block_free(void *block, size_t size);

/* Without the thread, blocks are unmapped by whoever frees them. Stopping it is harmless then. */
lod_status lod_unmapper_start(lod_error *error);
void lod_unmapper_stop(void);

#endif
