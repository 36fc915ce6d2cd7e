/* The files of the live map, which the build turns into a C table. */
#ifndef LOD_HTTP_ASSETS_H
#define LOD_HTTP_ASSETS_H

#include <lod/base.h>

typedef struct lod_asset {
    const char *path;
    const char *type;
    lod_text content;
} lod_asset;

/* Ends with a NULL path. In a build without the map, that is all it holds. */
extern const lod_asset lod_assets[];

#endif
