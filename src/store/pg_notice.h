/* Reads where a scene stands, as schema.sql writes it: the numbers of a store_head, the name in
 * hexadecimal, and perhaps the last row's parent and its body in hexadecimal. */
#ifndef LOD_STORE_PG_NOTICE_H
#define LOD_STORE_PG_NOTICE_H

#include "store/shared.h"

/* False if `text` is not that, or memory ran out. After true, release `notice->row.body`. */
bool pg_notice_read(lod_text text, store_notice *notice);

/* Appends the bytes in hexadecimal. */
void pg_pack_hex(wire_buffer *out, lod_text bytes);

#endif
