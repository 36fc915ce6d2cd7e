/* The shared strings that keys point into. */
#ifndef LOD_SCENE_KEY_H
#define LOD_SCENE_KEY_H

#include <lod/scene.h>

/* A counted copy, with one reference. NULL if memory ran out. */
const char *lod_string_create(lod_text text);

/* What such a copy takes from the heap. */
size_t lod_string_memory(const char *string);

void lod_string_retain(const char *string);
void lod_string_release(const char *string);

#endif
