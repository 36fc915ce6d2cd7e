/* Byte orders and wiping, which C17 lacks and each system spells its own way. */
#ifndef LOD_BASE_BYTES_H
#define LOD_BASE_BYTES_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define LOD_IS_LITTLE_ENDIAN (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)

/* Each converts from the processor's order, and back to it. */
static inline uint32_t lod_little32(uint32_t value)
{
    return LOD_IS_LITTLE_ENDIAN ? value : __builtin_bswap32(value);
}

static inline uint64_t lod_little64(uint64_t value)
{
    return LOD_IS_LITTLE_ENDIAN ? value : __builtin_bswap64(value);
}

static inline uint32_t lod_big32(uint32_t value)
{
    return LOD_IS_LITTLE_ENDIAN ? __builtin_bswap32(value) : value;
}

/* Zeroes a secret, even if nothing reads the bytes afterwards. */
static inline void lod_wipe(void *bytes, size_t size)
{
    void *(*volatile set)(void *, int, size_t) = memset;
    set(bytes, 0, size);
}

#endif
